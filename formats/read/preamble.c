#include "formats/read/preamble.h"

#include "formats/rows/csv.h"
#include "formats/rows/header.h"
#include "formats/rows/json_value.h"
#include "formats/text/scan.h"
#include "formats/text/utf8.h"

/* What is judged is the same at every budget. */
enum { FIRST_BYTES = 4 << 10, SAMPLE_BYTES = 128 << 10 };

/* The text is what starts at rows_start. */
static bool read_more(sp_env *env, sp_preamble *it, const sp_input *input)
{
    size_t had = it->text.bytes;
    size_t limit = env->shared->record_bytes_max;
    if (had > limit + 1)
        return sp_fail_at(env, input, it->rows_start,
                          "the row is longer than the limit of %s, which is 1/16 of the memory "
                          "budget; or a quote in it is never closed",
                          sp_format_size(limit).text);
    size_t bytes = sp_min(sp_max(had, FIRST_BYTES), limit + 2 - had);
    size_t got;
    if (!sp_buffer_reserve(env, &it->text, had + bytes) ||
        !sp_source_read(env, &it->source, input, (char *)it->text.data + had, bytes,
                        it->rows_start + had, &got))
        return false;
    it->text.bytes += got;
    it->at_end = got < bytes;
    return true;
}

static void drop(sp_preamble *it, size_t bytes)
{
    it->rows_start += bytes;
    it->text.bytes -= bytes;
    memmove(it->text.data, (char *)it->text.data + bytes, it->text.bytes);
}

static void cut_lines(sp_preamble *it)
{
    sp_cut_aim(&it->cut, it->text.data, it->text.bytes, it->at_end);
    sp_cut_at_line_ends(&it->cut);
}

static bool skip_lines(sp_env *env, sp_preamble *it, const sp_input *input, size_t lines)
{
    while (lines > 0 && (it->text.bytes > 0 || !it->at_end)) {
        cut_lines(it);
        drop(it, lines < it->cut.count ? it->cut.starts[lines] : it->cut.used);
        lines -= sp_min(lines, it->cut.count);
        if (!it->at_end && it->cut.count == 0 && !read_more(env, it, input))
            return false;
    }
    return true;
}

/* Gives the next byte that is not white space, or -1 at the end and on error. */
static int skip_space(sp_env *env, sp_preamble *it, const sp_input *input)
{
    for (;;) {
        const char *text = it->text.data;
        size_t at = 0;
        while (at < it->text.bytes && sp_json_is_space(text[at]))
            at++;
        drop(it, at);
        if (it->text.bytes > 0)
            return (unsigned char)*text;
        if (it->at_end || !read_more(env, it, input))
            return -1;
    }
}

static bool enter_array(sp_env *env, sp_preamble *it, const sp_input *input)
{
    int first = skip_space(env, it, input);
    if (first >= 0 && first != '[')
        return sp_fail_at(env, input, it->rows_start,
                          "the file must be one JSON array; for an object on each line, use "
                          "--format jsonl (in a script, sc.jsonLines)");
    if (first >= 0) {
        drop(it, 1);
        if (skip_space(env, it, input) != ']')
            return sp_ok(env);
        drop(it, 1);
        if (skip_space(env, it, input) >= 0)
            return sp_fail_at(env, input, it->rows_start, "there is text after the array");
    }
    it->rows_start = SP_NO_MORE_ROWS;
    return sp_ok(env);
}

static bool has_sample(sp_preamble *it)
{
    cut_lines(it);
    return it->at_end || it->text.bytes >= SAMPLE_BYTES || it->cut.count >= SP_SAMPLE_ROWS;
}

/* Excel's way to name the separator. */
static char take_separator_line(sp_preamble *it)
{
    const char *text = it->text.data;
    if (it->cut.count == 0 || it->cut.rows[0].len != 5 || memcmp(text, "sep=", 4) != 0)
        return 0;
    char separator = text[4];
    drop(it, 5);
    return separator;
}

static bool read_header(sp_env *env, sp_preamble *it, const sp_input *input,
                        spill_table_options options)
{
    while (!has_sample(it)) {
        if (!read_more(env, it, input))
            return false;
    }
    if (!options.no_header && !options.no_title) {
        char declared = take_separator_line(it);
        if (options.separator == 0 && declared != '"')
            options.separator = declared;
    }
    sp_cutting *cut = &it->cut;
    for (;;) {
        sp_cut_aim(cut, it->text.data, it->text.bytes, it->at_end);
        size_t row;
        if (!sp_header_choose(env, cut, &options, &it->dialect, &row))
            return false;
        if (row < cut->count) {
            it->first = cut->rows[row];
            it->parts = cut->parts[row];
            it->rows_start +=
                options.no_header ? 0 : (size_t)(it->first.ptr - cut->text) + it->first.len;
            return true;
        }
        if (cut->fault != NULL)
            return sp_fail_at(env, input, it->rows_start + cut->fault_at, "%s", cut->fault);
        drop(it, cut->used);
        if (it->at_end && it->text.bytes == 0)
            return true;
        if (!it->at_end && !read_more(env, it, input))
            return false;
    }
}

static bool read_any(sp_env *env, sp_preamble *it, const sp_input *input,
                     const spill_table_options *options)
{
    if (!read_more(env, it, input))
        return false;
    drop(it, sp_mark_bytes((spill_str){it->text.data, it->text.bytes}));
    if (!skip_lines(env, it, input, options->skip))
        return false;
    if (options->format == SPILL_FORMAT_CSV || options->format == SPILL_FORMAT_TSV)
        return read_header(env, it, input, *options);
    return options->format != SPILL_FORMAT_JSON || enter_array(env, it, input);
}

bool sp_preamble_read(sp_env *env, sp_preamble *preamble, const sp_input *input,
                      const spill_table_options *options)
{
    preamble->dialect = (sp_dialect){.format = options->format, .separator = options->separator};
    preamble->first = (spill_str){sp_empty, 0};
    preamble->parts = (sp_parts){0};
    preamble->rows_start = preamble->text.bytes = 0;
    bool ok = read_any(env, preamble, input, options);
    sp_source_close(env, &preamble->source);
    return ok;
}

void sp_preamble_release(sp_env *env, sp_preamble *preamble)
{
    sp_buffer_free(env, &preamble->text);
    sp_cut_release(env, &preamble->cut);
}
