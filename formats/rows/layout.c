#include "formats/rows/layout.h"

#include <utf8proc.h>

#include "base/hash.h"
#include "formats/rows/csv.h"
#include "formats/text/utf8.h"

int64_t sp_layout_id(const sp_dialect *dialect, spill_str header)
{
    uint64_t hash = header.len > 0 ? sp_checksum(header.ptr, header.len, 0) | 1 : 0;
    return (int64_t)(hash << 16 | (uint64_t)dialect->spaced << 13 |
                     (uint64_t)dialect->quotes << 11 | (uint64_t)dialect->format << 8 |
                     (unsigned char)dialect->separator);
}

sp_dialect sp_layout_dialect(int64_t id)
{
    return (sp_dialect){(spill_format)(id >> 8 & 7), (char)(id & 0xFF),
                        (spill_quotes)(id >> 11 & 3), (id >> 13 & 1) != 0, 0};
}

static bool is_alike(spill_str a, spill_str b)
{
    size_t i = 0;
    size_t j = 0;
    while (i < a.len && j < b.len) {
        if (utf8proc_tolower(sp_utf8_next(a, &i)) != utf8proc_tolower(sp_utf8_next(b, &j)))
            return false;
    }
    return i == a.len && j == b.len;
}

size_t sp_header_find(const spill_header *header, spill_str name)
{
    const spill_str *names = header->names;
    size_t count = names != NULL ? header->width : 0;
    for (size_t i = count; i-- > 0;) {
        if (names[i].len == name.len && memcmp(names[i].ptr, name.ptr, name.len) == 0)
            return i;
    }
    for (size_t i = count; i-- > 0;) {
        if (is_alike(sp_trim(names[i]), sp_trim(name)))
            return i;
    }
    return SIZE_MAX;
}

spill_header sp_header_for(spill_header own, spill_format wanted, bool is_tsv)
{
    if (wanted == SPILL_FORMAT_JSON_LINES)
        own.format = wanted;
    else if (wanted == SPILL_FORMAT_TSV)
        own.separator = '\t';
    else if (wanted == SPILL_FORMAT_CSV && is_tsv)
        own.separator = ',';
    return own;
}

char *sp_header_put(char *at, const spill_header *header, char separator)
{
    if (separator == header->separator)
        return mempcpy(at, header->text.ptr, header->text.len);
    for (size_t i = 0; i < header->width; i++) {
        *at = separator;
        at = sp_csv_put(at + (i > 0), header->names[i], separator);
    }
    return at;
}
