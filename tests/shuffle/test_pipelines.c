/* Random pipelines, under random settings, against a plain in-memory model.
 *
 * A record is a (String, Long). In the model its key is a number, which stands for one string.
 * SEED=n runs that pipeline alone, and PIPELINES=n runs so many.
 */
#include <inttypes.h>

#include "tests/support/support.h"

enum { KEY_BYTES_MAX = 40000, RECORDS_MAX = 200000, DATASETS_MAX = 12 };

static const char pair[] = "(String, Long)";

typedef struct record {
    int64_t key;
    int64_t value;
} record;

typedef struct model {
    spill_ds *ds;
    bool ordered;
    size_t count;
    record *records;
} model;

typedef struct trial {
    uint64_t seed;
    spill_ctx *ctx;
    size_t rows_max;
    size_t count;
    model models[DATASETS_MAX];
} trial;

/* Which of the engine's ways the pipelines have taken. */
static struct {
    unsigned exact_sieves;
    unsigned bloom_sieves;
    unsigned placings;
    unsigned spills;
    unsigned divided_runs;
} seen;

static void note_stage(const spill_stage *stage, void *arg)
{
    (void)arg;
    seen.exact_sieves += strcmp(stage->name, "load keys") == 0;
    seen.bloom_sieves += strcmp(stage->name, "load filter") == 0;
    seen.placings += strcmp(stage->name, "place") == 0;
    seen.spills += strcmp(stage->name, "shuffle") == 0 && stage->bytes_spilled > 0;
    seen.divided_runs += strcmp(stage->name, "count") == 0 && stage->bytes_spilled > 0;
}

/* Empty, short, around each width that the engine treats specially, and longer than a block. */
static spill_str key_text(int64_t key, char text[static KEY_BYTES_MAX])
{
    size_t digits = key == 0 ? 0 : (size_t)snprintf(text, KEY_BYTES_MAX, "%" PRId64, key);
    size_t padding = (size_t)(key % 1009 == 500 ? KEY_BYTES_MAX - 20
                              : key % 7 == 3    ? key % 300
                                                : key % 19);
    memset(text + digits, 'a' + (int)(key % 26), padding);
    return (spill_str){text, digits + padding};
}

/* -1 unless the text is exactly a key's. */
static int64_t key_of(spill_str text)
{
    int64_t key = 0;
    for (size_t i = 0; i < text.len && text.ptr[i] <= '9'; i++)
        key = 10 * key + (text.ptr[i] - '0');
    char buffer[KEY_BYTES_MAX];
    spill_str expected = key_text(key, buffer);
    return expected.len == text.len && memcmp(expected.ptr, text.ptr, text.len) == 0 ? key : -1;
}

static record parse_line(spill_str line, char separator)
{
    const char *split = memchr(line.ptr, separator, line.len);
    char number[24] = {0};
    memcpy(number, split + 1, line.len - (size_t)(split + 1 - line.ptr));
    return (record){key_of((spill_str){line.ptr, (size_t)(split - line.ptr)}),
                    strtoll(number, NULL, 10)};
}

static record get(const spill_row *row)
{
    return (record){key_of(spill_get_bytes(row, 0)), spill_get_i64(row, 1)};
}

static void emit(spill_call *call, record it)
{
    char buffer[KEY_BYTES_MAX];
    spill_str key = key_text(it.key, buffer);
    SPILL_EMIT(call, spill_bytes(key.ptr, key.len), spill_i64(it.value));
}

static void add(model *to, record it)
{
    to->records[to->count++] = it;
}

static int by_key(const void *a, const void *b)
{
    return (((const record *)a)->key > ((const record *)b)->key) -
           (((const record *)a)->key < ((const record *)b)->key);
}

static int by_record(const void *a, const void *b)
{
    int64_t x = ((const record *)a)->value;
    int64_t y = ((const record *)b)->value;
    return by_key(a, b) != 0 ? by_key(a, b) : (x > y) - (x < y);
}

static int by_rank(const void *a, const void *b)
{
    const record *x = a;
    const record *y = b;
    if (x->value != y->value)
        return x->value > y->value ? -1 : 1;
    char x_buffer[KEY_BYTES_MAX];
    char y_buffer[KEY_BYTES_MAX];
    spill_str x_text = key_text(x->key, x_buffer);
    spill_str y_text = key_text(y->key, y_buffer);
    int order = memcmp(x_text.ptr, y_text.ptr, sp_min(x_text.len, y_text.len));
    return order != 0 ? order : (x_text.len > y_text.len) - (x_text.len < y_text.len);
}

static model new_model(bool ordered)
{
    return (model){.ordered = ordered, .records = malloc(RECORDS_MAX * sizeof(record))};
}

static model sorted_copy(const model *from, int (*order)(const void *, const void *))
{
    model copy = new_model(false);
    copy.count = from->count;
    memcpy(copy.records, from->records, from->count * sizeof(record));
    qsort(copy.records, copy.count, sizeof(record), order);
    return copy;
}

/* ---- Sources ---- */

static void from_line(spill_call *call, const spill_row *in)
{
    emit(call, parse_line(spill_get_bytes(in, 0), '\t'));
}

static spill_ds *as_text_file(trial *it, const model *made)
{
    static char buffer[KEY_BYTES_MAX];
    char path[32];
    snprintf(path, sizeof path, "input-%zu", it->count);
    FILE *file = fopen(path, "w");
    for (const record *r = made->records; r < made->records + made->count; r++) {
        spill_str key = key_text(r->key, buffer);
        fprintf(file, "%.*s\t%" PRId64 "\n", (int)key.len, key.ptr, r->value);
    }
    fclose(file);
    return spill_map(spill_text_file(it->ctx, path), from_line, pair, NULL);
}

static spill_ds *as_values(trial *it, const model *made)
{
    static char buffer[KEY_BYTES_MAX];
    spill_value *values = calloc(2 * made->count + 1, sizeof *values);
    for (size_t i = 0; i < made->count; i++) {
        spill_str key = key_text(made->records[i].key, buffer);
        values[2 * i] = spill_bytes(strndup(key.ptr, key.len), key.len);
        values[2 * i + 1] = spill_i64(made->records[i].value);
    }
    spill_ds *ds = spill_parallelize(it->ctx, pair, (spill_values){values, 2 * made->count},
                                     random_below(&it->seed, 6));
    for (size_t i = 0; i < made->count; i++)
        free((char *)values[2 * i].as.bytes.ptr);
    free(values);
    return ds;
}

static model source(trial *it)
{
    model made = new_model(true);
    size_t rows = random_below(&it->seed, 8) == 0 ? random_below(&it->seed, 3)
                                                  : random_below(&it->seed, it->rows_max);
    uint64_t keys =
        1 + random_below(&it->seed, random_below(&it->seed, 4) == 0 ? 20 : 2 * it->rows_max);
    bool hot = random_below(&it->seed, 3) == 0;
    while (made.count < rows) {
        int64_t key =
            hot && random_below(&it->seed, 2) == 0 ? 1 : (int64_t)random_below(&it->seed, keys);
        add(&made, (record){key, (int64_t)random_below(&it->seed, 5) - 2});
    }
    made.ds = random_below(&it->seed, 2) == 0 ? as_text_file(it, &made) : as_values(it, &made);
    return made;
}

/* ---- Narrow steps: each makes 0 to 2 records of one ---- */

enum { MAP, FILTER, FLAT_MAP, MAP_BATCHES, FILTER_BATCHES, NARROW_KINDS };

static bool is_kept(record it)
{
    return (it.key + it.value) % 3 != 0;
}

static size_t transform(int64_t kind, record it, record out[static 2])
{
    out[0] = kind == FILTER || kind == FILTER_BATCHES
                 ? it
                 : (record){it.key / 2, it.value % 50 + it.key % 2};
    out[1] = (record){it.key + 1, -it.value};
    return kind == MAP                               ? 1
           : kind == FLAT_MAP || kind == MAP_BATCHES ? (size_t)(it.key % 3)
                                                     : is_kept(it);
}

static void on_row(spill_call *call, const spill_row *in)
{
    record out[2];
    size_t count = transform(spill_get_i64(spill_params(call), 0), get(in), out);
    for (size_t i = 0; i < count; i++)
        emit(call, out[i]);
}

static void on_batch(spill_call *call, const spill_batch *in)
{
    for (size_t i = 0; i < spill_batch_rows(in); i++)
        on_row(call, spill_batch_row(in, i));
}

static bool keeps_row(spill_call *call, const spill_row *in)
{
    (void)call;
    return is_kept(get(in));
}

static void keeps_rows(spill_call *call, const spill_batch *in, bool *keep)
{
    (void)call;
    const spill_str *keys = spill_column_bytes(in, 0);
    const int64_t *values = spill_column_i64(in, 1);
    for (size_t i = 0; i < spill_batch_rows(in); i++)
        keep[i] = is_kept((record){key_of(keys[i]), values[i]});
}

static model narrow(const model *in, int64_t kind)
{
    model made = new_model(in->ordered);
    for (size_t i = 0; i < in->count; i++)
        made.count += transform(kind, in->records[i], made.records + made.count);
    const spill_fn_options options = {.params = SPILL_VALUES(spill_i64(kind))};
    made.ds = kind == MAP           ? spill_map(in->ds, on_row, pair, &options)
              : kind == FLAT_MAP    ? spill_flat_map(in->ds, on_row, pair, &options)
              : kind == MAP_BATCHES ? spill_map_batches(in->ds, on_batch, pair, &options)
              : kind == FILTER      ? spill_filter(in->ds, keeps_row, NULL)
                                    : spill_filter_batches(in->ds, keeps_rows, NULL);
    return made;
}

/* ---- Wide steps ---- */

enum { SUM, MIN, MAX, SUM_BY_CALLBACK, COUNT, DISTINCT, GROUPING_KINDS };

static void add_values(spill_call *call, const spill_row *a, const spill_row *b)
{
    SPILL_EMIT(call, spill_i64(spill_get_i64(a, 0) + spill_get_i64(b, 0)));
}

static model grouped(const model *in, uint64_t kind)
{
    model sorted = sorted_copy(in, by_record);
    model made = new_model(false);
    for (const record *r = sorted.records; r < sorted.records + sorted.count; r++) {
        int64_t value = kind == COUNT ? 1 : r->value;
        if (made.count == 0 || (kind == DISTINCT ? by_record : by_key)(r, r - 1) != 0)
            add(&made, (record){r->key, value});
        else if (kind == MAX)
            made.records[made.count - 1].value = value;
        else if (kind != MIN && kind != DISTINCT)
            made.records[made.count - 1].value += value;
    }
    free(sorted.records);
    made.ds = kind == DISTINCT ? spill_distinct(in->ds)
              : kind == COUNT  ? spill_count_by_key(in->ds)
              : kind == SUM_BY_CALLBACK
                  ? spill_reduce_by_key_with(in->ds, add_values, NULL)
                  : spill_reduce_by_key(in->ds, (spill_combiner)(SPILL_SUM + kind));
    return made;
}

static model subtracted(const model *left, const model *right, bool keys_only)
{
    model sorted = sorted_copy(right, by_record);
    model made = new_model(false);
    for (const record *r = left->records; r < left->records + left->count; r++) {
        if (bsearch(r, sorted.records, sorted.count, sizeof *r, keys_only ? by_key : by_record) ==
            NULL)
            add(&made, *r);
    }
    free(sorted.records);
    made.ds = (keys_only ? spill_subtract_by_key : spill_subtract)(left->ds, right->ds);
    return made;
}

static model united(const model *first, const model *second)
{
    model made = new_model(first->ordered && second->ordered);
    for (size_t i = 0; i < first->count + second->count; i++)
        add(&made, i < first->count ? first->records[i] : second->records[i - first->count]);
    made.ds = spill_union(first->ds, second->ds);
    return made;
}

static model leading(const model *in, size_t count)
{
    model made = sorted_copy(in, by_rank);
    made.ordered = true;
    made.count = sp_min(count, in->count);
    made.ds = spill_top(in->ds, 1, count);
    if (in->ordered && count % 2 == 0) {
        memcpy(made.records, in->records, made.count * sizeof(record));
        made.ds = spill_take(in->ds, count);
    }
    return made;
}

static model derive(trial *it)
{
    const model *a = &it->models[it->count - 1 - random_below(&it->seed, sp_min(it->count, 2))];
    const model *b = &it->models[random_below(&it->seed, it->count)];
    uint64_t choice = random_below(&it->seed, 12);
    if (choice == 0 || 2 * (a->count + b->count) > RECORDS_MAX)
        return source(it);
    if (choice <= 3)
        return narrow(a, (int64_t)random_below(&it->seed, NARROW_KINDS));
    if (choice == 4)
        return united(a, b);
    if (choice == 5)
        return leading(a, random_below(&it->seed, 2 * a->count + 1));

    model made = choice <= 8 ? grouped(a, random_below(&it->seed, GROUPING_KINDS))
                             : subtracted(a, b, random_below(&it->seed, 2));
    if (random_below(&it->seed, 4) == 0)
        made.ds = spill_with_partitions(made.ds, 1 + random_below(&it->seed, 70));
    return made;
}

/* ---- Actions ---- */

static void read_lines(const char *path, model *into, bool as_scala)
{
    char *text = read_text(path);
    for (char *rest = text; rest != NULL && *rest != '\0' && into->count < RECORDS_MAX;) {
        const char *line = strsep(&rest, "\n");
        add(into, as_scala ? parse_line((spill_str){line + 1, strlen(line) - 2}, ',')
                           : parse_line((spill_str){line, strlen(line)}, '\t'));
    }
    free(text);
}

static void read_back(trial *it, spill_ds *ds, model *actual)
{
    uint64_t way = random_below(&it->seed, 5);
    if (way < 2) {
        spill_cursor *cursor = spill_scan(ds);
        for (const spill_row *row;
             actual->count < RECORDS_MAX && (row = spill_next(cursor)) != NULL;)
            add(actual, get(row));
    } else if (way < 4) {
        if (spill_write(ds, "output") == SPILL_OK)
            read_lines("output", actual, false);
    } else if (spill_save_as_text_file(ds, "saved") == SPILL_OK) {
        size_t partitions;
        spill_num_partitions(ds, &partitions);
        assert_int_equal(count_entries("saved"), partitions + 1);
        for (size_t i = 0; i < partitions; i++) {
            char path[48];
            snprintf(path, sizeof path, "saved/part-%05zu", i);
            read_lines(path, actual, true);
        }
        remove_tree("saved");
    }
}

static bool agrees(trial *it, const model *expected)
{
    uint64_t count;
    if (random_below(&it->seed, 3) == 0)
        return spill_count(expected->ds, &count) == SPILL_OK && count == expected->count;
    /* Leaves caches partly filled. */
    if (random_below(&it->seed, 4) == 0 &&
        (spill_count(spill_take(expected->ds, 2), &count) != SPILL_OK ||
         count != sp_min(2, expected->count)))
        return false;

    model actual = new_model(false);
    model sorted = sorted_copy(expected, by_record);
    read_back(it, expected->ds, &actual);
    if (!expected->ordered)
        qsort(actual.records, actual.count, sizeof(record), by_record);
    bool same = actual.count == expected->count &&
                memcmp(actual.records, (expected->ordered ? expected : &sorted)->records,
                       actual.count * sizeof(record)) == 0;
    free(actual.records);
    free(sorted.records);
    return same;
}

/* The settings that must all be covered go round with the pipeline's number. */
static void start_trial(trial *it, uint64_t number)
{
    *it = (trial){.seed = number * 0x9E3779B97F4A7C15U};
    unsigned threads = 1 + (unsigned)(number % 8);
    bool weak_hash = number % 3 == 0;
    bool forced = random_below(&it->seed, 6) != 0;
    it->rows_max = weak_hash ? 1500 : forced ? 5000 : 50000;
    it->ctx = open_with(
        (spill_options){.memory_bytes = (2 + 2 * (size_t)threads) * SPILL_MIB,
                        .threads = threads,
                        .no_io_uring = number / 8 % 2 == 1,
                        .lz4 = (spill_lz4)(number % 5 % 3),
                        .direct_io = random_below(&it->seed, 3) == 0,
                        .on_stage = note_stage},
        (sp_tuning){.hash_bits = weak_hash ? 4 : 0,
                    .piece_bytes = forced ? 2000 + random_below(&it->seed, 40000) : 0,
                    .table_bytes = forced ? (size_t)1024 << random_below(&it->seed, 9) : 0,
                    .always_spill = random_below(&it->seed, 2) == 0});
}

static void run_pipeline(uint64_t number)
{
    trial it;
    start_trial(&it, number);
    size_t length = 3 + random_below(&it.seed, DATASETS_MAX - 2);
    bool ok = true;
    while (ok && it.count < length) {
        model made = it.count < 2 ? source(&it) : derive(&it);
        it.models[it.count++] = made;
        uint64_t mark = random_below(&it.seed, 16);
        if (mark < 2)
            spill_persist(made.ds);
        if (mark == 1 || mark == 2)
            spill_checkpoint(made.ds, NULL);
        if (mark == 3)
            spill_unpersist(it.models[random_below(&it.seed, it.count)].ds);
        if (it.count == length || random_below(&it.seed, 3) == 0)
            ok = agrees(&it, &made) && agrees(&it, &it.models[random_below(&it.seed, it.count)]);
    }
    for (size_t i = 0; i < it.count; i++)
        free(it.models[i].records);
    spill_error err;
    if (spill_close(it.ctx, &err) != SPILL_OK || !ok)
        fail_msg("SEED=%" PRIu64 ", after %zu datasets: %s", number, it.count,
                 ok ? err.message : "a wrong result");
    remove_tree(".spill");
}

static void random_pipelines_agree_with_the_model(void **state)
{
    (void)state;
    const char *seed = getenv("SEED");
    const char *pipelines = getenv("PIPELINES");
    if (seed != NULL) {
        run_pipeline(strtoull(seed, NULL, 10));
        return;
    }
    for (uint64_t number = 0; number < (pipelines != NULL ? strtoull(pipelines, NULL, 10) : 240);
         number++)
        run_pipeline(number);
    assert_true(seen.exact_sieves > 0 && seen.bloom_sieves > 0 && seen.placings > 0);
    assert_true(seen.spills > 0 && seen.divided_runs > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(random_pipelines_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
