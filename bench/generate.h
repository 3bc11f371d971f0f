/* bench/generate.h: what the shapes of spill-generate are made of. */
#ifndef SPILL_BENCH_GENERATE_H
#define SPILL_BENCH_GENERATE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { LINE_BYTES_MAX = 2048, TOKEN_BYTES = 10 };

/* SplitMix64. */
static inline uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/* The put functions return the end of their text. They store a fixed number of bytes whatever its
 * length, which spares a mispredicted branch; LINE_BYTES_MAX allows for the excess. */

typedef struct {
    char text[15];
    unsigned char bytes;
} word;

#define WORD(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

static inline char *put_word(char *out, const word *from)
{
    memcpy(out, from, sizeof *from);
    return out + from->bytes;
}

static inline char *put_text(char *out, const char *text)
{
    return (char *)memcpy(out, text, strlen(text)) + strlen(text);
}

static inline char *put_token(char *out, uint64_t bits, uint64_t bytes)
{
    static const char digits[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    for (int i = 0; i < TOKEN_BYTES; i++, bits >>= 6)
        out[i] = digits[bits % 64];
    return out + bytes;
}

/* The line that is being made. */
typedef struct {
    uint64_t random;
    uint64_t number; /* from 0 */
    uint64_t size_bytes;
} row;

/* In records.c. Each gives NULL if its file has ended before its size. */
typedef char *put_row(char *out, row *at);
put_row put_words, put_foreign_words, put_reading, put_event, put_user;
char *put_number(char *out, uint64_t number);

/* In tables.c. */
put_row put_order, put_customer, put_suppressed, put_visit, put_stop_time, put_named_event,
    put_named_user, put_wide_row, put_request;

#endif
