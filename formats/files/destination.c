#include "formats/files/destination.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/hash.h"
#include "formats/files/paths.h"
#include "formats/remote/client.h"
#include "formats/remote/object.h"

typedef struct result_upload {
    const sp_publication *out;
    bool is_folder;
    sp_arena arena;
    sp_object *target;
    sp_http *http;
    sp_path upload_url; /* where it is put: the target, or a hidden name to rename from */
    sp_buffer sent;     /* the names in a folder, each with its NUL */
} result_upload;

/* Whoever may write a file need not be allowed to read it. */
static bool may_only_write(const result_upload *it)
{
    return !it->is_folder && it->http->response.status == 403 &&
           sp_str_is(sp_xml_content(sp_buffer_str(&it->http->body), "Code"), "AccessDenied");
}

static bool begin(sp_env *env, result_upload *it, const char *url)
{
    sp_object *target = it->target = sp_object_at(env, &it->arena, url);
    if (target == NULL)
        return false;
    const char *path = sp_url_parts(url).path;
    if (target->service->put == NULL)
        return sp_fail(env, SPILL_ERR_USAGE,
                       "cannot write to %s: a URL to write to starts with s3:// or webhdfs://",
                       target->name);
    if (!it->is_folder && (*path == '\0' || path[strlen(path) - 1] == '/'))
        return sp_fail(env, SPILL_ERR_IO, "cannot write to %s: it is not a file's name", url);
    if ((it->http = sp_http_open(env, NULL)) == NULL)
        return false;
    if (!target->service->find(env, it->http, &it->arena, target) && may_only_write(it))
        sp_error_take(env, NULL);
    if (it->is_folder && target->kind != SP_OBJECT_ABSENT)
        return sp_fail_errno(env, EEXIST, "cannot save to %s", url) ||
               sp_error_suffix(env, "; remove it, or name a new folder");
    return sp_ok(env) && (target->kind != SP_OBJECT_FOLDER ||
                          sp_fail_errno(env, EISDIR, "cannot write to %s", url));
}

static bool end(sp_env *env, result_upload *it)
{
    sp_http_free(it->http);
    sp_buffer_free(env, &it->sent);
    sp_arena_free(env, &it->arena);
    return sp_ok(env);
}

/* The files of a folder need names, so they cannot be unnamed files. They go in a folder that is
 * named after the URL, so that the next attempt finds what a killed job left. Its parent is private
 * to this user. */
static bool open_folder(sp_env *env, const char *scratch, sp_publication *out, const char *url)
{
    sp_path *upload_folder = &sp_client_if_open(env)->upload_folder;
    struct stat status;
    if (!sp_path_printf(env, upload_folder, "%s/spill-uploads-%u", scratch, (unsigned)geteuid()) ||
        !sp_folder_make(env, upload_folder->text, 0700))
        return sp_scratch_advise(env);
    if (lstat(upload_folder->text, &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid())
        return sp_fail(env, SPILL_ERR_IO, "%s is not this user's folder; choose another --tmp",
                       upload_folder->text);
    sp_path path;
    return (sp_path_printf(env, &path, "%s/%016" PRIx64, upload_folder->text,
                           sp_checksum(url, strlen(url), 0)) &&
            sp_publish_folder(env, out, path.text)) ||
           sp_error_prefix(env, "cannot save to %s", url);
}

bool sp_destination_open(sp_env *env, sp_scratch *scratch, sp_publication *out, const char *path,
                         bool is_folder)
{
    if (!sp_is_url(path))
        return (is_folder ? sp_publish_folder : sp_publish_file)(env, out,
                                                                 sp_path_of_file_url(path));
    result_upload it = {out, .is_folder = is_folder};
    const char *folder = begin(env, &it, path) ? sp_scratch_folder(env, scratch) : NULL;
    out->url = path;
    return end(env, &it) &&
           (is_folder ? open_folder(env, folder, out, path)
                      : sp_file_open_unnamed(env, &out->file, folder) || sp_scratch_advise(env));
}

static bool put_file(sp_env *env, const result_upload *it, const char *url, const sp_file *file)
{
    struct stat status;
    /* It may have been written with O_DIRECT, which would refuse libcurl's unaligned reads. */
    fcntl(file->fd, F_SETFL, fcntl(file->fd, F_GETFL) & ~O_DIRECT);
    return sp_file_stat(env, file, &status) &&
           it->target->service->put(env, it->http, url, it->target->name, file,
                                    (uint64_t)status.st_size);
}

/* A request that failed may still have had its effect, so its name is noted first. */
static bool note_part(sp_env *env, result_upload *it, const char *name, sp_path *url)
{
    return sp_buffer_append(env, &it->sent, name, strlen(name) + 1) &&
           sp_path_printf(env, url, "%s/%s", it->upload_url.text, name);
}

static bool put_part(sp_env *env, void *arg, const char *name)
{
    result_upload *it = arg;
    sp_path path;
    sp_path url;
    sp_file file = {0};
    bool ok = sp_path_printf(env, &path, "%s/%s", it->out->draft.text, name) &&
              sp_file_open(env, &file, path.text, O_RDONLY, 0) && note_part(env, it, name, &url) &&
              put_file(env, it, url.text, &file);
    sp_file_close(&file);
    return ok;
}

static bool put_folder(sp_env *env, result_upload *it)
{
    sp_path url;
    return sp_folder_list(env, it->out->draft.text, put_part, it) &&
           note_part(env, it, "_SUCCESS", &url) &&
           it->target->service->put(env, it->http, url.text, it->target->name, NULL, 0);
}

static void remove_sent(sp_env *env, const result_upload *it)
{
    const sp_service *service = it->target->service;
    sp_env aside = {.shared = env->shared};
    it->http->is_cleanup = true;
    if (service->rename != NULL)
        service->remove(&aside, it->http, it->upload_url.text);
    const char *names = it->sent.data;
    sp_path url;
    for (size_t at = 0; service->rename == NULL && at < it->sent.bytes &&
                        sp_path_printf(&aside, &url, "%s/%s", it->upload_url.text, names + at) &&
                        service->remove(&aside, it->http, url.text);)
        at += strlen(names + at) + 1;
    if (!sp_ok(&aside))
        sp_error_suffix(env, "; what was sent to %s could not be removed", it->upload_url.text);
}

bool sp_destination_commit(sp_env *env, sp_publication *out)
{
    if (out->url == NULL)
        return sp_publish_commit(env, out);
    result_upload it = {out, .is_folder = out->is_folder};
    sp_path target;
    size_t len = strlen(out->url);
    if (!begin(env, &it, out->url) ||
        !sp_path_printf(env, &target, "%.*s", (int)(len - (out->url[len - 1] == '/')), out->url))
        return end(env, &it);
    const sp_service *service = it.target->service;
    it.upload_url = target;
    double moment[] = {sp_seconds(), getpid()};
    if (service->rename != NULL &&
        !sp_path_printf(env, &it.upload_url, "%.*s/.spill-%016" PRIx64,
                        (int)(strrchr(target.text, '/') - target.text), target.text,
                        sp_checksum(moment, sizeof moment, 0)))
        return end(env, &it);

    if (!(it.is_folder ? put_folder(env, &it)
                       : put_file(env, &it, it.upload_url.text, &out->file)) ||
        !(service->rename == NULL ||
          service->rename(env, it.http, it.upload_url.text, target.text, !it.is_folder)))
        remove_sent(env, &it);
    return end(env, &it);
}

static bool add_version(sp_env *env, void *sum, const sp_object *object)
{
    sp_digest digest = {0};
    const char *doubt = object->kind == SP_OBJECT_FILE ? sp_object_identify(object, &digest) : NULL;
    *(uint64_t *)sum += digest.low;
    return doubt == NULL || sp_fail(env, SPILL_ERR_IO, "%s", doubt);
}

bool sp_destination_identify(sp_env *env, const char *url, uint64_t *sum)
{
    sp_env aside = {.shared = env->shared};
    sp_arena arena = {0};
    sp_path folder;
    *sum = 0;
    const sp_object *object = sp_object_find(&aside, &arena, url);
    bool ok =
        object != NULL && object->kind != SP_OBJECT_ABSENT && add_version(&aside, sum, object) &&
        (object->kind == SP_OBJECT_FILE ||
         (sp_path_printf(&aside, &folder, "%s%s", url, url[strlen(url) - 1] == '/' ? "" : "/") &&
          sp_objects_list(&aside, &(sp_listing){folder.text, "", &arena, add_version, sum})));
    sp_arena_free(&aside, &arena);
    return ok;
}
