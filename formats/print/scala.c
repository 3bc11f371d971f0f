#include "formats/print/scala.h"

#include "formats/text/big_number.h"
#include "formats/text/calendar.h"
#include "formats/text/float32.h"

static bool print_entry(sp_printer *printer, const sp_type *pair, const sp_column *columns,
                        size_t row)
{
    return sp_print_scala(printer, pair->parts[0], columns, row) && sp_put_text(printer, " -> ") &&
           sp_print_scala(printer, pair->parts[1], columns + pair->parts[0]->width, row);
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

static bool print_logical(sp_printer *printer, const sp_type *type, const sp_column *columns,
                          size_t row)
{
    char room[SP_TIME_BYTES_MAX];
    if (type->logical < SP_BIG_INT)
        return sp_put(printer, room,
                      (size_t)(sp_put_time(room, type->logical, columns, row) - room), false);
    size_t bytes = sp_big_text_bytes(columns, row, false);
    char *text = bytes <= sizeof room ? room : sp_alloc(printer->env, bytes);
    bool ok = text != NULL &&
              sp_put(printer, text, (size_t)(sp_put_big(text, columns, row, false) - text), false);
    if (text != room)
        sp_free(printer->env, text);
    return ok;
}

bool sp_print_scala(sp_printer *printer, const sp_type *type, const sp_column *columns, size_t row)
{
    char number[SP_NUMBER_BYTES_MAX + SP_PAD];
    if (SP_RARELY(type->logical > SP_NUMERAL))
        return print_logical(printer, type, columns, row);
    switch (type->kind) {
    case SP_LONG:
        return sp_put(
            printer, number,
            (type == &sp_type_char ? sp_utf8_put : sp_format_long)(number, columns->longs[row]),
            true);
    case SP_DOUBLE:
        /* The only label that a double has is Float. */
        if (SP_RARELY(type->label != NULL))
            return sp_put(printer, number, sp_format_float(number, (float)columns->doubles[row]),
                          true);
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
