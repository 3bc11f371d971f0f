/* formats/print/print.h: prints batches as lines of text, in the style that the printer was given.
 */
#ifndef SPILL_FORMATS_PRINT_PRINT_H
#define SPILL_FORMATS_PRINT_PRINT_H

#include "formats/print/printer.h"

/* Prints a line for each row. The last lines may stay in the buffer until sp_print_flush. */
SP_MUST_USE bool sp_print(sp_printer *printer, const sp_batch *batch);

/* Prints one value as Scala does, with no line end, and drains it. */
SP_MUST_USE bool sp_print_value(sp_printer *printer, const sp_type *type, const sp_column *columns,
                                size_t row);

#endif
