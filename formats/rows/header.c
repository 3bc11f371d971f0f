#include "formats/rows/header.h"

#include "formats/rows/csv.h"
#include "formats/text/number.h"
#include "formats/text/utf8.h"

/* How well a separator explains the file, from worst to best. */
typedef enum fit {
    FIT_NONE,
    FIT_ONE_COLUMN,
    FIT_AMBIGUOUS, /* the first row may be a title, or the header of one column */
    FIT_RAGGED,    /* it splits the header, but most rows into another number of fields */
    FIT_TITLED,
    FIT_PLAIN,
} fit;

/* The outcome of trying one separator. */
typedef struct candidate {
    fit fit;
    sp_dialect dialect;
    size_t header;
} candidate;

typedef struct row_sample {
    const sp_row_parser *parser;
    const sp_dialect *dialect;
    size_t rows;
} row_sample;

static size_t width_of(const row_sample *it, size_t row)
{
    return it->parser->parts[row].count;
}

static spill_str raw_field(const row_sample *it, size_t row, size_t column)
{
    return sp_csv_field(it->parser->rows[row].ptr, it->parser->parts[row], column);
}

static spill_str value_of(const row_sample *it, size_t row, size_t column)
{
    bool doubled;
    return sp_trim(sp_csv_unquote(raw_field(it, row, column), it->dialect, &doubled));
}

static size_t count_filled(const row_sample *it, size_t row)
{
    size_t count = 0;
    for (size_t column = 0; column < width_of(it, row); column++)
        count += sp_trim(raw_field(it, row, column)).len > 0;
    return count;
}

/* Whether the value looks like a number, a date or a time. A decimal comma is allowed. */
static bool is_numeric(spill_str value)
{
    size_t digits = 0;
    for (size_t i = 0; i < value.len; i++) {
        bool is_digit = value.ptr[i] >= '0' && value.ptr[i] <= '9';
        if (!is_digit && memchr("+-.,:/ ", value.ptr[i], 7) == NULL)
            return false;
        digits += is_digit;
    }
    return digits > 0;
}

/* Returns the most common number of fields from row `first` on, and the larger in a tie. */
static size_t usual_width(const row_sample *it, size_t first)
{
    size_t width = 0;
    for (size_t row = first, most = 0; row < it->rows; row++) {
        size_t count = 0;
        for (size_t other = first; other < it->rows; other++)
            count += width_of(it, other) == width_of(it, row);
        if (count > most || (count == most && width_of(it, row) > width)) {
            most = count;
            width = width_of(it, row);
        }
    }
    return width;
}

/* A title is narrower than the table, or has only its first field filled, as spreadsheets write it.
 */
static bool may_be_title(const row_sample *it, size_t row, size_t width)
{
    return width_of(it, row) < width || count_filled(it, row) == (value_of(it, row, 0).len > 0);
}

static bool follows_gap(const row_sample *it, size_t row)
{
    const spill_str *rows = it->parser->rows;
    const char *end = rows[row - 1].ptr + rows[row - 1].len;
    return count_filled(it, row - 1) == 0 ||
           rows[row].ptr - end > 1 + (end[0] == '\r' && end[1] == '\n');
}

static bool looks_like_names(const row_sample *it, size_t row)
{
    for (size_t column = 0; column < width_of(it, row); column++) {
        if (is_numeric(value_of(it, row, column)))
            return false;
    }
    return count_filled(it, row) > 1 && count_filled(it, row) + 2 >= width_of(it, row);
}

static bool has_numbers_below(const row_sample *it, size_t header)
{
    for (size_t column = 0; column < width_of(it, header); column++) {
        size_t numbers = 0;
        size_t values = 0;
        for (size_t row = header + 1; row < it->rows; row++) {
            bool has_value = column < width_of(it, row) && value_of(it, row, column).len > 0;
            values += has_value;
            numbers += has_value && is_numeric(value_of(it, row, column));
        }
        if (numbers > 0 && numbers == values)
            return true;
    }
    return false;
}

static bool all_have_width(const row_sample *it, size_t first, size_t width)
{
    while (first < it->rows && width_of(it, first) == width)
        first++;
    return first == it->rows;
}

/* Rates the sample's separator, and sets *header to the row that would be the header. */
static fit judge(const row_sample *it, bool seeks_title, size_t *header)
{
    size_t first = 0;
    while (first < it->rows && count_filled(it, first) == 0)
        first++;
    *header = first < it->rows ? first : it->parser->count;
    if (first == it->rows)
        return FIT_NONE;
    size_t width = usual_width(it, first);
    size_t below = first;
    while (seeks_title && width > 1 && below < it->rows && may_be_title(it, below, width))
        below++;

    spill_str title = value_of(it, first, 0);
    if (below > first && below < it->rows) {
        bool is_phrase = memchr(title.ptr, ' ', title.len) != NULL;
        bool is_comment = title.len > 0 && *title.ptr == '#' && is_phrase;
        bool is_padded = width_of(it, first) == width && width > 2;
        /* Otherwise it may be a header that is one name short, over a row without numbers. */
        bool is_brief =
            count_filled(it, first) == 1 || count_filled(it, first) + 1 < count_filled(it, below);
        if (looks_like_names(it, below) && (is_comment || is_padded || follows_gap(it, below) ||
                                            (is_brief && has_numbers_below(it, below)))) {
            *header = below;
            return FIT_TITLED;
        }
        if (count_filled(it, first) == 1 && is_phrase && all_have_width(it, below, width))
            return FIT_AMBIGUOUS;
    }
    if (width_of(it, first) == 1)
        return FIT_ONE_COLUMN;
    bool is_apart = first + 1 < it->rows && follows_gap(it, first + 1);
    return width_of(it, first) == width && !is_apart ? FIT_PLAIN : FIT_RAGGED;
}

/* Whether a space follows each separator of the header and of the row below, but before a quote. */
static bool is_spaced(const row_sample *it, size_t header)
{
    size_t spaces = 0;
    for (size_t row = header; row < sp_min(header + 2, it->rows); row++) {
        for (size_t column = 1; column < width_of(it, row); column++) {
            spill_str field = raw_field(it, row, column);
            if (field.len > 0 && *field.ptr != ' ' && (*field.ptr != '"' || row == header))
                return false;
            spaces += field.len > 0 && row == header;
        }
    }
    return spaces > 0;
}

static bool parse_with(sp_env *env, sp_row_parser *parser, const sp_dialect *dialect)
{
    sp_row_parser_reset(parser, parser->text, parser->bytes, parser->at_end);
    return sp_csv_parse(env, parser, dialect);
}

static bool read_with(sp_env *env, sp_row_parser *parser, const spill_table_options *options,
                      char separator, candidate *it)
{
    spill_quotes quotes = options->quotes == SPILL_QUOTES_AUTO && separator != '\t'
                              ? SPILL_QUOTES_ALWAYS
                              : options->quotes;
    *it = (candidate){.dialect = {SPILL_FORMAT_CSV, separator, .quotes = quotes}};
    if (!parse_with(env, parser, &it->dialect))
        return false;
    row_sample rows = {parser, &it->dialect, sp_min(parser->count, SP_SAMPLE_ROWS)};
    it->fit = judge(&rows, !options->no_header && !options->no_title, &it->header);
    if (options->no_header)
        it->header = 0;
    if (it->header < parser->count) {
        it->dialect.width = width_of(&rows, it->header);
        it->dialect.spaced = !options->no_header && is_spaced(&rows, it->header);
    }
    return true;
}

bool sp_header_choose(sp_env *env, sp_row_parser *parser, const spill_table_options *options,
                      sp_dialect *dialect, size_t *row)
{
    bool is_tsv = options->format == SPILL_FORMAT_TSV;
    char given[] = {options->separator, 0};
    const char *separators = *given != 0                    ? given
                             : is_tsv && options->no_header ? "\t"
                             : is_tsv                       ? "\t,;|"
                                                            : ",\t;|";
    candidate best;
    if (!read_with(env, parser, options, *separators, &best))
        return false;
    while (*++separators != 0) {
        candidate other;
        if (memchr(parser->text, *separators, parser->bytes) == NULL)
            continue;
        if (!read_with(env, parser, options, *separators, &other))
            return false;
        /* One column is no reason to leave the usual separator. */
        if (other.fit > FIT_ONE_COLUMN &&
            (other.fit > best.fit ||
             (other.fit == best.fit && other.dialect.width > best.dialect.width)))
            best = other;
    }
    *dialect = best.dialect;
    *row = best.header;
    /* Parses just as when the dialect was judged, so that the rows have the same indexes. */
    best.dialect.width = 0;
    best.dialect.spaced = false;
    if (!parse_with(env, parser, &best.dialect))
        return false;
    if (best.fit == FIT_AMBIGUOUS) {
        sp_row_parser_fault(
            parser, (size_t)(parser->rows[*row].ptr - parser->text),
            "cannot tell whether this line is the header or a title; say how many lines "
            "come before the header, even 0, with --skip (in a script, skip=), and add "
            "--no-header (header=false) if there is none");
        *row = SIZE_MAX;
    }
    return true;
}
