/* formats/print/json.h: records as lines of JSON, with no loss of any value.
 *
 * Each line is an object. A tuple's keys are its field names, or _1, _2 and so on. Any other record
 * has the one key "value". None becomes null, a Map with String keys becomes an object, and a
 * number that is not finite becomes a string.
 */
#ifndef SPILL_FORMATS_PRINT_JSON_H
#define SPILL_FORMATS_PRINT_JSON_H

#include "formats/print/printer.h"

/* Appends one row as an object, and no line end. */
SP_MUST_USE bool sp_print_json(sp_printer *printer, const sp_batch *batch, size_t row);

/* Appends one value of any type. */
sp_print_fn sp_print_json_value;

#endif
