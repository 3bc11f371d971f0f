#include "formats/files/spool.h"

#include <sys/ioctl.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "formats/files/window.h"
#include "formats/text/scan.h"

/* A user's pipes share a quota, so only one that is not being stored gets the larger buffer. */
enum { PIPE_BYTES = 256 << 10, FAST_PIPE_BYTES = 1 << 20 };
/* Marks are at least this fraction of their offset apart, so a terabyte has a few thousand. */
enum { MARK_DIVISOR = 256 };

struct sp_spool {
    size_t references;
    bool trickles;
    size_t allowed_bytes;

    sp_monitor monitor; /* guards the rest */
    sp_text_window window;
    sp_buffer marks; /* in order; the first is at the window's start */
    bool ended;
    bool busy; /* a thread is reading the stream, and owns the members below */

    sp_file stream;
    sp_line_mark end;
};

sp_spool *sp_spool_open(sp_env *env, sp_file *stream, sp_scratch *scratch)
{
    sp_spool *spool = sp_alloc(env, sizeof *spool);
    if (spool == NULL) {
        sp_file_close(stream);
        return NULL;
    }
    *spool =
        (sp_spool){1, .monitor = SP_MONITOR,
                   .window = {scratch, .chunk_bytes = env->shared->block_bytes}, .stream = *stream};
    struct stat status;
    if (sp_file_stat(env, stream, &status) &&
        sp_buffer_append(env, &spool->marks, &spool->end, sizeof spool->end)) {
        spool->trickles = !S_ISREG(status.st_mode);
        /* Only a hint: the writer then waits less often. */
        fcntl(stream->fd, F_SETPIPE_SZ, PIPE_BYTES);
        return spool;
    }
    sp_spool_release(env, spool);
    return NULL;
}

sp_spool *sp_spool_retain(sp_spool *spool)
{
    spool->references++;
    return spool;
}

void sp_spool_release(sp_env *env, sp_spool *spool)
{
    if (spool == NULL || --spool->references > 0)
        return;
    sp_file_close(&spool->stream);
    sp_text_window_free(env, &spool->window);
    sp_buffer_free(env, &spool->marks);
    sp_free(env, spool);
}

static sp_line_mark *mark_before(const sp_spool *spool, uint64_t offset)
{
    sp_line_mark *first = spool->marks.data;
    sp_line_mark *it = first + spool->marks.bytes / sizeof *it - 1;
    while (it > first && it->offset > offset)
        it--;
    return it;
}

static bool mark_end_if_due(sp_env *env, sp_spool *spool)
{
    uint64_t gap_bytes = spool->end.offset - mark_before(spool, UINT64_MAX)->offset;
    return gap_bytes < sp_max(spool->window.chunk_bytes, spool->end.offset / MARK_DIVISOR) ||
           sp_buffer_append(env, &spool->marks, &spool->end, sizeof spool->end);
}

/* How much to ask for, so as to wait for one byte at most. */
static size_t bytes_at_hand(const sp_spool *spool, size_t room_bytes)
{
    int waiting;
    return spool->trickles && ioctl(spool->stream.fd, FIONREAD, &waiting) == 0
               ? sp_clamp((size_t)waiting, 1, room_bytes)
               : room_bytes;
}

/* Called and returns within the monitor. What a failed or cancelled read has taken is kept too, so
 * that a later action can go on. */
static void take_more(sp_env *env, sp_spool *spool)
{
    size_t room_bytes;
    char *room = sp_text_window_room(env, &spool->window, spool->allowed_bytes, 1, &room_bytes);
    if (room == NULL || !mark_end_if_due(env, spool))
        return;
    spool->busy = true;
    sp_monitor_leave(&spool->monitor);
    sp_serial_begin(env);
    size_t wanted = bytes_at_hand(spool, room_bytes);
    size_t got;
    bool ended = sp_file_read(env, &spool->stream, room, wanted, SP_STREAM, &got) && got < wanted;
    spool->end.offset += got;
    if (got > 0)
        spool->end.line_ends += sp_scan_count_lines((spill_str){room, got}, &spool->end.after_cr);
    if (ended)
        sp_file_close(&spool->stream);
    sp_serial_end(env);
    sp_monitor_enter(&spool->monitor);
    sp_text_window_extend(&spool->window, got);
    spool->ended = ended;
    spool->busy = false;
    sp_monitor_notify(&spool->monitor);
}

/* Waits, within the monitor, until the window goes past offset or the stream has ended. */
static bool reach(sp_env *env, sp_spool *spool, uint64_t offset)
{
    while (offset >= spool->window.end && !spool->ended && sp_keep_going(env)) {
        if (spool->busy)
            sp_monitor_wait(&spool->monitor);
        else
            take_more(env, spool);
    }
    return sp_ok(env) &&
           (!spool->ended || spool->allowed_bytes > 0 || sp_text_window_evict(env, &spool->window));
}

bool sp_spool_read(sp_env *env, sp_spool *spool, void *data, size_t bytes, uint64_t offset,
                   size_t *got)
{
    const sp_text_window *window = &spool->window;
    *got = 0;
    sp_monitor_enter(&spool->monitor);
    bool ok = reach(env, spool, offset) &&
              (offset >= window->start ||
               sp_fail(env, SPILL_ERR_IO, "a pipe cannot be read again; save it to a file first"));
    for (size_t part = 0; ok && *got < bytes && offset + *got < window->end; *got += part)
        ok = sp_text_window_read(env, window, (char *)data + *got, bytes - *got, offset + *got,
                                 &part);
    sp_monitor_leave(&spool->monitor);
    return ok;
}

bool sp_spool_drain(sp_env *env, sp_spool *spool, uint64_t *bytes)
{
    sp_monitor_enter(&spool->monitor);
    bool ok = reach(env, spool, UINT64_MAX);
    *bytes = spool->window.end;
    sp_monitor_leave(&spool->monitor);
    return ok;
}

bool sp_spool_ends_by(sp_spool *spool, uint64_t offset)
{
    sp_monitor_enter(&spool->monitor);
    bool ends = spool->ended && spool->end.offset <= offset;
    sp_monitor_leave(&spool->monitor);
    return ends;
}

sp_line_mark sp_spool_mark(sp_spool *spool, uint64_t offset)
{
    sp_monitor_enter(&spool->monitor);
    sp_line_mark mark = *mark_before(spool, offset);
    sp_monitor_leave(&spool->monitor);
    return mark.offset <= offset ? mark : (sp_line_mark){0};
}

void sp_spool_forget(sp_spool *spool, uint64_t offset)
{
    sp_monitor_enter(&spool->monitor);
    sp_line_mark *mark = mark_before(spool, offset);
    if (!spool->busy && offset > spool->window.end)
        *mark = spool->end;
    sp_text_window_drop(&spool->window, mark->offset);
    spool->marks.bytes -= (size_t)((char *)mark - (char *)spool->marks.data);
    memmove(spool->marks.data, mark, spool->marks.bytes);
    sp_monitor_leave(&spool->monitor);
}

bool sp_spool_allow(sp_env *env, sp_spool *spool, size_t bytes)
{
    spool->allowed_bytes = bytes;
    if (bytes > 0 && !spool->ended)
        fcntl(spool->stream.fd, F_SETPIPE_SZ, FAST_PIPE_BYTES);
    return bytes > 0 || sp_text_window_evict(env, &spool->window);
}
