/* formats/text/scan.c: all the masks are made first, and then their bits are turned into offsets.
 * By then the average number of bits in a mask is known, so a little more than that many offsets
 * can be written for every mask, with no branch that depends on the data. */
#include "formats/text/scan.h"

#include <string.h>

sp_simd sp_simd_max = SP_SIMD_512;

enum { BITS_AT_ONCE = 4, LINE_MASKS_MAX = 512 };

/* gcc turns a loop into vector instructions only if it knows the number of turns. */
enum { FIELDS_AT_ONCE = 16 };

SP_INLINE void list_masks(sp_simd width, const uint64_t *masks, size_t mask_count, size_t bits,
                          size_t base, uint32_t *found)
{
    if (width == SP_SIMD_512) {
        const bool is_sparse = sp_is_sparse(bits, mask_count * SP_SCAN_STEP);
        for (size_t i = 0; i < mask_count; i++)
            found += sp_list_mask(width, masks[i], base + i * SP_SCAN_STEP, found, is_sparse);
        return;
    }
    size_t usual = sp_min((bits + bits / 4) / mask_count + 1, SP_SCAN_STEP);
    for (size_t i = 0; i < mask_count; i++, base += SP_SCAN_STEP) {
        uint64_t mask = masks[i];
        uint32_t *next = found + __builtin_popcountll(mask);
        for (const uint32_t *end = found + usual; found < end; found += BITS_AT_ONCE)
            mask = sp_scan_list_bits(mask, base, found, BITS_AT_ONCE);
        for (; SP_RARELY(mask != 0); found += BITS_AT_ONCE)
            mask = sp_scan_list_bits(mask, base, found, BITS_AT_ONCE);
        found = next;
    }
}

SP_INLINE size_t line_ends(sp_simd width, const char *data, size_t *from, size_t end,
                           uint32_t *found, size_t room)
{
    size_t count = 0;
    size_t at = *from;
    while (at < end && count + SP_SCAN_STEP <= room) {
        uint64_t masks[LINE_MASKS_MAX];
        size_t mask_count = 0;
        size_t first = count;
        size_t base = at;
        do {
            uint64_t mask = sp_mask_of(width, data + at, '\n', '\r');
            if (SP_RARELY(end - at < SP_SCAN_STEP))
                mask &= (1ULL << (end - at)) - 1;
            masks[mask_count++] = mask;
            count += (size_t)__builtin_popcountll(mask);
            at += SP_SCAN_STEP;
        } while (at < end && count + SP_SCAN_STEP <= room && mask_count < LINE_MASKS_MAX);
        list_masks(width, masks, mask_count, count - first, base, found + first);
    }
    *from = sp_min(at, end);
    return count;
}

SP_SCANNER(size_t, sp_scan_line_ends, line_ends,
           (const char *data, size_t *from, size_t end, uint32_t *found, size_t room), data, from,
           end, found, room)

SP_INLINE size_t between(sp_simd width, const char *text, size_t start,
                         const uint32_t *restrict ends, size_t count, spill_str *restrict fields)
{
    (void)width;
    if (count == 0)
        return start;
    *fields = (spill_str){text + start, *ends - start};
    size_t i = 1;
    for (; i + FIELDS_AT_ONCE <= count; i += FIELDS_AT_ONCE) {
        for (size_t j = 0; j < FIELDS_AT_ONCE; j++) {
            uint32_t first = ends[i + j - 1] + 1;
            fields[i + j] = (spill_str){text + first, ends[i + j] - first};
        }
    }
    for (; i < count; i++)
        fields[i] = (spill_str){text + ends[i - 1] + 1, ends[i] - ends[i - 1] - 1};
    return ends[count - 1] + (size_t)1;
}

SP_SCANNER(size_t, sp_scan_between, between,
           (const char *text, size_t start, const uint32_t *ends, size_t count, spill_str *fields),
           text, start, ends, count, fields)

SP_INLINE size_t span(sp_simd width, const spill_str *texts, size_t count)
{
    (void)width;
    /* Two texts at once. Only the lanes of their pointers mean anything. */
    typedef uint64_t pair __attribute__((vector_size(2 * sizeof *texts), aligned(1), may_alias));
    pair both = {0};
    size_t i = 1;
#pragma GCC unroll 2
    for (; i + 2 <= count; i += 2)
        both |= *(const pair *)&texts[i] - *(const pair *)&texts[i - 1] -
                *(const pair *)&texts[i - 1].len - 1;
    size_t gaps = both[0] | both[2];
    if (i < count)
        gaps |= (uintptr_t)texts[i].ptr - (uintptr_t)texts[i - 1].ptr - texts[i - 1].len - 1;
    return gaps < SP_PAD
               ? (uintptr_t)texts[count - 1].ptr - (uintptr_t)texts->ptr + texts[count - 1].len + 1
               : 0;
}

SP_SCANNER(size_t, sp_scan_span, span, (const spill_str *texts, size_t count), texts, count)

SP_INLINE uint32_t bits_before(const sp_division *it, size_t offset)
{
    size_t step = offset / SP_SCAN_STEP;
    uint64_t below = (1ULL << offset % SP_SCAN_STEP) - 1;
    return it->ranks[step] + (uint32_t)__builtin_popcountll(it->masks[step] & below);
}

SP_INLINE void fill_lists(sp_division it, bool has_gaps, sp_list *lists)
{
    const char *first = it.texts->ptr;
    uint32_t next = 0;
    for (const spill_str *text = it.texts; text < it.texts + it.count; text++) {
        size_t start = (size_t)(text->ptr - first);
        uint32_t own = has_gaps ? bits_before(&it, start) : next;
        next = bits_before(&it, start + text->len) + 1;
        *lists++ = (sp_list){own, next - own, NULL};
    }
}

SP_INLINE size_t divide(sp_simd width, sp_division *division, char separator, sp_list *lists)
{
    const sp_division it = *division;
    const char *first = it.texts->ptr;
    size_t steps = sp_div_up(it.span_bytes, SP_SCAN_STEP);
    for (size_t i = 0; i < steps; i++)
        it.masks[i] = sp_mask_of(width, first + i * SP_SCAN_STEP, separator, separator);
    it.masks[steps - 1] &= UINT64_MAX >> -it.span_bytes % SP_SCAN_STEP;

    /* A field also ends at the end of each text, and at the byte before the next text. So a gap of
     * more than one byte becomes a field of its own. */
    bool has_gaps = false;
    for (size_t i = 0, end = SIZE_MAX; i < it.count; i++) {
        size_t before = (size_t)(it.texts[i].ptr - first) - 1;
        if (SP_RARELY(before != end)) {
            it.masks[before / SP_SCAN_STEP] |= 1ULL << before % SP_SCAN_STEP;
            has_gaps = true;
        }
        end = before + 1 + it.texts[i].len;
        it.masks[end / SP_SCAN_STEP] |= 1ULL << end % SP_SCAN_STEP;
    }

    uint32_t fields = 0;
    uint64_t empty = 0, before = 1;
    for (size_t i = 0; i < steps; before = it.masks[i++] >> 63) {
        it.ranks[i] = fields;
        fields += (uint32_t)__builtin_popcountll(it.masks[i]);
        empty |= it.masks[i] & (it.masks[i] << 1 | before);
    }
    division->has_empty_field = empty != 0;
    if (has_gaps)
        fill_lists(it, true, lists);
    else
        fill_lists(it, false, lists);
    return fields;
}

SP_SCANNER(size_t, sp_scan_divide, divide, (sp_division * division, char separator, sp_list *lists),
           division, separator, lists)

SP_INLINE size_t list_fields(sp_simd width, const sp_division *it, size_t count, uint32_t *ends,
                             spill_str *fields)
{
    list_masks(width, it->masks, sp_div_up(it->span_bytes, SP_SCAN_STEP), count, 0, ends);
    return between(width, it->texts->ptr, 0, ends, count, fields);
}

SP_SCANNER(size_t, sp_scan_fields, list_fields,
           (const sp_division *division, size_t count, uint32_t *ends, spill_str *fields), division,
           count, ends, fields)

SP_INLINE size_t count_lines(sp_simd width, spill_str text, bool *after_cr)
{
    size_t count = 0;
    uint64_t carry = *after_cr;
    for (size_t at = 0; at < text.len; at += SP_SCAN_STEP) {
        uint64_t crs = sp_mask_of(width, text.ptr + at, '\r', '\r');
        uint64_t ends = crs | (sp_mask_of(width, text.ptr + at, '\n', '\n') & ~(crs << 1 | carry));
        if (SP_RARELY(text.len - at < SP_SCAN_STEP))
            ends &= (1ULL << (text.len - at)) - 1;
        count += (size_t)__builtin_popcountll(ends);
        carry = crs >> 63;
    }
    if (text.len > 0)
        *after_cr = text.ptr[text.len - 1] == '\r';
    return count;
}

SP_SCANNER(size_t, sp_scan_count_lines, count_lines, (spill_str text, bool *after_cr), text,
           after_cr)
