/* cli/disk/round_trips.c: writes text in the engine's blocks, and reads it back from a cold cache.
 *
 * The text is written in pieces that double in size until the time is up, so that however slow the
 * disk is, the wait for the last piece is in proportion. A checkpoint syncs and commits each piece.
 */
#include "cli/disk/round_trips.h"

#include <stdio.h>

#include "cli/disk/folder.h"
#include "storage/catalogue.h"
#include "storage/reader.h"
#include "storage/writer.h"

enum { TEXT_BYTES = 1 << 20, PIECES_MAX = 32 };

typedef struct round_trip_run {
    sp_env *env;
    const char *text; /* written over and over */
    sp_store *store;
    sp_sequence pieces[PIECES_MAX];
    size_t count;
    round_trip *out;
} round_trip_run;

/* Lines that lz4 shrinks about as much as it does URLs and logs. */
static char *make_text(sp_env *env)
{
    static const char *const words[] = {"news",    "products", "search", "articles",
                                        "account", "images",   "video",  "help"};
    char *text = sp_alloc(env, TEXT_BYTES);
    for (size_t at = 0; text != NULL && at < TEXT_BYTES;) {
        uint64_t bits = scramble(at);
        at += (size_t)snprintf(text + at, TEXT_BYTES - at, "https://www.site%u.com/%s/%s?id=%x\n",
                               (unsigned)(bits % 4096), words[bits >> 12 & 7],
                               words[bits >> 15 & 7], (unsigned)(bits >> 32));
    }
    return text;
}

/* Block sizes are powers of two, so none straddles the text's end. */
static spill_str block_at(const round_trip_run *it, uint64_t position)
{
    return (spill_str){it->text + position % TEXT_BYTES, it->env->shared->block_bytes};
}

static bool write_piece(round_trip_run *it, sp_writer *writer, uint64_t bytes)
{
    sp_sequence_builder trial = {0};
    bool ok = true;
    while (ok && trial.bytes < bytes) {
        spill_str block = block_at(it, trial.bytes);
        ok = sp_writer_add(writer, &trial, block.ptr, block.len, 0);
    }
    sp_entry entry = {.piece = it->count, .pieces = PIECES_MAX};
    ok = ok && sp_writer_finish(writer, &trial, &entry.sequence);
    sp_sequence_builder_free(it->env, &trial);
    it->pieces[it->count++] = entry.sequence;
    if (!ok || it->store->scratch != NULL)
        return ok;
    return sp_writer_add_entry(writer, &entry, sizeof entry) && sp_writer_sync(writer) &&
           sp_catalogue_commit(it->env, it->store, &entry, 1);
}

/* Scratch files are direct, unless the file system cannot do that. */
static bool evict_store(round_trip_run *it)
{
    if (it->store->scratch == NULL)
        return evict_files(it->env, it->store->folder);
    const sp_file *file = sp_scratch_file(it->store->scratch, it->pieces[0].root.file);
    return file->direct || evict(it->env, file);
}

static bool write_out(round_trip_run *it, uint64_t bytes_max, double seconds)
{
    sp_env *env = it->env;
    uint64_t spilled_before = env->counters[SP_BYTES_SPILLED];
    stopwatch watch = start_watch();
    sp_writer *writer = sp_writer_open(env, it->store);
    uint64_t done = 0;
    bool ok = writer != NULL;
    while (ok && done < bytes_max && it->count < PIECES_MAX &&
           (done == 0 || sp_seconds() < watch.start_seconds + seconds * 2 / 3)) {
        uint64_t bytes = sp_min(sp_max(done, 4 * SPILL_MIB), bytes_max - done);
        ok = write_piece(it, writer, bytes);
        done += bytes;
    }
    ok = ok && sp_writer_flush(writer);
    sp_writer_free(writer);
    /* A spill's time includes writing back what it left in the page cache. A checkpoint has synced
     * its data already. */
    it->out->write = stop_watch(watch, done, 0);
    ok = ok && evict_store(it);
    if (it->store->scratch != NULL)
        it->out->write = stop_watch(watch, done, 0);
    it->out->stored_bytes = env->counters[SP_BYTES_SPILLED] - spilled_before;
    return ok;
}

static bool note_piece(sp_env *env, void *arg, const sp_entry *entry)
{
    (void)env;
    round_trip_run *it = arg;
    if (it->count < PIECES_MAX)
        it->pieces[it->count++] = entry->sequence;
    return true;
}

static bool read_back(round_trip_run *it, const char *folder)
{
    sp_env *env = it->env;
    stopwatch watch = start_watch();
    if (it->store->scratch == NULL) {
        it->count = 0;
        if (!sp_catalogue_read(env, it->store, note_piece, it))
            return false;
    }
    sp_reader *reader = sp_reader_open(env);
    if (reader == NULL)
        return false;
    sp_reader_start(reader, it->store, it->pieces, it->count);
    uint64_t done = 0;
    for (spill_str chunk; sp_reader_next(reader, &chunk); done += chunk.len) {
        spill_str block = block_at(it, done);
        if (chunk.len != block.len || memcmp(chunk.ptr, block.ptr, block.len) != 0)
            break;
    }
    sp_reader_free(reader);
    it->out->read = stop_watch(watch, done, it->out->stored_bytes);
    return done == it->out->write.bytes ||
           sp_fail(env, SPILL_ERR_DAMAGED,
                   "blocks in %s did not come back as they were written; do not trust this disk",
                   folder);
}

bool measure_round_trips(benchmark *it, disk_test test)
{
    sp_env *env = it->env;
    char *text = make_text(env);
    bool ok = text != NULL;
    for (size_t lz4 = 0; ok && lz4 < 2; lz4++) {
        env->shared->lz4 = lz4 ? SPILL_LZ4_ALWAYS : SPILL_LZ4_NEVER;
        double seconds = start_figure(it, test);
        round_trip_run one = {env, text,
                              test == TEST_SPILL ? sp_store_temporary(env, it->scratch)
                                                 : sp_store_durable(env, it->named_folder),
                              .out = &it->found->round_trips[test - TEST_SPILL][lz4]};
        ok = one.store != NULL && write_out(&one, it->found->file_bytes, seconds / 2) &&
             read_back(&one, it->found->plan.folder) &&
             (test == TEST_SPILL || remove_files(env, it->named_folder));
        sp_store_release(env, one.store);
    }
    sp_free(env, text);
    return ok;
}
