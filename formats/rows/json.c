#include "formats/rows/json.h"

#include <ctype.h>

#include "formats/rows/json_value.h"
#include "formats/rows/tokenizer.h"
#include "formats/text/scan.h"
#include "formats/text/utf8.h"

static const char not_an_object[] =
    "a row must be a JSON object; for a file that is one array of them, use --format json (in a "
    "script, sc.json)";

static size_t skip_space(const sp_cutting *cut, size_t at)
{
    while (at < cut->bytes && sp_json_is_space(cut->text[at]))
        at++;
    return at;
}

/* Just past the bracket that closes the one at `at`, or SIZE_MAX. */
static size_t skip_brackets(const sp_cutting *cut, size_t at)
{
    size_t depth = 0;
    bool quoted = false;
    for (size_t block = at; block < cut->bytes; block += SP_SCAN_STEP) {
        const char *data = cut->text + block;
        uint64_t found = sp_scan_mask(data, '"', '\\') | sp_scan_mask(data, '{', '}');
        for (; found != 0; found &= found - 1) {
            size_t next = block + (size_t)__builtin_ctzll(found);
            if (next < at || next >= cut->bytes)
                continue;
            char byte = cut->text[next];
            at = next + 1 + (byte == '\\');
            quoted ^= byte == '"';
            depth += (size_t)(!quoted && byte == '{') - (size_t)(!quoted && byte == '}');
            if (depth == 0)
                return at;
        }
    }
    return SIZE_MAX;
}

void sp_json_cut_elements(sp_cutting *cut)
{
    while (cut->count < SP_BATCH_ROWS && cut->used <= cut->last_start) {
        size_t start = skip_space(cut, cut->used);
        if (start < cut->bytes && cut->text[start] != '{') {
            sp_cut_fault(cut, start, "each element of the array must be a JSON object");
            return;
        }
        size_t end = skip_brackets(cut, start);
        size_t mark = skip_space(cut, end);
        if (mark >= cut->bytes) {
            if (cut->at_end)
                sp_cut_fault(cut, start,
                             "the file ends before this element or the array is closed");
            return;
        }
        bool is_last = cut->text[mark] == ']';
        size_t next = is_last ? skip_space(cut, mark + 1) : mark + 1;
        if (is_last ? next < cut->bytes : cut->text[mark] != ',') {
            sp_cut_fault(cut, is_last ? next : mark,
                         is_last ? "there is text after the array" : "expected \",\" or \"]\"");
            return;
        }
        if (is_last && !cut->at_end)
            return;
        cut->starts[cut->count] = (uint32_t)cut->used;
        cut->rows[cut->count++] = (spill_str){cut->text + start, end - start};
        /* Past the end, which no file that is cut short can be. */
        cut->used = next + is_last;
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

/* The end of the number or word at `at`, or NULL. The row ends with a brace, which stops this. */
SP_INLINE const char *skip_scalar(const char *at)
{
    if (*at > '9') {
        uint32_t word = sp_load32(at);
        bool is_false = (word == sp_load32("fals")) & (at[4] == 'e');
        bool is_other = word == sp_load32("true") || word == sp_load32("null");
        return is_false || is_other ? at + 4 + is_false : NULL;
    }
    at += *at == '-';
    const char *end = skip_digits(at);
    if ((end == at) | ((*at == '0') & (end > at + 1)))
        return NULL;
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
typedef struct walk {
    const char *text;
    uint32_t *tokens;
    uint32_t end; /* the offset of the brace that ends the row */
    uint32_t at;
} walk;

/* Where a check has come to. No token is passed unless it is before the row's last brace. */
typedef struct nesting {
    uint32_t at;
    uint32_t colon; /* of the member that is being read, or IN_ARRAY */
    size_t depth;
    uint32_t *outer; /* the colons round this object or array */
    const char *fault;
} nesting;

enum { IN_ARRAY = 0 };

typedef enum next { VALUE, KEY, CLOSE, STOP } next;

SP_INLINE next stop(nesting *in, const char *fault)
{
    in->fault = fault;
    return STOP;
}

SP_INLINE next pass_value(walk it, nesting *in)
{
    char first = it.text[it.tokens[in->at]];
    if (first == '"') {
        in->at++;
        return CLOSE;
    }
    if ((first | 0x20) != '{') {
        const char *after = skip_scalar(it.text + it.tokens[in->at]);
        if (SP_RARELY(after != it.text + it.tokens[in->at + 1]) &&
            (after == NULL || !sp_json_is_space(*after)))
            return stop(in, "expected a JSON value");
        in->at++;
        return CLOSE;
    }
    if (SP_RARELY(in->depth == SP_JSON_DEPTH_MAX))
        return stop(in, "the nesting is deeper than the limit of 1,024 levels");
    if (it.text[it.tokens[++in->at]] == first + 2) {
        in->at++;
        return CLOSE;
    }
    in->outer[in->depth++] = in->colon;
    in->colon = IN_ARRAY;
    return first == '{' ? KEY : VALUE;
}

/* Passes any closing brackets, and then a comma. */
SP_INLINE next pass_closers(walk it, nesting *in)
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

SP_INLINE next pass_key(walk it, nesting *in)
{
    if (SP_RARELY(it.text[it.tokens[in->at]] != '"' || it.text[it.tokens[in->at + 1]] != ':'))
        return stop(in, "expected a key in double quotes, and a colon");
    in->colon = in->at + 1;
    in->at += 2;
    return VALUE;
}

/* Gives what is wrong at the token it->at, or else leaves that just past the row. */
static const char *check_object(walk *it)
{
    uint32_t outer[SP_JSON_DEPTH_MAX];
    nesting in = {.outer = outer};
    const walk row = *it;
    for (next step = VALUE; step != STOP;) {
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

static size_t offset_of(const sp_cutting *cut, const char *at)
{
    return (size_t)(at - cut->text);
}

/* Leaves the rows from this one, which is wrong, for the next cut. */
static void take_back(sp_cutting *cut, size_t row)
{
    cut->used = row > 0 ? cut->starts[row] : 0;
    cut->count = row;
}

static spill_str span_of(const sp_cutting *cut)
{
    spill_str last = cut->rows[cut->count - 1];
    return (spill_str){cut->rows->ptr, (size_t)(last.ptr + last.len - cut->rows->ptr)};
}

/* Sets the fault if the row, which is not blank, is wrong. */
SP_INLINE void check_row(sp_cutting *cut, walk *it, spill_str row)
{
    const char *fault = NULL;
    it->at = 0;
    it->end = (uint32_t)(row.ptr + row.len - 1 - it->text);
    while (sp_json_is_space(it->text[it->end]))
        it->end--;
    if (it->text[*it->tokens] != '{')
        fault = not_an_object;
    else if (it->text[it->end] != '}')
        fault = "the line does not end with the \"}\" of its JSON object";
    else if ((fault = check_object(it)) == NULL && it->tokens[it->at] <= it->end)
        fault = "there is text after the JSON object";
    if (SP_RARELY(fault != NULL))
        sp_cut_fault(cut, offset_of(cut, it->text + sp_min(it->tokens[it->at], it->end)), fault);
    it->end = fault != NULL ? 0 : it->end;
}

bool sp_json_parse(sp_env *env, sp_cutting *cut)
{
    uint32_t *tokens = NULL;
    while (cut->count > 0 && (tokens = sp_tokenize(env, &cut->tokenizer, span_of(cut))) == NULL) {
        if (!sp_ok(env))
            return false;
        if (cut->count == 1)
            sp_cut_fault(cut, offset_of(cut, cut->rows->ptr),
                         "a JSON string is not closed, or has a control character in it");
        take_back(cut, cut->count / 2);
    }
    if (cut->count == 0)
        return true;

    spill_str span = span_of(cut);
    const char *backslash = memchr(span.ptr, '\\', span.len);
    walk it = {span.ptr, .tokens = tokens};
    size_t kept = 0;
    for (size_t i = 0; i < cut->count; i++) {
        spill_str row = cut->rows[i];
        uint32_t origin = (uint32_t)(row.ptr - span.ptr);
        const char *end = row.ptr + row.len;
        while (*it.tokens < origin)
            it.tokens++;
        if (*it.tokens >= origin + row.len)
            continue;
        check_row(cut, &it, row);
        bool escaped = backslash != NULL && backslash < end;
        const char *wrong = escaped && it.end > 0 ? wrong_escape(backslash, end) : NULL;
        if (wrong != NULL)
            sp_cut_fault(cut, offset_of(cut, wrong), "a JSON string has a wrong escape");
        if (it.end == 0 || wrong != NULL) {
            take_back(cut, i);
            break;
        }
        if (escaped)
            backslash = memchr(end, '\\', (size_t)(span.ptr + span.len - end));
        cut->rows[kept] = row;
        cut->parts[kept++] = (sp_parts){it.tokens, origin, it.at & INT32_MAX, escaped};
        it.tokens += it.at;
    }
    cut->count = kept;
    return true;
}

bool sp_json_parse_elements(sp_env *env, sp_cutting *cut)
{
    if (!sp_json_parse(env, cut))
        return false;
    bool changed = false;
    for (spill_str *row = cut->rows; row < cut->rows + cut->count; row++) {
        if (memchr(row->ptr, '\n', row->len) == NULL && memchr(row->ptr, '\r', row->len) == NULL)
            continue;
        char *text = cut->text + offset_of(cut, row->ptr);
        size_t len = sp_json_compact(*row, text).len;
        memset(text + len, ' ', row->len - len);
        row->len = len;
        changed = true;
    }
    return !changed || sp_json_parse(env, cut);
}
