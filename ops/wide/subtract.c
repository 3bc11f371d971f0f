/* ops/wide/subtract.c: the left's records whose key is not on the right, or is. */
#include "ops/wide/match.h"

typedef struct sifted_stream {
    sp_stream stream;
    sp_sifter sifter;
    const uint16_t *kept;
    sp_builder *out;
} sifted_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    return sp_stream_seek(((sifted_stream *)stream)->sifter.input, piece);
}

static const sp_batch *next(sp_stream *stream)
{
    sifted_stream *self = (sifted_stream *)stream;
    const sp_batch *in = sp_sifter_next(&self->sifter);
    size_t count;
    return in != NULL && (self->kept = sp_sifter_sift(&self->sifter, &count)) != NULL &&
                   sp_builder_select(self->out, in, self->kept, count)
               ? &self->out->batch
               : NULL;
}

static void locate(sp_stream *stream, size_t row)
{
    sifted_stream *self = (sifted_stream *)stream;
    sp_stream_locate(self->sifter.input, self->kept[row]);
}

static void release(sp_stream *stream)
{
    sifted_stream *self = (sifted_stream *)stream;
    sp_sifter_close(&self->sifter, stream->env);
    sp_builder_free(self->out);
}

static sp_stream *open_streamed(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release};
    sifted_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    if (sp_sifter_open(&self->sifter, step, env))
        self->out = sp_builder_open(env, step->ds->def.type);
    return sp_stream_ready(&self->stream);
}

static sp_stream *open_rest(sp_step *step, sp_env *env)
{
    const sp_matching *matching = sp_matching_of(step);
    sp_exchange exchange = sp_match_of(step)->exchange;
    exchange.keeps_found = !matching->keeps_lone[SP_LEFT];
    return sp_exchange_open(step, env, &exchange, &matching->sides[SP_RIGHT]);
}

typedef enum variant { SUBTRACT, RESTRICT, INTERSECT } variant;

static spill_ds *sift(spill_ds *left, spill_ds *right, const char *name, variant what, bool by_key)
{
    if (!sp_datasets_usable(left, right) ||
        (by_key && !(sp_dataset_has_pairs(left, name) && sp_dataset_has_pairs(right, name))))
        return left->ctx->inert;
    const sp_type *type = left->def.type;
    sp_key_layout keying = by_key ? (sp_key_layout){type->parts[0], type->parts[1]}
                                  : (sp_key_layout){type, &sp_type_unit};
    const sp_type *right_key = by_key ? right->def.type->parts[0] : right->def.type;
    return sp_match_make(
        left, right, name, type,
        (sp_matching){.sides = {{.keying = keying}, {.keying = {right_key, &sp_type_unit}}},
                      .keeps_lone = {what == SUBTRACT, false},
                      .symmetric = what == INTERSECT,
                      .open_streamed = open_streamed,
                      .open_rest = open_rest});
}

spill_ds *spill_subtract(spill_ds *left, spill_ds *right)
{
    return sift(left, right, "subtract", SUBTRACT, false);
}

spill_ds *spill_subtract_by_key(spill_ds *left, spill_ds *right)
{
    return sift(left, right, "subtract_by_key", SUBTRACT, true);
}

spill_ds *spill_restrict(spill_ds *left, spill_ds *right)
{
    return sift(left, right, "restrict", RESTRICT, false);
}

spill_ds *spill_restrict_by_key(spill_ds *left, spill_ds *right)
{
    return sift(left, right, "restrict_by_key", RESTRICT, true);
}

spill_ds *spill_intersection(spill_ds *left, spill_ds *right)
{
    return spill_distinct(sift(left, right, "intersection", INTERSECT, false));
}
