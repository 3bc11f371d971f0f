#include "formats/files/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "formats/files/archive.h"
#include "formats/files/extension.h"
#include "storage/journal_folder.h"

/* What it points to is in the resolver's arena. */
typedef struct found_path {
    const char *name;
    const sp_object *object;   /* of a URL, once its service has told of it */
    const sp_archive *archive; /* the one that it is, or is within */
    const char *inner;         /* its path within that */
    const sp_member *member;
    size_t argument;
    bool is_file; /* its folder's listing has said so */
} found_path;

/* An array of found_path, in the order found. */
typedef sp_buffer path_list;

typedef struct resolver {
    sp_env *env;
    sp_path_rules rules;
    sp_arena arena;
    path_list files;
} resolver;

typedef enum path_kind { ABSENT, FOLDER, ARCHIVE, OTHER } path_kind;

/* A folder that a walk is within. A link back to one of those is passed over. */
typedef struct ancestor {
    const struct ancestor *parent;
    dev_t device;
    ino_t inode;
} ancestor;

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
    return add_known(it, list, (found_path){.name = name});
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
    const char *name = slash != NULL ? slash + 1 : path;
    /* As on Spark, _1=a is the folder of a column's value. */
    return (*name == '_' && strchr(name, '=') == NULL) || *name == '.';
}

static const char *member_prefix(resolver *it, const found_path *folder)
{
    return inside(it, folder->inner, "");
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool find_member_kind(resolver *it, found_path *path, path_kind *kind)
{
    const sp_member *end = path->archive->members + path->archive->count;
    const sp_member *member = sp_archive_seek(path->archive, path->inner);
    if (*path->inner != '\0' && member < end && strcmp(member->name, path->inner) == 0) {
        path->member = member;
        *kind = OTHER;
        return true;
    }
    const char *prefix = member_prefix(it, path);
    if (prefix == NULL)
        return false;
    member = sp_archive_seek(path->archive, prefix);
    *kind =
        *prefix == '\0' || (member < end && starts_with(member->name, prefix)) ? FOLDER : ABSENT;
    return true;
}

static bool find_kind(resolver *it, found_path *path, path_kind *kind)
{
    if (path->archive != NULL)
        return find_member_kind(it, path, kind);
    if (sp_is_url(path->name)) {
        if (path->object == NULL &&
            (path->object = sp_object_find(it->env, &it->arena, path->name)) == NULL)
            return false;
        *kind = path->object->kind == SP_OBJECT_ABSENT   ? ABSENT
                : path->object->kind == SP_OBJECT_FOLDER ? FOLDER
                                                         : OTHER;
    } else if (path->is_file) {
        *kind = OTHER;
    } else {
        struct stat status;
        bool exists;
        if (!sp_keep_going(it->env) || !sp_path_probe(it->env, path->name, &status, &exists))
            return false;
        *kind = !exists ? ABSENT : S_ISDIR(status.st_mode) ? FOLDER : OTHER;
    }
    if (*kind == OTHER &&
        sp_archive_by_name(path->object != NULL ? path->object->name : path->name) != SP_NO_ARCHIVE)
        *kind = ARCHIVE;
    return true;
}

static sp_inputs *keep(sp_env *env, sp_arena *arena, const found_path *files, size_t count)
{
    sp_inputs *inputs = sp_arena_alloc(env, arena, sizeof *inputs + count * sizeof(sp_input));
    for (const found_path *known = files; sp_ok(env) && inputs->count < count; known++) {
        sp_input *input = &inputs->each[inputs->count++];
        input->argument = known->argument;
        if ((input->member = known->member) != NULL)
            input->path = known->member->path;
        else if (known->object == NULL)
            input->path = sp_arena_text(env, arena, known->name);
        else if ((input->object = sp_object_keep(env, arena, known->object)) != NULL)
            input->path = input->object->name;
    }
    return sp_ok(env) ? inputs : NULL;
}

/* Makes the path of an archive that of the folder which it stands for. */
static bool enter_archive(resolver *it, found_path *path)
{
    sp_inputs *file = keep(it->env, &it->arena, path, 1);
    path->inner = "";
    return file != NULL && (path->archive = sp_archive_open(it->env, file)) != NULL;
}

static found_path child_of(resolver *it, const found_path *folder, const char *name)
{
    return (found_path){inside(it, folder->name, name), .archive = folder->archive,
                        .inner = folder->archive != NULL ? inside(it, folder->inner, name) : NULL};
}

typedef struct name_filter {
    resolver *resolver;
    const found_path *folder;
    const char *pattern;
    path_list *found;
} name_filter;

static bool is_wanted(const name_filter *it, const char *name)
{
    return !is_hidden(name) && fnmatch(it->pattern, name, 0) == 0;
}

static bool add_entry(sp_env *env, void *arg, const char *name, bool is_file)
{
    name_filter *it = arg;
    if (!is_wanted(it, name))
        return true;
    found_path child = child_of(it->resolver, it->folder, name);
    child.is_file = is_file;
    return sp_keep_going(env) && add_known(it->resolver, it->found, child);
}

static bool add_object(sp_env *env, void *arg, const sp_object *object)
{
    name_filter *it = arg;
    if (!is_wanted(it, strrchr(object->url, '/') + 1))
        return true;
    object = sp_object_keep(env, &it->resolver->arena, object);
    return object != NULL &&
           add_known(it->resolver, it->found, (found_path){object->url, .object = object});
}

/* The members within one subfolder are neighbours, so it is enough to compare with the last name.
 */
static bool list_members(resolver *it, name_filter *wanted)
{
    const sp_archive *archive = wanted->folder->archive;
    const char *prefix = member_prefix(it, wanted->folder);
    if (prefix == NULL)
        return false;
    const char *last = "";
    for (const sp_member *member = sp_archive_seek(archive, prefix);
         member < archive->members + archive->count && starts_with(member->name, prefix);
         member++) {
        const char *name = member->name + strlen(prefix);
        size_t len = strcspn(name, "/");
        if ((strncmp(last, name, len) != 0 || last[len] != '\0') &&
            ((last = substring(it, name, len)) == NULL || !add_entry(it->env, wanted, last, false)))
            return false;
    }
    return true;
}

static bool list(resolver *it, const found_path *folder, const char *pattern, path_list *found)
{
    name_filter wanted = {it, folder, pattern, found};
    if (folder->archive != NULL)
        return list_members(it, &wanted);
    if (!sp_is_url(folder->name)) {
        const char *path = *folder->name != '\0' ? folder->name : ".";
        bool is_journal;
        return sp_folder_is_journal(it->env, path, &is_journal) &&
               (is_journal || sp_folder_list_kinds(it->env, path, add_entry, &wanted));
    }
    sp_listing remote = {inside(it, folder->name, ""),
                         substring(it, pattern, strcspn(pattern, "*?[\\")), &it->arena, add_object,
                         &wanted};
    return sp_ok(it->env) && sp_objects_list(it->env, &remote);
}

/* Fills in `self` for a folder, and sets *loops to whether the walk is within it already. */
static bool descend(resolver *it, const found_path *folder, ancestor *self, bool *loops)
{
    struct stat status;
    *loops = false;
    if (folder->archive != NULL || sp_is_url(folder->name))
        return true;
    if (!sp_path_stat(it->env, *folder->name != '\0' ? folder->name : ".", &status, NULL))
        return false;
    self->device = status.st_dev;
    self->inode = status.st_ino;
    for (const ancestor *above = self->parent; above != NULL; above = above->parent)
        *loops |= above->device == self->device && above->inode == self->inode;
    return true;
}

/* Adds the files in a folder to the result. With `folders`, it adds instead the folder itself and
 * all those below it to that list, and enters no archive. */
static bool walk(resolver *it, const found_path *folder, const ancestor *parent, path_list *folders)
{
    ancestor self = {.parent = parent};
    bool loops;
    if (!descend(it, folder, &self, &loops) || loops)
        return sp_ok(it->env);
    path_list entries = {0};
    bool ok =
        (folders == NULL || add_known(it, folders, *folder)) && list(it, folder, "*", &entries);
    sort_names(&entries);
    for (size_t i = 0; ok && i < count_names(&entries); i++) {
        found_path *entry = entry_at(&entries, i);
        path_kind kind = OTHER;
        ok = find_kind(it, entry, &kind);
        if (ok && kind == FOLDER)
            ok = (folders == NULL && it->rules.skips_subfolders && entry->archive == NULL) ||
                 walk(it, entry, &self, folders);
        else if (ok && folders == NULL)
            ok = kind == ARCHIVE ? enter_archive(it, entry) && walk(it, entry, &self, NULL)
                                 : add_known(it, &it->files, *entry);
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
    if (kind == ABSENT || kind == OTHER)
        return kind == ABSENT || add_known(it, &it->files, known);
    return (kind == FOLDER || enter_archive(it, &known)) && walk(it, &known, NULL, NULL);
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

/* Adds what one part of a glob matches in a folder. The path is taken for an archive only if the
 * part before spells that out, so that a wildcard alone does not unpack every archive that it
 * passes. */
static bool match_part(resolver *it, found_path *folder, bool may_be_archive, const char *part,
                       path_list *deeper)
{
    path_kind kind = FOLDER;
    if (*folder->name != '\0' && (may_be_archive || has_wildcards(part)) &&
        !find_kind(it, folder, &kind))
        return false;
    if (kind == ARCHIVE && may_be_archive ? !enter_archive(it, folder) : kind != FOLDER)
        return sp_ok(it->env);
    if (strcmp(part, "**") == 0)
        return walk(it, folder, NULL, deeper);
    return has_wildcards(part) ? list(it, folder, part, deeper)
                               : add_known(it, deeper, child_of(it, folder, part));
}

/* Adds the paths that match a glob without braces, going down one folder at a time. */
static bool match(resolver *it, const char *glob, path_list *matches)
{
    path_list paths = {0};
    size_t root_len = sp_is_url(glob) ? (size_t)(sp_url_parts(glob).path - glob) : *glob == '/';
    bool ok = add_name(it, &paths, substring(it, glob, root_len));
    bool after_archive = false;
    glob += root_len;
    for (size_t len; ok && *(glob += strspn(glob, "/")) != '\0'; glob += len) {
        len = strcspn(glob, "/");
        const char *part = substring(it, glob, len);
        path_list deeper = {0};
        ok = part != NULL;
        /* A folder stands for all that is below it, so a last ** needs to match only its entries.
         */
        if (ok && strcmp(part, "**") == 0 && glob[len + strspn(glob + len, "/")] == '\0')
            part = "*";
        for (size_t i = 0; ok && i < count_names(&paths); i++)
            ok = match_part(it, entry_at(&paths, i), after_archive, part, &deeper);
        after_archive = ok && sp_archive_by_name(part) != SP_NO_ARCHIVE;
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

/* Whether one of the first `count` matches, which are sorted, is a folder above this path. */
static bool is_covered(resolver *it, const path_list *matches, size_t count, const char *path)
{
    char *above = substring(it, path, strlen(path));
    for (char *slash; above != NULL && (slash = strrchr(above, '/')) != NULL;) {
        *slash = '\0';
        if (bsearch(&(found_path){.name = above}, matches->data, count, sizeof(found_path),
                    by_name) != NULL)
            return true;
    }
    return false;
}

static bool add_glob(resolver *it, const char *glob)
{
    path_list matches = {0};
    bool ok = match_alternatives(it, glob, &matches);
    /* With **, a glob may match both a folder and what is in it, which must be read only once. */
    bool may_nest = strstr(glob, "**") != NULL && !it->rules.skips_subfolders;
    bool any = false;
    sort_names(&matches);
    for (size_t i = 0; ok && i < count_names(&matches); i++) {
        const char *name = name_at(&matches, i);
        bool found = false;
        ok = (i > 0 && strcmp(name_at(&matches, i - 1), name) == 0) ||
             (may_nest && is_covered(it, &matches, i, name)) ||
             add_literal(it, *entry_at(&matches, i), &found);
        any |= found;
    }
    sp_buffer_free(it->env, &matches);
    return ok && sp_ok(it->env) &&
           (any || sp_fail(it->env, SPILL_ERR_IO, "cannot open %s: it matches no file", glob));
}

/* Adds a name that may lead through an archive, such as a.zip/b.csv, or else sets *found to false.
 */
static bool add_member(resolver *it, const char *path, bool *found)
{
    for (const char *slash = path; (slash = strchr(slash, '/')) != NULL; slash++) {
        found_path outer = {.name = substring(it, path, (size_t)(slash - path))};
        path_kind kind = OTHER;
        if (outer.name == NULL ||
            (sp_archive_by_name(outer.name) != SP_NO_ARCHIVE && !find_kind(it, &outer, &kind)))
            return false;
        if (kind != ARCHIVE)
            continue;
        if (!enter_archive(it, &outer))
            return false;
        found_path member = child_of(it, &outer, slash + 1);
        return member.name != NULL && member.inner != NULL && add_literal(it, member, found);
    }
    return true;
}

const char *sp_path_of_file_url(const char *path)
{
    static const char *const starts[] = {"file://localhost/", "file:///", "file:/"};
    for (size_t i = 0; i < SP_LENGTH(starts); i++) {
        if (starts_with(path, starts[i]) && path[strlen(starts[i])] != '/')
            return path + strlen(starts[i]) - 1;
    }
    return path;
}

static bool add_path(resolver *it, const char *path)
{
    for (const char *comma = path; (comma = strchr(comma, ',')) != NULL;) {
        if (!sp_is_url(++comma) && sp_path_of_file_url(comma) == comma)
            continue;
        const char *before = substring(it, path, (size_t)(comma - 1 - path));
        if (before == NULL || !add_path(it, before))
            return false;
        path = comma;
    }
    path = sp_path_of_file_url(path);
    bool found;
    if (!add_literal(it, (found_path){.name = path}, &found) || found ||
        !add_member(it, path, &found) || found)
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

sp_inputs *sp_paths_resolve(sp_env *env, sp_arena *arena, const char *const *paths, size_t count,
                            sp_path_rules rules)
{
    resolver it = {env, .rules = rules};
    for (size_t i = 0, done = 0; i < count && add_path(&it, paths[i]); i++) {
        while (done < count_names(&it.files))
            entry_at(&it.files, done++)->argument = i;
    }
    sp_inputs *inputs = sp_ok(env) ? keep(env, arena, it.files.data, count_names(&it.files)) : NULL;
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
