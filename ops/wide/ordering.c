#include "ops/wide/ordering.h"

bool sp_ordering_make(spill_ds *ds, const char *name, const spill_order *by, size_t by_count,
                      sp_ordering *ordering)
{
    sp_env *env = &ds->ctx->env;
    if (!sp_dataset_usable(ds))
        return false;
    if (by == NULL && by_count > 0)
        return sp_fail(env, SPILL_ERR_USAGE, "%s: the fields to sort by are NULL", name);
    for (size_t i = 0; i < by_count; i++) {
        if (by[i].field >= ds->def.type->width)
            return sp_fail(env, SPILL_ERR_USAGE, "%s: %s has no field %zu", name,
                           ds->def.type->text, by[i].field);
    }
    *ordering = (sp_ordering){
        ds->def.type, sp_arena_copy(env, &ds->ctx->arena, by, by_count * sizeof *by), by_count};
    return ordering->by != NULL;
}

void sp_ordering_identify(spill_ds *ds)
{
    const sp_ordering *ordering = sp_ordering_of(ds);
    for (size_t i = 0; i < ordering->by_count; i++)
        sp_digest_number(&ds->facts.fingerprint.digest,
                         2 * ordering->by[i].field + ordering->by[i].descending);
}

void sp_ordering_describe(const spill_ds *ds, sp_buffer *text)
{
    const sp_ordering *ordering = sp_ordering_of(ds);
    for (size_t i = 0; i < ordering->by_count; i++)
        sp_buffer_printf(&ds->ctx->env, text, "%s field %zu%s", i == 0 ? " by" : ",",
                         ordering->by[i].field, ordering->by[i].descending ? " descending" : "");
    sp_buffer_printf(&ds->ctx->env, text, " of");
}
