/* script/syntax/parser.h: what the files of the parser share. It is a recursive-descent parser that
 * follows Scala's own grammar. Its entry points are in script/syntax/tree.h.
 */
#ifndef SPILL_SCRIPT_SYNTAX_PARSER_H
#define SPILL_SCRIPT_SYNTAX_PARSER_H

#include "script/syntax/tree.h"

typedef struct sp_parser {
    sp_compiler *c;
    const sp_source *source;
    const sp_token *at;
    bool in_parentheses; /* a new line does not end a statement there */
    /* a PARAMS tree that gets a PARAM for each _ in the present expression */
    sp_tree *placeholders;
    const char *package;     /* with a dot at its end, or empty */
    size_t open_packages;    /* the blocks of `package a { ... }` around this place */
    const char *application; /* the name of the object around this place, or NULL */
    bool in_class;           /* the present statement is a member, and may be abstract */
    bool starts_class;       /* the next block is the body of a class */
    sp_tree *entry;          /* the call that runs the application, once one has been seen */
} sp_parser;

static inline bool sp_token_is(const sp_token *token, const char *mark)
{
    return token->kind == SP_TOKEN_MARK && *token->text == *mark && sp_is(token->text, mark);
}

static inline bool sp_sees(const sp_parser *p, const char *mark)
{
    return sp_token_is(p->at, mark);
}

static inline bool sp_sees_name(const sp_parser *p, const char *name)
{
    return p->at->kind == SP_TOKEN_NAME && sp_is(p->at->text, name);
}

static inline bool sp_accept(sp_parser *p, const char *mark)
{
    bool found = sp_sees(p, mark);
    p->at += found;
    return found;
}

static inline bool sp_on_new_line(const sp_parser *p)
{
    return p->at->newlines > 0 && !p->in_parentheses;
}

static inline sp_place sp_place_of(const sp_parser *p)
{
    return (sp_place){p->source, p->at->offset};
}

/* Makes a tree with no kids, whose place is that of the next token. */
static inline sp_tree *sp_begin(sp_parser *p, sp_tree_kind kind, const char *name)
{
    return sp_tree_new(p->c, kind, sp_place_of(p), name);
}

/* These report their errors at the next token. The first two always fail. The other two consume
 * the token that they expect, and fail if it is not there. */
_Noreturn void sp_refuse(sp_parser *p, const char *why);
_Noreturn void sp_expected(sp_parser *p, const char *what);

void sp_expect(sp_parser *p, const char *mark);
const char *sp_expect_name(sp_parser *p);

/* A name that no script can write. */
const char *sp_fresh_name(sp_parser *p);

/* Skips any annotations, such as `@transient`. They do not change what a script means. */
void sp_skip_annotations(sp_parser *p);

typedef sp_tree *sp_parse_fn(sp_parser *p);

/* Parses from an opening ( or [ to its closing partner. Adds each element between the commas to
 * the tree, and gives the tree. */
sp_tree *sp_parse_list(sp_parser *p, sp_tree *tree, sp_parse_fn *parse);

/* Parses a literal with its sign, or gives NULL if none comes next. */
sp_tree *sp_parse_literal(sp_parser *p);

sp_parse_fn sp_parse_expression, sp_parse_infix, sp_parse_for, sp_parse_pattern, sp_parse_type,
    sp_parse_simple_type, sp_parse_param;

/* Parses the type parameters, the parameter lists and any result type of a DEF or a CLASS. */
sp_tree *sp_parse_signature(sp_parser *p, sp_tree *def);

/* These are in classes.c. The first parses a class, a trait or an object, and the second what
 * follows `new`. */
sp_parse_fn sp_parse_class, sp_parse_new;

/* If an object is the script's application, adds its members to the script, and gives true. */
bool sp_add_application(sp_parser *p, sp_tree *script, sp_tree *object);

/* The next three are in rewrites.c. Each adds the simpler statements that stand for a definition.
 * A val or a var with a pattern, as one of that `kind` for each name in it. */
void sp_add_names(sp_parser *p, sp_tree *block, const sp_tree *val, sp_tree_kind kind);

/* An implicit class, as a class and an implicit def that makes its objects. */
void sp_add_implicit_class(sp_parser *p, sp_tree *block, sp_tree *class);

/* A member of a class, or of an object that has a class of its own. */
void sp_add_member(sp_parser *p, sp_tree *class, sp_tree *member);

/* Parses a lambda whose body is the rest of the block, or gives NULL if none comes next. */
sp_tree *sp_parse_block_lambda(sp_parser *p);

/* Parses statements into a BLOCK, up to a closing brace, a `case` or the end of the text. */
sp_tree *sp_parse_statements(sp_parser *p);

#endif
