#include "script/core/compiler.h"

#include <ctype.h>
#include <stdio.h>

#include "formats/text/utf8.h"

enum { SHOWN_BEFORE = 70, SHOWN_AFTER = 50, REFUSALS_MAX = 100 };

void *sp_new(sp_compiler *c, size_t bytes)
{
    void *memory = sp_arena_alloc(c->env, &c->arena, bytes);
    if (memory == NULL)
        longjmp(c->escape, 1);
    return memory;
}

void *sp_with_room(sp_compiler *c, void *items, size_t count, size_t item_bytes)
{
    if ((count & (count - 1)) != 0)
        return items;
    void *larger = sp_new(c, sp_max(2 * count, 1) * item_bytes);
    return count == 0 ? larger : memcpy(larger, items, count * item_bytes);
}

bool sp_has_name(const sp_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (sp_is(names->each[i], name))
            return true;
    }
    return false;
}

bool sp_promote(sp_compiler *c, const char *type)
{
    bool is_new = !sp_has_name(&c->promoted, type);
    if (is_new)
        SP_APPEND(c, c->promoted, type);
    return is_new;
}

typedef struct sp_change {
    struct sp_change *older;
    void *object;
    size_t bytes;
    char before[];
} sp_change;

void sp_save(sp_compiler *c, void *object, size_t bytes)
{
    sp_change *change = sp_new(c, sizeof *change + bytes);
    *change = (sp_change){c->changes, object, bytes};
    memcpy(change->before, object, bytes);
    c->changes = change;
}

void sp_undo(sp_compiler *c, const struct sp_change *to)
{
    for (; c->changes != to; c->changes = c->changes->older)
        memcpy(c->changes->object, c->changes->before, c->changes->bytes);
}

const char *sp_text(sp_compiler *c, const char *format, ...)
{
    char usual[128];
    va_list args;
    va_start(args, format);
    size_t bytes = (size_t)vsnprintf(usual, sizeof usual, format, args) + 1;
    va_end(args);
    char *text = sp_new(c, bytes);
    if (bytes <= sizeof usual)
        return memcpy(text, usual, bytes);
    va_start(args, format);
    vsnprintf(text, bytes, format, args);
    va_end(args);
    return text;
}

bool sp_among(const char *word, const char *words)
{
    for (const char *at = words; *word != '\0' && (at = strchr(at, *word)) != NULL; at++) {
        size_t len = 0;
        while (word[len] != '\0' && word[len] != ' ' && word[len] == at[len])
            len++;
        if ((at == words || at[-1] == ' ') && word[len] == '\0' &&
            (at[len] == ' ' || at[len] == '\0'))
            return true;
    }
    return false;
}

/* The line's text up to the place. */
static spill_str line_before(sp_place place)
{
    const char *text = place.source->text.ptr;
    const char *newline = memrchr(text, '\n', place.offset);
    return sp_substring(place.source->text, newline != NULL ? (size_t)(newline + 1 - text) : 0,
                        place.offset);
}

void sp_blame_place(sp_env *env, sp_place place)
{
    size_t line = 1;
    for (size_t i = 0; i < place.offset; i++)
        line += place.source->text.ptr[i] == '\n';
    sp_error_prefix(env, "%.200s:%zu:%zu", place.source->name, line,
                    sp_utf8_length(line_before(place)) + 1);
}

/* Hides the value in a setting such as .set("spark.cassandra.auth.password", "value"). */
static void hide_passwords(char *text)
{
    static const char key_end[] = ".password\"";
    for (char *at = text; (at = strstr(at, key_end)) != NULL;) {
        at += strlen(key_end);
        at += strspn(at, ",-> ");
        if (*at != '"')
            continue;
        for (at++; *at != '\0' && *at != '"'; at++) {
            if (*at == '\\' && at[1] != '\0')
                *at++ = '*';
            *at = '*';
        }
    }
}

void sp_hide_secrets(char *text)
{
    hide_passwords(text);
    for (char *url = text, *end; (url = strstr(url, "://")) != NULL; url = end) {
        url += strlen("://");
        end = url + strcspn(url, "\" \n");
        char *query = memchr(url, '?', (size_t)(end - url));
        char *at = memrchr(url, '@', (size_t)(end - url));
        if (at != NULL)
            memset(url, '*', (size_t)(at - url));
        if (query != NULL)
            memset(query + 1, '*', (size_t)(end - query - 1));
    }
}

/* A copy of the place's whole line, with secrets hidden. They must be hidden before the line is
 * shortened, since part of a URL no longer shows what is secret. */
static char *line_to_show(sp_env *env, sp_place place)
{
    spill_str before = line_before(place);
    size_t len = before.len + strcspn(before.ptr + before.len, "\r\n");
    char *line = sp_alloc(env, len + 1);
    if (line == NULL)
        return NULL;
    /* A tab would move the line and not the caret. */
    for (size_t i = 0; i < len; i++)
        line[i] = (char)(iscntrl((unsigned char)before.ptr[i]) ? ' ' : before.ptr[i]);
    line[len] = '\0';
    sp_hide_secrets(line);
    return line;
}

static void show_line(sp_env *env, const char *line, size_t offset)
{
    spill_str before = {line, offset}, after = {line + offset, strlen(line + offset)};
    size_t column = sp_utf8_length(before);
    size_t shown = sp_min(column, SHOWN_BEFORE);
    size_t start = sp_utf8_skip(before, column - shown);
    size_t end = offset + sp_min(after.len, sp_utf8_skip(after, SHOWN_AFTER));
    sp_error_suffix(env, "\n    %.*s\n    %*s^", (int)(end - start), line + start, (int)shown, "");
}

void sp_reject(sp_compiler *c, const char *format, ...)
{
    char text[sizeof c->env->error.message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    char *line = line_to_show(c->env, c->here);
    sp_fail(c->env, SPILL_ERR_USAGE, "%s", text);
    sp_blame_place(c->env, c->here);
    if (line != NULL)
        show_line(c->env, line, line_before(c->here).len);
    sp_free(c->env, line);
    longjmp(c->escape, 1);
}

static void note_refusal(sp_compiler *c)
{
    spill_error error;
    sp_error_take(c->env, &error);
    size_t offset = c->here.source->bytes_before + c->here.offset;
    sp_refusal **link = &c->refusals;
    while (*link != NULL && (*link)->offset < offset)
        link = &(*link)->next;
    if (*link == NULL || (*link)->offset != offset)
        *link = SP_NEW(c, (sp_refusal){*link, offset, sp_text(c, "%s", error.message)});
    if (++c->refusal_count == REFUSALS_MAX)
        c->goes_on = false;
}

bool sp_recover(sp_compiler *c, void (*work)(void *arg), void *arg)
{
    sp_compiler before;
    if (!c->goes_on) {
        work(arg);
        return true;
    }
    before = *c;
    if (setjmp(c->escape) == 0) {
        work(arg);
        memcpy(c->escape, before.escape, sizeof c->escape);
        return true;
    }
    memcpy(c->escape, before.escape, sizeof c->escape);
    if (c->env->error.status == SPILL_ERR_USAGE)
        note_refusal(c);
    if (!sp_ok(c->env) || !c->goes_on)
        sp_abandon(c);
    sp_undo(c, before.changes);
    c->depth = before.depth;
    c->here = before.here;
    return false;
}

void sp_abandon(sp_compiler *c)
{
    longjmp(c->escape, 1);
}

void sp_take_step(sp_compiler *c)
{
    enum { STEPS_MAX = 1000000 };
    if (++c->steps > STEPS_MAX)
        sp_reject(c, "with its calls written out, a script is limited to %d steps", STEPS_MAX);
}

void sp_descend(sp_compiler *c)
{
    if (++c->depth > SP_NESTING_MAX)
        sp_reject(c, "a script is limited to %d levels of nesting; name some parts with val",
                  SP_NESTING_MAX);
}

void sp_suggest(void *suggestion, spill_str name)
{
    sp_suggestion *it = suggestion;
    it->nearest.typed = spill_cstr(it->typed).as.bytes;
    sp_nearest_offer(&it->nearest, name);
}

const char *sp_suggestion_text(sp_compiler *c, const sp_suggestion *suggestion)
{
    return sp_text(c, "%s", sp_did_you_mean(&suggestion->nearest).text);
}
