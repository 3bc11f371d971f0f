/* shuffle/sort/sort_list.h: sorts a list that is larger than memory, all on the calling thread. */
#ifndef SPILL_SHUFFLE_SORT_SORT_LIST_H
#define SPILL_SHUFFLE_SORT_SORT_LIST_H

#include "partition/batch.h"

/* Stable. Takes about memory_bytes, besides the buffers of two readers and two writers. Leaves a
 * readable sequence of rows in `to`, which is a temporary store. */
SP_MUST_USE bool sp_sort_list(sp_env *env, const sp_type *item, const spill_order *by,
                              size_t by_count, const sp_stored_list *list, size_t memory_bytes,
                              sp_store *to, sp_sequence *sorted);

#endif
