#include "formats/read/fit.h"

#include <stdio.h>

#include "formats/rows/csv.h"
#include "formats/rows/picker.h"

/* Quotes between spaces or tabs are common in logs, and are no sign of CSV. */
static bool minds_quotes(const sp_dialect *dialect)
{
    return dialect->format == SPILL_FORMAT_LINES && (unsigned char)dialect->separator > ' ' &&
           dialect->quotes != SPILL_QUOTES_NEVER;
}

size_t sp_fit_skip(const sp_fit_rules *rules, const sp_row_parser *parser, size_t first)
{
    const sp_layout *layout = rules->file.layout;
    if (parser->used > rules->row_bytes_max)
        return first;
    if (layout->header.names == NULL) {
        bool is_due = minds_quotes(&layout->dialect) && first < parser->count &&
                      (first > 0 || memchr(parser->text, '"', parser->used) != NULL);
        return is_due ? first : parser->count;
    }
    const size_t width = layout->header.width;
    const size_t header_bytes = layout->header_line.len;
    /* The first byte shows whether a row may be blank, a comment, or the header again. In the last
     * case it may be that of a byte-order mark. */
    enum { IF_AS_LONG_AS_HEADER = 1, ALWAYS = 3 };
    uint8_t doubts[256] = {[' '] = ALWAYS, ['\t'] = ALWAYS, ['#'] = ALWAYS, [0xEF] = ALWAYS};
    doubts[(unsigned char)layout->dialect.separator] = ALWAYS;
    doubts[(unsigned char)*layout->header_line.ptr] |= IF_AS_LONG_AS_HEADER;
    size_t i = first;
    for (const size_t count = parser->count; i < count; i++) {
        spill_str row = parser->rows[i];
        if (SP_RARELY((parser->parts[i].count ^ width) |
                      (doubts[(unsigned char)*row.ptr] >> (row.len != header_bytes))))
            break;
    }
    return i;
}

static bool is_blank(const sp_dialect *dialect, spill_str row)
{
    for (size_t i = 0; i < row.len; i++) {
        if (sp_at_separator(dialect, sp_substring(row, i, row.len)))
            i += dialect->separator_rest.len;
        else if (row.ptr[i] != ' ' && row.ptr[i] != '\t')
            return false;
    }
    return true;
}

/* Whether one field of a plain line starts with a quote, and only a later one ends with it. */
static bool has_quoted_separator(const sp_dialect *dialect, spill_str line)
{
    if (memchr(line.ptr, '"', line.len) == NULL)
        return false;
    bool is_open = false;
    size_t from = 0;
    for (spill_str word; (word = sp_next_word(line, &from, dialect)).ptr != NULL;) {
        bool closes = word.len > 0 && word.ptr[word.len - 1] == '"';
        if (is_open && closes)
            return true;
        is_open |= word.len > 0 && *word.ptr == '"' && (!closes || word.len == 1);
    }
    return false;
}

sp_row_fit sp_fit_row(const sp_fit_rules *rules, spill_str *row, sp_parts *parts)
{
    const sp_layout *layout = rules->file.layout;
    const sp_dialect *dialect = &layout->dialect;
    const size_t width = layout->header.width;
    if (row->len > rules->row_bytes_max)
        return SP_ROW_TOO_LONG;
    if (layout->header.names == NULL)
        return minds_quotes(dialect) && has_quoted_separator(dialect, *row)
                   ? SP_ROW_QUOTED_SEPARATOR
                   : SP_ROW_FITS;
    if ((width > 1 || parts->count > 1) && is_blank(dialect, *row))
        return SP_ROW_BLANK;
    if (rules->is_ragged)
        return SP_ROW_FITS;
    if (sp_same_text(sp_substring(*row, sp_mark_bytes(*row), row->len), layout->header_line))
        return width > 1 ? SP_ROW_HEADER_AGAIN : SP_ROW_LIKE_HEADER;
    if (sp_csv_has_trailing_separator(dialect, row->ptr, *parts, width)) {
        parts->count--;
        row->len = parts->marks[width] - parts->origin;
    }
    bool fits = parts->count == width ||
                (parts->count + 1U == width && sp_trim(layout->header.names[width - 1]).len == 0);
    if (*row->ptr == '#' && (rules->file.has_comments || parts->count < width))
        return SP_ROW_COMMENT;
    return fits ? SP_ROW_FITS : SP_ROW_WRONG_WIDTH;
}

/* Names what in the row itself may have given it the wrong number of fields. */
static const char *likely_cause(const sp_layout *layout, spill_str row, sp_parts parts)
{
    const sp_dialect *dialect = &layout->dialect;
    const char *end = row.ptr + row.len;
    const char escaped_separator[] = {'\\', dialect->separator};
    if (dialect->escape == 0 && (end[-1] == '\\' || memmem(row.ptr, row.len, "\\\"", 2) != NULL ||
                                 memmem(row.ptr, row.len, escaped_separator, 2) != NULL))
        return "if a backslash escapes the next character, use --escape '\\' (in a script, "
               "escape=)";
    if (parts.count > layout->header.width)
        return "put quotes round a value that holds the separator, or name another with --sep, or "
               "pass over a title with --skip (in a script, sep= or skip=)";
    if (dialect->quotes == SPILL_QUOTES_AUTO && memchr(row.ptr, '"', row.len) != NULL)
        return "if quotes are plain text in this file, use --quotes never (in a script, quotes=)";
    return "put quotes round a value that holds a line break or a CR";
}

void sp_fit_explain(const sp_fit_rules *rules, sp_row_fit fit, spill_str row, sp_parts parts,
                    char *text, size_t text_bytes)
{
    static const char as_it_is[] = "to read such rows as they are, use --ragged (ragged=true)";
    const sp_layout *layout = rules->file.layout;
    if (fit == SP_ROW_TOO_LONG)
        snprintf(text, text_bytes,
                 "the row is longer than the limit of %s, which is 1/16 of the memory budget and "
                 "at most 1 GiB",
                 sp_format_size(rules->row_bytes_max).text);
    else if (fit == SP_ROW_WRONG_WIDTH)
        snprintf(text, text_bytes, "the row has %u field%s, and the header %zu; %s; %s",
                 (unsigned)parts.count, parts.count == 1 ? "" : "s", layout->header.width,
                 likely_cause(layout, row, parts), as_it_is);
    else if (fit == SP_ROW_COMMENT)
        snprintf(text, text_bytes,
                 "the row looks like a comment; pass over those with --comment '#' (in a script, "
                 "comment=); %s",
                 as_it_is);
    else if (fit == SP_ROW_HEADER_AGAIN)
        snprintf(text, text_bytes,
                 "the row repeats the header; if files were joined with cat, name each of them "
                 "instead; %s",
                 as_it_is);
    else
        snprintf(text, text_bytes,
                 "the line has the separator within quotes; use --format csv, with --no-header if "
                 "it has none, or --quotes never to split there too");
}
