/* script/library/regex.c: a Regex is its pattern's text, and a Match the list of its groups. */
#include <ctype.h>

#include "formats/utf8.h"
#include "script/library/pattern.h"

enum { NAME_BYTES_MAX = 64 };

/* A comment that starts the pattern of such a Regex. */
#define UNANCHORED "(?#unanchored)"

static const sp_pattern *pattern_for(const sp_site *site, size_t row, sp_pattern_use use)
{
    spill_str source = site->args[0]->strings[row];
    bool unanchored = use == SP_WHOLE && source.len >= strlen(UNANCHORED) &&
                      memcmp(source.ptr, UNANCHORED, strlen(UNANCHORED)) == 0;
    return sp_pattern_of(site, source, unanchored ? SP_SEARCH : use);
}

static void matches(sp_site *site)
{
    bool *matched = sp_result(site)->bools;
    bool is_uniform = sp_is_uniform(site, 0);
    const sp_pattern *pattern = NULL;
    for (size_t row = 0; row < site->rows; row++) {
        pattern = row > 0 && is_uniform ? pattern : pattern_for(site, row, SP_WHOLE);
        matched[row] =
            sp_search_next(site, pattern, &(sp_search){.text = site->args[1]->strings[row]});
    }
}

SP_KERNEL(group_count, longs, (int64_t)pattern_for(site, i, SP_SEARCH)->groups)

/* What a producer gives. */
enum {
    WHOLE = 1,  /* only a match of all the text */
    FIRST = 2,  /* only the first match */
    GROUPS = 4, /* after each match, its groups */
    GAPS = 8,   /* before each match, and at the end, the text since the last */
};

static void find_all(sp_site *site, sp_consumer *consumer)
{
    int gives = sp_variant(site);
    sp_pattern_use use = gives & WHOLE ? SP_WHOLE : SP_SEARCH;
    sp_outlet out = sp_outlet_open(site, consumer);
    spill_str *parts = NULL;
    size_t room = 0;
    bool is_uniform = sp_is_uniform(site, 0);
    const sp_pattern *pattern = NULL;
    for (size_t row = 0; row < site->rows; row++) {
        sp_search search = {.text = site->args[1]->strings[row]};
        size_t passed = 0;
        pattern = row > 0 && is_uniform && !(gives & GAPS) ? pattern : pattern_for(site, row, use);
        /* A consumer may use this pattern or displace it, so all is taken from it first. */
        while (sp_search_next(site, pattern, &search)) {
            size_t count = 1 + (gives & GROUPS ? pattern->groups : 0);
            bool delivers = out.count + count >= out.capacity;
            if (count > room)
                parts = SP_ARRAY(site->m, spill_str, room = count);
            for (size_t i = 0; i < count; i++)
                parts[i] = sp_search_group(pattern, &search, i);
            if (gives & GAPS)
                out.column.strings[sp_outlet_add(&out, row)] =
                    sp_substring(search.text, passed, search.found.start);
            for (size_t i = 0; i < count; i++)
                out.column.strings[sp_outlet_add(&out, row)] = parts[i];
            passed = search.found.end;
            pattern = delivers ? pattern_for(site, row, use) : pattern;
            if (gives & FIRST)
                break;
        }
        if (gives & GAPS)
            out.column.strings[sp_outlet_add(&out, row)] =
                sp_substring(search.text, passed, search.text.len);
    }
    sp_outlet_deliver(out);
}

/* Reads what follows a $ in a replacement. */
static size_t read_group(const sp_site *site, const sp_pattern *pattern, spill_str text, size_t *at)
{
    size_t group = SIZE_MAX;
    const char *closer = memchr(text.ptr + *at, '}', sp_min(text.len - *at, NAME_BYTES_MAX));
    if (closer != NULL && text.ptr[*at] == '{') {
        char name[NAME_BYTES_MAX] = "";
        memcpy(name, text.ptr + *at + 1, (size_t)(closer - text.ptr) - *at - 1);
        group = sp_group_number(pattern, name);
        *at = (size_t)(closer + 1 - text.ptr);
    } else {
        for (size_t first = *at; *at < text.len && isdigit((unsigned char)text.ptr[*at]); ++*at) {
            size_t longer = (*at > first ? 10 * group : 0) + (size_t)(text.ptr[*at] - '0');
            if (*at > first && longer > pattern->groups)
                break;
            group = longer;
        }
    }
    if (group > pattern->groups)
        sp_raise(
            site,
            "the replacement %s names a group that %s does not have; write \\\\$ for a dollar sign",
            sp_quote(site->m, text), sp_quote(site->m, pattern->source));
    return group;
}

static void add_replacement(const sp_site *site, const sp_pattern *pattern, const sp_search *search,
                            spill_str text)
{
    size_t start = 0;
    for (size_t at = 0; at < text.len;) {
        char byte = text.ptr[at++];
        if (byte != '$' && byte != '\\')
            continue;
        sp_text_add(site->m, sp_substring(text, start, at - 1));
        if (byte == '$')
            sp_text_add(site->m,
                        sp_search_group(pattern, search, read_group(site, pattern, text, &at)));
        else if (at == text.len)
            sp_raise(site, "the replacement %s ends in a backslash", sp_quote(site->m, text));
        start = at;
        at += byte == '\\';
    }
    sp_text_add(site->m, sp_substring(text, start, text.len));
}

static spill_str replaced(const sp_site *site, size_t row)
{
    const sp_pattern *pattern = pattern_for(site, row, SP_SEARCH);
    sp_search search = {.text = site->args[1]->strings[row]};
    if (!sp_search_next(site, pattern, &search))
        return search.text;
    size_t copied = 0;
    do {
        sp_text_add(site->m, sp_substring(search.text, copied, search.found.start));
        add_replacement(site, pattern, &search, site->args[2]->strings[row]);
        copied = search.found.end;
    } while (sp_variant(site) != FIRST && sp_search_next(site, pattern, &search));
    sp_text_add(site->m, sp_substring(search.text, copied, search.text.len));
    return sp_text_take(site->m);
}

SP_KERNEL(replace, strings, replaced(site, i))

static sp_node *as_regex(sp_compiler *c, sp_node *call)
{
    sp_pattern_check(c, call->kids[0]);
    return sp_retyped(c, call->kids[0], call->type);
}

static const sp_method methods[] = {
    {"String", "r", ": Regex", .rewrite = as_regex},
    {NULL, "new.Regex", "(pattern: String): Regex", .body = "pattern.r"},
    {"String", "matches", "(regex: String): Boolean", .body = "regex.r.matches(this)"},
    {"String", "replaceAll", "(regex: String, replacement: String): String",
     .body = "regex.r.replaceAllIn(this, replacement)"},
    {"String", "replaceFirst", "(regex: String, replacement: String): String",
     .body = "regex.r.replaceFirstIn(this, replacement)"},

    {"Regex", "matches", "(text: String): Boolean", .kernel = matches},
    {"Regex", "findFirstIn", "(text: String): Option[String]", .producer = find_all,
     .variant = FIRST},
    {"Regex", "findAllIn", "(text: String): Iterator[String]", .producer = find_all},
    {"Regex", "findFirstMatchIn", "(text: String): Option[Match]",
     .body = "Some(this.$firstGroups(text)).filter(_.nonEmpty)"},
    {"Regex", "findAllMatchIn", "(text: String): Iterator[Match]",
     .body = "this.$allGroups(text).grouped(this.$groupCount + 1)"},
    {"Regex", "replaceAllIn", "(text: String, replacement: String): String", .kernel = replace},
    {"Regex", "replaceAllIn", "(text: String, replacer: Match => String): String",
     .body = "this.$scan(text).grouped(this.$groupCount + 2).map { parts =>\n"
             "  if (parts.size == 1) parts.head\n"
             "  else parts.head + replacer(parts.tail.$as[Match]).$expand(parts.tail)\n"
             "}.mkString"},
    {"Regex", "replaceFirstIn", "(text: String, replacement: String): String", .kernel = replace,
     .variant = FIRST},
    {"Regex", "split", "(text: String): Array[String]", .body = "text.split(this.regex)"},
    {"Regex", "findPrefixOf", "(text: String): Option[String]",
     .body = "(\"\\\\A(?:\" + this.regex + \")\").r.findFirstIn(text)"},
    {"Regex", "regex toString", ": String",
     .body = "this.$content.stripPrefix(\"" UNANCHORED "\")"},
    {"Regex", "unanchored", ": Regex", .body = "\"" UNANCHORED "\" + this.regex"},
    {"Iterator[String]", "matchData", "", .refusal = "; use findAllMatchIn"},
    {NULL, "Pattern.compile", "", .refusal = "; use \"...\".r"},
    {NULL, "Regex.quote Pattern.quote", "(text: String): String",
     .body = "\"\\\\Q\" + text.replace(\"\\\\E\", \"\\\\E\\\\\\\\E\\\\Q\") + \"\\\\E\""},
    {NULL, "Regex.quoteReplacement", "(text: String): String",
     .body = "text.replace(\"\\\\\", \"\\\\\\\\\").replace(\"$\", \"\\\\$\")"},

    {"Match", "group", "(index: Int): String", .body = "this.$content(index)"},
    {"Match", "group start end before after", "",
     .refusal = " in this form; a Match has only its groups, by number"},
    {"Match", "matched toString", ": String", .body = "this.$content.head"},
    {"Match", "subgroups", ": List[String]", .body = "this.$content.tail"},
    {"Match", "groupCount", ": Int", .body = "this.$content.size - 1"},

    {"Regex", "$groupCount", ": Int", .kernel = group_count},
    {"Regex", "$groups", "(text: String): List[String]", .producer = find_all,
     .variant = WHOLE | FIRST | GROUPS},
    {"Regex", "$firstGroups", "(text: String): List[String]", .producer = find_all,
     .variant = FIRST | GROUPS},
    {"Regex", "$allGroups", "(text: String): List[String]", .producer = find_all,
     .variant = GROUPS},
    {"Regex", "$scan", "(text: String): List[String]", .producer = find_all,
     .variant = GAPS | GROUPS},
    /* A replacer's result is a replacement too. */
    {"String", "$expand", "(groups: List[String]): String",
     .body =
         "\"\"\"(?s)\\\\(.)|\\$(\\d?)\"\"\".r.$scan(this).grouped(4).map { p =>\n"
         "  if (p.size == 1) p(0) else p(0) + (if (p(2).isEmpty) groups(p(3).toInt) else p(2))\n"
         "}.mkString"},
};

SP_TABLE(sp_regex_table, "Regular expressions", methods);
