#include "partition/rows.h"

/* Small enough to stay in the CPU's cache beside the batch that it is filled from. */
enum { BUFFER_BYTES_MAX = 64 << 10 };
enum { SHORT_HEAD_BYTES = 2 };

struct sp_row_reader {
    sp_record_reader *records;
    sp_builder *rows;
    sp_store *store;
    sp_sequence sequence;
};

static bool copy_list(sp_packer *packer, const sp_type *item, sp_stored_list *list);

static sp_row_writer *open_over(sp_env *env, sp_writer *blocks, const sp_type *type, bool durable)
{
    size_t buffer_bytes = sp_min(env->shared->block_bytes, BUFFER_BYTES_MAX);
    sp_row_writer *writer =
        sp_alloc(env, sizeof *writer + type->width * sizeof(sp_column) + buffer_bytes);
    if (writer == NULL)
        return NULL;
    sp_column *slice = (sp_column *)(writer + 1);
    char *buffer = (char *)(slice + type->width);
    *writer = (sp_row_writer){.packer = {.env = env, .on_stored_list = durable ? copy_list : NULL},
                              .blocks = blocks,
                              .borrows_blocks = true,
                              .buffer = {buffer, buffer + buffer_bytes},
                              .buffer_bytes = buffer_bytes,
                              .slice = slice};
    return writer;
}

static bool copy_list(sp_packer *packer, const sp_type *item, sp_stored_list *list)
{
    sp_env *env = packer->env;
    sp_row_writer *copy = open_over(env, ((sp_row_writer *)packer)->blocks, item, true);
    sp_row_reader *original = copy == NULL ? NULL : sp_row_reader_open(env, item);
    if (original != NULL) {
        sp_row_reader_start(original, list->store, list->items);
        for (const sp_batch *items; (items = sp_row_reader_next(original)) != NULL &&
                                    sp_row_writer_add(copy, items, 0, items->rows);) {
        }
    }
    list->store = NULL;
    bool ok = original != NULL && sp_ok(env) && sp_row_writer_finish(copy, &list->items);
    sp_row_reader_free(original);
    sp_row_writer_free(copy);
    return ok;
}

sp_row_writer *sp_row_writer_open(sp_env *env, sp_store *store, const sp_type *type)
{
    sp_writer *blocks = sp_writer_open(env, store);
    sp_row_writer *writer =
        blocks == NULL ? NULL : open_over(env, blocks, type, store->scratch == NULL);
    if (writer == NULL)
        sp_writer_free(blocks);
    else
        writer->borrows_blocks = false;
    return writer;
}

void sp_row_writer_copy_lists(sp_row_writer *writer)
{
    writer->packer.on_stored_list = copy_list;
}

void sp_row_writer_free(sp_row_writer *writer)
{
    if (writer == NULL)
        return;
    sp_env *env = writer->packer.env;
    if (!writer->borrows_blocks)
        sp_writer_free(writer->blocks);
    sp_packer_free(&writer->packer);
    sp_sequence_builder_free(env, &writer->sequence);
    sp_free(env, writer);
}

/* The size of each of a type's records, if they are all numbers behind a short head. Else 0. */
static size_t even_record_bytes(const sp_type *type)
{
    size_t bytes = type->width * sizeof(int64_t);
    return bytes < SP_RECORD_LONG && sp_is_all_numbers(type) ? SHORT_HEAD_BYTES + bytes : 0;
}

static bool add_numbers(sp_row_writer *writer, const sp_batch *batch, size_t first, size_t count,
                        size_t record_bytes)
{
    sp_chunk_buffer *buffer = &writer->buffer;
    for (size_t end = first + count, rows; first < end; first += rows) {
        rows = sp_min(end - first, (size_t)(buffer->end - buffer->next) / record_bytes);
        if (rows == 0 &&
            !sp_chunk_buffer_flush(buffer, writer->buffer_bytes, writer->blocks, &writer->sequence))
            return false;
        char *at = buffer->next;
        for (size_t i = 0; i < rows; i++)
            sp_record_put_head(at + i * record_bytes, record_bytes - SHORT_HEAD_BYTES, 0);
        sp_pack_numbers(batch, first, rows, at + SHORT_HEAD_BYTES, record_bytes);
        buffer->next += rows * record_bytes;
        writer->sequence.rows += rows;
    }
    return true;
}

bool sp_row_writer_add(sp_row_writer *writer, const sp_batch *batch, size_t first, size_t count)
{
    sp_env *env = writer->packer.env;
    size_t record_bytes = even_record_bytes(batch->type);
    if (record_bytes > 0 && record_bytes <= writer->buffer_bytes)
        return add_numbers(writer, batch, first, count, record_bytes);
    for (size_t done = 0; done < count;) {
        size_t rows = sp_min(count - done, SP_BATCH_ROWS);
        sp_batch slice = sp_batch_slice(batch, first + done, rows, writer->slice);
        const spill_str *packed = sp_pack(&writer->packer, &slice);
        if (packed == NULL)
            return false;
        for (size_t i = 0; i < rows; i++) {
            if (!sp_chunk_buffer_put(&writer->buffer, packed[i], NULL, false) &&
                !sp_chunk_buffer_overflow(env, &writer->buffer, writer->buffer_bytes,
                                          writer->blocks, &writer->sequence, packed[i], NULL))
                return false;
        }
        writer->sequence.rows += rows;
        done += rows;
    }
    sp_buffer_clear(env, &writer->packer.bytes);
    return true;
}

bool sp_row_writer_finish(sp_row_writer *writer, sp_sequence *sequence)
{
    return sp_chunk_buffer_flush(&writer->buffer, writer->buffer_bytes, writer->blocks,
                                 &writer->sequence) &&
           sp_writer_finish(writer->blocks, &writer->sequence, sequence);
}

bool sp_row_writer_finish_and_flush(sp_row_writer *writer, sp_sequence *sequence)
{
    return sp_row_writer_finish(writer, sequence) && sp_writer_flush(writer->blocks);
}

sp_row_reader *sp_row_reader_open(sp_env *env, const sp_type *type)
{
    sp_record_reader *records = sp_record_reader_open(env);
    sp_builder *rows = records == NULL ? NULL : sp_builder_open(env, type);
    sp_row_reader *reader = rows == NULL ? NULL : sp_alloc(env, sizeof *reader);
    if (reader == NULL) {
        sp_record_reader_free(records);
        sp_builder_free(rows);
        return NULL;
    }
    *reader = (sp_row_reader){.records = records, .rows = rows};
    return reader;
}

void sp_row_reader_free(sp_row_reader *reader)
{
    if (reader == NULL)
        return;
    sp_env *env = reader->records->env;
    sp_record_reader_free(reader->records);
    sp_builder_free(reader->rows);
    sp_free(env, reader);
}

void sp_row_reader_start(sp_row_reader *reader, sp_store *store, sp_sequence sequence)
{
    reader->store = store;
    reader->sequence = sequence;
    sp_record_reader_start(reader->records, store, &reader->sequence, 1, false);
}

const sp_batch *sp_row_reader_next(sp_row_reader *reader)
{
    sp_records records;
    sp_builder *rows = reader->rows;
    size_t record_bytes = even_record_bytes(rows->batch.type);
    sp_record_reader *chunk = reader->records;
    if (record_bytes > 0 && !sp_record_reader_fetch(chunk))
        return NULL;
    size_t count = record_bytes > 0 ? sp_min((size_t)(chunk->end - chunk->next) / record_bytes,
                                             chunk->env->sizes.batch_rows)
                                    : 0;
    if (count > 0) {
        const char *first = chunk->next + SHORT_HEAD_BYTES;
        chunk->next += count * record_bytes;
        return sp_unpack_numbers(rows, first, count, record_bytes) ? &rows->batch : NULL;
    }
    return sp_record_reader_next(reader->records, &records) &&
                   sp_unpack(rows, rows->batch.type->width, records.keys, NULL, records.count,
                             reader->store)
               ? &rows->batch
               : NULL;
}
