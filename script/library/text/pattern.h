/* script/library/text/pattern.h: Java's regular expressions, prepared once for each machine.
 *
 * A pattern that is only text, or one class of characters, is searched for without PCRE2.
 */
#ifndef SPILL_SCRIPT_LIBRARY_TEXT_PATTERN_H
#define SPILL_SCRIPT_LIBRARY_TEXT_PATTERN_H

#include "script/library/method/method.h"

/* A comment that starts the pattern of an unanchored Regex. */
#define SP_UNANCHORED "(?#unanchored)"

typedef enum sp_pattern_use {
    SP_SEARCH,
    SP_WHOLE, /* it must match all of a text */
} sp_pattern_use;

typedef struct sp_pattern {
    spill_str source;
    sp_pattern_use use;
    spill_str literal;  /* unless its ptr is NULL */
    spill_str required; /* what every match holds; it may be empty */
    bool is_compiled;   /* to machine code */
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

/* Valid until other nodes have run. */
const sp_pattern *sp_pattern_of(const sp_site *site, spill_str source, sp_pattern_use use);

/* Rejects a constant that is no pattern, and lets any other node pass. */
void sp_pattern_check(sp_compiler *c, const sp_node *source);

/* One text's matches in turn, as Java finds them. Starts with a text and zeroes. */
typedef struct sp_search {
    spill_str text;
    sp_match_span found;
    size_t from;
    const char
        *valid; /* once examined: the text, with a stand-in for each byte that is not UTF-8 */
    bool is_ascii;
} sp_search;

SP_MUST_USE bool sp_search_next(const sp_site *site, const sp_pattern *pattern, sp_search *search);

/* Of the pattern's last match. One that took no part in it is empty. */
spill_str sp_search_group(const sp_pattern *pattern, const sp_search *search, size_t group);

bool sp_took_part(spill_str group);

/* Past the number of groups if there is none of this name. */
size_t sp_group_number(const sp_pattern *pattern, const char *name);

#endif
