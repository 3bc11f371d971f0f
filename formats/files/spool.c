#include "formats/files/spool.h"

#include <sys/ioctl.h>

#include "base/memory.h"
#include "base/monitor.h"

enum { PIPE_BYTES = 256 << 10 };

struct sp_spool {
    size_t references;
    sp_file copy;

    sp_monitor monitor; /* guards the next three */
    uint64_t bytes;
    bool ended;
    bool busy; /* a thread is reading the stream, and owns the members below */

    sp_file stream;
    bool trickles;
    char *part;
    spill_error loss; /* set if bytes were read from the stream and could not be saved */
};

sp_spool *sp_spool_open(sp_env *env, sp_file *stream, sp_scratch *scratch)
{
    sp_spool *spool = sp_alloc(env, sizeof *spool);
    if (spool == NULL) {
        sp_file_close(stream);
        return NULL;
    }
    *spool = (sp_spool){1, .monitor = SP_MONITOR, .stream = *stream};
    struct stat status;
    const char *folder = sp_scratch_folder(env, scratch);
    if (folder != NULL && sp_file_stat(env, stream, &status) &&
        (spool->part = sp_alloc(env, env->shared->block_bytes)) != NULL &&
        (sp_file_open_unnamed(env, &spool->copy, folder) || sp_scratch_advise(env))) {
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
    sp_file_close(&spool->copy);
    sp_free(env, spool->part);
    sp_free(env, spool);
}

/* How much to ask for, so as to wait for one byte at most. */
static size_t bytes_at_hand(const sp_spool *spool, size_t room_bytes)
{
    int waiting;
    return spool->trickles && ioctl(spool->stream.fd, FIONREAD, &waiting) == 0
               ? sp_clamp((size_t)waiting, 1, room_bytes)
               : room_bytes;
}

/* What a failed or cancelled read has taken is kept too, so that a later action can go on. */
static void take_more(sp_env *env, sp_spool *spool, size_t *got, bool *ended)
{
    if (spool->loss.status != SPILL_OK) {
        sp_fail(env, spool->loss.status, "cannot read %s again after a failure: %s",
                spool->stream.name, spool->loss.message);
        return;
    }
    size_t wanted = bytes_at_hand(spool, env->shared->block_bytes);
    *ended =
        sp_file_read(env, &spool->stream, spool->part, wanted, SP_STREAM, got) && *got < wanted;
    if (!sp_file_write(env, &spool->copy, spool->part, *got, spool->bytes)) {
        sp_scratch_advise(env);
        spool->loss = env->error;
        *got = 0;
        *ended = false;
    }
    if (*ended) {
        sp_file_close(&spool->stream);
        sp_free(env, spool->part);
        spool->part = NULL;
    }
}

/* Waits until the copy goes past offset or is complete, and gives its length. */
static bool reach(sp_env *env, sp_spool *spool, uint64_t offset, uint64_t *bytes)
{
    bool ok = true;
    sp_monitor_enter(&spool->monitor);
    while (offset >= spool->bytes && !spool->ended && (ok = sp_keep_going(env))) {
        if (spool->busy) {
            sp_monitor_wait(&spool->monitor);
            continue;
        }
        spool->busy = true;
        sp_monitor_leave(&spool->monitor);
        size_t got = 0;
        bool ended = false;
        take_more(env, spool, &got, &ended);
        sp_monitor_enter(&spool->monitor);
        spool->bytes += got;
        spool->ended = ended;
        spool->busy = false;
        sp_monitor_notify(&spool->monitor);
    }
    *bytes = spool->bytes;
    sp_monitor_leave(&spool->monitor);
    return ok && sp_ok(env);
}

bool sp_spool_read(sp_env *env, sp_spool *spool, void *data, size_t bytes, uint64_t offset,
                   size_t *got)
{
    uint64_t held;
    return reach(env, spool, offset, &held) &&
           sp_file_read(env, &spool->copy, data, sp_min(bytes, held - sp_min(offset, held)), offset,
                        got);
}

bool sp_spool_drain(sp_env *env, sp_spool *spool, uint64_t *bytes)
{
    return reach(env, spool, UINT64_MAX, bytes);
}
