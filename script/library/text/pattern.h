/* script/library/text/pattern.h: Java's regular expressions, prepared once for each thread.
 *
 * A pattern that is only text, or one class of characters, is searched for without PCRE2.
 */
#ifndef SPILL_SCRIPT_LIBRARY_TEXT_PATTERN_H
#define SPILL_SCRIPT_LIBRARY_TEXT_PATTERN_H

#include "script/library/method/method.h"

/* A regex comment that is put before a pattern to mark its Regex as unanchored. */
#define SP_UNANCHORED "(?#unanchored)"

/* The characters, apart from the backslash, that have a special meaning in a pattern. */
#define SP_PATTERN_OPERATORS ".$|()[{^?*+"

typedef enum sp_pattern_use {
    SP_SEARCH,
    SP_WHOLE, /* it must match all of a text */
} sp_pattern_use;

typedef struct sp_pattern {
    spill_str source;
    sp_pattern_use use;
    spill_str literal;  /* the text to find, if the pattern has no operators; else a NULL ptr */
    spill_str required; /* text that every match contains; it may be empty */
    bool is_compiled;   /* to machine code */
    /* Whether the pattern is one class of characters. If so, `repeats` says that a + follows it,
     * and `members` says which ASCII characters are in it. */
    bool is_class;
    bool repeats;
    bool members[128];
    size_t groups;
    struct pcre2_real_code_8 *code;
    struct pcre2_real_match_data_8 *match;
} sp_pattern;

typedef struct sp_match_span {
    size_t start;
    size_t end;
} sp_match_span;

/* Gives the compiled pattern from the thread's cache. It is valid only until other nodes run, as
 * they may evict it. */
const sp_pattern *sp_pattern_of(const sp_site *site, spill_str source, sp_pattern_use use);

/* At compile time, rejects a constant that is not a valid pattern. Any other node passes. */
void sp_pattern_check(sp_compiler *c, const sp_node *source);

/* An iterator over the matches in one text, as Java finds them. Set `text`, and zero the rest. */
typedef struct sp_search {
    spill_str text;
    sp_match_span found;
    size_t from;
    const char
        /* NULL at first, and then the text with a stand-in for each byte that is not UTF-8. */
        *valid;
    bool is_ascii;
} sp_search;

SP_MUST_USE bool sp_search_next(const sp_site *site, const sp_pattern *pattern, sp_search *search);

/* Gives a group of the pattern's last match. A group that took no part in the match is empty,
 * and sp_took_part tells it from one that matched empty text. */
spill_str sp_search_group(const sp_pattern *pattern, const sp_search *search, size_t group);

bool sp_took_part(spill_str group);

/* The number of a named group. If there is no such group, the result is above pattern->groups. */
size_t sp_group_number(const sp_pattern *pattern, const char *name);

#endif
