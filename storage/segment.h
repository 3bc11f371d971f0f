/* storage/segment.h: reading a durable store's files through a moving, mapped window.
 *
 * Mapped pages count as resident, so only the window is mapped, never the file.
 */
#ifndef SPILL_STORAGE_SEGMENT_H
#define SPILL_STORAGE_SEGMENT_H

#include "storage/block.h"
#include "storage/store.h"

/* Starts as all zeroes. It holds no descriptor. */
typedef struct sp_window {
    sp_mapping mapping;
    unsigned segment;
    uint64_t start;
    uint64_t end;
} sp_window;

/* Gives bytes of a segment from offset, valid until the next call: fewer if it ends sooner, and
 * none if it is missing. */
SP_MUST_USE bool sp_window_view(sp_env *env, sp_window *window, const sp_store *store,
                                unsigned segment, uint64_t offset, size_t bytes, spill_str *view);
void sp_window_close(sp_env *env, sp_window *window);

/* Reads without a window, and gives fewer bytes if the segment is short or missing. A few segments
 * stay open until env forgets them, which it must before their store is freed. */
SP_MUST_USE bool sp_segment_read(sp_env *env, const sp_store *store, sp_ref ref, char *to,
                                 size_t *got);
SP_MUST_USE bool sp_segment_prefetch(sp_env *env, const sp_store *store, sp_ref ref);
void sp_segments_forget(sp_env *env);

/* Visits, in order, the entries of a segment that have only sound blocks since the last entry.
 * offset is 0, or an entry's. */
SP_MUST_USE bool sp_segment_scan(sp_env *env, const sp_store *store, unsigned segment,
                                 uint64_t offset,
                                 bool (*visit)(sp_env *env, void *arg, spill_str entry), void *arg);

#endif
