/* bench/generate.c: seeded inputs for the benchmarks, in constant memory.
 *
 *     spill-generate [--seen] SHAPE SIZE [SEED] > file
 *
 * Keys are numbered, and a key's text is a pure function of its number and the seed. Each row
 * draws a number uniformly from a range, so repeats fall anywhere in the file and nothing has to
 * be remembered. N draws from 1.144 N keys leave two thirds of the rows distinct.
 *
 * --seen writes the right-hand file of a subtraction: half as many bytes, drawn from a range of
 * the same width that is shifted so that it removes about 28% of the left file's rows.
 *
 * The output is whole lines, and stops at the last one that fits. It is the same on every machine.
 */
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generate.h"

enum { BUFFER_BYTES = 256 << 10 };

static const char usage[] =
    "usage: spill-generate [--seen] SHAPE SIZE [SEED] > file\n"
    "\n"
    "  SHAPE   urls   URL-like lines, 21 million to the GiB, two thirds of them distinct\n"
    "          short  keys of 4 to 10 bytes, most of them distinct\n"
    "          few    URL-like lines, 1,000 distinct\n"
    "          hot    urls, with one key in half of the rows; --seen does not remove that key\n"
    "          prefixed  urls, each after the same 150 bytes\n"
    "          unique    URL-like lines, all distinct\n"
    "          sorted    distinct lines, in order\n"
    "          words     lines of words: 2 million distinct, by Zipf's law\n"
    "          scripts   the same in Latin, Greek, Cyrillic and Chinese letters\n"
    "          logs      a web server's access log\n"
    "          readings  name;12.3, for 10,000 names\n"
    "          events    id,user,amount,note; with --seen their users, as user,region\n"
    "          linked    the same, under headers\n"
    "          orders    CSV with quoted commas, quotes and line ends\n"
    "          emails    CSV of customers; with --seen a fifth of their addresses\n"
    "          stops     CSV like a timetable's stop_times.txt, in no order\n"
    "          wide      CSV of 100 columns\n"
    "          visits    JSON Lines, with a nested user\n"
    "  SIZE    bytes, with an optional K, M, G or T (powers of 1024)\n"
    "  SEED    a whole number; 1 by default\n"
    "  --seen  write the file to subtract from the one with the same SHAPE, SIZE and SEED:\n"
    "          it is half the size, and removes about 28% of the rows\n";

static char *put_short(char *out, uint64_t key)
{
    uint64_t bytes = 4 + next_random(&key) % 7;
    return put_token(out, next_random(&key), bytes);
}

/* Like https://shop.k3Fq9.com/wiki/Zp0aX7bQw2c1?ref=u8Tn, on one of 65,536 sites. */
static char *put_url(char *out, uint64_t key)
{
    static const word prefixes[] = {WORD("https://"), WORD("https://www."), WORD("http://"),
                                    WORD("https://shop.")};
    static const word domains[] = {WORD(".com/"), WORD(".org/"), WORD(".net/"), WORD(".io/")};
    static const word sections[] = {WORD("products/"), WORD("news/world/"),   WORD("p/"),
                                    WORD("user/"),     WORD("wiki/"),         WORD("blog/archive/"),
                                    WORD("watch/"),    WORD("static/images/")};
    static const word queries[] = {WORD("id="), WORD("ref="), WORD("utm_source="),
                                   WORD("session=")};

    uint64_t page = next_random(&key);
    uint64_t site_key = page >> 48;
    uint64_t site = next_random(&site_key);

    out = put_word(out, &prefixes[site % COUNT(prefixes)]);
    out = put_token(out, site >> 8, 4 + (site >> 2) % 4);
    out = put_word(out, &domains[(site >> 4) % COUNT(domains)]);
    out = put_word(out, &sections[page % COUNT(sections)]);
    out = put_token(out, next_random(&key), TOKEN_BYTES);
    out = put_token(out, next_random(&key), (page >> 3) % 8 + 2);

    char separator = '?';
    for (uint64_t more = page >> 8 & 0xffff; (more & 3) == 3; more >>= 4, separator = '&') {
        *out++ = separator;
        out = put_word(out, &queries[(more >> 2) % COUNT(queries)]);
        out = put_token(out, next_random(&key), TOKEN_BYTES);
    }
    return out;
}

static char *put_prefixed_url(char *out, uint64_t key)
{
    for (int i = 0; i < 10; i++)
        out = put_text(out, "/archive/shared");
    return put_url(out, key);
}

static char *put_unique_url(char *out, row *at)
{
    return put_url(out, next_random(&at->random));
}

static char *put_sorted_url(char *out, row *at)
{
    out = put_number(put_text(out, "https://example.com/items/"), 1000000000000 + at->number);
    return put_token(put_text(out, "/"), next_random(&at->random), TOKEN_BYTES);
}

typedef struct {
    const char *name;
    char *(*put)(char *out, uint64_t key);
    uint64_t keys;          /* the width of the range, or 0 if it grows with the file: */
    uint64_t keys_per_mib;  /* 1.144 times the rows that draw from it */
    uint64_t shift_percent; /* how far the range of --seen lies from that of the left file */
    bool hot;
    put_row *records[2]; /* in place of keys; the second is for --seen */
} shape;

static const shape shapes[] = {
    {"urls", put_url, .keys_per_mib = 24100, .shift_percent = 21},
    {"short", put_short, .keys_per_mib = 153000, .shift_percent = 23},
    {"few", put_url, .keys = 1000, .shift_percent = 72},
    {"hot", put_url, .keys_per_mib = 11950, .shift_percent = 4, .hot = true},
    {"prefixed", put_prefixed_url, .keys_per_mib = 6000, .shift_percent = 21},
    {"unique", .records = {put_unique_url}},
    {"sorted", .records = {put_sorted_url}},
    {"words", .records = {put_words}},
    {"scripts", .records = {put_foreign_words}},
    {"logs", .records = {put_request}},
    {"wide", .records = {put_wide_row}},
    {"readings", .records = {put_reading}},
    {"events", .records = {put_event, put_user}},
    {"orders", .records = {put_order}},
    {"emails", .records = {put_customer, put_suppressed}},
    {"visits", .records = {put_visit}},
    {"stops", .records = {put_stop_time}},
    {"linked", .records = {put_named_event, put_named_user}},
};

static bool generate(const shape *of, bool seen, uint64_t size_bytes, uint64_t seed)
{
    static const char hot_line[] = "https://www.example.com/static/img/pixel.gif?v=2.0";
    static char buffer[BUFFER_BYTES + LINE_BYTES_MAX];

    uint64_t keys = of->keys ? of->keys : (size_bytes / 1024 + 1) * of->keys_per_mib / 1024;
    uint64_t first_key = next_random(&seed);
    uint64_t state = next_random(&seed);
    row at = {state + seen, 0, size_bytes};
    if (seen) {
        first_key += keys * of->shift_percent / 100;
        state = next_random(&seed);
        size_bytes /= 2;
    }

    size_t used_bytes = 0;
    for (;; at.number++) {
        char *line = buffer + used_bytes;
        char *end = line + sizeof hot_line - 1;
        if (of->put == NULL)
            end = of->records[seen] != NULL ? of->records[seen](line, &at) : NULL;
        else if (of->hot && !seen && next_random(&state) % 2)
            memcpy(line, hot_line, sizeof hot_line);
        else
            end = of->put(line, first_key + next_random(&state) % keys);
        if (end != NULL)
            *end++ = '\n';

        size_t line_bytes = end != NULL ? (size_t)(end - line) : SIZE_MAX;
        if (line_bytes > size_bytes)
            return fwrite(buffer, 1, used_bytes, stdout) == used_bytes && fflush(stdout) == 0;
        size_bytes -= line_bytes;
        used_bytes += line_bytes;
        if (used_bytes >= BUFFER_BYTES) {
            if (fwrite(buffer, 1, used_bytes, stdout) != used_bytes)
                return false;
            used_bytes = 0;
        }
    }
}

/* Reads a whole number and at most one of the units, each 1024 times the one before. */
static bool parse_number(const char *text, const char *units, uint64_t *out)
{
    char *end;
    errno = 0;
    *out = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || errno != 0)
        return false;
    if (*end == '\0')
        return true;

    const char *unit = strchr(units, toupper((unsigned char)*end));
    if (unit == NULL || end[1] != '\0')
        return false;
    long shift = 10 * (unit - units + 1);
    bool fits = *out <= UINT64_MAX >> shift;
    *out <<= shift;
    return fits;
}

static int refuse(const char *what, const char *text)
{
    fprintf(stderr, "spill-generate: '%s' is not a %s\n%s", text, what, usage);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return fputs(usage, stdout) == EOF;

    bool seen = argc > 1 && strcmp(argv[1], "--seen") == 0;
    argc -= seen;
    argv += seen;
    if (argc < 3 || argc > 4) {
        fputs(usage, stderr);
        return 2;
    }

    const shape *of = NULL;
    for (size_t i = 0; i < COUNT(shapes); i++)
        if (strcmp(argv[1], shapes[i].name) == 0)
            of = &shapes[i];
    if (of == NULL)
        return refuse("shape", argv[1]);

    uint64_t size_bytes, seed = 1;
    if (!parse_number(argv[2], "KMGT", &size_bytes))
        return refuse("size", argv[2]);
    if (argc == 4 && !parse_number(argv[3], "", &seed))
        return refuse("seed", argv[3]);

    if (!generate(of, seen, size_bytes, seed)) {
        perror("spill-generate: cannot write to standard output");
        return 1;
    }
    return 0;
}
