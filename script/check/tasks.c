#include "script/check/tasks.h"

#include "script/check/classes.h"

/* How each method applies the function $f to the $items of the partition $index. */
static const struct {
    const char *name, *code;
} methods[] = {
    {"map", "$items.map($f)"},
    {"flatMap", "$items.flatMap($f)"},
    {"filter", "$items.filter($f)"},
    {"foreach", "$items.foreach($f)"},
    {"mapPartitions", "$applied($items)($f)"},
    {"foreachPartition", "$applied($items)($f)"},
    {"mapPartitionsWithIndex", "$applied($index, $items)($f)"},
};

static bool has(const sp_tree *tree, sp_tree_kind kind, const char *name)
{
    bool found = tree != NULL && tree->kind == kind && sp_is(tree->name, name);
    for (size_t i = 0; !found && tree != NULL && i < tree->count; i++)
        found = has(tree->kids[i], kind, name);
    return found;
}

typedef struct task_start {
    const char *code;
    const char *tests; /* which the driver runs first */
    sp_variables copied;
    sp_names names;                 /* of those */
    SP_LIST_OF(const sp_node) seen; /* what refuse_originals need not look at again */
} task_start;

static bool is_mutable_collection(sp_compiler *c, const sp_ty *type)
{
    return type->kind == SP_TY_OBJECT && type->template != NULL &&
           sp_declaration(type)->tree->place.source->name == NULL &&
           (sp_has_member(c, type, "clear") || sp_has_member(c, type, "update"));
}

/* Gives the name of the collection that a call such as `seen.add(x)` or `counts(x) += 1` changes,
 * or NULL. */
static const char *changed_collection(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    static const char changes[] =
        "add addOne addAll append appendAll prepend prependAll insert insertAll put putAll "
        "putIfAbsent set update updateWith getOrElseUpdate remove removeAll subtractOne clear "
        "enqueue dequeue push pop offer poll filterInPlace mapInPlace sortInPlace";
    const sp_tree *target = NULL;
    if (tree->kind == SP_TREE_SELECT && sp_among(tree->name, changes))
        target = tree->kids[0];
    else if (tree->kind == SP_TREE_COMPOUND && tree->kids[0]->kind == SP_TREE_APPLY)
        target = tree->kids[0]->kids[0];
    const sp_scope *found =
        target != NULL && target->kind == SP_TREE_NAME ? sp_find(scope, target->name) : NULL;
    return found != NULL && found->value != NULL && is_mutable_collection(c, found->value->type)
               ? target->name
               : NULL;
}

static bool defines_name(const sp_tree *function, const char *name)
{
    return has(function, SP_TREE_VAR, name) || has(function, SP_TREE_BIND, name) ||
           has(function, SP_TREE_PARAM, name);
}

/* Adds what a task must define for this part of the function. */
static void add_definitions(sp_compiler *c, const sp_scope *scope, const sp_tree *function,
                            const sp_tree *tree, task_start *start)
{
    const char *name = tree->kind == SP_TREE_COMPOUND && tree->kids[0]->kind == SP_TREE_NAME
                           ? tree->kids[0]->name
                       : tree->kind == SP_TREE_ASSIGN || tree->kind == SP_TREE_NAME
                           ? tree->name
                           : changed_collection(c, scope, tree);
    const sp_scope *found = name != NULL ? sp_find(scope, name) : NULL;
    const sp_node *value = found != NULL ? found->value : NULL;
    const char *line = NULL;
    if (found == NULL && sp_is(name, "TaskContext"))
        line = "val TaskContext = RunningTask($index)\n";
    else if (tree->kind != SP_TREE_NAME && value != NULL && value->kind == SP_NODE_VARIABLE &&
             !value->variable->is_global &&
             (value->variable->is_var || value->type->kind == SP_TY_OBJECT) &&
             !defines_name(function, name))
        line = sp_text(c, "%s `%s` = `%s`.$copy\n", value->variable->is_var ? "var" : "val", name,
                       name);
    if (line != NULL && strstr(start->code, line) == NULL) {
        start->code = sp_text(c, "%s%s", start->code, line);
        if (value != NULL) {
            SP_APPEND(c, start->copied, value->variable);
            SP_APPEND(c, start->names, name);
        }
    }
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->kids[i] != NULL)
            add_definitions(c, scope, function, tree->kids[i], start);
    }
}

/* Only the function's own text sees a task's copy. On Spark a def or another name would too. */
static void refuse_originals(sp_compiler *c, const sp_node *node, task_start *start)
{
    sp_take_step(c);
    if (node == NULL || (node->kind == SP_NODE_CALL && sp_is(node->method->names, "$copy")))
        return;
    for (size_t i = 0; i < start->seen.count; i++) {
        if (start->seen.each[i] == node)
            return;
    }
    for (size_t i = 0; i < start->copied.count; i++) {
        const sp_variable *original = start->copied.each[i];
        if (node->kind == SP_NODE_LET && node->kids[0]->variable == original &&
            node->variable->is_var && sp_is(node->variable->name, original->name))
            return;
        if (node->variable == original)
            sp_reject(
                c, "a function on the data that changes a local variable may use it by that name "
                   "alone, and not through a def or another val; define it inside mapPartitions");
    }
    for (size_t i = 0; i < node->count; i++)
        refuse_originals(c, node->kids[i], start);
    if (node->kind == SP_NODE_INVOKE && node->routine->owner == NULL) {
        SP_APPEND(c, start->seen, node);
        refuse_originals(c, node->routine->lambda, start);
    }
}

/* Gives code that tests whether `value` holds an object, or NULL if its type cannot. */
static const char *holds(sp_compiler *c, const char *value, const sp_ty *type, const sp_ty *object,
                         const char *name)
{
    if (!sp_ty_has(type, SP_TY_OBJECT))
        return NULL;
    if (type->kind == SP_TY_OBJECT && sp_ty_conforms(c, object, type, NULL) &&
        sp_box_of(type) == SP_NO_BOX)
        return sp_text(c, "$same(%s, `%s`)", value, name);
    if (is_mutable_collection(c, type) && type->count > 0)
        type = sp_items_of(c, sp_variable_new(c, (sp_variable){.type = type}))->type;
    if (sp_ty_has_items(type)) {
        const char *test = holds(c, "$item", type->parts[0], object, name);
        return test != NULL ? sp_text(c, "(!$isNull(%s) && %s.toList.exists($item => %s))", value,
                                      value, test)
                            : NULL;
    }
    const char *code = NULL;
    for (size_t i = 0; type->kind <= SP_TY_CLASS && i < type->count; i++) {
        const char *part = sp_text(c, "%s.`%s`", value, sp_ty_field_name(c, type, i));
        const char *test = holds(c, part, type->parts[i], object, name);
        if (test != NULL)
            code = code != NULL ? sp_text(c, "%s || %s", code, test) : test;
    }
    return code;
}

/* On Spark a collection that holds an object would hold the task's copy. Whether one does is known
 * only as the script runs, so this adds the driver's test for each that the function names. */
static void add_tests(sp_compiler *c, const sp_scope *scope, const sp_tree *function,
                      const sp_tree *tree, task_start *start)
{
    const sp_scope *found = tree->kind == SP_TREE_NAME ? sp_find(scope, tree->name) : NULL;
    const sp_node *value = found != NULL ? found->value : NULL;
    for (size_t i = 0; value != NULL && value->kind == SP_NODE_VARIABLE && i < start->copied.count;
         i++) {
        const sp_variable *object = start->copied.each[i];
        const char *name = start->names.each[i];
        const char *test =
            value->variable != object && object->type->kind == SP_TY_OBJECT &&
                    !defines_name(function, tree->name)
                ? holds(c, sp_text(c, "`%s`", tree->name), value->type, object->type, name)
                : NULL;
        if (test != NULL && strstr(start->tests, test) == NULL)
            start->tests =
                sp_text(c,
                        "%sif (%s) $refuse(\"a function on the data that changes `%s` may not also "
                        "reach it through `%s`; define both inside mapPartitions\")\n",
                        start->tests, test, name, tree->name);
    }
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->kids[i] != NULL)
            add_tests(c, scope, function, tree->kids[i], start);
    }
}

static void put_function(sp_tree *tree, sp_tree *function)
{
    for (size_t i = 0; tree != NULL && i < tree->count; i++) {
        if (tree->kids[i] != NULL && sp_is(tree->kids[i]->name, "$f"))
            tree->kids[i] = function;
        else
            put_function(tree->kids[i], function);
    }
}

sp_node *sp_call_in_tasks(sp_compiler *c, const sp_invocation *call)
{
    size_t i = 0;
    while (i < SP_LENGTH(methods) && !sp_is(call->name, methods[i].name))
        i++;
    if (i == SP_LENGTH(methods) || !call->is_own || call->list_count != 1 ||
        call->lists->count != 1)
        return NULL;
    sp_tree *function = call->lists->trees[0];
    task_start start = {.code = "", .tests = ""};
    add_definitions(c, call->scope, function, function, &start);
    if (*start.code == '\0')
        return NULL;
    bool is_action = strncmp(call->name, "foreach", strlen("foreach")) == 0;
    bool reads_id = !is_action && strstr(start.code, "RunningTask") != NULL &&
                    (has(function, SP_TREE_SELECT, "partitionId") ||
                     has(function, SP_TREE_SELECT, "getPartitionId"));
    if (reads_id)
        sp_promote(c, "$partitionId");
    const char *code = sp_text(c, "$rdd.mapPartitionsWithIndex { ($index, $items) => %s%s%s",
                               start.code, methods[i].code,
                               is_action  ? "; 0 until 0 }.count; ()"
                               : reads_id ? " }.$readsTaskId"
                                          : " }");
    sp_tree *tree = sp_parse_code(c, code);
    put_function(tree, function);
    const sp_scope *scope = call->scope;
    sp_declare(c, &scope, (sp_scope){.name = "$rdd", .value = call->receiver});
    sp_node *node = sp_check(c, scope, tree, NULL);
    SP_APPEND(c, start.seen, call->receiver);
    if (start.copied.count > 0)
        refuse_originals(c, node, &start);
    add_tests(c, call->scope, function, function, &start);
    if (*start.tests == '\0')
        return node;
    return sp_expand(c, "a; b", sp_check(c, scope, sp_parse_code(c, start.tests), NULL), node);
}
