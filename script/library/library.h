/* script/library/library.h: all the built-in methods, as one list of tables.
 *
 * The checker, completion and docs/methods.md all draw on this list. script/library/method/method.h
 * says how to add a method. The folders depend one way: method/, values/, text/, collections/,
 * rdd/, time/, decimal/.
 */
#ifndef SPILL_SCRIPT_LIBRARY_LIBRARY_H
#define SPILL_SCRIPT_LIBRARY_LIBRARY_H

#include "script/check/check.h"

/* In the order in which the checker tries their rows, so special cases come before general ones. */
extern const sp_method_table *const sp_library_tables[];
extern const size_t sp_library_table_count;

/* The classes that are written in Scala, in script/library/scala/. */
extern const sp_library_file sp_library_files[];
extern const size_t sp_library_file_count;

#endif
