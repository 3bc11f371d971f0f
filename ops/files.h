/* ops/files.h: what the sources that read users' files share. */
#ifndef SPILL_OPS_FILES_H
#define SPILL_OPS_FILES_H

#include "formats/paths.h"
#include "ops/step.h"

/* Sets the definition's arguments, which the copies that spill_with_partitions makes share. */
spill_ds *sp_files_source(spill_ctx *ctx, sp_definition definition, const char *const *paths,
                          size_t count, sp_path_rules rules);

/* The start of a survey: finds the files, adds them to the fingerprint and sets facts.bytes. Unless
 * it is dry, it captures streams and settles the list. check, if given, may refuse a file. */
SP_MUST_USE bool sp_files_survey(spill_ds *ds, bool dry,
                                 bool (*check)(sp_env *env, const sp_input *input));

/* After the survey. */
const sp_inputs *sp_files_of(const spill_ds *ds);

/* An operator's methods. */
void sp_files_release(spill_ds *ds);
void sp_files_describe(const spill_ds *ds, sp_buffer *text);

#endif
