#include "formats/print/csv.h"

#include "formats/print/json.h"
#include "formats/print/scala.h"
#include "formats/text/escape.h"

/* A slice at a time, as the text may be longer than any buffer. */
static bool put_with_doubled_quotes(sp_printer *printer, spill_str text)
{
    enum { SLICE_BYTES = 512 };
    for (size_t at = 0; at < text.len; at += SLICE_BYTES) {
        char doubled[2 * SLICE_BYTES + SP_PAD];
        spill_str slice = sp_substring(text, at, sp_min(at + SLICE_BYTES, text.len));
        if (!sp_put(printer, doubled, (size_t)(sp_csv_double_quotes(doubled, slice) - doubled),
                    true))
            return false;
    }
    return true;
}

static bool put_quoted(sp_printer *printer, spill_str text)
{
    return sp_put_text(printer, "\"") &&
           (memchr(text.ptr, '"', text.len) == NULL ? sp_put(printer, text.ptr, text.len, true)
                                                    : put_with_doubled_quotes(printer, text)) &&
           sp_put_text(printer, "\"");
}

static bool needs_quotes(spill_str text, char separator)
{
    for (size_t at = 0; (at = sp_find_special(text, at, separator)) < text.len; at++) {
        if (sp_csv_needs_quotes(text, at, separator))
            return true;
    }
    return sp_is_single_quoted(text);
}

static bool print_field(sp_printer *printer, const sp_type *type, const sp_column *columns,
                        size_t row)
{
    char room[SP_PAD * 2];
    if (sp_prints_as_text(type)) {
        spill_str text = sp_text_to_print(type, columns, row, room);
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
    return sp_put_text(printer, "\"") && sp_print_json_value(printer, type, columns, row) &&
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

/* Whether the first field must be quoted for the row to be read back. A reader would otherwise skip
 * the row as blank, drop its start as a byte-order mark, or take a character in its only field for
 * the separator. */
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
