#include "formats/files/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

/* What it points to is in the resolver's arena. */
typedef struct found_path {
    const char *name;
    const sp_object *object; /* of a URL, once its service has told of it */
} found_path;

/* An array of found_path, in the order found. */
typedef sp_buffer path_list;

typedef struct resolver {
    sp_env *env;
    sp_path_rules rules;
    sp_arena arena;
    path_list files;
} resolver;

typedef enum path_kind { ABSENT, FOLDER, OTHER } path_kind;

static size_t count_names(const path_list *list)
{
    return list->bytes / sizeof(found_path);
}

static found_path *entry_at(const path_list *list, size_t index)
{
    return (found_path *)list->data + index;
}

static const char *name_at(const path_list *list, size_t index)
{
    return entry_at(list, index)->name;
}

static bool add_known(resolver *it, path_list *list, found_path known)
{
    return sp_ok(it->env) && sp_buffer_append(it->env, list, &known, sizeof known);
}

static bool add_name(resolver *it, path_list *list, const char *name)
{
    return add_known(it, list, (found_path){name, NULL});
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const found_path *)a)->name, ((const found_path *)b)->name);
}

static void sort_names(path_list *list)
{
    if (list->bytes > 0)
        qsort(list->data, count_names(list), sizeof(found_path), by_name);
}

static char *join(resolver *it, spill_str head, spill_str middle, const char *tail)
{
    char *text = sp_arena_bytes(it->env, &it->arena, head.len + middle.len + strlen(tail) + 1);
    if (text != NULL)
        stpcpy(mempcpy(mempcpy(text, head.ptr, head.len), middle.ptr, middle.len), tail);
    return text;
}

static char *substring(resolver *it, const char *start, size_t len)
{
    return join(it, (spill_str){start, len}, (spill_str){"", 0}, "");
}

/* The folder "" is the current one. */
static char *inside(resolver *it, const char *folder, const char *name)
{
    size_t len = strlen(folder);
    return join(it, (spill_str){folder, len}, (spill_str){"/", len > 0 && folder[len - 1] != '/'},
                name);
}

static bool is_hidden(const char *path)
{
    const char *slash = strrchr(path, '/');
    char first = *(slash != NULL ? slash + 1 : path);
    return first == '_' || first == '.';
}

static bool find_kind(resolver *it, found_path *path, path_kind *kind)
{
    if (sp_is_url(path->name)) {
        if (path->object == NULL &&
            (path->object = sp_object_find(it->env, &it->arena, path->name)) == NULL)
            return false;
        *kind = path->object->kind == SP_OBJECT_ABSENT   ? ABSENT
                : path->object->kind == SP_OBJECT_FOLDER ? FOLDER
                                                         : OTHER;
        return true;
    }
    struct stat status;
    bool exists;
    if (!sp_keep_going(it->env) || !sp_path_probe(it->env, path->name, &status, &exists))
        return false;
    *kind = !exists ? ABSENT : S_ISDIR(status.st_mode) ? FOLDER : OTHER;
    return true;
}

typedef struct name_filter {
    resolver *resolver;
    const char *folder;
    const char *pattern;
    path_list *found;
} name_filter;

static bool is_wanted(const name_filter *it, const char *name)
{
    return !is_hidden(name) && fnmatch(it->pattern, name, 0) == 0;
}

static bool add_entry(sp_env *env, void *arg, const char *name)
{
    (void)env;
    name_filter *it = arg;
    return !is_wanted(it, name) ||
           add_name(it->resolver, it->found, inside(it->resolver, it->folder, name));
}

static bool add_object(sp_env *env, void *arg, const sp_object *object)
{
    name_filter *it = arg;
    if (!is_wanted(it, strrchr(object->url, '/') + 1))
        return true;
    object = sp_object_keep(env, &it->resolver->arena, object);
    return object != NULL && add_known(it->resolver, it->found, (found_path){object->url, object});
}

static bool list(resolver *it, const char *folder, const char *pattern, path_list *found)
{
    name_filter wanted = {it, folder, pattern, found};
    if (!sp_is_url(folder))
        return sp_folder_list(it->env, *folder != '\0' ? folder : ".", add_entry, &wanted);
    sp_listing remote = {inside(it, folder, ""), substring(it, pattern, strcspn(pattern, "*?[\\")),
                         &it->arena, add_object, &wanted};
    return sp_ok(it->env) && sp_objects_list(it->env, &remote);
}

static bool add_folder(resolver *it, const char *folder)
{
    path_list entries = {0};
    bool ok = list(it, folder, "*", &entries);
    sort_names(&entries);
    for (size_t i = 0; ok && i < count_names(&entries); i++) {
        path_kind kind = OTHER;
        ok = (!it->rules.skips_subfolders || find_kind(it, entry_at(&entries, i), &kind)) &&
             (kind == FOLDER || add_known(it, &it->files, *entry_at(&entries, i)));
    }
    sp_buffer_free(it->env, &entries);
    return ok;
}

/* Adds a name that exists, or else sets *found to false. */
static bool add_literal(resolver *it, found_path known, bool *found)
{
    const char *path = known.name;
    path_kind kind = OTHER;
    if (strcmp(path, "-") != 0 && !find_kind(it, &known, &kind))
        return false;
    *found = kind != ABSENT;
    if (kind == OTHER && it->rules.refuses_hidden && is_hidden(path) &&
        (known.object == NULL || sp_url_has_folders(path)))
        return sp_fail(it->env, SPILL_ERR_IO,
                       "cannot open %s: a file whose name starts with _ or . is hidden; rename it",
                       path);
    return kind == ABSENT ||
           (kind == FOLDER ? add_folder(it, path) : add_known(it, &it->files, known));
}

/* The first of these characters that is neither escaped nor within braces, or else the end. */
static const char *find_outer(const char *text, const char *wanted)
{
    for (size_t depth = 0; *text != '\0' && (depth > 0 || strchr(wanted, *text) == NULL); text++) {
        depth += (size_t)((*text == '{') - (*text == '}' && depth > 0));
        text += text[0] == '\\' && text[1] != '\0';
    }
    return text;
}

static bool has_wildcards(const char *text)
{
    return strpbrk(text, "*?[{\\") != NULL;
}

/* Adds the paths that match a glob without braces, going down one folder at a time. */
static bool match(resolver *it, const char *glob, path_list *matches)
{
    path_list paths = {0};
    size_t root_len = sp_is_url(glob) ? (size_t)(sp_url_parts(glob).path - glob) : *glob == '/';
    bool ok = add_name(it, &paths, substring(it, glob, root_len));
    glob += root_len;
    for (size_t len; ok && *(glob += strspn(glob, "/")) != '\0'; glob += len) {
        len = strcspn(glob, "/");
        const char *part = substring(it, glob, len);
        path_list deeper = {0};
        ok = part != NULL;
        for (size_t i = 0; ok && i < count_names(&paths); i++) {
            const char *folder = name_at(&paths, i);
            path_kind kind = FOLDER;
            ok = !has_wildcards(part)
                     ? add_name(it, &deeper, inside(it, folder, part))
                     : (*folder == '\0' || find_kind(it, entry_at(&paths, i), &kind)) &&
                           (kind != FOLDER || list(it, folder, part, &deeper));
        }
        sp_buffer_free(it->env, &paths);
        paths = deeper;
    }
    for (size_t i = 0; ok && i < count_names(&paths); i++)
        ok = is_hidden(name_at(&paths, i)) || add_known(it, matches, *entry_at(&paths, i));
    sp_buffer_free(it->env, &paths);
    return ok;
}

static bool match_alternatives(resolver *it, const char *glob, path_list *matches)
{
    path_list globs = {0};
    bool ok = add_name(it, &globs, glob);
    for (size_t i = 0; ok && i < count_names(&globs); i++) {
        glob = name_at(&globs, i);
        const char *open = find_outer(glob, "{");
        const char *close = *open != '\0' ? find_outer(open + 1, "}") : open;
        if (*close == '\0')
            ok = match(it, glob, matches);
        for (const char *at = open, *end; ok && *close != '\0' && at < close; at = end) {
            end = find_outer(at + 1, ",}");
            ok = add_name(it, &globs,
                          join(it, (spill_str){glob, (size_t)(open - glob)},
                               (spill_str){at + 1, (size_t)(end - at - 1)}, close + 1));
        }
    }
    sp_buffer_free(it->env, &globs);
    return ok;
}

static bool add_glob(resolver *it, const char *glob)
{
    path_list matches = {0};
    bool ok = match_alternatives(it, glob, &matches);
    bool any = false;
    sort_names(&matches);
    for (size_t i = 0; ok && i < count_names(&matches); i++) {
        bool found = false;
        ok = (i > 0 && strcmp(name_at(&matches, i - 1), name_at(&matches, i)) == 0) ||
             add_literal(it, *entry_at(&matches, i), &found);
        any |= found;
    }
    sp_buffer_free(it->env, &matches);
    return ok &&
           (any || sp_fail(it->env, SPILL_ERR_IO, "cannot open %s: it matches no file", glob));
}

static bool add_path(resolver *it, const char *path)
{
    for (const char *comma = path; (comma = strchr(comma, ',')) != NULL;) {
        if (!sp_is_url(++comma))
            continue;
        const char *before = substring(it, path, (size_t)(comma - 1 - path));
        if (before == NULL || !add_path(it, before))
            return false;
        path = comma;
    }
    bool found;
    if (!add_literal(it, (found_path){path, NULL}, &found) || found)
        return sp_ok(it->env);
    if (*find_outer(path, ",") == '\0')
        return has_wildcards(path) ? add_glob(it, path)
                                   : sp_fail_errno(it->env, ENOENT, "cannot open %s", path);
    for (const char *end;; path = end + 1) {
        end = find_outer(path, ",");
        const char *item = substring(it, path, (size_t)(end - path));
        if (item == NULL || !add_path(it, item) || *end == '\0')
            return sp_ok(it->env);
    }
}

static sp_inputs *keep(sp_env *env, sp_arena *arena, const path_list *files)
{
    size_t count = count_names(files);
    sp_inputs *inputs = sp_arena_alloc(env, arena, sizeof *inputs + count * sizeof(sp_input));
    for (size_t i = 0; sp_ok(env) && i < count; i++) {
        const found_path *known = entry_at(files, i);
        sp_input *input = &inputs->each[inputs->count++];
        if (known->object == NULL)
            input->path = sp_arena_text(env, arena, known->name);
        else if ((input->object = sp_object_keep(env, arena, known->object)) != NULL)
            input->path = input->object->name;
    }
    return sp_ok(env) ? inputs : NULL;
}

sp_inputs *sp_paths_resolve(sp_env *env, sp_arena *arena, const char *const *paths, size_t count,
                            sp_path_rules rules)
{
    resolver it = {env, .rules = rules};
    for (size_t i = 0; i < count && add_path(&it, paths[i]); i++) {
    }
    sp_inputs *inputs = sp_ok(env) ? keep(env, arena, &it.files) : NULL;
    sp_buffer_free(env, &it.files);
    sp_arena_free(env, &it.arena);
    return inputs;
}

bool sp_path_absolute(sp_env *env, const char *folder, const char *path, sp_path *out)
{
    if (!sp_path_printf(env, out, "%s/%s", *path == '/' ? "" : folder, path))
        return false;
    char *end = out->text;
    size_t len;
    for (const char *part = out->text; *(part += strspn(part, "/")) != '\0'; part += len) {
        len = strcspn(part, "/");
        if (len == 2 && memcmp(part, "..", 2) == 0) {
            while (end > out->text && *--end != '/') {
            }
        } else if (len != 1 || *part != '.') {
            *end++ = '/';
            end = (char *)memmove(end, part, len) + len;
        }
    }
    *end = '\0';
    return true;
}
