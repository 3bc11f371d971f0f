#include "script/library/rdd/rows.h"

#include "formats/rows/vector_rows.h"
#include "script/library/method/method.h"

enum { REQUIRED, OPTIONAL };

/* The per-thread state for reading fields of Rows. Values never change, so the Rows that the
 * picker has parsed stay valid until the temporary memory of that moment is released. */
typedef struct field_reader {
    sp_picker picker;
    sp_machine *m;
    const void *loaded; /* identifies that temporary memory; NULL if nothing is loaded */
} field_reader;

static void release_reader(sp_machine *m, void *object)
{
    (void)m;
    sp_picker_release(object);
}

static field_reader *reader_of(sp_machine *m)
{
    return sp_thread_cache(m, sizeof(field_reader), release_reader);
}

static void unload(sp_machine *m, void *object)
{
    field_reader *it = reader_of(m);
    if (it->loaded != object)
        return;
    it->loaded = NULL;
    if (m->env->holds_large_record)
        sp_picker_release(&it->picker);
}

static char *room(sp_picker *picker, size_t bytes)
{
    return sp_temporary(((field_reader *)picker)->m, bytes);
}

bool sp_asks_for_field(const sp_node *node)
{
    return node->kind == SP_NODE_CALL && sp_is(node->method->receiver, "Row") &&
           sp_among(node->method->names,
                    "apply get list row rows $read $readOption $readOrZero $readOrNull");
}

sp_picker *sp_load_rows(sp_site *site)
{
    sp_machine *m = site->m;
    field_reader *it = reader_of(m);
    sp_picker *picker = &it->picker;
    const sp_column *rows = site->args[0];
    if (it->m == NULL)
        *it = (field_reader){{m->env, .room = room}, m, NULL};
    picker->only_picks = sp_is_projected_id(*rows[1].longs) && sp_asks_for_field(site->node);
    /* A single row may be a var's, which does change. */
    if (it->loaded != NULL && site->rows > 1 && picker->rows == site->rows &&
        (picker->only_picks || picker->texts == rows[0].strings) && picker->ids == rows[1].longs)
        return picker;
    it->loaded = NULL;
    sp_check_rows(site, sp_picker_load(picker, rows, site->rows, m->parsed));
    it->loaded = sp_with_cleanup(m, sizeof(void *), unload);
    return picker;
}

sp_selector sp_selector_at(sp_site *site, size_t row)
{
    if (sp_arg_type(site, 1)->kind != SP_TY_STRING)
        return (sp_selector){.position = (size_t)site->args[1]->longs[row]};
    const sp_column *more = site->node->count > 2 ? site->args[2] : NULL;
    sp_list list = more != NULL ? more->lists[row] : (sp_list){0};
    if (list.stored != NULL)
        sp_raise_limit(site, "this path is too long");
    sp_json_key *path = SP_ARRAY(site->m, sp_json_key, list.count + 1);
    path[0] = sp_json_key_of(site->args[1]->strings[row]);
    for (size_t i = 0; i < list.count; i++)
        path[i + 1] = sp_json_key_of(more->items->columns->strings[list.first + i]);
    return (sp_selector){path, list.count + 1, list.count == 0 ? path->name : (spill_str){0},
                         .position = SIZE_MAX};
}

bool sp_are_same_names(const sp_column *more, size_t a, size_t b)
{
    sp_list one = more->lists[a];
    sp_list other = more->lists[b];
    const spill_str *keys = more->items->columns->strings;
    bool same = one.count == other.count && other.stored == NULL;
    for (size_t i = 0; same && i < one.count; i++)
        same = sp_is_same_view(keys[one.first + i], keys[other.first + i]);
    return same;
}

bool sp_is_literal(const sp_node *node)
{
    bool all = node->kind == SP_NODE_CONSTANT || node->kind == SP_NODE_LIST;
    for (size_t i = 0; all && i < node->count; i++)
        all = sp_is_literal(node->kids[i]);
    return all;
}

size_t sp_same_field_end(const sp_site *site, size_t first)
{
    const sp_node *call = site->node;
    const sp_column key = *site->args[1];
    bool is_name = sp_arg_type(site, 1)->kind == SP_TY_STRING;
    if (sp_is_literal(call->kids[1]) && (call->count == 2 || sp_is_literal(call->kids[2])))
        return site->rows;
    size_t end = first + 1;
    while (end < site->rows &&
           (is_name ? sp_is_same_view(key.strings[first], key.strings[end])
                    : key.longs[first] == key.longs[end]) &&
           (call->count == 2 || sp_are_same_names(site->args[2], first, end)))
        end++;
    return end;
}

void sp_raise_no_field(sp_site *site, sp_picker *picker, size_t row)
{
    char why[sizeof site->m->env->error.message / 2];
    sp_selector selector = sp_selector_at(site, row);
    sp_pick_explain(picker, &selector, row, why, sizeof why);
    bool has_remedy = selector.depth == 0 || why[strlen(why) - 1] == '?';
    sp_raise(site, "%s%s", why, has_remedy ? "" : "; `get` gives an Option instead");
}

void sp_check_rows(const sp_site *site, bool ok)
{
    sp_env *env = site->m->env;
    spill_error error;
    if (ok || env->error.status != SPILL_ERR_DATA) {
        sp_must(site->m, ok);
        return;
    }
    sp_error_take(env, &error);
    sp_raise(site, "%s", error.message);
}

sp_node *sp_note_new_rows(sp_compiler *c, sp_node *call)
{
    c->checker->makes_rows = true;
    return call;
}

static sp_node *row_text(sp_compiler *c, sp_node *call)
{
    return sp_expand(c, "a.$line", sp_check_printed_rows(c, call)->kids[0], NULL);
}

static void field(sp_site *site)
{
    sp_machine *m = site->m;
    sp_picker *picker = sp_load_rows(site);
    sp_column *values = site->result = sp_columns_new(m, &sp_type_string, site->rows);
    spill_str *fields = values->strings;
    for (size_t first = 0, end; first < site->rows; first = end) {
        sp_selector selector = sp_selector_at(site, first);
        end = sp_same_field_end(site, first);
        sp_must(m, sp_pick(picker, &selector, first, end, fields));
    }
    if (sp_variant(site) == REQUIRED) {
        const size_t rows = site->rows;
#pragma GCC unroll 8
        for (size_t row = 0; row < rows; row++) {
            if (SP_RARELY(fields[row].ptr == NULL))
                sp_raise_no_field(site, picker, row);
        }
        return;
    }
    bool *present = SP_ARRAY(m, bool, site->rows);
    for (size_t row = 0; row < site->rows; row++) {
        present[row] = fields[row].ptr != NULL;
        fields[row].ptr = present[row] ? fields[row].ptr : sp_empty;
    }
    sp_give_options(site, values, present);
}

static const sp_method methods[] = {
    {"Row", "apply", "(position: Int): String", .kernel = field},
    {"Row", "apply", "(key: String): String", .kernel = field},
    {"Row", "apply", "(key: String, more: String*): String", .kernel = field},
    {"Row", "get", "(key: String): Option[String]", .kernel = field, .variant = OPTIONAL},
    {"Row", "get", "(key: String, more: String*): Option[String]", .kernel = field,
     .variant = OPTIONAL},
    {"Row", "$field", "(position: Int): Option[String]", .kernel = field, .variant = OPTIONAL},
    {"Row", "$line", ": String", .body = "this._1._1"},
    {"Row", "toString", ": String", .rewrite = row_text},
};

SP_TABLE(sp_row_table, "CSV and JSON", methods);
