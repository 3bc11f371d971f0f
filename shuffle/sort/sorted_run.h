/* shuffle/sort/sorted_run.h: items in the order of their keys' bytes, stored so that a merge of
 * many such runs can start anywhere.
 *
 *     u8 key_bytes | u8 value_bytes | key | u32 tag, if tagged | value
 *
 * If either is longer, the head is u8 255 | u32 key_bytes | u32 value_bytes | u8 255 | u8 255, so
 * that an item can be found from its key too. Only a tagged item has a value, but for fences.
 *
 * Equal keys are in the order of their tags, and then of their runs. A run is cut into slices,
 * each a small sequence of whole items. A slice that is shorter than sp_slice_bytes is the last.
 * Every other has a fence: its last item, but with the next slice as its value. The fences are
 * sliced too, into pages.
 */
#ifndef SPILL_SHUFFLE_SORT_SORTED_RUN_H
#define SPILL_SHUFFLE_SORT_SORTED_RUN_H

#include "partition/records.h"

enum { SP_ITEM_HEAD_BYTES_MAX = SP_RECORD_HEAD_BYTES_MAX + 2 };

typedef struct sp_item {
    spill_str key;
    spill_str value;
    uint32_t tag;
} sp_item;

typedef struct sp_sorted_run {
    sp_sequence first;    /* slice */
    sp_sequence pages;    /* arrays of sp_sequence; but its rows and bytes are those of the run */
    size_t longest_bytes; /* of an item */
} sp_sorted_run;

/* Some runs, and what it takes to read them. */
typedef struct sp_sorted_runs {
    sp_store *store;
    size_t tag_bytes; /* 0 or 4 */
    sp_sorted_run *runs;
    size_t count;
} sp_sorted_runs;

/* The same throughout a store. */
size_t sp_slice_bytes(const sp_env *env, const sp_store *store);

SP_INLINE char *sp_item_put_head(char *at, size_t key_bytes, size_t value_bytes)
{
    char *end = sp_record_put_head(at, key_bytes, value_bytes);
    return SP_RARELY(end != at + 2) ? (char *)memset(end, SP_RECORD_LONG, 2) + 2 : end;
}

SP_INLINE sp_item sp_item_of_key(const char *key, size_t tag_bytes)
{
    size_t key_bytes = (unsigned char)key[-2];
    size_t value_bytes = (unsigned char)key[-1];
    if (SP_RARELY(key_bytes == SP_RECORD_LONG)) {
        key_bytes = sp_load32(key - 2 - 2 * sizeof(uint32_t));
        value_bytes = sp_load32(key - 2 - sizeof(uint32_t));
    }
    const char *tag = key + key_bytes;
    return (sp_item){
        {key, key_bytes}, {tag + tag_bytes, value_bytes}, tag_bytes != 0 ? sp_load32(tag) : 0};
}

/* Gives the item that starts here. The next starts where its value ends. */
SP_INLINE sp_item sp_item_at(const char *at, size_t tag_bytes)
{
    if (SP_RARELY((unsigned char)*at == SP_RECORD_LONG))
        return sp_item_of_key(at + SP_ITEM_HEAD_BYTES_MAX, tag_bytes);
    return sp_item_of_key(at + 2, tag_bytes);
}

/* Bytes on their way into a sequence, in small chunks. */
typedef struct sp_strip {
    sp_writer *blocks;
    sp_sequence_builder draft;
    sp_chunk_buffer tray;
    size_t tray_bytes;
} sp_strip;

/* Borrows blocks. Close is legal after a failure too, and on all zeroes. */
SP_MUST_USE bool sp_strip_open(sp_env *env, sp_strip *strip, sp_writer *blocks, size_t tray_bytes);
void sp_strip_close(sp_env *env, sp_strip *strip);
SP_MUST_USE bool sp_strip_add(sp_strip *strip, const void *data, size_t bytes);
/* Ends one sequence and starts the next. */
SP_MUST_USE bool sp_strip_cut(sp_strip *strip, sp_sequence *sequence);

/* Replaces the buffer's content by the reader's next so many bytes, which a strip wrote. */
SP_MUST_USE bool sp_strip_load(sp_env *env, sp_reader *reader, size_t bytes, sp_buffer *buffer);

/* Writes one run after another. They can be read once its blocks are flushed. */
typedef struct sp_run_writer {
    sp_env *env;
    sp_writer *blocks;
    size_t tag_bytes;
    size_t slice_bytes;
    size_t filled_bytes; /* of this slice */
    sp_sorted_run run;
    sp_strip slice;
    sp_strip page;
    sp_strip pages;
} sp_run_writer;

SP_MUST_USE sp_run_writer *sp_run_writer_open(sp_env *env, sp_store *store, size_t tag_bytes);
/* Accepts NULL. */
void sp_run_writer_free(sp_run_writer *writer);

/* Adds items. Each key and value must be a view of its item in the stored form. */
SP_MUST_USE bool sp_run_writer_add(sp_run_writer *writer, const spill_str *keys,
                                   const spill_str *values, size_t count);
SP_MUST_USE bool sp_run_writer_finish(sp_run_writer *writer, sp_sorted_run *run);

#endif
