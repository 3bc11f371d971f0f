/* bench/records.c: the shapes of spill-generate whose lines have several parts. */
#include "generate.h"

enum {
    WORD_BITS = 21,
    NAMES = 10000,
    REGIONS = 1000,
    BYTES_PER_USER = 215, /* 5 million users to the GiB of events */
};

char *put_number(char *out, uint64_t number)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
    } while ((number /= 10) > 0);
    while (count > 0)
        *out++ = digits[--count];
    return out;
}

/* Each doubling of the rank is as likely as the last, and rarer words are longer. */
char *put_words(char *out, row *at)
{
    for (uint64_t count = 4 + next_random(&at->random) % 17; count > 0; count--) {
        uint64_t bits = next_random(&at->random);
        uint64_t octave = (bits >> 32) % WORD_BITS;
        uint64_t rank = (UINT64_C(1) << octave) | (bits & ((UINT64_C(1) << octave) - 1));
        uint64_t bytes = 2 + octave / 4 + next_random(&rank) % 4;
        out = put_token(out, next_random(&rank), bytes);
        *out++ = ' ';
    }
    return out - 1;
}

/* Each word keeps to one alphabet, and starts with a capital if that has them. */
char *put_foreign_words(char *out, row *at)
{
    static const word alphabets[4][9] = {{WORD("e"), WORD("é"), WORD("n"), WORD("ü"), WORD("s"),
                                          WORD("t"), WORD("a"), WORD("ø"), WORD("É")},
                                         {WORD("α"), WORD("β"), WORD("γ"), WORD("δ"), WORD("ε"),
                                          WORD("κ"), WORD("λ"), WORD("ο"), WORD("Δ")},
                                         {WORD("а"), WORD("б"), WORD("в"), WORD("д"), WORD("е"),
                                          WORD("ж"), WORD("и"), WORD("я"), WORD("Ж")},
                                         {WORD("日"), WORD("本"), WORD("中"), WORD("文"),
                                          WORD("山"), WORD("水"), WORD("人"), WORD("大"),
                                          WORD("天")}};
    for (uint64_t count = 4 + next_random(&at->random) % 17; count > 0; count--) {
        uint64_t bits = next_random(&at->random);
        const word *letters = alphabets[bits % 4];
        out = put_word(out, &letters[8]);
        for (uint64_t left = 1 + (bits >> 32) % 6; left > 0; left--)
            out = put_word(out, &letters[(bits >> (3 * left)) % 8]);
        *out++ = ' ';
    }
    return out - 1;
}

char *put_reading(char *out, row *at)
{
    uint64_t name = next_random(&at->random) % NAMES;
    uint64_t spread = 100 + name % 900;
    uint64_t bits = next_random(&name);
    out = put_token(out, next_random(&name), 4 + bits % 7);
    out = put_token(out, next_random(&name), bits / 7 % 4 == 0 ? bits / 28 % 10 : 0);
    *out++ = ';';
    bits = next_random(&at->random);
    uint64_t tenths = 1 + (bits >> 8) % spread;
    if (bits % 4 == 0)
        *out++ = '-';
    out = put_number(out, tenths / 10);
    *out++ = '.';
    return put_number(out, tenths % 10);
}

static uint64_t users_of(const row *at)
{
    return at->size_bytes / BYTES_PER_USER + 1;
}

/* The ids are distinct, since an odd factor permutes the numbers below 2^40. */
char *put_event(char *out, row *at)
{
    out = put_number(out, at->number * 0x9e3779b97f4a7c15 % (UINT64_C(1) << 40));
    *out++ = ',';
    out = put_number(out, next_random(&at->random) % users_of(at));
    *out++ = ',';
    out = put_number(out, next_random(&at->random) % 1000000);
    *out++ = ',';
    out = put_token(out, next_random(&at->random), TOKEN_BYTES);
    return put_token(out, next_random(&at->random), 6 + at->random % 5);
}

char *put_user(char *out, row *at)
{
    if (at->number == users_of(at))
        return NULL;
    uint64_t region = next_random(&at->random) % REGIONS;
    out = put_number(out, at->number);
    *out++ = ',';
    return put_token(out, next_random(&region), 8);
}
