#include "shuffle/hash/backlog.h"

#include "shuffle/hash/scatter.h"

enum { TABLE_BYTES_MAX = 256 << 20, WAYS_MIN = 4 };

static size_t dividing_bytes(const sp_env *env)
{
    return env->sizes.share_bytes / 8;
}

bool sp_backlog_open(sp_backlog *backlog, sp_env *env, sp_runs *first, sp_runs *second)
{
    *backlog = (sp_backlog){
        .reader = sp_record_reader_open(env),
        .table_bytes = sp_min(env->sizes.share_bytes - dividing_bytes(env), TABLE_BYTES_MAX),
        .top = {.next = {.sides = {first, second}}}};
    return backlog->reader != NULL;
}

static sp_backlog_level *deepest(sp_backlog *backlog)
{
    size_t depth = backlog->levels.bytes / sizeof(sp_backlog_level);
    return depth == 0 ? &backlog->top : (sp_backlog_level *)backlog->levels.data + depth - 1;
}

static void pop(sp_backlog *backlog)
{
    /* The reader may still be fetching from these runs. */
    sp_record_reader_stop(backlog->reader);
    for (size_t side = 0; side < 2; side++)
        sp_runs_release(backlog->reader->env, deepest(backlog)->next.sides[side]);
    backlog->levels.bytes -= sizeof(sp_backlog_level);
}

void sp_backlog_start(sp_backlog *backlog, size_t first, size_t end)
{
    while (backlog->levels.bytes > 0)
        pop(backlog);
    backlog->top.next.run = first;
    backlog->top.end = end;
}

void sp_backlog_close(sp_backlog *backlog)
{
    if (backlog->reader == NULL)
        return;
    sp_backlog_start(backlog, 0, 0);
    sp_buffer_free(backlog->reader->env, &backlog->levels);
    sp_record_reader_free(backlog->reader);
}

bool sp_backlog_next(sp_backlog *backlog, sp_run_pair *pair)
{
    sp_backlog_level *level = deepest(backlog);
    for (; level->next.run == level->end; level = deepest(backlog)) {
        if (level == &backlog->top)
            return false;
        pop(backlog);
    }
    *pair = level->next;
    level->next.run++;
    return true;
}

bool sp_backlog_divide(sp_backlog *backlog, sp_run_pair pair, size_t ways)
{
    sp_env *env = backlog->reader->env;
    ways = sp_clamp(ways, WAYS_MIN, sp_scatter_fan_out(dividing_bytes(env)));
    sp_cut cut = {ways, SP_PARTITION_SHIFT, pair.sides[0]->cut.seed + 1};
    if (!sp_buffer_append(env, &backlog->levels, &(sp_backlog_level){.end = ways},
                          sizeof(sp_backlog_level)))
        return false;
    sp_runs **parts = deepest(backlog)->next.sides;
    for (size_t side = 0; side < 2 && pair.sides[side] != NULL; side++) {
        const sp_runs *whole = pair.sides[side];
        parts[side] = sp_runs_open(env, sp_scratch_of(env), cut, 1, whole->with_values);
        if (parts[side] == NULL || !sp_scatter_run(backlog->reader, whole, pair.run, parts[side], 0,
                                                   ways, dividing_bytes(env)))
            return false;
    }
    return true;
}
