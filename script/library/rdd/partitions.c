/* script/library/rdd/partitions.c: the methods whose function gets a partition as an Iterator.
 *
 * A pure function gets it as a list, and runs on the vectors. The checker sends any other to the
 * row whose name starts with $stream_ (script/check/iterators.c).
 */
#include "ops/position/map_partitions.h"
#include "script/library/rdd/engine.h"
#include "script/udf/partition.h"

/* Whether a node only maps and filters the items of a variable. */
static bool goes_by_item(const sp_node *node, sp_node items)
{
    if (node->kind == SP_NODE_CALL)
        return node->method->by_item && !sp_may_capture(node->kids[1], items.variable) &&
               goes_by_item(node->kids[0], items);
    if (node->kind != SP_NODE_BLOCK || node->count != 2 || node->kids[0]->kind != SP_NODE_LET)
        return sp_is_alias_of(node, &items);
    const sp_node *let = node->kids[0];
    if (!goes_by_item(let->kids[0], items) || sp_may_capture(sp_last(node), items.variable))
        return false;
    return goes_by_item(sp_last(node),
                        (sp_node){.type = let->kids[0]->type, .variable = let->variable});
}

/* A function that only maps and filters its items does not need the whole partition at once, so
 * it becomes a flatMap. */
static sp_node *map_partitions(sp_compiler *c, sp_node *call)
{
    const sp_node *lambda = call->kids[1];
    return sp_expand(c,
                     goes_by_item(sp_last(lambda), *lambda->kids[0])
                         ? "a.flatMap(x => b(Iterator(x)))"
                         : "a.glom.flatMap(b)",
                     call->kids[0], call->kids[1]);
}

static void stream(sp_site *site)
{
    const sp_type *type = sp_type_parse(site->m->env, &site->m->ctx->arena, sp_records_type(site));
    sp_check_engine(site);
    const sp_closure *closure =
        sp_close_over(site, sp_last(site->node), SP_CLOSURE_PARTITION, "map_partitions", type);
    spill_ds *second = site->node->count > 2 ? sp_handle(site, 1) : NULL;
    sp_give_handle(site, sp_map_partitions(sp_handle(site, 0), second, &closure->udf, type));
}

/* A record has no Array or Iterator that is an object. */
static sp_node *give_records(sp_compiler *c, sp_node *call)
{
    sp_ty rdd = *call->type;
    const sp_ty *record = sp_type_as_lists(c, rdd.parts[0]);
    if (sp_ty_has(record, SP_TY_HANDLE))
        sp_reject(c, "an RDD cannot hold %.200s", record->text);
    rdd.parts = &record;
    call->type = call->made_type = sp_ty_make(c, rdd);
    return call;
}

static sp_node *emit_as_record(sp_compiler *c, sp_node *call)
{
    return sp_expand(c, "$emitRecord(a)", sp_to_lists(c, call->kids[0]), NULL);
}

/* Records of numbers and Strings cost nothing to hand to the kernel, so it gets several at once. */
static sp_node *emit_from_list(sp_compiler *c, sp_node *call)
{
    const sp_ty *record = call->kids[0]->type->parts[0];
    bool is_flat = !sp_ty_has(record, SP_TY_OBJECT);
    for (size_t i = 0; i < sp_width(record); i++)
        is_flat &= !sp_ty_has_items(sp_ty_leaf(record, i));
    return sp_expand(c,
                     is_flat
                         ? "val list = a; val first = b\n"
                           "if (list.$isStored) (1, $emitRecord(list(first)))\n"
                           "else $emitRecords(list.$sliceInline(first, first + 16 min list.size))"
                         : "(1, $emit(a(b)))",
                     call->kids[0], call->kids[1]);
}

#define RDD "RDD[A]"
#define PRESERVES ", preservesPartitioning: Boolean = false)"
#define STEP "(step: (MutableIterator[B], Int) => MutableIterator[B]): RDD[B]"
#define FILL(output)                                                                               \
    "((last: MutableIterator[B], i: Int) => PartitionIterator.fill[B](last)(" output "))"
#define FIRST "new PartitionIterator[A](0)"

static const sp_method methods[] = {
    {RDD, "mapPartitions", "(f: Iterator[A] => Iterable[B]" PRESERVES ": RDD[B]",
     .body = "this.$mapPartitions(f)"},
    {RDD, "mapPartitionsWithIndex", "(f: (Int, Iterator[A]) => Iterable[B]" PRESERVES ": RDD[B]",
     .body = "this.glom.$zipWithPartition.flatMap(p => f(p._2, p._1))"},
    {RDD, "zipPartitions", "(other: RDD[B])(f: (Iterator[A], Iterator[B]) => Iterable[C]): RDD[C]",
     .body = "this.glom.zip(other.glom).flatMap(p => f(p._1, p._2))"},
    {RDD, "foreachPartition", "(f: Iterator[A] => Unit): Unit", .body = "this.glom.foreach(f)"},
    {RDD, "$mapPartitions", "(f: Iterator[A] => Iterable[B]): RDD[B]", .rewrite = map_partitions},

    {RDD, "$stream_mapPartitions", "(f: MutableIterator[A] => MutableIterator[B]" PRESERVES,
     .body = "this.$stream[B]" FILL("f(" FIRST ")")},
    {RDD, "$stream_mapPartitionsWithIndex",
     "(f: (Int, MutableIterator[A]) => MutableIterator[B]" PRESERVES,
     .body = "this.$stream[B]" FILL("f(i, " FIRST ")")},
    {RDD, "$stream_zipPartitions",
     "(other: RDD[C])(f: (MutableIterator[A], MutableIterator[C]) => MutableIterator[B])",
     .body = "this.$streamWith[B](other)" FILL("f(" FIRST ", new PartitionIterator[C](1))")},
    {RDD, "$stream_foreachPartition", "(f: MutableIterator[A] => Unit): Unit",
     .body = "this.$stream_mapPartitions { it => f(it); List[Int]() }.count; ()"},
    {RDD, "$stream", STEP, SP_ON_DATA(stream), .rewrite = give_records},
    {RDD, "$streamWith", "[B](other: RDD[C])" STEP, SP_ON_DATA(stream), .rewrite = give_records},

    {NULL, "$nextBatch", "(side: Int): Int", .kernel = sp_read_next_batch, .flags = SP_IMPERATIVE},
    {NULL, "$record", "[A](side: Int, row: Int): A", .kernel = sp_read_record,
     .flags = SP_IMPERATIVE},
    {NULL, "$records", "[A](side: Int, first: Int): List[A]", .kernel = sp_read_records,
     .flags = SP_IMPERATIVE},
    {NULL, "$emit", "(record: A): Boolean", .rewrite = emit_as_record},
    {NULL, "$emitRecord", "(record: A): Boolean", .kernel = sp_emit_record, .flags = SP_IMPERATIVE},
    {NULL, "$emitFrom", "(list: List[A], first: Int): (Int, Boolean)", .rewrite = emit_from_list},
    {NULL, "$emitRecords", "(records: Iterable[A]): (Int, Boolean)", .kernel = sp_emit_records,
     .flags = SP_IMPERATIVE},
};

SP_TABLE(sp_partition_table, "RDDs", methods);
