/* Random pipelines over every RDD operation, at tiny budgets and 1 to 8 threads.
 *
 * Each is a script that does every step twice: to an RDD, and to the model, a plain List of the
 * partitions' Lists. After a step that leaves order or placement open, the two are compared as
 * sorted lists, and the model then takes the RDD's partitions, which a cache fixes.
 */
#include "script/script.h"
#include "tests/support/support.h"

enum { PIPELINES = 60, STEPS = 6, SCRIPT_BYTES = 16 << 10 };

/* r and s are RDD[(Int, String)], m and n their models, a and b those flattened, and k a number. */
static const struct step {
    const char *rdd;
    const char *model;
    enum { PARTITIONS, ORDER, CONTENT } agrees_in;
} steps[] = {
    {"r.map(p => (p._1 % (k + 1), p._2 + k))", "m.map(_.map(p => (p._1 % (k + 1), p._2 + k)))",
     PARTITIONS},
    {"r.filter(_._1 % 3 != k % 3)", "m.map(_.filter(_._1 % 3 != k % 3))", PARTITIONS},
    {"r.flatMapValues(v => List.fill(v.length % 3)(v))",
     "m.map(_.flatMap(p => List.fill(p._2.length % 3)(p)))", PARTITIONS},
    {"r.collect { case (x, v) if x > k => (x - k, v) }",
     "m.map(_.filter(_._1 > k).map(p => (p._1 - k, p._2)))", PARTITIONS},
    {"r.values.keyBy(_.length)", "m.map(_.map(p => (p._2.length, p._2)))", PARTITIONS},
    {"r.mapPartitions(_.drop(k).toList.reverse.iterator)", "m.map(_.drop(k).reverse)", PARTITIONS},
    {"r.mapPartitionsWithIndex((i, it) => it.map(p => (i, p._2)))",
     "m.zipWithIndex.map(q => q._1.map(p => (q._2, p._2)))", PARTITIONS},
    {"r.glom.map(all => (all.length, all.take(2).map(_._2).mkString))",
     "m.map(all => List((all.length, all.take(2).map(_._2).mkString)))", PARTITIONS},
    {"r.union(s)", "m ++ n", PARTITIONS},
    {"r.keys.zip(r.values.map(_.reverse))", "m.map(_.map(p => (p._1, p._2.reverse)))", PARTITIONS},
    {"r.values.zipWithUniqueId.map(p => (p._2.toInt, p._1))",
     "m.zipWithIndex.map(q => q._1.zipWithIndex.map(p => (p._2 * m.size + q._2, p._1._2)))",
     PARTITIONS},
    {"r.sample(false, 1.0, k)", "m", PARTITIONS},
    {"r.map(p => p).persist(StorageLevel.DISK_ONLY)", "m", PARTITIONS},
    {"r.map(p => p).localCheckpoint()", "m", PARTITIONS},
    {"{ val c = r.map(p => p); c.checkpoint(); c }", "m", PARTITIONS},
    {"r.values.zipWithIndex.map(p => (p._2.toInt, p._1))", "a.map(_._2).zipWithIndex.map(_.swap)",
     ORDER},
    {"r.coalesce(k + 1)", "a", ORDER},
    {"r.sortByKey(k % 2 == 0, k + 1)", "a.sortBy(p => if (k % 2 == 0) p._1 else -p._1)", ORDER},
    {"r.sortBy(p => (p._2.length, p._2.reverse))", "a.sortBy(p => (p._2.length, p._2.reverse))",
     ORDER},
    {"sc.parallelize(r.takeOrdered(k * 50) ++ r.top(k) ++ r.take(k), 3)",
     "a.sorted.take(k * 50) ++ a.sorted.reverse.take(k) ++ a.take(k)", ORDER},
    {"r.coalesce(2).map(p => s\"${p._1} ${p._2}\").pipe(\"cat\").map(_.split(\" \", 2)).map(f => "
     "(f(0).toInt, f(1)))",
     "a", ORDER},
    {"{ r.saveAsObjectFile(here); sc.objectFile[(Int, String)](here) }", "a", ORDER},
    {"r.repartition(k + 1)", "a", CONTENT},
    {"sc.union(r.randomSplit(Array(1.0, 2.0), k))", "a", CONTENT},
    {"sc.parallelize(r.takeSample(false, a.size, k))", "a", CONTENT},
    {"r.distinct(k + 1)", "a.distinct", CONTENT},
    {"r.subtract(s)", "{ val gone = b.toSet; a.filterNot(gone) }", CONTENT},
    {"r.intersection(s)", "a.distinct.intersect(b)", CONTENT},
    {"r.subtractByKey(s)", "{ val gone = b.toMap; a.filterNot(p => gone.contains(p._1)) }",
     CONTENT},
    {"r.reduceByKey((x, y) => if (x > y) x else y)",
     "a.groupMap(_._1)(_._2).toList.map(g => (g._1, g._2.max))", CONTENT},
    {"r.mapValues(_.length).foldByKey(k)(_ + _).mapValues(_.toString)",
     "m.flatMap(_.groupMap(_._1)(_._2.length).toList.map(g => (g._1, k + "
     "g._2.sum))).groupMap(_._1)(_._2).toList.map(g => (g._1, g._2.sum.toString))",
     CONTENT},
    {"r.aggregateByKey((0, 0))((u, v) => (u._1 + 1, u._2 max v.length), (x, y) => (x._1 + y._1, "
     "x._2 max y._2)).mapValues(_.toString)",
     "a.groupMap(_._1)(_._2.length).toList.map(g => (g._1, (g._2.size, g._2.max).toString))",
     CONTENT},
    {"r.combineByKey((v: String) => v, (c: String, v: String) => c, (x: String, y: String) => if "
     "(x < y) x else y)",
     "m.flatMap(_.distinctBy(_._1)).groupMap(_._1)(_._2).toList.map(g => (g._1, g._2.min))",
     CONTENT},
    {"r.groupByKey().mapValues(vs => vs.size.toString + vs.last)",
     "a.groupMap(_._1)(_._2).toList.map(g => (g._1, g._2.size.toString + g._2.last))", CONTENT},
    {"r.groupBy(_._2.length).flatMap(_._2.toList.sorted.take(k + 1))",
     "a.groupBy(_._2.length).toList.flatMap(_._2.sorted.take(k + 1))", CONTENT},
    {"r.cogroup(s).mapValues(g => s\"${g._1.size}-${g._2.size}\")",
     "(a.map(p => (p._1, 0)) ++ b.map(p => (p._1, 1))).groupMap(_._1)(_._2).toList.map(g => (g._1, "
     "s\"${g._2.size - g._2.sum}-${g._2.sum}\"))",
     CONTENT},
    {"r.join(few(s)).mapValues(p => p._1 + p._2.length)",
     "joined(a, few2(b)).map(p => (p._1, p._2 + p._3.length))", CONTENT},
    {"few(s).rightOuterJoin(r).mapValues(_._1.getOrElse(\"none\"))",
     "joined(a, few2(b)).map(p => (p._1, p._3)) ++ alone(a, b)", CONTENT},
    {"r.leftOuterJoin(few(s)).mapValues(_._2.getOrElse(\"none\"))",
     "joined(a, few2(b)).map(p => (p._1, p._3)) ++ alone(a, b)", CONTENT},
    {"r.fullOuterJoin(few(s)).mapValues(p => p._1.zip(p._2).fold(\"none\")(_._1))",
     "joined(a, few2(b)).map(p => (p._1, p._2)) ++ alone(a, b) ++ alone(few2(b), a)", CONTENT},
    {"r.cartesian(sc.parallelize(1 to 2)).map(p => (p._1._1 * p._2, p._1._2))",
     "a.flatMap(p => List(p, (p._1 * 2, p._2)))", CONTENT},
    {"sc.parallelize(r.countByKey().toList ++ r.keys.countByValue()).mapValues(_.toString)",
     "a.groupBy(_._1).toList.flatMap(g => List.fill(2)((g._1, g._2.size.toString)))", CONTENT},
    {"sc.parallelize(r.collectAsMap().toList ++ r.lookup(k).map((k, _)))",
     "a.toMap.toList ++ a.filter(_._1 == k)", CONTENT},
};

static const char prelude[] =
    "type P = (Int, String)\n"
    "def few(x: RDD[P]) = x.groupByKey().flatMapValues(_.take(2))\n"
    "def few2(x: List[P]) = x.groupMap(_._1)(_._2).toList.flatMap(g => g._2.take(2).map((g._1, "
    "_)))\n"
    "def joined(x: List[P], y: List[P]) = { val ys = y.groupMap(_._1)(_._2)\n"
    "  x.flatMap(p => ys.getOrElse(p._1, Nil).map(w => (p._1, p._2, w))) }\n"
    "def alone(x: List[P], y: List[P]) = { val ys = y.toMap; x.filterNot(p => "
    "ys.contains(p._1)).map(p => (p._1, \"none\")) }\n"
    "def rows(count: Int, keys: Int) = List.tabulate(count)(i =>\n"
    "  (if (i % 3 == 0) 1 else i * 7919 % keys, \"v\" * (i * 31 % 11) + i * i % 97))\n"
    "def parts(x: RDD[P]) = x.glom.collect.toList.map(_.toList)\n"
    "def slices(x: List[P], n: Int) = List.tabulate(n)(i => x.slice(i * x.size / n, (i + 1) * "
    "x.size / n))\n";

static const char actions[] =
    "val a = m.flatten\n"
    "assert(r.count == a.size && r.isEmpty == a.isEmpty && r.toLocalIterator.toList == a)\n"
    "assert(r.keys.fold(1)(_ + _) == a.map(_._1).sum + m.size + 1 && r.keys.sum == "
    "a.map(_._1).sum)\n"
    "assert(r.aggregate(0)((u, p) => (u * 3 + p._1) % 1009, _ + _) == m.map(_.foldLeft(0)((u, p) "
    "=> (u * 3 + p._1) % 1009)).sum)\n"
    "assert(a.isEmpty || (r.min, r.max, r.first, r.keys.reduce(_ max _)) == (a.min, a.max, a.head, "
    "a.max._1))\n";

static void run(spill_ctx *ctx, sp_script *script, const char *code, unsigned pipeline)
{
    spill_error error;
    if (sp_script_check(script, "pipeline", spill_cstr(code).as.bytes) == SP_SCRIPT_SOUND)
        sp_script_run(script);
    if (spill_check(ctx, &error) != SPILL_OK)
        fail_msg("pipeline %u: %s\n%s", pipeline, error.message, code);
}

/* A step whose partitions the model knows is checked only with the next, so steps run chained. */
static void take_step(spill_ctx *ctx, sp_script *script, const struct step *step, uint64_t *seed,
                      unsigned pipeline)
{
    static const char *const checks[] = {
        [PARTITIONS] = "val m = expected",
        [ORDER] = "val m = parts(r); assert(m.flatten == expected.toList)",
        [CONTENT] = ("assert(r.collect.toList.sorted == expected.toList.sorted); r.cache\n"
                     "val m = parts(r); assert(m.flatten.sorted == expected.toList.sorted)")};
    char code[SCRIPT_BYTES];
    snprintf(code, sizeof code,
             "val k = %u; val here = \"saved-%u-%u\"; val a = m.flatten; val b = n.flatten\n"
             "val expected = %s\nval r = %s\n%s",
             (unsigned)random_below(seed, 7), pipeline, (unsigned)random_below(seed, 1 << 30),
             step->model, step->rdd, checks[step->agrees_in]);
    run(ctx, script, code, pipeline);
}

static void pipelines_agree_with_the_model(void **state)
{
    (void)state;
    const char *count = getenv("PIPELINES");
    for (unsigned i = 0; i < (count != NULL ? strtoul(count, NULL, 10) : PIPELINES); i++) {
        uint64_t seed = i;
        spill_ctx *ctx =
            open_with((spill_options){.memory_bytes = 12 * SPILL_MIB, .threads = 1 + i % 8},
                      (sp_tuning){.piece_bytes = (size_t)400 << random_below(&seed, 6),
                                  .table_bytes = random_below(&seed, 2) * 4096,
                                  .always_spill = i % 3 == 0});
        sp_script *script =
            sp_script_open(ctx, &(sp_script_options){.printed = stdout, .output = "-"});
        run(ctx, script, prelude, i);
        for (size_t side = 0; side < 2; side++) {
            char code[SCRIPT_BYTES];
            snprintf(code, sizeof code,
                     "val (x, p) = (rows(%u, %u), %u)\nval %c = sc.parallelize(x, p); val %c = "
                     "slices(x, p)",
                     (unsigned)random_below(&seed, 3000), 2U << random_below(&seed, 11),
                     1 + (unsigned)random_below(&seed, 5), "rs"[side], "mn"[side]);
            run(ctx, script, code, i);
        }
        for (size_t step = 0; step < STEPS; step++)
            take_step(
                ctx, script,
                &steps[step == 2 ? i % SP_LENGTH(steps) : random_below(&seed, SP_LENGTH(steps))],
                &seed, i);
        run(ctx, script, actions, i);
        sp_script_close(script);
        close_ok(ctx);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(pipelines_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
