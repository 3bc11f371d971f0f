/* formats/lines.h: text files as batches of lines, which are views of what was read. */
#ifndef SPILL_FORMATS_LINES_H
#define SPILL_FORMATS_LINES_H

#include "formats/splits.h"
#include "partition/stream.h"

/* Refuses an input whose first bytes show that splitting it at LF would give nonsense. */
SP_MUST_USE bool sp_lines_check(sp_env *env, const sp_input *input);

/* Borrows splits. */
SP_MUST_USE sp_stream *sp_lines_stream(sp_env *env, const sp_splits *splits);

#endif
