/* script/library/text/split.h: the shortcut for taking one field of a line. */
#ifndef SPILL_SCRIPT_LIBRARY_TEXT_SPLIT_H
#define SPILL_SCRIPT_LIBRARY_TEXT_SPLIT_H

#include "script/library/method/method.h"

/* The rewrite of `list(i)`. If the list is made by split, gives a call that finds field i alone and
 * reads no further. Otherwise gives the call unchanged. */
sp_node *sp_stop_at_field(sp_compiler *c, sp_node *call);

#endif
