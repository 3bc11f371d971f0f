/* storage/store.h: block sequences that live and die together.
 *
 * A temporary store keeps its blocks in the scratch space, until its last holder lets go.
 * A durable one is a folder of append-only segment files, each with one writer, ever.
 * storage/writer.h and storage/reader.h work on either, from any number of threads.
 */
#ifndef SPILL_STORAGE_STORE_H
#define SPILL_STORAGE_STORE_H

#include <pthread.h>

#include "storage/scratch.h"

/* Its offset is at the start of a page. */
typedef struct sp_file_part {
    const sp_file *file;
    uint64_t offset;
    uint64_t bytes;
} sp_file_part;

typedef struct sp_store {
    atomic_size_t holders;
    uint64_t id;        /* stores with one id hold the same rows in the same places */
    size_t block_bytes; /* that of the context that began it */

    sp_scratch *scratch; /* NULL if durable */
    pthread_mutex_t lock;
    struct sp_store_resource *resources;

    /* Its one segment is the file that folder names. A reader sets which version it expects. */
    bool is_file;
    ino_t inode;
    struct timespec modified;
    sp_file_part copy; /* if it has a file, this is read instead */

    bool scattered; /* its blocks are read in no order, so mapping a window would not pay */
    struct sp_writer **lanes; /* if set, for each thread the writer that all its users share */
    atomic_uint last_segment;
    atomic_bool damaged;   /* a reader met a block that is not as it was written */
    atomic_bool lent_list; /* a reader has handed on a stored list that is in it */
    char folder[];
} sp_store;

/* Each starts with one holder. */
SP_MUST_USE sp_store *sp_store_temporary(sp_env *env, sp_scratch *scratch);
SP_MUST_USE sp_store *sp_store_durable(sp_env *env, const char *folder);
SP_MUST_USE sp_store *sp_store_in_file(sp_env *env, const char *path);

sp_store *sp_store_hold(sp_store *store);
/* Accepts NULL. */
void sp_store_release(sp_env *env, sp_store *store);

/* Has store hold other for as long as it lasts itself. Any thread may call it. */
SP_MUST_USE bool sp_store_adopt(sp_env *env, sp_store *store, sp_store *other);

/* For writers. Sets *memory to NULL, which is no error, if the blocks must go to disk. */
SP_MUST_USE bool sp_store_alloc_memory(sp_env *env, sp_store *store, size_t bytes, bool for_index,
                                       char **memory);
SP_MUST_USE bool sp_store_alloc_extent(sp_env *env, sp_store *store, sp_extent *extent);

SP_MUST_USE bool sp_segment_path(sp_env *env, const sp_store *store, unsigned number,
                                 sp_path *path);
/* The number in a segment's file name, or 0 if it is some other file. */
unsigned sp_segment_number(const char *name);

#endif
