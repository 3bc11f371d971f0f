#include "formats/print/print.h"

#include "formats/print/csv_json.h"
#include "formats/text/number.h"
#include "formats/text/utf8.h"
#include "partition/rows.h"

static bool drain(sp_printer *printer, const char *text, size_t bytes, bool ends_line)
{
    printer->mid_line = !ends_line;
    return printer->drain(printer, (spill_str){text, bytes}, ends_line);
}

/* Drains the complete lines, and keeps the start of the one being printed. */
static bool drain_lines(sp_printer *printer)
{
    size_t complete = printer->line_start;
    if (complete > 0 && !drain(printer, printer->text, complete, true))
        return false;
    printer->bytes -= complete;
    printer->line_start = 0;
    memmove(printer->text, printer->text + complete, printer->bytes);
    return true;
}

bool sp_put_without_room(sp_printer *printer, const char *text, size_t bytes)
{
    if (!drain_lines(printer))
        return false;
    if (bytes > printer->capacity_bytes - printer->bytes) {
        if (!drain(printer, printer->text, printer->bytes, false))
            return false;
        printer->bytes = 0;
    }
    if (bytes > printer->capacity_bytes)
        return drain(printer, text, bytes, false);
    memcpy(printer->text + printer->bytes, text, bytes);
    printer->bytes += bytes;
    return true;
}

static bool print_entry(sp_printer *printer, const sp_type *pair, const sp_column *columns,
                        size_t row)
{
    return sp_print_scala(printer, pair->parts[0], columns, row) && sp_put_text(printer, " -> ") &&
           sp_print_scala(printer, pair->parts[1], columns + pair->parts[0]->width, row);
}

static bool print_some(sp_printer *printer, const sp_type *item, const sp_batch *items,
                       sp_list some, sp_print_fn *print_item, const char *between)
{
    for (size_t i = 0; i < some.count; i++) {
        if ((i > 0 && !sp_put_text(printer, between)) ||
            !print_item(printer, item, items->columns, some.first + i))
            return false;
    }
    return true;
}

bool sp_print_items(sp_printer *printer, const sp_type *type, const sp_column *column, size_t row,
                    sp_print_fn *print_item, const char *between)
{
    const sp_type *item = type->parts[0];
    sp_list list = column->lists[row];
    if (list.stored == NULL)
        return print_some(printer, item, column->items, list, print_item, between);

    sp_row_reader *reader = sp_row_reader_open(printer->env, item);
    if (reader == NULL)
        return false;
    sp_row_reader_start(reader, list.stored->store, list.stored->items);
    const sp_batch *items;
    for (const char *before = "";
         (items = sp_row_reader_next(reader)) != NULL && sp_put_text(printer, before) &&
         print_some(printer, item, items, (sp_list){.count = (uint32_t)items->rows}, print_item,
                    between);)
        before = between;
    sp_row_reader_free(reader);
    return items == NULL && sp_ok(printer->env);
}

static bool open_bracket(sp_printer *printer, const sp_type *type, const char *unlabelled)
{
    return sp_put_text(printer, type->label != NULL ? type->label : unlabelled) &&
           sp_put_text(printer, "(");
}

static bool print_list(sp_printer *printer, const sp_type *type, const sp_column *column,
                       size_t row)
{
    if (type->kind == SP_OPTION && sp_is_none(column->lists[row]))
        return sp_put_text(printer, "None");
    return open_bracket(printer, type, type->kind == SP_OPTION ? "Some" : "List") &&
           sp_print_items(printer, type, column, row,
                          sp_is_map(type) ? print_entry : sp_print_scala, ", ") &&
           sp_put_text(printer, ")");
}

static bool print_tuple(sp_printer *printer, const sp_type *type, const sp_column *columns,
                        size_t row)
{
    if (!open_bracket(printer, type, ""))
        return false;
    for (size_t i = 0; i < type->part_count; columns += type->parts[i++]->width) {
        if ((i > 0 && !sp_put_text(printer, ",")) ||
            !sp_print_scala(printer, type->parts[i], columns, row))
            return false;
    }
    return sp_put_text(printer, ")");
}

bool sp_print_scala(sp_printer *printer, const sp_type *type, const sp_column *columns, size_t row)
{
    char number[SP_NUMBER_BYTES_MAX + SP_PAD];
    switch (type->kind) {
    case SP_LONG:
        return sp_put(
            printer, number,
            (type == &sp_type_char ? sp_utf8_put : sp_format_long)(number, columns->longs[row]),
            true);
    case SP_DOUBLE:
        return sp_put(printer, number, sp_format_double(number, columns->doubles[row]), true);
    case SP_BOOL:
        return sp_put_text(printer, columns->bools[row] ? "true" : "false");
    case SP_STRING:
        return sp_put(printer, columns->strings[row].ptr, columns->strings[row].len, true);
    case SP_TUPLE:
        return type == &sp_type_row ? sp_print_scala(printer, &sp_type_string, columns, row)
                                    : print_tuple(printer, type, columns, row);
    default:
        return print_list(printer, type, columns, row);
    }
}

static bool print_record(sp_printer *printer, const sp_batch *batch, size_t row)
{
    const sp_type *type = batch->type;
    if (printer->style == SP_STYLE_SCALA)
        return sp_print_scala(printer, type, batch->columns, row);
    if (printer->style != SP_STYLE_TABS)
        return (printer->style == SP_STYLE_CSV ? sp_print_csv : sp_print_json)(printer, batch, row);
    for (size_t i = 0; i < type->width; i++) {
        if (type->fields[i] == &sp_type_layout)
            continue;
        if ((i > 0 && !sp_put_text(printer, "\t")) ||
            !sp_print_scala(printer, type->fields[i], &batch->columns[i], row))
            return false;
    }
    return true;
}

static bool print_line(sp_printer *printer, const sp_batch *batch, size_t row)
{
    if (!print_record(printer, batch, row) || !sp_put_text(printer, "\n"))
        return false;
    printer->line_start = printer->bytes;
    return !printer->mid_line || drain_lines(printer);
}

/* Prints strings, from the first, for as long as they fit; gives the next. */
static size_t print_strings(sp_printer *printer, const spill_str *strings, size_t first, size_t end)
{
    char *at = printer->text + printer->bytes;
    const char *limit = printer->text + printer->capacity_bytes;
    size_t row = first;
    for (; row < end && strings[row].len < (size_t)(limit - at); row++) {
        spill_str string = strings[row];
        sp_copy_padded(at, string.ptr, string.len);
        at += string.len;
        *at++ = '\n';
    }
    printer->line_start = printer->bytes = (size_t)(at - printer->text);
    return row;
}

bool sp_print(sp_printer *printer, const sp_batch *batch)
{
    bool as_they_are = batch->type->kind == SP_STRING &&
                       (printer->style == SP_STYLE_TABS || printer->style == SP_STYLE_SCALA);
    for (size_t row = 0; row < batch->rows; row++) {
        if (as_they_are)
            row = print_strings(printer, batch->columns[0].strings, row, batch->rows);
        if (row < batch->rows && !print_line(printer, batch, row))
            return false;
    }
    return true;
}

bool sp_print_value(sp_printer *printer, const sp_type *type, const sp_column *columns, size_t row)
{
    bool ok = sp_print_scala(printer, type, columns, row) &&
              drain(printer, printer->text, printer->bytes, false);
    printer->bytes = 0;
    return ok;
}

bool sp_print_flush(sp_printer *printer)
{
    return drain_lines(printer);
}
