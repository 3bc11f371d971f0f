/* script/check/iterables.h: Sets and Maps that a script holds as Iterables.
 *
 * Scala knows at run time that such a value is a Set, and its `map` drops duplicates. Here an
 * Iterable is a sequence. So if a script ever turns a Set into an Iterable of some item type, the
 * calls that would tell the two apart are refused on all its own Iterables of that type. Those are
 * the ones that it declares, or makes by mixing collections, but not the library's, such as groups.
 */
#ifndef SPILL_SCRIPT_CHECK_ITERABLES_H
#define SPILL_SCRIPT_CHECK_ITERABLES_H

#include "script/check/call.h"

const sp_ty *sp_own_iterable(sp_compiler *c, const sp_ty *item);

/* Call this when a value is converted from one type to another. */
void sp_note_iterables(sp_compiler *c, const sp_ty *from, const sp_ty *to);

/* Checks a call of one of the library's methods. Gives its result, as the script's own Iterable if
 * that could be a Set too. */
sp_node *sp_check_iterable_call(sp_compiler *c, const sp_invocation *call, const sp_symbol *row,
                                sp_node *result);

#endif
