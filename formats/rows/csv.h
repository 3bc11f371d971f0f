/* formats/rows/csv.h: RFC 4180, as files have it.
 *
 * LF, CR and so CRLF end a row, and an empty line is none. A quote is special only at the start of
 * a field. A row's parts are its count fields, each between two marks.
 */
#ifndef SPILL_FORMATS_ROWS_CSV_H
#define SPILL_FORMATS_ROWS_CSV_H

#include "formats/rows/cut.h"

enum { SP_COLUMNS_MAX = 100000 };

SP_MUST_USE bool sp_csv_cut(sp_env *env, sp_cutting *cut, const sp_dialect *dialect);

/* Whether text that follows a line end cannot be the rest of a quoted field, in a valid file. */
bool sp_csv_is_outside_quotes(spill_str text, const sp_dialect *dialect);

/* As it is written. */
SP_INLINE spill_str sp_csv_field(const char *row, sp_parts parts, size_t index)
{
    uint32_t start = parts.marks[index] + 1;
    return (spill_str){row + (uint32_t)(start - parts.origin), parts.marks[index + 1] - start};
}

/* Without the quotes round it, if it has them. If it then has doubled quotes, *doubled is set and
 * sp_csv_undouble finishes the work. */
spill_str sp_csv_unquote(spill_str field, const sp_dialect *dialect, bool *doubled);
spill_str sp_csv_undouble(spill_str text, char *room);

/* Writes a value as a field, in at most 2 * value.len + 2 bytes, and gives its end. */
char *sp_csv_put(char *at, spill_str value, char separator);

#endif
