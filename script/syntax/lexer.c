#include "script/syntax/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "formats/text/float32.h"
#include "formats/text/utf8.h"

static const char reserved[] =
    "abstract case catch class def do else extends false final finally for forSome if implicit "
    "import lazy macro match new null object override package private protected return sealed "
    "super this throw trait true try type val var while with yield _ : = => <- <: >: @ #";

typedef struct lexer {
    sp_compiler *c;
    const sp_source *source;
    const char *at;
    const char *end;
    unsigned newlines;
    sp_token *tokens;
    size_t count;
    size_t capacity;
} lexer;

/* A literal's content so far. */
typedef struct letters {
    char *ptr;
    size_t len;
} letters;

static _Noreturn void refuse(lexer *l, const char *where, const char *why)
{
    sp_point_at(l->c, (sp_place){l->source, (size_t)(where - l->source->text.ptr)});
    sp_reject(l->c, "%s", why);
}

static sp_token *add(lexer *l, sp_token_kind kind, const char *start, const char *text)
{
    if (l->count == l->capacity) {
        /* A guess from the length of the text saves most of the copies. */
        l->capacity = sp_max(2 * l->count, 4 + sp_min(l->source->text.len / 3, 4096));
        sp_token *larger = sp_new(l->c, l->capacity * sizeof *larger);
        l->tokens = l->count == 0 ? larger : memcpy(larger, l->tokens, l->count * sizeof *larger);
    }
    l->tokens[l->count] = (sp_token){kind, l->newlines, (size_t)(start - l->source->text.ptr), text,
                                     .value = spill_i64(0)};
    l->newlines = 0;
    return &l->tokens[l->count++];
}

static bool sees(const lexer *l, const char *text)
{
    return strncmp(l->at, text, strlen(text)) == 0;
}

static bool skips(lexer *l, const char *text)
{
    bool found = sees(l, text);
    l->at += found ? strlen(text) : 0;
    return found;
}

static int32_t next_character(lexer *l)
{
    size_t len = 0;
    int32_t character = sp_utf8_next((spill_str){l->at, (size_t)(l->end - l->at)}, &len);
    l->at += len;
    return character;
}

static void skip_comment(lexer *l)
{
    const char *start = l->at - 2;
    for (size_t open = 1; open > 0;) {
        l->c->incomplete = l->at == l->end;
        if (l->c->incomplete)
            refuse(l, start, "this comment is not closed");
        if (skips(l, "/*"))
            open++;
        else if (skips(l, "*/"))
            open--;
        else if (*l->at++ == '\n')
            l->newlines = 1;
    }
}

static void skip_space(lexer *l)
{
    for (;;) {
        if (skips(l, "//"))
            l->at += strcspn(l->at, "\n");
        else if (skips(l, "/*"))
            skip_comment(l);
        else if (isspace((unsigned char)*l->at))
            l->newlines += *l->at++ == '\n';
        else
            return;
    }
}

static bool is_symbol(char letter)
{
    return letter != '\0' && strchr("!#%&*+-/:<=>?@\\^|~", letter) != NULL;
}

bool sp_is_operator(const char *name)
{
    return is_symbol(*name);
}

static bool skip_letter(lexer *l, bool dollars)
{
    const char *start = l->at;
    /* Unicode's tables are large, so most scripts are spared the time to load them. */
    if ((unsigned char)*start < 0x80) {
        l->at += isalnum((unsigned char)*start) || *start == '_' || (*start == '$' && dollars);
        return l->at > start;
    }
    utf8proc_category_t category = utf8proc_category(next_character(l));
    if (category == UTF8PROC_CATEGORY_ND ||
        (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_MC))
        return true;
    l->at = start;
    return false;
}

static const char *text_since(lexer *l, const char *start)
{
    size_t len = (size_t)(l->at - start);
    char *text = memcpy(sp_new(l->c, len + 1), start, len);
    text[len] = '\0';
    return text;
}

static void read_number(lexer *l)
{
    const char *start = l->at;
    bool hex = skips(l, "0x") || skips(l, "0X");
    const char *first = l->at;
    l->at += strspn(l->at, hex ? "0123456789abcdefABCDEF_" : "0123456789_");
    const char *whole_end = l->at;
    if (!hex && *l->at == '.' && isdigit((unsigned char)l->at[1]))
        l->at += 1 + strspn(l->at + 1, "0123456789_");
    size_t sign = *l->at != '\0' && (l->at[1] == '-' || l->at[1] == '+');
    if (!hex && tolower((unsigned char)*l->at) == 'e' && isdigit((unsigned char)l->at[1 + sign]))
        l->at += 1 + sign + strspn(l->at + 1 + sign, "0123456789");

    letters digits = {sp_new(l->c, (size_t)(l->at - first) + 1), 0};
    for (const char *at = first; at < l->at; at++) {
        if (*at != '_')
            digits.ptr[digits.len++] = *at;
    }
    bool is_double = l->at > whole_end;
    bool is_float = skips(l, "f") || skips(l, "F");
    is_double |= is_float || skips(l, "d") || skips(l, "D");
    bool is_long = !is_double && (skips(l, "L") || skips(l, "l"));
    if (digits.len == 0 || skip_letter(l, true))
        refuse(l, start, "this is not a number");

    errno = 0;
    uint64_t magnitude = is_double ? 0 : strtoull(digits.ptr, NULL, hex ? 16 : 10);
    bool overflows = errno != 0 || (magnitude > 1ULL << 63 && !hex);
    double number = is_float ? sp_read_float(digits.ptr) : 0;
    if (is_double && !is_float)
        overflows |= !sp_parse_double((spill_str){digits.ptr, digits.len}, &number);
    if (overflows || isinf(number))
        refuse(l, start, "this number is too large");
    /* As in Scala, eight hexadecimal digits fill an Int. */
    int64_t whole =
        hex && !is_long && magnitude <= UINT32_MAX ? (int32_t)magnitude : (int64_t)magnitude;
    add(l,
        is_double ? SP_TOKEN_DOUBLE
        : is_long ? SP_TOKEN_LONG
                  : SP_TOKEN_INT,
        start, text_since(l, start))
        ->value = is_double ? spill_f64(number) : spill_i64(whole);
}

static int32_t read_code_unit(lexer *l)
{
    if (strspn(l->at, "0123456789abcdefABCDEF") < 4)
        refuse(l, l->at, "\\u needs four hexadecimal digits");
    l->at += 4;
    return (int32_t)strtol(text_since(l, l->at - 4), NULL, 16);
}

/* One character of a literal, which may be an escape. */
static int32_t read_character(lexer *l)
{
    static const char names[] = "btnfr\"'\\";
    static const char meanings[] = "\b\t\n\f\r\"'\\";
    if (skips(l, "\\u")) {
        int32_t unit = read_code_unit(l);
        if (unit >> 10 == 0xD800 >> 10 && skips(l, "\\u"))
            return 0x10000 + ((unit & 0x3FF) << 10) + (read_code_unit(l) & 0x3FF);
        return unit;
    }
    if (!skips(l, "\\"))
        return next_character(l);
    const char *name = *l->at != '\0' ? strchr(names, *l->at) : NULL;
    if (name == NULL)
        refuse(l, l->at - 1, "there is no such escape; write \\\\ for a backslash");
    l->at++;
    return meanings[name - names];
}

static void read_char(lexer *l)
{
    const char *start = l->at++;
    int32_t character = l->at < l->end && !sees(l, "'") ? read_character(l) : -1;
    if (character < 0 || !skips(l, "'"))
        refuse(l, start, "a Char is one character in single quotes; a String has double quotes");
    add(l, SP_TOKEN_CHAR, start, text_since(l, start))->value = spill_i64(character);
}

static void append(lexer *l, letters *text, int32_t character)
{
    char bytes[SP_CHAR_BYTES_MAX];
    for (size_t i = 0, len = sp_utf8_put(bytes, character); i < len; i++) {
        text->ptr = sp_with_room(l->c, text->ptr, text->len, 1);
        text->ptr[text->len++] = bytes[i];
    }
}

static void add_string(lexer *l, const char *start, letters *text)
{
    add(l, SP_TOKEN_STRING, start, "a string")->value =
        spill_bytes(text->len > 0 ? text->ptr : sp_empty, text->len);
    *text = (letters){0};
}

static void read_token(lexer *l);

/* What follows a $. */
static void read_embedded(lexer *l)
{
    const char *start = l->at;
    add(l, SP_TOKEN_MARK, start, "{");
    if (!skips(l, "{")) {
        while (skip_letter(l, false)) {
        }
        if (l->at == start || isdigit((unsigned char)*start))
            refuse(l, start - 1, "$ must come before a name or a {; write $$ for a dollar sign");
        add(l, SP_TOKEN_NAME, start, text_since(l, start));
        add(l, SP_TOKEN_MARK, l->at, "}");
        return;
    }
    sp_descend(l->c);
    for (size_t open = 1; open > 0;) {
        skip_space(l);
        if (l->at == l->end)
            refuse(l, start, "this { is not closed");
        open += (size_t)((*l->at == '{') - (*l->at == '}'));
        read_token(l);
    }
    l->c->depth--;
}

static void read_string(lexer *l, const char *interpolator)
{
    const char *start = l->at;
    const char *quote = sees(l, "\"\"\"") ? "\"\"\"" : "\"";
    bool triple = quote[1] != '\0';
    bool escapes = interpolator != NULL ? !sp_is(interpolator, "raw") : !triple;
    letters text = {0};
    for (l->at += strlen(quote); (triple && sees(l, "\"\"\"\"")) || !skips(l, quote);) {
        if (l->at == l->end || (!triple && *l->at == '\n')) {
            l->c->incomplete = triple;
            refuse(l, start, "this string is not closed");
        }
        if (interpolator != NULL && skips(l, "$") && !sees(l, "$") && !sees(l, "\"")) {
            add_string(l, start, &text);
            read_embedded(l);
        } else {
            append(l, &text, escapes ? read_character(l) : next_character(l));
        }
    }
    add_string(l, start, &text);
    if (interpolator != NULL)
        add(l, SP_TOKEN_MARK, l->at, "\"");
}

static void read_name(lexer *l)
{
    const char *start = l->at;
    while (skip_letter(l, true)) {
    }
    bool worded = l->at > start;
    while ((!worded || strncmp(start, "unary_", 6) == 0) && is_symbol(*l->at) && !sees(l, "//") &&
           !sees(l, "/*"))
        l->at++;
    /* A setter's name, such as size_=. */
    l->at += l->at > start + 1 && l->at[-1] == '_' && sees(l, "=(");
    if (l->at == start)
        refuse(l, start,
               sees(l, "“") || sees(l, "”") || sees(l, "‘") || sees(l, "’")
                   ? "this is a curly quote; type a straight one"
                   : "this character cannot come here");

    const char *name = text_since(l, start);
    if (sp_among(name, reserved)) {
        add(l, SP_TOKEN_MARK, start, name);
    } else if (worded && *l->at == '"') {
        if (sp_is(name, "$"))
            refuse(l, start,
                   "spill has no SQL or column expressions; use an RDD, as in "
                   "df.rdd.map(_(\"name\"))");
        if (!sp_among(name, "s f raw"))
            refuse(l, start, "only the interpolators s, f and raw are supported");
        add(l, SP_TOKEN_INTERPOLATOR, start, name);
        read_string(l, name);
    } else {
        add(l, SP_TOKEN_NAME, start, name);
    }
}

static void read_token(lexer *l)
{
    const char *start = l->at;
    if (isdigit((unsigned char)start[*start == '.'])) {
        read_number(l);
    } else if (*start == '"') {
        read_string(l, NULL);
    } else if (*start == '\'') {
        read_char(l);
    } else if (skips(l, "`")) {
        l->at += strcspn(l->at, "`\n(),:[] \t");
        if (l->at == start + 1 || !skips(l, "`"))
            refuse(l, start, "a name in backquotes is one word, and a closing backquote");
        add(l, SP_TOKEN_NAME, start, sp_text(l->c, "%.*s", (int)(l->at - start - 2), start + 1));
    } else if (*start != '\0' && strchr("()[]{},;.", *start) != NULL) {
        l->at++;
        add(l, SP_TOKEN_MARK, start, text_since(l, start));
    } else {
        read_name(l);
    }
}

const sp_token *sp_lex(sp_compiler *c, const sp_source *source)
{
    lexer l = {c, source, source->text.ptr, .end = source->text.ptr + source->text.len};
    skips(&l, SP_BYTE_ORDER_MARK);
    if (sees(&l, "#!"))
        l.at += strcspn(l.at, "\n");
    const char *last = l.at;
    for (skip_space(&l); l.at < l.end; skip_space(&l)) {
        read_token(&l);
        last = l.at;
    }
    add(&l, SP_TOKEN_END, last, "the end");
    return l.tokens;
}
