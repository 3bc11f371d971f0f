/* script/library/text/strings.h: finds the text that a filter searches for. */
#ifndef SPILL_SCRIPT_LIBRARY_TEXT_STRINGS_H
#define SPILL_SCRIPT_LIBRARY_TEXT_STRINGS_H

#include "script/library/method/method.h"

/* For a filter's condition such as `line.contains("error") && ...`, gives the text that the String
 * variable must contain for the condition to be true or to have any effect. A source can then skip
 * the other lines. The result is empty if there is no such text, and lasts as long as the script.
 */
spill_str sp_text_required(sp_machine *m, const sp_node *test, const sp_node *text);

#endif
