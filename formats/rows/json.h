/* formats/rows/json.h: rows that are JSON objects, one to a line or in one array.
 *
 * A row's parts are the offsets of its tokens, but in place of each colon's is the index of the
 * token after the value. So a search steps from key to key. `escaped` says that it has a backslash.
 */
#ifndef SPILL_FORMATS_ROWS_JSON_H
#define SPILL_FORMATS_ROWS_JSON_H

#include "formats/rows/cut.h"

enum { SP_JSON_DEPTH_MAX = 1024 };

/* Cuts from after the array's "[" or one of its commas. It finds no parts. */
void sp_json_cut_elements(sp_cutting *cut);

/* Checks the rows that have been cut and finds their parts. It drops blank ones, and takes back
 * those from the first that is wrong. */
SP_MUST_USE bool sp_json_parse(sp_env *env, sp_cutting *cut);

/* Likewise, and rewrites each row that has several lines as one. */
SP_MUST_USE bool sp_json_parse_elements(sp_env *env, sp_cutting *cut);

#endif
