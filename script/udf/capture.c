/* script/udf/capture.c: makes a lambda a closure, with a copy of the values that it uses and a
 * fingerprint of both. script/udf/closure.c runs it. */
#include <assert.h>

#include "engine/graph/accumulator.h"
#include "engine/graph/context.h"
#include "engine/run/lifetime.h"
#include "script/run/driver.h"
#include "script/udf/closure.h"
#include "script/udf/hoist.h"

/* One traversal of a lambda. Nodes and variables are numbered as they are met. So the
 * fingerprint depends on what the lambda does and on the values that it uses, but not on names,
 * places or the rest of the script. */
typedef struct lambda_walk {
    const sp_site *site;
    sp_closure *closure;
    size_t visit;
    size_t count;
} lambda_walk;

typedef struct watched_value {
    const sp_variable *variable;
    struct sp_root *root; /* holds a local's value, or a local var's address; NULL for a global */
} watched_value;

static void watch(lambda_walk *it, const sp_variable *variable, const sp_column *value)
{
    sp_machine *m = it->site->m;
    sp_buffer *watched = &it->closure->watched;
    sp_must(m, sp_buffer_reserve(m->env, watched, watched->bytes + sizeof(watched_value)));
    watched_value added = {variable,
                           value != NULL ? sp_vm_keep(m, sp_passed_type(variable), value) : NULL};
    sp_must(m, sp_buffer_append(m->env, watched, &added, sizeof added));
}

/* Copies the value of a variable from the site's frames into the closure. Gives NULL for a
 * variable that the lambda binds itself, and for one whose value may still change. */
static sp_box *capture(lambda_walk *it, const sp_variable *variable)
{
    sp_machine *m = it->site->m;
    sp_closure *closure = it->closure;
    const sp_frame *home = it->site->frame;
    while (home != NULL && home->variable != variable)
        home = home->outer;
    if (home == NULL)
        return NULL;
    sp_frame *frame = sp_arena_alloc(m->env, &m->ctx->arena, sizeof *frame);
    sp_must(m, frame != NULL && sp_buffer_reserve(m->env, &closure->boxes,
                                                  closure->boxes.bytes + sizeof(sp_box *)));
    sp_box *box = sp_box_new(m, sp_passed_type(variable), home->value);
    sp_must(m, sp_buffer_append(m->env, &closure->boxes, &box, sizeof(sp_box *)));
    *frame = (sp_frame){closure->captured, 1, NULL, variable, box->row->batch.columns};
    closure->captured = frame;
    if (!variable->is_var && !sp_ty_has(variable->type, SP_TY_OBJECT))
        return box;
    watch(it, variable, home->value);
    return NULL;
}

/* The hash of a captured value. The only handles that a function can use are accumulators. Their
 * addresses differ in each run, so their numbers stand for them. */
static sp_digest identify(lambda_walk *it, const sp_ty *type, sp_box *box)
{
    if (type->kind == SP_TY_HANDLE && sp_among(type->name, "LongAccumulator DoubleAccumulator"))
        return (sp_digest){
            sp_accumulator_number(*(spill_accumulator **)box->row->batch.columns->data), 1};
    if (sp_ty_has(type, SP_TY_HANDLE))
        sp_fingerprint_set_unknown(&it->closure->udf.fingerprint,
                                   "a function reaches an accumulator through another value");
    return sp_box_digest(it->site->m, box);
}

static void visit_variable(lambda_walk *it, sp_variable *variable)
{
    sp_fingerprint *print = &it->closure->udf.fingerprint;
    if (variable->visit != it->visit) {
        variable->visit = it->visit;
        variable->number = it->count++;
        if (variable->words != NULL)
            watch(it, variable, NULL);
        sp_box *box = variable->is_global ? variable->box : capture(it, variable);
        sp_digest value = box != NULL ? identify(it, variable->type, box) : (sp_digest){0};
        sp_digest_add(&print->digest, &value, sizeof value);
        sp_digest_text(&print->digest, variable->type->spelling);
    }
    sp_digest_number(&print->digest, variable->number);
}

static void visit_node(lambda_walk *it, sp_node *node);

static void visit_class(sp_digest *digest, const sp_class *class)
{
    sp_digest_number(digest, class->serial);
    for (size_t i = 0; i < class->type->template->ancestor_count; i++)
        sp_digest_text(digest, class->type->template->ancestors[i]->text);
}

/* What a node of the VM refers to besides its kids. */
static void visit_program(lambda_walk *it, const sp_node *node)
{
    sp_digest *digest = &it->closure->udf.fingerprint.digest;
    const sp_program *program = it->closure->compiler->program;
    /* No journal keeps these values. As with printing, the order of the records shows in them. */
    if (node->method != NULL && sp_is(node->method->names, "$addToLog")) {
        sp_fingerprint_set_unknown(&it->closure->udf.fingerprint,
                                   "a function adds to an AccumulatorV2");
        it->closure->udf.fingerprint.prints = true;
    }
    if (node->kind == SP_NODE_INVOKE)
        visit_node(it, node->routine->lambda);
    if (node->kind == SP_NODE_GET || node->kind == SP_NODE_SET)
        sp_digest_number(digest, node->field->offset);
    if (node->kind == SP_NODE_IS)
        sp_digest_text(digest, node->template->name);
    for (size_t i = 0; node->kind == SP_NODE_IS && i < program->classes.count; i++)
        visit_class(digest, program->classes.each[i]);
    if (node->kind == SP_NODE_NEW) {
        visit_class(digest, node->class);
        for (size_t i = 0; i < node->class->captures.count; i++)
            visit_variable(it, node->class->captures.each[i]);
    }
    for (size_t i = 0; node->kind == SP_NODE_DISPATCH && i < node->virtual->targets.count; i++) {
        if (node->virtual->targets.each[i] != NULL) {
            visit_class(digest, program->classes.each[i]);
            visit_node(it, node->virtual->targets.each[i]->lambda);
        }
    }
}

static void visit_node(lambda_walk *it, sp_node *node)
{
    sp_digest *digest = &it->closure->udf.fingerprint.digest;
    bool met = node->visit == it->visit;
    node->visit = it->visit;
    node->number = met ? node->number : it->count++;
    size_t shape[] = {node->number, node->kind, node->count, node->first_field};
    sp_digest_add(digest, shape, sizeof shape);
    if (met)
        return;
    sp_digest_text(digest, node->type->text);
    sp_digest_text(digest, node->made_type != NULL ? node->made_type->text : "");
    sp_digest_text(digest, node->type->spelling != NULL ? node->type->spelling : "");
    if (node->constant.kind == SPILL_VALUE_BYTES)
        sp_digest_add(digest, node->constant.as.bytes.ptr, node->constant.as.bytes.len);
    else if (node->kind == SP_NODE_CONSTANT)
        sp_digest_add(digest, &node->constant.as, sp_cell_bytes(node->type->storage));
    if (node->variable != NULL)
        visit_variable(it, node->variable);
    if (node->method != NULL) {
        sp_digest_text(digest, node->method->receiver != NULL ? node->method->receiver : "");
        sp_digest_text(digest, node->method->names);
        sp_digest_text(digest, node->method->signature);
    }
    for (size_t i = 0; i < node->count; i++)
        visit_node(it, node->kids[i]);
    visit_program(it, node);
}

static unsigned flags_within(sp_node *node, size_t visit)
{
    unsigned flags = node->flags;
    if (node->visit == visit || (flags & SP_IMPERATIVE) == 0)
        return flags;
    node->visit = visit;
    for (size_t i = 0; i < node->count; i++)
        flags |= flags_within(node->kids[i], visit);
    if (node->kind == SP_NODE_INVOKE)
        flags |= flags_within(node->routine->lambda, visit);
    for (size_t i = 0; node->kind == SP_NODE_DISPATCH && i < node->virtual->targets.count; i++) {
        if (node->virtual->targets.each[i] != NULL)
            flags |= flags_within(node->virtual->targets.each[i]->lambda, visit);
    }
    return flags;
}

unsigned sp_flags_within(sp_machine *m, const sp_node *node)
{
    return flags_within((sp_node *)node, ++m->driver->visits);
}

static const sp_node *compiled_body(sp_machine *m, const sp_node *lambda)
{
    if ((sp_last(lambda)->flags & SP_IMPERATIVE) == 0)
        return sp_last(lambda);
    if (lambda->split_body == NULL) {
        if (setjmp(m->compiler->escape) != 0)
            sp_escape(m);
        sp_node *rest;
        sp_node *body = sp_split_off_vectors(m->compiler, sp_last(lambda), &rest);
        sp_compile(m, rest);
        ((sp_node *)lambda)->split_body = body;
    }
    return lambda->split_body;
}

sp_closure *sp_close_over(const sp_site *site, const sp_node *lambda, sp_closure_kind kind,
                          const char *name, const sp_type *output)
{
    sp_machine *m = site->m;
    sp_driver *driver = m->driver;
    assert(driver != NULL && lambda->kind == SP_NODE_LAMBDA);
    const sp_node *body = compiled_body(m, lambda);
    sp_closure *closure = sp_alloc(m->env, sizeof *closure);
    sp_must(m, closure != NULL);
    const sp_udf_methods *methods =
        kind == SP_CLOSURE_PARTITION ? &sp_partition_methods : &sp_closure_methods;
    *closure = (sp_closure){.udf = {methods, .name = name},
                            .kind = kind,
                            .lambda = lambda,
                            .body = body,
                            .flags = sp_flags_within(m, lambda),
                            .output = output,
                            .compiler = m->compiler,
                            .ctx = m->ctx,
                            .printed = m->printed,
                            .older = driver->newest_closure};
    driver->newest_closure = closure;

    sp_fingerprint *print = &closure->udf.fingerprint;
    sp_digest_number(&print->digest, kind);
    visit_node(&(lambda_walk){site, closure, ++driver->visits, 0}, (sp_node *)lambda);
    print->accumulates = (closure->flags & SP_ACCUMULATES) != 0;
    print->prints |= (closure->flags & SP_PRINTS) != 0;
    if (closure->flags & SP_NONDETERMINISTIC) {
        sp_fingerprint_set_unknown(print, "a function reads the clock or draws random numbers");
        print->varies = true;
    }
    closure->constant = *print;
    return closure;
}

/* Gives NULL unless the UDF is a closure's. */
static sp_closure *closure_of(const sp_udf *udf)
{
    bool is_closure = udf != NULL && (udf->methods == &sp_closure_methods ||
                                      udf->methods == &sp_partition_methods);
    return is_closure ? (sp_closure *)udf : NULL;
}

static void hash_values(sp_machine *m, sp_closure *closure)
{
    const watched_value *all = closure->watched.data;
    sp_fingerprint print = closure->constant, *old = &closure->udf.fingerprint;
    for (size_t i = 0; i < closure->watched.bytes / sizeof *all; i++) {
        const sp_variable *variable = all[i].variable;
        const sp_word *value = all[i].root != NULL ? sp_vm_kept(all[i].root) : variable->words;
        sp_vm_add_value(m, &print, variable->type,
                        variable->is_var && all[i].root != NULL ? value->object : value);
    }
    closure->has_changed = print.unknown != old->unknown ||
                           memcmp(&print.digest, &old->digest, sizeof print.digest) != 0;
    *old = print;
}

/* A dataset's fingerprint is fixed when it is analysed. If a value changes later, that fingerprint
 * stands only for the rows that have been kept, and not for any that are computed from now on. */
static void doubt_if_outdated(spill_ds *ds)
{
    static const char why[] =
        "a function uses a var or an object that has changed since an earlier action";
    sp_closure *closure = closure_of(ds->def.udf);
    if (closure != NULL && closure->has_changed) {
        sp_fingerprint_set_unknown(&closure->constant, why);
        sp_fingerprint_set_unknown(&closure->udf.fingerprint, why);
    }
    if (closure != NULL)
        sp_fingerprint_set_unknown(&ds->facts.own, closure->udf.fingerprint.unknown);
    if (ds->kept.checkpointed != NULL || sp_stored_complete(ds->kept.cache))
        return;
    if (closure != NULL)
        sp_fingerprint_set_unknown(&ds->facts.fingerprint, closure->udf.fingerprint.unknown);
    for (size_t i = 0; i < 2 && ds->def.inputs[i] != NULL; i++)
        sp_fingerprint_set_unknown(&ds->facts.fingerprint,
                                   ds->def.inputs[i]->facts.fingerprint.unknown);
}

void sp_closures_refresh(sp_machine *m)
{
    bool watches = false;
    for (sp_closure *it = m->driver->newest_closure; it != NULL; it = it->older) {
        watches |= it->watched.bytes > 0;
        if (it->watched.bytes > 0)
            hash_values(m, it);
    }
    if (!watches)
        return;
    /* Inputs are older than their consumers, and must come first. */
    sp_mark mark = m->top;
    spill_ds **analysed = SP_ARRAY(m, spill_ds *, m->ctx->dataset_count);
    size_t count = 0;
    for (spill_ds *ds = m->ctx->newest_dataset; ds != NULL; ds = ds->older) {
        if (ds->analysed)
            analysed[count++] = ds;
    }
    while (count-- > 0)
        doubt_if_outdated(analysed[count]);
    sp_release_to(m, mark);
}

static void free_unmarked(sp_driver *driver, sp_env *env)
{
    for (sp_closure **link = &driver->newest_closure, *it; (it = *link) != NULL;) {
        if (it->needed) {
            it->needed = false;
            link = &it->older;
            continue;
        }
        *link = it->older;
        for (size_t i = 0; i < it->boxes.bytes / sizeof(sp_box *); i++)
            sp_box_release(env, ((sp_box **)it->boxes.data)[i]);
        for (size_t i = 0; i < it->watched.bytes / sizeof(watched_value); i++)
            sp_vm_release(env, ((watched_value *)it->watched.data)[i].root);
        sp_buffer_free(env, &it->watched);
        sp_buffer_free(env, &it->boxes);
        sp_free(env, it);
    }
}

static void keep_closure(const sp_udf *udf)
{
    sp_closure *closure = closure_of(udf);
    if (closure != NULL)
        closure->needed = true;
}

void sp_closures_sweep(sp_machine *m)
{
    sp_visit_udfs(m->ctx, keep_closure);
    free_unmarked(m->driver, m->env);
}

/* No closure is marked as needed except during a sweep. */
void sp_closures_free(sp_machine *m)
{
    free_unmarked(m->driver, m->env);
}
