/* storage/segment.h: reads segments, which are the files of a durable store.
 *
 * Mapped pages count as resident memory, so a reader maps only a window that moves along the file,
 * and never the whole file.
 */
#ifndef SPILL_STORAGE_SEGMENT_H
#define SPILL_STORAGE_SEGMENT_H

#include "storage/block.h"
#include "storage/store.h"

/* The mapped part of a segment. Starts as all zeroes, and keeps no descriptor open. */
typedef struct sp_window {
    sp_mapping mapping;
    unsigned segment;
    uint64_t start;
    uint64_t end;
} sp_window;

/* Sets view to bytes of a segment from offset, moving the window if need be. The view is valid
 * until the next call. It is shorter if the segment ends sooner, and empty if it is missing. */
SP_MUST_USE bool sp_window_view(sp_env *env, sp_window *window, const sp_store *store,
                                unsigned segment, uint64_t offset, size_t bytes, spill_str *view);
void sp_window_close(sp_env *env, sp_window *window);

/* Reads one block without mapping it. *got is less than ref.bytes if the segment is short or
 * missing. This and prefetch keep a few segments open for each thread; the thread must close them
 * with sp_segments_close before their store is freed. */
SP_MUST_USE bool sp_segment_read(sp_env *env, const sp_store *store, sp_ref ref, char *to,
                                 size_t *got);
SP_MUST_USE bool sp_segment_prefetch(sp_env *env, const sp_store *store, sp_ref ref);
void sp_segments_close(sp_env *env);

/* Scans a segment from offset, which is 0 or that of an entry block, and calls visit for each
 * entry. An entry is skipped if any block between it and the previous entry is damaged. */
SP_MUST_USE bool sp_segment_scan(sp_env *env, const sp_store *store, unsigned segment,
                                 uint64_t offset,
                                 bool (*visit)(sp_env *env, void *arg, spill_str entry), void *arg);

#endif
