/* cli/spark/prelude.c: finding Spark, and compiling spark/ for it.
 *
 * The sources are embedded, and Spark has a Scala compiler, so building spill needs no JVM. What is
 * compiled stays in the user's cache, in a folder named for those sources and that Spark.
 */
#include "cli/spark/prelude.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "cli/spark/process.h"
#include "formats/remote/strings.h"
#include "storage/publish.h"

static const struct {
    const char *name;
    const unsigned char *data;
    size_t bytes;
} sources[] = {
#include "spark_sources.h"
};

static bool find_submit(sp_env *env, sp_path *submit)
{
    const char *home = sp_getenv("SPARK_HOME");
    if (home != NULL)
        return sp_path_printf(env, submit, "%s/bin/spark-submit", home) &&
               (access(submit->text, X_OK) == 0 ||
                sp_fail_errno(env, errno, "SPARK_HOME is wrong: cannot run %s", submit->text));
    for (const char *at = sp_getenv("PATH"); at != NULL && *at != '\0'; at += strspn(at, ":")) {
        size_t len = strcspn(at, ":");
        if (!sp_path_printf(env, submit, "%.*s/spark-submit", (int)len, at))
            return false;
        if (access(submit->text, X_OK) == 0)
            return true;
        at += len;
    }
    return sp_fail(env, SPILL_ERR_IO,
                   "--on needs Apache Spark 4; set SPARK_HOME, or put spark-submit on the PATH");
}

static bool write_source(sp_env *env, const sp_path *path, size_t index)
{
    sp_file file = {0};
    bool ok = sp_file_open(env, &file, path->text, O_WRONLY | O_CREAT | O_EXCL, 0666) &&
              sp_file_write(env, &file, sources[index].data, sources[index].bytes, 0);
    sp_file_close(&file);
    return ok;
}

static bool compile(sp_env *env, const char *bin, const char *folder)
{
    static sp_path files[SP_LENGTH(sources)];
    sp_path launcher;
    sp_path jar;
    const char *argv[SP_LENGTH(sources) + 7] = {
        launcher.text, "scala.tools.nsc.Main", "-usejavacp", "-nowarn", "-d", jar.text};
    for (size_t i = 0, count = 6; i < SP_LENGTH(sources); i++) {
        if (!sp_path_printf(env, &files[i], "%s/%s", folder, sources[i].name) ||
            !write_source(env, &files[i], i))
            return false;
        if (strstr(sources[i].name, ".scala") != NULL)
            argv[count++] = files[i].text;
    }
    if (!sp_path_printf(env, &launcher, "%s/spark-class", bin) ||
        !sp_path_printf(env, &jar, "%s/spill.jar", folder))
        return false;
    fputs("spill: compiling the prelude, once for this Spark\n", stderr);
    pid_t id = start_program(env, argv);
    return id > 0 && (await_program(id) == 0 ? sp_path_sync(env, jar.text)
                                             : sp_fail(env, SPILL_ERR_IO,
                                                       "%s cannot compile the prelude; --on needs "
                                                       "Spark 4 and Java 17 or later",
                                                       launcher.text));
}

/* Compiles the jar into folder. If that fails but another process has published the jar meanwhile,
 * that one is used. */
static bool build(sp_env *env, const char *bin, const char *folder, const char *jar)
{
    sp_publication publication = {0};
    bool ok = sp_publish_folder(env, &publication, folder) &&
              compile(env, bin, publication.draft.text) && sp_publish_commit(env, &publication);
    sp_publish_close(&publication);
    if (!ok && access(jar, R_OK) == 0)
        sp_error_take(env, NULL);
    return sp_ok(env);
}

bool prepare_spark(sp_env *env, spark_paths *paths)
{
    sp_path bin;
    struct stat status;
    if (!find_submit(env, &paths->submit))
        return false;
    if (realpath(paths->submit.text, bin.text) == NULL || stat(bin.text, &status) != 0)
        return sp_fail_errno(env, errno, "cannot run %s", paths->submit.text);
    *strrchr(bin.text, '/') = '\0';

    uint64_t id = sp_checksum(bin.text, strlen(bin.text), (uint64_t)status.st_mtime);
    for (size_t i = 0; i < SP_LENGTH(sources); i++)
        id = sp_checksum(sources[i].data, sources[i].bytes, id);
    const char *cache = sp_getenv("XDG_CACHE_HOME");
    const char *base = cache != NULL ? cache : sp_getenv("HOME");
    if (base == NULL)
        return sp_fail(env, SPILL_ERR_IO, "--on needs a cache folder; set XDG_CACHE_HOME or HOME");
    sp_path folder;
    return sp_path_printf(env, &folder, "%s%s/spill/spark-%016llx", base,
                          cache != NULL ? "" : "/.cache", (unsigned long long)id) &&
           sp_path_printf(env, &paths->jar, "%s/spill.jar", folder.text) &&
           sp_path_printf(env, &paths->logging, "%s/log4j2.properties", folder.text) &&
           (access(paths->jar.text, R_OK) == 0 ||
            build(env, bin.text, folder.text, paths->jar.text));
}
