/* partition/list_builder.h: gathers the items of a list in memory, and moves them to a stored list
 * once they outgrow a limit.
 *
 * Add items to `rows`. Whenever the builder is full, spill it. At the end, finish it into a cell;
 * it is then ready for the next list. Nothing but speed may depend on whether a list was stored.
 */
#ifndef SPILL_PARTITION_LIST_BUILDER_H
#define SPILL_PARTITION_LIST_BUILDER_H

#include "partition/rows.h"

typedef struct sp_list_builder {
    sp_builder *rows; /* the items that are in memory; borrowed */
    size_t limit_bytes;
    sp_row_writer *overflow; /* holds the earlier items, once there has been a spill; else NULL */
    sp_store *store;         /* where it writes */
} sp_list_builder;

/* The size past which a list is stored, by a thread that has room_bytes for one record. */
static inline size_t sp_list_limit_within(const sp_env *env, size_t room_bytes)
{
    /* Sorting a list takes several times its size. */
    size_t tuned_bytes = env->shared->tuning.list_bytes;
    return tuned_bytes != 0 ? tuned_bytes : sp_min(room_bytes / 4, 1 << 30);
}

/* That size for a worker in the running stage. */
static inline size_t sp_list_limit(const sp_env *env)
{
    return sp_list_limit_within(env, env->sizes.large_bytes);
}

/* rows must be empty, and no other builder's items. */
static inline sp_list_builder sp_list_builder_start(sp_builder *rows, size_t limit_bytes)
{
    return (sp_list_builder){rows, .limit_bytes = limit_bytes};
}

/* Drops any items that have been spilled. */
void sp_list_builder_release(sp_list_builder *list);

/* Whether items of this size are too many to keep in memory. Once a list is being stored, there is
 * no gain in keeping more than a few batches. */
static inline bool sp_list_builder_is_over(const sp_list_builder *list, size_t bytes)
{
    return bytes > list->limit_bytes ||
           (list->overflow != NULL && bytes > 2 * list->rows->env->sizes.batch_bytes);
}

static inline bool sp_list_builder_is_full(const sp_list_builder *list)
{
    return sp_list_builder_is_over(list, sp_builder_bytes(list->rows));
}

/* Moves the items that are in memory to the end of the stored list. store, which is borrowed, is
 * used only to start that list. It may be NULL because making it failed. */
SP_MUST_USE bool sp_list_builder_spill(sp_list_builder *list, sp_store *store);

/* These add items straight to the stored list, which must have been started by a spill: some rows
 * of a batch, or a sequence in a store that the list's own keeps alive. */
SP_MUST_USE bool sp_list_builder_store(sp_list_builder *list, const sp_batch *items, size_t first,
                                       size_t count);
SP_MUST_USE bool sp_list_builder_link(sp_list_builder *list, sp_sequence items);

/* Ends a list that has been spilled. */
SP_MUST_USE bool sp_list_builder_seal(sp_list_builder *list, sp_stored_list *stored);

/* Ends any list, and makes it a cell of out. */
SP_MUST_USE bool sp_list_builder_finish(sp_list_builder *list, sp_builder *out, size_t field,
                                        size_t row);

#endif
