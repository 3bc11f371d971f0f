/* ops/arrow/export.c: a cursor behind Arrow's stream interface. */
#include <errno.h>
#include <stdlib.h>

#include "engine/graph/dataset.h"
#include "engine/run/context_lock.h"
#include "ops/arrow/encoder.h"

/* A stream's private data. It comes from malloc, since it may outlive the context. */
typedef struct exported_stream {
    sp_context_lock_cursor scan;
    sp_context_lock *lock;
    /* The stream keeps its error even if the context's is cleared. Otherwise a stream that was cut
     * short would seem complete. */
    spill_error error;
    sp_arrow_encoder encoder; /* valid until the context is closed */
} exported_stream;

/* Takes the context's lock, and returns whether the stream may go on. The caller must leave in
 * either case. */
static bool enter(exported_stream *it)
{
    if (!sp_context_lock_enter(it->lock) && it->error.status == SPILL_OK)
        it->error = (spill_error){SPILL_ERR_USAGE, "export_arrow: the context has been closed"};
    return it->error.status == SPILL_OK && sp_ok(it->encoder.env);
}

/* Gives up the lock, and returns the stream's error as the errno value that Arrow expects. */
static int leave(exported_stream *it)
{
    if (it->error.status == SPILL_OK)
        it->error = it->encoder.env->error;
    sp_context_lock_leave(it->lock);
    switch (it->error.status) {
    case SPILL_OK:
        return 0;
    case SPILL_ERR_MEMORY:
        return ENOMEM;
    case SPILL_ERR_IO:
    case SPILL_ERR_DAMAGED:
        return EIO;
    case SPILL_ERR_CANCELLED:
        return ECANCELED;
    default:
        return EINVAL;
    }
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    exported_stream *it = stream->private_data;
    out->release = NULL;
    if (enter(it))
        sp_arrow_encode_schema(&it->encoder, out);
    return leave(it);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    exported_stream *it = stream->private_data;
    out->release = NULL;
    if (enter(it) && it->scan.cursor != NULL &&
        !sp_arrow_encode(&it->encoder, it->scan.cursor, out)) {
        spill_cursor_stop(it->scan.cursor);
        it->scan.cursor = NULL;
    }
    return leave(it);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((exported_stream *)stream->private_data)->error.message;
}

static void release(struct ArrowArrayStream *stream)
{
    exported_stream *it = stream->private_data;
    sp_context_lock_release(it->lock, &it->scan);
    stream->release = NULL;
}

spill_status spill_export_arrow_sized(spill_ds *ds, struct ArrowArrayStream *out,
                                      const spill_arrow_options *options, size_t options_bytes)
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    *out = (struct ArrowArrayStream){0};
    sp_context_lock *lock = sp_context_lock_retain(ctx);
    if (lock == NULL)
        return spill_check(ctx, NULL);

    sp_context_lock_enter(lock);
    exported_stream *it = malloc(sizeof *it);
    if (it == NULL) {
        sp_fail_errno(env, ENOMEM, "cannot start an Arrow stream");
    } else {
        spill_arrow_options copy;
        *it = (exported_stream){.lock = lock, .encoder = {.env = env, .type = ds->def.type}};
        if (sp_copy_options(env, &copy, sizeof copy, options, options_bytes)) {
            it->encoder.binary = copy.binary;
            it->scan.cursor = spill_scan(ds);
        }
        if (spill_check(ctx, &it->error) != SPILL_OK)
            it->scan.cursor = NULL;
        *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, it};
    }
    spill_status status = spill_check(ctx, NULL);
    sp_context_lock_leave(lock);
    if (it == NULL)
        sp_context_lock_release(lock, NULL);
    return status;
}
