/* script/run/columns.h: makes and rearranges columns, in temporary memory. A cell is one row's
 * entry in a column. Only cells are copied: the bytes of strings and the items of lists are shared
 * with the input, unless a function says otherwise.
 */
#ifndef SPILL_SCRIPT_RUN_COLUMNS_H
#define SPILL_SCRIPT_RUN_COLUMNS_H

#include "script/run/machine.h"

/* Allocates the columns of a type. The caller sets the cells, and the `items` of any list. */
sp_column *sp_columns_new(sp_machine *m, const sp_type *type, size_t rows);

/* Columns of zeroes, empty strings and empty lists, for where a value is needed but never read. */
sp_column *sp_columns_blank(sp_machine *m, const sp_type *type, size_t rows);

const sp_batch *sp_batch_of(sp_machine *m, const sp_type *type, size_t rows, sp_column *columns);

/* A view of the columns that starts at row `first`. */
sp_column *sp_slice(sp_machine *m, const sp_type *type, sp_column *from, size_t first);

/* Row i of the result is row index[i] of from or, without an index, its row 0. */
sp_column *sp_gather_rows(sp_machine *m, const sp_type *type, const sp_column *from,
                          const uint32_t *index, size_t rows);

/* Repeats one cell, which must not be a list, for every row. The columns for the first few
 * distinct cells are cached, for all later batches. */
sp_column *sp_repeat(sp_machine *m, const sp_type *type, const sp_column *cell, size_t rows);

/* Writes the numbers of the rows whose flag is set to `selected`, and gives their count. */
size_t sp_select(const bool *flags, size_t rows, uint32_t *selected);

/* Joins the rows of several batches, in order. */
sp_column *sp_concatenate(sp_machine *m, const sp_type *type, const sp_batch *parts, size_t count);

/* Copies lists and their items, so that the items are in row order and no two lists share any. */
sp_column sp_compact(sp_machine *m, sp_column lists, size_t rows);

/* Converts a value to a type that it conforms to, as from Long to Double. */
sp_column *sp_convert(sp_machine *m, const sp_ty *from, const sp_ty *to, sp_column *value,
                      size_t rows);

/* Puts the keys of small Sets and Maps in order, so that equal values are stored alike. */
sp_column *sp_canonical(sp_machine *m, const sp_ty *type, sp_column *value, size_t rows);

/* About what these rows would take if they were copied. */
size_t sp_rows_bytes(const sp_type *type, const sp_column *columns, size_t first, size_t count);

/* The store in which this machine puts its stored lists. */
sp_store *sp_list_store(sp_machine *m);

#endif
