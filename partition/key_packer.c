#include "partition/key_packer.h"

#include "partition/dictionary.h"
#include "partition/list_reader.h"
#include "partition/ordered_bytes.h"

/* No cell is more than 16 times as large as its packed form. */
enum { SHORT_LIST_BYTES = 16 << 10, SURELY_SHORT_PACKED_BYTES = SHORT_LIST_BYTES / 16 };

typedef struct digest_writer {
    sp_ordered_writer writer; /* first, so that its callback can cast it */
    sp_digest digest;
} digest_writer;

/* Adds the size of the list's cells and strings to bytes. Stops early once the list is not short.
 */
static size_t add_size(sp_env *env, const sp_batch *items, sp_list list, size_t bytes)
{
    for (size_t field = 0; sp_list_size(list) > 0 && field < items->type->width; field++)
        bytes += sp_list_size(list) * sp_cell_bytes(items->type->fields[field]);
    if (bytes > SHORT_LIST_BYTES)
        return bytes;
    sp_list_reader it = sp_list_reader_open(env, items, list);
    for (; bytes <= SHORT_LIST_BYTES && sp_list_reader_has_items(env, &it); it.first = it.end) {
        for (size_t field = 0; field < it.batch->type->width; field++) {
            const sp_type *type = it.batch->type->fields[field];
            const sp_column *column = &it.batch->columns[field];
            for (size_t row = it.first; type->kind == SP_STRING && row < it.end; row++)
                bytes += column->strings[row].len;
            for (size_t row = it.first; sp_type_has_items(type) && row < it.end; row++)
                bytes = add_size(env, column->items, column->lists[row], bytes);
        }
    }
    sp_list_reader_close(&it);
    return bytes;
}

static bool is_long(sp_env *env, const sp_column *column, size_t row)
{
    return add_size(env, column->items, column->lists[row], 0) > SHORT_LIST_BYTES;
}

static void add_chunk(sp_ordered_writer *writer, spill_str chunk)
{
    sp_digest_add(&((digest_writer *)writer)->digest, chunk.ptr, chunk.len);
}

static sp_digest digest_of(sp_env *env, const sp_batch *batch, size_t field, size_t row)
{
    digest_writer it = {.writer = {env, .take = add_chunk}};
    sp_digest_text(&it.digest, batch->type->fields[field]->text);
    sp_write_ordered(&it.writer, batch, field, row);
    return it.digest;
}

/* Copies the list to the dictionary, unless it is there already. */
static bool remember(sp_env *env, sp_digest digest, const sp_batch *items, sp_list list)
{
    sp_dictionary_value known;
    env->packed_pointer = true;
    if (!sp_dictionary_get(env, digest, &known) || known.bytes > 0)
        return sp_ok(env);
    sp_stored_list copy = {.store = sp_dictionary_store(env)};
    sp_row_writer *writer = sp_row_writer_open(env, copy.store, items->type);
    if (writer == NULL)
        return false;
    sp_row_writer_copy_lists(writer);
    sp_list_reader it = sp_list_reader_open(env, items, list);
    while (sp_list_reader_has_items(env, &it) &&
           sp_row_writer_add(writer, it.batch, it.first, it.end - it.first))
        it.first = it.end;
    sp_list_reader_close(&it);
    bool ok = sp_ok(env) && sp_row_writer_finish_and_flush(writer, &copy.items);
    sp_row_writer_free(writer);
    return ok &&
           sp_dictionary_offer(env, digest, (spill_str){(const char *)&copy, sizeof copy}, &known);
}

static bool rewrite_row(sp_key_packer *self, sp_builder *to, const sp_batch *from, size_t row);

static bool rewrite_list(sp_key_packer *self, sp_builder *to, const sp_batch *from, size_t field,
                         size_t row)
{
    sp_env *env = to->env;
    const sp_column *column = &from->columns[field];
    sp_list list = column->lists[row];
    if (from->type->fields[field]->kind == SP_LIST && is_long(env, column, row)) {
        sp_digest digest = digest_of(env, from, field, row);
        sp_stored_list stand_in = sp_digest_as_list(digest);
        return sp_ok(env) && (!self->unpackable || remember(env, digest, column->items, list)) &&
               sp_builder_stored_list(to, field, to->batch.rows, &stand_in);
    }
    if (!sp_builder_list(to, field, to->batch.rows, sp_list_size(list)))
        return false;
    sp_list_reader it = sp_list_reader_open(env, column->items, list);
    while (sp_list_reader_has_items(env, &it) &&
           rewrite_row(self, to->items[field], it.batch, it.first))
        it.first++;
    sp_list_reader_close(&it);
    return sp_ok(env);
}

/* Adds a copy of the row in which short lists are inline, and long ones are their digests. */
static bool rewrite_row(sp_key_packer *self, sp_builder *to, const sp_batch *from, size_t row)
{
    if (!sp_builder_reserve(to, 1))
        return false;
    for (size_t field = 0; field < from->type->width; field++) {
        if (!(sp_type_has_items(from->type->fields[field])
                  ? rewrite_list(self, to, from, field, row)
                  : sp_builder_copy_cell(to, field, &from->columns[field], row)))
            return false;
    }
    to->batch.rows++;
    return true;
}

static bool note_stored_list(sp_packer *packer, const sp_type *item, sp_stored_list *list)
{
    (void)item;
    list->store = NULL; /* these bytes are thrown away, so they hold no pointer */
    ((sp_key_packer *)packer)->met_stored_list = true;
    return true;
}

static bool has_long_list(sp_env *env, const sp_batch *batch, const spill_str *packed)
{
    for (size_t field = 0; field < batch->type->width; field++) {
        if (!sp_type_has_items(batch->type->fields[field]))
            continue;
        for (size_t row = 0; row < batch->rows; row++) {
            if (packed[row].len > SURELY_SHORT_PACKED_BYTES &&
                is_long(env, &batch->columns[field], row))
                return true;
        }
    }
    return false;
}

/* Packing comes first, as it nearly always gives the answer, and shows cheaply when it does not. */
const spill_str *sp_pack_keys(sp_key_packer *self, const sp_batch *batch)
{
    sp_packer *packer = &self->packer;
    self->met_stored_list = packer->holds_digests = false;
    packer->on_stored_list = note_stored_list;
    const spill_str *packed = sp_pack(packer, batch);
    if (packed == NULL || (!self->met_stored_list && !has_long_list(packer->env, batch, packed)))
        return packed;

    sp_buffer_clear(packer->env, &packer->bytes);
    sp_builder *rewritten = sp_builder_open(packer->env, batch->type);
    for (size_t row = 0;
         rewritten != NULL && row < batch->rows && rewrite_row(self, rewritten, batch, row);)
        row++;
    packer->holds_digests = true;
    packed = rewritten != NULL && sp_ok(packer->env) ? sp_pack(packer, &rewritten->batch) : NULL;
    sp_builder_free(rewritten);
    return packed;
}

void sp_key_packer_free(sp_key_packer *packer)
{
    sp_packer_free(&packer->packer);
}
