/* partition/records.h: records, which are what the chunks of a sequence hold.
 *
 * A record is a key and a value, both as bytes. It is stored in one of two forms:
 *
 *     u8 key_bytes | u8 value_bytes | key | value
 *     u8 255 | u32 key_bytes | u32 value_bytes | key | value      if either is longer
 *
 * Outside a shuffle, the whole packed row is the key and the value is empty. No record spans
 * chunks.
 */
#ifndef SPILL_PARTITION_RECORDS_H
#define SPILL_PARTITION_RECORDS_H

#include "partition/batch.h"
#include "storage/reader.h"
#include "storage/writer.h"

enum { SP_RECORD_LONG = 255, SP_RECORD_HEAD_BYTES_MAX = 9 };

/* A view of up to SP_BATCH_ROWS records, all padded. */
typedef struct sp_records {
    size_t count;
    const spill_str *keys;
    const spill_str *values; /* NULL if all are empty */
    const uint64_t *hashes;  /* the keys' hashes in a shuffle, and otherwise NULL */
} sp_records;

SP_INLINE spill_str sp_value_at(const spill_str *values, size_t index)
{
    return values != NULL ? values[index] : (spill_str){sp_empty, 0};
}

/* Arrays for an sp_records to point to. */
typedef struct sp_record_arrays {
    spill_str keys[SP_BATCH_ROWS];
    spill_str values[SP_BATCH_ROWS];
    uint64_t hashes[SP_BATCH_ROWS];
} sp_record_arrays;

/* Copies the records that have these indexes to arrays, and returns a view of them. from must have
 * hashes, and may itself point to arrays. */
sp_records sp_records_select(const sp_records *from, const uint16_t *rows, size_t count,
                             sp_record_arrays *arrays);

/* A padded buffer in which records gather until they make a chunk. */
typedef struct sp_chunk_buffer {
    char *next;
    char *end;
} sp_chunk_buffer;

SP_INLINE char *sp_record_put_head(char *at, size_t key_bytes, size_t value_bytes)
{
    if (SP_RARELY((key_bytes | value_bytes) >= SP_RECORD_LONG)) {
        uint32_t lengths[] = {(uint32_t)key_bytes, (uint32_t)value_bytes};
        *at = (char)SP_RECORD_LONG;
        memcpy(at + 1, lengths, sizeof lengths);
        return at + SP_RECORD_HEAD_BYTES_MAX;
    }
    at[0] = (char)key_bytes;
    at[1] = (char)value_bytes;
    return at + 2;
}

/* Reads the record that starts at `at`, and returns its end. */
SP_INLINE const char *sp_record_get(const char *at, spill_str *key, spill_str *value)
{
    size_t key_bytes = (unsigned char)at[0];
    size_t value_bytes = (unsigned char)at[1];
    if (SP_RARELY(key_bytes == SP_RECORD_LONG)) {
        key_bytes = sp_load32(at + 1);
        value_bytes = sp_load32(at + 1 + sizeof(uint32_t));
        at += SP_RECORD_HEAD_BYTES_MAX - 2;
    }
    *key = (spill_str){at + 2, key_bytes};
    *value = (spill_str){at + 2 + key_bytes, value_bytes};
    return at + 2 + key_bytes + value_bytes;
}

SP_INLINE void sp_copy_likely_short(char *to, spill_str from)
{
    memcpy(to, from.ptr, 16);
    if (from.len > 16)
        sp_copy_padded(to + 16, from.ptr + 16, from.len - 16);
}

/* Appends a record, whose key and value must be padded; value may be NULL. Returns false, having
 * done nothing, if the record may not fit. short_key picks a copy that is quicker for keys of up to
 * 16 bytes, but either is correct for any key. */
SP_INLINE bool sp_chunk_buffer_put(sp_chunk_buffer *buffer, spill_str key, const spill_str *value,
                                   bool short_key)
{
    char *at = buffer->next;
    size_t value_bytes = value != NULL ? value->len : 0;
    if (SP_RARELY(SP_RECORD_HEAD_BYTES_MAX + key.len + value_bytes > (size_t)(buffer->end - at)))
        return false;
    at = sp_record_put_head(at, key.len, value_bytes);
    if (short_key)
        sp_copy_likely_short(at, key);
    else
        sp_copy_padded(at, key.ptr, key.len);
    at += key.len;
    if (value != NULL)
        sp_copy_likely_short(at, *value);
    buffer->next = at + value_bytes;
    return true;
}

/* Adds the buffer's content to the sequence as one chunk, and empties the buffer. buffer_bytes is
 * the buffer's capacity. */
SP_MUST_USE bool sp_chunk_buffer_flush(sp_chunk_buffer *buffer, size_t buffer_bytes,
                                       sp_writer *writer, sp_sequence_builder *sequence);

/* Adds a record that sp_chunk_buffer_put refused. It flushes the buffer first, and writes a record
 * that is larger than the buffer as a chunk of its own. */
SP_MUST_USE bool sp_chunk_buffer_overflow(sp_env *env, sp_chunk_buffer *buffer, size_t buffer_bytes,
                                          sp_writer *writer, sp_sequence_builder *sequence,
                                          spill_str key, const spill_str *value);

typedef struct sp_record_reader {
    sp_env *env;
    sp_reader *blocks;
    bool with_values;
    const char *next;
    const char *end;
    sp_record_arrays arrays;
} sp_record_reader;

SP_MUST_USE sp_record_reader *sp_record_reader_open(sp_env *env);
/* Accepts NULL. */
void sp_record_reader_free(sp_record_reader *reader);

/* Starts reading these sequences, one after another. Borrows them and the store until the next
 * start. Unless with_values is set, only keys are returned. */
void sp_record_reader_start(sp_record_reader *reader, sp_store *store, const sp_sequence *sequences,
                            size_t count, bool with_values);

/* Stops borrowing the sequences, and frees the memory of any large record. */
void sp_record_reader_stop(sp_record_reader *reader);

/* Moves to the next chunk if this one is used up. Returns false at the end and on error. */
SP_MUST_USE bool sp_record_reader_fetch(sp_record_reader *reader);

/* Sets records to the next ones, without hashes. They are valid until the next call. Returns false
 * at the end and on error. */
SP_MUST_USE bool sp_record_reader_next(sp_record_reader *reader, sp_records *records);

#endif
