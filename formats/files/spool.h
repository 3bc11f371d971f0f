/* formats/files/spool.h: makes a stream such as a pipe, which can be read only once, readable at
 * any offset.
 *
 * The stream is copied to scratch space as far as it has been read, and no further. If its reader
 * says what it will never read again, only the rest is held, and in memory as far as that goes. Any
 * thread may read.
 */
#ifndef SPILL_FORMATS_FILES_SPOOL_H
#define SPILL_FORMATS_FILES_SPOOL_H

#include "storage/scratch.h"

typedef struct sp_spool sp_spool;

/* Takes over the stream, even on failure. A spool is reference-counted, and starts with one
 * reference.
 */
SP_MUST_USE sp_spool *sp_spool_open(sp_env *env, sp_file *stream, sp_scratch *scratch);
sp_spool *sp_spool_retain(sp_spool *spool);
/* Accepts NULL. */
void sp_spool_release(sp_env *env, sp_spool *spool);

/* Reads up to `bytes` from offset, and waits only if none is there yet. *got is 0 only at the end.
 */
SP_MUST_USE bool sp_spool_read(sp_env *env, sp_spool *spool, void *data, size_t bytes,
                               uint64_t offset, size_t *got);

/* Copies all the rest of the stream, and sets *bytes to its whole length. */
SP_MUST_USE bool sp_spool_drain(sp_env *env, sp_spool *spool, uint64_t *bytes);

/* Whether the stream is known to end at or before offset. */
bool sp_spool_ends_by(sp_spool *spool, uint64_t offset);

/* A place in the stream, from which lines can be counted on without the text before it. */
typedef struct sp_line_mark {
    uint64_t offset;
    uint64_t line_ends; /* before offset */
    bool after_cr;      /* as for sp_scan_count_lines */
} sp_line_mark;

/* The last mark that is not past offset. */
sp_line_mark sp_spool_mark(sp_spool *spool, uint64_t offset);

/* Frees what is before offset. To read that afterwards is an error. */
void sp_spool_forget(sp_spool *spool, uint64_t offset);

/* Lets it hold so many bytes in memory. No thread may be reading. If the allowance is 0, as it is
 * at first, this moves what memory holds to the scratch space. */
SP_MUST_USE bool sp_spool_allow(sp_env *env, sp_spool *spool, size_t bytes);

#endif
