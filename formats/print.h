/* formats/print.h: batches as lines of text, in a buffer of bounded size. */
#ifndef SPILL_FORMATS_PRINT_H
#define SPILL_FORMATS_PRINT_H

#include "partition/batch.h"

typedef enum sp_style {
    SP_STYLE_TABS,  /* a<TAB>1 */
    SP_STYLE_SCALA, /* (a,1) */
} sp_style;

typedef struct sp_printer {
    sp_env *env;
    sp_style style;
    /* Takes text off the printer's hands. Only a line too long for the buffer comes in parts. */
    bool (*drain)(struct sp_printer *printer, spill_str text, bool ends_line);
    char *text; /* the caller's, padded */
    size_t capacity_bytes;

    size_t bytes;
    size_t line_start;
    bool mid_line; /* the last drain did not end its line */
} sp_printer;

SP_MUST_USE bool sp_print(sp_printer *printer, const sp_batch *batch);

/* Prints one value as Scala does, with no line end, and drains it. */
SP_MUST_USE bool sp_print_value(sp_printer *printer, const sp_type *type, const sp_column *columns,
                                size_t row);

/* Drains what is in the buffer. */
SP_MUST_USE bool sp_print_flush(sp_printer *printer);

#endif
