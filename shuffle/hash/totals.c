/* shuffle/hash/totals.c: a state is a partial total as it stands, so giving one out copies nothing.
 *
 * Zero bytes at the end of a value of lanes are not stored, so carries and the high bytes of small
 * numbers cost nothing. */
#include "shuffle/hash/totals.h"

#include "base/hash.h"
#include "shuffle/hash/sketch.h"

enum { LANE = SP_LANE_BYTES };

struct sp_totals {
    sp_env *env;
    sp_combiner combiner;
    size_t memory_bytes;
    sp_table table;
    sp_merger *merger;
    void *states[SP_BATCH_ROWS];
    sp_record_arrays arrays;
    int64_t first_state[];
};

size_t sp_combiner_state_bytes(const sp_combiner *combiner)
{
    if (sp_combiner_merges(combiner))
        return sizeof(sp_merge_state);
    if (combiner->kind != SP_COMBINE_FIELDS)
        return combiner->kind == SP_COMBINE_COUNT ? LANE : 0;
    size_t lanes = combiner->width;
    for (size_t i = 0; i < combiner->width; i++)
        lanes += combiner->folds[i] == SP_SUM_LONG;
    return lanes * LANE;
}

void sp_combiner_start(const sp_combiner *combiner, int64_t *state)
{
    for (size_t i = 0; combiner->kind == SP_COMBINE_FIELDS && i < combiner->width; i++)
        state[i] = sp_lane_identity(combiner->folds[i]);
}

sp_totals *sp_totals_open(sp_env *env, const sp_combiner *combiner, size_t memory_bytes)
{
    sp_totals *totals = sp_alloc(env, sizeof *totals + sp_combiner_state_bytes(combiner));
    if (totals == NULL)
        return NULL;
    if (env->shared->tuning.table_bytes != 0)
        memory_bytes = env->shared->tuning.table_bytes;
    totals->env = env;
    totals->combiner = *combiner;
    /* Merged values lie outside the table, and get as much again. */
    totals->memory_bytes = sp_combiner_merges(combiner) ? memory_bytes / 2 : memory_bytes;
    totals->table.state_bytes = sp_combiner_state_bytes(combiner);
    totals->table.first_state = (const char *)totals->first_state;
    sp_combiner_start(combiner, totals->first_state);

    if ((sp_combiner_merges(combiner) &&
         (totals->merger = sp_merger_open(env, combiner->merge, combiner->merge_arg)) == NULL) ||
        !sp_table_open(env, &totals->table, totals->memory_bytes)) {
        sp_totals_free(totals);
        return NULL;
    }
    return totals;
}

void sp_totals_free(sp_totals *totals)
{
    if (totals == NULL)
        return;
    sp_merger_free(totals->merger);
    sp_table_close(totals->env, &totals->table);
    sp_free(totals->env, totals);
}

bool sp_totals_clear(sp_totals *totals, size_t expected_count)
{
    if (totals->merger != NULL)
        sp_merger_clear(totals->merger);
    return sp_table_empty(totals->env, &totals->table, expected_count);
}

const sp_table *sp_totals_table(const sp_totals *totals)
{
    return &totals->table;
}

bool sp_totals_overgrown(const sp_totals *totals)
{
    return totals->merger != NULL && sp_merger_bytes(totals->merger) > totals->memory_bytes;
}

bool sp_totals_accepts(const sp_totals *totals, const sp_records *records)
{
    return totals->table.count <= 1 ||
           (sp_table_fits(&totals->table, records) && !sp_totals_overgrown(totals));
}

SP_INLINE int64_t get_lane(spill_str value, size_t lane)
{
    size_t start = sp_min(lane * LANE, value.len);
    return (int64_t)sp_load_short(value.ptr + start, sp_min(value.len - start, LANE));
}

static void add_counts(void *const *states, const spill_str *values, size_t count)
{
    if (values == NULL) {
        for (size_t i = 0; i < count; i++)
            ++*(int64_t *)states[i];
        return;
    }
    for (size_t i = 0; i < count; i++)
        *(int64_t *)states[i] += get_lane(values[i], 0) + (values[i].len == 0);
}

static void fold_fields(const sp_combiner *combiner, void *const *states, const spill_str *values,
                        size_t count)
{
    size_t field_bytes = combiner->width * LANE;
    size_t shortest = SIZE_MAX;
    size_t longest = 0;
    for (size_t i = 0; values != NULL && i < count; i++) {
        shortest = sp_min(shortest, values[i].len);
        longest = sp_max(longest, values[i].len);
    }
    int64_t column[SP_BATCH_ROWS];
    for (size_t lane = 0, carry = combiner->width; values != NULL && lane < combiner->width;
         lane++) {
        bool is_whole = shortest >= (lane + 1) * LANE;
        for (size_t i = 0; is_whole && i < count; i++)
            column[i] = (int64_t)sp_load64(values[i].ptr + lane * LANE);
        for (size_t i = 0; !is_whole && i < count; i++)
            column[i] = get_lane(values[i], lane);
        sp_lane_fold((sp_lane){combiner->folds[lane], lane, carry}, states, column, count);
        if (combiner->folds[lane] != SP_SUM_LONG)
            continue;
        for (size_t i = 0; SP_RARELY(longest > field_bytes) && i < count; i++)
            ((int64_t *)states[i])[carry] += get_lane(values[i], carry);
        carry++;
    }
}

static bool combine(sp_totals *totals, const spill_str *values, size_t count)
{
    if (totals->combiner.kind == SP_COMBINE_COUNT)
        add_counts(totals->states, values, count);
    else if (totals->combiner.kind == SP_COMBINE_FIELDS)
        fold_fields(&totals->combiner, totals->states, values, count);
    else if (totals->combiner.kind == SP_COMBINE_SKETCH)
        return sp_sketch_add(totals->merger, totals->combiner.precision, totals->states, values,
                             count);
    return totals->merger == NULL || sp_merger_add(totals->merger, totals->states, values, count);
}

bool sp_totals_add(sp_totals *totals, const sp_records *records)
{
    sp_table *table = &totals->table;
    if (table->count <= 1 && !sp_table_fits(table, records) &&
        !sp_table_stretch(totals->env, table, records))
        return false;
    sp_table_add(table, records, totals->states);
    return combine(totals, records->values, records->count);
}

bool sp_totals_absorb(sp_totals *totals, sp_records *records)
{
    sp_table_find(&totals->table, records, totals->states);
    uint16_t missed[SP_BATCH_ROWS];
    void **states = totals->states;
    const spill_str *values = records->values;
    size_t hits = 0;
    for (size_t i = 0, count = records->count; i < count; i++) {
        void *state = states[i];
        missed[i - hits] = (uint16_t)i;
        states[hits] = state;
        if (values != NULL)
            totals->arrays.values[hits] = values[i];
        hits += state != NULL;
    }
    if (!combine(totals, records->values != NULL ? totals->arrays.values : NULL, hits))
        return false;
    *records = sp_records_select(records, missed, records->count - hits, &totals->arrays);
    return true;
}

void sp_totals_shorten(sp_totals *totals, sp_records *records)
{
    if (records->values == NULL || totals->merger != NULL)
        return;
    bool counting = totals->combiner.kind == SP_COMBINE_COUNT;
    for (size_t i = 0; i < records->count; i++) {
        spill_str value = records->values[i];
        uint64_t last = sp_load64(value.ptr + value.len - LANE);
        while (last == 0 && value.len > LANE) {
            value.len -= LANE;
            last = sp_load64(value.ptr + value.len - LANE);
        }
        value.len -= counting && last == 1 ? LANE : (size_t)__builtin_clzll(last | 1) / 8;
        totals->arrays.values[i] = value;
    }
    records->values = totals->arrays.values;
}

static bool sums_fit(const sp_totals *totals, size_t count)
{
    int64_t carries = 0;
    for (size_t lane = totals->combiner.width; lane < totals->table.state_bytes / LANE; lane++) {
        for (size_t i = 0; i < count; i++)
            carries |= ((const int64_t *)totals->states[i])[lane];
    }
    return carries == 0 || sp_fail(totals->env, SPILL_ERR_DATA, "a sum does not fit in a Long");
}

bool sp_totals_next(sp_totals *totals, size_t *place, bool final, sp_records *records)
{
    sp_record_arrays *arrays = &totals->arrays;
    const sp_table *table = &totals->table;
    /* Batches are bounded in bytes too, by the size of an average entry. */
    size_t bytes =
        table->used_bytes + (totals->merger != NULL ? sp_merger_bytes(totals->merger) : 0);
    size_t most = sp_clamp(table->count * totals->env->sizes.batch_bytes / bytes, 1,
                           totals->env->sizes.batch_rows);
    size_t count = sp_table_list(table, place, most, arrays->keys, totals->states);
    *records =
        (sp_records){count, arrays->keys, table->state_bytes > 0 ? arrays->values : NULL, NULL};

    for (size_t i = 0; totals->merger != NULL && i < count; i++)
        arrays->values[i] = sp_merge_value(totals->states[i]);
    for (size_t i = 0; totals->merger == NULL && table->state_bytes > 0 && i < count; i++)
        arrays->values[i] = (spill_str){totals->states[i], table->state_bytes};
    for (size_t i = 0; final && totals->combiner.kind == SP_COMBINE_SKETCH && i < count; i++) {
        arrays->hashes[i] = sp_sketch_estimate(totals->states[i], totals->combiner.precision);
        arrays->values[i] = (spill_str){(const char *)&arrays->hashes[i], LANE};
    }
    if (final)
        return count > 0 && (totals->combiner.kind != SP_COMBINE_FIELDS || sums_fit(totals, count));

    sp_hash_keys(totals->env, arrays->keys, count, 0, arrays->hashes);
    records->hashes = arrays->hashes;
    return count > 0;
}
