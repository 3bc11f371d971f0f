/* formats/remote/sha256.h: SHA-256 (FIPS 180-4) and its HMAC (RFC 2104), for short texts. */
#ifndef SPILL_FORMATS_REMOTE_SHA256_H
#define SPILL_FORMATS_REMOTE_SHA256_H

#include "base/env.h"

typedef struct sp_sha256 {
    char bytes[32];
} sp_sha256;

sp_sha256 sp_sha256_of(spill_str text);
sp_sha256 sp_hmac_sha256(spill_str key, spill_str text);

#endif
