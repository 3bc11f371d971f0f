/* ops/narrow/utf8_keys.h: stops a job that would match a table's keys in the wrong encoding.
 *
 * Keys are compared as bytes. A name from a Latin-1 file would never equal the same name from a
 * UTF-8 one, and the join would lose its rows without a word.
 */
#ifndef SPILL_OPS_NARROW_UTF8_KEYS_H
#define SPILL_OPS_NARROW_UTF8_KEYS_H

#include "engine/graph/step.h"

/* Takes the two inputs of an operation that matches keys of this type, which are their first
 * fields. Replaces each that comes from a CSV or JSON source with one that fails on a key that is
 * not UTF-8, unless both come from the same source. */
void sp_require_utf8_keys(spill_ds *inputs[2], const sp_type *key);

#endif
