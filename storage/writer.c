/* storage/writer.c: blocks go to memory while the scratch space allows it, and then to disk.
 *
 * lz4 is slower than a fast disk, so by default it gets only the time that would otherwise be spent
 * waiting: each wait for the disk earns credit, and compressing spends it. The better blocks
 * shrink, the less they are charged. Very repetitive ones are free, as lz4 then takes less time
 * than writing would, even to the page cache. While compression is off, one block in
 * BLOCKS_PER_TRIAL is still compressed, to keep the price up to date.
 */
#include "storage/writer.h"

#include <math.h>

#include "storage/appender.h"
#include "storage/traffic.h"

enum {
    WRITE_BUFFERS = 3,
    BLOCKS_PER_TRIAL = 100,
    REGION_BYTES_MAX = 16 << 20,
    REGIONS_DIVISOR = 32,
    WRITE_BACK_BYTES = 4 << 20
};

/* What is written is read back too, so saving it is worth twice the wait. */
static const double credit_per_wait = 2;
static const double credit_seconds_to_start = 0.01;
static const double credit_seconds_max = 0.5;
/* A block that shrinks by this factor has paid for its compression. */
static const double break_even_ratio = 4;

/* Memory that the store owns and this writer is filling with blocks. */
typedef struct memory_region {
    char *next;
    size_t room_bytes;
    size_t allocated_bytes;
} memory_region;

struct sp_writer {
    sp_env *env;
    sp_store *store;
    size_t references;
    memory_region data_region;
    memory_region index_region;

    sp_appender appender;
    uint16_t file_number;
    uint64_t end;        /* the offset at which the current extent ends */
    uint64_t start;      /* where this writer began in that extent */
    size_t placed_bytes; /* the blocks that it has put there */

    double credit_seconds;
    double price_per_byte; /* in credit, going by the last block that was tried */
    bool compressing;
    size_t plain_blocks;

    sp_file segment;
    sp_path *segment_path;
    uint64_t write_back_bytes; /* write-back has been started up to this offset */
    bool folder_synced;        /* the segment's name will survive a power cut */
};

sp_writer *sp_writer_open(sp_env *env, sp_store *store)
{
    sp_writer *writer = store->shared_writers != NULL ? store->shared_writers[env->index] : NULL;
    if (writer != NULL) {
        writer->references++;
        return writer;
    }
    if ((writer = sp_alloc(env, sizeof *writer)) == NULL)
        return NULL;
    if (store->shared_writers != NULL)
        store->shared_writers[env->index] = writer;
    writer->references = 1;
    size_t block_bytes = env->shared->block_bytes;
    writer->env = env;
    writer->store = store;
    bool has_room = sp_has_room(env, 3 * block_bytes * WRITE_BUFFERS);
    writer->appender = (sp_appender){env, 2 * block_bytes, sizeof(sp_block_header) + block_bytes,
                                     .buffer_count = has_room ? WRITE_BUFFERS : 1};
    return writer;
}

/* Leaves the current extent at this offset. Up to there, what holds no block is of no more use. */
static void leave_extent(sp_writer *writer, uint64_t offset)
{
    sp_scratch_release_range(writer->store->scratch, writer->file_number, writer->start,
                             offset - writer->start - writer->placed_bytes);
    writer->start = offset;
    writer->placed_bytes = 0;
}

void sp_writer_free(sp_writer *writer)
{
    if (writer == NULL || --writer->references > 0)
        return;
    sp_env *env = writer->env;
    if (writer->store->shared_writers != NULL)
        writer->store->shared_writers[env->index] = NULL;
    sp_appender_release(&writer->appender);
    if (writer->store->scratch != NULL && writer->start < writer->end) {
        leave_extent(writer, sp_round_up(sp_appender_end(&writer->appender), SP_SECTOR_BYTES));
        sp_store_return_space(env, writer->store,
                              (sp_free_space){writer->file_number, writer->start, writer->end});
    }
    sp_file_close(&writer->segment);
    sp_free(env, writer->segment_path);
    sp_free(env, writer);
}

static bool is_durable(const sp_writer *writer)
{
    return writer->store->scratch == NULL;
}

static bool write_failed(sp_writer *writer)
{
    return !is_durable(writer) && sp_scratch_advise(writer->env);
}

static bool open_segment(sp_writer *writer)
{
    sp_env *env = writer->env;
    unsigned number = ++writer->store->last_segment;
    if (number > UINT16_MAX)
        return sp_fail(env, SPILL_ERR_IO, "%s has too many segments; remove it",
                       writer->store->folder);
    writer->segment_path = sp_alloc(env, sizeof *writer->segment_path);
    if (writer->segment_path == NULL ||
        !sp_segment_path(env, writer->store, number, writer->segment_path) ||
        !sp_file_open(env, &writer->segment, writer->segment_path->text,
                      O_WRONLY | O_CREAT | O_EXCL, writer->store->is_file ? 0666 : 0600))
        return false;
    sp_appender_seek(&writer->appender, &writer->segment, 0);
    writer->file_number = (uint16_t)number;
    writer->end = UINT64_MAX;
    return true;
}

static bool open_extent(sp_writer *writer, size_t least_bytes)
{
    sp_env *env = writer->env;
    sp_appender *appender = &writer->appender;
    bool filled_one = appender->file != NULL;
    sp_free_space space;
    if (!sp_appender_submit(appender))
        return write_failed(writer);
    leave_extent(writer, writer->end);
    if (!sp_store_alloc_space(env, writer->store, least_bytes, &space))
        return false;
    sp_appender_seek(appender, sp_scratch_file(writer->store->scratch, space.file), space.offset);
    writer->file_number = space.file;
    writer->start = space.offset;
    writer->end = space.end;
    /* Only a writer that goes on for long is worth the memory of a deep queue. */
    size_t deep_bytes = sp_queue_bytes(env->shared);
    return !filled_one || !appender->file->direct || !sp_has_room(env, 2 * deep_bytes) ||
           sp_appender_deepen(appender, deep_bytes / appender->write_bytes) || write_failed(writer);
}

static bool affords_lz4(sp_writer *writer, size_t bytes)
{
    /* While compression is off, half its price is still charged, so that it starts only when the
     * credit would keep it on most of the time. */
    double price = writer->price_per_byte * (double)bytes * (writer->compressing ? 1 : 0.5);
    double credit = writer->credit_seconds +
                    sp_queue_take_waited_seconds(writer->env) * credit_per_wait - price;
    writer->credit_seconds = fmin(fmax(credit, 0), credit_seconds_max);
    writer->compressing = price < 0 || credit > (writer->compressing ? 0 : credit_seconds_to_start);
    return writer->compressing;
}

static size_t encode_for_disk(sp_writer *writer, char *out, sp_block_header header, const char *raw)
{
    spill_lz4 setting = header.kind == SP_BLOCK_ENTRY ? SPILL_LZ4_NEVER : writer->env->shared->lz4;
    if (setting != SPILL_LZ4_AUTO || header.kind != SP_BLOCK_DATA ||
        (!affords_lz4(writer, header.raw_bytes) && writer->plain_blocks++ % BLOCKS_PER_TRIAL != 0))
        return sp_block_encode(out, header, raw, setting == SPILL_LZ4_ALWAYS);

    double before = sp_seconds();
    size_t bytes = sp_block_encode(out, header, raw, true);
    double whole = (double)(sizeof header + header.raw_bytes);
    writer->price_per_byte =
        (sp_seconds() - before) / whole * (break_even_ratio * (double)bytes / whole - 1);
    return bytes;
}

static bool put_on_disk(sp_writer *writer, sp_block_header header, const char *raw, sp_ref *ref)
{
    sp_appender *appender = &writer->appender;
    if (sp_appender_end(appender) + sizeof header + header.raw_bytes > writer->end &&
        !(is_durable(writer) ? open_segment(writer)
                             : open_extent(writer, sizeof header + header.raw_bytes)))
        return false;
    char *room = sp_appender_room(appender);
    if (room == NULL)
        return write_failed(writer);
    if (header.kind == SP_BLOCK_ENTRY)
        header.rest_bytes = (uint32_t)sp_appender_end(appender);
    size_t bytes = encode_for_disk(writer, room, header, raw);
    *ref = (sp_ref){.offset = sp_appender_end(appender),
                    .bytes = (uint32_t)bytes,
                    .file = writer->file_number,
                    .kind = header.kind};
    writer->placed_bytes += bytes;
    sp_count(writer->env, SP_BYTES_SPILLED, bytes);
    sp_traffic_add_saving(writer->env, sizeof header + header.raw_bytes - bytes);

    if (!sp_appender_advance(appender, bytes))
        return write_failed(writer);
    if (is_durable(writer) && appender->offset >= writer->write_back_bytes + WRITE_BACK_BYTES) {
        sp_file_start_sync(appender->file, writer->write_back_bytes,
                           appender->offset - writer->write_back_bytes);
        writer->write_back_bytes = appender->offset;
    }
    return true;
}

/* Regions double in size. Each writer leaves its last one partly unused, so they stay smaller when
 * the workers are many. */
static size_t next_region_bytes(const sp_shared *shared, const memory_region *region)
{
    size_t all = shared->limit_bytes / REGIONS_DIVISOR;
    size_t each = sp_clamp(all / sp_max(shared->workers, 1), SP_HUGE_PAGE_BYTES, REGION_BYTES_MAX);
    size_t bytes = sp_min(region->allocated_bytes, sp_min(all, each));
    return bytes < SP_HUGE_PAGE_BYTES ? bytes : bytes / SP_HUGE_PAGE_BYTES * SP_HUGE_PAGE_BYTES;
}

static bool put(sp_writer *writer, sp_block_header header, const char *raw, sp_ref *ref)
{
    bool is_index = header.kind == SP_BLOCK_INDEX;
    memory_region *region = is_index ? &writer->index_region : &writer->data_region;
    /* With padding of its own, a block can be read while the next is written. */
    size_t needed = sizeof header + header.raw_bytes + SP_PAD;
    if (region->room_bytes < needed) {
        size_t bytes = sp_max(needed, next_region_bytes(writer->env->shared, region));
        char *memory;
        if (!sp_store_alloc_memory(writer->env, writer->store, bytes, is_index, &memory))
            return false;
        if (memory == NULL)
            return put_on_disk(writer, header, raw, ref);
        *region = (memory_region){memory, bytes, region->allocated_bytes + bytes};
    }
    size_t bytes =
        sp_block_encode(region->next, header, raw, writer->env->shared->lz4 == SPILL_LZ4_ALWAYS);
    *ref = (sp_ref){.memory = region->next, .bytes = (uint32_t)bytes, .kind = header.kind};
    region->next += bytes + SP_PAD;
    region->room_bytes -= bytes + SP_PAD;
    return true;
}

/* Replaces the builder's last count references by one to an index block of them. */
static bool add_index_block(sp_writer *writer, sp_sequence_builder *builder, size_t count)
{
    size_t bytes = count * sizeof(sp_ref);
    char *first = (char *)builder->refs.data + builder->refs.bytes - bytes;
    sp_ref index;
    if (!put(writer, (sp_block_header){.raw_bytes = (uint32_t)bytes, .kind = SP_BLOCK_INDEX}, first,
             &index))
        return false;
    memcpy(first, &index, sizeof index);
    builder->refs.bytes -= bytes - sizeof index;
    return true;
}

static bool add_ref(sp_writer *writer, sp_sequence_builder *builder, sp_ref ref)
{
    if (!sp_buffer_append(writer->env, &builder->refs, &ref, sizeof ref))
        return false;
    for (size_t level = 0; ++builder->counts[level] == SP_INDEX_REFS; level++) {
        builder->counts[level] = 0;
        if (!add_index_block(writer, builder, SP_INDEX_REFS))
            return false;
    }
    return true;
}

bool sp_writer_link(sp_writer *writer, sp_sequence_builder *builder, sp_sequence sequence)
{
    builder->rows += sequence.rows;
    builder->bytes += sequence.bytes;
    return sequence.root.bytes == 0 || add_ref(writer, builder, sequence.root);
}

bool sp_writer_add(sp_writer *writer, sp_sequence_builder *builder, const char *data, size_t bytes,
                   size_t rest_bytes)
{
    builder->bytes += bytes;
    while (bytes > 0) {
        size_t part = sp_min(bytes, writer->env->shared->block_bytes);
        sp_block_header header = {.raw_bytes = (uint32_t)part,
                                  .rest_bytes = (uint32_t)(bytes - part + rest_bytes),
                                  .kind = SP_BLOCK_DATA};
        sp_ref ref;
        if (!put(writer, header, data, &ref) || !add_ref(writer, builder, ref))
            return false;
        data += part;
        bytes -= part;
    }
    return true;
}

bool sp_writer_finish(sp_writer *writer, sp_sequence_builder *builder, sp_sequence *sequence)
{
    while (builder->refs.bytes > sizeof(sp_ref)) {
        if (!add_index_block(writer, builder,
                             sp_min(builder->refs.bytes / sizeof(sp_ref), SP_INDEX_REFS)))
            return false;
    }
    *sequence = (sp_sequence){.rows = builder->rows, .bytes = builder->bytes};
    if (builder->refs.bytes > 0)
        memcpy(&sequence->root, builder->refs.data, sizeof(sp_ref));
    sp_sequence_builder_free(writer->env, builder);
    return true;
}

void sp_sequence_builder_free(sp_env *env, sp_sequence_builder *builder)
{
    sp_buffer_free(env, &builder->refs);
    *builder = (sp_sequence_builder){0};
}

bool sp_writer_add_entry(sp_writer *writer, const void *entry, size_t bytes)
{
    sp_ref unused;
    return put(writer, (sp_block_header){.raw_bytes = (uint32_t)bytes, .kind = SP_BLOCK_ENTRY},
               entry, &unused);
}

bool sp_writer_flush(sp_writer *writer)
{
    return sp_appender_drain(&writer->appender) || write_failed(writer);
}

bool sp_writer_sync(sp_writer *writer)
{
    if (writer->segment.name == NULL)
        return true;
    if (!sp_writer_flush(writer) || !sp_file_sync(writer->env, &writer->segment))
        return false;
    writer->folder_synced |= writer->store->is_file;
    if (!writer->folder_synced)
        writer->folder_synced = sp_path_sync(writer->env, writer->store->folder);
    return writer->folder_synced;
}
