/* Jobs that are interrupted and run again: they keep their finished work, and end right. */
#include <pthread.h>

#include "tests/checkpoint/jobs.h"

enum { LINES = 1200 };

static void jobs_that_die_again_and_again_end_right(void **state)
{
    (void)state;
    uint64_t seed = 1;
    write_inputs(LINES);
    for (size_t nth = 0; nth < SP_LENGTH(all_jobs); nth++) {
        uint64_t answer = plain_answer(all_jobs[nth]);
        attempt it = resumable(all_jobs[nth]);
        int calls = run_until(&it, INT_MAX);
        for (int round = 0; round < 4; round++) {
            start_afresh();
            it.tuning.table_bytes = round % 3 == 0 ? 0 : 1024;
            it.tuning.commit_each_piece = round % 4 != 3;
            for (int deaths = 0; deaths < 3 && access("output", F_OK) != 0; deaths++) {
                run_until(&it, 1 + (int)random_below(&seed, (uint64_t)calls * 2 / 3));
                if (round % 2 == 1)
                    vary(&it, &seed);
            }
            if (access("output", F_OK) == 0)
                assert_true(output_digest(is_ordered(it.job)) == answer);
            else
                assert_finishes(&it, answer);
        }
    }
}

static void each_phase_goes_on_where_it_stopped(void **state)
{
    (void)state;
    write_inputs(LINES);
    uint64_t answer = plain_answer(sorting);
    attempt it = resumable(sorting);
    it.options.threads = 1;
    int calls = run_until(&it, INT_MAX);
    assert_int_equal(count_entries("kept/progress"), 0);

    start_afresh();
    run_until(&it, calls / 4);
    int parsed = parsed_lines;
    it.options = (spill_options){64 * SPILL_MIB, .threads = 3, .resume_dir = "kept/progress"};
    assert_finishes(&it, answer);
    assert_contains(it.notices, "of 12 pieces of the sorted runs of sort");
    assert_in_range(parsed + parsed_lines, LINES, LINES + 101);
    assert_in_range(parsed, 200, LINES - 200);

    start_afresh();
    it.options.threads = 1;
    run_until(&it, calls * 4 / 5);
    assert_finishes(&it, answer);
    assert_contains(it.notices, "reusing the sorted runs of sort\nreusing ");
    assert_contains(it.notices, " pieces of the output of sort");
    assert_int_equal(parsed_lines, 0);
    assert_int_equal(count_entries("kept/progress"), 0);
    assert_int_equal(count_entries("."), 4);
}

static void what_a_filter_has_caught_is_kept(void **state)
{
    (void)state;
    write_inputs(LINES);
    uint64_t answer = plain_answer(filtering);
    attempt it = resumable(filtering);
    it.options.threads = 1;
    it.tuning.table_bytes = 4096;
    int calls = run_until(&it, INT_MAX);
    start_afresh();
    run_until(&it, calls * 3 / 5);
    assert_finishes(&it, answer);
    assert_contains(it.notices, "the filtered shuffle of subtract");
    assert_in_range(parsed_lines, 0, LINES * 2 / 3);
}

static void fail_at_the_end(spill_ctx *ctx)
{
    saving(ctx);
    spill_count(spill_text_file(ctx, "late"), &(uint64_t){0});
}

static void finished_actions_and_saves_are_not_repeated(void **state)
{
    (void)state;
    write_inputs(LINES);
    uint64_t answer = plain_answer(saving);
    attempt it = resumable(fail_at_the_end);
    assert_int_equal(try_job(&it), SPILL_ERR_IO);
    write_text("kept/text/part-00001", "edited\n");
    try_job(&it);
    assert_contains(it.error.message, "cannot save to kept/text");

    remove_tree("kept/text");
    write_text("late", "");
    assert_finishes(&it, answer);
    assert_contains(it.notices, "reusing the result of an action on distinct");
    assert_contains(it.notices, "reusing kept/objects, which an earlier run wrote");
    assert_int_equal(parsed_lines, 0);
}

static void a_shuffle_that_feeds_a_checkpoint_lasts_until_that_is_complete(void **state)
{
    (void)state;
    write_inputs(LINES);
    uint64_t answer = plain_answer(checkpointing);
    attempt it = {checkpointing, {.threads = 1}, .tuning = {.commit_each_piece = true}};
    int calls = run_until(&it, INT_MAX);
    start_afresh();
    run_until(&it, calls * 2 / 3);
    assert_int_equal(count_entries("kept/checkpoints"), 2);
    assert_finishes(&it, answer);
    assert_int_equal(parsed_lines, 0);
    assert_int_equal(count_entries("kept/checkpoints"), 1);
}

static void what_depends_on_a_shuffles_order_is_reused(void **state)
{
    (void)state;
    write_inputs(LINES);
    uint64_t answer = plain_answer(numbering);
    attempt it = {numbering, .options = {.threads = 1}};
    assert_finishes(&it, answer);
    it.options = (spill_options){4 * SPILL_MIB, .threads = 3};
    assert_finishes(&it, answer);
    assert_int_equal(parsed_lines, LINES / 2); /* for the half that has no checkpoint */
}

static void accumulators_count_what_a_checkpoint_spares(void **state)
{
    (void)state;
    write_inputs(LINES);
    uint64_t answer = plain_answer(accumulating);
    attempt it = {.job = accumulating};
    assert_finishes(&it, answer);
    int parsed = parsed_lines;
    remove_tree("kept/text");
    it.options = (spill_options){4 * SPILL_MIB, .threads = 1};
    assert_finishes(&it, answer);
    assert_int_equal(parsed_lines, parsed - 2 * LINES);
}

static void to_one_key(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_i64(0), spill_field(in, 0));
}

static void shuffling_stored_lists(spill_ctx *ctx)
{
    spill_ds *rows = spill_map(spill_range(ctx, 0, 60000, 1), to_one_key, "(Long, Long)", NULL);
    spill_ds *groups = sorted_by_first(spill_cogroup(rows, spill_take(rows, 1)));
    spill_write(spill_map(groups, count_lists, "(Long, Long)", NULL), "kept/late/output");
}

static void runs_that_point_to_a_stored_list_serve_one_run_only(void **state)
{
    (void)state;
    for (int run = 0; run < 2; run++) {
        spill_ctx *ctx =
            open_with((spill_options){4 * SPILL_MIB, .resume_dir = "progress"}, (sp_tuning){0});
        mkdir("kept", 0700);
        mkdir("kept/late", 0700);
        shuffling_stored_lists(ctx);
        assert_file_holds("kept/late/output", "0\t60000001\n");
        unlink("kept/late/output");
        spill_cancel(ctx);
        spill_close(ctx, NULL);
    }
}

static void *count_distinct(void *count)
{
    spill_ctx *ctx = open_with((spill_options){.resume_dir = "progress"}, (sp_tuning){0});
    spill_ds *rows = spill_checkpoint(spill_distinct(pairs_in(ctx, "left")), NULL);
    spill_count(spill_distinct(sorted_by_first(rows)), count);
    if (spill_close(ctx, NULL) != SPILL_OK)
        *(uint64_t *)count = 0;
    return NULL;
}

static void the_same_job_can_run_several_times_at_once(void **state)
{
    (void)state;
    write_inputs(LINES);
    for (int round = 0; round < 5; round++) {
        pthread_t threads[3];
        uint64_t counts[3];
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, count_distinct, &counts[i]), 0);
        for (size_t i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(counts[i], LINES * 3 / 4);
        remove_tree(".spill");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(jobs_that_die_again_and_again_end_right),
        TEST(each_phase_goes_on_where_it_stopped),
        TEST(what_a_filter_has_caught_is_kept),
        TEST(finished_actions_and_saves_are_not_repeated),
        TEST(a_shuffle_that_feeds_a_checkpoint_lasts_until_that_is_complete),
        TEST(what_depends_on_a_shuffles_order_is_reused),
        TEST(accumulators_count_what_a_checkpoint_spares),
        TEST(runs_that_point_to_a_stored_list_serve_one_run_only),
        TEST(the_same_job_can_run_several_times_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
