/* formats/files/destination.h: a result appears at its path or URL whole, or not at all.
 *
 * What is bound for a URL is written to the scratch folder, and uploaded by the commit. So a job
 * that fails sends nothing, and a part can be sent again without being held in memory.
 *
 * Call order: open, write as storage/publish.h says, commit, sp_publish_close.
 */
#ifndef SPILL_FORMATS_FILES_DESTINATION_H
#define SPILL_FORMATS_FILES_DESTINATION_H

#include "storage/publish.h"
#include "storage/scratch.h"

/* Borrows path. */
SP_MUST_USE bool sp_destination_open(sp_env *env, sp_scratch *scratch, sp_publication *out,
                                     const char *path, bool is_folder);
SP_MUST_USE bool sp_destination_commit(sp_env *env, sp_publication *out);

/* Sums up the versions of a result that is at a URL. False, and no error, if that cannot be done.
 */
bool sp_destination_identify(sp_env *env, const char *url, uint64_t *sum);

#endif
