#include "partition/stream.h"

void *sp_stream_alloc(sp_env *env, const sp_stream_methods *methods, size_t stream_bytes)
{
    sp_stream *stream = sp_alloc(env, stream_bytes);
    if (stream != NULL)
        *stream = (sp_stream){.methods = methods, .env = env};
    return stream;
}

sp_stream *sp_stream_ready(sp_stream *stream)
{
    if (sp_ok(stream->env))
        return stream;
    sp_stream_free(stream);
    return NULL;
}

void sp_stream_free(sp_stream *stream)
{
    if (stream == NULL)
        return;
    if (stream->methods->release != NULL)
        stream->methods->release(stream);
    sp_free(stream->env, stream->deferred);
    sp_free(stream->env, stream);
}

bool sp_stream_seek(sp_stream *stream, size_t piece)
{
    sp_free(stream->env, stream->deferred);
    stream->deferred = NULL;
    return stream->methods->seek(stream, piece);
}

const sp_batch *sp_stream_next(sp_stream *stream)
{
    const sp_batch *batch = stream->methods->next(stream);
    if (batch == NULL && stream->deferred != NULL)
        sp_fail_with(stream->env, stream->deferred);
    return batch;
}

void sp_stream_locate(sp_stream *stream, size_t row)
{
    if (stream->methods->locate != NULL)
        stream->methods->locate(stream, row);
}

void sp_stream_drop_batch(sp_stream *stream)
{
    if (stream->methods->drop_batch != NULL)
        stream->methods->drop_batch(stream);
}

bool sp_stream_defer_error(sp_stream *stream)
{
    stream->deferred = sp_alloc(stream->env, sizeof *stream->deferred);
    if (stream->deferred != NULL)
        sp_error_take(stream->env, stream->deferred);
    return stream->deferred != NULL;
}
