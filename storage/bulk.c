#include "storage/bulk.h"

#include "base/memory.h"
#include "storage/appender.h"

enum {
    CACHED_BYTES = 4 << 20,
    WRITE_BYTES_MIN = 32 << 10,
    WRITE_BYTES_MAX = 2 << 20,
    /* Space is allocated in large steps ahead of the writes, since a direct write that extends its
     * file cannot run alongside other writes, and neither can the allocation itself. */
    ALLOCATE_BYTES_MIN = 32 << 20,
    ALLOCATE_BYTES_MAX = 512 << 20,
    FLUSH_BYTES = 16 << 20, /* no more than the buffers take in while the disk is flushing */
};

struct sp_bulk {
    sp_env env;
    sp_file *file;
    uint64_t bytes;
    uint64_t cached_bytes; /* the offset from which the file is written with direct I/O */
    uint64_t allocated_bytes;
    sp_appender appender;
    sp_request flush;
    uint64_t flushed_bytes;
};

sp_bulk *sp_bulk_open(sp_env *env, size_t memory_bytes)
{
    sp_bulk *bulk = sp_alloc(env, sizeof *bulk);
    if (bulk == NULL)
        return NULL;
    bulk->env.shared = env->shared;
    size_t write_bytes = (size_t)1
                         << sp_log2(sp_clamp(memory_bytes / 12, WRITE_BYTES_MIN, WRITE_BYTES_MAX));
    size_t room_bytes = write_bytes / 8;
    bulk->appender =
        (sp_appender){&bulk->env, write_bytes, room_bytes,
                      .buffer_count = sp_clamp(memory_bytes / (write_bytes + room_bytes), 2,
                                               SP_APPENDER_BUFFERS_MAX)};
    return bulk;
}

void sp_bulk_free(sp_env *env, sp_bulk *bulk)
{
    if (bulk == NULL)
        return;
    sp_queue_wait(&bulk->env, &bulk->flush);
    sp_appender_release(&bulk->appender);
    sp_queue_close(&bulk->env);
    sp_free(env, bulk);
}

void sp_bulk_start(sp_bulk *bulk, sp_file *file, uint64_t bytes)
{
    sp_file_go_cached(file);
    bulk->file = file;
    bulk->bytes = bulk->flushed_bytes = bytes;
    bulk->allocated_bytes = 0;
    bulk->cached_bytes = sp_max(sp_min(CACHED_BYTES, 16 * bulk->env.shared->block_bytes),
                                sp_round_up(bytes, SP_SECTOR_BYTES));
}

uint64_t sp_bulk_bytes(const sp_bulk *bulk)
{
    return bulk->bytes;
}

/* Switches to direct I/O on the first call. Then it allocates space ahead of the writes, and starts
 * a background flush after every FLUSH_BYTES. */
static bool prepare_file(sp_bulk *bulk)
{
    if (bulk->allocated_bytes == 0) {
        sp_file_start_sync(bulk->file, 0, bulk->bytes);
        sp_file_go_direct(bulk->file);
        sp_appender_seek(&bulk->appender, bulk->file, bulk->bytes);
        bulk->allocated_bytes = bulk->bytes;
    }
    if (bulk->bytes + bulk->appender.room_bytes > bulk->allocated_bytes) {
        uint64_t bytes = sp_clamp((bulk->bytes - bulk->cached_bytes) / 2, ALLOCATE_BYTES_MIN,
                                  ALLOCATE_BYTES_MAX);
        sp_file_allocate(bulk->file, bulk->allocated_bytes, bytes);
        bulk->allocated_bytes += bytes;
    }
    if (bulk->bytes < bulk->flushed_bytes + FLUSH_BYTES ||
        sp_queue_is_in_flight(&bulk->env, &bulk->flush))
        return true;
    bulk->flushed_bytes = bulk->bytes;
    if (!sp_queue_wait(&bulk->env, &bulk->flush))
        return false;
    bulk->flush = (sp_request){.kind = SP_CALL_SYNC, .file = bulk->file};
    return sp_queue_start(&bulk->env, &bulk->flush, 1);
}

static bool append(sp_bulk *bulk, const char *data, size_t bytes)
{
    char *room = prepare_file(bulk) ? sp_appender_room(&bulk->appender) : NULL;
    if (room == NULL)
        return false;
    memcpy(room, data, bytes);
    return sp_appender_advance(&bulk->appender, bytes);
}

bool sp_bulk_write(sp_env *env, sp_bulk *bulk, const char *data, size_t bytes)
{
    size_t cached_bytes = bulk->cached_bytes;
    for (const char *end = data + bytes; sp_ok(&bulk->env) && data < end;) {
        bool cached = bulk->bytes < cached_bytes;
        size_t part = sp_min((size_t)(end - data),
                             cached ? cached_bytes - bulk->bytes : bulk->appender.room_bytes);
        if (!(cached ? sp_file_write(&bulk->env, bulk->file, data, part, bulk->bytes)
                     : append(bulk, data, part)))
            break;
        data += part;
        bulk->bytes += part;
    }
    return sp_ok(&bulk->env) || sp_fail_with(env, &bulk->env.error);
}

bool sp_bulk_finish(sp_env *env, sp_bulk *bulk)
{
    return (sp_ok(&bulk->env) &&
            (bulk->allocated_bytes == 0 ||
             (sp_appender_drain(&bulk->appender) && sp_queue_wait(&bulk->env, &bulk->flush) &&
              sp_file_truncate(&bulk->env, bulk->file, bulk->bytes)))) ||
           sp_fail_with(env, &bulk->env.error);
}
