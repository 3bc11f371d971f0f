#include "formats/rows/parts.h"

#include "formats/rows/csv.h"
#include "formats/rows/json.h"

/* A parser is slow to start, so short rows are first joined into one text of up to JOINED_BYTES. */
enum { SHOWN_BYTES = 200, JOINED_BYTES = 8000 };

/* The work on one batch. Marks that are in the finder's buffer, which may still move, are NULL
 * until it ends. Those of a row that is yet to be parsed are `unparsed`. */
typedef struct parts_search {
    sp_env *env;
    sp_parts_finder *finder;
    const spill_str *texts;
    const int64_t *ids;
    size_t rows;
    sp_parts *parts;
} parts_search;

static const uint32_t unparsed[1];

/* The span of the reader's rows is cut into buckets of equal size, about two for each row. A bucket
 * holds the index of the last row that starts in it, or garbage if none does. */
typedef struct row_span {
    uintptr_t start;
    size_t bytes;
    uint64_t scale;
} row_span;

SP_INLINE size_t bucket_of(row_span span, const char *text)
{
    return ((uintptr_t)text - span.start) * span.scale >> 32;
}

static row_span fill_buckets(sp_row_parser *reader)
{
    if (reader == NULL || reader->count == 0)
        return (row_span){0};
    const size_t count = reader->count;
    size_t bytes = (size_t)(reader->rows[count - 1].ptr - reader->rows->ptr) + 1;
    const row_span span = {(uintptr_t)reader->rows->ptr, bytes,
                           (SP_LENGTH(reader->buckets) << 32) / bytes};
    if (!reader->has_buckets) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            reader->buckets[bucket_of(span, reader->rows[i].ptr)] = (uint16_t)i;
    }
    reader->has_buckets = true;
    return span;
}

/* Returns the parts that the reader found for this text, or NULL if it is not one of its rows. */
SP_INLINE const sp_parts *find_parsed(const sp_row_parser *reader, row_span span, spill_str text)
{
    if (SP_RARELY((uintptr_t)text.ptr - span.start >= span.bytes))
        return NULL;
    const size_t bucket = bucket_of(span, text.ptr);
    for (size_t at = reader->buckets[bucket]; at < reader->count; at--) {
        spill_str row = reader->rows[at];
        if (!SP_RARELY(row.ptr != text.ptr || row.len != text.len))
            return &reader->parts[at];
        if (bucket_of(span, row.ptr) != bucket)
            break;
    }
    return NULL;
}

/* A loop over a Row's columns gives the same Row many times in succession. */
static bool repeats_last(const parts_search *it, size_t row)
{
    const spill_str *texts = it->texts;
    return row > 0 && texts[row].ptr == texts[row - 1].ptr &&
           texts[row].len == texts[row - 1].len && it->ids[row] == it->ids[row - 1];
}

/* Points the parser at this row and at up to most - 1 unparsed ones after it, as lines of one text.
 * Returns their number. */
static size_t join_rows(const parts_search *it, size_t first, size_t most)
{
    const spill_str *texts = it->texts;
    sp_row_parser *parser = it->finder->parser;
    char *joined = it->finder->joined.data;
    size_t count = 0;
    size_t bytes = 0;
    for (size_t row = first; row < it->rows && count < most && it->parts[row].marks == unparsed &&
                             it->ids[row] == it->ids[first] && texts[row].len > 0 &&
                             bytes + texts[row].len < JOINED_BYTES && !repeats_last(it, row);
         row++) {
        sp_copy_padded(joined + bytes, texts[row].ptr, texts[row].len);
        parser->rows[count++] = (spill_str){joined + bytes, texts[row].len};
        bytes += texts[row].len;
        joined[bytes++] = '\n';
    }
    if (count == 0)
        parser->rows[count++] = texts[first];
    sp_row_parser_reset(parser, parser->rows->ptr, bytes > 0 ? bytes - 1 : texts[first].len, true);
    return count;
}

static bool parse_csv(const parts_search *it, const sp_layout *layout, size_t first)
{
    /* Each is known to be one row, so it is no comment, and no width is needed to judge its quotes.
     * They must not be judged by the rows that follow, though. */
    sp_dialect dialect = layout->dialect;
    dialect.width = dialect.comment.len = 0;
    bool stands_alone = dialect.quotes == SPILL_QUOTES_AUTO || !sp_csv_is_standard(&dialect);
    size_t count = join_rows(it, first, stands_alone ? 1 : SP_BATCH_ROWS / 2);
    sp_row_parser *parser = it->finder->parser;
    if (!sp_csv_parse(it->env, parser, &dialect))
        return false;
    bool fits = parser->count > 0 && parser->count <= count;
    for (size_t i = 0; fits && i < parser->count; i++)
        fits = parser->rows[i].len == it->texts[first + i].len;
    return fits ||
           sp_fail(it->env, SPILL_ERR_USAGE, "a Row does not hold the text that it was read with");
}

static bool parse_json(const parts_search *it, size_t first)
{
    sp_row_parser *parser = it->finder->parser;
    size_t count = join_rows(it, first, SP_BATCH_ROWS);
    parser->count = count;
    if (!sp_json_parse(it->env, parser))
        return false;
    spill_str text = it->texts[first];
    return (parser->count > 0 && (parser->count == count || parser->fault != NULL)) ||
           sp_fail(it->env, SPILL_ERR_DATA, "\"%.*s\" is not a JSON object: %s",
                   (int)sp_min(text.len, SHOWN_BYTES), text.ptr,
                   parser->fault != NULL ? parser->fault : "it is blank");
}

/* Parses this row, and perhaps some after it. */
static bool parse_from(const parts_search *it, size_t first)
{
    static const uint32_t empty_field[] = {UINT32_MAX, 0};
    sp_parts_finder *finder = it->finder;
    const sp_layout *layout = sp_layout_of_row(it->env, &finder->layouts, it->ids[first]);
    if (layout == NULL)
        return false;
    /* Plain lines have no marks. A typed Row is empty if it has no column, or one that is null. */
    if (layout->dialect.format == SPILL_FORMAT_LINES ||
        (layout->schema != NULL && it->texts[first].len == 0)) {
        it->parts[first] = (sp_parts){empty_field, .count = layout->header.width > 0};
        return true;
    }
    if ((finder->parser == NULL &&
         (finder->parser = sp_alloc(it->env, sizeof *finder->parser)) == NULL) ||
        !sp_buffer_reserve(it->env, &finder->joined, JOINED_BYTES) ||
        !(sp_layout_is_json(layout) ? parse_json(it, first) : parse_csv(it, layout, first)))
        return false;
    for (size_t i = 0; i < finder->parser->count; i++) {
        sp_parts *parts = &it->parts[first + i];
        *parts = finder->parser->parts[i];
        if (!sp_buffer_append(it->env, &finder->marks, parts->marks,
                              (parts->count + 1U) * sizeof(uint32_t)))
            return false;
        parts->marks = NULL;
    }
    return true;
}

const sp_parts *sp_find_parts(sp_env *env, sp_parts_finder *finder, const spill_str *texts,
                              const int64_t *ids, size_t rows, sp_row_parser *reader)
{
    if (reader != NULL &&
        (uintptr_t)texts - (uintptr_t)reader->rows < reader->count * sizeof *texts)
        return reader->parts + (texts - reader->rows);
    sp_buffer_clear(env, &finder->marks);
    if (!sp_buffer_reserve(env, &finder->parts, rows * sizeof(sp_parts)))
        return NULL;
    sp_parts *parts = finder->parts.data;
    const parts_search it = {env, finder, texts, ids, rows, parts};
    size_t first_unknown = rows;
    const row_span span = fill_buckets(reader);
    for (size_t row = 0; row < rows; row++) {
        const sp_parts *known = reader != NULL ? find_parsed(reader, span, texts[row]) : NULL;
        if (known != NULL) {
            parts[row] = *known;
        } else {
            parts[row] = (sp_parts){.marks = unparsed};
            first_unknown = sp_min(first_unknown, row);
        }
    }
    for (size_t row = first_unknown; row < rows; row++) {
        if (parts[row].marks == unparsed && !repeats_last(&it, row) && !parse_from(&it, row))
            return NULL;
    }
    const uint32_t *marks = finder->marks.data;
    for (size_t row = first_unknown; row < rows; row++) {
        if (parts[row].marks == unparsed) {
            parts[row] = parts[row - 1];
        } else if (parts[row].marks == NULL) {
            parts[row].marks = marks;
            marks += parts[row].count + 1;
        }
    }
    return parts;
}

void sp_parts_finder_release(sp_env *env, sp_parts_finder *finder)
{
    if (finder->parser != NULL)
        sp_row_parser_release(env, finder->parser);
    sp_free(env, finder->parser);
    finder->parser = NULL;
    sp_buffer_free(env, &finder->joined);
    sp_buffer_free(env, &finder->parts);
    sp_buffer_free(env, &finder->marks);
}
