/* script/library/text/split.c: String.split, by Java's rules. The parts that it gives are views of
 * the text.
 */
#include "script/library/text/split.h"

#include <inttypes.h>

#include "formats/text/scan.h"
#include "formats/text/utf8.h"
#include "ops/callback/udf.h"
#include "script/library/text/matcher.h"

/* The end of the rows that have the same separator and limit as row `first`. Usually all rows
 * do. */
static size_t end_of_alike(const sp_site *site, size_t first)
{
    const spill_str *patterns = site->args[1]->strings;
    const int64_t *numbers = site->args[2]->longs;
    if (site->node->kids[1]->kind == SP_NODE_CONSTANT &&
        site->node->kids[2]->kind == SP_NODE_CONSTANT)
        return site->rows;
    size_t end = first + 1;
    while (end < site->rows && patterns[end].ptr == patterns[first].ptr &&
           patterns[end].len == patterns[first].len && numbers[end] == numbers[first])
        end++;
    return end;
}

/* Separators of one byte each are found as bits, 64 bytes at a time. */
typedef struct separators {
    char byte;
    const bool *members; /* of a class, in place of byte; the text must then be ASCII */
    bool repeat;
} separators;

SP_INLINE uint64_t separators_at(spill_str text, size_t at, separators these)
{
    size_t left = sp_min(text.len - at, SP_SCAN_STEP);
    uint64_t mask = these.members == NULL ? sp_scan_mask(text.ptr + at, these.byte, these.byte) : 0;
    for (size_t i = 0; these.members != NULL && i < left; i += 8) {
        uint64_t eight = 0;
#pragma GCC unroll 8
        for (size_t j = 0; j < 8; j++)
            eight |= (uint64_t)these.members[text.ptr[at + i + j] & 0x7F] << j;
        mask |= eight << i;
    }
    return mask & UINT64_MAX >> -left % SP_SCAN_STEP;
}

SP_INLINE void split_by_bits(sp_item_buffer *out, size_t row, spill_str text, separators these,
                             bool keeps_empty)
{
    bool was_empty = text.len == 0;
    while (text.len > 0 && !keeps_empty &&
           (these.members != NULL ? these.members[(size_t)text.ptr[text.len - 1]]
                                  : text.ptr[text.len - 1] == these.byte))
        text.len--;
    if (SP_RARELY(text.len == 0 && !was_empty))
        return;
    size_t start = 0;
    for (size_t at = 0; at < text.len; at += SP_SCAN_STEP) {
        for (uint64_t mask = separators_at(text, at, these); mask != 0; mask &= mask - 1) {
            size_t stop = at + (size_t)__builtin_ctzll(mask);
            if (!these.repeat || stop > start || stop == 0)
                out->column.strings[sp_item_buffer_add(out, row)] = sp_substring(text, start, stop);
            start = stop + 1;
        }
    }
    out->column.strings[sp_item_buffer_add(out, row)] = sp_substring(text, start, text.len);
}

/* An iterator over the parts of one text. Set the search's text, and zero the rest. */
typedef struct split_cursor {
    sp_search search;
    size_t start;
    int64_t parts;
} split_cursor;

/* Gives each part in turn, even the empty ones at the end. */
static bool next_part(const sp_site *site, const sp_pattern *pattern, split_cursor *it,
                      int64_t limit, spill_str *part)
{
    spill_str text = it->search.text;
    if (it->start > text.len)
        return false;
    bool found = ++it->parts != limit && sp_search_next(site, pattern, &it->search);
    if (found && it->search.found.end == 0)
        found = sp_search_next(site, pattern, &it->search);
    *part = sp_substring(text, it->start, found ? it->search.found.start : text.len);
    it->start = found ? it->search.found.end : text.len + 1;
    return true;
}

static void split_at_pattern(sp_item_buffer *out, size_t row, size_t end)
{
    const sp_site *site = out->site;
    spill_str source = site->args[1]->strings[row];
    int64_t limit = site->args[2]->longs[row];
    const sp_pattern *pattern = sp_pattern_of(site, source, SP_SEARCH);
    for (; row < end; row++) {
        split_cursor it = {.search = {.text = site->args[0]->strings[row]}};
        size_t held = 0;
        for (spill_str part; next_part(site, pattern, &it, limit, &part);) {
            held++;
            if (part.len == 0 && limit == 0 && it.search.text.len > 0)
                continue;
            for (; held > 0; held--) {
                out->column.strings[sp_item_buffer_add(out, row)] =
                    (spill_str){part.ptr, held > 1 ? 0 : part.len};
                if (out->count == 1)
                    pattern = sp_pattern_of(site, source, SP_SEARCH);
            }
        }
    }
}

/* These work on a copy of the buffer, which their stores cannot alias. */
static void split_at_byte(sp_item_buffer *buffer, size_t row, size_t end, char byte,
                          bool keeps_empty)
{
    sp_item_buffer out = *buffer;
    for (const spill_str *texts = out.site->args[0]->strings; row < end; row++)
        split_by_bits(&out, row, texts[row], (separators){.byte = byte}, keeps_empty);
    *buffer = out;
}

static void split_at_class(sp_item_buffer *buffer, size_t row, size_t end, sp_pattern pattern,
                           bool keeps_empty)
{
    sp_item_buffer out = *buffer;
    for (const spill_str *texts = out.site->args[0]->strings; row < end; row++) {
        if (sp_is_ascii(texts[row])) {
            split_by_bits(&out, row, texts[row], (separators){0, pattern.members, pattern.repeats},
                          keeps_empty);
        } else {
            *buffer = out;
            split_at_pattern(buffer, row, row + 1);
            out = *buffer;
        }
    }
    *buffer = out;
}

static void split(sp_site *site, sp_consumer *consumer)
{
    sp_item_buffer out = sp_item_buffer_open(site, consumer);
    for (size_t row = 0, end; row < site->rows; row = end) {
        end = end_of_alike(site, row);
        const sp_pattern *pattern = sp_pattern_of(site, site->args[1]->strings[row], SP_SEARCH);
        int64_t limit = site->args[2]->longs[row];
        if (pattern->literal.len == 1 && limit <= 0)
            split_at_byte(&out, row, end, *pattern->literal.ptr, limit < 0);
        else if (pattern->is_class && limit <= 0)
            split_at_class(&out, row, end, *pattern, limit < 0);
        else
            split_at_pattern(&out, row, end);
    }
    sp_item_buffer_deliver(out);
}

/* Lines that lie one after another are split all at once, into lists that need no collecting. */
static bool split_together(sp_site *site, char separator, bool keeps_empty)
{
    sp_machine *m = site->m;
    const spill_str *texts = site->args[0]->strings;
    size_t bytes_max = SP_UDF_BATCHES / 2 * m->env->sizes.batch_bytes;
    sp_division it = {texts, site->rows, .span_bytes = sp_scan_span(texts, site->rows)};
    if (it.span_bytes == 0 || it.span_bytes > bytes_max)
        return false;
    it.masks = SP_ARRAY(m, uint64_t, it.span_bytes / SP_SCAN_STEP + 1);
    it.ranks = SP_ARRAY(m, uint32_t, it.span_bytes / SP_SCAN_STEP + 1);
    sp_list *lists = sp_result(site)->lists;
    size_t count = sp_scan_divide(&it, separator, lists);
    if (count * sizeof(spill_str) > bytes_max)
        return false;

    sp_column *parts = sp_columns_new(m, &sp_type_string, count);
    const spill_str *strings = parts->strings;
    sp_scan_fields(&it, count, SP_ARRAY(m, uint32_t, count + SP_SCAN_STEP), parts->strings);
    site->result->items = sp_batch_of(m, &sp_type_string, count, parts);
    for (size_t row = 0; !keeps_empty && it.has_empty_field && row < it.count; row++) {
        sp_list *list = &lists[row];
        while (SP_RARELY(strings[list->first + list->count - 1].len == 0) && texts[row].len > 0 &&
               --list->count > 0) {
        }
    }
    return true;
}

static void split_to_lists(sp_site *site)
{
    if (site->rows > 1 && end_of_alike(site, 0) == site->rows) {
        spill_str literal = sp_pattern_of(site, *site->args[1]->strings, SP_SEARCH)->literal;
        int64_t limit = *site->args[2]->longs;
        if (literal.len == 1 && limit <= 0 && split_together(site, *literal.ptr, limit < 0))
            return;
    }
    sp_collector *collector = sp_collector_start(site);
    split(site, &collector->consumer);
    site->result = sp_collector_finish(collector);
}

/* Gives part `index` of the text. An empty result may also mean that there is no such part. */
SP_INLINE spill_str field_at_byte(spill_str text, char separator, uint64_t index)
{
    size_t start = 0;
    for (size_t at = 0; at < text.len; at += SP_SCAN_STEP) {
        for (uint64_t mask = separators_at(text, at, (separators){.byte = separator}); mask != 0;
             mask &= mask - 1) {
            size_t stop = at + (size_t)__builtin_ctzll(mask);
            if (index-- == 0)
                return sp_substring(text, start, stop);
            start = stop + 1;
        }
    }
    return sp_substring(text, start, index == 0 ? text.len : start);
}

static spill_str field_at_pattern(const sp_site *site, const sp_pattern *pattern, size_t row)
{
    int64_t limit = site->args[2]->longs[row];
    int64_t index = site->args[3]->longs[row];
    split_cursor it = {.search = {.text = site->args[0]->strings[row]}};
    int64_t count = 0;
    for (spill_str part; next_part(site, pattern, &it, limit, &part);) {
        if (part.len > 0 || limit != 0 || it.search.text.len == 0)
            count = it.parts;
        if (index >= 0 && count > index)
            return sp_substring(part, 0, count == index + 1 ? part.len : 0);
    }
    sp_throw(site, "ArrayIndexOutOfBoundsException",
             "index %" PRId64 " is out of bounds: %s splits into %" PRId64 " piece%s", index,
             sp_quote(site->m, it.search.text), count, count == 1 ? "" : "s");
}

static void field(sp_site *site)
{
    spill_str *fields = sp_result(site)->strings;
    const spill_str *texts = site->args[0]->strings;
    const int64_t *indexes = site->args[3]->longs;
    for (size_t row = 0; row < site->rows;) {
        const sp_pattern *pattern = sp_pattern_of(site, site->args[1]->strings[row], SP_SEARCH);
        bool at_byte = pattern->literal.len == 1 && site->args[2]->longs[row] <= 0;
        for (size_t end = end_of_alike(site, row); row < end; row++) {
            if (at_byte)
                fields[row] =
                    field_at_byte(texts[row], *pattern->literal.ptr, (uint64_t)indexes[row]);
            if (!at_byte || fields[row].len == 0)
                fields[row] = field_at_pattern(site, pattern, row);
        }
    }
}

static sp_node *check_separator(sp_compiler *c, sp_node *call)
{
    sp_pattern_check(c, call->kids[1]);
    return call;
}

/* A Char is no pattern, and so is quoted. */
static sp_node *split_at_char(sp_compiler *c, sp_node *call)
{
    const sp_node *separator = call->kids[1];
    if (separator->kind != SP_NODE_CONSTANT)
        return sp_expand(c, "a.split(Regex.quote(b.toString))", call->kids[0], call->kids[1]);
    int64_t character = separator->constant.as.i64;
    char *text = sp_new(c, 1 + SP_CHAR_BYTES_MAX);
    size_t len =
        character < 0x80 && character > 0 && strchr(".$|()[{^?*+\\", (int)character) != NULL;
    text[0] = '\\';
    len += sp_utf8_put(text + len, character);
    return sp_expand(c, "a.split(b)", call->kids[0], sp_string(c, (spill_str){text, len}));
}

sp_node *sp_stop_at_field(sp_compiler *c, sp_node *call)
{
    const sp_node *list = sp_value_of(call->kids[0]);
    if (list->kind != SP_NODE_CALL || list->method->producer != split)
        return call;
    sp_node *parts[] = {list->kids[0], list->kids[1], list->kids[2], call->kids[1]};
    static const sp_method method = {"String", "$field", "", .kernel = field};
    sp_node *node = sp_node_new(c, SP_NODE_CALL, &sp_ty_string);
    node->method = &method;
    for (size_t i = 0; i < SP_LENGTH(parts); i++)
        sp_node_add(c, node, parts[i]);
    return sp_with_value(c, call->kids[0], sp_retyped(c, node, call->type));
}

static const sp_method methods[] = {
    {"String", "split", "(regex: String, limit: Int = 0): Array[String]", .kernel = split_to_lists,
     .producer = split, .rewrite = check_separator},
    {"String", "split", "(separator: Char): Array[String]", .rewrite = split_at_char},
    {"String", "split", "(separators: Array[Char]): Array[String]",
     .body = "this.split(separators.map(c => Regex.quote(c.toString)).mkString(\"|\"))"},
    {"String", "linesIterator", ": Iterator[String]",
     .body =
         "val all = this.split(\"\\r\\n|\\r|\\n\", -1); if (all.last.isEmpty) all.init else all"},
};

SP_TABLE(sp_split_table, "Strings", methods);
