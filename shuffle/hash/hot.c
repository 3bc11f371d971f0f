/* shuffle/hash/hot.c: a row's place is found and fetched while the rows before it are compared.
 *
 * All long keys have one image, whose place is the sink: it matches nothing and is never free. The
 * values of the rows that miss are folded into it too, so neither needs a branch. */
#include "shuffle/hash/hot.h"

#include "base/hash.h"
#include "partition/pack.h"

enum {
    FIRST_BYTES = 256 << 10,
    GROWTH = 4,
    PLACES_PER_KEY = 8, /* while there is room to grow */
    AHEAD = 32,
};

/* The key's bytes, zeroes, and in the last byte its length plus one. All zeroes is a free place. */
typedef uint64_t image __attribute__((vector_size(SP_SHORT_KEY_BYTES), aligned(1), may_alias));

struct sp_hot {
    sp_env *env;
    const sp_type *key;
    const sp_combiner *combiner;
    sp_packer packer;
    sp_builder *left;

    char *places; /* each an image and a state */
    size_t place_bytes;
    size_t count;
    size_t count_max;
    size_t keys;
    char *sink;
    image masks[SP_SHORT_KEY_BYTES + 1]; /* by length */
    image marks[SP_SHORT_KEY_BYTES + 1];

    image images[SP_BATCH_ROWS];
    void *states[SP_BATCH_ROWS];
    uint16_t missed[SP_BATCH_ROWS];
    sp_record_arrays arrays;
    int64_t first_state[];
};

bool sp_hot_suits(sp_key_layout keying, const sp_combiner *combiner)
{
    size_t key_bytes = 0;
    for (size_t i = 0; i < keying.key->width; i++) {
        const sp_type *field = keying.key->fields[i];
        key_bytes += sp_type_has_items(field)   ? SP_SHORT_KEY_BYTES
                     : field->kind == SP_STRING ? 1
                                                : sp_cell_bytes(field);
    }
    return key_bytes < SP_SHORT_KEY_BYTES && !sp_combiner_merges(combiner) &&
           sp_combiner_state_bytes(combiner) <= 2 * (size_t)SP_PAD;
}

SP_INLINE size_t place_of(const image *key, size_t count)
{
    return (uint32_t)sp_mix_words(sp_load64(key), sp_load64((const char *)key + 8)) * count >> 32;
}

static void use_places(sp_hot *hot, size_t count)
{
    hot->count = sp_min(count, hot->count_max);
    hot->keys = 0;
    memset(hot->places, 0, hot->count * hot->place_bytes);
    hot->sink =
        hot->places + place_of(&hot->marks[SP_SHORT_KEY_BYTES], hot->count) * hot->place_bytes;
    *(image *)hot->sink = (image){0, 1};
}

sp_hot *sp_hot_open(sp_env *env, sp_key_layout keying, const sp_combiner *combiner,
                    size_t memory_bytes)
{
    size_t state_bytes = sp_combiner_state_bytes(combiner);
    sp_hot *hot = sp_alloc(env, sizeof *hot + state_bytes);
    if (hot == NULL)
        return NULL;
    hot->env = hot->packer.env = env;
    hot->key = keying.key;
    hot->combiner = combiner;
    hot->place_bytes = sp_round_up(sizeof(image) + state_bytes, sizeof(image));
    hot->count_max = sp_max(memory_bytes / hot->place_bytes, 2);
    sp_combiner_start(combiner, hot->first_state);
    for (size_t len = 0; len <= SP_SHORT_KEY_BYTES; len++) {
        memset(&hot->masks[len], 0xFF, len % SP_SHORT_KEY_BYTES);
        hot->marks[len] = (image){0, (len + 1) << 56};
    }
    if ((hot->places = sp_alloc_pages(env, hot->count_max * hot->place_bytes)) == NULL) {
        sp_hot_free(hot);
        return NULL;
    }
    return hot;
}

void sp_hot_free(sp_hot *hot)
{
    if (hot == NULL)
        return;
    sp_packer_free(&hot->packer);
    sp_builder_free(hot->left);
    sp_free(hot->env, hot->places);
    sp_free(hot->env, hot);
}

static __attribute__((noinline)) void take_place(sp_hot *hot, image *place, image key)
{
    *place = key;
    memcpy(place + 1, hot->first_state, sp_combiner_state_bytes(hot->combiner));
    hot->keys++;
}

/* Sets each row's state, and gives the number of rows that missed. */
static size_t look_up(sp_hot *hot, const spill_str *keys, size_t rows)
{
    char *first = hot->places;
    char *sink = hot->sink;
    size_t place_bytes = hot->place_bytes;
    size_t place_count = hot->count;
    uint16_t *missed = hot->missed;
    for (size_t next = 0; next < rows + AHEAD; next++) {
        if (next < rows) {
            size_t len = sp_min(keys[next].len, SP_SHORT_KEY_BYTES);
            hot->images[next] =
                (*(const image *)keys[next].ptr & hot->masks[len]) | hot->marks[len];
            char *place = first + place_of(&hot->images[next], place_count) * place_bytes;
            hot->states[next] = place;
            __builtin_prefetch(place, 1);
            __builtin_prefetch(place + place_bytes - 1, 1);
        }
        if (next < AHEAD)
            continue;
        size_t row = next - AHEAD;
        char *place = hot->states[row];
        const char *key = (const char *)&hot->images[row];
        if (SP_RARELY(sp_load64(place + 8) == 0))
            take_place(hot, (image *)place, hot->images[row]);
        bool misses = ((sp_load64(place) ^ sp_load64(key)) |
                       (sp_load64(place + 8) ^ sp_load64(key + 8))) != 0;
        hot->states[row] = place + ((sink - place) & -(ptrdiff_t)misses) + sizeof(image);
        *missed = (uint16_t)row;
        missed += misses;
    }
    return (size_t)(missed - hot->missed);
}

static void fold(sp_hot *hot, const sp_batch *batch)
{
    const sp_combiner *combiner = hot->combiner;
    for (size_t i = 0, rows = batch->rows; combiner->kind == SP_COMBINE_COUNT && i < rows; i++)
        ++*(int64_t *)hot->states[i];
    for (size_t i = 0, carry = combiner->width; i < combiner->width; i++) {
        sp_lane_fold((sp_lane){combiner->folds[i], i, carry}, hot->states,
                     batch->columns[hot->key->width + i].data, batch->rows);
        carry += combiner->folds[i] == SP_SUM_LONG;
    }
}

/* Looks up the first so many rows. */
static bool find_states(sp_hot *hot, const sp_batch *batch, size_t rows, size_t *missed)
{
    const spill_str *keys =
        sp_pack(&hot->packer, &(sp_batch){hot->key, rows, .columns = batch->columns});
    if (keys == NULL)
        return false;
    *missed = look_up(hot, keys, rows);
    sp_buffer_clear(hot->env, &hot->packer.bytes);
    return true;
}

const sp_batch *sp_hot_absorb(sp_hot *hot, const sp_batch *batch)
{
    if (hot->left == NULL && (hot->left = sp_builder_open(hot->env, batch->type)) == NULL)
        return NULL;
    if (hot->count == 0)
        use_places(hot, FIRST_BYTES / hot->place_bytes);
    /* Without a key, all the rows go where the first does. */
    size_t rows = hot->key->width == 0 ? sp_min(batch->rows, 1) : batch->rows, missed;
    if (!find_states(hot, batch, rows, &missed))
        return NULL;
    for (void *state = hot->states[0]; rows < batch->rows; rows++) {
        hot->states[rows] = state;
        hot->missed[rows] = (uint16_t)rows;
        missed += missed > 0;
    }
    fold(hot, batch);
    return sp_builder_select(hot->left, batch, hot->missed, missed) ? &hot->left->batch : NULL;
}

size_t sp_hot_keys(const sp_hot *hot)
{
    return hot->keys;
}

bool sp_hot_is_outgrown(const sp_hot *hot)
{
    return hot->count < hot->count_max && hot->keys * PLACES_PER_KEY > hot->count;
}

bool sp_hot_next(sp_hot *hot, size_t *place, sp_records *records)
{
    sp_record_arrays *arrays = &hot->arrays;
    size_t state_bytes = sp_combiner_state_bytes(hot->combiner);
    size_t most = hot->keys > 0 ? hot->env->sizes.batch_rows : 0;
    size_t count = 0;
    size_t at = *place;
    for (; count < most && at < hot->count; at++) {
        const char *key = hot->places + at * hot->place_bytes;
        size_t mark = (size_t)key[sizeof(image) - 1];
        arrays->keys[count] = (spill_str){key, mark - 1};
        arrays->values[count] = (spill_str){key + sizeof(image), state_bytes};
        count += mark != 0;
    }
    *place = at;
    sp_hash_keys(hot->env, arrays->keys, count, 0, arrays->hashes);
    *records =
        (sp_records){count, arrays->keys, state_bytes > 0 ? arrays->values : NULL, arrays->hashes};
    return count > 0;
}

void sp_hot_clear(sp_hot *hot)
{
    if (hot->keys > 0)
        use_places(hot, hot->count * (sp_hot_is_outgrown(hot) ? GROWTH : 1));
}
