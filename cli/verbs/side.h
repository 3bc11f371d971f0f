/* cli/verbs/side.h: the files on one side of a verb, their key, and the records to make of their
 * rows. */
#ifndef SPILL_CLI_VERBS_SIDE_H
#define SPILL_CLI_VERBS_SIDE_H

#include "cli/verbs/plan.h"
#include "formats/rows/layout.h"

/* The longest type is that of a count's totals. */
enum { COLUMNS_MAX = KEYS_MAX + AGGREGATES_MAX + 2, TYPE_BYTES = 64 * COLUMNS_MAX };

typedef struct type_text {
    char text[TYPE_BYTES];
} type_text;

typedef struct side {
    spill_ds *rows; /* Rows or, if is_plain, Strings */
    bool is_plain;
    spill_format format;        /* as its name or --format says */
    spill_header header;        /* its own */
    spill_header output_header; /* under which its rows come out */

    size_t key_count; /* 0 if the key is the whole row */
    spill_column keys[KEYS_MAX];
    bool descending[KEYS_MAX];
} side;

static inline bool is_json(spill_format format)
{
    return format == SPILL_FORMAT_JSON_LINES || format == SPILL_FORMAT_JSON;
}

/* These exit if the command is wrong. */
void open_side(side *it, spill_ctx *ctx, const verb_arguments *arguments);
void open_sides(side *left, side *right, spill_ctx *ctx, const verb_arguments *arguments);

/* Exits if the header has no such column. */
spill_column column_of(const side *it, const char *name, spill_part part);

/* The whole row, as it will come out. */
spill_column row_part(const side *it, spill_part part);

/* How many fields a key has. */
size_t key_width(const side *it);

/* The type of pairs of a key and a value. */
type_text pair_type(const side *it, const char *value);

/* Pairs of each row's key and these columns. A key that is a whole row is laid out as like's. */
spill_ds *keyed(const side *it, const side *like, const char *value, const spill_column *columns,
                size_t count);

/* A URL loses what may be secret. */
const char *shown_name(spill_ctx *ctx, const char *path);

/* Sets the result to rows that are Strings of the side's format, under its header. */
void set_result_rows(verb_result *result, const side *it, spill_ds *texts);

/* Adds a name to the result's header, after a separator unless it is the first. */
void add_to_header(verb_result *result, spill_str name, const char *suffix, char separator);

#endif
