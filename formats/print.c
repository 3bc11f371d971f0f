#include "formats/print.h"

#include "formats/number.h"
#include "formats/utf8.h"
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

static bool put_without_room(sp_printer *printer, const char *text, size_t bytes)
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

SP_INLINE bool put(sp_printer *printer, const char *text, size_t bytes, bool padded)
{
    if (SP_RARELY(bytes > printer->capacity_bytes - printer->bytes))
        return put_without_room(printer, text, bytes);
    char *at = printer->text + printer->bytes;
    printer->bytes += bytes;
    if (padded)
        sp_copy_padded(at, text, bytes);
    else
        memcpy(at, text, bytes);
    return true;
}

SP_INLINE bool put_text(sp_printer *printer, const char *text)
{
    return put(printer, text, strlen(text), false);
}

static bool print_value(sp_printer *printer, const sp_type *type, const sp_column *columns,
                        size_t row);

static bool print_entry(sp_printer *printer, const sp_type *pair, const sp_column *columns,
                        size_t row)
{
    return print_value(printer, pair->parts[0], columns, row) && put_text(printer, " -> ") &&
           print_value(printer, pair->parts[1], columns + pair->parts[0]->width, row);
}

static bool print_items(sp_printer *printer, const sp_type *list, const sp_batch *items,
                        size_t first, size_t count, bool after_others)
{
    bool is_map = list->label != NULL && strcmp(list->label, "Map") == 0;
    for (size_t i = 0; i < count; i++) {
        if (((i > 0 || after_others) && !put_text(printer, ", ")) ||
            !(is_map ? print_entry : print_value)(printer, list->parts[0], items->columns,
                                                  first + i))
            return false;
    }
    return true;
}

static bool print_stored_items(sp_printer *printer, const sp_type *type, const sp_stored_list *list)
{
    sp_row_reader *reader = sp_row_reader_open(printer->env, type->parts[0]);
    if (reader == NULL)
        return false;
    sp_row_reader_start(reader, list->store, list->items);
    const sp_batch *items;
    for (bool later = false; (items = sp_row_reader_next(reader)) != NULL &&
                             print_items(printer, type, items, 0, items->rows, later);)
        later = true;
    sp_row_reader_free(reader);
    return items == NULL && sp_ok(printer->env);
}

static bool open_bracket(sp_printer *printer, const sp_type *type, const char *unlabelled)
{
    return put_text(printer, type->label != NULL ? type->label : unlabelled) &&
           put_text(printer, "(");
}

static bool print_list(sp_printer *printer, const sp_type *type, const sp_batch *items,
                       sp_list list)
{
    if (type->kind == SP_OPTION && list.count == 0 && list.stored == NULL)
        return put_text(printer, "None");
    return open_bracket(printer, type, type->kind == SP_OPTION ? "Some" : "List") &&
           (list.stored != NULL
                ? print_stored_items(printer, type, list.stored)
                : print_items(printer, type, items, list.first, list.count, false)) &&
           put_text(printer, ")");
}

static bool print_tuple(sp_printer *printer, const sp_type *type, const sp_column *columns,
                        size_t row)
{
    if (!open_bracket(printer, type, ""))
        return false;
    for (size_t i = 0; i < type->part_count; columns += type->parts[i++]->width) {
        if ((i > 0 && !put_text(printer, ",")) ||
            !print_value(printer, type->parts[i], columns, row))
            return false;
    }
    return put_text(printer, ")");
}

static bool print_value(sp_printer *printer, const sp_type *type, const sp_column *columns,
                        size_t row)
{
    char number[SP_NUMBER_BYTES_MAX + SP_PAD];
    switch (type->kind) {
    case SP_LONG:
        return put(
            printer, number,
            (type == &sp_type_char ? sp_utf8_put : sp_format_long)(number, columns->longs[row]),
            true);
    case SP_DOUBLE:
        return put(printer, number, sp_format_double(number, columns->doubles[row]), true);
    case SP_BOOL:
        return put_text(printer, columns->bools[row] ? "true" : "false");
    case SP_STRING:
        return put(printer, columns->strings[row].ptr, columns->strings[row].len, true);
    case SP_TUPLE:
        return print_tuple(printer, type, columns, row);
    default:
        return print_list(printer, type, columns->items, columns->lists[row]);
    }
}

static bool print_line(sp_printer *printer, const sp_batch *batch, size_t row)
{
    const sp_type *type = batch->type;
    if (printer->style == SP_STYLE_SCALA && !print_value(printer, type, batch->columns, row))
        return false;
    for (size_t i = 0; printer->style == SP_STYLE_TABS && i < type->width; i++) {
        if ((i > 0 && !put_text(printer, "\t")) ||
            !print_value(printer, type->fields[i], &batch->columns[i], row))
            return false;
    }
    if (!put_text(printer, "\n"))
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
    for (size_t row = 0; row < batch->rows; row++) {
        if (batch->type->kind == SP_STRING)
            row = print_strings(printer, batch->columns[0].strings, row, batch->rows);
        if (row < batch->rows && !print_line(printer, batch, row))
            return false;
    }
    return true;
}

bool sp_print_value(sp_printer *printer, const sp_type *type, const sp_column *columns, size_t row)
{
    bool ok = print_value(printer, type, columns, row) &&
              drain(printer, printer->text, printer->bytes, false);
    printer->bytes = 0;
    return ok;
}

bool sp_print_flush(sp_printer *printer)
{
    return drain_lines(printer);
}
