/* shuffle/sort/sort_key.c: works a column at a time, with a cursor for each row. */
#include "shuffle/sort/sort_key.h"

#include "partition/dictionary.h"
#include "partition/ordered_bytes.h"
#include "partition/pack.h"

#define SIGN (UINT64_C(1) << 63)

enum { HEAD_BYTES = 16 << 10 };
enum { BELOW, USUAL_TO_THE_END, ABOVE };

_Static_assert((size_t)SP_ORDERED_CHUNK_BYTES <= (size_t)SP_DICTIONARY_VALUE_BYTES_MAX,
               "a chunk fits in the dictionary");

typedef struct cell_writer {
    sp_ordered_writer writer; /* first, so that its callback can cast it */
    sp_digest earlier;        /* of the chunks of this cell so far */
    int64_t chunks;
} cell_writer;

struct sp_sort_key_encoder {
    sp_env *env;
    sp_ordering ordering; /* with each field once */
    size_t key_width;     /* the fields that are read back from the key */
    size_t *fields;       /* those, and then the value's */
    sp_arena arena;

    cell_writer cells;
    sp_packer packer;
    sp_buffer keys;
    sp_builder *key_cells;
    sp_builder *value_cells;
    sp_batch batch;
    spill_str views[SP_BATCH_ROWS];
};

SP_INLINE void put_number(spill_str *key, int64_t number, uint64_t flip)
{
    sp_key_append(key, &(uint64_t){sp_ordered_word(number) ^ flip}, sizeof(uint64_t));
}

/* Adds to the key how a chunk of a list's tail differs from the usual one, if it does. */
static void abridge(sp_ordered_writer *writer, spill_str chunk)
{
    cell_writer *self = (cell_writer *)writer;
    sp_dictionary_value usual;
    writer->env->packed_pointer = true;
    if (!sp_dictionary_offer(writer->env, self->earlier, chunk, &usual))
        return;
    int order = memcmp(chunk.ptr, usual.data, sp_min(chunk.len, usual.bytes));
    if (order != 0 || chunk.len != usual.bytes) {
        bool above = order != 0 ? order > 0 : chunk.len > usual.bytes;
        sp_key_append(&writer->key, &(char){above ? ABOVE : BELOW}, 1);
        put_number(&writer->key, self->chunks, -(uint64_t)above);
        sp_key_append(&writer->key, chunk.ptr, chunk.len);
    }
    sp_digest_add(&self->earlier, chunk.ptr, chunk.len);
    self->chunks++;
}

static bool has_every_field(const sp_ordering *ordering)
{
    for (size_t field = 0; field < ordering->type->width; field++) {
        /* Wide orderings mostly list the fields in turn, so the search starts there. */
        size_t tried = 0;
        while (tried < ordering->by_count &&
               ordering->by[(field + tried) % ordering->by_count].field != field)
            tried++;
        if (tried == ordering->by_count)
            return false;
    }
    return true;
}

bool sp_ordering_is_whole(const sp_ordering *ordering)
{
    for (size_t field = 0; field < ordering->type->width; field++) {
        if (sp_type_has_items(ordering->type->fields[field]))
            return false;
    }
    return has_every_field(ordering);
}

static bool divide_fields(sp_sort_key_encoder *encoder, const sp_ordering *given)
{
    enum { UNLISTED, COMPARED, IN_KEY };
    sp_env *env = encoder->env;
    sp_arena *arena = &encoder->arena;
    size_t width = given->type->width;
    char *roles = sp_arena_alloc(env, arena, width);
    spill_order *by = sp_arena_alloc(env, arena, width * sizeof *by);
    const sp_type **types = sp_arena_alloc(env, arena, width * sizeof(const sp_type *));
    encoder->fields = sp_arena_alloc(env, arena, width * sizeof(size_t));
    encoder->batch = (sp_batch){given->type, 0,
                                .columns = sp_arena_alloc(env, arena, width * sizeof(sp_column))};
    if (!sp_ok(env))
        return false;

    size_t count = 0;
    size_t listed = 0;
    for (const spill_order *it = given->by; it != given->by + given->by_count; it++) {
        if (roles[it->field] != UNLISTED)
            continue;
        bool in_key = listed == count && !sp_type_has_items(given->type->fields[it->field]);
        roles[it->field] = in_key ? IN_KEY : COMPARED;
        by[count++] = *it;
        if (in_key)
            encoder->fields[listed++] = it->field;
    }
    encoder->ordering = (sp_ordering){given->type, by, count};
    encoder->key_width = listed;
    for (size_t field = 0; field < width; field++) {
        if (roles[field] != IN_KEY)
            encoder->fields[listed++] = field;
    }
    for (size_t i = 0; i < width; i++)
        types[i] = given->type->fields[encoder->fields[i]];

    const sp_type *key = sp_type_make(env, arena, SP_TUPLE, types, encoder->key_width);
    const sp_type *value =
        sp_type_make(env, arena, SP_TUPLE, types + encoder->key_width, width - encoder->key_width);
    return sp_ok(env) && (encoder->key_cells = sp_builder_open(env, key)) != NULL &&
           (encoder->value_cells = sp_builder_open(env, value)) != NULL;
}

sp_sort_key_encoder *sp_sort_key_encoder_open(sp_env *env, const sp_ordering *ordering)
{
    sp_sort_key_encoder *encoder = sp_alloc(env, sizeof *encoder);
    if (encoder == NULL)
        return NULL;
    encoder->env = encoder->packer.env = encoder->cells.writer.env = env;
    encoder->cells.writer.take = abridge;
    encoder->arena.budgeted = true;
    if (divide_fields(encoder, ordering))
        return encoder;
    sp_sort_key_encoder_free(encoder);
    return NULL;
}

void sp_sort_key_encoder_free(sp_sort_key_encoder *encoder)
{
    if (encoder == NULL)
        return;
    sp_builder_free(encoder->key_cells);
    sp_builder_free(encoder->value_cells);
    sp_packer_free(&encoder->packer);
    sp_buffer_free(encoder->env, &encoder->keys);
    sp_arena_free(encoder->env, &encoder->arena);
    sp_free(encoder->env, encoder);
}

void sp_sort_key_encoder_clear(sp_sort_key_encoder *encoder)
{
    sp_buffer_clear(encoder->env, &encoder->keys);
    sp_buffer_clear(encoder->env, &encoder->packer.bytes);
    sp_builder_clear(encoder->key_cells);
    sp_builder_clear(encoder->value_cells);
}

/* Whether the nth sort field is a string that needs neither escapes nor a terminator. */
static bool is_bare(const sp_ordering *ordering, size_t nth)
{
    spill_order by = ordering->by[nth];
    return nth + 1 == ordering->by_count && !by.descending &&
           ordering->type->fields[by.field]->kind == SP_STRING;
}

static void invert(char *bytes, size_t count)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        memcpy(bytes + i, &(uint64_t){~sp_load64(bytes + i)}, 8);
    for (; i < count; i++)
        bytes[i] = (char)~bytes[i];
}

static void put_cell(cell_writer *self, spill_str *key, const sp_batch *batch, size_t field,
                     size_t row)
{
    self->writer.key = *key;
    self->writer.key_room_bytes =
        sp_type_has_items(batch->type->fields[field]) ? HEAD_BYTES : SIZE_MAX;
    sp_write_ordered(&self->writer, batch, field, row);
    *key = self->writer.key;
    if (SP_RARELY(self->chunks > 0)) {
        sp_key_append(key, &(char){USUAL_TO_THE_END}, 1);
        self->earlier = (sp_digest){0};
        self->chunks = 0;
    }
}

static void put_keys(sp_sort_key_encoder *encoder, const sp_batch *batch)
{
    spill_str *keys = encoder->views;
    size_t rows = batch->rows;
    for (size_t nth = 0; nth < encoder->ordering.by_count; nth++) {
        spill_order by = encoder->ordering.by[nth];
        const sp_column column = batch->columns[by.field];
        sp_kind kind = batch->type->fields[by.field]->kind;
        uint64_t flip = -(uint64_t)by.descending;
        if (kind == SP_LONG) {
            for (size_t i = 0; i < rows; i++)
                put_number(&keys[i], column.longs[i], flip);
        } else if (kind == SP_DOUBLE) {
            for (size_t i = 0; i < rows; i++)
                put_number(&keys[i], sp_double_rank(column.doubles[i]), flip);
        } else if (is_bare(&encoder->ordering, nth)) {
            for (size_t i = 0; i < rows; i++)
                sp_key_append(&keys[i], column.strings[i].ptr, column.strings[i].len);
        } else {
            for (size_t i = 0; i < rows; i++) {
                size_t before = keys[i].len;
                put_cell(&encoder->cells, &keys[i], batch, by.field, i);
                if (by.descending && keys[i].ptr != NULL)
                    invert((char *)keys[i].ptr + before, keys[i].len - before);
            }
        }
    }
}

static const spill_str *make_keys(sp_sort_key_encoder *encoder, const sp_batch *batch)
{
    if (encoder->ordering.by_count == 1 && is_bare(&encoder->ordering, 0))
        return batch->columns[encoder->ordering.by[0].field].strings;
    spill_str *keys = encoder->views;
    memset(keys, 0, batch->rows * sizeof *keys);
    put_keys(encoder, batch);
    size_t total = 0;
    for (size_t i = 0; i < batch->rows; i++)
        total += keys[i].len;
    if (!sp_ok(encoder->env) || !sp_buffer_reserve(encoder->env, &encoder->keys, total))
        return NULL;
    const char *at = encoder->keys.data;
    for (size_t i = 0; i < batch->rows; i++) {
        size_t bytes = keys[i].len;
        keys[i] = (spill_str){at, 0};
        at += bytes;
    }
    put_keys(encoder, batch);
    return sp_ok(encoder->env) ? keys : NULL;
}

static bool holds_stored_list(const sp_batch *batch, size_t field, size_t first, size_t count)
{
    const sp_column *column = &batch->columns[field];
    for (size_t i = 0; sp_type_has_items(batch->type->fields[field]) && i < count; i++) {
        sp_list list = column->lists[first + i];
        if (list.stored != NULL)
            return true;
        for (size_t inner = 0; list.count > 0 && inner < column->items->type->width; inner++) {
            if (holds_stored_list(column->items, inner, list.first, list.count))
                return true;
        }
    }
    return false;
}

size_t sp_sort_key_rows_at_once(const sp_sort_key_encoder *encoder, const sp_batch *batch,
                                size_t first)
{
    size_t rows = batch->rows - first;
    for (size_t nth = 0; nth < encoder->ordering.by_count; nth++) {
        if (holds_stored_list(batch, encoder->ordering.by[nth].field, first, rows))
            return sp_clamp(encoder->env->sizes.batch_bytes / HEAD_BYTES, 1, rows);
    }
    return rows;
}

bool sp_sort_key_encode(sp_sort_key_encoder *encoder, const sp_batch *batch, sp_records *records)
{
    sp_batch values = {encoder->value_cells->batch.type, batch->rows,
                       .columns = encoder->batch.columns};
    for (size_t i = 0; i < values.type->width; i++)
        values.columns[i] = batch->columns[encoder->fields[encoder->key_width + i]];
    *records = (sp_records){batch->rows, .keys = make_keys(encoder, batch)};
    return records->keys != NULL &&
           (values.type->width == 0 ||
            (records->values = sp_pack(&encoder->packer, &values)) != NULL);
}

/* The take functions shorten a key from its start. */

SP_INLINE const char *take_bytes(spill_str *key, size_t bytes)
{
    *key = (spill_str){key->ptr + bytes, key->len - bytes};
    return key->ptr - bytes;
}

static bool take_string(sp_builder *cells, spill_str *key, bool descending, spill_str *cell)
{
    char zero = descending ? (char)-1 : 0;
    const char *end = memchr(key->ptr, zero, key->len);
    bool escaped = end[1] != zero;
    while (end[1] != zero)
        end = memchr(end + 2, zero, (size_t)(key->ptr + key->len - end) - 2);
    *cell = (spill_str){key->ptr, (size_t)(end - key->ptr)};
    take_bytes(key, cell->len + 2);
    if (!descending && !escaped)
        return true;

    if (!sp_builder_string(cells, cell, *cell))
        return false;
    char *text = (char *)cell->ptr;
    if (descending)
        invert(text, cell->len);
    if (escaped) {
        size_t kept = 0;
        for (size_t i = 0; i < cell->len; i += text[i] == 0 ? 2 : 1)
            text[kept++] = text[i];
        cell->len = kept;
    }
    return true;
}

static bool take_column(sp_sort_key_encoder *encoder, size_t nth, size_t count)
{
    spill_str *keys = encoder->views;
    const sp_column column = encoder->key_cells->batch.columns[nth];
    sp_kind kind = encoder->key_cells->batch.type->fields[nth]->kind;
    bool descending = encoder->ordering.by[nth].descending;
    if (kind == SP_LONG || kind == SP_DOUBLE) {
        uint64_t flip = SIGN ^ -(uint64_t)descending;
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = __builtin_bswap64(sp_load64(take_bytes(&keys[i], 8))) ^ flip;
            bits ^= kind == SP_DOUBLE && bits >= SIGN ? ~SIGN : 0;
            memcpy(&column.longs[i], &bits, sizeof bits);
        }
    } else if (kind == SP_BOOL) {
        for (size_t i = 0; i < count; i++)
            column.bools[i] = (*take_bytes(&keys[i], 1) & 1) != descending;
    } else if (is_bare(&encoder->ordering, nth)) {
        memcpy(column.strings, keys, count * sizeof *keys);
    } else {
        for (size_t i = 0; i < count; i++) {
            if (!take_string(encoder->key_cells, &keys[i], descending, &column.strings[i]))
                return false;
        }
    }
    return true;
}

const sp_batch *sp_sort_key_decode(sp_sort_key_encoder *encoder, const spill_str *keys,
                                   const spill_str *values, size_t count)
{
    sp_builder_clear(encoder->key_cells);
    if (!sp_builder_reserve(encoder->key_cells, sp_max(count, 1)) ||
        !sp_unpack(encoder->value_cells, 0, NULL, values, count, NULL))
        return NULL;
    memcpy(encoder->views, keys, count * sizeof *keys);
    size_t key_width = encoder->key_width;
    for (size_t i = 0; i < encoder->batch.type->width; i++) {
        if (i < key_width && !take_column(encoder, i, count))
            return NULL;
        encoder->batch.columns[encoder->fields[i]] =
            i < key_width ? encoder->key_cells->batch.columns[i]
                          : encoder->value_cells->batch.columns[i - key_width];
    }
    encoder->batch.rows = count;
    return &encoder->batch;
}
