/* The operations that see partitions and positions, against a plain model. */
#include <math.h>

#include "tests/support/support.h"

enum { ROUNDS = 300, ROWS_MAX = 6000, PARTITIONS_MAX = 64, MODULUS = 1000003 };

typedef struct model {
    size_t partitions;
    size_t starts[PARTITIONS_MAX + 1];
    int64_t rows[ROWS_MAX];
} model;

static size_t size_of(const model *it)
{
    return it->starts[it->partitions];
}

static void open_partition(model *it)
{
    it->partitions++;
    it->starts[it->partitions] = it->starts[it->partitions - 1];
}

static void add(model *it, int64_t row)
{
    it->rows[it->starts[it->partitions]++] = row;
}

static int64_t blend(int64_t a, int64_t b)
{
    return (a * 31 + b) % MODULUS;
}

static void blend_pair(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_i64(blend(spill_get_i64(in, 0), spill_get_i64(in, 1))));
}

static spill_ds *blended(spill_ds *pairs)
{
    return spill_map(pairs, blend_pair, "Long", NULL);
}

static bool is_kept(spill_call *call, const spill_row *in)
{
    (void)call;
    return spill_get_i64(in, 0) % 3 != 0;
}

static void flatten(spill_call *call, const spill_row *in)
{
    spill_cursor *items = spill_get_list(in, 0);
    for (const spill_row *item; (item = spill_next(items)) != NULL;)
        SPILL_EMIT(call, spill_field(item, 0));
}

static spill_ds *numbers(spill_ctx *ctx, int64_t count, size_t partitions)
{
    return spill_with_partitions(spill_range(ctx, 0, count, 1), partitions);
}

static void deal(const model *from, size_t partitions, model *to)
{
    memcpy(to->rows, from->rows, sizeof to->rows);
    to->partitions = partitions;
    for (size_t i = 0; i <= partitions; i++)
        to->starts[i] = i * size_of(from) / partitions;
}

static spill_ds *source(spill_ctx *ctx, uint64_t *seed, size_t rows_max, model *to)
{
    static model all;
    all = (model){.partitions = 1};
    *to = (model){0};
    size_t partitions = random_below(seed, 6);
    if (partitions == 0)
        return spill_empty(ctx, "Long");
    for (size_t count = random_below(seed, rows_max); size_of(&all) < count;)
        add(&all, (int64_t)size_of(&all));
    deal(&all, partitions, to);
    return numbers(ctx, (int64_t)size_of(&all), partitions);
}

typedef enum row_step { FILTER, INDEX, UNIQUE_ID, PARTITION, ZIP, GLOM, ROW_STEPS } row_step;

static spill_ds *by_row(spill_ds *ds, row_step step, const model *from, model *to)
{
    for (size_t p = 0; p < from->partitions; p++) {
        open_partition(to);
        for (size_t i = from->starts[p]; i < from->starts[p + 1]; i++) {
            int64_t row = from->rows[i];
            size_t other[ROW_STEPS] = {[INDEX] = i,
                                       [UNIQUE_ID] = (i - from->starts[p]) * from->partitions + p,
                                       [PARTITION] = p,
                                       [ZIP] = (size_t)row};
            if (step != FILTER || row % 3 != 0)
                add(to, step == FILTER || step == GLOM ? row : blend(row, (int64_t)other[step]));
        }
    }
    if (step == FILTER)
        return spill_filter(ds, is_kept, NULL);
    if (step == GLOM || step == ZIP) {
        spill_ds *same = spill_flat_map(spill_glom(ds), flatten, "Long", NULL);
        return step == GLOM ? same : blended(spill_zip(same, ds));
    }
    return blended(step == INDEX       ? spill_zip_with_index(ds)
                   : step == UNIQUE_ID ? spill_zip_with_unique_id(ds)
                                       : spill_zip_with_partition(ds));
}

static void multiply(const model *a, const model *b, model *to)
{
    for (size_t p = 0; p < a->partitions * b->partitions; p++) {
        const size_t *outer = &a->starts[p / b->partitions];
        const size_t *inner = &b->starts[p % b->partitions];
        open_partition(to);
        for (size_t i = outer[0]; i < outer[1]; i++) {
            for (size_t j = inner[0]; j < inner[1]; j++)
                add(to, blend(a->rows[i], b->rows[j]));
        }
    }
}

static spill_ds *random_step(spill_ctx *ctx, spill_ds *ds, uint64_t *seed, const model *from,
                             model *to)
{
    static model other;
    *to = (model){0};
    size_t wanted = 1 + random_below(seed, 9);
    uint64_t choice = random_below(seed, ROW_STEPS + 6);
    if (choice < ROW_STEPS)
        return by_row(ds, (row_step)choice, from, to);
    if (choice == ROW_STEPS) {
        deal(from, wanted, to);
        return spill_repartition(ds, wanted);
    }
    if (choice <= ROW_STEPS + 2 && from->partitions * 5 <= PARTITIONS_MAX) {
        spill_ds *second = source(ctx, seed, ROWS_MAX / sp_max(size_of(from), 20), &other);
        bool swap = choice == ROW_STEPS + 1;
        multiply(swap ? &other : from, swap ? from : &other, to);
        return blended(swap ? spill_cartesian(second, ds) : spill_cartesian(ds, second));
    }
    *to = *from;
    if (choice == ROW_STEPS + 3)
        return wanted % 2 == 0 ? spill_persist(ds) : spill_local_checkpoint(ds);
    if (choice == ROW_STEPS + 4)
        return spill_union(spill_empty(ctx, "Long"), ds);
    to->partitions = sp_min(wanted, from->partitions);
    for (size_t i = 1; i <= to->partitions; i++)
        to->starts[i] = from->starts[i * from->partitions / to->partitions];
    return spill_coalesce(ds, wanted);
}

static void assert_matches(spill_ds *ds, const model *expected)
{
    spill_cursor *lists = spill_scan(spill_glom(ds));
    for (size_t p = 0; p < expected->partitions; p++) {
        const spill_row *list = spill_next(lists);
        assert_non_null(list);
        spill_cursor *items = spill_get_list(list, 0);
        for (size_t i = expected->starts[p]; i < expected->starts[p + 1]; i++) {
            const spill_row *item = spill_next(items);
            assert_non_null(item);
            assert_int_equal(spill_get_i64(item, 0), expected->rows[i]);
        }
        assert_null(spill_next(items));
    }
    assert_null(spill_next(lists));
    assert_int_equal(count_of(ds), size_of(expected));
}

static void random_pipelines_agree_with_the_model(void **state)
{
    (void)state;
    static model models[2];
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t seed = round;
        spill_ctx *ctx = open_with(
            (spill_options){.memory_bytes = (round % 2 == 0 ? 4 : 16) * SPILL_MIB,
                            .threads = 1 + (unsigned)(round % 8)},
            (sp_tuning){.piece_bytes = round % 5 == 0 ? 0 : 200 + random_below(&seed, 20000),
                        .always_spill = round % 3 == 0});
        spill_ds *ds = source(ctx, &seed, round % 4 < 2 ? 60 : ROWS_MAX, &models[0]);
        size_t steps = 1 + random_below(&seed, 7);
        for (size_t i = 0; i < steps; i++)
            ds = random_step(ctx, ds, &seed, &models[i % 2], &models[1 - i % 2]);
        assert_matches(ds, &models[steps % 2]);
        close_ok(ctx);
    }
}

static void every_operation_copes_with_no_partitions(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *none = spill_empty(ctx, "Long");
    spill_ds *some = numbers(ctx, 3, 2);
    spill_ds *hollow[] = {spill_distinct(none),
                          spill_count_by_value(none),
                          spill_subtract(none, some),
                          spill_top(none, 0, 3),
                          spill_take(none, 3),
                          spill_checkpoint(spill_union(none, none), NULL),
                          spill_checkpoint(spill_with_partitions(spill_distinct(none), 3), NULL),
                          spill_persist(spill_sample(none, true, 2, 1)),
                          spill_take_sample(none, true, 5, 1),
                          spill_zip(none, none)};
    for (size_t i = 0; i < SP_LENGTH(hollow); i++) {
        assert_int_equal(count_of(hollow[i]), 0);
        assert_null(spill_next(spill_scan(hollow[i])));
        assert_writes(hollow[i], "");
    }
    assert_writes_sorted(spill_subtract(some, none), "0\n1\n2\n");
    spill_ds *no_pairs = spill_zip_with_index(none);
    spill_ds *pairs = spill_zip_with_index(some);
    assert_int_equal(count_of(spill_join(no_pairs, pairs, SPILL_JOIN_FULL)), 3);
    assert_int_equal(count_of(spill_join(pairs, no_pairs, SPILL_JOIN_LEFT)), 3);
    assert_int_equal(count_of(spill_glom(spill_join(no_pairs, pairs, SPILL_JOIN_INNER))), 2);
    assert_int_equal(count_of(spill_intersection(some, none)), 0);
    assert_int_equal(spill_save_as_text_file(none, "saved"), SPILL_OK);
    assert_int_equal(count_entries("saved"), 1);
    spill_reduce(none, SPILL_SUM);
    assert_failed(ctx, SPILL_ERR_DATA, "empty collection");
    close_ok(ctx);
}

static void select_rearranges_fields(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *pairs = spill_parallelize(
        ctx, "(String, List[Long])",
        SPILL_VALUES(spill_cstr("a"), spill_list(SPILL_VALUES(spill_i64(1), spill_i64(2)))), 1);
    assert_writes(spill_select(pairs, "(List[Long], (String, String))", (size_t[]){1, 0, 0}, 3),
                  "List(1, 2)\ta\ta\n");
    assert_int_equal(count_of(spill_select(pairs, "Unit", NULL, 0)), 1);
    spill_select(pairs, "Long", (size_t[]){0}, 1);
    assert_failed(ctx, SPILL_ERR_USAGE, "is not a Long");
    spill_select(pairs, "String", (size_t[]){2}, 1);
    assert_failed(ctx, SPILL_ERR_USAGE, "has no field 2");
    spill_select(pairs, "String", NULL, 0);
    assert_failed(ctx, SPILL_ERR_USAGE, "but was given 0");
    close_ok(ctx);
}

static void a_partition_larger_than_memory_is_one_list(void **state)
{
    (void)state;
    for (unsigned threads = 1; threads <= 2; threads++) {
        spill_ctx *ctx = open_with(
            (spill_options){.memory_bytes = 4 * SPILL_MIB, .threads = threads}, (sp_tuning){0});
        spill_ds *cached = spill_persist(numbers(ctx, 1000000, 1));
        spill_ds *lists = spill_glom(cached);
        assert_int_equal(count_of(cached), 1000000);
        const spill_row *list = spill_first(lists);
        spill_unpersist(cached);
        spill_ds *again = spill_flat_map(lists, flatten, "Long", NULL);
        assert_int_equal(spill_get_i64(spill_reduce(again, SPILL_SUM), 0), 499999500000);

        int64_t expected = 0;
        spill_cursor *items = spill_get_list(list, 0);
        for (const spill_row *item; (item = spill_next(items)) != NULL;)
            assert_int_equal(spill_get_i64(item, 0), expected++);
        assert_int_equal(expected, 1000000);
        close_ok(ctx);
    }
}

static void relist(spill_call *call, const spill_row *in)
{
    spill_cursor *items = spill_get_list(in, 0);
    for (const spill_row *item; (item = spill_next(items)) != NULL;)
        SPILL_APPEND(call, 0, spill_field(item, 0));
    SPILL_EMIT(call, spill_appended());
}

static void lists_that_nothing_keeps_are_freed(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    size_t held_bytes = sp_scratch_held_bytes(ctx->scratch);
    for (size_t partitions = 1; partitions < 5; partitions++) {
        spill_ds *lists = spill_zip_with_partition(spill_glom(numbers(ctx, 200000, partitions)));
        assert_int_equal(count_of(spill_flat_map(lists, flatten, "Long", NULL)), 200000);
        lists = spill_map(spill_union(lists, lists), relist, "List[Long]", NULL);
        assert_int_equal(count_of(spill_flat_map(lists, flatten, "Long", NULL)), 400000);
        assert_int_equal(sp_scratch_held_bytes(ctx->scratch), held_bytes);
    }
    close_ok(ctx);
}

static void long_chains_of_whole_partitions_fit_the_budget(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 8 * SPILL_MIB}, (sp_tuning){0});
    spill_ds *ds = numbers(ctx, 20000, 3);
    for (int i = 0; i < 100; i++)
        ds = spill_flat_map(spill_glom(ds), flatten, "Long", NULL);
    assert_int_equal(spill_get_i64(spill_reduce(ds, SPILL_SUM), 0), 199990000);
    close_ok(ctx);
}

static void large_records_can_be_repeated(void **state)
{
    (void)state;
    static char text[200 << 10];
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
    spill_ds *one =
        spill_parallelize(ctx, "String", SPILL_VALUES(spill_bytes(text, sizeof text)), 1);
    assert_int_equal(count_of(spill_persist(spill_cartesian(one, numbers(ctx, 100, 1)))), 100);
    assert_int_equal(count_of(spill_persist(spill_cartesian(numbers(ctx, 100, 1), one))), 100);
    assert_int_equal(count_of(spill_take_sample(one, true, 30, 1)), 30);
    close_ok(ctx);
}

static void positions_in_a_shuffle_stay_fixed(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){0}, (sp_tuning){.piece_bytes = 4096});
    spill_ds *shuffled = spill_distinct(numbers(ctx, 30000, 5));
    spill_ds *indexed = spill_persist(spill_zip_with_index(shuffled));
    spill_ds *parts[2];
    spill_random_split(shuffled, (double[]){1, 1}, 2, 7, parts);
    spill_first(indexed);
    spill_persist(parts[0]);
    uint64_t first_count = count_of(parts[0]);
    spill_unpersist(shuffled);
    assert_int_equal(count_of(spill_distinct(spill_union(parts[0], parts[1]))), 30000);
    assert_int_equal(first_count + count_of(parts[1]), 30000);
    assert_int_equal(count_of(spill_subtract(indexed, spill_zip_with_index(shuffled))), 0);
    assert_contains(spill_explain(spill_checkpoint(parts[1], NULL)), "not stored yet");
    close_ok(ctx);
}

static char *sampled(unsigned threads, size_t memory_bytes, uint64_t seed)
{
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = memory_bytes, .threads = threads},
                               (sp_tuning){0});
    spill_ds *kept = spill_filter(numbers(ctx, 400000, 2), is_kept, NULL);
    spill_ds *samples =
        spill_union(spill_sample(kept, false, 0.01, seed), spill_sample(kept, true, 0.01, seed));
    samples = spill_union(samples, spill_take_sample(kept, false, 50, seed));
    spill_write(spill_union(samples, spill_take_sample(kept, true, 50, seed)), "sampled");
    close_ok(ctx);
    return read_text("sampled");
}

static void samples_depend_on_the_seed_and_not_on_threads_or_memory(void **state)
{
    (void)state;
    char *texts[] = {sampled(1, 4 * SPILL_MIB, 7), sampled(8, 64 * SPILL_MIB, 7),
                     sampled(1, 4 * SPILL_MIB, 8)};
    assert_true(strcmp(texts[0], texts[1]) == 0);
    assert_true(strcmp(texts[0], texts[2]) != 0);
    for (size_t i = 0; i < SP_LENGTH(texts); i++)
        free(texts[i]);
}

static void assert_about(uint64_t count, double mean)
{
    assert_true(fabs((double)count - mean) <= 5 * sqrt(mean));
}

static void samples_have_the_right_sizes(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *many = numbers(ctx, 100000, 4);
    spill_ds *few = numbers(ctx, 5, 2);
    assert_int_equal(count_of(spill_sample(many, false, 1, 1)), 100000);
    assert_int_equal(count_of(spill_sample(many, true, 0, 1)), 0);
    assert_about(count_of(spill_sample(many, false, 0.1, 1)), 10000);
    assert_about(count_of(spill_sample(many, true, 2, 1)), 200000);
    assert_about(count_of(spill_distinct(spill_sample(many, true, 1, 1))), 100000 * (1 - exp(-1)));
    assert_about(count_of(spill_sample(few, true, 20000, 1)), 100000);
    assert_writes_sorted(spill_take_sample(few, false, 50, 1), "0\n1\n2\n3\n4\n");
    assert_int_equal(count_of(spill_distinct(spill_take_sample(many, false, 25, 1))), 25);

    spill_cursor *tally = spill_scan(spill_count_by_value(spill_take_sample(few, true, 50000, 1)));
    uint64_t total = 0;
    for (const spill_row *row; (row = spill_next(tally)) != NULL;
         total += (uint64_t)spill_get_i64(row, 1))
        assert_about((uint64_t)spill_get_i64(row, 1), 10000);
    assert_int_equal(total, 50000);

    spill_ds *parts[3];
    spill_random_split(many, (double[]){3, 0, 1}, 3, 11, parts);
    assert_about(count_of(parts[0]), 75000);
    assert_int_equal(count_of(parts[1]), 0);
    assert_int_equal(count_of(parts[0]) + count_of(parts[2]), 100000);
    close_ok(ctx);
}

static void wrong_arguments_are_refused(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *ds = numbers(ctx, 6, 2);
    spill_coalesce(ds, 0);
    assert_failed(ctx, SPILL_ERR_USAGE, "coalesce");
    spill_repartition(ds, 0);
    assert_failed(ctx, SPILL_ERR_USAGE, "repartition");
    static const double fractions[] = {-0.1, 1.5, NAN};
    for (size_t i = 0; i < SP_LENGTH(fractions); i++) {
        spill_sample(ds, false, fractions[i], 1);
        assert_failed(ctx, SPILL_ERR_USAGE, "fraction");
    }
    spill_take_sample(ds, false, (uint64_t)-1, 1);
    assert_failed(ctx, SPILL_ERR_USAGE, "take_sample");
    spill_ds *parts[2];
    spill_random_split(ds, (double[]){0, 0}, 2, 1, parts);
    assert_failed(ctx, SPILL_ERR_USAGE, "random_split");

    spill_ds *more_partitions = spill_zip(ds, numbers(ctx, 6, 3));
    spill_ds *more_rows = spill_zip(ds, numbers(ctx, 7, 2));
    assert_int_equal(spill_check(ctx, NULL), SPILL_OK);
    spill_first(more_partitions);
    assert_failed(ctx, SPILL_ERR_USAGE, "unequal numbers of partitions: 2 and 3");
    spill_first(more_rows);
    assert_failed(ctx, SPILL_ERR_DATA, "3 and 4 in partition 1");
    close_ok(ctx);
}

static bool tally_row(spill_call *call, const spill_row *in)
{
    spill_accumulate(call, spill_opaque(call), spill_i64(spill_get_i64(in, 0)));
    return true;
}

static void accumulators_count_each_run_of_a_callback(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){0}, (sp_tuning){.piece_bytes = 512});
    spill_accumulator *total = spill_accumulator_new(ctx, spill_i64(5));
    spill_ds *ds =
        spill_filter(numbers(ctx, 10000, 4), tally_row, &(spill_fn_options){.opaque = total});
    count_of(spill_zip(spill_zip_with_index(ds), ds));
    assert_int_equal(spill_accumulated(total).as.i64, 49995005);
    spill_accumulator_reset(total);
    spill_local_checkpoint(ds);
    spill_first(ds);
    count_of(ds);
    assert_true(spill_is_checkpointed(ds));
    assert_int_equal(spill_accumulated(total).as.i64, 49995005);

    spill_accumulate(NULL, total, spill_i64(INT64_MAX));
    assert_failed(ctx, SPILL_ERR_DATA, "overflows");
    spill_accumulate(NULL, total, spill_f64(1));
    assert_failed(ctx, SPILL_ERR_USAGE, "only Longs");
    spill_accumulator *share = spill_accumulator_new(ctx, spill_f64(0.5));
    spill_accumulate(NULL, share, spill_f64(0.25));
    assert_true(spill_accumulated(share).as.f64 == 0.75);
    close_ok(ctx);
}

static void a_checkpoint_goes_where_it_was_marked_to(void **state)
{
    (void)state;
    for (int run = 0; run < 2; run++) {
        spill_ctx *ctx = open_plain();
        spill_ds *local = spill_local_checkpoint(numbers(ctx, 9, 3));
        spill_set_checkpoint_dir(ctx, "here");
        spill_ds *kept = spill_checkpoint(spill_glom(spill_repartition(local, 2)), NULL);
        spill_set_checkpoint_dir(ctx, "there");
        assert_writes(kept, "List(0, 1, 2, 3)\nList(4, 5, 6, 7, 8)\n");
        assert_int_equal(spill_checkpoint_reused(kept), run == 1);
        close_ok(ctx);
    }
    assert_int_equal(count_entries("here"), 1);
    assert_int_equal(count_entries("there") + count_entries(".spill"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_pipelines_agree_with_the_model),
        TEST(every_operation_copes_with_no_partitions),
        TEST(select_rearranges_fields),
        TEST(a_partition_larger_than_memory_is_one_list),
        TEST(lists_that_nothing_keeps_are_freed),
        TEST(long_chains_of_whole_partitions_fit_the_budget),
        TEST(large_records_can_be_repeated),
        TEST(positions_in_a_shuffle_stay_fixed),
        TEST(samples_depend_on_the_seed_and_not_on_threads_or_memory),
        TEST(samples_have_the_right_sizes),
        TEST(wrong_arguments_are_refused),
        TEST(accumulators_count_each_run_of_a_callback),
        TEST(a_checkpoint_goes_where_it_was_marked_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
