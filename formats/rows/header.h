/* formats/rows/header.h: finds the header of a CSV file, and the separator of its fields.
 *
 * Each usual separator is tried on the first rows of the file, and the one that the header and the
 * rows agree on is chosen. The header is the first row, unless the rows show that to be a title.
 * Where the text can be read in two ways, the fault names the option that chooses.
 */
#ifndef SPILL_FORMATS_ROWS_HEADER_H
#define SPILL_FORMATS_ROWS_HEADER_H

#include "formats/rows/parser.h"

/* Chooses the dialect of a file, whose start is the parser's text, and parses that text with it.
 * Sets *row to the index of the header, or of the first row if there is no header. If *row is not
 * below the parser's count, either the parser has a fault or more text is needed. */
SP_MUST_USE bool sp_header_choose(sp_env *env, sp_row_parser *parser,
                                  const spill_table_options *options, sp_dialect *dialect,
                                  size_t *row);

#endif
