/* shuffle/hash/key_encoder.h: batches as hashed records, the only form that a shuffle knows. */
#ifndef SPILL_SHUFFLE_HASH_KEY_ENCODER_H
#define SPILL_SHUFFLE_HASH_KEY_ENCODER_H

#include "partition/pack.h"
#include "partition/records.h"

/* Which fields are the key, from the first, and which the value, after those. */
typedef struct sp_key_layout {
    const sp_type *key;
    const sp_type *value; /* Unit leaves the other fields out */
} sp_key_layout;

typedef struct sp_key_encoder sp_key_encoder;

SP_MUST_USE sp_key_encoder *sp_key_encoder_open(sp_env *env, sp_key_layout keying);
/* Accepts NULL. */
void sp_key_encoder_free(sp_key_encoder *keyer);
/* Frees its buffers. It can still be used. */
void sp_key_encoder_trim(sp_key_encoder *keyer);

/* From now on a value gives way to the sketch of it alone. */
void sp_key_encoder_sketch(sp_key_encoder *keyer);

/* The records are valid until the next call, and while the batch is. */
SP_MUST_USE bool sp_key_encoder_split(sp_key_encoder *keyer, const sp_batch *batch,
                                      sp_records *records);

#endif
