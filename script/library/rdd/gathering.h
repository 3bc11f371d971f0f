/* script/library/rdd/gathering.h: recognises folds that only gather items in a collection, such as
 * aggregateByKey(Set.empty[Long])(_ + _, _ ++ _). Each key's collection can then be made at once,
 * on the vectors and of any size, from the group of its values.
 */
#ifndef SPILL_SCRIPT_LIBRARY_RDD_GATHERING_H
#define SPILL_SCRIPT_LIBRARY_RDD_GATHERING_H

#include "script/check/check.h"

/* If a lambda (total, x) only appends items that do not depend on its total, gives a lambda with
 * the same parameters whose result is the List of those items. Otherwise gives NULL. */
sp_node *sp_items_added(sp_compiler *c, const sp_node *lambda);

/* Whether a lambda is (a, b) => a ++ b. */
bool sp_concatenates(sp_compiler *c, const sp_node *lambda);

#endif
