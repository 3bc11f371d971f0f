/* formats/typed/json_items.h: cuts the text of a JSON array or object into its items.
 *
 * It serves the nested value in one field. Unlike formats/rows/json.h it needs no memory, and it
 * does not check what is inside an item. It is safe on any padded text.
 */
#ifndef SPILL_FORMATS_TYPED_JSON_ITEMS_H
#define SPILL_FORMATS_TYPED_JSON_ITEMS_H

#include "base/env.h"

typedef struct sp_json_items {
    const char *at; /* NULL if the text is no array or object, and once the items have ended */
    const char *end;
    bool is_object;
    bool is_closed;   /* they ended well, and nothing follows */
    bool has_escapes; /* some string so far has one */
    size_t count;     /* how many have been given */
} sp_json_items;

sp_json_items sp_json_items_of(spill_str text);

/* Gives the next item as it is written, and in an object its key too. Returns false at the end, and
 * at a fault. */
bool sp_json_items_next(sp_json_items *it, spill_str *key, spill_str *item);

static inline bool sp_json_item_has_escapes(spill_str item)
{
    return *item.ptr == '"' && memchr(item.ptr, '\\', item.len) != NULL;
}

/* Returns the content of a string, a NULL ptr for null, and any other item as it is. room is as
 * large as the item if that has escapes, and is otherwise NULL. */
spill_str sp_json_item_text(spill_str item, char *room);

#endif
