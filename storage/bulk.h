/* storage/bulk.h: writes large output files sequentially, so that their final sync is quick.
 *
 * A result has to reach the disk in any case. So after its first few megabytes it is written with
 * direct I/O while the job runs, and the disk's own cache is flushed in the background.
 *
 * Call order: open; for each file, start, write repeatedly and finish; free. Free is legal at any
 * point. An sp_bulk has its own io_uring, so any worker may use it, but only one at a time.
 */
#ifndef SPILL_STORAGE_BULK_H
#define SPILL_STORAGE_BULK_H

#include "storage/io.h"

typedef struct sp_bulk sp_bulk;

/* memory_bytes is the size of its buffers, which are allocated only once a file grows large. */
SP_MUST_USE sp_bulk *sp_bulk_open(sp_env *env, size_t memory_bytes);
/* Accepts NULL. */
void sp_bulk_free(sp_env *env, sp_bulk *bulk);

/* Starts appending to a regular file whose size is bytes. It may be the file that was just
 * finished. Borrows file. */
void sp_bulk_start(sp_bulk *bulk, sp_file *file, uint64_t bytes);
uint64_t sp_bulk_bytes(const sp_bulk *bulk);
SP_MUST_USE bool sp_bulk_write(sp_env *env, sp_bulk *bulk, const char *data, size_t bytes);
/* Writes what is buffered. The file is then complete, but the caller still has to sync it. */
SP_MUST_USE bool sp_bulk_finish(sp_env *env, sp_bulk *bulk);

#endif
