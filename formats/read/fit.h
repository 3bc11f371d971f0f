/* formats/read/fit.h: decides whether each row that was parsed fits its header.
 *
 * A row that does not is a bad row, and has a cause. The reader (table_stream.c) decides what
 * becomes of it.
 */
#ifndef SPILL_FORMATS_READ_FIT_H
#define SPILL_FORMATS_READ_FIT_H

#include "formats/read/table.h"

typedef enum sp_row_fit {
    SP_ROW_FITS,
    SP_ROW_BLANK,       /* only white space and separators, as a spreadsheet writes an empty row */
    SP_ROW_LIKE_HEADER, /* the name of the only column, which may well be a value too */
    /* These are bad rows. */
    SP_ROW_WRONG_WIDTH,
    SP_ROW_COMMENT,
    SP_ROW_HEADER_AGAIN,
    /* These may be sound, but cannot be read with this budget or these options. */
    SP_ROW_TOO_LONG,
    SP_ROW_QUOTED_SEPARATOR, /* in plain lines, which have no quoting */
} sp_row_fit;

typedef struct sp_fit_rules {
    sp_table_file file;
    bool is_ragged;
    size_t row_bytes_max;
} sp_fit_rules;

/* Quickly passes over the parser's rows that plainly fit, from `first` on. Returns the index of the
 * next that needs sp_fit_row, or else the parser's count. */
size_t sp_fit_skip(const sp_fit_rules *rules, const sp_row_parser *parser, size_t first);

/* Judges one row. If a trailing separator makes it one field too wide, takes that off. */
sp_row_fit sp_fit_row(const sp_fit_rules *rules, spill_str *row, sp_parts *parts);

/* Writes the cause of a bad row that is still in its buffer, and the remedy. */
void sp_fit_explain(const sp_fit_rules *rules, sp_row_fit fit, spill_str row, sp_parts parts,
                    char *text, size_t text_bytes);

#endif
