#include "formats/read/table.h"

#include "formats/read/preamble.h"
#include "formats/rows/csv.h"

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

static bool name_columns(sp_env *env, sp_arena *arena, sp_layout *layout, const sp_preamble *from)
{
    spill_header *header = &layout->header;
    header->text =
        (spill_str){sp_arena_copy(env, arena, from->first.ptr, from->first.len), from->first.len};
    spill_str *names = sp_arena_alloc(env, arena, header->width * sizeof *names);
    header->names = names;
    for (size_t i = 0; sp_ok(env) && i < header->width; i++) {
        bool doubled;
        names[i] = sp_csv_unquote(sp_csv_field(header->text.ptr, from->parts, i), &layout->dialect,
                                  &doubled);
        char *room = doubled ? sp_arena_bytes(env, arena, names[i].len) : NULL;
        if (room != NULL)
            names[i] = sp_csv_undouble(names[i], room);
    }
    return sp_ok(env);
}

/* Files with one header share a layout, so that memory does not grow with their number. */
static const sp_layout *intern(sp_env *env, sp_arena *arena, sp_table_files *table,
                               const sp_preamble *from, bool is_named)
{
    spill_str text = {from->first.ptr, is_named ? from->first.len : 0};
    sp_layout made = {
        sp_layout_id(&from->dialect, text),
        from->dialect,
        {from->dialect.format, from->dialect.separator, .width = from->dialect.width}};
    const sp_layout **slot = slot_of(table, made.id);
    const sp_layout *known = *slot;
    if (known != NULL && text.len > 0 &&
        (known->header.text.len != text.len ||
         memcmp(known->header.text.ptr, text.ptr, text.len) != 0)) {
        sp_fail(env, SPILL_ERR_DATA, "two headers have the same hash; rename a column in one");
        return NULL;
    }
    if (known != NULL && known->header.width == made.header.width)
        return known;
    if (text.len > 0 && !name_columns(env, arena, &made, from))
        return NULL;
    return *slot = sp_arena_copy(env, arena, &made, sizeof made);
}

bool sp_table_files_analyse(sp_env *env, sp_arena *arena, sp_table_files *table,
                            const spill_table_options *options)
{
    size_t count = table->splits.input_count;
    size_t slots = count + count / 4 + 1;
    table->allows_long_rows = options->allows_long_rows;
    table->files = sp_arena_alloc(env, arena, count * sizeof *table->files);
    table->layouts = sp_arena_alloc(env, arena, slots * sizeof(sp_layout *));
    table->starts = sp_arena_alloc(env, arena, table->splits.pieces * sizeof *table->starts);
    sp_preamble *preamble = sp_ok(env) ? sp_alloc(env, sizeof *preamble) : NULL;
    if (preamble == NULL)
        return false;
    table->layout_slots = slots;
    for (size_t i = 0; i < count && sp_keep_going(env) &&
                       sp_preamble_read(env, preamble, &table->splits.inputs[i], options);
         i++)
        table->files[i] = (sp_table_file){intern(env, arena, table, preamble, !options->no_header),
                                          preamble->rows_start};
    sp_preamble_release(env, preamble);
    sp_free(env, preamble);
    return sp_ok(env);
}
