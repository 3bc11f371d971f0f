/* script/library/text/chars.c: Chars, which are code points, letter case, and tests of a String's
 * Chars.
 */
#include <inttypes.h>
#include <utf8proc.h>

#include "formats/text/search.h"
#include "formats/text/utf8.h"
#include "script/library/method/method.h"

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
    CHANGED_BYTES_MAX = FOLDED_MAX * SP_CHAR_BYTES_MAX,
    REMEMBERED_CHARS = 509, /* a prime, so that alphabets seldom meet */
    PART_BYTES = 512,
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

/* What one character becomes in the other case. */
typedef struct case_mapping {
    int32_t character;
    uint8_t len;
    char bytes[CHANGED_BYTES_MAX];
} case_mapping;

/* Unicode's tables are slow to search, so a thread remembers the mappings that it has used. */
typedef struct case_mappings {
    case_mapping each[2][REMEMBERED_CHARS]; /* to lower case, and to upper */
} case_mappings;

static void add_char(case_mapping *it, int32_t character)
{
    it->len = (uint8_t)(it->len + sp_utf8_put(it->bytes + it->len, character));
}

/* A letter such as ß has no one capital, and becomes the capitals of what it folds to. */
static case_mapping mapping_of(int32_t character, bool to_upper)
{
    case_mapping it = {.character = character};
    if (!to_upper) {
        add_char(&it, utf8proc_tolower(character));
        if (character == DOTTED_I)
            add_char(&it, DOT_ABOVE);
        return it;
    }
    int32_t folded[FOLDED_MAX];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, folded, FOLDED_MAX, UTF8PROC_CASEFOLD, NULL);
    bool expands = count > 1 && count <= FOLDED_MAX && !is_in(character, CATEGORY(LU));
    for (utf8proc_ssize_t i = 0; i < (expands ? count : 1); i++)
        add_char(&it, upper(expands ? folded[i] : character));
    return it;
}

static void forget_mappings(sp_machine *m, void *mappings)
{
    (void)m;
    (void)mappings;
}

static spill_str change_wide_case(sp_machine *m, spill_str text, bool to_upper)
{
    case_mappings *known = sp_thread_cache(m, sizeof *known, forget_mappings);
    char part[PART_BYTES + CHANGED_BYTES_MAX];
    size_t len = 0;
    for (size_t at = 0, before = 0; at < text.len;) {
        size_t start = at;
        int32_t character = sp_utf8_next(text, &at);
        if (SP_RARELY(character == SIGMA) && !to_upper && start > 0 &&
            is_in(sp_utf8_next(text, &before), CASED) &&
            (at == text.len || !is_in(sp_utf8_next(text, &(size_t){at}), CASED)))
            character = FINAL_SIGMA;
        case_mapping *it = &known->each[to_upper][(uint32_t)character % REMEMBERED_CHARS];
        if (SP_RARELY(it->character != character || it->len == 0))
            *it = mapping_of(character, to_upper);
        memcpy(part + len, it->bytes, sizeof it->bytes);
        len += it->len;
        if (len > PART_BYTES || at == text.len) {
            sp_text_add(m, (spill_str){part, len});
            len = 0;
        }
        before = start;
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

/* A predicate that depends only on its character is run once for each ASCII character that turns
 * up, and its outcome is remembered. */
typedef struct char_test {
    const sp_site *site;
    uint8_t outcomes[128];
} char_test;

enum { UNTESTED, FAILED, PASSED };

static void run_test(char_test *it, int64_t character)
{
    sp_machine *m = it->site->m;
    const sp_node *lambda = it->site->node->kids[1];
    sp_mark mark = m->top;
    const sp_frame *frame =
        sp_bind_params(m, &(sp_frame){.rows = 1}, lambda, &(sp_column){.longs = &character});
    it->outcomes[character] = *sp_eval(m, sp_last(lambda), frame)->bools ? PASSED : FAILED;
    sp_release_to(m, mark);
}

SP_INLINE bool passes(char_test *it, char character)
{
    uint8_t *outcome = &it->outcomes[(uint8_t)character];
    if (SP_RARELY(*outcome == UNTESTED))
        run_test(it, character);
    return *outcome == PASSED;
}

static void first_passing(sp_site *site)
{
    char_test it = {site, {UNTESTED}};
    int64_t *indexes = sp_result(site)->longs;
    for (size_t row = 0; row < site->rows; row++) {
        spill_str text = site->args[0]->strings[row];
        size_t at = 0;
        while (at < text.len && !passes(&it, text.ptr[at]))
            at++;
        indexes[row] = at < text.len ? (int64_t)at : -1;
    }
}

static void all_passing(sp_site *site)
{
    char_test it = {site, {UNTESTED}};
    spill_str *results = sp_result(site)->strings;
    for (size_t row = 0; row < site->rows; row++) {
        spill_str text = site->args[0]->strings[row];
        char *kept = sp_temporary(site->m, text.len);
        size_t count = 0;
        for (size_t at = 0; at < text.len; at++) {
            char character = text.ptr[at];
            bool passed = passes(&it, character);
            kept[count] = character;
            count += passed;
        }
        results[row] = (spill_str){kept, count};
    }
}

SP_KERNEL(is_each_ascii, bools, sp_is_ascii(a.strings[i]))

static void is_ascii(sp_site *site)
{
    if (sp_are_ascii(site->args[0]->strings, site->rows))
        memset(sp_result(site)->bools, true, site->rows);
    else
        is_each_ascii(site);
}

static sp_node *check_char_test(sp_compiler *c, sp_node *call)
{
    const sp_node *lambda = call->kids[1];
    return lambda->flags == 0 && !sp_may_capture(lambda, NULL)
               ? sp_expand(c, "a.$isAscii", call->kids[0], NULL)
               : sp_constant(c, &sp_ty_boolean, spill_bool(false));
}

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
    {NULL, "Character.isSpaceChar", "(c: Char): Boolean", .body = "c.isSpaceChar"},
    {NULL, "Character.isISOControl", "(c: Char): Boolean", .body = "c.isControl"},
    {NULL, "Character.toUpperCase", "(c: Char): Char", .body = "c.toUpper"},
    {NULL, "Character.toLowerCase", "(c: Char): Char", .body = "c.toLower"},
    {NULL, "Character.toString", "(c: Char): String", .body = "c.toString"},

    {"String", "toUpperCase", ": String", .kernel = upper_strings},
    {"String", "toLowerCase", ": String", .kernel = lower_strings},
    {"String", "capitalize", ": String", .body = "this.take(1).map(_.toUpper) + this.drop(1)"},
    {"String", "equalsIgnoreCase", "(that: String): Boolean",
     .body = "this.$caseless == that.$caseless"},
    {"String", "indexWhere", "(p: Char => Boolean): Int",
     .body = "if (this.$suits(p)) this.$firstPassing(p) else this.$chars.indexWhere(p)"},
    /* These four are as for any collection, whose rows would see only `$chars`, and so be slow. */
    {"String", "segmentLength", "(p: Char => Boolean): Int",
     .body = "val i = this.indexWhere(!p(_)); if (i < 0) this.size else i"},
    {"String", "exists", "(p: Char => Boolean): Boolean", .body = "this.indexWhere(p) >= 0"},
    {"String", "forall", "(p: Char => Boolean): Boolean", .body = "this.indexWhere(!p(_)) < 0"},
    {"String", "filterNot", "(p: Char => Boolean): String", .body = "this.filter(!p(_))"},
    {"String", "filter", "(p: Char => Boolean): String",
     .body = "if (this.$suits(p)) this.$allPassing(p) else this.$chars.filter(p).mkString"},
    {"String", "count", "(p: Char => Boolean): Int",
     .body = "if (this.$suits(p)) this.$allPassing(p).length else this.$chars.count(p)"},

    {"String", "$caseless", ": String",
     .body = "if (this.$isAscii) this.toLowerCase else this.map(_.toUpper.toLower)"},
    {"String", "$isAscii", ": Boolean", .kernel = is_ascii},
    {"String", "$suits", "(p: Char => Boolean): Boolean", .rewrite = check_char_test},
    {"String", "$firstPassing", "(p: Char => Boolean): Int", .kernel = first_passing},
    {"String", "$allPassing", "(p: Char => Boolean): String", .kernel = all_passing},
};

SP_TABLE(sp_char_table, "Characters and letter case", methods);
