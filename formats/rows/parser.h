/* formats/rows/parser.h: the state of parsing a buffer of text into rows, for CSV, JSON and lines.
 *
 * The caller points the parser at some text with sp_row_parser_reset, and then calls the function
 * for its format, such as sp_csv_parse. That finds up to a batch of rows, and where their fields
 * are.
 *
 * The text must start at a boundary: a place where a row may start. Nothing is remembered from one
 * call to the next, so the caller passes an incomplete last row again, with more text after it.
 */
#ifndef SPILL_FORMATS_ROWS_PARSER_H
#define SPILL_FORMATS_ROWS_PARSER_H

#include "formats/text/compare.h"
#include "formats/text/notation.h"
#include "formats/text/utf8.h"
#include "partition/batch.h"

/* How a row's text divides into fields. */
typedef struct sp_dialect {
    spill_format format; /* CSV, LINES, or either of the JSON ones */
    char separator;      /* in LINES, 0 is white space */
    spill_quotes quotes;
    bool spaced;  /* a space follows each separator, and is not part of the field */
    size_t width; /* the number of columns in the header, or 0 */

    /* The rest are never guessed. Each is empty or 0 unless the user has named it. */
    spill_str separator_rest; /* the bytes of a long separator after its first */
    spill_str comment;
    spill_str nulls; /* with commas between */
    char escape;
    sp_notation notation;
} sp_dialect;

/* Returns the parts of a dialect that these options name. It borrows their strings. */
sp_dialect sp_dialect_named(const spill_table_options *options);

/* Whether text starts with the whole separator. */
static inline bool sp_at_separator(const sp_dialect *dialect, spill_str text)
{
    return text.len > 0 && *text.ptr == dialect->separator &&
           sp_starts_with(sp_substring(text, 1, text.len), dialect->separator_rest);
}

/* Where the fields of one row are. A mark is an offset in the parsed text, and origin is the row's
 * own offset there, so mark - origin is an offset in the row. csv.h and json.h say what each format
 * marks. */
typedef struct sp_parts {
    const uint32_t *marks;
    uint32_t origin;
    /* The number of fields in CSV, or of tokens in JSON. */
    uint32_t count : 31;
    uint32_t escaped : 1;
} sp_parts;

/* Starts as all zeroes. */
typedef struct sp_row_parser {
    /* Set by the caller. */
    char *text; /* padded */
    size_t bytes;
    bool at_end;        /* no text follows */
    size_t last_start;  /* the rows that start after this are not wanted */
    size_t ends_wanted; /* CSV: find at least so many line ends, even if the rows are wide */

    /* The results. used is how many bytes of text the rows account for. If that is 0 and there is
     * no fault, more text is needed. */
    size_t used;
    const char *fault; /* NULL, or what is wrong with the row after the last one found */
    size_t fault_at;
    bool is_refusal; /* the fault is a limit or a doubt, so the row itself may be sound */
    /* Where quotes are judged one by one: whether one opened a field, and one that starts a field
     * but was taken as text, or NULL. */
    bool has_opening_quote;
    const char *literal_quote;
    size_t count;
    spill_str rows[SP_BATCH_ROWS];
    sp_parts parts[SP_BATCH_ROWS];

    bool has_buckets;
    union {
        uint32_t ends[SP_BATCH_ROWS]; /* working memory during a parse */
        /* After a split of lines or JSON: the boundary before each row. */
        uint32_t starts[SP_BATCH_ROWS];
        /* Once the rows are in use: formats/rows/parts.c finds them by these. */
        uint16_t buckets[2 * SP_BATCH_ROWS];
    };
    sp_buffer marks;
    sp_buffer initials;             /* JSON: the first byte of each token */
    struct sp_vector_rows *vectors; /* what a typed source made the rows from, or NULL */
} sp_row_parser;

/* Sets the text to parse, and clears the results. */
static inline void sp_row_parser_reset(sp_row_parser *parser, const char *text, size_t bytes,
                                       bool at_end)
{
    parser->text = (char *)text;
    parser->bytes = bytes;
    parser->at_end = at_end;
    parser->last_start = SIZE_MAX;
    parser->used = parser->count = parser->ends_wanted = 0;
    parser->fault = parser->literal_quote = NULL;
    parser->has_opening_quote = parser->is_refusal = parser->has_buckets = false;
}

/* Records that the text is malformed at this offset. fault is a message that is never freed. */
static inline void sp_row_parser_fault(sp_row_parser *parser, size_t at, const char *fault)
{
    parser->fault = fault;
    parser->fault_at = at;
}

/* Splits the text into rows at each LF, CRLF or CR. It does not set parts. */
void sp_split_at_line_ends(sp_row_parser *parser);

/* Removes the rows that are comments in this dialect. */
void sp_drop_comments(sp_row_parser *parser, const sp_dialect *dialect);

/* Frees the parser's memory. It can be used again afterwards. */
void sp_row_parser_release(sp_env *env, sp_row_parser *parser);

#endif
