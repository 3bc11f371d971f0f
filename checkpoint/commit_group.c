#include "checkpoint/commit_group.h"

#include "storage/reader.h"
#include "storage/segment.h"

enum { PIECES_MAX = 4096 };

/* A kill loses about half a lot. They grow with the job, or a long one would have too many. */
static const double seconds_min = 0.25;
static const double seconds_max = 10;
static const double lots_per_job = 64;

bool sp_commit_group_open(sp_commit_group *lot, sp_env *env, sp_journal *journal)
{
    *lot = (sp_commit_group){env, journal, sp_writer_open(env, journal->store),
                             .start_seconds = sp_seconds()};
    return lot->writer != NULL;
}

void sp_commit_group_close(sp_commit_group *lot)
{
    if (lot->env == NULL)
        return;
    sp_writer_free(lot->writer);
    sp_buffer_free(lot->env, &lot->pieces);
    sp_buffer_free(lot->env, &lot->accumulator_deltas);
    *lot = (sp_commit_group){0};
}

static bool append(sp_env *env, sp_buffer *buffer, uint64_t number)
{
    return sp_buffer_append(env, buffer, &number, sizeof number);
}

bool sp_commit_group_add(sp_commit_group *lot, size_t piece)
{
    return append(lot->env, &lot->pieces, piece);
}

bool sp_commit_group_is_due(const sp_commit_group *lot, double times)
{
    const sp_shared *shared = lot->env->shared;
    double seconds = (lot->start_seconds - shared->start_seconds) / lots_per_job;
    seconds = seconds < seconds_min ? seconds_min : seconds > seconds_max ? seconds_max : seconds;
    return shared->tuning.commit_each_piece || lot->pieces.bytes >= PIECES_MAX * sizeof(uint64_t) ||
           sp_seconds() - lot->start_seconds >= times * seconds;
}

static bool write_chunk(sp_commit_group *lot, const void *data, size_t bytes, sp_sequence *sequence)
{
    sp_sequence_builder draft = {0};
    bool ok = sp_writer_add(lot->writer, &draft, data, bytes, 0) &&
              sp_writer_finish(lot->writer, &draft, sequence);
    sp_sequence_builder_free(lot->env, &draft);
    return ok;
}

static bool write_note(sp_commit_group *lot, sp_sequence *sequence)
{
    sp_env *env = lot->env;
    size_t more_bytes = lot->pieces.bytes - sizeof(uint64_t);
    if (more_bytes == 0 && lot->accumulator_deltas.bytes == 0)
        return true;
    sp_buffer note = {0};
    bool ok = append(env, &note, more_bytes / sizeof(uint64_t)) &&
              sp_buffer_append(env, &note, (uint64_t *)lot->pieces.data + 1, more_bytes);
    const spill_value *accumulator_deltas = lot->accumulator_deltas.data;
    for (size_t i = 0; ok && i < lot->accumulator_deltas.bytes / sizeof *accumulator_deltas; i++)
        ok = append(env, &note, accumulator_deltas[i].kind) &&
             append(env, &note, (uint64_t)accumulator_deltas[i].as.i64);
    ok = ok && write_chunk(lot, note.data, note.bytes, sequence);
    sp_buffer_free(env, &note);
    return ok;
}

static bool seal(sp_commit_group *lot, size_t partition, sp_sequence sequence, bool lasts)
{
    sp_env *env = lot->env;
    sp_journal *journal = lot->journal;
    const uint64_t *pieces = lot->pieces.data;
    sp_entry entry = {*pieces,
                      lasts ? journal->pieces : 0,
                      partition,
                      sequence,
                      .layout = journal->layout,
                      .choice = journal->choice,
                      .stamp = journal->stamp};
    if ((lasts && !(write_note(lot, &entry.note) &&
                    sp_writer_add_entry(lot->writer, &entry, sizeof entry))) ||
        !sp_writer_flush(lot->writer) ||
        !sp_journal_add(env, journal, &entry, pieces, lot->pieces.bytes / sizeof *pieces))
        return false;
    lot->pieces.bytes = lot->accumulator_deltas.bytes = 0;
    lot->start_seconds = sp_seconds();
    return !env->shared->tuning.commit_each_piece || sp_journal_commit(env, journal);
}

bool sp_commit_group_seal(sp_commit_group *lot, size_t partition, sp_sequence sequence)
{
    return seal(lot, partition, sequence, true);
}

bool sp_commit_group_seal_bytes(sp_commit_group *lot, const void *data, size_t bytes)
{
    sp_sequence sequence;
    /* Runs do not copy stored lists, and those that point to one are no use to another process. */
    return write_chunk(lot, data, bytes, &sequence) &&
           seal(lot, 0, sequence, !lot->env->packed_pointer);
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

bool sp_commit_group_load(sp_commit_group *lot, const sp_entry *entry)
{
    sp_buffer note = {0};
    lot->pieces.bytes = lot->accumulator_deltas.bytes = 0;
    bool ok = sp_commit_group_add(lot, entry->piece) &&
              sp_commit_group_read(lot->env, lot->journal->store, entry->note, &note);
    const uint64_t *words = note.data;
    size_t count = note.bytes / sizeof *words;
    size_t at = 1;
    for (; ok && at < count && at <= words[0]; at++)
        ok = sp_commit_group_add(lot, words[at]);
    for (size_t number = 0; ok && at + 1 < count; at += 2) {
        spill_value amount = {(spill_value_kind)words[at], {(int64_t)words[at + 1]}};
        ok = sp_accumulator_deltas_add(lot->env, &lot->accumulator_deltas, number++, amount);
    }
    sp_buffer_free(lot->env, &note);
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
