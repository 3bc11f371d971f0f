#include "formats/rows/names.h"

#include <stdio.h>
#include <utf8proc.h>

#include "base/hash.h"
#include "formats/text/compare.h"
#include "formats/text/spelling.h"
#include "formats/text/utf8.h"

enum { SHOWN_BYTES = 150 };

/* Names that are alike have one hash, so a search meets them all. Equal names share one slot. */
typedef struct sp_name_slot {
    uint32_t number : 31; /* the column's, from 1; 0 in a free slot */
    uint32_t is_repeated : 1;
} sp_name_slot;

/* The columns that a search has found so far. */
typedef struct name_matches {
    size_t exact;
    size_t alike;
} name_matches;

bool sp_names_are_alike(spill_str a, spill_str b)
{
    a = sp_trim(a);
    b = sp_trim(b);
    size_t i = 0;
    size_t j = 0;
    while (i < a.len && j < b.len) {
        if (utf8proc_tolower(sp_utf8_next(a, &i)) != utf8proc_tolower(sp_utf8_next(b, &j)))
            return false;
    }
    return i == a.len && j == b.len;
}

static void compare(name_matches *it, spill_str wanted, spill_str name, size_t column)
{
    size_t *found = sp_same_text(wanted, name)         ? &it->exact
                    : sp_names_are_alike(wanted, name) ? &it->alike
                                                       : NULL;
    if (found != NULL)
        *found = *found == SP_NO_COLUMN ? column : SP_REPEATED_COLUMN;
}

static size_t best_of(name_matches it)
{
    return it.exact != SP_NO_COLUMN ? it.exact : it.alike;
}

size_t sp_header_find(const spill_header *header, spill_str name)
{
    name_matches found = {SP_NO_COLUMN, SP_NO_COLUMN};
    for (size_t i = 0; header->names != NULL && i < header->width; i++)
        compare(&found, name, header->names[i], i);
    return best_of(found);
}

bool sp_name_index_open(sp_env *env, sp_arena *arena, sp_name_index *index, const spill_str *names,
                        size_t count)
{
    size_t slot_count = 2 * count + 1;
    *index = (sp_name_index){names, sp_arena_alloc(env, arena, slot_count * sizeof(sp_name_slot)),
                             slot_count};
    return index->slots != NULL;
}

static size_t first_slot(const sp_name_index *index, spill_str name)
{
    uint64_t hash = 0;
    name = sp_trim(name);
    for (size_t at = 0; at < name.len;)
        hash = sp_mix_words(hash, (uint64_t)utf8proc_tolower(sp_utf8_next(name, &at)));
    return hash % index->slot_count;
}

void sp_name_index_add(sp_name_index *index, size_t column)
{
    spill_str name = index->names[column];
    size_t at = first_slot(index, name);
    sp_name_slot *slots = index->slots;
    while (slots[at].number != 0 && !sp_same_text(index->names[slots[at].number - 1], name))
        at = (at + 1) % index->slot_count;
    slots[at] = (sp_name_slot){(column + 1) & INT32_MAX, slots[at].number != 0};
}

size_t sp_name_index_find(const sp_name_index *index, spill_str name)
{
    name_matches found = {SP_NO_COLUMN, SP_NO_COLUMN};
    if (index->slots == NULL)
        return SP_NO_COLUMN;
    for (size_t at = first_slot(index, name);
         index->slots[at].number != 0 && found.exact == SP_NO_COLUMN;
         at = (at + 1) % index->slot_count) {
        size_t column = index->slots[at].number - 1U;
        compare(&found, name, index->names[column],
                index->slots[at].is_repeated ? SP_REPEATED_COLUMN : column);
    }
    return best_of(found);
}

void sp_header_explain(const spill_header *header, spill_str name, char *text, size_t text_bytes)
{
    sp_nearest nearest = {.typed = name};
    for (size_t i = 0; i < header->width; i++)
        sp_nearest_offer(&nearest, sp_trim(header->names[i]));
    bool is_repeated = sp_header_find(header, name) == SP_REPEATED_COLUMN;
    snprintf(text, text_bytes, "there is %s column \"%.*s\" in the header \"%.*s\"%s",
             is_repeated ? "more than one" : "no", (int)sp_min(name.len, SHOWN_BYTES), name.ptr,
             (int)sp_min(header->text.len, SHOWN_BYTES), header->text.ptr,
             is_repeated                ? "; choose one by its number"
             : nearest.best.ptr != NULL ? sp_did_you_mean(&nearest).text
                                        : "; if that line is a title, pass over it with --skip (in "
                                          "a script, skip=)");
}
