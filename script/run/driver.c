#include "script/run/driver.h"

#include "script/run/walk.h"

void sp_box_release(sp_env *env, sp_box *box)
{
    if (box != NULL && --box->references == 0) {
        sp_builder_free(box->row);
        sp_free(env, box);
    }
}

sp_box *sp_box_new(sp_machine *m, const sp_ty *type, sp_column *value)
{
    sp_box *box = sp_alloc(m->env, sizeof *box);
    sp_must(m, box != NULL);
    box->references = 1;
    if ((box->row = sp_builder_open(m->env, type->storage)) != NULL &&
        sp_builder_copy(box->row, &(sp_batch){type->storage, 1, .columns = value}, 0, 1))
        return box;
    sp_box_release(m->env, box);
    sp_escape(m);
}

static void let_go(sp_machine *m, void *box)
{
    sp_box_release(m->env, *(sp_box **)box);
}

/* Whether a type has only numbers and Booleans, so that its values point to no other memory. */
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
    variable->box->references++;
    return row->columns;
}

void sp_write_boxed(sp_machine *m, sp_variable *variable, sp_column *value)
{
    const sp_type *type = variable->type->storage;
    sp_box *old = variable->box;
    if (old != NULL && old->references == 1 && is_flat(type)) {
        old->row->batch.rows = 0;
        sp_must(m, sp_builder_copy(old->row, &(sp_batch){type, 1, .columns = value}, 0, 1));
        return;
    }
    variable->box = sp_box_new(m, variable->type, value);
    sp_box_release(m->env, old);
    if (old == NULL) {
        variable->older_boxed = m->driver->newest_boxed;
        m->driver->newest_boxed = variable;
    }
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

void sp_driver_end(sp_driver *driver, sp_env *env)
{
    for (sp_variable *it = driver->newest_boxed; it != NULL; it = it->older_boxed)
        sp_box_release(env, it->box);
}
