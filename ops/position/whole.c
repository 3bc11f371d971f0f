#include "ops/position/whole.h"

#include "engine/run/gather.h"

/* Each such operator in a chain has buffers of its own, so a stage ends a long chain. */
enum { WEIGHT_MAX = 4 };

bool sp_whole_prepare(sp_step *step)
{
    sp_step *input = step->inputs[0];
    size_t partitions = step->ds->facts.partitions;
    /* Workers that would be idle compute the input first, unless some of it may not be wanted. */
    bool idle = partitions < sp_min(step->ds->ctx->workers, input->pieces) &&
                (partitions == 1 || !(step->needs & SP_RANDOM_ACCESS));
    if ((idle || input->weight >= WEIGHT_MAX) && !sp_step_store(input, step->ds->def.name))
        return false;
    sp_step_follow(step);
    step->pieces = partitions;
    step->weight++;
    return true;
}

void sp_whole_seek(sp_whole *whole, size_t partition)
{
    whole->next_piece = sp_step_first_piece(whole->step, partition);
    whole->end_piece = sp_step_first_piece(whole->step, partition + 1);
    whole->reading = false;
}

static bool start_piece(sp_whole *whole)
{
    if (whole->next_piece == whole->end_piece ||
        (whole->stream == NULL && (whole->stream = sp_step_open(whole->step, whole->env)) == NULL))
        return false;
    return whole->reading = sp_stream_seek(whole->stream, whole->next_piece++);
}

const sp_batch *sp_whole_next(sp_whole *whole)
{
    while (sp_keep_going(whole->env) && (whole->reading || start_piece(whole))) {
        const sp_batch *batch = sp_stream_next(whole->stream);
        whole->reading = batch != NULL;
        if (batch != NULL && batch->rows > 0)
            return batch;
    }
    return NULL;
}

void sp_whole_release(sp_whole *whole)
{
    sp_stream_free(whole->stream);
    whole->stream = NULL;
    whole->reading = false;
}
