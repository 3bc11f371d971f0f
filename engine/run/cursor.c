#include "engine/run/cursor.h"

#include "engine/run/gather.h"
#include "engine/run/job.h"
#include "partition/row_view.h"

typedef struct sp_scan_cursor {
    spill_cursor cursor;
    spill_ctx *ctx;
    struct sp_scan_cursor *older;
    sp_job job;
    sp_scan scan;
    sp_builder *kept; /* the row that spill_first gave */
} sp_scan_cursor;

static const sp_batch *refill(spill_cursor *cursor)
{
    size_t rows;
    return sp_scan_next(&((sp_scan_cursor *)cursor)->scan, &rows);
}

static void stop(spill_cursor *cursor)
{
    sp_scan_cursor *self = (sp_scan_cursor *)cursor;
    sp_row_release(&cursor->row);
    sp_scan_release(&self->scan);
    sp_job_end(&self->job, self->ctx);
}

spill_cursor *sp_cursor_open(spill_ds *ds, sp_cursor_options options)
{
    spill_ctx *ctx = ds->ctx;
    sp_scan_cursor *self = sp_dataset_usable(ds) ? sp_alloc(&ctx->env, sizeof *self) : NULL;
    if (self == NULL)
        return (spill_cursor *)&sp_no_cursor;
    self->cursor = (spill_cursor){
        .row = {.batch = sp_no_row.batch, .env = &ctx->env}, .refill = refill, .stop = stop};
    self->ctx = ctx;
    self->older = ctx->newest_cursor;
    ctx->newest_cursor = self;

    self->job.is_last = options.is_last;
    if (sp_job_start(&self->job, ds, SP_READ | SP_FIXED_ORDER | SP_RANDOM_ACCESS | SP_CHECKED))
        self->scan = (sp_scan){self->job.result, "collect", .rows_left = UINT64_MAX,
                               .reads_all = options.reads_all};
    else
        spill_cursor_stop(&self->cursor);
    return &self->cursor;
}

spill_cursor *spill_scan(spill_ds *ds)
{
    return sp_cursor_open(ds, (sp_cursor_options){0});
}

const spill_row *sp_cursor_keep_row(spill_cursor *cursor)
{
    const spill_row *row = &cursor->row;
    sp_builder *kept = ((sp_scan_cursor *)cursor)->kept =
        sp_builder_open(row->env, row->batch->type);
    bool copied = kept != NULL && sp_builder_copy(kept, row->batch, row->index, 1);
    spill_cursor_stop(cursor);
    if (!copied)
        return &sp_no_row;
    cursor->row.batch = &kept->batch;
    cursor->row.index = 0;
    return row;
}

void sp_cursors_sweep(spill_ctx *ctx)
{
    for (sp_scan_cursor **link = &ctx->newest_cursor, *it; (it = *link) != NULL;) {
        if (it->cursor.stop != NULL) {
            for (size_t i = 0; i < it->job.lineage.bytes / sizeof(spill_ds *); i++)
                ((spill_ds **)it->job.lineage.data)[i]->planning.use = SP_BEING_READ;
            link = &it->older;
            continue;
        }
        *link = it->older;
        sp_row_release(&it->cursor.row);
        sp_builder_free(it->kept);
        sp_free(&ctx->env, it);
    }
}

void sp_cursors_free(spill_ctx *ctx)
{
    for (sp_scan_cursor *it = ctx->newest_cursor; it != NULL; it = it->older)
        spill_cursor_stop(&it->cursor);
    sp_cursors_sweep(ctx);
}
