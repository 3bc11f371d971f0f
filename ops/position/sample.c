/* ops/position/sample.c: sample, random_split and take_sample.
 *
 * Without replacement, each record draws one number from 0 to 1, and is kept if that is from `low`
 * up to `high`. The parts of a split have adjacent ranges, so each record is in exactly one.
 *
 * With replacement, each record draws its number of repeats from a Poisson distribution whose mean
 * is `high`. A large mean is divided among several rounds of drawing, since exp(-mean) would
 * underflow.
 */
#include <math.h>

#include "ops/narrow/view_stream.h"
#include "ops/position/positions.h"
#include "ops/position/random.h"
#include "ops/position/zip_with_number.h"
#include "partition/builder.h"

enum { ROUND_MEAN_MAX = 16 };

typedef struct sampling {
    uint64_t seed;
    bool with_replacement;
    bool of_total; /* high is the mean for the whole dataset, and not for each record */
    double low;
    double high;
} sampling;

typedef struct sample_stream {
    sp_view_stream view;
    uint64_t random;
    sp_buffer selection;
    sp_builder *out;

    /* With replacement. */
    uint64_t rounds; /* for each record */
    double round_mean;
    double chance_of_none;
    const sp_batch *in;
    size_t rows_max;
    size_t next_row;
    uint64_t rounds_left;
    size_t repeats_left;
} sample_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    sample_stream *self = (sample_stream *)stream;
    self->random = sp_random_start(((const sampling *)self->view.step->ds->def.args)->seed, piece);
    self->in = NULL;
    self->next_row = self->rounds_left = self->repeats_left = 0;
    return sp_view_stream_seek(stream, piece);
}

static const sp_batch *pick(sample_stream *self, const sp_batch *in, size_t count)
{
    return sp_builder_select(self->out, in, self->selection.data, count) ? &self->out->batch : NULL;
}

static const sp_batch *next_in_range(sp_stream *stream)
{
    sample_stream *self = (sample_stream *)stream;
    sampling args = *(const sampling *)self->view.step->ds->def.args;
    const sp_batch *in = sp_stream_next(self->view.input);
    if (in == NULL ||
        !sp_buffer_reserve(stream->env, &self->selection, in->rows * sizeof(uint16_t)))
        return NULL;
    uint16_t *rows = self->selection.data;
    size_t count = 0;
    for (size_t i = 0; i < in->rows; i++) {
        double drawn = sp_random_unit(&self->random);
        rows[count] = (uint16_t)i;
        count += (drawn >= args.low) & (drawn < args.high);
    }
    return pick(self, in, count);
}

/* Draws from the Poisson distribution, by inverting its cumulative probabilities. */
static size_t draw_repeats(sample_stream *self)
{
    double rest = sp_random_unit(&self->random);
    size_t repeats = 0;
    for (double chance = self->chance_of_none; rest >= chance && chance > 0;) {
        rest -= chance;
        chance *= self->round_mean / (double)++repeats;
    }
    return repeats;
}

/* Advances until the current row has a repeat left. Returns false once the input batch is used up.
 */
static bool find_repeat(sample_stream *self)
{
    while (self->repeats_left == 0) {
        if (self->rounds_left == 0) {
            if (self->next_row == self->in->rows)
                return false;
            self->next_row++;
            self->rounds_left = self->rounds;
        }
        self->rounds_left--;
        self->repeats_left = draw_repeats(self);
    }
    return true;
}

static const sp_batch *next_repeated(sp_stream *stream)
{
    sample_stream *self = (sample_stream *)stream;
    if (self->in == NULL || !find_repeat(self)) {
        if ((self->in = sp_stream_next(self->view.input)) == NULL)
            return NULL;
        self->next_row = 0;
        self->rows_max = sp_repeated_rows_max(stream->env, sp_widest_row_bytes(self->in));
    }
    if (!sp_buffer_reserve(stream->env, &self->selection, self->rows_max * sizeof(uint16_t)))
        return NULL;
    uint16_t *rows = self->selection.data;
    size_t count = 0;
    for (; count < self->rows_max && find_repeat(self); self->repeats_left--)
        rows[count++] = (uint16_t)(self->next_row - 1);
    return pick(self, self->in, count);
}

static void locate(sp_stream *stream, size_t row)
{
    sp_view_stream_locate(stream, ((uint16_t *)((sample_stream *)stream)->selection.data)[row]);
}

static void release(sp_stream *stream)
{
    sample_stream *self = (sample_stream *)stream;
    sp_buffer_free(stream->env, &self->selection);
    sp_builder_free(self->out);
    sp_view_stream_release(stream);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods in_range = {seek, next_in_range, locate, release,
                                               .drop_batch = sp_view_stream_drop_batch};
    static const sp_stream_methods repeated = {seek, next_repeated, locate, .release = release};
    const sampling *args = step->ds->def.args;
    sample_stream *self = (sample_stream *)sp_view_stream_open(
        step, env, args->with_replacement ? &repeated : &in_range, sizeof *self);
    if (self == NULL)
        return NULL;
    double mean = args->high;
    if (args->of_total)
        mean /= (double)sp_max(sp_positions_rows((const sp_positions *)step->state), 1);
    self->rounds = 1 + (uint64_t)(mean / ROUND_MEAN_MAX);
    self->round_mean = mean / (double)self->rounds;
    self->chance_of_none = exp(-self->round_mean);
    self->out = sp_builder_open(env, step->ds->def.type);
    return sp_stream_ready(&self->view.stream);
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    const sampling *args = ds->def.args;
    sp_digest *digest = &ds->facts.fingerprint.digest;
    double numbers[] = {args->with_replacement, args->of_total, args->low, args->high};
    sp_digest_number(digest, args->seed);
    sp_digest_add(digest, numbers, sizeof numbers);
    if (!args->of_total)
        ds->facts.bytes =
            (uint64_t)fmin((double)ds->facts.bytes * (args->high - args->low), 0x1p62);
    return true;
}

static bool prepare(sp_step *step)
{
    if (((const sampling *)step->ds->def.args)->of_total &&
        !sp_positions_find((sp_positions *)step->state, step, 0))
        return false;
    sp_step_inherit(step);
    return true;
}

static spill_ds *sample(spill_ds *ds, const char *name, sampling args)
{
    static const sp_operator op = {.orders = true,
                                   .state_bytes = 2 * sizeof(sp_positions),
                                   .analyse = analyse,
                                   .plan = sp_plan_fixed_pieces,
                                   .prepare = prepare,
                                   .open = open_stream,
                                   .release = sp_positions_release};
    if (!sp_dataset_usable(ds))
        return ds->ctx->inert;
    return sp_dataset_make(ds->ctx, (sp_definition){&op, name, ds->def.type, {ds}, .args = &args},
                           sizeof args);
}

spill_ds *spill_sample(spill_ds *ds, bool with_replacement, double fraction, uint64_t seed)
{
    if (!(fraction >= 0 && fraction <= (with_replacement ? 0x1p63 : 1)))
        return sp_dataset_refuse(ds->ctx, "sample: the fraction must be from 0 to %s, not %g",
                                 with_replacement ? "2^63" : "1", fraction);
    return sample(ds, "sample", (sampling){seed, with_replacement, .high = fraction});
}

void spill_random_split(spill_ds *ds, const double *weights, size_t count, uint64_t seed,
                        spill_ds **parts)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i] >= 0 ? weights[i] : NAN;
    if (!(total > 0 && isfinite(total)))
        sp_dataset_refuse(ds->ctx, "random_split: no weight may be negative, and their sum must "
                                   "be positive and finite");
    double before = 0;
    for (size_t i = 0; i < count; i++) {
        double low = before / total;
        before += weights[i];
        parts[i] = sample(ds, "random_split", (sampling){seed, .low = low, .high = before / total});
    }
}

/* Gives each record a random key, and takes those with the largest keys. With replacement, it takes
 * them from a sample that is a little larger than needed. That sample falls short less than once in
 * 10^20 times. */
spill_ds *spill_take_sample(spill_ds *ds, bool with_replacement, uint64_t count, uint64_t seed)
{
    spill_ctx *ctx = ds->ctx;
    if (count > INT64_MAX)
        return sp_dataset_refuse(ctx, "take_sample: the count must be from 0 to 2^63 - 1");
    double plenty = (double)count + 10 * sqrt((double)count) + 50;
    spill_ds *drawn =
        with_replacement ? sample(ds, "sample", (sampling){seed, true, true, .high = plenty}) : ds;
    spill_ds *keyed = sp_zip_with_random(drawn, ~seed);
    if (!sp_ok(&ctx->env))
        return ctx->inert;
    size_t width = ds->def.type->width;
    size_t *fields = sp_alloc(&ctx->env, width * sizeof *fields);
    for (size_t i = 0; fields != NULL && i < width; i++)
        fields[i] = i;
    spill_ds *taken =
        spill_select(spill_top(keyed, width, count), ds->def.type->text, fields, width);
    sp_free(&ctx->env, fields);
    return taken;
}
