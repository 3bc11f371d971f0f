/* ops/arrow/encoder.c: a tuple becomes a struct, and an Option makes its content nullable. Arrow
 * cannot express a record that is not a tuple, or an Option directly inside an Option, so those are
 * wrapped in a struct with one child called "value". Offsets have 64 bits, since a single list may
 * be of any size. */
#include "ops/arrow/encoder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/text/utf8.h"

enum { VALIDITY, VALUES, DATA, BUFFERS };

enum { ARRAY_BYTES = 1 << 20, FIRST_BUFFER_BYTES = 64 };

/* A type as Arrow sees it. */
typedef struct arrow_type {
    sp_kind kind; /* never an option */
    bool nullable;
    size_t child_count;
    const sp_type *const *children;
    const char *const *names; /* NULL if the children are called _1, _2 and so on */
} arrow_type;

/* An array's private data. Its children follow, and then the pointers to them. */
typedef struct array_data {
    arrow_type as_arrow;
    void *buffers[BUFFERS];
    size_t bytes[BUFFERS];
    size_t capacity_bytes[BUFFERS];
    struct ArrowArray children[];
} array_data;

static arrow_type wrapper_of(const sp_type *const *content)
{
    static const char *const names[] = {"value"};
    return (arrow_type){SP_TUPLE, false, 1, content, names};
}

static arrow_type arrow_type_of(const sp_type *type)
{
    static const char *const row_names[] = {"text", "layout"};
    static const char *const list_names[] = {"item"};
    if (type->kind == SP_OPTION) {
        arrow_type content = type->parts[0]->kind == SP_OPTION ? wrapper_of(type->parts)
                                                               : arrow_type_of(type->parts[0]);
        content.nullable = true;
        return content;
    }
    return (arrow_type){type->kind, false, type->part_count, type->parts,
                        type == &sp_type_row    ? row_names
                        : type->kind == SP_LIST ? list_names
                                                : type->names};
}

static arrow_type table_of(const sp_arrow_encoder *self)
{
    return self->type->kind == SP_TUPLE ? arrow_type_of(self->type) : wrapper_of(&self->type);
}

/* Calls realloc, since the memory will be the consumer's. Tests can still make it fail. */
static void *allocate(sp_env *env, void *memory, size_t bytes)
{
    void *moved =
        sp_fault(env, &(sp_call){SP_CALL_ALLOC, -1, bytes}) ? NULL : realloc(memory, bytes);
    if (moved == NULL)
        sp_fail_errno(env, ENOMEM, "the system refused %s", sp_format_size(bytes).text);
    return moved;
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release != NULL)
            schema->children[i]->release(schema->children[i]);
    }
    free(schema->private_data);
    schema->release = NULL;
}

static bool make_schema(sp_arrow_encoder *self, arrow_type as_arrow, const char *name,
                        struct ArrowSchema *out)
{
    static const char *const formats[] = {[SP_LONG] = "l",   [SP_DOUBLE] = "g", [SP_BOOL] = "b",
                                          [SP_STRING] = "U", [SP_LIST] = "+L",  [SP_TUPLE] = "+s"};
    size_t count = as_arrow.child_count;
    size_t name_bytes = strlen(name) + 1;
    *out = (struct ArrowSchema){0};
    struct ArrowSchema *children =
        allocate(self->env, NULL, count * (sizeof *out + sizeof(void *)) + name_bytes);
    if (children == NULL)
        return false;
    struct ArrowSchema **pointers = (struct ArrowSchema **)(children + count);
    *out = (struct ArrowSchema){
        .format = as_arrow.kind == SP_STRING && self->binary ? "Z" : formats[as_arrow.kind],
        .name = memcpy(pointers + count, name, name_bytes),
        .flags = as_arrow.nullable ? ARROW_FLAG_NULLABLE : 0,
        .children = pointers,
        .release = release_schema,
        .private_data = children,
    };
    for (size_t i = 0; i < count; i++, out->n_children++) {
        char number[24];
        snprintf(number, sizeof number, "_%zu", i + 1);
        pointers[i] = &children[i];
        if (!make_schema(self, arrow_type_of(as_arrow.children[i]),
                         as_arrow.names != NULL ? as_arrow.names[i] : number, &children[i])) {
            release_schema(out);
            return false;
        }
    }
    return true;
}

bool sp_arrow_encode_schema(sp_arrow_encoder *encoder, struct ArrowSchema *out)
{
    return make_schema(encoder, table_of(encoder), "", out);
}

SP_INLINE bool append(sp_arrow_encoder *self, array_data *it, size_t buffer, const void *data,
                      size_t bytes)
{
    size_t total = it->bytes[buffer] + bytes;
    if (SP_RARELY(total >= it->capacity_bytes[buffer])) {
        size_t capacity = total + total / 2 + FIRST_BUFFER_BYTES;
        void *grown = allocate(self->env, it->buffers[buffer], capacity);
        if (grown == NULL)
            return false;
        it->buffers[buffer] = grown;
        it->capacity_bytes[buffer] = capacity;
    }
    memcpy((char *)it->buffers[buffer] + it->bytes[buffer], data, bytes);
    it->bytes[buffer] = total;
    self->bytes += bytes;
    return true;
}

static bool append_bit(sp_arrow_encoder *self, array_data *it, size_t buffer, int64_t at, bool bit)
{
    if (at % 8 == 0 && !append(self, it, buffer, "", 1))
        return false;
    ((uint8_t *)it->buffers[buffer])[at / 8] |= (uint8_t)(bit << at % 8);
    return true;
}

static bool append_long(sp_arrow_encoder *self, array_data *it, int64_t number)
{
    return append(self, it, VALUES, &number, sizeof number);
}

static void release_array(struct ArrowArray *array)
{
    array_data *it = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++) {
        if (it->children[i].release != NULL)
            it->children[i].release(&it->children[i]);
    }
    for (size_t i = 0; i < BUFFERS; i++)
        free(it->buffers[i]);
    free(it);
    array->release = NULL;
}

static bool make_array(sp_arrow_encoder *self, arrow_type as_arrow, struct ArrowArray *out)
{
    *out = (struct ArrowArray){0};
    array_data *it = allocate(self->env, NULL,
                              sizeof *it + as_arrow.child_count * (sizeof *out + sizeof(void *)));
    if (it == NULL)
        return false;
    *it = (array_data){.as_arrow = as_arrow};
    *out = (struct ArrowArray){
        .n_buffers = as_arrow.kind == SP_TUPLE    ? 1
                     : as_arrow.kind == SP_STRING ? 3
                                                  : 2,
        .buffers = (const void **)it->buffers,
        .children = (struct ArrowArray **)(it->children + as_arrow.child_count),
        .release = release_array,
        .private_data = it,
    };
    /* Some consumers take no NULL for a buffer, even if it is empty. */
    for (size_t i = VALUES; sp_ok(self->env) && i < (size_t)out->n_buffers; i++)
        append(self, it, i, "", 0);
    if (sp_ok(self->env) && (as_arrow.kind == SP_STRING || as_arrow.kind == SP_LIST))
        append_long(self, it, 0);
    for (size_t i = 0; sp_ok(self->env) && i < as_arrow.child_count; i++, out->n_children++) {
        out->children[i] = &it->children[i];
        make_array(self, arrow_type_of(as_arrow.children[i]), &it->children[i]);
    }
    if (!sp_ok(self->env))
        release_array(out);
    return sp_ok(self->env);
}

static bool is_utf8(spill_str text)
{
    for (size_t at = sp_is_ascii(text) ? text.len : 0; at < text.len;) {
        size_t start = at;
        if (sp_utf8_next(text, &at) >= 0x80 && at == start + 1)
            return false;
    }
    return true;
}

static bool put_string(sp_arrow_encoder *self, array_data *it, spill_str text)
{
    if (!self->binary && !is_utf8(text))
        return sp_fail(self->env, SPILL_ERR_DATA,
                       "export_arrow: record %llu has a String that is not UTF-8; name its file's "
                       "encoding, or set the option `binary`",
                       (unsigned long long)self->rows);
    return append(self, it, DATA, text.ptr, text.len) &&
           append_long(self, it, (int64_t)it->bytes[DATA]);
}

/* Appends the value that starts at this field of row. Inside a None, row is NULL and zeroes are
 * appended, since Arrow keeps a slot for a null. */
static bool put(sp_arrow_encoder *self, struct ArrowArray *array, const spill_row *row,
                size_t field)
{
    array_data *it = array->private_data;
    int64_t at = array->length++;
    if (it->as_arrow.nullable) {
        row = row != NULL ? spill_get_option(row, field) : NULL;
        field = 0;
        array->null_count += row == NULL;
        if (!append_bit(self, it, VALIDITY, at, row != NULL))
            return false;
    }
    switch (it->as_arrow.kind) {
    case SP_LONG:
        return append_long(self, it, row != NULL ? spill_get_i64(row, field) : 0);
    case SP_DOUBLE:
        return append(self, it, VALUES, &(double){row != NULL ? spill_get_f64(row, field) : 0},
                      sizeof(double));
    case SP_BOOL:
        return append_bit(self, it, VALUES, at, row != NULL && spill_get_bool(row, field));
    case SP_STRING:
        return put_string(self, it,
                          row != NULL ? spill_get_bytes(row, field) : (spill_str){sp_empty, 0});
    case SP_LIST:
        for (spill_cursor *items = row != NULL ? spill_get_list(row, field) : NULL;
             items != NULL && (row = spill_next(items)) != NULL;)
            put(self, it->children, row, 0);
        return sp_ok(self->env) && append_long(self, it, it->children->length);
    default:
        for (size_t i = 0; i < it->as_arrow.child_count;
             field += it->as_arrow.children[i++]->width) {
            if (!put(self, &it->children[i], row, field))
                return false;
        }
        return true;
    }
}

bool sp_arrow_encode(sp_arrow_encoder *encoder, spill_cursor *cursor, struct ArrowArray *out)
{
    encoder->bytes = 0;
    if (!make_array(encoder, table_of(encoder), out))
        return false;
    bool more = true;
    while (more && encoder->bytes + (size_t)out->length < ARRAY_BYTES) {
        const spill_row *row = spill_next(cursor);
        more = row != NULL && put(encoder, out, row, 0) && sp_ok(encoder->env);
        encoder->rows += more;
    }
    if (!sp_ok(encoder->env) || out->length == 0)
        release_array(out);
    return more;
}
