#include "base/attachment.h"

#include <assert.h>
#include <stddef.h>

/* Returns the index of the key's slot or, if it has none, of the first free slot. */
static size_t find(const sp_attachments *all, const void *key)
{
    size_t at = 0;
    while (all->keys[at] != key && all->keys[at] != NULL) {
        at++;
        assert(at < SP_ATTACHMENTS_MAX);
    }
    return at;
}

void *sp_attached(const sp_attachments *all, const void *key)
{
    return all->states[find(all, key)];
}

void sp_attach(sp_attachments *all, const void *key, void *state)
{
    size_t at = find(all, key);
    all->keys[at] = key;
    all->states[at] = state;
}
