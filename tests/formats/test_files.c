/* Paths, whole files and object files. */
#include <unistd.h>

#include "tests/support/support.h"

static void make_tree(void)
{
    static const char *const folders[] = {"dir",      "hollow",   "nested",
                                          "nested/a", "nested/b", "nested/_c"};
    static const char *const files[] = {"dir/b.txt",  "dir/a.txt",  "dir/c.log",  "dir/_notes.txt",
                                        "dir/.d.txt", "nested/b/x", "nested/a/x", "nested/_c/x",
                                        "nested/top", "odd,[1]*",   "star*"};
    for (size_t i = 0; i < SP_LENGTH(folders); i++)
        assert_int_equal(mkdir(folders[i], 0777), 0);
    for (size_t i = 0; i < SP_LENGTH(files); i++)
        write_text(files[i], files[i]);
}

static void paths_stand_for_the_right_files(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"dir", "dir/a.txt\ndir/b.txt\ndir/c.log\n"},
        {"dir/", "dir/a.txt\ndir/b.txt\ndir/c.log\n"},
        {"dir/*", "dir/a.txt\ndir/b.txt\ndir/c.log\n"},
        {"./d*r/*.txt", "dir/a.txt\ndir/b.txt\n"},
        {"dir/?.log", "dir/c.log\n"},
        {"dir/[bc].*", "dir/b.txt\ndir/c.log\n"},
        {"dir/{c,a,a,z}.*", "dir/a.txt\ndir/c.log\n"},
        {"{nested/{a,b},dir/a.txt}", "dir/a.txt\nnested/a/x\nnested/b/x\n"},
        {"nested/*", "nested/a/x\nnested/b/x\nnested/top\n"},
        {"nested/*/x,dir/c.log", "nested/a/x\nnested/b/x\ndir/c.log\n"},
        {"dir/b.txt,dir/a.txt,dir/b.txt", "dir/b.txt\ndir/a.txt\ndir/b.txt\n"},
        {"odd,[1]*", "odd,[1]*\n"},
        {"sta?\\*", "star*\n"},
        {"hollow", ""},
    };
    make_tree();
    spill_ctx *ctx = open_plain();
    for (size_t i = 0; i < SP_LENGTH(cases); i++)
        assert_writes(spill_text_file(ctx, cases[i][0]), cases[i][1]);
    assert_writes(spill_text_files(ctx, (const char *[]){"dir/*.log", "dir/_notes.txt"}, 2),
                  "dir/c.log\ndir/_notes.txt\n");
    close_ok(ctx);
}

static void a_wrong_path_fails_at_the_action(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"absent", "cannot open absent: No such file"},
        {"dir/a.txt,absent", "cannot open absent: No such file"},
        {"dir/*.csv", "dir/*.csv: it matches no file"},
        {"dir/_*", "matches no file"},
        {"dir/{a", "matches no file"},
        {"dir/_notes.txt", "hidden"},
        {"", "No such file"},
    };
    make_tree();
    spill_ctx *ctx = open_plain();
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        spill_ds *lines = spill_text_file(ctx, cases[i][0]);
        assert_int_equal(spill_check(ctx, NULL), SPILL_OK);
        spill_first(lines);
        assert_failed(ctx, SPILL_ERR_IO, cases[i][1]);
    }
    spill_first(spill_whole_text_files(ctx, "absent"));
    assert_failed(ctx, SPILL_ERR_IO, "No such file");
    close_ok(ctx);
}

static void the_first_action_fixes_the_list_and_a_checkpoint_knows_it(void **state)
{
    (void)state;
    make_tree();
    for (int run = 0; run < 3; run++) {
        spill_ctx *ctx = open_plain();
        spill_ds *lines = spill_text_file(ctx, "dir/*.txt");
        spill_ds *kept = spill_checkpoint(spill_coalesce(lines, 1), NULL);
        spill_explain(kept);
        if (run == 2)
            write_text("dir/new.txt", "new");
        assert_int_equal(count_of(kept), run == 2 ? 3 : 2);
        assert_int_equal(spill_checkpoint_reused(kept), run == 1);
        write_text("dir/late.txt", "late");
        assert_int_equal(count_of(spill_with_partitions(lines, 3)), run == 2 ? 3 : 2);
        remove("dir/late.txt");
        close_ok(ctx);
    }
}

static void whole_files_come_untouched_with_their_uris(void **state)
{
    (void)state;
    make_tree();
    write_text("nested/empty", "");
    write_text("nested/top", "\xEF\xBB\xBFone\r\ntwo\r");
    char *folder = getcwd(NULL, 0);
    char *expected;
    assert_true(asprintf(&expected,
                         "file:%s/nested/empty\t\nfile:%s/nested/top\t\xEF\xBB\xBFone\r\ntwo\r\n",
                         folder, folder) > 0);
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
    assert_writes(spill_whole_text_files(ctx, "./dir/..//nested"), expected);
    assert_int_equal(count_of(spill_whole_text_files(ctx, "hollow")), 0);

    assert_int_equal(truncate("dir/a.txt", 256 << 10), 0);
    assert_int_equal(spill_get_bytes(spill_first(spill_whole_text_files(ctx, "dir")), 1).len,
                     256 << 10);
    assert_int_equal(truncate("dir/a.txt", 257 << 10), 0);
    spill_first(spill_whole_text_files(ctx, "dir"));
    assert_failed(ctx, SPILL_ERR_DATA, "dir/a.txt is larger than a record's limit");
    close_ok(ctx);
    free(expected);
    free(folder);
}

static void objects_keep_their_types_and_partitions(void **state)
{
    (void)state;
    const char *type = "(String, Option[List[Double]])";
    for (spill_lz4 lz4 = SPILL_LZ4_AUTO; lz4 <= SPILL_LZ4_ALWAYS; lz4++) {
        remove_tree("saved");
        spill_ctx *ctx = open_with((spill_options){.lz4 = lz4}, (sp_tuning){0});
        spill_ds *ds = spill_parallelize(
            ctx, type,
            SPILL_VALUES(spill_cstr("x\ny"),
                         spill_some(SPILL_VALUES(spill_list(SPILL_VALUES(spill_f64(-0.0))))),
                         spill_cstr(""), spill_none()),
            3);
        assert_int_equal(spill_save_as_object_file(ds, "saved"), SPILL_OK);
        assert_int_equal(count_entries("saved"), 4);
        assert_writes(spill_zip_with_partition(spill_object_file(ctx, "saved", type)),
                      "x\ny\tSome(List(-0.0))\t1\n\tNone\t2\n");
        assert_writes(spill_object_file(ctx, "saved/part-00002", type), "\tNone\n");
        assert_int_equal(count_of(spill_object_file(ctx, "saved,saved", type)), 4);
        spill_save_as_object_file(ds, "saved");
        assert_failed(ctx, SPILL_ERR_IO, "File exists");
        close_ok(ctx);
    }
}

static void add_up(spill_call *call, const spill_row *in)
{
    int64_t sum = 0;
    spill_cursor *items = spill_get_list(in, 0);
    for (const spill_row *item; (item = spill_next(items)) != NULL;)
        sum += spill_get_i64(item, 0);
    SPILL_EMIT(call, spill_i64(sum));
}

static void objects_larger_than_memory_outlive_their_context(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 256 * SPILL_MIB}, (sp_tuning){0});
    spill_ds *numbers = spill_range(ctx, 0, 1000000, 1);
    spill_save_as_object_file(numbers, "numbers");
    spill_save_as_object_file(spill_glom(numbers), "lists");
    close_ok(ctx);

    ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
    const char *sums = "124999750000\n374999750000\n";
    spill_ds *lists = spill_persist(spill_object_file(ctx, "lists", "List[Long]"));
    assert_writes(spill_map(lists, add_up, "Long", NULL), sums);
    assert_writes(
        spill_map(spill_glom(spill_object_file(ctx, "numbers", "Long")), add_up, "Long", NULL),
        sums);
    rename("lists/part-00001", "lists/part-00000");
    spill_write(spill_map(lists, add_up, "Long", NULL), "written");
    assert_failed(ctx, SPILL_ERR_IO, "lists/part-00000 was changed");
    close_ok(ctx);
}

static void other_files_are_refused_by_name(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *numbers = spill_range(ctx, 0, 1000, 1);
    spill_save_as_object_file(numbers, "saved");
    spill_save_as_text_file(numbers, "text");
    write_text("empty", "");
    spill_first(spill_object_file(ctx, "saved", "String"));
    assert_failed(ctx, SPILL_ERR_USAGE, "saved/part-00000 holds records of type Long, not String");
    spill_first(spill_object_file(ctx, "text", "Long"));
    assert_failed(ctx, SPILL_ERR_DATA, "text/part-00000 is not an object file");
    spill_first(spill_object_file(ctx, "empty", "Long"));
    assert_failed(ctx, SPILL_ERR_DATA, "empty is not an object file");

    int file = open("saved/part-00000", O_WRONLY);
    assert_int_equal(pwrite(file, "!", 1, 1000), 1);
    close(file);
    spill_first(spill_object_file(ctx, "saved", "Long"));
    assert_failed(ctx, SPILL_ERR_DAMAGED, "saved/part-00000 is damaged");
    assert_int_equal(truncate("saved/part-00001", 2000), 0);
    spill_first(spill_object_file(ctx, "saved/part-00001", "Long"));
    assert_failed(ctx, SPILL_ERR_DATA, "cut short");
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(paths_stand_for_the_right_files),
        TEST(a_wrong_path_fails_at_the_action),
        TEST(the_first_action_fixes_the_list_and_a_checkpoint_knows_it),

        TEST(whole_files_come_untouched_with_their_uris),
        TEST(objects_keep_their_types_and_partitions),
        TEST(objects_larger_than_memory_outlive_their_context),
        TEST(other_files_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
