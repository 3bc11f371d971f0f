/* formats/rows/sample.h: what the first rows of a CSV file show, as evidence for header.h. */
#ifndef SPILL_FORMATS_ROWS_SAMPLE_H
#define SPILL_FORMATS_ROWS_SAMPLE_H

#include "formats/rows/csv.h"

enum { SP_SAMPLE_ROWS = 32 };

typedef struct sp_sample {
    const sp_row_parser *parser;
    const sp_dialect *dialect;
    size_t rows;
    size_t filled[SP_SAMPLE_ROWS]; /* how many fields of each row hold more than white space */
} sp_sample;

/* Borrows a parser that has just parsed some text in this dialect. */
sp_sample sp_sample_of(const sp_row_parser *parser, const sp_dialect *dialect);

static inline size_t sp_sample_width(const sp_sample *it, size_t row)
{
    return it->parser->parts[row].count;
}

/* A field as it is in the file. */
static inline spill_str sp_sample_field(const sp_sample *it, size_t row, size_t column)
{
    return sp_csv_field_in(it->dialect, it->parser->rows[row].ptr, it->parser->parts[row], column);
}

/* A field without its quotes and the white space around it. It is empty if the row is too short. */
spill_str sp_sample_value(const sp_sample *it, size_t row, size_t column);

/* Whether two rows have as many fields, but for one that a trailing separator makes. */
bool sp_sample_fits(const sp_sample *it, size_t row, size_t other);

/* Returns a row, from `first` on, that has the most common number of fields. */
size_t sp_sample_usual_row(const sp_sample *it, size_t first);

/* Whether an empty line, or a row of empty fields, comes just before a row that is not the first.
 */
bool sp_sample_follows_gap(const sp_sample *it, size_t row);

/* How the fields of a row compare with those below them. Most columns of text count for neither. */
typedef struct sp_likeness {
    size_t like;            /* such as a number above numbers, or a date above dates */
    size_t unlike;          /* such as a word above numbers */
    size_t numbers;         /* the fields that are numbers or dates, and do not head a column */
    bool has_several_names; /* the unlike fields differ, so they are not one mark such as NA */
} sp_likeness;

sp_likeness sp_sample_likeness(const sp_sample *it, size_t row);

#endif
