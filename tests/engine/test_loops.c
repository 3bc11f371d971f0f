/* Iterative jobs stay flat, by the engine's own accounts, and what they free is never missed. */

#include "engine/resume/progress.h"
#include "script/script.h"
#include "tests/checkpoint/jobs.h"

enum { SLACK_BYTES = 16 << 10, SLACK_DATASETS = 10 };

/* The most that a loop's stages have seen at their ends, in the job's first 200 datasets and after
 * them. */
typedef struct gauge {
    spill_ctx *ctx;
    size_t used_bytes[2];
    size_t datasets[2];
    size_t journals[2];
} gauge;

static void measure(const spill_stage *stage, void *arg)
{
    gauge *it = arg;
    const spill_ctx *ctx = it->ctx;
    bool late = ctx->next_id > 200;
    size_t journals = 0;
    for (const sp_journal *journal = ctx->journals; journal != NULL; journal = journal->next)
        journals++;
    if (!stage->finished || strcmp(stage->name, "write") == 0)
        return;
    it->used_bytes[late] = sp_max(it->used_bytes[late], ctx->shared.used_bytes);
    it->datasets[late] = sp_max(it->datasets[late], ctx->dataset_count);
    it->journals[late] = sp_max(it->journals[late], journals);
}

/* Shuffles and caches this small are held in memory, so any that stayed would show there. */
static spill_ctx *open_gauged(gauge *it, const char *resume_dir)
{
    spill_options options = {
        .threads = 1, .resume_dir = resume_dir, .on_stage = measure, .on_stage_arg = it};
    return it->ctx = open_with(options, (sp_tuning){.fault = skip_syncs});
}

static void assert_flat(const gauge *it)
{
    assert_in_range(it->used_bytes[1], 1, it->used_bytes[0] + SLACK_BYTES);
    assert_in_range(it->datasets[1], 1, it->datasets[0] + SLACK_DATASETS);
    assert_in_range(it->journals[1], 0, it->journals[0] + 1);
}

static void try_script(spill_ctx *ctx, const char *code)
{
    sp_script *script =
        sp_script_open(ctx, &(sp_script_options){.printed = stdout, .output = "output"});
    if (script != NULL &&
        sp_script_check(script, "test", spill_cstr(code).as.bytes) == SP_SCRIPT_SOUND)
        sp_script_run(script);
    sp_script_close(script);
}

static void run_script(spill_ctx *ctx, const char *code, const char *expected)
{
    try_script(ctx, code);
    close_ok(ctx);
    assert_file_holds("output", expected);
}

static void assert_script_is_flat(const char *code, const char *resume_dir, const char *expected)
{
    gauge it = {0};
    run_script(open_gauged(&it, resume_dir), code, expected);
    assert_flat(&it);
    assert_int_equal(count_entries("progress"), 0);
}

static void a_thousand_rounds_of_a_script_stay_flat(void **state)
{
    (void)state;
    assert_script_is_flat(
        "val steps = sc.range(0, 50).map(n => (n, 1L)).cache()\n"
        "var r = steps\n"
        "for (i <- 1 to 1000) {\n"
        "  val weights = (0 until 12500).map(_ => i.toLong).toArray\n"
        "  r = r.join(steps).map { case (k, (a, b)) => (k, a + b * weights(k.toInt)) }\n"
        "       .reduceByKey((a, b) => a * b + i, 2).cache()\n"
        "  if (i % 10 == 0) { r.checkpoint(); r.count() }\n"
        "}\n"
        "r.values.reduce(_ + _)",
        NULL, "25025050\n");
    assert_int_equal(count_entries(".spill"), 100);
}

static void so_does_each_kind_of_loop(void **state)
{
    (void)state;
    static const char *const loops[] = {
        "val points = sc.range(0, 10); var centres = List(0L)\n"
        "while (centres.head < 200) {\n"
        "  val now = centres; centres = points.map(_ => now.head + 1).distinct().collect().toList\n"
        "}\n"
        "centres",
        "(for (i <- 1 to 200) yield sc.range(0, 1).map(_ + i).distinct().first).last",
        "(1 to 200).foldLeft(sc.range(0, 1)) { (r, i) =>\n"
        "  val next = r.map(_ + 1).distinct()\n"
        "  if (i % 5 == 0) { next.checkpoint(); next.count() }\n"
        "  next\n"
        "}",
        "var both = (1, Option(List(sc.range(0, 1))))\n"
        "for (i <- 1 to 40; j <- 1 to 5) {\n"
        "  both = (j, Some(List(both._2.get.head.map(_ + 1).distinct().localCheckpoint())))\n"
        "  both._2.get.head.first\n"
        "}\n"
        "both._2.get.head",
    };
    for (size_t i = 0; i < 2 * SP_LENGTH(loops); i++)
        assert_script_is_flat(loops[i / 2], i % 2 == 0 ? NULL : "progress", "200\n");
}

static void what_a_script_can_still_reach_is_kept(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"var all = Map(0 -> sc.range(0, 1))\n"
         "for (i <- 1 to 20) all += (i -> all(i - 1).map(_ + i).distinct(3).localCheckpoint())\n"
         "for (i <- 1 to 20) all(20).map(_ + i).count()\n"
         "(1 to 20).map(all(_).first).sum",
         "1540\n"},
        {"def busy(n: Int) = { for (i <- 1 to 5) sc.range(0, i).map(_ + n).count(); n }\n"
         "var sum = 0L\n"
         "for (r <- (1 to 9).map(n => sc.range(0, n).map(_ + n)))\n"
         "  sum += r.map(_ * 2).union(sc.range(0, busy(2))).reduce(_ + _)\n"
         "sum",
         "819\n"},
        {"var lists = List(sc.range(0, 0).collect())\n"
         "for (i <- 1 to 4) {\n"
         "  val r = sc.range(i, 100000, 1, 1).glom(); r.checkpoint(); lists = lists :+ r.first\n"
         "}\n"
         "lists.map(_.size).sum + lists(1).sum",
         "5000349990\n"},
    };
    for (size_t i = 0; i < SP_LENGTH(cases); i++)
        run_script(open_with((spill_options){4 * SPILL_MIB, .threads = 2}, (sp_tuning){0}),
                   cases[i][0], cases[i][1]);
}

static int fail_an_allocation(void *countdown, sp_call *call)
{
    return call->kind == SP_CALL_ALLOC && --*(atomic_int *)countdown == 0 ? ENOMEM : 0;
}

static void each_allocation_of_a_loop_fails_in_turn(void **state)
{
    (void)state;
    atomic_int countdown = 0;
    for (int nth = 1; countdown <= 0; nth++) {
        countdown = nth;
        spill_ctx *ctx = open_with((spill_options){.threads = 1},
                                   (sp_tuning){fail_an_allocation, .fault_arg = &countdown});
        try_script(ctx,
                   "var r = sc.range(0, 1, 1, 1).map(n => (n, n))\n"
                   "for (i <- 1 to 4) { r = r.mapValues(_ + i).localCheckpoint(); r.count() }\n"
                   "r");
        spill_status status = spill_close(ctx, NULL);
        if (status == SPILL_OK)
            assert_file_holds("output", "0\t10\n");
        else
            assert_true(status == SPILL_ERR_MEMORY && countdown <= 0);
    }
}

static void add_param(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_i64(spill_get_i64(in, 0) + spill_get_i64(spill_params(call), 0)));
}

static spill_ds *plus(spill_ds *ds, int64_t amount)
{
    return spill_map(ds, add_param, "Long",
                     &(spill_fn_options){.params = SPILL_VALUES(spill_i64(amount))});
}

static int64_t least_of(spill_ds *ds)
{
    return spill_get_i64(spill_reduce(ds, SPILL_MIN), 0);
}

static void a_c_loop_that_keeps_only_its_last_dataset_stays_flat(void **state)
{
    (void)state;
    gauge it = {0};
    spill_ctx *ctx = open_gauged(&it, NULL);
    spill_ds *ds = spill_range(ctx, 0, 50, 1);
    for (int64_t round = 1; round <= 300; round++) {
        ds = spill_persist(spill_with_partitions(spill_distinct(plus(ds, round)), 2));
        if (round % 10 == 0)
            assert_int_equal(least_of(spill_checkpoint(ds, NULL)), round * (round + 1) / 2);
        spill_keep_only(ctx, &ds, 1);
    }
    close_ok(ctx);
    assert_flat(&it);
}

static void an_open_cursor_keeps_what_it_reads(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.threads = 1}, (sp_tuning){0});
    spill_ds *ds = plus(spill_with_partitions(spill_range(ctx, 0, 100, 1), 50), 1);
    spill_cursor *cursor = spill_scan(ds);
    assert_int_equal(count_of(spill_local_checkpoint(ds)), 100);
    for (int64_t i = 1; i <= 100; i++) {
        spill_keep_only(ctx, NULL, 0);
        assert_int_equal(spill_get_i64(spill_next(cursor), 0), i);
    }
    spill_cursor_stop(cursor);
    spill_keep_only(ctx, NULL, 0);
    assert_int_equal(ctx->dataset_count, 0);
    close_ok(ctx);
}

static void damage_checkpoint(const spill_ds *ds)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/00001.segment", ds->kept.checkpointed->store->folder);
    int fd = open(path, O_WRONLY);
    assert_int_equal(pwrite(fd, "damage", 6, 40), 6);
    close(fd);
}

static void the_last_checkpoint_is_mended_from_the_one_before(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.threads = 1}, (sp_tuning){0});
    spill_ds *before = NULL;
    spill_ds *ds = spill_range(ctx, 0, 100, 1);
    for (int round = 0; round < 4; round++) {
        before = ds;
        assert_int_equal(count_of(ds = spill_checkpoint(spill_distinct(plus(ds, 1)), NULL)), 100);
        spill_keep_only(ctx, &ds, 1);
    }
    damage_checkpoint(ds);
    assert_int_equal(least_of(ds), 4);

    /* The one before is still there, for mending, but has no lineage of its own. */
    damage_checkpoint(before);
    spill_with_partitions(before, 3);
    assert_failed(ctx, SPILL_ERR_USAGE, "has lost its inputs");
    least_of(before);
    assert_failed(ctx, SPILL_ERR_DAMAGED, "00001.segment is damaged");
    close_ok(ctx);
}

static void a_checkpoint_shortens_the_lineage_of_what_was_made_from_it_before(void **state)
{
    (void)state;
    run_script(open_with((spill_options){.threads = 1}, (sp_tuning){0}),
               "var r = sc.range(0, 1, 1, 1)\n"
               "for (i <- 1 to 200) {\n"
               "  for (j <- 1 to 99) r = r.map(_ + 1)\n"
               "  r = r.localCheckpoint().map(_ + 1); r.count()\n"
               "}\n"
               "r",
               "20000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_thousand_rounds_of_a_script_stay_flat),
        TEST(so_does_each_kind_of_loop),
        TEST(what_a_script_can_still_reach_is_kept),
        TEST(a_checkpoint_shortens_the_lineage_of_what_was_made_from_it_before),
        TEST(each_allocation_of_a_loop_fails_in_turn),
        TEST(a_c_loop_that_keeps_only_its_last_dataset_stays_flat),
        TEST(an_open_cursor_keeps_what_it_reads),
        TEST(the_last_checkpoint_is_mended_from_the_one_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
