/* script/run/columns.h: rearranging values. Strings and lists' items are shared, not copied. */
#ifndef SPILL_SCRIPT_RUN_COLUMNS_H
#define SPILL_SCRIPT_RUN_COLUMNS_H

#include "script/run/machine.h"

/* The cells are not set, nor a list's items. */
sp_column *sp_columns_new(sp_machine *m, const sp_type *type, size_t rows);

/* Zeroes and empty lists, which stand in for values that no row has. */
sp_column *sp_columns_blank(sp_machine *m, const sp_type *type, size_t rows);

const sp_batch *sp_batch_of(sp_machine *m, const sp_type *type, size_t rows, sp_column *columns);

sp_column *sp_slice(sp_machine *m, const sp_type *type, sp_column *from, size_t first);

/* Row i of the result is row index[i] of from or, without an index, its row 0. */
sp_column *sp_gather_rows(sp_machine *m, const sp_type *type, const sp_column *from,
                          const uint32_t *index, size_t rows);

/* Likewise for a cell that is not a list. The first few are spread once, for every batch to come.
 */
sp_column *sp_repeat(sp_machine *m, const sp_type *type, const sp_column *cell, size_t rows);

/* Lists the rows whose flag is set, and gives their number. */
size_t sp_select(const bool *flags, size_t rows, uint32_t *selected);

/* The rows of one part after another's. */
sp_column *sp_concatenate(sp_machine *m, const sp_type *type, const sp_batch *parts, size_t count);

/* The same lists, with items that are in order and that nothing else shares. */
sp_column sp_compact(sp_machine *m, sp_column lists, size_t rows);

sp_column *sp_convert(sp_machine *m, const sp_ty *from, const sp_ty *to, sp_column *value,
                      size_t rows);

/* Puts the keys of small Sets and Maps in order, so that equal values are stored alike. */
sp_column *sp_canonical(sp_machine *m, const sp_ty *type, sp_column *value, size_t rows);

/* About what these rows would take if they were copied. */
size_t sp_rows_bytes(const sp_type *type, const sp_column *columns, size_t first, size_t count);

#endif
