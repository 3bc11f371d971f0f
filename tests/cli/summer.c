/* Sums the squares below 100, each plus STEP, through a checkpoint. It is built twice, with two
 * values of STEP, which only a function that the callback calls can see. */
#include <inttypes.h>
#include <stdio.h>

#include "spill.h"

__attribute__((noinline)) static int64_t term(int64_t n)
{
    return n * n + STEP;
}

static void to_term(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_i64(term(spill_get_i64(in, 0))));
}

/* An argument is the callback's version. */
int main(int argc, char **argv)
{
    spill_ctx *ctx = spill_open(NULL);
    spill_fn_options options = {.version = argc > 1 ? argv[1] : NULL};
    spill_ds *terms = spill_map(spill_range(ctx, 0, 100, 1), to_term, "Long", &options);
    int64_t sum = spill_get_i64(spill_reduce(spill_checkpoint(terms, "terms"), SPILL_SUM), 0);
    printf("%" PRId64 " %s\n", sum, spill_checkpoint_reused(terms) ? "reused" : "computed");
    return spill_close(ctx, NULL) != SPILL_OK;
}
