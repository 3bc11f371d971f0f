/* partition/dictionary.c: a digital search tree in a file.
 *
 * A node holds one entry, and is followed by its value. A search goes from a node at depth d to the
 * child that the dth hexadecimal digit of the digest picks. Digests are as good as random, so the
 * tree is balanced without ever being rearranged: a million entries lie about five deep.
 */
#include "partition/dictionary.h"

#include "storage/scratch.h"

enum { DIGIT_BITS = 4, CHILDREN = 1 << DIGIT_BITS };
#define NO_NODE UINT64_MAX

typedef struct dictionary_node {
    uint64_t children[CHILDREN]; /* offsets in the file, where the root is at 0 */
    sp_digest digest;
    uint64_t value_bytes;
} dictionary_node;

typedef struct dictionary {
    pthread_mutex_t lock;
    sp_store *lists;
    sp_file file; /* opened for the first entry */
    uint64_t file_bytes;
} dictionary;

static const char attachment_key;

static dictionary *dictionary_of(const sp_env *env)
{
    return sp_attached(&env->shared->attachments, &attachment_key);
}

bool sp_dictionary_open(sp_env *env, sp_store *lists)
{
    dictionary *self = sp_alloc(env, sizeof *self);
    if (self == NULL)
        return false;
    pthread_mutex_init(&self->lock, NULL);
    self->lists = lists;
    sp_attach(&env->shared->attachments, &attachment_key, self);
    return true;
}

void sp_dictionary_close(sp_env *env)
{
    dictionary *self = dictionary_of(env);
    if (self == NULL)
        return;
    sp_attach(&env->shared->attachments, &attachment_key, NULL);
    sp_file_close(&self->file);
    pthread_mutex_destroy(&self->lock);
    sp_free(env, self);
}

sp_store *sp_dictionary_store(const sp_env *env)
{
    return dictionary_of(env)->lists;
}

static bool read_exactly(sp_env *env, const dictionary *self, void *data, size_t bytes,
                         uint64_t offset)
{
    size_t got;
    return sp_file_read(env, &self->file, data, bytes, offset, &got) &&
           (got == bytes ||
            sp_fail(env, SPILL_ERR_IO, "a scratch file in %s has been cut short", self->file.name));
}

/* If the digest has no entry, *link is the offset of the child link that would lead to it. */
static bool find(sp_env *env, const dictionary *self, sp_digest digest, sp_dictionary_value *value,
                 uint64_t *link)
{
    value->bytes = 0;
    uint64_t digits = digest.low;
    for (uint64_t at = 0; at < self->file_bytes; digits >>= DIGIT_BITS) {
        dictionary_node node;
        if (!read_exactly(env, self, &node, sizeof node, at))
            return false;
        if (node.digest.low == digest.low && node.digest.high == digest.high) {
            value->bytes = sp_min(node.value_bytes, sizeof value->data);
            return read_exactly(env, self, value->data, value->bytes, at + sizeof node);
        }
        *link = at + digits % CHILDREN * sizeof *node.children;
        at = node.children[digits % CHILDREN];
    }
    return true;
}

/* The link is written last, so a failure leaves the tree as it was. */
static bool add(sp_env *env, dictionary *self, sp_digest digest, spill_str value, uint64_t link)
{
    if (self->file.name == NULL) {
        const char *folder = sp_scratch_folder(env, self->lists->scratch);
        if (folder == NULL)
            return false;
        if (!sp_file_open_unnamed(env, &self->file, folder))
            return sp_scratch_advise(env);
    }
    dictionary_node node = {.digest = digest, .value_bytes = value.len};
    for (size_t i = 0; i < CHILDREN; i++)
        node.children[i] = NO_NODE;
    uint64_t at = self->file_bytes;
    if (!sp_file_write(env, &self->file, &node, sizeof node, at) ||
        !sp_file_write(env, &self->file, value.ptr, value.len, at + sizeof node) ||
        (at > 0 && !sp_file_write(env, &self->file, &at, sizeof at, link)))
        return sp_scratch_advise(env);
    self->file_bytes += sizeof node + value.len;
    return true;
}

bool sp_dictionary_get(sp_env *env, sp_digest digest, sp_dictionary_value *value)
{
    dictionary *self = dictionary_of(env);
    pthread_mutex_lock(&self->lock);
    bool ok = find(env, self, digest, value, &(uint64_t){0});
    pthread_mutex_unlock(&self->lock);
    return ok;
}

bool sp_dictionary_offer(sp_env *env, sp_digest digest, spill_str offered,
                         sp_dictionary_value *value)
{
    dictionary *self = dictionary_of(env);
    uint64_t link = 0;
    pthread_mutex_lock(&self->lock);
    bool ok = find(env, self, digest, value, &link);
    if (ok && value->bytes == 0) {
        ok = add(env, self, digest, offered, link);
        value->bytes = offered.len;
        memcpy(value->data, offered.ptr, offered.len);
    }
    pthread_mutex_unlock(&self->lock);
    return ok;
}
