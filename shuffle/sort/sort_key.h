/* shuffle/sort/sort_key.h: rows as keys whose bytes order as the rows should, and values; and back.
 *
 *     Long, Double   8 bytes, big-endian, from the least number up
 *     Boolean        1 byte
 *     String         its bytes, with 1 after each 0, and then 0 0; or as it is, if last and rising
 *     Option         0, or 1 and the item
 *     List           its length as a Long, 1 if it is stored, and otherwise 0 and the items
 *
 * A falling field has its bits inverted. The fields before the first option or list are read back
 * from the key; all others are packed as the value.
 */
#ifndef SPILL_SHUFFLE_SORT_SORT_KEY_H
#define SPILL_SHUFFLE_SORT_SORT_KEY_H

#include "partition/records.h"

typedef struct sp_ordering {
    const sp_type *type;
    const spill_order *by;
    size_t by_count;
    bool takes_stored_lists; /* those of one length then count as equal; otherwise they fail */
} sp_ordering;

/* Whether rows that tie are equal, and are all key. */
bool sp_ordering_is_whole(const sp_ordering *ordering);

typedef struct sp_sort_key_encoder sp_sort_key_encoder;

SP_MUST_USE sp_sort_key_encoder *sp_sort_key_encoder_open(sp_env *env, const sp_ordering *ordering);
/* Accepts NULL. */
void sp_sort_key_encoder_free(sp_sort_key_encoder *keyer);
/* Lets go of large records. What it gave last is no longer valid. */
void sp_sort_key_encoder_clear(sp_sort_key_encoder *keyer);

/* What these give is valid until the next call, and while what they were given is. */
SP_MUST_USE bool sp_sort_key_encoder_split(sp_sort_key_encoder *keyer, const sp_batch *batch,
                                           sp_records *records);
SP_MUST_USE const sp_batch *sp_sort_key_encoder_join(sp_sort_key_encoder *keyer,
                                                     const spill_str *keys, const spill_str *values,
                                                     size_t count);

#endif
