/* script/check/signatures.c: resolves the types that are written in scripts and signatures. */
#include "script/check/boxes.h"
#include "script/check/classes.h"
#include "script/check/iterables.h"
#include "script/check/iterators.h"
#include "script/check/java.h"

static const sp_ty *const simple_types[] = {&sp_ty_nothing, &sp_ty_char,   &sp_ty_int,
                                            &sp_ty_long,    &sp_ty_double, &sp_ty_boolean,
                                            &sp_ty_string,  &sp_ty_unit};

static const struct named_type {
    const char *name;
    sp_ty_kind kind;
    size_t arguments;
    const char *content; /* what is stored, after any arguments */
} named_types[] = {
    {"Option", SP_TY_OPTION, 1, NULL},
    {"Byte", SP_TY_INT, 0, NULL},
    {"Short", SP_TY_INT, 0, NULL},
    {"Float", SP_TY_DOUBLE, 0, NULL},
    {"List", SP_TY_SEQ, 1, NULL},
    {"Seq", SP_TY_SEQ, 1, NULL},
    {"Array", SP_TY_SEQ, 1, NULL},
    {"Vector", SP_TY_SEQ, 1, NULL},
    {"Iterable", SP_TY_SEQ, 1, NULL},
    {"Iterator", SP_TY_SEQ, 1, NULL},
    {"Range", SP_TY_SEQ, 0, "Int"},
    {"Set", SP_TY_SET, 1, NULL},
    {"Map", SP_TY_MAP, 2, NULL},
    {"Ordering", SP_TY_FUNCTION, 1, NULL},
    {"Regex", SP_TY_WRAPPER, 0, "String"},
    {"Match", SP_TY_WRAPPER, 0, "(List[(String, Int)], String)"},
    {"Row", SP_TY_CLASS, 0, "(String, Long)"},
    {"StorageLevel", SP_TY_WRAPPER, 0, "String"},
    {"Partition", SP_TY_WRAPPER, 0, "Int"},
    {"Dependency", SP_TY_WRAPPER, 0, "String"},
    {"StatCounter", SP_TY_WRAPPER, 0, "(Long, Double, Double, Double, Double, Double)"},
    {"BoundedDouble", SP_TY_WRAPPER, 0, "(Double, Double, Double, Double)"},
    {"PartialResult", SP_TY_WRAPPER, 2, NULL}, /* an estimate, and the RDD that it is of */
    {"Broadcast", SP_TY_WRAPPER, 1, NULL},
    {"Try", SP_TY_WRAPPER, 1, "Boolean"},
    {"SparkConf", SP_TY_WRAPPER, 0, "Int"},
    {"HadoopConfiguration", SP_TY_WRAPPER, 0, "Boolean"},
    {"Class", SP_TY_WRAPPER, 0, "String"},
    {"Logger", SP_TY_WRAPPER, 0, "String"},
    {"Level", SP_TY_WRAPPER, 0, "String"},
    {"SparkSession", SP_TY_WRAPPER, 0, "Boolean"},
    {"ZoneId", SP_TY_WRAPPER, 0, "String"},
    {"TimeZone", SP_TY_WRAPPER, 0, "(String, String)"},
    {"Locale", SP_TY_WRAPPER, 0, "String"},
    {"DateTimeFormatter", SP_TY_WRAPPER, 0, "(String, String, Int, Long)"},
    {"SimpleDateFormat", SP_TY_WRAPPER, 0, "(String, String, Int, Long)"},
    {"TemporalAccessor", SP_TY_WRAPPER, 0, "(DateTimeFormatter, String)"},
    {"TemporalAdjuster", SP_TY_WRAPPER, 0, "(Int, Int, Int, Int)"},
    {"ResolverStyle", SP_TY_WRAPPER, 0, "String"},
    {"TextStyle", SP_TY_WRAPPER, 0, "String"},
    {"ChronoUnit", SP_TY_WRAPPER, 0, "Int"},
    {"ChronoField", SP_TY_WRAPPER, 0, "Int"},
    {"TimeUnit", SP_TY_WRAPPER, 0, "(String, Long)"},
    {"RoundingMode", SP_TY_WRAPPER, 0, "Int"},
    {"MathContext", SP_TY_WRAPPER, 0, "Int"},
    {"Charset", SP_TY_WRAPPER, 0, "String"},
    {"MessageDigest", SP_TY_WRAPPER, 0, "String"},
    {"DataFrameReader", SP_TY_WRAPPER, 0, "Int"},
    {"DataFrameWriter", SP_TY_WRAPPER, 0, "(Int, RDD[Row])"},
    {"RDD", SP_TY_HANDLE, 1, NULL},
    {"Dataset", SP_TY_HANDLE, 1, NULL},
    {"SparkContext", SP_TY_HANDLE, 0, NULL},
    {"LongAccumulator", SP_TY_HANDLE, 0, NULL},
    {"DoubleAccumulator", SP_TY_HANDLE, 0, NULL},
    /* The library's own: see script/library/method/method.h. */
    {"Self", SP_TY_SEQ, 1, NULL},
    {"Partial", SP_TY_FUNCTION, 2, NULL},
    {"Reversed", SP_TY_WRAPPER, 1, NULL},
    {"Compared", SP_TY_WRAPPER, 2, NULL},
    {"Caught", SP_TY_WRAPPER, 0, "Boolean"},
    {"Builder", SP_TY_WRAPPER, 0, "Int"},
};

enum { LIBRARY_TYPES = 6 };

static const struct {
    const char *names, *known;
} synonyms[] = {
    {"IndexedSeq", "Vector"},
    {"Some", "Option"},
    {"IterableOnce TraversableOnce Traversable", "Iterable"},
    {"HashMap", "Map"},
    {"HashSet", "Set"},
    {"Integer", "Int"},
    {"Character", "Char"},
    {"CharSequence", "String"},
    {"_ AnyVal Object", "Any"},
    {"ZoneOffset", "ZoneId"},
    {"DateFormat", "SimpleDateFormat"},
};

static const sp_ty *parameter(sp_compiler *c, sp_symbol *owner, const char *name, char constraint)
{
    for (size_t i = 0; i < owner->type_count; i++) {
        if (sp_is(owner->types[i]->name, name))
            return owner->types[i];
    }
    const sp_ty *type = sp_ty_make(c, (sp_ty){SP_TY_PARAMETER, name, .constraint = constraint});
    if (owner->type_count + 1 == SP_BINDINGS_MAX)
        sp_reject(c, "a def is limited to %d type parameters", SP_BINDINGS_MAX - 1);
    owner->types[owner->type_count++] = type;
    return type;
}

static const sp_ty *instantiate(sp_compiler *c, const struct named_type *named, const sp_ty **parts)
{
    sp_ty type = {named->kind, named->name, named->arguments, .parts = parts};
    if (named->content != NULL) {
        parts[type.count++] = sp_resolve(c, NULL, sp_parse_type_text(c, named->content), NULL);
        type.hides_parts = true;
    } else if (type.kind == SP_TY_MAP) {
        parts[0] = sp_ty_tuple(c, parts, type.count--);
    } else if (sp_is(type.name, "Ordering")) {
        /* It is a function from a value to its key, of whatever type. */
        parts[type.count++] = &sp_ty_key;
    } else if (sp_is(type.name, "Partial")) {
        parts[1] = instantiate(c, &named_types[0], parts + 1);
    }
    return sp_ty_make(c, type);
}

static _Noreturn void unknown_type(sp_compiler *c, const sp_scope *scope, const char *name)
{
    sp_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < SP_LENGTH(simple_types); i++)
        sp_suggest(&suggestion, spill_cstr(simple_types[i]->name).as.bytes);
    for (size_t i = 0; i < SP_LENGTH(named_types) - LIBRARY_TYPES; i++)
        sp_suggest(&suggestion, spill_cstr(named_types[i].name).as.bytes);
    for (; scope != NULL; scope = scope->outer) {
        bool is_class = scope->declared != NULL && strncmp(scope->name, "new.", 4) == 0;
        if (scope->type != NULL || is_class)
            sp_suggest(&suggestion, spill_cstr(scope->name + (is_class ? 4 : 0)).as.bytes);
    }
    sp_reject(c, "there is no type `%s`%s", name, sp_suggestion_text(c, &suggestion));
}

static const sp_ty *resolve_name(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                                 sp_symbol *owner)
{
    for (; scope != NULL; scope = scope->outer_import_or_type) {
        if (scope->type == NULL || !sp_is(scope->name, tree->name))
            continue;
        if (scope->is_refused)
            sp_abandon(c);
        return scope->type;
    }
    for (size_t i = 0; i < SP_LENGTH(simple_types); i++) {
        if (sp_is(simple_types[i]->name, tree->name))
            return simple_types[i];
    }
    return owner != NULL && tree->name[1] == '\0' ? parameter(c, owner, tree->name, *tree->name)
                                                  : NULL;
}

sp_declared *sp_find_class(sp_compiler *c, const sp_scope *scope, const char *qualifier,
                           const char *name)
{
    name = sp_text(c, "new.%s", name);
    const sp_scope *found = sp_lookup_in(c, scope, qualifier, name);
    found = found != NULL ? found : sp_find_in_library(c, scope, qualifier, name);
    if (found == NULL && qualifier != NULL && !sp_among(qualifier, "scala java.util"))
        found = sp_lookup(c, scope, name);
    if (found != NULL && found->is_refused)
        sp_abandon(c);
    return found != NULL ? found->declared : NULL;
}

static const sp_ty *resolve_built_in(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                                     const sp_ty **parts)
{
    bool is_own = tree->place.source->name != NULL;
    sp_refuse_foreign(c, scope, tree->name);
    if (tree->qualifier != NULL && !sp_is(tree->name, "Iterable") &&
        !sp_is_java_import(c, tree->qualifier, tree->name) &&
        (strstr(tree->qualifier, ".mutable") != NULL ||
         sp_among(tree->qualifier, "mutable java.util")))
        sp_reject(c, "%s.%s is not supported", tree->qualifier, tree->name);
    const char *name = sp_java_class(scope, tree->qualifier, tree->name);
    for (size_t i = 0; i < SP_LENGTH(synonyms); i++)
        name = sp_among(name, synonyms[i].names) ? synonyms[i].known : name;
    for (size_t i = 0; tree->count == 0 && i < SP_LENGTH(simple_types); i++) {
        if (sp_is(simple_types[i]->name, name))
            return simple_types[i];
    }
    if (tree->count == 0 && sp_is(name, "DataFrame"))
        return sp_resolve(c, NULL, sp_parse_type_text(c, "Dataset[Row]"), NULL);
    const sp_type *logical = tree->count == 0 ? sp_logical_type(name) : NULL;
    if (logical != NULL && logical->logical != SP_NUMERAL)
        return instantiate(c, &(struct named_type){logical->label, SP_TY_WRAPPER, 0, logical->text},
                           parts);
    size_t known = SP_LENGTH(named_types) - (is_own ? LIBRARY_TYPES : 0);
    const struct named_type *named = named_types;
    while (named < named_types + known && !sp_is(named->name, name))
        named++;
    if (named == named_types + known) {
        const sp_scope *found = sp_find_predefined(c, sp_text(c, "new.%s", name));
        if (found == NULL)
            unknown_type(c, scope, name);
        return sp_declared_type(c, found->declared, parts, tree->count);
    }
    if (tree->count != named->arguments)
        sp_reject(c, "%s takes %zu type%s in brackets, not %zu", name, named->arguments,
                  named->arguments == 1 ? "" : "s", tree->count);
    if (named->kind == SP_TY_HANDLE && tree->count > 0)
        parts[0] = sp_type_as_lists(c, parts[0]);
    const sp_ty *type = instantiate(c, named, parts);
    if (is_own && sp_is(name, "Iterable"))
        return sp_own_iterable(c, type->parts[0]);
    return is_own ? sp_type_as_object(c, type) : type;
}

static bool is_tuple_name(sp_compiler *c, const char *name, size_t count)
{
    return count > 1 && *name == 'T' && sp_is(name, sp_text(c, "Tuple%zu", count));
}

static const sp_ty *resolve(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                            sp_symbol *owner)
{
    const sp_ty **parts = sp_new(c, (tree->count + 1) * sizeof(sp_ty *));
    for (size_t i = 0; i < tree->count; i++)
        parts[i] = sp_resolve(c, scope, tree->kids[i], owner);
    sp_point_at(c, tree->place);
    if (tree->kind == SP_TREE_TUPLE || is_tuple_name(c, tree->name, tree->count))
        return sp_ty_tuple(c, parts, tree->count);
    if (sp_is(tree->name, "=>"))
        return sp_ty_make(c, (sp_ty){SP_TY_FUNCTION, NULL, tree->count, .parts = parts});

    const sp_ty *plain = resolve_name(c, scope, tree, owner);
    if (plain != NULL && tree->count > 0)
        sp_reject(c, "%s takes 0 types in brackets, not %zu", tree->name, tree->count);
    if (plain != NULL)
        return plain;
    sp_declared *declared = sp_find_class(c, scope, tree->qualifier, tree->name);
    return declared != NULL ? sp_declared_type(c, declared, parts, tree->count)
                            : resolve_built_in(c, scope, tree, parts);
}

const sp_ty *sp_resolve(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                        sp_symbol *owner)
{
    const sp_ty *type = resolve(c, scope, tree, owner);
    /* Of the numbers, only Java's boxes may be null. */
    bool is_box = tree->kind == SP_TREE_TYPE &&
                  (sp_among(tree->name, "Integer Character") ||
                   (tree->qualifier != NULL && sp_among(tree->qualifier, "java.lang lang")));
    return tree->place.source->name != NULL && (type->kind > SP_TY_BOOLEAN || is_box)
               ? sp_type_as_nullable(c, type)
               : type;
}

void sp_read_receiver(sp_compiler *c, sp_symbol *row)
{
    row->receiver = sp_resolve(c, NULL, sp_parse_type_text(c, row->method->receiver), row);
    row->receiver_types = row->type_count;
}

void sp_read_signature(sp_compiler *c, sp_symbol *definition)
{
    const sp_method *method = definition->method;
    sp_symbol *owner = method != NULL ? definition : NULL;
    sp_place outer = c->here;
    if (definition->has_signature)
        return;
    SP_SAVE(c, *definition);
    definition->has_signature = true;
    if (method != NULL)
        definition->tree = sp_parse_method(c, method->signature);

    const sp_tree *tree = definition->tree;
    const sp_scope *scope = sp_scope_inside(c, definition->scope, definition->home);
    for (size_t i = 0; i < tree->kids[SP_DEF_TYPES]->count; i++) {
        const char *name = tree->kids[SP_DEF_TYPES]->kids[i]->name;
        const sp_ty *type = parameter(c, definition, name, (char)(method != NULL ? *name : 0));
        sp_declare(c, &scope, (sp_scope){.name = name, .type = type});
    }
    for (size_t list = SP_DEF_LISTS; list < tree->count; list++) {
        for (size_t i = 0; i < tree->kids[list]->count; i++) {
            sp_param param = {tree->kids[list]->kids[i], NULL, list - SP_DEF_LISTS};
            if (method == NULL || !sp_is(param.tree->kids[0]->name, "Any"))
                param.type = sp_resolve(c, scope, param.tree->kids[0], owner);
            sp_note_iterator_param(c, tree, &param);
            definition->params =
                sp_with_room(c, definition->params, definition->param_count, sizeof param);
            definition->params[definition->param_count++] = param;
        }
    }
    if (tree->kind == SP_TREE_DEF && tree->kids[SP_DEF_RESULT] != NULL)
        definition->result = sp_resolve(c, scope, tree->kids[SP_DEF_RESULT], owner);
    c->here = outer;
}
