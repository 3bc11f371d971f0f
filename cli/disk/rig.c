#include "cli/disk/rig.h"

#include <math.h>
#include <stdio.h>
#include <sys/resource.h>

#include "cli/disk/folder.h"
#include "storage/queue.h"

enum { BAR_CELLS = 20, FILE_BYTES_DEFAULT = 1 << 30, SPARE_BYTES = 32 << 20 };

/* Of the time, for each of a test's figures. */
static double shares_of(disk_test test)
{
    return test < PATTERNS ? 1 : test < TEST_SPILL ? 2 : 4;
}

static double all_shares(const disk_plan *plan)
{
    double shares = 0;
    for (disk_test test = 0; test < TESTS; test++) {
        size_t figures = test < PATTERNS     ? plan->block_count * plan->way_count
                         : test < TEST_SPILL ? 1
                                             : 2;
        shares += plan->wanted[test] ? shares_of(test) * (double)figures : 0;
    }
    return shares;
}

void show_progress(const rig *it, const char *doing)
{
    static const char cells[] = "####################....................";
    double left = fmax(it->end_seconds - sp_seconds(), 0);
    int done = (int)(BAR_CELLS * (1 - left / it->found->plan.seconds));
    if (it->shows_progress)
        fprintf(stderr, "\r[%.*s] %.0f s left: %s\033[K", BAR_CELLS, cells + BAR_CELLS - done,
                ceil(left), doing);
}

double start_figure(rig *it, disk_test test)
{
    show_progress(it, test_names[test].title);
    /* However late it is, a figure needs some time to mean anything. */
    double least = it->found->plan.seconds / all_shares(&it->found->plan) / 2;
    double share = fmax((it->end_seconds - sp_seconds()) / it->shares_left, least);
    it->shares_left -= shares_of(test);
    return share * shares_of(test);
}

stopwatch start_watch(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (stopwatch){sp_seconds(), (uint64_t)usage.ru_inblock * 512};
}

rate stop_watch(stopwatch watch, uint64_t bytes, uint64_t bytes_to_fetch)
{
    stopwatch now = start_watch();
    return (rate){bytes, now.start_seconds - watch.start_seconds,
                  now.fetched_bytes - watch.fetched_bytes < bytes_to_fetch - bytes_to_fetch / 20};
}

bool evict(sp_env *env, const sp_file *file)
{
    if (!sp_file_sync(env, file))
        return false;
    sp_file_uncache(file, 0, 0);
    return true;
}

/* One test's files are gone before the next makes its own, so this is room for any one of them. */
static bool choose_size(sp_env *env, disk_findings *found)
{
    const disk_plan *plan = &found->plan;
    size_t least = SPILL_MIB;
    for (size_t i = 0; i < plan->block_count; i++)
        least = sp_max(least, plan->blocks[i]);
    size_t bytes = plan->file_bytes != 0 ? plan->file_bytes
                                         : sp_min(FILE_BYTES_DEFAULT, found->free_bytes / 2);
    found->file_bytes = sp_max(bytes - bytes % SPILL_MIB, sp_round_up(least, SPILL_MIB));

    uint64_t needed = found->file_bytes + found->file_bytes / 16 + SPARE_BYTES;
    return needed <= found->free_bytes ||
           sp_fail(env, SPILL_ERR_IO,
                   "cannot measure %s: it has %s free, and the tests need %s; free some space or "
                   "lower --size",
                   plan->folder, sp_format_size(found->free_bytes).text,
                   sp_format_size(needed).text);
}

static bool probe(sp_env *env, disk_findings *found)
{
    sp_file file = {0};
    if (!sp_file_open_unnamed(env, &file, found->plan.folder))
        return false;
    sp_file_go_direct(&file);
    found->has_direct = file.direct;
    sp_file_close(&file);
    found->has_ring = sp_queue_has_ring(env);
    found->engine_block_bytes = env->shared->block_bytes;
    return sp_ok(env);
}

static bool measure_with_names(rig *it)
{
    const bool *wanted = it->found->plan.wanted;
    if (!wanted[TEST_CATALOGUE] && !wanted[TEST_CHECKPOINT])
        return true;
    doomed_folder folder = {0};
    it->named_folder = folder.path.text;
    bool ok = doomed_folder_make(it->env, &folder, it->found->plan.folder) &&
              (!wanted[TEST_CATALOGUE] || measure_look_ups(it)) &&
              (!wanted[TEST_CHECKPOINT] || measure_trips(it, TEST_CHECKPOINT));
    doomed_folder_remove(&folder);
    it->named_folder = NULL;
    return ok;
}

bool measure_disk(sp_env *env, sp_scratch *scratch, disk_findings *found, bool shows_progress)
{
    const disk_plan *plan = &found->plan;
    rig it = {env,
              scratch,
              found,
              .end_seconds = sp_seconds() + plan->seconds,
              .shares_left = all_shares(plan),
              .shows_progress = shows_progress};
    bool ok = describe_folder(env, found) && choose_size(env, found) && probe(env, found) &&
              (!plan->wanted[TEST_SYNC] || measure_sync(&it)) && measure_transfers(&it) &&
              (!plan->wanted[TEST_SPILL] || measure_trips(&it, TEST_SPILL)) &&
              measure_with_names(&it);
    if (shows_progress)
        fputs("\r\033[K", stderr);
    return ok;
}
