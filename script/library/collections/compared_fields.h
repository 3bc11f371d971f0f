/* script/library/collections/compared_fields.h: recognises a `compare` that only orders by some
 * fields, one after another. A sort can then use those fields' bytes, and need never call it.
 *
 * For example, this is the order of the key (score descending, name):
 *
 *     if (x.score != y.score) y.score - x.score else x.name.compare(y.name)
 */
#ifndef SPILL_SCRIPT_LIBRARY_COLLECTIONS_COMPARED_FIELDS_H
#define SPILL_SCRIPT_LIBRARY_COLLECTIONS_COMPARED_FIELDS_H

#include "script/check/check.h"

/* `order` compares the variables x and y. Gives a node that makes a key of x with the same order,
 * or NULL if there is none. */
sp_node *sp_compared_fields(sp_compiler *c, const sp_node *order, sp_node *x, const sp_node *y);

#endif
