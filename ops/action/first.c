/* ops/action/first.c: a dataset's first record. */
#include "engine/graph/dataset.h"
#include "engine/run/cursor.h"
#include "partition/row_view.h"

const spill_row *spill_first(spill_ds *ds)
{
    sp_env *env = &ds->ctx->env;
    spill_ds *one = spill_take(ds, 1);
    spill_cursor *cursor = spill_scan(one);
    if (spill_next(cursor) == NULL) {
        sp_fail(env, SPILL_ERR_DATA, "empty collection");
        return &sp_no_row;
    }
    const spill_row *row = sp_cursor_keep_row(cursor);
    sp_stored_release(env, one->kept.result);
    one->kept.result = NULL;
    return row;
}
