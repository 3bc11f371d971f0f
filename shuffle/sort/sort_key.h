/* shuffle/sort/sort_key.h: encodes rows as keys whose bytes compare as the rows should, and decodes
 * them again.
 *
 *     Long, Double   8 bytes, big-endian, from the least number up
 *     Boolean        1 byte
 *     String         its bytes, with 1 after each 0, and then 0 0; as it is, if last and ascending
 *     Option         0, or 1 and the item
 *     List           its length as a Long, 1 if it is stored, and otherwise 0 and the items
 *
 * A descending field has its bits inverted. The sort fields before the first option or list are
 * decoded from the key. All other fields are packed as the record's value.
 */
#ifndef SPILL_SHUFFLE_SORT_SORT_KEY_H
#define SPILL_SHUFFLE_SORT_SORT_KEY_H

#include "partition/records.h"

typedef struct sp_ordering {
    const sp_type *type;
    const spill_order *by;
    size_t by_count;
    bool takes_stored_lists; /* stored lists of equal length tie; otherwise they are an error */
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

/* The result of either is valid until the next call, and only while its input is. */
SP_MUST_USE bool sp_sort_key_encode(sp_sort_key_encoder *encoder, const sp_batch *batch,
                                    sp_records *records);
SP_MUST_USE const sp_batch *sp_sort_key_decode(sp_sort_key_encoder *encoder, const spill_str *keys,
                                               const spill_str *values, size_t count);

#endif
