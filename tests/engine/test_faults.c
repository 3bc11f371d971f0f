/* Fails each allocation and I/O call of a job in turn. spill_close asserts that no memory is left.
 */
#include <errno.h>
#include <unistd.h>

#include "tests/support/support.h"

typedef struct faults {
    atomic_int countdown;
    bool io_only;
    bool cut_short; /* every transfer, and no call fails */
    atomic_bool fired;
} faults;

static int inject(void *arg, sp_call *call)
{
    faults *it = arg;
    if (it->cut_short) {
        bool is_transfer = call->kind == SP_CALL_READ || call->kind == SP_CALL_WRITE;
        /* The kernel cuts a direct transfer only at a sector. */
        size_t unit = is_transfer && (fcntl(call->fd, F_GETFL) & O_DIRECT) ? 4096 : 1;
        if (is_transfer && call->bytes >= 2 * unit) {
            call->bytes = call->bytes / 2 / unit * unit;
            it->fired = true;
        }
        return 0;
    }
    if ((it->io_only && call->kind == SP_CALL_ALLOC) || --it->countdown != 0)
        return skip_syncs(NULL, call);
    it->fired = true;
    return call->kind == SP_CALL_WRITE ? ENOSPC : EIO;
}

static void to_pair(spill_call *call, const spill_row *in)
{
    SPILL_APPEND(call, 1, spill_i64(1));
    SPILL_EMIT(call, spill_field(in, 0), spill_appended());
}

static void keep_first(spill_call *call, const spill_row *a, const spill_row *b)
{
    (void)b;
    SPILL_EMIT(call, spill_field(a, 0));
}

static void to_key(spill_call *call, const spill_row *in)
{
    if (spill_next(spill_get_list(in, 1)) != NULL)
        SPILL_EMIT(call, spill_field(in, 0));
}

static bool is_short(spill_call *call, const spill_row *in)
{
    (void)call;
    return spill_get_bytes(in, 0).len < 3;
}

static void keyed_job(spill_ctx *ctx)
{
    spill_ds *pairs = spill_map(spill_text_file(ctx, "all"), to_pair, "(String, List[Long])", NULL);
    spill_ds *keys =
        spill_flat_map(spill_reduce_by_key_with(pairs, keep_first, NULL), to_key, "String", NULL);
    spill_ds *kept = spill_checkpoint(spill_filter(keys, is_short, NULL), "kept");
    spill_write(spill_top(spill_count_by_value(kept), 0, 2), "output");
}

static void subtracting_job(spill_ctx *ctx)
{
    spill_ds *all = spill_persist(spill_text_file(ctx, "all"));
    spill_ds *extra =
        spill_parallelize(ctx, "String", SPILL_VALUES(spill_cstr("x"), spill_cstr("7")), 1);
    spill_ds *left = spill_take(
        spill_subtract(spill_top(spill_subtract(extra, all), 0, 5), spill_take(all, 1)), 9);
    spill_save_as_text_file(left, "saved");
    spill_first(all);
    spill_write(spill_count_by_value(spill_text_file(ctx, "saved/part-00000")), "output");
}

static void large_output_job(spill_ctx *ctx)
{
    spill_write(spill_range(ctx, 0, 60000, 1), "large");
    spill_write(spill_top(spill_text_file(ctx, "large"), 0, 2), "output");
}

static spill_status attempt(void (*job)(spill_ctx *), bool uring, faults *it)
{
    write_text("output", "old\n");
    remove_tree("saved");
    size_t descriptors = open_descriptors();
    spill_ctx *ctx = open_with(
        (spill_options){
            .memory_bytes = 4 * SPILL_MIB, .threads = 2, .direct_io = uring, .no_io_uring = !uring},
        (sp_tuning){.fault = it != NULL ? inject : skip_syncs,
                    .fault_arg = it,
                    .table_bytes = 512,
                    .always_spill = true});
    job(ctx);
    spill_error err;
    spill_status status = spill_close(ctx, &err);
    assert_int_equal(open_descriptors(), descriptors);
    if (status != SPILL_OK)
        assert_contains(err.message, status == SPILL_ERR_MEMORY ? "memory"
                                     : strstr(err.message, "space left") != NULL
                                         ? "cannot write"
                                         : "Input/output error");
    return status;
}

static void sweep(void (*job)(spill_ctx *), const char *expected, bool uring)
{
    FILE *file = fopen("all", "w");
    for (int i = 0; i < 300; i++)
        fprintf(file, "%d\n", i * 7 % 200);
    fclose(file);

    faults cut = {.cut_short = true};
    assert_int_equal(attempt(job, uring, &cut), SPILL_OK);
    assert_file_holds("output", expected);
    assert_true(cut.fired);

    for (int nth = 1; nth < 20000; nth++) {
        remove_tree(".spill");
        faults it = {.countdown = nth, .io_only = uring};
        spill_status status = attempt(job, uring, &it);
        /* Only syncing the folder comes after the rename. A fault past what take needs is no error.
         */
        char *output = read_text("output");
        if (status == SPILL_OK || strcmp(output, "old\n") != 0)
            assert_string_equal(output, expected);
        free(output);
        assert_int_equal(access(".saved.partial", F_OK), -1);
        if (!it.fired) {
            assert_int_equal(status, SPILL_OK);
            assert_true(nth > 20);
            return;
        }
        if (access(".spill", F_OK) == 0) {
            assert_int_equal(attempt(job, uring, NULL), SPILL_OK);
            assert_file_holds("output", expected);
        }
    }
    fail_msg("%s", "the sweep never ended");
}

static void a_checkpointed_job_fails_cleanly_and_the_next_run_is_right(void **state)
{
    (void)state;
    sweep(keyed_job, "99\t1\n98\t1\n", false);
    sweep(keyed_job, "99\t1\n98\t1\n", true);
}

static void a_subtracting_job_fails_cleanly(void **state)
{
    (void)state;
    sweep(subtracting_job, "x\t1\n", false);
    sweep(subtracting_job, "x\t1\n", true);
}

static void writing_a_large_result_fails_cleanly(void **state)
{
    (void)state;
    sweep(large_output_job, "9999\n9998\n", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_checkpointed_job_fails_cleanly_and_the_next_run_is_right),
        TEST(a_subtracting_job_fails_cleanly),
        TEST(writing_a_large_result_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
