/* ops/wide/join.c: the inner and the three outer joins. However ops/wide/hash_join.h brings the
 * records together, they arrive as packed keys and values, which the streams here unpack into
 * rows. */
#include "ops/wide/hash_join.h"
#include "ops/wide/joined_rows.h"
#include "ops/wide/prober.h"
#include "shuffle/join/grace_join.h"

typedef struct join_stream {
    sp_stream stream;
    const sp_step *step;
    sp_builder *out;
    sp_joined joined;

    /* A stream uses one of these three: it reads the probe side, joins pairs of runs, or lists a
     * table's unmatched records from `offset`. */
    struct probing *probing;
    sp_grace_join *join;
    const sp_table *table;
    size_t offset;
} join_stream;

typedef struct probing {
    sp_prober prober;
    sp_probe_batch probe;
} probing;

static void release(sp_stream *stream)
{
    join_stream *self = (join_stream *)stream;
    if (self->probing != NULL)
        sp_prober_close(&self->probing->prober, stream->env);
    sp_free(stream->env, self->probing);
    sp_grace_join_free(self->join);
    sp_builder_free(self->out);
}

static join_stream *open_stream(const sp_step *step, sp_env *env, const sp_stream_methods *methods)
{
    join_stream *self = sp_stream_alloc(env, methods, sizeof *self);
    if (self != NULL) {
        self->step = step;
        self->out = sp_builder_open(env, step->ds->def.type);
    }
    return self;
}

static bool seek_probe(sp_stream *stream, size_t piece)
{
    probing *it = ((join_stream *)stream)->probing;
    it->probe.next = it->probe.records.count = 0;
    return sp_stream_seek(it->prober.input, piece);
}

/* Reads the next batch of the probe side and looks up its keys. False at the end and on error. */
static bool advance(probing *it, const sp_hash_join *join)
{
    sp_prober *prober = &it->prober;
    sp_probe_batch *probe = &it->probe;
    if (sp_prober_next(prober) == NULL)
        return false;
    probe->next = 0;
    if (join->kind == SP_KEY_FILTER_EXACT) {
        probe->records = prober->records;
        sp_key_filter_find(join->filter, &probe->records, probe->matches);
        return true;
    }
    /* A Bloom filter yields only the rows that it rules out, so their matches stay NULL. */
    size_t count;
    const uint16_t *unmatched = sp_prober_filter(prober, &count);
    if (unmatched != NULL)
        probe->records = sp_records_select(&prober->records, unmatched, count, prober->arrays);
    return unmatched != NULL;
}

static const sp_batch *next_probe(sp_stream *stream)
{
    join_stream *self = (join_stream *)stream;
    probing *it = self->probing;
    if (it->probe.next == it->probe.records.count && !advance(it, sp_hash_join_of(self->step)))
        return NULL;
    sp_join_table_probe(stream->env, &it->probe, &self->joined);
    return sp_unpack_joined(self->out, sp_join_spec_of(self->step), &self->joined);
}

static sp_stream *open_probe(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek_probe, next_probe, .release = release};
    join_stream *self = open_stream(step, env, &methods);
    if (self == NULL)
        return NULL;
    probing *it = self->probing = sp_alloc(env, sizeof *it);
    if (it != NULL && sp_prober_open(&it->prober, step, env)) {
        size_t build = sp_hash_join_of(step)->build;
        if (sp_hash_join_of(step)->kind == SP_KEY_FILTER_EXACT)
            it->probe.tables = sp_key_filter_tables(sp_hash_join_of(step)->filter);
        it->probe.partitioning = sp_hash_join_of(step)->exchange.runs->partitioning;
        it->probe.side = 1 - build;
        it->probe.keeps_unmatched = sp_join_spec_of(step)->keeps_unmatched[1 - build];
        it->probe.marks = sp_join_spec_of(step)->keeps_unmatched[build];
    }
    return sp_stream_ready(&self->stream);
}

static bool seek_rest(sp_stream *stream, size_t piece)
{
    join_stream *self = (join_stream *)stream;
    const sp_hash_join *join = sp_hash_join_of(self->step);
    self->offset = 0;
    if (self->join == NULL)
        self->table = &sp_key_filter_tables(join->filter)[piece];
    else
        sp_grace_join_start(self->join, sp_exchange_first_run(&join->exchange, piece),
                            sp_exchange_first_run(&join->exchange, piece + 1));
    return true;
}

static const sp_batch *next_rest(sp_stream *stream)
{
    join_stream *self = (join_stream *)stream;
    bool more = self->join != NULL ? sp_grace_join_next(self->join, &self->joined)
                                   : sp_join_table_unmatched(stream->env, self->table,
                                                             sp_hash_join_of(self->step)->build,
                                                             &self->offset, &self->joined);
    return more ? sp_unpack_joined(self->out, sp_join_spec_of(self->step), &self->joined) : NULL;
}

static sp_stream *open_rest(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek_rest, next_rest, .release = release};
    join_stream *self = open_stream(step, env, &methods);
    if (self == NULL)
        return NULL;
    const sp_hash_join *join = sp_hash_join_of(step);
    if (join->kind != SP_KEY_FILTER_EXACT) {
        sp_runs *sides[2];
        sides[join->build] = join->exchange.runs;
        sides[1 - join->build] = join->exchange.probe;
        self->join = sp_grace_join_open(env, sides, sp_join_spec_of(step)->keeps_unmatched);
    }
    return sp_stream_ready(&self->stream);
}

spill_ds *spill_join(spill_ds *left, spill_ds *right, spill_join_kind kind)
{
    static const char *const names[] = {"join", "left_outer_join", "right_outer_join",
                                        "full_outer_join"};
    spill_ctx *ctx = left->ctx;
    if ((size_t)kind >= SP_LENGTH(names))
        return sp_dataset_refuse(ctx, "join: there is no kind %d", (int)kind);
    const char *name = names[kind];
    if (!sp_datasets_usable(left, right) || !sp_dataset_has_pairs(left, name) ||
        !sp_dataset_has_pairs(right, name))
        return ctx->inert;

    sp_join_spec spec = {.keeps_unmatched = {kind == SPILL_JOIN_LEFT || kind == SPILL_JOIN_FULL,
                                             kind == SPILL_JOIN_RIGHT || kind == SPILL_JOIN_FULL},
                         .joins = true,
                         .symmetric = true,
                         .open_probe = open_probe,
                         .open_rest = open_rest};
    const sp_type *values[2];
    for (size_t side = 0; side < 2; side++) {
        const sp_type *const *parts = (side == SP_LEFT ? left : right)->def.type->parts;
        spec.sides[side].layout = (sp_key_layout){parts[0], parts[1]};
        values[side] = spec.keeps_unmatched[1 - side]
                           ? sp_type_make(&ctx->env, &ctx->arena, SP_OPTION, &parts[1], 1)
                           : parts[1];
    }
    const sp_type *type =
        sp_pair_type(ctx, left->def.type->parts[0], sp_pair_type(ctx, values[0], values[1]));
    return sp_hash_join_make(left, right, name, type, spec);
}
