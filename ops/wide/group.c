/* ops/wide/group.c: group_by_key and cogroup. An external sort by hash and key brings each key's
 * values together, in the input's order.
 *
 * A piece is a range of hashes, as in shuffle/hash/runs.h.
 */
#include "ops/wide/group_stream.h"

typedef struct group_state {
    sp_external_sort sort;
    sp_partitioning partitioning;
} group_state;

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    const group_state *it = (const group_state *)step->state;
    return sp_group_stream_open(step, env, &it->sort, it->partitioning);
}

static bool passes(const void *partitioning, size_t piece, spill_str key, uint64_t rank)
{
    (void)rank;
    return sp_group_piece(*(const sp_partitioning *)partitioning, key) < piece;
}

static bool prepare(sp_step *step)
{
    sp_partitioning *partitioning = &((group_state *)step->state)->partitioning;
    size_t partitions = step->ds->facts.partitions;
    if (!sp_external_sort_make_runs(step))
        return false;
    /* The result has between half and all of the runs asked for, so ask for half as many again. */
    *partitioning = sp_partitioning_within(partitions, sp_external_sort_pieces(step) * 3 / 2);
    if (step->needs & SP_FIXED_PIECES)
        partitioning->shift = (unsigned)sp_min(partitioning->shift, SP_PARTITION_SHIFT);
    return sp_external_sort_forecast(
        step, (sp_merge_starts){sp_run_count(*partitioning), passes, partitioning});
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return piece << ((const group_state *)step->state)->partitioning.shift >> SP_PARTITION_SHIFT;
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    sp_facts *facts = &ds->facts;
    for (size_t i = 0; i < 2 && ds->def.inputs[i] != NULL; i++) {
        if (ds->def.partitions == 0)
            facts->partitions = sp_max(facts->partitions, ds->def.inputs[i]->facts.partitions);
        /* If the input's order can vary, so can the order within a list. */
        if (!ds->def.inputs[i]->ordered && facts->fingerprint.agreement == SP_SAME_ROWS)
            facts->fingerprint.agreement = SP_SAME_PIECES;
    }
    sp_digest_number(&facts->fingerprint.digest, facts->partitions);
    return true;
}

static spill_ds *group(const char *name, spill_ds *left, spill_ds *right)
{
    static const sp_operator op = {.shuffles = true,
                                   .takes_partitions = true,
                                   .state_bytes = sizeof(group_state),
                                   .analyse = analyse,
                                   .plan = sp_external_sort_plan,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .open = open_stream,
                                   .release = sp_external_sort_release};
    spill_ctx *ctx = left->ctx;
    sp_env *env = &ctx->env;
    sp_sort_spec specs[2] = {0};
    const sp_type *lists[2];
    sp_definition definition = {&op, name, NULL, {left, right}, .args = specs};
    size_t sides = right != NULL ? 2 : 1;
    for (size_t i = 0; i < sides; i++) {
        const sp_type *const *parts = definition.inputs[i]->def.type->parts;
        specs[i] = (sp_sort_spec){.layout = {parts[0], parts[1]}, .limit = UINT64_MAX};
        if ((lists[i] = sp_type_make(env, &ctx->arena, SP_LIST, &parts[1], 1)) == NULL)
            return ctx->inert;
    }
    definition.type = sp_pair_type(ctx, specs->layout.key,
                                   sp_type_make(env, &ctx->arena, SP_TUPLE, lists, sides));
    return sp_dataset_make(ctx, definition, sizeof specs);
}

spill_ds *spill_group_by_key(spill_ds *pairs)
{
    const char *name = "group_by_key";
    return sp_dataset_has_pairs(pairs, name) ? group(name, pairs, NULL) : pairs->ctx->inert;
}

spill_ds *spill_cogroup(spill_ds *left, spill_ds *right)
{
    const char *name = "cogroup";
    if (!sp_datasets_usable(left, right) || !sp_dataset_has_pairs(left, name) ||
        !sp_dataset_has_pairs(right, name))
        return left->ctx->inert;
    const sp_type *keys[] = {left->def.type->parts[0], right->def.type->parts[0]};
    if (!sp_type_equal(keys[0], keys[1]))
        return sp_dataset_refuse(left->ctx, "%s: the types differ: %s and %s", name, keys[0]->text,
                                 keys[1]->text);
    return group(name, left, right);
}
