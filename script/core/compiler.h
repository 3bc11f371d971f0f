/* script/core/compiler.h: the state that the lexer, the parser and the checker share: memory,
 * places in the source, and errors.
 *
 * Everything that they make lives in one arena, so an error needs no cleaning up. The first error
 * puts its message in env, and jumps with longjmp to whoever set `escape`. So no function here
 * returns NULL or a status.
 */
#ifndef SPILL_SCRIPT_CORE_COMPILER_H
#define SPILL_SCRIPT_CORE_COMPILER_H

#include <setjmp.h>

#include "base/buffer.h"
#include "formats/text/spelling.h"

enum { SP_NESTING_MAX = 1000 };
/* Completion puts this name where the cursor is. No script would define it, so the checker fails
 * to find it, and lists the names that could stand there. */
#define SP_COMPLETION_MARK "`'`"

/* A text to compile. A script may be a list of them, such as several files. */
typedef struct sp_source {
    const char *name; /* NULL for the library's own code */
    spill_str text;   /* followed by a NUL */
    const struct sp_source *next;
    size_t bytes_before; /* in the earlier ones of the list */
} sp_source;

/* A position in a source, as an offset in bytes. */
typedef struct sp_place {
    const sp_source *source;
    size_t offset;
} sp_place;

/* One of the errors that a check has gone on after. */
typedef struct sp_refusal {
    struct sp_refusal *next; /* in the text's order */
    size_t offset;
    const char *message;
} sp_refusal;

/* An array of pointers that grows in the arena, and starts as all zeroes. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them
#define SP_LIST_OF(type)                                                                           \
    struct {                                                                                       \
        size_t count;                                                                              \
        type **each;                                                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define SP_APPEND(c, list, item)                                                                   \
    ((list).each = sp_with_room(c, (void *)(list).each, (list).count, sizeof(void *)),             \
     (list).each[(list).count] = (item), (void)(list).count++)

typedef struct sp_names {
    size_t count;
    const char **each;
} sp_names;

typedef struct sp_variables {
    size_t count;
    struct sp_variable **each;
} sp_variables;

typedef struct sp_compiler {
    sp_env *env;
    sp_arena arena;
    jmp_buf escape;
    /* The present depth of recursion: see sp_descend. */
    unsigned depth;
    const sp_source *text; /* the user's text that is being checked */
    sp_place here;         /* the innermost place in the user's code that is being worked on */
    bool incomplete;       /* the error was that the text ended too soon */
    bool goes_on;          /* after an error: see sp_recover */
    sp_refusal *refusals;
    size_t refusal_count;

    /* The checker's state: the index of the library's methods, a cache of types, the next
     * variable's id, and a count of steps that bounds the inlining of calls. */
    struct sp_library *library;
    const struct sp_ty **recent_types;
    size_t variables;
    size_t steps;
    /* What a script's statements share: see script/core/program.h. */
    struct sp_program *program;
    struct sp_checker *checker;
    struct sp_change *changes; /* the latest first: see SP_SAVE */
    sp_variables globals;      /* those that have `words` */
    bool has_application;
    bool has_implicit_defs;
    sp_names extended; /* the classes that some class extends */
    sp_names promoted; /* the types that must be objects: see sp_promote */
    /* Gives the class of the objects that stand for functions of this type inside other values. */
    const struct sp_ty *(*function_class)(struct sp_compiler *c, const struct sp_ty *function);
    /* Set during completion. It is called with each name that could stand where the text has
     * SP_COMPLETION_MARK. */
    void (*probe)(void *arg, spill_str name);
    void *probe_arg;
} sp_compiler;

/* Allocates zeroed memory in the arena. SP_NEW allocates a copy of a value. */
void *sp_new(sp_compiler *c, size_t bytes);
#define SP_NEW(c, ...) memcpy(sp_new(c, sizeof(__VA_ARGS__)), &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* Makes room to append to an array of `count` items, whose capacity is the next power of two.
 * Gives the same array if it has room, and otherwise a copy that is twice as large. */
void *sp_with_room(sp_compiler *c, void *items, size_t count, size_t item_bytes);

bool sp_has_name(const sp_names *names, const char *name);

/* Some types are plain values unless a script needs them to be objects: an Array that it changes,
 * say, or a case class that may be null. This records such a need, and the script is then checked
 * again. Gives false if the need was known. */
bool sp_promote(sp_compiler *c, const char *type);

/* What a check makes lazily, it may leave half made if it fails. So it saves whatever outlives a
 * statement before changing it, and sp_undo puts back all that was saved since `to`. */
void sp_save(sp_compiler *c, void *object, size_t bytes);
#define SP_SAVE(c, object) sp_save(c, (void *)&(object), sizeof(__typeof__(object)))
void sp_undo(sp_compiler *c, const struct sp_change *to);

/* Formats a string in the arena, as printf does. */
SP_PRINTF(2) const char *sp_text(sp_compiler *c, const char *format, ...);

/* Whether two strings are equal. The first may be NULL. */
static inline bool sp_is(const char *text, const char *other)
{
    /* Most differ in their first letter, which spares a call. */
    return text != NULL && *text == *other && strcmp(text, other) == 0;
}

/* Whether word is in a list of words that are separated by spaces. */
bool sp_among(const char *word, const char *words);

/* Sets the place that errors are reported at. A place in the library's own code is ignored, so
 * that the error points at the user's call. */
static inline void sp_point_at(sp_compiler *c, sp_place place)
{
    if (place.source != NULL && place.source->name != NULL)
        c->here = place;
}

/* Puts stars over the user, the password and the query of each URL in text that the user typed, and
 * over the value of a setting that is a password. */
void sp_hide_secrets(char *text);

/* Fails with a message that shows the source line of c->here, with a caret under the place. */
SP_PRINTF(2) _Noreturn void sp_reject(sp_compiler *c, const char *format, ...);

/* Calls work, and gives true. If that fails and c->goes_on is set, moves the error to c->refusals,
 * and gives false. */
bool sp_recover(sp_compiler *c, void (*work)(void *arg), void *arg);

/* Fails with no error of its own, since it needs something that was refused. */
_Noreturn void sp_abandon(sp_compiler *c);

/* Enters a level of recursion, and rejects a script that nests deeper than SP_NESTING_MAX. The
 * caller leaves the level with `c->depth--`. */
void sp_descend(sp_compiler *c);

/* Counts some work towards the limit on inlining, which a short script could make endless. */
void sp_take_step(sp_compiler *c);

/* Puts "file:line:column" before the env's error. */
void sp_blame_place(sp_env *env, sp_place place);

/* A search for the known name that is most like a misspelt one. Set `typed`, zero the rest, and
 * call sp_suggest with each known name. */
typedef struct sp_suggestion {
    const char *typed;
    sp_nearest nearest;
} sp_suggestion;

void sp_suggest(void *suggestion, spill_str name);

/* Gives "; did you mean `x`?", or an empty string if no name was close enough. */
const char *sp_suggestion_text(sp_compiler *c, const sp_suggestion *suggestion);

#endif
