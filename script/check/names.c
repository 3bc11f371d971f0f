/* script/check/names.c: scopes, imports, and the index of the library's rows.
 *
 * A large library should cost a short script nothing. So a row's receiver is parsed when its name
 * is first looked up, its signature when the receiver fits, and its body when it is called.
 */
#include <ctype.h>

#include "base/hash.h"
#include "script/check/classes.h"
#include "script/check/java.h"

enum { BUCKETS = 1024, PATH_PARTS_MAX = 8 };

typedef struct method_entry {
    struct method_entry *next; /* in the bucket, in the tables' order */
    spill_str name;
    const sp_method *method;
    sp_symbol *definition;
} method_entry;

/* A row that has only its receiver, for other rows with the same one to start from. */
typedef struct receiver_entry {
    const struct receiver_entry *next;
    sp_symbol row;
} receiver_entry;

typedef struct sp_library {
    method_entry *buckets[BUCKETS];
    const receiver_entry *receivers;
} sp_library;

/* Every script files all the names, so this looks at only a few of a name's letters. */
static method_entry **bucket_of(sp_compiler *c, spill_str name)
{
    size_t hash = name.len;
    for (size_t i = 0; name.len > 0 && i <= 3; i++)
        hash = 31 * hash + (unsigned char)name.ptr[(name.len - 1) * i / 3];
    return &c->library->buckets[hash % BUCKETS];
}

/* Puts each name of each row at the head of its bucket, from the last row to the first. */
static void add_table(sp_compiler *c, const sp_method_table *table)
{
    enum { AHEAD = 8 };
    method_entry *entries = sp_new(c, table->count * sizeof *entries);
    for (size_t i = table->count; i-- > 0;) {
        const sp_method *method = &table->methods[i];
        __builtin_prefetch(table->methods[i - sp_min(i, AHEAD)].names);
        for (const char *at = method->names; *at != '\0'; at += *at == ' ') {
            spill_str name = {at, (size_t)(strchrnul(at, ' ') - at)};
            method_entry **bucket = bucket_of(c, name);
            method_entry *entry = at == method->names ? &entries[i] : sp_new(c, sizeof *entry);
            *entry = (method_entry){*bucket, name, method, NULL};
            *bucket = entry;
            at += name.len;
        }
    }
}

void sp_library_open(sp_compiler *c, const sp_method_table *const *tables, size_t count,
                     const sp_library_file *files, size_t file_count)
{
    c->library = sp_new(c, sizeof *c->library);
    c->program = sp_new(c, sizeof *c->program);
    c->checker = SP_NEW(c, (sp_checker){.files = files,
                                        .file_count = file_count,
                                        .file_scopes = sp_new(c, file_count * sizeof(sp_scope *))});
    c->function_class = sp_function_class;
    while (count-- > 0)
        add_table(c, tables[count]);
}

static sp_symbol with_receiver(sp_compiler *c, const sp_method *method)
{
    sp_symbol row = {.method = method};
    if (method->receiver == NULL)
        return row;
    for (const receiver_entry *it = c->library->receivers; it != NULL; it = it->next) {
        if (sp_is(it->row.method->receiver, method->receiver)) {
            row = it->row;
            row.method = method;
            return row;
        }
    }
    sp_read_receiver(c, &row);
    SP_SAVE(c, c->library->receivers);
    c->library->receivers = SP_NEW(c, (receiver_entry){c->library->receivers, row});
    return row;
}

static sp_symbol *definition_of(sp_compiler *c, method_entry *it)
{
    if (it->definition == NULL) {
        sp_symbol row = with_receiver(c, it->method);
        SP_SAVE(c, it->definition);
        it->definition = SP_NEW(c, row);
    }
    return it->definition;
}

static method_entry *next_entry(sp_compiler *c, const char *name, const method_entry *after)
{
    size_t len = strlen(name);
    method_entry *it = after != NULL ? after->next : *bucket_of(c, (spill_str){name, len});
    while (it != NULL && (it->name.len != len || memcmp(it->name.ptr, name, len) != 0))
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
        name.later = name.later != NULL ? name.later : outer->later;
        name.outer_import_or_type =
            outer->package != NULL || outer->type != NULL || outer->is_implicit
                ? outer
                : outer->outer_import_or_type;
    }
    sp_scope *made = SP_NEW(c, name);
    if (name.value != NULL || name.definition != NULL || name.declared != NULL ||
        name.member != NULL)
        made->terms = with_term(c, name.terms, made, path_bits_of(name.name));
    *scope = made;
}

const sp_scope *sp_find(const sp_scope *scope, const char *name)
{
    const name_tree *tree = scope != NULL ? scope->terms : NULL;
    for (uint64_t path_bits = path_bits_of(name); tree != NULL && !sp_is(tree->term->name, name);
         path_bits >>= 1)
        tree = tree->kids[path_bits & 1];
    if (tree == NULL && scope != NULL && scope->later != NULL)
        return sp_find(scope->later, name);
    return tree != NULL ? tree->term : NULL;
}

static bool imports(const sp_scope *entry, const char *name)
{
    name += strncmp(name, "new.", 4) == 0 ? 4 : 0;
    return entry->package != NULL && (sp_is(entry->name, "_") || sp_is(entry->name, name));
}

/* For the B of `import a.{A => B}`, finds A among the script's objects or the library's files. */
static const sp_scope *find_renamed(sp_compiler *c, const sp_scope *import, const char *name)
{
    const char *dot = strrchr(import->package, '.');
    const char *package = sp_text(c, "%.*s", (int)(dot - import->package), import->package);
    name = sp_text(c, "%s%.*s", strncmp(name, "new.", 4) == 0 ? "new." : "",
                   (int)strcspn(dot + 1, " "), dot + 1);
    sp_declared *object = sp_find_object(c, import, package);
    return object != NULL ? sp_find_in_object(c, object, name)
                          : sp_find_in_library(c, NULL, package, name);
}

const sp_scope *sp_lookup(sp_compiler *c, const sp_scope *scope, const char *name)
{
    const sp_scope *found = sp_find(scope, name);
    for (const sp_scope *it = scope; found == NULL && it != NULL; it = it->outer_import_or_type) {
        if (!imports(it, name))
            continue;
        sp_declared *object = sp_find_object(c, it, it->package);
        if (object != NULL)
            found = sp_find_in_object(c, object, name);
        else if (strchr(it->package, ' ') != NULL)
            found = find_renamed(c, it, name);
    }
    return found;
}

const sp_scope *sp_lookup_in(sp_compiler *c, const sp_scope *scope, const char *qualifier,
                             const char *name)
{
    if (qualifier == NULL)
        return sp_lookup(c, scope, name);
    const sp_scope *imported = sp_lookup(c, scope, qualifier);
    sp_declared *object =
        imported != NULL ? imported->declared : sp_find_object(c, scope, qualifier);
    return object != NULL ? sp_find_in_object(c, object, name) : NULL;
}

/* Whether a file's package is this one, or has a name that ends in it. */
static bool is_in_package(const sp_library_file *file, const char *package)
{
    size_t len = strlen(package);
    const char *end = strchr(file->package, '\0');
    size_t whole = (size_t)(end - file->package);
    return len <= whole && strcmp(end - len, package) == 0 &&
           (len == whole || *(end - len - 1) == '.');
}

static const sp_scope *file_scope(sp_compiler *c, size_t index)
{
    const sp_scope **scope = &c->checker->file_scopes[index];
    if (*scope == NULL) {
        const sp_library_file *file = &c->checker->files[index];
        unsigned depth = c->depth;
        c->depth = 0;
        const sp_tree *tree = sp_parse_code(c, (const char *)file->text);
        c->depth = depth;
        sp_block block = sp_block_new(c, NULL);
        block.global = true;
        sp_open_block(c, &block, tree);
        SP_SAVE(c, *scope);
        *scope = block.scope;
    }
    return *scope;
}

const sp_scope *sp_find_in_library(sp_compiler *c, const sp_scope *scope, const char *qualifier,
                                   const char *name)
{
    /* The files' classes and objects have capitals, and most names that are looked up do not. */
    if ((qualifier == NULL && scope == NULL) ||
        (islower((unsigned char)*name) && strncmp(name, "new.", 4) != 0))
        return NULL;
    if (scope != NULL && sp_among(name, "Try Success Failure new.Try new.Success new.Failure") &&
        sp_has_name(&c->promoted, "Try"))
        qualifier = "scala.util.kept";
    for (size_t i = 0; i < c->checker->file_count; i++) {
        const sp_library_file *file = &c->checker->files[i];
        bool sees = qualifier != NULL && is_in_package(file, qualifier);
        for (const sp_scope *it = scope; qualifier == NULL && it != NULL;
             it = it->outer_import_or_type)
            sees |= imports(it, name) && is_in_package(file, it->package);
        if (sees && sp_among(name, file->names))
            return sp_find(file_scope(c, i), name);
    }
    return NULL;
}

const sp_scope *sp_find_predefined(sp_compiler *c, const char *name)
{
    const sp_scope *found = sp_find_in_library(c, NULL, "scala", name);
    return found != NULL ? found : sp_find_in_library(c, NULL, "java.lang", name);
}

static const char *path_of(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                           unsigned parts)
{
    if (tree->kind == SP_TREE_NAME)
        return sp_lookup(c, scope, tree->name) == NULL &&
                       sp_find_in_library(c, scope, NULL, tree->name) == NULL
                   ? tree->name
                   : NULL;
    const char *before = tree->kind == SP_TREE_SELECT && parts < PATH_PARTS_MAX
                             ? path_of(c, scope, tree->kids[0], parts + 1)
                             : NULL;
    return before != NULL ? sp_text(c, "%s.%s", before, tree->name) : NULL;
}

const char *sp_path_of(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    return path_of(c, scope, tree, 1);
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
                                           "org.slf4j.",
                                           "java.time.",
                                           "format.",
                                           "temporal.",
                                           "java.text.",
                                           "java.nio.charset.",
                                           "java.security.",
                                           "concurrent.TimeUnit",
                                           "java.sql.Timestamp",
                                           "java.math.MathContext",
                                           "java.math.RoundingMode",
                                           "math.Big"};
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
        is_hidden |= sp_is(scope->name, "_") && strstr(scope->package, "joda") != NULL &&
                     sp_is_java_import(c, "java.time", name);
        if (is_named || is_hidden)
            sp_reject(c, "%s%s%s is not supported", scope->package,
                      strchr(scope->package, ' ') != NULL ? "" : ".", name);
    }
}

/* Spark's Row prints in brackets, as [1,a], and a script that imports it would expect that. */
static void refuse_sparks_row(sp_compiler *c, const sp_scope *scope)
{
    for (; scope != NULL; scope = scope->outer_import_or_type) {
        if (sp_is(scope->package, "org.apache.spark.sql") && sp_among(scope->name, "Row _"))
            sp_reject(c, "making a Row of org.apache.spark.sql is not supported; use a tuple, a "
                         "case class or Row.of");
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
    if (sp_is(path, "Row") && tree->kind == SP_TREE_NAME)
        refuse_sparks_row(c, scope);
    const char *name = path != NULL ? known_as(c, sp_java_path(c, scope, path)) : NULL;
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
        if (scope->value != NULL || scope->definition != NULL || scope->member != NULL ||
            (scope->declared != NULL && strchr(scope->name, '.') == NULL))
            visit_text(scope->name, visit, arg);
    }
    bool has_fields =
        receiver != NULL && (receiver->kind == SP_TY_CLASS || receiver->kind == SP_TY_TUPLE);
    for (size_t i = 0; has_fields && i < receiver->count; i++)
        visit_text(sp_ty_field_name(c, receiver, i), visit, arg);
    const sp_class_state *state =
        receiver != NULL && receiver->template != NULL ? sp_state_of(c, receiver) : NULL;
    for (size_t i = 0; state != NULL && i < state->member_count; i++) {
        if (strpbrk(state->members[i].name, "$ ") == NULL)
            visit_text(state->members[i].name, visit, arg);
    }
    if (has_fields)
        visit_text("copy", visit, arg);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (method_entry *it = c->library->buckets[i]; it != NULL; it = it->next)
            list_row(c, it, prefix, receiver, visit, arg);
    }
}
