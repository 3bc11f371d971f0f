/* engine/run/lineage.c: a dataset's ancestors, as far back as complete checkpoints, as text or a
 * graph.
 *
 * Both number the datasets from the oldest, and show one that is used twice only once.
 */
#include "engine/run/job.h"

enum { INDENT_MAX = 32 };

typedef struct lineage_view {
    sp_env *env;
    sp_buffer *text;
    spill_ds **lineage;
    size_t count;
} lineage_view;

static size_t number_of(const lineage_view *it, const spill_ds *ds)
{
    size_t first = 0;
    for (size_t end = it->count; end - first > 1;) {
        size_t middle = first + (end - first) / 2;
        *(it->lineage[middle]->id <= ds->id ? &first : &end) = middle;
    }
    return first + 1;
}

static spill_ds *input_of(const spill_ds *ds, size_t side)
{
    return ds->kept.checkpointed == NULL ? ds->def.inputs[side] : NULL;
}

static void put_title(const lineage_view *it, const spill_ds *ds, sp_buffer *text)
{
    sp_buffer_printf(it->env, text, "#%zu %s", number_of(it, ds), ds->def.name);
    if (ds->def.op->describe != NULL)
        ds->def.op->describe(ds, text);
    /* A description may end in " of", to lead to the inputs that an explanation lists next. */
    if (text->bytes > 3 && memcmp((char *)text->data + text->bytes - 3, " of", 3) == 0)
        text->bytes -= 3;
    sp_buffer_printf(it->env, text, ": %s%s%s", ds->def.type->text,
                     ds->marks.cache != NULL ? " [persist]" : "",
                     ds->kept.checkpointed != NULL        ? " [checkpointed]"
                     : ds->marks.checkpoint_label != NULL ? " [checkpoint]"
                                                          : "");
}

typedef struct lineage_branch {
    spill_ds *ds;
    size_t indent;
    bool forks;
} lineage_branch;

/* As in Spark, a shuffle's input is indented. So are both inputs of a step that has two. */
static void draw_text(const lineage_view *it)
{
    spill_ds *newest = it->lineage[it->count - 1];
    size_t visit = ++newest->ctx->visits;
    sp_buffer pending = {0};
    bool ok = sp_buffer_append(it->env, &pending, &(lineage_branch){newest, 0, false},
                               sizeof(lineage_branch));
    while (ok && pending.bytes > 0) {
        pending.bytes -= sizeof(lineage_branch);
        lineage_branch top =
            ((lineage_branch *)pending.data)[pending.bytes / sizeof(lineage_branch)];
        spill_ds *ds = top.ds;
        sp_buffer_printf(it->env, it->text, "%*s(%zu) ", (int)(3 * sp_min(top.indent, INDENT_MAX)),
                         top.forks ? "+- " : "", ds->facts.partitions);
        put_title(it, ds, it->text);
        ok = sp_buffer_printf(it->env, it->text, "%s\n",
                              ds->planning.visit == visit ? ", as above" : "");
        bool forks = ds->def.op->shuffles || ds->def.inputs[1] != NULL;
        for (size_t side = 2; ok && ds->planning.visit != visit && side-- > 0;) {
            lineage_branch input = {input_of(ds, side), top.indent + forks, forks};
            ok = input.ds == NULL || sp_buffer_append(it->env, &pending, &input, sizeof input);
        }
        ds->planning.visit = visit;
    }
    sp_buffer_free(it->env, &pending);
}

static void draw_graph(const lineage_view *it)
{
    sp_buffer title = {0};
    sp_buffer_printf(it->env, it->text, "digraph lineage {\n    node [shape=box];\n");
    for (size_t i = 0; i < it->count && sp_ok(it->env); i++) {
        const spill_ds *ds = it->lineage[i];
        title.bytes = 0;
        put_title(it, ds, &title);
        sp_buffer_printf(it->env, it->text, "    n%zu [label=\"", i + 1);
        for (size_t at = 0; at < title.bytes; at++) {
            char letter = ((char *)title.data)[at];
            sp_buffer_printf(it->env, it->text, letter == '"' || letter == '\\' ? "\\%c" : "%c",
                             letter);
        }
        sp_buffer_printf(it->env, it->text, "\\n%zu partition%s\"];\n", ds->facts.partitions,
                         ds->facts.partitions == 1 ? "" : "s");
        for (size_t side = 0; side < 2 && input_of(ds, side) != NULL; side++)
            sp_buffer_printf(it->env, it->text, "    n%zu -> n%zu%s;\n",
                             number_of(it, input_of(ds, side)), i + 1,
                             ds->def.op->shuffles ? " [style=bold, label=shuffle]" : "");
    }
    sp_buffer_printf(it->env, it->text, "}\n");
    sp_buffer_free(it->env, &title);
}

static const char *show(spill_ds *ds, void (*draw)(const lineage_view *it))
{
    spill_ctx *ctx = ds->ctx;
    sp_job job = {0};
    if (sp_job_plan(&job, ds, 0, true)) {
        ctx->explanation.bytes = 0;
        draw(&(lineage_view){&ctx->env, &ctx->explanation, job.lineage.data,
                             job.lineage.bytes / sizeof(spill_ds *)});
    }
    return sp_job_end(&job, ctx) == SPILL_OK ? ctx->explanation.data : "";
}

const char *spill_debug_string(spill_ds *ds)
{
    return show(ds, draw_text);
}

const char *spill_explain_dot(spill_ds *ds)
{
    return show(ds, draw_graph);
}
