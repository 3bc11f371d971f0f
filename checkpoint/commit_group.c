#include "checkpoint/commit_group.h"

#include <assert.h>

#include "storage/reader.h"
#include "storage/segment.h"

enum { PIECES_MAX = 4096 };

/* A kill loses about half a group for each thread. Groups grow with the job's age, or a long job
 * would have too many. */
static const double seconds_min = 0.25;
static const double seconds_max = 10;
static const double groups_per_job = 64;

bool sp_commit_group_open(sp_commit_group *group, sp_env *env, sp_journal *journal)
{
    *group = (sp_commit_group){env, journal, sp_writer_open(env, journal->store),
                               .start_seconds = sp_seconds()};
    return group->writer != NULL;
}

void sp_commit_group_close(sp_commit_group *group)
{
    if (group->env == NULL)
        return;
    sp_writer_free(group->writer);
    sp_buffer_free(group->env, &group->pieces);
    sp_buffer_free(group->env, &group->accumulator_deltas);
    *group = (sp_commit_group){0};
}

static bool append(sp_env *env, sp_buffer *buffer, uint64_t number)
{
    return sp_buffer_append(env, buffer, &number, sizeof number);
}

bool sp_commit_group_add(sp_commit_group *group, size_t piece)
{
    return append(group->env, &group->pieces, piece);
}

bool sp_commit_group_is_due(const sp_commit_group *group, double times)
{
    const sp_shared *shared = group->env->shared;
    double seconds = (group->start_seconds - shared->start_seconds) / groups_per_job;
    seconds = seconds < seconds_min ? seconds_min : seconds > seconds_max ? seconds_max : seconds;
    return shared->tuning.commit_each_piece ||
           group->pieces.bytes >= PIECES_MAX * sizeof(uint64_t) ||
           sp_seconds() - group->start_seconds >= times * seconds;
}

static bool write_chunk(sp_commit_group *group, const void *data, size_t bytes,
                        sp_sequence *sequence)
{
    sp_sequence_builder builder = {0};
    bool ok = sp_writer_add(group->writer, &builder, data, bytes, 0) &&
              sp_writer_finish(group->writer, &builder, sequence);
    sp_sequence_builder_free(group->env, &builder);
    return ok;
}

static bool write_note(sp_commit_group *group, sp_sequence *sequence)
{
    sp_env *env = group->env;
    size_t more_bytes = group->pieces.bytes - sizeof(uint64_t);
    if (more_bytes == 0 && group->accumulator_deltas.bytes == 0)
        return true;
    sp_buffer note = {0};
    bool ok = append(env, &note, more_bytes / sizeof(uint64_t)) &&
              sp_buffer_append(env, &note, (uint64_t *)group->pieces.data + 1, more_bytes);
    const spill_value *accumulator_deltas = group->accumulator_deltas.data;
    for (size_t i = 0; ok && i < group->accumulator_deltas.bytes / sizeof *accumulator_deltas; i++)
        ok = append(env, &note, accumulator_deltas[i].kind) &&
             append(env, &note, (uint64_t)accumulator_deltas[i].as.i64);
    ok = ok && write_chunk(group, note.data, note.bytes, sequence);
    sp_buffer_free(env, &note);
    return ok;
}

/* A group that is not durable gets no entry on disk, so only this run knows of it. */
static bool seal(sp_commit_group *group, size_t partition, sp_sequence sequence, bool durable)
{
    sp_env *env = group->env;
    sp_journal *journal = group->journal;
    assert(group->pieces.bytes > 0);
    const uint64_t *pieces = group->pieces.data;
    sp_entry entry = {*pieces,
                      durable ? journal->pieces : 0,
                      partition,
                      sequence,
                      .layout = journal->layout,
                      .choice = journal->choice,
                      .stamp = journal->stamp};
    if ((durable && !(write_note(group, &entry.note) &&
                      sp_writer_add_entry(group->writer, &entry, sizeof entry))) ||
        !sp_writer_flush(group->writer) ||
        !sp_journal_add(env, journal, &entry, pieces, group->pieces.bytes / sizeof *pieces))
        return false;
    group->pieces.bytes = group->accumulator_deltas.bytes = 0;
    group->start_seconds = sp_seconds();
    return !env->shared->tuning.commit_each_piece || sp_journal_commit(env, journal);
}

bool sp_commit_group_seal(sp_commit_group *group, size_t partition, sp_sequence sequence)
{
    return seal(group, partition, sequence, true);
}

bool sp_commit_group_seal_bytes(sp_commit_group *group, const void *data, size_t bytes)
{
    sp_sequence sequence;
    /* A run refers to a stored list without copying it, and another process could not follow that
     * reference. */
    return write_chunk(group, data, bytes, &sequence) &&
           seal(group, 0, sequence, !group->env->packed_pointer);
}

bool sp_commit_group_read(sp_env *env, sp_store *store, sp_sequence sequence, sp_buffer *bytes)
{
    bytes->bytes = 0;
    sp_reader *reader = sequence.bytes > 0 ? sp_reader_open(env) : NULL;
    if (reader == NULL)
        return sp_ok(env);
    spill_str chunk;
    sp_reader_start(reader, store, &sequence, 1);
    bool ok = sp_reader_next(reader, &chunk) && sp_buffer_append(env, bytes, chunk.ptr, chunk.len);
    sp_reader_free(reader);
    sp_segments_forget(env);
    return ok;
}

bool sp_commit_group_load(sp_commit_group *group, const sp_entry *entry)
{
    sp_buffer note = {0};
    group->pieces.bytes = group->accumulator_deltas.bytes = 0;
    bool ok = sp_commit_group_add(group, entry->piece) &&
              sp_commit_group_read(group->env, group->journal->store, entry->note, &note);
    const uint64_t *words = note.data;
    size_t count = note.bytes / sizeof *words;
    size_t at = 1;
    for (; ok && at < count && at <= words[0]; at++)
        ok = sp_commit_group_add(group, words[at]);
    for (size_t number = 0; ok && at + 1 < count; at += 2) {
        spill_value amount = {(spill_value_kind)words[at], {(int64_t)words[at + 1]}};
        ok = sp_accumulator_deltas_add(group->env, &group->accumulator_deltas, number++, amount);
    }
    sp_buffer_free(group->env, &note);
    return ok;
}

bool sp_accumulator_deltas_add(sp_env *env, sp_buffer *accumulator_deltas, size_t number,
                               spill_value amount)
{
    while (accumulator_deltas->bytes <= number * sizeof amount) {
        if (!sp_buffer_append(env, accumulator_deltas, &(spill_value){0}, sizeof amount))
            return false;
    }
    spill_value *total = (spill_value *)accumulator_deltas->data + number;
    if (amount.kind == SPILL_VALUE_F64)
        *total = spill_f64(total->as.f64 + amount.as.f64);
    else if (amount.kind == SPILL_VALUE_I64)
        *total = spill_i64((int64_t)((uint64_t)total->as.i64 + (uint64_t)amount.as.i64));
    return true;
}
