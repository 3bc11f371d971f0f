/* script/check/statements.c: checks the statements that define names: val, var, def, case class,
 * type and import.
 */
#include "script/check/check.h"

sp_block sp_block_new(sp_compiler *c, const sp_scope *scope)
{
    return (sp_block){sp_node_new(c, SP_NODE_BLOCK, &sp_ty_unit), scope, false};
}

static void check_val(sp_compiler *c, sp_block *block, const sp_tree *tree)
{
    sp_node *value = sp_check(c, block->scope, tree->kids[1], NULL);
    value = sp_keep(c, block->node, value, block->global);
    sp_block steps = sp_block_new(c, block->scope);
    steps.global = block->global;
    sp_check_pattern(c, &steps, tree->kids[0], value);
    for (size_t i = 0; i < steps.node->count; i++) {
        sp_node *step = steps.node->kids[i];
        sp_node_add(c, block->node,
                    step->kind == SP_NODE_TEST
                        ? sp_expand(c, "if (!a) b.$noMatch", step->kids[0], value)
                        : step);
    }
    block->scope = steps.scope;
}

static void check_var(sp_compiler *c, sp_block *block, const sp_tree *tree)
{
    sp_node *value = sp_check(c, block->scope, tree->kids[0], NULL);
    if (value->type->kind == SP_TY_FUNCTION)
        sp_reject(c, "a var that holds a function is not supported; use a val or a def");
    sp_node *var = sp_variable_new(c, (sp_variable){tree->name, value->type, .is_var = true});
    sp_node_add(c, block->node, sp_let(c, var->variable, value));
    sp_declare(c, &block->scope, (sp_scope){.name = tree->name, .value = var});
}

/* Whether a def can be checked once for all its calls: see sp_symbol.lambda. */
static bool is_plain(const sp_symbol *definition)
{
    bool plain = definition->type_count == 0 &&
                 (definition->result == NULL || definition->result->kind != SP_TY_FUNCTION);
    for (size_t i = 0; i < definition->param_count; i++) {
        const sp_param *param = &definition->params[i];
        plain &= param->type->kind != SP_TY_FUNCTION && !param->tree->by_name;
    }
    return plain;
}

static void check_plain_def(sp_compiler *c, sp_symbol *definition)
{
    sp_node *lambda = sp_node_new(c, SP_NODE_LAMBDA, NULL);
    const sp_scope *scope = definition->scope;
    for (size_t i = 0; i < definition->param_count; i++) {
        const sp_param *param = &definition->params[i];
        const sp_ty *type = param->tree->repeated ? sp_ty_seq(c, "Seq", param->type) : param->type;
        sp_node_add(c, lambda, sp_variable_new(c, (sp_variable){.type = type}));
        sp_declare(c, &scope, (sp_scope){.name = param->tree->name, .value = sp_last(lambda)});
    }
    const sp_tree *tree = definition->tree->kids[SP_DEF_BODY];
    definition->open_in = c->text;
    sp_node *body = sp_check(c, scope, tree, definition->result);
    definition->open_in = NULL;
    sp_point_at(c, tree->place);
    if (definition->result != NULL)
        body = sp_coerce(c, body, definition->result);
    /* A function that it makes needs variables of its own at each call. */
    if (body->type->kind != SP_TY_FUNCTION)
        definition->lambda = sp_with_last(c, sp_node_add(c, lambda, body), body);
}

static const sp_ty *class_of(sp_compiler *c, const sp_symbol *definition)
{
    size_t count = definition->param_count;
    const sp_ty **parts = sp_new(c, count * sizeof(sp_ty *));
    const char **fields = sp_new(c, (count + 1) * sizeof(char *));
    if (sp_among(definition->tree->name, "List Option"))
        sp_reject(c, "a class with the name of the built-in %s is not supported",
                  definition->tree->name);
    for (size_t i = 0; i < count; i++) {
        const sp_param *param = &definition->params[i];
        sp_point_at(c, param->tree->place);
        if (param->tree->repeated || param->tree->by_name ||
            strpbrk(param->tree->name, " :") != NULL)
            sp_reject(c, "such a field is not supported");
        parts[i] = param->type;
        fields[i] = param->tree->name;
    }
    return sp_ty_make(
        c, (sp_ty){SP_TY_CLASS, definition->tree->name, count, parts, fields, .hides_parts = true});
}

static void check_definition(sp_compiler *c, sp_block *block, const sp_tree *tree)
{
    sp_symbol *definition = SP_NEW(c, (sp_symbol){.tree = tree, .scope = block->scope});
    sp_read_signature(c, definition);
    if (tree->kind == SP_TREE_CLASS)
        definition->result = class_of(c, definition);
    sp_declare(c, &block->scope,
               (sp_scope){.name = tree->name,
                          .definition = definition,
                          .type = tree->kind == SP_TREE_CLASS ? definition->result : NULL});
    definition->scope = block->scope;
    if (tree->kind == SP_TREE_DEF && is_plain(definition))
        check_plain_def(c, definition);
}

static void check_import(sp_compiler *c, sp_block *block, const sp_tree *tree)
{
    static const char built_in[] =
        "math Math scala scala.math scala.math.Ordering Ordering java.lang java.lang.Math "
        "scala.collection scala.collection.immutable scala.util.matching scala.util.matching.Regex "
        "scala.language StorageLevel spark.implicits org.apache.spark org.apache.spark.rdd "
        "org.apache.spark.rdd.RDD org.apache.spark.SparkContext org.apache.spark.storage "
        "org.apache.spark.storage.StorageLevel org.apache.spark.broadcast org.apache.spark.util "
        "org.apache.spark.partial scala.reflect scala.util.Random java.util.regex "
        "org.apache.spark.sql scala.util.control org.apache.log4j org.apache.log4j.Level "
        "org.apache.logging.log4j org.slf4j scala.util util scala.sys sys java.lang.System";
    for (size_t i = 0; i < tree->count; i++) {
        const char *package = tree->kids[i]->name;
        sp_declare(c, &block->scope,
                   (sp_scope){.name = tree->kids[i]->kids[0]->name,
                              .package = package,
                              .is_foreign = !sp_among(package, built_in)});
    }
}

typedef struct checked_statement {
    sp_compiler *c;
    sp_block *block;
    const sp_tree *tree;
    const sp_ty *hint;
    sp_node *value;
} checked_statement;

static void check_statement(void *arg)
{
    checked_statement *it = arg;
    sp_compiler *c = it->c;
    sp_block *block = it->block;
    const sp_tree *tree = it->tree;
    sp_place outer = c->here;
    sp_point_at(c, tree->place);
    if (tree->kind < SP_TREE_VAL)
        it->value = sp_check(c, block->scope, tree, it->hint);
    else if (tree->kind == SP_TREE_VAL)
        check_val(c, block, tree);
    else if (tree->kind == SP_TREE_VAR)
        check_var(c, block, tree);
    else if (tree->kind == SP_TREE_IMPORT)
        check_import(c, block, tree);
    else if (tree->kind == SP_TREE_ALIAS)
        sp_declare(c, &block->scope,
                   (sp_scope){.name = tree->name,
                              .type = sp_resolve(c, block->scope, tree->kids[0], NULL)});
    else
        check_definition(c, block, tree);
    c->here = outer;
}

/* Declares the names of a definition or a pattern that was wrong. */
static void declare_refused(sp_compiler *c, sp_block *block, const sp_tree *tree)
{
    bool defines = tree->kind > SP_TREE_VAL && tree->kind <= SP_TREE_ALIAS;
    if (defines || (tree->kind == SP_TREE_BIND && tree->name != NULL)) {
        bool is_type = tree->kind != SP_TREE_VAR && tree->kind != SP_TREE_DEF;
        sp_declare(c, &block->scope,
                   (sp_scope){.name = tree->name,
                              .value = sp_unit(c),
                              .type = is_type ? &sp_ty_unit : NULL,
                              .is_refused = true});
    }
    for (size_t i = 0; !defines && i < tree->count; i++) {
        if (tree->kids[i] != NULL)
            declare_refused(c, block, tree->kids[i]);
    }
}

sp_node *sp_check_statement(sp_compiler *c, sp_block *block, const sp_tree *tree, const sp_ty *hint)
{
    checked_statement it = {c, block, tree, hint, NULL};
    if (tree->place.source->name == NULL) {
        check_statement(&it);
        return it.value;
    }
    if (sp_recover(c, check_statement, &it))
        return it.value;
    /* The error may have left the body of a def that is checked at each call. */
    for (const sp_scope *name = block->scope; name != NULL; name = name->outer) {
        if (name->definition != NULL && !is_plain(name->definition))
            name->definition->open_in = NULL;
    }
    if (tree->kind >= SP_TREE_VAL)
        declare_refused(c, block, tree->kind == SP_TREE_VAL ? tree->kids[0] : tree);
    else if (hint == NULL || !sp_ty_is_unit(hint))
        sp_abandon(c);
    return NULL;
}
