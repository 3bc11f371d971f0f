/* formats/rows/tokenizer.c: the text is scanned 64 bytes at a time, as bit masks. A running XOR of
 * the quotes that are not escaped tells which bytes are inside strings, as in formats/rows/csv.c:
 *
 *     text     {"a,\"":-1.5}
 *     inside   0111110000000
 *     scalars  0000000011110
 *     tokens   1100000110001
 *
 * Masks also prove most numbers right. The rest, such as those with exponents, are read one by one.
 */
#include "formats/rows/tokenizer.h"

#include "formats/rows/json_scalar.h"
#include "formats/text/masks.h"

enum { TOKENS_SPARE = 2 * SP_SCAN_STEP };

/* How far a scan has come. The masks are what one step passes to the next. */
typedef struct json_scan {
    size_t at;
    size_t tokens;
    size_t ends; /* how many of those are line ends */
    bool has_escapes;
    uint64_t inside;   /* all ones if it ended within a string, and otherwise 0 */
    uint64_t pending;  /* bit 0 if it ended with the start of an escape, and the four bits above for
                          the hexadecimal digits that are still due */
    uint64_t scalar;   /* 1 if it ended in a number or a word */
    uint64_t fraction; /* 1 if that had a point */
} json_scan;

/* What the vectors find in one step. */
typedef struct json_masks {
    size_t at;
    uint64_t tokens;  /* all but numbers and words */
    uint64_t scalars; /* the bytes of those */
    uint64_t ends;
    uint64_t wrong;
    uint64_t digits;
    uint64_t before_digit;
    uint64_t zeroes;
} json_masks;

/* Returns the bytes that are escaped, and adds to *wrong those that an escape may not have. */
SP_INLINE uint64_t find_escaped(sp_simd width, const char *data, uint64_t backslashes,
                                uint64_t *pending, uint64_t *wrong)
{
    /* In a run of backslashes, every other one starts an escape. Adding a run's first bit to it
     * clears it, which tells apart the runs that start at even and at odd places. */
    const uint64_t even = 0x5555555555555555;
    uint64_t runs = backslashes & ~(*pending & 1);
    uint64_t odd_runs = runs & (runs + (runs & ~(runs << 1) & even));
    uint64_t starts = runs & (odd_runs ^ even);
    uint64_t escaped = starts << 1 | (*pending & 1);

    uint64_t codes = escaped & sp_mask_of(width, data, 'u', 'u');
    uint64_t due = codes << 1 | codes << 2 | codes << 3 | codes << 4 | *pending >> 1;
    *wrong |=
        due & ~(sp_mask_between(width, data, '0', '9') | sp_mask_between(width, data, 'a', 'f') |
                sp_mask_between(width, data, 'A', 'F'));
    *wrong |= escaped & ~(codes | backslashes | sp_mask_of(width, data, '"', '/') |
                          sp_mask_of(width, data, 'b', 'f') | sp_mask_of(width, data, 'n', 'r') |
                          sp_mask_of(width, data, 't', 't'));
    *pending = starts >> 63 | (codes >> 60 | codes >> 61 | codes >> 62 | codes >> 63) << 1;
    return escaped;
}

/* Returns some bytes of each number that is not just an optional minus, digits with no needless
 * zero, and an optional point and digits. */
SP_INLINE uint64_t find_unusual(sp_simd width, const char *text, const json_masks *step,
                                uint64_t starts, uint64_t *fraction)
{
    const char *data = text + step->at;
    uint64_t scalars = step->scalars, digits = step->digits, before_digit = step->before_digit;
    uint64_t zeroes = step->zeroes & before_digit;
    uint64_t others = scalars & ~digits;
    if ((others | *fraction) == 0)
        return zeroes & starts;

    uint64_t points = sp_mask_of(width, data, '.', '.') & scalars;
    uint64_t minuses = sp_mask_of(width, data, '-', '-') & scalars;
    /* The carry from a first point runs through the digits, and leaves a second point set. */
    uint64_t sum;
    bool carries = __builtin_add_overflow(scalars, points, &sum);
    *fraction = carries | __builtin_add_overflow(sum, *fraction, &sum);
    /* The next step will not know of a minus here, nor this of the byte before it. */
    uint64_t after_digit = digits << 1 | (~starts & 1);
    return (others & ~points & after_digit) | (sum & points) |
           ((points | minuses) & ~before_digit) | (zeroes & (starts | minuses << 1)) |
           (minuses & UINT64_C(1) << 63);
}

/* Reads the numbers that these bytes of a step are in. Returns the bytes from the first that is in
 * a wrong one. */
static __attribute__((noinline)) uint64_t check_numbers(const char *text, size_t at,
                                                        uint64_t unusual)
{
    for (; unusual != 0; unusual &= unusual - 1) {
        const char *start = text + at + __builtin_ctzll(unusual);
        while (start > text && !sp_json_ends_scalar(start[-1]) && start[-1] != '"')
            start--;
        const char *end = sp_json_skip_scalar(start);
        if (end == NULL || !sp_json_ends_scalar(*end))
            break;
    }
    return unusual;
}

/* Finds the masks of the steps from it->at up to end, but for those in the middle of a long string.
 * Returns the end of those that it found. */
SP_INLINE json_masks *find_masks(sp_simd width, const char *text, size_t end, json_scan *it,
                                 json_masks *masks)
{
    for (; it->at < end; it->at += SP_SCAN_STEP) {
        const char *data = text + it->at;
        uint64_t quotes = sp_mask_of(width, data, '"', '"');
        uint64_t backslashes = sp_mask_of(width, data, '\\', '\\');
        uint64_t controls = sp_mask_between(width, data, 0, ' ' - 1);
        uint64_t wrong = 0;
        if (SP_RARELY((backslashes | it->pending) != 0)) {
            quotes &= ~find_escaped(width, data, backslashes, &it->pending, &wrong);
            it->has_escapes = true;
        }
        if (SP_RARELY((~it->inside | quotes | controls | wrong) == 0))
            continue;

        uint64_t inside = sp_running_xor(width, quotes) ^ it->inside;
        uint64_t ends = sp_mask_among(width, data, '\n', '\r', '\n', '\r');
        uint64_t marked = sp_mask_among(width, data, '{', '}', ':', ',') |
                          sp_mask_among(width, data, '[', ']', '[', ']');
        uint64_t blanks = sp_mask_among(width, data, ' ', '\t', ' ', '\t');
        *masks++ = (json_masks){it->at,
                                (marked & ~inside) | (quotes & inside),
                                ~(inside | quotes | ends | marked | blanks),
                                ends,
                                wrong | (controls & inside),
                                sp_mask_between(width, data, '0', '9'),
                                sp_mask_between(width, data + 1, '0', '9'),
                                sp_mask_of(width, data, '0', '0')};
        it->inside = (uint64_t)((int64_t)inside >> 63);
    }
    return masks;
}

/* Scans until the text ends or the parser's marks are full. */
SP_INLINE json_scan scan_steps(sp_simd width, sp_row_parser *parser, spill_str text, bool by_lines,
                               const json_scan *from)
{
    json_scan it = *from;
    uint32_t *marks = parser->marks.data;
    char *initials = parser->initials.data;
    const size_t room = parser->marks.capacity_bytes / sizeof *marks - TOKENS_SPARE;
    while (it.at < text.len && it.tokens < room) {
        json_masks masks[SP_SCAN_STEPS_AT_ONCE];
        size_t bytes = sp_min(room - it.tokens, SP_SCAN_STEPS_AT_ONCE * SP_SCAN_STEP);
        const json_masks *last =
            find_masks(width, text.ptr, sp_min(it.at + bytes, text.len), &it, masks);
        for (const json_masks *step = masks; step < last; step++) {
            uint64_t starts = step->scalars & ~(step->scalars << 1 | it.scalar);
            uint64_t ends = step->ends & -(uint64_t)by_lines;
            uint64_t tokens = step->tokens | starts | ends;
            it.scalar = step->scalars >> 63;
            it.ends += (size_t)__builtin_popcountll(ends);

            uint64_t unusual = find_unusual(width, text.ptr, step, starts, &it.fraction);
            size_t left = text.len - step->at;
            if (SP_RARELY((step->wrong | unusual) != 0 || left < SP_SCAN_STEP ||
                          it.ends > SP_BATCH_ROWS)) {
                uint64_t past = left < SP_SCAN_STEP ? UINT64_MAX << left : 0;
                uint64_t stop =
                    step->wrong | past | check_numbers(text.ptr, step->at, unusual & ~past);
                tokens &= ~stop & (stop - 1);
                if (stop != 0 || it.ends > SP_BATCH_ROWS) {
                    it.at = SIZE_MAX;
                    last = step;
                }
            }
            it.tokens += sp_list_bytes(width, tokens, text.ptr, step->at, marks + it.tokens,
                                       initials + it.tokens);
        }
    }
    return it;
}

static json_scan scan_some(sp_row_parser *parser, spill_str text, bool by_lines,
                           const json_scan *from);
SP_SCANNER(json_scan, scan_some, scan_steps,
           (sp_row_parser * parser, spill_str text, bool by_lines, const json_scan *from), parser,
           text, by_lines, from)

bool sp_tokenize(sp_env *env, sp_row_parser *parser, spill_str text, bool by_lines,
                 bool *has_escapes)
{
    sp_buffer *marks = &parser->marks, *initials = &parser->initials;
    json_scan it = {0};
    do {
        size_t wanted = it.tokens + 2 * (size_t)TOKENS_SPARE;
        if (!sp_buffer_reserve(env, marks, wanted * sizeof(uint32_t)) ||
            !sp_buffer_reserve(env, initials, marks->capacity_bytes / sizeof(uint32_t)))
            return false;
        it = scan_some(parser, text, by_lines, &it);
    } while (it.at < text.len);
    ((uint32_t *)marks->data)[it.tokens] = UINT32_MAX;
    memset((char *)initials->data + it.tokens, 0, SP_SCAN_STEP);
    *has_escapes = it.has_escapes;
    return true;
}
