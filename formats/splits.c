#include "formats/splits.h"

#include "base/machine.h"

enum { PARTITION_BYTES_MAX = 32 << 20, PIECE_BYTES_MIN = 1 << 20, PIECES_WANTED = 512 };

typedef struct sp_split_start {
    size_t partition;
    size_t piece;
} sp_split_start;

uint64_t sp_piece_bytes(const sp_env *env, uint64_t total_bytes)
{
    size_t forced = env->shared->tuning.piece_bytes;
    return forced != 0
               ? forced
               : sp_clamp(total_bytes / PIECES_WANTED, PIECE_BYTES_MIN, PARTITION_BYTES_MAX);
}

uint64_t sp_share_start(uint64_t total, uint64_t nth, uint64_t shares)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)((wide)total * nth / shares);
}

/* Hadoop's rule: the last partition may be a tenth larger than the rest. */
static size_t partitions_in(const sp_splits *splits, const sp_input *input)
{
    uint64_t size = splits->partition_bytes;
    return 1 + (10 * input->bytes > 11 * size ? sp_div_up(10 * input->bytes - 11 * size, 10 * size)
                                              : 0);
}

static size_t pieces_per_partition(const sp_splits *splits, const sp_input *input)
{
    return sp_max(1, sp_div_up(sp_min(input->bytes, splits->partition_bytes), splits->piece_bytes));
}

bool sp_splits_plan(sp_env *env, sp_arena *arena, sp_splits *splits, const sp_input *inputs,
                    size_t count, size_t partitions_min)
{
    *splits = (sp_splits){.inputs = inputs, .input_count = count};
    splits->starts = sp_arena_alloc(env, arena, count * sizeof *splits->starts);
    if (splits->starts == NULL)
        return false;
    for (size_t i = 0; i < count; i++)
        splits->total_bytes += inputs[i].bytes;
    splits->partition_bytes =
        sp_clamp(splits->total_bytes / partitions_min, 1, PARTITION_BYTES_MAX);
    splits->piece_bytes = sp_piece_bytes(env, splits->total_bytes);
    splits->crowds_cache = splits->total_bytes > PARTITION_BYTES_MAX &&
                           splits->total_bytes > sp_machine_free_bytes() / 3;

    for (size_t i = 0; i < count; i++) {
        size_t partitions = partitions_in(splits, &inputs[i]);
        splits->starts[i] = (sp_split_start){splits->partitions, splits->pieces};
        splits->partitions += partitions;
        splits->pieces += partitions * pieces_per_partition(splits, &inputs[i]);
    }
    return true;
}

sp_split sp_splits_find(const sp_splits *splits, size_t piece)
{
    size_t index = 0;
    for (size_t end = splits->input_count; end - index > 1;) {
        size_t middle = index + (end - index) / 2;
        *(splits->starts[middle].piece <= piece ? &index : &end) = middle;
    }
    const sp_input *input = &splits->inputs[index];
    size_t shares = pieces_per_partition(splits, input);
    size_t partition = (piece - splits->starts[index].piece) / shares;
    size_t share = (piece - splits->starts[index].piece) % shares;

    uint64_t start = partition * splits->partition_bytes;
    uint64_t bytes = partition + 1 < partitions_in(splits, input) ? splits->partition_bytes
                                                                  : input->bytes - start;
    return (sp_split){input, start + sp_share_start(bytes, share, shares),
                      start + sp_share_start(bytes, share + 1, shares),
                      splits->starts[index].partition + partition};
}
