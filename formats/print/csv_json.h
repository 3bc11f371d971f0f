/* formats/print/csv_json.h: records as lines of CSV or JSON, which lose no value.
 *
 * CSV has a column for each field. One that holds the separator, a quote or a line end is quoted,
 * as RFC 4180 has it. None is empty, and a list or a tuple within an option is its JSON.
 *
 * A JSON line is an object. A tuple's keys are its names, or _1, _2 and so on, and any other record
 * has the one key "value". None is null, a Map with String keys an object, and a number that is
 * not finite a string.
 */
#ifndef SPILL_FORMATS_PRINT_CSV_JSON_H
#define SPILL_FORMATS_PRINT_CSV_JSON_H

#include "formats/print/print.h"

/* None of these ends the line. */
SP_MUST_USE bool sp_print_csv(sp_printer *printer, const sp_batch *batch, size_t row);
SP_MUST_USE bool sp_print_json(sp_printer *printer, const sp_batch *batch, size_t row);

/* Appends the names of the fields, with dots where they nest, or nothing if none has a name. */
SP_MUST_USE bool sp_csv_header(sp_env *env, const sp_type *type, char separator, sp_buffer *header);

#endif
