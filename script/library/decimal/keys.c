/* script/library/decimal/keys.c: orders and sums BigDecimals, wherever they are inside a value.
 * script/library/rdd/value_keys.c makes 1.0 and 1.00 equal there. */
#include "script/library/decimal/decimal.h"
#include "script/library/method/method.h"
#include "script/library/rdd/engine.h"

/* Expands the code for each BigDecimal in a tuple or a case class. */
static sp_node *each_decimal(sp_compiler *c, sp_node *value, const char *code)
{
    const sp_ty *type = value->type;
    if (type->storage->logical == SP_BIG_DECIMAL && type->hides_parts)
        return sp_expand(c, code, value, NULL);
    if (type->kind != SP_TY_TUPLE && type->kind != SP_TY_CLASS)
        return value;
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node **parts = sp_new(c, type->count * sizeof(sp_node *));
    value = sp_keep(c, block, value, false);
    for (size_t i = 0; i < type->count; i++)
        parts[i] = each_decimal(c, sp_part(c, value, i), code);
    return sp_end_block(c, block, sp_retyped(c, sp_tuple(c, parts, type->count), type));
}

static sp_node *begin_sum(sp_compiler *c, sp_node *call)
{
    return each_decimal(c, call->kids[0],
                        sp_text(c, "val x = a; x.$within(x.mc.$content | %d)", SP_CONTEXT_IN_SUM));
}

static sp_node *end_sum(sp_compiler *c, sp_node *call)
{
    return each_decimal(c, call->kids[0],
                        sp_text(c,
                                "val x = a; val plain = x.$within(x.mc.$content & %d)\n"
                                "if (x.mc.$content >= %d) plain.rounded else plain",
                                SP_CONTEXT_IN_SUM - 1, SP_CONTEXT_ADDED));
}

/* Gives each row a list of terms. All the lists together have the same exact sum as the rows, but
 * the numbers that need no rank are added here, and come as one term. */
static void subtotal(sp_site *site)
{
    sp_machine *m = site->m;
    const sp_column *terms = site->args[0];
    const sp_type *type = sp_arg_type(site, 0)->storage;
    sp_list *lists = sp_result(site)->lists;
    uint32_t *kept = SP_ARRAY(m, uint32_t, site->rows);
    sp_int128 units = 0, fraction = 0;
    size_t count = 0, added = 0, total_at = 0, scale = 0, context = 0;
    for (uint32_t i = 0; i < site->rows; i++) {
        size_t own_scale = (size_t)sp_big_scale(terms, i);
        bool is_added = terms[SP_BIG_RANK].strings[i].len == 0 && own_scale <= SP_BIG_PLACES;
        lists[i] = (sp_list){(uint32_t)count, !is_added || added == 0, NULL};
        kept[count] = i;
        total_at = is_added && added == 0 ? count : total_at;
        count += lists[i].count;
        if (!is_added)
            continue;
        added++;
        units += terms[SP_BIG_UNITS].longs[i];
        fraction += terms[SP_BIG_FRACTION].longs[i];
        scale = sp_max(scale, own_scale);
        context = sp_max(context, (size_t)sp_context_at(terms, i));
    }
    sp_site items = *site;
    items.result = sp_gather_rows(m, type, terms, kept, count);
    site->result->items = sp_batch_of(m, type, count, items.result);
    if (added <= 1)
        return;
    sp_decimal places = {sp_integer_of(fraction / sp_powers_of_ten[SP_BIG_PLACES - scale]),
                         (int64_t)scale};
    sp_decimal_give(&items, total_at,
                    sp_decimal_add(site, (sp_decimal){sp_integer_of(units), 0}, places),
                    (int64_t)(context >= SP_CONTEXT_IN_SUM ? context | SP_CONTEXT_ADDED : context));
}

/* With one key, as in `reduce`, each batch can be added up before the shuffle. */
static sp_node *take_subtotals(sp_compiler *c, sp_node *call)
{
    const sp_ty *const *pair = call->type->parts[0]->parts;
    bool is_one_sum = sp_ty_is_unit(pair[0]) && pair[1]->storage->logical == SP_BIG_DECIMAL;
    return is_one_sum ? sp_expand(c, "a.flatMap(_._2.$subtotal).map(((), _))", call->kids[0], NULL)
                      : call->kids[0];
}

static sp_node *compare_in_order(sp_compiler *c, sp_node *call)
{
    if (sp_ty_has_row(call->kids[0]->type))
        sp_reject(c, "Rows have no order; compare their fields");
    return sp_expand(c, sp_text(c, "a.$valueKey %s b.$valueKey", call->method->names),
                     call->kids[0], call->kids[1]);
}

static const sp_method methods[] = {
    {"M", "<", "(that: M): Boolean", .rewrite = compare_in_order},
    {"M", "<=", "(that: M): Boolean", .rewrite = compare_in_order},
    {"M", ">", "(that: M): Boolean", .rewrite = compare_in_order},
    {"M", ">=", "(that: M): Boolean", .rewrite = compare_in_order},
    /* A small sum is rounded term by term, as on Spark. */
    {"RDD[(K, M)]", "reduceByKey", "(op: (M, M) => M, " SP_PARTITIONS "): RDD[(K, M)]",
     .body = "val inOrder = this.$reduceAsWritten(op, numPartitions)\n"
             "if (!$sumsBig(op)) inOrder\n"
             "else inOrder.$unlessLarge(this.mapValues(_.$beginSum).$subtotals\n"
             "  .$reduceUnrounded(op, numPartitions).mapValues(_.$endSum))"},
    {"RDD[BigInt]", "$reduce", "(op: (BigInt, BigInt) => BigInt): Array[BigInt]",
     .body = "val terms = if ($sumsBig(op)) this.flatMap(_.$subtotal) else this\n"
             "terms.$reduceAll(op)"},
    {"RDD[(K, M)]", "$subtotals", ": RDD[(K, M)]", .rewrite = take_subtotals},
    {"A", "$subtotal", ": List[A]", .kernel = subtotal},
    {"A", "$beginSum", ": A", .rewrite = begin_sum},
    {"A", "$endSum", ": A", .rewrite = end_sum},
};

SP_TABLE(sp_decimal_key_table, "Values that hold a BigDecimal", methods);
