#include "cli/verbs/verbs.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/verbs/count.h"
#include "cli/verbs/join.h"
#include "cli/verbs/side.h"
#include "engine/graph/dataset.h"
#include "formats/files/extension.h"

static spill_ds *text_field(spill_ds *records, size_t field)
{
    return spill_select(records, "String", &field, 1);
}

/* Sorts the records by their field position, and returns their field text. */
static spill_ds *in_order(spill_ds *records, size_t position, size_t text)
{
    spill_ds *numbered = spill_select(records, "(Long, String)", (size_t[]){position, text}, 2);
    return text_field(spill_sort(numbered, &(spill_order){.field = 0}, 1), 1);
}

static spill_ds *first_rows(const side *it, bool keeps_order)
{
    size_t width = key_width(it);
    spill_column value[] = {{.part = SPILL_PART_ORDER}, row_part(it, SPILL_PART_TEXT)};
    spill_ds *firsts = spill_earliest_by_key(keyed(it, it, "(Long, String)", value, 2));
    return keeps_order ? in_order(firsts, width, width + 1) : text_field(firsts, width + 1);
}

static void distinct(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    side it;
    open_side(&it, ctx, arguments);
    set_result_rows(
        result, &it,
        !it.is_plain ? first_rows(&it, arguments->keeps_order)
        : arguments->keeps_order
            ? in_order(spill_reduce_by_key(spill_zip_with_index(it.rows), SPILL_MIN), 1, 0)
            : spill_distinct(it.rows));
}

/* A row that is set aside for its key must be missing here too, so then the key is picked again. */
static spill_ds *numbered_rows(const side *it, const spill_column *parts)
{
    if (it->rows->ctx->rejects == NULL)
        return spill_columns(it->rows, "(Long, String)", parts, 2);
    return spill_select(keyed(it, it, "(Long, String)", parts, 2), "(Long, String)",
                        (size_t[]){key_width(it), key_width(it) + 1}, 2);
}

/* Keeps the rows whose key is among keys, or those whose key is not, in input order. It finds the
 * positions of the matches and then reads the rows again, which costs less than shuffling whole
 * rows and sorting them back. */
static spill_ds *sift_in_order(const side *it, spill_ds *keys, bool keeps_matches)
{
    spill_column parts[] = {{.part = SPILL_PART_ORDER}, row_part(it, SPILL_PART_TEXT)};
    spill_ds *positions =
        it->is_plain ? spill_zip_with_index(it->rows) : keyed(it, it, "Long", parts, 1);
    spill_ds *rows = it->is_plain ? spill_select(positions, "(Long, String)", (size_t[]){1, 0}, 2)
                                  : numbered_rows(it, parts);
    spill_ds *matches =
        spill_select(spill_restrict_by_key(positions, keys), "Long", &(size_t){key_width(it)}, 1);
    return text_field(spill_sift(rows, matches, keeps_matches), 1);
}

static void sift(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result,
                 bool keeps_matches)
{
    side left;
    side right;
    open_sides(&left, &right, ctx, arguments);
    spill_ds *keys = keyed(&right, &left, "Unit", NULL, 0);

    spill_column text = row_part(&left, SPILL_PART_TEXT);
    spill_ds *texts;
    if (arguments->keeps_order)
        texts = sift_in_order(&left, keys, keeps_matches);
    else if (left.is_plain)
        texts = (keeps_matches ? spill_restrict : spill_subtract)(
            left.rows, right.is_plain ? right.rows : text_field(keys, 0));
    else
        texts = text_field((keeps_matches ? spill_restrict_by_key : spill_subtract_by_key)(
                               keyed(&left, &left, "String", &text, 1), keys),
                           key_width(&left));
    set_result_rows(result, &left, texts);
}

static void subtract(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    sift(ctx, arguments, result, false);
}

static void intersect(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    sift(ctx, arguments, result, true);
}

static void sort(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    side it;
    open_side(&it, ctx, arguments);
    spill_column text = row_part(&it, SPILL_PART_TEXT);
    spill_ds *records = it.is_plain         ? it.rows
                        : it.key_count == 0 ? spill_columns(it.rows, "String", &text, 1)
                                            : keyed(&it, &it, "String", &text, 1);
    spill_order order[KEYS_MAX];
    for (size_t i = 0; i < key_width(&it); i++)
        order[i] = (spill_order){i, it.descending[i]};
    records = spill_sort(records, order, key_width(&it));
    set_result_rows(result, &it, it.key_count > 0 ? text_field(records, it.key_count) : records);
}

const verb verbs[] = {
    {"count", "FILE...", "each distinct row or key, a tab, and how often it occurs", 0,
     "--top --sum --min --max --mean", plan_count},
    {"distinct", "FILE...", "the first row of each", 0, "--keep-order", distinct},
    {"subtract", "A B", "the rows of A that are not in B, repeats kept", 2, "--keep-order",
     subtract},
    {"intersect", "A B", "the rows of A that are in B, repeats kept", 2, "--keep-order", intersect},
    {"sort", "FILE...", "the rows, in the order of their bytes or keys", 0, "", sort},
    {"join", "A B", "each row of A with each of B that has its key", 2, "--left --right --full",
     plan_join},
    {0},
};

void run_plan(spill_ctx *ctx, const verb *it, verb_arguments arguments,
              const char *(*explain)(spill_ds *ds))
{
    arguments.needs_fields = arguments.by_count + arguments.aggregate_count > 0;
    arguments.has_order = it->plan == sort;
    arguments.gives_rows = it->plan != plan_count;
    arguments.joins = it->plan == plan_join;
    verb_result result = {.write.in_array =
                              sp_format_by_name(arguments.output) == SPILL_FORMAT_JSON};
    it->plan(ctx, &arguments, &result);
    if (explain != NULL)
        fputs(explain(result.records), stdout);
    else
        spill_write_with(result.records, arguments.output, &result.write);
    free(result.header);
}
