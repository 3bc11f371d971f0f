#include "formats/rows/sample.h"

/* Values of one length from this up, such as hashes, are taken to be of one kind. */
enum { LONG_ID_BYTES = 16 };

sp_sample sp_sample_of(const sp_row_parser *parser, const sp_dialect *dialect)
{
    sp_sample it = {parser, dialect, .rows = sp_min(parser->count, SP_SAMPLE_ROWS)};
    for (size_t row = 0; row < it.rows; row++) {
        for (size_t column = 0; column < sp_sample_width(&it, row); column++)
            it.filled[row] += sp_trim(sp_sample_field(&it, row, column)).len > 0;
    }
    return it;
}

spill_str sp_sample_value(const sp_sample *it, size_t row, size_t column)
{
    bool escaped;
    return column < sp_sample_width(it, row)
               ? sp_trim(sp_csv_unquote(sp_sample_field(it, row, column), it->dialect, &escaped))
               : sp_str("");
}

bool sp_sample_fits(const sp_sample *it, size_t row, size_t other)
{
    size_t wider = sp_sample_width(it, row) > sp_sample_width(it, other) ? row : other;
    size_t width = sp_min(sp_sample_width(it, row), sp_sample_width(it, other));
    return sp_sample_width(it, wider) == width ||
           sp_csv_has_trailing_separator(it->dialect, it->parser->rows[wider].ptr,
                                         it->parser->parts[wider], width);
}

size_t sp_sample_usual_row(const sp_sample *it, size_t first)
{
    size_t usual = first;
    for (size_t row = first, most = 0; row < it->rows; row++) {
        size_t width = sp_sample_width(it, row);
        size_t count = 0;
        for (size_t other = first; other < it->rows; other++)
            count += it->filled[other] > 0 && sp_sample_width(it, other) == width;
        if (count > most || (count == most && width > sp_sample_width(it, usual))) {
            most = count;
            usual = row;
        }
    }
    return usual;
}

bool sp_sample_follows_gap(const sp_sample *it, size_t row)
{
    const spill_str *rows = it->parser->rows;
    const char *end = rows[row - 1].ptr + rows[row - 1].len;
    const char *next = end + 1 + (end[0] == '\r' && end[1] == '\n');
    return it->filled[row - 1] == 0 || (next < rows[row].ptr && (*next == '\r' || *next == '\n'));
}

static size_t skip_digits(spill_str text, size_t at)
{
    while (at < text.len && text.ptr[at] >= '0' && text.ptr[at] <= '9')
        at++;
    return at;
}

static bool has_digit(spill_str text)
{
    size_t at = 0;
    while (at < text.len && skip_digits(text, at) == at)
        at++;
    return at < text.len;
}

static bool is_number(spill_str text)
{
    return sp_notation_read((sp_notation){false, true}, text, NULL) > 0 ||
           sp_notation_read((sp_notation){true, true}, text, NULL) > 0;
}

/* Whether the text is digits and punctuation, as a date, a time or a version is. */
static bool is_figures(spill_str text)
{
    size_t at = skip_digits(text, 0);
    while (at > 0 && at < text.len && memchr("-+./: ", text.ptr[at], 6) != NULL)
        at = skip_digits(text, at + 1);
    return at > 0 && at == text.len;
}

static bool is_year(spill_str text)
{
    return text.len == 4 && skip_digits(text, 0) == 4 &&
           (sp_starts_with(text, sp_str("19")) || sp_starts_with(text, sp_str("20")));
}

static bool is_address(spill_str text)
{
    const char *at = memchr(text.ptr, '@', text.len);
    return (at != NULL && at > text.ptr && memchr(text.ptr, ' ', text.len) == NULL) ||
           memmem(text.ptr, text.len, "://", 3) != NULL;
}

/* Whether two values differ only in their digits, as two dates or the ids A7 and A12 do. */
static bool have_one_pattern(spill_str a, spill_str b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        if ((skip_digits(a, i) > i) != (skip_digits(b, j) > j))
            return false;
        i = skip_digits(a, i);
        j = skip_digits(b, j);
        if (i == a.len || j == b.len || a.ptr[i] != b.ptr[j])
            return i == a.len && j == b.len;
    }
}

static bool are_of_one_kind(spill_str a, spill_str b)
{
    return (is_address(a) && is_address(b)) ||
           (has_digit(a) && (have_one_pattern(a, b) || (a.len == b.len && a.len >= LONG_ID_BYTES)));
}

/* Returns 1 if a field is like those below it, -1 if it is unlike them, and otherwise 0. */
static int compare_with_column(const sp_sample *it, size_t row, size_t column)
{
    spill_str own = sp_sample_value(it, row, column);
    size_t values = 0, numbers = 0, counted = 0, kindred = 0, equal = 0, year_sized = 0;
    for (size_t below = row + 1; below < it->rows; below++) {
        spill_str value = sp_sample_value(it, below, column);
        /* A repeated header is no evidence. The reader reports it. */
        if (value.len == 0 || sp_same_text(it->parser->rows[below], it->parser->rows[row]))
            continue;
        values++;
        numbers += is_number(value);
        counted += skip_digits(value, 0) > 0;
        kindred += are_of_one_kind(own, value);
        equal += sp_same_text(sp_sample_field(it, row, column), sp_sample_field(it, below, column));
        year_sized += value.len == 4 && skip_digits(value, 0) == 4;
    }
    bool is_numeric = 2 * numbers > values;
    /* Years are the usual names of columns of figures, and a column of row numbers has no name. */
    if (column > 0 && is_year(own) && !is_number(sp_sample_value(it, row, 0)) &&
        2 * year_sized <= values)
        return -1;
    if (own.len == 0)
        return column == 0 && is_numeric ? -1 : 0;
    if (row + 1 == it->rows)
        return is_number(own) || is_figures(own);
    if (is_number(own))
        return is_numeric;
    if (2 * kindred > values || (equal > 1 && 8 * equal > values && !is_numeric))
        return 1;
    return is_numeric || (2 * counted > values && !has_digit(own)) ? -1 : 0;
}

sp_likeness sp_sample_likeness(const sp_sample *it, size_t row)
{
    sp_likeness found = {0};
    spill_str name = {0};
    for (size_t column = 0; column < sp_sample_width(it, row); column++) {
        spill_str own = sp_sample_value(it, row, column);
        int sign = compare_with_column(it, row, column);
        found.like += sign > 0;
        found.unlike += sign < 0;
        found.numbers += sign >= 0 && (is_number(own) || (sign > 0 && skip_digits(own, 0) > 0));
        if (sign < 0 && own.len > 0) {
            found.has_several_names |= name.ptr != NULL && !sp_same_text(name, own);
            name = own;
        }
    }
    return found;
}
