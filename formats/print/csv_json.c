#include "formats/print/csv_json.h"

#include <math.h>
#include <stdio.h>

#include "formats/text/number.h"
#include "formats/text/utf8.h"

typedef unsigned char lanes __attribute__((vector_size(16), aligned(1), may_alias));

/* The offset of the first byte of padded text that is a control character, a quote or `other`; if
 * there is none, at least its length. */
SP_INLINE size_t find_special(spill_str text, size_t from, char other)
{
    for (; from < text.len; from += sizeof(lanes)) {
        lanes bytes = *(const lanes *)(text.ptr + from);
        lanes found = (lanes)((bytes < ' ') | (bytes == '"') | (bytes == (unsigned char)other));
        for (size_t half = 0; half < sizeof found; half += 8) {
            uint64_t bits = sp_load64((const char *)&found + half);
            if (bits != 0)
                return from + half + (size_t)__builtin_ctzll(bits) / 8;
        }
    }
    return from;
}

static bool is_text(const sp_type *type)
{
    return type->kind == SP_STRING || type == &sp_type_char;
}

/* A String's or a Char's, which is put in room. */
static spill_str text_of(const sp_type *type, const sp_column *column, size_t row, char *room)
{
    return type->kind == SP_STRING ? column->strings[row]
                                   : (spill_str){room, sp_utf8_put(room, column->longs[row])};
}

/* ---- JSON, which may be within a quoted field of CSV ---- */

static bool put_quote(sp_printer *printer)
{
    return sp_put(printer, "\"\"", printer->style == SP_STYLE_CSV ? 2 : 1, false);
}

static bool put_escape(sp_printer *printer, char byte)
{
    static const char plain[] = "\\\n\r\t";
    const char *known = memchr(plain, byte, strlen(plain));
    char escape[8] = "\\";
    if (known != NULL)
        escape[1] = "\\nrt"[known - plain];
    else if (byte != '"')
        snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)byte);
    return sp_put_text(printer, escape) && (byte != '"' || put_quote(printer));
}

static bool put_json_string(sp_printer *printer, spill_str text)
{
    if (!put_quote(printer))
        return false;
    for (size_t at = 0, end; at < text.len; at = end + 1) {
        end = sp_min(find_special(text, at, '\\'), text.len);
        if (!sp_put(printer, text.ptr + at, end - at, true) ||
            (end < text.len && !put_escape(printer, text.ptr[end])))
            return false;
    }
    return put_quote(printer);
}

static bool print_json(sp_printer *printer, const sp_type *type, const sp_column *columns,
                       size_t row);

static bool print_member(sp_printer *printer, const sp_type *pair, const sp_column *columns,
                         size_t row)
{
    return put_json_string(printer, columns->strings[row]) && sp_put_text(printer, ":") &&
           print_json(printer, pair->parts[1], columns + 1, row);
}

static bool put_key(sp_printer *printer, const sp_type *tuple, size_t part)
{
    char number[SP_NUMBER_BYTES_MAX + SP_PAD] = "_";
    const char *name = tuple->names != NULL ? tuple->names[part] : number;
    size_t len = name != number ? strlen(name) : 1 + sp_format_long(number + 1, (int64_t)part + 1);
    return put_json_string(printer, (spill_str){name, len}) && sp_put_text(printer, ":");
}

static bool print_object(sp_printer *printer, const sp_type *type, const sp_column *columns,
                         size_t row)
{
    if (!sp_put_text(printer, "{"))
        return false;
    for (size_t i = 0; i < type->part_count; columns += type->parts[i++]->width) {
        if ((i > 0 && !sp_put_text(printer, ",")) || !put_key(printer, type, i) ||
            !print_json(printer, type->parts[i], columns, row))
            return false;
    }
    return sp_put_text(printer, "}");
}

static bool print_json(sp_printer *printer, const sp_type *type, const sp_column *columns,
                       size_t row)
{
    char room[SP_PAD * 2];
    type = type == &sp_type_row ? &sp_type_string : type;
    if (is_text(type))
        return put_json_string(printer, text_of(type, columns, row, memset(room, 0, 16)));
    if (type->kind == SP_TUPLE)
        return print_object(printer, type, columns, row);
    if (type->kind == SP_OPTION)
        return sp_is_none(columns->lists[row])
                   ? sp_put_text(printer, "null")
                   : sp_print_items(printer, type, columns, row, print_json, "");
    if (type->kind == SP_LIST) {
        bool keyed = sp_is_map(type) && type->parts[0]->parts[0]->kind == SP_STRING;
        return sp_put_text(printer, keyed ? "{" : "[") &&
               sp_print_items(printer, type, columns, row, keyed ? print_member : print_json,
                              ",") &&
               sp_put_text(printer, keyed ? "}" : "]");
    }
    bool quoted = type->kind == SP_DOUBLE && !isfinite(columns->doubles[row]);
    return (!quoted || put_quote(printer)) && sp_print_scala(printer, type, columns, row) &&
           (!quoted || put_quote(printer));
}

bool sp_print_json(sp_printer *printer, const sp_batch *batch, size_t row)
{
    if (batch->type->kind == SP_TUPLE)
        return print_object(printer, batch->type, batch->columns, row);
    return sp_put_text(printer, "{\"value\":") &&
           print_json(printer, batch->type, batch->columns, row) && sp_put_text(printer, "}");
}

/* ---- CSV ---- */

static bool put_quoted(sp_printer *printer, spill_str text)
{
    if (!sp_put_text(printer, "\""))
        return false;
    for (const char *quote; (quote = memchr(text.ptr, '"', text.len)) != NULL;) {
        size_t len = (size_t)(quote - text.ptr) + 1;
        if (!sp_put(printer, text.ptr, len, true) || !sp_put_text(printer, "\""))
            return false;
        text = sp_substring(text, len, text.len);
    }
    return sp_put(printer, text.ptr, text.len, true) && sp_put_text(printer, "\"");
}

/* Between tabs, a quote means something only at the start of a field. */
static bool needs_quotes(spill_str text, char separator)
{
    for (size_t at = 0; (at = find_special(text, at, separator)) < text.len; at++) {
        char byte = text.ptr[at];
        if (byte == separator || byte == '\n' || byte == '\r' ||
            (byte == '"' && (at == 0 || separator != '\t')))
            return true;
    }
    return false;
}

static bool print_field(sp_printer *printer, const sp_type *type, const sp_column *columns,
                        size_t row)
{
    char room[SP_PAD * 2];
    if (is_text(type)) {
        spill_str text = text_of(type, columns, row, memset(room, 0, 16));
        return printer->quotes_next || needs_quotes(text, printer->separator)
                   ? put_quoted(printer, text)
                   : sp_put(printer, text.ptr, text.len, true);
    }
    if (type->kind == SP_OPTION)
        return sp_is_none(columns->lists[row])
                   ? !printer->quotes_next || sp_put_text(printer, "\"\"")
                   : sp_print_items(printer, type, columns, row, print_field, "");
    if (type->kind != SP_LIST && type->kind != SP_TUPLE)
        return sp_print_scala(printer, type, columns, row);
    return sp_put_text(printer, "\"") && print_json(printer, type, columns, row) &&
           sp_put_text(printer, "\"");
}

static bool is_blank(const sp_type *type, const sp_column *column, size_t row)
{
    if (type->kind == SP_OPTION) {
        sp_list list = column->lists[row];
        return list.count == 0 || is_blank(type->parts[0], column->items->columns, list.first);
    }
    return type->kind == SP_STRING ? sp_trim(column->strings[row]).len == 0
                                   : type == &sp_type_char && column->longs[row] <= ' ';
}

/* Whether a reader would skip the row as blank, drop its start as a byte-order mark, or take what
 * is within its only field for the separator. */
static bool misleads(const sp_batch *batch, size_t row)
{
    const sp_type *type = batch->type;
    spill_str first = type->fields[0]->kind == SP_STRING ? batch->columns[0].strings[row]
                                                         : (spill_str){sp_empty, 0};
    if (sp_mark_bytes(first) > 0)
        return true;
    for (const char *other = ",;|\t"; type->width == 1 && *other != '\0'; other++) {
        if (memchr(first.ptr, *other, first.len) != NULL)
            return true;
    }
    for (size_t i = 0; i < type->width; i++) {
        if (!is_blank(type->fields[i], &batch->columns[i], row))
            return false;
    }
    return true;
}

bool sp_print_csv(sp_printer *printer, const sp_batch *batch, size_t row)
{
    const sp_type *type = batch->type;
    for (size_t i = 0; i < type->width; i++) {
        if (type->fields[i] == &sp_type_layout)
            continue;
        printer->quotes_next = i == 0 && misleads(batch, row);
        if ((i > 0 && !sp_put(printer, &printer->separator, 1, false)) ||
            !print_field(printer, type->fields[i], &batch->columns[i], row))
            return false;
    }
    return true;
}

static bool has_names(const sp_type *type)
{
    for (size_t i = 0; type->kind == SP_TUPLE && i < type->part_count; i++) {
        if (type->names != NULL || has_names(type->parts[i]))
            return true;
    }
    return false;
}

/* The names are identifiers, so none needs quotes. */
static bool add_names(sp_env *env, const sp_type *type, char separator, sp_buffer *path,
                      sp_buffer *header)
{
    if (type->kind != SP_TUPLE || type == &sp_type_row)
        return sp_buffer_printf(env, header, "%.*s%s", header->bytes > 0, &separator,
                                (char *)path->data + 1);
    size_t outer_bytes = path->bytes;
    for (size_t i = 0; i < type->part_count; i++) {
        path->bytes = outer_bytes;
        if (!(type->names != NULL ? sp_buffer_printf(env, path, ".%s", type->names[i])
                                  : sp_buffer_printf(env, path, "._%zu", i + 1)) ||
            !add_names(env, type->parts[i], separator, path, header))
            return false;
    }
    return true;
}

bool sp_csv_header(sp_env *env, const sp_type *type, char separator, sp_buffer *header)
{
    sp_buffer path = {0};
    bool ok = !has_names(type) || add_names(env, type, separator, &path, header);
    sp_buffer_free(env, &path);
    return ok;
}
