/* ops/wide/semi_join.c: the rows of the left whose key is on the right (restrict and intersection,
 * which are semi-joins) or is not (subtract, an anti-join). See ops/wide/hash_join.h for the
 * method. */
#include "ops/wide/hash_join.h"
#include "ops/wide/prober.h"

typedef struct semi_join_stream {
    sp_stream stream;
    sp_prober prober;
    const uint16_t *kept;
    sp_builder *out;
} semi_join_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    return sp_stream_seek(((semi_join_stream *)stream)->prober.input, piece);
}

static const sp_batch *next(sp_stream *stream)
{
    semi_join_stream *self = (semi_join_stream *)stream;
    const sp_batch *in = sp_prober_next(&self->prober);
    size_t count;
    return in != NULL && (self->kept = sp_prober_filter(&self->prober, &count)) != NULL &&
                   sp_builder_select(self->out, in, self->kept, count)
               ? &self->out->batch
               : NULL;
}

static void locate(sp_stream *stream, size_t row)
{
    semi_join_stream *self = (semi_join_stream *)stream;
    sp_stream_locate(self->prober.input, self->kept[row]);
}

static void release(sp_stream *stream)
{
    semi_join_stream *self = (semi_join_stream *)stream;
    sp_prober_close(&self->prober, stream->env);
    sp_builder_free(self->out);
}

static sp_stream *open_probe(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release};
    semi_join_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    if (sp_prober_open(&self->prober, step, env))
        self->out = sp_builder_open(env, step->ds->def.type);
    return sp_stream_ready(&self->stream);
}

static sp_stream *open_rest(sp_step *step, sp_env *env)
{
    const sp_join_spec *spec = sp_join_spec_of(step);
    sp_exchange exchange = sp_hash_join_of(step)->exchange;
    exchange.keeps_found = !spec->keeps_unmatched[SP_LEFT];
    return sp_exchange_open(step, env, &exchange, &spec->sides[SP_RIGHT]);
}

typedef enum semi_join_kind { SUBTRACT, RESTRICT, INTERSECT } semi_join_kind;

static spill_ds *semi_join(spill_ds *left, spill_ds *right, const char *name, semi_join_kind what,
                           bool by_key)
{
    if (!sp_datasets_usable(left, right) ||
        (by_key && !(sp_dataset_has_pairs(left, name) && sp_dataset_has_pairs(right, name))))
        return left->ctx->inert;
    const sp_type *type = left->def.type;
    sp_key_layout layout = by_key ? (sp_key_layout){type->parts[0], type->parts[1]}
                                  : (sp_key_layout){type, &sp_type_unit};
    const sp_type *right_key = by_key ? right->def.type->parts[0] : right->def.type;
    return sp_hash_join_make(
        left, right, name, type,
        (sp_join_spec){.sides = {{.layout = layout}, {.layout = {right_key, &sp_type_unit}}},
                       .keeps_unmatched = {what == SUBTRACT, false},
                       .symmetric = what == INTERSECT,
                       .open_probe = open_probe,
                       .open_rest = open_rest});
}

spill_ds *spill_subtract(spill_ds *left, spill_ds *right)
{
    return semi_join(left, right, "subtract", SUBTRACT, false);
}

spill_ds *spill_subtract_by_key(spill_ds *left, spill_ds *right)
{
    return semi_join(left, right, "subtract_by_key", SUBTRACT, true);
}

spill_ds *spill_restrict(spill_ds *left, spill_ds *right)
{
    return semi_join(left, right, "restrict", RESTRICT, false);
}

spill_ds *spill_restrict_by_key(spill_ds *left, spill_ds *right)
{
    return semi_join(left, right, "restrict_by_key", RESTRICT, true);
}

spill_ds *spill_intersection(spill_ds *left, spill_ds *right)
{
    return spill_distinct(semi_join(left, right, "intersection", INTERSECT, false));
}
