/* formats/files/window.h: the part of a growing text that somebody has yet to read.
 *
 * The newest of it is in memory. What that has no room for waits in a scratch file.
 */
#ifndef SPILL_FORMATS_FILES_WINDOW_H
#define SPILL_FORMATS_FILES_WINDOW_H

#include "storage/scratch.h"

/* Starts as all zeroes but for the first two members. */
typedef struct sp_text_window {
    sp_scratch *scratch;
    size_t chunk_bytes;

    uint64_t start;
    uint64_t end;
    struct sp_text_chunk *oldest;
    struct sp_text_chunk *newest;
    struct sp_text_chunk *spare;
    size_t held_bytes;
    sp_file overflow; /* at the text's own offsets */
    uint64_t discarded_bytes;
} sp_text_window;

/* Gives room at the end, at least least_bytes of it, and takes no more memory past held_bytes_max
 * than it must. Until the extension, the room may be filled while others read and drop. */
SP_MUST_USE char *sp_text_window_room(sp_env *env, sp_text_window *window, size_t held_bytes_max,
                                      size_t least_bytes, size_t *room_bytes);
void sp_text_window_extend(sp_text_window *window, size_t bytes);

/* offset is within the window. Gives at least one byte. */
SP_MUST_USE bool sp_text_window_read(sp_env *env, const sp_text_window *window, void *data,
                                     size_t bytes, uint64_t offset, size_t *got);

/* Nothing before offset is wanted any more. */
void sp_text_window_drop(sp_text_window *window, uint64_t offset);
void sp_text_window_free(sp_env *env, sp_text_window *window);

#endif
