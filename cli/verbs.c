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

/* (line, position) pairs back into lines, in the order of the input. */
static spill_ds *in_order(spill_ds *numbered)
{
    return spill_select(spill_sort(numbered, &(spill_order){.field = 1}, 1), "String", &(size_t){0},
                        1);
}

static spill_ds *distinct(spill_ctx *ctx, const verb_arguments *arguments)
{
    spill_ds *lines = all_lines(ctx, arguments);
    return arguments->keeps_order
               ? in_order(spill_reduce_by_key(spill_zip_with_index(lines), SPILL_MIN))
               : spill_distinct(lines);
}

static spill_ds *sift(spill_ctx *ctx, const verb_arguments *arguments, bool keeps_matches)
{
    const char *const *files = arguments->files;
    spill_ds *left = spill_text_files(ctx, files, 1);
    /* A stream that is named twice can still be read only once. */
    spill_ds *right = strcmp(files[0], files[1]) == 0 ? left : spill_text_files(ctx, files + 1, 1);
    if (!arguments->keeps_order)
        return (keeps_matches ? spill_restrict : spill_subtract)(left, right);
    return in_order((keeps_matches ? spill_restrict_by_key : spill_subtract_by_key)(
        spill_zip_with_index(left), spill_select(right, "(String, Unit)", &(size_t){0}, 1)));
}

static spill_ds *subtract(spill_ctx *ctx, const verb_arguments *arguments)
{
    return sift(ctx, arguments, false);
}

static spill_ds *intersect(spill_ctx *ctx, const verb_arguments *arguments)
{
    return sift(ctx, arguments, true);
}

static spill_ds *sort(spill_ctx *ctx, const verb_arguments *arguments)
{
    return spill_sort(all_lines(ctx, arguments), &(spill_order){.field = 0}, 1);
}

const verb verbs[] = {
    {"count", "FILE...", "each distinct line, a tab, and how often it occurs", 0, true, false,
     count},
    {"distinct", "FILE...", "each distinct line, once", 0, false, true, distinct},
    {"subtract", "A B", "the lines of A that are not in B, repeats kept", 2, false, true, subtract},
    {"intersect", "A B", "the lines of A that are in B, repeats kept", 2, false, true, intersect},
    {"sort", "FILE...", "the lines, in the order of their bytes", 0, false, false, sort},
    {0},
};
