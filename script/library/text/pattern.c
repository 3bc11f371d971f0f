#include "script/library/text/pattern.h"

#include <ctype.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "formats/text/search.h"
#include "formats/text/utf8.h"

enum { KEPT_PATTERNS = 16, MESSAGE_BYTES = 160, JIT_PAGE_BYTES = 4096 };

/* Why a pattern cannot be compiled. */
typedef struct pattern_problem {
    bool unsupported; /* Java would accept the pattern */
    char message[MESSAGE_BYTES];
} pattern_problem;

/* A group that took no part in a match points here: see sp_took_part. */
static const char no_text[SP_PAD];

typedef struct patterns {
    size_t next;
    sp_pattern each[KEPT_PATTERNS];
} patterns;

static void *allocate(size_t bytes, void *env)
{
    return sp_alloc(env, bytes);
}

static void deallocate(void *memory, void *env)
{
    sp_free(env, memory);
}

static size_t jit_bytes(const pcre2_code *code)
{
    size_t bytes = 0;
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &bytes);
    return sp_round_up(bytes, JIT_PAGE_BYTES);
}

static void forget(sp_env *env, sp_pattern *pattern)
{
    if (pattern->match != NULL)
        sp_release(env, jit_bytes(pattern->code));
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    sp_free(env, (void *)pattern->source.ptr);
    *pattern = (sp_pattern){0};
}

static void forget_all(sp_machine *m, void *object)
{
    for (size_t i = 0; i < KEPT_PATTERNS; i++)
        forget(m->env, &((patterns *)object)->each[i]);
}

/* Gives the bytes that source stands for, unless it has an operator. */
static spill_str as_literal(spill_str source, char *out)
{
    size_t len = 0;
    for (size_t i = 0; i < source.len; i++) {
        char byte = source.ptr[i];
        if (byte == '\\') {
            byte = (char)(++i < source.len ? source.ptr[i] : 'E');
            if (isalnum((unsigned char)byte) && byte != 't')
                return (spill_str){0};
            byte = (char)(byte == 't' ? '\t' : byte);
        } else if (byte != '\0' && strchr(SP_PATTERN_OPERATORS, byte) != NULL) {
            return (spill_str){0};
        }
        out[len++] = byte;
    }
    return (spill_str){len > 0 ? out : NULL, len};
}

/* Gives the position after a class such as [a-z], or NULL if its end is hard to find. */
static const char *skip_class(const char *at)
{
    at += 1 + (at[1] == '^');
    for (const char *first = at; *at != ']' || at == first; at += 1 + (*at == '\\')) {
        if (*at == '\0' || (*at == '\\' && strchr("Qc", at[1]) != NULL))
            return NULL;
    }
    return at + 1;
}

/* Text that every match holds: the longest that stands outside all groups. Any syntax that might
 * change its meaning leaves it empty. out has room for the source, which is ended by a NUL. */
static spill_str required_text_of(const char *at, char *out)
{
    spill_str best = {out, 0}, run = best, none = best;
    for (size_t depth = 0; *at != '\0';) {
        bool is_escape = *at == '\\';
        char byte = at[is_escape];
        if (is_escape
                ? byte == '\0' || (isalnum((unsigned char)byte) && strchr("dDwWsSbB", byte) == NULL)
                : (byte == '|' && depth == 0) ||
                      (byte == '(' && (at[1] == '*' || (at[1] == '?' && at[2] != ':'))))
            return none;
        bool is_plain = byte >= ' ' && byte <= '~' &&
                        (is_escape ? !isalnum((unsigned char)byte)
                                   : strchr(SP_PATTERN_OPERATORS, byte) == NULL);
        if (!is_escape && (byte == '(' || byte == ')'))
            depth += byte == '(' ? 1 : SIZE_MAX;
        at = is_escape     ? at + 2
             : byte == '[' ? skip_class(at)
             : byte == '{' ? at + 1 + strspn(at + 1, "0123456789, }")
                           : at + 1;
        if (at == NULL)
            return none;
        is_plain &= depth == 0 && (*at == '\0' || strchr("?*{", *at) == NULL);
        *out = byte;
        out += is_plain;
        run = is_plain ? (spill_str){run.ptr, run.len + 1} : (spill_str){out, 0};
        best = run.len > best.len ? run : best;
    }
    return best;
}

/* Whether a pattern is one class of characters, perhaps repeated, such as \s, \W+, [,;] or " +". */
static bool is_one_class(const char *source)
{
    size_t len = source[0] == '\\' && source[1] != '\0' && strchr("sSwWdD", source[1]) != NULL ? 2
                 : strchr(" ,;:\t", source[0]) != NULL && source[0] != '\0'                    ? 1
                                                                                               : 0;
    if (source[0] == '[') {
        for (len = 2; source[len] != '\0' && (source[len] != ']' || source[len - 1] == '\\');)
            len++;
        len = source[len] == ']' && strchr(source + 1, '[') == NULL &&
                      strchr(source, ']') == source + len
                  ? len + 1
                  : 0;
    }
    return len > 0 && (source[len] == '\0' || strcmp(source + len, "+") == 0);
}

/* The U of an opening (?U), or NULL. `findPrefixOf` and `unanchored` put something before it. */
static const char *unicode_flag(const char *at)
{
    if (strncmp(at, "\\A(?:", strlen("\\A(?:")) == 0)
        at += strlen("\\A(?:");
    else if (strncmp(at, SP_UNANCHORED, strlen(SP_UNANCHORED)) == 0)
        at += strlen(SP_UNANCHORED);
    if (strncmp(at, "(?", 2) != 0)
        return NULL;
    at += 2 + strspn(at + 2, "imsux");
    return *at == 'U' && at[1 + strspn(at + 1, "imsux-")] == ')' ? at : NULL;
}

/* Translates Java's syntax to PCRE2's. Gives NULL, or the reason why it cannot be translated. */
static const char *translate(sp_env *env, spill_str source, sp_buffer *out)
{
    static const char *const classes[] = {"Lower", "Upper",  "ASCII", "Alpha", "Digit",
                                          "Alnum", "Punct",  "Graph", "Print", "Blank",
                                          "Cntrl", "XDigit", "Space"};
    bool in_class = false;
    const char *flags_end = source.ptr;
    for (const char *at = source.ptr, *end = at + source.len; at < end;) {
        size_t len = *at == '\\' && at + 1 < end ? 2 : 1;
        const char *quote_end = strncmp(at, "\\Q", 2) == 0 ? strstr(at, "\\E") : at;
        len = quote_end == NULL ? (size_t)(end - at) : sp_max(len, (size_t)(quote_end - at));
        if (in_class && (*at == '[' || strncmp(at, "&&", 2) == 0))
            return "a class within a class is not supported; write \\[ for a bracket";
        if (!in_class && strncmp(at, "(?", 2) == 0)
            flags_end = at + 2 + strspn(at + 2, "imsuxU-");
        /* To PCRE2, U means ungreedy, and what u asks for is always so. */
        if (at < flags_end && tolower((unsigned char)*at) == 'u') {
            if (*at == 'U' && at != unicode_flag(source.ptr))
                return "the flag U is not supported here; start the pattern with (?U)";
            at++;
            continue;
        }
        in_class = *at == '[' || (in_class && (*at != ']' || at[-1] == '['));
        char name[8] = "";
        size_t name_len = len == 2 && tolower((unsigned char)at[1]) == 'p' && at[2] == '{'
                              ? strcspn(at + 3, "}")
                              : 0;
        for (size_t i = 0; name_len > 0 && i < SP_LENGTH(classes); i++) {
            bool same =
                strlen(classes[i]) == name_len && strncmp(classes[i], at + 3, name_len) == 0;
            for (size_t j = 0; same && at[3 + name_len] == '}' && j < name_len; j++)
                name[j] = (char)tolower((unsigned char)at[3 + j]);
        }
        if (*name != '\0')
            sp_buffer_printf(env, out, in_class ? "[:%s%s:]" : "[[:%s%s:]]",
                             at[1] == 'P' ? "^" : "", name);
        else if (name_len > 2 && strncmp(at + 3, "Is", 2) == 0)
            sp_buffer_printf(env, out, "\\%c{", at[1]), len = 5;
        else if (!sp_buffer_append(env, out, strncmp(at, "\\x{", 3) == 0 ? "\\u" : at, len))
            break;
        at += *name != '\0' ? name_len + 4 : len;
    }
    return NULL;
}

/* On failure gives NULL, and either fills in `why` or leaves an error in env. source is ended by
 * a NUL. */
static pcre2_code *compile(sp_env *env, spill_str source, sp_pattern_use use, pattern_problem *why)
{
    sp_buffer text = {0};
    const char *problem = sp_buffer_reserve(env, &text, 1) ? translate(env, source, &text) : NULL;
    why->unsupported = problem != NULL;
    snprintf(why->message, MESSAGE_BYTES, "%s", problem != NULL ? problem : "");
    pcre2_general_context *memory = pcre2_general_context_create(allocate, deallocate, env);
    pcre2_compile_context *settings = memory != NULL ? pcre2_compile_context_create(memory) : NULL;
    pcre2_code *code = NULL;
    if (problem == NULL && sp_ok(env)) {
        pcre2_set_newline(settings, PCRE2_NEWLINE_ANYCRLF);
        pcre2_set_compile_extra_options(settings, PCRE2_EXTRA_ALT_BSUX);
        int error;
        code = pcre2_compile(text.data, text.bytes,
                             PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C |
                                 (unicode_flag(source.ptr) != NULL ? PCRE2_UCP : 0) |
                                 (use == SP_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0),
                             &error, &(size_t){0}, settings);
        if (code == NULL)
            pcre2_get_error_message(error, (PCRE2_UCHAR *)why->message, MESSAGE_BYTES);
    }
    pcre2_compile_context_free(settings);
    pcre2_general_context_free(memory);
    sp_buffer_free(env, &text);
    return code;
}

void sp_pattern_check(sp_compiler *c, const sp_node *source)
{
    if (source->kind != SP_NODE_CONSTANT)
        return;
    spill_str text = source->constant.as.bytes;
    if (as_literal(text, sp_new(c, text.len)).ptr != NULL)
        return;
    pattern_problem why;
    text.ptr = memcpy(sp_new(c, text.len + 1), text.ptr, text.len);
    pcre2_code *code = compile(c->env, text, SP_SEARCH, &why);
    pcre2_code_free(code);
    if (code == NULL)
        sp_reject(c, "this is not a regular expression: %s", why.message);
}

static int run(const sp_pattern *pattern, spill_str text, size_t from)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)text.ptr;
    int result = pattern->is_compiled ? pcre2_jit_match(pattern->code, subject, text.len, from, 0,
                                                        pattern->match, NULL)
                                      : 0;
    /* The interpreter keeps its backtracking in the budget, and not on a small stack. */
    return !pattern->is_compiled || result == PCRE2_ERROR_JIT_STACKLIMIT
               ? pcre2_match(pattern->code, subject, text.len, from,
                             PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, pattern->match, NULL)
               : result;
}

static void prepare(const sp_site *site, sp_pattern *pattern, spill_str source, sp_pattern_use use)
{
    sp_machine *m = site->m;
    char *copy = sp_alloc(m->env, 2 * source.len + 1);
    sp_must(m, copy != NULL);
    /* The length comes last, so that a half-made one is never found. */
    pattern->source = (spill_str){memcpy(copy, source.ptr, source.len), SIZE_MAX};
    pattern->use = use;
    if (use == SP_SEARCH)
        pattern->literal = as_literal(source, copy + source.len + 1);
    pattern->required = pattern->literal;
    if (pattern->literal.ptr == NULL) {
        if (strlen(copy) == source.len)
            pattern->required = required_text_of(copy, copy + source.len + 1);
        pattern_problem why;
        pattern->code = compile(m->env, (spill_str){copy, source.len}, use, &why);
        sp_must(m, sp_ok(m->env));
        if (pattern->code == NULL && why.unsupported)
            sp_raise_limit(site, "in %s, %s", sp_quote(m, source), why.message);
        if (pattern->code == NULL)
            sp_raise(site, "%s is not a regular expression: %s", sp_quote(m, source), why.message);
        pattern->is_compiled = pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0;
        sp_must(m, sp_reserve(m->env, jit_bytes(pattern->code)));
        if ((pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL)) == NULL)
            sp_release(m->env, jit_bytes(pattern->code));
        sp_must(m, sp_ok(m->env));
        pattern->groups = pcre2_get_ovector_count(pattern->match) - 1;
        pattern->is_class = use == SP_SEARCH && strlen(copy) == source.len && is_one_class(copy);
        pattern->repeats = pattern->is_class && copy[source.len - 1] == '+';
    }
    for (size_t i = 0; pattern->is_class && i < SP_LENGTH(pattern->members); i++)
        pattern->members[i] = run(pattern, (spill_str){(const char[SP_PAD]){(char)i}, 1}, 0) > 0;
    pattern->source.len = source.len;
}

const sp_pattern *sp_pattern_of(const sp_site *site, spill_str source, sp_pattern_use use)
{
    patterns *kept = sp_thread_cache(site->m, sizeof *kept, forget_all);
    for (sp_pattern *it = kept->each; it < kept->each + KEPT_PATTERNS && it->source.ptr != NULL;
         it++) {
        if (it->source.len == source.len && it->use == use &&
            sp_equal_padded(it->source.ptr, source.ptr, source.len))
            return it;
    }
    sp_pattern *pattern = &kept->each[kept->next++ % KEPT_PATTERNS];
    forget(site->m->env, pattern);
    prepare(site, pattern, source, use);
    return pattern;
}

static bool find_class(const sp_pattern *pattern, spill_str text, size_t at, sp_match_span *found)
{
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    while (at < text.len && !pattern->members[bytes[at]])
        at++;
    *found = (sp_match_span){at, at + 1};
    while (pattern->repeats && found->end < text.len && pattern->members[bytes[found->end]])
        found->end++;
    return at < text.len;
}

/* Sets search->valid, replacing the bytes that are not UTF-8. PCRE2 would let nothing match
 * them, not even a dot. */
static void examine(sp_machine *m, sp_search *search)
{
    enum { SUBSTITUTE = 0x1A };
    spill_str text = search->text;
    char *copy = NULL;
    search->is_ascii = sp_is_ascii(text);
    for (size_t at = 0; !search->is_ascii && at < text.len;) {
        size_t start = at;
        if (sp_utf8_next(text, &at) < 0x80 || at > start + 1)
            continue;
        copy = copy != NULL ? copy : memcpy(sp_temporary(m, text.len), text.ptr, text.len);
        copy[start] = SUBSTITUTE;
    }
    search->valid = copy != NULL ? copy : text.ptr;
}

static bool find(const sp_site *site, const sp_pattern *pattern, sp_search *search)
{
    spill_str text = search->text;
    if (pattern->literal.ptr != NULL) {
        size_t start = sp_find_bytes(text, search->from, pattern->literal);
        search->found = (sp_match_span){start, start + pattern->literal.len};
        return start != SIZE_MAX;
    }
    if (search->valid == NULL)
        examine(site->m, search);
    if (pattern->is_class && search->is_ascii)
        return find_class(pattern, text, search->from, &search->found);

    int result = run(pattern, (spill_str){search->valid, text.len}, search->from);
    sp_must(site->m, sp_ok(site->m->env));
    if (result < PCRE2_ERROR_NOMATCH)
        sp_raise_limit(site, "the regular expression %s backtracks too much on %s",
                       sp_quote(site->m, pattern->source), sp_quote(site->m, text));
    const size_t *offsets = pcre2_get_ovector_pointer(pattern->match);
    search->found = (sp_match_span){offsets[0], offsets[1]};
    return result > 0;
}

bool sp_search_next(const sp_site *site, const sp_pattern *pattern, sp_search *search)
{
    if (search->from > search->text.len || !find(site, pattern, search))
        return false;
    search->from = search->found.end;
    if (search->found.start == search->text.len)
        search->from++;
    else if (search->found.start == search->found.end)
        sp_utf8_next(search->text, &search->from);
    return true;
}

spill_str sp_search_group(const sp_pattern *pattern, const sp_search *search, size_t group)
{
    if (group == 0)
        return sp_substring(search->text, search->found.start, search->found.end);
    const size_t *offsets = pcre2_get_ovector_pointer(pattern->match) + 2 * group;
    return offsets[0] == PCRE2_UNSET ? (spill_str){no_text, 0}
                                     : sp_substring(search->text, offsets[0], offsets[1]);
}

bool sp_took_part(spill_str group)
{
    return group.ptr != no_text;
}

size_t sp_group_number(const sp_pattern *pattern, const char *name)
{
    return pattern->code == NULL
               ? SIZE_MAX
               : (size_t)pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)name);
}
