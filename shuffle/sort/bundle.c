/* shuffle/sort/bundle.c: values gather in a log that stays in the cache, and a table counts each key's
 * bytes. A flush then gives each key its place, and copies the values there.
 */
#include "shuffle/sort/bundle.h"

#include "shuffle/hash/table.h"

enum {
    MEMORY_BYTES_MAX = 3 << 20, /* a third each for the table, the log and the bundles */
    PAYING_ROWS_PER_KEY = 3,
    BYPASSED_TAGS = 15,
    LENGTH_BYTES = sizeof(uint16_t),
    PLACE_BYTES = sizeof(uint32_t),
};

typedef struct key_state {
    uint64_t hash;
    uint32_t bytes;
    uint32_t end; /* during a flush, of its values so far */
} key_state;

struct sp_bundler {
    sp_env *env;
    sp_sorter *sorter;
    uint32_t tag;
    size_t bypassed_tags; /* to come, with this one */
    sp_table table;
    size_t rows;
    size_t part_bytes;
    size_t log_bytes;
    char *log; /* for each row: the place of its key's state, and its value as in a bundle */
    char *bundles;
    void *states[SP_BATCH_ROWS];
    spill_str keys[SP_BATCH_ROWS];
};

static size_t bundled_bytes(const char *value)
{
    return LENGTH_BYTES + sp_load_short(value, LENGTH_BYTES);
}

size_t sp_bundler_bytes(size_t share_bytes)
{
    return sp_min(share_bytes / 4, MEMORY_BYTES_MAX);
}

sp_bundler *sp_bundler_open(sp_env *env, sp_sorter *sorter)
{
    sp_bundler *it = sp_alloc(env, sizeof *it);
    if (it == NULL)
        return NULL;
    it->env = env;
    it->sorter = sorter;
    it->part_bytes = sp_bundler_bytes(env->sizes.share_bytes) / 3;
    it->table = (sp_table){.state_bytes = sizeof(key_state), .first_state = sp_empty};
    it->log = sp_alloc(env, it->part_bytes);
    it->bundles = sp_alloc(env, it->part_bytes);
    if (sp_ok(env) && sp_table_open(env, &it->table, it->part_bytes)) {
        sp_table_clear(&it->table, it->part_bytes);
        return it;
    }
    sp_bundler_free(it);
    return NULL;
}

void sp_bundler_free(sp_bundler *bundler)
{
    if (bundler == NULL)
        return;
    sp_table_close(bundler->env, &bundler->table);
    sp_free(bundler->env, bundler->log);
    sp_free(bundler->env, bundler->bundles);
    sp_free(bundler->env, bundler);
}

static size_t list_keys(sp_bundler *it, size_t *place)
{
    return sp_table_list(&it->table, place, SP_BATCH_ROWS, it->keys, it->states);
}

static void fill_bundles(sp_bundler *it)
{
    uint32_t end = 0;
    for (size_t place = 0, count; (count = list_keys(it, &place)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            key_state *state = it->states[i];
            state->end = end;
            end += state->bytes;
        }
    }
    for (const char *at = it->log, *last = at + it->log_bytes; at < last;) {
        key_state *state = (key_state *)(it->table.entries + sp_load32(at));
        size_t bytes = bundled_bytes(at + PLACE_BYTES);
        memcpy(it->bundles + state->end, at + PLACE_BYTES, bytes);
        state->end += (uint32_t)bytes;
        at += PLACE_BYTES + bytes;
    }
}

/* Long bundles would make long slices, so a hot key gets several. */
static bool add_bundles(sp_bundler *it, spill_str key, const key_state *state)
{
    size_t most = sp_sorter_slice_bytes(it->sorter) / 2;
    for (const char *end = it->bundles + state->end, *at = end - state->bytes; at < end;) {
        spill_str bundle = {at, (size_t)(end - at)};
        if (bundle.len > most) {
            for (bundle.len = 0; bundle.len < most;)
                bundle.len += bundled_bytes(at + bundle.len);
        }
        if (!sp_sorter_add(it->sorter, &(sp_records){1, &key, &bundle, &state->hash}, it->tag))
            return false;
        at += bundle.len;
    }
    return true;
}

bool sp_bundler_flush(sp_bundler *bundler)
{
    if (bundler->rows == 0)
        return true;
    fill_bundles(bundler);
    for (size_t place = 0, count; (count = list_keys(bundler, &place)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            if (!add_bundles(bundler, bundler->keys[i], bundler->states[i]))
                return false;
        }
    }
    if (bundler->rows < PAYING_ROWS_PER_KEY * bundler->table.count)
        bundler->bypassed_tags = BYPASSED_TAGS;
    sp_table_clear(&bundler->table, bundler->part_bytes);
    bundler->rows = bundler->log_bytes = 0;
    return true;
}

static bool fits(const sp_bundler *it, const sp_records *records)
{
    size_t bytes = records->count * (PLACE_BYTES + LENGTH_BYTES);
    size_t lengths = 0;
    for (size_t i = 0; records->values != NULL && i < records->count; i++) {
        bytes += records->values[i].len;
        lengths |= records->values[i].len;
    }
    return lengths <= UINT16_MAX && it->log_bytes + bytes <= it->part_bytes &&
           sp_table_fits(&it->table, records);
}

static void log_records(sp_bundler *it, const sp_records *records)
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
        at += PLACE_BYTES + LENGTH_BYTES;
        sp_copy_padded(at, value.ptr, value.len);
        at += value.len;
    }
    it->log_bytes = (size_t)(at - it->log);
    it->rows += records->count;
}

bool sp_bundler_add(sp_bundler *bundler, const sp_records *records, uint32_t tag)
{
    if (tag != bundler->tag) {
        bundler->bypassed_tags -= bundler->bypassed_tags > 0;
        if (!sp_bundler_flush(bundler))
            return false;
        bundler->tag = tag;
    }
    if (bundler->bypassed_tags == 0 && !fits(bundler, records)) {
        if (!sp_bundler_flush(bundler))
            return false;
        if (!fits(bundler, records))
            bundler->bypassed_tags = 1;
    }
    if (bundler->bypassed_tags > 0)
        return sp_sorter_add(bundler->sorter, records, tag + 1);
    log_records(bundler, records);
    return true;
}

static bool has_bundles(const sp_merged *merged)
{
    uint32_t tags = 1;
    for (size_t i = 0; i < merged->count; i++)
        tags &= merged->tags[i];
    return tags == 0;
}

const sp_merged *sp_unbundle(sp_unbundler *it, sp_follower *follower)
{
    if (it->from == NULL || it->item == it->from->count) {
        const sp_merged *merged = sp_follower_next(follower);
        it->from = merged != NULL && has_bundles(merged) ? merged : NULL;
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
            value = (spill_str){at + LENGTH_BYTES, bundled_bytes(at) - LENGTH_BYTES};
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
