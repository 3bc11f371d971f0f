/* script/library/method/method.h: the built-in methods. The checker, completion and docs/methods.md
 * all draw on these tables, so a new method is one row:
 *
 *     {"Iterable[A]", "exists", "(p: A => Boolean): Boolean", .body = "this.indexWhere(p) >= 0"},
 *
 * The receiver is NULL for a function such as "math.sqrt". Several names may share a row, and one
 * that starts with $ is for the library alone. Of the rows with a name, the first that fits is
 * used.
 *
 * In a signature a single letter is any type, but I is an integer, N a number and O a type with an
 * ordering. Iterable[A] is any collection, Option or String, and Self[B] the receiver's kind of
 * one. Partial[A, B] is a partial function, which the body sees as A => Option[B]. Any* makes one
 * tuple of its arguments. An Ordering is a function from a value to its key.
 *
 * A row has one of:
 *
 * - `body`: Scala, checked and written out at each call. It sees `this`, and its value may be of
 *   any type that is stored like the result. If it starts with its only `this`, the receiver's
 *   items stream through it.
 * - `kernel`: C, which works on all the rows of a batch at once: see script/run/eval.h.
 * - `producer`: C, which hands a list's items on in chunks: see script/run/items.h.
 * - `refusal`: what to say after "is not supported".
 *
 * `rewrite` may check the call of a kernel or producer, or give another node in place of a call.
 */
#ifndef SPILL_SCRIPT_LIBRARY_METHOD_METHOD_H
#define SPILL_SCRIPT_LIBRARY_METHOD_METHOD_H

#include "script/check/check.h"
#include "script/run/items.h"

/* A kernel that sets each row i from its arguments' first columns, which are a, b and c. */
#define SP_KERNEL(name, member, expression)                                                        \
    static void name(sp_site *site)                                                                \
    {                                                                                              \
        __attribute__((unused)) const sp_column a = *site->args[0], b = *site->args[1],            \
                                                c = *site->args[2];                                \
        const sp_column out = *sp_result(site);                                                    \
        for (size_t i = 0, rows = site->rows; i < rows; i++)                                       \
            out.member[i] = (expression);                                                          \
    }

#define SP_TABLE(name, title, rows) const sp_method_table name = {title, rows, SP_LENGTH(rows)}

/* Whether a node does nothing but give all of the variable that another stands for. */
bool sp_is_alias_of(const sp_node *node, const sp_node *variable);

/* Whether a node may read this variable from outside it or, given NULL, any that is not global.
 */
bool sp_may_capture(const sp_node *node, const sp_variable *variable);

/* A copy of node in which that is another. */
sp_node *sp_with_value(sp_compiler *c, sp_node *node, sp_node *value);

/* Whether a String argument is plainly the same in every row. */
bool sp_is_uniform(const sp_site *site, size_t index);

/* A result of Options, from a value for every row and a flag for those that count. */
void sp_give_options(sp_site *site, sp_column *values, const bool *present);

/* For a producer of items that have one field: gathers them into chunks. */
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

/* Gives the index of the cell to set for one more item. */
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
