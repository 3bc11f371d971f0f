#include "ops/position/pin.h"

#include "checkpoint/folder.h"
#include "engine/run/gather.h"
#include "engine/run/job.h"
#include "ops/persist/checkpoint.h"

/* Opens the journal for a durable pinned copy of ds, and finds the copy's id. A copy that is not
 * complete yet will have this run's stamp once it is. A damaged copy cannot be recomputed in the
 * same order, so it is checked now. */
static bool identify_order(spill_ds *ds, const spill_ds *consumer, bool dry)
{
    sp_step step = {.ds = ds, .job = &(sp_job){.dry = dry}, .needs = SP_CHECKED};
    sp_journal *journal =
        consumer->planning.pending_checkpoint_dir != NULL
            ? sp_registry_journal(&step, consumer->planning.pending_checkpoint_dir, SP_ROLE_ORDER)
            : sp_registry_journal(&step, consumer->planning.progress_dir, "pin");
    if (journal == NULL || !sp_checkpoint_probe(&step, journal))
        return false;
    sp_store_retain(journal->store);
    ds->kept.order = journal;
    ds->kept.order_id =
        (sp_journal_complete(journal) ? journal->store->id : journal->stamp) & SP_STAMP_NONCE;
    return true;
}

static bool plan_pin(sp_step *step)
{
    step->stored = sp_stored_retain(step->ds->kept.pinned);
    if (step->stored != NULL) {
        step->note = "kept from an earlier action";
        return true;
    }
    step->needs |= SP_CHECKED;
    if (step->ds->kept.order != NULL && sp_journal_complete(step->ds->kept.order)) {
        step->note = "reusable from an earlier run";
        return true;
    }
    step->input_needs[0] = SP_READ | SP_FIXED_PIECES;
    step->stages[0] = "fix the order of";
    return true;
}

static bool prepare_pin(sp_step *step)
{
    sp_step *input = step->inputs[0];
    sp_journal *order = step->ds->kept.order;
    /* An input that is stored in the scratch space can serve as the copy. A durable one cannot: it
     * may turn out to be damaged, and be recomputed in another order. */
    if (order == NULL && sp_stored_complete(input->stored) && input->stored->store->scratch != NULL)
        step->stored = sp_stored_retain(input->stored);
    else if (!(order != NULL
                   ? sp_checkpoint_fill(step, (sp_purpose){SP_ROLE_ORDER, "the order"}, order)
                   : sp_gather(input, "pin", 0, input->pieces, UINT64_MAX, &step->stored)))
        return false;
    step->ds->kept.pinned = sp_stored_retain(step->stored);
    return true;
}

static const sp_operator pin_operator = {.mark = "pin", .plan = plan_pin, .prepare = prepare_pin};

bool sp_analyse_and_pin(spill_ds *ds, bool dry)
{
    sp_fingerprint *fingerprint = &ds->facts.fingerprint;
    for (size_t i = 0; i < 2 && ds->def.inputs[i] != NULL; i++) {
        spill_ds *input = ds->def.inputs[i];
        if (input->ordered && input->facts.fingerprint.agreement == SP_SAME_ROWS)
            continue;
        input->marks.pin = &pin_operator;
        const sp_fingerprint *theirs = &input->facts.fingerprint;
        bool identifiable =
            theirs->unknown == NULL && !theirs->accumulates && input->facts.partitions > 0;
        if (input->kept.pinned == NULL && input->kept.order == NULL && identifiable &&
            ds->planning.progress_dir != NULL && !identify_order(input, ds, dry))
            return false;
        if (input->kept.order != NULL)
            sp_digest_number(&fingerprint->digest, input->kept.order_id);
        else
            sp_fingerprint_set_unknown(fingerprint,
                                       "it depends on an order that another run may not repeat");
    }
    fingerprint->agreement = SP_SAME_ROWS;
    return true;
}
