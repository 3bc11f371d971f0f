/* formats/rows/csv.c: the text is scanned 64 bytes at a time, as bit masks.
 *
 * A running XOR of the mask of quotes has a 1 for each byte that is within quotes. The separators
 * and line ends that are left outside become the marks:
 *
 *     text     a,"b,c",d
 *     quotes   001000100
 *     inside   001111000
 *     marks    010000010
 *
 * That is right only if each opening quote starts a field. One that does not is an ordinary
 * character, so it is taken out of the mask, and the XOR is done again.
 *
 * Masks cannot express escapes, comments or long separators. A dialect that has any of those is
 * scanned a field at a time, into the same marks.
 */
#include "formats/rows/csv.h"

#include "formats/text/scan.h"
#include "formats/text/utf8.h"

enum { MARKS_USUAL = 8 << 10, MARKS_SPARE = SP_SCAN_STEP + 16, DOUBT_BYTES = 64 << 10 };

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Returns the offset of the first quote from `at` that is not doubled, or else text.len. */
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

/* What a quote does: it opens a field, or is an ordinary character, or more text is needed to tell,
 * or both readings make sense. */
typedef enum quote_role { OPENS, LITERAL, UNKNOWN_YET, AMBIGUOUS } quote_role;

/* Looks at the lines from the one that holds offset `first` to the one that holds `last`. Returns
 * their number if each has the header's width when quotes are ignored, and otherwise 0. Returns
 * SIZE_MAX if the text ends too soon to tell. */
static size_t whole_rows(const sp_row_parser *parser, size_t first, size_t last,
                         const sp_dialect *dialect)
{
    while (first > 0 && !is_line_end(parser->text[first - 1]))
        first--;
    size_t lines = 0;
    for (size_t at = first, fields = 1;; at++) {
        if (at == parser->bytes && !parser->at_end)
            return SIZE_MAX;
        if (at < parser->bytes && !is_line_end(parser->text[at])) {
            fields += parser->text[at] == dialect->separator;
            continue;
        }
        if (at > first && fields != dialect->width)
            return 0;
        lines += at > first;
        if (at >= last || at == parser->bytes)
            return lines;
        first = at + 1;
        fields = 1;
    }
}

/* Most tab-separated files have no quoting, and some do. So a quote opens a field only if one
 * closes it properly. If all the lines between the two are rows as they stand, it may mean either.
 */
static quote_role judge_by_content(const sp_row_parser *parser, size_t quote,
                                   const sp_dialect *dialect)
{
    spill_str text = {parser->text, parser->bytes};
    size_t close = closing_quote(text, quote + 1);
    bool is_known = parser->at_end || close + 1 < text.len;
    if (is_known && (close == text.len || !ends_field(text, close + 1, dialect->separator)))
        return LITERAL;
    if (!is_known && close < quote + DOUBT_BYTES)
        return UNKNOWN_YET;
    size_t last = sp_min(close, quote + DOUBT_BYTES);
    size_t line_end = quote;
    while (line_end < last && !is_line_end(text.ptr[line_end]))
        line_end++;
    size_t lines = line_end < last ? whole_rows(parser, quote, last, dialect) : 0;
    if (lines == SIZE_MAX || (lines == 0 && !is_known))
        return UNKNOWN_YET;
    return lines == 0 ? OPENS : AMBIGUOUS;
}

/* Judges a quote that starts a field. */
static quote_role judge_leading(sp_row_parser *parser, size_t quote, const sp_dialect *dialect)
{
    if (dialect->quotes != SPILL_QUOTES_AUTO)
        return dialect->quotes == SPILL_QUOTES_ALWAYS ? OPENS : LITERAL;
    quote_role role = judge_by_content(parser, quote, dialect);
    parser->has_opening_quote |= role == OPENS;
    if (role == LITERAL && parser->literal_quote == NULL)
        parser->literal_quote = parser->text + quote;
    return role;
}

static quote_role judge(sp_row_parser *parser, size_t quote, const sp_dialect *dialect)
{
    const char *text = parser->text;
    size_t start = quote - (dialect->spaced && quote > 1 && text[quote - 1] == ' ');
    if (start > 0 && text[start - 1] != dialect->separator &&
        (start < quote || !is_line_end(text[start - 1])))
        return LITERAL;
    return judge_leading(parser, quote, dialect);
}

static const char ambiguous_quote[] =
    "a quote may be part of the value, or open a field of several lines; say which with --quotes "
    "(in a script, quotes=) never or always";

/* The state that one step of 64 bytes passes to the next. */
typedef struct csv_carry {
    uint64_t inside; /* all ones if it ended within quotes, and otherwise 0 */
    uint64_t closed; /* 1 if its last byte closed quotes */
    uint64_t ended;  /* 1 if its last byte ended a field */
} csv_carry;

/* The slow path of a step, which judges each opening quote that may be an ordinary character.
 * Returns the mask of the quotes that really open or close. If one cannot be judged, clears its bit
 * and all later ones in *valid. */
static __attribute__((noinline)) uint64_t settle_quotes(sp_row_parser *parser, size_t at,
                                                        uint64_t quotes, csv_carry before,
                                                        uint64_t *valid, const sp_dialect *dialect)
{
    for (uint64_t judged = 0;;) {
        uint64_t inside = sp_running_xor(SP_SIMD_128, quotes) ^ before.inside;
        uint64_t doubtful = quotes & inside & ~((quotes & ~inside) << 1 | before.closed | judged);
        if (doubtful == 0)
            return quotes;
        uint64_t first = doubtful & -doubtful;
        size_t quote = at + (size_t)__builtin_ctzll(first);
        quote_role it = judge(parser, quote, dialect);
        if (it == AMBIGUOUS)
            sp_row_parser_fault(parser, quote, ambiguous_quote);
        if (it == AMBIGUOUS || it == UNKNOWN_YET) {
            *valid &= first - 1;
            return quotes & *valid;
        }
        judged |= first;
        quotes &= it == LITERAL ? ~first : UINT64_MAX;
    }
}

/* How far a scan has come. marks[0] is the offset -1, so that the first field follows a mark too.
 */
typedef struct csv_scan {
    size_t at;
    csv_carry carry;
    size_t marks;
    size_t ends; /* the entries in parser->ends, each the index of the mark that ends a row */
    bool stopped;
} csv_scan;

const sp_dialect sp_rfc_4180 = {SPILL_FORMAT_CSV, ',', .quotes = SPILL_QUOTES_ALWAYS};

const char sp_csv_never_closed[] = "a quote opens here, and is never closed";
const char sp_csv_text_after_quote[] =
    "a quoted field opens here, and is not closed before a separator or a line end; a quote "
    "within one must be doubled. If a backslash escapes it instead, use --escape '\\'; if quotes "
    "mean nothing in this file, use --quotes never (in a script, escape= or quotes=)";

/* The most marks that a scan may have before it takes another step. */
static size_t room_for_marks(const sp_row_parser *parser)
{
    return parser->marks.capacity_bytes / sizeof(uint32_t) - MARKS_SPARE;
}

SP_INLINE bool has_room(const csv_scan *it, size_t room)
{
    return it->marks < room && it->ends < SP_BATCH_ROWS - SP_SCAN_STEP - 1;
}

/* What the vectors find in one step. */
typedef struct csv_masks {
    uint64_t quotes;
    uint64_t inside; /* if the step starts outside quotes, and each of them opens or closes */
    uint64_t ends;
    uint64_t breaks; /* the separators and the line ends */
} csv_masks;

/* valid has the bytes of each step that are within the text. */
SP_INLINE void find_masks(sp_simd width, const char *data, size_t steps, uint64_t valid,
                          const sp_dialect *dialect, csv_masks *masks)
{
    const char separator = dialect->separator;
    const uint64_t quoting = dialect->quotes != SPILL_QUOTES_NEVER ? valid : 0;
    for (size_t i = 0; i < steps; i++, data += SP_SCAN_STEP) {
        uint64_t quotes = sp_mask_of(width, data, '"', '"') & quoting;
        uint64_t ends = sp_mask_of(width, data, '\n', '\r');
        masks[i] = (csv_masks){quotes, sp_running_xor(width, quotes), ends,
                               sp_mask_of(width, data, separator, separator) | ends};
    }
}

/* Marks the fields in so many steps, or in fewer if it must stop. */
SP_INLINE csv_scan scan_steps(sp_simd width, sp_row_parser *parser, csv_scan it, size_t steps,
                              uint64_t valid, const sp_dialect *dialect)
{
    csv_masks masks[SP_SCAN_STEPS_AT_ONCE];
    find_masks(width, parser->text + it.at, steps, valid, dialect, masks);
    const uint64_t trusting = dialect->quotes == SPILL_QUOTES_ALWAYS ? UINT64_MAX : 0;
    const size_t room = room_for_marks(parser);
    const bool is_sparse = sp_is_sparse(it.marks, it.at);
    uint32_t *marks = parser->marks.data;
    for (const csv_masks *step = masks; step < masks + steps && has_room(&it, room);
         step++, it.at += SP_SCAN_STEP) {
        uint64_t quotes = step->quotes, ends = step->ends, breaks = step->breaks;
        uint64_t inside = step->inside ^ it.carry.inside, kept = valid;
        uint64_t after_close = (quotes & ~inside) << 1 | it.carry.closed;
        uint64_t starts = (breaks << 1 | it.carry.ended) & trusting;
        if (SP_RARELY((quotes & inside & ~(after_close | starts)) |
                      (after_close & ~(quotes | breaks) & valid))) {
            uint64_t left = valid;
            quotes = settle_quotes(parser, it.at, quotes, it.carry, &left, dialect);
            inside = sp_running_xor(width, quotes) ^ it.carry.inside;
            uint64_t wrong =
                ((quotes & ~inside) << 1 | it.carry.closed) & ~(quotes | breaks) & left;
            parser->fault = wrong != 0 ? sp_csv_text_after_quote : parser->fault;
            left &= (wrong & -wrong) - 1;
            it.stopped = left != valid;
            steps = it.stopped ? 0 : steps;
            kept = left;
        }
        it.carry =
            (csv_carry){(uint64_t)((int64_t)inside >> 63), (quotes & ~inside) >> 63, breaks >> 63};

        breaks &= ~inside & kept;
        ends &= breaks;
        uint32_t *end = parser->ends + it.ends;
        it.ends += (size_t)__builtin_popcountll(ends);
        do {
#pragma GCC unroll 2
            for (size_t i = 0; i < 2; i++, ends &= ends - 1)
                *end++ = (uint32_t)it.marks +
                         (uint32_t)__builtin_popcountll(breaks & ~ends & (ends - 1));
        } while (ends != 0);
        it.marks += sp_list_mask(width, breaks, it.at, marks + it.marks, is_sparse);
    }
    return it;
}

SP_INLINE csv_scan scan_blocks(sp_simd width, sp_row_parser *parser, csv_scan it,
                               const sp_dialect *dialect)
{
    while (it.at < parser->bytes && !it.stopped && has_room(&it, room_for_marks(parser))) {
        size_t left = parser->bytes - it.at;
        it = left < SP_SCAN_STEP
                 ? scan_steps(width, parser, it, 1, (1ULL << left) - 1, dialect)
                 : scan_steps(width, parser, it, sp_min(left / SP_SCAN_STEP, SP_SCAN_STEPS_AT_ONCE),
                              UINT64_MAX, dialect);
    }
    return it;
}

static csv_scan scan_masks(sp_row_parser *parser, csv_scan it, const sp_dialect *dialect);
SP_SCANNER(csv_scan, scan_masks, scan_blocks,
           (sp_row_parser * parser, csv_scan it, const sp_dialect *dialect), parser, it, dialect)

static spill_str from(spill_str text, size_t at)
{
    return sp_substring(text, at, text.len);
}

/* If there is an escape at this offset, returns how many of the bytes after it become text. One
 * before an ordinary character is itself ordinary, as in \N or C:\temp. */
static size_t escaped_bytes(spill_str text, size_t at, const sp_dialect *dialect)
{
    if (dialect->escape == 0 || text.ptr[at] != dialect->escape || at + 1 == text.len)
        return 0;
    char next = text.ptr[at + 1];
    return sp_starts_with(from(text, at + 1), sp_str("\r\n"))
               ? 2
               : next == dialect->escape || next == dialect->separator || next == '"' ||
                     is_line_end(next);
}

/* As closing_quote, but passes over the quotes that are escaped. */
static size_t closing_quote_in(const sp_dialect *dialect, spill_str text, size_t at)
{
    if (dialect->escape == 0)
        return closing_quote(text, at);
    while (at < text.len && (text.ptr[at] != '"' || (at + 1 < text.len && text.ptr[at + 1] == '"')))
        at += 1 + (text.ptr[at] == '"' ? 1 : escaped_bytes(text, at, dialect));
    return at;
}

/* Moves it->at from the start of a field to its end. Returns false if it cannot get there. */
static bool pass_field(sp_row_parser *parser, csv_scan *it, bool starts_row,
                       const sp_dialect *dialect)
{
    spill_str text = {parser->text, parser->bytes};
    size_t at = it->at;
    bool is_comment =
        starts_row && dialect->comment.len > 0 && sp_starts_with(from(text, at), dialect->comment);
    at += dialect->spaced && !starts_row && text.ptr[at] == ' ';
    quote_role role = is_comment || at == text.len || text.ptr[at] != '"'
                          ? LITERAL
                          : judge_leading(parser, at, dialect);
    if (role == AMBIGUOUS)
        sp_row_parser_fault(parser, at, ambiguous_quote);
    if (role == AMBIGUOUS || role == UNKNOWN_YET)
        return false;
    if (role == OPENS) {
        at = closing_quote_in(dialect, text, at + 1);
        it->carry.inside = at == text.len ? UINT64_MAX : 0;
        at += at < text.len;
    }
    size_t after_quote = at;
    while (at < text.len && !is_line_end(text.ptr[at]) &&
           (is_comment || !sp_at_separator(dialect, from(text, at))))
        at += 1 + (is_comment ? 0 : escaped_bytes(text, at, dialect));
    it->at = at;
    if (role == OPENS && at > after_quote && (at < text.len || parser->at_end))
        parser->fault = sp_csv_text_after_quote;
    return parser->fault == NULL;
}

static csv_scan scan_fields(sp_row_parser *parser, csv_scan it, const sp_dialect *dialect)
{
    uint32_t *marks = parser->marks.data;
    while (it.at < parser->bytes && has_room(&it, room_for_marks(parser))) {
        bool starts_row = it.marks == 1 || is_line_end(parser->text[marks[it.marks - 1]]);
        it.stopped = !pass_field(parser, &it, starts_row, dialect);
        if (it.stopped || it.at == parser->bytes)
            break;
        bool ends_row = is_line_end(parser->text[it.at]);
        if (ends_row)
            parser->ends[it.ends++] = (uint32_t)it.marks;
        marks[it.marks++] = (uint32_t)it.at;
        it.at += 1 + (ends_row ? 0 : dialect->separator_rest.len);
    }
    return it;
}

static bool fits_masks(const sp_dialect *dialect)
{
    return sp_csv_is_standard(dialect) && dialect->comment.len == 0;
}

static const char too_wide[] = "the row has more than the limit of 100,000 fields";

/* Makes the rows and their parts from the marks, and leaves out empty lines. */
static void list_rows(sp_row_parser *parser, size_t ends)
{
    const uint32_t *marks = parser->marks.data;
    const size_t last_start = parser->last_start;
    const char *text = parser->text;
    size_t count = 0;
    uint32_t start = 0;
    for (uint32_t i = 0, first = 0; i < ends && start <= last_start; i++) {
        uint32_t last = parser->ends[i];
        uint32_t end = marks[last];
        if (SP_RARELY(last - first > SP_COLUMNS_MAX)) {
            sp_row_parser_fault(parser, start, too_wide);
            break;
        }
        parser->rows[count] = (spill_str){text + start, end - start};
        parser->parts[count] = (sp_parts){marks + first, start, (last - first) & INT32_MAX, false};
        count += end > start;
        start = end + 1;
        first = last;
    }
    parser->count = count;
    parser->used = sp_min(start, parser->bytes);
}

bool sp_csv_parse(sp_env *env, sp_row_parser *parser, const sp_dialect *dialect)
{
    csv_scan it = {.carry.ended = 1, .marks = 1};
    size_t wanted = sp_min(parser->bytes, sp_min(env->shared->block_bytes / 4, MARKS_USUAL));
    do {
        wanted = sp_max(wanted, 2 * it.marks);
        if (!sp_buffer_reserve(env, &parser->marks, (wanted + MARKS_SPARE) * sizeof(uint32_t)))
            return false;
        it = (fits_masks(dialect) ? scan_masks : scan_fields)(parser, it, dialect);
        parser->marks.bytes = it.marks * sizeof(uint32_t);
    } while (it.ends <= parser->ends_wanted && it.at < parser->bytes && !it.stopped &&
             it.marks <= SP_COLUMNS_MAX);

    uint32_t *marks = parser->marks.data;
    marks[0] = UINT32_MAX;
    size_t field_start = (uint32_t)(marks[it.marks - 1] + 1);
    if (parser->fault == sp_csv_text_after_quote) {
        parser->fault_at = field_start;
    } else if (it.ends == 0 && it.marks > SP_COLUMNS_MAX) {
        sp_row_parser_fault(parser, 0, too_wide);
    } else if (parser->at_end && it.at >= parser->bytes && !it.stopped) {
        if (it.carry.inside != 0) {
            sp_row_parser_fault(parser, field_start, sp_csv_never_closed);
        } else {
            marks[it.marks] = (uint32_t)parser->bytes;
            parser->ends[it.ends++] = (uint32_t)it.marks;
        }
    }
    list_rows(parser, it.ends);
    sp_drop_comments(parser, dialect);
    parser->is_refusal = parser->fault == too_wide || parser->fault == ambiguous_quote;
    return true;
}

bool sp_csv_is_outside_quotes(spill_str text, const sp_dialect *dialect)
{
    if (!fits_masks(dialect))
        return false;
    if (dialect->quotes != SPILL_QUOTES_ALWAYS)
        return dialect->quotes == SPILL_QUOTES_NEVER;
    size_t close = closing_quote(text, 0);
    return close < text.len && !ends_field(text, close + 1, dialect->separator);
}

bool sp_csv_has_trailing_separator(const sp_dialect *dialect, const char *row, sp_parts parts,
                                   size_t width)
{
    return parts.count == width + 1 &&
           sp_trim(sp_csv_field_in(dialect, row, parts, width)).len == 0;
}

static spill_str without_space(spill_str field, const sp_dialect *dialect)
{
    return from(field, dialect->spaced && field.len > 0 && *field.ptr == ' ');
}

static bool has_byte(spill_str text, char byte)
{
    return byte != 0 && memchr(text.ptr, byte, text.len) != NULL;
}

spill_str sp_csv_unquote(spill_str field, const sp_dialect *dialect, bool *escaped)
{
    field = without_space(field, dialect);
    *escaped = has_byte(field, dialect->escape);
    if (field.len < 2 || *field.ptr != '"' || dialect->quotes == SPILL_QUOTES_NEVER)
        return field;
    spill_str inner = sp_substring(field, 1, field.len - 1);
    if (inner.len < SP_SCAN_STEP &&
        (sp_scan_mask(inner.ptr, '"', '"') & ((2ULL << inner.len) - 1)) == 1ULL << inner.len)
        return inner;
    if (closing_quote_in(dialect, field, 1) != field.len - 1)
        return field;
    *escaped |= has_byte(inner, '"');
    return inner;
}

spill_str sp_csv_unescape(spill_str field, const sp_dialect *dialect, char *room)
{
    bool escaped;
    spill_str text = sp_csv_unquote(field, dialect, &escaped);
    bool is_quoted = text.len < without_space(field, dialect).len;
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        i += (is_quoted && text.ptr[i] == '"') || escaped_bytes(text, i, dialect) > 0;
        room[len++] = text.ptr[i];
    }
    return (spill_str){room, len};
}
