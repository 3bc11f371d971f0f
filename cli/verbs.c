#include "cli/verbs.h"

static spill_ds *all_lines(spill_ctx *ctx, const verb_arguments *arguments)
{
    return spill_text_files(ctx, arguments->files, arguments->file_count);
}

static spill_ds *count(spill_ctx *ctx, const verb_arguments *arguments)
{
    spill_ds *counts = spill_count_by_value(all_lines(ctx, arguments));
    return arguments->has_top ? spill_top(counts, 1, arguments->top) : counts;
}

static spill_ds *distinct(spill_ctx *ctx, const verb_arguments *arguments)
{
    return spill_distinct(all_lines(ctx, arguments));
}

static spill_ds *subtract(spill_ctx *ctx, const verb_arguments *arguments)
{
    const char *const *files = arguments->files;
    spill_ds *left = spill_text_file(ctx, files[0]);
    /* A stream that is named twice can still be read only once. */
    return spill_subtract(left,
                          strcmp(files[0], files[1]) == 0 ? left : spill_text_file(ctx, files[1]));
}

const verb verbs[] = {
    {"count", "FILE...", "each distinct line, a tab, and how often it occurs", 0, true, count},
    {"distinct", "FILE...", "each distinct line, once", 0, false, distinct},
    {"subtract", "A B", "the lines of A that are not in B, repeats kept", 2, false, subtract},
    {0},
};
