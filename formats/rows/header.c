#include "formats/rows/header.h"

#include "formats/rows/sample.h"
#include "formats/text/escape.h"

/* How well a separator explains the file, from worst to best. */
typedef enum fit {
    FIT_NONE,
    FIT_ONE_COLUMN,
    FIT_UNDER_TITLE, /* it would fit if the first row were a title, which is in doubt */
    FIT_FEW_ROWS,
    FIT_TITLED,
    FIT_MOST_ROWS,
    FIT_ALL_ROWS,
} fit;

/* The outcome of trying one separator. */
typedef struct candidate {
    fit fit;
    sp_dialect dialect;
    size_t header;
    bool has_rows;
    const char *doubt; /* NULL, or what the user has to settle */
} candidate;

static const char title_or_header[] =
    "cannot tell whether this line is the header or a title; say how many lines come before the "
    "header, even 0, with --skip (in a script, skip=), and add --no-header (header=false) if there "
    "is none";
static const char data_or_header[] =
    "the first row looks like the rows below it; use --no-header (in a script, header=false) if it "
    "is data, or --skip 0 (skip=0) if it is the header";
static const char comment_or_header[] =
    "use --comment '#' (in a script, comment=) if this line is a comment, or --skip 0 (skip=0) if "
    "it is the header";
static const char single_quotes[] =
    "a column below this header is in single quotes, and only double ones enclose a field; use "
    "--quotes always (in a script, quotes=\"always\") to read them as part of the values";
static const char which_separator[] =
    "more than one separator fits the header and the rows; name the right one with --sep (in a "
    "script, sep=)";

/* Rates a separator by how many of the rows below the header fit it. */
static fit rate(const sp_sample *it, size_t header)
{
    if (sp_sample_width(it, header) == 1)
        return FIT_ONE_COLUMN;
    size_t rows = 0;
    size_t fitting = 0;
    size_t split = 0;
    for (size_t row = header + 1; row < it->rows; row++) {
        bool counts = it->filled[row] > 0;
        rows += counts;
        fitting += counts && sp_sample_fits(it, row, header);
        split += counts && sp_sample_width(it, row) > 1;
    }
    return fitting == rows       ? FIT_ALL_ROWS
           : 2 * fitting >= rows ? FIT_MOST_ROWS
           : split > 0           ? FIT_FEW_ROWS
                                 : FIT_ONE_COLUMN;
}

/* Returns the first row that is as wide as most are, and more than half as full as any. */
static size_t start_of_table(const sp_sample *it, size_t first)
{
    size_t usual = sp_sample_usual_row(it, first);
    size_t fullest = 0;
    for (size_t row = first; row < it->rows; row++)
        fullest = sp_max(fullest, sp_sample_fits(it, row, usual) ? it->filled[row] : 0);
    size_t row = first;
    while (row < it->rows && (2 * it->filled[row] <= fullest ||
                              (sp_sample_width(it, row) < sp_sample_width(it, usual) &&
                               !sp_sample_fits(it, usual, row))))
        row++;
    return row < it->rows && fullest > 1 ? row : first;
}

/* Whether an empty row comes before this one, in a file that does not have one before every row. */
static bool is_set_apart(const sp_sample *it, size_t row)
{
    return sp_sample_follows_gap(it, row) &&
           (row + 2 >= it->rows || !sp_sample_follows_gap(it, row + 1) ||
            !sp_sample_follows_gap(it, row + 2));
}

typedef enum title_verdict { NO_TITLE, MAYBE_TITLE, TITLE } title_verdict;

/* Judges the rows from `first` up to `below`, which are narrower or emptier than the table. They
 * may also be a header that has empty names, over rows that have empty fields. So they are passed
 * over only if `below` looks like a header, and something else marks them as a title. */
static title_verdict judge_title(const sp_sample *it, size_t first, size_t below)
{
    bool are_brief = true;
    for (size_t row = first; row < below; row++)
        are_brief &= it->filled[row] <= 1 || sp_sample_width(it, row) + 1 < it->filled[below];
    spill_str text = sp_sample_value(it, first, 0);
    bool is_phrase = it->filled[first] == 1 && memchr(text.ptr, ' ', text.len) != NULL;
    bool is_comment = sp_starts_with(text, sp_str("#")) && !sp_sample_fits(it, below, first);
    bool is_narrow = sp_sample_width(it, first) < it->filled[below];
    bool is_apart = is_narrow ? sp_sample_follows_gap(it, below) : is_set_apart(it, below);
    sp_likeness row = sp_sample_likeness(it, below);
    bool stands_out = row.unlike > row.like;
    if (row.numbers > 0)
        return is_phrase || is_comment || (is_apart && (is_narrow || stands_out)) ? MAYBE_TITLE
                                                                                  : NO_TITLE;
    if (is_comment || (is_apart && is_narrow) ||
        (are_brief && (is_apart || (stands_out && (is_narrow || is_phrase)))))
        return TITLE;
    bool is_mostly_unnamed = it->filled[first] * 4 <= it->filled[below];
    return is_phrase || is_apart || stands_out || is_mostly_unnamed ? MAYBE_TITLE : NO_TITLE;
}

/* Whether the row below a full first row looks like a header too, as a row of units does. */
static bool has_second_header(const sp_sample *it, size_t first)
{
    size_t second = first + 1;
    while (second < it->rows && it->filled[second] == 0)
        second++;
    if (second + 1 >= it->rows || it->filled[second] < 2 ||
        sp_same_text(it->parser->rows[first], it->parser->rows[second]))
        return false;
    sp_likeness row = sp_sample_likeness(it, second);
    /* A spreadsheet's merged cell leaves columns without names, and the next row gives them. */
    size_t named_below = 0;
    for (size_t column = 1; column < sp_sample_width(it, first); column++)
        named_below += sp_sample_value(it, first, column).len == 0 &&
                       sp_sample_value(it, second, column).len > 0;
    if (row.numbers == 0 && named_below > 1 && sp_sample_value(it, second, 0).len == 0)
        return true;
    return row.numbers == 0 && row.unlike > row.like &&
           ((row.has_several_names && second + 2 < it->rows) || is_set_apart(it, second) ||
            *it->parser->rows[first].ptr == '#');
}

/* Fills in all of a candidate but its dialect. */
static void judge(const sp_sample *it, bool guesses, candidate *outcome)
{
    size_t first = 0;
    while (first < it->rows && it->filled[first] == 0)
        first++;
    outcome->header = first < it->rows ? first : it->parser->count;
    if (first == it->rows)
        return;
    outcome->fit = rate(it, first);
    outcome->has_rows = first + 1 < it->rows;
    if (!guesses)
        return;
    size_t below = start_of_table(it, first);
    title_verdict verdict = below > first ? judge_title(it, first, below) : NO_TITLE;
    if (verdict == TITLE) {
        outcome->header = below;
        outcome->fit = FIT_TITLED;
    } else if (verdict == MAYBE_TITLE) {
        outcome->fit = outcome->fit > FIT_UNDER_TITLE ? outcome->fit : FIT_UNDER_TITLE;
        outcome->doubt = title_or_header;
        return;
    }
    sp_likeness row = sp_sample_likeness(it, outcome->header);
    if (outcome->fit == FIT_ONE_COLUMN && sp_starts_with(it->parser->rows[first], sp_str("# "))) {
        outcome->doubt = comment_or_header;
        return;
    }
    outcome->doubt = row.like > 0 && row.like >= row.unlike   ? data_or_header
                     : has_second_header(it, outcome->header) ? title_or_header
                                                              : NULL;
}

/* Whether a space follows each separator of the header and of the row below, but before a quote. */
static bool is_spaced(const sp_sample *it, size_t header)
{
    size_t spaces = 0;
    for (size_t row = header; row < sp_min(header + 2, it->rows); row++) {
        for (size_t column = 1; column < sp_sample_width(it, row); column++) {
            spill_str field = sp_sample_field(it, row, column);
            if (field.len > 0 && *field.ptr != ' ' && (*field.ptr != '"' || row == header))
                return false;
            spaces += field.len > 0 && row == header;
        }
    }
    return spaces > 0;
}

/* Whether some column has values, and all of them are in single quotes. */
static bool has_single_quotes(const sp_sample *it, size_t header)
{
    for (size_t column = 0; column < sp_sample_width(it, header); column++) {
        size_t filled = 0;
        size_t quoted = 0;
        for (size_t row = header + 1; row < it->rows && filled == quoted; row++) {
            if (sp_sample_value(it, row, column).len == 0)
                continue;
            filled++;
            quoted += sp_is_single_quoted(sp_sample_field(it, row, column));
        }
        if (quoted > 0 && quoted == filled)
            return true;
    }
    return false;
}

static bool parse_with(sp_env *env, sp_row_parser *parser, const sp_dialect *dialect)
{
    sp_row_parser_reset(parser, parser->text, parser->bytes, parser->at_end);
    parser->ends_wanted = (size_t)4 * SP_SAMPLE_ROWS;
    return sp_csv_parse(env, parser, dialect);
}

static bool read_with(sp_env *env, sp_row_parser *parser, const spill_table_options *options,
                      char separator, candidate *it)
{
    *it = (candidate){.dialect = sp_dialect_named(options)};
    sp_dialect *dialect = &it->dialect;
    dialect->separator = separator;
    if (dialect->quotes == SPILL_QUOTES_AUTO && (separator != '\t' || !sp_csv_is_standard(dialect)))
        dialect->quotes = SPILL_QUOTES_ALWAYS;
    if (!parse_with(env, parser, dialect))
        return false;
    sp_sample rows = sp_sample_of(parser, dialect);
    judge(&rows, !options->no_header && !options->no_title, it);
    if (options->no_header)
        it->header = 0;
    if (it->header < parser->count) {
        dialect->width = sp_sample_width(&rows, it->header);
        dialect->spaced = !options->no_header && is_spaced(&rows, it->header);
        if (it->doubt == NULL && options->quotes == SPILL_QUOTES_AUTO && !options->no_header &&
            has_single_quotes(&rows, it->header))
            it->doubt = single_quotes;
    }
    return true;
}

/* Tabs are rare within values, so they need to fit only most rows, or in a TSV file any. */
static bool is_tabbed(const candidate *it, bool is_tsv)
{
    return it->dialect.separator == '\t' && it->fit >= (is_tsv ? FIT_FEW_ROWS : FIT_TITLED) &&
           (is_tsv || it->has_rows);
}

bool sp_header_choose(sp_env *env, sp_row_parser *parser, const spill_table_options *options,
                      sp_dialect *dialect, size_t *row)
{
    bool is_tsv = options->format == SPILL_FORMAT_TSV;
    char given[] = {sp_dialect_named(options).separator, 0};
    const char *separators = *given != 0                    ? given
                             : is_tsv && options->no_header ? "\t"
                             : is_tsv                       ? "\t,;|"
                                                            : ",\t;|";
    candidate best;
    if (!read_with(env, parser, options, *separators, &best))
        return false;
    while (*++separators != 0 && !is_tabbed(&best, is_tsv)) {
        candidate other;
        if (memchr(parser->text, *separators, parser->bytes) == NULL)
            continue;
        if (!read_with(env, parser, options, *separators, &other))
            return false;
        bool is_tie = other.fit == best.fit && !is_tabbed(&other, is_tsv);
        /* One column is no reason to leave the usual separator. */
        if (other.fit > FIT_ONE_COLUMN &&
            (other.fit > best.fit || (is_tie && other.dialect.width > best.dialect.width) ||
             (is_tabbed(&other, is_tsv) && (other.fit == best.fit || best.fit < FIT_ALL_ROWS))))
            best = other;
        if (is_tie && best.fit == FIT_ALL_ROWS && best.has_rows)
            best.doubt = which_separator;
    }
    *dialect = best.dialect;
    *row = best.header;
    /* Parses just as when the dialect was judged, so that the rows have the same indexes. */
    best.dialect.width = 0;
    best.dialect.spaced = false;
    if (!parse_with(env, parser, &best.dialect))
        return false;
    if (best.doubt != NULL) {
        sp_row_parser_fault(parser, (size_t)(parser->rows[*row].ptr - parser->text), best.doubt);
        *row = SIZE_MAX;
    }
    return true;
}
