/* shuffle/sort/pregrouper.c: values are appended to a log that stays in the cache, while a table
 * counts each key's bytes. A flush then gives each key its offset and copies the values there, as a
 * counting sort does. */
#include "shuffle/sort/pregrouper.h"

#include "shuffle/hash/table.h"

enum {
    MEMORY_BYTES_MAX = 3 << 20, /* a third each for the table, the log and the groups */
    PAYING_ROWS_PER_KEY = 3,
    BYPASSED_TAGS = 15,
    LENGTH_BYTES = sizeof(uint16_t),
    OFFSET_BYTES = sizeof(uint32_t),
};

typedef struct key_state {
    uint64_t hash;
    uint32_t bytes;
    uint32_t end; /* during a flush, where its next value goes */
} key_state;

struct sp_pregrouper {
    sp_env *env;
    sp_sorter *sorter;
    uint32_t tag;
    size_t
        bypassed_tags; /* for how many tags, counting this one, records go straight to the sorter */
    sp_table table;
    size_t rows;
    size_t part_bytes;
    size_t log_bytes;
    char *log; /* for each row: the offset of its key's state, its value's length, and its value */
    char *groups;
    void *states[SP_BATCH_ROWS];
    spill_str keys[SP_BATCH_ROWS];
};

static size_t prefixed_bytes(const char *value)
{
    return LENGTH_BYTES + sp_load_short(value, LENGTH_BYTES);
}

size_t sp_pregrouper_bytes(size_t grant_bytes)
{
    return sp_min(grant_bytes / 4, MEMORY_BYTES_MAX);
}

sp_pregrouper *sp_pregrouper_open(sp_env *env, sp_sorter *sorter)
{
    sp_pregrouper *it = sp_alloc(env, sizeof *it);
    if (it == NULL)
        return NULL;
    it->env = env;
    it->sorter = sorter;
    it->part_bytes = sp_pregrouper_bytes(sp_grant(env, sp_sorter_request)) / 3;
    it->table = (sp_table){.state_bytes = sizeof(key_state), .first_state = sp_empty};
    it->log = sp_alloc(env, it->part_bytes);
    it->groups = sp_alloc(env, it->part_bytes);
    if (sp_ok(env) && sp_table_open(env, &it->table, it->part_bytes)) {
        sp_table_clear(&it->table, it->part_bytes);
        return it;
    }
    sp_pregrouper_free(it);
    return NULL;
}

void sp_pregrouper_free(sp_pregrouper *pregrouper)
{
    if (pregrouper == NULL)
        return;
    sp_table_close(pregrouper->env, &pregrouper->table);
    sp_free(pregrouper->env, pregrouper->log);
    sp_free(pregrouper->env, pregrouper->groups);
    sp_free(pregrouper->env, pregrouper);
}

static size_t list_keys(sp_pregrouper *it, size_t *offset)
{
    return sp_table_list(&it->table, offset, SP_BATCH_ROWS, it->keys, it->states);
}

static void fill_groups(sp_pregrouper *it)
{
    uint32_t end = 0;
    for (size_t offset = 0, count; (count = list_keys(it, &offset)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            key_state *state = it->states[i];
            state->end = end;
            end += state->bytes;
        }
    }
    for (const char *at = it->log, *last = at + it->log_bytes; at < last;) {
        key_state *state = (key_state *)(it->table.entries + sp_load32(at));
        size_t bytes = prefixed_bytes(at + OFFSET_BYTES);
        memcpy(it->groups + state->end, at + OFFSET_BYTES, bytes);
        state->end += (uint32_t)bytes;
        at += OFFSET_BYTES + bytes;
    }
}

/* Long items would make long slices, so a frequent key gets several partial groups. */
static bool add_groups(sp_pregrouper *it, spill_str key, const key_state *state)
{
    size_t most = sp_sorter_slice_bytes(it->sorter) / 2;
    for (const char *end = it->groups + state->end, *at = end - state->bytes; at < end;) {
        spill_str group = {at, (size_t)(end - at)};
        if (group.len > most) {
            for (group.len = 0; group.len < most;)
                group.len += prefixed_bytes(at + group.len);
        }
        if (!sp_sorter_add(it->sorter, &(sp_records){1, &key, &group, &state->hash}, it->tag))
            return false;
        at += group.len;
    }
    return true;
}

bool sp_pregrouper_flush(sp_pregrouper *pregrouper)
{
    if (pregrouper->rows == 0)
        return true;
    fill_groups(pregrouper);
    for (size_t offset = 0, count; (count = list_keys(pregrouper, &offset)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            if (!add_groups(pregrouper, pregrouper->keys[i], pregrouper->states[i]))
                return false;
        }
    }
    if (pregrouper->rows < PAYING_ROWS_PER_KEY * pregrouper->table.count)
        pregrouper->bypassed_tags = BYPASSED_TAGS;
    sp_table_clear(&pregrouper->table, pregrouper->part_bytes);
    pregrouper->rows = pregrouper->log_bytes = 0;
    return true;
}

static bool fits(const sp_pregrouper *it, const sp_records *records)
{
    size_t bytes = records->count * (OFFSET_BYTES + LENGTH_BYTES);
    size_t lengths = 0;
    for (size_t i = 0; records->values != NULL && i < records->count; i++) {
        bytes += records->values[i].len;
        lengths |= records->values[i].len;
    }
    return lengths <= UINT16_MAX && it->log_bytes + bytes <= it->part_bytes &&
           sp_table_fits(&it->table, records);
}

static void log_records(sp_pregrouper *it, const sp_records *records)
{
    sp_table_add(&it->table, records, it->states);
    char *at = it->log + it->log_bytes;
    for (size_t i = 0; i < records->count; i++) {
        spill_str value = sp_value_at(records->values, i);
        key_state *state = it->states[i];
        state->hash = records->hashes[i];
        state->bytes += (uint32_t)(LENGTH_BYTES + value.len);
        uint64_t head = (uint64_t)((char *)state - it->table.entries) | value.len << 32;
        memcpy(at, &head, sizeof head);
        at += OFFSET_BYTES + LENGTH_BYTES;
        sp_copy_padded(at, value.ptr, value.len);
        at += value.len;
    }
    it->log_bytes = (size_t)(at - it->log);
    it->rows += records->count;
}

bool sp_pregrouper_add(sp_pregrouper *pregrouper, const sp_records *records, uint32_t tag)
{
    if (tag != pregrouper->tag) {
        pregrouper->bypassed_tags -= pregrouper->bypassed_tags > 0;
        if (!sp_pregrouper_flush(pregrouper))
            return false;
        pregrouper->tag = tag;
    }
    if (pregrouper->bypassed_tags == 0 && !fits(pregrouper, records)) {
        if (!sp_pregrouper_flush(pregrouper))
            return false;
        if (!fits(pregrouper, records))
            pregrouper->bypassed_tags = 1;
    }
    if (pregrouper->bypassed_tags > 0)
        return sp_sorter_add(pregrouper->sorter, records, tag + 1);
    log_records(pregrouper, records);
    return true;
}

static bool has_groups(const sp_merged *merged)
{
    uint32_t tags = 1;
    for (size_t i = 0; i < merged->count; i++)
        tags &= merged->tags[i];
    return tags == 0;
}

const sp_merged *sp_ungroup(sp_ungrouper *it, sp_merge_cursor *cursor)
{
    if (it->from == NULL || it->item == it->from->count) {
        const sp_merged *merged = sp_merge_cursor_next(cursor);
        it->from = merged != NULL && has_groups(merged) ? merged : NULL;
        it->item = it->offset = 0;
        if (it->from == NULL)
            return merged;
    }
    const sp_merged *from = it->from;
    sp_merged *out = &it->out;
    size_t count = 0;
    size_t item = it->item;
    size_t offset = it->offset;
    for (; count < SP_BATCH_ROWS && item < from->count; count++) {
        spill_str value = from->values[item];
        out->keys[count] = from->keys[item];
        out->tags[count] = from->tags[item];
        out->new_keys[count] = offset == 0 && from->new_keys[item];
        if (from->tags[item] % 2 == 0) {
            const char *at = value.ptr + offset;
            value = (spill_str){at + LENGTH_BYTES, prefixed_bytes(at) - LENGTH_BYTES};
            offset += LENGTH_BYTES;
        }
        out->values[count] = value;
        offset += value.len;
        if (offset == from->values[item].len) {
            item++;
            offset = 0;
        }
    }
    it->item = item;
    it->offset = offset;
    out->count = count;
    return out;
}
