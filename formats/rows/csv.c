/* formats/rows/csv.c: 64 bytes at a time, as bit masks.
 *
 * A running XOR of the quotes gives the bytes that are within quotes. That holds if each opening
 * quote starts a field. One that does not is taken out of the mask, and the XOR is done again.
 */
#include "formats/rows/csv.h"

#include "formats/text/scan.h"
#include "formats/text/utf8.h"

enum { MARKS_USUAL = 8 << 10, MARKS_SPARE = SP_SCAN_STEP + 16, DOUBT_BYTES = 64 << 10 };

typedef struct masks {
    uint64_t quotes;
    uint64_t separators;
    uint64_t ends;
    uint64_t quoted; /* the running XOR of the quotes */
} masks;

SP_INLINE uint64_t running_xor(uint64_t bits)
{
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

SP_INLINE masks masks_baseline(const char *data, char separator)
{
    uint64_t quotes = sp_scan_mask(data, '"', '"');
    return (masks){quotes, sp_scan_mask(data, separator, separator), sp_scan_mask(data, '\n', '\r'),
                   running_xor(quotes)};
}

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* The first quote from `at` that is not doubled, or text.len. */
static size_t closing_quote(spill_str text, size_t at)
{
    for (const char *quote; at < text.len && (quote = memchr(text.ptr + at, '"', text.len - at));) {
        at = (size_t)(quote - text.ptr);
        if (at + 1 == text.len || quote[1] != '"')
            return at;
        at += 2;
    }
    return text.len;
}

static bool ends_field(spill_str text, size_t at, char separator)
{
    return at == text.len || text.ptr[at] == separator || is_line_end(text.ptr[at]);
}

typedef enum verdict { OPENS, LITERAL, UNKNOWN_YET, AMBIGUOUS } verdict;

/* How many lines there are from the one that holds `first` to the one that holds `last`, if each
 * would be a whole row without quotes; otherwise 0. SIZE_MAX if the text ends too soon to tell. */
static size_t whole_rows(const sp_cutting *cut, size_t first, size_t last,
                         const sp_dialect *dialect)
{
    while (first > 0 && !is_line_end(cut->text[first - 1]))
        first--;
    size_t lines = 0;
    for (size_t at = first, fields = 1;; at++) {
        if (at == cut->bytes && !cut->at_end)
            return SIZE_MAX;
        if (at < cut->bytes && !is_line_end(cut->text[at])) {
            fields += cut->text[at] == dialect->separator;
            continue;
        }
        if (at > first && fields != dialect->width)
            return 0;
        lines += at > first;
        if (at >= last || at == cut->bytes)
            return lines;
        first = at + 1;
        fields = 1;
    }
}

/* Most tab-separated files have no quoting, and some do. So a quote opens a field only if one
 * closes it properly, and not if all the lines between the two are rows as they stand. */
static verdict judge_by_content(const sp_cutting *cut, size_t quote, const sp_dialect *dialect)
{
    spill_str text = {cut->text, cut->bytes};
    size_t close = closing_quote(text, quote + 1);
    bool is_known = cut->at_end || close + 1 < text.len;
    if (is_known && (close == text.len || !ends_field(text, close + 1, dialect->separator)))
        return LITERAL;
    if (!is_known && close < quote + DOUBT_BYTES)
        return UNKNOWN_YET;
    size_t last = sp_min(close, quote + DOUBT_BYTES);
    size_t line_end = quote;
    while (line_end < last && !is_line_end(text.ptr[line_end]))
        line_end++;
    size_t lines = line_end < last ? whole_rows(cut, quote, last, dialect) : 0;
    if (lines == SIZE_MAX || (lines == 0 && !is_known))
        return UNKNOWN_YET;
    return lines == 0 ? OPENS : lines > 2 && dialect->width > 1 ? LITERAL : AMBIGUOUS;
}

static verdict judge(const sp_cutting *cut, size_t quote, const sp_dialect *dialect)
{
    const char *text = cut->text;
    size_t start = quote - (dialect->spaced && quote > 1 && text[quote - 1] == ' ');
    if (start > 0 && text[start - 1] != dialect->separator &&
        (start < quote || !is_line_end(text[start - 1])))
        return LITERAL;
    return dialect->quotes == SPILL_QUOTES_AUTO ? judge_by_content(cut, quote, dialect) : OPENS;
}

/* What one block leaves for the next. */
typedef struct carry {
    uint64_t inside; /* all ones or all zeroes */
    uint64_t closed; /* 1 if its last byte closed quotes */
    uint64_t ended;  /* 1 if its last byte ended a field */
} carry;

/* Judges the opening quotes that are not plainly right. Gives those that count, and takes out of
 * *valid the bytes from one that cannot be judged. */
static __attribute__((noinline)) uint64_t settle_quotes(sp_cutting *cut, size_t at, uint64_t quotes,
                                                        carry before, uint64_t *valid,
                                                        const sp_dialect *dialect)
{
    for (uint64_t judged = 0;;) {
        uint64_t inside = running_xor(quotes) ^ before.inside;
        uint64_t doubtful = quotes & inside & ~((quotes & ~inside) << 1 | before.closed | judged);
        if (doubtful == 0)
            return quotes;
        uint64_t first = doubtful & -doubtful;
        size_t quote = at + (size_t)__builtin_ctzll(first);
        verdict it = judge(cut, quote, dialect);
        if (it == AMBIGUOUS)
            sp_cut_fault(cut, quote,
                         "a quote may be part of the value, or open a field of several lines; say "
                         "which with --quotes (in a script, quotes=) never or always");
        if (it == AMBIGUOUS || it == UNKNOWN_YET) {
            *valid &= first - 1;
            return quotes & *valid;
        }
        judged |= first;
        quotes &= it == LITERAL ? ~first : UINT64_MAX;
    }
}

/* How far a scan has come. marks[0] stands before the text. */
typedef struct scan {
    size_t at;
    carry carry;
    size_t marks;
    size_t ends; /* each is the index of a mark */
    bool stopped;
} scan;

static const char text_after_quote[] =
    "a quoted field opens here, and is not closed before a separator or a line end; a quote "
    "within one must be doubled. If quotes mean nothing in this file, use --quotes (in a script, "
    "quotes=) never";

SP_INLINE scan scan_blocks(masks masks_of(const char *, char), sp_cutting *cut, scan it,
                           const sp_dialect *dialect)
{
    const char *text = cut->text;
    const size_t bytes = cut->bytes;
    const char separator = dialect->separator;
    const uint64_t quoting = dialect->quotes != SPILL_QUOTES_NEVER ? UINT64_MAX : 0;
    const uint64_t trusting = dialect->quotes == SPILL_QUOTES_ALWAYS ? UINT64_MAX : 0;
    uint32_t *marks = cut->marks.data;
    const size_t room = cut->marks.capacity_bytes / sizeof *marks - MARKS_SPARE;
    for (; it.at < bytes && it.marks < room && it.ends < SP_BATCH_ROWS - SP_SCAN_STEP - 1;
         it.at += SP_SCAN_STEP) {
        masks found = masks_of(text + it.at, separator);
        uint64_t valid = UINT64_MAX;
        if (SP_RARELY(bytes - it.at < SP_SCAN_STEP)) {
            valid = (1ULL << (bytes - it.at)) - 1;
            found.quoted = running_xor(found.quotes & valid);
        }
        uint64_t quotes = found.quotes & quoting & valid;
        uint64_t breaks = found.separators | found.ends;
        uint64_t inside = (found.quoted & quoting) ^ it.carry.inside;
        uint64_t after_close = (quotes & ~inside) << 1 | it.carry.closed;
        uint64_t starts = (breaks << 1 | it.carry.ended) & trusting;
        if (SP_RARELY((quotes & inside & ~(after_close | starts)) |
                      (after_close & ~(quotes | breaks) & valid))) {
            uint64_t left = valid;
            quotes = settle_quotes(cut, it.at, quotes, it.carry, &left, dialect);
            inside = running_xor(quotes) ^ it.carry.inside;
            uint64_t wrong =
                ((quotes & ~inside) << 1 | it.carry.closed) & ~(quotes | breaks) & left;
            cut->fault = wrong != 0 ? text_after_quote : cut->fault;
            left &= (wrong & -wrong) - 1;
            it.stopped = left != valid;
            valid = left;
        }
        it.carry =
            (carry){(uint64_t)((int64_t)inside >> 63), (quotes & ~inside) >> 63, breaks >> 63};

        breaks &= ~inside & valid;
        uint64_t ends = found.ends & breaks;
        uint32_t *end = cut->ends + it.ends;
        it.ends += (size_t)__builtin_popcountll(ends);
        do {
#pragma GCC unroll 2
            for (size_t i = 0; i < 2; i++, ends &= ends - 1)
                *end++ = (uint32_t)it.marks +
                         (uint32_t)__builtin_popcountll(breaks & ~ends & (ends - 1));
        } while (ends != 0);
        uint32_t *mark = marks + it.marks;
        it.marks += (size_t)__builtin_popcountll(breaks);
        breaks = sp_scan_list_bits(breaks, it.at, mark, 10);
        for (mark += 10; breaks != 0; mark += 6)
            breaks = sp_scan_list_bits(breaks, it.at, mark, 6);
        if (SP_RARELY(it.stopped))
            break;
    }
    return it;
}

#ifdef SP_WIDE
SP_WIDE SP_INLINE masks masks_wide(const char *data, char separator)
{
    uint64_t quotes = sp_scan_mask_wide(data, '"', '"');
    __m128i quoted =
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)quotes), _mm_set1_epi8(-1), 0);
    return (masks){quotes, sp_scan_mask_wide(data, separator, separator),
                   sp_scan_mask_wide(data, '\n', '\r'), (uint64_t)_mm_cvtsi128_si64(quoted)};
}

SP_WIDE static scan scan_wide(sp_cutting *cut, scan it, const sp_dialect *dialect)
{
    return scan_blocks(masks_wide, cut, it, dialect);
}
#endif

static scan scan_some(sp_cutting *cut, scan it, const sp_dialect *dialect)
{
#ifdef SP_WIDE
    if (sp_scan_is_wide())
        return scan_wide(cut, it, dialect);
#endif
    return scan_blocks(masks_baseline, cut, it, dialect);
}

static const char too_wide[] = "the row has more than the limit of 100,000 fields";

static void list_rows(sp_cutting *cut, size_t ends)
{
    const uint32_t *marks = cut->marks.data;
    const size_t last_start = cut->last_start;
    const char *text = cut->text;
    size_t count = 0;
    uint32_t start = 0;
    for (uint32_t i = 0, first = 0; i < ends && start <= last_start; i++) {
        uint32_t last = cut->ends[i];
        uint32_t end = marks[last];
        if (SP_RARELY(last - first > SP_COLUMNS_MAX)) {
            sp_cut_fault(cut, start, too_wide);
            break;
        }
        cut->rows[count] = (spill_str){text + start, end - start};
        cut->parts[count] = (sp_parts){marks + first, start, (last - first) & INT32_MAX, false};
        count += end > start;
        start = end + 1;
        first = last;
    }
    cut->count = count;
    cut->used = sp_min(start, cut->bytes);
}

bool sp_csv_cut(sp_env *env, sp_cutting *cut, const sp_dialect *dialect)
{
    scan it = {.carry.ended = 1, .marks = 1};
    size_t wanted = sp_min(cut->bytes, sp_min(env->shared->block_bytes / 4, MARKS_USUAL));
    do {
        wanted = sp_max(wanted, 2 * it.marks);
        if (!sp_buffer_reserve(env, &cut->marks, (wanted + MARKS_SPARE) * sizeof(uint32_t)))
            return false;
        it = scan_some(cut, it, dialect);
        cut->marks.bytes = it.marks * sizeof(uint32_t);
    } while (it.ends == 0 && it.at < cut->bytes && !it.stopped && it.marks <= SP_COLUMNS_MAX);

    uint32_t *marks = cut->marks.data;
    marks[0] = UINT32_MAX;
    size_t field_start = (uint32_t)(marks[it.marks - 1] + 1);
    if (cut->fault == text_after_quote) {
        cut->fault_at = field_start;
    } else if (it.ends == 0 && it.marks > SP_COLUMNS_MAX) {
        sp_cut_fault(cut, 0, too_wide);
    } else if (cut->at_end && it.at >= cut->bytes && !it.stopped) {
        if (it.carry.inside != 0) {
            sp_cut_fault(cut, field_start, "a quote opens here, and is never closed");
        } else {
            marks[it.marks] = (uint32_t)cut->bytes;
            cut->ends[it.ends++] = (uint32_t)it.marks;
        }
    }
    list_rows(cut, it.ends);
    return true;
}

bool sp_csv_is_outside_quotes(spill_str text, const sp_dialect *dialect)
{
    if (dialect->quotes != SPILL_QUOTES_ALWAYS)
        return dialect->quotes == SPILL_QUOTES_NEVER;
    size_t close = closing_quote(text, 0);
    return close < text.len && !ends_field(text, close + 1, dialect->separator);
}

spill_str sp_csv_unquote(spill_str field, const sp_dialect *dialect, bool *doubled)
{
    *doubled = false;
    if (dialect->spaced && field.len > 0 && *field.ptr == ' ')
        field = sp_substring(field, 1, field.len);
    if (field.len < 2 || *field.ptr != '"' || dialect->quotes == SPILL_QUOTES_NEVER)
        return field;
    spill_str inner = sp_substring(field, 1, field.len - 1);
    if (inner.len < SP_SCAN_STEP &&
        (sp_scan_mask(inner.ptr, '"', '"') & ((2ULL << inner.len) - 1)) == 1ULL << inner.len)
        return inner;
    if (closing_quote(field, 1) != field.len - 1)
        return field;
    *doubled = memchr(inner.ptr, '"', inner.len) != NULL;
    return inner;
}

spill_str sp_csv_undouble(spill_str text, char *room)
{
    size_t len = 0;
    for (size_t i = 0; i < text.len; i += text.ptr[i] == '"' ? 2 : 1)
        room[len++] = text.ptr[i];
    return (spill_str){room, len};
}

char *sp_csv_put(char *at, spill_str value, char separator)
{
    bool plain = true;
    for (size_t i = 0; i < value.len; i++)
        plain &= value.ptr[i] != separator && value.ptr[i] != '"' && !is_line_end(value.ptr[i]);
    if (plain)
        return mempcpy(at, value.ptr, value.len);
    *at++ = '"';
    for (size_t i = 0; i < value.len; i++) {
        if ((*at++ = value.ptr[i]) == '"')
            *at++ = '"';
    }
    *at++ = '"';
    return at;
}
