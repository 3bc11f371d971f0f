#include "script/run/driver.h"

#include "script/run/site.h"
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

sp_column *sp_read_boxed(sp_machine *m, const sp_node *read)
{
    if (SP_RARELY(read->variable->box == NULL))
        sp_raise_limit(&((sp_site){m, .node = read}), "this val is used before it has a value");
    return read->variable->box->row->batch.columns;
}

void sp_write_boxed(sp_machine *m, sp_variable *variable, sp_column *value)
{
    sp_box *old = variable->box;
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
