/* Writes the URLs under PREFIX that are in FOUND but not in VISITED.
 * A second run reuses the checkpoint; changing FOUND, VISITED, PREFIX or
 * this program recomputes it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <spill.h>

static bool has_prefix(spill_call *call, const spill_row *in)
{
    spill_str url = spill_get_bytes(in, 0);
    spill_str prefix = spill_get_bytes(spill_params(call), 0);

    return url.len >= prefix.len && memcmp(url.ptr, prefix.ptr, prefix.len) == 0;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: frontier FOUND VISITED PREFIX OUTPUT\n", stderr);
        return 2;
    }
    spill_ctx *ctx = spill_open(&(spill_options){
        .memory_bytes = 1024 * SPILL_MIB,
        .checkpoint_dir = "frontier.checkpoints",
    });

    spill_ds *found = spill_text_file(ctx, argv[1]);
    spill_ds *visited = spill_text_file(ctx, argv[2]);
    spill_ds *wanted = spill_filter(found, has_prefix,
                                    &(spill_fn_options){
                                        .params = SPILL_VALUES(spill_cstr(argv[3])),
                                    });
    spill_ds *todo = spill_subtract(spill_distinct(wanted), visited);
    todo = spill_checkpoint(todo, "todo");

    uint64_t count;
    spill_count(todo, &count);  /* Computes the checkpoint, or finds it. */
    spill_write(todo, argv[4]); /* Reads it back. */
    bool reused = spill_checkpoint_reused(todo);

    spill_error err;
    if (spill_close(ctx, &err) != SPILL_OK) {
        fprintf(stderr, "frontier: %s\n", err.message);
        return 1;
    }
    printf("%" PRIu64 " URLs to visit (%s)\n", count, reused ? "reused" : "computed");
    return 0;
}
