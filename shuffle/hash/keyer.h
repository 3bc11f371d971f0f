/* shuffle/hash/keyer.h: batches as hashed records, the only form that a shuffle knows. */
#ifndef SPILL_SHUFFLE_HASH_KEYER_H
#define SPILL_SHUFFLE_HASH_KEYER_H

#include "partition/pack.h"
#include "partition/records.h"

/* Which fields are the key, from the first, and which the value, after those. */
typedef struct sp_keying {
    const sp_type *key;
    const sp_type *value; /* Unit leaves the other fields out */
} sp_keying;

typedef struct sp_keyer sp_keyer;

SP_MUST_USE sp_keyer *sp_keyer_open(sp_env *env, sp_keying keying);
/* Accepts NULL. */
void sp_keyer_free(sp_keyer *keyer);
/* Frees its buffers. It can still be used. */
void sp_keyer_trim(sp_keyer *keyer);

/* From now on a value gives way to the sketch of it alone. */
void sp_keyer_sketch(sp_keyer *keyer);

/* The records are valid until the next call, and while the batch is. */
SP_MUST_USE bool sp_keyer_split(sp_keyer *keyer, const sp_batch *batch, sp_records *records);

#endif
