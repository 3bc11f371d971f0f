#include "formats/scan.h"

SP_INLINE uint64_t mask_baseline(const char *data)
{
    return sp_scan_mask(data, '\n', '\r');
}

SP_INLINE size_t scan(uint64_t mask_of(const char *), const char *data, size_t *from, size_t end,
                      uint32_t *found, size_t room)
{
    size_t count = 0;
    size_t at = *from;
    for (; at < end && count + SP_SCAN_STEP <= room; at += SP_SCAN_STEP) {
        uint64_t mask = mask_of(data + at);
        if (SP_RARELY(end - at < SP_SCAN_STEP))
            mask &= (1ULL << (end - at)) - 1;
        uint32_t *out = found + count;
        count += (size_t)__builtin_popcountll(mask);
        mask = sp_scan_list_bits(mask, at, out, 4);
        for (out += 4; mask != 0; out += 6)
            mask = sp_scan_list_bits(mask, at, out, 6);
    }
    *from = sp_min(at, end);
    return count;
}

#ifdef SP_WIDE
SP_WIDE SP_INLINE uint64_t mask_wide(const char *data)
{
    return sp_scan_mask_wide(data, '\n', '\r');
}

SP_WIDE static size_t scan_wide(const char *data, size_t *from, size_t end, uint32_t *found,
                                size_t room)
{
    return scan(mask_wide, data, from, end, found, room);
}
#endif

size_t sp_scan_line_ends(const char *data, size_t *from, size_t end, uint32_t *found, size_t room)
{
#ifdef SP_WIDE
    if (sp_scan_is_wide())
        return scan_wide(data, from, end, found, room);
#endif
    return scan(mask_baseline, data, from, end, found, room);
}
