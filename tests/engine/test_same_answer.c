/* Random programs give the same answer, bit for bit, whatever the memory and the threads.
 *
 * A program is a chain of steps from pairs of Longs to pairs of Longs, and then an ending that
 * shows them. Each step is written both in Scala and in C. A program with an odd seed runs as a
 * script, through the command, and the others through the C API. A failing program is cut down to
 * the steps that matter, and printed.
 *
 * PROGRAMS=n sets how many run, and SEED=n the first seed. SEED alone runs that one program.
 */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "base/hash.h"
#include "tests/support/support.h"

enum { PROGRAMS = 300, STEPS_MAX = 4, SETTINGS = 3, FAILURES_MAX = 40, PRIME = 1000003 };

#define PAIRS "(Long, Long)"

typedef struct program {
    uint64_t seed;
    int64_t rows;
    int64_t stride; /* the source keeps one number in so many, so that a large input is cheap */
    int64_t keys;
    int64_t hot; /* so many rows in every four have key 0 */
    size_t partitions;
    size_t step_count;
    size_t steps[STEPS_MAX];
    size_t ending;
    spill_options options[SETTINGS]; /* by rising memory */
    sp_tuning tunings[SETTINGS];
} program;

/* One run of a program in C. */
typedef struct execution {
    const program *program;
    spill_ctx *ctx;
    spill_ds *pairs;
    uint64_t answer; /* a hash of all that it has shown */
} execution;

static void show(execution *it, const void *data, size_t bytes)
{
    it->answer = sp_checksum(data, bytes, it->answer);
}

/* ---- Callbacks ---- */

static void emit_source(spill_call *call, const spill_row *in)
{
    const program *it = spill_opaque(call);
    int64_t number = spill_get_i64(in, 0);
    int64_t n = number / it->stride;
    if (number % it->stride == 0)
        SPILL_EMIT(call, spill_i64(n % 4 < it->hot ? 0 : n * 7919 % it->keys),
                   spill_i64(n * 104729 % PRIME));
}

static void emit_other(spill_call *call, const spill_row *in)
{
    int64_t n = spill_get_i64(in, 0);
    SPILL_EMIT(call, spill_i64(n / 3 * 2 + n % 3 / 2), spill_i64(n));
}

static uint64_t hash_field(const spill_row *row, size_t field, uint64_t hash)
{
    int64_t number = spill_get_i64(row, field);
    return sp_checksum(&number, sizeof number, hash);
}

/* Makes a pair of any row. The opaque text has a letter for each field: K for the key, and L, D, O
 * or * for a Long, Double, option or list that is hashed into the value. */
static void emit_pair(spill_call *call, const spill_row *in)
{
    const char *kinds = spill_opaque(call);
    int64_t key = 0;
    uint64_t hash = 0;
    for (size_t i = 0; kinds[i] != '\0'; i++) {
        const spill_row *item = kinds[i] == 'O' ? spill_get_option(in, i) : NULL;
        spill_cursor *list = kinds[i] == '*' ? spill_get_list(in, i) : NULL;
        if (kinds[i] == 'K')
            key = spill_get_i64(in, i);
        else if (kinds[i] == 'L')
            hash = hash_field(in, i, hash);
        else if (kinds[i] == 'D')
            hash = sp_checksum(&(double){spill_get_f64(in, i)}, sizeof(double), hash);
        else if (item != NULL)
            hash = hash_field(item, 0, hash);
        while (list != NULL && (item = spill_next(list)) != NULL)
            hash = hash_field(item, 0, hash);
    }
    SPILL_EMIT(call, spill_i64(key), spill_i64((int64_t)(hash % PRIME)));
}

static void emit_coarser(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_i64(spill_get_i64(in, 1) % 1000), spill_i64(spill_get_i64(in, 0) % 7));
}

static double double_of(const spill_row *pair)
{
    int64_t value = spill_get_i64(pair, 1);
    return (double)(value - 500000) / (double)(value % 1000 + 3);
}

static void emit_double(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_field(in, 0), spill_f64(double_of(in)));
}

static void keep_last(spill_call *call, const spill_row *a, const spill_row *b)
{
    (void)a;
    SPILL_EMIT(call, spill_field(b, 0));
}

/* Neither commutative nor associative. It counts its calls if it has an accumulator. */
static void mix(spill_call *call, const spill_row *a, const spill_row *b)
{
    if (spill_opaque(call) != NULL)
        spill_accumulate(call, spill_opaque(call), spill_i64(1));
    SPILL_EMIT(call, spill_i64((spill_get_i64(a, 0) * 31 + spill_get_i64(b, 0)) % PRIME));
}

static void add_double(spill_call *call, const spill_row *in)
{
    spill_accumulate(call, spill_opaque(call), spill_f64(double_of(in)));
}

/* ---- The steps and endings in C ---- */

static spill_ds *paired(spill_ds *ds, const char *kinds)
{
    return spill_map(ds, emit_pair, PAIRS, &(spill_fn_options){.opaque = (void *)kinds});
}

static spill_ds *other(const execution *it)
{
    return spill_map(spill_range(it->ctx, 0, it->program->rows / 2, 1), emit_other, PAIRS, NULL);
}

static spill_ds *doubles(spill_ds *pairs)
{
    return spill_map(pairs, emit_double, "(Long, Double)", NULL);
}

static spill_ds *by_list(spill_ds *pairs)
{
    return spill_select(spill_group_by_key(pairs), "(List[Long], Long)", (size_t[]){1, 0}, 2);
}

static spill_ds *split(spill_ds *pairs)
{
    spill_ds *parts[2];
    spill_random_split(pairs, (double[]){1, 2}, 2, 5, parts);
    return parts[1];
}

/* Shows what an action of its own adds, since `take` may compute any number of rows ahead. */
static spill_ds *accumulated(execution *it, spill_value zero)
{
    spill_accumulator *total = spill_accumulator_new(it->ctx, zero);
    spill_fn_options options = {.opaque = total};
    if (zero.kind == SPILL_VALUE_F64)
        spill_foreach(it->pairs, add_double, &options);
    else
        spill_count(spill_reduce_by_key_with(it->pairs, mix, &options), &(uint64_t){0});
    show(it, &(int64_t){spill_accumulated(total).as.i64}, sizeof(int64_t));
    return it->pairs;
}

static spill_ds *scanned(execution *it, spill_ds *pairs, bool in_order)
{
    uint64_t hash = 0;
    spill_cursor *cursor = spill_scan(pairs);
    for (const spill_row *row; (row = spill_next(cursor)) != NULL;)
        hash += hash_field(row, 1, hash_field(row, 0, in_order ? hash : 0));
    show(it, &hash, sizeof hash);
    return pairs;
}

static spill_ds *summarised(execution *it)
{
    spill_statistics stats;
    spill_stats(spill_select(doubles(it->pairs), "Double", (size_t[]){1}, 1), &stats);
    show(it, &stats, sizeof stats);
    return it->pairs;
}

static spill_ds *reduced(execution *it)
{
    spill_ds *values = spill_union(spill_select(it->pairs, "Long", (size_t[]){1}, 1),
                                   spill_range(it->ctx, 0, 1, 1));
    show(it, &(int64_t){spill_get_i64(spill_reduce_with(values, mix, NULL), 0)}, sizeof(int64_t));
    return it->pairs;
}

/* Each row has a name, the Scala, and the C. In both, r is the pairs so far. */
#define STEPS(X)                                                                                   \
    X(rekey, "r.map(p => (p._2 % 1000, p._1 % 7))", spill_map(r, emit_coarser, PAIRS, NULL))       \
    X(distinct, "r.distinct", spill_distinct(r))                                                   \
    X(maximum, "r.reduceByKey(_ max _)", spill_reduce_by_key(r, SPILL_MAX))                        \
    X(last, "r.reduceByKey((a, b) => b)", spill_reduce_by_key_with(r, keep_last, NULL))            \
    X(mixing, "r.reduceByKey(mix)", spill_reduce_by_key_with(r, mix, NULL))                        \
    X(folding, "r.aggregateByKey(1L)(mix, mix)",                                                   \
      spill_aggregate_by_key(r, (spill_fold){"Long", SPILL_VALUES(spill_i64(1)), NULL, mix, mix},  \
                             NULL))                                                                \
    X(double_sum, "r.mapValues(real).reduceByKey(_ + _).mapValues(bits)",                          \
      paired(spill_reduce_by_key(doubles(r), SPILL_SUM), "KD"))                                    \
    X(group, "r.groupByKey.mapValues(_.foldLeft(0L)(mix))", paired(spill_group_by_key(r), "K*"))   \
    X(cogroup, "r.cogroup(other).mapValues(g => g._1.foldLeft(g._2.sum % 999)(mix))",              \
      paired(spill_cogroup(r, other(it)), "K**"))                                                  \
    X(list_keys,                                                                                   \
      "r.groupByKey.map(g => (g._2.toList, g._1)).reduceByKey(_ max _)"                            \
      ".map(g => (g._2, g._1.foldLeft(0L)(mix)))",                                                 \
      paired(spill_reduce_by_key(by_list(r), SPILL_MAX), "*K"))                                    \
    X(equal_lists,                                                                                 \
      "r.groupByKey.values.map(_.toList).flatMap(v => List(v, v.map(_ + 1), v))"                   \
      ".distinct.map(v => (v.size.toLong, v.foldLeft(0L)(mix)))",                                  \
      paired(spill_count_by_key(spill_union(by_list(r), by_list(r))), "*K"))                       \
    X(join, "r.join(other).mapValues(p => mix(p._1, p._2))",                                       \
      paired(spill_join(r, other(it), SPILL_JOIN_INNER), "KLL"))                                   \
    X(outer_join,                                                                                  \
      "r.fullOuterJoin(other).mapValues(p => mix(p._1.getOrElse(1L), p._2.getOrElse(2L)))",        \
      paired(spill_join(r, other(it), SPILL_JOIN_FULL), "KOO"))                                    \
    X(subtract, "r.subtractByKey(other.filter(_._1 % 3 == 1))", spill_subtract(r, other(it)))      \
    X(unite, "r.union(other)", spill_union(r, other(it)))                                          \
    X(sort_ties, "r.sortByKey()", spill_sort(r, &(spill_order){.field = 0}, 1))                    \
    X(sample, "r.sample(false, 0.6, 7)", spill_sample(r, false, 0.6, 7))                           \
    X(random_split, "r.randomSplit(Array(1.0, 2.0), 5)(1)", split(r))                              \
    X(index, "r.zipWithIndex.map(p => (p._1._1, mix(p._1._2, p._2)))",                             \
      paired(spill_zip_with_index(r), "KLL"))                                                      \
    X(unique_id, "r.zipWithUniqueId.map(p => (p._1._1, mix(p._1._2, p._2)))",                      \
      paired(spill_zip_with_unique_id(r), "KLL"))                                                  \
    X(repartition, "r.repartition(5)", spill_repartition(r, 5))                                    \
    X(cache, "r.cache", spill_persist(r))                                                          \
    X(double_accumulator,                                                                          \
      "{ val a = sc.doubleAccumulator; r.foreach(p => a.add(real(p._2))); println(a.value); r }",  \
      accumulated(it, spill_f64(0)))                                                               \
    X(reducer_accumulator,                                                                         \
      "{ val a = sc.longAccumulator\n"                                                             \
      "  r.reduceByKey { (x, y) => a.add(1); mix(x, y) }.count; println(a.value); r }",            \
      accumulated(it, spill_i64(0)))

#define ENDINGS(X)                                                                                 \
    X(any_order, "(r.count, r.map(p => mix(p._1, p._2) * (p._2 % 997 + 1)).fold(0L)(_ + _))",      \
      scanned(it, r, false))                                                                       \
    X(collect, "r.collect.foldLeft(0L)((h, p) => mix(mix(h, p._1), p._2))", scanned(it, r, true))  \
    X(take, "r.take(50)", scanned(it, spill_take(r, 50), true))                                    \
    X(take_sample, "r.takeSample(false, 20, 3)",                                                   \
      scanned(it, spill_take_sample(r, false, 20, 3), true))                                       \
    X(stats, "{ val s = r.values.map(real).stats; (s.sum, s.mean, s.variance) }", summarised(it))  \
    X(reduce, "r.values.union(sc.range(0, 1)).reduce(mix)", reduced(it))

#define DEFINE(name, scala, c)                                                                     \
    static spill_ds *name##_in_c(execution *it, spill_ds *r)                                       \
    {                                                                                              \
        (void)it, (void)r;                                                                         \
        return c;                                                                                  \
    }
#define DESCRIBE(name, scala, c) {#name, scala, #c, name##_in_c},

typedef struct operation {
    const char *name;
    const char *scala;
    const char *c;
    spill_ds *(*run)(execution *it, spill_ds *r);
} operation;

STEPS(DEFINE)
ENDINGS(DEFINE)
static const operation steps[] = {STEPS(DESCRIBE)};
static const operation endings[] = {ENDINGS(DESCRIBE)};

/* ---- Making and running programs ---- */

#define PICK(seed, ...)                                                                            \
    ((const int64_t[]){__VA_ARGS__})[random_below(seed, sizeof((const int64_t[]){__VA_ARGS__}) /   \
                                                            sizeof(int64_t))]

static program make_program(uint64_t number)
{
    uint64_t seed = sp_checksum(&number, sizeof number, 0);
    program it = {.seed = number};
    /* A large one fills the tables at 32 MiB, and with few keys its lists are stored. */
    bool is_large = random_below(&seed, 12) == 0;
    it.rows = is_large ? 270000 : PICK(&seed, 30, 2000, 6000, 15000);
    it.stride = is_large || random_below(&seed, 3) > 0 ? 1 : 270000 / it.rows;
    it.keys = PICK(&seed, 2, 101, it.rows / 4 + 1, it.rows + 1);
    it.hot = PICK(&seed, 0, 0, 1, 3);
    it.partitions = (size_t)PICK(&seed, 1, 2, 7, 24);
    it.step_count = 1 + random_below(&seed, is_large ? 2 : STEPS_MAX);
    for (size_t i = 0; i < it.step_count; i++)
        it.steps[i] = random_below(&seed, SP_LENGTH(steps));
    it.ending = random_below(&seed, SP_LENGTH(endings));

    /* The pieces and the hash are part of what a program means, so its settings share them. */
    sp_tuning tuning = {.piece_bytes = (size_t)PICK(&seed, 0, 16 << 10, 128 << 10)};
    int64_t mebibytes[SETTINGS];
    mebibytes[0] = PICK(&seed, 32, 32, 48);
    mebibytes[1] = PICK(&seed, mebibytes[0], 64, 96, 128);
    mebibytes[2] = PICK(&seed, 256, 1024, 4096);
    for (size_t i = 0; i < SETTINGS; i++) {
        it.options[i].memory_bytes = (size_t)mebibytes[i] * SPILL_MIB;
        it.options[i].threads = (unsigned)PICK(&seed, 1, 2, 3, 8, 17, 64);
        it.tunings[i] = tuning;
        it.tunings[i].table_bytes = i < 2 ? (size_t)PICK(&seed, 0, 16 << 10, 128 << 10) : 0;
        it.tunings[i].always_spill = i == 0 && random_below(&seed, 2) == 0;
    }
    return it;
}

static bool is_script(const program *it)
{
    return it->seed % 2 == 1;
}

static void print_program(FILE *to, const program *it)
{
    fprintf(to,
            "def mix(a: Long, b: Long): Long = (a * 31 + b) %% %d\n"
            "def real(v: Long): Double = (v - 500000).toDouble / (v %% 1000 + 3)\n"
            "def bits(x: Double): Long = x.toString.hashCode.toLong.abs %% %d\n"
            "val other = sc.range(0, %" PRId64 ").map(n => (n / 3 * 2 + n %% 3 / 2, n))\n"
            "val r0 = sc.range(0, %" PRId64 ", 1, %zu).filter(_ %% %" PRId64
            " == 0).map(_ / %" PRId64 ")\n  .map(n => (if (n %% 4 < %" PRId64
            ") 0L else n * 7919 %% %" PRId64 ", n * 104729 %% %d))\n",
            PRIME, PRIME, it->rows / 2, it->rows * it->stride, it->partitions, it->stride,
            it->stride, it->hot, it->keys, PRIME);
    for (size_t i = 0; i <= it->step_count; i++) {
        const operation *next = i < it->step_count ? &steps[it->steps[i]] : &endings[it->ending];
        fprintf(to, "val r%zu = { val r = r%zu; %s }\n", i + 1, i,
                is_script(it) ? next->scala : next->c);
    }
    fprintf(to, "r%zu\n", it->step_count + 1);
}

typedef struct outcome {
    bool finished;
    uint64_t answer;
    spill_error error;
} outcome;

static outcome run_in_c(const program *source, size_t setting)
{
    execution it = {source, .ctx = open_with(source->options[setting], source->tunings[setting])};
    spill_ds *numbers = spill_with_partitions(
        spill_range(it.ctx, 0, source->rows * source->stride, 1), source->partitions);
    it.pairs =
        spill_flat_map(numbers, emit_source, PAIRS, &(spill_fn_options){.opaque = (void *)source});
    for (size_t i = 0; i < source->step_count; i++)
        it.pairs = steps[source->steps[i]].run(&it, it.pairs);
    endings[source->ending].run(&it, it.pairs);
    outcome result = {.answer = it.answer};
    result.finished = spill_close(it.ctx, &result.error) == SPILL_OK;
    return result;
}

static char build_folder[PATH_MAX];

static outcome run_as_script(const program *it, size_t setting)
{
    FILE *script = fopen("job.scala", "w");
    assert_non_null(script);
    print_program(script, it);
    assert_int_equal(fclose(script), 0);
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "exec '%s/spill' job.scala --tmp . --memory %zu --threads %u 2>&1",
             build_folder, it->options[setting].memory_bytes, it->options[setting].threads);
    FILE *output = popen(text, "r"); /* NOLINT(cert-env33-c) */
    assert_non_null(output);
    size_t bytes = fread(text, 1, sizeof text, output);
    outcome result = {.finished = pclose(output) == 0, .answer = sp_checksum(text, bytes, 0)};
    if (!result.finished)
        memcpy(result.error.message, text, sp_min(bytes, sizeof result.error.message - 1));
    return result;
}

/* Whether the program keeps the promise. It may fail only with less memory than any run that
 * finished, and must finish with the most. */
static bool holds(const program *it, outcome outcomes[SETTINGS])
{
    for (size_t i = 0; i < SETTINGS; i++)
        outcomes[i] = is_script(it) ? run_as_script(it, i) : run_in_c(it, i);
    bool ok = outcomes[SETTINGS - 1].finished;
    for (size_t i = 0; i < SETTINGS; i++) {
        for (size_t j = 0; outcomes[i].finished && j < SETTINGS; j++)
            ok &= outcomes[j].finished ? outcomes[j].answer == outcomes[i].answer
                                       : it->options[j].memory_bytes < it->options[i].memory_bytes;
    }
    return ok;
}

/* Leaves out each step without which the program still fails. */
static void cut_down(program *it, outcome outcomes[SETTINGS])
{
    for (size_t i = it->step_count; i-- > 0;) {
        program shorter = *it;
        outcome theirs[SETTINGS];
        memmove(&shorter.steps[i], &shorter.steps[i + 1],
                (--shorter.step_count - i) * sizeof *shorter.steps);
        if (!holds(&shorter, theirs)) {
            *it = shorter;
            memcpy(outcomes, theirs, sizeof theirs);
        }
    }
}

static void print_failure(const program *it, const outcome outcomes[SETTINGS])
{
    printf("SEED=%" PRIu64 " fails %s:", it->seed, is_script(it) ? "as a script" : "in C");
    for (size_t i = 0; i < it->step_count; i++)
        printf(" %s", steps[it->steps[i]].name);
    printf(" %s\n", endings[it->ending].name);
    print_program(stdout, it);
    for (size_t i = 0; i < SETTINGS; i++) {
        printf("  --memory %zuM --threads %u: ", it->options[i].memory_bytes >> 20,
               it->options[i].threads);
        if (outcomes[i].finished)
            printf("answer %016" PRIx64 "\n", outcomes[i].answer);
        else
            puts(outcomes[i].error.message);
    }
    fflush(stdout);
}

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    return text != NULL ? strtoull(text, NULL, 10) : otherwise;
}

static void random_programs_give_one_answer(void **state)
{
    (void)state;
    uint64_t first = number_from("SEED", 1);
    uint64_t count = number_from("PROGRAMS", getenv("SEED") != NULL ? 1 : PROGRAMS);
    size_t failures = 0;
    for (uint64_t seed = first; seed < first + count && failures < FAILURES_MAX; seed++) {
        program it = make_program(seed);
        outcome outcomes[SETTINGS];
        if (holds(&it, outcomes))
            continue;
        cut_down(&it, outcomes);
        print_failure(&it, outcomes);
        failures++;
    }
    assert_int_equal(failures, 0);
}

int main(void)
{
    /* This program is in the folder tests, beside which the command is built. */
    if (realpath("/proc/self/exe", build_folder) == NULL)
        return EXIT_FAILURE;
    for (int up = 0; up < 2; up++)
        *strrchr(build_folder, '/') = '\0';
    const struct CMUnitTest tests[] = {TEST(random_programs_give_one_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
