/* base/memory.c: an allocator whose charges are an upper bound on resident memory.
 *
 * Small allocations come from malloc. Each large one is a mapping of its own, so freeing it returns
 * it to Linux at once. A header precedes every allocation; in a mapping it sits at the end of an
 * extra first page, so that the data is page-aligned.
 *
 * A small job's time goes on page faults, and a huge page costs about as much as 30 small ones. So
 * a context's first allocations are cut one after another from a region of huge pages, which is
 * charged whole. Only a few large ones are ever reused. For the same reason a large mapping starts
 * with a few small pages, in case they are all that is touched, and goes on in huge ones.
 */
#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAPPED_FROM_BYTES = 32 << 10, MALLOC_OVERHEAD_BYTES = 16 };

enum { REGION_BYTES_MAX = 8 << 20, SMALL_PAGES_BYTES = 64 << 10, CACHE_LINE_BYTES = 64 };

/* Buffers up to this size may grow while a lock is held, so they never wait. */
enum { SMALL_BYTES = 128 << 10 };

typedef enum origin { FROM_MALLOC, FROM_REGION, FROM_MAPPING } origin;

typedef struct header {
    size_t charge_bytes;
    uint32_t asked_bytes; /* not of a mapping */
    origin origin;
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

/* Maps memory. If it is large enough for huge pages, the first starts at this offset. */
static char *map_aligned(size_t bytes, size_t huge_offset)
{
    size_t slack = bytes >= SP_HUGE_PAGE_BYTES ? SP_HUGE_PAGE_BYTES - page_bytes() : 0;
    char *start =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || slack == 0)
        return start;
    size_t before = -((uintptr_t)start + huge_offset) % SP_HUGE_PAGE_BYTES;
    if (before > 0)
        munmap(start, before);
    if (before < slack)
        munmap(start + before + bytes, slack - before);
    return start + before;
}

/* Makes a new mapping if memory is NULL, and otherwise grows the one that holds it. */
static void *map(sp_env *env, void *memory, size_t bytes, size_t small_pages_bytes)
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
    char *start = map_aligned(charge, page + small_pages_bytes);
    if (start == MAP_FAILED)
        return kernel_refused(env, charge - had);
    /* A move that fails may have unmapped its target, which another thread may have by now. */
    if (memory != NULL && mremap((char *)memory - page, had, charge, MREMAP_MAYMOVE | MREMAP_FIXED,
                                 start) == MAP_FAILED)
        return kernel_refused(env, charge - had);
    if (charge >= SP_HUGE_PAGE_BYTES)
        madvise(start, charge, MADV_HUGEPAGE);
    header *head = (header *)(start + page) - 1;
    *head = (header){.charge_bytes = charge, .origin = FROM_MAPPING};
    return head + 1;
}

void *sp_alloc_pages(sp_env *env, size_t bytes)
{
    return map(env, NULL, bytes, 0);
}

bool sp_region_open(sp_env *env)
{
    sp_shared *shared = env->shared;
    size_t pages = sp_min(shared->limit_bytes / 32, REGION_BYTES_MAX) / SP_HUGE_PAGE_BYTES;
#ifdef SP_SANITIZED
    /* A sanitizer could not tell the allocations in it apart. */
    pages = 0;
#endif
    if (pages == 0)
        return true;
    shared->region = sp_alloc_pages(env, pages * SP_HUGE_PAGE_BYTES);
    shared->region_left_bytes = shared->region != NULL ? pages * SP_HUGE_PAGE_BYTES : 0;
    return shared->region != NULL;
}

void sp_region_close(sp_env *env)
{
    env->shared->region_left_bytes = 0;
    sp_free(env, env->shared->region);
}

/* Returns NULL if there is no room. The data after the header starts on a cache line, and threads
 * share none. */
static header *cut_from_region(sp_shared *shared, size_t whole_bytes)
{
    size_t bytes = sp_round_up(whole_bytes + CACHE_LINE_BYTES, CACHE_LINE_BYTES);
    size_t left = atomic_load(&shared->region_left_bytes);
    do {
        if (bytes > left)
            return NULL;
    } while (!atomic_compare_exchange_weak(&shared->region_left_bytes, &left, left - bytes));
    return (header *)(shared->region + left - bytes + CACHE_LINE_BYTES) - 1;
}

static void keep_spare(sp_shared *shared, header *head)
{
    for (size_t i = 0; i < SP_LENGTH(shared->region_spares); i++) {
        if (atomic_compare_exchange_strong(&shared->region_spares[i], &(void *){NULL}, head))
            return;
    }
}

/* Returns zeroed memory, or NULL if no spare is of about this size. */
static header *take_spare(sp_shared *shared, size_t bytes)
{
    for (size_t i = 0; i < SP_LENGTH(shared->region_spares); i++) {
        header *head = atomic_exchange(&shared->region_spares[i], NULL);
        if (head != NULL && head->asked_bytes >= bytes && head->asked_bytes / 2 <= bytes)
            return memset(head, 0, sizeof *head + bytes + SP_PAD);
        if (head != NULL)
            keep_spare(shared, head);
    }
    return NULL;
}

static header *take_from_region(sp_shared *shared, size_t bytes)
{
    if (bytes >= SP_HUGE_PAGE_BYTES || shared->region_left_bytes < bytes)
        return NULL;
    header *head = bytes >= MAPPED_FROM_BYTES ? take_spare(shared, bytes) : NULL;
    return head != NULL ? head : cut_from_region(shared, sizeof(header) + bytes + SP_PAD);
}

void *sp_alloc(sp_env *env, size_t bytes)
{
    size_t whole = sizeof(header) + bytes + SP_PAD;
    header *head = take_from_region(env->shared, bytes);
    if (head == NULL && bytes >= MAPPED_FROM_BYTES)
        return map(env, NULL, bytes, SMALL_PAGES_BYTES);
    /* What is in the region is charged again, so that a leak shows, and so that what fits in the
     * budget does not depend on which thread came first. */
    size_t charge = whole + MALLOC_OVERHEAD_BYTES;
    if (!sp_reserve(env, charge))
        return NULL;
    origin from = head != NULL ? FROM_REGION : FROM_MALLOC;
    if (from == FROM_MALLOC && (head = calloc(1, whole)) == NULL)
        return kernel_refused(env, charge);
    *head = (header){charge, (uint32_t)bytes, from};
    return head + 1;
}

void *sp_grow(sp_env *env, void *memory, size_t bytes)
{
    if (memory == NULL)
        return sp_alloc(env, bytes);
    header *head = (header *)memory - 1;
    if (head->origin == FROM_MAPPING)
        return map(env, memory, bytes, SMALL_PAGES_BYTES);

    void *grown = sp_alloc(env, bytes);
    if (grown != NULL) {
        memcpy(grown, memory, sp_min(head->asked_bytes, bytes));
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

    if (head->origin == FROM_MAPPING) {
        munmap((char *)memory - page_bytes(), charge);
    } else if (head->origin == FROM_MALLOC) {
        free(head);
        /* malloc keeps freed memory resident although it is no longer charged, so make it return
         * that memory now and then. */
        if (atomic_fetch_add(&shared->untrimmed_bytes, charge) > shared->limit_bytes / 32) {
            atomic_store(&shared->untrimmed_bytes, 0);
            malloc_trim(0);
        }
    } else if (head->asked_bytes >= MAPPED_FROM_BYTES) {
        keep_spare(shared, head);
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
