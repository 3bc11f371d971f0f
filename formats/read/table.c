#include "formats/read/table.h"

#include "formats/read/preamble.h"
#include "formats/rows/csv.h"
#include "formats/rows/layout_registry.h"

enum { SHOWN_BYTES = 100 };

const sp_layout *sp_table_files_first_layout(const sp_table_files *table)
{
    for (size_t i = 0; i < table->splits.input_count; i++) {
        const sp_layout *layout = table->files[i].layout;
        if (layout->dialect.format != SPILL_FORMAT_CSV || layout->header.width > 0)
            return layout;
    }
    return NULL;
}

static bool refuse_nul(sp_env *env, const sp_input *input, const sp_preamble *preamble)
{
    return memchr(preamble->first.ptr, 0, preamble->first.len) == NULL ||
           sp_fail(env, SPILL_ERR_DATA,
                   "%s has NUL bytes in its header; if it is text, name its encoding, as with "
                   "--encoding utf-16le (in a script, encoding=)",
                   sp_input_name(input));
}

static const sp_layout *layout_of_header(sp_env *env, const sp_preamble *from)
{
    const sp_dialect *dialect = &from->dialect;
    sp_arena arena = {0};
    spill_str *names = sp_arena_alloc(env, &arena, dialect->width * sizeof *names);
    for (size_t i = 0; names != NULL && i < dialect->width; i++) {
        bool escaped;
        spill_str field = sp_csv_field_in(dialect, from->first.ptr, from->parts, i);
        names[i] = sp_csv_unquote(field, dialect, &escaped);
        char *room = escaped ? sp_arena_bytes(env, &arena, field.len) : NULL;
        if (room != NULL)
            names[i] = sp_csv_unescape(field, dialect, room);
    }
    const sp_layout *layout =
        sp_ok(env) ? sp_layout_of_header(env, dialect, from->first, names, dialect->width) : NULL;
    sp_arena_free(env, &arena);
    return layout;
}

/* Without a header, a layout has no width. The reader and the verbs want that of the first row, so
 * the file gets a copy with that width, unless the file before it has one. */
static const sp_layout *layout_without_header(sp_env *env, sp_arena *arena,
                                              const sp_dialect *dialect, const sp_layout *before)
{
    const sp_layout *known = sp_layout_of_header(env, dialect, sp_str(""), NULL, 0);
    if (known == NULL || dialect->width == 0)
        return known;
    if (before != NULL && before->id == known->id && before->header.width == dialect->width)
        return before;
    sp_layout *copy = sp_arena_copy(env, arena, known, sizeof *known);
    if (copy != NULL)
        copy->header.width = copy->dialect.width = dialect->width;
    return copy;
}

/* Whether the header has a title above it that starts with #. */
static bool has_comments(const sp_preamble *from)
{
    return from->first.len > 0 && from->parser.rows[0].ptr != from->first.ptr &&
           *from->parser.rows[0].ptr == '#';
}

/* The parts of one table have mostly the same names. If two files have as many columns, and at most
 * half of their names in common, their first rows may be data. */
static bool check_headers(sp_env *env, const sp_table_files *table)
{
    const sp_layout *first = sp_table_files_first_layout(table);
    for (size_t i = 0; first != NULL && i < table->splits.input_count; i++) {
        const spill_header *own = &table->files[i].layout->header;
        if (own == &first->header || own->names == NULL || own->width != first->header.width)
            continue;
        size_t shared = 0;
        for (size_t column = 0; column < own->width; column++)
            shared += sp_name_index_find(&first->columns, own->names[column]) != SP_NO_COLUMN;
        if (2 * shared <= own->width)
            return sp_fail(env, SPILL_ERR_DATA,
                           "%s starts with \"%.*s\", and an earlier file with \"%.*s\"; use "
                           "--no-header (in a script, header=false) if those are data, or --skip 0 "
                           "(skip=0) if each file has a header of its own",
                           sp_input_name(&table->splits.inputs[i]),
                           (int)sp_min(own->text.len, SHOWN_BYTES), own->text.ptr,
                           (int)sp_min(first->header.text.len, SHOWN_BYTES),
                           first->header.text.ptr);
    }
    return true;
}

static bool add_file(sp_env *env, sp_arena *arena, sp_table_files *table, size_t index,
                     const sp_preamble *from, bool has_header)
{
    const sp_input *input = &table->splits.inputs[index];
    if (has_header && !refuse_nul(env, input, from))
        return false;
    const sp_layout *before = index > 0 ? table->files[index - 1].layout : NULL;
    const sp_layout *layout = has_header
                                  ? layout_of_header(env, from)
                                  : layout_without_header(env, arena, &from->dialect, before);
    if (layout == NULL)
        return false;
    table->files[index] =
        (sp_table_file){layout, from->rows_start, from->framing, has_comments(from)};
    /* A line that starts two files is no data. */
    sp_row_warning *alone = &table->header_only;
    if (layout == before && alone->input == input - 1)
        alone->input = NULL;
    if (layout != before && from->is_only_a_header && alone->input == NULL) {
        alone->input = input;
        alone->offset = from->rows_start;
    }
    return true;
}

bool sp_table_files_analyse(sp_env *env, sp_arena *arena, sp_table_files *table,
                            const spill_table_options *options)
{
    size_t count = table->splits.input_count;
    table->is_ragged = options->ragged;
    table->files = sp_arena_alloc(env, arena, count * sizeof *table->files);
    table->bounds = sp_arena_alloc(env, arena, table->splits.pieces * sizeof *table->bounds);
    sp_preamble *preamble = sp_ok(env) ? sp_alloc(env, sizeof *preamble) : NULL;
    if (preamble == NULL)
        return false;
    for (size_t i = 0;
         i < count && sp_keep_going(env) &&
         sp_preamble_read(env, preamble, &table->splits.inputs[i], options) &&
         add_file(env, arena, table, i, preamble, !options->no_header && preamble->first.len > 0);
         i++) {
    }
    sp_preamble_release(env, preamble);
    sp_free(env, preamble);
    return sp_ok(env) && (options->no_title || check_headers(env, table));
}
