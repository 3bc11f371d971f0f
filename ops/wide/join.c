/* ops/wide/join.c: the four joins: each way that ops/wide/match.h may choose gives packed rows to
 * unpack. */
#include "ops/wide/match.h"
#include "shuffle/join/joiner.h"

typedef struct join_stream {
    sp_stream stream;
    const sp_step *step;
    sp_builder *out;
    sp_joined joined;

    /* A stream uses one of these three. */
    struct streaming *streaming;
    sp_joiner *joiner;
    const sp_table *table;
    size_t place;
} join_stream;

typedef struct streaming {
    sp_sifter sifter;
    sp_passing passing;
} streaming;

static bool unpack_option(sp_builder *out, size_t field, spill_str *values, size_t count)
{
    sp_list *options = out->batch.columns[field].lists;
    uint32_t present = 0;
    for (size_t i = 0; i < count; i++) {
        options[i] = (sp_list){.first = present, .count = values[i].ptr != NULL};
        values[present] = values[i];
        present += options[i].count;
    }
    return sp_unpack(out->items[field], 0, NULL, values, present, NULL);
}

static const sp_batch *unpack(join_stream *self)
{
    const sp_matching *matching = sp_matching_of(self->step);
    sp_builder *out = self->out;
    sp_joined *joined = &self->joined;
    size_t field = matching->sides[SP_LEFT].keying.key->width;
    sp_builder_clear(out);
    if (!sp_builder_reserve(out, joined->count) ||
        !sp_unpack_fields(out, 0, field, joined->keys, joined->count, NULL))
        return NULL;
    for (size_t side = 0; side < 2; side++) {
        bool optional = matching->keeps_lone[1 - side];
        size_t end = field + (optional ? 1 : matching->sides[side].keying.value->width);
        if (optional
                ? !unpack_option(out, field, joined->values[side], joined->count)
                : !sp_unpack_fields(out, field, end, joined->values[side], joined->count, NULL))
            return NULL;
        field = end;
    }
    out->batch.rows = joined->count;
    return &out->batch;
}

static void release(sp_stream *stream)
{
    join_stream *self = (join_stream *)stream;
    if (self->streaming != NULL)
        sp_sifter_close(&self->streaming->sifter, stream->env);
    sp_free(stream->env, self->streaming);
    sp_joiner_free(self->joiner);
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

static bool seek_streamed(sp_stream *stream, size_t piece)
{
    streaming *it = ((join_stream *)stream)->streaming;
    it->passing.next = it->passing.records.count = 0;
    return sp_stream_seek(it->sifter.input, piece);
}

/* Sets the next batch on its way past the sieve. False at the end and on error. */
static bool advance(streaming *it, const sp_match *match)
{
    sp_sifter *sifter = &it->sifter;
    sp_passing *passing = &it->passing;
    if (sp_sifter_next(sifter) == NULL)
        return false;
    passing->next = 0;
    if (match->kind == SP_KEY_FILTER_EXACT) {
        passing->records = sifter->records;
        sp_key_filter_find(match->sieve, &passing->records, passing->mates);
        return true;
    }
    /* What a filter passes has no mates. */
    size_t count;
    const uint16_t *lone = sp_sifter_sift(sifter, &count);
    if (lone != NULL)
        passing->records = sp_records_select(&sifter->records, lone, count, sifter->arrays);
    return lone != NULL;
}

static const sp_batch *next_streamed(sp_stream *stream)
{
    join_stream *self = (join_stream *)stream;
    streaming *it = self->streaming;
    if (it->passing.next == it->passing.records.count && !advance(it, sp_match_of(self->step)))
        return NULL;
    sp_mates_pass(stream->env, &it->passing, &self->joined);
    return unpack(self);
}

static sp_stream *open_streamed(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek_streamed, next_streamed, .release = release};
    join_stream *self = open_stream(step, env, &methods);
    if (self == NULL)
        return NULL;
    streaming *it = self->streaming = sp_alloc(env, sizeof *it);
    if (it != NULL && sp_sifter_open(&it->sifter, step, env)) {
        size_t held = sp_match_of(step)->held;
        if (sp_match_of(step)->kind == SP_KEY_FILTER_EXACT)
            it->passing.tables = sp_key_filter_tables(sp_match_of(step)->sieve);
        it->passing.cut = sp_match_of(step)->exchange.keyed->cut;
        it->passing.side = 1 - held;
        it->passing.keeps_lone = sp_matching_of(step)->keeps_lone[1 - held];
        it->passing.marks = sp_matching_of(step)->keeps_lone[held];
    }
    return sp_stream_ready(&self->stream);
}

static bool seek_rest(sp_stream *stream, size_t piece)
{
    join_stream *self = (join_stream *)stream;
    const sp_match *match = sp_match_of(self->step);
    self->place = 0;
    if (self->joiner == NULL)
        self->table = &sp_key_filter_tables(match->sieve)[piece];
    else
        sp_joiner_start(self->joiner, sp_exchange_first_run(&match->exchange, piece),
                        sp_exchange_first_run(&match->exchange, piece + 1));
    return true;
}

static const sp_batch *next_rest(sp_stream *stream)
{
    join_stream *self = (join_stream *)stream;
    bool more = self->joiner != NULL
                    ? sp_joiner_next(self->joiner, &self->joined)
                    : sp_mates_lone(stream->env, self->table, sp_match_of(self->step)->held,
                                    &self->place, &self->joined);
    return more ? unpack(self) : NULL;
}

static sp_stream *open_rest(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek_rest, next_rest, .release = release};
    join_stream *self = open_stream(step, env, &methods);
    if (self == NULL)
        return NULL;
    const sp_match *match = sp_match_of(step);
    if (match->kind != SP_KEY_FILTER_EXACT) {
        sp_runs *sides[2];
        sides[match->held] = match->exchange.keyed;
        sides[1 - match->held] = match->exchange.left;
        self->joiner = sp_joiner_open(env, sides, sp_matching_of(step)->keeps_lone);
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

    sp_matching matching = {.keeps_lone = {kind == SPILL_JOIN_LEFT || kind == SPILL_JOIN_FULL,
                                           kind == SPILL_JOIN_RIGHT || kind == SPILL_JOIN_FULL},
                            .joins = true,
                            .symmetric = true,
                            .open_streamed = open_streamed,
                            .open_rest = open_rest};
    const sp_type *values[2];
    for (size_t side = 0; side < 2; side++) {
        const sp_type *const *parts = (side == SP_LEFT ? left : right)->def.type->parts;
        matching.sides[side].keying = (sp_key_layout){parts[0], parts[1]};
        values[side] = matching.keeps_lone[1 - side]
                           ? sp_type_make(&ctx->env, &ctx->arena, SP_OPTION, &parts[1], 1)
                           : parts[1];
    }
    const sp_type *type =
        sp_pair_type(ctx, left->def.type->parts[0], sp_pair_type(ctx, values[0], values[1]));
    return sp_match_make(left, right, name, type, matching);
}
