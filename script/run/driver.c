#include "script/run/driver.h"

#include "ops/accumulator.h"
#include "ops/dataset.h"
#include "script/run/items.h"

void sp_box_release(sp_env *env, sp_box *box)
{
    if (box != NULL && --box->holders == 0) {
        sp_builder_free(box->row);
        sp_free(env, box);
    }
}

sp_box *sp_box_new(sp_machine *m, const sp_ty *type, sp_column *value)
{
    sp_box *box = sp_alloc(m->env, sizeof *box);
    sp_must(m, box != NULL);
    box->holders = 1;
    if ((box->row = sp_builder_open(m->env, type->storage)) != NULL &&
        sp_builder_copy(box->row, &(sp_batch){type->storage, 1, value}, 0, 1))
        return box;
    sp_box_release(m->env, box);
    sp_escape(m);
}

static void let_go(sp_machine *m, void *box)
{
    sp_box_release(m->env, *(sp_box **)box);
}

static bool is_flat(const sp_type *type)
{
    for (size_t i = 0; i < type->width; i++) {
        if (type->fields[i]->kind > SP_BOOL)
            return false;
    }
    return true;
}

sp_column *sp_read_boxed(sp_machine *m, const sp_variable *variable)
{
    const sp_batch *row = &variable->box->row->batch;
    if (!variable->is_var)
        return row->columns;
    if (is_flat(row->type))
        return sp_gather_rows(m, row->type, row->columns, NULL, 1);
    *(sp_box **)sp_with_cleanup(m, sizeof(sp_box *), let_go) = variable->box;
    variable->box->holders++;
    return row->columns;
}

void sp_write_boxed(sp_machine *m, sp_variable *variable, sp_column *value)
{
    const sp_type *type = variable->type->storage;
    sp_box *old = variable->box;
    if (old != NULL && old->holders == 1 && is_flat(type)) {
        old->row->batch.rows = 0;
        sp_must(m, sp_builder_copy(old->row, &(sp_batch){type, 1, value}, 0, 1));
        return;
    }
    variable->box = sp_box_new(m, variable->type, value);
    sp_box_release(m->env, old);
    if (old == NULL) {
        variable->older_boxed = m->driver->newest_boxed;
        m->driver->newest_boxed = variable;
    }
}

const char *sp_storage_level(spill_ds *ds, const char *otherwise)
{
    if (!ds->persist)
        snprintf(ds->persist_level, sizeof ds->persist_level, "%s", otherwise);
    return ds->persist_level;
}

/* Row by row, since where a stored list's batches end depends on the memory. */
static void digest_row(sp_machine *m, sp_digest *digest, const sp_type *type, sp_column *columns,
                       size_t row)
{
    for (size_t i = 0; i < type->width; i++) {
        const sp_type *field = type->fields[i];
        size_t cell_bytes = sp_cell_bytes(field);
        spill_str cell = {(char *)columns[i].data + row * cell_bytes, cell_bytes};
        if (!sp_type_has_items(field)) {
            cell = field->kind == SP_STRING ? columns[i].strings[row] : cell;
            sp_digest_add(digest, cell.ptr, cell.len);
            continue;
        }
        sp_digest_number(digest, sp_list_size(columns[i].lists[row]));
        sp_mark before = m->top;
        sp_walk walk = sp_walk_start(m, field->parts[0], *sp_slice(m, field, &columns[i], row), 1);
        sp_mark mark = m->top;
        for (sp_items items; sp_walk_next(&walk, SP_BATCH_ROWS, &items); sp_release_to(m, mark)) {
            for (size_t item = 0; item < items.count; item++)
                digest_row(m, digest, field->parts[0], items.columns, item);
        }
        sp_release_to(m, before);
    }
}

sp_digest sp_box_digest(sp_machine *m, sp_box *box)
{
    if (!box->digested) {
        box->digest = (sp_digest){0};
        digest_row(m, &box->digest, box->row->batch.type, box->row->batch.columns, 0);
        box->digested = true;
    }
    return box->digest;
}

/* One walk of a lambda. Nodes and variables are numbered as they are met, so that its fingerprint
 * depends on what it does and on the values that it uses, and on no name, place or other code. */
typedef struct survey {
    const sp_site *site;
    sp_closure *closure;
    size_t visit;
    size_t count;
} survey;

static sp_box *capture(survey *it, const sp_variable *variable)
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

/* The only handles that a function can use are accumulators, whose addresses differ in each run. */
static sp_digest identify(survey *it, const sp_ty *type, sp_box *box)
{
    if (type->kind == SP_TY_HANDLE && strstr(type->name, "Accumulator") != NULL)
        return (sp_digest){
            sp_accumulator_number(*(spill_accumulator **)box->row->batch.columns->data), 1};
    if (sp_ty_has(type, SP_TY_HANDLE))
        sp_fingerprint_doubt(&it->closure->kernel.print,
                             "a function reaches an accumulator through another value");
    return sp_box_digest(it->site->m, box);
}

static void survey_variable(survey *it, sp_variable *variable)
{
    sp_fingerprint *print = &it->closure->kernel.print;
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

static void survey_node(survey *it, sp_node *node)
{
    sp_digest *digest = &it->closure->kernel.print.digest;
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
        survey_variable(it, node->variable);
    if (node->method != NULL) {
        sp_digest_text(digest, node->method->receiver != NULL ? node->method->receiver : "");
        sp_digest_text(digest, node->method->names);
        sp_digest_text(digest, node->method->signature);
    }
    for (size_t i = 0; i < node->count; i++)
        survey_node(it, node->kids[i]);
}

sp_closure *sp_close_over(const sp_site *site, const sp_node *lambda, sp_closure_kind kind,
                          const char *name, const sp_type *output)
{
    sp_machine *m = site->m;
    sp_driver *driver = m->driver;
    sp_closure *closure = sp_alloc(m->env, sizeof *closure);
    sp_must(m, closure != NULL);
    *closure = (sp_closure){.kernel = {&sp_closure_methods, .name = name},
                            .kind = kind,
                            .lambda = lambda,
                            .output = output,
                            .ctx = m->ctx,
                            .printed = m->printed,
                            .older = driver->newest_closure};
    driver->newest_closure = closure;

    sp_fingerprint *print = &closure->kernel.print;
    sp_digest_number(&print->digest, kind);
    survey_node(&(survey){site, closure, ++driver->visits, 0}, (sp_node *)lambda);
    print->tallies = (lambda->flags & SP_TALLIES) != 0;
    print->prints = (lambda->flags & SP_PRINTS) != 0;
    if (lambda->flags & SP_VARIES) {
        sp_fingerprint_doubt(print, "a function reads the clock or draws random numbers");
        print->agreement = SP_SAME_WHOLE;
    }
    return closure;
}

void sp_closures_sweep(sp_driver *driver, sp_env *env)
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

void sp_driver_end(sp_driver *driver, sp_env *env)
{
    for (sp_variable *it = driver->newest_boxed; it != NULL; it = it->older_boxed)
        sp_box_release(env, it->box);
    sp_closures_sweep(driver, env);
}
