#include "partition/records.h"

sp_records sp_records_select(const sp_records *from, const uint16_t *rows, size_t count,
                             sp_record_arrays *arrays)
{
    for (size_t i = 0; i < count; i++) {
        arrays->keys[i] = from->keys[rows[i]];
        arrays->hashes[i] = from->hashes[rows[i]];
    }
    for (size_t i = 0; from->values != NULL && i < count; i++)
        arrays->values[i] = from->values[rows[i]];
    return (sp_records){count, arrays->keys, from->values != NULL ? arrays->values : NULL,
                        arrays->hashes};
}

bool sp_chunk_buffer_flush(sp_chunk_buffer *buffer, size_t buffer_bytes, sp_writer *writer,
                           sp_sequence_builder *sequence)
{
    char *start = buffer->end - buffer_bytes;
    size_t bytes = (size_t)(buffer->next - start);
    buffer->next = start;
    return sp_writer_add(writer, sequence, start, bytes, 0);
}

bool sp_chunk_buffer_overflow(sp_env *env, sp_chunk_buffer *buffer, size_t buffer_bytes,
                              sp_writer *writer, sp_sequence_builder *sequence, spill_str key,
                              const spill_str *value)
{
    if (!sp_chunk_buffer_flush(buffer, buffer_bytes, writer, sequence))
        return false;
    if (sp_chunk_buffer_put(buffer, key, value, false))
        return true;

    spill_str rest = value != NULL ? *value : (spill_str){sp_empty, 0};
    if (key.len + rest.len > INT32_MAX)
        return sp_fail(env, SPILL_ERR_DATA, "a record is over the limit of 2 GiB");
    /* The record is larger than the buffer. Only its lengths and the start of its key go through
     * the buffer, and the rest is written from where it is. */
    char *start = buffer->next;
    char *at = sp_record_put_head(start, key.len, rest.len);
    size_t lead = sp_min(key.len, (size_t)(buffer->end - at));
    memcpy(at, key.ptr, lead);
    return sp_writer_add(writer, sequence, start, (size_t)(at - start) + lead,
                         key.len - lead + rest.len) &&
           sp_writer_add(writer, sequence, key.ptr + lead, key.len - lead, rest.len) &&
           sp_writer_add(writer, sequence, rest.ptr, rest.len, 0);
}

sp_record_reader *sp_record_reader_open(sp_env *env)
{
    sp_reader *blocks = sp_reader_open(env);
    sp_record_reader *reader = blocks == NULL ? NULL : sp_alloc(env, sizeof *reader);
    if (reader == NULL) {
        sp_reader_free(blocks);
        return NULL;
    }
    reader->env = env;
    reader->blocks = blocks;
    return reader;
}

void sp_record_reader_free(sp_record_reader *reader)
{
    if (reader != NULL) {
        sp_reader_free(reader->blocks);
        sp_free(reader->env, reader);
    }
}

void sp_record_reader_start(sp_record_reader *reader, sp_store *store, const sp_sequence *sequences,
                            size_t count, bool with_values)
{
    sp_reader_start(reader->blocks, store, sequences, count);
    reader->with_values = with_values;
    reader->next = reader->end = NULL;
}

void sp_record_reader_stop(sp_record_reader *reader)
{
    sp_record_reader_start(reader, NULL, NULL, 0, false);
    /* The block reader frees a large chunk when it is asked for the next. */
    spill_str none;
    while (sp_reader_next(reader->blocks, &none)) {
    }
}

SP_INLINE size_t parse(sp_record_reader *reader, bool with_values)
{
    const char *at = reader->next;
    const char *end = reader->end;
    size_t most = reader->env->sizes.batch_rows;
    size_t count = 0;
    for (; count < most && at < end; count++) {
        spill_str value;
        at = sp_record_get(at, &reader->arrays.keys[count], &value);
        if (with_values)
            reader->arrays.values[count] = value;
    }
    reader->next = at;
    return count;
}

bool sp_record_reader_fetch(sp_record_reader *reader)
{
    if (reader->next != reader->end)
        return true;
    spill_str chunk;
    if (!sp_reader_next(reader->blocks, &chunk))
        return false;
    reader->next = chunk.ptr;
    reader->end = chunk.ptr + chunk.len;
    return true;
}

bool sp_record_reader_next(sp_record_reader *reader, sp_records *records)
{
    if (!sp_record_reader_fetch(reader))
        return false;
    *records =
        reader->with_values
            ? (sp_records){parse(reader, true), reader->arrays.keys, reader->arrays.values, NULL}
            : (sp_records){parse(reader, false), reader->arrays.keys, NULL, NULL};
    return true;
}
