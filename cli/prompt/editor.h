/* cli/prompt/editor.h: lines from a terminal, with libedit's editing, a history file and
 * completion. */
#ifndef SPILL_CLI_PROMPT_EDITOR_H
#define SPILL_CLI_PROMPT_EDITOR_H

#include "base/env.h"

typedef struct editor editor;

typedef void editor_offer_fn(void *arg, spill_str name);
/* Calls offer for each name that could stand at the end of line. Returns how many bytes of that
 * name have been typed already. */
typedef size_t editor_complete_fn(void *arg, spill_str line, editor_offer_fn *offer,
                                  void *offer_arg);

SP_MUST_USE editor *editor_open(sp_env *env);
void editor_close(editor *it);

/* Reads a line, which is valid until the next call. Returns NULL at the end of input or after a
 * signal. If complete is NULL, Tab indents. */
const char *editor_read(editor *it, const char *prompt, editor_complete_fn *complete, void *arg);

/* Forgets the line that was being typed. */
void editor_reset(editor *it);

#endif
