/* spill_pipe, which passes each partition through another program. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"

#define PIPE(ds, ...) spill_pipe(ds, (const char *[]){__VA_ARGS__, NULL})

static void close_without_children(spill_ctx *ctx)
{
    close_ok(ctx);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

static void each_partition_has_its_own_process(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *two = spill_range(ctx, 1, 3, 1);
    assert_writes(PIPE(spill_with_partitions(two, 4), "wc", "-l"), "0\n1\n0\n1\n");
    assert_writes(PIPE(spill_zip_with_index(two), "cat"), "(1,0)\n(2,1)\n");
    assert_writes(PIPE(spill_coalesce(two, 1), "echo", "$HOME", "|", "cat"), "$HOME | cat\n");
    assert_writes(PIPE(two, "printf", "a\\r\\nb\\rc"), "a\nb\nc\na\nb\nc\n");
    assert_writes(PIPE(spill_empty(ctx, "Long"), "echo"), "");
    close_without_children(ctx);
}

static void large_input_and_output_do_not_deadlock(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
    spill_ds *numbers = spill_range(ctx, 0, 500000, 1);
    spill_write(numbers, "expected");
    char *expected = read_text("expected");
    assert_writes(PIPE(PIPE(numbers, "cat"), "cat"), expected);
    free(expected);
    assert_int_equal(count_of(PIPE(numbers, "sh", "-c", "seq 300000; cat")), 1100000);
    assert_int_equal(count_of(PIPE(spill_glom(numbers), "tr", ",", "\\n")), 500000);
    assert_int_equal(count_of(PIPE(numbers, "sh", "-c", "exec cat >/dev/null")), 0);
    spill_first(PIPE(spill_glom(numbers), "cat"));
    assert_failed(ctx, SPILL_ERR_DATA, "cat wrote a line longer than");
    close_without_children(ctx);
}

static void either_side_may_stop_early(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    assert_writes(PIPE(spill_range(ctx, 0, 2000000000000, 1), "head", "-n", "1"),
                  "0\n1000000000000\n");
    assert_writes(spill_take(PIPE(spill_range(ctx, 0, 2, 1), "yes"), 2), "y\ny\n");
    close_without_children(ctx);
    struct sigaction action;
    sigaction(SIGPIPE, NULL, &action);
    assert_true(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
}

static void chains_need_few_descriptors(void **state)
{
    (void)state;
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, before.rlim_max});
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 64 * SPILL_MIB, .threads = 8},
                               (sp_tuning){.always_spill = true});
    spill_write(spill_range(ctx, 0, 400000, 1), "numbers");
    spill_ds *ds = spill_with_partitions(spill_text_file(ctx, "numbers"), 16);
    for (int i = 0; i < 4; i++)
        ds = PIPE(ds, "cat");
    assert_int_equal(count_of(spill_distinct(ds)), 400000);
    close_without_children(ctx);
    setrlimit(RLIMIT_NOFILE, &before);
}

static void a_failing_program_fails_the_action(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *two = spill_range(ctx, 1, 3, 1);
    spill_write(PIPE(two, "false"), "written");
    assert_failed(ctx, SPILL_ERR_IO, "pipe: false exited with status 1");
    spill_write(PIPE(two, "./absent"), "written");
    assert_failed(ctx, SPILL_ERR_IO, "pipe: cannot run ./absent: No such file");
    spill_write(PIPE(two, "sh", "-c", "kill $$"), "written");
    assert_failed(ctx, SPILL_ERR_IO, "sh was ended by signal 15");
    spill_pipe(two, (const char *[]){NULL});
    assert_failed(ctx, SPILL_ERR_USAGE, "no program");
    assert_contains(spill_explain(spill_checkpoint(PIPE(two, "cat"), NULL)), "for this run only");
    close_without_children(ctx);
}

static void cancel_once_started(const spill_stage *stage, void *arg)
{
    (void)stage;
    if (remove("started") == 0)
        spill_cancel(*(spill_ctx **)arg);
}

static void cancelling_ends_the_child(void **state)
{
    (void)state;
    static const char *const scripts[] = {": >started; exec sleep 1000",
                                          ": >started; exec sleep 1000 <&- >&-"};
    spill_ctx *ctx;
    ctx = open_with((spill_options){.on_stage = cancel_once_started, .on_stage_arg = &ctx},
                    (sp_tuning){0});
    for (size_t i = 0; i < SP_LENGTH(scripts); i++) {
        spill_write(PIPE(spill_range(ctx, 0, 1000000, 1), "sh", "-c", scripts[i]), "written");
        assert_failed(ctx, SPILL_ERR_CANCELLED, "");
    }
    close_without_children(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_partition_has_its_own_process), TEST(large_input_and_output_do_not_deadlock),
        TEST(either_side_may_stop_early),         TEST(chains_need_few_descriptors),
        TEST(a_failing_program_fails_the_action), TEST(cancelling_ends_the_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
