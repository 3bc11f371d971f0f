/* ops/source/checkpoint_file.c: a stored checkpoint as a source, without the job that made it. */
#include "checkpoint/folder.h"
#include "checkpoint/label.h"
#include "ops/persist/checkpoint.h"

typedef struct search {
    const char *id;
    size_t found;
    sp_path path;
} search;

static bool consider(sp_env *env, void *arg, const sp_listed *listed)
{
    search *it = arg;
    bool matches = false;
    if (*listed->role == '\0' && !sp_journal_matches(env, listed, it->id, &matches))
        return false;
    it->found += matches;
    return !matches || sp_path_printf(env, &it->path, "%s", listed->path);
}

static bool find(spill_ctx *ctx, search *it)
{
    sp_env *env = &ctx->env;
    if (strchr(it->id, '/') != NULL)
        return sp_path_printf(env, &it->path, "%s", it->id);
    return sp_journals_list(env, ctx->checkpoint_dir, consider, it) &&
           (it->found == 1 ||
            sp_fail(env, SPILL_ERR_USAGE,
                    "%s has %s checkpoint \"%s\"; spill checkpoint ls lists them",
                    ctx->checkpoint_dir, it->found == 0 ? "no" : "more than one", it->id));
}

static bool load(sp_env *env, sp_journal *journal)
{
    const char *folder = journal->store->folder;
    if (!sp_journal_probe(env, journal))
        return false;
    if (journal->label.bytes == 0)
        return sp_fail(env, SPILL_ERR_DAMAGED, "%s is missing or damaged", journal->label_path);
    if (!journal->locked)
        return sp_fail(env, SPILL_ERR_IO, "%s is still being written", folder);
    return (sp_journal_complete(journal) || sp_journal_check(env, journal)) &&
           (journal->pieces > 0 || sp_fail(env, SPILL_ERR_DAMAGED, "%s holds no piece", folder)) &&
           sp_journal_keep(env, journal);
}

typedef struct source {
    sp_journal *journal;
    size_t partitions;
} source;

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    const source *it = ds->def.args;
    ds->facts.partitions = it->partitions;
    const sp_stored *stored = ds->analysis;
    for (size_t i = 0; i < stored->count; i++)
        ds->facts.bytes += stored->pieces[i].sequence.bytes;
    sp_digest_number(&ds->facts.fingerprint.digest, stored->store->id);
    sp_digest_number(&ds->facts.fingerprint.digest, stored->present_count);
    return true;
}

static bool prepare(sp_step *step)
{
    step->pieces = ((const sp_stored *)step->ds->analysis)->count;
    return true;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    return sp_stored_stream(env, step->ds->analysis, step->ds->def.type);
}

static bool plan(sp_step *step)
{
    sp_stored *stored = step->ds->analysis;
    if (sp_stored_complete(stored))
        step->stored = sp_stored_hold(stored);
    return !(step->needs & SP_FIXED_PIECES) || step->stored != NULL ||
           sp_fail(sp_step_env(step), SPILL_ERR_DAMAGED,
                   "%s lacks %zu of its %zu pieces, so its partitions are not known",
                   stored->store->folder, stored->count - stored->present_count, stored->count);
}

static void release_dataset(spill_ds *ds)
{
    sp_stored_release(&ds->ctx->env, ds->analysis);
    sp_journal_free(&ds->ctx->env, ((const source *)ds->def.args)->journal);
}

static const sp_type *type_in(spill_ctx *ctx, const sp_buffer *label)
{
    spill_str text = sp_label_value(label, "type", 0);
    char *copy = sp_arena_alloc(&ctx->env, &ctx->arena, text.len + 1);
    if (copy != NULL && text.len > 0)
        memcpy(copy, text.ptr, text.len);
    return copy != NULL ? sp_type_parse(&ctx->env, &ctx->arena, copy) : NULL;
}

spill_ds *spill_checkpoint_file(spill_ctx *ctx, const char *id)
{
    static const sp_operator op = {.analyse = analyse,
                                   .release_dataset = release_dataset,
                                   .plan = plan,
                                   .prepare = prepare,
                                   .open = open_stream};
    sp_env *env = &ctx->env;
    if (!sp_ok(env) || id == NULL)
        return sp_dataset_refuse(ctx, "checkpoint_file: no checkpoint was named");
    search wanted = {.id = id};
    source it = {find(ctx, &wanted) ? sp_journal_open(env, wanted.path.text) : NULL, 0};
    sp_stored *stored = NULL;
    spill_ds *ds = ctx->inert;
    if (it.journal != NULL && load(env, it.journal) &&
        (stored = sp_checkpoint_rows(env, it.journal)) != NULL) {
        it.partitions = sp_label_number(&it.journal->label, "partitions");
        const sp_type *type = type_in(ctx, &it.journal->label);
        ds = sp_dataset_make(ctx, (sp_definition){&op, "checkpoint_file", type, .args = &it},
                             sizeof it);
    }
    if (ds == ctx->inert) {
        sp_stored_release(env, stored);
        sp_journal_free(env, it.journal);
    } else {
        ds->analysis = stored;
    }
    return ds;
}
