/* cli/disk/transfers.c: reads and writes of one file, by pattern, block size and I/O mode.
 *
 * Each sector starts with a stamp: its number in the file and the number of the write. The rest is
 * noise that follows from the stamp. So every byte that is read can be checked, and a disk that
 * compresses or deduplicates gains nothing.
 *
 * The page cache is kept out of the figures: it is emptied before each, a buffered read visits no
 * block twice, and a write's time includes its sync.
 */
#include "cli/disk/transfers.h"

#include <errno.h>
#include <math.h>

#include "cli/disk/folder.h"
#include "storage/queue.h"

enum {
    SECTOR_WORDS = SP_SECTOR_BYTES / sizeof(uint64_t),
    SECTOR_NUMBER_BITS = 40,
    WINDOW_BYTES = 2 << 20,
    LAY_OUT_DEPTH = 4,
    LAY_OUT_STEP_BYTES = 32 << 20,
};

typedef struct test_file {
    sp_env *env;
    sp_file file;
    uint64_t bytes;
    uint64_t passes;
    uint64_t noise[SECTOR_WORDS];
} test_file;

typedef struct transfer {
    test_file *target;
    disk_test pattern;
    size_t block_bytes;
    io_mode mode;

    uint64_t position; /* in the order of the blocks, which goes round and round */
    uint64_t started_bytes;
    double idle_seconds; /* spent on making and checking data while the disk had nothing to do */
    char *memory;
    sp_request requests[SP_QUEUE_DEPTH_MAX];
} transfer;

static void make_sector(const test_file *target, uint64_t *restrict words, uint64_t stamp)
{
    uint64_t mask = scramble(stamp);
    for (size_t i = 0; i < SECTOR_WORDS; i++)
        words[i] = target->noise[i] ^ mask;
    words[0] = stamp;
}

static void fill(const test_file *target, char *data, size_t bytes, uint64_t offset,
                 uint64_t serial)
{
    for (size_t at = 0; at < bytes; at += SP_SECTOR_BYTES)
        make_sector(target, (uint64_t *)(data + at),
                    serial << SECTOR_NUMBER_BITS | (offset + at) / SP_SECTOR_BYTES);
}

static bool check(const test_file *target, const char *data, size_t bytes, uint64_t offset)
{
    uint64_t expected[SECTOR_WORDS];
    for (size_t at = 0; at < bytes; at += SP_SECTOR_BYTES) {
        uint64_t serial = sp_load64(data + at) >> SECTOR_NUMBER_BITS;
        fill(target, (char *)expected, sizeof expected, offset + at, serial);
        if (memcmp(data + at, expected, sizeof expected) != 0)
            return sp_fail(target->env, SPILL_ERR_DAMAGED,
                           "a file in %s did not come back as it was written, at byte %llu; do not "
                           "trust this disk",
                           target->file.name, (unsigned long long)offset + at);
    }
    return true;
}

/* A random order is a permutation of the numbers below a power of two, less those too large. */
static uint64_t next_offset(transfer *it)
{
    uint64_t blocks = it->target->bytes / it->block_bytes;
    if (it->pattern == TEST_WRITE || it->pattern == TEST_READ)
        return it->position++ % blocks * it->block_bytes;

    unsigned bits = sp_log2(blocks) + 1;
    uint64_t block;
    do {
        block = it->position++;
        for (uint64_t round = 0; round < 3; round++) {
            uint64_t key = scramble(3 * it->target->passes + round);
            block = (block * (key | 1) + (key >> 32)) & ((UINT64_C(1) << bits) - 1);
            block ^= block >> (bits + 1) / 2;
        }
    } while (block >= blocks);
    return block * it->block_bytes;
}

static bool start(transfer *it, sp_request *request)
{
    test_file *target = it->target;
    sp_env *env = target->env;
    size_t bytes = it->block_bytes;
    *request = (sp_request){is_write(it->pattern) ? SP_CALL_WRITE : SP_CALL_READ, &target->file,
                            it->memory + (size_t)(request - it->requests) * bytes, bytes,
                            .offset = next_offset(it)};
    if (request->kind == SP_CALL_WRITE) {
        double before = sp_seconds();
        fill(target, request->data, bytes, request->offset,
             target->passes + it->started_bytes / bytes);
        it->idle_seconds += sp_seconds() - before;
    }
    it->started_bytes += bytes;

    if (it->mode.ring)
        return sp_queue_start(env, request, 1);
    if (request->kind == SP_CALL_WRITE)
        return sp_file_write(env, &target->file, request->data, bytes, request->offset);
    /* A short read leaves another block's sectors, which fail the check. */
    size_t got;
    return sp_file_read(env, &target->file, request->data, bytes, request->offset, &got);
}

static bool finish(transfer *it, sp_request *request)
{
    if (!sp_queue_wait(it->target->env, request))
        return false;
    if (request->kind == SP_CALL_WRITE)
        return true;
    double before = sp_seconds();
    bool ok = check(it->target, request->data, request->bytes, request->offset);
    it->idle_seconds += sp_seconds() - before;
    return ok;
}

/* Keeps the queue full until either limit is reached, and lets it empty. */
static bool run_requests(transfer *it, uint64_t until_bytes, double until_seconds)
{
    sp_env *env = it->target->env;
    size_t busy = 0;
    bool ok = true;
    do
        ok = start(it, &it->requests[busy++]);
    while (ok && busy < it->mode.depth && it->started_bytes < until_bytes);

    while (ok && busy > 0) {
        sp_request *request = it->mode.ring ? sp_queue_next_completed(env) : it->requests;
        ok = finish(it, request);
        if (ok && it->started_bytes < until_bytes && sp_seconds() < until_seconds)
            ok = start(it, request);
        else
            busy--;
    }
    for (size_t i = 0; i < it->mode.depth; i++)
        sp_queue_wait(env, &it->requests[i]);
    return ok;
}

static bool set_direct(test_file *target, bool direct)
{
    if (direct != target->file.direct &&
        fcntl(target->file.fd, F_SETFL, direct ? O_DIRECT : 0) != 0)
        return sp_fail_errno(target->env, errno, "cannot use a file in %s", target->file.name);
    target->file.direct = direct;
    return true;
}

static bool time_pass(transfer *it, uint64_t bytes_max, double seconds, rate *out)
{
    test_file *target = it->target;
    bool writes = is_write(it->pattern);
    if (!evict(target->env, &target->file))
        return false;
    target->passes++;
    it->position = it->started_bytes = 0;

    stopwatch watch = start_watch();
    bool ok = run_requests(it, bytes_max, watch.start_seconds + seconds) &&
              (!writes || sp_file_sync(target->env, &target->file));
    *out = stop_watch(watch, it->started_bytes, writes ? 0 : it->started_bytes);
    /* Only in this mode is the disk idle while data is made and checked. */
    if (it->mode.direct && it->mode.depth == 1)
        out->seconds -= it->idle_seconds;
    return ok;
}

/* The page cache can absorb in a second what a slow disk needs minutes to sync. So the passes start
 * small and grow to fit the time, and the last one counts. */
static bool time_buffered_write(transfer *it, uint64_t bytes_max, double seconds, rate *out)
{
    for (uint64_t bytes = sp_min(16 * it->block_bytes, bytes_max);;) {
        if (!time_pass(it, bytes, seconds, out))
            return false;
        if (bytes == bytes_max || out->seconds > seconds / 3)
            return true;
        bytes =
            sp_min((uint64_t)((double)bytes * fmin(16, 0.8 * seconds / out->seconds)), bytes_max);
    }
}

/* In huge pages, as the engine's are for large writes. */
static size_t buffer_bytes(const transfer *it)
{
    return sp_round_up(it->mode.depth * it->block_bytes, SP_HUGE_PAGE_BYTES);
}

static bool time_transfer(transfer *it, double seconds, rate *out)
{
    test_file *target = it->target;
    size_t memory_bytes = it->mode.depth * it->block_bytes;
    if (!set_direct(target, it->mode.direct) ||
        (it->memory = sp_alloc_pages(target->env, buffer_bytes(it))) == NULL)
        return false;
    memset(it->memory, 1, memory_bytes); /* so that no page fault is timed */

    uint64_t whole = target->bytes - target->bytes % it->block_bytes;
    bool ok = !it->mode.direct || time_pass(it, UINT64_MAX, seconds, out);
    /* The second try counts: a virtual machine can take longer to provide the cache's memory than
     * the disk to fill it. */
    for (size_t tries = 0; ok && !it->mode.direct && tries < 2; tries++)
        ok = (is_write(it->pattern) ? time_buffered_write : time_pass)(it, whole, seconds / 2, out);
    sp_free(target->env, it->memory);
    return ok;
}

static bool measure_pattern(benchmark *it, test_file *target, disk_test pattern)
{
    disk_findings *found = it->found;
    const sp_shared *shared = it->env->shared;
    for (size_t block = 0; block < found->plan.block_count; block++) {
        for (size_t i = 0; i < found->plan.mode_count; i++) {
            transfer one = {target, pattern, found->plan.blocks[block],
                            .mode = found->plan.modes[i]};
            double seconds = start_figure(it, pattern);
            if ((one.mode.direct && !found->has_direct) || (one.mode.ring && !found->has_ring))
                continue;
            if (shared->used_bytes + buffer_bytes(&one) + SPILL_MIB > shared->limit_bytes)
                found->lacked_memory = true;
            else if (!time_transfer(&one, seconds, &found->transfers[pattern][block][i]))
                return false;
        }
    }
    return true;
}

static bool measure_mapped_scan(benchmark *it, test_file *target)
{
    double seconds = start_figure(it, TEST_MMAP);
    bool ok = set_direct(target, false) && evict(it->env, &target->file);
    stopwatch watch = start_watch();
    uint64_t done = 0;
    while (ok && done < target->bytes &&
           (done == 0 || sp_seconds() < watch.start_seconds + seconds)) {
        size_t bytes = sp_min(WINDOW_BYTES, target->bytes - done);
        sp_mapping window = {0};
        ok = sp_file_map(it->env, &target->file, done, bytes, &window) &&
             check(target, window.data, bytes, done);
        sp_unmap(it->env, &window);
        done += bytes;
    }
    it->found->mapped = stop_watch(watch, done, done);
    return ok;
}

/* Writes the whole file, since a hole is read without the disk. A file of the default size is cut
 * short on a disk that is too slow for it. */
static bool lay_out(benchmark *it, test_file *target)
{
    disk_findings *found = it->found;
    bool overlaps = found->has_direct && found->has_ring;
    transfer all = {target, TEST_WRITE, SPILL_MIB,
                    .mode = {found->has_direct, overlaps, overlaps ? LAY_OUT_DEPTH : 1}};
    double end = sp_seconds() + found->plan.seconds / 6;
    bool ok = set_direct(target, found->has_direct) &&
              (all.memory = sp_alloc_pages(it->env, LAY_OUT_DEPTH * SPILL_MIB)) != NULL;
    while (ok && all.started_bytes < target->bytes) {
        show_progress(it, "Writing the test file");
        uint64_t until = sp_min(all.started_bytes + LAY_OUT_STEP_BYTES, target->bytes);
        sp_file_allocate(&target->file, all.started_bytes, until - all.started_bytes);
        ok = run_requests(&all, until, INFINITY) &&
             (found->has_direct || evict(it->env, &target->file));
        if (found->plan.file_bytes == 0 && sp_seconds() > end)
            target->bytes = found->file_bytes = until;
    }
    sp_free(it->env, all.memory);
    return ok;
}

bool measure_transfers(benchmark *it)
{
    const disk_plan *plan = &it->found->plan;
    if (memchr(plan->wanted, true, TEST_MMAP + 1) == NULL)
        return true;
    test_file target = {it->env, .bytes = it->found->file_bytes};
    for (size_t i = 0; i < SECTOR_WORDS; i++)
        target.noise[i] = scramble(~i);

    bool ok = sp_file_open_unnamed(it->env, &target.file, plan->folder) && lay_out(it, &target);
    for (disk_test pattern = 0; ok && pattern < PATTERNS; pattern++)
        ok = !plan->wanted[pattern] || measure_pattern(it, &target, pattern);
    ok = ok && (!plan->wanted[TEST_MMAP] || measure_mapped_scan(it, &target));
    sp_file_close(&target.file);
    return ok;
}
