#include "ops/position/partition_reader.h"

#include "engine/run/gather.h"

/* Each such operator in a chain has buffers of its own, so a long chain is broken by storing the
 * input. */
enum { TENANTS_MAX = 4 };

bool sp_prepare_whole_partitions(sp_step *step)
{
    sp_step *input = step->inputs[0];
    size_t partitions = step->ds->facts.partitions;
    /* With fewer partitions than workers, some workers would be idle. So all of them compute and
     * store the input first, unless the consumer may want only some of the partitions. */
    bool idle = partitions < sp_min(step->ds->ctx->workers, input->pieces) &&
                (partitions == 1 || !(step->needs & SP_RANDOM_ACCESS));
    if ((idle || input->demand.tenants >= TENANTS_MAX) && !sp_step_store(input, step->ds->def.name))
        return false;
    sp_step_inherit(step);
    step->pieces = partitions;
    sp_demand_add(&step->demand, sp_buffers_request(sp_step_env(step)));
    return true;
}

void sp_partition_reader_seek(sp_partition_reader *reader, size_t partition)
{
    reader->next_piece = sp_step_first_piece(reader->step, partition);
    reader->end_piece = sp_step_first_piece(reader->step, partition + 1);
    reader->reading = false;
}

static bool start_piece(sp_partition_reader *reader)
{
    if (reader->next_piece == reader->end_piece ||
        (reader->stream == NULL &&
         (reader->stream = sp_step_open(reader->step, reader->env)) == NULL))
        return false;
    return reader->reading = sp_stream_seek(reader->stream, reader->next_piece++);
}

const sp_batch *sp_partition_reader_next(sp_partition_reader *reader)
{
    while (sp_keep_going(reader->env) && (reader->reading || start_piece(reader))) {
        const sp_batch *batch = sp_stream_next(reader->stream);
        reader->reading = batch != NULL;
        if (batch != NULL && batch->rows > 0)
            return batch;
    }
    return NULL;
}

void sp_partition_reader_release(sp_partition_reader *reader)
{
    sp_stream_free(reader->stream);
    reader->stream = NULL;
    reader->reading = false;
}
