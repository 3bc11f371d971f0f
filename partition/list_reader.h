/* partition/list_reader.h: reads the items of a list in order, whether it is inline or stored. */
#ifndef SPILL_PARTITION_LIST_READER_H
#define SPILL_PARTITION_LIST_READER_H

#include "partition/rows.h"

static inline uint64_t sp_list_size(sp_list list)
{
    return list.stored != NULL ? list.stored->items.rows : list.count;
}

typedef struct sp_list_reader {
    /* The items at hand are the rows of batch from first up to end. The caller advances first. */
    const sp_batch *batch;
    size_t first;
    size_t end;
    sp_row_reader *stored;
} sp_list_reader;

/* items is the items batch of the list's column. After a failure, which is left in env, the list
 * reads as empty. */
static inline sp_list_reader sp_list_reader_open(sp_env *env, const sp_batch *items, sp_list list)
{
    sp_list_reader reader = {items, list.first, (size_t)list.first + list.count, NULL};
    if (SP_RARELY(list.stored != NULL)) {
        reader.end = reader.first;
        if ((reader.stored = sp_row_reader_open(env, items->type)) != NULL)
            sp_row_reader_start(reader.stored, list.stored->store, list.stored->items);
    }
    return reader;
}

/* Reads on if no item is at hand. Returns false at the end and on error. */
static inline bool sp_list_reader_has_items(sp_env *env, sp_list_reader *reader)
{
    if (reader->first < reader->end)
        return true;
    if (reader->stored == NULL || !sp_keep_going(env) ||
        (reader->batch = sp_row_reader_next(reader->stored)) == NULL)
        return false;
    reader->first = 0;
    reader->end = reader->batch->rows;
    return true;
}

static inline void sp_list_reader_close(sp_list_reader *reader)
{
    if (SP_RARELY(reader->stored != NULL))
        sp_row_reader_free(reader->stored);
}

#endif
