#include "partition/ordered_bytes.h"

#include "partition/list_reader.h"

static void flush(sp_ordered_writer *writer)
{
    if (sp_ok(writer->env))
        writer->take(writer, (spill_str){writer->chunk, writer->chunk_bytes});
    writer->chunk_bytes = 0;
}

static void put_in_parts(sp_ordered_writer *writer, const char *data, size_t bytes)
{
    size_t done = writer->key_room_bytes;
    sp_key_append(&writer->key, data, done);
    writer->key_room_bytes = 0;
    for (size_t part; done < bytes; done += part) {
        if (writer->chunk_bytes == sizeof writer->chunk)
            flush(writer);
        part = sp_min(bytes - done, sizeof writer->chunk - writer->chunk_bytes);
        memcpy(writer->chunk + writer->chunk_bytes, data + done, part);
        writer->chunk_bytes += part;
    }
}

SP_INLINE void put(sp_ordered_writer *writer, const void *data, size_t bytes)
{
    if (bytes <= writer->key_room_bytes) {
        sp_key_append(&writer->key, data, bytes);
        writer->key_room_bytes -= bytes;
    } else if (writer->key_room_bytes == 0 && bytes <= sizeof writer->chunk - writer->chunk_bytes) {
        memcpy(writer->chunk + writer->chunk_bytes, data, bytes);
        writer->chunk_bytes += bytes;
    } else {
        put_in_parts(writer, data, bytes);
    }
}

SP_INLINE void put_number(sp_ordered_writer *writer, int64_t number)
{
    put(writer, &(uint64_t){sp_ordered_word(number)}, sizeof(uint64_t));
}

static void put_string(sp_ordered_writer *writer, spill_str text)
{
    for (const char *zero; (zero = memchr(text.ptr, 0, text.len)) != NULL;) {
        size_t bytes = (size_t)(zero - text.ptr) + 1;
        put(writer, text.ptr, bytes);
        put(writer, "\1", 1);
        text = (spill_str){zero + 1, text.len - bytes};
    }
    put(writer, text.ptr, text.len);
    put(writer, "\0", 2);
}

static void put_items(sp_ordered_writer *writer, const sp_batch *items, sp_list list);

SP_INLINE void put_cell(sp_ordered_writer *writer, const sp_batch *batch, size_t field, size_t row)
{
    const sp_column *column = &batch->columns[field];
    sp_kind kind = batch->type->fields[field]->kind;
    if (kind == SP_STRING) {
        put_string(writer, column->strings[row]);
    } else if (kind == SP_LONG || kind == SP_DOUBLE) {
        put_number(writer,
                   kind == SP_LONG ? column->longs[row] : sp_double_rank(column->doubles[row]));
    } else if (kind == SP_BOOL) {
        put(writer, &column->bools[row], 1);
    } else {
        uint64_t size = sp_list_size(column->lists[row]);
        if (kind == SP_LIST)
            put_number(writer, (int64_t)size);
        put(writer, &(bool){kind == SP_OPTION && size > 0}, 1);
        put_items(writer, column->items, column->lists[row]);
    }
}

static void put_items(sp_ordered_writer *writer, const sp_batch *items, sp_list list)
{
    sp_list_reader reader = sp_list_reader_open(writer->env, items, list);
    for (; sp_list_reader_has_items(writer->env, &reader); reader.first++) {
        for (size_t field = 0; field < reader.batch->type->width; field++)
            put_cell(writer, reader.batch, field, reader.first);
    }
    sp_list_reader_close(&reader);
}

void sp_write_ordered(sp_ordered_writer *writer, const sp_batch *batch, size_t field, size_t row)
{
    put_cell(writer, batch, field, row);
    if (SP_RARELY(writer->chunk_bytes > 0))
        flush(writer);
}
