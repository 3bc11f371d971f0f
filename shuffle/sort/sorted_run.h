/* shuffle/sort/sorted_run.h: a run of items in the order of their keys' bytes, stored so that a
 * merge of many runs can start anywhere. An item is a record with an optional tag, which breaks
 * ties:
 *
 *     u8 key_bytes | u8 value_bytes | key | u32 tag, if tagged | value
 *
 * If a length does not fit, the head is u8 255 | u32 key_bytes | u32 value_bytes | u8 255 | u8 255.
 * Either head can be read backwards from the key. Untagged items have no value, except in fences.
 *
 * Equal keys are in the order of their tags, and then of their runs. A run is divided into slices,
 * each a small sequence of whole items. A slice that is shorter than sp_slice_bytes is the last.
 * Every other slice has a fence: a copy of its last key and tag, whose value says where the next
 * slice is. The fences are stored in sequences of about the same size, called pages.
 */
#ifndef SPILL_SHUFFLE_SORT_SORTED_RUN_H
#define SPILL_SHUFFLE_SORT_SORTED_RUN_H

#include "shuffle/sort/byte_writer.h"

enum { SP_ITEM_HEAD_BYTES_MAX = SP_RECORD_HEAD_BYTES_MAX + 2 };

typedef struct sp_item {
    spill_str key;
    spill_str value;
    uint32_t tag;
} sp_item;

typedef struct sp_sorted_run {
    sp_sequence first;    /* the first slice */
    sp_sequence pages;    /* an array of the pages; but its rows and bytes are those of the run */
    size_t longest_bytes; /* of an item */
} sp_sorted_run;

/* Some runs, and what it takes to read them. */
typedef struct sp_sorted_runs {
    sp_store *store;
    size_t tag_bytes; /* 0 or 4 */
    sp_sorted_run *runs;
    size_t count;
} sp_sorted_runs;

/* The size at which a slice ends. It is the same for all the runs in a store. */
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

/* Writes one run after another. They can be read once `blocks` has been flushed. */
typedef struct sp_run_writer {
    sp_env *env;
    sp_writer *blocks;
    size_t tag_bytes;
    size_t slice_bytes;
    size_t filled_bytes; /* of this slice */
    sp_sorted_run run;
    sp_byte_writer slice;
    sp_byte_writer page;
    sp_byte_writer pages;
} sp_run_writer;

SP_MUST_USE sp_run_writer *sp_run_writer_open(sp_env *env, sp_store *store, size_t tag_bytes);
/* Accepts NULL. */
void sp_run_writer_free(sp_run_writer *writer);

/* Adds items, in order. Each key and value must point into an item in the stored form, which is
 * copied whole. */
SP_MUST_USE bool sp_run_writer_add(sp_run_writer *writer, const spill_str *keys,
                                   const spill_str *values, size_t count);
SP_MUST_USE bool sp_run_writer_finish(sp_run_writer *writer, sp_sorted_run *run);

#endif
