#include "formats/rows/json.h"

#include <ctype.h>

#include "formats/rows/json_value.h"
#include "formats/rows/tokenizer.h"
#include "formats/text/scan.h"
#include "formats/text/utf8.h"

static const char not_an_object[] =
    "a row must be a JSON object; for an array of them, use --format json (in a script, sc.json)";

static const char too_deep[] = "the nesting is deeper than the limit of 1,024 levels";

static size_t skip_space(const sp_row_parser *parser, size_t at)
{
    while (at < parser->bytes && sp_json_is_space(parser->text[at]))
        at++;
    return at;
}

/* Returns the offset after the brace that closes the one at `at`, or SIZE_MAX if there is none. */
static size_t skip_brackets(const sp_row_parser *parser, size_t at)
{
    size_t depth = 0;
    bool quoted = false;
    for (size_t block = at; block < parser->bytes; block += SP_SCAN_STEP) {
        const char *data = parser->text + block;
        uint64_t found = sp_scan_mask(data, '"', '\\') | sp_scan_mask(data, '{', '}');
        for (; found != 0; found &= found - 1) {
            size_t json_state = block + (size_t)__builtin_ctzll(found);
            if (json_state < at || json_state >= parser->bytes)
                continue;
            char byte = parser->text[json_state];
            at = json_state + 1 + (byte == '\\');
            quoted ^= byte == '"';
            depth += (size_t)(!quoted && byte == '{') - (size_t)(!quoted && byte == '}');
            if (depth == 0)
                return at;
        }
    }
    return SIZE_MAX;
}

bool sp_json_is_lines(const sp_row_parser *parser)
{
    bool any = false;
    for (const spill_str *line = parser->rows; line < parser->rows + parser->count; line++) {
        spill_str object = sp_trim(*line);
        size_t start = (size_t)(object.ptr - parser->text);
        if (object.len > 0 && skip_brackets(parser, start) != start + object.len)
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
        size_t json_state = is_last ? skip_space(parser, mark + 1) : mark + 1;
        if (is_last ? json_state < parser->bytes : parser->text[mark] != ',') {
            sp_row_parser_fault(parser, is_last ? json_state : mark,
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
        parser->used = json_state + is_last;
        if (is_last)
            return;
    }
}

SP_INLINE const char *skip_digits(const char *at)
{
    for (;; at += 8) {
        uint64_t word = sp_load64(at) ^ 0x3030303030303030;
        uint64_t others =
            (((word & 0x7F7F7F7F7F7F7F7F) + 0x7676767676767676) | word) & 0x8080808080808080;
        if (others != 0)
            return at + __builtin_ctzll(others) / 8;
    }
}

/* JSON has no words for numbers that are not finite, but Python and Spark write these. */
static const char *skip_non_finite(const char *at)
{
    return memcmp(at, "NaN", 3) == 0 ? at + 3 : memcmp(at, "Infinity", 8) == 0 ? at + 8 : NULL;
}

/* The end of the number or word at `at`, or NULL. The row ends with a brace, which stops this. */
SP_INLINE const char *skip_scalar(const char *at)
{
    if (*at > '9') {
        uint32_t word = sp_load32(at);
        bool is_false = (word == sp_load32("fals")) & (at[4] == 'e');
        bool is_other = word == sp_load32("true") || word == sp_load32("null");
        return is_false || is_other ? at + 4 + is_false : skip_non_finite(at);
    }
    at += *at == '-';
    const char *end = skip_digits(at);
    if ((end == at) | ((*at == '0') & (end > at + 1)))
        return skip_non_finite(at);
    if (*end == '.') {
        at = end + 1;
        if ((end = skip_digits(at)) == at)
            return NULL;
    }
    if (SP_RARELY((*end | 0x20) == 'e')) {
        at = end + 1 + (end[1] == '+' || end[1] == '-');
        return (end = skip_digits(at)) > at ? end : NULL;
    }
    return end;
}

/* One row's tokens being checked. */
typedef struct row_tokens {
    const char *text;
    uint32_t *tokens;
    uint32_t end; /* the offset of the brace that ends the row */
    uint32_t at;
} row_tokens;

/* The position of a check in a row's tokens. It never moves past the row's last brace. */
typedef struct nesting {
    uint32_t at;
    uint32_t colon; /* the index of the current member's colon, or IN_ARRAY */
    size_t depth;
    uint32_t *outer; /* a stack of `colon` for the enclosing objects and arrays */
    const char *fault;
} nesting;

enum { IN_ARRAY = 0 };

typedef enum json_state { VALUE, KEY, CLOSE, STOP } json_state;

SP_INLINE json_state stop(nesting *in, const char *fault)
{
    in->fault = fault;
    return STOP;
}

SP_INLINE json_state pass_value(row_tokens it, nesting *in)
{
    char first = it.text[it.tokens[in->at]];
    if (first == '"') {
        in->at++;
        return CLOSE;
    }
    /* In ASCII, '[' | 0x20 is '{', and each closing bracket is its opening one plus 2. */
    if ((first | 0x20) != '{') {
        const char *after = skip_scalar(it.text + it.tokens[in->at]);
        if (SP_RARELY(after != it.text + it.tokens[in->at + 1]) &&
            (after == NULL || !sp_json_is_space(*after)))
            return stop(in, "expected a JSON value");
        in->at++;
        return CLOSE;
    }
    if (SP_RARELY(in->depth == SP_JSON_DEPTH_MAX))
        return stop(in, too_deep);
    if (it.text[it.tokens[++in->at]] == first + 2) {
        in->at++;
        return CLOSE;
    }
    in->outer[in->depth++] = in->colon;
    in->colon = IN_ARRAY;
    return first == '{' ? KEY : VALUE;
}

/* Passes any closing brackets, and then a comma. */
SP_INLINE json_state pass_closers(row_tokens it, nesting *in)
{
    for (; in->depth > 0; in->colon = in->outer[--in->depth], in->at++) {
        if (SP_RARELY(it.tokens[in->at] > it.end))
            return stop(in, "the JSON object is not closed");
        char mark = it.text[it.tokens[in->at]];
        if (in->colon != IN_ARRAY)
            it.tokens[in->colon] = in->at;
        if (mark == ',') {
            in->at++;
            return in->colon != IN_ARRAY ? KEY : VALUE;
        }
        if (SP_RARELY(mark != (in->colon != IN_ARRAY ? '}' : ']')))
            return stop(in, "expected a comma or a closing bracket");
    }
    return STOP;
}

SP_INLINE json_state pass_key(row_tokens it, nesting *in)
{
    if (SP_RARELY(it.text[it.tokens[in->at]] != '"' || it.text[it.tokens[in->at + 1]] != ':'))
        return stop(in, "expected a key in double quotes, and a colon");
    in->colon = in->at + 1;
    in->at += 2;
    return VALUE;
}

/* Checks the grammar of one object. Returns NULL and leaves it->at just past the object, or returns
 * what is wrong with the token at it->at. */
static const char *check_object(row_tokens *it)
{
    uint32_t outer[SP_JSON_DEPTH_MAX];
    nesting in = {.outer = outer};
    const row_tokens row = *it;
    for (json_state step = VALUE; step != STOP;) {
        step = pass_value(row, &in);
        if (step == CLOSE)
            step = pass_closers(row, &in);
        if (step == KEY)
            step = pass_key(row, &in);
    }
    it->at = in.at;
    return in.fault;
}

/* The first escape that is wrong, from the backslash at `at`; or NULL. */
static const char *wrong_escape(const char *at, const char *end)
{
    for (; at != NULL; at = memchr(at + 2, '\\', (size_t)(end - at - 2))) {
        bool is_code = at[1] == 'u';
        for (size_t i = 2; is_code && i < 6; i++)
            is_code = isxdigit((unsigned char)at[i]);
        if (!is_code && (at[1] == '\0' || strchr("\"\\/bfnrt", at[1]) == NULL))
            return at;
    }
    return NULL;
}

static size_t offset_of(const sp_row_parser *parser, const char *at)
{
    return (size_t)(at - parser->text);
}

/* Leaves this row and those after it for the next parse. */
static void reject_from(sp_row_parser *parser, size_t row)
{
    parser->used = row > 0 ? parser->starts[row] : 0;
    parser->count = row;
}

static spill_str span_of(const sp_row_parser *parser)
{
    spill_str last = parser->rows[parser->count - 1];
    return (spill_str){parser->rows->ptr, (size_t)(last.ptr + last.len - parser->rows->ptr)};
}

/* Sets the fault if the row, which is not blank, is wrong. */
SP_INLINE void check_row(sp_row_parser *parser, row_tokens *it, spill_str row)
{
    const char *fault = NULL;
    it->at = 0;
    it->end = (uint32_t)(row.ptr + row.len - 1 - it->text);
    while (sp_json_is_space(it->text[it->end]))
        it->end--;
    if (it->text[*it->tokens] != '{')
        fault = not_an_object;
    else if (it->text[it->end] != '}')
        fault =
            "the line does not end with the \"}\" of its JSON object; objects that span lines are "
            "read by --format json (in a script, sc.json), if the file starts with one";
    else if ((fault = check_object(it)) == NULL && it->tokens[it->at] <= it->end)
        fault = "there is text after the JSON object";
    if (SP_RARELY(fault != NULL))
        sp_row_parser_fault(
            parser, offset_of(parser, it->text + sp_min(it->tokens[it->at], it->end)), fault);
    it->end = fault != NULL ? 0 : it->end;
}

/* How many rows to try after all of them could not be tokenized. simdjson does not say where a bad
 * string is. It is usually in a line that was cut short, and otherwise the rows are halved. */
static size_t rows_to_retry(const sp_row_parser *parser)
{
    for (size_t i = 0; i + 1 < parser->count; i++) {
        spill_str row = sp_trim(parser->rows[i]);
        if (row.len > 0 && row.ptr[row.len - 1] != '}')
            return sp_max(i, 1);
    }
    return parser->count / 2;
}

bool sp_json_parse(sp_env *env, sp_row_parser *parser)
{
    uint32_t *tokens = NULL;
    while (parser->count > 0 &&
           (tokens = sp_tokenize(env, &parser->tokenizer, span_of(parser))) == NULL) {
        if (!sp_ok(env))
            return false;
        if (parser->count == 1)
            sp_row_parser_fault(parser, offset_of(parser, parser->rows->ptr),
                                "a JSON string is not closed, or has a control character in it");
        reject_from(parser, rows_to_retry(parser));
    }
    if (parser->count == 0)
        return true;

    spill_str span = span_of(parser);
    const char *backslash = memchr(span.ptr, '\\', span.len);
    row_tokens it = {span.ptr, .tokens = tokens};
    size_t kept = 0;
    for (size_t i = 0; i < parser->count; i++) {
        spill_str row = parser->rows[i];
        uint32_t origin = (uint32_t)(row.ptr - span.ptr);
        const char *end = row.ptr + row.len;
        while (*it.tokens < origin)
            it.tokens++;
        if (*it.tokens >= origin + row.len)
            continue;
        check_row(parser, &it, row);
        bool escaped = backslash != NULL && backslash < end;
        const char *wrong = escaped && it.end > 0 ? wrong_escape(backslash, end) : NULL;
        if (wrong != NULL)
            sp_row_parser_fault(parser, offset_of(parser, wrong),
                                "a JSON string has a wrong escape");
        if (it.end == 0 || wrong != NULL) {
            parser->is_refusal = parser->fault == too_deep;
            reject_from(parser, i);
            break;
        }
        if (escaped)
            backslash = memchr(end, '\\', (size_t)(span.ptr + span.len - end));
        parser->rows[kept] = row;
        parser->parts[kept++] = (sp_parts){it.tokens, origin, it.at & INT32_MAX, escaped};
        it.tokens += it.at;
    }
    parser->count = kept;
    return true;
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
