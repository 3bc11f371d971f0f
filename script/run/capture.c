/* script/run/capture.c: makes a lambda a closure, with a copy of the values that it uses and a
 * fingerprint of both. script/run/closure.c runs it. */
#include <assert.h>

#include "engine/graph/accumulator.h"
#include "engine/graph/context.h"
#include "engine/run/lifetime.h"
#include "script/run/closure.h"
#include "script/run/driver.h"

/* One traversal of a lambda. Nodes and variables are numbered as they are met. So the
 * fingerprint depends on what the lambda does and on the values that it uses, but not on names,
 * places or the rest of the script. */
typedef struct lambda_walk {
    const sp_site *site;
    sp_closure *closure;
    size_t visit;
    size_t count;
} lambda_walk;

/* Copies the value of a variable from the site's frames into the closure. Gives NULL for a
 * variable that the lambda binds itself. */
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
    sp_box *box = sp_box_new(m, variable->type, home->value);
    sp_must(m, sp_buffer_append(m->env, &closure->boxes, &box, sizeof(sp_box *)));
    *frame = (sp_frame){closure->captured, 1, NULL, variable, box->row->batch.columns};
    closure->captured = frame;
    return box;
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
        sp_box *box = variable->is_global ? variable->box : capture(it, variable);
        sp_digest value = box != NULL ? identify(it, variable->type, box) : (sp_digest){0};
        sp_digest_add(&print->digest, &value, sizeof value);
        sp_digest_text(&print->digest, variable->type->spelling);
    }
    sp_digest_number(&print->digest, variable->number);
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
}

sp_closure *sp_close_over(const sp_site *site, const sp_node *lambda, sp_closure_kind kind,
                          const char *name, const sp_type *output)
{
    sp_machine *m = site->m;
    sp_driver *driver = m->driver;
    assert(driver != NULL && lambda->kind == SP_NODE_LAMBDA);
    sp_closure *closure = sp_alloc(m->env, sizeof *closure);
    sp_must(m, closure != NULL);
    *closure = (sp_closure){.udf = {&sp_closure_methods, .name = name},
                            .kind = kind,
                            .lambda = lambda,
                            .output = output,
                            .ctx = m->ctx,
                            .printed = m->printed,
                            .older = driver->newest_closure};
    driver->newest_closure = closure;

    sp_fingerprint *print = &closure->udf.fingerprint;
    sp_digest_number(&print->digest, kind);
    visit_node(&(lambda_walk){site, closure, ++driver->visits, 0}, (sp_node *)lambda);
    print->accumulates = (lambda->flags & SP_ACCUMULATES) != 0;
    print->prints = (lambda->flags & SP_PRINTS) != 0;
    if (lambda->flags & SP_NONDETERMINISTIC) {
        sp_fingerprint_set_unknown(print, "a function reads the clock or draws random numbers");
        print->agreement = SP_SAME_WHOLE;
    }
    return closure;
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
        sp_buffer_free(env, &it->boxes);
        sp_free(env, it);
    }
}

static void keep_closure(const sp_udf *udf)
{
    if (udf->methods == &sp_closure_methods)
        ((sp_closure *)udf)->needed = true;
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
