/* storage/bulk.h: appends to large output files from many threads, so that their final sync is
 * quick.
 *
 * A result has to reach the disk in any case. So after its first few megabytes it is written with
 * direct I/O while the job runs, and the disk's own cache is flushed in the background.
 *
 * An append has two steps. Claiming its place in the file is quick, and is done by one thread at a
 * time. Filling that place is done by any number at once. Direct I/O takes whole sectors, so each
 * claim leaves its last, partial sector to the next.
 */
#ifndef SPILL_STORAGE_BULK_H
#define SPILL_STORAGE_BULK_H

#include "storage/io.h"

enum { SP_BULK_WRITER_BYTES_MIN = 80 << 10 };

/* One file. It is reference-counted, and claims and writers hold references. */
typedef struct sp_bulk sp_bulk;

/* Starts appending to a regular file whose size is bytes, through descriptors of its own. */
SP_MUST_USE sp_bulk *sp_bulk_open(sp_env *env, const sp_file *file, uint64_t bytes);
uint64_t sp_bulk_bytes(const sp_bulk *bulk);
/* Makes the file hold just what was appended, which the caller still has to sync. Every claim must
 * have been filled, and every writer drained. More may be appended afterwards. */
SP_MUST_USE bool sp_bulk_complete(sp_env *env, sp_bulk *bulk);
/* Drops a reference. The last completes the file, unless env has an error. Accepts NULL. */
bool sp_bulk_release(sp_env *env, sp_bulk *bulk);

typedef struct sp_bulk_claim {
    sp_bulk *bulk; /* NULL once it is filled; else release that to give the claim up */
    uint64_t offset;
    size_t bytes;
    size_t filled_bytes;
    size_t cached_bytes; /* these three parts follow one another in the file */
    size_t carried_bytes;
    size_t direct_bytes;
    bool flushes;
    char carried[SP_SECTOR_BYTES];
} sp_bulk_claim;

/* Claims a place for so many bytes. `end` holds the last of them: at least a sector's worth, or all
 * if there are fewer. */
void sp_bulk_claim_next(sp_bulk *bulk, size_t bytes, spill_str end, sp_bulk_claim *claim);

/* Fills claims, in any files. It uses env's io_uring, so all calls must be on env's thread. */
typedef struct sp_bulk_writer sp_bulk_writer;

/* memory_bytes is the size of its buffers, which are allocated only once a file grows large. */
SP_MUST_USE sp_bulk_writer *sp_bulk_writer_open(sp_env *env, size_t memory_bytes);
/* Accepts NULL. What was not drained may be lost. */
void sp_bulk_writer_free(sp_bulk_writer *writer);

/* Takes the claim's bytes, or the next part of them. A failure gives the claim up. */
SP_MUST_USE bool sp_bulk_fill(sp_bulk_writer *writer, sp_bulk_claim *claim, spill_str part);
/* Starts to write what is buffered. Drain also waits for that, and lets go of the file. */
SP_MUST_USE bool sp_bulk_submit(sp_bulk_writer *writer);
SP_MUST_USE bool sp_bulk_drain(sp_bulk_writer *writer);

#endif
