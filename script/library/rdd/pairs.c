/* script/library/rdd/pairs.c: the transformations of RDDs of keys and values. */
#include "formats/text/big_number.h"
#include "ops/narrow/choice.h"
#include "ops/wide/aggregate.h"
#include "script/library/rdd/engine.h"
#include "script/library/rdd/gathering.h"
#include "script/run/folds.h"

/* A variant of reduce_by_key, whose BigDecimals have been marked not to round. */
enum { UNROUNDED = -1 };

/* Whether the latest map made ds, and gives every key the value 1, as in map(word => (word, 1)).
 * A sum by key is then a count. */
static bool has_only_ones(const sp_site *site, const spill_ds *ds)
{
    const sp_closure *last = site->m->driver->newest_closure;
    if (last == NULL || last->made != ds || last->kind != SP_CLOSURE_MAP)
        return false;
    const sp_node *pair = sp_value_of(sp_last(last->lambda));
    const sp_node *value = pair->kind == SP_NODE_TUPLE ? sp_last(pair) : pair;
    return value->kind == SP_NODE_CONSTANT && value->constant.kind == SPILL_VALUE_I64 &&
           value->constant.as.i64 == 1;
}

/* The engine's combiner for each field that op reduces, or NULL if some field has none. */
static const spill_combiner *combiners_of(sp_machine *m, const sp_node *op)
{
    size_t width = sp_width(sp_last(op)->type);
    const unsigned *folds = sp_folds(m, op, false);
    spill_combiner *combiners = folds != NULL ? SP_ARRAY(m, spill_combiner, width) : NULL;
    for (size_t i = 0; combiners != NULL && i < width; i++) {
        if (folds[i] >= SP_FOLD_XOR)
            return NULL;
        combiners[i] = (spill_combiner)folds[i];
    }
    return combiners;
}

static bool sums_doubles(const spill_combiner *folds, const sp_type *value)
{
    for (size_t i = 0; i < value->width; i++) {
        if (folds[i] == SPILL_SUM && value->fields[i]->kind == SP_DOUBLE)
            return true;
    }
    return false;
}

static const sp_udf *reducer_of(const sp_site *site)
{
    const sp_node *op = site->node->kids[1];
    return &sp_close_over(site, op, SP_CLOSURE_MAP, "reduce_by_key", sp_last(op)->type->storage)
                ->udf;
}

static spill_ds *reduced_natively(const sp_site *site, spill_ds *ds, const spill_combiner *folds)
{
    const sp_type *value = sp_last(site->node->kids[1])->type->storage;
    if (*folds == SPILL_SUM && has_only_ones(site, ds))
        return spill_count_by_key(ds);
    spill_ds *reduced = spill_reduce_by_key_fields(ds, folds, value->width);
    return sums_doubles(folds, value) ? sp_fold_if_small(reduced, reducer_of(site)) : reduced;
}

static spill_ds *reduced(const sp_site *site, spill_ds *ds)
{
    const sp_node *op = site->node->kids[1];
    const spill_combiner *folds = combiners_of(site->m, op);
    if (folds != NULL)
        return sp_partitioned(site, reduced_natively(site, ds, folds));
    sp_reducer_kind kind = sp_classify_reducer(site->m, op);
    if (kind == SP_REDUCER_KEEPS_FIRST || kind == SP_REDUCER_KEEPS_LAST)
        return sp_keep_one_by_key(ds, kind == SP_REDUCER_KEEPS_LAST,
                                  sp_long_arg(site, 2) == INT64_MIN ? 0 : sp_count_arg(site, 2, 1));
    if (kind == SP_REDUCER_BIG_SUM &&
        (sp_variant(site) == UNROUNDED || !sp_ty_has_decimal(sp_last(op)->type)))
        kind = SP_REDUCER_COMMUTATIVE;
    sp_algebra algebra = kind == SP_REDUCER_COMMUTATIVE   ? SP_COMMUTATIVE
                         : kind == SP_REDUCER_ASSOCIATIVE ? SP_ASSOCIATIVE
                                                          : SP_ANY_FUNCTION;
    return sp_partitioned(site, sp_reduce_by_udf(ds, reducer_of(site), algebra));
}

/* The fold of each field, if the site's last two functions agree on them, and otherwise NULL. If
 * they agree, each value can start a fold of its own, and a reduction does the rest. */
static const unsigned *common_folds(const sp_site *site)
{
    const unsigned *within = sp_folds(site->m, site->node->kids[1], true);
    const unsigned *between = sp_folds(site->m, site->node->kids[2], false);
    size_t width = sp_width(sp_last(site->node->kids[2])->type);
    return within != NULL && between != NULL && memcmp(within, between, width * sizeof *within) == 0
               ? within
               : NULL;
}

/* Whether each value may start from its own copy of the zero. For a sum or an xor, the zero must
 * then really be 0. */
static bool combines_from_zero(const sp_site *site)
{
    const unsigned *folds = common_folds(site);
    const sp_type *type = sp_arg_type(site, 0)->storage;
    bool alike = folds != NULL;
    for (size_t i = 0; alike && i < type->width; i++) {
        const sp_column *zero = &site->args[0][i];
        if (folds[i] == SP_FOLD_BIG_SUM) {
            alike = (*zero[SP_BIG_UNITS].longs | *zero[SP_BIG_FRACTION].longs) == 0 &&
                    zero[SP_BIG_RANK].strings->len == 0;
            i += SP_BIG_FORM;
            continue;
        }
        alike = (folds[i] != SPILL_SUM && folds[i] != SP_FOLD_XOR) ||
                (type->fields[i]->kind == SP_DOUBLE ? *zero->doubles == 0 : *zero->longs == 0);
    }
    return alike;
}

SP_KERNEL(commutes, bools, sp_folds(site->m, site->node->kids[0], false) != NULL)
SP_KERNEL(sums_big, bools, sp_classify_reducer(site->m, site->node->kids[0]) == SP_REDUCER_BIG_SUM)
SP_KERNEL(can_combine, bools, combines_from_zero(site))
SP_KERNEL(can_start_each, bools,
          common_folds(site) != NULL &&
              sp_starts_fold(site->m, site->node->kids[0], site->node->kids[1]))

SP_TRANSFORMATION(reduce_by_key, reduced(site, ds))
SP_TRANSFORMATION(by_size, sp_by_size(ds, sp_handle(site, 1)))
SP_TRANSFORMATION(group_by_key, sp_partitioned(site, spill_group_by_key(ds)))
SP_TRANSFORMATION(cogroup, sp_partitioned(site, spill_cogroup(ds, sp_handle(site, 1))))
SP_TRANSFORMATION(join, sp_partitioned(site, spill_join(ds, sp_handle(site, 1),
                                                        (spill_join_kind)(sp_variant(site) - 2))))
SP_TRANSFORMATION(subtract_by_key,
                  sp_partitioned(site, spill_subtract_by_key(ds, sp_handle(site, 1))))
SP_TRANSFORMATION(count_by_key, spill_count_by_key(ds))
SP_TRANSFORMATION(count_distinct_by_key,
                  sp_partitioned(site,
                                 spill_count_approx_distinct_by_key(ds, *site->args[1]->doubles)))

/* Whether a reducer gives a longer collection, or a tuple with one. The engine would copy that for
 * each value. */
static bool copies_total(const sp_node *reducer)
{
    const sp_node *total = sp_value_of(sp_last(reducer));
    bool grows = sp_addition_in(total) != NULL;
    for (size_t i = 0; total->kind == SP_NODE_TUPLE && i < total->count; i++)
        grows |= sp_addition_in(sp_value_of(total->kids[i])) != NULL;
    return grows;
}

/* Any other reducer that grows its total runs on the VM, which adds in place. */
static sp_node *check_reduction(sp_compiler *c, sp_node *call)
{
    sp_check_keys(c, call);
    if (sp_concatenates(c, call->kids[1]))
        return sp_expand_call(
            c, call, "a.groupByKey(c).mapValues(all => all.head ++ all.tail.flatMap(x => x))");
    return copies_total(call->kids[1])
               ? sp_expand_call(
                     c, call, "a.$groupInPartitions.mapValues(_.reduceLeft(b)).$mergeInOrder(b, c)")
               : call;
}

/* The arguments are the pairs, the zero, the two functions and the number of partitions. */
static sp_node *fold_by_key(sp_compiler *c, sp_node *call)
{
    sp_node *added = sp_concatenates(c, call->kids[3]) ? sp_items_added(c, call->kids[2]) : NULL;
    if (added == NULL)
        return sp_expand_call(c, call, "a.$foldInPartitions(b, c, d, e)");
    sp_node_add(c, call, added);
    return sp_expand_call(c, call,
                          "if (b.nonEmpty) a.$foldInPartitions(b, c, d, e)\n"
                          "else a.groupByKey(e).mapValues(all => b ++ all.flatMap(v => f(b, v)))");
}

#define PAIRS "RDD[(K, V)]"
#define OTHER "(other: RDD[(K, W)], " SP_PARTITIONS ")"
#define FOLD "(zero: U, seqOp: (U, V) => U, combOp: (U, U) => U, numPartitions: Int): RDD[(K, U)]"
#define KEYED(code) SP_ON_DRIVER(kernel, code), .rewrite = sp_check_keys

static const sp_method methods[] = {
    {PAIRS, "keys", ": RDD[K]", .body = "this.map(_._1)"},
    {PAIRS, "values", ": RDD[V]", .body = "this.map(_._2)"},
    {PAIRS, "mapValues", "(f: V => W): RDD[(K, W)]", .body = "this.map(p => (p._1, f(p._2)))"},
    {PAIRS, "flatMapValues", "(f: V => Iterable[W]): RDD[(K, W)]",
     .body = "this.flatMap(p => f(p._2).map(w => (p._1, w)))"},
    {PAIRS, "reduceByKey", "(op: (V, V) => V, " SP_PARTITIONS "): RDD[(K, V)]",
     SP_ON_DRIVER(kernel, reduce_by_key), .rewrite = check_reduction, .on_data = true},
    {PAIRS, "foldByKey", "(zero: V, " SP_PARTITIONS ")(op: (V, V) => V): RDD[(K, V)]",
     .body = "this.aggregateByKey(zero, numPartitions)(op, op)"},
    {PAIRS, "aggregateByKey",
     "(zero: U, " SP_PARTITIONS ")(seqOp: (U, V) => U, combOp: (U, U) => U): RDD[(K, U)]",
     .body = "if ($canCombine(zero, seqOp, combOp))\n"
             "  this.mapValues(seqOp(zero, _)).reduceByKey(combOp, numPartitions)\n"
             "else this.$foldByKey(zero, seqOp, combOp, numPartitions)"},
    {PAIRS, "combineByKey",
     "(createCombiner: V => C, mergeValue: (C, V) => C, mergeCombiners: (C, C) => C, " SP_PARTITIONS
     "): RDD[(K, C)]",
     .body = "if ($canStartEach(createCombiner, mergeValue, mergeCombiners))\n"
             "  this.mapValues(createCombiner).reduceByKey(mergeCombiners, numPartitions)\n"
             "else this.$groupInPartitions\n"
             "  .mapValues(vs => vs.tail.foldLeft(createCombiner(vs.head))(mergeValue))\n"
             "  .$mergePartitions(mergeCombiners, numPartitions)"},
    {PAIRS, "groupByKey", "(" SP_PARTITIONS "): RDD[(K, Iterable[V])]", KEYED(group_by_key)},
    {PAIRS, "sortByKey",
     "(ascending: Boolean = true, " SP_PARTITIONS ")(implicit ord: Ordering[K]): RDD[(K, V)]",
     .body = "this.$sortByKey(ord, ascending, numPartitions)"},
    {PAIRS, "cogroup groupWith", OTHER ": RDD[(K, (Iterable[V], Iterable[W]))]", KEYED(cogroup)},
    {PAIRS, "cogroup groupWith",
     "(second: RDD[(K, W)], third: RDD[(K, X)], " SP_PARTITIONS
     "): RDD[(K, (Iterable[V], Iterable[W], Iterable[X]))]",
     .body = "this.cogroup(second).cogroup(third, numPartitions)\n"
             ".mapValues { case (both, xs) => (both.flatMap(_._1), both.flatMap(_._2), xs) }"},
    {PAIRS, "cogroup groupWith",
     "(second: RDD[(K, W)], third: RDD[(K, X)], fourth: RDD[(K, Y)], " SP_PARTITIONS
     "): RDD[(K, (Iterable[V], Iterable[W], Iterable[X], Iterable[Y]))]",
     .body = "this.cogroup(second, third).cogroup(fourth, numPartitions).mapValues {\n"
             "  case (all, ys) => (all.flatMap(_._1), all.flatMap(_._2), all.flatMap(_._3), ys)\n"
             "}"},
    {PAIRS, "join", OTHER ": RDD[(K, (V, W))]", KEYED(join), .variant = 2 + SPILL_JOIN_INNER},
    {PAIRS, "leftOuterJoin", OTHER ": RDD[(K, (V, Option[W]))]", KEYED(join),
     .variant = 2 + SPILL_JOIN_LEFT},
    {PAIRS, "rightOuterJoin", OTHER ": RDD[(K, (Option[V], W))]", KEYED(join),
     .variant = 2 + SPILL_JOIN_RIGHT},
    {PAIRS, "fullOuterJoin", OTHER ": RDD[(K, (Option[V], Option[W]))]", KEYED(join),
     .variant = 2 + SPILL_JOIN_FULL},
    {PAIRS, "subtractByKey", OTHER ": RDD[(K, V)]", KEYED(subtract_by_key)},
    {PAIRS, "countApproxDistinctByKey",
     "(relativeSD: Double = 0.05, " SP_PARTITIONS "): RDD[(K, Long)]",
     KEYED(count_distinct_by_key)},

    /* For script/library/decimal/keys.c, whose own reduceByKey comes first. */
    {PAIRS, "$reduceAsWritten", "(op: (V, V) => V, numPartitions: Int): RDD[(K, V)]",
     SP_ON_DRIVER(kernel, reduce_by_key), .rewrite = check_reduction, .on_data = true},
    {PAIRS, "$reduceUnrounded", "(op: (V, V) => V, numPartitions: Int): RDD[(K, V)]",
     SP_ON_DRIVER(kernel, reduce_by_key), .rewrite = check_reduction, .on_data = true,
     .variant = UNROUNDED},
    {NULL, "$sumsBig", "(op: (V, V) => V): Boolean", SP_ON_DRIVER(kernel, sums_big)},
    {"RDD[A]", "$unlessLarge", "(large: RDD[A]): RDD[A]", SP_ON_DRIVER(kernel, by_size)},
    {PAIRS, "$countByKey", ": RDD[(K, Long)]", KEYED(count_by_key)},
    {PAIRS, "$foldByKey", FOLD, .rewrite = fold_by_key},
    {PAIRS, "$foldInPartitions", FOLD,
     .body = "this.$groupInPartitions.mapValues(_.foldLeft(zero.$copy)(seqOp))\n"
             "  .$mergePartitions(combOp, numPartitions)"},
    /* A fold starts once for each key in each partition. */
    {PAIRS, "$groupInPartitions", ": RDD[((K, Int), Iterable[V])]",
     .body = "this.$zipWithPartition.map { case ((k, v), p) => ((k, p), v) }.groupByKey"},
    {"RDD[((K, Int), V)]", "$mergePartitions", "(op: (V, V) => V, numPartitions: Int): RDD[(K, V)]",
     .body = "if ($commutes(op)) this.map(p => (p._1._1, p._2)).reduceByKey(op, numPartitions)\n"
             "else this.$mergeInOrder(op, numPartitions)"},
    {"RDD[((K, Int), V)]", "$mergeInOrder", "(op: (V, V) => V, numPartitions: Int): RDD[(K, V)]",
     .body = "this.map(p => (p._1._1, (p._1._2, p._2))).groupByKey(numPartitions)\n"
             "  .mapValues(_.$sort.map(_._2).reduceLeft(op))"},
    {NULL, "$commutes", "(op: (V, V) => V): Boolean", SP_ON_DRIVER(kernel, commutes)},
    {NULL, "$canCombine", "(zero: U, seqOp: (U, V) => U, combOp: (U, U) => U): Boolean",
     SP_ON_DRIVER(kernel, can_combine)},
    {NULL, "$canStartEach", "(start: V => C, seqOp: (C, V) => C, combOp: (C, C) => C): Boolean",
     SP_ON_DRIVER(kernel, can_start_each)},
};

SP_TABLE(sp_pair_table, "RDDs of pairs", methods);
