#include "formats/read/boundary.h"

#include <time.h>

#include "formats/read/preamble.h"
#include "formats/rows/csv.h"

enum { NAP_NANOSECONDS = 50000, NAPS_MAX = 200, NAPS_FOR_SKIM_MAX = 100 * NAPS_MAX };

typedef struct line_start {
    uint64_t offset; /* 0 if it is unknown */
    bool is_boundary;
} line_start;

/* Finds the start of the first line after offset, if that is nearby. */
static line_start find_line(const sp_boundary_search *it, sp_text_reader *reader, uint64_t offset)
{
    const sp_dialect *dialect = &it->file.layout->dialect;
    char text[SP_PROOF_BYTES];
    size_t bytes;
    if (!sp_text_reader_read(it->env, reader, it->split.input, text, sizeof text, offset, &bytes))
        return (line_start){0};
    if (bytes == 0)
        return (line_start){SP_NO_MORE_ROWS, true};
    size_t at = 0;
    while (at < bytes && text[at] != '\n' && text[at] != '\r')
        at++;
    if (++at >= bytes || it->file.framing != SP_JSON_BY_LINES)
        return (line_start){0};
    if (dialect->format == SPILL_FORMAT_CSV)
        return (line_start){offset + at,
                            sp_csv_is_outside_quotes((spill_str){text + at, bytes - at}, dialect)};
    return (line_start){offset + at + (text[at - 1] == '\r' && text[at] == '\n'), true};
}

/* Clears an error in the data that was met while looking ahead. It will be met again in its proper
 * place, after the rows before it. Returns false for any other kind of error. */
static bool forget_bad_data(sp_env *env)
{
    if (env->error.status == SPILL_ERR_DATA)
        sp_error_take(env, NULL);
    return sp_ok(env);
}

static bool has_first_row(const sp_boundary_search *it, sp_split split)
{
    return split.start == 0 || split.start < it->file.rows_start;
}

/* Skims a piece and publishes where its rows end. Returns whether it found that out. */
static bool skim_piece(const sp_boundary_search *it, sp_text_reader *reader, size_t piece,
                       line_start from)
{
    sp_piece_bounds *bounds = &it->table->bounds[piece];
    /* An escaped line end is no boundary, although no quote shows that. */
    bool can_skim = from.is_boundary || (from.offset != 0 && it->file.layout->dialect.escape == 0);
    uint64_t next = can_skim ? it->skim(it->arg, reader, from.offset, from.is_boundary,
                                        sp_splits_find(&it->table->splits, piece).end)
                             : 0;
    if (next != 0)
        *(from.is_boundary ? &bounds[1].start : &bounds->next) = next;
    return forget_bad_data(it->env) && next != 0;
}

/* Returns this piece's first boundary if it follows from what is published. Otherwise returns 0,
 * and sets *missing to the nearest piece that has yet to be skimmed. */
static uint64_t published_start(const sp_boundary_search *it, size_t *missing)
{
    const sp_splits *splits = &it->table->splits;
    sp_piece_bounds *bounds = it->table->bounds;
    size_t piece = it->piece;
    uint64_t start;
    for (; (start = bounds[piece].start) == 0; piece--) {
        if (has_first_row(it, sp_splits_find(splits, piece))) {
            start = it->file.rows_start;
            break;
        }
        *missing = piece - 1;
        if (bounds[piece - 1].next == 0)
            return 0;
    }
    for (; piece < it->piece; piece++) {
        if (start <= sp_splits_find(splits, piece).end)
            start = bounds[piece].next;
        bounds[piece + 1].start = start;
    }
    return start;
}

/* Skims an earlier piece that nobody is reading. Returns whether that showed where its rows end. */
static bool skim_other(const sp_boundary_search *it, size_t piece)
{
    sp_piece_bounds *bounds = &it->table->bounds[piece];
    sp_split split = sp_splits_find(&it->table->splits, piece);
    sp_text_reader reader = {0};
    bounds->is_skimmed = true;
    line_start from = {has_first_row(it, split) ? it->file.rows_start : bounds->start, true};
    if (split.start > 0 && from.offset == 0)
        from = find_line(it, &reader, split.start);
    bool found = skim_piece(it, &reader, piece, from);
    bounds->is_skimmed = false;
    sp_text_reader_close(it->env, &reader);
    return found;
}

/* Skims to this piece's first boundary from the nearest known one. This is the oldest task, so no
 * earlier piece is left to publish a nearer one. */
static uint64_t catch_up(const sp_boundary_search *it)
{
    const sp_table_files *table = it->table;
    uint64_t from = table->bounds[it->piece].start;
    for (size_t piece = it->piece; from == 0 && sp_splits_find(&table->splits, piece).start > 0;)
        from = table->bounds[--piece].start;
    sp_text_reader reader = {0};
    uint64_t start =
        it->skim(it->arg, &reader, sp_max(from, it->file.rows_start), true, it->split.start);
    sp_text_reader_close(it->env, &reader);
    return start;
}

/* A reader can only block safely until it is the oldest task, and that comes long after the
 * boundary is usually published. So it polls for a while first. */
static uint64_t await_start(const sp_boundary_search *it)
{
    sp_env *env = it->env;
    /* Only a plain file is cheap to read anywhere. */
    bool skims_others = !it->split.input->is_decoded && !it->split.input->is_stream;
    for (int naps = 0; it->table->has_several_readers && sp_keep_going(env);) {
        size_t missing = 0;
        uint64_t start = published_start(it, &missing);
        if (start != 0)
            return start;
        bool is_coming = it->table->bounds[missing].is_skimmed;
        if (skims_others && !is_coming && naps > 0)
            skims_others = skim_other(it, missing);
        else if (naps++ < (is_coming ? NAPS_FOR_SKIM_MAX : NAPS_MAX))
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        else
            break;
    }
    return sp_ok(env) && (env->wait_until_oldest == NULL || env->wait_until_oldest(env))
               ? catch_up(it)
               : 0;
}

static uint64_t find_start(const sp_boundary_search *it, bool looks_ahead)
{
    if (has_first_row(it, it->split))
        return it->file.rows_start;
    sp_text_reader_keep_from(it->env, it->reader, it->split.start);
    line_start line = {published_start(it, &(size_t){0}), true};
    if (line.offset == 0)
        line = find_line(it, it->reader, it->split.start);
    if (line.is_boundary)
        return line.offset;
    if (looks_ahead && it->table->bounds[it->piece].next == 0 && sp_ok(it->env))
        skim_piece(it, it->reader, it->piece, line);
    return sp_ok(it->env) ? await_start(it) : 0;
}

/* Publishes the next piece's first boundary. It skims for that unless it is known. */
static void look_ahead(const sp_boundary_search *it, uint64_t start)
{
    sp_piece_bounds *bounds = &it->table->bounds[it->piece];
    uint64_t next = start > it->split.end ? start : bounds->next;
    if (next != 0) {
        bounds[1].start = next;
    } else if (bounds[1].start == 0) {
        sp_text_reader_keep_from(it->env, it->reader, start);
        skim_piece(it, it->reader, it->piece, (line_start){start, true});
    }
}

static bool is_last_of_input(const sp_splits *splits, size_t piece)
{
    return piece + 1 == splits->pieces ||
           sp_splits_find(splits, piece + 1).input != sp_splits_find(splits, piece).input;
}

uint64_t sp_boundary_find(const sp_boundary_search *it)
{
    const sp_table_files *table = it->table;
    sp_piece_bounds *bounds = &table->bounds[it->piece];
    if (!table->has_several_readers || is_last_of_input(&table->splits, it->piece) ||
        bounds[1].start != 0)
        return find_start(it, false);

    bounds->is_skimmed = true;
    /* The end is looked at first, so that the piece itself is then read in one sweep. */
    line_start next = find_line(it, it->reader, it->split.end);
    if (next.is_boundary)
        bounds->next = next.offset;
    uint64_t start = forget_bad_data(it->env) ? find_start(it, true) : 0;
    if (sp_ok(it->env))
        look_ahead(it, start);
    bounds->is_skimmed = false;
    return start;
}

void sp_boundary_publish(const sp_table_files *table, size_t piece, uint64_t next)
{
    if (!is_last_of_input(&table->splits, piece))
        table->bounds[piece + 1].start = next;
}
