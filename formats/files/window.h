/* formats/files/window.h: a sliding window on a growing text, which holds the part still to be
 * read.
 *
 * Text is added at the end and dropped from the start. The newest is in chunks of memory, and older
 * text that does not fit there moves to a file in scratch space. The caller does any locking.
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

/* Returns room for at least least_bytes at the end, and sets *room_bytes to its size. Where it can,
 * it moves old text to the file so as to stay within held_bytes_max. Other threads may read and
 * drop while the caller fills the room. */
SP_MUST_USE char *sp_text_window_room(sp_env *env, sp_text_window *window, size_t held_bytes_max,
                                      size_t least_bytes, size_t *room_bytes);
/* Adds to the window so many bytes that were written to the room. */
void sp_text_window_extend(sp_text_window *window, size_t bytes);

/* Reads from an offset within the window. It gives at least one byte, and at most `bytes`. */
SP_MUST_USE bool sp_text_window_read(sp_env *env, const sp_text_window *window, void *data,
                                     size_t bytes, uint64_t offset, size_t *got);

/* Drops the text before offset. */
void sp_text_window_drop(sp_text_window *window, uint64_t offset);
/* Moves all the text to the file, and frees the memory. */
SP_MUST_USE bool sp_text_window_evict(sp_env *env, sp_text_window *window);
void sp_text_window_free(sp_env *env, sp_text_window *window);

#endif
