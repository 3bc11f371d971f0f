/* storage/scratch.h: the scratch space, where a context keeps temporary blocks.
 *
 * It has an allowance of memory and, for what does not fit there, unnamed files that are handed out
 * in extents of SP_EXTENT_BYTES. While the machine has memory to spare, extents go through the page
 * cache: a short-lived run then never reaches the disk, and Linux can reclaim the pages whenever it
 * needs them. Later extents use direct I/O, which saves a copy. Any thread may allocate and free.
 */
#ifndef SPILL_STORAGE_SCRATCH_H
#define SPILL_STORAGE_SCRATCH_H

#include "storage/io.h"

enum { SP_EXTENT_BYTES = 8 << 20, SP_SCRATCH_STRIPES_MAX = 16 };

typedef struct sp_scratch sp_scratch;

typedef struct sp_extent {
    uint32_t index; /* within its file */
    uint16_t file;
} sp_extent;

typedef struct sp_scratch_options {
    const char *folder; /* or NULL for the default */
    /* Linux locks a file for each write, so threads are spread over this many stripes, each of
     * which has its own files. */
    unsigned stripes;
    bool always_direct;
} sp_scratch_options;

/* Files are created only when needed: for each stripe, one cached and one direct. */
SP_MUST_USE sp_scratch *sp_scratch_open(sp_env *env, const sp_scratch_options *options);
void sp_scratch_free(sp_env *env, sp_scratch *scratch);

/* Attach makes this the context's scratch space, which sp_scratch_of then returns on any thread. */
void sp_scratch_attach(sp_env *env, sp_scratch *scratch);
sp_scratch *sp_scratch_of(const sp_env *env);

/* Call this just before freeing everything. Extents are then no longer freed one by one; Linux
 * frees the whole files in the background once env's io_uring is closed too. */
void sp_scratch_retire(sp_env *env, sp_scratch *scratch);

/* Sets the allowance of memory, which is 0 at first. Blocks that are over it already stay. */
void sp_scratch_allow(sp_scratch *scratch, size_t bytes);

/* Reserves bytes of the allowance, or returns false if they do not fit in that or in the budget.
 * Its last part is kept for index blocks, which are small and have to be read before any data. */
bool sp_scratch_reserve_memory(const sp_env *env, sp_scratch *scratch, size_t bytes,
                               bool for_index);
void sp_scratch_release_memory(sp_scratch *scratch, size_t bytes);

/* How much memory its blocks take. */
size_t sp_scratch_held_bytes(const sp_scratch *scratch);

SP_MUST_USE bool sp_scratch_alloc_extent(sp_env *env, sp_scratch *scratch, sp_extent *extent);
/* Gives the extent's space back to the file system. */
void sp_scratch_free_extent(sp_scratch *scratch, sp_extent extent);

bool sp_folder_is_in_ram(const char *folder);

/* Returns the scratch folder. Fails if the user chose none and the default one is in RAM. */
SP_MUST_USE const char *sp_scratch_folder(sp_env *env, sp_scratch *scratch);

const sp_file *sp_scratch_file(const sp_scratch *scratch, uint16_t file);

/* Call this when creating or writing a file in the scratch folder has failed. It appends the remedy
 * to env's error, and returns false. */
bool sp_scratch_advise(sp_env *env);

#endif
