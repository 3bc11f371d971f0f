/* storage/catalogue.h: which pieces a durable store holds, and where.
 *
 * The segments are the truth, and the catalogue, in LMDB, is a quick way to it. LMDB does not
 * notice damage and may crash on it, so its file is opened only if it matches a seal: a checksum
 * of the whole file, renewed by each commit. Otherwise it is rebuilt from the segments.
 *
 * The caller locks the folder: shared to read, exclusive to write.
 */
#ifndef SPILL_STORAGE_CATALOGUE_H
#define SPILL_STORAGE_CATALOGUE_H

#include "storage/block.h"
#include "storage/store.h"

/* Stored as it stands, in an entry block, both in LMDB and in the segment. */
typedef struct sp_entry {
    uint64_t piece;  /* the first that it covers */
    uint64_t pieces; /* in the whole dataset */
    uint64_t partition;
    sp_sequence sequence;
    sp_sequence note; /* further pieces, and what accumulators got: see checkpoint/commit_group.h */
    uint64_t layout;  /* entries go together only if this and the next agree */
    uint64_t choice;
    uint64_t stamp; /* of the run that wrote it, and greater than those of the runs before */
} sp_entry;

typedef bool sp_entry_fn(sp_env *env, void *arg, const sp_entry *entry);

/* Visits the entries of a sealed catalogue. One that is missing or not whole has none. */
SP_MUST_USE bool sp_catalogue_read(sp_env *env, sp_store *store, sp_entry_fn *visit, void *arg);

/* Visits the entries in the segments whose blocks are sound, which takes reading them all. */
SP_MUST_USE bool sp_catalogue_scan(sp_env *env, sp_store *store, sp_entry_fn *visit, void *arg);

/* Readies the store for more writing. Commits the whole pieces that a killed writer left after its
 * last commit or, unless the catalogue is sealed, all that the segments hold. */
SP_MUST_USE bool sp_catalogue_repair(sp_env *env, sp_store *store);

/* Adds entries, all or none, whose blocks have been synced. One thread at a time. */
SP_MUST_USE bool sp_catalogue_commit(sp_env *env, const sp_store *store, const sp_entry *entries,
                                     size_t count);

/* Removes the catalogue and the segments. */
SP_MUST_USE bool sp_catalogue_clear(sp_env *env, const sp_store *store);

/* Makes the next writer check every block again. */
bool sp_catalogue_distrust(sp_env *env, const sp_store *store);

#endif
