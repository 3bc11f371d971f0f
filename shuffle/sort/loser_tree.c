/* shuffle/sort/loser_tree.c: a tree of losers, with offset-value codes.
 *
 * Each loser has a code for where and how its key first differs from the key that beat it. The
 * codes along the winner's path are all relative to the winner, so the smaller one wins, and keys
 * are looked at only if the codes are equal. What keys have in common is thus never compared twice.
 *
 *     1 | 28 bits: the 4-byte column, inverted | 32 bits: its bytes | 3 bits: how many there are
 *     0 | tag | source                            for a key that does not differ
 */
#include "shuffle/sort/loser_tree.h"

#include <assert.h>

#include "formats/text/masks.h"
#include "shuffle/sort/radix.h"

enum { COLUMN_BYTES = 4, COLUMN_SHIFT = 35, SOURCE_BITS = 16 };
#define EXHAUSTED UINT64_MAX
#define DIFFERS (UINT64_C(1) << 63)

typedef struct player {
    uint64_t code;
    size_t source;
} player;

typedef struct merge_input {
    sp_item item;
    const char *end;
    sp_buffer slice;
} merge_input;

struct sp_loser_tree {
    sp_env *env;
    size_t count;
    size_t tag_bytes;
    sp_slice_fn *load;
    void *arg;
    bool drained; /* the winner has been given out, and was the last of its slice */
    sp_buffer spare;
    sp_merged merged;
    player *nodes; /* the winner, and then the losers as a heap whose leaves are the sources */
    merge_input inputs[];
};

sp_loser_tree *sp_loser_tree_open(sp_env *env, size_t sources, size_t tag_bytes, sp_slice_fn *load,
                                  void *arg)
{
    assert(sources <= 1 << SOURCE_BITS);
    sp_loser_tree *it =
        sp_alloc(env, sizeof *it + sources * sizeof(merge_input) + (sources + 1) * sizeof(player));
    if (it == NULL)
        return NULL;
    it->env = env;
    it->count = sources;
    it->tag_bytes = tag_bytes;
    it->load = load;
    it->arg = arg;
    it->nodes = (player *)(it->inputs + sources);
    return it;
}

void sp_loser_tree_free(sp_loser_tree *tree)
{
    if (tree == NULL)
        return;
    for (size_t i = 0; i < tree->count; i++)
        sp_buffer_free(tree->env, &tree->inputs[i].slice);
    sp_buffer_free(tree->env, &tree->spare);
    sp_free(tree->env, tree);
}

/* Like sp_shared_bytes, but mostly in one step, as the keys are in the processor's cache. */
SP_INLINE size_t shared_bytes(const char *a, const char *b, size_t known, size_t most)
{
    for (size_t at = known; at < most; at += SP_SCAN_STEP) {
        const sp_bytes_128 *x = (const void *)(a + at), *y = (const void *)(b + at);
        sp_bytes_128 equal[4];
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; i++)
            equal[i] = (sp_bytes_128)(x[i] == y[i]);
        uint64_t unequal = ~sp_join_128(equal);
        if (unequal != 0)
            return sp_min(most, at + sp_scan_first_bit(unequal));
    }
    return most;
}

SP_INLINE uint64_t code_at(spill_str key, size_t offset)
{
    size_t column = offset / COLUMN_BYTES;
    size_t bytes = sp_min(key.len - column * COLUMN_BYTES, COLUMN_BYTES);
    return ~(uint64_t)column << COLUMN_SHIFT |
           sp_sort_word(key.ptr + column * COLUMN_BYTES, bytes) >> 29 | bytes;
}

SP_INLINE uint64_t tie_code(const sp_item *item, size_t source)
{
    return (uint64_t)item->tag << SOURCE_BITS | source;
}

/* For an item that follows one with this key. */
SP_INLINE uint64_t code_after(spill_str before, const sp_item *item, size_t source)
{
    size_t shared = shared_bytes(before.ptr, item->key.ptr, 0, before.len);
    return shared == item->key.len ? tie_code(item, source) : code_at(item->key, shared);
}

/* Settles a match between equal codes. Leaves the loser in node, and gives the winner. */
static size_t settle(const sp_loser_tree *it, player *node, size_t challenger)
{
    size_t holder = node->source;
    if (node->code == EXHAUSTED)
        return challenger;
    const sp_item *a = &it->inputs[challenger].item;
    const sp_item *b = &it->inputs[holder].item;
    size_t shared = shared_bytes(a->key.ptr, b->key.ptr,
                                 (~node->code >> COLUMN_SHIFT) * COLUMN_BYTES + COLUMN_BYTES,
                                 sp_min(a->key.len, b->key.len));
    bool equal = shared == a->key.len && shared == b->key.len;
    uint64_t a_code = equal ? tie_code(a, challenger) : code_at(a->key, shared);
    uint64_t b_code = equal ? tie_code(b, holder) : code_at(b->key, shared);
    bool wins = a_code < b_code;
    *node = (player){wins ? b_code : a_code, wins ? holder : challenger};
    return wins ? challenger : holder;
}

SP_INLINE player play(const sp_loser_tree *it, player *node, player challenger)
{
    player holder = *node;
    if (SP_RARELY(holder.code == challenger.code))
        return (player){holder.code, settle(it, node, challenger.source)};
    /* The outcome cannot be predicted, so it must not be a branch. */
    uint64_t swaps = -(uint64_t)(holder.code < challenger.code);
    uint64_t codes = (holder.code ^ challenger.code) & swaps;
    size_t sources = (holder.source ^ challenger.source) & swaps;
    *node = (player){holder.code ^ codes, holder.source ^ sources};
    return (player){challenger.code ^ codes, challenger.source ^ sources};
}

SP_INLINE player replay(const sp_loser_tree *it, player challenger)
{
    player *nodes = it->nodes;
    for (size_t node = (it->count + challenger.source) / 2; node > 0; node /= 2)
        challenger = play(it, &nodes[node], challenger);
    return challenger;
}

/* Loads a source's next slice. The previous one becomes the spare, so its last key can still be
 * read. */
static bool refill(sp_loser_tree *it, size_t source, size_t last_bytes)
{
    merge_input *from = &it->inputs[source];
    it->spare.bytes = 0;
    if (!it->load(it->arg, source, last_bytes, &it->spare))
        return false;
    sp_buffer slice = it->spare;
    it->spare = from->slice;
    from->slice = slice;
    if (slice.bytes > 0) {
        from->item = sp_item_at(slice.data, it->tag_bytes);
        from->end = (char *)slice.data + slice.bytes;
    }
    return true;
}

static player build(sp_loser_tree *it, size_t node)
{
    if (node >= it->count) {
        const merge_input *from = &it->inputs[node - it->count];
        return (player){from->slice.bytes > 0 ? code_at(from->item.key, 0) : EXHAUSTED,
                        node - it->count};
    }
    it->nodes[node] = build(it, 2 * node);
    return play(it, &it->nodes[node], build(it, 2 * node + 1));
}

bool sp_loser_tree_start(sp_loser_tree *tree, uint64_t rank)
{
    for (size_t i = 0; i < tree->count; i++) {
        if (!refill(tree, i, 0))
            return false;
    }
    tree->nodes[0] = tree->count > 0 ? build(tree, 1) : (player){EXHAUSTED, 0};
    tree->drained = false;
    tree->merged.rank = rank;
    tree->merged.count = 0;
    return true;
}

static bool replace_drained(sp_loser_tree *it)
{
    size_t source = it->nodes[0].source;
    merge_input *from = &it->inputs[source];
    spill_str before = from->item.key;
    if (!refill(it, source, from->slice.bytes))
        return false;
    uint64_t code = from->slice.bytes > 0 ? code_after(before, &from->item, source) : EXHAUSTED;
    it->nodes[0] = replay(it, (player){code, source});
    sp_buffer_clear(it->env, &it->spare);
    it->drained = false;
    return true;
}

const sp_merged *sp_loser_tree_next(sp_loser_tree *tree)
{
    if ((tree->drained && !replace_drained(tree)) || tree->nodes[0].code == EXHAUSTED)
        return NULL;
    sp_merged *out = &tree->merged;
    sp_sizes sizes = tree->env->sizes;
    size_t tag_bytes = tree->tag_bytes;
    player winner = tree->nodes[0];
    size_t count = 0;
    for (size_t bytes = 0; count < sizes.batch_rows && bytes < sizes.batch_bytes;) {
        merge_input *from = &tree->inputs[winner.source];
        sp_item item = from->item;
        out->keys[count] = item.key;
        out->values[count] = item.value;
        out->tags[count] = item.tag;
        out->sources[count] = (uint16_t)winner.source;
        out->new_keys[count++] = winner.code >= DIFFERS;
        bytes += item.key.len + item.value.len;

        const char *next = item.value.ptr + item.value.len;
        if (next == from->end) {
            tree->drained = true;
            break;
        }
        __builtin_prefetch(next + 2 * (size_t)SP_PAD);
        from->item = sp_item_at(next, tag_bytes);
        winner.code = code_after(item.key, &from->item, winner.source);
        /* With the same key and tag, it beats all that the last item beat. */
        if (winner.code != tie_code(&item, winner.source))
            winner = replay(tree, winner);
    }
    tree->nodes[0] = winner;
    out->rank += out->count;
    out->count = count;
    return out;
}
