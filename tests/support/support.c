#include "tests/support/support.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <unistd.h>

int enter_folder(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *folder;
    if (asprintf(&folder, "%s/spill-test-XXXXXX", parent != NULL ? parent : "/var/tmp") < 0)
        return -1;
    *state = folder;
    return mkdtemp(folder) != NULL ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int leave_folder(void **state)
{
    remove_tree(*state);
    free(*state);
    return chdir("/");
}

spill_ctx *open_with(spill_options options, sp_tuning tuning)
{
    options.memory_bytes = options.memory_bytes != 0 ? options.memory_bytes : 16 * SPILL_MIB;
    options.threads = options.threads != 0 ? options.threads : 3;
    options.tmp_dir = ".";
    tuning.abort_on_leak = true;
    return sp_open_tuned(&options, &tuning);
}

spill_ctx *open_plain(void)
{
    return open_with((spill_options){0}, (sp_tuning){0});
}

int fail_nth_call(void *countdown, sp_call *call)
{
    (void)call;
    return --*(atomic_int *)countdown == 0 ? EIO : 0;
}

int skip_syncs(void *unused, sp_call *call)
{
    (void)unused;
    return call->kind == SP_CALL_SYNC ? EINVAL : 0;
}

void close_ok(spill_ctx *ctx)
{
    spill_error err;
    if (spill_close(ctx, &err) != SPILL_OK)
        fail_msg("%s", err.message);
}

void assert_contains(const char *text, const char *part)
{
    if (strstr(text, part) == NULL)
        fail_msg("\"%s\" does not contain \"%s\"", text, part);
}

void assert_failed(spill_ctx *ctx, spill_status status, const char *message_part)
{
    spill_error err;
    spill_check(ctx, &err);
    assert_contains(err.message, message_part);
    assert_int_equal(err.status, status);
    spill_clear_error(ctx);
}

void assert_writes(spill_ds *ds, const char *expected)
{
    assert_int_equal(spill_write(ds, "written"), SPILL_OK);
    assert_file_holds("written", expected);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void assert_writes_sorted(spill_ds *ds, const char *expected)
{
    assert_int_equal(spill_write(ds, "written"), SPILL_OK);
    char *text = read_text("written");
    char **lines = calloc(strlen(text) + 1, sizeof *lines);
    char *sorted = calloc(strlen(text) + 1, 1);
    size_t count = 0;
    for (char *rest = text; rest != NULL && *rest != '\0';)
        lines[count++] = strsep(&rest, "\n");
    qsort(lines, count, sizeof *lines, compare_lines);
    char *at = sorted;
    for (size_t i = 0; i < count; i++)
        at = stpcpy(stpcpy(at, lines[i]), "\n");
    assert_string_equal(sorted, expected);
    free(sorted);
    free(lines);
    free(text);
}

uint64_t count_of(spill_ds *ds)
{
    uint64_t count;
    assert_int_equal(spill_count(ds, &count), SPILL_OK);
    return count;
}

void write_bytes(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, bytes, file), bytes);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

char *read_text(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    size_t bytes = (size_t)status.st_size;
    char *text = calloc(bytes + 1, 1);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_int_equal(fread(text, 1, bytes, file), bytes);
    fclose(file);
    return text;
}

void assert_file_holds(const char *path, const char *expected)
{
    char *text = read_text(path);
    assert_string_equal(text, expected);
    free(text);
}

size_t count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    if (listing == NULL)
        return 0;
    size_t count = 0;
    while (readdir(listing) != NULL)
        count++;
    closedir(listing);
    return count - 2;
}

size_t open_descriptors(void)
{
    return count_entries("/proc/self/fd");
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 32) * bound >> 32;
}
