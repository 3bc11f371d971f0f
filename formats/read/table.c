#include "formats/read/table.h"

#include "formats/read/preamble.h"
#include "formats/rows/csv.h"

enum { SHOWN_BYTES = 100 };

static const sp_layout **slot_of(const sp_table_files *table, int64_t id)
{
    size_t slot = ((uint64_t)id >> 17) % table->layout_slots;
    while (table->layouts[slot] != NULL && table->layouts[slot]->id != id)
        slot = (slot + 1) % table->layout_slots;
    return &table->layouts[slot];
}

const sp_layout *sp_table_files_layout(const sp_table_files *table, int64_t id)
{
    return table->layout_slots > 0 ? *slot_of(table, id) : NULL;
}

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

static bool name_columns(sp_env *env, sp_arena *arena, sp_layout *layout, const sp_preamble *from)
{
    spill_header *header = &layout->header;
    const sp_dialect *dialect = &layout->dialect;
    header->text = layout->header_line =
        (spill_str){sp_arena_copy(env, arena, from->first.ptr, from->first.len), from->first.len};
    spill_str *names = sp_arena_alloc(env, arena, header->width * sizeof *names);
    header->names = names;
    if (!sp_ok(env) || !sp_name_index_open(env, arena, &layout->columns, names, header->width))
        return false;
    for (size_t i = 0; i < header->width; i++) {
        bool escaped;
        spill_str field = sp_csv_field_in(dialect, header->text.ptr, from->parts, i);
        names[i] = sp_csv_unquote(field, dialect, &escaped);
        char *room = escaped ? sp_arena_bytes(env, arena, field.len) : NULL;
        if (room != NULL)
            names[i] = sp_csv_unescape(field, dialect, room);
        sp_name_index_add(&layout->columns, i);
    }
    char *text = sp_csv_is_standard(dialect)
                     ? NULL
                     : sp_arena_bytes(env, arena, sp_header_bytes_max(header));
    if (text != NULL)
        header->text = (spill_str){
            text, (size_t)(sp_header_put_names(text, header, header->separator) - text)};
    return sp_ok(env);
}

/* Files with one header share a layout, so that memory does not grow with their number. */
static const sp_layout *intern(sp_env *env, sp_arena *arena, sp_table_files *table,
                               const sp_preamble *from, bool is_named)
{
    spill_str text = {from->first.ptr, is_named ? from->first.len : 0};
    sp_layout made = {
        sp_layout_id(&from->dialect, text), from->dialect,
        .header = {from->dialect.format, from->dialect.separator, .width = from->dialect.width}};
    if (made.dialect.format == SPILL_FORMAT_CSV && made.dialect.separator_rest.len > 0)
        made.header.separator = ',';
    const sp_layout **slot = slot_of(table, made.id);
    const sp_layout *known = *slot;
    if (known != NULL && text.len > 0 && !sp_same_text(known->header_line, text)) {
        sp_fail(env, SPILL_ERR_DATA, "two headers have the same hash; rename a column in one");
        return NULL;
    }
    if (known != NULL && known->header.width == made.header.width)
        return known;
    if (text.len > 0 && !name_columns(env, arena, &made, from))
        return NULL;
    return *slot = sp_arena_copy(env, arena, &made, sizeof made);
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

bool sp_table_files_analyse(sp_env *env, sp_arena *arena, sp_table_files *table,
                            const spill_table_options *options)
{
    size_t count = table->splits.input_count;
    size_t slots = count + count / 4 + 1;
    table->is_ragged = options->ragged;
    table->files = sp_arena_alloc(env, arena, count * sizeof *table->files);
    table->layouts = sp_arena_alloc(env, arena, slots * sizeof(sp_layout *));
    table->starts = sp_arena_alloc(env, arena, table->splits.pieces * sizeof *table->starts);
    sp_preamble *preamble = sp_ok(env) ? sp_alloc(env, sizeof *preamble) : NULL;
    if (preamble == NULL)
        return false;
    table->layout_slots = slots;
    for (size_t i = 0; i < count && sp_keep_going(env) &&
                       sp_preamble_read(env, preamble, &table->splits.inputs[i], options) &&
                       (options->no_header || refuse_nul(env, &table->splits.inputs[i], preamble));
         i++)
        table->files[i] =
            (sp_table_file){intern(env, arena, table, preamble, !options->no_header),
                            preamble->rows_start, preamble->framing, has_comments(preamble)};
    sp_preamble_release(env, preamble);
    sp_free(env, preamble);
    return sp_ok(env) && (options->no_title || check_headers(env, table));
}
