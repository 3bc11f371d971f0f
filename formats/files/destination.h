/* formats/files/destination.h: makes a result appear at its path or URL whole, or not at all.
 *
 * A result for a URL is written to scratch space first, and the commit uploads it. So a job that
 * fails sends nothing, and a failed upload can be retried without holding the data in memory.
 *
 * Call order: open, write as storage/publish.h says, commit, sp_publish_close.
 */
#ifndef SPILL_FORMATS_FILES_DESTINATION_H
#define SPILL_FORMATS_FILES_DESTINATION_H

#include "storage/publish.h"
#include "storage/scratch.h"

/* Checks that the result can go to path, and opens its draft. Borrows path. */
SP_MUST_USE bool sp_destination_open(sp_env *env, sp_scratch *scratch, sp_publication *out,
                                     const char *path, bool is_folder);
SP_MUST_USE bool sp_destination_commit(sp_env *env, sp_publication *out);

/* Sets *sum to a checksum of the versions of the files at a URL, by which a resumed job can tell
 * that its result is still there. Returns false, with no error, if that cannot be done. */
bool sp_destination_identify(sp_env *env, const char *url, uint64_t *sum);

#endif
