/* ops/source/object_file.c: a dataset from a folder of object files, one for each partition. */
#include "formats/files/object_file.h"
#include "ops/source/files.h"

typedef struct object_piece {
    sp_store *store; /* kept alive by ctx->lists, since a stored list may refer to it */
    size_t partition;
    sp_sequence sequence;
} object_piece;

typedef struct piece_list {
    size_t count;
    object_piece pieces[];
} piece_list;

typedef struct object_stream {
    sp_stream stream;
    const piece_list *piece_list;
    sp_row_reader *rows;
} object_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    object_stream *self = (object_stream *)stream;
    const object_piece *it = &self->piece_list->pieces[piece];
    sp_row_reader_start(self->rows, it->store, it->sequence);
    sp_count(stream->env, SP_ROWS_IN, it->sequence.rows);
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    return sp_row_reader_next(((object_stream *)stream)->rows);
}

static void release(sp_stream *stream)
{
    sp_row_reader_free(((object_stream *)stream)->rows);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, .release = release};
    object_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->piece_list = step->ds->analysis;
    self->rows = sp_row_reader_open(env, step->ds->def.type);
    return sp_stream_ready(&self->stream);
}

static bool add_file(spill_ds *ds, size_t partition, sp_buffer *found)
{
    sp_env *env = &ds->ctx->env;
    sp_buffer sequences = {0};
    sp_store *store =
        sp_object_file_open(env, &sp_files_of(ds)->each[partition], ds->def.type, &sequences);
    bool ok = store != NULL && sp_store_keep_alive(env, ds->ctx->lists, store);
    for (size_t i = 0; ok && i < sequences.bytes / sizeof(sp_sequence); i++) {
        object_piece piece = {store, partition, ((sp_sequence *)sequences.data)[i]};
        ok = sp_buffer_append(env, found, &piece, sizeof piece);
    }
    sp_store_release(env, store);
    sp_buffer_free(env, &sequences);
    return ok;
}

static bool analyse(spill_ds *ds, bool dry)
{
    sp_env *env = &ds->ctx->env;
    if (!sp_files_analyse(ds, dry, NULL))
        return false;
    ds->facts.partitions = sp_files_of(ds)->count;
    sp_buffer found = {0};
    bool ok = sp_buffer_append(env, &found, &(piece_list){0}, sizeof(piece_list));
    for (size_t i = 0; ok && i < ds->facts.partitions; i++)
        ok = add_file(ds, i, &found);
    piece_list *it = ds->analysis =
        ok ? sp_arena_copy(env, &ds->ctx->arena, found.data, found.bytes) : NULL;
    if (it != NULL)
        it->count = (found.bytes - sizeof *it) / sizeof(object_piece);
    sp_buffer_free(env, &found);
    return it != NULL;
}

static bool prepare(sp_step *step)
{
    step->pieces = ((const piece_list *)step->ds->analysis)->count;
    return true;
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return ((const piece_list *)step->ds->analysis)->pieces[piece].partition;
}

spill_ds *spill_object_file(spill_ctx *ctx, const char *path, const char *type_text)
{
    static const sp_operator op = {.analyse = analyse,
                                   .release_dataset = sp_files_release,
                                   .input_files = sp_files_of,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .open = open_stream,
                                   .describe = sp_files_describe};
    const sp_type *type =
        sp_ok(&ctx->env) ? sp_type_parse(&ctx->env, &ctx->arena, type_text) : NULL;
    return sp_files_source(ctx, (sp_definition){&op, "object_file", .type = type}, &path, 1,
                           (sp_path_rules){.refuses_hidden = true});
}
