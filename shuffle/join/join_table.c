#include "shuffle/join/join_table.h"

enum { UNIT = SP_TABLE_UNIT, AHEAD = 16 };

/* An entry's state. */
typedef struct join_link {
    uint32_t value_bytes;
    uint32_t older; /* how many units back the key's previous record is, or 0 */
} join_link;

const sp_table sp_join_table_blank = {.state_bytes = sizeof(join_link), .holds_values = true};

typedef struct match_bit {
    atomic_uchar *byte;
    unsigned char bit;
} match_bit;

SP_INLINE match_bit mark_of(const sp_table *table, const join_link *it)
{
    size_t nth = (size_t)((const char *)it - table->entries) / SP_TABLE_MARKED_BYTES;
    return (match_bit){&table->marks[nth / 8], (unsigned char)(1 << nth % 8)};
}

SP_INLINE bool is_set(match_bit it)
{
    return atomic_load_explicit(it.byte, memory_order_relaxed) & it.bit;
}

void sp_join_table_add(sp_table *table, const sp_records *records)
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
        join_link *it = (join_link *)(entry + 1);
        *entry = (sp_table_entry){(uint32_t)key.len, hash};
        *it = (join_link){(uint32_t)value.len,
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

bool sp_join_table_probe(const sp_env *env, sp_probe_batch *probe, sp_joined *out)
{
    sp_sizes sizes = env->sizes;
    sp_records in = probe->records;
    spill_str *own = out->values[probe->side];
    spill_str *other = out->values[1 - probe->side];
    size_t i = probe->next;
    size_t count = 0;
    for (size_t bytes = 0; i < in.count && count < sizes.batch_rows && bytes < sizes.batch_bytes;) {
        join_link *it = probe->matches[i];
        if (it == NULL && !probe->keeps_unmatched) {
            i++;
            continue;
        }
        spill_str key = out->keys[count] = in.keys[i];
        own[count] = sp_value_at(in.values, i);
        other[count] = it != NULL ? (spill_str){(char *)(it + 1) + key.len, it->value_bytes}
                                  : (spill_str){NULL, 0};
        bytes += key.len + own[count].len + other[count].len;
        count++;
        if (it != NULL && probe->marks) {
            match_bit met =
                mark_of(&probe->tables[sp_run_of_hash(probe->partitioning, in.hashes[i])], it);
            if (!is_set(met))
                atomic_fetch_or_explicit(met.byte, met.bit, memory_order_relaxed);
        }
        if (it != NULL && it->older != 0)
            probe->matches[i] = (char *)it - (size_t)it->older * UNIT;
        else
            i++;
    }
    probe->next = i;
    out->count = count;
    return count > 0;
}

bool sp_join_table_unmatched(const sp_env *env, const sp_table *table, size_t side, size_t *offset,
                             sp_joined *out)
{
    size_t at = sp_max(*offset, UNIT);
    size_t count = 0;
    for (size_t bytes = 0; at < table->used_bytes && count < env->sizes.batch_rows &&
                           bytes < env->sizes.batch_bytes;) {
        sp_table_entry *entry = (sp_table_entry *)(table->entries + at);
        join_link *it = (join_link *)(entry + 1);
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
    *offset = at;
    out->count = count;
    return count > 0;
}
