/* script/check/java.h: what the imports of Java's dates and numbers mean. */
#ifndef SPILL_SCRIPT_CHECK_JAVA_H
#define SPILL_SCRIPT_CHECK_JAVA_H

#include "script/check/check.h"

/* Whether this member of a package is one of those classes, or a member of one. */
bool sp_is_java_import(sp_compiler *c, const char *package, const char *name);

/* Two classes are named Date and two BigDecimal. Gives the library's name for the one that is meant
 * in this scope, and any other name as it is. The qualifier may be NULL. */
const char *sp_java_class(const sp_scope *scope, const char *qualifier, const char *name);

/* Does the same for the class that starts a path, such as Date.valueOf or new.Date. */
const char *sp_java_path(sp_compiler *c, const sp_scope *scope, const char *path);

#endif
