/* This is separate from hash.c, since one file cannot use xxHash both inlined and as a library. */
#include "base/hash.h"

#include <xxhash.h>
#ifdef SP_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

uint64_t sp_checksum(const void *data, size_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, bytes, seed);
}
