/* bench/callbacks.c: jobs of the wide set through the C API, by record and by batch.
 *
 *     spill-callbacks --memory 256M --threads 2 --tmp DIR JOB FILE
 *
 * Each prints one number.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <spill.h>

enum { ROWS_AT_ONCE = 256, PROGRAM_BYTES = 8 << 20 };

static bool is_secure(spill_str line)
{
    return line.len >= 8 && memcmp(line.ptr, "https://", 8) == 0;
}

static bool keep_secure(spill_call *call, const spill_row *in)
{
    (void)call;
    return is_secure(spill_get_bytes(in, 0));
}

static void keep_all_secure(spill_call *call, const spill_batch *in, bool *keep)
{
    (void)call;
    const spill_str *lines = spill_column_bytes(in, 0);
    for (size_t i = 0, rows = spill_batch_rows(in); i < rows; i++)
        keep[i] = is_secure(lines[i]);
}

/* Takes a field off the front of the line. */
static spill_str next_field(spill_str *line, char separator)
{
    const char *end = memchr(line->ptr, separator, line->len);
    spill_str field = {line->ptr, end != NULL ? (size_t)(end - line->ptr) : line->len};
    size_t taken = field.len + (end != NULL);
    *line = (spill_str){line->ptr + taken, line->len - taken};
    return field;
}

static int64_t next_number(spill_str *line)
{
    spill_str digits = next_field(line, ',');
    int64_t number = 0;
    for (size_t i = 0; i < digits.len; i++)
        number = 10 * number + (digits.ptr[i] - '0');
    return number;
}

static void read_event(spill_str line, int64_t *user, int64_t *amount)
{
    next_field(&line, ',');
    *user = next_number(&line);
    *amount = next_number(&line);
}

static void parse_event(spill_call *call, const spill_row *in)
{
    int64_t user, amount;
    read_event(spill_get_bytes(in, 0), &user, &amount);
    SPILL_EMIT(call, spill_i64(user), spill_i64(amount));
}

static void parse_events(spill_call *call, const spill_batch *in)
{
    const spill_str *lines = spill_column_bytes(in, 0);
    int64_t users[ROWS_AT_ONCE], amounts[ROWS_AT_ONCE];
    for (size_t i = 0, held = 0, rows = spill_batch_rows(in); i < rows; i++) {
        read_event(lines[i], &users[held], &amounts[held]);
        if (++held == ROWS_AT_ONCE || i + 1 == rows) {
            spill_emit_columns(call, held, (const void *[]){users, amounts}, 2);
            held = 0;
        }
    }
}

static void split_words(spill_call *call, const spill_row *in)
{
    for (spill_str line = spill_get_bytes(in, 0); line.len > 0;) {
        spill_str word = next_field(&line, ' ');
        SPILL_EMIT(call, spill_bytes(word.ptr, word.len));
    }
}

static void split_all_words(spill_call *call, const spill_batch *in)
{
    const spill_str *lines = spill_column_bytes(in, 0);
    spill_str words[ROWS_AT_ONCE];
    size_t held = 0;
    for (size_t i = 0, rows = spill_batch_rows(in); i < rows; i++) {
        for (spill_str line = lines[i]; line.len > 0;) {
            words[held++] = next_field(&line, ' ');
            if (held == ROWS_AT_ONCE) {
                spill_emit_columns(call, held, (const void *[]){words}, 1);
                held = 0;
            }
        }
    }
    spill_emit_columns(call, held, (const void *[]){words}, 1);
}

static void exclusive_or(spill_call *call, const spill_row *a, const spill_row *b)
{
    SPILL_EMIT(call, spill_i64(spill_get_i64(a, 0) ^ spill_get_i64(b, 0)));
}

static void keep_last(spill_call *call, const spill_row *a, const spill_row *b)
{
    (void)a;
    SPILL_EMIT(call, spill_i64(spill_get_i64(b, 0)));
}

static int64_t count(spill_ds *ds)
{
    uint64_t rows;
    spill_count(ds, &rows);
    return (int64_t)rows;
}

static int64_t sum_values(spill_ds *pairs)
{
    return spill_get_i64(spill_reduce(spill_select(pairs, "Long", (size_t[]){1}, 1), SPILL_SUM), 0);
}

static int64_t sum_by_cursor(spill_ds *pairs)
{
    int64_t sum = 0;
    spill_cursor *cursor = spill_scan(pairs);
    for (const spill_row *row; (row = spill_next(cursor)) != NULL;)
        sum += spill_get_i64(row, 1);
    return sum;
}

static int64_t count_small_sales(spill_ctx *ctx, const char *path)
{
    spill_ds *orders = spill_table_files(ctx, &path, 1, NULL);
    spill_ds *paid = spill_where(orders, "status", SPILL_EQUAL, spill_cstr("paid"));
    return count(spill_where(paid, "amount", SPILL_BELOW, spill_i64(1000)));
}

/* Gives -1 for a job that there is not. */
static int64_t run(const char *job, spill_ctx *ctx, const char *path)
{
    spill_ds *lines = spill_text_file(ctx, path);
    spill_ds *events = spill_map_batches(lines, parse_events, "(Long, Long)", NULL);
    spill_fold fold = {"Long", SPILL_VALUES(spill_i64(0)), NULL, exclusive_or, exclusive_or};
    if (strcmp(job, "filter") == 0)
        return count(spill_filter(lines, keep_secure, NULL));
    if (strcmp(job, "filter-batches") == 0)
        return count(spill_filter_batches(lines, keep_all_secure, NULL));
    if (strcmp(job, "map") == 0)
        return sum_values(spill_map(lines, parse_event, "(Long, Long)", NULL));
    if (strcmp(job, "map-batches") == 0)
        return sum_values(events);
    if (strcmp(job, "words") == 0)
        return count(spill_distinct(spill_flat_map(lines, split_words, "String", NULL)));
    if (strcmp(job, "words-batches") == 0)
        return count(spill_distinct(spill_map_batches(lines, split_all_words, "String", NULL)));
    if (strcmp(job, "reduce") == 0)
        return sum_values(spill_reduce_by_key_with(events, exclusive_or,
                                                   &(spill_fn_options){.commutative = true}));
    if (strcmp(job, "aggregate") == 0)
        return sum_values(spill_aggregate_by_key(events, fold, NULL));
    if (strcmp(job, "keep-last") == 0)
        return sum_values(spill_reduce_by_key_with(events, keep_last, NULL));
    if (strcmp(job, "lookup") == 0)
        return sum_values(spill_lookup_keys(events, spill_range(ctx, 0, 100000, 1)));
    if (strcmp(job, "where") == 0)
        return count_small_sales(ctx, path);
    return strcmp(job, "scan") == 0 ? sum_by_cursor(events) : -1;
}

int main(int argc, char **argv)
{
    if (argc != 9) {
        fputs("usage: spill-callbacks --memory MIB --threads N --tmp DIR JOB FILE\n", stderr);
        return 2;
    }
    spill_ctx *ctx =
        spill_open(&(spill_options){.memory_bytes = strtoul(argv[2], NULL, 10) * SPILL_MIB,
                                    .reserved_bytes = PROGRAM_BYTES,
                                    .threads = (unsigned)strtoul(argv[4], NULL, 10),
                                    .tmp_dir = argv[6]});
    int64_t answer = run(argv[7], ctx, argv[8]);

    spill_error err = {.message = "no such job"};
    if (spill_close(ctx, answer < 0 ? NULL : &err) != SPILL_OK || answer < 0) {
        fprintf(stderr, "spill-callbacks: %s: %s\n", argv[7], err.message);
        return 1;
    }
    printf("%" PRId64 "\n", answer);
    return 0;
}
