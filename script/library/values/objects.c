/* script/library/values/objects.c: the primitives that the library's Scala classes are written in.
 * Those with no C code are instructions of the VM: see script/vm/calls.c.
 */
#include <math.h>

#include "script/library/method/method.h"

static sp_node *hash_product(sp_compiler *c, sp_node *name, sp_node *parts)
{
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    size_t count = parts->type->count;
    parts = sp_keep(c, block, parts, false);
    sp_node *hash =
        sp_expand(c, count > 0 ? "Murmur.mix(0xcafebabe, a.hashCode)" : "a.hashCode", name, NULL);
    for (size_t i = 0; i < count; i++)
        hash = sp_expand(c, "Murmur.mix(a, b.##)", hash, sp_part(c, parts, i));
    if (count > 0)
        hash = sp_expand(c, "Murmur.finish(a, b)", hash,
                         sp_constant(c, &sp_ty_int, spill_i64((int64_t)count)));
    return sp_end_block(c, block, hash);
}

static sp_node *hash_fields(sp_compiler *c, sp_node *call)
{
    return hash_product(c, call->kids[0], call->kids[1]);
}

/* Scala's `##`, which decides the order of its hash tables. */
static sp_node *hash(sp_compiler *c, sp_node *call)
{
    sp_node *value = call->kids[0];
    const sp_ty *type = value->type;
    const char *name = type->kind == SP_TY_CLASS ? type->name : sp_text(c, "Tuple%zu", type->count);
    if (sp_ty_is_unit(type))
        return sp_expand(c, "a; 0", value, NULL);
    if (type->kind == SP_TY_TUPLE || type->kind == SP_TY_CLASS)
        return hash_product(c, sp_string(c, spill_cstr(name).as.bytes), value);
    if (type->kind == SP_TY_STRING && sp_has_null_strings(c))
        return sp_expand(c, "val text = a; if ($isNull(text)) 0 else text.hashCode", value, NULL);
    static const char *const codes[SP_TY_PARAMETER] = {
        [SP_TY_NOTHING] = "a; 0",
        [SP_TY_CHAR] = "a.toInt",
        [SP_TY_INT] = "a",
        [SP_TY_LONG] = "val n = a; if (n == n << 32 >> 32) n.toInt else n.hashCode",
        [SP_TY_DOUBLE] = "Murmur.ofDouble(a.toDouble)",
        [SP_TY_BOOLEAN] = "if (a) 1231 else 1237",
        [SP_TY_STRING] = "a.hashCode",
        [SP_TY_WRAPPER] = "a.toString.hashCode",
        [SP_TY_OPTION] = "a.fold(\"None\".hashCode)(x => $hashOfProduct(\"Some\", x))",
        [SP_TY_SEQ] = "Murmur.inOrder(a.toList.map(_.##))",
        [SP_TY_SET] = "Murmur.inAnyOrder(\"Set\", a.toList.map(_.##))",
        [SP_TY_MAP] = "Murmur.inAnyOrder(\"Map\", a.toList.map(_.##))"};
    if (codes[type->kind] == NULL)
        sp_reject(c, "%.200s has no hash code", type->text);
    return sp_expand(c, codes[type->kind], value, NULL);
}

/* Java's hashCode, by which Spark places a key. It differs from `##` only for numbers. A script
 * may not ask for one that would not be Java's. */
static sp_node *hash_as_java(sp_compiler *c, sp_node *call)
{
    sp_node *value = call->kids[0];
    const sp_ty *type = value->type;
    if (*call->method->names != '$' && (type->kind == SP_TY_WRAPPER || sp_is(type->name, "Array")))
        sp_reject(c, "`hashCode` is not supported on %.200s; use that of its text", type->text);
    return sp_expand(c,
                     sp_is(type->name, "Float")   ? "a.toDouble.$floatBits"
                     : type->kind == SP_TY_DOUBLE ? "a.$doubleBits.hashCode"
                     : type->kind == SP_TY_LONG   ? "a.hashCode"
                                                  : "a.##",
                     value, NULL);
}

/* As in Java, all NaNs have the same bits. */
static int64_t double_bits(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? INT64_C(0x7FF8) << 48 : bits;
}

static int32_t float_bits(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7FC00000 : bits;
}

SP_KERNEL(bits_of_double, longs, double_bits(a.doubles[i]))
SP_KERNEL(bits_of_float, longs, float_bits((float)a.doubles[i]))

/* A script that makes an Array with no items in it will change it. */
static sp_node *promote(sp_compiler *c, sp_node *call)
{
    for (const sp_ty *type = call->type; sp_is(type->name, "Array"); type = type->parts[0])
        sp_promote(c, type->text);
    return call->kids[0];
}

static sp_node *class_name(sp_compiler *c, sp_node *call)
{
    return sp_string(c, spill_cstr(call->kids[0]->type->name).as.bytes);
}

static sp_node *test_for_null(sp_compiler *c, sp_node *call)
{
    sp_ty_kind kind = call->kids[0]->type->kind;
    return sp_expand(c,
                     kind == SP_TY_STRING   ? "$isNullText(a)"
                     : kind == SP_TY_OBJECT ? "$same(a, null)"
                                            : "a; false",
                     call->kids[0], NULL);
}

SP_KERNEL(is_null_text, bools, sp_is_null_text(a.strings[i]))

static sp_node *note_null_string(sp_compiler *c, sp_node *call)
{
    if (call->type->kind == SP_TY_STRING)
        sp_promote(c, "String");
    return call->kids[0];
}

#define PRIMITIVE .flags = SP_IMPERATIVE

static const sp_method methods[] = {
    {"A", "##", ": Int", .rewrite = hash},
    {"A", "hashCode", ": Int", .rewrite = hash_as_java},
    {"A", "$keyHash", ": Int", .rewrite = hash_as_java},
    {"Double", "$doubleBits", ": Long", .kernel = bits_of_double},
    {"Double", "$floatBits", ": Int", .kernel = bits_of_float},
    {NULL, "Array.ofDim", "[A](n: Int): MutableArray[A]",
     .body = "$toChange(new MutableArray[A](n))"},
    {NULL, "Array.ofDim", "[A](rows: Int, columns: Int): Array[MutableArray[A]]",
     .body = "Array.fill(rows)(Array.ofDim[A](columns))"},

    {NULL, "$hashOfProduct", "(name: String, parts: Any*): Int", .rewrite = hash_fields},
    {NULL, "$toChange", "(array: A): A", .rewrite = promote},
    {NULL, "$className", "(value: A): String", .rewrite = class_name},
    {NULL, "Predef.$lazy", "(value: => A): Lazy[A]", .body = "new Lazy[A]"},
    {NULL, "Predef.$blank", "[A]: A", .body = "$mayBeNull($blank[A])"},
    {NULL, "$nullString", ": String", .body = "$mayBeNull($blank[String])"},
    {NULL, "$mayBeNull", "(value: A): A", .rewrite = note_null_string},
    {NULL, "$isNull", "(value: A): Boolean", .rewrite = test_for_null},
    {NULL, "$isNullText", "(text: String): Boolean", .kernel = is_null_text},
    {"String", "$notNull", ": String",
     .body = "val text = this; if ($isNull(text)) $failWith(\"NullPointerException\", \"this value "
             "is null\"); text"},

    /* Zero, false, null or an empty list. */
    {NULL, "$blank", "[A]: A", PRIMITIVE},
    {NULL, "$same", "(a: A, b: B): Boolean", PRIMITIVE},
    /* Whether this thread may change an object. A worker may not change the driver's. */
    {NULL, "$isChangeable", "(value: A): Boolean", PRIMITIVE},
    {NULL, "$raise", "(failure: (A, String)): Nothing", PRIMITIVE},
    {NULL, "$raiseAgain", "(failure: A): Nothing", PRIMITIVE},
    {NULL, "$length", "(array: MutableArray[A]): Int", PRIMITIVE},
    {NULL, "$item", "(array: MutableArray[A], index: Int): A", PRIMITIVE},
    {NULL, "$setItem", "(array: MutableArray[A], index: Int, item: A): Unit", PRIMITIVE},
    {NULL, "$copyItems",
     "(from: MutableArray[A], first: Int, to: MutableArray[A], at: Int, count: Int): Unit",
     PRIMITIVE},
    {NULL, "$arrayToList", "(array: MutableArray[A], count: Int): Array[A]", PRIMITIVE},
    /* These take a $HashTable: see script/vm/hash_table.h. */
    {NULL, "$probe", "(table: A, hash: Int, slot: Int): (Int, Long)", PRIMITIVE},
    {NULL, "$prefetchKeys", "(table: A, key: K): Unit", PRIMITIVE},
    {NULL, "$setValue", "(table: A, entry: Long, value: B): Unit", PRIMITIVE},
    {NULL, "$addEntry", "(table: A, hash: Int, key: K, value: V): Unit", PRIMITIVE},
    {NULL, "$removeEntry", "(table: A, entry: Long): Unit", PRIMITIVE},
    {NULL, "$orderEntries", "(table: A): List[Long]", PRIMITIVE},
    {NULL, "$entryAt", "[A](entry: Long): A", PRIMITIVE},
    {NULL, "$listEntries", "[A](table: B): List[A]", PRIMITIVE},
};

SP_TABLE(sp_object_table, "Every value", methods);
