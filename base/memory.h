/* base/memory.h: every allocation, charged to the context's budget.
 *
 * Each allocation is followed by SP_PAD readable and writable bytes, so that short strings
 * can be copied and scanned in fixed-width steps. Any thread may free it.
 */
#ifndef SPILL_BASE_MEMORY_H
#define SPILL_BASE_MEMORY_H

#include "base/env.h"

enum { SP_PAD = 64, SP_HUGE_PAGE_BYTES = 2 << 20 };

/* Padded, like every string that the engine holds. */
extern const char sp_empty[SP_PAD];

/* For memory that comes from elsewhere: mappings, stacks, other libraries. */
SP_MUST_USE bool sp_reserve(sp_env *env, size_t bytes);
void sp_release(sp_env *env, size_t bytes);

/* Zeroed. */
SP_MUST_USE void *sp_alloc(sp_env *env, size_t bytes);

/* Zeroed and page-aligned, as direct I/O needs. If it is large, it is in huge pages from the start.
 */
SP_MUST_USE void *sp_alloc_pages(sp_env *env, size_t bytes);

/* Keeps the content; what is added is not zeroed. Accepts NULL. On failure memory is intact. */
SP_MUST_USE void *sp_grow(sp_env *env, void *memory, size_t bytes);

/* Accepts NULL. */
void sp_free(sp_env *env, void *memory);

/* Comes before an allocation whose size the data decides. The budget has room for one worker's
 * large records only, so past sizes.large_bytes this waits for the task's turn.
 *
 * Such memory must go by the end of the piece. A stage then frees the worker's streams; whatever
 * lasts longer frees it when env->holds_large_record is set, or with sp_buffer_clear or
 * sp_arena_reset. */
SP_MUST_USE bool sp_admit_large(sp_env *env, size_t bytes);

/* Copies at least len bytes, in steps of SP_PAD: both sides must be padded. */
SP_INLINE void sp_copy_padded(char *to, const char *from, size_t len)
{
    /* Read before any is written, since the padding of one may be the other. */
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

SP_INLINE bool sp_equal_padded(const char *a, const char *b, size_t len)
{
    if (len > 16)
        return memcmp(a, b, len) == 0;
    size_t head = sp_min(len, 8);
    return ((sp_load_short(a, head) ^ sp_load_short(b, head)) |
            (sp_load_short(a + 8, len - head) ^ sp_load_short(b + 8, len - head))) == 0;
}

#endif
