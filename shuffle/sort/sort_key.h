/* shuffle/sort/sort_key.h: encodes rows as keys whose bytes compare as the rows should, and decodes
 * them again.
 *
 * The fields are written as in partition/ordered_bytes.h, but a last, ascending String stays as it
 * is. A descending field has its bits inverted. The sort fields before the first option or list are
 * decoded from the key. All other fields are packed as the record's value.
 *
 * A list may be larger than memory, so only its first 16 KiB are written out. The rest, its tail,
 * is cut into chunks. Of all the chunks that follow the same earlier ones, the first to be seen is
 * the usual one, which partition/dictionary.h remembers. The key names only the chunks that are
 * unusual:
 *
 *     0, position, chunk     if it is below the usual one
 *     2, ~position, chunk    if it is above
 *     1                      at the end
 *
 * Say the tail AMM came first. Its key is 1, that of AKZ is 0 1 K 1, and that of AMP is 2 ~2 P 1.
 * Which tail comes first is chance, but the keys always compare as the whole tails do. A key grows
 * only where its list parts from an earlier one. Such keys mean nothing to another process.
 */
#ifndef SPILL_SHUFFLE_SORT_SORT_KEY_H
#define SPILL_SHUFFLE_SORT_SORT_KEY_H

#include "partition/records.h"

typedef struct sp_ordering {
    const sp_type *type;
    const spill_order *by;
    size_t by_count;
} sp_ordering;

/* Whether every field is decoded from the key. Rows that tie are then equal, and need neither a
 * value nor a tag. */
bool sp_ordering_is_whole(const sp_ordering *ordering);

typedef struct sp_sort_key_encoder sp_sort_key_encoder;

SP_MUST_USE sp_sort_key_encoder *sp_sort_key_encoder_open(sp_env *env, const sp_ordering *ordering);
/* Accepts NULL. */
void sp_sort_key_encoder_free(sp_sort_key_encoder *encoder);
/* Frees the memory that large records took. The encoder's last result is no longer valid. */
void sp_sort_key_encoder_clear(sp_sort_key_encoder *encoder);

/* How many rows, from first on, to encode together. That is all of them, unless stored lists would
 * make the keys far larger than the batch. */
size_t sp_sort_key_rows_at_once(const sp_sort_key_encoder *encoder, const sp_batch *batch,
                                size_t first);

/* The result of either is valid until the next call, and only while its input is. */
SP_MUST_USE bool sp_sort_key_encode(sp_sort_key_encoder *encoder, const sp_batch *batch,
                                    sp_records *records);
SP_MUST_USE const sp_batch *sp_sort_key_decode(sp_sort_key_encoder *encoder, const spill_str *keys,
                                               const spill_str *values, size_t count);

#endif
