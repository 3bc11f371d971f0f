/* formats/rows/picker.h: the fields of Rows.
 *
 * A batch is loaded once, and then any number of fields are picked from it. Rows that are still in
 * their reader's buffer come with the parts that it found, however many filters they have passed.
 * Any others are cut again. A field is a view of its row unless it has to be unescaped.
 */
#ifndef SPILL_FORMATS_ROWS_PICKER_H
#define SPILL_FORMATS_ROWS_PICKER_H

#include "formats/rows/json_value.h"
#include "formats/rows/layout.h"

/* Which field. The first of these that applies to the row, and finds one, counts. */
typedef struct sp_selector {
    const sp_json_key *path;
    size_t depth;
    spill_str name;  /* a column, or a member of the whole object; ptr may be NULL */
    size_t position; /* from 0, or SIZE_MAX */
} sp_selector;

/* Starts as all zeroes but for the first four. */
typedef struct sp_picker {
    sp_env *env;
    spill_ctx *ctx;
    const sp_layout *(*find)(const spill_ctx *ctx, int64_t id); /* NULL if it is unknown */
    /* Padded memory that lasts as long as the fields must, or NULL. */
    char *(*room)(struct sp_picker *picker, size_t bytes);

    size_t rows;
    const spill_str *texts;
    const int64_t *ids;
    const sp_parts *parts;

    const sp_layout *layout; /* the last that was found */
    sp_layout nameless;
    sp_cutting *cut;
    sp_buffer own_parts;
    sp_buffer own_marks;
} sp_picker;

/* Borrows the two columns of some Rows. parsed is that of the batch that they come from, or NULL.
 */
SP_MUST_USE bool sp_picker_load(sp_picker *picker, const sp_column *columns, size_t rows,
                                void *parsed);
void sp_picker_release(sp_picker *picker);

/* Valid until the next call. */
SP_MUST_USE const sp_layout *sp_picker_layout(sp_picker *picker, size_t row);

/* The end of the rows from `first` that have one layout. */
size_t sp_picker_run_end(const sp_picker *picker, size_t first, size_t end);

/* The column, or SIZE_MAX. */
size_t sp_selector_position(const sp_selector *selector, const sp_layout *layout);

/* Sets fields[first] up to fields[end]. One that is absent, or JSON's null, has a NULL ptr. */
SP_MUST_USE bool sp_pick(sp_picker *picker, const sp_selector *selector, size_t first, size_t end,
                         spill_str *fields);

/* The value of a field of CSV as it is written; a NULL ptr on failure. */
spill_str sp_pick_unquoted(sp_picker *picker, spill_str field, const sp_dialect *dialect);

/* The field of a plain line that is next from an offset, which starts as 0; or a NULL ptr. */
spill_str sp_next_word(spill_str line, size_t *from, char separator);

/* For a row of JSON: a value, which may be null, and its text, which has a NULL ptr on failure. */
sp_json_value sp_pick_json(const sp_picker *picker, const sp_selector *selector, size_t row);
spill_str sp_pick_json_text(sp_picker *picker, size_t row, sp_json_value value);

/* Says why a row does not have the field, in a few hundred bytes. */
void sp_pick_explain(sp_picker *picker, const sp_selector *selector, size_t row, char *text,
                     size_t text_bytes);

#endif
