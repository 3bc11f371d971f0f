/* script/core/compiler.h: what the lexer, the parser and the checker share: memory, places and
 * errors.
 *
 * All that they make is in one arena, so on the first error they simply jump back to whoever set
 * `escape`, with the message in env. Nothing here returns NULL.
 */
#ifndef SPILL_SCRIPT_CORE_COMPILER_H
#define SPILL_SCRIPT_CORE_COMPILER_H

#include <setjmp.h>

#include "base/buffer.h"

enum { SP_NESTING_MAX = 1000 };
#define SP_COMPLETION_MARK "`'`"

typedef struct sp_source {
    const char *name; /* NULL for the library's own code */
    spill_str text;   /* followed by a NUL */
} sp_source;

typedef struct sp_place {
    const sp_source *source;
    size_t offset;
} sp_place;

typedef struct sp_compiler {
    sp_env *env;
    sp_arena arena;
    jmp_buf escape;
    unsigned depth;
    const sp_source *text; /* that is being checked */
    sp_place here;         /* the innermost place in the user's code that is being worked on */
    bool incomplete;       /* the error was that the text ended too soon */

    /* The checker's. */
    struct sp_library *library;
    const struct sp_ty **recent_types;
    size_t variables;
    size_t steps;
    /* For completion: gets the names that could stand where the text has SP_COMPLETION_MARK. */
    void (*probe)(void *arg, spill_str name);
    void *probe_arg;
} sp_compiler;

/* Zeroed. */
void *sp_new(sp_compiler *c, size_t bytes);
#define SP_NEW(c, ...) memcpy(sp_new(c, sizeof(__VA_ARGS__)), &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* For arrays that double: gives items, or a copy with room for one more than count. */
void *sp_with_room(sp_compiler *c, void *items, size_t count, size_t item_bytes);

SP_PRINTF(2) const char *sp_text(sp_compiler *c, const char *format, ...);

static inline bool sp_is(const char *text, const char *other)
{
    return text != NULL && strcmp(text, other) == 0;
}

/* Whether word is one of these, which have spaces between them. */
bool sp_among(const char *word, const char *words);

/* Moves `here`, unless the place is in the library. */
static inline void sp_point_at(sp_compiler *c, sp_place place)
{
    if (place.source != NULL && place.source->name != NULL)
        c->here = place;
}

/* Puts stars over the user, the password and the query of each URL in text that the user typed. */
void sp_hide_secrets(char *text);

/* Fails with the line of `here`, and a caret. */
SP_PRINTF(2) _Noreturn void sp_reject(sp_compiler *c, const char *format, ...);

/* Counts a level of recursion, which `c->depth--` ends. */
void sp_descend(sp_compiler *c);

/* Puts "file:line:column" before the env's error. */
void sp_blame_place(sp_env *env, sp_place place);

/* The name most like a misspelt one. Starts as all zeroes but for typed. */
typedef struct sp_suggestion {
    const char *typed;
    spill_str best;
    size_t distance;
} sp_suggestion;

void sp_suggest(void *suggestion, spill_str name);

/* "; did you mean `x`?", or nothing. */
const char *sp_suggestion_text(sp_compiler *c, const sp_suggestion *suggestion);

#endif
