/* formats/read/table_stream.c: a piece from start to end has the rows whose boundary is after start
 * and not after end. The first piece has the first row too.
 *
 * A line end may be within quotes, so a piece never guesses where its first row is. Mostly the text
 * there proves it. Otherwise it goes by the piece before, which skims itself for that purpose
 * before it does its work. If that piece is not being read, it skims from the nearest known
 * boundary.
 */
#include <time.h>

#include "formats/read/preamble.h"
#include "formats/read/table.h"
#include "formats/rows/csv.h"
#include "formats/rows/json.h"
#include "formats/rows/picker.h"

enum { READ_BYTES_MAX = 128 << 10, PROOF_BYTES = 4 << 10, NAPS_MAX = 200, NAP_NANOSECONDS = 50000 };

typedef struct row_stream {
    sp_stream stream;
    sp_table_files *table;
    size_t piece;
    sp_split split;
    const sp_layout *layout;
    sp_source source;

    /* The part of the text from `used` on is the input's from `offset` on. */
    sp_buffer text;
    size_t used;
    uint64_t offset;
    bool at_end;
    uint64_t cut_offset;
    sp_cutting cut;

    bool done;
    size_t given;
    sp_column columns[2];
    sp_batch batch;
    int64_t ids[SP_BATCH_ROWS];
} row_stream;

static bool is_csv(const row_stream *self)
{
    return self->layout->dialect.format == SPILL_FORMAT_CSV;
}

static void move_to(row_stream *self, uint64_t offset)
{
    self->offset = offset;
    self->used = self->text.bytes = self->cut.count = self->given = 0;
    self->at_end = false;
}

static bool too_long(row_stream *self, uint64_t offset, const char *what)
{
    sp_env *env = self->stream.env;
    return sp_fail_at(env, self->split.input, offset,
                      "%s the limit of %s, which is 1/16 of the memory budget and at most 1 GiB",
                      what, sp_format_size(env->shared->record_bytes_max).text);
}

static bool give_up(row_stream *self)
{
    sp_cutting *cut = &self->cut;
    sp_cut_aim(cut, cut->text, cut->bytes, true);
    if (is_csv(self) && sp_csv_cut(self->stream.env, cut, &self->layout->dialect) &&
        cut->fault != NULL)
        return too_long(self, self->offset + cut->fault_at,
                        "a quote opens here, and is not closed within");
    return too_long(self, self->offset, "the row is longer than");
}

/* Keeps the incomplete row, and reads more after it. */
static bool refill(row_stream *self, sp_source *source, uint64_t end)
{
    sp_env *env = self->stream.env;
    sp_buffer *text = &self->text;
    size_t kept = text->bytes - self->used;
    size_t most = env->shared->record_bytes_max + sizeof "\r\n";
    if (kept >= most)
        return give_up(self);
    if (self->used > 0)
        memmove(text->data, (char *)text->data + self->used, kept);
    self->used = 0;
    text->bytes = kept;

    /* A long row is cut again after each read, so those double. */
    uint64_t at = self->offset + kept;
    size_t usual = sp_min(2 * env->shared->block_bytes, READ_BYTES_MAX);
    size_t bytes =
        sp_min(sp_max(sp_min(end - sp_min(at, end) + PROOF_BYTES, usual), kept), most - kept);
    size_t got;
    if (!sp_buffer_reserve(env, text, kept + bytes) ||
        !(kept > usual ? sp_source_read : sp_source_read_some)(
            env, source, self->split.input, (char *)text->data + kept, bytes, at, &got))
        return false;
    text->bytes += got;
    self->at_end = got == 0;
    return true;
}

static bool cut_rows(row_stream *self, bool skims)
{
    sp_env *env = self->stream.env;
    sp_cutting *cut = &self->cut;
    spill_format format = self->layout->dialect.format;
    if (format == SPILL_FORMAT_JSON) {
        sp_json_cut_elements(cut);
        return skims || sp_json_parse_elements(env, cut);
    }
    if (format != SPILL_FORMAT_CSV) {
        sp_cut_at_line_ends(cut);
        return skims || format == SPILL_FORMAT_LINES || sp_json_parse(env, cut);
    }
    size_t bytes = sp_min(cut->bytes, cut->last_start);
    const char *last =
        skims && memchr(cut->text, '"', bytes) == NULL ? memrchr(cut->text, '\n', bytes) : NULL;
    if (last != NULL)
        cut->used = (size_t)(last + 1 - cut->text);
    return last != NULL || sp_csv_cut(env, cut, &self->layout->dialect);
}

/* Moves past some rows, maybe none, that start no later than end. */
static bool advance(row_stream *self, sp_source *source, uint64_t end, bool skims)
{
    sp_cutting *cut = &self->cut;
    cut->count = self->given = 0;
    size_t bytes = self->text.bytes - self->used;
    if (bytes == 0 && !self->at_end)
        return refill(self, source, end);
    sp_cut_aim(cut, (char *)self->text.data + self->used, bytes, self->at_end);
    cut->last_start = end - self->offset;
    self->cut_offset = self->offset;
    if (!cut_rows(self, skims))
        return false;
    if (cut->used == 0 && cut->fault != NULL)
        return sp_fail_at(self->stream.env, self->split.input, self->offset + cut->fault_at, "%s",
                          cut->fault);
    if (cut->used == 0 && !self->at_end)
        return refill(self, source, end);
    self->used += cut->used;
    self->offset = cut->used == 0 || cut->used > bytes ? SP_NO_MORE_ROWS : self->offset + cut->used;
    return true;
}

/* The first boundary after end, from an earlier one; or 0. */
static uint64_t skim(row_stream *self, sp_source *source, uint64_t from, uint64_t end)
{
    sp_env *env = self->stream.env;
    uint64_t read_bytes = env->counters[SP_BYTES_READ];
    for (move_to(self, from); self->offset <= end;) {
        if (!sp_keep_going(env) || !advance(self, source, end, true))
            return 0;
        /* These bytes count when their rows are read. */
        env->counters[SP_BYTES_READ] = read_bytes;
    }
    return self->offset;
}

/* The first boundary after offset, if the text there shows it; or 0. */
static uint64_t prove(row_stream *self, uint64_t offset)
{
    const sp_dialect *dialect = &self->layout->dialect;
    char text[PROOF_BYTES];
    size_t bytes;
    if (!sp_source_read(self->stream.env, &self->source, self->split.input, text, sizeof text,
                        offset, &bytes))
        return 0;
    if (bytes == 0)
        return SP_NO_MORE_ROWS;
    size_t at = 0;
    while (at < bytes && text[at] != '\n' && text[at] != '\r')
        at++;
    if (++at >= bytes || dialect->format == SPILL_FORMAT_JSON)
        return 0;
    if (is_csv(self))
        return sp_csv_is_outside_quotes((spill_str){text + at, bytes - at}, dialect) ? offset + at
                                                                                     : 0;
    return offset + at + (text[at - 1] == '\r' && text[at] == '\n');
}

/* The pieces before had the turn, so this one's start is as well known as it will be. */
static uint64_t catch_up(row_stream *self, uint64_t rows_start)
{
    const sp_table_files *table = self->table;
    uint64_t from = table->starts[self->piece];
    for (size_t piece = self->piece; from == 0 && sp_splits_find(&table->splits, piece).start > 0;)
        from = table->starts[--piece];
    sp_source source = {0};
    uint64_t start = skim(self, &source, sp_max(from, rows_start), self->split.start);
    sp_source_close(self->stream.env, &source);
    return start;
}

static uint64_t find_start(row_stream *self, uint64_t rows_start)
{
    sp_env *env = self->stream.env;
    _Atomic uint64_t *known = &self->table->starts[self->piece];
    sp_source_keep_from(env, &self->source, self->split.start);
    uint64_t start = *known != 0 ? *known : prove(self, self->split.start);
    /* Only the turn can be waited for without fear of a deadlock, but it comes much later. */
    for (int naps = self->table->has_several_readers ? NAPS_MAX : 0;
         start == 0 && naps > 0 && sp_keep_going(env); naps--) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        start = *known;
    }
    if (start == 0 && sp_ok(env) && (env->wait_until_oldest == NULL || env->wait_until_oldest(env)))
        start = catch_up(self, rows_start);
    return start;
}

/* Where to say at which boundary the next piece starts, if it is of the same input. */
static _Atomic uint64_t *next_start(const row_stream *self)
{
    const sp_splits *splits = &self->table->splits;
    size_t next = self->piece + 1;
    return next < splits->pieces && sp_splits_find(splits, next).input == self->split.input
               ? &self->table->starts[next]
               : NULL;
}

/* Such an error will come again, after the rows before it. False if there is another kind. */
static bool forget_bad_data(sp_env *env)
{
    if (env->error.status == SPILL_ERR_DATA)
        sp_error_take(env, NULL);
    return sp_ok(env);
}

static bool look_ahead(row_stream *self, _Atomic uint64_t *known, uint64_t start, uint64_t proven)
{
    sp_env *env = self->stream.env;
    uint64_t next = start > self->split.end ? start : proven;
    if (next == 0 && sp_ok(env)) {
        sp_source_keep_from(env, &self->source, start);
        next = skim(self, &self->source, start, self->split.end);
    }
    if (next != 0)
        *known = next;
    return forget_bad_data(env);
}

static bool seek(sp_stream *stream, size_t piece)
{
    row_stream *self = (row_stream *)stream;
    const sp_table_files *table = self->table;
    self->piece = piece;
    self->split = sp_splits_find(&table->splits, piece);
    sp_table_file file = table->files[self->split.input - table->splits.inputs];
    for (size_t i = 0; self->layout != file.layout && i < SP_BATCH_ROWS; i++)
        self->ids[i] = file.layout->id;
    self->layout = file.layout;
    self->done = false;
    if (!sp_source_begin(stream->env, &self->source, &self->split))
        return false;
    /* The end is looked at first, so that the piece itself is then read in one sweep. */
    _Atomic uint64_t *next = next_start(self);
    bool is_awaited = next != NULL && *next == 0 && table->has_several_readers;
    uint64_t proven = is_awaited ? prove(self, self->split.end) : 0;
    if (!forget_bad_data(stream->env))
        return false;
    bool is_first = self->split.start == 0 || self->split.start < file.rows_start;
    uint64_t start = is_first ? file.rows_start : find_start(self, file.rows_start);
    if (!sp_ok(stream->env) || (is_awaited && !look_ahead(self, next, start, proven)))
        return false;
    sp_source_keep_no_more(&self->source);
    move_to(self, start);
    return true;
}

static uint64_t offset_of(const row_stream *self, spill_str row)
{
    return self->cut_offset + (uint64_t)(row.ptr - self->cut.text);
}

static void note(const row_stream *self, sp_oddity *oddity, spill_str row)
{
    if (!oddity->found && !atomic_exchange(&oddity->found, true)) {
        oddity->input = self->split.input;
        oddity->offset = offset_of(self, row);
    }
}

/* A spreadsheet writes an empty row as its separators. */
static bool is_blank(const row_stream *self, spill_str row, sp_parts parts)
{
    char separator = self->layout->dialect.separator;
    for (size_t i = 0; i < row.len; i++) {
        if (row.ptr[i] != separator && row.ptr[i] != ' ' && row.ptr[i] != '\t')
            return false;
    }
    if (parts.count > 1)
        note(self, &self->table->separators_only, row);
    return true;
}

static bool refuse_row(row_stream *self, spill_str row, sp_parts parts)
{
    if (row.len > self->stream.env->shared->record_bytes_max)
        return too_long(self, offset_of(self, row), "the row is longer than");
    return sp_fail_at(self->stream.env, self->split.input, offset_of(self, row),
                      "the row has %u fields, and the header %zu; put quotes round a value that "
                      "holds the separator, or name another with --sep, or pass over a title with "
                      "--skip",
                      (unsigned)parts.count, self->layout->header.width);
}

/* Drops the blank rows, and all from the first that is wrong. */
static bool vet(row_stream *self)
{
    sp_cutting *cut = &self->cut;
    const spill_header *header = &self->layout->header;
    const size_t limit = self->stream.env->shared->record_bytes_max;
    const size_t width = header->names != NULL ? header->width : SIZE_MAX;
    const bool drops_blanks = header->names != NULL && header->width > 1;
    const char separator = header->separator;
    size_t count = header->names != NULL || cut->used > limit ? cut->count : 0;
    size_t dropped = 0;
    for (size_t i = 0; i < count; i++) {
        spill_str row = cut->rows[i];
        if (SP_RARELY(((*row.ptr == separator) | ((unsigned char)*row.ptr <= ' ')) &
                      drops_blanks) &&
            is_blank(self, row, cut->parts[i])) {
            dropped++;
            continue;
        }
        if (SP_RARELY(cut->parts[i].count > width || row.len > limit)) {
            if (row.len > limit || !self->table->allows_long_rows) {
                cut->count = i - dropped;
                self->done = !refuse_row(self, row, cut->parts[i]);
                return sp_stream_defer_error(&self->stream);
            }
            note(self, &self->table->long_row, row);
        }
        if (SP_RARELY(dropped > 0)) {
            cut->rows[i - dropped] = row;
            cut->parts[i - dropped] = cut->parts[i];
        }
    }
    cut->count -= dropped;
    return true;
}

static bool finish(row_stream *self)
{
    _Atomic uint64_t *known = next_start(self);
    if (known != NULL)
        *known = self->offset;
    self->done = true;
    return sp_source_finish(self->stream.env, &self->source);
}

static const sp_batch *next(sp_stream *stream)
{
    row_stream *self = (row_stream *)stream;
    sp_cutting *cut = &self->cut;
    while (self->given == cut->count) {
        if (self->done || !sp_keep_going(stream->env) ||
            !(self->offset > self->split.end
                  ? finish(self)
                  : advance(self, &self->source, self->split.end, false) && vet(self)))
            return NULL;
    }
    self->columns[0].strings = cut->rows + self->given;
    self->batch.rows = sp_min(cut->count - self->given, stream->env->sizes.batch_rows);
    self->given += self->batch.rows;
    sp_count(stream->env, SP_ROWS_IN, self->batch.rows);
    return &self->batch;
}

static void locate(sp_stream *stream, size_t row)
{
    row_stream *self = (row_stream *)stream;
    sp_source_locate(stream->env, self->split.input,
                     offset_of(self, self->columns[0].strings[row]));
}

static void release(sp_stream *stream)
{
    row_stream *self = (row_stream *)stream;
    sp_source_close(stream->env, &self->source);
    sp_cut_release(stream->env, &self->cut);
    sp_buffer_free(stream->env, &self->text);
}

sp_stream *sp_table_files_stream(sp_env *env, sp_table_files *table)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release};
    row_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->table = table;
    self->columns[1].longs = self->ids;
    self->batch = (sp_batch){.type = &sp_type_row, .columns = self->columns, .parsed = &self->cut};
    return &self->stream;
}
