/* ops/position/cartesian.c: pairs every record of one input with every record of another, by a
 * nested loop. There is a partition for each pair of input partitions, in Spark's order.
 *
 * A piece is a range of rows of the first (outer) input, each paired with one whole partition of
 * the second (inner). That partition is read again for each outer row, unless it comes in a single
 * batch.
 */
#include "engine/run/gather.h"
#include "formats/files/splits.h"
#include "ops/narrow/view_stream.h"
#include "ops/position/range_reader.h"

enum { PAIR_BYTES_GUESS = 16, PIECES_WANTED = 512 };

typedef struct loop_input {
    sp_range_reader *reader;
    const sp_batch *batch; /* the current batch, or NULL when that is used up */
    size_t row;
    size_t widest_bytes;
    sp_builder *picked;
    uint16_t rows[SP_BATCH_ROWS];
} loop_input;

typedef struct cartesian_stream {
    sp_stream stream;
    const sp_step *step;
    loop_input outer;
    loop_input inner;
    uint64_t inner_start;
    uint64_t inner_rows;
    uint64_t inner_left; /* inner rows not yet paired with the current outer row */
    sp_batch out;
    sp_column columns[];
} cartesian_stream;

static void rewind_inner(cartesian_stream *self)
{
    sp_range_reader_seek(self->inner.reader, self->inner_start,
                         self->inner_start + self->inner_rows);
    self->inner_left = self->inner_rows;
}

static bool seek(sp_stream *stream, size_t piece)
{
    cartesian_stream *self = (cartesian_stream *)stream;
    const sp_step *step = self->step;
    const sp_positions *sides = (const sp_positions *)step->state;
    size_t pieces_per_partition = step->pieces / step->ds->facts.partitions;
    size_t outer = piece / pieces_per_partition / step->inputs[1]->ds->facts.partitions;
    size_t inner = piece / pieces_per_partition % step->inputs[1]->ds->facts.partitions;
    self->inner_start = sp_partition_start(&sides[1], inner);
    self->inner_rows = sp_partition_start(&sides[1], inner + 1) - self->inner_start;
    rewind_inner(self);

    uint64_t start = sp_partition_start(&sides[0], outer);
    uint64_t rows = self->inner_rows > 0 ? sp_partition_start(&sides[0], outer + 1) - start : 0;
    sp_range_reader_seek(
        self->outer.reader,
        start + sp_share_start(rows, piece % pieces_per_partition, pieces_per_partition),
        start + sp_share_start(rows, piece % pieces_per_partition + 1, pieces_per_partition));
    self->outer.batch = self->inner.batch = NULL;
    return true;
}

static bool refill(loop_input *it)
{
    if (it->batch != NULL)
        return true;
    size_t rows = sp_range_reader_ready(it->reader);
    if (rows == 0)
        return false;
    it->batch = sp_range_reader_take(it->reader, rows);
    it->row = 0;
    it->widest_bytes = sp_widest_row_bytes(it->batch);
    return true;
}

/* Pairs the current outer row with at most `most` inner rows, lists the pairs from index `at`, and
 * advances. Returns the number of pairs. */
static size_t pair_up(cartesian_stream *self, size_t at, size_t most)
{
    loop_input *outer = &self->outer;
    loop_input *inner = &self->inner;
    size_t count = sp_min(most, inner->batch->rows - inner->row);
    for (size_t i = 0; i < count; i++) {
        outer->rows[at + i] = (uint16_t)outer->row;
        inner->rows[at + i] = (uint16_t)(inner->row + i);
    }
    inner->row += count;
    self->inner_left -= count;
    if (inner->row == inner->batch->rows) {
        inner->row = 0;
        inner->batch = inner->batch->rows == self->inner_rows ? inner->batch : NULL;
    }
    if (self->inner_left == 0) {
        rewind_inner(self);
        outer->batch = ++outer->row < outer->batch->rows ? outer->batch : NULL;
    }
    return count;
}

static const sp_batch *next(sp_stream *stream)
{
    cartesian_stream *self = (cartesian_stream *)stream;
    loop_input *outer = &self->outer;
    loop_input *inner = &self->inner;
    if (!refill(outer) || !refill(inner))
        return NULL;
    const sp_batch *firsts = outer->batch;
    const sp_batch *seconds = inner->batch;
    size_t most = sp_repeated_rows_max(stream->env, outer->widest_bytes + inner->widest_bytes);
    size_t rows = 0;
    while (rows < most && outer->batch != NULL && inner->batch != NULL)
        rows += pair_up(self, rows, most - rows);
    if (!sp_builder_select(outer->picked, firsts, outer->rows, rows) ||
        !sp_builder_select(inner->picked, seconds, inner->rows, rows))
        return NULL;
    sp_put_columns(&self->out, 0, &outer->picked->batch);
    sp_put_columns(&self->out, outer->picked->batch.type->width, &inner->picked->batch);
    self->out.rows = rows;
    return &self->out;
}

static void release(sp_stream *stream)
{
    cartesian_stream *self = (cartesian_stream *)stream;
    sp_range_reader_free(self->outer.reader);
    sp_range_reader_free(self->inner.reader);
    sp_builder_free(self->outer.picked);
    sp_builder_free(self->inner.picked);
}

static bool open_side(loop_input *it, sp_env *env, const sp_positions *positions)
{
    return (it->reader = sp_range_reader_open(env, positions)) != NULL &&
           (it->picked = sp_builder_open(env, positions->step->ds->def.type)) != NULL;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, .release = release};
    const sp_type *type = step->ds->def.type;
    const sp_positions *sides = (const sp_positions *)step->state;
    cartesian_stream *self =
        sp_stream_alloc(env, &methods, sizeof *self + type->width * sizeof(sp_column));
    if (self == NULL)
        return NULL;
    self->step = step;
    self->out = (sp_batch){type, 0, .columns = self->columns};
    if (open_side(&self->outer, env, &sides[0]))
        open_side(&self->inner, env, &sides[1]);
    return sp_stream_ready(&self->stream);
}

static uint64_t capped_product(uint64_t a, uint64_t b)
{
    return b != 0 && a > INT64_MAX / b ? INT64_MAX : a * b;
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    const sp_facts *first = &ds->def.inputs[0]->facts;
    const sp_facts *second = &ds->def.inputs[1]->facts;
    ds->facts.partitions = first->partitions * second->partitions;
    ds->facts.bytes = capped_product(sp_div_up(first->bytes, PAIR_BYTES_GUESS), second->bytes);
    return true;
}

static bool prepare(sp_step *step)
{
    sp_positions *sides = (sp_positions *)step->state;
    if (!sp_step_store(step->inputs[1], step->ds->def.name) ||
        !sp_positions_find(&sides[0], step, 0) || !sp_positions_find(&sides[1], step, 1))
        return false;
    uint64_t pairs = capped_product(sp_positions_rows(&sides[0]), sp_positions_rows(&sides[1]));
    uint64_t bytes = capped_product(pairs, PAIR_BYTES_GUESS);
    size_t pieces = sp_clamp(bytes / sp_piece_bytes(sp_step_env(step), bytes), 1, PIECES_WANTED);
    step->pieces = sp_round_up(pieces, step->ds->facts.partitions);
    step->depth = 2;
    sp_demand_add(&step->demand, sp_buffers_request(sp_step_env(step)));
    return true;
}

spill_ds *spill_cartesian(spill_ds *first, spill_ds *second)
{
    static const sp_operator op = {.orders = true,
                                   .state_bytes = 2 * sizeof(sp_positions),
                                   .analyse = analyse,
                                   .plan = sp_plan_fixed_pieces,
                                   .prepare = prepare,
                                   .partition_of = sp_partition_of_evenly,
                                   .open = open_stream,
                                   .release = sp_positions_release};
    if (!sp_datasets_usable(first, second))
        return first->ctx->inert;
    const sp_type *type = sp_pair_type(first->ctx, first->def.type, second->def.type);
    return sp_dataset_make(first->ctx,
                           (sp_definition){&op, "cartesian", type, .inputs = {first, second}}, 0);
}
