#include "ops/action/collect.h"

#include "engine/run/gather.h"
#include "engine/run/job.h"

static bool link_pieces(sp_env *env, sp_writer *writer, sp_sequence_builder *all,
                        const sp_stored *stored)
{
    sp_sequence piece;
    for (size_t i = 0; i < stored->count; i++) {
        if (!sp_stored_get(env, stored, i, &piece) || !sp_writer_link(writer, all, piece))
            return false;
    }
    return true;
}

static bool gather_list(sp_step *step, sp_stored_list *list)
{
    sp_env *env = sp_step_env(step);
    sp_store_release(env, list->store);
    list->store = sp_store_temporary(env, step->ds->ctx->scratch);
    sp_writer *writer = list->store != NULL ? sp_writer_open(env, list->store) : NULL;
    sp_sequence_builder all = {0};
    bool ok = writer != NULL;
    for (size_t first = 0; ok && first < step->pieces;) {
        sp_stored *stored;
        ok = sp_gather_some(step, "collect", first, &stored) &&
             sp_store_keep_alive(env, list->store, stored->store) &&
             link_pieces(env, writer, &all, stored);
        first += ok ? stored->count : 0;
        sp_stored_release(env, stored);
    }
    ok = ok && sp_writer_finish(writer, &all, &list->items) && sp_writer_flush(writer);
    sp_sequence_builder_free(env, &all);
    sp_writer_free(writer);
    return ok;
}

bool sp_collect_list(spill_ds *ds, sp_stored_list *list)
{
    sp_job job = {.is_last = ds == ds->ctx->last_action};
    *list = (sp_stored_list){0};
    while (!(sp_job_start(&job, ds, SP_READ | SP_FIXED_ORDER) && gather_list(job.result, list)) &&
           sp_job_retry(&job, ds->ctx)) {
    }
    if (sp_job_end(&job, ds->ctx) == SPILL_OK)
        return true;
    sp_store_release(&ds->ctx->env, list->store);
    list->store = NULL;
    return false;
}
