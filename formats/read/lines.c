/* formats/read/lines.c: LF, CRLF and a lone CR each end a line, and a UTF-8 byte-order mark is
 * dropped.
 *
 * A piece is a range of bytes from start to end. It owns the lines that begin after start and no
 * later than end, and a file's first piece also owns the first line. So a reader skips the line
 * that its piece starts in, and reads past the end to complete its last line.
 */
#include "formats/read/lines.h"

#include <assert.h>

#include "formats/read/buffer.h"
#include "formats/read/reject_log.h"
#include "formats/text/scan.h"
#include "formats/text/search.h"
#include "formats/text/utf8.h"

enum { OVERHANG_BYTES = 1 << 10, RARE_BYTES = 256, SAMPLE_LINES = 256 };

typedef struct line_stream {
    sp_stream stream;
    const sp_splits *splits;
    sp_split split;
    sp_text_reader reader;
    sp_reject_writer rejects;

    sp_read_buffer buffer;
    sp_line_splitter splitter;
    /* Text that a later filter requires, so that lines without it can be skipped. It is dropped if
     * it proves too common to save time. */
    spill_str required;
    bool skipping;
    bool done;

    size_t count;
    size_t given;
    sp_column column;
    sp_batch batch;
    spill_str lines[SP_BATCH_ROWS];
} line_stream;

/* Keeps the incomplete line, and reads more after it. */
static bool refill(line_stream *self)
{
    sp_env *env = self->stream.env;
    sp_read_buffer *buffer = &self->buffer;
    sp_read_buffer_drop(buffer, self->splitter.line_start);
    size_t kept = self->splitter.scanned = buffer->text.bytes;
    self->splitter.line_start = 0;
    size_t limit = env->shared->record_bytes_max;
    if (kept > limit)
        return sp_fail_too_long(env, self->split.input, buffer->offset, "the line is longer than");

    /* Never more than limit + 1 bytes are held, so a line that is complete is within the limit. */
    uint64_t at = buffer->offset + kept;
    size_t wanted = self->split.end - sp_min(at, self->split.end) + OVERHANG_BYTES + kept;
    size_t bytes = sp_min(sp_min(wanted, sp_usual_read_bytes(env)), limit + 1 - kept);
    return sp_read_buffer_fill(env, buffer, &self->reader, self->split.input, bytes, false);
}

static bool seek(sp_stream *stream, size_t piece)
{
    line_stream *self = (line_stream *)stream;
    self->split = sp_splits_find(self->splits, piece);
    sp_read_buffer_seek(&self->buffer, self->split.start);
    self->splitter.line_start = self->count = self->given = 0;
    self->skipping = self->split.start > 0;
    self->splitter.after_cr = self->done = false;
    if (!sp_reject_writer_begin(stream->env, &self->rejects, self->splits->rejects, piece) ||
        !sp_text_reader_begin(stream->env, &self->reader, &self->split) || !refill(self))
        return false;

    size_t mark_bytes = strlen(SP_BYTE_ORDER_MARK);
    while (!self->skipping && !self->buffer.at_end && self->buffer.text.bytes < mark_bytes &&
           memcmp(self->buffer.text.data, SP_BYTE_ORDER_MARK, self->buffer.text.bytes) == 0) {
        if (!refill(self))
            return false;
    }
    self->splitter.scanned = 0;
    if (!self->skipping &&
        sp_mark_bytes((spill_str){self->buffer.text.data, self->buffer.text.bytes}) > 0) {
        self->splitter.line_start = mark_bytes;
        self->split.end = sp_max(self->split.end, mark_bytes);
    }
    return true;
}

size_t sp_split_lines(sp_line_splitter *splitter, const sp_buffer *buffer, spill_str *lines,
                      size_t room)
{
    const char *text = buffer->data;
    size_t found = sp_scan_line_ends(text, &splitter->scanned, buffer->bytes, splitter->ends, room);
    size_t start = splitter->line_start;
    bool after_cr = splitter->after_cr;
    if (found > 0 && !after_cr &&
        memchr(text + start, '\r', splitter->ends[found - 1] + 1 - start) == NULL) {
        splitter->line_start = sp_scan_between(text, start, splitter->ends, found, lines);
        return found;
    }
    size_t count = 0;
    for (size_t i = 0; i < found; i++) {
        size_t end = splitter->ends[i];
        bool is_cr = text[end] == '\r';
        lines[count] = (spill_str){text + start, end - start};
        count += !(after_cr && !is_cr && end == start);
        after_cr = is_cr;
        start = end + 1;
    }
    splitter->line_start = start;
    splitter->after_cr = after_cr;
    return count;
}

void sp_drop_split_lines(sp_line_splitter *splitter, sp_buffer *text)
{
    assert(splitter->line_start <= text->bytes);
    text->bytes -= splitter->line_start;
    if (splitter->line_start > 0)
        memmove(text->data, (char *)text->data + splitter->line_start, text->bytes);
    splitter->line_start = 0;
    splitter->scanned = text->bytes;
}

static spill_str line_around(const char *text, size_t from, size_t within)
{
    const char *start = text + from;
    for (const char *end = "\n\r", *found; *end != '\0'; end++) {
        found = memrchr(start, *end, (size_t)(text + within - start));
        start = found != NULL ? found + 1 : start;
    }
    uint64_t ends;
    while ((ends = sp_scan_mask(text + within, '\n', '\r')) == 0)
        within += SP_SCAN_STEP;
    return (spill_str){start, (size_t)(text + within - start) + (size_t)__builtin_ctzll(ends)};
}

/* Finds only the lines that contain the required text. It searches for that first, and looks for
 * line ends only around each hit. */
static size_t pick_lines(line_stream *self)
{
    sp_line_splitter *splitter = &self->splitter;
    spill_str whole = {self->buffer.text.data, self->buffer.text.bytes};
    while (whole.len > splitter->scanned && whole.ptr[whole.len - 1] != '\n' &&
           whole.ptr[whole.len - 1] != '\r')
        whole.len--;
    bool has_lines = whole.len > splitter->scanned;
    splitter->scanned = self->buffer.text.bytes;
    if (!has_lines)
        return 0;
    size_t count = 0, from = splitter->line_start;
    for (size_t hit;
         count < SP_BATCH_ROWS && (hit = sp_find_bytes(whole, from, self->required)) != SIZE_MAX;) {
        spill_str line = self->lines[count++] = line_around(whole.ptr, from, hit);
        from = (size_t)(line.ptr - whole.ptr) + line.len + 1;
    }
    if (count == SP_BATCH_ROWS)
        whole.len = splitter->scanned = from;
    if (count > SAMPLE_LINES && count * RARE_BYTES > whole.len - splitter->line_start)
        self->required.len = 0;
    splitter->line_start = whole.len;
    splitter->after_cr = whole.ptr[whole.len - 1] == '\r';
    return count;
}

/* Finds the next lines. There may be none, though the piece has more. */
static bool advance(line_stream *self)
{
    self->count = self->given = 0;
    bool drained = self->splitter.scanned == self->buffer.text.bytes;
    if (drained && self->buffer.at_end) {
        size_t rest = self->buffer.text.bytes - self->splitter.line_start;
        self->lines[0] =
            (spill_str){(char *)self->buffer.text.data + self->splitter.line_start, rest};
        self->count = rest > 0;
        self->done = true;
    } else if (drained && !refill(self)) {
        return false;
    } else if (self->required.len > 0 && !self->skipping) {
        self->count = pick_lines(self);
    } else {
        size_t room = self->required.len > 0 ? SP_SCAN_STEP : SP_BATCH_ROWS;
        self->count = sp_split_lines(&self->splitter, &self->buffer.text, self->lines, room);
    }

    if (self->skipping && self->count == 0)
        self->splitter.line_start = self->splitter.scanned;
    self->given = self->skipping && self->count > 0;
    self->skipping &= self->count == 0;
    self->done |= self->buffer.offset + self->splitter.line_start > self->split.end;
    const char *text = self->buffer.text.data;
    while (self->count > self->given &&
           self->buffer.offset + (size_t)(self->lines[self->count - 1].ptr - text) >
               self->split.end)
        self->count--;
    return !self->done || sp_text_reader_finish(self->stream.env, &self->reader);
}

static uint64_t offset_of(const line_stream *self, spill_str line)
{
    return self->buffer.offset + (size_t)(line.ptr - (char *)self->buffer.text.data);
}

static const sp_batch *next(sp_stream *stream)
{
    line_stream *self = (line_stream *)stream;
    if (self->given == self->count && self->done) {
        sp_reject_writer_end(stream->env, &self->rejects, true);
        return NULL;
    }
    if (self->given == self->count && !advance(self))
        return NULL;
    self->column.strings = self->lines + self->given;
    self->batch.rows = sp_min(self->count - self->given, stream->env->sizes.batch_rows);
    self->given += self->batch.rows;
    sp_count(stream->env, SP_ROWS_IN, self->batch.rows);

    sp_reading *reading = &self->rejects.reading;
    if (!reading->has_text && self->batch.rows > 0)
        *reading = (sp_reading){offset_of(self, *self->column.strings), .has_text = true};
    reading->lines = reading->rows += self->batch.rows;
    return &self->batch;
}

static void locate(sp_stream *stream, size_t row)
{
    line_stream *self = (line_stream *)stream;
    spill_str text = self->column.strings[row];
    uint64_t line = self->rejects.reading.lines - self->batch.rows + row;
    sp_reject_or_locate(stream->env, &self->rejects, self->split.input,
                        (sp_reject){offset_of(self, text), line, .text = text});
}

static void require(sp_stream *stream, spill_str part)
{
    line_stream *self = (line_stream *)stream;
    /* Lines that are skipped could not be counted. */
    if (self->splits->rejects == NULL && part.len > 0 && memchr(part.ptr, '\n', part.len) == NULL &&
        memchr(part.ptr, '\r', part.len) == NULL)
        self->required = part;
}

static void release(sp_stream *stream)
{
    line_stream *self = (line_stream *)stream;
    sp_reject_writer_release(stream->env, &self->rejects);
    sp_text_reader_close(stream->env, &self->reader);
    sp_buffer_free(stream->env, &self->buffer.text);
}

sp_stream *sp_lines_stream(sp_env *env, const sp_splits *splits)
{
    static const sp_stream_methods methods = {seek, next, locate, release, .require = require};
    line_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->splits = splits;
    self->batch = (sp_batch){.type = &sp_type_string, .columns = &self->column};
    return &self->stream;
}
