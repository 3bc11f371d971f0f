#include "shuffle/mates.h"

enum { UNIT = SP_TABLE_UNIT, AHEAD = 16 };

/* An entry's state. */
typedef struct mate {
    uint32_t value_bytes;
    uint32_t older; /* how many units back the key's previous record is, or 0 */
} mate;

const sp_table sp_mates_blank = {.state_bytes = sizeof(mate), .holds_values = true};

SP_INLINE sp_table_entry *entry_of(mate *it)
{
    return (sp_table_entry *)it - 1;
}

/* The table is never rehashed, so an entry's hash is free to be its mark. */
SP_INLINE bool is_marked(mate *it)
{
    return __atomic_load_n(&entry_of(it)->hash, __ATOMIC_RELAXED) != 0;
}

SP_INLINE void mark(mate *it)
{
    if (!is_marked(it))
        __atomic_store_n(&entry_of(it)->hash, 1, __ATOMIC_RELAXED);
}

SP_INLINE spill_str value_at(const sp_records *records, size_t i)
{
    return records->values != NULL ? records->values[i] : (spill_str){sp_empty, 0};
}

void sp_mates_add(sp_table *table, const sp_records *records)
{
    /* Copies that the stores below cannot alias. */
    sp_table local = *table;
    sp_records in = *records;
    for (size_t i = 0; i < in.count; i++) {
        sp_table_prefetch_slot(&local, in.hashes[sp_min(i + AHEAD, in.count - 1)]);
        spill_str key = in.keys[i];
        spill_str value = value_at(&in, i);
        uint32_t hash = (uint32_t)in.hashes[i];
        uint32_t *slot;
        const char *older = sp_table_probe(&local, key, hash, &slot);
        *slot = sp_table_next_slot(&local, hash);

        sp_table_entry *entry = (sp_table_entry *)(local.entries + local.used_bytes);
        mate *it = (mate *)(entry + 1);
        *entry = (sp_table_entry){(uint32_t)key.len, 0};
        *it = (mate){(uint32_t)value.len,
                     older != NULL ? (uint32_t)(((char *)it - older) / UNIT) : 0};
        sp_copy_padded((char *)(it + 1), key.ptr, key.len);
        sp_copy_padded((char *)(it + 1) + key.len, value.ptr, value.len);
        local.used_bytes += sp_table_entry_bytes(sizeof *it, key.len + value.len);
        local.count += older == NULL;
    }
    *table = local;
}

bool sp_mates_pass(const sp_env *env, sp_passing *passing, sp_joined *out)
{
    sp_sizes sizes = env->sizes;
    sp_records in = passing->records;
    spill_str *own = out->values[passing->side];
    spill_str *other = out->values[1 - passing->side];
    size_t i = passing->next;
    size_t count = 0;
    for (size_t bytes = 0; i < in.count && count < sizes.batch_rows && bytes < sizes.batch_bytes;) {
        mate *it = passing->mates[i];
        if (it == NULL && !passing->keeps_lone) {
            i++;
            continue;
        }
        spill_str key = out->keys[count] = in.keys[i];
        own[count] = value_at(&in, i);
        other[count] = it != NULL ? (spill_str){(char *)(it + 1) + key.len, it->value_bytes}
                                  : (spill_str){NULL, 0};
        bytes += key.len + own[count].len + other[count].len;
        count++;
        if (it != NULL && passing->marks)
            mark(it);
        if (it != NULL && it->older != 0)
            passing->mates[i] = (char *)it - (size_t)it->older * UNIT;
        else
            i++;
    }
    passing->next = i;
    out->count = count;
    return count > 0;
}

bool sp_mates_lone(const sp_env *env, const sp_table *table, size_t side, size_t *place,
                   sp_joined *out)
{
    size_t at = sp_max(*place, UNIT);
    size_t count = 0;
    for (size_t bytes = 0; at < table->used_bytes && count < env->sizes.batch_rows &&
                           bytes < env->sizes.batch_bytes;) {
        sp_table_entry *entry = (sp_table_entry *)(table->entries + at);
        mate *it = (mate *)(entry + 1);
        size_t record_bytes = (size_t)entry->key_bytes + it->value_bytes;
        at += sp_table_entry_bytes(sizeof *it, record_bytes);
        if (is_marked(it))
            continue;
        out->keys[count] = (spill_str){(char *)(it + 1), entry->key_bytes};
        out->values[side][count] =
            (spill_str){(char *)(it + 1) + entry->key_bytes, it->value_bytes};
        out->values[1 - side][count++] = (spill_str){NULL, 0};
        bytes += record_bytes;
    }
    *place = at;
    out->count = count;
    return count > 0;
}
