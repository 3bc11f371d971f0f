/* storage/appender.h: small appends to a file, gathered into large, aligned writes.
 *
 * With direct I/O the next buffer fills while the last ones are on their way to the disk.
 * Call order: set the first four members; aim; get room and advance, repeatedly; drain; release.
 * It may be aimed anew after a push. Release is legal at any point.
 */
#ifndef SPILL_STORAGE_APPENDER_H
#define SPILL_STORAGE_APPENDER_H

#include "storage/queue.h"

enum { SP_APPENDER_BUFFERS_MAX = 16 };

/* Starts as all zeroes. */
typedef struct sp_appender {
    sp_env *env;
    size_t write_bytes; /* a buffer is written once it holds this much; a power of two */
    size_t room_bytes;  /* the most that one append needs */
    size_t buffer_count;

    const sp_file *file;
    uint64_t offset; /* of the current buffer's start; all before it is written or on its way */
    size_t buffered_bytes;
    double waited_seconds; /* for the disk; the owner may reset it */
    size_t current;
    sp_request buffers[SP_APPENDER_BUFFERS_MAX];
} sp_appender;

/* Borrows file. */
static inline void sp_appender_seek(sp_appender *appender, const sp_file *file, uint64_t offset)
{
    appender->file = file;
    appender->offset = offset;
}

/* Where in the file the next append goes. */
static inline uint64_t sp_appender_end(const sp_appender *appender)
{
    return appender->offset + appender->buffered_bytes;
}

/* Gives room_bytes to fill. */
SP_MUST_USE char *sp_appender_room(sp_appender *appender);
SP_MUST_USE bool sp_appender_advance(sp_appender *appender, size_t bytes);

/* Starts to write all that is staged; for a direct file, with zeroes up to a whole sector. */
SP_MUST_USE bool sp_appender_submit(sp_appender *appender);

/* Pushes, and waits until all is written. */
SP_MUST_USE bool sp_appender_drain(sp_appender *appender);
void sp_appender_release(sp_appender *appender);

#endif
