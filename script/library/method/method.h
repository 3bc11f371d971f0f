/* script/library/method/method.h: how to write a built-in method, and helpers for its C code.
 *
 * A method is one row in a table, beside a similar method. A new table must also be listed in
 * script/library/library.c. This row defines `exists` for every collection:
 *
 *     {"Iterable[A]", "exists", "(p: A => Boolean): Boolean", .body = "this.indexWhere(p) >= 0"},
 *
 * A row starts with the receiver's type, the name and the signature. The receiver is NULL for a
 * function such as "math.sqrt". Several names, separated by spaces, may share a row. Only the
 * library's own code can use a name that starts with $. Of the rows with a name, the first that
 * fits the call is used.
 *
 * In a signature a single letter is any type, but I is an integer, N a number and O a type with an
 * ordering. M holds a BigDecimal. Iterable[A] is any collection, Option or String, and Self[B] the
 * receiver's kind of one. Partial[A, B] is a partial function, which the body sees as A =>
 * Option[B]. Any* makes one tuple of its arguments. An Ordering is a function from a value to its
 * key.
 *
 * A row has one of:
 *
 * - `body`: Scala, checked and inlined at each call. It sees `this`, and its value may be of
 *   any type that is stored like the result. If `this` is its first word and occurs nowhere else,
 *   the receiver's items are streamed and no list is made.
 * - `kernel`: C, which works on all the rows of a batch at once: see script/run/site.h.
 * - `producer`: C, which hands a list's items on in chunks: see script/run/items.h.
 * - `refusal`: what to say after "is not supported".
 *
 * `rewrite` may check the call of a kernel or producer, or give another node in place of a call.
 * sp_method in script/core/node.h lists a row's other members.
 */
#ifndef SPILL_SCRIPT_LIBRARY_METHOD_METHOD_H
#define SPILL_SCRIPT_LIBRARY_METHOD_METHOD_H

#include "script/check/check.h"
#include "script/run/items.h"

/* Defines a kernel that sets each row i of its result to the expression. There, a, b and c are
 * the first columns of the first three arguments, counting the receiver. `member` is the
 * result's member of sp_column, such as longs. */
#define SP_KERNEL(name, member, expression)                                                        \
    static void name(sp_site *site)                                                                \
    {                                                                                              \
        __attribute__((unused)) const sp_column a = *site->args[0], b = *site->args[1],            \
                                                c = *site->args[2];                                \
        const sp_column out = *sp_result(site);                                                    \
        for (size_t i = 0, rows = site->rows; i < rows; i++)                                       \
            out.member[i] = (expression);                                                          \
    }

/* Whether a value prints otherwise than it is stored, so that it must go through `$shown`. */
static inline bool sp_needs_showing(const sp_compiler *c, const sp_ty *type)
{
    return sp_ty_has(type, SP_TY_WRAPPER) || sp_ty_has(type, SP_TY_OBJECT) ||
           (sp_ty_has(type, SP_TY_STRING) && sp_has_null_strings(c));
}

/* Spark prints a DataFrame's Row in another way than spill prints any Row. So once a script has
 * called the first of these rewrites, the second refuses a call that would print a value or the
 * records of an RDD, if those hold a Row. */
sp_node *sp_note_spark_rows(sp_compiler *c, sp_node *call);
sp_node *sp_check_printed_rows(sp_compiler *c, sp_node *call);

/* Defines a table of methods. `title` is its heading in docs/methods.md. */
#define SP_TABLE(name, title, rows) const sp_method_table name = {title, rows, SP_LENGTH(rows)}

/* Whether `node` just evaluates to the same variable as the node `variable` does. */
bool sp_is_alias_of(const sp_node *node, const sp_node *variable);

/* Whether `node` may read `variable`, which is bound outside it. NULL means any such variable but a
 * global. True if in doubt. */
bool sp_may_capture(const sp_node *node, const sp_variable *variable);

/* Gives the a of `a && b`, whose b is the last kid of its first kid. NULL for any other node. */
const sp_node *sp_first_condition(const sp_node *node);

/* Gives a copy of a block, in which `value` replaces the node that sp_value_of finds. If node is
 * not a block, gives `value`. */
sp_node *sp_with_value(sp_compiler *c, sp_node *node, sp_node *value);

/* Checks a snippet of Scala, which sees a call's receiver and arguments as a, b, c and so on. */
sp_node *sp_expand_call(sp_compiler *c, const sp_node *call, const char *code);

/* Whether a String argument is a constant, or the same view in every row. Equal strings at
 * different addresses do not count. */
bool sp_is_uniform(const sp_site *site, size_t index);

/* Sets the site's result to Options: Some of a row's value where `present` is true, and None
 * elsewhere. */
void sp_give_options(sp_site *site, sp_column *values, const bool *present);

/* Gathers the items of a producer into chunks, and hands each full chunk to the consumer. The
 * items must have one field. Open it, add each item, and call sp_item_buffer_deliver at the end
 * for the last chunk. */
typedef struct sp_item_buffer {
    sp_site *site;
    sp_consumer *consumer;
    size_t count;
    size_t capacity;
    uint32_t *owners;
    sp_column column;
} sp_item_buffer;

sp_item_buffer sp_item_buffer_open(sp_site *site, sp_consumer *consumer);
void sp_item_buffer_deliver(sp_item_buffer buffer);

/* Adds an item to the list of row `owner`. Gives the index of the cell in `column` that the
 * caller must then set. */
SP_INLINE size_t sp_item_buffer_add(sp_item_buffer *buffer, size_t owner)
{
    if (SP_RARELY(buffer->count == buffer->capacity)) {
        sp_item_buffer_deliver(*buffer);
        buffer->count = 0;
    }
    buffer->owners[buffer->count] = (uint32_t)owner;
    return buffer->count++;
}

#endif
