#include "formats/typed/json_items.h"

#include "formats/text/compare.h"
#include "formats/text/escape.h"
#include "formats/text/masks.h"
#include "formats/text/utf8.h"

SP_INLINE bool take_mark(sp_json_items *it, char mark)
{
    while (it->at < it->end && sp_json_is_space(*it->at))
        it->at++;
    bool found = it->at < it->end && *it->at == mark;
    it->at += found;
    return found;
}

sp_json_items sp_json_items_of(spill_str text)
{
    text = sp_trim(text);
    if (text.len == 0 || (*text.ptr != '[' && *text.ptr != '{'))
        return (sp_json_items){0};
    return (sp_json_items){text.ptr + 1, text.ptr + text.len, .is_object = *text.ptr == '{'};
}

/* Moves from just after a string's opening quote to just after its closing one. */
SP_INLINE bool skip_string(sp_json_items *it)
{
    while (it->at < it->end && *it->at != '"') {
        if (SP_RARELY(*it->at == '\\')) {
            it->at += it->at[1] == 'u' ? 6 : 2;
            it->has_escapes = true;
        } else {
            it->at += sp_scan_first_bit(sp_scan_mask(it->at, '"', '\\') | UINT64_C(1) << 63);
        }
    }
    return it->at++ < it->end;
}

SP_INLINE bool take_string(sp_json_items *it, spill_str *item)
{
    if (!take_mark(it, '"'))
        return false;
    const char *start = it->at - 1;
    bool is_closed = skip_string(it);
    *item = (spill_str){start, (size_t)(it->at - start)};
    return is_closed;
}

SP_INLINE bool take_item(sp_json_items *it, spill_str *item)
{
    if (take_string(it, item) || it->at > it->end)
        return it->at <= it->end;
    const char *start = it->at;
    for (size_t depth = 0; it->at < it->end;) {
        char byte = *it->at;
        bool closes = byte == ']' || byte == '}';
        if (depth == 0 && (byte == ',' || closes))
            break;
        depth += (size_t)(byte == '[' || byte == '{') - closes;
        it->at++;
        if (byte == '"' && !skip_string(it))
            return false;
    }
    *item = (spill_str){start, (size_t)(it->at - start)};
    while (item->len > 0 && sp_json_is_space(start[item->len - 1]))
        item->len--;
    return item->len > 0;
}

bool sp_json_items_next(sp_json_items *it, spill_str *key, spill_str *item)
{
    if (it->at == NULL)
        return false;
    if (take_mark(it, it->is_object ? '}' : ']'))
        it->is_closed = it->at == it->end;
    else if ((it->count++ == 0 || take_mark(it, ',')) &&
             (!it->is_object || (take_string(it, key) && take_mark(it, ':'))) &&
             take_item(it, item))
        return true;
    it->at = NULL;
    return false;
}

spill_str sp_json_item_text(spill_str item, char *room)
{
    if (*item.ptr != '"')
        return sp_same_text(item, sp_str("null")) ? (spill_str){0} : item;
    item = sp_substring(item, 1, item.len - 1);
    return room != NULL ? sp_json_unescape(item, room) : item;
}
