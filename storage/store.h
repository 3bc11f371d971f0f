/* storage/store.h: a store owns a set of block sequences, which are all freed together.
 *
 * A temporary store keeps its blocks in the scratch space until its last reference is released. A
 * durable store is a folder of append-only files, called segments, each of which only ever has one
 * writer. storage/writer.h and storage/reader.h work on either kind, from any number of threads.
 */
#ifndef SPILL_STORAGE_STORE_H
#define SPILL_STORAGE_STORE_H

#include <pthread.h>

#include "storage/scratch.h"

/* A range of a file. Its offset must be at the start of a page. */
typedef struct sp_file_part {
    const sp_file *file;
    uint64_t offset;
    uint64_t bytes;
} sp_file_part;

/* The part of an extent that no block is in yet. It starts at a sector. */
typedef struct sp_free_space {
    uint16_t file; /* 0 if there is none */
    uint64_t offset;
    uint64_t end;
} sp_free_space;

typedef struct sp_store {
    atomic_size_t references;
    uint64_t id;        /* stores with the same id hold the same rows in the same places */
    size_t block_bytes; /* from which the size of a sort's slices follows; at first the context's */

    sp_scratch *scratch; /* NULL if durable */
    bool always_on_disk; /* a temporary store takes none of the allowance of memory */
    pthread_mutex_t lock;
    struct sp_store_resource *resources;
    atomic_size_t extents;    /* how many it has been given */
    sp_free_space *left_over; /* by the last writer on each stripe; NULL until one needs a file */

    /* If is_file is set, the store is a single segment, and folder is that file's path. Whoever
     * opens it for reading sets inode and modified, and reads fail if the file has changed. */
    bool is_file;
    ino_t inode;
    struct timespec modified;
    sp_file_part copy; /* if copy.file is set, this local copy is read instead */

    bool scattered; /* its blocks are read in no order, so mapping a window would not pay */
    /* If set, this has one writer for each thread, which sp_writer_open shares among its
     * callers. */
    struct sp_writer **shared_writers;
    atomic_uint last_segment;
    atomic_bool damaged; /* a reader met a block that is not as it was written */
    atomic_bool
        has_referenced_lists; /* rows that were read from it point to stored lists inside it */
    char folder[];
} sp_store;

/* Each of these returns a store with one reference. */
SP_MUST_USE sp_store *sp_store_temporary(sp_env *env, sp_scratch *scratch);
SP_MUST_USE sp_store *sp_store_durable(sp_env *env, const char *folder);
SP_MUST_USE sp_store *sp_store_in_file(sp_env *env, const char *path);

/* Adds a reference, and returns store. */
sp_store *sp_store_retain(sp_store *store);
/* Drops a reference, and frees the store with the last. Durable files stay. Accepts NULL. */
void sp_store_release(sp_env *env, sp_store *store);

/* Makes store keep a reference to other until store is freed. Any thread may call this. */
SP_MUST_USE bool sp_store_keep_alive(sp_env *env, sp_store *store, sp_store *other);

/* These give a writer space that lasts as long as the store. If the store is durable or the memory
 * allowance is used up, the first succeeds with *memory NULL: the blocks must go to disk. */
SP_MUST_USE bool sp_store_alloc_memory(sp_env *env, sp_store *store, size_t bytes, bool for_index,
                                       char **memory);
SP_MUST_USE bool sp_store_alloc_space(sp_env *env, sp_store *store, size_t least_bytes,
                                      sp_free_space *space);
/* Leaves what a writer did not use to the next one. Otherwise each of many short-lived writers
 * would take a whole extent, and ext4 sets aside megabytes for even a small write to one. */
void sp_store_return_space(const sp_env *env, sp_store *store, sp_free_space space);

SP_MUST_USE bool sp_segment_path(sp_env *env, const sp_store *store, unsigned number,
                                 sp_path *path);
/* The number in a segment's file name, or 0 if it is some other file. */
unsigned sp_segment_number(const char *name);

#endif
