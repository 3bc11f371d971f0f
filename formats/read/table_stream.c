/* formats/read/table_stream.c: reads the rows of one piece of a table's file. */
#include "formats/read/boundary.h"
#include "formats/read/fit.h"
#include "formats/read/open_quote.h"
#include "formats/read/preamble.h"
#include "formats/read/reject_log.h"
#include "formats/read/table.h"
#include "formats/rows/csv.h"
#include "formats/rows/json.h"
#include "formats/rows/picker.h"
#include "formats/text/scan.h"

typedef struct row_stream {
    sp_stream stream;
    sp_table_files *table;
    size_t piece;
    sp_split split;
    const sp_layout *layout;
    sp_json_framing framing;
    sp_fit_rules rules;
    sp_text_reader reader;

    sp_read_buffer buffer;
    size_t used;     /* how much of the buffer has been parsed */
    uint64_t offset; /* of the next boundary in the input's text, or SP_NO_MORE_ROWS */
    sp_row_parser parser;

    sp_reject_writer rejects;
    uint64_t counted; /* the offset up to which the lines of its reading have been counted */

    bool done;
    size_t given;   /* how many of the parser's rows have been given out or passed over */
    size_t fitting; /* the rows from there up to this have been checked, and fit */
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
    self->used = self->parser.count = self->given = self->fitting = 0;
    sp_read_buffer_seek(&self->buffer, offset);
}

static uint64_t offset_of(const row_stream *self, spill_str row)
{
    return self->buffer.offset + (uint64_t)(row.ptr - (char *)self->buffer.text.data);
}

/* Counts on to an offset in the buffer, and returns how many line ends the piece has before it. */
static uint64_t count_lines(row_stream *self, uint64_t offset)
{
    sp_reading *reading = &self->rejects.reading;
    if (self->rejects.source == NULL || self->buffer.text.bytes == 0)
        return 0;
    spill_str text = {(char *)self->buffer.text.data + (self->counted - self->buffer.offset),
                      offset - self->counted};
    if (!reading->has_text) {
        reading->has_text = true;
        reading->start = self->counted;
        reading->starts_with_lf = *text.ptr == '\n';
    }
    self->counted = offset;
    return reading->lines += sp_scan_count_lines(text, &reading->ends_with_cr);
}

static void count_used_lines(row_stream *self)
{
    count_lines(self, self->buffer.offset + sp_min(self->used, self->buffer.text.bytes));
}

static bool refuse(row_stream *self, uint64_t offset, const char *cause)
{
    return sp_fail_at(self->stream.env, self->split.input, offset, "%s", cause);
}

static bool sets_aside(const row_stream *self)
{
    return self->table->splits.rejects != NULL;
}

/* Every row that cannot be parsed, or does not fit its header, ends here. Returns true if reading
 * may go on after it. */
static bool bad_row(row_stream *self, spill_str row, uint64_t fault_offset, const char *cause)
{
    if (!sets_aside(self))
        return refuse(self, fault_offset, cause) || sp_suggest_rejects(self->stream.env);
    /* A skim comes before the reading starts, and leaves the row to that. */
    if (self->rejects.source == NULL)
        return true;
    uint64_t offset = offset_of(self, row);
    self->rejects.reading.rows++;
    return sp_reject_writer_add(self->stream.env, &self->rejects,
                                (sp_reject){offset, count_lines(self, offset), sp_str(cause), row});
}

/* Returns the parser's text up to the end of the fault's line, which may not have been read yet. */
static spill_str through_fault(const sp_row_parser *parser)
{
    size_t end = parser->fault_at;
    while (end < parser->bytes && parser->text[end] != '\n' && parser->text[end] != '\r')
        end++;
    return (spill_str){parser->text, end};
}

/* Deals with the parser's first row, which has a wrong quote, and moves to the next line. */
static bool pass_bad_line(row_stream *self, spill_str row)
{
    const sp_row_parser *parser = &self->parser;
    size_t bytes = sp_min(row.len + 1, parser->bytes);
    if (!bad_row(self, row, self->offset + parser->fault_at, parser->fault))
        return false;
    self->used += bytes;
    self->offset += bytes;
    return true;
}

static bool too_long(row_stream *self, uint64_t offset, const char *what)
{
    return sp_fail_too_long(self->stream.env, self->split.input, offset, what);
}

/* A quoted field fills the buffer. If it is never properly closed, its row is a bad one, and must
 * be set aside for the same reason as with a larger budget. */
static bool meet_long_quote(row_stream *self)
{
    sp_env *env = self->stream.env;
    sp_row_parser *parser = &self->parser;
    spill_str row = through_fault(parser);
    const char *quote = memchr(parser->text + parser->fault_at, '"', row.len - parser->fault_at);
    bool may_be_bad = !parser->is_refusal && quote != NULL && row.len < parser->bytes;
    if (may_be_bad && sets_aside(self)) {
        parser->fault = sp_quote_fault(
            env, self->split.input, offset_of(self, (spill_str){quote, 1}), &self->layout->dialect);
        if (parser->fault != NULL && sp_ok(env))
            return pass_bad_line(self, row);
    }
    too_long(self, self->offset + parser->fault_at, "a quote opens here, and is not closed within");
    return may_be_bad && !sets_aside(self) &&
           sp_error_suffix(env, "; if it never is, --rejects FILE sets the row aside");
}

static bool refuse_long_row(row_stream *self)
{
    sp_env *env = self->stream.env;
    sp_row_parser *parser = &self->parser;
    sp_row_parser_reset(parser, (char *)self->buffer.text.data + self->used,
                        self->buffer.text.bytes - self->used, true);
    if (is_csv(self) && !sp_csv_parse(env, parser, &self->layout->dialect))
        return false;
    parser->count = 0;
    if (parser->fault != NULL)
        return meet_long_quote(self);
    too_long(self, self->offset, "the row is longer than");
    return self->framing == SP_JSON_IN_SEQUENCE &&
           sp_error_suffix(self->stream.env, "; for the rows of an array within it, name that with "
                                             "--root (in a script, root=)");
}

/* Keeps the incomplete row, and reads more after it. */
static bool refill(row_stream *self, sp_text_reader *reader, uint64_t end)
{
    sp_env *env = self->stream.env;
    size_t kept = self->buffer.text.bytes - self->used;
    size_t most = env->shared->record_bytes_max + sizeof "\r\n";
    if (kept >= most)
        return refuse_long_row(self);
    count_used_lines(self);
    sp_read_buffer_drop(&self->buffer, self->used);
    self->used = 0;

    /* An incomplete row is parsed from its start after each read. So the reads double in size,
     * which keeps the work on a long row linear. */
    uint64_t at = self->offset + kept;
    size_t usual = sp_usual_read_bytes(env);
    size_t bytes =
        sp_min(sp_max(sp_min(end - sp_min(at, end) + SP_PROOF_BYTES, usual), kept), most - kept);
    return sp_read_buffer_fill(env, &self->buffer, reader, self->split.input, bytes, kept > usual);
}

/* Parses the parser's text in the file's format. A skim only needs to set how much was used. */
static bool parse_rows(row_stream *self, bool skims)
{
    sp_env *env = self->stream.env;
    sp_row_parser *parser = &self->parser;
    spill_format format = self->layout->dialect.format;
    if (self->framing != SP_JSON_BY_LINES) {
        (self->framing == SP_JSON_IN_ARRAY ? sp_json_split_elements
                                           : sp_json_split_sequence)(parser);
        return skims || sp_json_parse_elements(env, parser);
    }
    if (format != SPILL_FORMAT_CSV && format != SPILL_FORMAT_LINES && !skims)
        return sp_json_parse_lines(env, parser);
    if (format != SPILL_FORMAT_CSV) {
        sp_split_at_line_ends(parser);
        sp_drop_comments(parser, &self->layout->dialect);
        return true;
    }
    size_t bytes = sp_min(parser->bytes, parser->last_start);
    const char *last =
        skims && self->layout->dialect.escape == 0 && memchr(parser->text, '"', bytes) == NULL
            ? memrchr(parser->text, '\n', bytes)
            : NULL;
    if (last != NULL)
        parser->used = (size_t)(last + 1 - parser->text);
    return last != NULL || sp_csv_parse(env, parser, &self->layout->dialect);
}

/* Deals with the parser's first row, which is malformed JSON. Splitting the text again finds the
 * row's end, unless its brackets or commas are what is wrong. */
static bool pass_bad_object(row_stream *self)
{
    sp_row_parser *parser = &self->parser;
    const char *cause = parser->fault;
    uint64_t offset = self->offset + parser->fault_at;
    parser->last_start = parser->fault_at;
    if (!parse_rows(self, true))
        return false;
    bool has_end = parser->count == 1;
    parser->count = 0;
    return has_end ? bad_row(self, parser->rows[0], offset, cause) : refuse(self, offset, cause);
}

/* Takes one step: parses some rows that start no later than end, or else reads more text. */
static bool advance(row_stream *self, sp_text_reader *reader, uint64_t end, bool skims)
{
    sp_row_parser *parser = &self->parser;
    parser->count = self->given = self->fitting = 0;
    size_t bytes = self->buffer.text.bytes - self->used;
    if (bytes == 0 && !self->buffer.at_end)
        return refill(self, reader, end);
    sp_row_parser_reset(parser, (char *)self->buffer.text.data + self->used, bytes,
                        self->buffer.at_end);
    parser->last_start = end - self->offset;
    if (!parse_rows(self, skims))
        return false;
    if (parser->used == 0 && parser->fault != NULL) {
        if (parser->is_refusal)
            return refuse(self, self->offset + parser->fault_at, parser->fault);
        if (is_csv(self)) {
            spill_str row = through_fault(parser);
            return row.len == bytes && !parser->at_end && sets_aside(self)
                       ? refill(self, reader, end)
                       : pass_bad_line(self, row);
        }
        if (!pass_bad_object(self))
            return false;
    }
    if (parser->used == 0 && !self->buffer.at_end)
        return refill(self, reader, end);
    self->used += parser->used;
    self->offset =
        parser->used == 0 || parser->used > bytes ? SP_NO_MORE_ROWS : self->offset + parser->used;
    return true;
}

/* Whether the text that was just read has a quote. */
static bool has_read_quote(const row_stream *self)
{
    const sp_buffer *text = &self->buffer.text;
    return self->used == 0 && text->bytes > 0 && memchr(text->data, '"', text->bytes) != NULL;
}

/* An sp_skim_fn. */
static uint64_t skim(void *stream, sp_text_reader *reader, uint64_t from, bool is_boundary,
                     uint64_t end)
{
    row_stream *self = stream;
    sp_env *env = self->stream.env;
    uint64_t read_bytes = env->counters[SP_BYTES_READ];
    for (move_to(self, from); self->offset <= end;) {
        if (!is_boundary && has_read_quote(self)) {
            spill_str text = {self->buffer.text.data, self->buffer.text.bytes};
            if (!sp_csv_is_outside_quotes(text, &self->layout->dialect))
                return 0;
            is_boundary = true;
        }
        if (!sp_keep_going(env) || !advance(self, reader, end, true))
            return 0;
        /* These bytes count when their rows are read. */
        env->counters[SP_BYTES_READ] = read_bytes;
    }
    return self->offset;
}

static void note_warning(const row_stream *self, sp_row_warning *warning, uint64_t offset)
{
    if (!warning->found && !atomic_exchange(&warning->found, true)) {
        warning->input = self->split.input;
        warning->offset = offset;
        if (warning->input->is_stream)
            warning->line = sp_line_number_at(self->stream.env, warning->input, offset);
    }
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
    self->framing = file.framing;
    self->rules = (sp_fit_rules){file, table->is_ragged, stream->env->shared->record_bytes_max};
    self->done = false;
    if (!sp_reject_writer_end(stream->env, &self->rejects, false) ||
        !sp_text_reader_begin(stream->env, &self->reader, &self->split))
        return false;
    uint64_t start = sp_boundary_find(&(sp_boundary_search){stream->env, table, piece, self->split,
                                                            file, &self->reader, skim, self});
    if (!sp_ok(stream->env))
        return false;
    sp_text_reader_keep_no_more(&self->reader);
    move_to(self, start);
    self->counted = start;
    return sp_reject_writer_begin(stream->env, &self->rejects, table->splits.rejects, piece);
}

/* Passes over a blank row, or deals with one that does not fit. */
static bool pass_row(row_stream *self, sp_row_fit fit, spill_str row, sp_parts parts)
{
    self->given++;
    if (fit == SP_ROW_BLANK) {
        if (parts.count > 1)
            note_warning(self, &self->table->separators_only, offset_of(self, row));
        return true;
    }
    char cause[sizeof self->stream.env->error.message / 2];
    sp_fit_explain(&self->rules, fit, row, parts, cause, sizeof cause);
    return fit >= SP_ROW_TOO_LONG ? refuse(self, offset_of(self, row), cause)
                                  : bad_row(self, row, offset_of(self, row), cause);
}

/* Finds the next rows that fit. A row that does not is left until those before it have been used,
 * so that errors and rejects come in the order of the input. */
static bool check_rows(row_stream *self)
{
    sp_row_parser *parser = &self->parser;
    if (parser->literal_quote != NULL)
        note_warning(self, &self->table->literal_quote,
                     offset_of(self, (spill_str){parser->literal_quote, 1}));
    if (parser->has_opening_quote)
        self->table->has_opening_quote = true;
    size_t i = self->given;
    for (; (i = sp_fit_skip(&self->rules, parser, i)) < parser->count; i++) {
        spill_str row = parser->rows[i];
        sp_parts parts = parser->parts[i];
        sp_row_fit fit = sp_fit_row(&self->rules, &row, &parts);
        if (fit == SP_ROW_LIKE_HEADER)
            note_warning(self, &self->table->header_again, offset_of(self, row));
        if (fit == SP_ROW_FITS || fit == SP_ROW_LIKE_HEADER) {
            parser->rows[i] = row;
            parser->parts[i] = parts;
        } else if (i > self->given) {
            break;
        } else if (!pass_row(self, fit, parser->rows[i], parts)) {
            return false;
        }
    }
    self->fitting = i;
    return true;
}

static bool finish(row_stream *self)
{
    sp_boundary_publish(self->table, self->piece, self->offset);
    self->done = true;
    count_used_lines(self);
    return sp_text_reader_finish(self->stream.env, &self->reader) &&
           sp_reject_writer_end(self->stream.env, &self->rejects, true);
}

static const sp_batch *next(sp_stream *stream)
{
    row_stream *self = (row_stream *)stream;
    sp_row_parser *parser = &self->parser;
    while (self->given == self->fitting) {
        if (self->done || !sp_keep_going(stream->env) ||
            !(self->given < parser->count ? check_rows(self)
              : self->offset > self->split.end
                  ? finish(self)
                  : advance(self, &self->reader, self->split.end, false)))
            return NULL;
    }
    self->columns[0].strings = parser->rows + self->given;
    self->batch.rows = sp_min(self->fitting - self->given, stream->env->sizes.batch_rows);
    self->given += self->batch.rows;
    self->rejects.reading.rows += self->batch.rows;
    sp_count(stream->env, SP_ROWS_IN, self->batch.rows);
    return &self->batch;
}

static void locate(sp_stream *stream, size_t row)
{
    row_stream *self = (row_stream *)stream;
    spill_str text = self->columns[0].strings[row];
    uint64_t offset = offset_of(self, text);
    uint64_t line = stream->env->blames_row ? count_lines(self, offset) : 0;
    sp_reject_or_locate(stream->env, &self->rejects, self->split.input,
                        (sp_reject){offset, line, .text = text});
}

static void release(sp_stream *stream)
{
    row_stream *self = (row_stream *)stream;
    sp_reject_writer_release(stream->env, &self->rejects);
    sp_text_reader_close(stream->env, &self->reader);
    sp_row_parser_release(stream->env, &self->parser);
    sp_buffer_free(stream->env, &self->buffer.text);
}

sp_stream *sp_table_files_stream(sp_env *env, sp_table_files *table)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release};
    row_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->table = table;
    self->columns[1].longs = self->ids;
    self->batch =
        (sp_batch){.type = &sp_type_row, .columns = self->columns, .parsed = &self->parser};
    return &self->stream;
}
