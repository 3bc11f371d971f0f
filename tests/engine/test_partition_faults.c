/* Fails each allocation and I/O call in turn, in jobs on partitions, paths and programs. */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"

static spill_ds *positions_job(spill_ctx *ctx)
{
    spill_ds *lines = spill_repartition(spill_distinct(spill_text_file(ctx, "{in,out}/*,in")), 2);
    spill_ds *ids = spill_zip_with_unique_id(spill_coalesce(lines, 1));
    spill_ds *pairs = spill_zip(spill_zip_with_index(lines), spill_sample(lines, false, 1, 1));
    spill_ds *files = spill_take_sample(spill_whole_text_files(ctx, "in"), true, 2, 1);
    return spill_cartesian(spill_cartesian(spill_local_checkpoint(pairs), ids), files);
}

static spill_ds *lists_job(spill_ctx *ctx)
{
    spill_ds *numbers = spill_range(ctx, 0, 30000, 1);
    spill_save_as_object_file(
        spill_union(spill_glom(numbers), spill_glom(spill_coalesce(numbers, 1))), "saved");
    spill_ds *lists = spill_coalesce(spill_object_file(ctx, "saved", "List[Long]"), 1);
    spill_explain_dot(lists);
    spill_debug_string(lists);
    return spill_pipe(lists, (const char *[]){"wc", "-l", NULL});
}

static void sweep(spill_ds *(*job)(spill_ctx *), uint64_t expected)
{
    mkdir("in", 0777);
    write_text("in/a", "1\n2\n");
    write_text("in/b", "2\n3\n");
    size_t descriptors = open_descriptors();
    for (int nth = 1; nth < 20000; nth++) {
        remove_tree("saved");
        atomic_int countdown = nth;
        spill_ctx *ctx = open_with(
            (spill_options){.memory_bytes = 4 * SPILL_MIB, .threads = 2, .no_io_uring = true},
            (sp_tuning){.fault = fail_nth_call, .fault_arg = &countdown, .always_spill = true});
        uint64_t count;
        spill_count(job(ctx), &count);
        spill_error err;
        spill_status status = spill_close(ctx, &err);

        assert_int_equal(open_descriptors(), descriptors);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
        assert_int_equal(access(".saved.partial", F_OK), -1);
        if (status == SPILL_OK)
            assert_int_equal(count, expected);
        else
            assert_contains(err.message, status == SPILL_ERR_MEMORY ? "memory" : "Input/output");
        if (countdown > 0) {
            assert_int_equal(status, SPILL_OK);
            assert_true(nth > 100);
            return;
        }
    }
    fail_msg("%s", "the sweep never ended");
}

static void a_job_on_positions_fails_cleanly(void **state)
{
    (void)state;
    sweep(positions_job, 3 * 3 * 2);
}

static void a_job_on_lists_and_programs_fails_cleanly(void **state)
{
    (void)state;
    sweep(lists_job, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_job_on_positions_fails_cleanly),
        TEST(a_job_on_lists_and_programs_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
