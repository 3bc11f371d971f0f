/* spill/tables.h: CSV and JSON, as records of the type Row.
 *
 * A Row has two fields: its text, and a Long that stands for its file's header and separator.
 */
#ifndef SPILL_TABLES_H
#define SPILL_TABLES_H

#include "values.h"

SPILL_BEGIN_DECLS

typedef enum spill_format {
    SPILL_FORMAT_CSV,
    SPILL_FORMAT_TSV, /* CSV whose separator is a tab unless its header says otherwise */
    SPILL_FORMAT_JSON_LINES,
    SPILL_FORMAT_JSON,  /* one array of objects */
    SPILL_FORMAT_LINES, /* no header and no quotes; by default, white space separates fields */
} spill_format;

/* Whether a quote at the start of a field opens a quoted one. */
typedef enum spill_quotes {
    SPILL_QUOTES_AUTO, /* always, but between tabs only where another quote plainly closes it */
    SPILL_QUOTES_ALWAYS,
    SPILL_QUOTES_NEVER,
} spill_quotes;

typedef struct spill_table_options {
    spill_format format;
    spill_quotes quotes;
    char separator; /* default: the comma, tab, semicolon or bar that the header has */
    bool no_header;
    bool no_title;         /* the first row is the header, whatever it looks like */
    bool allows_long_rows; /* more fields than the header has is a notice, not an error */
    size_t skip;           /* lines at the start of each file; any implies no_title */
    const char *encoding;
} spill_table_options;

spill_ds *spill_table_files_sized(spill_ctx *ctx, const char *const *paths, size_t count,
                                  const spill_table_options *options, size_t options_bytes);

/* options may be NULL. */
static inline spill_ds *spill_table_files(spill_ctx *ctx, const char *const *paths, size_t count,
                                          const spill_table_options *options)
{
    return spill_table_files_sized(ctx, paths, count, options, sizeof *options);
}

/* The Rows of a table behind HBase's REST server, such as "http://host:8080". Each is JSON, with a
 * "key" and the newest value of each "family:qualifier". */
spill_ds *spill_hbase_table(spill_ctx *ctx, const char *url, const char *table);

typedef struct spill_header {
    spill_format format; /* never TSV */
    char separator;
    size_t width;           /* without a header, that of the first row; 0 if there is none */
    const spill_str *names; /* NULL without a header */
    spill_str text;
} spill_header;

/* Reads the start of each file, and describes the first that is not empty. Lasts until spill_close.
 */
spill_header spill_header_of(spill_ds *table);

/* A column's number from 1, or 0. Letter case and outer spaces count only between two that fit. */
size_t spill_header_find(const spill_header *header, const char *name);

typedef enum spill_part {
    SPILL_PART_FIELD,  /* a String, or converted to a Long or a Double */
    SPILL_PART_RANK,   /* a field that is empty or a decimal number, as a String in its order */
    SPILL_PART_TEXT,   /* the whole row, as it is written */
    SPILL_PART_PADDED, /* likewise, with empty fields added to a short one */
    SPILL_PART_REST,   /* the fields that the step does not pick, each after a separator */
    SPILL_PART_VALUES, /* equal for rows with equal fields, however they are quoted or spaced */
    SPILL_PART_ORDER,  /* a Long that rises from row to row */
} spill_part;

typedef struct spill_column {
    const char *name; /* of a column, or a path of JSON keys with dots between */
    size_t number;    /* from 1: the field to take if none has the name */
    spill_part part;
    /* For the parts of several fields: a row of CSV is rewritten in this order and format, and must
     * have these columns. The default is its own. */
    const spill_header *under;
} spill_column;

/* Records of this type, with one field for each column. A field that is missing, or is not the
 * number that it must be, fails the job. Nothing is copied that need not be unescaped. */
spill_ds *spill_columns(spill_ds *rows, const char *type, const spill_column *columns,
                        size_t count);

SPILL_END_DECLS

#endif
