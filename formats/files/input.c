#include "formats/files/input.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

static bool is_standard(const sp_input *input)
{
    return strcmp(input->path, "-") == 0;
}

const char *sp_input_name(const sp_input *input)
{
    return is_standard(input) ? "standard input" : input->path;
}

static bool open_input(sp_env *env, const sp_input *input, sp_file *file)
{
    return is_standard(input) ? sp_file_dup(env, file, STDIN_FILENO, sp_input_name(input))
                              : sp_file_open(env, file, input->path, O_RDONLY, 0);
}

/* Sets *whole to whether the file has the input's last bytes, and *checksum to theirs. */
static bool read_tail(sp_env *env, const sp_input *input, const sp_file *file, uint64_t *checksum,
                      bool *whole)
{
    char tail[4096];
    size_t bytes = sp_min(input->bytes, sizeof tail);
    size_t got;
    if (!sp_file_read(env, file, tail, sp_max(bytes, 1), input->bytes - bytes, &got))
        return false;
    *checksum = sp_checksum(tail, sp_min(got, bytes), 0);
    *whole = got == bytes;
    return true;
}

bool sp_input_examine_open(sp_env *env, sp_input_reader *reader, sp_input *input)
{
    if (input->object != NULL) {
        input->bytes = input->object->bytes;
        return input->object->kind != SP_OBJECT_FOLDER ||
               sp_fail_errno(env, EISDIR, "cannot read %s", input->path);
    }
    if (input->member != NULL) {
        input->bytes = input->member->bytes;
        return input->member->archive != NULL || input->member->unpacked != NULL ||
               sp_fail(env, SPILL_ERR_IO,
                       "cannot read %s: it is a link or a device; name the other "
                       "members with a glob, or unpack the archive",
                       input->path);
    }
    if (input->spool != NULL)
        return true;
    struct stat status;
    sp_file standard = {.name = sp_input_name(input), .fd = STDIN_FILENO};
    if (!(is_standard(input) ? sp_file_stat(env, &standard, &status)
                             : sp_path_stat(env, input->path, &status, NULL)))
        return false;
    if (S_ISDIR(status.st_mode))
        return sp_fail_errno(env, EISDIR, "cannot read %s", standard.name);

    *input = (sp_input){.path = input->path,
                        .argument = input->argument,
                        .bytes = (uint64_t)status.st_size,
                        .device = status.st_dev,
                        .inode = status.st_ino,
                        .modified = status.st_mtim,
                        .changed = status.st_ctim,
                        .links = status.st_nlink};
    bool seekable =
        S_ISREG(status.st_mode) && (!is_standard(input) || lseek(STDIN_FILENO, 0, SEEK_CUR) == 0);
    /* Files in /proc and /sys report a size that is not their content's. */
    bool ok = !seekable || (open_input(env, input, &reader->file) &&
                            read_tail(env, input, &reader->file, &input->tail_checksum, &seekable));
    reader->input = ok && seekable ? input : NULL;
    input->is_stream = !seekable;
    input->bytes = seekable ? input->bytes : 0;
    return ok;
}

bool sp_input_examine(sp_env *env, sp_input *input)
{
    sp_input_reader reader = {0};
    bool ok = sp_input_examine_open(env, &reader, input);
    sp_input_reader_close(&reader);
    return ok;
}

bool sp_inputs_ready(sp_env *env, sp_inputs *inputs, sp_scratch *scratch, sp_copying copying)
{
    sp_buffer objects = {0};
    for (const sp_input *it = inputs->each; sp_ok(env) && it < inputs->each + inputs->count; it++) {
        if (it->object != NULL && !sp_buffer_append(env, &objects, &it->object, sizeof(void *)))
            break;
    }
    bool ok = sp_ok(env) &&
              sp_objects_ready(env, objects.data, objects.bytes / sizeof(void *), scratch, copying);
    sp_buffer_free(env, &objects);
    for (sp_input *it = inputs->each; it < inputs->each + inputs->count; it++)
        it->bytes = it->object != NULL ? it->object->bytes : it->bytes;
    return ok;
}

bool sp_inputs_prefetch(sp_env *env, const sp_inputs *inputs, uint64_t bytes,
                        uint64_t input_bytes_max)
{
    sp_object *last = NULL;
    for (const sp_input *it = inputs->each; it < inputs->each + inputs->count; it++) {
        if (it->object != NULL &&
            !sp_prefetch_plan(env, &last, it->object, it->bytes <= input_bytes_max ? bytes : 0))
            return false;
    }
    return true;
}

void sp_inputs_end_prefetch(sp_env *env, const sp_inputs *inputs)
{
    for (const sp_input *it = inputs->each; it < inputs->each + inputs->count; it++) {
        if (it->object != NULL)
            it->object->prefetch_bytes = 0;
    }
    sp_prefetch_drop(env);
}

bool sp_input_open_stream(sp_env *env, sp_input *input, sp_scratch *scratch)
{
    sp_file stream = {0};
    return sp_scratch_folder(env, scratch) != NULL && open_input(env, input, &stream) &&
           (input->spool = sp_spool_open(env, &stream, scratch)) != NULL;
}

void sp_input_release(sp_env *env, sp_input *input)
{
    sp_spool_release(env, input->spool);
    input->spool = NULL;
}

/* Gives NULL, or else why a later run cannot rely on the identity. */
static const char *identify(const sp_input *input, bool is_kept, sp_digest *digest)
{
    if (input->is_stream || is_standard(input))
        return "an input is a stream";
    if (input->object != NULL)
        return sp_object_identify(input->object, digest);
    if (input->member != NULL) {
        sp_digest_add(digest, input->member->identity, sizeof(sp_digest));
        sp_digest_text(digest, input->path);
        return input->member->doubt;
    }

    /* The device's number is left out, since it may differ after a reboot. */
    int64_t identity[] = {(int64_t)input->bytes,   (int64_t)input->inode, input->modified.tv_sec,
                          input->modified.tv_nsec, input->changed.tv_sec, input->changed.tv_nsec};
    sp_digest_text(digest, input->path);
    sp_digest_add(digest, identity, sizeof identity);

    /* Linux's tick is at most 10 ms. File systems without nanoseconds have ticks of up to 2 s. */
    double tick = input->changed.tv_nsec == 0 ? 2.02 : 0.02;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age = (double)(now.tv_sec - input->changed.tv_sec) +
                 (double)(now.tv_nsec - input->changed.tv_nsec) * 1e-9;
    if (age > tick)
        return NULL;
    if (!is_kept || age < -tick)
        return "an input was changed too recently to tell its versions apart";
    for (double until = sp_seconds() + tick - age; sp_seconds() < until;)
        usleep(2000);
    return NULL;
}

sp_inputs *sp_inputs_make(sp_env *env, sp_arena *arena, const char *const *paths, size_t count)
{
    sp_inputs *inputs = sp_arena_alloc(env, arena, sizeof *inputs + count * sizeof(sp_input));
    for (size_t i = 0; sp_ok(env) && i < count; i++)
        inputs->each[inputs->count++].path = sp_arena_text(env, arena, paths[i]);
    return sp_ok(env) ? inputs : NULL;
}

bool sp_input_is_local_file(const sp_input *input)
{
    return !input->is_stream && !is_standard(input) && input->object == NULL &&
           input->member == NULL;
}

static bool needs_sync(const sp_input *input)
{
    return !input->is_synced && sp_input_is_local_file(input);
}

/* Each sync waits for the disk, even if the file is clean. So for many files, one sync of their
 * file system is far quicker. */
bool sp_inputs_sync(sp_env *env, sp_inputs *inputs)
{
    enum { SYNCS_MAX = 64 };
    sp_input *end = inputs->each + inputs->count;
    size_t count = 0;
    for (const sp_input *it = inputs->each; it < end; it++)
        count += needs_sync(it);
    for (sp_input *it = inputs->each; it < end; it++) {
        if (!needs_sync(it))
            continue;
        if (!(count > SYNCS_MAX ? sp_path_sync_all : sp_path_sync)(env, it->path))
            return false;
        for (sp_input *done = it; done < (count > SYNCS_MAX ? end : it + 1); done++)
            done->is_synced |= done->device == it->device;
    }
    return true;
}

static bool digest_content(sp_env *env, const sp_input *input, sp_digest *digest)
{
    enum { CHUNK_BYTES = 64 << 10 };
    sp_input_reader reader = {0};
    char *chunk = sp_alloc(env, CHUNK_BYTES);
    for (uint64_t at = 0; at < input->bytes && sp_keep_going(env); at += CHUNK_BYTES) {
        size_t bytes = sp_min(input->bytes - at, CHUNK_BYTES);
        if (sp_input_read(env, &reader, input, chunk, bytes, at))
            sp_digest_add(digest, chunk, bytes);
    }
    sp_free(env, chunk);
    sp_input_reader_close(&reader);
    return sp_ok(env);
}

bool sp_inputs_identify(sp_env *env, sp_inputs *inputs, bool is_kept, sp_digest *digest,
                        const char **doubt)
{
    for (sp_input *input = inputs->each; input < inputs->each + inputs->count; input++) {
        if (!sp_keep_going(env) ||
            (!inputs->settled && !inputs->examined && !sp_input_examine(env, input)))
            return false;
        input->identity = (sp_digest){0};
        input->doubt = identify(input, is_kept, &input->identity);
        if (*doubt == NULL)
            *doubt = input->doubt;
        if (is_kept && input->doubt == NULL && sp_input_is_local_file(input) &&
            sp_folder_is_in_ram(input->path) && !digest_content(env, input, &input->identity))
            return false;
        sp_digest_add(digest, &input->identity, sizeof input->identity);
    }
    return !is_kept || inputs->syncs_later || sp_inputs_sync(env, inputs);
}

static bool has_changed(sp_env *env, const sp_input *input)
{
    return sp_fail(env, SPILL_ERR_IO, "%s was changed while it was in use", sp_input_name(input));
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool is_same_file(const sp_input *input, const struct stat *now)
{
    return now->st_dev == input->device && now->st_ino == input->inode;
}

/* The mtime can be set back and the ctime cannot, but a new or lost link changes that too. */
static bool is_untouched(const sp_input *input, const struct stat *now)
{
    return is_same_file(input, now) && (uint64_t)now->st_size == input->bytes &&
           same_time(now->st_mtim, input->modified) &&
           (same_time(now->st_ctim, input->changed) || now->st_nlink != input->links);
}

bool sp_input_recheck(sp_env *env, const sp_input *input)
{
    struct stat now;
    return input->is_stream || is_standard(input) ||
           (sp_path_stat(env, input->path, &now, NULL) &&
            (is_untouched(input, &now) || has_changed(env, input)));
}

bool sp_input_open(sp_env *env, sp_input_reader *reader, const sp_input *input)
{
    if (reader->input == input)
        return true;
    sp_input_reader_close(reader);
    if (!open_input(env, input, &reader->file))
        return false;
    reader->input = input;
    return sp_input_verify(env, reader);
}

bool sp_input_read_some(sp_env *env, sp_input_reader *reader, const sp_input *input, void *data,
                        size_t bytes, uint64_t offset, size_t *got)
{
    if (input->object != NULL)
        return sp_download_read(env, &reader->download, input->object, data, bytes, offset, got);
    if (input->spool != NULL)
        return sp_spool_read(env, input->spool, data, bytes, offset, got);
    *got = 0;
    if (input->is_stream)
        return true;
    bytes = sp_min(bytes, input->bytes - sp_min(offset, input->bytes));
    const sp_member *member = input->member;
    if (member != NULL) {
        offset += member->offset;
        return member->archive != NULL
                   ? sp_input_read_some(env, reader, member->archive, data, bytes, offset, got)
                   : sp_file_read(env, member->unpacked, data, bytes, offset, got);
    }
    return sp_input_open(env, reader, input) &&
           sp_file_read(env, &reader->file, data, bytes, offset, got) &&
           (*got == bytes || has_changed(env, input));
}

bool sp_input_read(sp_env *env, sp_input_reader *reader, const sp_input *input, void *data,
                   size_t bytes, uint64_t offset)
{
    size_t got;
    return sp_input_read_some(env, reader, input, data, bytes, offset, &got) &&
           (got == bytes || has_changed(env, input));
}

bool sp_input_verify(sp_env *env, const sp_input_reader *reader)
{
    const sp_input *input = reader->input;
    if (input == NULL)
        return true;
    struct stat now;
    if (!sp_file_stat(env, &reader->file, &now))
        return false;
    if (is_untouched(input, &now))
        return true;
    uint64_t checksum;
    bool whole;
    return read_tail(env, input, &reader->file, &checksum, &whole) &&
           ((is_same_file(input, &now) && (uint64_t)now.st_size > input->bytes &&
             checksum == input->tail_checksum) ||
            has_changed(env, input));
}

void sp_input_reader_close(sp_input_reader *reader)
{
    sp_file_close(&reader->file);
    sp_download_close(&reader->download);
    reader->input = NULL;
}
