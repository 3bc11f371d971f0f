/* formats/rows/header.h: which row of a CSV file is its header, and what separates its fields.
 *
 * The separator is always one that the header has. The rows below only choose between those, and
 * tell a title from a header.
 */
#ifndef SPILL_FORMATS_ROWS_HEADER_H
#define SPILL_FORMATS_ROWS_HEADER_H

#include "formats/rows/cut.h"

enum { SP_SAMPLE_ROWS = 32 };

/* Cuts the start of a file, at which cut is aimed, in the dialect that it chooses. *row is the
 * header, or the first row if there is none. If that is not among the cut's rows, there is a fault
 * or more text is needed. */
SP_MUST_USE bool sp_header_choose(sp_env *env, sp_cutting *cut, const spill_table_options *options,
                                  sp_dialect *dialect, size_t *row);

#endif
