/* storage/bulk.h: writes new files from start to end, with little left to do when they are synced.
 *
 * A result has to reach the disk, so once it is large it goes there directly, while the job runs,
 * and the disk's own cache is flushed in the background.
 *
 * Call order: open; for each file, start, write repeatedly and finish; free. Free is legal at any
 * point. It has its own ring, so any worker may use it, one at a time.
 */
#ifndef SPILL_STORAGE_BULK_H
#define SPILL_STORAGE_BULK_H

#include "storage/io.h"

typedef struct sp_bulk sp_bulk;

/* Takes its memory_bytes only when a file grows large. */
SP_MUST_USE sp_bulk *sp_bulk_open(sp_env *env, size_t memory_bytes);
/* Accepts NULL. */
void sp_bulk_free(sp_env *env, sp_bulk *bulk);

/* Borrows a regular file of so many bytes, which may have just been finished. */
void sp_bulk_start(sp_bulk *bulk, sp_file *file, uint64_t bytes);
uint64_t sp_bulk_bytes(const sp_bulk *bulk);
SP_MUST_USE bool sp_bulk_write(sp_env *env, sp_bulk *bulk, const char *data, size_t bytes);
/* The file is then complete, but not synced. */
SP_MUST_USE bool sp_bulk_finish(sp_env *env, sp_bulk *bulk);

#endif
