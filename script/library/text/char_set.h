/* script/library/text/char_set.h: the sets of characters in Java's patterns, written for PCRE2.
 *
 * PCRE2's own \w, \s and (?i) differ from Java's, so every member is spelled out. Its classes
 * cannot nest, so a part that does not fit between brackets becomes an alternative beside them.
 * A failure to allocate is left in env.
 */
#ifndef SPILL_SCRIPT_LIBRARY_TEXT_CHAR_SET_H
#define SPILL_SCRIPT_LIBRARY_TEXT_CHAR_SET_H

#include "base/buffer.h"

/* Java's flags, in the order of their letters in SP_FLAG_LETTERS. */
#define SP_FLAG_LETTERS "imsduxU"
enum {
    SP_IGNORE_CASE = 1,
    SP_MULTILINE = 2,
    SP_DOT_ALL = 4,
    SP_UNIX_LINES = 8,
    SP_UNICODE_CASE = 16,
    SP_COMMENTS = 32,
    SP_UNICODE_CLASSES = 64,
};

/* Set env and `last`, and zero the rest. */
typedef struct sp_char_set {
    sp_env *env;
    int32_t last;           /* the highest character that a text can hold */
    sp_buffer bracketed;    /* ranges and properties */
    sp_buffer alternatives; /* each starts with | and matches one character */
} sp_char_set;

/* Adds a range and, if the flags ignore case, the other cases of its letters. */
void sp_char_set_add(sp_char_set *set, int32_t low, int32_t high, int flags);

/* Adds what \p{name} stands for, or with `negated` all else. A class such as \w goes by the name
 * "\w". Gives false if the name is not known. */
bool sp_char_set_add_named(sp_char_set *set, const char *name, bool negated, int flags);

/* These three empty their last set. */
void sp_char_set_unite(sp_char_set *set, bool negated, sp_char_set *other);
void sp_char_set_intersect(sp_char_set *set, sp_char_set *other);
/* Appends one item, which a quantifier may follow. */
void sp_char_set_write(sp_buffer *out, bool negated, sp_char_set *set);

/* Whether Java 17's \b matches at this offset of valid UTF-8. */
bool sp_is_word_boundary(spill_str text, size_t at);

#endif
