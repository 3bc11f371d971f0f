/* formats/rows/csv.h: parses CSV: RFC 4180, with the variations that real files have.
 *
 * LF, CR and CRLF each end a row, and empty lines are skipped. A quote is special only at the start
 * of a field. A row's marks (parser.h) are the offsets of the byte before it, of each separator
 * and of its end. Field i lies strictly between marks i and i + 1.
 */
#ifndef SPILL_FORMATS_ROWS_CSV_H
#define SPILL_FORMATS_ROWS_CSV_H

#include "formats/rows/parser.h"
#include "formats/text/escape.h"

enum { SP_COLUMNS_MAX = 100000 };

/* Finds the rows and fields of the parser's text. Malformed text sets the parser's fault; false
 * means that memory ran out. */
SP_MUST_USE bool sp_csv_parse(sp_env *env, sp_row_parser *parser, const sp_dialect *dialect);

/* text starts just after a line end, somewhere in a valid file. Returns true if that line end
 * cannot be within a quoted field, and so ends a row. False means that it cannot tell. */
bool sp_csv_is_outside_quotes(spill_str text, const sp_dialect *dialect);

/* Returns a field as it is in the file, with any quotes. */
SP_INLINE spill_str sp_csv_field(const char *row, sp_parts parts, size_t index)
{
    uint32_t start = parts.marks[index] + 1;
    return (spill_str){row + (uint32_t)(start - parts.origin), parts.marks[index + 1] - start};
}

/* Returns a field without the quotes around it, if it has them. Sets *doubled if the result still
 * has doubled quotes, which sp_csv_undouble then removes. */
spill_str sp_csv_unquote(spill_str field, const sp_dialect *dialect, bool *doubled);
/* Copies text to room, which is as large, with one quote in place of each pair. */
spill_str sp_csv_undouble(spill_str text, char *room);

#endif
