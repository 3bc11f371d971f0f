/* script/library/collections/lists.c: the few operations on collections that the others are written
 * in. */
#include "script/library/collections/lists.h"

#include <inttypes.h>

#include "script/library/collections/folding.h"
#include "script/library/text/split.h"
#include "script/run/loop.h"

static const sp_type *item_of(const sp_site *site)
{
    return sp_arg_type(site, 0)->parts[0]->storage;
}

static void stream(sp_consumer *consumer)
{
    const sp_site *site = consumer->site;
    sp_each(site->m, site->node->kids[0], site->frame, consumer);
}

void sp_produce_range(sp_site *site, sp_consumer *consumer)
{
    sp_item_buffer out = sp_item_buffer_open(site, consumer);
    for (size_t row = 0; row < site->rows; row++) {
        int64_t number = site->args[0]->longs[row];
        int64_t end = site->args[1]->longs[row];
        int64_t step = site->args[2]->longs[row];
        bool inclusive = site->args[3]->bools[row];
        if (step == 0)
            sp_raise(site, "a range's step cannot be 0");
        for (bool more = true; more && (number == end ? inclusive : (number < end) == (step > 0)) &&
                               (consumer->done == NULL || !consumer->done[row]);
             more = !__builtin_add_overflow(number, step, &number))
            out.column.longs[sp_item_buffer_add(&out, row)] = number;
    }
    sp_item_buffer_deliver(out);
}

static sp_node *with_step(sp_compiler *c, sp_node *call)
{
    const sp_node *range = sp_value_of(call->kids[0]);
    if (range->kind != SP_NODE_CALL || range->method->producer != sp_produce_range)
        sp_reject(c, "`by` is supported only right after `to` or `until`");
    sp_node *stepped = sp_node_new(c, SP_NODE_CALL, range->type);
    stepped->method = range->method;
    for (size_t i = 0; i < range->count; i++)
        sp_node_add(c, stepped, i == 2 ? call->kids[1] : range->kids[i]);
    return sp_with_value(c, call->kids[0], stepped);
}

/* The state of a step such as map, which consumes items and hands its own on to `next`. */
typedef struct relay {
    sp_consumer consumer;
    sp_consumer *next;
    int64_t *counts;     /* of zipWithIndex */
    sp_items outer;      /* of flatMap */
    size_t strings_made; /* m->strings_made before flatMap's function ran on `outer` */
    sp_loop loop;        /* of map and foreach */
} relay;

/* Whether the strings that the site's function has given so far outlive the chunk that it is on. */
static bool gave_views(const sp_site *site, sp_items items, size_t strings_made_before)
{
    return items.lasting && site->m->strings_made == strings_made_before &&
           site->node->kids[1]->flags == 0;
}

static void pass_on(sp_consumer *self, sp_items items)
{
    sp_consumer *next = ((relay *)self)->next;
    next->take(next, items);
}

static const uint32_t *owners_of(sp_machine *m, const uint32_t *owners, const uint32_t *rows,
                                 size_t count)
{
    uint32_t *picked = SP_ARRAY(m, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        picked[i] = owners[rows[i]];
    return picked;
}

static sp_column *run_round(sp_consumer *self, sp_items items)
{
    sp_loop *loop = &((relay *)self)->loop;
    /* The loop starts only now, as the items may be new RDDs, which must not be freed. */
    if (loop->m == NULL)
        *loop = sp_loop_start(self->site->m, self->site->node->kids[1]);
    sp_column *value = sp_apply(self->site, items);
    /* RDDs that the function gives go into a list, where a sweep would not see them. */
    if (!sp_ty_has(self->site->node->made_type, SP_TY_HANDLE))
        sp_loop_end_round(loop, NULL, NULL);
    return value;
}

static void map_items(sp_consumer *self, sp_items items)
{
    size_t strings_made = self->site->m->strings_made;
    items.columns = run_round(self, items);
    items.lasting = gave_views(self->site, items, strings_made);
    pass_on(self, items);
}

static void filter_items(sp_consumer *self, sp_items items)
{
    sp_machine *m = self->site->m;
    uint32_t *kept = SP_ARRAY(m, uint32_t, items.count);
    size_t count = sp_select(sp_apply(self->site, items)->bools, items.count, kept);
    if (count > 0)
        pass_on(self, (sp_items){count, owners_of(m, items.owners, kept, count),
                                 sp_gather_rows(m, item_of(self->site), items.columns, kept, count),
                                 items.lasting});
}

static void take_inner_items(sp_consumer *self, sp_items items)
{
    relay *it = (relay *)self;
    items.owners = owners_of(self->site->m, it->outer.owners, items.owners, items.count);
    items.lasting &= gave_views(self->site, it->outer, it->strings_made);
    pass_on(self, items);
}

static void flat_map_items(sp_consumer *self, sp_items items)
{
    const sp_node *lambda = self->site->node->kids[1];
    relay inner = {{take_inner_items, self->site, NULL},
                   ((relay *)self)->next,
                   .outer = items,
                   .strings_made = self->site->m->strings_made};
    sp_each(self->site->m, sp_last(lambda), sp_item_frame(self->site, lambda, items),
            &inner.consumer);
}

static void number_items(sp_consumer *self, sp_items items)
{
    sp_machine *m = self->site->m;
    size_t width = item_of(self->site)->width;
    sp_column *columns =
        memcpy(SP_ARRAY(m, sp_column, width + 1), items.columns, width * sizeof *columns);
    columns[width] = *sp_columns_new(m, &sp_type_long, items.count);
    for (size_t i = 0; i < items.count; i++)
        columns[width].longs[i] = ((relay *)self)->counts[items.owners[i]]++;
    items.columns = columns;
    pass_on(self, items);
}

static void map(sp_site *site, sp_consumer *next)
{
    stream(&(relay){{map_items, site, NULL}, .next = next}.consumer);
}

static void filter(sp_site *site, sp_consumer *next)
{
    stream(&(relay){{filter_items, site, NULL}, .next = next}.consumer);
}

static void flat_map(sp_site *site, sp_consumer *next)
{
    stream(&(relay){{flat_map_items, site, NULL}, .next = next}.consumer);
}

/* Hands on the function's lists for 0, 1 and so on, until one is empty. It has only one row. */
static void concat_parts(sp_site *site, sp_consumer *next)
{
    sp_machine *m = site->m;
    const sp_node *lambda = site->node->kids[0];
    sp_mark mark = m->top;
    for (int64_t index = 0, chunks = 1; chunks > 0; index++, sp_release_to(m, mark)) {
        sp_items part = {1, &(uint32_t){0}, &(sp_column){.longs = &index}, false};
        sp_column list = *sp_eval(m, sp_last(lambda), sp_item_frame(site, lambda, part));
        sp_walk walk = sp_walk_start(m, site->node->made_type->parts[0]->storage, list, 1);
        for (chunks = 0; sp_walk_next(&walk, m->env->sizes.batch_rows, &part); chunks++) {
            part.lasting = false;
            sp_deliver(m, next, part);
        }
    }
}

static void zip_with_index(sp_site *site, sp_consumer *next)
{
    int64_t *counts = SP_ZEROES(site->m, int64_t, site->rows);
    stream(&(relay){{number_items, site, NULL}, next, .counts = counts}.consumer);
}

static void run_on_items(sp_consumer *self, sp_items items)
{
    run_round(self, items);
}

static void foreach(sp_site *site)
{
    stream(&(relay){.consumer = {run_on_items, site, NULL}}.consumer);
}

static void count_items(sp_consumer *self, sp_items items)
{
    for (size_t i = 0; i < items.count; i++)
        self->site->result->longs[items.owners[i]]++;
}

static void size(sp_site *site)
{
    const sp_node *list = site->node->kids[0];
    int64_t *sizes = memset(sp_result(site)->longs, 0, site->rows * sizeof *sizes);
    if (sp_is_produced(site->m, list)) {
        stream(&(sp_consumer){count_items, site, NULL});
        return;
    }
    const sp_list *lists = sp_eval(site->m, list, site->frame)->lists;
    for (size_t i = 0, rows = site->rows; i < rows; i++)
        sizes[i] = (int64_t)sp_list_size(lists[i]);
}

typedef struct adder {
    sp_consumer consumer;
    bool *begun;
} adder;

/* Scala starts from the first item and not from zero, which shows in a sum of -0.0. */
static void add_items(sp_consumer *self, sp_items items)
{
    const sp_column sums = *self->site->result;
    bool *begun = ((adder *)self)->begun;
    bool of_doubles = self->site->node->made_type->kind == SP_TY_DOUBLE;
    for (size_t i = 0; i < items.count; i++) {
        size_t row = items.owners[i];
        if (of_doubles)
            sums.doubles[row] = items.columns->doubles[i] + (begun[row] ? sums.doubles[row] : -0.0);
        else if (__builtin_add_overflow(sums.longs[row], items.columns->longs[i], &sums.longs[row]))
            sp_throw(self->site, "ArithmeticException",
                     "overflow: this sum does not fit in a Long");
        begun[row] = true;
    }
}

static void sum(sp_site *site)
{
    site->result = sp_columns_blank(site->m, site->node->made_type->storage, site->rows);
    stream(&(adder){{add_items, site, NULL}, SP_ZEROES(site->m, bool, site->rows)}.consumer);
}

/* Floats are rounded after each step. */
static sp_node *sum_floats(sp_compiler *c, sp_node *call)
{
    return sp_is(call->type->name, "Float")
               ? sp_expand(c, "a.reduceOption(_ + _).getOrElse(0f)", call->kids[0], NULL)
               : call;
}

static void test_items(sp_consumer *self, sp_items items)
{
    bool *found = (bool *)self->done;
    int64_t *indexes = self->site->result->longs;
    /* On its own, an item after the first that passes is not tested, and so cannot fail. */
    if (items.count == 1 && found[*items.owners])
        return;
    const bool *passed = sp_apply(self->site, items)->bools;
    for (size_t i = 0; i < items.count; i++) {
        size_t row = items.owners[i];
        found[row] |= passed[i];
        indexes[row] += !found[row];
    }
}

static void index_where(sp_site *site)
{
    sp_machine *m = site->m;
    const bool *found = SP_ZEROES(m, bool, site->rows);
    site->result = sp_columns_blank(m, &sp_type_long, site->rows);
    size_t chunk_rows = m->chunk_rows;
    m->chunk_rows = site->node->kids[1]->flags & SP_ACCUMULATES ? 1 : chunk_rows;
    sp_each_made(m, site->node->kids[0], site->frame, &(sp_consumer){test_items, site, found});
    m->chunk_rows = chunk_rows;
    for (size_t i = 0; i < site->rows; i++)
        site->result->longs[i] = found[i] ? site->result->longs[i] : -1;
}

/* Takes the String at one index of each list, as `fields(2)` does. Gives up at a list that is too
 * short or stored. */
static bool take_strings(sp_site *site, uint64_t index)
{
    const sp_list *lists = site->args[0]->lists;
    const spill_str *items = site->args[0]->items->columns->strings;
    const size_t rows = site->rows;
    spill_str *taken = sp_result(site)->strings;
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        if (SP_RARELY(index >= lists[row].count))
            return false;
        taken[row] = items[lists[row].first + index];
    }
    return true;
}

static void item_at(sp_site *site)
{
    const int64_t *indexes = site->args[1]->longs;
    const sp_list *lists = site->args[0]->lists;
    if (site->rows > 1 && lists->count > 0 && site->node->kids[1]->kind == SP_NODE_CONSTANT &&
        item_of(site)->kind == SP_STRING && take_strings(site, (uint64_t)*indexes))
        return;
    uint32_t *at = SP_ARRAY(site->m, uint32_t, site->rows);
    size_t row = 0;
    /* A stored list has a count of 0. */
    for (size_t rows = site->rows; row < rows && (uint64_t)indexes[row] < lists[row].count; row++)
        at[row] = lists[row].first + (uint32_t)indexes[row];
    if (row == site->rows) {
        site->result =
            sp_gather_rows(site->m, item_of(site), site->args[0]->items->columns, at, row);
        return;
    }
    for (size_t i = row; i < site->rows; i++) {
        uint64_t count = sp_list_size(site->args[0]->lists[i]);
        if (SP_RARELY((uint64_t)indexes[i] >= count))
            sp_throw(site, "ArrayIndexOutOfBoundsException",
                     "index %" PRId64 " is out of bounds for length %" PRIu64, indexes[i], count);
    }
    site->result = sp_items_at(site->m, item_of(site), *site->args[0], indexes, site->rows);
}

SP_KERNEL(is_stored, bools, a.lists[i].stored != NULL)
SP_KERNEL(slice_lists, lists,
          ((sp_list){a.lists[i].first + (uint32_t)b.longs[i], (uint32_t)(c.longs[i] - b.longs[i]),
                     NULL}))

static void slice_inline(sp_site *site)
{
    slice_lists(site);
    site->result->items = site->args[0]->items;
}

static spill_str join_inline(sp_machine *m, const spill_str *parts, size_t count,
                             spill_str separator)
{
    size_t len = (count - 1) * separator.len;
    for (size_t i = 0; i < count; i++)
        len += parts[i].len;
    char *text = sp_temporary(m, len), *to = text;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && separator.len > 0) {
            sp_copy_padded(to, separator.ptr, separator.len);
            to += separator.len;
        }
        sp_copy_padded(to, parts[i].ptr, parts[i].len);
        to += parts[i].len;
    }
    return (spill_str){text, len};
}

static void join_strings(sp_site *site)
{
    sp_machine *m = site->m;
    spill_str *joined = sp_result(site)->strings;
    for (size_t row = 0; row < site->rows; row++) {
        sp_list list = site->args[0]->lists[row];
        if (list.stored == NULL && list.count > 0) {
            joined[row] = join_inline(m, site->args[0]->items->columns->strings + list.first,
                                      list.count, site->args[1]->strings[row]);
            continue;
        }
        for (uint64_t i = 0; i < sp_list_size(list); i++) {
            size_t at;
            const sp_batch *items = sp_seek(m, &sp_type_string, list.stored, i, &at);
            if (i > 0)
                sp_text_add(m, site->args[1]->strings[row]);
            sp_text_add(m, items->columns->strings[at]);
        }
        joined[row] = sp_text_take(m);
    }
}

static const sp_method methods[] = {
    {"I", "to", "(end: I, step: I = 1): Range", .body = "$range(this, end, step, true)"},
    {"I", "until", "(end: I, step: I = 1): Range", .body = "$range(this, end, step, false)"},
    {"Double", "to until", "", .refusal = " on a Double; map a range of integers"},
    {"Range", "by", "(step: Int): Range", .rewrite = with_step},
    {NULL, "$range", "(start: Int, end: Int, step: Int, inclusive: Boolean): Range",
     .producer = sp_produce_range, .views = true},

    {"Iterable[A]", "map", "(f: A => B): Self[B]", .producer = map, .by_item = true, .views = true,
     .streams = true},
    {"Iterable[A]", "filter withFilter", "(p: A => Boolean): Self[A]", .producer = filter,
     .by_item = true, .views = true, .streams = true},
    {"Iterable[A]", "flatMap", "(f: A => Iterable[B]): Self[B]", .producer = flat_map,
     .by_item = true, .views = true, .streams = true},
    {"Iterable[A]", "zipWithIndex", ": Self[(A, Int)]", .producer = zip_with_index, .views = true,
     .streams = true},
    {"Iterable[A]", "foreach", "(f: A => Unit): Unit", .kernel = foreach, .streams = true},
    {"Iterable[A]", "size length", ": Int", .kernel = size, .streams = true},
    {"Iterable[N]", "sum", ": N", .kernel = sum, .rewrite = sum_floats, .streams = true},
    {"Iterable[A]", "indexWhere", "(p: A => Boolean): Int", .kernel = index_where, .streams = true},
    {"Iterable[A]", "foldLeft", "(zero: B)(op: (B, A) => B): B", .kernel = sp_fold_left},
    {"Iterable[A]", "scanLeft scan", "(zero: B)(op: (B, A) => B): Self[B]",
     .producer = sp_scan_left, .streams = true},
    {"Seq[A]", "apply", "(index: Int): A", .kernel = item_at, .views = true,
     .rewrite = sp_stop_at_field},

    {"Iterable[A]", "$at", "(index: Int): A", .kernel = item_at, .views = true},
    {NULL, "$concatParts", "(part: Int => List[A]): List[A]", .producer = concat_parts},
    {"Iterable[A]", "$isStored", ": Boolean", .kernel = is_stored},
    {"Iterable[A]", "$sliceInline", "(from: Int, until: Int): Iterable[A]", .kernel = slice_inline,
     .views = true},
    {"Iterable[String]", "$join", "(separator: String): String", .kernel = join_strings},
};

SP_TABLE(sp_list_table, "Collections", methods);
