/* script/syntax/setters.h: lets a SimpleDateFormat be a value that never changes.
 *
 * The setters that come right after its val become a part of the value, as nothing can have seen
 * it before them. Parsing and formatting then run on whole batches.
 */
#ifndef SPILL_SCRIPT_SYNTAX_SETTERS_H
#define SPILL_SCRIPT_SYNTAX_SETTERS_H

#include "script/syntax/tree.h"

/* Does so for the statements of a block. */
void sp_fold_setters(sp_compiler *c, sp_tree *block);

#endif
