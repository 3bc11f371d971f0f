/* partition/dictionary.h: a context's map from digests to small values.
 *
 * It lets a short key stand for a long list: see partition/key_packer.h and
 * shuffle/sort/sort_key.h. It lies in a scratch file, so its memory is constant. An entry never
 * changes, and lasts until the context closes. Any thread may use it.
 */
#ifndef SPILL_PARTITION_DICTIONARY_H
#define SPILL_PARTITION_DICTIONARY_H

#include "base/hash.h"
#include "storage/store.h"

enum { SP_DICTIONARY_VALUE_BYTES_MAX = 4096 };

typedef struct sp_dictionary_value {
    size_t bytes;
    char data[SP_DICTIONARY_VALUE_BYTES_MAX];
} sp_dictionary_value;

/* Borrows lists, a temporary store for the lists that entries refer to. Close is legal even if
 * open has failed or was never called. */
SP_MUST_USE bool sp_dictionary_open(sp_env *env, sp_store *lists);
void sp_dictionary_close(sp_env *env);

sp_store *sp_dictionary_store(const sp_env *env);

/* Sets value to the digest's, or to no bytes if it has none. */
SP_MUST_USE bool sp_dictionary_get(sp_env *env, sp_digest digest, sp_dictionary_value *value);

/* Gives the digest the value `offered`, which is not empty, unless it has one already. Then does as
 * sp_dictionary_get. */
SP_MUST_USE bool sp_dictionary_offer(sp_env *env, sp_digest digest, spill_str offered,
                                     sp_dictionary_value *value);

#endif
