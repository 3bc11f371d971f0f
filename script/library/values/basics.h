/* script/library/values/basics.h: printing, which the actions on RDDs share with println. */
#ifndef SPILL_SCRIPT_LIBRARY_VALUES_BASICS_H
#define SPILL_SCRIPT_LIBRARY_VALUES_BASICS_H

#include "script/library/method/method.h"

/* Writes the texts to the script's output, each followed by a newline if as_lines is set. The
 * output of other threads cannot come in between. */
void sp_print_strings(sp_machine *m, const spill_str *texts, size_t count, bool as_lines);

#endif
