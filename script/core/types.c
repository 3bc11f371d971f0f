#include "script/core/types.h"

#include "base/hash.h"
#include "formats/text/big_number.h"

enum { TEXT_BYTES_MAX = 64 << 10, RECENT_TYPES = 512 };

#define SIMPLE(self, of_kind, written, spelt, stored)                                              \
    const sp_ty self = {.kind = (of_kind),                                                         \
                        .name = (written),                                                         \
                        .kinds = 1U << (of_kind),                                                  \
                        .text = (written),                                                         \
                        .spelling = (spelt),                                                       \
                        .storage = &(stored),                                                      \
                        .words = (of_kind) == SP_TY_STRING                                         \
                                     ? 2                                                           \
                                     : (of_kind) != SP_TY_NOTHING && (of_kind) != SP_TY_TUPLE}

SIMPLE(sp_ty_nothing, SP_TY_NOTHING, "Nothing", "Unit", sp_type_unit);
SIMPLE(sp_ty_char, SP_TY_CHAR, "Char", "Char", sp_type_char);
SIMPLE(sp_ty_int, SP_TY_INT, "Int", "Long", sp_type_long);
SIMPLE(sp_ty_long, SP_TY_LONG, "Long", "Long", sp_type_long);
SIMPLE(sp_ty_double, SP_TY_DOUBLE, "Double", "Double", sp_type_double);
SIMPLE(sp_ty_boolean, SP_TY_BOOLEAN, "Boolean", "Boolean", sp_type_bool);
SIMPLE(sp_ty_string, SP_TY_STRING, "String", "String", sp_type_string);
SIMPLE(sp_ty_unit, SP_TY_TUPLE, "Unit", "Unit", sp_type_unit);
SIMPLE(sp_ty_null, SP_TY_OBJECT, "Null", "String", sp_type_string);

const sp_ty sp_ty_unknown = {SP_TY_PARAMETER, .kinds = 1U << SP_TY_PARAMETER, .text = "?"};
const sp_ty sp_ty_key = {SP_TY_PARAMETER, .constraint = 'O', .kinds = 1U << SP_TY_PARAMETER,
                         .text = "?"};

/* The first `count` parts with commas between them: as Scala writes them or, if `spelt`, as the
 * engine does. */
static const char *listed(sp_compiler *c, const sp_ty *type, size_t count, bool spelt)
{
    bool named = spelt && type->fields != NULL;
    size_t bytes = 1;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(spelt ? type->parts[i]->spelling : type->parts[i]->text) +
                 (named ? strlen(type->fields[i]) : 0) + 4;
    if (bytes > TEXT_BYTES_MAX)
        sp_reject(c, "a type is limited to %d characters", TEXT_BYTES_MAX);
    char *text = sp_new(c, bytes);
    char *at = text;
    for (size_t i = 0; i < count; i++) {
        at = stpcpy(at, i > 0 ? ", " : "");
        at = named ? stpcpy(stpcpy(at, type->fields[i]), ": ") : at;
        at = stpcpy(at, spelt ? type->parts[i]->spelling : type->parts[i]->text);
    }
    return text;
}

static const char *text_of(sp_compiler *c, const sp_ty *type)
{
    if (type->kind == SP_TY_TUPLE)
        return sp_text(c, "(%s)", listed(c, type, type->count, false));
    if (type->kind == SP_TY_FUNCTION && type->name == NULL) {
        bool bare = type->count == 2 && type->parts[0]->kind != SP_TY_TUPLE;
        return sp_text(c, bare ? "%s => %s" : "(%s) => %s", listed(c, type, type->count - 1, false),
                       sp_ty_result(type)->text);
    }
    if (type->count == 0 || type->hides_parts)
        return type->name;
    const sp_ty *shown = type->kind == SP_TY_MAP ? type->parts[0] : type;
    size_t count = shown->count - sp_is(type->name, "Ordering");
    return sp_text(c, "%s[%s]", type->name, listed(c, shown, count, false));
}

static sp_logical logical_of(const sp_ty *type)
{
    const sp_type *logical = type->kind == SP_TY_WRAPPER ? sp_logical_type(type->name) : NULL;
    return logical != NULL ? logical->logical : SP_PLAIN;
}

bool sp_ty_has_decimal(const sp_ty *type)
{
    if (!sp_ty_has(type, SP_TY_WRAPPER) || type->kind >= SP_TY_HANDLE)
        return false;
    bool found = logical_of(type) == SP_BIG_DECIMAL;
    for (size_t i = 0; !found && i < type->count; i++)
        found = sp_ty_has_decimal(type->parts[i]);
    return found;
}

static const char *spelling_of(sp_compiler *c, const sp_ty *type)
{
    if (logical_of(type) != SP_PLAIN)
        return type->name;
    if (type->kind == SP_TY_DOUBLE)
        return type->name;
    if (type->kind == SP_TY_HANDLE || type->kind == SP_TY_INT)
        return "Long";
    if (type->kind == SP_TY_OBJECT)
        return "String";
    const char *parts = listed(c, type, type->count, true);
    if (type->kind == SP_TY_WRAPPER && type->count == 1)
        return parts;
    if (!sp_ty_has_items(type))
        return sp_text(c, "%s(%s)", type->kind == SP_TY_CLASS ? type->name : "", parts);
    /* The name is what a value prints as. A Seq is a List at run time, and an Iterable is most
     * often a group, which Spark prints as a Seq. */
    const char *name = sp_is(type->name, "Seq")        ? "List"
                       : sp_is(type->name, "Iterable") ? "Seq"
                                                       : type->name;
    return sp_text(c, "%s[%s]", name, parts);
}

static void list_leaves(sp_compiler *c, sp_ty *type)
{
    if (type->kind != SP_TY_TUPLE && type->kind != SP_TY_CLASS && type->kind != SP_TY_WRAPPER) {
        type->words = sp_ty_has_items(type) ? 2 : sp_width(type);
        return;
    }
    const sp_ty **leaves = sp_new(c, sp_width(type) * sizeof(sp_ty *));
    type->leaves = leaves;
    for (size_t i = 0; i < type->count; i++) {
        type->words += type->parts[i]->words;
        for (size_t column = 0; column < sp_width(type->parts[i]); column++)
            *leaves++ = sp_ty_leaf(type->parts[i], column);
    }
}

static const sp_ty *complete(sp_compiler *c, sp_ty type)
{
    const sp_ty **parts = sp_new(c, type.count * sizeof(sp_ty *));
    type.kinds = 1U << type.kind;
    for (size_t i = 0; i < type.count; i++) {
        parts[i] = type.parts[i];
        if (type.kind != SP_TY_FUNCTION && parts[i]->kind == SP_TY_FUNCTION)
            parts[i] = c->function_class(c, parts[i]);
        type.kinds |= parts[i]->kinds;
    }
    /* An RDD of objects holds none itself, and nor does a function. */
    if (type.kind == SP_TY_HANDLE || type.kind == SP_TY_FUNCTION)
        type.kinds &= ~(1U << SP_TY_OBJECT);
    type.parts = parts;
    type.leaves = NULL;
    type.words = 0;
    type.text = text_of(c, &type);
    type.storage = &sp_type_unit;
    if (type.kind != SP_TY_FUNCTION && !sp_ty_has(&type, SP_TY_PARAMETER)) {
        type.spelling = spelling_of(c, &type);
        type.storage = sp_type_parse(c->env, &c->arena, type.spelling);
    }
    if (type.storage == NULL) {
        sp_blame_place(c->env, c->here);
        longjmp(c->escape, 1);
    }
    if (!sp_ty_has(&type, SP_TY_PARAMETER))
        list_leaves(c, &type);
    return SP_NEW(c, type);
}

static bool is_same(const sp_ty *a, const sp_ty *b)
{
    return a->kind == b->kind && a->count == b->count && a->fields == b->fields &&
           a->template == b->template && a->hides_parts == b->hides_parts &&
           a->constraint == b->constraint && a->is_own_iterable == b->is_own_iterable &&
           (a->name == b->name || (b->name != NULL && sp_is(a->name, b->name))) &&
           (a->count == 0 || memcmp(a->parts, b->parts, a->count * sizeof(sp_ty *)) == 0);
}

/* Recent types are cached, since inlining the library's bodies asks for the same few again and
 * again. */
const sp_ty *sp_ty_make(sp_compiler *c, sp_ty type)
{
    if (type.kind == SP_TY_TUPLE && type.count == 0)
        return &sp_ty_unit;
    if (c->recent_types == NULL)
        c->recent_types = sp_new(c, RECENT_TYPES * sizeof(sp_ty *));
    uint64_t hash = type.name != NULL ? sp_checksum(type.name, strlen(type.name), 0) : type.kind;
    /* The parts' addresses are not hashed, so that a script is checked alike in every run. */
    for (size_t i = 0; i < type.count; i++)
        hash = sp_checksum(type.parts[i]->text, strlen(type.parts[i]->text), hash);
    const sp_ty **recent = &c->recent_types[hash % RECENT_TYPES];
    if (*recent == NULL || !is_same(*recent, &type))
        *recent = complete(c, type);
    return *recent;
}

bool sp_ty_same(const sp_ty *a, const sp_ty *b)
{
    bool same = a->kind == b->kind && a->template == b->template && a->fields == b->fields &&
                a->count == b->count && sp_is(a->text, b->text);
    for (size_t i = 0; same && a != b && i < a->count; i++)
        same = sp_ty_same(a->parts[i], b->parts[i]);
    return same;
}

const sp_ty *sp_ty_tuple(sp_compiler *c, const sp_ty *const *parts, size_t count)
{
    return sp_ty_make(c, (sp_ty){SP_TY_TUPLE, NULL, count, .parts = parts});
}

const sp_ty *sp_ty_seq(sp_compiler *c, const char *name, const sp_ty *item)
{
    return sp_ty_make(c, (sp_ty){SP_TY_SEQ, name, 1, .parts = &item});
}

const char *sp_ty_field_name(sp_compiler *c, const sp_ty *type, size_t index)
{
    return type->fields != NULL ? type->fields[index] : sp_text(c, "_%zu", index + 1);
}

/* Byte and Short are of Int's kind, and Float is of Double's. */
static bool is_narrow(const sp_ty *type)
{
    return sp_ty_is_number(type) && sp_among(type->name, "Byte Short Float");
}

/* A number widens to those of a higher rank. */
static int rank_of(const sp_ty *number)
{
    return 3 * (int)number->kind - is_narrow(number) - sp_is(number->name, "Byte");
}

static bool same_shape(const sp_ty *a, const sp_ty *b)
{
    bool named = a->kind == SP_TY_WRAPPER || a->kind == SP_TY_HANDLE || a->kind == SP_TY_DOUBLE;
    return a->kind == b->kind && a->count == b->count && a->fields == b->fields &&
           a->template == b->template && (!named || sp_is(a->name, b->name));
}

const sp_ty *sp_ty_as(sp_compiler *c, const sp_ty *type, const sp_template *template)
{
    const sp_template *own = type->kind == SP_TY_OBJECT ? type->template : NULL;
    if (own == NULL || own == template)
        return own != NULL ? type : NULL;
    sp_bindings bindings = {.count = own->type_count};
    for (size_t i = 0; i < own->type_count; i++)
        bindings.each[i] = (struct sp_binding){own->types[i]->name, .type = type->parts[i]};
    for (size_t i = 0; i < own->ancestor_count; i++) {
        if (own->ancestors[i]->template == template)
            return sp_ty_substitute(c, own->ancestors[i], &bindings, NULL);
    }
    return NULL;
}

static const sp_ty *join(sp_compiler *c, const sp_ty *a, const sp_ty *b, bool widen);

/* The nearest ancestor that two classes share. */
static const sp_ty *join_classes(sp_compiler *c, const sp_ty *a, const sp_ty *b)
{
    for (size_t i = 0; i <= a->template->ancestor_count; i++) {
        const sp_template *shared = i == 0 ? a->template : a->template->ancestors[i - 1]->template;
        const sp_ty *first = sp_ty_as(c, a, shared), *second = sp_ty_as(c, b, shared);
        if (second == NULL)
            continue;
        const sp_ty **parts = sp_new(c, first->count * sizeof(sp_ty *));
        for (size_t j = 0; j < first->count; j++) {
            if ((parts[j] = join(c, first->parts[j], second->parts[j], false)) == NULL)
                return NULL;
        }
        sp_ty both = *first;
        both.parts = parts;
        const sp_ty *joined = sp_ty_make(c, both);
        if (sp_ty_conforms(c, a, joined, NULL) && sp_ty_conforms(c, b, joined, NULL))
            return joined;
    }
    return NULL;
}

static bool may_be_null(sp_compiler *c, const sp_ty *type)
{
    if (type->kind == SP_TY_CLASS && type->template != NULL)
        sp_promote(c, type->name);
    return type->kind == SP_TY_OBJECT || type->kind == SP_TY_STRING;
}

const char *sp_nullable_name(sp_compiler *c, const sp_ty *type)
{
    return sp_text(c, "null %s", type->text);
}

/* Whether a box can hold all the values of another type. */
static bool holds(sp_compiler *c, const sp_ty *box, const sp_ty *other)
{
    return sp_box_of(box) != SP_NO_BOX && sp_ty_conforms(c, other, box, NULL);
}

/* `widen` lets an integer become a Double. It is false inside another type, where Scala would
 * fall back on Any instead. */
static const sp_ty *join(sp_compiler *c, const sp_ty *a, const sp_ty *b, bool widen)
{
    if (a == b || a->kind == SP_TY_NOTHING || b->kind == SP_TY_NOTHING)
        return a->kind == SP_TY_NOTHING ? b : a;
    if ((a->kind == SP_TY_CHAR && b->kind == SP_TY_INT) ||
        (b->kind == SP_TY_CHAR && a->kind == SP_TY_INT))
        return widen ? &sp_ty_int : NULL;
    if ((sp_ty_is_integer(a) && sp_ty_is_integer(b)) ||
        (widen && sp_ty_is_number(a) && sp_ty_is_number(b)))
        return rank_of(a) > rank_of(b) ? a : b;
    if ((a == &sp_ty_null && may_be_null(c, b)) || (b == &sp_ty_null && may_be_null(c, a)))
        return a == &sp_ty_null ? b : a;
    if (holds(c, a, b) || holds(c, b, a))
        return holds(c, a, b) ? a : b;
    if (sp_box_of(a) == SP_NULLABLE || sp_box_of(b) == SP_NULLABLE)
        return NULL;
    if (a->kind == SP_TY_OBJECT && b->kind == SP_TY_OBJECT)
        return join_classes(c, a, b);
    if (!same_shape(a, b))
        return NULL;
    const sp_ty **parts = sp_new(c, a->count * sizeof(sp_ty *));
    bool changed = false;
    for (size_t i = 0; i < a->count; i++) {
        if ((parts[i] = join(c, a->parts[i], b->parts[i], false)) == NULL)
            return NULL;
        changed |= parts[i] != a->parts[i];
    }
    sp_ty joined = *a;
    joined.parts = parts;
    /* So that List(1) and Nil make a List, and a Range and a List no Range. */
    if (a->kind == SP_TY_SEQ && (a->parts[0]->kind == SP_TY_NOTHING || a->hides_parts)) {
        joined.name = b->name;
        joined.hides_parts = b->hides_parts;
        changed = true;
    }
    return changed ? sp_ty_make(c, joined) : a;
}

const sp_ty *sp_ty_join(sp_compiler *c, const sp_ty *a, const sp_ty *b)
{
    return join(c, a, b, true);
}

static bool has_order(const sp_ty *type)
{
    if (type->kind == SP_TY_WRAPPER && sp_is(type->name, "Compared"))
        return true;
    bool ordered = type->kind <= SP_TY_TUPLE || type->kind == SP_TY_OPTION ||
                   (type->kind == SP_TY_WRAPPER && sp_is(type->name, "Reversed")) ||
                   (logical_of(type) != SP_PLAIN && logical_of(type) != SP_PERIOD);
    for (size_t i = 0; ordered && i < type->count; i++)
        ordered = has_order(type->parts[i]);
    return ordered;
}

static struct sp_binding *binding_of(const sp_ty *parameter, const sp_bindings *bindings)
{
    for (size_t i = 0; bindings != NULL && parameter->name != NULL && i < bindings->count; i++) {
        if (sp_is(bindings->each[i].name, parameter->name))
            return (struct sp_binding *)&bindings->each[i];
    }
    return NULL;
}

static bool conforms(sp_compiler *c, const sp_ty *type, const sp_ty *pattern, sp_bindings *bindings,
                     bool outermost);

/* Objects do so only in a script where equal ones may be stored apart: see check_if_compared. */
static bool compares_by_value_key(const sp_compiler *c, const sp_ty *type)
{
    return sp_ty_needs_value_key(type) ||
           (sp_ty_has(type, SP_TY_OBJECT) && !sp_ty_has(type, SP_TY_HANDLE) &&
            sp_has_name(&c->promoted, "$EqualityKey"));
}

/* Binds a type parameter to a type, or joins the type with what it is bound to already. Gives
 * false if that breaks the parameter's constraint or its binding. */
static bool bind(sp_compiler *c, const sp_ty *type, const sp_ty *parameter, sp_bindings *bindings,
                 bool widen)
{
    char constraint = parameter->constraint;
    if (constraint != 0 && strchr("INO", constraint) != NULL && sp_box_of(type) == SP_NULLABLE)
        type = type->parts[0];
    bool computes = constraint == 'I' || constraint == 'N';
    /* A Byte or a Short becomes an Int in arithmetic, but a sum of a list of them would wrap. */
    if (computes && type->kind == SP_TY_INT && is_narrow(type) && !widen)
        return false;
    if (computes && type->kind <= SP_TY_INT)
        type = &sp_ty_int;
    if ((constraint == 'I' && !sp_ty_is_integer(type)) ||
        (constraint == 'N' && !sp_ty_is_number(type)) || (constraint == 'O' && !has_order(type)) ||
        (constraint == 'Q' && !compares_by_value_key(c, type)) ||
        (constraint == 'M' && !sp_ty_has_decimal(type)) || type->kind == SP_TY_FUNCTION)
        return false;
    struct sp_binding *known = binding_of(parameter, bindings);
    if (known == NULL) {
        if (bindings != NULL && parameter->name != NULL)
            bindings->each[bindings->count++] = (struct sp_binding){parameter->name, .type = type};
        return true;
    }
    const sp_ty *joined = known->freedom == SP_SETTLED
                              ? NULL
                              : join(c, known->type, type, widen && known->freedom == SP_MAY_WIDEN);
    known->type = joined != NULL ? joined : known->type;
    return joined != NULL || ((widen || known->freedom != SP_MAY_WIDEN) &&
                              conforms(c, type, known->type, NULL, widen));
}

/* An object is never converted, so its type arguments must be stored alike. Only a covariant one
 * may be Nothing, as the object then has no such value. */
static bool extends(sp_compiler *c, const sp_ty *type, const sp_ty *pattern, sp_bindings *bindings)
{
    type = sp_ty_as(c, type, pattern->template);
    for (size_t i = 0; type != NULL && i < type->count; i++) {
        const sp_ty *part = type->parts[i];
        if (!conforms(c, part, pattern->parts[i], bindings, false))
            return false;
        const sp_ty *wanted = sp_ty_substitute(c, pattern->parts[i], bindings, NULL);
        bool varies = type->template->covariant >> i & 1;
        if (sp_ty_has(wanted, SP_TY_PARAMETER) || (varies && part->kind == SP_TY_NOTHING))
            continue;
        if (sp_ty_needs_conversion(part, wanted) ||
            (!varies && !conforms(c, wanted, part, NULL, false)))
            return false;
    }
    return type != NULL;
}

static bool conforms(sp_compiler *c, const sp_ty *type, const sp_ty *pattern, sp_bindings *bindings,
                     bool outermost)
{
    if (pattern->kind == SP_TY_PARAMETER)
        return bind(c, type, pattern, bindings, outermost);
    if (type == pattern || type->kind == SP_TY_NOTHING)
        return true;
    /* Only sp_coerce rounds to a Float, and it does not look inside other values. */
    if (sp_ty_is_number(type) && is_narrow(pattern))
        return rank_of(type) <= rank_of(pattern) &&
               (type->kind == pattern->kind || (outermost && pattern->kind == SP_TY_DOUBLE));
    if (sp_ty_is_number(type) && sp_ty_is_number(pattern))
        return type->kind <= pattern->kind || (sp_ty_is_integer(type) && sp_ty_is_integer(pattern));
    if (type == &sp_ty_null && !may_be_null(c, pattern) && pattern->kind != SP_TY_CLASS)
        sp_promote(c, sp_nullable_name(c, pattern));
    if (type == &sp_ty_null)
        return may_be_null(c, pattern);
    if (sp_box_of(pattern) == SP_ANY)
        return type->kind != SP_TY_FUNCTION;
    if (sp_box_of(type) == SP_NULLABLE && pattern->kind != SP_TY_OBJECT)
        return conforms(c, type->parts[0], pattern, bindings, outermost);
    if (sp_box_of(pattern) == SP_NULLABLE)
        return conforms(c, sp_box_of(type) == SP_NULLABLE ? type->parts[0] : type,
                        pattern->parts[0], bindings, outermost);
    if (pattern->kind == SP_TY_OBJECT)
        return extends(c, type, pattern, bindings);
    bool iterates = sp_is(pattern->name, "Iterable") && sp_ty_has_items(type);
    if ((!iterates && !same_shape(type, pattern)) ||
        (sp_is(pattern->name, "Range") && !sp_is(type->name, "Range")))
        return false;
    for (size_t i = 0; i < type->count; i++) {
        if (!conforms(c, type->parts[i], pattern->parts[i], bindings, false))
            return false;
    }
    return true;
}

bool sp_ty_conforms(sp_compiler *c, const sp_ty *type, const sp_ty *pattern, sp_bindings *bindings)
{
    return conforms(c, type, pattern, bindings, true);
}

const sp_ty *sp_ty_substitute(sp_compiler *c, const sp_ty *pattern, const sp_bindings *bindings,
                              const sp_ty *otherwise)
{
    if (pattern->kind == SP_TY_PARAMETER) {
        const struct sp_binding *known = binding_of(pattern, bindings);
        return known != NULL                                ? known->type
               : otherwise != NULL && pattern->name != NULL ? otherwise
                                                            : pattern;
    }
    if (!sp_ty_has(pattern, SP_TY_PARAMETER))
        return pattern;
    const sp_ty **parts = sp_new(c, pattern->count * sizeof(sp_ty *));
    for (size_t i = 0; i < pattern->count; i++)
        parts[i] = sp_ty_substitute(c, pattern->parts[i], bindings, otherwise);
    sp_ty type = *pattern;
    type.parts = parts;
    return sp_ty_make(c, type);
}

void sp_ty_settle(const sp_ty *pattern, sp_bindings *bindings)
{
    struct sp_binding *known =
        pattern->kind == SP_TY_PARAMETER ? binding_of(pattern, bindings) : NULL;
    if (known != NULL)
        known->freedom = SP_SETTLED;
    for (size_t i = 0; i < pattern->count; i++)
        sp_ty_settle(pattern->parts[i], bindings);
}

static bool changes_box(const sp_ty *from, const sp_ty *to)
{
    sp_box_kind source = sp_box_of(from), target = sp_box_of(to);
    if (from->kind == SP_TY_NOTHING || from == &sp_ty_null)
        return false;
    if (target == SP_ANY)
        return source != SP_ANY && source != SP_CLASS_OF_ANY;
    if (target == SP_NULLABLE)
        return source != SP_NULLABLE || sp_ty_needs_conversion(from->parts[0], to->parts[0]);
    return source == SP_NULLABLE && to->kind != SP_TY_OBJECT;
}

bool sp_ty_needs_boxing(const sp_ty *from, const sp_ty *to)
{
    bool needs = changes_box(from, to);
    for (size_t i = 0; !needs && from != to && from->kind != SP_TY_OBJECT && i < from->count; i++)
        needs = sp_ty_needs_boxing(from->parts[i], to->parts[i]) ||
                (from->parts[i] == &sp_ty_null && to->parts[i]->kind == SP_TY_STRING);
    return needs;
}

bool sp_ty_needs_conversion(const sp_ty *from, const sp_ty *to)
{
    if (changes_box(from, to))
        return true;
    if (from->kind == SP_TY_NOTHING || from->kind == SP_TY_OBJECT || to->kind == SP_TY_DOUBLE)
        return from->kind != to->kind;
    for (size_t i = 0; from != to && i < from->count; i++) {
        if (sp_ty_needs_conversion(from->parts[i], to->parts[i]))
            return true;
    }
    return false;
}

spill_order *sp_ty_order(const sp_ty *key, size_t first_field, bool descending, spill_order *order)
{
    if (key->kind != SP_TY_TUPLE && key->kind != SP_TY_CLASS && key->kind != SP_TY_WRAPPER) {
        if (key->kind != SP_TY_NOTHING)
            *order++ = (spill_order){first_field, descending};
        return order;
    }
    /* The form is left out, so that 1.0 and 1.00 tie. */
    if (logical_of(key) >= SP_BIG_DECIMAL) {
        for (size_t i = 0; i < SP_BIG_FORM; i++)
            *order++ = (spill_order){first_field + i, descending};
        return order;
    }
    descending ^= key->kind == SP_TY_WRAPPER && sp_is(key->name, "Reversed");
    for (size_t i = 0; i < key->count; first_field += sp_width(key->parts[i++]))
        order = sp_ty_order(key->parts[i], first_field, descending, order);
    return order;
}
