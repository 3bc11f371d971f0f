#include "script/udf/partition.h"

#include "engine/graph/context.h"
#include "ops/position/map_partitions.h"
#include "script/run/eval.h"

typedef struct sp_partition_runner {
    sp_machine machine;
    const sp_closure *closure;
    sp_partition_task *task;
    const sp_batch *batches[2];
    struct sp_root *output; /* the Iterator that the function has given */
    sp_builder *out;
    bool is_full; /* if not, the output has ended */
} sp_partition_runner;

static void close_runner(void *state)
{
    sp_partition_runner *self = state;
    sp_vm_release(self->machine.env, self->output);
    sp_builder_free(self->out);
    sp_machine_end(&self->machine);
    sp_free(self->machine.env, self);
}

static void *open_runner(const sp_udf *udf, sp_env *env)
{
    const sp_closure *closure = (const sp_closure *)udf;
    sp_partition_runner *self = sp_alloc(env, sizeof *self);
    if (self == NULL)
        return NULL;
    self->machine = sp_closure_machine(closure, env);
    self->machine.partition = self;
    self->closure = closure;
    if ((self->out = sp_builder_open(env, closure->output)) != NULL)
        return self;
    close_runner(self);
    return NULL;
}

static void start(void *state, sp_partition_task *task)
{
    sp_partition_runner *self = state;
    self->task = task;
    self->is_full = true;
    sp_closure_start_lists(self->closure, &self->machine, task->lists_escape);
}

static void fill(void *arg)
{
    sp_partition_runner *self = arg;
    sp_machine *m = &self->machine;
    const sp_node *lambda = self->closure->lambda;
    /* Partitions then print in their order. */
    if (self->closure->flags & SP_PRINTS && m->env->wait_until_oldest != NULL)
        sp_must(m, m->env->wait_until_oldest(m->env));
    spill_str last = {sp_empty, 0};
    if (self->output != NULL)
        last = (spill_str){(const char *)sp_vm_kept(self->output), sizeof(sp_word)};
    sp_column inputs[] = {{.strings = &last},
                          {.longs = &(int64_t){(int64_t)self->task->partition}}};
    const sp_frame *frame =
        sp_bind_params(m, sp_narrow(m, self->closure->captured, NULL, 1), lambda, inputs);
    const sp_column *output = sp_attempt(m, self->closure->body, frame);
    sp_must(m, output != NULL);
    if (self->output == NULL)
        self->output = sp_vm_keep(m, sp_last(lambda)->type, output);
}

static const sp_batch *next(void *state)
{
    sp_partition_runner *self = state;
    sp_machine *m = &self->machine;
    sp_builder_clear(self->out);
    if (!self->is_full)
        return NULL;
    self->is_full = false;
    self->is_full = sp_try(m, fill, self) && self->is_full;
    sp_release_to(m, (sp_mark){0});
    return &self->out->batch;
}

const sp_udf_methods sp_partition_methods = {open_runner, close_runner, .next = next,
                                             .start_partition = start};

/* An object may have carried the Iterator away in a record. */
static sp_partition_runner *runner_of(const sp_site *site, bool is_there)
{
    if (!is_there)
        sp_raise_limit(site, "a partition's Iterator can be read only by its own function");
    return site->m->partition;
}

void sp_read_next_batch(sp_site *site)
{
    size_t side = (size_t)*site->args[0]->longs;
    const sp_partition_runner *runner = site->m->partition;
    sp_partition_runner *self = runner_of(site, runner != NULL && side < runner->task->input_count);
    self->task->last_row = SIZE_MAX;
    const sp_batch *batch = self->batches[side] =
        sp_partition_reader_next(&self->task->inputs[side]);
    if (!sp_ok(site->m->env)) {
        /* An input cannot go on after a failure, so no `try` may catch that. */
        site->m->hit_limit = true;
        sp_escape(site->m);
    }
    *sp_result(site)->longs = batch != NULL ? (int64_t)batch->rows : 0;
}

/* The rows of a side's batch from one on, which the site's arguments name. */
static sp_batch rows_from(sp_site *site, const sp_type *type, bool blames)
{
    size_t side = (size_t)*site->args[0]->longs, row = (size_t)*site->args[1]->longs;
    const sp_batch *batch = site->m->partition != NULL ? site->m->partition->batches[side] : NULL;
    sp_partition_runner *self =
        runner_of(site, batch != NULL && row < batch->rows && batch->type->width == type->width);
    self->task->last_side = side;
    self->task->last_row = blames ? row : SIZE_MAX;
    return (sp_batch){type, batch->rows - row,
                      .columns = sp_slice(site->m, type, batch->columns, row)};
}

void sp_read_record(sp_site *site)
{
    site->result = rows_from(site, site->node->type->storage, true).columns;
}

void sp_read_records(sp_site *site)
{
    sp_batch rest = rows_from(site, site->node->type->parts[0]->storage, false);
    *sp_result(site)->lists = (sp_list){0, (uint32_t)rest.rows, NULL};
    site->result->items = sp_batch_of(site->m, rest.type, rest.rows, rest.columns);
}

/* Gives whether the batch has room for more. */
static bool emit(sp_machine *m, const sp_ty *type, sp_column *records, size_t count)
{
    sp_partition_runner *self = m->partition;
    sp_builder *out = self->out;
    sp_batch batch = {out->batch.type, count, .columns = sp_canonical(m, type, records, count)};
    sp_must(m, sp_builder_copy(out, &batch, 0, count));
    self->is_full = out->batch.rows >= m->env->sizes.batch_rows ||
                    sp_builder_bytes(out) >= m->env->sizes.batch_bytes ||
                    self->closure->flags & SP_PRINTS;
    return !self->is_full;
}

void sp_emit_record(sp_site *site)
{
    *sp_result(site)->bools = emit(site->m, sp_arg_type(site, 0), site->args[0], 1);
}

void sp_emit_records(sp_site *site)
{
    sp_machine *m = site->m;
    const sp_partition_runner *self = m->partition;
    const sp_ty *type = sp_arg_type(site, 0)->parts[0];
    sp_list list = *site->args[0]->lists;
    sp_column *records = sp_slice(m, type->storage, site->args[0]->items->columns, list.first);
    size_t count = sp_min(list.count, m->env->sizes.batch_rows - self->out->batch.rows);
    if (sp_rows_bytes(type->storage, records, 0, count) > m->env->sizes.batch_bytes)
        count = 1;
    sp_column *result = sp_result(site);
    *result[0].longs = (int64_t)count;
    *result[1].bools = emit(m, type, records, count);
}
