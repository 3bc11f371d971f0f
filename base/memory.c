/* base/memory.c: an allocator whose charges are an upper bound on resident memory.
 *
 * Small allocations come from malloc. Each large one is a mapping of its own, so freeing it returns
 * it to Linux at once. A header precedes every allocation; in a mapping it sits at the end of an
 * extra first page, so that the data is page-aligned.
 *
 * Only sp_alloc_pages aligns to huge pages. Other mappings then start with small pages, which are
 * all that a small job touches.
 */
#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAPPED_FROM_BYTES = 32 << 10, MALLOC_OVERHEAD_BYTES = 16 };

/* Buffers up to this size may grow while a lock is held, so they never wait. */
enum { SMALL_BYTES = 128 << 10 };

typedef struct header {
    size_t charge_bytes;
    uint32_t malloc_bytes; /* as asked for */
    bool mapped;
} header;

const char sp_empty[SP_PAD] = {0};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool refuse(sp_env *env, size_t bytes)
{
    return sp_fail(env, SPILL_ERR_MEMORY,
                   "out of memory: the budget has no room for %s more; allow more memory",
                   sp_format_size(bytes).text);
}

bool sp_reserve(sp_env *env, size_t bytes)
{
    sp_shared *shared = env->shared;
    if (sp_fault(env, &(sp_call){SP_CALL_ALLOC, -1, bytes}))
        return refuse(env, bytes);

    size_t used = atomic_load(&shared->used_bytes);
    do {
        if (bytes > shared->limit_bytes - used) {
            shared->refused = true;
            return refuse(env, bytes);
        }
    } while (!atomic_compare_exchange_weak(&shared->used_bytes, &used, used + bytes));

    size_t peak = atomic_load(&shared->peak_bytes);
    while (peak < used + bytes &&
           !atomic_compare_exchange_weak(&shared->peak_bytes, &peak, used + bytes)) {
    }
    return true;
}

void sp_release(sp_env *env, size_t bytes)
{
    atomic_fetch_sub(&env->shared->used_bytes, bytes);
}

static void *kernel_refused(sp_env *env, size_t charge_bytes)
{
    sp_release(env, charge_bytes);
    sp_fail_errno(env, ENOMEM, "the system refused %s", sp_format_size(charge_bytes).text);
    return NULL;
}

/* Maps memory so that its second page, where the data will start, has the given alignment. */
static char *map_aligned(size_t bytes, size_t alignment)
{
    size_t page = page_bytes();
    size_t slack = alignment - page;
    char *start =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return start;
    size_t before = -((uintptr_t)start + page) % alignment;
    if (before > 0)
        munmap(start, before);
    if (before < slack)
        munmap(start + before + bytes, slack - before);
    return start + before;
}

/* Makes a new mapping if memory is NULL, and otherwise grows the one that holds it. */
static void *map(sp_env *env, void *memory, size_t bytes, bool huge)
{
    size_t page = page_bytes();
    size_t had = memory == NULL ? 0 : ((header *)memory - 1)->charge_bytes;
    size_t charge = page + sp_round_up(sp_min(bytes, SIZE_MAX / 2) + SP_PAD, page);
    if (charge <= had)
        return memory;
    if (!sp_reserve(env, charge - had))
        return NULL;

    /* A mapping grows by moving onto a new one, since ThreadSanitizer follows mmap but not mremap.
     */
    char *start = map_aligned(charge, huge ? SP_HUGE_PAGE_BYTES : page);
    if (start == MAP_FAILED)
        return kernel_refused(env, charge - had);
    /* A move that fails may have unmapped its target, which another thread may have by now. */
    if (memory != NULL && mremap((char *)memory - page, had, charge, MREMAP_MAYMOVE | MREMAP_FIXED,
                                 start) == MAP_FAILED)
        return kernel_refused(env, charge - had);
    if (charge >= SP_HUGE_PAGE_BYTES)
        madvise(start, charge, MADV_HUGEPAGE);
    header *head = (header *)(start + page) - 1;
    *head = (header){.charge_bytes = charge, .mapped = true};
    return head + 1;
}

void *sp_alloc_pages(sp_env *env, size_t bytes)
{
    return map(env, NULL, bytes, bytes >= SP_HUGE_PAGE_BYTES);
}

void *sp_alloc(sp_env *env, size_t bytes)
{
    if (bytes >= MAPPED_FROM_BYTES)
        return map(env, NULL, bytes, false);
    size_t whole = sizeof(header) + bytes + SP_PAD;
    size_t charge = whole + MALLOC_OVERHEAD_BYTES;
    if (!sp_reserve(env, charge))
        return NULL;
    header *head = calloc(1, whole);
    if (head == NULL)
        return kernel_refused(env, charge);
    *head = (header){.charge_bytes = charge, .malloc_bytes = (uint32_t)bytes};
    return head + 1;
}

void *sp_grow(sp_env *env, void *memory, size_t bytes)
{
    if (memory == NULL)
        return sp_alloc(env, bytes);
    header *head = (header *)memory - 1;
    if (head->mapped)
        return map(env, memory, bytes, false);

    void *grown = sp_alloc(env, bytes);
    if (grown != NULL) {
        memcpy(grown, memory, sp_min(head->malloc_bytes, bytes));
        sp_free(env, memory);
    }
    return grown;
}

void sp_free(sp_env *env, void *memory)
{
    if (memory == NULL)
        return;
    header *head = (header *)memory - 1;
    size_t charge = head->charge_bytes;
    sp_shared *shared = env->shared;

    if (head->mapped) {
        munmap((char *)memory - page_bytes(), charge);
    } else {
        free(head);
        /* malloc keeps freed memory resident although it is no longer charged, so make it return
         * that memory now and then. */
        if (atomic_fetch_add(&shared->untrimmed_bytes, charge) > shared->limit_bytes / 32) {
            atomic_store(&shared->untrimmed_bytes, 0);
            malloc_trim(0);
        }
    }
    sp_release(env, charge);
}

bool sp_has_room(const sp_env *env, size_t bytes)
{
    const sp_shared *shared = env->shared;
    size_t free_bytes = shared->limit_bytes - shared->used_bytes;
    return free_bytes >= shared->headroom_bytes && bytes <= free_bytes - shared->headroom_bytes;
}

static bool enter_headroom(sp_env *env)
{
    if (env->wait_until_oldest == NULL)
        return true;
    env->holds_large_record = true;
    return env->wait_until_oldest(env);
}

bool sp_wait_for_room(sp_env *env, size_t bytes)
{
    return env->holds_large_record || sp_has_room(env, bytes) || enter_headroom(env);
}

bool sp_admit_large(sp_env *env, size_t bytes)
{
    if (bytes > env->sizes.large_bytes)
        return enter_headroom(env);
    return bytes <= SMALL_BYTES || sp_wait_for_room(env, bytes);
}
