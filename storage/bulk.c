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
    atomic_size_t references;
    sp_file cached;
    sp_file direct; /* closed while the file is small, and where direct I/O cannot be had */
    uint64_t bytes;
    uint64_t small_bytes;     /* the offset from which the file counts as large */
    uint64_t allocated_bytes; /* 0 while it is small */
    uint64_t flushed_bytes;
    size_t tail_bytes;
    char tail[SP_SECTOR_BYTES]; /* the end of the data, which is in no claim yet */
    char name[];
};

struct sp_bulk_writer {
    sp_bulk *bulk; /* the file that its requests are for */
    sp_appender appender;
    sp_request flush;
};

sp_bulk *sp_bulk_open(sp_env *env, const sp_file *file, uint64_t bytes)
{
    size_t name_bytes = strlen(file->name) + 1;
    sp_bulk *bulk = sp_alloc(env, sizeof *bulk + name_bytes);
    if (bulk == NULL ||
        !sp_file_dup(env, &bulk->cached, file->fd, memcpy(bulk->name, file->name, name_bytes))) {
        sp_free(env, bulk);
        return NULL;
    }
    bulk->references = 1;
    bulk->bytes = bulk->flushed_bytes = bytes;
    bulk->small_bytes = sp_max(sp_min(CACHED_BYTES, 16 * env->shared->block_bytes),
                               sp_round_up(bytes, SP_SECTOR_BYTES));
    return bulk;
}

uint64_t sp_bulk_bytes(const sp_bulk *bulk)
{
    return bulk->bytes;
}

bool sp_bulk_complete(sp_env *env, sp_bulk *bulk)
{
    if (bulk->allocated_bytes == 0)
        return true;
    bulk->allocated_bytes = bulk->bytes;
    return sp_file_write(env, &bulk->cached, bulk->tail, bulk->tail_bytes,
                         bulk->bytes - bulk->tail_bytes) &&
           sp_file_truncate(env, &bulk->cached, bulk->bytes);
}

bool sp_bulk_release(sp_env *env, sp_bulk *bulk)
{
    if (bulk == NULL || --bulk->references > 0)
        return sp_ok(env);
    bool ok = sp_ok(env) && sp_bulk_complete(env, bulk);
    sp_file_close(&bulk->cached);
    sp_file_close(&bulk->direct);
    sp_free(env, bulk);
    return ok;
}

static void make_room(sp_bulk *bulk)
{
    if (bulk->allocated_bytes == 0) {
        sp_file_start_sync(&bulk->cached, 0, bulk->small_bytes);
        sp_file_reopen_direct(&bulk->cached, &bulk->direct);
        bulk->allocated_bytes = bulk->small_bytes;
    }
    if (bulk->bytes > bulk->allocated_bytes) {
        uint64_t end = bulk->bytes + sp_clamp((bulk->bytes - bulk->small_bytes) / 2,
                                              ALLOCATE_BYTES_MIN, ALLOCATE_BYTES_MAX);
        sp_file_allocate(&bulk->cached, bulk->allocated_bytes, end - bulk->allocated_bytes);
        bulk->allocated_bytes = end;
    }
}

/* Gives the claim the whole sectors of the tail and the data, and keeps the rest as the tail. */
static void claim_sectors(sp_bulk *bulk, size_t bytes, spill_str end, sp_bulk_claim *claim)
{
    size_t left_bytes = bytes;
    if (bulk->tail_bytes + bytes >= SP_SECTOR_BYTES) {
        left_bytes = (bulk->tail_bytes + bytes) % SP_SECTOR_BYTES;
        claim->direct_bytes = bytes - left_bytes;
        claim->carried_bytes = bulk->tail_bytes;
        memcpy(claim->carried, bulk->tail, bulk->tail_bytes);
        bulk->tail_bytes = 0;
    }
    memcpy(bulk->tail + bulk->tail_bytes, end.ptr + end.len - left_bytes, left_bytes);
    bulk->tail_bytes += left_bytes;
}

void sp_bulk_claim_next(sp_bulk *bulk, size_t bytes, spill_str end, sp_bulk_claim *claim)
{
    uint64_t start = bulk->bytes;
    bulk->references++;
    bulk->bytes += bytes;
    if (bulk->bytes > bulk->small_bytes)
        make_room(bulk);
    claim->bulk = bulk;
    claim->offset = start - bulk->tail_bytes;
    claim->bytes = bytes;
    claim->cached_bytes =
        bulk->direct.name == NULL ? bytes : bulk->small_bytes - sp_min(start, bulk->small_bytes);
    claim->filled_bytes = claim->direct_bytes = claim->carried_bytes = 0;
    claim_sectors(bulk, bytes - claim->cached_bytes, end, claim);
    claim->flushes = bulk->bytes >= bulk->flushed_bytes + FLUSH_BYTES;
    if (claim->flushes)
        bulk->flushed_bytes = bulk->bytes;
}

sp_bulk_writer *sp_bulk_writer_open(sp_env *env, size_t memory_bytes)
{
    sp_bulk_writer *writer = sp_alloc(env, sizeof *writer);
    if (writer == NULL)
        return NULL;
    size_t write_bytes = (size_t)1
                         << sp_log2(sp_clamp(memory_bytes / 12, WRITE_BYTES_MIN, WRITE_BYTES_MAX));
    size_t room_bytes = write_bytes / 8;
    writer->appender =
        (sp_appender){env, write_bytes, room_bytes,
                      .buffer_count = sp_clamp(memory_bytes / (write_bytes + room_bytes), 2,
                                               SP_APPENDER_BUFFERS_MAX)};
    return writer;
}

void sp_bulk_writer_free(sp_bulk_writer *writer)
{
    if (writer == NULL)
        return;
    sp_env *env = writer->appender.env;
    sp_queue_abandon(env, &writer->flush);
    sp_appender_release(&writer->appender);
    sp_bulk_release(env, writer->bulk);
    sp_free(env, writer);
}

static bool append(sp_appender *appender, spill_str data)
{
    for (size_t done = 0, part; done < data.len; done += part) {
        part = sp_min(data.len - done, appender->room_bytes);
        char *room = sp_appender_room(appender);
        if (room == NULL)
            return false;
        memcpy(room, data.ptr + done, part);
        if (!sp_appender_advance(appender, part))
            return false;
    }
    return true;
}

static bool start_direct(sp_appender *appender, const sp_bulk_claim *claim)
{
    uint64_t offset = claim->offset + claim->cached_bytes;
    if (appender->file == NULL || sp_appender_end(appender) != offset) {
        if (!sp_appender_submit(appender))
            return false;
        sp_appender_seek(appender, &claim->bulk->direct, offset);
    }
    return append(appender, (spill_str){claim->carried, claim->carried_bytes});
}

static bool fill_part(sp_appender *appender, const sp_bulk_claim *claim, spill_str part)
{
    size_t first = claim->filled_bytes;
    size_t direct_first = sp_clamp(claim->cached_bytes, first, first + part.len);
    size_t direct_end =
        sp_clamp(claim->cached_bytes + claim->direct_bytes, first, first + part.len);
    return sp_file_write(appender->env, &claim->bulk->cached, part.ptr, direct_first - first,
                         claim->offset + first) &&
           (direct_first == direct_end ||
            ((direct_first > claim->cached_bytes || start_direct(appender, claim)) &&
             append(appender,
                    (spill_str){part.ptr + (direct_first - first), direct_end - direct_first})));
}

static bool start_flush(sp_bulk_writer *writer)
{
    sp_env *env = writer->appender.env;
    if (sp_queue_is_in_flight(env, &writer->flush))
        return true;
    if (!sp_queue_wait(env, &writer->flush))
        return false;
    writer->flush = (sp_request){.kind = SP_CALL_SYNC, .file = &writer->bulk->cached};
    return sp_queue_start(env, &writer->flush, 1);
}

bool sp_bulk_fill(sp_bulk_writer *writer, sp_bulk_claim *claim, spill_str part)
{
    sp_env *env = writer->appender.env;
    sp_bulk *bulk = claim->bulk;
    if (writer->bulk != bulk && sp_bulk_drain(writer)) {
        writer->bulk = bulk;
        bulk->references++;
    }
    bool ok = sp_ok(env) && fill_part(&writer->appender, claim, part);
    claim->filled_bytes += part.len;
    if (ok && claim->filled_bytes < claim->bytes)
        return true;
    if (ok && claim->flushes)
        start_flush(writer);
    claim->bulk = NULL;
    return sp_bulk_release(env, bulk);
}

bool sp_bulk_submit(sp_bulk_writer *writer)
{
    return sp_appender_submit(&writer->appender);
}

bool sp_bulk_drain(sp_bulk_writer *writer)
{
    sp_env *env = writer->appender.env;
    if (!sp_appender_drain(&writer->appender) || !sp_queue_wait(env, &writer->flush))
        return false;
    sp_bulk *bulk = writer->bulk;
    writer->bulk = NULL;
    writer->appender.file = NULL;
    return sp_bulk_release(env, bulk);
}
