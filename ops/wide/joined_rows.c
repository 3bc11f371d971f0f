#include "ops/wide/joined_rows.h"

#include "partition/pack.h"

static bool unpack_option(sp_builder *out, size_t field, spill_str *values, size_t count)
{
    sp_list *options = out->batch.columns[field].lists;
    uint32_t present = 0;
    for (size_t i = 0; i < count; i++) {
        options[i] = (sp_list){.first = present, .count = values[i].ptr != NULL};
        values[present] = values[i];
        present += options[i].count;
    }
    return sp_unpack(out->items[field], 0, NULL, values, present, NULL);
}

const sp_batch *sp_unpack_joined(sp_builder *out, const sp_join_spec *spec, sp_joined *joined)
{
    size_t field = spec->sides[SP_LEFT].layout.key->width;
    sp_builder_clear(out);
    if (!sp_builder_reserve(out, joined->count) ||
        !sp_unpack_fields(out, 0, field, joined->keys, joined->count, NULL))
        return NULL;
    for (size_t side = 0; side < (spec->joins ? 2 : 1); side++) {
        bool optional = spec->keeps_unmatched[1 - side];
        size_t end = field + (optional ? 1 : spec->sides[side].layout.value->width);
        if (optional
                ? !unpack_option(out, field, joined->values[side], joined->count)
                : !sp_unpack_fields(out, field, end, joined->values[side], joined->count, NULL))
            return NULL;
        field = end;
    }
    out->batch.rows = joined->count;
    return &out->batch;
}
