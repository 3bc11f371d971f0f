/* Bad rows that are set aside: each is listed once, in order and with its line, however the job is
 * divided, repeated or interrupted. */
#include <limits.h>
#include <unistd.h>

#include "tests/support/support.h"

/* A file, and what a job must make of it. */
typedef struct model {
    uint64_t rows;
    uint64_t rejects;
    char *listed; /* the file of rejects, without its reasons */
    char *output;
} model;

typedef enum row_kind { SHORT, LONG, OPEN_QUOTE, NOT_A_NUMBER, EMPTY, SPANNING, QUOTED } row_kind;

static bool fails_a_callback(int64_t n)
{
    return n % 17 == 0 || n % 19 == 0 || n % 23 == 0;
}

static void put_csv(char *row, size_t bytes, row_kind kind, int n, const char *line_end)
{
    if (kind == SPANNING)
        snprintf(row, bytes, "%d,\"a%s%sb,\"\"c\"", n, line_end, line_end);
    else
        snprintf(row, bytes, "%s%d%s", kind == NOT_A_NUMBER ? "x" : "", n,
                 kind == SHORT        ? ""
                 : kind == LONG       ? ",a,b"
                 : kind == OPEN_QUOTE ? ",\"a"
                 : kind == QUOTED     ? ",\"a,b\""
                                      : ",a");
}

static void put_json(char *row, size_t bytes, row_kind kind, int n)
{
    snprintf(row, bytes, "{\"n\":%d%s", n,
             kind == SHORT          ? ",\"a\":[1,"
             : kind == LONG         ? "} 1"
             : kind == OPEN_QUOTE   ? ",\"a\":\"b}"
             : kind == NOT_A_NUMBER ? ".5}"
                                    : ",\"a\":\"b\"}");
}

static void list_row(FILE *listed, const char *path, int line, const char *row)
{
    fprintf(listed, "\"%s\",%d,\"", path, line);
    for (; *row != '\0'; row++)
        fprintf(listed, *row == '"' ? "\"%c" : "%c", *row);
    fputs("\"\n", listed);
}

static void compress(const char *from, const char *to)
{
    spill_ctx *ctx = open_with((spill_options){0}, (sp_tuning){.fault = skip_syncs});
    char *text = read_text(from);
    spill_write_with(spill_parallelize(ctx, "String", SPILL_VALUES(spill_cstr(text)), 1), to,
                     &(spill_write_options){.format = SPILL_WRITE_TEXT});
    close_ok(ctx);
    free(text);
}

/* A path that ends with .gz is compressed. One row in `rarity` is of each odd kind. */
static model write_input(const char *path, uint64_t *seed, int count, uint64_t rarity)
{
    model it = {0};
    bool is_csv = strstr(path, ".csv") != NULL;
    const char *line_end = (const char *[]){"\n", "\r\n", "\r"}[random_below(seed, 3)];
    size_t bytes[2];
    FILE *listed = open_memstream(&it.listed, &bytes[0]);
    FILE *output = open_memstream(&it.output, &bytes[1]);
    FILE *file = fopen(strstr(path, ".gz") != NULL ? "plain" : path, "we");
    fputs("file,line,text\n", listed);
    fputs(is_csv ? "n,note" : "", file);
    for (int n = 1, line = 2; n <= count; n++, line++) {
        row_kind kind = (row_kind)sp_min(random_below(seed, rarity), QUOTED + 1);
        char row[64] = "";
        if (kind != EMPTY && is_csv)
            put_csv(row, sizeof row, kind, n, line_end);
        else if (kind != EMPTY)
            put_json(row, sizeof row, kind, n);
        fprintf(file, "%s%s", line_end, row);
        bool is_bad = kind < EMPTY || (kind > EMPTY && fails_a_callback(n));
        if (is_bad)
            list_row(listed, path, line, row);
        else if (kind != EMPTY)
            fprintf(output, "%d\n%d\n", n, n);
        it.rows += kind != EMPTY;
        it.rejects += is_bad;
        line += is_csv && kind == SPANNING ? 2 : 0;
    }
    fputs(random_below(seed, 2) == 0 ? line_end : "", file);
    assert_int_equal(fclose(file), 0);
    if (strstr(path, ".gz") != NULL)
        compress("plain", path);
    fclose(listed);
    fclose(output);
    return it;
}

static void free_model(model *it)
{
    free(it->listed);
    free(it->output);
}

static char *without_reasons(const char *path)
{
    char *text = read_text(path);
    char *to = text;
    bool is_quoted = false;
    int field = 0;
    for (const char *at = text; *at != '\0'; at++) {
        char byte = *at;
        is_quoted ^= byte == '"';
        if (field != 2)
            *to++ = byte;
        field = is_quoted ? field : byte == '\n' ? 0 : field + (byte == ',');
    }
    *to = '\0';
    return text;
}

static void assert_listed(const char *expected)
{
    char *text = without_reasons("bad.csv");
    assert_string_equal(text, expected);
    free(text);
}

static atomic_int mapped_rows;

static void picky_map(spill_call *call, const spill_row *in)
{
    mapped_rows++;
    if (spill_get_i64(in, 0) % 17 == 0)
        spill_fail(call, "a multiple of 17");
    SPILL_EMIT(call, spill_field(in, 0));
}

static bool picky_filter(spill_call *call, const spill_row *in)
{
    if (spill_get_i64(in, 0) % 19 == 0)
        spill_fail(call, "a multiple of 19");
    return true;
}

static void picky_twice(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_field(in, 0));
    if (spill_get_i64(in, 0) % 23 == 0)
        spill_fail(call, "a multiple of 23");
    SPILL_EMIT(call, spill_field(in, 0));
}

static spill_ds *numbers_in(spill_ctx *ctx, const char *path)
{
    spill_table_options options = {.format = strstr(path, ".csv") != NULL ? SPILL_FORMAT_CSV
                                                                          : SPILL_FORMAT_JSON_LINES,
                                   .no_title = true};
    return spill_columns(spill_table_files(ctx, &path, 1, &options), "Long",
                         &(spill_column){.name = "n"}, 1);
}

static char reported_counts[1024];

static void keep_notice(const char *message, void *arg)
{
    (void)arg;
    if (strstr(message, "rejected") != NULL)
        snprintf(reported_counts, sizeof reported_counts, "%s", message);
}

/* The first action meets only some of the rejects, and the second meets those again. */
static spill_status run_job(const char *path, spill_options options, sp_tuning tuning)
{
    *reported_counts = '\0';
    options.rejects_path = "bad.csv";
    options.max_rejects = "100%";
    options.on_notice = keep_notice;
    spill_ctx *ctx = open_with(options, tuning);
    spill_ds *numbers = numbers_in(ctx, path);
    spill_count(spill_distinct(spill_filter(numbers, picky_filter, NULL)), &(uint64_t){0});
    numbers =
        spill_flat_map(spill_map(numbers, picky_map, "Long", NULL), picky_twice, "Long", NULL);
    spill_write(spill_sort(spill_filter(numbers, picky_filter, NULL), &(spill_order){0}, 1), "out");
    return spill_close(ctx, NULL);
}

static void assert_as_modelled(const model *it)
{
    char counts[64];
    snprintf(counts, sizeof counts, "%llu rows read, %llu rejected", (unsigned long long)it->rows,
             (unsigned long long)it->rejects);
    assert_listed(it->listed);
    assert_file_holds("out", it->output);
    assert_contains(reported_counts, counts);
}

static void random_files_give_what_the_model_does(void **state)
{
    (void)state;
    static const char *const paths[] = {"a.csv", "a.jsonl", "a.csv.gz", "a.csv", "a.jsonl.gz"};
    const char *chosen = getenv("SEED");
    uint64_t seed = chosen != NULL ? strtoull(chosen, NULL, 10) : 1;
    for (size_t round = 0; round < 40; round++) {
        const char *path = paths[round % SP_LENGTH(paths)];
        model it = write_input(path, &seed, 30 + (int)random_below(&seed, 3000),
                               12 + random_below(&seed, round % 2 == 0 ? 30 : 1000));
        sp_tuning tuning = {.fault = skip_syncs};
        assert_int_equal(run_job(path, (spill_options){.threads = 1}, tuning), SPILL_OK);
        assert_as_modelled(&it);

        char *first = read_text("bad.csv");
        tuning.piece_bytes = 1 + it.rows / 30 + random_below(&seed, round % 3 == 0 ? 20 : 3000);
        tuning.always_spill = round % 4 == 0;
        assert_int_equal(run_job(path, (spill_options){.memory_bytes = 6 * SPILL_MIB}, tuning),
                         SPILL_OK);
        assert_as_modelled(&it);
        assert_file_holds("bad.csv", first);
        free(first);
        free_model(&it);
    }
}

/* A fault must fail the job, and never make a reject. What the job had done is then resumed. */
static void a_job_that_fails_anywhere_resumes_to_the_same_file(void **state)
{
    (void)state;
    model it = write_input("a.csv", &(uint64_t){1}, 400, 30);
    atomic_int countdown = INT_MAX;
    mapped_rows = 0;
    spill_options options = {.threads = 1, .resume_dir = "progress"};
    sp_tuning tuning = {fail_nth_call, &countdown, .piece_bytes = 1000, .commit_each_piece = true};
    assert_int_equal(run_job("a.csv", options, tuning), SPILL_OK);
    int calls = INT_MAX - countdown;
    int rows = mapped_rows;
    int partly_reused = 0;
    for (int nth = 1; nth < calls; nth += calls / 60) {
        remove_tree("bad.csv");
        remove_tree("progress");
        countdown = nth;
        tuning.fault = fail_nth_call;
        if (run_job("a.csv", options, tuning) != SPILL_OK) {
            mapped_rows = 0;
            tuning.fault = skip_syncs;
            assert_int_equal(run_job("a.csv", options, tuning), SPILL_OK);
            partly_reused += mapped_rows > 0 && mapped_rows < rows;
        }
        assert_as_modelled(&it);
    }
    assert_true(partly_reused > 0);
    free_model(&it);
}

static void emit_many(spill_call *call, const spill_row *in)
{
    int64_t n = spill_get_i64(in, 0);
    for (int64_t i = 0; i < (n == 2 || n == 17 ? 500000 : 1); i++)
        SPILL_EMIT(call, spill_i64(i == 400000 ? n : 1));
    if (n == 2)
        spill_fail(call, "too late");
}

static void a_flat_map_that_fails_after_overflowing_gives_nothing(void **state)
{
    (void)state;
    write_text("a.csv", "n\n1\n2\n3\n17\n5\n");
    spill_ctx *ctx =
        open_with((spill_options){.rejects_path = "bad.csv", .max_rejects = "2"}, (sp_tuning){0});
    spill_ds *many = spill_flat_map(numbers_in(ctx, "a.csv"), emit_many, "Long", NULL);
    assert_int_equal(count_of(spill_map(many, picky_map, "Long", NULL)), 3 + 499999);
    close_ok(ctx);
    assert_listed("file,line,text\n\"a.csv\",3,\"2\"\n\"a.csv\",5,\"17\"\n");
}

static void emit_nothing(spill_call *call, const spill_row *in)
{
    (void)call;
    (void)in;
}

static void a_misused_callback_is_no_reject(void **state)
{
    (void)state;
    write_text("a.csv", "n\n1\n");
    spill_ctx *ctx =
        open_with((spill_options){.rejects_path = "bad.csv", .max_rejects = "9"}, (sp_tuning){0});
    spill_count(spill_map(numbers_in(ctx, "a.csv"), emit_nothing, "Long", NULL), &(uint64_t){0});
    assert_int_equal(spill_close(ctx, NULL), SPILL_ERR_USAGE);
    assert_int_not_equal(access("bad.csv", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_files_give_what_the_model_does),
        TEST(a_job_that_fails_anywhere_resumes_to_the_same_file),
        TEST(a_flat_map_that_fails_after_overflowing_gives_nothing),
        TEST(a_misused_callback_is_no_reject),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
