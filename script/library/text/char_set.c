#include "script/library/text/char_set.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

#include "formats/text/utf8.h"

enum { SURROGATE_FIRST = 0xD800, SURROGATE_LAST = 0xDFFF, CASED_MAX = 4096, CASED_END = 0x20000 };

/* Members are PCRE2's properties, or ascending ranges in hexadecimal that start with a digit. After
 * a ^ they are the characters that are left out. */
typedef struct named_set {
    const char *names;
    const char *members;
    const char *caseless; /* the members under (?i), if they differ */
} named_set;

#define ANY_CASE "Lowercase Uppercase Lt"
#define UNICODE_WORD "Alphabetic M Nd Pc 200C-200D"

static const named_set plain_sets[] = {
    {"Digit \\d", "30-39", NULL},
    {"Space \\s", "9-0D 20", NULL},
    {"\\w", "30-39 41-5A 5F 61-7A", NULL},
    {"\\h", "9 20 0A0 1680 180E 2000-200A 202F 205F 3000", NULL},
    {"\\v", "0A-0D 85 2028-2029", NULL},
    {"\\n", "0A 0D 85 2028-2029", NULL},
    {"Lower", "61-7A", "41-5A 61-7A"},
    {"Upper", "41-5A", "41-5A 61-7A"},
    {"Alpha", "41-5A 61-7A", NULL},
    {"Alnum", "30-39 41-5A 61-7A", NULL},
    {"Punct", "21-2F 3A-40 5B-60 7B-7E", NULL},
    {"Graph", "21-7E", NULL},
    {"Print", "20-7E", NULL},
    {"Blank", "9 20", NULL},
    {"Cntrl", "0-1F 7F", NULL},
    {"XDigit", "30-39 41-46 61-66", NULL},
    {"ASCII", "0-7F", NULL},
    {"L1", "0-0FF", NULL},
    {"all", "0-10FFFF", NULL},
    {"Lu", "Lu", "L&"},
    {"Ll", "Ll", "L&"},
    {"Lt", "Lt", "L&"},
    {"LC", "L&", NULL},
    {"LD javaLetterOrDigit", "L Nd", NULL},
    {"javaLowerCase", "Lowercase", ANY_CASE},
    {"javaUpperCase", "Uppercase", ANY_CASE},
    {"javaTitleCase", "Lt", ANY_CASE},
    {"javaAlphabetic", "Alphabetic", NULL},
    {"javaIdeographic", "Ideographic", NULL},
    {"javaDigit", "Nd", NULL},
    {"javaLetter", "L", NULL},
    {"javaDefined", "^Cn", NULL},
    {"javaSpaceChar", "Z", NULL},
    {"javaISOControl", "Cc", NULL},
    {"javaWhitespace", "9-0D 1C-20 1680 2000-2006 2008-200A 2028-2029 205F 3000", NULL},
};

static const char categories[] = "L Lm Lo M Mn Me Mc N Nd Nl No Z Zs Zl Zp C Cc Cf Co Cs Cn "
                                 "P Pd Ps Pe Pc Po Pi Pf S Sm Sc Sk So";

/* These follow "Is", in any case. Under (?U) they replace the plain sets of the same names. */
static const named_set unicode_sets[] = {
    {"Alpha Alphabetic", "Alphabetic", NULL},
    {"Lower Lowercase", "Lowercase", ANY_CASE},
    {"Upper Uppercase", "Uppercase", ANY_CASE},
    {"Titlecase", "Lt", ANY_CASE},
    {"Space WhiteSpace White_Space \\s", "Z 9-0D 85", NULL},
    {"Punct Punctuation", "P", NULL},
    {"XDigit HexDigit Hex_Digit", "Nd 41-46 61-66 0FF21-FF26 0FF41-FF46", NULL},
    {"Alnum", "Alphabetic Nd", NULL},
    {"Cntrl Control", "Cc", NULL},
    {"Digit \\d", "Nd", NULL},
    {"Blank", "Zs 9", NULL},
    {"Graph", "^Z Cc Cs Cn", NULL},
    {"Print", "^Zl Zp Cc Cs Cn", NULL},
    {"Word \\w", UNICODE_WORD, NULL},
    {"Letter", "L", NULL},
    {"Ideographic", "Ideographic", NULL},
    {"Assigned", "^Cn", NULL},
    {"JoinControl Join_Control", "200C-200D", NULL},
    {"NoncharacterCodePoint Noncharacter_Code_Point", "NChar", NULL},
};

/* PCRE2 knows no blocks. These are the ones in common use, named without their spaces. */
static const named_set blocks[] = {
    {"BasicLatin", "0-7F", NULL},
    {"Latin1Supplement", "80-0FF", NULL},
    {"LatinExtendedA", "100-17F", NULL},
    {"LatinExtendedB", "180-24F", NULL},
    {"CombiningDiacriticalMarks", "300-36F", NULL},
    {"Greek GreekandCoptic", "370-3FF", NULL},
    {"Cyrillic", "400-4FF", NULL},
    {"Hebrew", "590-5FF", NULL},
    {"Arabic", "600-6FF", NULL},
    {"Devanagari", "900-97F", NULL},
    {"Thai", "0E00-E7F", NULL},
    {"GeneralPunctuation", "2000-206F", NULL},
    {"CJKSymbolsandPunctuation", "3000-303F", NULL},
    {"Hiragana", "3040-309F", NULL},
    {"Katakana", "30A0-30FF", NULL},
    {"CJKUnifiedIdeographs", "4E00-9FFF", NULL},
    {"HangulSyllables", "0AC00-D7AF", NULL},
    {"HalfwidthandFullwidthForms", "0FF00-FFEF", NULL},
    {"Emoticons", "1F600-1F64F", NULL},
};

static void append(sp_env *env, sp_buffer *out, const char *before, const sp_buffer *part,
                   const char *after)
{
    sp_buffer_printf(env, out, "%s%.*s%s", before, (int)part->bytes,
                     part->bytes > 0 ? (const char *)part->data : "", after);
}

static void clear(sp_char_set *set)
{
    sp_buffer_free(set->env, &set->bracketed);
    sp_buffer_free(set->env, &set->alternatives);
    *set = (sp_char_set){.env = set->env, .last = set->last};
}

/* No text holds a surrogate, and PCRE2 lets no range start or end with one. */
static void add_range(sp_char_set *set, int32_t low, int32_t high)
{
    low = low >= SURROGATE_FIRST && low <= SURROGATE_LAST ? SURROGATE_LAST + 1 : low;
    high = high >= SURROGATE_FIRST && high <= SURROGATE_LAST ? SURROGATE_FIRST - 1 : high;
    high = high < set->last ? high : set->last;
    if (low <= high)
        sp_buffer_printf(set->env, &set->bracketed, low < high ? "\\x{%x}-\\x{%x}" : "\\x{%x}",
                         (unsigned)low, (unsigned)high);
}

/* Every character that has another case, in order, with its capital and that one's small letter. */
static struct {
    int32_t self, upper, folded;
} cased[CASED_MAX];
static size_t cased_count;

static void list_cased(void)
{
    enum { SHARP_S = 0xDF };
    for (int32_t c = 0; c < CASED_END && cased_count < CASED_MAX; c++) {
        int32_t upper = c == SHARP_S ? c : utf8proc_toupper(c);
        cased[cased_count].self = c;
        cased[cased_count].upper = upper;
        cased[cased_count].folded = utf8proc_tolower(upper);
        cased_count += upper != c || cased[cased_count].folded != c;
    }
}

static void add_unicode_cases(sp_char_set *set, int32_t low, int32_t high)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_cased);
    /* A single letter stands for all that fold to the same one. */
    for (size_t i = 0; low == high && i < cased_count; i++) {
        if (cased[i].self == low && cased[i].folded != low) {
            low = high = cased[i].folded;
            add_range(set, low, high);
            break;
        }
    }
    for (size_t i = 0; i < cased_count; i++) {
        if ((cased[i].self < low || cased[i].self > high) &&
            ((cased[i].upper >= low && cased[i].upper <= high) ||
             (cased[i].folded >= low && cased[i].folded <= high)))
            add_range(set, cased[i].self, cased[i].self);
    }
}

void sp_char_set_add(sp_char_set *set, int32_t low, int32_t high, int flags)
{
    add_range(set, low, high);
    if ((flags & SP_IGNORE_CASE) && (flags & SP_UNICODE_CASE)) {
        add_unicode_cases(set, low, high);
    } else if (flags & SP_IGNORE_CASE) {
        for (int32_t a = 'A'; a <= 'a'; a += 'a' - 'A') {
            int32_t first = low > a ? low : a, last = high < a + 25 ? high : a + 25;
            if (first <= last)
                add_range(set, first ^ ('a' - 'A'), last ^ ('a' - 'A'));
        }
    }
}

static const char *next_word(const char *at)
{
    at += strcspn(at, " ");
    return at + (*at == ' ');
}

static void add_members(sp_char_set *set, const char *members, bool negated)
{
    negated ^= *members == '^';
    members += *members == '^';
    /* Ranges and a single property are negated in place, which keeps the set between brackets. */
    if (negated && !isdigit((unsigned char)*members) && strchr(members, ' ') != NULL) {
        sp_char_set all = {.env = set->env, .last = set->last};
        add_members(&all, members, false);
        sp_char_set_unite(set, true, &all);
        return;
    }
    int32_t gap = 0;
    for (const char *at = members; *at != '\0'; at = next_word(at)) {
        if (!isdigit((unsigned char)*at)) {
            sp_buffer_printf(set->env, &set->bracketed, "\\%c{%.*s}", negated ? 'P' : 'p',
                             (int)strcspn(at, " "), at);
            continue;
        }
        char *end;
        int32_t low = (int32_t)strtol(at, &end, 16);
        int32_t high = *end == '-' ? (int32_t)strtol(end + 1, NULL, 16) : low;
        add_range(set, negated ? gap : low, negated ? low - 1 : high);
        gap = high + 1;
    }
    if (negated && gap > 0)
        add_range(set, gap, SP_CHAR_MAX);
}

typedef int name_comparison(const char *a, const char *b, size_t len);

static bool is_listed(const char *names, const char *name, name_comparison *compare)
{
    for (size_t len = strlen(name); *names != '\0'; names = next_word(names)) {
        if (strcspn(names, " ") == len && compare(names, name, len) == 0)
            return true;
    }
    return false;
}

static const char *members_in(const named_set *sets, size_t count, const char *name, int flags)
{
    for (const named_set *it = sets; it < sets + count; it++) {
        if (is_listed(it->names, name, sets == plain_sets ? strncmp : strncasecmp))
            return (flags & SP_IGNORE_CASE) && it->caseless != NULL ? it->caseless : it->members;
    }
    return NULL;
}

static const char *plain_members(const char *name, int flags)
{
    return is_listed(categories, name, strncmp)
               ? name
               : members_in(plain_sets, SP_LENGTH(plain_sets), name, flags);
}

static const char *unicode_members(const char *name, int flags)
{
    return members_in(unicode_sets, SP_LENGTH(unicode_sets), name, flags);
}

/* Gives what follows the first of the prefixes that the name starts with, or NULL. */
static const char *after(const char *name, const char *prefixes)
{
    for (; *prefixes != '\0'; prefixes = next_word(prefixes)) {
        size_t len = strcspn(prefixes, " ");
        if ((prefixes[len - 1] == '=' ? strncasecmp : strncmp)(name, prefixes, len) == 0)
            return name + len;
    }
    return NULL;
}

bool sp_char_set_add_named(sp_char_set *set, const char *name, bool negated, int flags)
{
    char text[64] = "";
    const char *members = NULL, *rest;
    if ((rest = after(name, "In blk= block=")) != NULL) {
        for (size_t len = 0; *rest != '\0' && len + 1 < sizeof text; rest++) {
            if (strchr(" _-", *rest) == NULL)
                text[len++] = *rest;
        }
        members = members_in(blocks, SP_LENGTH(blocks), text, flags);
    } else if ((rest = after(name, "gc= general_category=")) != NULL) {
        members = plain_members(rest, flags);
    } else if ((rest = after(name, "Is sc= script=")) != NULL) {
        if (*name == 'I' && (members = unicode_members(rest, flags)) == NULL)
            members = plain_members(rest, flags);
        /* Without "sc:", PCRE2 would add the characters that the script shares with others. */
        if (members == NULL && strchr(rest, ' ') == NULL && strlen(rest) + 4 < sizeof text) {
            memcpy(mempcpy(text, "sc:", 3), rest, strlen(rest) + 1);
            members = text;
        }
    } else {
        members = plain_members(name, flags);
        if (members != NULL && (flags & SP_UNICODE_CLASSES) && unicode_members(name, flags) != NULL)
            members = unicode_members(name, flags);
    }
    if (members != NULL)
        add_members(set, members, negated);
    return members != NULL;
}

void sp_char_set_unite(sp_char_set *set, bool negated, sp_char_set *other)
{
    if (negated) {
        sp_buffer_printf(set->env, &set->alternatives, "|");
        sp_char_set_write(&set->alternatives, true, other);
        return;
    }
    append(set->env, &set->bracketed, "", &other->bracketed, "");
    append(set->env, &set->alternatives, "", &other->alternatives, "");
    clear(other);
}

void sp_char_set_intersect(sp_char_set *set, sp_char_set *other)
{
    sp_buffer both = {0};
    sp_buffer_printf(set->env, &both, "|(?=");
    sp_char_set_write(&both, false, set);
    sp_buffer_printf(set->env, &both, ")");
    sp_char_set_write(&both, false, other);
    set->alternatives = both;
}

void sp_char_set_write(sp_buffer *out, bool negated, sp_char_set *set)
{
    /* PCRE2 10.42 lets an empty class fail even where a quantifier makes it optional. */
    if (set->bracketed.bytes + set->alternatives.bytes == 0) {
        sp_buffer_printf(set->env, out, negated ? "[\\s\\S]" : "[^\\s\\S]");
    } else if (set->alternatives.bytes == 0) {
        append(set->env, out, negated ? "[^" : "[", &set->bracketed, "]");
    } else {
        append(set->env, out, negated ? "(?:(?![" : "(?>[", &set->bracketed,
               set->bracketed.bytes > 0 ? "]" : "^\\s\\S]");
        append(set->env, out, "", &set->alternatives, negated ? ")(?s:.))" : ")");
    }
    clear(set);
}

/* A mark that takes no space counts as part of a word if the character under it does. */
static bool is_in_word(spill_str text, size_t at)
{
    for (bool is_base = false;; is_base = true) {
        while (((unsigned char)text.ptr[at] & 0xC0) == 0x80)
            at--;
        int32_t c = sp_utf8_next(text, &(size_t){at});
        if (c < 0x80)
            return isalnum(c) || (c == '_' && !is_base);
        utf8proc_category_t category = utf8proc_category(c);
        if (category != UTF8PROC_CATEGORY_MN || at-- == 0)
            return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
                   category == UTF8PROC_CATEGORY_ND;
    }
}

bool sp_is_word_boundary(spill_str text, size_t at)
{
    return (at > 0 && is_in_word(text, at - 1)) != (at < text.len && is_in_word(text, at));
}
