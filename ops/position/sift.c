/* ops/position/sift.c: the records whose number is, or is not, among some others, in their own
 * order.
 *
 * The numbers are sorted and stored, and each stream walks along them beside its records. So only
 * numbers are ever shuffled. A record whose number falls makes it start again from a piece's start.
 */
#include "engine/run/gather.h"
#include "ops/narrow/narrow.h"

typedef struct landmark {
    int64_t first;
    size_t piece;
} landmark;

/* A step's state: the stored pieces that are not empty. */
typedef struct landmarks {
    size_t count;
    landmark *each;
} landmarks;

typedef struct sift_stream {
    sp_narrow narrow;
    sp_builder *kept;
    sp_row_reader *reader;
    size_t next_landmark;
    const int64_t *at; /* the least number that is not below the last record's */
    const int64_t *end;
    bool begun;
    int64_t last;
    uint16_t rows[SP_BATCH_ROWS];
} sift_stream;

static void start_reading(sp_row_reader *reader, const sp_step *step, size_t piece)
{
    const sp_stored *numbers = step->inputs[1]->stored;
    sp_row_reader_start(reader, numbers->store, numbers->pieces[piece].sequence);
}

/* Moves `at` to the least number from this one. False if there is none, or on error. */
static bool move_to(sift_stream *self, int64_t number)
{
    const sp_step *step = self->narrow.step;
    const landmarks *marks = (const landmarks *)step->state;
    if (!self->begun || number < self->last) {
        self->next_landmark = 0;
        self->at = self->end = NULL;
        self->begun = true;
    }
    while (self->at == self->end || self->end[-1] < number) {
        size_t next = self->next_landmark;
        bool jumps = next < marks->count && marks->each[next].first <= number;
        const sp_batch *batch = next > 0 && !jumps ? sp_row_reader_next(self->reader) : NULL;
        self->at = batch != NULL ? batch->columns->longs : NULL;
        self->end = batch != NULL ? self->at + batch->rows : NULL;
        if (batch != NULL)
            continue;
        if (next == marks->count || !sp_ok(self->narrow.stream.env))
            return false;
        while (next + 1 < marks->count && marks->each[next + 1].first <= number)
            next++;
        start_reading(self->reader, step, marks->each[next].piece);
        self->next_landmark = next + 1;
    }
    while (*self->at < number)
        self->at++;
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    sift_stream *self = (sift_stream *)stream;
    const sp_batch *in = sp_stream_next(self->narrow.input);
    if (in == NULL)
        return NULL;
    bool keeps_matches = *(const bool *)self->narrow.step->ds->def.args;
    size_t count = 0;
    for (size_t row = 0; row < in->rows; row++) {
        int64_t number = in->columns->longs[row];
        bool matches = move_to(self, number) && *self->at == number;
        self->last = number;
        self->rows[count] = (uint16_t)row;
        count += matches == keeps_matches;
    }
    return sp_ok(stream->env) && sp_builder_select(self->kept, in, self->rows, count)
               ? &self->kept->batch
               : NULL;
}

static void locate(sp_stream *stream, size_t row)
{
    sp_narrow_locate(stream, ((sift_stream *)stream)->rows[row]);
}

static void release_stream(sp_stream *stream)
{
    sift_stream *self = (sift_stream *)stream;
    sp_builder_free(self->kept);
    sp_row_reader_free(self->reader);
    sp_narrow_release(stream);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {sp_narrow_seek, next, locate, release_stream,
                                              .drop_batch = sp_narrow_drop_batch};
    sift_stream *self = (sift_stream *)sp_narrow_open(step, env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->kept = sp_builder_open(env, step->ds->def.type);
    self->reader = sp_row_reader_open(env, &sp_type_long);
    return sp_stream_ready(&self->narrow.stream);
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    ds->facts.bytes = ds->def.inputs[0]->facts.bytes;
    sp_digest_number(&ds->facts.fingerprint.digest, *(const bool *)ds->def.args);
    return true;
}

static bool plan(sp_step *step)
{
    step->input_needs[0] = step->needs;
    step->input_needs[1] = SP_READ;
    step->stages[1] = "store";
    return true;
}

static bool prepare(sp_step *step)
{
    sp_env *env = sp_step_env(step);
    landmarks *marks = (landmarks *)step->state;
    sp_step *numbers = step->inputs[1];
    if (!sp_step_store(numbers, step->ds->def.name) ||
        (marks->each = sp_alloc(env, numbers->pieces * sizeof(landmark))) == NULL)
        return false;
    sp_row_reader *reader = sp_row_reader_open(env, &sp_type_long);
    for (size_t piece = 0; sp_ok(env) && piece < numbers->pieces; piece++) {
        start_reading(reader, step, piece);
        const sp_batch *batch = sp_row_reader_next(reader);
        if (batch != NULL)
            marks->each[marks->count++] = (landmark){*batch->columns->longs, piece};
    }
    sp_row_reader_free(reader);
    sp_step_follow(step);
    step->weight++;
    return sp_ok(env);
}

static void release(sp_step *step)
{
    sp_free(sp_step_env(step), ((landmarks *)step->state)->each);
}

spill_ds *spill_sift(spill_ds *numbered, spill_ds *numbers, bool keeps_matches)
{
    static const sp_operator op = {.state_bytes = sizeof(landmarks),
                                   .analyse = analyse,
                                   .plan = plan,
                                   .prepare = prepare,
                                   .open = open_stream,
                                   .release = release};
    spill_ctx *ctx = numbered->ctx;
    if (!sp_datasets_usable(numbered, numbers))
        return ctx->inert;
    const sp_type *type = numbered->def.type;
    if (type->width == 0 || type->fields[0]->kind != SP_LONG || numbers->def.type->kind != SP_LONG)
        return sp_dataset_refuse(
            ctx, "sift needs records that start with a Long, and Longs, not %s and %s", type->text,
            numbers->def.type->text);
    spill_ds *sorted = spill_sort(numbers, &(spill_order){.field = 0}, 1);
    return sp_dataset_make(
        ctx, (sp_definition){&op, "sift", type, {numbered, sorted}, .args = &keeps_matches},
        sizeof keeps_matches);
}
