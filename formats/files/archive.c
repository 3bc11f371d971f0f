#include "formats/files/archive.h"

#include <locale.h>
#include <stdlib.h>

#include "base/abi/archive.h"
#include "base/loader.h"
#include "formats/files/decoder.h"
#include "formats/files/extension.h"

/* libarchive allocates for itself, so these are charged in its place: the library and those that it
 * loads, a reader with its largest decoder, and a zip's directory for each byte that it is stored
 * in. */
enum {
    LIBRARY_BYTES = 6 << 20,
    READER_BYTES = 4 << 20,
    DIRECTORY_FACTOR = 4,
    COPY_BYTES = 128 << 10
};

// clang-format off
#define ARCHIVE_FUNCTIONS(X) \
    X(read_new) X(read_free) X(read_support_format_tar) X(read_support_format_zip_seekable) \
    X(read_set_seek_callback) X(read_set_skip_callback) X(read_open) X(read_next_header) \
    X(read_data) X(read_data_skip) X(filter_bytes) X(format_name) X(error_string) \
    X(entry_pathname) X(entry_hardlink) X(entry_filetype) X(entry_size) X(entry_sparse_count)
// clang-format on

typedef struct unpacked {
    sp_archive archive;
    sp_digest identity;
    struct unpacked *older;
    sp_input input;
} unpacked;

/* What a context has unpacked. */
typedef struct archive_store {
#define DECLARE(name) __typeof__(archive_##name) *(name);
    ARCHIVE_FUNCTIONS(DECLARE)
    sp_arena arena;
    sp_file file;
    uint64_t file_bytes;
    unpacked *newest;
} archive_store;

/* The work on one archive. */
typedef struct unpacker {
    sp_env *env;
    archive_store *store;
    const sp_input *input;
    struct archive *library;
    bool is_zip;
    sp_decoder *decoder;    /* reads a tar that is compressed or at a URL */
    sp_input_reader reader; /* reads any other archive, at offset */
    uint64_t offset;
    bool in_directory; /* libarchive is reading a zip's list of members, which it keeps */
    size_t charged_bytes;
    sp_member common; /* what all the members share */
    sp_buffer members;
    char in[COPY_BYTES];
    char out[COPY_BYTES];
} unpacker;

static const char store_key;

static bool load(sp_env *env, archive_store *store)
{
#define WANT(name) {"archive_" #name, (void *)&store->name},
    const sp_wanted_function functions[] = {ARCHIVE_FUNCTIONS(WANT)};
    return sp_load_library(env, "libarchive.so.13", "archives need libarchive 3", functions,
                           SP_LENGTH(functions));
}

static archive_store *store_of(sp_env *env)
{
    archive_store *store = sp_attached(&env->shared->attachments, &store_key);
    if (store != NULL)
        return store;
    if ((store = sp_alloc(env, sizeof *store)) == NULL)
        return NULL;
    if (!load(env, store) || !sp_reserve(env, LIBRARY_BYTES)) {
        sp_free(env, store);
        return NULL;
    }
    sp_attach(&env->shared->attachments, &store_key, store);
    return store;
}

void sp_archives_close(sp_env *env)
{
    archive_store *store = sp_attached(&env->shared->attachments, &store_key);
    if (store == NULL)
        return;
    sp_attach(&env->shared->attachments, &store_key, NULL);
    sp_file_close(&store->file);
    sp_arena_free(env, &store->arena);
    sp_release(env, LIBRARY_BYTES);
    sp_free(env, store);
}

static bool charge(unpacker *it, size_t bytes)
{
    if (!sp_reserve(it->env, bytes))
        return false;
    it->charged_bytes += bytes;
    return true;
}

static ssize_t give_bytes(struct archive *library, void *arg, const void **data)
{
    (void)library;
    unpacker *it = arg;
    size_t got = 0;
    *data = it->in;
    bool ok = sp_keep_going(it->env) &&
              (it->decoder != NULL ? sp_decoder_read(it->env, it->decoder, it->in, COPY_BYTES, &got)
                                   : sp_input_read_some(it->env, &it->reader, it->input, it->in,
                                                        COPY_BYTES, it->offset, &got) &&
                                         (!it->in_directory || charge(it, DIRECTORY_FACTOR * got)));
    it->offset += got;
    return ok ? (ssize_t)got : ARCHIVE_FATAL;
}

static int64_t seek_bytes(struct archive *library, void *arg, int64_t offset, int whence)
{
    (void)library;
    unpacker *it = arg;
    offset += (int64_t)(whence == SEEK_SET   ? 0
                        : whence == SEEK_CUR ? it->offset
                                             : it->input->bytes);
    if (offset < 0)
        return ARCHIVE_FATAL;
    it->offset = (uint64_t)offset;
    return offset;
}

/* Stops at the end of the file, so that libarchive notices if that comes too soon. */
static int64_t skip_bytes(struct archive *library, void *arg, int64_t wanted)
{
    (void)library;
    unpacker *it = arg;
    uint64_t bytes = sp_min((uint64_t)wanted, it->input->bytes - it->offset);
    it->offset += bytes;
    return (int64_t)bytes;
}

/* If one of our own reads failed, its error stands. */
static bool is_unreadable(const unpacker *it, const char *path)
{
    const char *why = it->store->error_string(it->library);
    why = why != NULL ? why : "it is damaged";
    return sp_fail(it->env, SPILL_ERR_DATA, "cannot unpack %s, which is named as %s: %.*s", path,
                   path != it->input->path ? "a member of an archive"
                   : it->is_zip            ? "a zip archive"
                                           : "a tar archive",
                   (int)strcspn(why, "\n"), why);
}

/* libarchive would decode the other methods of zip with as much memory as the file asks for. */
static bool check_method(const unpacker *it, const char *path)
{
    const char *format = it->store->format_name(it->library);
    return !it->is_zip || strstr(format, "(uncompressed)") != NULL ||
           strstr(format, "(deflation)") != NULL || strstr(format, "(bzip)") != NULL ||
           sp_fail(it->env, SPILL_ERR_DATA,
                   "cannot unpack %s: it is %s, and spill reads only deflate and bzip2 there; "
                   "unpack the archive first",
                   path, format);
}

static bool copy_data(unpacker *it, sp_member *member)
{
    archive_store *store = it->store;
    if (store->file.name == NULL) {
        const char *folder = sp_scratch_folder(it->env, sp_scratch_of(it->env));
        if (folder == NULL || !sp_file_open_unnamed(it->env, &store->file, folder))
            return false;
    }
    member->unpacked = &store->file;
    member->offset = store->file_bytes;
    ssize_t got;
    while ((got = store->read_data(it->library, it->out, COPY_BYTES)) > 0) {
        if (!sp_file_write(it->env, &store->file, it->out, (size_t)got, store->file_bytes))
            return sp_scratch_advise(it->env);
        sp_count(it->env, SP_BYTES_SPILLED, (size_t)got);
        store->file_bytes += (size_t)got;
    }
    member->bytes = store->file_bytes - member->offset;
    return got == 0 || is_unreadable(it, member->path);
}

/* libarchive gives zeroes for a sparse file's holes, but not for one at its end. */
static bool add_last_hole(unpacker *it, sp_member *member, uint64_t bytes)
{
    member->bytes = sp_max(member->bytes, bytes);
    it->store->file_bytes = member->offset + member->bytes;
    return sp_file_truncate(it->env, &it->store->file, it->store->file_bytes);
}

/* Records where the member's bytes are in the archive, or else makes a copy of them. */
static bool place_data(unpacker *it, struct archive_entry *entry, sp_member *member)
{
    archive_store *store = it->store;
    uint64_t bytes = (uint64_t)store->entry_size(entry);
    if (store->entry_sparse_count(entry) > 0)
        return copy_data(it, member) && add_last_hole(it, member, bytes);
    if (it->is_zip || it->decoder != NULL)
        return check_method(it, member->path) && copy_data(it, member);
    member->archive = it->input;
    member->offset = (uint64_t)store->filter_bytes(it->library, 0);
    member->bytes = bytes;
    return (store->read_data_skip(it->library) == ARCHIVE_OK &&
            (uint64_t)store->filter_bytes(it->library, 0) - member->offset >= bytes) ||
           is_unreadable(it, member->path);
}

/* Writes the name without its empty, . and .. parts, which would hide the member or lead out of the
 * archive. */
static void put_name(char *to, const char *name)
{
    char *start = to;
    for (size_t len; *(name += strspn(name, "/")) != '\0'; name += len) {
        len = strcspn(name, "/");
        if (len > 2 || strspn(name, ".") < len) {
            *to = '/';
            to = mempcpy(to + (to > start), name, len);
        }
    }
    *to = '\0';
}

/* A tar stores the bytes of a file with several names once, under the first. */
static bool follow_hard_link(unpacker *it, sp_member *member, const char *target)
{
    char *name = sp_arena_text(it->env, &it->store->arena, target);
    if (name != NULL)
        put_name(name, target);
    const sp_member *all = it->members.data;
    for (size_t i = it->members.bytes / sizeof *all; name != NULL && i-- > 0;) {
        if (strcmp(all[i].name, name) == 0) {
            member->archive = all[i].archive;
            member->unpacked = all[i].unpacked;
            member->offset = all[i].offset;
            member->bytes = all[i].bytes;
            break;
        }
    }
    return name != NULL;
}

static bool add_member(unpacker *it, struct archive_entry *entry)
{
    archive_store *store = it->store;
    const char *name = store->entry_pathname(entry);
    if (store->entry_filetype(entry) == AE_IFDIR)
        return true;
    if (name == NULL)
        return is_unreadable(it, it->input->path);
    char *path = sp_arena_bytes(it->env, &store->arena, strlen(it->input->path) + strlen(name) + 2);
    if (path == NULL)
        return false;
    char *inner = stpcpy(stpcpy(path, it->input->path), "/");
    put_name(inner, name);
    sp_member member = it->common;
    member.path = path;
    member.name = inner;
    member.number = it->members.bytes / sizeof member;
    const char *target = store->entry_hardlink(entry);
    return (target != NULL
                ? follow_hard_link(it, &member, target)
                : store->entry_filetype(entry) != AE_IFREG || place_data(it, entry, &member)) &&
           sp_buffer_append(it->env, &it->members, &member, sizeof member);
}

static bool read_members(unpacker *it)
{
    archive_store *store = it->store;
    if (it->is_zip) {
        store->read_support_format_zip_seekable(it->library);
        store->read_set_seek_callback(it->library, seek_bytes);
    } else {
        store->read_support_format_tar(it->library);
        store->read_set_skip_callback(it->library, it->decoder == NULL ? skip_bytes : NULL);
    }
    it->in_directory = it->is_zip;
    int status = store->read_open(it->library, it, NULL, give_bytes, NULL);
    struct archive_entry *entry;
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        status = store->read_next_header(it->library, &entry);
        it->in_directory = false;
        if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) && !add_member(it, entry))
            return false;
    }
    if (status != ARCHIVE_EOF)
        return is_unreadable(it, it->input->path);
    /* The checksum of a compressed tar comes after the tar's own end. */
    for (const void *rest; it->decoder != NULL && give_bytes(NULL, it, &rest) > 0;) {
    }
    return sp_ok(it->env) && sp_input_verify(it->env, &it->reader);
}

/* libarchive converts names to the locale's encoding, and the program's may be plain ASCII. */
static bool read_members_in_utf8(unpacker *it)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    it->library = it->store->read_new();
    bool ok = it->library != NULL ? read_members(it)
                                  : sp_fail(it->env, SPILL_ERR_MEMORY,
                                            "the system has no memory left for libarchive");
    it->store->read_free(it->library);
    uselocale(before);
    if (utf8 != (locale_t)0)
        freelocale(utf8);
    return ok;
}

static int by_name_and_place(const void *left, const void *right)
{
    const sp_member *a = left;
    const sp_member *b = right;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a->number > b->number) - (a->number < b->number);
}

static bool keep_members(unpacker *it, sp_archive *archive)
{
    sp_member *all = it->members.data;
    size_t count = it->members.bytes / sizeof *all;
    if (count > 0)
        qsort(all, count, sizeof *all, by_name_and_place);
    sp_member *kept = sp_arena_alloc(it->env, &it->store->arena, count * sizeof *kept);
    for (size_t i = 0; kept != NULL && i < count; i++) {
        if (i + 1 == count || strcmp(all[i].name, all[i + 1].name) != 0)
            kept[archive->count++] = all[i];
    }
    return (archive->members = kept) != NULL;
}

static bool start_tar(unpacker *it, sp_input *input)
{
    return sp_decoder_choose(it->env, input, (sp_text_form){.is_binary = true}) &&
           ((input->codec == NULL && sp_input_is_local_file(input)) ||
            (it->decoder = sp_decoder_open(it->env, input)) != NULL);
}

static bool unpack(sp_env *env, archive_store *store, unpacked *out, const char *doubt)
{
    sp_input *input = &out->input;
    unpacker *it = sp_alloc(env, sizeof *it);
    if (it == NULL)
        return false;
    it->env = env;
    it->store = store;
    it->input = input;
    it->common = (sp_member){.identity = &out->identity, .doubt = doubt};
    it->is_zip = sp_archive_by_name(input->path) == SP_ZIP;
    bool ok = (it->is_zip ? charge(it, READER_BYTES) : start_tar(it, input)) &&
              read_members_in_utf8(it) && keep_members(it, &out->archive);
    sp_release(env, it->charged_bytes);
    sp_decoder_free(env, it->decoder);
    sp_input_reader_close(&it->reader);
    sp_buffer_free(env, &it->members);
    sp_free(env, it);
    return ok;
}

const sp_archive *sp_archive_open(sp_env *env, sp_inputs *file)
{
    archive_store *store = store_of(env);
    /* A checkpoint may be asked for later, so the identity is always taken as for one. */
    sp_digest identity = {0};
    const char *doubt = NULL;
    if (store == NULL || !sp_inputs_identify(env, file, true, &identity, &doubt))
        return NULL;
    if (file->each->is_stream) {
        sp_fail(env, SPILL_ERR_IO, "cannot unpack %s: an archive must be a file, not a pipe",
                file->each->path);
        return NULL;
    }
    for (const unpacked *known = store->newest; doubt == NULL && known != NULL;
         known = known->older) {
        if (memcmp(&known->identity, &identity, sizeof identity) == 0)
            return &known->archive;
    }
    /* A zip is read in many small jumps, so a URL is downloaded first. */
    sp_copying copying =
        sp_archive_by_name(file->each->path) == SP_ZIP ? SP_COPY_ALL : SP_COPY_UNRANGED;
    unpacked *made = sp_arena_alloc(env, &store->arena, sizeof *made);
    if (made == NULL || !sp_inputs_ready(env, file, sp_scratch_of(env), copying))
        return NULL;
    *made = (unpacked){.identity = identity, store->newest, *file->each};
    made->input.path = sp_arena_text(env, &store->arena, file->each->path);
    if (made->input.path == NULL || !unpack(env, store, made, doubt))
        return NULL;
    store->newest = made;
    return &made->archive;
}

const sp_member *sp_archive_seek(const sp_archive *archive, const char *name)
{
    size_t first = 0;
    for (size_t end = archive->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(archive->members[middle].name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return archive->members + first;
}
