/* ops/arrow/export.c: a cursor behind Arrow's stream interface. */
#include <errno.h>
#include <stdlib.h>

#include "engine/graph/dataset.h"
#include "engine/run/context_lock.h"
#include "ops/arrow/encoder.h"

/* Not from the budget, as it may outlive the context. */
typedef struct exported {
    sp_context_lock_cursor scan;
    sp_context_lock *gate;
    /* Kept even if the context's is cleared, or a stream that was cut short would seem whole. */
    spill_error error;
    sp_arrow_encoder encoder; /* valid until the context is closed */
} exported;

static bool enter(exported *it)
{
    if (!sp_context_lock_enter(it->gate) && it->error.status == SPILL_OK)
        it->error = (spill_error){SPILL_ERR_USAGE, "export_arrow: the context has been closed"};
    return it->error.status == SPILL_OK && sp_ok(it->encoder.env);
}

static int leave(exported *it)
{
    if (it->error.status == SPILL_OK)
        it->error = it->encoder.env->error;
    sp_context_lock_leave(it->gate);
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
    exported *it = stream->private_data;
    out->release = NULL;
    if (enter(it))
        sp_arrow_encode_schema(&it->encoder, out);
    return leave(it);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    exported *it = stream->private_data;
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
    return ((exported *)stream->private_data)->error.message;
}

static void release(struct ArrowArrayStream *stream)
{
    exported *it = stream->private_data;
    sp_context_lock_release(it->gate, &it->scan);
    stream->release = NULL;
}

spill_status spill_export_arrow_sized(spill_ds *ds, struct ArrowArrayStream *out,
                                      const spill_arrow_options *options, size_t options_bytes)
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    *out = (struct ArrowArrayStream){0};
    sp_context_lock *gate = sp_context_lock_hold(ctx);
    if (gate == NULL)
        return spill_check(ctx, NULL);

    sp_context_lock_enter(gate);
    exported *it = malloc(sizeof *it);
    if (it == NULL) {
        sp_fail_errno(env, ENOMEM, "cannot start an Arrow stream");
    } else {
        spill_arrow_options copy;
        *it = (exported){.gate = gate, .encoder = {.env = env, .type = ds->def.type}};
        if (sp_copy_options(env, &copy, sizeof copy, options, options_bytes)) {
            it->encoder.binary = copy.binary;
            it->scan.cursor = spill_scan(ds);
        }
        if (spill_check(ctx, &it->error) != SPILL_OK)
            it->scan.cursor = NULL;
        *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, it};
    }
    spill_status status = spill_check(ctx, NULL);
    sp_context_lock_leave(gate);
    if (it == NULL)
        sp_context_lock_release(gate, NULL);
    return status;
}
