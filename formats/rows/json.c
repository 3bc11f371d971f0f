/* formats/rows/json.c: the grammar is checked for many tokens at once, by masks of their first
 * bytes. Only brackets are followed one by one, to learn which tokens are directly in an object.
 * Two rules then suffice: a value comes after exactly those tokens that call for one, and a colon
 * comes second after exactly those that call for a key.
 *
 *     tokens         { " : [ 1 , 2 ] , " : t }
 *     in object      1 1 1 0 0 0 0 1 1 1 1 1
 *     before value   1 0 1 1 0 1 0 0 1 0 1 0
 *     before key     1 0 0 0 0 0 0 0 1 0 0 0
 *
 * This only tells whether a row is right. formats/rows/json_fault.h says why one is not.
 */
#include "formats/rows/json.h"

#include <assert.h>

#include "formats/rows/json_fault.h"
#include "formats/rows/json_scalar.h"
#include "formats/rows/json_value.h"
#include "formats/rows/tokenizer.h"
#include "formats/text/scan.h"
#include "formats/text/utf8.h"

SP_INLINE size_t skip_space(const sp_row_parser *parser, size_t at)
{
    while (at < parser->bytes && sp_json_is_space(parser->text[at]))
        at++;
    return at;
}

/* Returns the offset after the brace that closes the one at `at`, or SIZE_MAX if there is none. */
SP_INLINE size_t match_brace(sp_simd width, const sp_row_parser *parser, size_t at)
{
    size_t depth = 0;
    for (uint64_t inside = 0, escaped = 0; at < parser->bytes; at += SP_SCAN_STEP) {
        const char *data = parser->text + at;
        uint64_t is_pending = 0;
        for (uint64_t left = sp_mask_of(width, data, '\\', '\\') & ~escaped; SP_RARELY(left != 0);
             left &= (left - 1) & ~escaped) {
            escaped |= (left & -left) << 1;
            is_pending = (left & -left) >> 63;
        }
        inside ^= sp_running_xor(width, sp_mask_of(width, data, '"', '"') & ~escaped);
        uint64_t opens = sp_mask_of(width, data, '{', '{');
        uint64_t braces = (opens | sp_mask_of(width, data, '}', '}')) & ~(inside | escaped);
        for (; braces != 0; braces &= braces - 1) {
            size_t next = (size_t)__builtin_ctzll(braces);
            depth += 2 * (opens >> next & 1) - 1;
            if (depth == 0)
                return at + next < parser->bytes ? at + next + 1 : SIZE_MAX;
        }
        inside = (uint64_t)((int64_t)inside >> 63);
        escaped = is_pending;
    }
    return SIZE_MAX;
}

static size_t skip_brackets(const sp_row_parser *parser, size_t at);
SP_SCANNER(size_t, skip_brackets, match_brace, (const sp_row_parser *parser, size_t at), parser, at)

bool sp_json_is_lines(const sp_row_parser *parser)
{
    bool any = false;
    for (const spill_str *line = parser->rows; line < parser->rows + parser->count; line++) {
        spill_str object = sp_trim(*line);
        size_t start = (size_t)(object.ptr - parser->text);
        const char *brace = memchr(object.ptr, '{', object.len);
        if (object.len > 0 &&
            (brace == NULL || memchr(object.ptr, '"', (size_t)(brace - object.ptr)) != NULL ||
             skip_brackets(parser, start) != start + object.len))
            return false;
        any |= object.len > 0;
    }
    return any;
}

/* A row's boundary is its opening brace, so it does not depend on where a read happens to end. */
void sp_json_split_sequence(sp_row_parser *parser)
{
    while ((parser->used = skip_space(parser, parser->used)) < parser->bytes &&
           parser->count < SP_BATCH_ROWS && parser->used <= parser->last_start) {
        size_t start = parser->used;
        if (parser->text[start] != '{') {
            sp_row_parser_fault(parser, start, "each row must be a JSON object");
            return;
        }
        size_t end = skip_brackets(parser, start);
        if (end == SIZE_MAX) {
            if (parser->at_end)
                sp_row_parser_fault(parser, start, "the file ends before this object is closed");
            return;
        }
        parser->starts[parser->count] = (uint32_t)start;
        parser->rows[parser->count++] = (spill_str){parser->text + start, end - start};
        parser->used = end;
    }
}

void sp_json_split_elements(sp_row_parser *parser)
{
    while (parser->count < SP_BATCH_ROWS && parser->used <= parser->last_start) {
        size_t start = skip_space(parser, parser->used);
        if (start < parser->bytes && parser->text[start] != '{') {
            sp_row_parser_fault(parser, start, "each element of the array must be a JSON object");
            return;
        }
        size_t end = skip_brackets(parser, start);
        size_t mark = skip_space(parser, end);
        if (mark >= parser->bytes) {
            if (parser->at_end)
                sp_row_parser_fault(parser, start,
                                    "the file ends before this element or the array is closed");
            return;
        }
        bool is_last = parser->text[mark] == ']';
        size_t next = is_last ? skip_space(parser, mark + 1) : mark + 1;
        if (is_last ? next < parser->bytes : parser->text[mark] != ',') {
            sp_row_parser_fault(parser, is_last ? next : mark,
                                is_last ? "there is text after the array"
                                        : "expected \",\" or \"]\"");
            return;
        }
        if (is_last && !parser->at_end)
            return;
        parser->starts[parser->count] = (uint32_t)parser->used;
        parser->rows[parser->count++] = (spill_str){parser->text + start, end - start};
        /* After the closing bracket, used is one more than the text's length. That tells the reader
         * that the array was closed, and not cut short. */
        parser->used = next + is_last;
        if (is_last)
            return;
    }
}

/* Each step looks at 64 tokens. It checks this many, as a rule may look two tokens ahead. */
enum { TOKENS_AT_ONCE = SP_SCAN_STEP - 2 };

/* The tokens of a row, and the indexes of those that are brackets and still open. */
typedef struct nesting {
    uint32_t *marks;
    const char *initials;
    uint32_t *outermost, *next;
} nesting;

/* Follows the brackets of the step that starts at token `at`, and links each member whose value has
 * brackets. Adds to *in_object the brackets that close such a value. Returns the brackets from the
 * first that closes the row or is too deep. */
SP_INLINE uint64_t follow_brackets(nesting *in, size_t at, uint64_t brackets, uint64_t opens,
                                   uint64_t *in_object)
{
    for (; brackets != 0; brackets &= brackets - 1) {
        size_t token = at + (size_t)__builtin_ctzll(brackets);
        uint64_t bit = brackets & -brackets;
        if ((opens & bit) != 0) {
            if (SP_RARELY(in->next == in->outermost + SP_JSON_DEPTH_MAX))
                break;
            *in->next++ = (uint32_t)token;
            continue;
        }
        if (--in->next == in->outermost)
            break;
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the first token opens.
        size_t before = *in->next - 1;
        if (in->initials[before] == ':') {
            in->marks[before] = ~(uint32_t)(token + 1);
            *in_object |= bit;
        }
    }
    return brackets;
}

/* Extends each of the starts over the tokens after it, up to the next bracket. */
SP_INLINE uint64_t up_to_brackets(uint64_t starts, uint64_t brackets)
{
    uint64_t runs = ~brackets | starts;
    return (runs & ~(runs + starts)) | starts;
}

SP_INLINE bool are_words(const char *text, const uint32_t *marks, uint64_t words)
{
    for (; words != 0; words &= words - 1) {
        const uint32_t *mark = marks + __builtin_ctzll(words);
        const char *end = sp_json_skip_scalar(text + *mark);
        if (SP_RARELY(end != text + mark[1]) && (end == NULL || !sp_json_is_space(*end)))
            return false;
    }
    return true;
}

/* Returns the number of tokens in the object that starts with the first, or 0 if it is wrong. */
SP_INLINE size_t check_object(sp_simd width, const char *text, nesting in)
{
    const uint64_t at_once = (UINT64_C(1) << TOKENS_AT_ONCE) - 1;
    uint64_t was_in_object = 0;
    for (size_t at = 0;; at += TOKENS_AT_ONCE) {
        const char *step = in.initials + at;
        uint64_t in_object = sp_mask_of(width, step, '{', '{');
        uint64_t opens = in_object | sp_mask_of(width, step, '[', '[');
        uint64_t object_ends = sp_mask_of(width, step, '}', '}');
        uint64_t closes = object_ends | sp_mask_of(width, step, ']', ']');
        uint64_t colons = sp_mask_of(width, step, ':', ':');
        uint64_t commas = sp_mask_of(width, step, ',', ',');
        uint64_t strings = sp_mask_of(width, step, '"', '"');
        uint64_t numbers =
            sp_mask_between(width, step, '0', '9') | sp_mask_of(width, step, '-', '-');
        uint64_t values = ~(closes | colons | commas);

        uint64_t brackets = opens | closes;
        uint64_t left = follow_brackets(&in, at, brackets & at_once, opens, &in_object);
        uint64_t last = left & -left, before_last = last - 1, own = before_last & at_once;
        in_object = up_to_brackets(in_object | (was_in_object & ~brackets), brackets);

        uint64_t before_value = colons | commas | (opens & ~(closes >> 1));
        uint64_t before_key = before_value & ~colons & in_object;
        uint64_t wrong = (before_value ^ values >> 1) | (before_key ^ (colons & before_last) >> 2) |
                         (before_key & ~(strings >> 1));
        uint64_t mismatched = (closes & (in_object << 1 | was_in_object)) ^ object_ends;
        if (SP_RARELY(((wrong & own) | (mismatched & (own | last)) | (last & opens)) != 0 ||
                      !are_words(text, in.marks + at, values & ~(opens | strings | numbers) & own)))
            return 0;
        if (last != 0)
            return at + (size_t)__builtin_ctzll(last) + 1;
        was_in_object = in_object >> (TOKENS_AT_ONCE - 1) & 1;
    }
}

/* A sound row that has fewer tokens than a step. */
typedef struct sound_row {
    const char *initials;
    const uint32_t *marks;
    uint64_t scalars; /* its values that have no brackets */
    uint64_t links;
} sound_row;

/* own has the row's tokens. */
SP_INLINE sound_row describe_row(sp_simd width, nesting in, uint64_t own)
{
    const char *step = in.initials;
    uint64_t opens = sp_mask_of(width, step, '{', '[');
    uint64_t closes = sp_mask_of(width, step, '}', ']');
    uint64_t colons = sp_mask_of(width, step, ':', ':');
    uint64_t commas = sp_mask_of(width, step, ',', ',');
    return (sound_row){step, in.marks, own & ~(opens | closes | commas | colons | colons >> 1),
                       own & colons & opens >> 1};
}

/* Gives a row the links of an earlier one, if their tokens differ only in sound scalars. */
SP_INLINE bool copy_links(sp_simd width, const char *text, nesting in, uint64_t own,
                          const sound_row *earlier)
{
    const char *step = in.initials;
    uint64_t checked =
        sp_mask_among(width, step, '"', '-', '"', '-') | sp_mask_between(width, step, '0', '9');
    if ((own & ~(sp_mask_same(width, step, earlier->initials) | earlier->scalars)) != 0 ||
        !are_words(text, in.marks, earlier->scalars & ~checked))
        return false;
    for (uint64_t links = earlier->links; links != 0; links &= links - 1)
        in.marks[__builtin_ctzll(links)] = earlier->marks[__builtin_ctzll(links)];
    return true;
}

/* As check_object, for a line. Most short lines are built like the last one that had as many
 * tokens, and to compare the two takes half as long. by_count has those, until a line is wrong. */
SP_INLINE size_t check_line(sp_simd width, const char *text, nesting in, sound_row *by_count)
{
    uint64_t ends = sp_mask_among(width, in.initials, '\n', '\r', '\n', '\r');
    uint64_t own = ~ends & (ends - 1);
    size_t count = (size_t)__builtin_popcountll(own);
    if (ends != 0) {
        sound_row *earlier = &by_count[count];
        if (earlier->initials != NULL && copy_links(width, text, in, own, earlier))
            return count;
        *earlier = describe_row(width, in, own);
    }
    return check_object(width, text, in);
}

/* Makes the parts of a row, and moves past its tokens. */
SP_INLINE sp_parts take_parts(nesting *in, size_t count, spill_str row, size_t origin,
                              bool has_escapes)
{
    bool escaped = has_escapes && memchr(row.ptr, '\\', row.len) != NULL;
    sp_parts parts = {in->marks, (uint32_t)origin, count & INT32_MAX, escaped};
    in->marks += count;
    in->initials += count;
    return parts;
}

/* Makes rows of the lines, up to the first that is wrong. Returns their number. */
SP_INLINE size_t check_lines(sp_simd width, sp_row_parser *parser, bool has_escapes)
{
    uint32_t opened[SP_JSON_DEPTH_MAX];
    nesting in = {parser->marks.data, parser->initials.data, opened, opened};
    sound_row by_count[SP_SCAN_STEP] = {{0}};
    const char *text = parser->text;
    size_t rows = 0, start = 0;
    while (rows < SP_BATCH_ROWS && start <= parser->last_start) {
        size_t count = *in.initials == '{' ? check_line(width, text, in, by_count) : 0;
        size_t is_pair = in.initials[count] == '\r';
        size_t end = in.marks[count];
        if (SP_RARELY(in.initials[count] != '\n') &&
            (!is_pair || in.marks[count + 1] != end + 1 || in.initials[count + 1] != '\n'))
            break;
        if (count > 0) {
            spill_str row = parser->rows[rows] = (spill_str){text + start, end - start};
            parser->parts[rows++] = take_parts(&in, count, row, start, has_escapes);
        }
        in.marks += 1 + is_pair;
        in.initials += 1 + is_pair;
        start = end + 1 + is_pair;
    }
    parser->used = start;
    return rows;
}

static size_t keep_lines(sp_row_parser *parser, bool has_escapes);
SP_SCANNER(size_t, keep_lines, check_lines, (sp_row_parser * parser, bool has_escapes), parser,
           has_escapes)

static size_t offset_of(const sp_row_parser *parser, const char *at)
{
    return (size_t)(at - parser->text);
}

static bool is_blank(const char *at, const char *end)
{
    while (at < end && sp_json_is_space(*at))
        at++;
    return at == end;
}

/* Sets the fault of a row, and leaves it and those after it for the next parse. */
static void reject_from(sp_row_parser *parser, size_t row)
{
    sp_json_fault fault = sp_json_fault_of(parser->rows[row]);
    assert(fault.cause != NULL);
    sp_row_parser_fault(parser, offset_of(parser, fault.at), fault.cause);
    parser->is_refusal = fault.cause == sp_json_too_deep;
    parser->used = row > 0 ? parser->starts[row] : 0;
}

/* Checks the rows against the tokens of text, and returns how many are kept. */
SP_INLINE size_t check_rows(sp_simd width, sp_row_parser *parser, spill_str text, bool has_escapes)
{
    uint32_t opened[SP_JSON_DEPTH_MAX];
    nesting in = {parser->marks.data, parser->initials.data, opened, opened};
    size_t kept = 0;
    for (size_t i = 0, rows = parser->count; i < rows; i++) {
        spill_str row = parser->rows[i];
        const char *end = row.ptr + row.len;
        size_t origin = (size_t)(row.ptr - text.ptr);
        for (; *in.marks < origin; in.marks++)
            in.initials++;
        size_t count = *in.initials == '{' && *in.marks - origin < row.len
                           ? check_object(width, text.ptr, in)
                           : 0;
        const char *after = count > 0 ? text.ptr + in.marks[count - 1] + 1 : row.ptr;
        if (SP_RARELY(after != end) && (after > end || !is_blank(after, end))) {
            reject_from(parser, i);
            break;
        }
        if (count > 0) {
            parser->rows[kept] = row;
            parser->parts[kept++] = take_parts(&in, count, row, origin, has_escapes);
        }
    }
    return kept;
}

static size_t keep_rows(sp_row_parser *parser, spill_str text, bool has_escapes);
SP_SCANNER(size_t, keep_rows, check_rows,
           (sp_row_parser * parser, spill_str text, bool has_escapes), parser, text, has_escapes)

bool sp_json_parse(sp_env *env, sp_row_parser *parser)
{
    if (parser->count == 0)
        return true;
    spill_str last = parser->rows[parser->count - 1];
    spill_str text = {parser->rows->ptr, (size_t)(last.ptr + last.len - parser->rows->ptr)};
    /* A row that goes on after this is wrong, and the brace stops the reading of any number. */
    const char *brace = memrchr(text.ptr, '}', text.len);
    text.len = brace != NULL ? (size_t)(brace + 1 - text.ptr) : 0;
    bool has_escapes;
    if (!sp_tokenize(env, parser, text, false, &has_escapes))
        return false;
    parser->count = keep_rows(parser, text, has_escapes);
    return true;
}

bool sp_json_parse_lines(sp_env *env, sp_row_parser *parser)
{
    const char *last = memrchr(parser->text, '\n', parser->bytes);
    if (last != NULL) {
        bool has_escapes;
        if (!sp_tokenize(env, parser, (spill_str){parser->text, offset_of(parser, last) + 1}, true,
                         &has_escapes))
            return false;
        parser->count = keep_lines(parser, has_escapes);
    }
    if (parser->used > 0)
        return true;
    /* The first line is wrong, or has no LF. */
    sp_split_at_line_ends(parser);
    return sp_json_parse(env, parser);
}

bool sp_json_parse_elements(sp_env *env, sp_row_parser *parser)
{
    if (!sp_json_parse(env, parser))
        return false;
    bool changed = false;
    for (spill_str *row = parser->rows; row < parser->rows + parser->count; row++) {
        if (memchr(row->ptr, '\n', row->len) == NULL && memchr(row->ptr, '\r', row->len) == NULL)
            continue;
        char *text = parser->text + offset_of(parser, row->ptr);
        size_t lines = sp_scan_count_lines(*row, &(bool){false});
        size_t len = sp_json_compact(*row, text).len;
        memset(text + len, ' ', row->len - len);
        /* The line ends move behind the row, so that later rows keep their line numbers. */
        memset(text + len, '\n', lines);
        row->len = len;
        changed = true;
    }
    return !changed || sp_json_parse(env, parser);
}
