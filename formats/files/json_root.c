#include "formats/files/json_root.h"

#include "formats/text/utf8.h"

static const char no_array[] = "a JSON object in it has no such array";

/* Returns whether the byte is within a string, counting the closing quote but not the opening one.
 */
static bool follow_quotes(sp_json_root *it, char byte)
{
    bool within = it->quoted;
    it->quoted ^= byte == '"' && !it->escaped;
    it->escaped = within && !it->escaped && byte == '\\';
    return within;
}

/* Keeps the elements from `at` on. Returns where the array closes, or else end. */
static char *pass_elements(sp_json_root *it, char *at, const char *end)
{
    sp_json_root now = *it;
    for (; at < end; at++) {
        if (follow_quotes(&now, *at))
            continue;
        bool is_between = now.depth == now.entered + 1;
        bool closes = (*at | 0x20) == '}';
        if (is_between && closes)
            break;
        now.depth += (size_t)((*at | 0x20) == '{') - (size_t)closes;
        if (is_between && *at == ',')
            *at = ' ';
    }
    now.in_array = at == end;
    *it = now;
    return at;
}

static void match_key(sp_json_root *it, char byte)
{
    if (it->quoted && it->matched != SIZE_MAX)
        it->matched = byte != '\0' && it->path[it->matched] == byte ? it->matched + 1 : SIZE_MAX;
}

static void open_bracket(sp_json_root *it, char bracket)
{
    bool is_wanted = it->has_colon && it->matched != SIZE_MAX;
    if (it->depth == 0)
        it->key_starts[it->entered++] = 0;
    else if (is_wanted && bracket == '{' && it->path[it->matched] == '.')
        it->key_starts[it->entered++] = it->matched + 1;
    else if (is_wanted && bracket == '[' && it->path[it->matched] == '\0')
        it->in_array = it->found = true;
    it->depth++;
}

static const char *pass_other(sp_json_root *it, char byte)
{
    if (follow_quotes(it, byte)) {
        match_key(it, byte);
        return NULL;
    }
    if ((unsigned char)byte <= ' ' || (it->depth == 0 && strchr(SP_BYTE_ORDER_MARK, byte) != NULL))
        return NULL;
    if (it->depth == 0 && byte != '{')
        return "it holds something other than JSON objects";
    if (byte == '{' || byte == '[') {
        open_bracket(it, byte);
    } else if (byte == '}' || byte == ']') {
        it->entered -= it->entered == it->depth;
        if (--it->depth == 0 && !it->found)
            return no_array;
        it->found &= it->depth > 0;
    }
    it->has_colon = byte == ':';
    if (!it->has_colon)
        it->matched =
            byte == '"' && it->entered == it->depth ? it->key_starts[it->entered - 1] : SIZE_MAX;
    return NULL;
}

const char *sp_json_root_pick(sp_json_root *root, char *text, size_t bytes)
{
    if (bytes == 0 && root->depth > 0)
        return "it ends before its JSON object is closed";
    for (char *at = text, *end = text + bytes; at < end; at++) {
        if (root->in_array && (at = pass_elements(root, at, end)) == end)
            break;
        const char *fault = pass_other(root, *at);
        if (fault != NULL)
            return fault;
        if (*at != '\n' && *at != '\r')
            *at = ' ';
    }
    return NULL;
}
