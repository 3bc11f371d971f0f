/* formats/read/vector_stream.c: a dictionary lets a few bytes stand for much text. So the rows of
 * one batch of vectors come out in slices, each of which has about as much text as a batch may. */
#include "formats/read/vector_stream.h"

#include "formats/print/printer.h"
#include "formats/rows/vector_rows.h"
#include "formats/text/escape.h"
#include "formats/typed/text.h"

enum { SLICE_BATCHES = 4, MEMOS_BYTES_MAX = 4 << 20 };

typedef struct vector_stream {
    sp_stream stream;
    sp_vector_reader *reader;
    sp_vector_rows rows;
    size_t count; /* the places of the rows that may pass the predicates */
    size_t first; /* the last batch had those from first up to next */
    size_t next;
    size_t slice_rows;
    sp_batch batch;
    sp_column columns[2];
    uint32_t places[SP_BATCH_ROWS];
    int64_t ids[SP_BATCH_ROWS];
    sp_row_parser parser;
} vector_stream;

bool sp_pushdown_resolve(sp_env *env, sp_arena *arena, const sp_layout *layout,
                         const sp_pushdown *asked, sp_pushdown *resolved)
{
    const size_t width = layout->header.width;
    spill_str *fields = sp_arena_alloc(env, arena, (width + asked->field_count) * sizeof *fields);
    bool *is_used = sp_arena_alloc(env, arena, width + 1);
    sp_predicate *predicates =
        sp_arena_alloc(env, arena, asked->predicate_count * sizeof *predicates);
    *resolved = (sp_pushdown){asked->is_projected, .fields = fields, .predicates = predicates};
    if (!sp_ok(env))
        return false;
    for (size_t i = 0; i < asked->field_count; i++) {
        spill_str path;
        size_t column = sp_min(sp_typed_column(layout, asked->fields[i], &path), width);
        if (column < width && path.ptr != NULL &&
            sp_schema_is_nested(&layout->schema->children[column]))
            fields[resolved->field_count++] = asked->fields[i];
        else
            is_used[column] = true;
    }
    for (size_t i = 0; i < asked->position_count; i++)
        is_used[sp_min(asked->positions[i], width)] = true;
    for (size_t i = 0; i < asked->predicate_count; i++) {
        size_t column = sp_predicate_column(layout, &asked->predicates[i]);
        if (column == SP_NO_COLUMN)
            continue;
        is_used[column] = true;
        predicates[resolved->predicate_count] = asked->predicates[i];
        predicates[resolved->predicate_count++].field = layout->schema->children[column].name;
    }
    for (size_t i = 0; asked->is_projected && i < width; i++) {
        if (is_used[i])
            fields[resolved->field_count++] = layout->schema->children[i].name;
    }
    return true;
}

sp_grant_request sp_vector_stream_request(const sp_env *env)
{
    size_t least = sizeof(vector_stream) + 2 * env->shared->block_bytes;
    return (sp_grant_request){least, least + MEMOS_BYTES_MAX};
}

/* About how much text a slice of the next rows needs. Projected Rows need none for their strings.
 */
static size_t slice_bytes(const vector_stream *self, size_t count)
{
    size_t first = self->places[self->first], end = self->places[self->first + count - 1] + 1;
    size_t bytes = 0;
    for (size_t i = 0; i < self->rows.layout->header.width; i++) {
        const sp_vector *column = &self->rows.columns[i];
        if (column->schema != NULL &&
            (!self->rows.pushdown->is_projected || sp_schema_is_nested(column->schema)))
            bytes += sp_vector_text_bytes(column, first, end);
    }
    return bytes;
}

static size_t choose_slice(vector_stream *self)
{
    size_t bytes_max = SLICE_BATCHES * self->stream.env->sizes.batch_bytes;
    size_t count = sp_min(self->slice_rows, self->count - self->first), bytes;
    while ((bytes = slice_bytes(self, count)) > bytes_max && count > 1)
        self->slice_rows = count = sp_div_up(count, 2);
    if (2 * bytes < bytes_max)
        self->slice_rows = sp_min(2 * self->slice_rows, SP_BATCH_ROWS);
    return count;
}

/* Puts quotes round the texts that need them, and returns the length of all. */
static size_t quote_fields(sp_vector_rows *rows, const sp_schema *schema, spill_str *texts,
                           size_t count)
{
    const bool may_need = sp_schema_is_text(schema) || sp_schema_is_nested(schema);
    size_t bytes = 0;
    for (size_t i = 0; i < count; bytes += texts[i++].len) {
        spill_str text = texts[i];
        if (text.ptr == NULL) {
            texts[i].ptr = sp_empty;
        } else if (may_need && (text.len == 0 || *text.ptr == '\'' ||
                                sp_find_special(text, 0, ',') < text.len)) {
            char *room = sp_arena_bytes(rows->env, &rows->arena, 2 * text.len + 2);
            if (room == NULL)
                return 0;
            char *end = text.len == 0 ? mempcpy(room, "\"\"", 2) : sp_csv_put(room, text, ',');
            texts[i] = (spill_str){room, (size_t)(end - room)};
        }
    }
    return bytes;
}

/* Writes the lines, and marks their fields as the parser of CSV would. */
static bool make_lines(vector_stream *self, size_t count)
{
    sp_vector_rows *rows = &self->rows;
    sp_env *env = rows->env;
    const size_t width = rows->layout->header.width;
    spill_str *texts = sp_arena_alloc(env, &rows->arena, width * count * sizeof *texts);
    uint32_t *marks = sp_arena_alloc(env, &rows->arena, (width + 1) * count * sizeof *marks);
    size_t bytes = (width + 1) * count;
    for (size_t i = 0; sp_ok(env) && i < width; i++) {
        if (sp_vector_rows_print(rows, i, self->places + self->first, count, texts + i * count))
            bytes += quote_fields(rows, rows->columns[i].schema, texts + i * count, count);
    }
    if (sp_ok(env) && count == 1 && bytes > env->shared->record_bytes_max) {
        sp_fail(env, SPILL_ERR_MEMORY, "a row of %s is above the limit of %s; allow more memory",
                sp_format_size(bytes).text, sp_format_size(env->shared->record_bytes_max).text);
        self->reader->locate(self->reader, self->places[self->first]);
    }
    /* A padded copy may write past a field, so the lines need padding of their own. */
    char *text = sp_ok(env) ? sp_arena_bytes(env, &rows->arena, bytes + SP_PAD) : NULL;
    if (text == NULL)
        return false;
    uint32_t at = 0;
    for (size_t row = 0; row < count; row++) {
        const uint32_t start = at;
        self->parser.parts[row] = (sp_parts){marks, start, .count = width & INT32_MAX};
        *marks++ = start - 1;
        for (size_t i = 0; i < width; i++) {
            spill_str field = texts[i * count + row];
            sp_copy_padded(text + at, field.ptr, field.len);
            at += (uint32_t)field.len;
            *marks++ = at;
            text[at++] = ',';
        }
        at += width == 0;
        text[at - 1] = '\n';
        self->parser.rows[row] = (spill_str){text + start, at - 1 - start};
    }
    self->parser.count = count;
    self->parser.has_buckets = false;
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    vector_stream *self = (vector_stream *)stream;
    sp_vector_rows_reset(&self->rows);
    self->parser.count = 0;
    while (self->next == self->count) {
        const sp_vector *batch =
            sp_keep_going(stream->env) ? self->reader->next(self->reader) : NULL;
        if (batch == NULL)
            return NULL;
        sp_count(stream->env, SP_ROWS_IN, batch->count);
        self->rows.columns = batch->children;
        self->next = 0;
        self->count = batch->count;
        if (!sp_vector_rows_select(&self->rows, &self->count, self->places))
            return NULL;
    }
    self->first = self->next;
    size_t count = self->batch.rows = choose_slice(self);
    self->next += count;
    if (!self->rows.pushdown->is_projected)
        return make_lines(self, count) ? &self->batch : NULL;
    for (size_t i = 0; i < count; i++)
        self->ids[i] = sp_projected_id(self->places[self->first + i]);
    return &self->batch;
}

static bool seek(sp_stream *stream, size_t piece)
{
    vector_stream *self = (vector_stream *)stream;
    self->next = self->count = 0;
    return self->reader->seek(self->reader, piece);
}

static void locate(sp_stream *stream, size_t row)
{
    vector_stream *self = (vector_stream *)stream;
    self->reader->locate(self->reader, self->places[self->first + row]);
}

static void release(sp_stream *stream)
{
    vector_stream *self = (vector_stream *)stream;
    sp_vector_rows_release(&self->rows);
    self->reader->free(self->reader);
}

sp_stream *sp_vector_stream_open(sp_env *env, sp_vector_reader *reader, const sp_layout *layout,
                                 const sp_pushdown *pushdown)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release};
    vector_stream *self = reader != NULL ? sp_stream_alloc(env, &methods, sizeof *self) : NULL;
    if (self == NULL) {
        if (reader != NULL)
            reader->free(reader);
        return NULL;
    }
    sp_grant_request request = sp_vector_stream_request(env);
    self->reader = reader;
    self->rows = (sp_vector_rows){env, layout, pushdown,
                                  .room_bytes = sp_grant(env, request) - sizeof *self};
    self->slice_rows = SP_BATCH_ROWS;
    self->parser.vectors = &self->rows;
    for (size_t i = 0; i < SP_BATCH_ROWS; i++) {
        self->parser.rows[i].ptr = sp_empty;
        self->ids[i] = layout->id;
    }
    self->columns[0].strings = self->parser.rows;
    self->columns[1].longs = self->ids;
    self->batch = (sp_batch){&sp_type_row, 0, self->columns, &self->parser};
    sp_vector_rows_open(&self->rows);
    return sp_stream_ready(&self->stream);
}
