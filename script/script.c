#include "script/script.h"

#include <ctype.h>

#include "engine/graph/context.h"
#include "ops/action/write/write.h"
#include "script/check/classes.h"
#include "script/library/library.h"
#include "script/run/driver.h"
#include "script/run/eval.h"
#include "script/run/last_action.h"
#include "script/run/list_index.h"
#include "script/udf/closure.h"
#include "script/vm/vm.h"

typedef struct statement {
    const sp_node *steps;
    const sp_scope *scope; /* the names that are defined once it has run */
} statement;

struct sp_script {
    sp_compiler compiler;
    sp_machine machine;
    sp_driver driver;
    const sp_scope *scope;
    size_t results; /* the N of the next resN */
    statement *statements;
    size_t count;
    size_t next;
    /* If the result is plain data, these are the step that writes it, and its value. */
    const sp_node *writing;
    const sp_node *written;
};

/* Defines `args` as a val, so that functions that run on the workers can use it too. */
static bool declare_args(sp_script *script)
{
    sp_compiler *c = &script->compiler;
    if (setjmp(c->escape) != 0)
        return false;
    c->here.source = SP_NEW(c, (sp_source){"args", .text = {sp_empty, 0}});
    sp_library_open(c, sp_library_tables, sp_library_table_count, sp_library_files,
                    sp_library_file_count);
    /* A later entry may give null to a function that has been checked already. */
    if (script->driver.options.echoes)
        sp_promote(c, "String");
    sp_block block = sp_block_new(c, NULL);
    sp_node *args = sp_keep(c, block.node, sp_expand(c, "$args", NULL, NULL), true);
    sp_declare(c, &block.scope, (sp_scope){.name = "args", .value = args});
    script->statements = SP_NEW(c, (statement){block.node, block.scope});
    script->count = 1;
    return true;
}

sp_script *sp_script_open(spill_ctx *ctx, const sp_script_options *options)
{
    sp_script *script = sp_ok(&ctx->env) ? sp_alloc(&ctx->env, sizeof *script) : NULL;
    if (script == NULL)
        return NULL;
    script->compiler.env = &ctx->env;
    script->driver.options = *options;
    script->driver.sweep_closures = sp_closures_sweep;
    script->machine = sp_machine_start(&ctx->env, ctx);
    script->machine.compiler = &script->compiler;
    script->machine.vm_methods = &sp_register_vm;
    script->machine.driver = &script->driver;
    script->machine.lists = sp_store_retain(ctx->lists);
    script->machine.printed = options->explain == SP_EXPLAIN_NOTHING ? options->printed : NULL;
    if (sp_list_indexes_open(&ctx->env) && declare_args(script) && sp_script_run(script))
        return script;
    sp_script_close(script);
    return NULL;
}

void sp_script_close(sp_script *script)
{
    if (script == NULL)
        return;
    sp_env *env = script->compiler.env;
    sp_machine_end(&script->machine);
    sp_closures_free(&script->machine);
    sp_driver_end(&script->driver, env);
    sp_list_indexes_close(env);
    sp_arena_free(env, &script->compiler.arena);
    sp_free(env, script);
}

static sp_tree *parse(sp_compiler *c, const sp_source *sources)
{
    c->depth = 0;
    c->steps = 0;
    c->incomplete = false;
    const sp_source **link = &c->text;
    size_t bytes = 0;
    for (const sp_source *it = sources; it != NULL; it = it->next) {
        if (bytes + it->text.len > SP_SCRIPT_BYTES_MAX) {
            sp_fail(c->env, SPILL_ERR_USAGE, "%s: a script is limited to %s", it->name,
                    sp_format_size(SP_SCRIPT_BYTES_MAX).text);
            longjmp(c->escape, 1);
        }
        spill_str text = {memcpy(sp_new(c, it->text.len + 1), it->text.ptr, it->text.len),
                          it->text.len};
        sp_source *copy = SP_NEW(c, (sp_source){sp_text(c, "%s", it->name), text, NULL, bytes});
        *link = copy;
        link = &copy->next;
        bytes += text.len + (it->next != NULL);
    }
    c->here = (sp_place){c->text, 0};
    return sp_parse_script(c, c->text);
}

static const char *describe_def(sp_compiler *c, sp_symbol *definition)
{
    sp_check_definition(c, definition);
    const char *text = sp_text(c, "def %s", definition->tree->name);
    size_t next = 0;
    for (size_t list = 0; list < definition->tree->count - SP_DEF_LISTS; list++) {
        const char *params = "";
        for (; next < definition->param_count && definition->params[next].list == list; next++) {
            const sp_param *param = &definition->params[next];
            params =
                sp_text(c, "%.300s%s%s: %s%s", params, *params != '\0' ? ", " : "",
                        param->tree->name, param->type->text, param->tree->repeated ? "*" : "");
        }
        text = sp_text(c, "%.300s(%s)", text, params);
    }
    const sp_ty *result =
        definition->lambda != NULL ? sp_last(definition->lambda)->type : definition->result;
    return result != NULL ? sp_text(c, "%s: %s", text, result->text) : text;
}

static const char *describe(sp_compiler *c, const sp_scope *entry)
{
    const sp_node *value = entry->value;
    if (value != NULL) {
        bool is_var = value->kind == SP_NODE_VARIABLE && value->variable->is_var;
        return sp_text(c, "%s %s: %s", is_var ? "var" : "val", entry->name,
                       sp_as_function(c, value->type)->text);
    }
    if (entry->definition != NULL)
        return describe_def(c, entry->definition);
    const sp_tree *tree = entry->declared != NULL ? entry->declared->tree : NULL;
    if (tree == NULL || (tree->kind == SP_TREE_CLASS && sp_is(entry->name, tree->name)))
        return NULL;
    return sp_text(c, "%s %s",
                   tree->kind == SP_TREE_CLASS   ? "class"
                   : tree->kind == SP_TREE_ALIAS ? "type"
                                                 : "object",
                   tree->name);
}

/* Shows the names that a statement has added, the oldest first. */
static void echo(sp_compiler *c, sp_block *block, const sp_scope *entry, const sp_scope *before)
{
    if (entry == before)
        return;
    sp_descend(c);
    echo(c, block, entry->outer, before);
    c->depth--;
    sp_node *value = entry->value;
    const char *text = describe(c, entry);
    if (text == NULL)
        return;
    bool shown =
        value != NULL && value->count == 0 &&
        sp_as_function(c, value->type)->kind != SP_TY_FUNCTION &&
        !(value->type->kind == SP_TY_OBJECT && strstr(value->type->name, "Iterator") != NULL) &&
        !sp_ty_has(value->type, SP_TY_HANDLE);
    sp_node_add(c, block->node,
                sp_expand(c, shown ? "println(a + \" = \" + b.$shown.$preview)" : "println(a)",
                          sp_string(c, spill_cstr(text).as.bytes), value));
}

static void check_statement(sp_script *script, sp_block *block, const sp_tree *tree, bool last)
{
    sp_compiler *c = &script->compiler;
    const sp_script_options *options = &script->driver.options;
    const sp_scope *before = block->scope;
    bool is_used = (last || options->echoes) && (tree->kind != SP_TREE_IF || tree->kids[2] != NULL);
    sp_node *value = sp_check_statement(c, block, tree, is_used ? NULL : &sp_ty_unit);
    sp_point_at(c, tree->place);
    bool is_result =
        value != NULL && !sp_ty_is_unit(value->type) && value->type->kind != SP_TY_NOTHING;
    if (is_result && options->echoes) {
        value = sp_keep(c, block->node, value, true);
        sp_declare(c, &block->scope,
                   (sp_scope){.name = sp_text(c, "res%zu", script->results++), .value = value});
    } else if (is_result && last) {
        if (value->type->kind == SP_TY_FUNCTION)
            sp_reject(c, "the script's result is a function, which cannot be written");
        spill_write_format format = sp_write_format(options->output, &options->write);
        const char *write = format == SPILL_WRITE_PARQUET ? "$typedResult(a)"
                            : format > SPILL_WRITE_TEXT   ? "$tableResult(a)"
                                                          : "$result(a)";
        sp_node *written = sp_to_lists(c, sp_items_of(c, value));
        sp_node_add(c, block->node, sp_expand(c, write, written, NULL));
        if (!sp_ty_has(written->type, SP_TY_HANDLE) && !sp_ty_has(written->type, SP_TY_OBJECT)) {
            script->writing = sp_last(block->node);
            script->written = written;
        }
    } else if (last && !options->echoes && !sp_is(options->output, "-")) {
        sp_reject(c, "the script's last statement has no value to write to %s", options->output);
    } else if (value != NULL) {
        sp_node_add(c, block->node, value);
    }
    if (options->echoes)
        echo(c, block, block->scope, before);
}

static void finish_classes(void *c)
{
    sp_finish_classes(c);
}

/* Gives a block that is run before a statement, for the objects that it is the first to use. */
static sp_node *start_statement(sp_compiler *c, const sp_tree *tree)
{
    c->checker->statement_tree = tree;
    return c->checker->statement = sp_node_new(c, SP_NODE_BLOCK, &sp_ty_unit);
}

static void check_all(sp_script *script, const sp_tree *tree)
{
    sp_compiler *c = &script->compiler;
    statement *statements = sp_new(c, (tree->count + 1) * sizeof *statements);
    sp_block block = sp_block_new(c, script->scope);
    block.global = true;
    c->checker->flags = 0;
    sp_open_block(c, &block, tree);
    for (size_t i = 0; i < tree->count; i++) {
        block.node = start_statement(c, tree->kids[i]);
        check_statement(script, &block, tree->kids[i], i + 1 == tree->count);
        if (block.home != NULL)
            block.home->scope = block.scope;
        sp_recover(c, finish_classes, c);
        statements[i] = (statement){block.node, block.scope};
    }
    /* Only a later entry at a prompt can call a def that nothing has used yet. */
    statements[tree->count] = (statement){start_statement(c, NULL), block.scope};
    sp_close_block(c, &block);
    sp_recover(c, finish_classes, c);
    script->statements = statements;
    script->count = tree->count + script->driver.options.echoes;
}

static bool try_checking(sp_script *script, const sp_source *sources)
{
    sp_compiler *c = &script->compiler;
    c->checker->promoted = c->promoted.count;
    if (setjmp(c->escape) != 0)
        return false;
    check_all(script, parse(c, sources));
    return c->refusals == NULL;
}

sp_verdict sp_script_check_all(sp_script *script, const sp_source *sources)
{
    sp_compiler *c = &script->compiler;
    script->count = script->next = 0;
    size_t results = script->results;
    bool goes_on = c->goes_on;
    /* A check that finds a type to promote starts again: see sp_promote. */
    for (c->changes = NULL;; c->goes_on = goes_on) {
        bool is_sound = try_checking(script, sources);
        bool again =
            c->promoted.count > c->checker->promoted && c->env->error.status != SPILL_ERR_MEMORY;
        if (!is_sound || again)
            sp_undo(c, NULL);
        if (!again)
            break;
        sp_error_take(c->env, NULL);
        c->refusals = NULL;
        c->refusal_count = script->count = 0;
        script->results = results;
    }
    if (c->env->error.status == SPILL_ERR_MEMORY)
        sp_error_prefix(c->env, "cannot check %.200s", sources->name);
    return sp_ok(c->env) && c->refusals == NULL ? SP_SCRIPT_SOUND : SP_SCRIPT_WRONG;
}

sp_verdict sp_script_check(sp_script *script, const char *name, spill_str text)
{
    return sp_script_check_all(script, &(sp_source){name, .text = text});
}

void sp_script_go_on_after_errors(sp_script *script)
{
    script->compiler.goes_on = true;
}

void sp_script_visit_errors(const sp_script *script, void (*visit)(const char *message))
{
    for (const sp_refusal *it = script->compiler.refusals; it != NULL; it = it->next)
        visit(it->message);
}

int sp_script_exit_status(const sp_script *script)
{
    return script->driver.has_exited ? script->driver.exit_status : -1;
}

static void try_parsing(sp_compiler *c, spill_str text)
{
    if (setjmp(c->escape) == 0)
        parse(c, &(sp_source){"", .text = text});
}

/* Parses in an arena of its own, since a prompt asks again after each line of a long entry. */
bool sp_script_is_unfinished(const sp_script *script, spill_str text)
{
    sp_compiler c = {.env = script->compiler.env};
    if (!sp_ok(c.env))
        return false;
    try_parsing(&c, text);
    sp_error_take(c.env, NULL);
    sp_arena_free(c.env, &c.arena);
    return c.incomplete;
}

sp_sound_script sp_script_sound(const sp_script *script)
{
    const sp_node *last = script->count > 0 ? script->statements[script->count - 1].steps : NULL;
    while (last != NULL && last->kind == SP_NODE_BLOCK && last->count > 0)
        last = sp_last(last);
    bool writes = last != NULL && last->kind == SP_NODE_CALL &&
                  sp_among(last->method->names, "$write $writeTyped");
    unsigned flags = script->compiler.checker->flags;
    return (sp_sound_script){script,
                             script->compiler.text,
                             writes ? last->kids[0]->type->parts[0]->spelling : NULL,
                             (flags & SP_USES_CONTEXT) != 0,
                             (flags & SP_WRITES_FILES) != 0,
                             script->compiler.checker->makes_rows};
}

typedef struct call_walk {
    sp_env *env;
    bool (*visit)(void *arg, const sp_node *call);
    void *arg;
    sp_buffer routines; /* that have been found */
} call_walk;

static bool note_routine(call_walk *it, const sp_routine *routine)
{
    const sp_routine *const *known = it->routines.data;
    for (size_t i = 0; i < it->routines.bytes / sizeof(sp_routine *); i++) {
        if (known[i] == routine)
            return true;
    }
    return sp_buffer_append(it->env, &it->routines, &routine, sizeof(sp_routine *));
}

static bool visit_calls(call_walk *it, const sp_node *node)
{
    if ((node->flags & (SP_USES_CONTEXT | SP_IMPERATIVE)) == 0)
        return true;
    bool ok = node->kind != SP_NODE_INVOKE || note_routine(it, node->routine);
    for (size_t i = 0; ok && i < node->count; i++)
        ok = visit_calls(it, node->kids[i]);
    return ok && (node->kind != SP_NODE_CALL || it->visit(it->arg, node));
}

bool sp_script_visit_calls(const sp_script *script, bool (*visit)(void *arg, const sp_node *call),
                           void *arg)
{
    call_walk it = {script->compiler.env, visit, arg, {0}};
    bool ok = true;
    for (size_t i = 0; ok && i < script->count; i++)
        ok = visit_calls(&it, script->statements[i].steps);
    for (size_t i = 0; ok && i < it.routines.bytes / sizeof(sp_routine *); i++) {
        const sp_routine *routine = ((const sp_routine **)it.routines.data)[i];
        ok = routine->lambda == NULL || visit_calls(&it, sp_last(routine->lambda));
    }
    sp_buffer_free(it.env, &it.routines);
    return ok;
}

/* What a step may read inputs for. To write plain data makes an RDD, but one of that data alone. */
static const sp_node *reader_in(const sp_script *script, const sp_node *step)
{
    return step == script->writing ? script->written : step;
}

/* The place of the last step that may read an input. At a prompt there is no last one. */
static sp_node *const *find_last_step(const sp_script *script)
{
    for (size_t i = script->driver.options.echoes ? 0 : script->count; i-- > 0;) {
        const sp_node *steps = script->statements[i].steps;
        for (size_t j = steps->count; j-- > 0;) {
            if (sp_may_use_context(reader_in(script, steps->kids[j])))
                return &steps->kids[j];
        }
    }
    return NULL;
}

static void run_statements(void *arg)
{
    sp_script *script = arg;
    sp_node *const *last = find_last_step(script);
    for (; script->next < script->count; script->next++) {
        const statement *it = &script->statements[script->next];
        for (size_t i = 0; i < it->steps->count; i++) {
            sp_must(&script->machine, sp_keep_going(script->machine.env));
            if (&it->steps->kids[i] == last) {
                script->driver.last_actions[0] = sp_last_action(*last);
                script->driver.last_actions[1] = sp_last_action(reader_in(script, *last));
            }
            sp_perform(&script->machine, it->steps->kids[i], &(sp_frame){.rows = 1});
        }
        script->scope = it->scope;
    }
}

bool sp_script_run(sp_script *script)
{
    bool ok = sp_try(&script->machine, run_statements, script);
    script->count = script->next = 0;
    return ok || sp_ok(script->machine.env);
}

/* The text with SP_COMPLETION_MARK in place of the name being typed, and with its open brackets
 * closed, so that it parses. */
static spill_str with_probe(sp_compiler *c, spill_str text)
{
    const char *probed = sp_text(c, "%.*s%s", (int)text.len, text.ptr, SP_COMPLETION_MARK);
    const sp_source *source = SP_NEW(c, (sp_source){"", .text = spill_cstr(probed).as.bytes});
    c->here = (sp_place){source, 0};
    char *closers = sp_new(c, text.len + 1);
    char *open = closers + text.len;
    for (const sp_token *token = sp_lex(c, source); token->kind != SP_TOKEN_END; token++) {
        const char *bracket = token->kind == SP_TOKEN_MARK ? strchr("()[]{}", *token->text) : NULL;
        if (bracket != NULL && strchr("([{", *bracket) != NULL && open > closers)
            *--open = bracket[1];
        else if (bracket != NULL && *open != '\0')
            open++;
    }
    return spill_cstr(sp_text(c, "%s%s", source->text.ptr, open)).as.bytes;
}

static void probe(sp_script *script, spill_str text)
{
    sp_compiler *c = &script->compiler;
    c->depth = 0;
    if (setjmp(c->escape) == 0)
        check_all(script, parse(c, &(sp_source){"", .text = with_probe(c, text)}));
}

size_t sp_script_complete(sp_script *script, spill_str text,
                          void (*visit)(void *arg, spill_str name), void *arg)
{
    sp_compiler *c = &script->compiler;
    size_t results = script->results;
    size_t start = text.len;
    while (start > 0 && (isalnum((unsigned char)text.ptr[start - 1]) || text.ptr[start - 1] == '_'))
        start--;
    c->probe = visit;
    c->probe_arg = arg;
    size_t promoted = c->checker->promoted = c->promoted.count;
    c->changes = NULL;
    probe(script, (spill_str){text.ptr, start});
    sp_undo(c, NULL);
    c->promoted.count = promoted;
    c->probe = NULL;
    script->count = 0;
    script->results = results;
    sp_error_take(c->env, NULL);
    return text.len - start;
}
