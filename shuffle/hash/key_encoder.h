/* shuffle/hash/key_encoder.h: turns a batch into records: packed keys, packed values and the keys'
 * hashes. That is the only form in which a hash shuffle handles rows. */
#ifndef SPILL_SHUFFLE_HASH_KEY_ENCODER_H
#define SPILL_SHUFFLE_HASH_KEY_ENCODER_H

#include "partition/pack.h"
#include "partition/records.h"

/* A row's first fields are its key, and the fields after those are its value. */
typedef struct sp_key_layout {
    const sp_type *key;
    const sp_type *value; /* Unit leaves the other fields out */
} sp_key_layout;

typedef struct sp_key_encoder sp_key_encoder;

SP_MUST_USE sp_key_encoder *sp_key_encoder_open(sp_env *env, sp_key_layout layout);
/* Accepts NULL. */
void sp_key_encoder_free(sp_key_encoder *encoder);
/* Frees its buffers. It can still be used. */
void sp_key_encoder_trim(sp_key_encoder *encoder);

/* From now on, replaces each value by a HyperLogLog sketch of that one value. */
void sp_key_encoder_sketch(sp_key_encoder *encoder);

/* The records are valid until the next call, and while the batch is. */
SP_MUST_USE bool sp_key_encode(sp_key_encoder *encoder, const sp_batch *batch, sp_records *records);

#endif
