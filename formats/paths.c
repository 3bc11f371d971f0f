#include "formats/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

/* Names in the order found. Their text is in the resolver's arena. */
typedef sp_buffer names;

typedef struct resolver {
    sp_env *env;
    sp_path_rules rules;
    sp_arena arena;
    names files;
} resolver;

typedef enum path_kind { ABSENT, FOLDER, OTHER } path_kind;

static size_t count_names(const names *list)
{
    return list->bytes / sizeof(char *);
}

static const char *name_at(const names *list, size_t index)
{
    return ((const char **)list->data)[index];
}

static bool add_name(resolver *it, names *list, const char *name)
{
    return name != NULL && sp_buffer_append(it->env, list, &name, sizeof name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_names(names *list)
{
    if (list->bytes > 0)
        qsort(list->data, count_names(list), sizeof(char *), by_name);
}

static char *join(resolver *it, spill_str head, spill_str middle, const char *tail)
{
    char *text = sp_arena_bytes(it->env, &it->arena, head.len + middle.len + strlen(tail) + 1);
    if (text != NULL)
        stpcpy(mempcpy(mempcpy(text, head.ptr, head.len), middle.ptr, middle.len), tail);
    return text;
}

static char *cut(resolver *it, const char *start, size_t len)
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

static bool find_kind(resolver *it, const char *path, path_kind *kind)
{
    struct stat status;
    bool exists;
    if (!sp_keep_going(it->env) || !sp_path_probe(it->env, path, &status, &exists))
        return false;
    *kind = !exists ? ABSENT : S_ISDIR(status.st_mode) ? FOLDER : OTHER;
    return true;
}

typedef struct listing {
    resolver *resolver;
    const char *folder;
    const char *pattern;
    names *found;
} listing;

static bool add_entry(sp_env *env, void *arg, const char *name)
{
    (void)env;
    listing *it = arg;
    return is_hidden(name) || fnmatch(it->pattern, name, 0) != 0 ||
           add_name(it->resolver, it->found, inside(it->resolver, it->folder, name));
}

static bool list(resolver *it, const char *folder, const char *pattern, names *found)
{
    return sp_folder_list(it->env, *folder != '\0' ? folder : ".", add_entry,
                          &(listing){it, folder, pattern, found});
}

static bool add_folder(resolver *it, const char *folder)
{
    names entries = {0};
    bool ok = list(it, folder, "*", &entries);
    sort_names(&entries);
    for (size_t i = 0; ok && i < count_names(&entries); i++) {
        path_kind kind = OTHER;
        ok = (!it->rules.skips_subfolders || find_kind(it, name_at(&entries, i), &kind)) &&
             (kind == FOLDER || add_name(it, &it->files, name_at(&entries, i)));
    }
    sp_buffer_free(it->env, &entries);
    return ok;
}

/* Adds a name that exists, or else sets *found to false. */
static bool add_literal(resolver *it, const char *path, bool *found)
{
    path_kind kind = OTHER;
    if (strcmp(path, "-") != 0 && !find_kind(it, path, &kind))
        return false;
    *found = kind != ABSENT;
    if (kind == OTHER && it->rules.refuses_hidden && is_hidden(path))
        return sp_fail(it->env, SPILL_ERR_IO,
                       "cannot open %s: a file whose name starts with _ or . is hidden; rename it",
                       path);
    return kind == ABSENT ||
           (kind == FOLDER ? add_folder(it, path) : add_name(it, &it->files, path));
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
static bool match(resolver *it, const char *glob, names *matches)
{
    names paths = {0};
    bool ok = add_name(it, &paths, *glob == '/' ? "/" : "");
    for (size_t len; ok && *(glob += strspn(glob, "/")) != '\0'; glob += len) {
        len = strcspn(glob, "/");
        const char *part = cut(it, glob, len);
        names deeper = {0};
        ok = part != NULL;
        for (size_t i = 0; ok && i < count_names(&paths); i++) {
            const char *folder = name_at(&paths, i);
            path_kind kind = FOLDER;
            ok = !has_wildcards(part) ? add_name(it, &deeper, inside(it, folder, part))
                                      : (*folder == '\0' || find_kind(it, folder, &kind)) &&
                                            (kind != FOLDER || list(it, folder, part, &deeper));
        }
        sp_buffer_free(it->env, &paths);
        paths = deeper;
    }
    for (size_t i = 0; ok && i < count_names(&paths); i++)
        ok = is_hidden(name_at(&paths, i)) || add_name(it, matches, name_at(&paths, i));
    sp_buffer_free(it->env, &paths);
    return ok;
}

static bool match_alternatives(resolver *it, const char *glob, names *matches)
{
    names globs = {0};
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
    names matches = {0};
    bool ok = match_alternatives(it, glob, &matches);
    bool any = false;
    sort_names(&matches);
    for (size_t i = 0; ok && i < count_names(&matches); i++) {
        bool found = false;
        ok = (i > 0 && strcmp(name_at(&matches, i - 1), name_at(&matches, i)) == 0) ||
             add_literal(it, name_at(&matches, i), &found);
        any |= found;
    }
    sp_buffer_free(it->env, &matches);
    return ok &&
           (any || sp_fail(it->env, SPILL_ERR_IO, "cannot open %s: it matches no file", glob));
}

static bool add_path(resolver *it, const char *path)
{
    bool found;
    if (!add_literal(it, path, &found) || found)
        return sp_ok(it->env);
    if (*find_outer(path, ",") == '\0')
        return has_wildcards(path) ? add_glob(it, path)
                                   : sp_fail_errno(it->env, ENOENT, "cannot open %s", path);
    for (const char *end;; path = end + 1) {
        end = find_outer(path, ",");
        const char *entry = cut(it, path, (size_t)(end - path));
        if (entry == NULL || !add_path(it, entry) || *end == '\0')
            return sp_ok(it->env);
    }
}

sp_inputs *sp_paths_resolve(sp_env *env, sp_arena *arena, const char *const *paths, size_t count,
                            sp_path_rules rules)
{
    resolver it = {env, .rules = rules};
    for (size_t i = 0; i < count && add_path(&it, paths[i]); i++) {
    }
    sp_inputs *inputs =
        sp_ok(env) ? sp_inputs_make(env, arena, it.files.data, count_names(&it.files)) : NULL;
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
