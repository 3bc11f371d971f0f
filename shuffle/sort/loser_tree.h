/* shuffle/sort/loser_tree.h: merges sources of sorted items, which it loads a slice at a time. */
#ifndef SPILL_SHUFFLE_SORT_LOSER_TREE_H
#define SPILL_SHUFFLE_SORT_LOSER_TREE_H

#include "shuffle/sort/sorted_run.h"

enum { SP_SORT_KEY_BYTES_MAX = (1 << 30) - 1 };

/* Items in order, as views of their stored form. */
typedef struct sp_merged {
    uint64_t rank; /* how many come before the first */
    size_t count;
    spill_str keys[SP_BATCH_ROWS];
    spill_str values[SP_BATCH_ROWS];
    uint32_t tags[SP_BATCH_ROWS];
    uint16_t sources[SP_BATCH_ROWS];
    bool new_keys[SP_BATCH_ROWS]; /* the item before has another key, or there is none */
} sp_merged;

/* Fills `slice`, which is empty, with a source's next items, or leaves it empty at the source's
 * end. last_bytes is the size of the source's previous slice, or 0. */
typedef bool sp_slice_fn(void *arg, size_t source, size_t last_bytes, sp_buffer *slice);

typedef struct sp_loser_tree sp_loser_tree;

/* sorted_run.h defines items, tags and slices. Equal keys come by tag, and then by source. */
SP_MUST_USE sp_loser_tree *sp_loser_tree_open(sp_env *env, size_t sources, size_t tag_bytes,
                                              sp_slice_fn *load, void *arg);
/* Accepts NULL. */
void sp_loser_tree_free(sp_loser_tree *tree);

/* Starts over, loading a slice of each source in turn. rank is that of the first item. */
SP_MUST_USE bool sp_loser_tree_start(sp_loser_tree *tree, uint64_t rank);

/* Returns the next items, at least one, valid until the next call. NULL at the end and on error. */
SP_MUST_USE const sp_merged *sp_loser_tree_next(sp_loser_tree *tree);

#endif
