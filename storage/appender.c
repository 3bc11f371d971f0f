#include "storage/appender.h"

#include <sys/resource.h>

#include "base/memory.h"

/* Writes that end on such an offset let the page cache use large folios. */
enum { FOLIO_BYTES = 64 << 10 };

/* How often this thread has had to wait, as opposed to being preempted. */
static long waits(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* A cached file needs one stage. A direct one gets all at once, and so in huge pages: a disk takes
 * few pieces of memory at a time, and was twice as fast with large ones. */
static bool allocate_stages(sp_appender *appender)
{
    size_t count = appender->file->direct ? appender->stage_count : 1;
    size_t each = sp_round_up(appender->write_bytes + appender->room_bytes, SP_SECTOR_BYTES);
    if (appender->stages[count - 1].data != NULL)
        return true;
    char *memory = sp_alloc_pages(appender->env, count * each);
    if (memory == NULL)
        return false;
    sp_free(appender->env, appender->stages->data);
    for (size_t i = 0; i < count; i++)
        appender->stages[i].data = memory + i * each;
    return true;
}

static char *ready_stage(sp_appender *appender)
{
    sp_request *stage = &appender->stages[appender->stage];
    return allocate_stages(appender) && sp_queue_wait(appender->env, stage) ? stage->data : NULL;
}

char *sp_appender_room(sp_appender *appender)
{
    char *data = ready_stage(appender);
    return data != NULL ? data + appender->staged_bytes : NULL;
}

/* Writes the first bytes of the stage, and moves what is left to the start of the next. */
static bool write_stage(sp_appender *appender, size_t bytes)
{
    sp_request *stage = &appender->stages[appender->stage];
    *stage =
        (sp_request){SP_CALL_WRITE, appender->file, stage->data, bytes, .offset = appender->offset};
    if (appender->file->direct)
        appender->stage = (appender->stage + 1) % appender->stage_count;

    double start = sp_seconds();
    long waits_before = waits();
    char *next = sp_queue_start(appender->env, stage, 1) ? ready_stage(appender) : NULL;
    if (next == NULL)
        return false;
    if (waits() > waits_before)
        appender->waited_seconds += sp_seconds() - start;
    appender->offset += bytes;
    appender->staged_bytes -= bytes;
    memmove(next, stage->data + bytes, appender->staged_bytes);
    return true;
}

bool sp_appender_advance(sp_appender *appender, size_t bytes)
{
    appender->staged_bytes += bytes;
    size_t unit = sp_min(appender->write_bytes, FOLIO_BYTES);
    return appender->staged_bytes < appender->write_bytes ||
           write_stage(appender, appender->staged_bytes - sp_appender_end(appender) % unit);
}

bool sp_appender_push(sp_appender *appender)
{
    if (appender->staged_bytes == 0)
        return true;
    size_t padding = appender->file->direct ? -appender->staged_bytes % SP_SECTOR_BYTES : 0;
    memset(appender->stages[appender->stage].data + appender->staged_bytes, 0, padding);
    appender->staged_bytes += padding;
    return write_stage(appender, appender->staged_bytes);
}

bool sp_appender_drain(sp_appender *appender)
{
    bool ok = sp_appender_push(appender);
    for (size_t i = 0; ok && i < appender->stage_count; i++)
        ok = sp_queue_wait(appender->env, &appender->stages[i]);
    return ok;
}

void sp_appender_release(sp_appender *appender)
{
    for (size_t i = 0; i < appender->stage_count; i++)
        sp_queue_wait(appender->env, &appender->stages[i]);
    sp_free(appender->env, appender->stages->data);
}
