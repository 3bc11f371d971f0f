/* formats/files/spool.h: a stream, which can be read once only, made readable at any offset.
 *
 * It is copied to the scratch folder as far as it is read, and no further. Any thread may read.
 */
#ifndef SPILL_FORMATS_FILES_SPOOL_H
#define SPILL_FORMATS_FILES_SPOOL_H

#include "storage/scratch.h"

typedef struct sp_spool sp_spool;

/* Takes over the stream, even on failure. Starts with one holder. */
SP_MUST_USE sp_spool *sp_spool_open(sp_env *env, sp_file *stream, sp_scratch *scratch);
sp_spool *sp_spool_hold(sp_spool *spool);
/* Accepts NULL. */
void sp_spool_release(sp_env *env, sp_spool *spool);

/* Gives what is at hand, which is nothing only at the end. */
SP_MUST_USE bool sp_spool_read(sp_env *env, sp_spool *spool, void *data, size_t bytes,
                               uint64_t offset, size_t *got);

/* Takes all the rest of the stream, and gives its length. */
SP_MUST_USE bool sp_spool_drain(sp_env *env, sp_spool *spool, uint64_t *bytes);

#endif
