#include "script/library/method/method.h"

bool sp_is_alias_of(const sp_node *node, const sp_node *variable)
{
    sp_node alias = *variable;
    for (; node->kind == SP_NODE_BLOCK; node = sp_last(node)) {
        for (sp_node **step = node->kids; step + 1 < node->kids + node->count; step++) {
            if ((*step)->kind != SP_NODE_LET || (*step)->flags != 0 ||
                !sp_is_alias_of((*step)->kids[0], &alias))
                return false;
            alias.variable = (*step)->variable;
        }
    }
    return node->kind == SP_NODE_VARIABLE && node->variable == alias.variable &&
           sp_width(node->type) == sp_width(variable->type);
}

/* Nodes may be shared, so a traversal can be far longer than the script. After this many steps,
 * the search gives up and answers that the node may capture. */
enum { STEPS_MAX = 1000 };

typedef struct capture_search {
    const sp_variable *wanted;
    size_t steps;
    size_t count;
    const sp_variable *bound[STEPS_MAX];
} capture_search;

static bool captures(capture_search *it, const sp_node *node, bool is_parameter)
{
    if (++it->steps > STEPS_MAX)
        return true;
    if (node->kind == SP_NODE_LET || is_parameter)
        it->bound[it->count++] = node->variable;
    bool found = node->kind == SP_NODE_VARIABLE && !node->variable->is_global &&
                 (it->wanted == NULL || it->wanted == node->variable);
    for (size_t i = 0; found && i < it->count; i++)
        found = it->bound[i] != node->variable;
    for (size_t i = 0; !found && i < node->count; i++)
        found = captures(it, node->kids[i], node->kind == SP_NODE_LAMBDA && i + 1 < node->count);
    return found;
}

bool sp_may_capture(const sp_node *node, const sp_variable *variable)
{
    return captures(&(capture_search){.wanted = variable}, node, false);
}

/* In `a && b`, which is a match, a is the first test of the first branch. */
const sp_node *sp_first_condition(const sp_node *node)
{
    if (node->kind != SP_NODE_MATCH || node->count != 2 || node->kids[0]->count != 2)
        return NULL;
    const sp_node *test = node->kids[0]->kids[0], *otherwise = node->kids[1];
    bool is_false = otherwise->count == 1 && otherwise->kids[0]->kind == SP_NODE_CONSTANT &&
                    !otherwise->kids[0]->constant.as.flag;
    return is_false && test->kind == SP_NODE_TEST ? test->kids[0] : NULL;
}

sp_node *sp_with_value(sp_compiler *c, sp_node *node, sp_node *value)
{
    return node->kind == SP_NODE_BLOCK
               ? sp_with_last(c, node, sp_with_value(c, sp_last(node), value))
               : value;
}

sp_node *sp_expand_call(sp_compiler *c, const sp_node *call, const char *code)
{
    const sp_scope *scope = NULL;
    for (size_t i = 0; i < call->count; i++)
        sp_declare(c, &scope,
                   (sp_scope){.name = sp_text(c, "%c", (int)('a' + i)), .value = call->kids[i]});
    return sp_expand_in(c, scope, code);
}

bool sp_is_uniform(const sp_site *site, size_t index)
{
    const spill_str *texts = site->args[index]->strings;
    return site->node->kids[index]->kind == SP_NODE_CONSTANT ||
           memcmp(texts, texts + 1, (site->rows - 1) * sizeof *texts) == 0;
}

void sp_give_options(sp_site *site, sp_column *values, const bool *present)
{
    sp_column *result = sp_result(site);
    for (uint32_t i = 0; i < site->rows; i++)
        result->lists[i] = (sp_list){i, present[i], NULL};
    result->items =
        sp_batch_of(site->m, site->node->made_type->parts[0]->storage, site->rows, values);
}

sp_item_buffer sp_item_buffer_open(sp_site *site, sp_consumer *consumer)
{
    sp_machine *m = site->m;
    return (sp_item_buffer){
        site,
        consumer,
        0,
        m->chunk_rows,
        SP_ARRAY(m, uint32_t, m->chunk_rows),
        *sp_columns_new(m, site->node->made_type->parts[0]->storage, m->chunk_rows)};
}

void sp_item_buffer_deliver(sp_item_buffer buffer)
{
    if (buffer.count > 0)
        sp_deliver(buffer.site->m, buffer.consumer,
                   (sp_items){buffer.count, buffer.owners, &buffer.column, true});
}

static const char spark_row[] = "org.apache.spark.sql.Row";

sp_node *sp_note_spark_rows(sp_compiler *c, sp_node *call)
{
    sp_promote(c, spark_row);
    return sp_expand(c, "a.$rows", call->kids[0], NULL);
}

sp_node *sp_check_printed_rows(sp_compiler *c, sp_node *call)
{
    const sp_ty *type = call->kids[0]->type;
    if (sp_ty_has_row(type->kind == SP_TY_HANDLE ? type->parts[0] : type) &&
        sp_has_name(&c->promoted, spark_row))
        sp_reject(c, "printing a Row is not supported in a script that takes the Rows of a "
                     "DataFrame; use r.mkString(\"[\", \",\", \"]\"), or show");
    return call;
}
