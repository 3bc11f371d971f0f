/* script/syntax/lexer.h: splits a script's text into tokens. */
#ifndef SPILL_SCRIPT_SYNTAX_LEXER_H
#define SPILL_SCRIPT_SYNTAX_LEXER_H

#include "script/core/compiler.h"

typedef enum sp_token_kind {
    SP_TOKEN_END,
    SP_TOKEN_NAME, /* operators too */
    SP_TOKEN_MARK, /* a keyword, or punctuation */
    SP_TOKEN_INT,
    SP_TOKEN_LONG,
    SP_TOKEN_DOUBLE,
    SP_TOKEN_CHAR,
    SP_TOKEN_STRING,
    /* Starts an interpolated string. s"a$b" becomes this token with the text "s", then the
     * string "a", the tokens `{`, `b` and `}`, an empty string, and the closing quote as a MARK.
     * Every embedded block has a string before and after it. */
    SP_TOKEN_INTERPOLATOR,
} sp_token_kind;

typedef struct sp_token {
    sp_token_kind kind;
    unsigned newlines; /* since the token before */
    size_t offset;
    const char *text;
    spill_value value; /* an integer's is its magnitude, which may be 2^63 */
} sp_token;

/* Gives an array of all the source's tokens, ended by an SP_TOKEN_END. */
const sp_token *sp_lex(sp_compiler *c, const sp_source *source);

bool sp_is_operator(const char *name);

#endif
