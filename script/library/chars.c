/* script/library/chars.c: Chars, which are code points, and letter case. */
#include <inttypes.h>
#include <utf8proc.h>

#include "formats/utf8.h"
#include "script/library/library.h"

#define CATEGORY(name) (1 << UTF8PROC_CATEGORY_##name)

enum {
    CASED = CATEGORY(LU) | CATEGORY(LL) | CATEGORY(LT),
    LETTER = CASED | CATEGORY(LM) | CATEGORY(LO),
    SPACE = CATEGORY(ZS) | CATEGORY(ZL) | CATEGORY(ZP),
    SHARP_S = 0xDF,
    DOTTED_I = 0x130,
    DOT_ABOVE = 0x307,
    SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2,
    FOLDED_MAX = 4,
};

static bool is_in(int64_t character, int categories)
{
    return (categories >> utf8proc_category((int32_t)character) & 1) != 0;
}

/* As Java has it: spaces that may break a line, and some controls. */
static bool is_white(int64_t c)
{
    return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ') ||
           (c > 0xA0 && c != 0x2007 && c != 0x202F && is_in(c, SPACE));
}

static int32_t upper(int64_t character)
{
    return character == SHARP_S ? SHARP_S : utf8proc_toupper((int32_t)character);
}

static int64_t char_of(const sp_site *site, int64_t number)
{
    if (number < 0 || number > SP_CHAR_MAX)
        sp_raise(site, "toChar: no character has the number %" PRId64, number);
    return number;
}

/* A letter such as ß has no one capital, and becomes the capitals of what it folds to. */
static void add_upper(sp_machine *m, int32_t character)
{
    int32_t folded[FOLDED_MAX];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, folded, FOLDED_MAX, UTF8PROC_CASEFOLD, NULL);
    bool expands = count > 1 && count <= FOLDED_MAX && !is_in(character, CATEGORY(LU));
    for (utf8proc_ssize_t i = 0; i < (expands ? count : 1); i++)
        sp_text_add_char(m, upper(expands ? folded[i] : character));
}

static spill_str change_wide_case(sp_machine *m, spill_str text, bool to_upper)
{
    int32_t before = 0;
    for (size_t at = 0; at < text.len;) {
        int32_t character = sp_utf8_next(text, &at);
        if (to_upper)
            add_upper(m, character);
        else if (character == SIGMA && is_in(before, CASED) &&
                 (at == text.len || !is_in(sp_utf8_next(text, &(size_t){at}), CASED)))
            sp_text_add_char(m, FINAL_SIGMA);
        else
            sp_text_add_char(m, utf8proc_tolower(character));
        if (!to_upper && character == DOTTED_I)
            sp_text_add_char(m, DOT_ABOVE);
        before = character;
    }
    return sp_text_take(m);
}

SP_INLINE spill_str change_case(sp_machine *m, spill_str text, bool to_upper)
{
    typedef unsigned char bytes __attribute__((vector_size(16)));
    if (!sp_is_ascii(text))
        return change_wide_case(m, text, to_upper);
    char *changed = sp_temporary(m, text.len);
    unsigned char first = to_upper ? 'a' : 'A';
    for (size_t at = 0; at < text.len; at += sizeof(bytes)) {
        bytes some;
        memcpy(&some, text.ptr + at, sizeof some);
        some ^= (bytes)((bytes)(some - first) < 26) & 0x20;
        memcpy(changed + at, &some, sizeof some);
    }
    return (spill_str){changed, text.len};
}

SP_KERNEL(in_categories, bools, is_in(a.longs[i], sp_variant(site)))
SP_KERNEL(white_space, bools, is_white(a.longs[i]))
SP_KERNEL(upper_chars, longs, upper(a.longs[i]))
SP_KERNEL(lower_chars, longs, utf8proc_tolower((int32_t)a.longs[i]))
SP_KERNEL(to_char, longs, char_of(site, a.longs[i]))
SP_KERNEL(upper_strings, strings, change_case(site->m, a.strings[i], true))
SP_KERNEL(lower_strings, strings, change_case(site->m, a.strings[i], false))

static const sp_method methods[] = {
    {"Char", "isDigit", ": Boolean", .kernel = in_categories, .variant = CATEGORY(ND)},
    {"Char", "isLetter", ": Boolean", .kernel = in_categories, .variant = LETTER},
    {"Char", "isLetterOrDigit", ": Boolean", .kernel = in_categories,
     .variant = LETTER | CATEGORY(ND)},
    {"Char", "isUpper", ": Boolean", .kernel = in_categories, .variant = CATEGORY(LU)},
    {"Char", "isLower", ": Boolean", .kernel = in_categories, .variant = CATEGORY(LL)},
    {"Char", "isSpaceChar", ": Boolean", .kernel = in_categories, .variant = SPACE},
    {"Char", "isControl", ": Boolean", .kernel = in_categories, .variant = CATEGORY(CC)},
    {"Char", "isWhitespace", ": Boolean", .kernel = white_space},
    {"Char", "toUpper", ": Char", .kernel = upper_chars},
    {"Char", "toLower", ": Char", .kernel = lower_chars},
    {"Char", "asDigit getNumericValue", ": Int",
     .body =
         "val c = this.toLower\n"
         "if (c >= '0' && c <= '9') c - '0' else if (c >= 'a' && c <= 'z') c - 'a' + 10 else -1"},
    {"Char", "min", "(that: Char): Char", .body = "this.toInt min that.toInt"},
    {"Char", "max", "(that: Char): Char", .body = "this.toInt max that.toInt"},
    {"Char", "+", "(that: String): String", .body = "this.toString + that"},
    {"Char", "compare compareTo", "(that: Char): Int", .body = "this - that"},
    {"Char", "to", "(end: Char): Vector[Char]", .body = "this.toInt to end.toInt"},
    {"Char", "until", "(end: Char): Vector[Char]", .body = "this.toInt until end.toInt"},
    {"I", "toChar", ": Char", .kernel = to_char},
    {NULL, "Character.isDigit", "(c: Char): Boolean", .body = "c.isDigit"},
    {NULL, "Character.isLetter", "(c: Char): Boolean", .body = "c.isLetter"},
    {NULL, "Character.isLetterOrDigit", "(c: Char): Boolean", .body = "c.isLetterOrDigit"},
    {NULL, "Character.isUpperCase", "(c: Char): Boolean", .body = "c.isUpper"},
    {NULL, "Character.isLowerCase", "(c: Char): Boolean", .body = "c.isLower"},
    {NULL, "Character.isWhitespace", "(c: Char): Boolean", .body = "c.isWhitespace"},

    {"String", "toUpperCase", ": String", .kernel = upper_strings},
    {"String", "toLowerCase", ": String", .kernel = lower_strings},
    {"String", "capitalize", ": String", .body = "this.take(1).map(_.toUpper) + this.drop(1)"},
    {"String", "equalsIgnoreCase", "(that: String): Boolean",
     .body = "this.length == that.length && this.toLowerCase == that.toLowerCase"},
};

SP_TABLE(sp_char_table, "Characters and letter case", methods);
