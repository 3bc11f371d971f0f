#include "formats/convert/survey.h"

#include <stdlib.h>

#include "formats/rows/csv.h"

enum {
    /* An object with more keys than this is a map in disguise, whose keys are data. */
    MEMBERS_MAX = 500,
    JSON_COLUMNS_MAX = 10000,
    /* Readers refuse a file that is nested much deeper. */
    NESTING_MAX = 30,
};

/* What a field's values have been. */
enum {
    TEXT = 1, /* in CSV or lines */
    DECLARED = 2,
    STRING = 4,
    NUMBER = 8,
    BOOLEAN = 16,
    OBJECT = 32,
    ARRAY = 64,
    MIXED = 128,
};

/* Where a field was first seen. */
typedef struct field_place {
    uint64_t row;
    size_t position;
} field_place;

typedef struct sp_surveyed_field {
    spill_str name;
    field_place place;
    unsigned shapes;
    uint64_t rows; /* for a table and its columns: how many rows it was in */
    sp_type_guess guess;
    bool counts_digits;
    sp_schema declared;
    size_t member_count;
    struct sp_surveyed_field **members;
    struct sp_surveyed_field *item;
} surveyed_field;

size_t sp_widest_row(const sp_picker *picker, const sp_layout *layout, size_t first, size_t end)
{
    const size_t named = layout->header.names != NULL ? layout->header.width : 0;
    size_t widest = named;
    for (size_t row = first; row < end; row++) {
        size_t count = picker->parts[row].count;
        if (layout->dialect.format == SPILL_FORMAT_LINES) {
            for (size_t from = 0;
                 sp_next_word(picker->texts[row], &from, &layout->dialect).ptr != NULL;)
                count++;
        }
        if (SP_RARELY(count > widest) &&
            (named == 0 || !sp_csv_has_trailing_separator(&layout->dialect, picker->texts[row].ptr,
                                                          picker->parts[row], named)))
            widest = count;
    }
    return widest;
}

static bool has_name(const spill_header *header, size_t end, spill_str name)
{
    bool found = false;
    for (size_t i = 0; !found && header->names != NULL && i < end; i++)
        found = sp_same_text(header->names[i], name);
    return found;
}

spill_str sp_field_name(sp_env *env, sp_arena *arena, const sp_layout *layout, size_t position)
{
    const spill_header *header = &layout->header;
    spill_str own = header->names != NULL && position < header->width ? header->names[position]
                                                                      : (spill_str){sp_empty, 0};
    if (own.len > 0 &&
        (sp_name_index_find(&layout->columns, own) == position || !has_name(header, position, own)))
        return own;
    sp_buffer name = {0};
    bool ok = sp_buffer_append(env, &name, own.ptr, own.len) &&
              sp_buffer_printf(env, &name, own.len > 0 ? "_%zu" : "_c%zu", position);
    while (ok && has_name(header, header->width, (spill_str){name.data, name.bytes}))
        ok = sp_buffer_append(env, &name, "_", 1);
    own = (spill_str){ok ? sp_arena_copy(env, arena, name.data, name.bytes) : NULL, name.bytes};
    sp_buffer_free(env, &name);
    return own;
}

static surveyed_field *made(sp_survey *survey, surveyed_field **field)
{
    if (*field == NULL)
        *field = sp_arena_alloc(survey->env, &survey->fields, sizeof **field);
    return *field;
}

static bool is_before(field_place a, field_place b)
{
    return a.row != b.row ? a.row < b.row : a.position < b.position;
}

static surveyed_field *add_member(sp_survey *survey, surveyed_field *parent, spill_str name,
                                  field_place place)
{
    size_t count = parent->member_count;
    /* The array doubles whenever the count is a power of two. */
    if ((count & (count - 1)) == 0) {
        surveyed_field **members = sp_arena_alloc(survey->env, &survey->fields,
                                                  (2 * count + 1) * sizeof(surveyed_field *));
        if (members == NULL)
            return NULL;
        if (count > 0)
            memcpy(members, parent->members, count * sizeof(surveyed_field *));
        parent->members = members;
    }
    name.ptr = sp_arena_copy(survey->env, &survey->fields, name.ptr, name.len);
    surveyed_field *member = name.ptr != NULL ? made(survey, &parent->members[count]) : NULL;
    if (member == NULL)
        return NULL;
    *member =
        (surveyed_field){name, place,
                         .counts_digits = parent == survey->table &&
                                          sp_wanted_types_count_digits(survey->wanted, &name)};
    parent->member_count++;
    if (parent != survey->table && parent->member_count > MEMBERS_MAX)
        parent->shapes |= MIXED;
    return member;
}

/* Finds or adds a member. Keys mostly come in the same order, so the search starts at *next, which
 * is then set to the member after this one. */
SP_INLINE surveyed_field *member_named(sp_survey *survey, surveyed_field *parent, spill_str name,
                                       field_place place, size_t *next)
{
    for (size_t i = 0, at = *next; i < parent->member_count; i++, at++) {
        at = at < parent->member_count ? at : 0;
        surveyed_field *member = parent->members[at];
        if (member->name.len == name.len && sp_equal_padded(member->name.ptr, name.ptr, name.len)) {
            if (is_before(place, member->place))
                member->place = place;
            *next = at + 1;
            return member;
        }
    }
    return add_member(survey, parent, name, place);
}

/* Notes that a typed source has given the field this type. Sources may disagree, and a narrow
 * number then gives way to a wide one. */
static void declare(surveyed_field *field, sp_schema type)
{
    sp_schema *own = &field->declared;
    bool is_nullable = own->is_nullable || type.is_nullable;
    bool are_numbers = own->kind == type.kind && own->is_unsigned == type.is_unsigned &&
                       (type.kind == SP_DATA_INTEGER || type.kind == SP_DATA_FLOAT);
    if ((field->shapes & DECLARED) == 0 || own->kind == SP_DATA_NULL ||
        (are_numbers && type.bytes > own->bytes))
        *own = type;
    else if (!are_numbers && type.kind != SP_DATA_NULL && !sp_schema_equal(own, &type))
        field->shapes |= MIXED;
    own->is_nullable = is_nullable;
    field->shapes |= DECLARED;
}

static void add_text(surveyed_field *field, spill_str text)
{
    (field->counts_digits ? sp_type_guess_add_decimal : sp_type_guess_add)(&field->guess, text);
}

/* Adds the columns of some of the picker's rows, and looks at their values if that is wanted. */
static bool add_columns(sp_survey *survey, const sp_layout *layout, size_t width, size_t first,
                        size_t end)
{
    surveyed_field *table = made(survey, &survey->table);
    spill_str *texts = sp_arena_alloc(survey->env, &survey->texts, end * sizeof *texts);
    if (table == NULL || texts == NULL)
        return false;
    table->rows += end - first;
    for (size_t i = 0, next = 0; i < width; i++) {
        spill_str name = sp_field_name(survey->env, &survey->texts, layout, i);
        surveyed_field *field =
            name.ptr != NULL
                ? member_named(survey, table, name, (field_place){survey->next_row, i}, &next)
                : NULL;
        if (field == NULL)
            return false;
        field->rows += end - first;
        if (layout->schema != NULL)
            declare(field, layout->schema->children[i]);
        else
            field->shapes |= TEXT;
        if (!field->counts_digits && (!survey->wanted->guesses || layout->schema != NULL))
            continue;
        if (first < end &&
            !sp_pick(&survey->picker, &(sp_selector){.position = i}, first, end, texts))
            return false;
        for (size_t row = first; row < end; row++)
            add_text(field, texts[row]);
    }
    return true;
}

bool sp_survey_add_layout(sp_survey *survey, const sp_layout *layout, size_t width)
{
    return add_columns(survey, layout, width, 0, 0);
}

static bool add_object(sp_survey *survey, surveyed_field *field, size_t row, sp_json_value object,
                       size_t depth);

/* The text of a plain value is found here, unless the caller has it. */
static bool add_value(sp_survey *survey, surveyed_field *field, size_t row, sp_json_value value,
                      spill_str text, size_t depth)
{
    const char *source = survey->picker.texts[row].ptr;
    sp_parts parts = survey->picker.parts[row];
    char first = *sp_json_token(source, parts, value.first);
    unsigned shape = first == 'n'                   ? 0
                     : first == '"'                 ? STRING
                     : first == 't' || first == 'f' ? BOOLEAN
                     : first != '{' && first != '[' ? NUMBER
                     : depth >= NESTING_MAX         ? MIXED
                     : first == '{'                 ? OBJECT
                                                    : ARRAY;
    field->shapes |= shape;
    if (shape == STRING)
        sp_type_guess_quoted(&field->guess);
    if (shape == NUMBER || (shape == STRING && (survey->wanted->guesses || field->counts_digits))) {
        if (text.ptr == NULL)
            text = shape == NUMBER ? sp_json_source(source, parts, value)
                                   : sp_pick_json_text(&survey->picker, row, value);
        if (text.ptr == NULL)
            return false;
        add_text(field, text);
    }
    if (field->shapes == OBJECT && shape == OBJECT)
        return add_object(survey, field, row, value, depth + 1);
    if (field->shapes != ARRAY || shape != ARRAY)
        return true;
    for (uint32_t at = value.first + 1; at + 1 < value.end;) {
        sp_json_value element = sp_json_element(source, parts, at);
        if (made(survey, &field->item) == NULL ||
            !add_value(survey, field->item, row, element, (spill_str){0}, depth + 1))
            return false;
        at = element.end + 1;
    }
    return true;
}

/* A column of JSON is subject to the dialect's nulls and notation, which only sp_pick knows. */
static __attribute__((noinline)) bool add_json_column(sp_survey *survey, surveyed_field *field,
                                                      size_t row, sp_json_value value)
{
    spill_str texts[SP_BATCH_ROWS];
    sp_json_key key = sp_json_key_of(field->name);
    return sp_pick(&survey->picker, &(sp_selector){&key, 1, .position = SIZE_MAX}, row, row + 1,
                   texts) &&
           (texts[row].ptr == NULL || add_value(survey, field, row, value, texts[row], 1));
}

static bool add_object(sp_survey *survey, surveyed_field *field, size_t row, sp_json_value object,
                       size_t depth)
{
    sp_parts parts = survey->picker.parts[row];
    field_place place = {survey->next_row, 0};
    size_t next = 0;
    for (uint32_t colon = object.first + 2; colon < object.end && (field->shapes & MIXED) == 0;
         colon = sp_json_next_colon(parts, colon), place.position++) {
        spill_str name = sp_json_key_source(survey->picker.texts[row].ptr, parts, colon);
        name = sp_substring(name, 1, name.len - 1);
        bool is_escaped = parts.escaped && memchr(name.ptr, '\\', name.len) != NULL;
        char *room = is_escaped ? sp_arena_bytes(survey->env, &survey->texts, name.len) : NULL;
        surveyed_field *member = member_named(
            survey, field, room != NULL ? sp_json_unescape(name, room) : name, place, &next);
        sp_json_value value = sp_json_value_after(parts, colon);
        if (member == NULL ||
            !(field == survey->table && survey->interprets
                  ? add_json_column(survey, member, row, value)
                  : add_value(survey, member, row, value, (spill_str){0}, sp_max(depth, 1))))
            return false;
    }
    return sp_ok(survey->env);
}

static bool check_width(sp_survey *survey)
{
    return (survey->table->shapes & OBJECT) == 0 ||
           survey->table->member_count <= JSON_COLUMNS_MAX ||
           sp_fail(survey->env, SPILL_ERR_DATA,
                   "the rows of JSON have more than %d different keys, which is too many columns; "
                   "map them to a case class",
                   JSON_COLUMNS_MAX);
}

static bool add_json_rows(sp_survey *survey, size_t first, size_t end)
{
    surveyed_field *table = made(survey, &survey->table);
    if (table == NULL)
        return false;
    table->shapes = OBJECT;
    table->rows += end - first;
    for (size_t row = first; row<end; row++, survey->next_row += survey->next_row> 0) {
        if (!add_object(survey, table, row, (sp_json_value){0, survey->picker.parts[row].count},
                        0) ||
            !check_width(survey))
            return false;
    }
    return true;
}

static char *allocate_text(sp_picker *picker, size_t bytes)
{
    sp_survey *survey = (sp_survey *)((char *)picker - offsetof(sp_survey, picker));
    return sp_arena_bytes(survey->env, &survey->texts, bytes);
}

bool sp_survey_add(sp_survey *survey, const sp_column *columns, size_t rows, void *parsed)
{
    sp_picker *picker = &survey->picker;
    picker->env = survey->env;
    picker->room = allocate_text;
    survey->fields.budgeted = true;
    bool ok = sp_picker_load(picker, columns, rows, parsed);
    for (size_t first = 0, end; ok && first < rows; first = end) {
        end = sp_picker_run_end(picker, first, rows);
        const sp_layout *layout = sp_picker_layout(picker, first);
        if (layout == NULL)
            return false;
        if (sp_layout_is_json(layout)) {
            survey->interprets = sp_dialect_interprets(&layout->dialect);
            ok = add_json_rows(survey, first, end);
        } else {
            ok = add_columns(survey, layout, sp_widest_row(picker, layout, first, end), first, end);
            survey->next_row += survey->next_row > 0 ? end - first : 0;
        }
        sp_arena_reset(survey->env, &survey->texts);
    }
    if (survey->env->holds_large_record)
        sp_picker_release(picker);
    return ok;
}

static bool merge_field(sp_survey *survey, surveyed_field *field, const surveyed_field *other)
{
    if (field == NULL)
        return false;
    if ((other->shapes & DECLARED) != 0)
        declare(field, other->declared);
    field->shapes |= other->shapes;
    field->rows += other->rows;
    sp_type_guess_merge(&field->guess, &other->guess);
    for (size_t i = 0, next = 0; i < other->member_count && (field->shapes & MIXED) == 0; i++) {
        const surveyed_field *member = other->members[i];
        if (!merge_field(survey, member_named(survey, field, member->name, member->place, &next),
                         member))
            return false;
    }
    return other->item == NULL || merge_field(survey, made(survey, &field->item), other->item);
}

bool sp_survey_merge(sp_survey *survey, const sp_survey *other)
{
    return other->table == NULL ||
           (merge_field(survey, made(survey, &survey->table), other->table) && check_width(survey));
}

static int compare_places(const void *a, const void *b)
{
    const surveyed_field *first = *(surveyed_field *const *)a,
                         *second = *(surveyed_field *const *)b;
    return is_before(first->place, second->place)   ? -1
           : is_before(second->place, first->place) ? 1
                                                    : sp_compare_strings(first->name, second->name);
}

static const sp_schema string = {.kind = SP_DATA_STRING, .is_nullable = true};

/* The result borrows the fields' names. */
static sp_schema type_of(sp_survey *survey, surveyed_field *field)
{
    unsigned shapes = field == NULL ? 0 : field == survey->table ? OBJECT : field->shapes;
    if (shapes == DECLARED) {
        field->declared.is_nullable |= field->rows < survey->table->rows;
        return field->declared;
    }
    if (shapes == TEXT || shapes == STRING || shapes == NUMBER)
        return sp_type_guess_result(&field->guess, shapes == NUMBER);
    if (shapes == BOOLEAN)
        return (sp_schema){.kind = SP_DATA_BOOLEAN, .is_nullable = true};
    size_t count = shapes == ARRAY ? 1 : shapes == OBJECT ? field->member_count : 0;
    sp_schema *children =
        count > 0 ? sp_arena_alloc(survey->env, &survey->texts, count * sizeof *children) : NULL;
    if (children == NULL)
        return string;
    if (shapes == OBJECT)
        qsort(field->members, count, sizeof(surveyed_field *), compare_places);
    for (size_t i = 0; i < count; i++) {
        children[i] = type_of(survey, shapes == OBJECT ? field->members[i] : field->item);
        children[i].name = shapes == OBJECT ? field->members[i]->name : sp_str("element");
    }
    return (sp_schema){.kind = shapes == OBJECT ? SP_DATA_STRUCT : SP_DATA_LIST,
                       .is_nullable = true,
                       .child_count = count,
                       .children = children};
}

/* A table with no columns gets those that the user has named, or else one for the sake of readers
 * that insist on it. */
static bool ensure_columns(sp_survey *survey)
{
    surveyed_field *table = made(survey, &survey->table);
    if (table == NULL || table->member_count > 0)
        return table != NULL;
    const sp_wanted_types *wanted = survey->wanted;
    for (size_t i = 0; i < sp_max(wanted->count, 1); i++) {
        if (add_member(survey, table, wanted->count > 0 ? wanted->columns[i].name : sp_str("value"),
                       (field_place){0, i}) == NULL)
            return false;
    }
    return true;
}

sp_schema *sp_survey_schema(sp_survey *survey, sp_arena *arena)
{
    sp_env *env = survey->env;
    if (!ensure_columns(survey))
        return NULL;
    sp_schema table = type_of(survey, survey->table);
    table.name = sp_str("");
    sp_schema *columns = (sp_schema *)table.children;
    for (size_t i = 0; columns != NULL && sp_ok(env) && i < survey->wanted->count; i++) {
        size_t column = sp_wanted_types_find(env, survey->wanted, i, columns, table.child_count);
        if (column == SP_NO_COLUMN)
            return NULL;
        const surveyed_field *field = survey->table->members[column];
        columns[column] = survey->wanted->columns[i];
        if (columns[column].kind == SP_DATA_DECIMAL && columns[column].precision == 0)
            columns[column] = sp_type_guess_decimal(&field->guess);
        columns[column].name = field->name;
    }
    return sp_ok(env) ? sp_schema_copy(env, arena, &table) : NULL;
}

void sp_survey_release(sp_survey *survey)
{
    survey->picker.env = survey->env;
    sp_picker_release(&survey->picker);
    sp_arena_free(survey->env, &survey->fields);
    sp_arena_free(survey->env, &survey->texts);
    survey->table = NULL;
}
