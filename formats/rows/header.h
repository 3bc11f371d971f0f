/* formats/rows/header.h: finds the header of a CSV file, and the separator of its fields.
 *
 * Each usual separator is tried on the first rows of the file. The one chosen always occurs in the
 * header, unless that has a single column. The rows below serve only to choose between several, and
 * to tell a header from a title above it.
 */
#ifndef SPILL_FORMATS_ROWS_HEADER_H
#define SPILL_FORMATS_ROWS_HEADER_H

#include "formats/rows/parser.h"

enum { SP_SAMPLE_ROWS = 32 };

/* Chooses the dialect of a file, whose start is the parser's text, and parses that text with it.
 * Sets *row to the index of the header, or of the first row if there is no header. If *row is not
 * below the parser's count, either the parser has a fault or more text is needed. */
SP_MUST_USE bool sp_header_choose(sp_env *env, sp_row_parser *parser,
                                  const spill_table_options *options, sp_dialect *dialect,
                                  size_t *row);

#endif
