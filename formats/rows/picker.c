#include "formats/rows/picker.h"

#include <stdio.h>

#include "formats/rows/csv.h"
#include "formats/rows/vector_rows.h"
#include "formats/text/scan.h"
#include "formats/text/spelling.h"
#include "formats/text/utf8.h"

enum { SHOWN_BYTES = 200 };

typedef struct sp_nested_picker {
    sp_picker picker;
    sp_picker *outer;
    sp_buffer cells;
} sp_nested_picker;

static int shown(spill_str text)
{
    return (int)sp_min(text.len, SHOWN_BYTES);
}

static bool load_projected(sp_picker *picker, const sp_row_parser *parser)
{
    picker->texts = NULL;
    if (!picker->only_picks || parser == NULL || parser->vectors == NULL)
        return sp_fail(picker->env, SPILL_ERR_USAGE,
                       "a Row was read without its text, which is needed after all; this is a bug "
                       "in spill, which caching the Rows avoids");
    if (!sp_buffer_reserve(picker->env, &picker->own_places, picker->rows * sizeof(uint32_t)))
        return false;
    picker->vectors = parser->vectors;
    picker->places = sp_projected_places(picker->ids, picker->rows, picker->own_places.data);
    return true;
}

bool sp_picker_borrow(sp_picker *picker, const sp_column *columns, size_t rows, void *parsed)
{
    picker->texts = columns[0].strings;
    picker->ids = columns[1].longs;
    picker->rows = rows;
    picker->parts = NULL;
    picker->vectors = NULL;
    picker->parsed = parsed;
    return rows == 0 || !sp_is_projected_id(*picker->ids) || load_projected(picker, parsed);
}

bool sp_picker_parse(sp_picker *picker)
{
    if (picker->parts == NULL && picker->vectors == NULL)
        picker->parts = sp_find_parts(picker->env, &picker->finder, picker->texts, picker->ids,
                                      picker->rows, picker->parsed);
    return picker->parts != NULL || picker->vectors != NULL;
}

bool sp_picker_load(sp_picker *picker, const sp_column *columns, size_t rows, void *parsed)
{
    return sp_picker_borrow(picker, columns, rows, parsed) && sp_picker_parse(picker);
}

void sp_picker_release(sp_picker *picker)
{
    sp_buffer_free(picker->env, &picker->own_places);
    sp_parts_finder_release(picker->env, &picker->finder);
    sp_buffer_free(picker->env, &picker->scratch);
    if (picker->nested != NULL) {
        sp_picker_release(&picker->nested->picker);
        sp_buffer_free(picker->env, &picker->nested->cells);
    }
    sp_free(picker->env, picker->nested);
    picker->nested = NULL;
}

const sp_layout *sp_picker_layout(sp_picker *picker, size_t row)
{
    return picker->vectors != NULL
               ? picker->vectors->layout
               : sp_layout_of_row(picker->env, &picker->layouts, picker->ids[row]);
}

size_t sp_picker_run_end(const sp_picker *picker, size_t first, size_t end)
{
    const int64_t *ids = picker->ids;
    if (picker->vectors != NULL ||
        memcmp(ids + first, ids + first + 1, (end - first - 1) * sizeof *ids) == 0)
        return end;
    while (ids[first + 1] == ids[first])
        first++;
    return first + 1;
}

size_t sp_selector_position(const sp_selector *selector, const sp_layout *layout)
{
    size_t named = selector->name.ptr != NULL ? sp_name_index_find(&layout->columns, selector->name)
                                              : SP_NO_COLUMN;
    return named != SP_NO_COLUMN ? named : selector->position;
}

spill_str sp_pick_unquoted(sp_picker *picker, spill_str field, const sp_dialect *dialect)
{
    bool escaped;
    spill_str value = sp_csv_unquote(field, dialect, &escaped);
    if (!escaped)
        return value;
    char *room = picker->room(picker, field.len);
    return room != NULL ? sp_csv_unescape(field, dialect, room) : (spill_str){0};
}

static void pick_from_vectors(sp_picker *picker, size_t column, size_t first, size_t end,
                              spill_str *fields)
{
    uint32_t *places = picker->own_places.data;
    bool is_first = picker->places == NULL && first == 0;
    if (column >= picker->vectors->layout->header.width ||
        !sp_vector_rows_texts(picker->vectors, column, is_first ? NULL : places + first,
                              end - first, fields))
        memset(fields, 0, (end - first) * sizeof *fields);
}

size_t sp_pick_vector(const sp_picker *picker, const sp_selector *selector)
{
    const sp_vector_rows *vectors = picker->vectors;
    size_t column =
        vectors != NULL ? sp_selector_position(selector, vectors->layout) : SP_NO_COLUMN;
    return vectors != NULL && column < vectors->layout->header.width &&
                   vectors->columns[column].schema != NULL
               ? column
               : SP_NO_COLUMN;
}

/* Picks the fields as they are written. Returns whether any starts with a quote. */
static __attribute__((noinline)) bool pick_written(const spill_str *texts, const sp_parts *parts,
                                                   size_t count, size_t position,
                                                   spill_str *restrict fields)
{
    size_t quoted = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        if (SP_RARELY(position >= parts[i].count)) {
            fields[i] = (spill_str){0};
            continue;
        }
        fields[i] = sp_csv_field(texts[i].ptr, parts[i], position);
        quoted += *fields[i].ptr == '"';
    }
    return quoted > 0;
}

static void pick_columns(sp_picker *picker, const sp_layout *layout, size_t position, size_t first,
                         size_t end, spill_str *fields)
{
    if (picker->vectors != NULL) {
        pick_from_vectors(picker, position, first, end, fields + first);
        return;
    }
    const sp_dialect *dialect = &layout->dialect;
    const spill_str *texts = picker->texts;
    const sp_parts *parts = picker->parts;
    const bool is_unusual = dialect->spaced || !sp_csv_is_standard(dialect);
    const bool has_quotes =
        pick_written(texts + first, parts + first, end - first, position, fields + first);
    for (size_t row = first; (has_quotes || is_unusual) && row < end; row++) {
        if (fields[row].ptr != NULL && (*fields[row].ptr == '"' || is_unusual))
            fields[row] = sp_pick_unquoted(
                picker, sp_csv_field_in(dialect, texts[row].ptr, parts[row], position), dialect);
    }
    for (size_t row = first; layout->schema != NULL && row < end; row++) {
        if (fields[row].len == 0 && position < parts[row].count &&
            sp_csv_field(texts[row].ptr, parts[row], position).len == 0)
            fields[row].ptr = NULL;
    }
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

spill_str sp_next_word(spill_str line, size_t *from, const sp_dialect *dialect)
{
    const char separator = dialect->separator;
    size_t at = *from;
    while (separator == 0 && at < line.len && is_blank(line.ptr[at]))
        at++;
    if (at + (separator == 0) > line.len)
        return (spill_str){0};
    size_t start = at;
    for (uint64_t found = 0; found == 0 && at < line.len;) {
        found = separator == 0 ? sp_scan_mask(line.ptr + at, ' ', '\t')
                               : sp_scan_mask(line.ptr + at, separator, separator);
        at = sp_min(at + (found != 0 ? (size_t)__builtin_ctzll(found) : SP_SCAN_STEP), line.len);
        if (SP_RARELY(dialect->separator_rest.len > 0) && found != 0 && at < line.len &&
            !sp_at_separator(dialect, sp_substring(line, at, line.len))) {
            found = 0;
            at++;
        }
    }
    *from = at + 1 + dialect->separator_rest.len;
    return sp_substring(line, start, at);
}

static spill_str pick_word(spill_str line, size_t position, const sp_dialect *dialect)
{
    size_t from = 0;
    spill_str word;
    do
        word = sp_next_word(line, &from, dialect);
    while (word.ptr != NULL && position-- > 0);
    return word;
}

static sp_json_value member_at(sp_parts parts, size_t position)
{
    uint32_t colon = 2;
    for (; colon < parts.count && position > 0; position--)
        colon = sp_json_next_colon(parts, colon);
    return colon < parts.count ? sp_json_value_after(parts, colon) : (sp_json_value){0, 0};
}

/* A name with dots may be a path or one key. The selector's path has tried one of the two, and this
 * tries the other. */
static sp_json_value follow_name(const spill_str *text, const sp_parts *parts,
                                 const sp_selector *selector)
{
    spill_str name = selector->name;
    sp_json_value value = {0, parts->count};
    for (size_t at = 0, end; at <= name.len; at = end + 1) {
        const char *dot = selector->depth == 1 ? memchr(name.ptr + at, '.', name.len - at) : NULL;
        end = dot != NULL ? (size_t)(dot - name.ptr) : name.len;
        sp_json_key key = sp_json_key_of(sp_substring(name, at, end));
        sp_json_step_into(text, parts, 1, &key, &value);
    }
    return value;
}

void sp_pick_json_values(const sp_picker *picker, const sp_selector *selector, size_t first,
                         size_t count, sp_json_value *values)
{
    const spill_str *texts = picker->texts + first;
    const sp_parts *parts = picker->parts + first;
    if (selector->depth > 0)
        sp_json_follow(texts, parts, count, selector->path, selector->depth, values);
    for (size_t i = 0; selector->depth == 0 && i < count; i++)
        values[i] = member_at(parts[i], selector->position);
    spill_str name = selector->name;
    if (name.ptr == NULL || memchr(name.ptr, '.', name.len) == NULL)
        return;
    for (size_t i = 0; i < count; i++) {
        if (values[i].first == values[i].end)
            values[i] = follow_name(&texts[i], &parts[i], selector);
    }
}

sp_json_value sp_pick_json(const sp_picker *picker, const sp_selector *selector, size_t row)
{
    sp_json_value value;
    sp_pick_json_values(picker, selector, row, 1, &value);
    return value;
}

/* Whether a value has white space. */
SP_INLINE bool has_space(spill_str text)
{
    for (size_t at = 0; at < text.len; at += SP_SCAN_STEP) {
        uint64_t found = sp_mask_between(SP_SIMD_128, text.ptr + at, 0, ' ');
        if (found != 0)
            return at + (size_t)__builtin_ctzll(found) < text.len;
    }
    return false;
}

SP_INLINE spill_str text_of(sp_picker *picker, spill_str source, bool escaped)
{
    bool is_string = *source.ptr == '"';
    source = sp_substring(source, is_string, source.len - is_string);
    if (is_string ? !escaped || memchr(source.ptr, '\\', source.len) == NULL
                  : (*source.ptr | 0x20) != '{' || !has_space(source))
        return source;
    char *room = picker->room(picker, source.len);
    return room == NULL ? (spill_str){0}
                        : (is_string ? sp_json_unescape : sp_json_compact)(source, room);
}

spill_str sp_pick_json_text(sp_picker *picker, size_t row, sp_json_value value)
{
    sp_parts parts = picker->parts[row];
    return text_of(picker, sp_json_source(picker->texts[row].ptr, parts, value), parts.escaped);
}

static __attribute__((noinline)) spill_str field_of(sp_picker *picker, size_t row,
                                                    sp_json_value value)
{
    bool is_null = value.first == value.end ||
                   *sp_json_token(picker->texts[row].ptr, picker->parts[row], value.first) == 'n';
    return is_null ? (spill_str){0} : sp_pick_json_text(picker, row, value);
}

static void pick_members(sp_picker *picker, const sp_selector *selector, size_t first, size_t end,
                         spill_str *fields)
{
    enum { ROWS_AT_ONCE = 64 };
    sp_json_value values[ROWS_AT_ONCE];
    const spill_str *texts = picker->texts;
    const sp_parts *parts = picker->parts;
    for (size_t count, row = first; (count = sp_min(end - row, ROWS_AT_ONCE)) > 0;) {
        sp_pick_json_values(picker, selector, row, count, values);
        for (const sp_json_value *value = values; value < values + count; value++, row++) {
            /* Most values are one token, which is a number or a string without escapes. */
            if (!SP_RARELY(value->first + 1 != value->end || parts[row].escaped)) {
                spill_str source = sp_json_source(texts[row].ptr, parts[row], *value);
                size_t quotes = *source.ptr == '"';
                fields[row] = SP_RARELY(*source.ptr == 'n')
                                  ? (spill_str){0}
                                  : sp_substring(source, quotes, source.len - quotes);
            } else {
                fields[row] = field_of(picker, row, *value);
            }
        }
    }
}

/* Returns the nested column that the selector starts at, or else SP_NO_COLUMN. Sets *key to the
 * selector's name for it. */
static size_t nested_column(const sp_selector *selector, const sp_layout *layout, spill_str *key)
{
    if (layout->schema == NULL || selector->depth == 0)
        return SP_NO_COLUMN;
    *key = selector->name;
    size_t column = sp_selector_position(selector, layout);
    if (column == SP_NO_COLUMN) {
        *key = selector->path->name;
        const char *dot = selector->depth == 1 ? memchr(key->ptr, '.', key->len) : NULL;
        key->len = dot != NULL ? (size_t)(dot - key->ptr) : key->len;
        column = sp_name_index_find(&layout->columns, *key);
    }
    const sp_schema *type =
        column < layout->header.width ? &layout->schema->children[column] : NULL;
    return type != NULL && (sp_schema_is_nested(type) || type->kind == SP_DATA_JSON) ? column
                                                                                     : SP_NO_COLUMN;
}

static bool goes_into_column(const sp_selector *selector, const sp_layout *layout)
{
    spill_str key;
    return layout->schema != NULL && sp_selector_position(selector, layout) == SP_NO_COLUMN &&
           nested_column(selector, layout, &key) != SP_NO_COLUMN;
}

static char *room_of_outer(sp_picker *picker, size_t bytes)
{
    sp_picker *outer = ((sp_nested_picker *)picker)->outer;
    return outer->room(outer, bytes);
}

/* Makes an object whose one member is this field, which is as it is in a line of the dialect, or
 * without one is the value itself. The ptr is NULL on failure. */
static spill_str wrap_field(sp_picker *picker, spill_str key, spill_str field,
                            const sp_dialect *dialect)
{
    char *room = picker->room(picker, 6 * key.len + field.len + sizeof "{\"\":null}");
    if (room == NULL)
        return (spill_str){0};
    *room = '{';
    char *at = sp_json_put(room + 1, key);
    *at++ = ':';
    at = field.len == 0    ? stpcpy(at, "null")
         : dialect == NULL ? mempcpy(at, field.ptr, field.len)
                           : at + sp_csv_unescape(field, dialect, at).len;
    *at++ = '}';
    return (spill_str){room, (size_t)(at - room)};
}

sp_picker *sp_pick_nested(sp_picker *picker, const sp_selector *selector, size_t first, size_t end)
{
    sp_env *env = picker->env;
    const sp_layout *layout = sp_picker_layout(picker, first);
    spill_str key;
    size_t column = layout != NULL ? nested_column(selector, layout, &key) : SP_NO_COLUMN;
    if (column == SP_NO_COLUMN ||
        (picker->nested == NULL &&
         (picker->nested = sp_alloc(env, sizeof *picker->nested)) == NULL))
        return NULL;
    sp_nested_picker *it = picker->nested;
    it->picker.env = env;
    it->picker.room = room_of_outer;
    it->outer = picker;
    size_t count = end - first;
    if (!sp_buffer_reserve(env, &it->cells, count * (sizeof(spill_str) + sizeof(int64_t))))
        return NULL;
    spill_str *texts = it->cells.data;
    const sp_column objects[] = {{.strings = texts}, {.data = texts + count}};
    const sp_dialect *dialect = picker->vectors == NULL ? &layout->dialect : NULL;
    if (dialect == NULL)
        pick_from_vectors(picker, column, first, end, texts);
    for (size_t row = first; row < end; row++) {
        spill_str field = dialect == NULL ? texts[row - first]
                          : column < picker->parts[row].count
                              ? sp_csv_field(picker->texts[row].ptr, picker->parts[row], column)
                              : (spill_str){0};
        objects[1].longs[row - first] = SP_JSON_LAYOUT_ID;
        if (!sp_ok(env) ||
            (texts[row - first] = wrap_field(picker, key, field, dialect)).ptr == NULL)
            return NULL;
    }
    return sp_picker_load(&it->picker, objects, count, NULL) ? &it->picker : NULL;
}

static bool is_null_mark(spill_str field, spill_str marks)
{
    field = sp_trim(field);
    for (size_t at = 0, end; at < marks.len; at = end + 1) {
        const char *comma = memchr(marks.ptr + at, ',', marks.len - at);
        end = comma != NULL ? (size_t)(comma - marks.ptr) : marks.len;
        if (sp_same_text(field, sp_substring(marks, at, end)))
            return true;
    }
    return false;
}

/* Applies the dialect's nulls, and its notation of numbers. */
static void interpret(sp_picker *picker, const sp_selector *selector, const sp_dialect *dialect,
                      spill_str *fields, size_t count)
{
    sp_notation notation = dialect->notation;
    bool converts = !selector->as_written && (notation.decimal_comma || notation.thousands);
    for (size_t i = 0; (converts || dialect->nulls.len > 0) && i < count; i++) {
        if (fields[i].ptr == NULL || is_null_mark(fields[i], dialect->nulls)) {
            fields[i] = (spill_str){0};
            continue;
        }
        char *room = converts ? picker->room(picker, fields[i].len) : NULL;
        size_t len = room != NULL ? sp_notation_read(notation, fields[i], room) : 0;
        if (len > 0)
            fields[i] = (spill_str){room, len};
    }
}

static bool refuse_repeated_name(sp_picker *picker, const sp_layout *layout, spill_str name)
{
    char why[sizeof picker->env->error.message / 2];
    sp_header_explain(&layout->header, name, why, sizeof why);
    return sp_fail(picker->env, SPILL_ERR_DATA, "%s", why);
}

bool sp_pick(sp_picker *picker, const sp_selector *selector, size_t first, size_t end,
             spill_str *fields)
{
    for (size_t next; first < end; first = next) {
        next = sp_picker_run_end(picker, first, end);
        const sp_layout *layout = sp_picker_layout(picker, first);
        if (layout == NULL)
            return false;
        const sp_dialect *dialect = &layout->dialect;
        if (sp_layout_is_json(layout)) {
            pick_members(picker, selector, first, next, fields);
        } else if (goes_into_column(selector, layout)) {
            sp_picker *nested = sp_pick_nested(picker, selector, first, next);
            if (nested == NULL)
                return false;
            pick_members(nested, selector, 0, next - first, fields + first);
        } else if (dialect->format == SPILL_FORMAT_LINES) {
            for (size_t row = first; row < next; row++)
                fields[row] = pick_word(picker->texts[row], selector->position, dialect);
        } else {
            size_t position = sp_selector_position(selector, layout);
            if (position == SP_REPEATED_COLUMN && selector->name.ptr != NULL)
                return refuse_repeated_name(picker, layout, selector->name);
            pick_columns(picker, layout, position, first, next, fields);
        }
        interpret(picker, selector, dialect, fields + first, next - first);
    }
    return sp_ok(picker->env);
}

bool sp_pick_has(sp_picker *picker, const sp_selector *selector, size_t row)
{
    const sp_layout *layout = sp_picker_layout(picker, row);
    if (layout == NULL)
        return false;
    if (layout->dialect.format == SPILL_FORMAT_LINES)
        return pick_word(picker->texts[row], selector->position, &layout->dialect).ptr != NULL;
    if (goes_into_column(selector, layout)) {
        sp_picker *nested = sp_pick_nested(picker, selector, row, row + 1);
        return nested != NULL && sp_pick_has(nested, selector, 0);
    }
    if (layout->dialect.format == SPILL_FORMAT_CSV)
        return sp_selector_position(selector, layout) <
               (picker->vectors != NULL ? layout->header.width : picker->parts[row].count);
    sp_json_value value = sp_pick_json(picker, selector, row);
    return value.first < value.end;
}

bool sp_pick_may_have(sp_picker *picker, const sp_selector *selector, size_t row)
{
    const sp_layout *layout = sp_picker_layout(picker, row);
    return layout != NULL && (sp_layout_is_json(layout) || goes_into_column(selector, layout) ||
                              (layout->header.names != NULL &&
                               sp_selector_position(selector, layout) < layout->header.width) ||
                              sp_pick_has(picker, selector, row));
}

static void name_field(const sp_selector *selector, char *text, size_t text_bytes)
{
    size_t len = 0;
    for (size_t i = 0; i < selector->depth && len < text_bytes; i++) {
        spill_str name = selector->path[i].name;
        len += (size_t)snprintf(text + len, text_bytes - len, "%s%.*s%s", i > 0 ? "." : "\"",
                                shown(name), name.ptr, i + 1 == selector->depth ? "\"" : "");
    }
    if (selector->depth == 0)
        snprintf(text, text_bytes, "at index %zd", (ssize_t)selector->position);
}

/* Offers the key in a row of JSON that is nearest to the last one of the selector's path. */
static sp_nearest_text nearest_key(const sp_selector *selector, spill_str row)
{
    sp_nearest nearest = {.typed = selector->path[selector->depth - 1].name};
    for (size_t at = 0, start = 0; at + 1 < row.len; at++) {
        if (row.ptr[at] != '"')
            continue;
        spill_str key = sp_substring(row, start, at);
        if (row.ptr[at + 1] == ':' && !sp_same_text(key, nearest.typed))
            sp_nearest_offer(&nearest, key);
        start = at + 1;
    }
    return sp_did_you_mean(&nearest);
}

/* This shows no text of the row, so it is the same whether or not the Row is projected. */
static void explain_typed(sp_picker *picker, const sp_selector *selector, size_t row,
                          const char *name, char *text, size_t text_bytes)
{
    const sp_layout *layout = sp_picker_layout(picker, row);
    if (sp_pick_may_have(picker, selector, row))
        snprintf(text, text_bytes, "the field %s is %snull", name,
                 goes_into_column(selector, layout) ? "missing or " : "");
    else if (selector->name.ptr != NULL)
        sp_header_explain(&layout->header, selector->name, text, text_bytes);
    else
        snprintf(text, text_bytes, "there is no field %s in a row of the columns \"%.*s\"", name,
                 shown(layout->header.text), layout->header.text.ptr);
}

void sp_pick_explain(sp_picker *picker, const sp_selector *selector, size_t row, char *text,
                     size_t text_bytes)
{
    char name[SHOWN_BYTES];
    name_field(selector, name, sizeof name);
    const sp_layout *layout = sp_picker_layout(picker, row);
    if (layout != NULL && layout->schema != NULL) {
        explain_typed(picker, selector, row, name, text, text_bytes);
        return;
    }
    spill_str own = picker->texts[row];
    if (layout != NULL && sp_layout_is_json(layout))
        snprintf(text, text_bytes, "the field %s is missing or null in %.*s%s", name, shown(own),
                 own.ptr,
                 selector->depth == 0 || sp_pick_has(picker, selector, row)
                     ? ""
                     : nearest_key(selector, own).text);
    else if (sp_pick_has(picker, selector, row))
        snprintf(text, text_bytes, "the field %s is null in the row \"%.*s\"", name, shown(own),
                 own.ptr);
    else if (layout == NULL || selector->name.ptr == NULL ||
             sp_selector_position(selector, layout) != SP_NO_COLUMN)
        snprintf(text, text_bytes, "there is no field %s in the row \"%.*s\"", name, shown(own),
                 own.ptr);
    else if (layout->header.names == NULL)
        snprintf(text, text_bytes,
                 "there is no column %s, as the file is read without a header; use a number", name);
    else
        sp_header_explain(&layout->header, selector->name, text, text_bytes);
}
