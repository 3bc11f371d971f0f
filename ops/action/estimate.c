/* ops/action/estimate.c: approximate counts, which stop at a deadline and extrapolate from the
 * pieces that were read.
 *
 * Pieces are drawn evenly from all over the dataset, from a random start. The variance of their
 * counts gives the confidence interval, by Student's t, so clustered data widens it as it should. A
 * piece that the deadline cuts short is left out. Shuffles before the count run to their end.
 */
#include <math.h>

#include "ops/narrow/view_stream.h"
#include "ops/position/random.h"

enum { FREEDOM_MAX = 1000, BISECTIONS = 60 };

/* The sum of some pieces' counts, and the sum of their squares. */
typedef struct count_sums {
    uint64_t sum;
    double squares;
} count_sums;

/* What one worker has read. */
typedef struct worker_sample {
    uint64_t pieces;
    count_sums rows;
    size_t cut_short; /* 1 + the piece that the deadline interrupted, or 0 if none */
} worker_sample;

/* The state of one estimate. The nth piece to be drawn is (start + n * stride) % pieces. */
typedef struct piece_sample {
    double deadline_seconds;
    double confidence;
    size_t width; /* the number of fields in an input record */

    size_t pieces;
    size_t start;
    size_t stride;
    atomic_size_t drawn;
    worker_sample *workers;
    size_t worker_count;

    /* Set by end_sample. */
    worker_sample total;
    double quantile;
} piece_sample;

typedef struct piece_sample_stream {
    sp_view_stream view;
    bool reading;
    uint64_t rows;
    int64_t pieces[SP_BATCH_ROWS];
} piece_sample_stream;

static piece_sample *sample_of(const sp_step *step)
{
    return *(piece_sample *const *)step->ds->def.args;
}

/* The step has one piece for each worker. In it, the worker draws and reads input pieces until the
 * deadline, or until none is left. */
static bool seek(sp_stream *stream, size_t piece)
{
    (void)stream, (void)piece;
    return true;
}

static bool draw(piece_sample_stream *self, piece_sample *it)
{
    __extension__ typedef unsigned __int128 wide;
    size_t nth = atomic_fetch_add(&it->drawn, 1);
    if (nth >= it->pieces)
        return false;
    size_t piece = (size_t)(((wide)nth * it->stride + it->start) % it->pieces);
    for (size_t i = 0; i < SP_BATCH_ROWS; i++)
        self->pieces[i] = (int64_t)piece;
    self->reading = true;
    self->rows = 0;
    return sp_stream_seek(self->view.input, piece);
}

/* Gives each record with the number of its piece. */
static const sp_batch *next(sp_stream *stream)
{
    piece_sample_stream *self = (piece_sample_stream *)stream;
    piece_sample *it = sample_of(self->view.step);
    worker_sample *own = &it->workers[stream->env->index];
    while (sp_keep_going(stream->env)) {
        if (sp_seconds() >= it->deadline_seconds) {
            own->cut_short = self->reading ? 1 + (size_t)self->pieces[0] : 0;
            return NULL;
        }
        if (!self->reading && !draw(self, it))
            return NULL;
        const sp_batch *in = sp_stream_next(self->view.input);
        if (in != NULL) {
            sp_batch *out = &self->view.out;
            sp_put_columns(out, 0, in);
            out->columns[it->width].longs = self->pieces;
            self->rows += out->rows = in->rows;
            return out;
        }
        self->reading = false;
        own->pieces++;
        own->rows.sum += self->rows;
        own->rows.squares += (double)self->rows * (double)self->rows;
    }
    return NULL;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, sp_view_stream_locate,
                                              .release = sp_view_stream_release};
    return sp_view_stream_open(step, env, &methods, sizeof(piece_sample_stream));
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    sp_fingerprint_set_unknown(&ds->facts.fingerprint, "an estimate depends on timing");
    return true;
}

static bool plan(sp_step *step)
{
    step->input_needs[0] = SP_READ | SP_RANDOM_ACCESS;
    return true;
}

static size_t common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static bool prepare(sp_step *step)
{
    piece_sample *it = sample_of(step);
    sp_step_inherit(step);
    /* A job that finds damaged data is run again, so the sample must be reset. */
    it->drawn = 0;
    memset(it->workers, 0, it->worker_count * sizeof *it->workers);
    it->pieces = step->pieces;
    step->pieces = sp_min(it->pieces, it->worker_count);
    uint64_t seed = sp_load64(&it->deadline_seconds);
    it->start = sp_random_next(&seed) % sp_max(it->pieces, 1);
    /* A stride in the golden ratio leaves no large gap, wherever the drawing stops. It must be
     * coprime with the number of pieces, so that each is drawn once. */
    it->stride = (size_t)((double)it->pieces * (sqrt(5) - 1) / 2);
    while (common_divisor(it->pieces, it->stride) != 1)
        it->stride++;
    return true;
}

/* Returns the dataset of (record, piece number) pairs that are read before the deadline, and sets
 * *out to the sample's state. On failure it returns the inert dataset. */
static spill_ds *start_sample(spill_ds *ds, const char *name, double seconds, double confidence,
                              piece_sample **out)
{
    static const sp_operator op = {
        .analyse = analyse, .plan = plan, .prepare = prepare, .open = open_stream};
    spill_ctx *ctx = ds->ctx;
    if (!sp_dataset_usable(ds))
        return ctx->inert;
    if (!(seconds >= 0 && confidence >= 0 && confidence <= 1))
        return sp_dataset_refuse(
            ctx, "%s needs a time of 0 or more and a confidence from 0 to 1, not %g s and %g", name,
            seconds, confidence);
    piece_sample it = {
        sp_seconds() + seconds, confidence, ds->def.type->width,
        .workers = sp_arena_alloc(&ctx->env, &ctx->arena, ctx->workers * sizeof(worker_sample)),
        .worker_count = ctx->workers};
    *out = sp_arena_copy(&ctx->env, &ctx->arena, &it, sizeof it);
    return sp_dataset_make(
        ctx,
        (sp_definition){
            &op, name, sp_pair_type(ds->ctx, ds->def.type, &sp_type_long), {ds}, .args = out},
        sizeof(piece_sample *));
}

/* The integral of cos^power from 0 to angle. */
static double cosine_integral(size_t power, double angle)
{
    double sum = power % 2 == 0 ? angle : sin(angle);
    for (size_t n = power % 2 + 2; n <= power; n += 2)
        sum = (pow(cos(angle), (double)(n - 1)) * sin(angle) + (double)(n - 1) * sum) / (double)n;
    return sum;
}

/* Returns the two-sided quantile of Student's t distribution, by bisection. With t = sqrt(freedom)
 * * tan(angle), the density is proportional to cos(angle)^(freedom - 1). */
static double student_quantile(size_t freedom, double confidence)
{
    double wanted = confidence * cosine_integral(freedom - 1, M_PI_2);
    double angle = 0;
    for (int i = 1; i <= BISECTIONS; i++) {
        double step = ldexp(M_PI_2, -i);
        angle += cosine_integral(freedom - 1, angle + step) <= wanted ? step : 0;
    }
    return confidence < 1 ? sqrt((double)freedom) * tan(angle) : INFINITY;
}

static void end_sample(piece_sample *it)
{
    for (size_t i = 0; i < it->worker_count; i++) {
        it->total.pieces += it->workers[i].pieces;
        it->total.rows.sum += it->workers[i].rows.sum;
        it->total.rows.squares += it->workers[i].rows.squares;
    }
    if (it->total.pieces > 1 && it->total.pieces < it->pieces)
        it->quantile = student_quantile(sp_min(it->total.pieces - 1, FREEDOM_MAX), it->confidence);
}

static spill_estimate estimate_from(const piece_sample *it, count_sums counts)
{
    double seen = (double)counts.sum;
    double read = (double)it->total.pieces;
    double all = (double)it->pieces;
    if (it->total.pieces == it->pieces)
        return (spill_estimate){seen, 1, seen, seen};
    if (it->total.pieces < 2)
        return (spill_estimate){seen * all, it->confidence, seen, INFINITY};
    /* The counts may agree by chance, so the variance is taken to be at least that of a Poisson
     * distribution. */
    double variance = fmax((counts.squares - seen * seen / read) / (read - 1), (seen + 1) / read);
    double margin = it->quantile * sqrt(variance * all * (all - read) / read);
    double mean = seen / read * all;
    return (spill_estimate){mean, it->confidence, fmax(mean - margin, seen), mean + margin};
}

spill_status spill_count_approx(spill_ds *ds, double seconds, double confidence,
                                spill_estimate *estimate)
{
    *estimate = (spill_estimate){0};
    piece_sample *it = NULL;
    uint64_t rows;
    if (spill_count(start_sample(ds, "count_approx", seconds, confidence, &it), &rows) ==
            SPILL_OK &&
        it != NULL) {
        end_sample(it);
        *estimate = estimate_from(it, it->total.rows);
    }
    return spill_check(ds->ctx, NULL);
}

/* Emits the record that a row starts with, and then the numbers. */
static void emit_record(spill_call *call, const spill_row *in, spill_values numbers)
{
    size_t width = ((const piece_sample *)spill_opaque(call))->width;
    spill_value *fields = spill_scratch(call, (width + numbers.count) * sizeof *fields);
    if (fields == NULL)
        return;
    for (size_t i = 0; i < width; i++)
        fields[i] = spill_field(in, i);
    memcpy(fields + width, numbers.ptr, numbers.count * sizeof *fields);
    spill_emit(call, (spill_values){fields, width + numbers.count});
}

/* Turns ((record, piece), count) into (record, (count, count squared)), and leaves out the pieces
 * that were cut short. */
static void to_sums(spill_call *call, const spill_row *in)
{
    const piece_sample *it = spill_opaque(call);
    size_t piece = (size_t)spill_get_i64(in, it->width);
    for (size_t i = 0; i < it->worker_count; i++) {
        if (it->workers[i].cut_short == 1 + piece)
            return;
    }
    int64_t count = spill_get_i64(in, it->width + 1);
    emit_record(call, in, SPILL_VALUES(spill_i64(count), spill_f64((double)count * (double)count)));
}

static void to_estimate(spill_call *call, const spill_row *in)
{
    const piece_sample *it = spill_opaque(call);
    spill_estimate count = estimate_from(
        it, (count_sums){(uint64_t)spill_get_i64(in, it->width), spill_get_f64(in, it->width + 1)});
    emit_record(call, in,
                SPILL_VALUES(spill_f64(count.mean), spill_f64(count.confidence),
                             spill_f64(count.low), spill_f64(count.high)));
}

static const char *paired_text(spill_ds *ds, const char *second)
{
    const sp_type *type = sp_type_parse(&ds->ctx->env, &ds->ctx->arena, second);
    type = type != NULL ? sp_pair_type(ds->ctx, ds->def.type, type) : NULL;
    return type != NULL ? type->text : "";
}

spill_ds *spill_count_by_value_approx(spill_ds *ds, double seconds, double confidence)
{
    piece_sample *it = NULL;
    spill_ds *counts =
        spill_count_by_value(start_sample(ds, "count_by_value_approx", seconds, confidence, &it));
    if (!sp_dataset_usable(counts) || it == NULL)
        return ds->ctx->inert;
    spill_fn_options options = {.opaque = it};
    spill_ds *sums = spill_reduce_by_key(
        spill_flat_map(counts, to_sums, paired_text(ds, "(Long, Double)"), &options), SPILL_SUM);
    uint64_t rows;
    if (spill_count(spill_local_checkpoint(sums), &rows) == SPILL_OK)
        end_sample(it);
    return spill_map(sums, to_estimate, paired_text(ds, "(Double, Double, Double, Double)"),
                     &options);
}
