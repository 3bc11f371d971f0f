/* script/library/rdd/actions.c: what runs an RDD, and what is done with a script's result. */
#include <math.h>

#include "engine/graph/dataset.h"
#include "engine/run/cursor.h"
#include "ops/action/collect.h"
#include "ops/action/statistics.h"
#include "ops/wide/sort.h"
#include "partition/row_view.h"
#include "script/library/rdd/engine.h"
#include "script/library/values/basics.h"

static spill_ds *acted_on(const sp_site *site)
{
    return sp_before_action(site, sp_handle(site, 0));
}

static void stop_cursor(sp_machine *m, void *cursor)
{
    (void)m;
    spill_cursor_stop(*(spill_cursor **)cursor);
}

static void hand_over(sp_site *site, spill_ds *ds, size_t most, sp_consumer *consumer)
{
    sp_machine *m = site->m;
    const uint32_t *owners = SP_ZEROES(m, uint32_t, SP_BATCH_ROWS);
    sp_mark before = m->top;
    spill_cursor **open = sp_with_cleanup(m, sizeof(spill_cursor *), stop_cursor);
    spill_cursor *cursor = *open = sp_cursor_open(
        ds, (sp_cursor_options){.reads_all = true, .is_last = ds == m->ctx->last_action});
    sp_mark mark = m->top;
    for (const spill_row *row; (row = spill_next(cursor)) != NULL; sp_release_to(m, mark)) {
        size_t count = sp_cursor_take_rows(cursor, most);
        sp_deliver(m, consumer,
                   (sp_items){count, owners,
                              sp_slice(m, row->batch->type, row->batch->columns, row->index),
                              false});
    }
    sp_release_to(m, before);
    sp_check_engine(site);
}

static void fetch(sp_site *site, sp_consumer *consumer)
{
    hand_over(site, acted_on(site), SP_BATCH_ROWS, consumer);
    spill_unpersist(sp_handle(site, 0));
}

/* The site's pairs in the order of a Map, which keeps the last value of each key. */
static spill_ds *as_map(const sp_site *site)
{
    const sp_ty *key = sp_arg_type(site, 0)->parts[0]->parts[0];
    spill_order *by = SP_ARRAY(site->m, spill_order, sp_width(key));
    return sp_sort_keeping_last(sp_handle(site, 0), by,
                                (size_t)(sp_ty_order(key, 0, false, by) - by));
}

SP_TRANSFORMATION(last_by_key, as_map(site))

static void release_list(sp_machine *m, void *list)
{
    sp_store_release(m->env, ((sp_stored_list *)list)->store);
}

/* The variants of collect. A Map's dataset is unpersisted afterwards, and with SORTS its pairs have
 * not been through as_map. */
enum { AS_MAP = 1, SORTS };

/* A collection that is too large for memory stays where the workers have written it. */
static void collect(sp_site *site)
{
    sp_machine *m = site->m;
    spill_ds *ds = sp_variant(site) == SORTS ? as_map(site) : sp_handle(site, 0);
    sp_stored_list *list = sp_with_cleanup(m, sizeof *list, release_list);
    if (sp_collect_list(sp_before_action(site, ds), list) && sp_variant(site) != 0)
        spill_unpersist(ds);
    sp_check_engine(site);
    const sp_type *item = site->node->made_type->parts[0]->storage;
    sp_column *all = sp_result(site);
    *all->lists = (sp_list){.stored = list};
    all->items = sp_batch_of(m, item, 0, sp_columns_blank(m, item, 0));
    if (list->items.bytes > sp_list_bytes_max(m)) {
        sp_must(m, sp_store_keep_alive(m->env, m->ctx->lists, list->store));
        list->store->has_referenced_lists = true;
        return;
    }
    sp_collector *collector = sp_collector_start(site);
    sp_walk walk = sp_walk_start(m, item, *all, 1);
    sp_mark mark = m->top;
    for (sp_items items; sp_walk_next(&walk, SP_BATCH_ROWS, &items); sp_release_to(m, mark))
        sp_deliver(m, &collector->consumer, items);
    site->result = sp_collector_finish(collector);
}

static void run_on_record(sp_consumer *self, sp_items items)
{
    sp_apply(self->site, items);
}

/* A function that prints runs on the driver, so that its lines come in the records' order. */
static void foreach(sp_site *site)
{
    const sp_node *lambda = site->node->kids[1];
    if (sp_flags_within(site->m, lambda) & SP_PRINTS) {
        hand_over(site, acted_on(site), 1, &(sp_consumer){run_on_record, site, NULL});
        return;
    }
    spill_ds *ds = sp_run_lambda(site, sp_handle(site, 0), lambda, SP_CLOSURE_MAP,
                                 sp_last(lambda)->type->spelling);
    spill_count(sp_before_action(site, ds), &(uint64_t){0});
    sp_check_engine(site);
}

static void print_records(sp_consumer *self, sp_items items)
{
    sp_print_strings(self->site->m, items.columns->strings, items.count, true);
}

static void print_all(sp_site *site)
{
    hand_over(site, acted_on(site), SP_BATCH_ROWS, &(sp_consumer){print_records, site, NULL});
}

/* If a function does nothing but print a line, the workers can make the lines. */
static sp_node *print_in_batches(sp_compiler *c, sp_node *call)
{
    const sp_node *lambda = call->kids[1];
    const sp_node *print = sp_value_of(sp_last(lambda));
    if (print->kind != SP_NODE_CALL || !sp_is(print->method->names, "$println"))
        return call;
    sp_node *line = sp_with_last(c, lambda, sp_with_value(c, sp_last(lambda), print->kids[0]));
    return line->flags == 0 ? sp_expand(c, "a.map(b).$printAll", call->kids[0], line) : call;
}

static void count(sp_site *site)
{
    uint64_t total;
    if (site->node->count > 1)
        spill_count_approx_distinct(acted_on(site), *site->args[1]->doubles, &total);
    else
        spill_count(acted_on(site), &total);
    sp_check_engine(site);
    *sp_result(site)->longs = (int64_t)total;
}

/* Sets the result from a struct that has one 8-byte member for each of the result's fields. */
static void give_fields(sp_site *site, const void *members)
{
    sp_check_engine(site);
    sp_column *fields = sp_result(site);
    for (size_t i = 0; i < sp_width(site->node->made_type); i++)
        memcpy(fields[i].data, (const int64_t *)members + i, sizeof(int64_t));
}

static void stats(sp_site *site)
{
    spill_statistics all;
    sp_stats(acted_on(site), sp_variant(site), &all);
    give_fields(site, &all);
}

static double seconds_of(const sp_site *site)
{
    int64_t milliseconds = sp_long_arg(site, 1);
    return milliseconds == INT64_MAX ? INFINITY : (double)milliseconds / 1000;
}

static void count_approx(sp_site *site)
{
    spill_estimate estimate;
    spill_count_approx(acted_on(site), seconds_of(site), *site->args[2]->doubles, &estimate);
    give_fields(site, &estimate);
}

static void histogram(sp_site *site)
{
    sp_batch edges = sp_list_arg(site, 1);
    if (edges.rows < 2)
        sp_raise(site, "a histogram needs at least two edges");
    uint64_t *counts = SP_ARRAY(site->m, uint64_t, edges.rows - 1);
    spill_histogram(acted_on(site), edges.columns->doubles, edges.rows - 1, counts);
    sp_give_list(site, counts, edges.rows - 1);
}

SP_TRANSFORMATION(take, spill_take(ds, sp_count_arg(site, 1, 0)))
SP_TRANSFORMATION(take_sample,
                  spill_take_sample(ds, *site->args[1]->bools, sp_count_arg(site, 2, 0),
                                    (uint64_t)sp_long_arg(site, 3)))
SP_TRANSFORMATION(count_by_value, spill_count_by_value(ds))
SP_TRANSFORMATION(count_by_value_approx,
                  spill_count_by_value_approx(acted_on(site), seconds_of(site),
                                              *site->args[2]->doubles))

/* Pairs that are not kept never get an index, and a filter finds one key in them soonest. */
static void is_kept(sp_site *site)
{
    const spill_ds *ds = sp_handle(site, 0);
    *sp_result(site)->bools = ds->marks.cache != NULL || ds->marks.checkpoint != NULL ||
                              sp_is(ds->def.name, "checkpoint_file");
}

SP_TRANSFORMATION(with_keys, spill_lookup_keys(ds, sp_handle(site, 1)))

/* Whether values of the type are equal just when they are stored alike. */
static bool is_equal_if_alike(const sp_ty *type)
{
    bool alike = type->kind != SP_TY_NOTHING && type->kind <= SP_TY_OPTION &&
                 !type->storage->has_double && !sp_ty_needs_value_key(type);
    for (size_t i = 0; alike && i < type->count; i++)
        alike = is_equal_if_alike(type->parts[i]);
    return alike;
}

static sp_node *choose_lookup(sp_compiler *c, sp_node *call)
{
    bool alike = is_equal_if_alike(call->kids[0]->type->parts[0]->parts[0]);
    return sp_expand(c, alike ? "a.$lookUpAlike(b)" : "a.$lookUpEqual(b)", call->kids[0],
                     call->kids[1]);
}

static void save_objects(sp_site *site)
{
    spill_save_as_object_file(acted_on(site), sp_text_arg(site, 1));
    sp_check_engine(site);
}

/* What would be collected only to be written goes straight from the workers to the output. */
static sp_node *write_result(sp_compiler *c, sp_node *call)
{
    sp_node *value = call->kids[0];
    const sp_node *last = sp_value_of(value);
    const sp_ty *type = value->type;
    const char *name = call->method->names;
    if (last->kind == SP_NODE_CALL &&
        (last->method->producer == fetch || last->method->kernel == collect) &&
        type->kind != SP_TY_OPTION)
        return sp_with_value(c, value,
                             sp_expand(c, sp_text(c, "%s(a)", name), last->kids[0], NULL));
    if (sp_is(type->name, "RDD") && type->kind == SP_TY_HANDLE)
        return sp_expand(c, sp_is(name, "$result") ? "a.$labelled.$write" : "a.$withNulls.$write",
                         value, NULL);
    const char *records = sp_ty_has_items(type) && type->kind != SP_TY_OPTION
                              ? "sc.parallelize(a, 1)"
                          : type->kind >= SP_TY_WRAPPER ? "List(a.toString)"
                                                        : "List(a)";
    return sp_expand(c, sp_text(c, "%s(%s)", name, records), value, NULL);
}

#define RDD "RDD[A]"
#define PAIRS "RDD[(K, V)]"
#define NUMBERS "RDD[N]"
#define ORDERED "(implicit ord: Ordering[A])"
#define APPROXIMATE "(timeout: Long, confidence: Double = 0.95)"
#define DEPTH "require(depth >= 1, \"the depth must be at least 1\"); "
#define STATISTIC(name, type, value)                                                               \
    {                                                                                              \
        "StatCounter", name, ": " type, .body = (value)                                            \
    }

static const sp_method methods[] = {
    {RDD, "collect", ": Array[A]", SP_ON_DRIVER(kernel, collect)},
    {RDD, "toLocalIterator", ": Iterator[A]", SP_ON_DRIVER(kernel, collect)},
    {RDD, "count", ": Long", SP_ON_DRIVER(kernel, count)},
    {RDD, "take", "(num: Int): Array[A]", .body = "this.$take(num max 0).$fetch"},
    {RDD, "first", ": A", .body = "this.take(1).$orFail(\"first\")"},
    {RDD, "isEmpty", ": Boolean", .body = "this.take(1).isEmpty"},
    {RDD, "takeOrdered", "(num: Int)" ORDERED ": Array[A]",
     .body = "this.$bestRecords(ord, true, num)"},
    {RDD, "top", "(num: Int)" ORDERED ": Array[A]", .body = "this.$bestRecords(ord, false, num)"},
    {RDD, "min", "()" ORDERED ": A", .body = "this.takeOrdered(1)(ord).$orFail(\"min\")"},
    {RDD, "max", "()" ORDERED ": A", .body = "this.top(1)(ord).$orFail(\"max\")"},
    {RDD, "takeSample",
     "(withReplacement: Boolean, num: Int, seed: Long = Random.nextLong): Array[A]",
     .body = "this.$takeSample(withReplacement, num, seed).$fetch"},
    {RDD, "foreach", "(f: A => Unit): Unit", SP_ON_DATA(foreach), .rewrite = print_in_batches},
    {RDD, "reduce", "(op: (A, A) => A): A", .body = "this.$reduce(op).$orFail(\"reduce\")"},
    {RDD, "treeReduce", "(op: (A, A) => A, depth: Int = 2): A", .body = DEPTH "this.reduce(op)"},
    {RDD, "fold", "(zero: A)(op: (A, A) => A): A", .body = "this.aggregate(zero)(op, op)"},
    {RDD, "aggregate", "(zero: U)(seqOp: (U, A) => U, combOp: (U, U) => U): U",
     .body = "val parts = if ($canCombine(zero, seqOp, combOp)) this.map(seqOp(zero, "
             "_)).$reduce(combOp)\n"
             "            else this.$foldPartitions(zero)(seqOp).collect\n"
             "parts.foldLeft(zero.$copy)(combOp)"},
    {RDD, "treeAggregate", "(zero: U)(seqOp: (U, A) => U, combOp: (U, U) => U, depth: Int = 2): U",
     .body = DEPTH "this.aggregate(zero)(seqOp, combOp)"},
    {RDD, "countByValue", ": Map[A, Long]", .body = "this.$countByValue.$collectMap"},
    {RDD, "saveAsObjectFile", "(path: String): Unit", .kernel = save_objects,
     .flags = SP_USES_CONTEXT | SP_WRITES_FILES},

    {PAIRS, "countByKey", ": Map[K, Long]", .body = "this.$countByKey.$collectMap"},
    {PAIRS, "collectAsMap", ": Map[K, V]", .body = "this.$lastByKey.$fetchMap"},
    {PAIRS, "reduceByKeyLocally", "(op: (V, V) => V): Map[K, V]",
     .body = "this.reduceByKey(op).$collectMap"},
    {PAIRS, "lookup", "(key: K): Seq[V]", .rewrite = choose_lookup},
    {PAIRS, "$lookUpEqual", "(key: K): Seq[V]", .body = "this.filter(_._1 == key).values.collect"},
    {PAIRS, "$lookUpAlike", "(key: K): Seq[V]",
     .body = "if (this.$isKept) this.$withKeys(sc.parallelize(List(key), 1)).values.collect\n"
             "else this.$lookUpEqual(key)"},
    {RDD, "$isKept", ": Boolean", SP_ON_DRIVER(kernel, is_kept)},
    {PAIRS, "$withKeys", "(keys: RDD[K]): RDD[(K, V)]", SP_ON_DRIVER(kernel, with_keys)},

    {NUMBERS, "stats", ": StatCounter", SP_ON_DRIVER(kernel, stats), .variant = true},
    {NUMBERS, "$statsWithoutVariance", ": StatCounter", SP_ON_DRIVER(kernel, stats)},
    {NUMBERS, "sum", ": Double", .body = "this.$statsWithoutVariance.sum"},
    {NUMBERS, "mean", ": Double", .body = "this.$statsWithoutVariance.mean"},
    {NUMBERS, "variance popVariance", ": Double", .body = "this.stats.variance"},
    {NUMBERS, "stdev popStdev", ": Double", .body = "this.stats.stdev"},
    {NUMBERS, "sampleVariance", ": Double", .body = "this.stats.sampleVariance"},
    {NUMBERS, "sampleStdev", ": Double", .body = "this.stats.sampleStdev"},
    {NUMBERS, "histogram", "(buckets: Array[Double], evenBuckets: Boolean = false): Array[Long]",
     SP_ON_DRIVER(kernel, histogram)},
    {NUMBERS, "histogram", "(bucketCount: Int): (Array[Double], Array[Long])",
     .body = "require(bucketCount > 0, \"a histogram needs at least one bucket\")\n"
             "val all = this.stats\n"
             "val span = all.max - all.min\n"
             "require(all.min.isFinite && all.max.isFinite, \"a histogram needs some numbers, all "
             "finite\")\n"
             "val edges = (0 until (if (span == 0) 1 else bucketCount)).map(all.min + _ * span / "
             "bucketCount) :+ all.max\n"
             "(edges, if (span == 0) List(all.count) else this.histogram(edges))"},
    STATISTIC("count", "Long", "this.$content._1"),
    STATISTIC("sum", "Double", "this.$content._2"),
    STATISTIC("mean", "Double", "this.$content._3"),
    STATISTIC("variance popVariance", "Double", "this.$content._4"),
    STATISTIC("min", "Double", "this.$content._5"),
    STATISTIC("max", "Double", "this.$content._6"),
    STATISTIC("stdev popStdev", "Double", "math.sqrt(this.variance)"),
    STATISTIC("sampleVariance", "Double", "this.variance * this.count / (this.count - 1)"),
    STATISTIC("sampleStdev", "Double", "math.sqrt(this.sampleVariance)"),
    STATISTIC("toString", "String",
              "\"(count: %d, mean: %f, stdev: %f, max: %f, min: %f)\".format(this.count, "
              "this.mean, this.stdev, this.max, this.min)"),

    {RDD, "countApproxDistinct", "(relativeSD: Double = 0.05): Long", SP_ON_DRIVER(kernel, count)},
    {RDD, "countApprox", APPROXIMATE ": PartialResult[BoundedDouble, RDD[A]]",
     .body = "(this.$countApprox(timeout, confidence), this)"},
    {RDD, "countByValueApprox", APPROXIMATE ": PartialResult[Map[A, BoundedDouble], RDD[A]]",
     .body = "(this.$countByValueApprox(timeout, confidence).$collectMap, this)"},
    {PAIRS, "countByKeyApprox", APPROXIMATE ": PartialResult[Map[K, BoundedDouble], RDD[K]]",
     .body = "this.keys.countByValueApprox(timeout, confidence)"},
    {"PartialResult[A, B]", "initialValue", ": A", .body = "this.$as[(A, B)]._1"},
    {"PartialResult[A, B]", "toString", ": String",
     .body = "val state = if (this.isInitialValueFinal) \"final\" else \"partial\"\n"
             "s\"($state: ${this.initialValue})\""},
    {"PartialResult[BoundedDouble, B]", "isInitialValueFinal", ": Boolean",
     .body = "this.initialValue.confidence == 1"},
    {"PartialResult[Map[A, BoundedDouble], B]", "isInitialValueFinal", ": Boolean",
     .body = "this.initialValue.headOption.exists(_._2.confidence == 1)"},
    {"PartialResult[BoundedDouble, B]", "getFinalValue", ": BoundedDouble",
     .body = "if (this.isInitialValueFinal) this.initialValue\n"
             "else this.$as[(BoundedDouble, B)]._2.countApprox(Long.MaxValue).initialValue"},
    {"PartialResult[Map[A, BoundedDouble], B]", "getFinalValue", ": Map[A, BoundedDouble]",
     .body = "if (this.isInitialValueFinal) this.initialValue\n"
             "else this.$as[(Map[A, BoundedDouble], "
             "B)]._2.countByValueApprox(Long.MaxValue).initialValue"},
    {"BoundedDouble", "mean", ": Double", .body = "this.$content._1"},
    {"BoundedDouble", "confidence", ": Double", .body = "this.$content._2"},
    {"BoundedDouble", "low", ": Double", .body = "this.$content._3"},
    {"BoundedDouble", "high", ": Double", .body = "this.$content._4"},
    {"BoundedDouble", "toString", ": String",
     .body = "\"[%.3f, %.3f]\".format(this.low, this.high)"},

    {RDD, "$countApprox", APPROXIMATE ": BoundedDouble", SP_ON_DRIVER(kernel, count_approx)},
    {RDD, "$fetch", ": Array[A]", SP_ON_DRIVER(producer, fetch)},
    {PAIRS, "$collectMap", ": Map[K, V]", SP_ON_DRIVER(kernel, collect), .variant = SORTS},
    {PAIRS, "$fetchMap", ": Map[K, V]", SP_ON_DRIVER(kernel, collect), .variant = AS_MAP},
    {PAIRS, "$lastByKey", ": RDD[(K, V)]", SP_ON_DRIVER(kernel, last_by_key),
     .rewrite = sp_check_keys},
    {RDD, "$reduce $reduceAll", "(op: (A, A) => A): Array[A]",
     .body = "this.map(x => ((), x)).reduceByKey(op, 1).$fetch.map(_._2)"},
    {RDD, "$foldPartitions", "(zero: U)(op: (U, A) => U): RDD[U]",
     .body = "this.$stream_mapPartitions[U](it => List(it.$foldAll(zero.$copy)(op)))"},
    {RDD, "$take", "(num: Int): RDD[A]", SP_ON_DRIVER(kernel, take)},
    {RDD, "$takeSample", "(withReplacement: Boolean, num: Int, seed: Long): RDD[A]",
     SP_ON_DRIVER(kernel, take_sample)},
    {RDD, "$countByValue", ": RDD[(A, Long)]", SP_ON_DRIVER(kernel, count_by_value),
     .rewrite = sp_check_keys, .variant = 1},
    {RDD, "$countByValueApprox", APPROXIMATE ": RDD[(A, BoundedDouble)]",
     SP_ON_DRIVER(kernel, count_by_value_approx)},
    {"RDD[String]", "$printAll", ": Unit", SP_ON_DRIVER(kernel, print_all)},
    {NULL, "$result", "(value: A): Unit", .rewrite = write_result},
    {NULL, "$tableResult", "(value: A): Unit", .rewrite = write_result},
};

SP_TABLE(sp_action_table, "Actions", methods);
