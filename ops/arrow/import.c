/* ops/arrow/import.c: makes a dataset from an Arrow stream.
 *
 * A stream can be read only once, and by one thread at a time, so all of it is stored at once.
 * Pieces end according to the size of the records, regardless of where the producer's arrays end.
 * The context's lock is given up around each call to the producer, which may itself be reading a
 * stream that this context exports.
 */
#include "engine/run/context_lock.h"
#include "formats/files/splits.h"
#include "ops/arrow/decoder.h"
#include "ops/source/loader.h"

typedef struct importer {
    spill_ctx *ctx;
    sp_context_lock *lock;
    struct ArrowArrayStream *stream;
    sp_arena arena;
    sp_arrow_column *root;
    sp_arrow_decoder decoder;
    sp_loader loader;
    uint64_t rows;
    uint64_t piece_end_bytes;
} importer;

/* Takes the lock again after a call to the producer, and fails if that call's code is an error. */
static bool reenter(importer *it, int code)
{
    const char *why = code != 0 ? it->stream->get_last_error(it->stream) : NULL;
    sp_context_lock_enter(it->lock);
    if (code != 0)
        sp_fail(&it->ctx->env, SPILL_ERR_IO, "the stream's producer failed: %.800s",
                why != NULL ? why : strerror(code));
    return sp_keep_going(&it->ctx->env);
}

static bool add_rows(importer *it, const struct ArrowArray *array)
{
    sp_env *env = &it->ctx->env;
    if (!sp_arrow_check(env, it->root, array))
        return false;
    for (size_t row = 0; row < (size_t)array->length; row++, it->rows++) {
        uint64_t bytes = it->decoder.bytes;
        if (bytes >= it->piece_end_bytes) {
            it->piece_end_bytes = bytes + sp_piece_bytes(env, bytes);
            if (bytes > 0 && !sp_loader_end_piece(&it->loader, 0))
                return false;
        }
        if (!sp_arrow_decode(&it->decoder, it->root, array, row, it->loader.rows))
            return sp_error_prefix(env, "record %llu", (unsigned long long)it->rows);
        if (!sp_loader_end_record(&it->loader))
            return false;
    }
    return true;
}

static bool add_arrays(importer *it)
{
    for (bool more = true; more;) {
        struct ArrowArray array = {0};
        sp_context_lock_leave(it->lock);
        int code = it->stream->get_next(it->stream, &array);
        bool given = code == 0 && array.release != NULL;
        more = reenter(it, code) && given && add_rows(it, &array);
        sp_context_lock_leave(it->lock);
        if (given)
            array.release(&array);
        sp_context_lock_enter(it->lock);
    }
    return sp_ok(&it->ctx->env) && sp_loader_end_piece(&it->loader, 0);
}

/* The columns' names belong in the fingerprint, since they may become the header of an output. */
static void digest_names(sp_digest *digest, const sp_arrow_column *column)
{
    sp_digest_text(digest, column->name);
    for (size_t i = 0; i < column->child_count; i++)
        digest_names(digest, &column->children[i]);
}

static spill_ds *load(importer *it, const struct ArrowSchema *schema, const char *type_text)
{
    spill_ctx *ctx = it->ctx;
    sp_env *env = &ctx->env;
    if ((it->root = sp_arrow_describe(env, &it->arena, schema)) == NULL)
        return ctx->inert;
    const sp_type *type = type_text != NULL ? sp_type_parse(env, &it->arena, type_text)
                                            : sp_arrow_infer(env, &it->arena, it->root);
    if (type == NULL || !sp_arrow_bind(env, it->root, type))
        return ctx->inert;
    if (sp_loader_open(&it->loader, ctx, type) && add_arrays(it)) {
        sp_digest_text(&it->loader.fingerprint.digest, type_text != NULL ? type_text : "");
        digest_names(&it->loader.fingerprint.digest, it->root);
    }
    return sp_loader_finish(&it->loader, "import_arrow", 1);
}

static spill_ds *read_stream(importer *it, const char *type_text)
{
    sp_env *env = &it->ctx->env;
    struct ArrowSchema schema = {0};
    sp_context_lock_leave(it->lock);
    int code = it->stream->get_schema(it->stream, &schema);
    spill_ds *ds = reenter(it, code) ? load(it, &schema, type_text) : it->ctx->inert;
    if (!sp_ok(env))
        sp_error_prefix(env, "import_arrow");
    sp_arena_free(env, &it->arena);
    sp_context_lock_leave(it->lock);
    if (code == 0)
        schema.release(&schema);
    sp_context_lock_enter(it->lock);
    return ds;
}

spill_ds *spill_import_arrow(spill_ctx *ctx, struct ArrowArrayStream *stream, const char *type)
{
    if (stream == NULL || stream->release == NULL)
        return sp_dataset_refuse(ctx, "import_arrow: the stream is NULL, or has been released");
    importer it = {ctx, sp_context_lock_retain(ctx), stream, .decoder = {&ctx->env, ctx->lists, 0}};
    spill_ds *ds = ctx->inert;
    if (it.lock != NULL) {
        if (sp_context_lock_enter(it.lock) && sp_ok(&ctx->env))
            ds = read_stream(&it, type);
        sp_context_lock_leave(it.lock);
        sp_context_lock_release(it.lock, NULL);
    }
    stream->release(stream);
    return ds;
}
