/* ops/source/files.h: what the sources that read users' files share.
 *
 * ops/source/text_file.c is the model for one that reads text in pieces.
 */
#ifndef SPILL_OPS_SOURCE_FILES_H
#define SPILL_OPS_SOURCE_FILES_H

#include "engine/graph/step.h"
#include "formats/files/paths.h"
#include "formats/files/splits.h"

/* Sets the definition's arguments, which the copies that spill_with_partitions makes share. Those
 * that it had are borrowed, for sp_files_args. */
spill_ds *sp_files_source(spill_ctx *ctx, sp_definition definition, const char *const *paths,
                          size_t count, sp_path_rules rules);
/* Likewise, for text in an encoding that iconv knows. NULL is UTF-8. */
spill_ds *sp_files_text_source(spill_ctx *ctx, sp_definition definition, const char *const *paths,
                               size_t count, sp_path_rules rules, const char *encoding);
const void *sp_files_args(const spill_ds *ds);

/* The start of an analysis: finds the files, adds them to the fingerprint and sets facts.bytes.
 * Unless it is dry, it drains streams and settles the list. check, if given, may refuse a file. */
SP_MUST_USE bool sp_files_analyse(spill_ds *ds, bool dry,
                                  bool (*check)(sp_env *env, const sp_input *input));

/* Likewise for text, which formats/files/source.h can then read. It takes only the first bytes of a
 * stream; if it is dry, a stream reads as empty. */
SP_MUST_USE bool sp_files_analyse_whole(spill_ds *ds, bool dry);

/* Likewise for text in pieces. Sets facts.partitions too, and ds->learnt to a zeroed struct of
 * learnt_bytes whose first member is the sp_splits. */
SP_MUST_USE bool sp_files_analyse_text(spill_ds *ds, bool dry, size_t learnt_bytes);

/* After the analysis. */
const sp_inputs *sp_files_of(const spill_ds *ds);
/* What reading their text adds to a step's weight. */
size_t sp_files_weight(const spill_ds *ds);

/* An operator's methods. */
void sp_files_release(spill_ds *ds);
void sp_files_describe(const spill_ds *ds, sp_buffer *text);
bool sp_files_prepare(sp_step *step);
size_t sp_files_partition_of(const sp_step *step, size_t piece);
void sp_files_release_step(sp_step *step);

#endif
