/* storage/catalogue.c: LMDB maps (partition, piece), both big-endian, to an entry block.
 *
 * LMDB runs without its lock file, as the folder is locked, and without syncing: after a power
 * cut the seal does not match, and the synced segments give the entries again. It is open only
 * during a call, so that many checkpoints cost no descriptors or mappings.
 */
#include "storage/catalogue.h"

#include <endian.h>
#include <errno.h>
#include <lmdb.h>
#include <malloc.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "storage/queue.h"
#include "storage/segment.h"

enum {
    VALUE_BYTES = sizeof(sp_block_header) + sizeof(sp_entry),
    /* This allows for an entry's key and node, for pages that are half full, and for LMDB's
     * copy-on-write of each page. */
    MAP_BYTES_PER_ENTRY = 768,
    MAP_SPARE_BYTES = 1 << 20,
    LMDB_HEAP_BYTES = 128 << 10,
};

typedef struct paths {
    sp_path data;
    sp_path seal;
} paths;

typedef struct database {
    sp_env *env;
    const char *path;
    size_t charge_bytes;
    bool writes;
    bool foreign; /* another version of LMDB made the file */
    MDB_env *lmdb;
    MDB_txn *txn;
    MDB_dbi dbi;
} database;

static bool name_files(sp_env *env, const sp_store *store, paths *out)
{
    return sp_path_printf(env, &out->data, "%s/catalogue.mdb", store->folder) &&
           sp_path_printf(env, &out->seal, "%s/catalogue.seal", store->folder);
}

static bool digest_file(sp_env *env, const char *path, sp_digest *digest)
{
    *digest = (sp_digest){0};
    sp_file file = {0};
    char part[16 << 10];
    size_t got = sizeof part;
    bool ok = sp_file_open(env, &file, path, O_RDONLY, 0);
    for (uint64_t offset = 0; ok && got == sizeof part; offset += got) {
        ok = sp_file_read(env, &file, part, sizeof part, offset, &got);
        sp_digest_add(digest, part, got);
    }
    sp_file_close(&file);
    return ok;
}

typedef enum condition { ABSENT, UNSOUND, SEALED } condition;

static bool examine(sp_env *env, const paths *files, condition *found)
{
    struct stat status;
    bool has_data;
    bool has_seal;
    if (!sp_path_stat(env, files->data.text, &status, &has_data) ||
        !sp_path_stat(env, files->seal.text, &status, &has_seal))
        return false;
    *found = has_data ? UNSOUND : ABSENT;
    if (!has_data || !has_seal)
        return true;

    sp_file file = {0};
    sp_digest seal;
    sp_digest actual;
    size_t got;
    bool ok = sp_file_open(env, &file, files->seal.text, O_RDONLY, 0) &&
              sp_file_read(env, &file, &seal, sizeof seal, 0, &got) &&
              digest_file(env, files->data.text, &actual);
    sp_file_close(&file);
    if (ok && got == sizeof seal && memcmp(&seal, &actual, sizeof seal) == 0)
        *found = SEALED;
    return ok;
}

static bool seal(sp_env *env, const paths *files)
{
    sp_file file = {0};
    sp_digest digest;
    bool ok = digest_file(env, files->data.text, &digest) &&
              sp_file_open(env, &file, files->seal.text, O_WRONLY | O_CREAT, 0600) &&
              sp_file_write(env, &file, &digest, sizeof digest, 0);
    sp_file_close(&file);
    return ok;
}

static bool check(database *db, int code)
{
    db->foreign = !db->writes && (code == MDB_VERSION_MISMATCH || code == MDB_INVALID);
    return code == 0 || (!db->foreign && sp_fail(db->env, SPILL_ERR_IO, "cannot use %s: %s",
                                                 db->path, mdb_strerror(code)));
}

/* Opens the file and begins a transaction, which is read-only if new_entries is 0. */
static bool open_database(sp_env *env, database *db, const char *path, size_t new_entries)
{
    *db = (database){.env = env, .path = path, .writes = new_entries > 0};
    struct stat status;
    bool exists;
    if (!sp_path_stat(env, path, &status, &exists))
        return false;
    size_t file_bytes = exists ? (size_t)status.st_size : 0;
    size_t new_bytes = new_entries * MAP_BYTES_PER_ENTRY;
    if (!sp_reserve(env, LMDB_HEAP_BYTES + file_bytes + new_bytes))
        return false;
    db->charge_bytes = LMDB_HEAP_BYTES + file_bytes + new_bytes;

    unsigned access = db->writes ? 0 : MDB_RDONLY;
    size_t map_bytes = sp_round_up(2 * file_bytes + new_bytes + MAP_SPARE_BYTES, MAP_SPARE_BYTES);
    return check(db, sp_fault(env, &(sp_call){SP_CALL_OPEN, -1, 0}) ? errno : 0) &&
           check(db, mdb_env_create(&db->lmdb)) &&
           check(db, mdb_env_set_mapsize(db->lmdb, map_bytes)) &&
           check(db, mdb_env_open(db->lmdb, path, MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC | access,
                                  0600)) &&
           check(db, mdb_txn_begin(db->lmdb, NULL, access, &db->txn)) &&
           check(db, mdb_dbi_open(db->txn, NULL, 0, &db->dbi));
}

static void close_database(database *db)
{
    if (db->txn != NULL)
        mdb_txn_abort(db->txn);
    if (db->lmdb != NULL)
        mdb_env_close(db->lmdb);
    /* A writer has 2 MiB for its list of dirty pages, which calloc touches and free would keep. */
    if (db->writes)
        malloc_trim(0);
    sp_release(db->env, db->charge_bytes);
}

static bool visit_all(database *db, sp_entry_fn *visit, void *arg)
{
    MDB_cursor *cursor;
    if (!check(db, mdb_cursor_open(db->txn, db->dbi, &cursor)))
        return false;
    MDB_val key;
    MDB_val value;
    int code;
    while ((code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) == 0) {
        sp_block_header header;
        sp_entry entry;
        if (sp_block_check(value.mv_data, value.mv_size, &header) &&
            header.raw_bytes == sizeof entry &&
            sp_block_decode(value.mv_data, &header, (char *)&entry) && !visit(db->env, arg, &entry))
            break;
    }
    mdb_cursor_close(cursor);
    return code == MDB_NOTFOUND || (check(db, code) && sp_ok(db->env));
}

static bool read_if_sealed(sp_env *env, const paths *files, sp_entry_fn *visit, void *arg,
                           condition *found)
{
    if (!examine(env, files, found))
        return false;
    if (*found != SEALED)
        return true;
    database db;
    bool ok = open_database(env, &db, files->data.text, 0) && visit_all(&db, visit, arg);
    close_database(&db);
    *found = db.foreign ? UNSOUND : SEALED;
    return ok || db.foreign;
}

bool sp_catalogue_read(sp_env *env, sp_store *store, sp_entry_fn *visit, void *arg)
{
    paths files;
    condition found;
    return name_files(env, store, &files) && read_if_sealed(env, &files, visit, arg, &found);
}

static bool put(database *db, const sp_entry *entry)
{
    uint64_t position[] = {htobe64(entry->partition), htobe64(entry->piece)};
    char block[VALUE_BYTES];
    sp_block_header header = {.raw_bytes = sizeof *entry, .kind = SP_BLOCK_ENTRY};
    MDB_val key = {sizeof position, position};
    MDB_val value = {sp_block_encode(block, header, (const char *)entry, false), block};
    return check(db, mdb_put(db->txn, db->dbi, &key, &value, 0));
}

bool sp_catalogue_commit(sp_env *env, const sp_store *store, const sp_entry *entries, size_t count)
{
    paths files;
    condition found;
    if (count == 0 || !name_files(env, store, &files) || !examine(env, &files, &found))
        return count == 0;
    /* Damage since the last commit must not get a new seal. The next writer rebuilds it all. */
    if (found == UNSOUND)
        return true;

    database db;
    bool ok = open_database(env, &db, files.data.text, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = put(&db, &entries[i]);
    if (ok) {
        /* The transaction is freed whether or not it commits. */
        ok = check(&db, mdb_txn_commit(db.txn));
        db.txn = NULL;
    }
    close_database(&db);
    return ok && seal(env, &files);
}

static bool track_segment(sp_env *env, void *arg, const char *name)
{
    (void)env;
    sp_store *store = arg;
    store->last_segment = (unsigned)sp_max(store->last_segment, sp_segment_number(name));
    return true;
}

static bool collect_entry(sp_env *env, void *entries, spill_str entry)
{
    return entry.len != sizeof(sp_entry) || sp_buffer_append(env, entries, entry.ptr, entry.len);
}

bool sp_catalogue_scan(sp_env *env, sp_store *store, sp_entry_fn *visit, void *arg)
{
    sp_buffer entries = {0};
    bool ok = sp_folder_list(env, store->folder, track_segment, store);
    for (unsigned segment = 1; ok && segment <= store->last_segment; segment++)
        ok = sp_segment_scan(env, store, segment, 0, collect_entry, &entries);
    for (size_t i = 0; ok && i < entries.bytes / sizeof(sp_entry); i++)
        ok = visit(env, arg, (const sp_entry *)entries.data + i);
    sp_buffer_free(env, &entries);
    return ok;
}

/* Keeps in ends, for each segment, the offset of the last entry block that the catalogue knows. A
 * root is the last block of its sequence, so an entry block directly follows the root of its note
 * or, without a note, of its rows. */
static bool track_end(sp_env *env, void *ends, const sp_entry *entry)
{
    sp_buffer *it = ends;
    sp_ref root = entry->note.root.bytes > 0 ? entry->note.root : entry->sequence.root;
    while (it->bytes <= root.file * sizeof(uint64_t)) {
        if (!sp_buffer_append(env, it, &(uint64_t){0}, sizeof(uint64_t)))
            return false;
    }
    uint64_t *end = (uint64_t *)it->data + root.file;
    *end = sp_max(*end, root.offset + root.bytes);
    return true;
}

/* Scans each segment from its last known entry on, and commits the entries that it finds. */
static bool recover_entries(sp_env *env, const sp_store *store, const sp_buffer *known_ends)
{
    sp_buffer entries = {0};
    bool ok = true;
    for (unsigned segment = 1; ok && segment <= store->last_segment; segment++) {
        size_t before = entries.bytes;
        uint64_t known = segment < known_ends->bytes / sizeof known
                             ? ((const uint64_t *)known_ends->data)[segment]
                             : 0;
        ok = sp_segment_scan(env, store, segment, known, collect_entry, &entries);
        /* The killed writer may not have synced these blocks. */
        sp_path path;
        if (ok && entries.bytes > before)
            ok = sp_segment_path(env, store, segment, &path) && sp_path_sync(env, path.text);
    }
    ok = ok && (entries.bytes == 0 || sp_path_sync(env, store->folder)) &&
         sp_catalogue_commit(env, store, entries.data, entries.bytes / sizeof(sp_entry));
    sp_buffer_free(env, &entries);
    return ok;
}

bool sp_catalogue_repair(sp_env *env, sp_store *store)
{
    paths files;
    condition found;
    sp_buffer ends = {0};
    bool ok = sp_folder_list(env, store->folder, track_segment, store) &&
              name_files(env, store, &files) &&
              read_if_sealed(env, &files, track_end, &ends, &found) &&
              (found == SEALED ||
               (sp_path_remove(env, files.seal.text) && sp_path_remove(env, files.data.text)));
    /* A new segment must not take the number of a lost one that entries still refer to. */
    if (ends.bytes > 0)
        store->last_segment =
            (unsigned)sp_max(store->last_segment, ends.bytes / sizeof(uint64_t) - 1);
    ok = ok && recover_entries(env, store, &ends);
    sp_buffer_free(env, &ends);
    return ok;
}

bool sp_catalogue_distrust(sp_env *env, const sp_store *store)
{
    paths files;
    return name_files(env, store, &files) && sp_path_remove(env, files.seal.text) &&
           sp_path_sync(env, store->folder);
}

static bool remove_segment(sp_env *env, void *store, const char *name)
{
    sp_path path;
    unsigned number = sp_segment_number(name);
    return number == 0 ||
           (sp_segment_path(env, store, number, &path) && sp_queue_remove(env, path.text));
}

bool sp_catalogue_clear(sp_env *env, const sp_store *store)
{
    paths files;
    return name_files(env, store, &files) && sp_path_remove(env, files.seal.text) &&
           sp_path_remove(env, files.data.text) &&
           sp_folder_list(env, store->folder, remove_segment, (void *)store);
}
