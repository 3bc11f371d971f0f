#include "cli/verbs/verbs.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/messages/usage.h"
#include "cli/verbs/count.h"
#include "cli/verbs/describe.h"
#include "cli/verbs/diff.h"
#include "cli/verbs/join.h"
#include "cli/verbs/side.h"
#include "engine/graph/dataset.h"
#include "ops/action/write/write.h"
#include "ops/position/zip_with_number.h"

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
    /* A row of Parquet has only one spelling, and that tells a null from an empty string. */
    spill_ds *firsts =
        spill_earliest_by_key(it->format == SPILL_FORMAT_PARQUET && it->key_count == 0
                                  ? spill_columns(it->rows, pair_type(it, "(Long, String)").text,
                                                  (spill_column[]){value[1], value[0], value[1]}, 3)
                                  : keyed(it, it, "(Long, String)", value, 2));
    return keeps_order ? in_order(firsts, width, width + 1) : text_field(firsts, width + 1);
}

static void distinct(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    side it;
    open_side(&it, ctx, arguments);
    set_result_rows(
        result, &it, arguments,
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
    set_result_rows(result, &left, arguments, texts);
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
    set_result_rows(result, &it, arguments,
                    it.key_count > 0 ? text_field(records, it.key_count) : records);
}

/* The rows need no layout but their own, so those of Parquet may never become text. */
static void set_input_rows(verb_result *result, const side *it, const verb_arguments *arguments,
                           spill_ds *rows)
{
    if (it->format == SPILL_FORMAT_LINES)
        set_result_rows(result, it, arguments, text_field(rows, 0));
    else
        set_result(result, it, rows);
}

static void convert(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    side it;
    open_side(&it, ctx, arguments);
    set_input_rows(result, &it, arguments, it.rows);
}

static void head(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    enum { DEFAULT_ROWS = 10 };
    side it;
    open_side(&it, ctx, arguments);
    set_input_rows(result, &it, arguments,
                   spill_take(it.rows, arguments->has_rows ? arguments->rows : DEFAULT_ROWS));
    if (strcmp(arguments->output, "-") == 0 && isatty(STDOUT_FILENO)) {
        result->format = SPILL_WRITE_TABLE;
        result->separator = 0;
    }
}

/* A job that may be resumed must draw the same rows again. */
static void sample(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result)
{
    side it;
    open_side(&it, ctx, arguments);
    uint64_t seed =
        arguments->has_seed || ctx->resume_dir != NULL ? arguments->seed : ctx->shared.nonce;
    spill_column text = row_part(&it, SPILL_PART_TEXT);
    spill_ds *drawn = sp_zip_with_random(
        it.is_plain ? it.rows : spill_columns(it.rows, "String", &text, 1), seed);
    const spill_order by_draw = {.field = 1};
    drawn = arguments->has_rows ? spill_take_ordered(drawn, &by_draw, 1, arguments->rows)
                                : spill_sort(drawn, &by_draw, 1);
    set_result_rows(result, &it, arguments, text_field(drawn, 0));
}

const verb verbs[] = {
    {"head", "FILE...", "the first rows; on a terminal, as an aligned table", 0, "--rows", head,
     "  spill head orders.parquet\n"
     "  spill head -n 3 events.jsonl --columns id,user.name --to table\n"},
    {"describe", "FILE...", "each column's type, range, quartiles and commonest values", 0, "",
     plan_describe,
     "  spill describe orders.csv\n"
     "  spill describe events.jsonl --columns column,type,missing --to table\n"},
    {"sample", "FILE...", "so many rows at random, or all of them shuffled", 0, "--rows --seed",
     sample,
     "  spill sample orders.csv -n 1000 --seed 7\n"
     "  spill sample urls.txt -o shuffled.txt\n"},
    {"count", "FILE...", "each distinct row or key, a tab, and how often it occurs", 0,
     "--by --total --top --sum --min --max --mean --median --quantile --stddev --distinct",
     plan_count,
     "  spill count words.txt --top 10\n"
     "  spill count orders.csv --by region --sum amount --to table\n"
     "  spill count orders.csv --total --median amount --quantile 0.95:amount --distinct "
     "customer\n"},
    {"distinct", "FILE...", "the first row of each", 0, "--by --keep-order", distinct,
     "  spill distinct urls.txt --keep-order\n"
     "  spill distinct users.csv --by email -o unique.csv\n"},
    {"subtract", "A B", "the rows of A that are not in B, repeats kept", 2, "--by --keep-order",
     subtract,
     "  spill subtract today.txt yesterday.txt\n"
     "  spill subtract users.csv orders.parquet --by id=customer\n"},
    {"intersect", "A B", "the rows of A that are in B, repeats kept", 2, "--by --keep-order",
     intersect,
     "  spill intersect today.txt yesterday.txt\n"
     "  spill intersect users.csv orders.parquet --by id=customer\n"},
    {"sort", "FILE...", "the rows, in the order of their bytes or keys", 0, "--by", sort,
     "  spill sort orders.csv --by region,amount:nr\n"
     "  spill sort trips.parquet --by start -o sorted.parquet\n"},
    {"join", "A B", "each row of A with each of B that has its key", 2,
     "--by --left --right --full", plan_join,
     "  spill join orders.csv users.csv --by customer=id --left\n"
     "  spill join orders.parquet users.csv --by customer=id --columns name,amount\n"},
    {"diff", "OLD NEW", "the rows that were added, removed or changed, each marked", 2, "--by",
     plan_diff,
     "  spill diff yesterday.csv today.csv --by id\n"
     "  spill diff old.txt new.txt\n"},
    {"convert", "FILE...", "the same rows, in the format that -o or --to names", 0, "", convert,
     "  spill convert orders.csv -o orders.parquet --types auto\n"
     "  spill convert trips.parquet --to csv --partition-by day -o days\n"},
    {0},
};

/* Lines that have no columns go as they are into a file of any text format but JSON. */
static spill_write_options for_text(spill_write_options write, const verb_arguments *arguments)
{
    spill_write_format named = sp_write_format(arguments->output, &write);
    if (write.format != SPILL_WRITE_BY_NAME || named == SPILL_WRITE_PARQUET)
        return write;
    if (named == SPILL_WRITE_JSON || (named == SPILL_WRITE_JSON_LINES && !arguments->has_format))
        refuse("plain lines cannot be written to %s; if they are JSON or CSV, say so with --format",
               arguments->output);
    write.format = named != SPILL_WRITE_BY_NAME ? SPILL_WRITE_TEXT : named;
    return write;
}

void run_plan(spill_ctx *ctx, const verb *it, verb_arguments arguments,
              const char *(*explain)(spill_ds *ds))
{
    arguments.needs_fields = arguments.by_count + arguments.aggregate_count > 0;
    arguments.has_order = it->plan == sort;
    verb_result result = {0};
    it->plan(ctx, &arguments, &result);
    spill_write_options write =
        result.is_text ? for_text(arguments.write, &arguments) : arguments.write;
    if (sp_write_format(arguments.output, &write) == SPILL_WRITE_BY_NAME) {
        write.format = result.format;
        write.separator = result.separator;
    }
    ctx->last_action = result.records;
    if (explain != NULL)
        fputs(explain(result.records), stdout);
    else
        spill_write_with(result.records, arguments.output, &write);
}
