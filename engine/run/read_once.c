#include "engine/run/read_once.h"

#include "engine/graph/plan.h"
#include "formats/files/input.h"

/* Whether each of the step's first pieces is made of the same piece of its first input. */
static bool follows_input(const sp_step *step)
{
    const sp_operator *op = step->op;
    const sp_step *input = step->inputs[0];
    return input != NULL && (step->key_filters > input->key_filters ||
                             (op->plan == NULL && (op->prepare == NULL || op->blames_rows)));
}

static const sp_step *find_source(const sp_step *step)
{
    for (; step->stored == NULL && sp_step_readers(step) == 1; step = step->inputs[0]) {
        if (!follows_input(step))
            return step->op->reads_forward ? step : NULL;
    }
    return NULL;
}

/* How often the job's sources name a pipe. */
static size_t count_names(const sp_job *job, const sp_spool *spool)
{
    size_t count = 0;
    for (const sp_step *step = job->first; step != NULL; step = step->next) {
        const sp_inputs *files =
            step->op->input_files != NULL ? step->op->input_files(step->ds) : NULL;
        for (size_t i = 0; files != NULL && i < files->count; i++)
            count += files->each[i].spool == spool;
    }
    return count;
}

/* Of several pipes, all but the last have usually been read to their ends. Text that is decoded has
 * to be kept as it came, since an error's line number is found by decoding it again. */
static const sp_input *find_pipe(const sp_step *source)
{
    const sp_inputs *files = source->op->input_files(source->ds);
    for (const sp_input *it = files->each + files->count; it > files->each;) {
        if ((--it)->spool != NULL)
            return !it->is_decoded && count_names(source->job, it->spool) == 1 ? it : NULL;
    }
    return NULL;
}

static bool only_moves_lines(const sp_job *job)
{
    for (const sp_step *step = job->first; step != NULL; step = step->next) {
        const sp_type *type = step->ds->def.type;
        if (step->op->blames_rows || step->ds->def.udf != NULL || type == &sp_type_row ||
            step->op->mark != NULL)
            return false;
        for (size_t i = 0; i < type->width; i++) {
            if (type->fields[i]->kind != (i == 0 ? SP_STRING : SP_LONG))
                return false;
        }
    }
    return true;
}

sp_read_once sp_read_once_find(const sp_step *last, bool reads_last, bool can_go_on,
                               const atomic_bool *has_begun)
{
    if (last == NULL || !last->job->is_last || last->ds->ctx->rejects != NULL)
        return (sp_read_once){0};
    /* To go on frugally frees no key filter, and takes nothing back from an accumulator. */
    bool never_restarts = can_go_on ? last->key_filters == 0 && !last->job->accumulates
                                    : reads_last && only_moves_lines(last->job);
    const sp_step *source = never_restarts || has_begun != NULL ? find_source(last) : NULL;
    const sp_input *input = source != NULL ? find_pipe(source) : NULL;
    return input != NULL ? (sp_read_once){source, input, never_restarts ? NULL : has_begun}
                         : (sp_read_once){0};
}

bool sp_read_once_begin(const sp_read_once *it, sp_env *env, size_t memory_bytes)
{
    return it->input == NULL || sp_spool_allow(env, it->input->spool, memory_bytes);
}

bool sp_read_once_end(const sp_read_once *it, sp_env *env, bool has_more_pieces)
{
    spill_status status = env->error.status;
    bool is_needed = status == SPILL_OK ? has_more_pieces
                                        : status == SPILL_ERR_MEMORY || status == SPILL_ERR_DAMAGED;
    if (!is_needed)
        sp_spool_forget(it->input->spool, UINT64_MAX);
    /* The stage may have failed. If the text cannot be moved, it stays in memory. */
    sp_env aside = {.shared = env->shared};
    return sp_spool_allow(&aside, it->input->spool, 0) || sp_fail_with(env, &aside.error);
}

void sp_read_once_pass(const sp_read_once *it, size_t pieces)
{
    if (pieces == 0 || pieces > it->source->pieces)
        return;
    sp_file_piece part = it->source->op->file_of(it->source, pieces - 1);
    if (part.input == it->input && (it->has_begun == NULL || *it->has_begun))
        sp_spool_forget(it->input->spool, part.end);
}

bool sp_read_once_is_spent(const sp_read_once *it, size_t piece, size_t end)
{
    const sp_step *source = it->source;
    if (end > source->pieces || source->op->file_of(source, end - 1).input != it->input)
        return false;
    sp_file_piece part = source->op->file_of(source, piece);
    return part.input == it->input && sp_spool_ends_by(it->input->spool, part.end);
}
