/* formats/read/lines.c: LF, CRLF and a lone CR end a line, and a UTF-8 byte-order mark is dropped.
 *
 * A piece from start to end has the lines that begin after start and not after end; the first
 * piece has the first line too. So it skips what it starts in, and reads on past its end.
 */
#include "formats/read/lines.h"

#include "formats/files/source.h"
#include "formats/text/scan.h"
#include "formats/text/search.h"
#include "formats/text/utf8.h"

enum { READ_BYTES_MAX = 128 << 10, OVERHANG_BYTES = 1 << 10, RARE_BYTES = 256, SAMPLE_LINES = 256 };

typedef struct line_stream {
    sp_stream stream;
    const sp_splits *splits;
    sp_split split;
    sp_source source;

    sp_buffer text;
    uint64_t offset; /* of text, in the input */
    sp_line_cutter cutter;
    spill_str required; /* of a line, for as long as few have it */
    bool skipping;
    bool at_end; /* of the input */
    bool done;

    size_t count;
    size_t given;
    sp_column column;
    sp_batch batch;
    spill_str lines[SP_BATCH_ROWS];
} line_stream;

static bool too_long(line_stream *self, size_t line_start)
{
    sp_env *env = self->stream.env;
    return sp_fail_at(env, self->split.input, self->offset + line_start,
                      "the line is longer than the limit of %s, which is 1/16 of the memory budget "
                      "and at most 1 GiB",
                      sp_format_size(env->shared->record_bytes_max).text);
}

/* Keeps the incomplete line, and reads more after it. */
static bool refill(line_stream *self)
{
    sp_env *env = self->stream.env;
    sp_buffer *text = &self->text;
    size_t kept = text->bytes - self->cutter.line_start;
    size_t limit = env->shared->record_bytes_max;
    if (kept > limit)
        return too_long(self, self->cutter.line_start);
    self->offset += self->cutter.line_start;
    sp_drop_cut_lines(&self->cutter, text);

    /* Never more than limit + 1 bytes are held, so a line that is complete is within the limit. */
    uint64_t at = self->offset + kept;
    size_t wanted = self->split.end - sp_min(at, self->split.end) + OVERHANG_BYTES + kept;
    size_t bytes = sp_min(sp_min(wanted, sp_min(2 * env->shared->block_bytes, READ_BYTES_MAX)),
                          limit + 1 - kept);
    if (!sp_buffer_reserve(env, text, kept + bytes) ||
        !sp_source_read_some(env, &self->source, self->split.input, (char *)text->data + kept,
                             bytes, at, &bytes))
        return false;
    text->bytes += bytes;
    self->at_end = bytes == 0;
    return true;
}

static bool seek(sp_stream *stream, size_t piece)
{
    line_stream *self = (line_stream *)stream;
    self->split = sp_splits_find(self->splits, piece);
    self->offset = self->split.start;
    self->text.bytes = self->cutter.line_start = self->count = self->given = 0;
    self->skipping = self->split.start > 0;
    self->cutter.after_cr = self->done = false;
    if (!sp_source_begin(stream->env, &self->source, &self->split) || !refill(self))
        return false;

    size_t mark_bytes = strlen(SP_BYTE_ORDER_MARK);
    while (!self->skipping && !self->at_end && self->text.bytes < mark_bytes &&
           memcmp(self->text.data, SP_BYTE_ORDER_MARK, self->text.bytes) == 0) {
        if (!refill(self))
            return false;
    }
    self->cutter.scanned = 0;
    if (!self->skipping && sp_mark_bytes((spill_str){self->text.data, self->text.bytes}) > 0) {
        self->cutter.line_start = mark_bytes;
        self->split.end = sp_max(self->split.end, mark_bytes);
    }
    return true;
}

size_t sp_cut_lines(sp_line_cutter *cutter, const sp_buffer *buffer, spill_str *lines, size_t room)
{
    const char *text = buffer->data;
    size_t found = sp_scan_line_ends(text, &cutter->scanned, buffer->bytes, cutter->ends, room);
    size_t start = cutter->line_start;
    bool after_cr = cutter->after_cr;
    if (found > 0 && !after_cr &&
        memchr(text + start, '\r', cutter->ends[found - 1] + 1 - start) == NULL) {
        cutter->line_start = sp_scan_between(text, start, cutter->ends, found, lines);
        return found;
    }
    size_t count = 0;
    for (size_t i = 0; i < found; i++) {
        size_t end = cutter->ends[i];
        bool is_cr = text[end] == '\r';
        lines[count] = (spill_str){text + start, end - start};
        count += !(after_cr && !is_cr && end == start);
        after_cr = is_cr;
        start = end + 1;
    }
    cutter->line_start = start;
    cutter->after_cr = after_cr;
    return count;
}

void sp_drop_cut_lines(sp_line_cutter *cutter, sp_buffer *text)
{
    text->bytes -= cutter->line_start;
    if (cutter->line_start > 0)
        memmove(text->data, (char *)text->data + cutter->line_start, text->bytes);
    cutter->line_start = 0;
    cutter->scanned = text->bytes;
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

/* As sp_cut_lines, but it looks for line ends only round what is required. */
static size_t pick_lines(line_stream *self)
{
    sp_line_cutter *cutter = &self->cutter;
    spill_str whole = {self->text.data, self->text.bytes};
    while (whole.len > cutter->scanned && whole.ptr[whole.len - 1] != '\n' &&
           whole.ptr[whole.len - 1] != '\r')
        whole.len--;
    bool has_lines = whole.len > cutter->scanned;
    cutter->scanned = self->text.bytes;
    if (!has_lines)
        return 0;
    size_t count = 0, from = cutter->line_start;
    for (size_t hit;
         count < SP_BATCH_ROWS && (hit = sp_find_bytes(whole, from, self->required)) != SIZE_MAX;) {
        spill_str line = self->lines[count++] = line_around(whole.ptr, from, hit);
        from = (size_t)(line.ptr - whole.ptr) + line.len + 1;
    }
    if (count == SP_BATCH_ROWS)
        whole.len = cutter->scanned = from;
    if (count > SAMPLE_LINES && count * RARE_BYTES > whole.len - cutter->line_start)
        self->required.len = 0;
    cutter->line_start = whole.len;
    cutter->after_cr = whole.ptr[whole.len - 1] == '\r';
    return count;
}

/* Finds the next lines. There may be none, though the piece has more. */
static bool advance(line_stream *self)
{
    self->count = self->given = 0;
    bool drained = self->cutter.scanned == self->text.bytes;
    if (drained && self->at_end) {
        size_t rest = self->text.bytes - self->cutter.line_start;
        self->lines[0] = (spill_str){(char *)self->text.data + self->cutter.line_start, rest};
        self->count = rest > 0;
        self->done = true;
    } else if (drained && !refill(self)) {
        return false;
    } else if (self->required.len > 0 && !self->skipping) {
        self->count = pick_lines(self);
    } else {
        size_t room = self->required.len > 0 ? SP_SCAN_STEP : SP_BATCH_ROWS;
        self->count = sp_cut_lines(&self->cutter, &self->text, self->lines, room);
    }

    if (self->skipping && self->count == 0)
        self->cutter.line_start = self->cutter.scanned;
    self->given = self->skipping && self->count > 0;
    self->skipping &= self->count == 0;
    self->done |= self->offset + self->cutter.line_start > self->split.end;
    const char *text = self->text.data;
    while (self->count > self->given &&
           self->offset + (size_t)(self->lines[self->count - 1].ptr - text) > self->split.end)
        self->count--;
    return !self->done || sp_source_finish(self->stream.env, &self->source);
}

static const sp_batch *next(sp_stream *stream)
{
    line_stream *self = (line_stream *)stream;
    if (self->given == self->count && (self->done || !advance(self)))
        return NULL;
    self->column.strings = self->lines + self->given;
    self->batch.rows = sp_min(self->count - self->given, stream->env->sizes.batch_rows);
    self->given += self->batch.rows;
    sp_count(stream->env, SP_ROWS_IN, self->batch.rows);
    return &self->batch;
}

static void locate(sp_stream *stream, size_t row)
{
    line_stream *self = (line_stream *)stream;
    size_t start = (size_t)(self->column.strings[row].ptr - (char *)self->text.data);
    sp_source_locate(stream->env, self->split.input, self->offset + start);
}

static void require(sp_stream *stream, spill_str part)
{
    if (part.len > 0 && memchr(part.ptr, '\n', part.len) == NULL &&
        memchr(part.ptr, '\r', part.len) == NULL)
        ((line_stream *)stream)->required = part;
}

static void release(sp_stream *stream)
{
    line_stream *self = (line_stream *)stream;
    sp_source_close(stream->env, &self->source);
    sp_buffer_free(stream->env, &self->text);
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
