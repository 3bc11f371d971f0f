/* storage/scratch.h: a context's room for temporary blocks: some memory, then unnamed files.
 *
 * The files are handed out in extents. While the machine has memory to spare, extents go through
 * the page cache: a short-lived run then never reaches the disk, and the kernel takes the pages
 * back whenever it needs them. Past that they are direct, and cost no copying.
 */
#ifndef SPILL_STORAGE_SCRATCH_H
#define SPILL_STORAGE_SCRATCH_H

#include "storage/io.h"

enum { SP_EXTENT_BYTES = 8 << 20, SP_SCRATCH_LANES_MAX = 16 };

typedef struct sp_scratch sp_scratch;

typedef struct sp_extent {
    uint32_t index; /* within its file */
    uint16_t file;
} sp_extent;

typedef struct sp_scratch_options {
    const char *folder; /* or NULL for the default */
    unsigned lanes;     /* writes to one file take its lock, so threads spread over several */
    size_t held_bytes_max;
    bool always_direct;
} sp_scratch_options;

/* Makes no file until one is needed; then up to two for each lane. */
SP_MUST_USE sp_scratch *sp_scratch_open(sp_env *env, const sp_scratch_options *options);
void sp_scratch_free(sp_env *env, sp_scratch *scratch);

/* Makes it the context's own, which any of its threads then finds with sp_scratch_of. */
void sp_scratch_attach(sp_env *env, sp_scratch *scratch);
sp_scratch *sp_scratch_of(const sp_env *env);

/* For when all is about to be freed: leaves that to the kernel, once env's ring is closed too. */
void sp_scratch_retire(sp_env *env, sp_scratch *scratch);

/* Asks to keep bytes more in memory. Indexes are small and read first, so they get the last of it.
 */
bool sp_scratch_reserve_memory(sp_scratch *scratch, size_t bytes, bool for_index);
void sp_scratch_release_memory(sp_scratch *scratch, size_t bytes);

/* What may still be held. */
size_t sp_scratch_room_bytes(const sp_scratch *scratch);

SP_MUST_USE bool sp_scratch_alloc_extent(sp_env *env, sp_scratch *scratch, sp_extent *extent);
/* Gives the extent's space back to the file system. */
void sp_scratch_free_extent(sp_scratch *scratch, sp_extent extent);

bool sp_folder_is_in_ram(const char *folder);

/* Gives the default folder, or an error if that would be in RAM. */
SP_MUST_USE const char *sp_scratch_folder(sp_env *env, sp_scratch *scratch);

const sp_file *sp_scratch_file(const sp_scratch *scratch, uint16_t file);

/* Adds the remedy to an error in writing to the scratch folder. Returns false. */
bool sp_scratch_advise(sp_env *env);

#endif
