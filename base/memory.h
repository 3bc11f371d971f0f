/* base/memory.h: every allocation, charged to the context's budget.
 *
 * Each allocation is followed by SP_PAD readable and writable bytes, so that short strings can be
 * copied and scanned in fixed-width steps. Any thread may free it. An allocation that would exceed
 * the budget fails with SPILL_ERR_MEMORY.
 */
#ifndef SPILL_BASE_MEMORY_H
#define SPILL_BASE_MEMORY_H

#include "base/env.h"

enum { SP_PAD = 64, SP_HUGE_PAGE_BYTES = 2 << 20 };

/* An empty string that is padded, as every string in the engine must be. */
extern const char sp_empty[SP_PAD];

/* These charge and refund the budget for memory that is not allocated here, such as file mappings,
 * stacks and the heaps of other libraries. */
SP_MUST_USE bool sp_reserve(sp_env *env, size_t bytes);
void sp_release(sp_env *env, size_t bytes);

/* Gives a context the region from which its first allocations come, if its budget can spare one.
 * This only makes small jobs faster. Close it when all else has been freed. */
SP_MUST_USE bool sp_region_open(sp_env *env);
void sp_region_close(sp_env *env);

/* Returns zeroed memory. */
SP_MUST_USE void *sp_alloc(sp_env *env, size_t bytes);

/* Returns zeroed, page-aligned memory, as direct I/O needs. From SP_HUGE_PAGE_BYTES up, it starts
 * on a huge page. */
SP_MUST_USE void *sp_alloc_pages(sp_env *env, size_t bytes);

/* Like realloc: keeps the content, does not zero what is added, and accepts NULL. On failure the
 * old memory is still valid. */
SP_MUST_USE void *sp_grow(sp_env *env, void *memory, size_t bytes);

/* Accepts NULL. */
void sp_free(sp_env *env, void *memory);

/* Whether so many more bytes fit without the headroom (see engine/graph/budget.h). */
bool sp_has_room(const sp_env *env, size_t bytes);

/* If they do not, this blocks until the calling task is the oldest (see base/pool.h), which may use
 * the headroom, and sets env->holds_large_record. No lock may be held.
 *
 * What it then takes must be freed by the end of the piece. The stage sees to that for the worker's
 * streams. Anything that outlives them must free the memory itself when env->holds_large_record is
 * set; sp_buffer_clear and sp_arena_reset also free it.
 */
SP_MUST_USE bool sp_wait_for_room(sp_env *env, size_t bytes);

/* Call this before an allocation whose size depends on the data. It is like sp_wait_for_room, but
 * always waits for a size above env->sizes.large_bytes. */
SP_MUST_USE bool sp_admit_large(sp_env *env, size_t bytes);

/* Copies len bytes, but never fewer than SP_PAD, so both source and target must be padded. */
SP_INLINE void sp_copy_padded(char *to, const char *from, size_t len)
{
    /* Load everything before storing anything, since the target may lie in the source's padding. */
    typedef char step __attribute__((vector_size(SP_PAD / 4), aligned(1), may_alias));
    step a = ((const step *)from)[0], b = ((const step *)from)[1];
    step c = ((const step *)from)[2], d = ((const step *)from)[3];
    ((step *)to)[0] = a;
    ((step *)to)[1] = b;
    ((step *)to)[2] = c;
    ((step *)to)[3] = d;
    if (len > SP_PAD)
        memcpy(to + SP_PAD, from + SP_PAD, len - SP_PAD);
}

SP_INLINE uint64_t sp_load64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

SP_INLINE uint32_t sp_load32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* The first len bytes, at most 8, of a padded string, as a little-endian number. */
SP_INLINE uint64_t sp_load_short(const char *from, size_t len)
{
    /* Two shifts, since one of 64 bits is undefined. */
    return sp_load64(from) & ((UINT64_C(1) << 4 * len << 4 * len) - 1);
}

/* Whether the first len bytes of two padded strings are equal. */
SP_INLINE bool sp_equal_padded(const char *a, const char *b, size_t len)
{
    if (len > 16)
        return memcmp(a, b, len) == 0;
    size_t head = sp_min(len, 8);
    return ((sp_load_short(a, head) ^ sp_load_short(b, head)) |
            (sp_load_short(a + 8, len - head) ^ sp_load_short(b + 8, len - head))) == 0;
}

#endif
