#include "storage/store.h"

#include <stdlib.h>

#include "base/memory.h"

/* Something to release with the store: an extent, a reference to another store, or the memory_bytes
 * of memory at the end of this struct. */
typedef struct sp_store_resource {
    struct sp_store_resource *next;
    sp_extent extent;
    sp_store *kept_store;
    size_t memory_bytes;
    char memory[];
} sp_store_resource;

static sp_store *open_store(sp_env *env, sp_scratch *scratch, const char *folder)
{
    size_t folder_bytes = strlen(folder) + 1;
    sp_store *store = sp_alloc(env, sizeof *store + folder_bytes);
    if (store == NULL)
        return NULL;
    store->references = 1;
    store->id = env->shared->nonce + ++env->shared->stores_made;
    store->block_bytes = env->shared->block_bytes;
    store->scratch = scratch;
    pthread_mutex_init(&store->lock, NULL);
    memcpy(store->folder, folder, folder_bytes);
    return store;
}

sp_store *sp_store_temporary(sp_env *env, sp_scratch *scratch)
{
    return open_store(env, scratch, "");
}

sp_store *sp_store_durable(sp_env *env, const char *folder)
{
    return open_store(env, NULL, folder);
}

sp_store *sp_store_in_file(sp_env *env, const char *path)
{
    sp_store *store = open_store(env, NULL, path);
    if (store != NULL)
        store->is_file = true;
    return store;
}

sp_store *sp_store_retain(sp_store *store)
{
    store->references++;
    return store;
}

void sp_store_release(sp_env *env, sp_store *store)
{
    if (store == NULL || --store->references > 0)
        return;
    env->shared->stores_lost += store->damaged && store->scratch != NULL;
    for (sp_store_resource *resource = store->resources, *next; resource != NULL; resource = next) {
        next = resource->next;
        size_t memory_bytes = resource->memory_bytes;
        if (resource->kept_store != NULL)
            sp_store_release(env, resource->kept_store);
        else if (memory_bytes == 0)
            sp_scratch_free_extent(store->scratch, resource->extent);
        sp_free(env, resource);
        sp_scratch_release_memory(store->scratch, memory_bytes);
    }
    if (store->extents > 0)
        sp_scratch_trim(store->scratch);
    sp_free(env, store->left_over);
    pthread_mutex_destroy(&store->lock);
    sp_free(env, store);
}

static void add_resource(sp_store *store, sp_store_resource *resource)
{
    pthread_mutex_lock(&store->lock);
    resource->next = store->resources;
    store->resources = resource;
    pthread_mutex_unlock(&store->lock);
}

bool sp_store_keep_alive(sp_env *env, sp_store *store, sp_store *other)
{
    sp_store_resource *resource = sp_alloc(env, sizeof *resource);
    if (resource == NULL)
        return false;
    resource->kept_store = sp_store_retain(other);
    add_resource(store, resource);
    return true;
}

bool sp_store_alloc_memory(sp_env *env, sp_store *store, size_t bytes, bool for_index,
                           char **memory)
{
    *memory = NULL;
    if (store->scratch == NULL || store->always_on_disk ||
        !sp_scratch_reserve_memory(env, store->scratch, bytes, for_index))
        return true;
    sp_store_resource *resource =
        (bytes < SP_HUGE_PAGE_BYTES ? sp_alloc : sp_alloc_pages)(env, sizeof *resource + bytes);
    if (resource == NULL) {
        sp_scratch_release_memory(store->scratch, bytes);
        return false;
    }
    resource->memory_bytes = bytes;
    add_resource(store, resource);
    *memory = resource->memory;
    return true;
}

static sp_free_space swap_left_over(const sp_env *env, sp_store *store, sp_free_space space)
{
    pthread_mutex_lock(&store->lock);
    sp_free_space *slot = &store->left_over[env->index % SP_SCRATCH_STRIPES_MAX];
    sp_free_space was = *slot;
    *slot = space;
    pthread_mutex_unlock(&store->lock);
    return was;
}

bool sp_store_alloc_space(sp_env *env, sp_store *store, size_t least_bytes, sp_free_space *space)
{
    pthread_mutex_lock(&store->lock);
    if (store->left_over == NULL)
        store->left_over = sp_alloc(env, SP_SCRATCH_STRIPES_MAX * sizeof *store->left_over);
    bool ready = store->left_over != NULL;
    pthread_mutex_unlock(&store->lock);
    if (!ready)
        return false;
    *space = swap_left_over(env, store, (sp_free_space){0});
    if (space->offset + least_bytes <= space->end)
        return true;
    sp_store_resource *resource = sp_alloc(env, sizeof *resource);
    if (resource == NULL ||
        !sp_scratch_alloc_extent(env, store->scratch, store->extents++, &resource->extent)) {
        sp_free(env, resource);
        return false;
    }
    uint64_t offset = (uint64_t)resource->extent.index * SP_EXTENT_BYTES;
    *space = (sp_free_space){resource->extent.file, offset, offset + SP_EXTENT_BYTES};
    add_resource(store, resource);
    return true;
}

void sp_store_return_space(const sp_env *env, sp_store *store, sp_free_space space)
{
    swap_left_over(env, store, space);
}

bool sp_segment_path(sp_env *env, const sp_store *store, unsigned number, sp_path *path)
{
    return store->is_file ? sp_path_printf(env, path, "%s", store->folder)
                          : sp_path_printf(env, path, "%s/%05u.segment", store->folder, number);
}

unsigned sp_segment_number(const char *name)
{
    char *rest;
    unsigned long number = strtoul(name, &rest, 10);
    return rest == name + 5 && strcmp(rest, ".segment") == 0 && number <= UINT16_MAX
               ? (unsigned)number
               : 0;
}
