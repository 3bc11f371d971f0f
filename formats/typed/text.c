/* formats/typed/text.c: both directions work on one level of nesting at a time, for all the values
 * at once. Lists are printed from the texts of their items, and are parsed by cutting them into
 * those. So the loops over plain values are the same at any depth.
 */
#include "formats/typed/text.h"

#include "formats/text/compare.h"
#include "formats/text/digits.h"
#include "formats/text/escape.h"
#include "formats/text/number.h"
#include "formats/typed/json_items.h"
#include "formats/typed/values.h"

enum { SHOWN_BYTES = 100, VALUE_BYTES_GUESS = 32 };

/* ---- Printing ---- */

/* Gives the arena back the end of its last allocation, from `end` on. */
static spill_str keep_until(sp_arena *arena, const char *start, char *end)
{
    arena->room_bytes += (size_t)(arena->next - end);
    arena->next = end;
    return (spill_str){start, (size_t)(end - start)};
}

static bool print_scalars(sp_env *env, sp_arena *arena, const sp_vector *vector,
                          const uint32_t *places, size_t count, spill_str *texts)
{
    const sp_schema *schema = vector->schema;
    const bool has_strings = sp_array_of(schema) == SP_ARRAY_STRINGS;
    const bool is_long = schema->kind == SP_DATA_INTEGER && !schema->is_unsigned;
    size_t bytes = sp_scalar_text_bytes(schema, (sp_scalar){.bytes = {0}});
    for (size_t i = 0; i < count; i++) {
        size_t place = places != NULL ? places[i] : i;
        sp_scalar value;
        if (has_strings) {
            value.bytes = vector->strings[place];
            bytes = sp_scalar_text_bytes(schema, value);
        } else {
            memcpy(&value, &vector->longs[place], sizeof(int64_t));
        }
        char *at = sp_arena_bytes(env, arena, bytes);
        if (at == NULL)
            return false;
        texts[i] = keep_until(arena, at,
                              is_long ? at + sp_format_long(at, value.integer)
                                      : sp_scalar_put(at, schema, value));
    }
    return true;
}

static size_t json_bytes(spill_str text)
{
    size_t bytes = text.len + sizeof "null";
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        bytes += byte < ' ' ? SP_JSON_ESCAPE_BYTES_MAX : byte == '"' || byte == '\\';
    }
    return bytes;
}

static char *put_json(char *at, const sp_schema *schema, spill_str text)
{
    return text.ptr == NULL                     ? mempcpy(at, "null", 4)
           : sp_text_is_bare_json(schema, text) ? mempcpy(at, text.ptr, text.len)
                                                : sp_json_put(at, text);
}

/* Joins count items into one value's text. keys is NULL for a list. The items of a struct have a
 * schema each, and lie `stride` apart. */
static bool join(sp_env *env, sp_arena *arena, const sp_schema *schema, const spill_str *keys,
                 const spill_str *items, size_t stride, size_t count, spill_str *text)
{
    bool is_struct = schema->kind == SP_DATA_STRUCT;
    size_t bytes = 2;
    for (size_t i = 0; i < count; i++)
        bytes += json_bytes(items[i * stride]) + (keys != NULL ? json_bytes(keys[i]) : 0);
    char *start = sp_arena_bytes(env, arena, bytes), *at = start;
    if (start == NULL)
        return false;
    *at++ = schema->kind == SP_DATA_LIST ? '[' : '{';
    for (size_t i = 0; i < count; i++) {
        *at = ',';
        at += i > 0;
        if (keys != NULL) {
            at = sp_json_put(at, keys[i]);
            *at++ = ':';
        }
        at = put_json(at, &schema->children[is_struct ? i : keys != NULL], items[i * stride]);
    }
    *at++ = schema->kind == SP_DATA_LIST ? ']' : '}';
    *text = keep_until(arena, start, at);
    return true;
}

static bool print_structs(sp_env *env, sp_arena *arena, const sp_vector *vector,
                          const uint32_t *places, size_t count, spill_str *texts)
{
    size_t width = vector->schema->child_count;
    spill_str *names = sp_arena_alloc(env, arena, width * (count + 1) * sizeof *names);
    bool ok = names != NULL;
    for (size_t i = 0; ok && i < width; i++) {
        names[i] = vector->schema->children[i].name;
        ok = sp_vector_to_texts(env, arena, &vector->children[i], places, count,
                                names + width + i * count);
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = join(env, arena, vector->schema, names, names + width + i, count, width, &texts[i]);
    return ok;
}

static bool print_lists(sp_env *env, sp_arena *arena, const sp_vector *vector,
                        const uint32_t *places, size_t count, spill_str *texts)
{
    size_t total = 0, width = vector->schema->child_count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *range = &vector->offsets[places != NULL ? places[i] : i];
        total += range[1] - range[0];
    }
    uint32_t *inner = sp_arena_alloc(env, arena, total * sizeof *inner);
    spill_str *items = sp_arena_alloc(env, arena, width * total * sizeof *items);
    bool ok = inner != NULL && items != NULL;
    for (size_t i = 0, next = 0; ok && i < count; i++) {
        const uint32_t *range = &vector->offsets[places != NULL ? places[i] : i];
        for (uint32_t place = range[0]; place < range[1]; place++)
            inner[next++] = place;
    }
    for (size_t i = 0; ok && i < width; i++)
        ok = sp_vector_to_texts(env, arena, &vector->children[i], inner, total, items + i * total);
    for (size_t i = 0; ok && i < count; i++) {
        const uint32_t *range = &vector->offsets[places != NULL ? places[i] : i];
        ok = join(env, arena, vector->schema, width > 1 ? items : NULL, items + (width - 1) * total,
                  1, range[1] - range[0], &texts[i]);
        items += range[1] - range[0];
    }
    return ok;
}

/* For values that are all valid. */
static bool print_values(sp_env *env, sp_arena *arena, const sp_vector *vector,
                         const uint32_t *places, size_t count, spill_str *texts)
{
    const sp_schema *schema = vector->schema;
    if (schema->kind == SP_DATA_STRUCT)
        return print_structs(env, arena, vector, places, count, texts);
    if (sp_schema_is_nested(schema))
        return print_lists(env, arena, vector, places, count, texts);
    return print_scalars(env, arena, vector, places, count, texts);
}

bool sp_vector_to_texts(sp_env *env, sp_arena *arena, const sp_vector *vector,
                        const uint32_t *places, size_t count, spill_str *texts)
{
    if (count == 0 || vector->schema == NULL || vector->schema->kind == SP_DATA_NULL) {
        memset(texts, 0, count * sizeof *texts);
        return true;
    }
    if (sp_schema_is_text(vector->schema)) {
        sp_vector_get_strings(vector, places, count, texts);
        return true;
    }
    const sp_vector *values = vector->dictionary != NULL ? vector->dictionary : vector;
    if (vector->validity == NULL && (values == vector || places == NULL))
        return print_values(env, arena, values, values == vector ? places : vector->indexes, count,
                            texts);
    uint32_t *valid = sp_arena_alloc(env, arena, count * sizeof *valid);
    size_t valid_count = 0;
    for (size_t i = 0; valid != NULL && i < count; i++) {
        uint32_t place = places != NULL ? places[i] : (uint32_t)i;
        valid[valid_count] = values == vector ? place : vector->indexes[place];
        valid_count += sp_vector_is_valid(vector, place);
    }
    if (valid == NULL || !print_values(env, arena, values, valid, valid_count, texts))
        return false;
    for (size_t i = count; i-- > valid_count;)
        texts[i] = sp_vector_is_valid(vector, places != NULL ? places[i] : i) ? texts[--valid_count]
                                                                              : (spill_str){0};
    return true;
}

size_t sp_vector_text_bytes(const sp_vector *vector, size_t first, size_t end)
{
    const sp_schema *schema = vector->schema;
    size_t bytes = (end - first) * VALUE_BYTES_GUESS;
    if (schema == NULL || first == end)
        return 0;
    bool has_offsets = sp_array_of(schema) == SP_ARRAY_OFFSETS;
    for (size_t i = 0; i < schema->child_count; i++)
        bytes += has_offsets ? sp_vector_text_bytes(&vector->children[i], vector->offsets[first],
                                                    vector->offsets[end])
                             : sp_vector_text_bytes(&vector->children[i], first, end) +
                                   (end - first) * schema->children[i].name.len;
    for (size_t i = first; sp_schema_is_text(schema) && i < end; i++) {
        if (sp_vector_is_valid(vector, i))
            bytes += vector->dictionary != NULL
                         ? vector->dictionary->strings[vector->indexes[i]].len
                         : vector->strings[i].len;
    }
    return bytes;
}

/* ---- Parsing ---- */

static bool refuse(sp_env *env, const sp_schema *schema, spill_str text)
{
    sp_buffer type = {0};
    if (sp_schema_spell(env, &type, schema))
        sp_fail(env, SPILL_ERR_DATA, "\"%.*s\" is not a value of the type %.*s",
                (int)sp_min(text.len, SHOWN_BYTES), text.ptr, SHOWN_BYTES, (char *)type.data);
    sp_buffer_free(env, &type);
    return false;
}

/* The quick way for signed integers and doubles. Returns false if it cannot read them all. */
static bool parse_plain_numbers(const spill_str *texts, const sp_vector *vector, int64_t *cells)
{
    static const char zero[SP_PAD + 1] = "0";
    enum { AT_ONCE = 256 };
    const sp_schema *schema = vector->schema;
    const bool is_integer = schema->kind == SP_DATA_INTEGER && !schema->is_unsigned;
    bool ok = is_integer || (schema->kind == SP_DATA_FLOAT && schema->bytes == sizeof(double));
    for (size_t first = 0; ok && first < vector->count; first += AT_ONCE) {
        size_t count = sp_min(AT_ONCE, vector->count - first);
        spill_str filled[AT_ONCE];
        bool parsed[AT_ONCE];
        for (size_t i = 0; vector->validity != NULL && i < count; i++)
            filled[i] = texts[first + i].len > 0 ? texts[first + i] : (spill_str){zero, 1};
        ok = sp_parse_column(is_integer ? SP_LONG : SP_DOUBLE,
                             vector->validity != NULL ? filled : texts + first, count,
                             (sp_column){.longs = cells + first}, parsed);
    }
    const bool is_narrow = is_integer && schema->bytes > 0 && schema->bytes < sizeof *cells;
    for (size_t i = 0; ok && is_narrow && i < vector->count; i++)
        ok = (cells[i] < 0 ? ~cells[i] : cells[i]) >> (8 * schema->bytes - 1) == 0;
    return ok;
}

static bool parse_scalars(sp_env *env, sp_arena *arena, const spill_str *texts, sp_vector *vector,
                          size_t *failed)
{
    const sp_schema *schema = vector->schema;
    if (sp_schema_is_text(schema) && schema->bytes == 0) {
        spill_str *strings = sp_arena_alloc(env, arena, vector->count * sizeof *texts);
        for (size_t i = 0; strings != NULL && i < vector->count; i++)
            strings[i] = texts[i].ptr != NULL ? texts[i] : (spill_str){sp_empty, 0};
        return (vector->strings = strings) != NULL;
    }
    const bool has_strings = sp_array_of(schema) == SP_ARRAY_STRINGS;
    const size_t bytes = sp_scalar_bytes(schema);
    void *cells =
        sp_arena_alloc(env, arena, vector->count * (has_strings ? sizeof *texts : sizeof(int64_t)));
    char *room = sp_arena_alloc(env, arena, vector->count * bytes);
    vector->longs = cells;
    if (cells != NULL && parse_plain_numbers(texts, vector, cells))
        return sp_ok(env);
    for (size_t i = 0; cells != NULL && room != NULL && i < vector->count; i++, room += bytes) {
        sp_scalar value;
        if (!sp_vector_is_valid(vector, i)) {
            if (has_strings)
                ((spill_str *)cells)[i] = (spill_str){room, bytes};
        } else if (!sp_scalar_parse(schema, texts[i], room, &value)) {
            *failed = i;
            return refuse(env, schema, texts[i]);
        } else if (has_strings) {
            ((spill_str *)cells)[i] = value.bytes;
        } else {
            memcpy((int64_t *)cells + i, &value, sizeof(int64_t));
        }
    }
    return sp_ok(env);
}

SP_INLINE bool unquote(sp_env *env, sp_arena *arena, const sp_json_items *from, spill_str *item)
{
    char *room = NULL;
    if (from->has_escapes && sp_json_item_has_escapes(*item) &&
        (room = sp_arena_bytes(env, arena, item->len)) == NULL)
        return false;
    *item = sp_json_item_text(*item, room);
    return true;
}

static size_t member_named(const sp_schema *schema, spill_str key, size_t likely)
{
    if (likely < schema->child_count && sp_same_text(schema->children[likely].name, key))
        return likely;
    for (size_t i = 1; i <= schema->child_count; i++) {
        size_t member = (likely + i) % schema->child_count;
        if (sp_same_text(schema->children[member].name, key))
            return member;
    }
    return SIZE_MAX;
}

/* Fills parts with the texts of each child, and offsets unless the vector is a struct. */
static bool cut_all(sp_env *env, sp_arena *arena, const spill_str *texts, const sp_vector *vector,
                    sp_buffer *parts, uint32_t *offsets, size_t *failed)
{
    const sp_schema *schema = vector->schema;
    const bool has_keys = schema->kind != SP_DATA_LIST;
    for (size_t i = 0; i < vector->count; i++) {
        bool is_valid = sp_vector_is_valid(vector, i);
        sp_json_items it = is_valid ? sp_json_items_of(texts[i]) : (sp_json_items){0};
        for (spill_str key, item;
             it.is_object == has_keys && sp_json_items_next(&it, &key, &item);) {
            if (!unquote(env, arena, &it, &item) || (has_keys && !unquote(env, arena, &it, &key)))
                return false;
            size_t member = offsets == NULL ? member_named(schema, key, it.count - 1) : SIZE_MAX;
            if (member != SIZE_MAX)
                ((spill_str *)parts->data)[member * vector->count + i] = item;
            if (offsets != NULL && (!sp_buffer_append(env, &parts[has_keys], &item, sizeof item) ||
                                    (has_keys && !sp_buffer_append(env, parts, &key, sizeof key))))
                return false;
        }
        if (is_valid && !it.is_closed) {
            *failed = i;
            return refuse(env, schema, texts[i]);
        }
        if (offsets != NULL)
            offsets[i + 1] = offsets[i] + (uint32_t)it.count;
    }
    return true;
}

static bool parse_nested(sp_env *env, sp_arena *arena, const spill_str *texts, sp_vector *vector,
                         size_t *failed)
{
    const sp_schema *schema = vector->schema;
    const size_t count = vector->count, width = schema->child_count;
    const bool is_struct = schema->kind == SP_DATA_STRUCT;
    sp_vector *children = sp_arena_alloc(env, arena, width * sizeof *children);
    uint32_t *offsets =
        is_struct ? NULL : sp_arena_alloc(env, arena, (count + 1) * sizeof *offsets);
    vector->children = children;
    vector->offsets = offsets;
    sp_buffer parts[2] = {{0}};
    size_t bytes = is_struct ? width * count * sizeof *texts : 0;
    bool ok =
        children != NULL && (is_struct || offsets != NULL) && sp_buffer_reserve(env, parts, bytes);
    if (ok)
        memset(parts->data, 0, bytes);
    ok = ok && cut_all(env, arena, texts, vector, parts, offsets, failed);
    for (size_t i = 0; ok && i < width; i++) {
        size_t inner;
        ok = sp_vector_from_texts(env, arena, &schema->children[i],
                                  is_struct ? (spill_str *)parts->data + i * count : parts[i].data,
                                  is_struct ? count : offsets[count], &children[i], &inner);
        *failed = is_struct && !ok ? inner : 0;
        while (!ok && !is_struct && *failed + 1 < count && offsets[*failed + 1] <= inner)
            ++*failed;
    }
    sp_buffer_free(env, &parts[0]);
    sp_buffer_free(env, &parts[1]);
    return ok;
}

bool sp_vector_from_texts(sp_env *env, sp_arena *arena, const sp_schema *schema,
                          const spill_str *texts, size_t count, sp_vector *vector, size_t *failed)
{
    *vector = (sp_vector){.schema = schema, .count = count};
    *failed = 0;
    const bool may_be_empty =
        schema->kind == SP_DATA_STRING || (schema->kind == SP_DATA_BINARY && schema->bytes == 0);
    uint8_t *validity = NULL;
    for (size_t i = 0; i < count; i++) {
        if (texts[i].ptr != NULL && (texts[i].len > 0 || may_be_empty))
            continue;
        if (validity == NULL) {
            if ((validity = sp_arena_alloc(env, arena, sp_div_up(count, 8))) == NULL)
                return false;
            vector->validity = memset(validity, 0xFF, sp_div_up(count, 8));
        }
        validity[i / 8] &= (uint8_t) ~(1U << i % 8);
    }
    return (sp_schema_is_nested(schema) ? parse_nested : parse_scalars)(env, arena, texts, vector,
                                                                        failed);
}
