#include "script/library/rdd/engine.h"

#include <errno.h>
#include <inttypes.h>

#include "engine/graph/context.h"
#include "engine/run/job.h"
#include "script/library/rdd/uses.h"

const char *sp_c_string(const sp_site *site, spill_str text)
{
    if (memchr(text.ptr, '\0', text.len) != NULL)
        sp_raise(site, "%s has a NUL character in it", sp_quote(site->m, text));
    return memcpy(SP_ZEROES(site->m, char, text.len + 1), text.ptr, text.len);
}

size_t sp_count_arg(const sp_site *site, size_t index, int64_t least)
{
    int64_t count = sp_long_arg(site, index);
    if (count < least)
        sp_raise(site, "this count must be at least %" PRId64 ", not %" PRId64, least, count);
    return (size_t)count;
}

sp_batch sp_list_arg(const sp_site *site, size_t index)
{
    sp_list list = *site->args[index]->lists;
    const sp_batch *items = site->args[index]->items;
    if (list.stored != NULL)
        sp_raise_limit(site, "this argument is too large; allow more memory");
    return (sp_batch){items->type, list.count,
                      .columns = sp_slice(site->m, items->type, items->columns, list.first)};
}

void sp_check_engine(const sp_site *site)
{
    sp_env *env = site->m->env;
    /* A function that has failed names its own place. */
    if (!sp_ok(env) && env->error.status != SPILL_ERR_CALLBACK &&
        env->error.status != SPILL_ERR_CANCELLED)
        sp_blame_place(env, site->node->place);
    sp_must(site->m, sp_ok(env));
}

void sp_give_handle(sp_site *site, void *handle)
{
    sp_check_engine(site);
    *(void **)sp_result(site)->data = handle;
}

void sp_give_list(sp_site *site, void *cells, size_t count)
{
    sp_check_engine(site);
    sp_column *items = SP_ARRAY(site->m, sp_column, 1);
    *items = (sp_column){.data = cells};
    *sp_result(site)->lists = (sp_list){0, (uint32_t)count, NULL};
    site->result->items =
        sp_batch_of(site->m, site->node->made_type->parts[0]->storage, count, items);
}

spill_ds *sp_partitioned(const sp_site *site, spill_ds *ds)
{
    size_t last = site->node->count - 1;
    return sp_long_arg(site, last) == INT64_MIN
               ? ds
               : spill_with_partitions(ds, sp_count_arg(site, last, 1));
}

spill_ds *sp_run_lambda(const sp_site *site, spill_ds *ds, const sp_node *lambda,
                        sp_closure_kind kind, const char *type)
{
    static const char *const names[] = {[SP_CLOSURE_MAP] = "map",
                                        [SP_CLOSURE_KEY] = "key_by",
                                        [SP_CLOSURE_FILTER] = "filter",
                                        [SP_CLOSURE_FLAT_MAP] = "flat_map"};
    const sp_type *output = sp_type_parse(site->m->env, &site->m->ctx->arena, type);
    sp_check_engine(site);
    sp_closure *closure = sp_close_over(site, lambda, kind, names[kind], output);
    sp_find_uses(site->m, closure, &site->m->ctx->arena);
    return closure->made = sp_transform(ds, &closure->udf, type);
}

spill_ds *sp_before_action(const sp_site *site, spill_ds *ds)
{
    sp_machine *m = site->m;
    const sp_script_options *options = &m->driver->options;
    const sp_node *const *last = m->driver->last_actions;
    m->ctx->last_action = site->node == last[0] || site->node == last[1] ? ds : NULL;
    sp_closures_refresh(m);
    if (options->explain != SP_EXPLAIN_NOTHING) {
        unsigned needs = SP_READ | (sp_is(site->node->method->names, "count") ? SP_NO_FIELDS : 0);
        fputs(options->explain == SP_EXPLAIN_DOT ? spill_explain_dot(ds) : sp_explain(ds, needs),
              options->printed);
        sp_check_engine(site);
        sp_escape(m);
    }
    sp_must(m, fflush(options->printed) == 0 || sp_fail_errno(m->env, errno, "cannot print"));
    return ds;
}

sp_node *sp_check_keys(sp_compiler *c, sp_node *call)
{
    const sp_ty *record = call->kids[0]->type->parts[0];
    if (sp_is((call->method->variant == 1 ? record : record->parts[0])->name, "Array"))
        sp_reject(c,
                  "an Array cannot be a key, since Scala compares Arrays by identity; use toList");
    sp_require_comparable(c, call->method->variant == 1 ? record : record->parts[0]);
    return call;
}
