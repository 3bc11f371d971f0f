#include "ops/wide/prober.h"

#include "ops/wide/probe_shuffle.h"

/* A Bloom filter that rules out fewer than one row in PAYING_ONE_IN costs more than it saves, and
 * is skipped for the next UNFILTERED_BATCHES batches. */
enum { PAYING_ONE_IN = 8, UNFILTERED_BATCHES = 32 };

bool sp_prober_open(sp_prober *prober, sp_step *step, sp_env *env)
{
    const sp_hash_join *it = sp_hash_join_of(step);
    const sp_join_spec *spec = sp_join_spec_of(step);
    sp_key_layout layout = spec->sides[1 - it->build].layout;
    if (!spec->joins && it->writers == NULL)
        layout.value = &sp_type_unit;
    prober->step = step;
    return (prober->encoder = sp_key_encoder_open(env, layout)) != NULL &&
           (it->kind != SP_KEY_FILTER_BLOOM ||
            (prober->arrays = sp_alloc(env, sizeof *prober->arrays)) != NULL) &&
           (prober->input = sp_step_open(step->inputs[SP_PROBE_INPUT], env)) != NULL;
}

void sp_prober_close(sp_prober *prober, sp_env *env)
{
    sp_stream_free(prober->input);
    sp_key_encoder_free(prober->encoder);
    sp_free(env, prober->arrays);
}

const sp_batch *sp_prober_next(sp_prober *prober)
{
    const sp_batch *batch = sp_stream_next(prober->input);
    return batch != NULL && sp_key_encode(prober->encoder, batch, &prober->records) ? batch : NULL;
}

const uint16_t *sp_prober_filter(sp_prober *prober, size_t *count)
{
    const sp_hash_join *it = sp_hash_join_of(prober->step);
    const sp_records *records = &prober->records;
    sp_env *env = prober->input->env;
    *count = 0;
    if (prober->unfiltered_batches > 0) {
        prober->unfiltered_batches--;
        return sp_probe_shuffle_add(it, env, *records) ? prober->absent : NULL;
    }
    size_t absent = sp_key_filter_test(it->filter, records, prober->absent, prober->present);
    size_t present = records->count - absent;
    bool keeps_absent = sp_join_keeps_probe(prober->step);
    if (it->kind == SP_KEY_FILTER_EXACT) {
        *count = keeps_absent ? absent : present;
        return keeps_absent ? prober->absent : prober->present;
    }
    /* A piece must give the same rows each time it is read. So the filter is never skipped if the
     * rows that it rules out are output. */
    if (keeps_absent)
        *count = absent;
    else if (absent * PAYING_ONE_IN < records->count)
        prober->unfiltered_batches = UNFILTERED_BATCHES;
    return sp_probe_shuffle_add(
               it, env, sp_records_select(records, prober->present, present, prober->arrays))
               ? prober->absent
               : NULL;
}
