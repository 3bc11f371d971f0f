#include "shuffle/join/mates.h"

enum { UNIT = SP_TABLE_UNIT, AHEAD = 16 };

/* An entry's state. */
typedef struct mate {
    uint32_t value_bytes;
    uint32_t older; /* how many units back the key's previous record is, or 0 */
} mate;

const sp_table sp_mates_blank = {.state_bytes = sizeof(mate), .holds_values = true};

typedef struct mark {
    atomic_uchar *byte;
    unsigned char bit;
} mark;

SP_INLINE mark mark_of(const sp_table *table, const mate *it)
{
    size_t nth = (size_t)((const char *)it - table->entries) / SP_TABLE_MARKED_BYTES;
    return (mark){&table->marks[nth / 8], (unsigned char)(1 << nth % 8)};
}

SP_INLINE bool is_set(mark it)
{
    return atomic_load_explicit(it.byte, memory_order_relaxed) & it.bit;
}

void sp_mates_add(sp_table *table, const sp_records *records)
{
    /* Copies that the stores below cannot alias. */
    sp_table local = *table;
    sp_records in = *records;
    for (size_t i = 0; i < in.count; i++) {
        sp_table_prefetch_slot(&local, in.hashes[sp_min(i + AHEAD, in.count - 1)]);
        spill_str key = in.keys[i];
        spill_str value = sp_value_at(in.values, i);
        uint32_t hash = (uint32_t)in.hashes[i];
        uint32_t *slot;
        const char *older = sp_table_probe(&local, key, hash, &slot);
        *slot = sp_table_next_slot(&local, hash);

        sp_table_entry *entry = (sp_table_entry *)(local.entries + local.used_bytes);
        mate *it = (mate *)(entry + 1);
        *entry = (sp_table_entry){(uint32_t)key.len, hash};
        *it = (mate){(uint32_t)value.len,
                     older != NULL ? (uint32_t)(((char *)it - older) / UNIT) : 0};
        sp_copy_padded((char *)(it + 1), key.ptr, key.len);
        sp_copy_padded((char *)(it + 1) + key.len, value.ptr, value.len);
        local.used_bytes += sp_table_entry_bytes(sizeof *it, key.len + value.len);
        local.count += older == NULL;
    }
    size_t span = 8 * SP_TABLE_MARKED_BYTES;
    size_t cleared = table->count > 0 ? table->used_bytes / span + 1 : 0;
    memset((void *)(local.marks + cleared), 0, local.used_bytes / span + 1 - cleared);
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
        own[count] = sp_value_at(in.values, i);
        other[count] = it != NULL ? (spill_str){(char *)(it + 1) + key.len, it->value_bytes}
                                  : (spill_str){NULL, 0};
        bytes += key.len + own[count].len + other[count].len;
        count++;
        if (it != NULL && passing->marks) {
            mark met = mark_of(&passing->tables[sp_cut_run(passing->cut, in.hashes[i])], it);
            if (!is_set(met))
                atomic_fetch_or_explicit(met.byte, met.bit, memory_order_relaxed);
        }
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
        if (is_set(mark_of(table, it)))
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
