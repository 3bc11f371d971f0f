/* ops/checkpoint.c: a stage that stores a dataset durably, unless an earlier run has.
 *
 * A local one goes to the scratch space. So does a dataset whose fingerprint is unknown, since it
 * could never be found again.
 */
#include "checkpoint/commit.h"
#include "ops/gather.h"

static sp_committer **committer_of(const sp_task *task)
{
    return task->state;
}

static bool open_committer(sp_task *task)
{
    const spill_ds *ds = ((sp_step *)task->arg)->ds;
    return (*committer_of(task) = sp_committer_open(task->env, ds->checkpoint, ds->is.type)) !=
           NULL;
}

static bool is_committed(sp_task *task)
{
    return ((sp_step *)task->arg)->ds->checkpoint->stored->pieces[task->piece].present;
}

static bool add_batch(sp_task *task, const sp_batch *batch)
{
    return sp_committer_add(*committer_of(task), batch);
}

static bool end_piece(sp_task *task)
{
    const sp_step *input = ((sp_step *)task->arg)->inputs[0];
    return sp_ok(task->env) && sp_committer_end_piece(*committer_of(task), task->piece,
                                                      sp_step_partition(input, task->piece));
}

static bool flush(sp_task *task)
{
    return sp_committer_flush(*committer_of(task));
}

static void close_committer(sp_task *task)
{
    sp_committer_free(*committer_of(task));
}

static bool write_pieces(sp_step *step)
{
    static const sp_sink sink = {
        sizeof(sp_committer *), open_committer, is_committed, add_batch, end_piece, flush,
        close_committer};
    spill_ds *ds = step->ds;
    sp_env *env = sp_step_env(step);
    sp_step *input = step->inputs[0];
    if (input != NULL &&
        !sp_checkpoint_acquire(env, ds->checkpoint, input->pieces, ds->checkpoint_label))
        return false;

    sp_stored *stored = ds->checkpoint->stored;
    ds->reused = sp_stored_complete(stored);
    sp_stage stage = {
        "checkpoint", input, &sink, step, .end = stored->count, .reused = stored->present_count};
    if (ds->reused)
        sp_stage_reused(ds->ctx, stage.name, stored->count);
    else if (!sp_stage_run(ds->ctx, &stage))
        return false;
    if (!sp_checkpoint_share(env, ds->checkpoint))
        return false;
    step->stored = sp_stored_hold(stored);
    return true;
}

/* Nothing after the checkpoint can read the shuffles before it any more. */
static bool cut_lineage(sp_step *step)
{
    spill_ds *ds = step->ds;
    sp_buffer lineage = {0};
    bool ok = sp_dataset_lineage(ds, &lineage);
    for (size_t i = 0; ok && i < lineage.bytes / sizeof(spill_ds *); i++)
        sp_dataset_drop_runs(((spill_ds **)lineage.data)[i]);
    sp_buffer_free(sp_step_env(step), &lineage);
    ds->checkpointed = sp_stored_hold(step->stored);
    ds->depth = 0;
    return ok;
}

static bool prepare(sp_step *step)
{
    sp_step *input = step->inputs[0];
    return (step->ds->checkpoint != NULL
                ? write_pieces(step)
                : sp_gather(input, "checkpoint", 0, input->pieces, UINT64_MAX, &step->stored)) &&
           cut_lineage(step);
}

static bool probe(spill_ds *ds)
{
    sp_env *env = &ds->ctx->env;
    if (ds->checkpoint == NULL)
        ds->checkpoint = sp_checkpoint_open(env, ds->checkpoint_dir, &ds->facts.print);
    return ds->checkpoint != NULL && sp_checkpoint_probe(env, ds->checkpoint);
}

static bool plan(sp_step *step)
{
    spill_ds *ds = step->ds;
    step->stored = sp_stored_hold(ds->checkpointed);
    step->note = "complete";
    if (step->stored != NULL)
        return true;

    const sp_fingerprint *print = &ds->facts.print;
    bool local = ds->checkpoint_dir == NULL || ds->facts.partitions == 0;
    if (!local && print->unknown == NULL && !probe(ds))
        return false;
    const sp_stored *found = ds->checkpoint != NULL ? ds->checkpoint->stored : NULL;
    step->note = "reusable from an earlier run";
    if (sp_stored_complete(found))
        return true;
    step->input_needs[0] = SP_READ | SP_PLACED | SP_AT_WILL;
    step->stages[0] = "store";
    step->note = local                    ? "for this run only"
                 : print->unknown != NULL ? print->unknown
                 : found != NULL && ds->checkpoint->resumable
                     ? "partly reusable from an earlier run"
                     : "not stored yet";
    return true;
}

/* Gives the lineage back to every dataset with this checkpoint, so that the next action mends it.
 */
static void distrust(spill_ctx *ctx, const char *folder)
{
    for (spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        if (ds->checkpoint != NULL && strcmp(ds->checkpoint->store->folder, folder) == 0) {
            sp_checkpoint_distrust(&ctx->env, ds->checkpoint);
            sp_stored_release(&ctx->env, ds->checkpointed);
            ds->checkpointed = NULL;
            ds->was_checkpointed = true;
        }
    }
}

static void release(sp_step *step)
{
    spill_ds *ds = step->ds;
    if (ds->checkpoint != NULL && ds->checkpoint->store->damaged)
        distrust(ds->ctx, ds->checkpoint->store->folder);
    if (ds->checkpoint == NULL || ds->checkpointed != NULL)
        return;
    sp_checkpoint_abandon(sp_step_env(step), ds->checkpoint);
    if (!ds->was_checkpointed) {
        sp_checkpoint_free(sp_step_env(step), ds->checkpoint);
        ds->checkpoint = NULL;
    }
}

const sp_operator sp_checkpoint_operator = {
    .mark = "checkpoint", .plan = plan, .prepare = prepare, .release = release};

spill_ds *spill_checkpoint(spill_ds *ds, const char *label)
{
    if (sp_dataset_usable(ds) && ds->checkpoint_label == NULL) {
        ds->checkpoint_label =
            sp_arena_text(&ds->ctx->env, &ds->ctx->arena, label != NULL ? label : "");
        ds->checkpoint_dir = ds->ctx->checkpoint_dir;
        ds->ctx->has_checkpoints = true;
    }
    return ds;
}

spill_ds *spill_local_checkpoint(spill_ds *ds)
{
    if (sp_dataset_usable(ds) && ds->checkpoint_label == NULL)
        ds->checkpoint_label = "";
    return ds;
}

bool spill_is_checkpointed(const spill_ds *ds)
{
    return ds->checkpointed != NULL;
}

bool spill_checkpoint_reused(const spill_ds *ds)
{
    return ds->checkpointed != NULL && ds->reused;
}
