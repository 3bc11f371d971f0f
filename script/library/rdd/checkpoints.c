/* script/library/rdd/checkpoints.c: checkpoints as sources. */
#include "engine/graph/context.h"
#include "script/library/rdd/engine.h"

static void checkpoint_file(sp_site *site)
{
    spill_ds *ds = spill_checkpoint_file(site->m->ctx, sp_text_arg(site, 1));
    sp_check_engine(site);
    sp_arena *arena = &site->m->ctx->arena;
    const sp_type *held = sp_type_parse(site->m->env, arena, spill_type(ds));
    const sp_type *wanted = sp_type_parse(site->m->env, arena, sp_records_type(site));
    sp_check_engine(site);
    if (!sp_type_equal(held, wanted))
        sp_raise(site, "this checkpoint holds %s, not %s", held->text, wanted->text);
    sp_give_handle(site, ds);
}

static const sp_method methods[] = {
    {"SparkContext", "checkpointFile", "[A](id: String): RDD[A]",
     SP_ON_DRIVER(kernel, checkpoint_file)},
};

SP_TABLE(sp_checkpoint_table, "The context", methods);
