/* cli/prompt/editor.h: lines from a terminal, with libedit's editing, a history file and
 * completion. */
#ifndef SPILL_CLI_PROMPT_EDITOR_H
#define SPILL_CLI_PROMPT_EDITOR_H

#include "base/env.h"

typedef struct editor editor;

typedef void editor_offer_fn(void *arg, spill_str name);
/* Offers the names that could stand at the line's end, and gives how much of one has been typed. */
typedef size_t editor_complete_fn(void *arg, spill_str line, editor_offer_fn *offer,
                                  void *offer_arg);

SP_MUST_USE editor *editor_open(sp_env *env);
void editor_close(editor *it);

/* NULL at the end, or after a signal. Without complete, Tab indents. */
const char *editor_read(editor *it, const char *prompt, editor_complete_fn *complete, void *arg);

/* Forgets the line that was being typed. */
void editor_reset(editor *it);

#endif
