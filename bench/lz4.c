/* bench/lz4.c: whether the adaptive use of lz4 is as good as the better of always and never.
 *
 *     spill-lz4 count|distinct FILE [ROUNDS [DISK]]
 *
 * Runs the job in 64 MiB with the three settings in turn, and prints the best times. The scratch
 * disk is the real one, through the page cache or direct, and then one slowed to 200 MB/s.
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/graph/context.h"

enum { SETTINGS = 3, ROUNDS_MAX = 99 };

static const double slow_bytes_per_second = 200e6;
/* What may be in flight before the caller waits, as with a real queue. */
static const double backlog_seconds = 0.005;

static const struct disk {
    const char *name;
    bool direct;
    bool slow;
} disks[] = {
    {"cached", false, false},
    {"direct", true, false},
    {"slow-cached", false, true},
    {"slow-direct", true, true},
};

/* All threads' reads and writes of scratch files, which have no names, queue for one device. */
static int throttle(void *arg, sp_call *call)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    double *busy_until = arg;
    struct stat status;
    if ((call->kind != SP_CALL_READ && call->kind != SP_CALL_WRITE) ||
        fstat(call->fd, &status) != 0 || status.st_nlink > 0)
        return 0;

    pthread_mutex_lock(&lock);
    double now = sp_seconds();
    *busy_until =
        (*busy_until > now ? *busy_until : now) + (double)call->bytes / slow_bytes_per_second;
    double wait = *busy_until - backlog_seconds - now;
    pthread_mutex_unlock(&lock);
    if (wait > 0)
        usleep((useconds_t)(wait * 1e6));
    return 0;
}

static void add_spilled(const spill_stage *stage, void *megabytes)
{
    if (stage->finished)
        *(double *)megabytes += (double)stage->bytes_spilled / 1e6;
}

static double time_job(bool counts, const char *file, const struct disk *disk, spill_lz4 lz4,
                       double *spilled)
{
    double busy_until = 0;
    double start = sp_seconds();
    spill_ctx *ctx = sp_open_tuned(
        &(spill_options){.memory_bytes = 64 * SPILL_MIB,
                         .lz4 = lz4,
                         .direct_io = disk->direct,
                         .on_stage = add_spilled,
                         .on_stage_arg = spilled},
        &(sp_tuning){.fault = disk->slow ? throttle : NULL, .fault_arg = &busy_until});
    spill_ds *lines = spill_text_files(ctx, &file, 1);
    spill_write(counts ? spill_count_by_value(lines) : spill_distinct(lines), "/dev/null");
    spill_error err;
    if (spill_close(ctx, &err) != SPILL_OK) {
        fprintf(stderr, "spill-lz4: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
    double seconds = sp_seconds() - start;
    usleep(200000); /* The kernel is still freeing the scratch files. */
    return seconds;
}

static void compare(bool counts, const char *file, const struct disk *disk, size_t rounds)
{
    double best[SETTINGS] = {INFINITY, INFINITY, INFINITY};
    double spilled[SETTINGS] = {0};
    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < SETTINGS; turn++) {
            spill_lz4 lz4 = (spill_lz4)((round + turn) % SETTINGS);
            best[lz4] = fmin(best[lz4], time_job(counts, file, disk, lz4, &spilled[lz4]));
        }
    }
    printf("%-12s", disk->name);
    for (size_t lz4 = 0; lz4 < SETTINGS; lz4++)
        printf("%8.3f s %4.0f MB", best[lz4], spilled[lz4] / (double)rounds);
    double better = fmin(best[SPILL_LZ4_ALWAYS], best[SPILL_LZ4_NEVER]);
    printf("%+9.1f%%\n", 100 * (best[SPILL_LZ4_AUTO] / better - 1));
    fflush(stdout);
}

int main(int argc, char **argv)
{
    size_t rounds = argc > 3 ? strtoul(argv[3], NULL, 10) : 5;
    bool counts = argc > 1 && strcmp(argv[1], "count") == 0;
    if (argc < 3 || argc > 5 || (!counts && strcmp(argv[1], "distinct") != 0) || rounds < 1 ||
        rounds > ROUNDS_MAX) {
        fputs("usage: spill-lz4 count|distinct FILE [ROUNDS [DISK]]\n", stderr);
        return 2;
    }
    printf("%-12s%18s%18s%18s%10s\n", "disk", "auto", "always", "never", "gap");
    for (const struct disk *disk = disks; disk < disks + SP_LENGTH(disks); disk++) {
        if (argc < 5 || strncmp(disk->name, argv[4], strlen(argv[4])) == 0)
            compare(counts, argv[2], disk, rounds);
    }
    return 0;
}
