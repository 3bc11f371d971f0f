/* storage/catalogue.h: the index of a durable store: which pieces it holds, and where.
 *
 * The catalogue is an LMDB file. It only saves time, since the segments hold a copy of every entry.
 * LMDB does not detect damage and may crash on it, so its file is opened only if it matches the
 * seal: a checksum of the whole file, which each commit renews. Otherwise the catalogue is rebuilt
 * from the segments.
 *
 * The caller must lock the folder: shared to read, exclusive to write.
 */
#ifndef SPILL_STORAGE_CATALOGUE_H
#define SPILL_STORAGE_CATALOGUE_H

#include "storage/block.h"
#include "storage/store.h"

/* Describes one commit group. The struct's bytes are stored unchanged in an entry block, both in
 * LMDB and in the segment, so its layout is part of the file format. */
typedef struct sp_entry {
    uint64_t piece;  /* the first piece that it covers */
    uint64_t pieces; /* the number of pieces in the whole dataset */
    uint64_t partition;
    sp_sequence sequence;
    /* Lists the group's other pieces and what it added to accumulators: see checkpoint/note.h. */
    sp_sequence note;
    /* layout and choice identify how the writer divided the work and which plan it chose. Entries
     * can be used together only if they agree in both. */
    uint64_t layout;
    uint64_t choice;
    uint64_t stamp; /* identifies the job that wrote it; a later job has a greater stamp */
} sp_entry;

typedef bool sp_entry_fn(sp_env *env, void *arg, const sp_entry *entry);

/* Calls visit for each entry. A catalogue that is missing or fails its seal counts as empty. */
SP_MUST_USE bool sp_catalogue_read(sp_env *env, sp_store *store, sp_entry_fn *visit, void *arg);

/* Ignores the catalogue and reads every segment in full. Calls visit for each entry whose blocks
 * are undamaged. */
SP_MUST_USE bool sp_catalogue_scan(sp_env *env, sp_store *store, sp_entry_fn *visit, void *arg);

/* Prepares the store for more writing, by committing the complete pieces that a killed writer left
 * after its last commit. If the seal does not match, it rebuilds the whole catalogue. */
SP_MUST_USE bool sp_catalogue_repair(sp_env *env, sp_store *store);

/* Adds the entries atomically. Their blocks must have been synced. Only one thread may call this at
 * a time. */
SP_MUST_USE bool sp_catalogue_commit(sp_env *env, const sp_store *store, const sp_entry *entries,
                                     size_t count);

/* Removes the catalogue and the segments. */
SP_MUST_USE bool sp_catalogue_clear(sp_env *env, const sp_store *store);

/* Removes the seal, so that the next writer checks every block and rebuilds the catalogue. */
bool sp_catalogue_distrust(sp_env *env, const sp_store *store);

#endif
