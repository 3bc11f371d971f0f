/* formats/print/print.h: batches as lines of text, in a buffer of bounded size. */
#ifndef SPILL_FORMATS_PRINT_PRINT_H
#define SPILL_FORMATS_PRINT_PRINT_H

#include "partition/batch.h"

typedef enum sp_style {
    SP_STYLE_TABS,  /* a<TAB>1 */
    SP_STYLE_SCALA, /* (a,1) */
    SP_STYLE_CSV,   /* see formats/print/csv_json.h */
    SP_STYLE_JSON,
} sp_style;

typedef struct sp_printer {
    sp_env *env;
    sp_style style;
    /* Takes text off the printer's hands. Only a line too long for the buffer comes in parts. */
    bool (*drain)(struct sp_printer *printer, spill_str text, bool ends_line);
    char *text; /* the caller's, padded */
    size_t capacity_bytes;
    char separator; /* of CSV */

    size_t bytes;
    size_t line_start;
    bool mid_line;    /* the last drain did not end its line */
    bool quotes_next; /* field of CSV, whatever it holds */
} sp_printer;

SP_MUST_USE bool sp_print(sp_printer *printer, const sp_batch *batch);

/* Prints one value as Scala does, with no line end, and drains it. */
SP_MUST_USE bool sp_print_value(sp_printer *printer, const sp_type *type, const sp_column *columns,
                                size_t row);

/* Drains what is in the buffer. */
SP_MUST_USE bool sp_print_flush(sp_printer *printer);

/* ---- For the styles ---- */

typedef bool sp_print_fn(sp_printer *printer, const sp_type *type, const sp_column *columns,
                         size_t row);

sp_print_fn sp_print_scala;

/* Prints each item of a list or an option, be it inline or stored. */
bool sp_print_items(sp_printer *printer, const sp_type *type, const sp_column *column, size_t row,
                    sp_print_fn *print_item, const char *between);

bool sp_put_without_room(sp_printer *printer, const char *text, size_t bytes);

SP_INLINE bool sp_put(sp_printer *printer, const char *text, size_t bytes, bool padded)
{
    if (SP_RARELY(bytes > printer->capacity_bytes - printer->bytes))
        return sp_put_without_room(printer, text, bytes);
    char *at = printer->text + printer->bytes;
    printer->bytes += bytes;
    if (padded)
        sp_copy_padded(at, text, bytes);
    else
        memcpy(at, text, bytes);
    return true;
}

SP_INLINE bool sp_put_text(sp_printer *printer, const char *text)
{
    return sp_put(printer, text, strlen(text), false);
}

static inline bool sp_is_none(sp_list option)
{
    return option.count == 0 && option.stored == NULL;
}

static inline bool sp_is_map(const sp_type *list)
{
    return list->label != NULL && strcmp(list->label, "Map") == 0;
}

#endif
