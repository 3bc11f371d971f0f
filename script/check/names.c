/* script/check/names.c: scopes, imports, and the index of the library's rows.
 *
 * A row is parsed when it is first wanted, so that a large library costs a short script nothing.
 */
#include "base/hash.h"
#include "script/check/check.h"

enum { BUCKETS = 1024, PATH_PARTS_MAX = 8 };

typedef struct method_entry {
    struct method_entry *next; /* in the bucket, in the tables' order */
    spill_str name;
    const sp_method *method;
    sp_symbol *definition;
} method_entry;

typedef struct sp_library {
    method_entry *buckets[BUCKETS];
} sp_library;

static method_entry **bucket_of(sp_compiler *c, spill_str name)
{
    return &c->library->buckets[sp_checksum(name.ptr, name.len, 0) % BUCKETS];
}

void sp_library_open(sp_compiler *c, const sp_method_table *const *tables, size_t count)
{
    c->library = sp_new(c, sizeof *c->library);
    while (count-- > 0) {
        for (size_t i = tables[count]->count; i-- > 0;) {
            const sp_method *method = &tables[count]->methods[i];
            for (const char *at = method->names; *at != '\0'; at += *at == ' ') {
                spill_str name = {at, strcspn(at, " ")};
                method_entry **bucket = bucket_of(c, name);
                *bucket = SP_NEW(c, (method_entry){*bucket, name, method, NULL});
                at += name.len;
            }
        }
    }
}

static sp_symbol *definition_of(sp_compiler *c, method_entry *it)
{
    if (it->definition == NULL) {
        sp_symbol *made = SP_NEW(c, (sp_symbol){.method = it->method});
        made->tree = sp_parse_method(c, it->method->signature, it->method->body);
        sp_read_signature(c, made);
        it->definition = made;
    }
    return it->definition;
}

static method_entry *next_entry(sp_compiler *c, const char *name, const method_entry *after)
{
    spill_str wanted = {name, strlen(name)};
    method_entry *it = after != NULL ? after->next : *bucket_of(c, wanted);
    while (it != NULL &&
           (it->name.len != wanted.len || memcmp(it->name.ptr, name, wanted.len) != 0))
        it = it->next;
    return it;
}

sp_symbol *sp_next_row(sp_compiler *c, const char *name, const void **cursor)
{
    method_entry *it = next_entry(c, name, *cursor);
    *cursor = it;
    return it != NULL ? definition_of(c, it) : NULL;
}

/* A binary trie of the names in scope, in which the bits of a name's hash choose the path.
 * Adding a name copies only the nodes on its path, so outer scopes keep their own tries. */
typedef struct sp_name_tree {
    const sp_scope *term;
    const struct sp_name_tree *kids[2];
} name_tree;

static uint64_t path_bits_of(const char *name)
{
    return sp_checksum(name, strlen(name), 0);
}

static const name_tree *with_term(sp_compiler *c, const name_tree *tree, const sp_scope *term,
                                  uint64_t path_bits)
{
    name_tree copy = tree != NULL ? *tree : (name_tree){0};
    if (tree == NULL || sp_is(tree->term->name, term->name))
        copy.term = term;
    else
        copy.kids[path_bits & 1] = with_term(c, tree->kids[path_bits & 1], term, path_bits >> 1);
    return SP_NEW(c, copy);
}

void sp_declare(sp_compiler *c, const sp_scope **scope, sp_scope name)
{
    const sp_scope *outer = name.outer = *scope;
    if (outer != NULL) {
        name.terms = outer->terms;
        name.outer_import_or_type =
            outer->package != NULL || outer->type != NULL ? outer : outer->outer_import_or_type;
    }
    sp_scope *made = SP_NEW(c, name);
    if (name.value != NULL || name.definition != NULL)
        made->terms = with_term(c, name.terms, made, path_bits_of(name.name));
    *scope = made;
}

const sp_scope *sp_find(const sp_scope *scope, const char *name)
{
    const name_tree *tree = scope != NULL ? scope->terms : NULL;
    for (uint64_t path_bits = path_bits_of(name); tree != NULL && !sp_is(tree->term->name, name);
         path_bits >>= 1)
        tree = tree->kids[path_bits & 1];
    return tree != NULL ? tree->term : NULL;
}

/* The dotted name that a tree spells, such as "scala.math.sqrt". Gives NULL if it is not one, or
 * if the script has defined its first part. */
static const char *path_of(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                           unsigned parts)
{
    if (tree->kind == SP_TREE_NAME)
        return sp_find(scope, tree->name) == NULL ? tree->name : NULL;
    const char *before = tree->kind == SP_TREE_SELECT && parts < PATH_PARTS_MAX
                             ? path_of(c, scope, tree->kids[0], parts + 1)
                             : NULL;
    return before != NULL ? sp_text(c, "%s.%s", before, tree->name) : NULL;
}

/* The library's name for a dotted name, which is without the usual packages, or NULL if there is
 * no such function. */
static const char *known_as(sp_compiler *c, const char *path)
{
    static const char *const packages[] = {"scala.",
                                           "java.lang.",
                                           "java.util.",
                                           "util.",
                                           "regex.",
                                           "matching.",
                                           "collection.",
                                           "immutable.",
                                           "org.apache.spark.",
                                           "storage.",
                                           "math.Ordering",
                                           "org.apache.log4j.",
                                           "org.apache.logging.log4j.",
                                           "org.slf4j."};
    for (size_t i = 0; i < SP_LENGTH(packages); i++) {
        if (strncmp(path, packages[i], strlen(packages[i])) == 0)
            path += strrchr(packages[i], '.') + 1 - packages[i];
    }
    if (strncmp(path, "Math.", 5) == 0)
        path = sp_text(c, "m%s", path + 1);
    for (const method_entry *it = NULL; (it = next_entry(c, path, it)) != NULL;) {
        if (it->method->receiver == NULL)
            return path;
    }
    return NULL;
}

void sp_refuse_foreign(sp_compiler *c, const sp_scope *scope, const char *name)
{
    for (; scope != NULL; scope = scope->outer_import_or_type) {
        bool is_named = sp_is(scope->name, name);
        if (is_named && !scope->is_foreign && (scope->package != NULL || scope->type != NULL))
            return;
        if (!scope->is_foreign)
            continue;
        /* These packages have their own classes with the names of built-in ones. */
        bool is_hidden =
            sp_is(scope->name, "_") &&
            (strstr(scope->package, "mutable") != NULL
                 ? sp_among(name, "Map Set Seq IndexedSeq")
                 : sp_is(scope->package, "java.util") && sp_among(name, "Map Set List Vector"));
        if (is_named || is_hidden)
            sp_reject(c, "%s%s%s is not supported", scope->package,
                      strchr(scope->package, ' ') != NULL ? "" : ".", name);
    }
}

const char *sp_global_name(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    const char *path = path_of(c, scope, tree, 1);
    if (path != NULL && scope != NULL) {
        const char *first = path + (strncmp(path, "new.", 4) == 0 ? 4 : 0);
        if (sp_find(scope, first) == NULL)
            sp_refuse_foreign(c, scope, sp_text(c, "%.*s", (int)strcspn(first, "."), first));
    }
    const char *name = path != NULL ? known_as(c, path) : NULL;
    for (; path != NULL && name == NULL && scope != NULL; scope = scope->outer_import_or_type) {
        if (scope->package != NULL && (sp_is(scope->name, "_") || sp_is(scope->name, path)))
            name = known_as(c, sp_text(c, "%s.%s", scope->package, path));
    }
    return name;
}

static void visit_text(const char *name, void (*visit)(void *, spill_str), void *arg)
{
    if (*name != ' ')
        visit(arg, (spill_str){name, strlen(name)});
}

static void list_row(sp_compiler *c, method_entry *it, const char *prefix, const sp_ty *receiver,
                     void (*visit)(void *, spill_str), void *arg)
{
    size_t skipped = strlen(prefix);
    if ((receiver == NULL) != (it->method->receiver == NULL) || it->method->refusal != NULL ||
        *it->name.ptr == '$' || it->name.len <= skipped ||
        strncmp(it->name.ptr, prefix, skipped) != 0 ||
        (receiver != NULL && !sp_receives(c, receiver, definition_of(c, it), &(sp_bindings){0})))
        return;
    const char *rest = it->name.ptr + skipped;
    visit(arg, (spill_str){rest, strcspn(rest, " .")});
}

void sp_list_names(sp_compiler *c, const sp_scope *scope, const char *prefix, const sp_ty *receiver,
                   void (*visit)(void *arg, spill_str name), void *arg)
{
    for (; receiver == NULL && *prefix == '\0' && scope != NULL; scope = scope->outer) {
        if (scope->value != NULL || scope->definition != NULL)
            visit_text(scope->name, visit, arg);
    }
    bool has_fields =
        receiver != NULL && (receiver->kind == SP_TY_CLASS || receiver->kind == SP_TY_TUPLE);
    for (size_t i = 0; has_fields && i < receiver->count; i++)
        visit_text(sp_ty_field_name(c, receiver, i), visit, arg);
    if (has_fields)
        visit_text("copy", visit, arg);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (method_entry *it = c->library->buckets[i]; it != NULL; it = it->next)
            list_row(c, it, prefix, receiver, visit, arg);
    }
}
