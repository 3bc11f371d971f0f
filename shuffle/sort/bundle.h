/* shuffle/sort/bundle.h: while keys repeat, many values of one key go through a sort as one item.
 *
 * An item with an even tag is such a bundle: values, each after its length as a u16. One with an
 * odd tag has a single value. Under one tag from the caller, bundles come before the others.
 */
#ifndef SPILL_SHUFFLE_SORT_BUNDLE_H
#define SPILL_SHUFFLE_SORT_BUNDLE_H

#include "shuffle/sort/sorter.h"

typedef struct sp_bundler sp_bundler;

/* What a bundler takes of its thread's share. */
size_t sp_bundler_bytes(size_t share_bytes);

/* Borrows sorter. */
SP_MUST_USE sp_bundler *sp_bundler_open(sp_env *env, sp_sorter *sorter);
/* Accepts NULL. */
void sp_bundler_free(sp_bundler *bundler);

/* As sp_sorter_add, for records with hashes and an even tag. Some wait for a flush. */
SP_MUST_USE bool sp_bundler_add(sp_bundler *bundler, const sp_records *records, uint32_t tag);
SP_MUST_USE bool sp_bundler_flush(sp_bundler *bundler);

/* from starts as NULL, and is set so again whenever the follower starts. */
typedef struct sp_unbundler {
    const sp_merged *from;
    size_t item;
    size_t offset; /* within its value */
    sp_merged out;
} sp_unbundler;

/* As sp_follower_next, with an item for each value, and without ranks or sources. */
SP_MUST_USE const sp_merged *sp_unbundle(sp_unbundler *it, sp_follower *follower);

#endif
