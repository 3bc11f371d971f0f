/* script/library/text/strings.c: Strings are bytes, and positions in them count code points. */
#include "script/library/text/strings.h"

#include <inttypes.h>

#include "formats/text/digits.h"
#include "formats/text/notation.h"
#include "formats/text/number.h"
#include "formats/text/search.h"
#include "formats/text/utf8.h"
#include "script/library/text/positions.h"

static int64_t length_of(const sp_site *site, spill_str text)
{
    return (int64_t)sp_position_at(site, text, text.len);
}

/* The offset of a position, which is first brought within the text. */
static size_t offset_of(const sp_site *site, spill_str text, int64_t position)
{
    return position <= 0 ? 0 : sp_min(sp_offset_at(site, text, (size_t)position), text.len);
}

static spill_str sliced(const sp_site *site, spill_str text, int64_t from, int64_t until)
{
    from = from > 0 ? from : 0;
    text = sp_substring(text, offset_of(site, text, from), text.len);
    return sp_substring(text, 0, until > from ? offset_of(site, text, until - from) : 0);
}

static spill_str sliced_bytes(spill_str text, int64_t from, int64_t until)
{
    size_t start = from > 0 ? sp_min((size_t)from, text.len) : 0;
    return sp_substring(text, start, until > 0 ? sp_clamp((size_t)until, start, text.len) : start);
}

/* The offset at which a text's last `count` characters start. */
static size_t offset_from_end(const sp_site *site, spill_str text, int64_t count)
{
    if (count >= SP_INDEXED_BYTES_MIN)
        return offset_of(site, text, length_of(site, text) - count);
    size_t at = text.len, ascii_at = at - sp_min(at, count > 0 ? (size_t)count : 0);
    if (sp_is_ascii(sp_substring(text, ascii_at, at)))
        return ascii_at;
    for (; count > 0 && at > 0; count--) {
        size_t start = at - 1;
        while (start > 0 && at - start < SP_CHAR_BYTES_MAX && (text.ptr[start] & 0xC0) == 0x80)
            start--;
        /* Unless those bytes are one valid character, the last is one by itself. */
        size_t end = start;
        sp_utf8_next(text, &end);
        at = end == at ? start : at - 1;
    }
    return at;
}

static _Noreturn void outside(const sp_site *site, spill_str text, int64_t position)
{
    sp_throw(site, "StringIndexOutOfBoundsException",
             "index %" PRId64 " is out of bounds for %s, of length %" PRId64, position,
             sp_quote(site->m, text), length_of(site, text));
}

static spill_str substring_of(const sp_site *site, spill_str text, int64_t from, int64_t until)
{
    size_t end = until >= 0 ? sp_offset_at(site, text, (size_t)until) : SIZE_MAX;
    if (end == SIZE_MAX || from < 0 || from > until)
        outside(site, text, end == SIZE_MAX ? until : from);
    bool is_bytewise = end == (size_t)until;
    return sp_substring(text, is_bytewise ? (size_t)from : offset_of(site, text, from), end);
}

static int64_t char_of(const sp_site *site, spill_str text, int64_t position)
{
    size_t at = offset_of(site, text, position);
    if (position < 0 || at == text.len)
        outside(site, text, position);
    return sp_utf8_next(text, &at);
}

static int64_t first_index(const sp_site *site, spill_str text, spill_str part, int64_t from)
{
    size_t found = sp_find_bytes(text, offset_of(site, text, from), part);
    return found == SIZE_MAX ? -1 : length_of(site, sp_substring(text, 0, found));
}

static int64_t last_index(const sp_site *site, spill_str text, spill_str part)
{
    for (size_t end = text.len + 1; end-- > part.len;) {
        if (sp_equal_padded(text.ptr + end - part.len, part.ptr, part.len))
            return length_of(site, sp_substring(text, 0, end - part.len));
    }
    return -1;
}

SP_INLINE bool has_end(spill_str text, spill_str part, bool at_start)
{
    return part.len <= text.len &&
           sp_equal_padded(text.ptr + (at_start ? 0 : text.len - part.len), part.ptr, part.len);
}

SP_INLINE spill_str joined(sp_machine *m, spill_str a, spill_str b)
{
    char *both = sp_temporary(m, a.len + b.len);
    sp_copy_padded(both, a.ptr, a.len);
    sp_copy_padded(both + a.len, b.ptr, b.len);
    return (spill_str){both, a.len + b.len};
}

static spill_str repeated(const sp_site *site, spill_str text, int64_t times)
{
    size_t len;
    if (times <= 0 || text.len == 0)
        return sp_substring(text, 0, 0);
    if (__builtin_mul_overflow(text.len, (size_t)times, &len) || len > INT32_MAX)
        sp_raise_limit(site, "a String is limited to 2 GiB");
    char *copies = sp_temporary(site->m, len);
    memcpy(copies, text.ptr, text.len);
    for (size_t done = text.len; done < len; done *= 2)
        memcpy(copies + done, copies, sp_min(done, len - done));
    return (spill_str){copies, len};
}

static spill_str reversed(sp_machine *m, spill_str text)
{
    char *result = sp_temporary(m, text.len);
    for (size_t at = 0, start = 0; at < text.len; start = at) {
        sp_utf8_next(text, &at);
        for (size_t i = start; i < at; i++)
            result[text.len - at + i - start] = text.ptr[i];
    }
    return (spill_str){result, text.len};
}

static spill_str replaced(sp_machine *m, spill_str text, spill_str part, spill_str replacement)
{
    size_t copied = 0;
    size_t found = sp_find_bytes(text, 0, part);
    if (found == SIZE_MAX)
        return text;
    while (found != SIZE_MAX) {
        sp_text_add(m, sp_substring(text, copied, found));
        sp_text_add(m, replacement);
        size_t from = copied = found + part.len;
        if (part.len == 0 && from == text.len)
            break;
        if (part.len == 0)
            sp_utf8_next(text, &from);
        found = sp_find_bytes(text, from, part);
    }
    sp_text_add(m, sp_substring(text, copied, text.len));
    return sp_text_take(m);
}

static int64_t difference(spill_str a, spill_str b)
{
    for (size_t a_at = 0, b_at = 0; a_at < a.len && b_at < b.len;) {
        int64_t step = sp_utf8_next(a, &a_at) - sp_utf8_next(b, &b_at);
        if (step != 0)
            return step;
    }
    return (int64_t)sp_utf8_length(a) - (int64_t)sp_utf8_length(b);
}

/* Java's, which is over UTF-16. */
static int64_t hash_of(spill_str text)
{
    uint32_t hash = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t unit = (uint32_t)sp_utf8_next(text, &at);
        if (unit > 0xFFFF) {
            hash = 31 * hash + 0xD7C0 + (unit >> 10);
            unit = 0xDC00 | (unit & 0x3FF);
        }
        hash = 31 * hash + unit;
    }
    return (int32_t)hash;
}

SP_KERNEL(length_in_chars, longs, length_of(site, a.strings[i]))
SP_KERNEL(length_in_bytes, longs, (int64_t)a.strings[i].len)
SP_KERNEL(is_empty, bools, a.strings[i].len == 0)
SP_KERNEL(char_at, longs, char_of(site, a.strings[i], b.longs[i]))
SP_KERNEL(slice_chars, strings, sliced(site, a.strings[i], b.longs[i], c.longs[i]))
SP_KERNEL(slice_bytes, strings, sliced_bytes(a.strings[i], b.longs[i], c.longs[i]))
SP_KERNEL(take_right, strings,
          sp_substring(a.strings[i], offset_from_end(site, a.strings[i], b.longs[i]),
                       a.strings[i].len))
SP_KERNEL(drop_right, strings,
          sp_substring(a.strings[i], 0, offset_from_end(site, a.strings[i], b.longs[i])))
SP_KERNEL(substring, strings, substring_of(site, a.strings[i], b.longs[i], c.longs[i]))
SP_KERNEL(index_of, longs, first_index(site, a.strings[i], b.strings[i], c.longs[i]))
SP_KERNEL(last_index_of, longs, last_index(site, a.strings[i], b.strings[i]))
SP_KERNEL(starts_with, bools, has_end(a.strings[i], b.strings[i], true))
SP_KERNEL(ends_with, bools, has_end(a.strings[i], b.strings[i], false))
SP_KERNEL(trim, strings, sp_trim(a.strings[i]))
SP_KERNEL(concat, strings, joined(site->m, a.strings[i], b.strings[i]))
SP_KERNEL(repeat, strings, repeated(site, a.strings[i], b.longs[i]))
SP_KERNEL(reverse, strings, reversed(site->m, a.strings[i]))
SP_KERNEL(replace, strings, replaced(site->m, a.strings[i], b.strings[i], c.strings[i]))
SP_KERNEL(compare, longs, difference(a.strings[i], b.strings[i]))
SP_KERNEL(hash_code, longs, hash_of(a.strings[i]))

SP_KERNEL(contains_each, bools, sp_find_bytes(a.strings[i], 0, b.strings[i]) != SIZE_MAX)

static void contains(sp_site *site)
{
    if (sp_is_uniform(site, 1))
        sp_find_in_all(site->args[0]->strings, site->rows, *site->args[1]->strings,
                       sp_result(site)->bools);
    else
        contains_each(site);
}

spill_str sp_text_required(sp_machine *m, const sp_node *test, const sp_node *text)
{
    const sp_node *let = test->kind == SP_NODE_BLOCK && test->count == 2 ? test->kids[0] : NULL;
    if (let != NULL && let->kind == SP_NODE_LET && sp_is_alias_of(let->kids[0], text))
        return sp_text_required(m, sp_last(test),
                                &(sp_node){.type = text->type, .variable = let->variable});
    if (sp_first_condition(test) != NULL)
        return sp_text_required(m, sp_first_condition(test), text);
    if (test->kind != SP_NODE_CALL || test->method->kernel != contains ||
        !sp_is_alias_of(test->kids[0], text))
        return (spill_str){0};
    const sp_node *part = test->kids[1];
    bool is_fixed = part->kind == SP_NODE_CONSTANT ||
                    (part->kind == SP_NODE_VARIABLE && part->variable->is_global);
    return is_fixed ? *sp_eval(m, part, &(sp_frame){.rows = 1})->strings : (spill_str){0};
}

/* A script may ask about a long text again and again, so such texts are not scanned. */
static bool are_short_and_ascii(const sp_site *site)
{
    const spill_str *texts = site->args[0]->strings, *last = &texts[site->rows - 1];
    return (uintptr_t)last->ptr + last->len - (uintptr_t)texts->ptr <
               SP_INDEXED_BYTES_MIN * site->rows &&
           sp_are_ascii(texts, site->rows);
}

static void length(sp_site *site)
{
    (are_short_and_ascii(site) ? length_in_bytes : length_in_chars)(site);
}

static void slice(sp_site *site)
{
    (are_short_and_ascii(site) ? slice_bytes : slice_chars)(site);
}

static void chars(sp_site *site, sp_consumer *consumer)
{
    sp_item_buffer out = sp_item_buffer_open(site, consumer);
    for (size_t row = 0; row < site->rows; row++) {
        spill_str text = site->args[0]->strings[row];
        for (size_t at = 0; at < text.len && (consumer->done == NULL || !consumer->done[row]);)
            out.column.longs[sp_item_buffer_add(&out, row)] = sp_utf8_next(text, &at);
    }
    sp_item_buffer_deliver(out);
}

static _Noreturn void not_a_number(sp_site *site, spill_str text, bool is_double)
{
    double any;
    const char *remedy = is_double || !sp_parse_double(text, &any) ? sp_notation_advice(text)
                         : sp_trim(text).len < text.len            ? "; use trim first"
                         : any > -0x1p63 && any < 0x1p63           ? "; use toDouble"
                                                                   : " that fits in 64 bits";
    sp_throw(site, "NumberFormatException", "%s: %s is not a %snumber%s", site->node->method->names,
             sp_quote(site->m, text), is_double ? "" : "whole ", remedy);
}

static void parse(sp_site *site)
{
    const sp_ty *type = site->node->made_type;
    bool optional = type->kind == SP_TY_OPTION;
    const sp_type *number = (optional ? type->parts[0] : type)->storage;
    bool is_double = number->kind == SP_DOUBLE;
    sp_column *values = site->result = sp_columns_new(site->m, number, site->rows);
    bool *parsed = SP_ARRAY(site->m, bool, site->rows);
    const spill_str *texts = site->args[0]->strings;
    if (!sp_parse_column(number->kind, texts, site->rows, *values, parsed) && !optional)
        not_a_number(site, texts[(bool *)memchr(parsed, false, site->rows) - parsed], is_double);
    if (optional)
        sp_give_options(site, values, parsed);
}

static const sp_method methods[] = {
    {"String", "length size", ": Int", .kernel = length},
    {"String", "isEmpty", ": Boolean", .kernel = is_empty},
    {"String", "nonEmpty", ": Boolean", .body = "!this.isEmpty"},
    {"String", "isBlank", ": Boolean", .body = "this.forall(_.isWhitespace)"},
    {"String", "+", "(that: A): String", .body = "this.concat(that.toString)"},
    {"String", "concat ++", "(that: String): String", .kernel = concat},
    {"String", "* repeat", "(times: Int): String", .kernel = repeat},
    {"String", "apply charAt", "(index: Int): Char", .kernel = char_at},
    {"String", "head", ": Char", .body = "this(0)"},
    {"String", "last", ": Char", .body = "this(this.length - 1)"},
    {"String", "tail", ": String", .body = "this.head; this.drop(1)"},
    {"String", "init", ": String", .body = "this.head; this.dropRight(1)"},
    {"String", "substring", "(from: Int): String", .body = "this.substring(from, this.length)"},
    {"String", "substring", "(from: Int, until: Int): String", .kernel = substring, .views = true},
    {"String", "slice", "(from: Int, until: Int): String", .kernel = slice, .views = true},
    {"String", "take", "(n: Int): String", .body = "this.slice(0, n)"},
    {"String", "drop", "(n: Int): String", .body = "this.slice(n, Long.MaxValue)"},
    {"String", "takeRight", "(n: Int): String", .kernel = take_right, .views = true},
    {"String", "dropRight", "(n: Int): String", .kernel = drop_right, .views = true},
    {"String", "takeWhile", "(p: Char => Boolean): String",
     .body = "this.take(this.segmentLength(p))"},
    {"String", "dropWhile", "(p: Char => Boolean): String",
     .body = "this.drop(this.segmentLength(p))"},
    {"String", "splitAt", "(n: Int): (String, String)", .body = "(this.take(n), this.drop(n))"},
    {"String", "span", "(p: Char => Boolean): (String, String)",
     .body = "this.splitAt(this.segmentLength(p))"},
    {"String", "partition", "(p: Char => Boolean): (String, String)",
     .body = "(this.filter(p), this.filterNot(p))"},
    {"String", "sliding", "(size: Int, step: Int = 1): Iterator[String]",
     .body = "$windows(this.length, size, step).map(i => this.slice(i, i + size))"},
    {"String", "grouped", "(size: Int): Iterator[String]", .body = "this.sliding(size, size)"},
    {"String", "groupBy", "(f: Char => K): Map[K, String]",
     .body = "this.toList.groupBy(f).mapValues(_.mkString)"},
    {"String", "contains", "(part: String): Boolean", .kernel = contains},
    {"String", "contains", "(c: Char): Boolean", .body = "this.contains(c.toString)"},
    {"String", "indexOf", "(part: String, from: Int = 0): Int", .kernel = index_of},
    {"String", "indexOf", "(c: Char, from: Int = 0): Int",
     .body = "this.indexOf(c.toString, from)"},
    {"String", "lastIndexOf", "(part: String): Int", .kernel = last_index_of},
    {"String", "lastIndexOf", "(part: String, from: Int): Int",
     .body = "if (from < 0) -1 else this.take(from + part.length).lastIndexOf(part)"},
    {"String", "lastIndexOf", "(c: Char): Int", .body = "this.lastIndexOf(c.toString)"},
    {"String", "lastIndexOf", "(c: Char, from: Int): Int",
     .body = "this.lastIndexOf(c.toString, from)"},
    {"String", "startsWith", "(prefix: String): Boolean", .kernel = starts_with},
    {"String", "startsWith", "(prefix: String, from: Int): Boolean",
     .body = "from >= 0 && from <= this.length && this.drop(from).startsWith(prefix)"},
    {"String", "endsWith", "(suffix: String): Boolean", .kernel = ends_with},
    {"String", "stripPrefix", "(prefix: String): String",
     .body = "if (this.startsWith(prefix)) this.drop(prefix.length) else this"},
    {"String", "stripSuffix", "(suffix: String): String",
     .body = "if (this.endsWith(suffix)) this.dropRight(suffix.length) else this"},
    {"String", "trim", ": String", .kernel = trim, .views = true},
    {"String", "strip", ": String", .body = "this.stripLeading.stripTrailing"},
    {"String", "stripLeading", ": String", .body = "this.dropWhile(_.isWhitespace)"},
    {"String", "stripTrailing", ": String",
     .body = "this.take(this.lastIndexWhere(!_.isWhitespace) + 1)"},
    {"String", "stripLineEnd", ": String",
     .body = "this.stripSuffix(\"\\n\").stripSuffix(\"\\r\")"},
    {"String", "stripMargin", ": String",
     .body = "this.replaceAll(\"(?m)^[\\\\x00-\\\\x09 ]*\\\\|\", \"\")"},
    {"String", "reverse", ": String", .kernel = reverse},
    {"String", "replace replaceAllLiterally", "(part: String, replacement: String): String",
     .kernel = replace},
    {"String", "replace", "(c: Char, replacement: Char): String",
     .body = "this.replace(c.toString, replacement.toString)"},
    {"String", "padTo", "(length: Int, c: Char): String",
     .body = "this + c.toString * (length - this.length)"},
    {"String", "compare compareTo", "(that: String): Int", .kernel = compare},
    {"String", "compareToIgnoreCase", "(that: String): Int",
     .body = "this.$caseless.compare(that.$caseless)"},
    {"String", "contentEquals", "(that: String): Boolean", .body = "this == that"},
    {"String", "intern", ": String", .body = "this"},
    {"String", "hashCode", ": Int", .kernel = hash_code},
    {"String", "toCharArray", ": Array[Char]", .body = "this.$chars"},
    {"String", "lines", "", .refusal = "; use linesIterator"},
    {"String", "$chars", ": Vector[Char]", .producer = chars},

    {"String", "toInt", ": Int", .kernel = parse},
    {"String", "toLong", ": Long", .kernel = parse},
    {"String", "toDouble", ": Double", .kernel = parse},
    {"String", "toIntOption", ": Option[Int]", .kernel = parse},
    {"String", "toLongOption", ": Option[Long]", .kernel = parse},
    {"String", "toDoubleOption", ": Option[Double]", .kernel = parse},
    {"String", "toBoolean", ": Boolean",
     .body = "this.toBooleanOption.getOrElse($fail(s\"toBoolean: \\\"${this.$preview}\\\" is "
             "neither true nor false\"))"},
    {"String", "toBooleanOption", ": Option[Boolean]",
     .body = "this.toLowerCase match { case \"true\" => Some(true); case \"false\" => Some(false); "
             "case _ => None }"},
    {NULL, "Integer.parseInt Integer.valueOf new.Integer", "(text: String): Int",
     .body = "text.toInt"},
    {NULL, "Integer.valueOf new.Integer", "(n: Int): Int", .body = "n"},
    {NULL, "Long.valueOf", "(n: Long): Long", .body = "n"},
    {NULL, "Double.valueOf", "(x: Double): Double", .body = "x"},
    {NULL, "new.String", "(original: String): String", .body = "original"},
    {NULL, "Integer.parseInt Long.parseLong", "(text: String, radix: Int): Int",
     .body = "val sign = if (text.startsWith(\"-\")) -1 else 1\n"
             "val digits = (if (sign < 0) text.tail else text.stripPrefix(\"+\")).map(_.asDigit)\n"
             "if (radix < 2 || radix > 36 || digits.isEmpty || digits.exists(d => d < 0 || d >= "
             "radix))\n"
             "  $failWith(\"NumberFormatException\", s\"\\\"${text.$preview}\\\" is not a number "
             "in base $radix\")\n"
             "digits.foldLeft(0)(_ * radix + sign * _)"},
    {NULL, "Long.parseLong Long.valueOf", "(text: String): Long", .body = "text.toLong"},
    {NULL, "Double.parseDouble Double.valueOf", "(text: String): Double", .body = "text.toDouble"},
    {NULL, "Integer.toString", "(n: Int): String", .body = "n.toString"},
    {NULL, "Long.toString", "(n: Long): String", .body = "n.toString"},
    {NULL, "Double.toString", "(x: Double): String", .body = "x.toString"},
    {NULL, "new.String", "(chars: Array[Char]): String", .body = "chars.mkString"},
    {NULL, "String.join", "(separator: String, parts: String*): String",
     .body = "parts.mkString(separator)"},
    {NULL, "String.valueOf", "(x: A): String", .body = "x.toString"},
};

SP_TABLE(sp_string_table, "Strings", methods);
