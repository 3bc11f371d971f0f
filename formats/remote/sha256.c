#include "formats/remote/sha256.h"

enum { BLOCK_BYTES = 64, ROUNDS = 64 };

/* The fractions of the square and cube roots of the first primes. */
static const uint32_t first_state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t turn(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

static void mix(uint32_t state[8], const char block[BLOCK_BYTES])
{
    uint32_t w[ROUNDS];
    memcpy(w, block, BLOCK_BYTES);
    for (size_t i = 0; i < 16; i++)
        w[i] = __builtin_bswap32(w[i]);
    for (size_t i = 16; i < ROUNDS; i++)
        w[i] = w[i - 16] + (turn(w[i - 15], 7) ^ turn(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (turn(w[i - 2], 17) ^ turn(w[i - 2], 19) ^ w[i - 2] >> 10);

    uint32_t v[8];
    memcpy(v, state, sizeof v);
    for (size_t i = 0; i < ROUNDS; i++) {
        uint32_t first = v[7] + (turn(v[4], 6) ^ turn(v[4], 11) ^ turn(v[4], 25)) +
                         ((v[4] & v[5]) ^ (~v[4] & v[6])) + round_constants[i] + w[i];
        uint32_t second = (turn(v[0], 2) ^ turn(v[0], 13) ^ turn(v[0], 22)) +
                          ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        memmove(v + 1, v, sizeof v - sizeof *v);
        v[4] += first;
        v[0] = first + second;
    }
    for (size_t i = 0; i < 8; i++)
        state[i] += v[i];
}

/* The hash of a block, if there is one, and then text. */
static sp_sha256 hash(const char *block, spill_str text)
{
    uint32_t state[8];
    memcpy(state, first_state, sizeof state);
    uint64_t bits = __builtin_bswap64(8 * (text.len + (block != NULL ? BLOCK_BYTES : 0)));
    if (block != NULL)
        mix(state, block);
    for (; text.len >= BLOCK_BYTES; text.ptr += BLOCK_BYTES, text.len -= BLOCK_BYTES)
        mix(state, text.ptr);

    char tail[2 * BLOCK_BYTES] = {0};
    size_t tail_bytes = sp_round_up(text.len + 1 + sizeof bits, BLOCK_BYTES);
    *(char *)mempcpy(tail, text.ptr, text.len) = '\x80';
    memcpy(tail + tail_bytes - sizeof bits, &bits, sizeof bits);
    for (size_t at = 0; at < tail_bytes; at += BLOCK_BYTES)
        mix(state, tail + at);

    sp_sha256 result;
    for (size_t i = 0; i < 8; i++)
        state[i] = __builtin_bswap32(state[i]);
    memcpy(result.bytes, state, sizeof state);
    return result;
}

sp_sha256 sp_sha256_of(spill_str text)
{
    return hash(NULL, text);
}

sp_sha256 sp_hmac_sha256(spill_str key, spill_str text)
{
    sp_sha256 hashed = hash(NULL, key);
    if (key.len > BLOCK_BYTES)
        key = (spill_str){hashed.bytes, sizeof hashed};
    char inner[BLOCK_BYTES];
    char outer[BLOCK_BYTES];
    for (size_t i = 0; i < BLOCK_BYTES; i++) {
        inner[i] = (char)((i < key.len ? key.ptr[i] : 0) ^ 0x36);
        outer[i] = (char)(inner[i] ^ 0x36 ^ 0x5c);
    }
    hashed = hash(inner, text);
    return hash(outer, (spill_str){hashed.bytes, sizeof hashed});
}
