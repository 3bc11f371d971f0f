/* script/library/text/translate.c: a recursive-descent parser that writes as it reads. A problem
 * moves it to the end of the pattern, so that every loop stops. */
#include "script/library/text/translate.h"

#include <stdio.h>

#include "formats/text/utf8.h"
#include "script/library/text/char_set.h"

enum {
    END = -1,
    NO_CHAR = -2,
    QUOTED = 1 << 24, /* added to a character between \Q and \E, so that it equals no operator */
    DEPTH_MAX = 100,
    UNBOUNDED = INT32_MAX,
    BEHIND_LENGTHS_MAX = 1000,
    TEXT_BYTES_MAX = 1 << 20, /* PCRE2 compiles nothing near this size */
};

typedef struct pattern_parser {
    sp_env *env;
    const int32_t *at; /* the characters finish with END */
    const int32_t *end;
    int flags;
    bool for_ascii;
    unsigned depth;
    unsigned groups;
    unsigned look_behinds;
    sp_buffer run; /* the plain text that the last items at the top level stand for */
    sp_translation *out;
    sp_pattern_problem *problem;
} pattern_parser;

/* What is known about a part of the pattern. */
typedef struct pattern_part {
    size_t shortest; /* in characters */
    size_t longest;
    bool may_stop_early; /* it may match nothing although it could match more, or only in places */
    bool has_choice;     /* it has a | or a quantifier that is not one number */
    bool has_loop;       /* it repeats a group that has a choice, so Java knows no longest length */
    bool is_atomic;
    bool is_set;
    int32_t character; /* if it is one plain character, that plus 1; else 0 */
} pattern_part;

static const pattern_part assertion = {.may_stop_early = true};
static const pattern_part one_of_set = {.shortest = 1, .longest = 1, .is_set = true};

static void stop(pattern_parser *p, bool unsupported, const char *message)
{
    if (p->problem->message[0] == '\0') {
        p->problem->unsupported = unsupported;
        snprintf(p->problem->message, sizeof p->problem->message, "%s", message);
    }
    p->at = p->end;
}

static void invalid(pattern_parser *p, const char *message)
{
    stop(p, false, message);
}

static void unsupported(pattern_parser *p, const char *what)
{
    stop(p, true, what);
}

#define emit(p, ...) sp_buffer_printf((p)->env, &(p)->out->text, __VA_ARGS__)

static void emit_callout(pattern_parser *p, unsigned number)
{
    p->out->has_callouts = true;
    emit(p, "(?:(?C%u))", number);
}

/* Puts a group around all that has been written since `start`. */
static void enclose(pattern_parser *p, size_t start, const char *opener)
{
    size_t len = strlen(opener), moved = p->out->text.bytes - start;
    if (!emit(p, "%s)", opener))
        return;
    char *text = (char *)p->out->text.data + start;
    memmove(text + len, text, moved);
    for (size_t i = 0; i < len; i++)
        text[i] = opener[i];
}

static bool is_one_of(int32_t c, const char *these)
{
    return c > 0 && c < 0x80 && strchr(these, c) != NULL;
}

static bool is_letter(int32_t c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool ends_line(const pattern_parser *p, int32_t c)
{
    return c == '\n' ||
           (!(p->flags & SP_UNIX_LINES) && (c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029));
}

static int32_t peek(pattern_parser *p)
{
    while ((p->flags & SP_COMMENTS) && is_one_of(*p->at, " \t\n\v\f\r#")) {
        if (*p->at++ != '#')
            continue;
        while (*p->at != END && !ends_line(p, *p->at))
            p->at++;
    }
    return *p->at;
}

/* Takes the next character, even if it is a space that (?x) would skip. */
static int32_t take_raw(pattern_parser *p)
{
    return *p->at == END ? END : *p->at++;
}

static int32_t take(pattern_parser *p)
{
    peek(p);
    return take_raw(p);
}

static bool accept(pattern_parser *p, int32_t c)
{
    return peek(p) == c && take_raw(p) == c;
}

static int digit_of(int32_t c, int base)
{
    int digit = c >= '0' && c <= '9' ? c - '0' : is_letter(c) ? (c | 0x20) - 'a' + 10 : base;
    return digit < base ? digit : -1;
}

/* Reads from `fewest` to `most` digits, but none that would take the number past `highest`. */
static int32_t read_number(pattern_parser *p, int base, int fewest, int most, int32_t highest)
{
    int64_t number = 0;
    int count = 0;
    for (int digit;
         count < most && (digit = digit_of(peek(p), base)) >= 0 && number * base + digit <= highest;
         count++, p->at++)
        number = number * base + digit;
    if (count < fewest)
        invalid(p, "a digit is missing");
    return (int32_t)number;
}

/* Reads what follows \u. Two such escapes may be the halves of one character. */
static int32_t read_utf16(pattern_parser *p)
{
    int32_t high = read_number(p, 16, 4, 4, UNBOUNDED);
    const int32_t *after = p->at;
    if (high >> 10 == 0xD800 >> 10 && accept(p, '\\') && accept(p, 'u')) {
        int32_t low = read_number(p, 16, 4, 4, UNBOUNDED);
        if (low >> 10 == 0xDC00 >> 10)
            return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
    }
    p->at = p->problem->message[0] == '\0' ? after : p->end;
    return high;
}

/* Gives the character of an escape, whose backslash and first character c have been read. */
static int32_t read_escaped(pattern_parser *p, int32_t c)
{
    static const char letters[] = "aefnrtv", controls[] = "\a\033\f\n\r\t\v";
    if (is_one_of(c, letters))
        return controls[strchr(letters, c) - letters];
    if (c == '0')
        return read_number(p, 8, 1, 3, 0xFF);
    if (c == 'u')
        return read_utf16(p);
    if (c == 'c' && peek(p) != END && peek(p) < QUOTED)
        return take(p) ^ 64;
    if (c == 'x' && !accept(p, '{'))
        return read_number(p, 16, 2, 2, UNBOUNDED);
    if (c == 'x') {
        c = read_number(p, 16, 1, UNBOUNDED, SP_CHAR_MAX);
        if (!accept(p, '}'))
            invalid(p, "\\x{ needs a character's number and a }");
    } else if (c == 'N') {
        unsupported(p, "\\N{name} is not supported; write the character itself");
    } else if (c == END || digit_of(c, 36) >= 0) {
        invalid(p, c == END ? "it ends in a backslash" : "this escape has no meaning here");
    }
    return c == END ? 0 : c & ~QUOTED;
}

static sp_char_set new_set(const pattern_parser *p)
{
    return (sp_char_set){.env = p->env, .last = p->for_ascii ? 0x7F : SP_CHAR_MAX};
}

/* If the escape that starts with c is a class, such as \d or \p{L}, reads it into the set. */
static bool read_named_set(pattern_parser *p, int32_t c, sp_char_set *set)
{
    char name[64] = {'\\', (char)(c | 0x20)};
    if (!is_one_of(c, "dDsSwWhHvVpP"))
        return false;
    if ((c | 0x20) == 'p') {
        bool braced = accept(p, '{');
        size_t len = 0;
        do {
            int32_t next = take(p);
            if (next < ' ' || next > '~' || is_one_of(next, "\\}") || len + 1 == sizeof name)
                invalid(p, "\\p needs a property's name, as in \\p{Alpha}");
            name[len++] = (char)next;
        } while (braced && p->at != p->end && !accept(p, '}'));
        name[sp_min(len, sizeof name - 1)] = '\0';
        if (braced && p->at[-1] != '}')
            invalid(p, "a } is missing");
    }
    if (sp_char_set_add_named(set, name, c < 'a', p->flags))
        return true;
    char message[sizeof p->problem->message];
    snprintf(message, sizeof message, "the property %s is not supported; write a range", name);
    unsupported(p, message);
    return true;
}

/* Reads a character, a range or a named set in a class. */
static void read_member(pattern_parser *p, sp_char_set *set)
{
    int32_t low = take(p);
    if (low == '\\') {
        int32_t c = take_raw(p);
        /* At either end of a range, \v is the vertical tab alone. */
        if ((c != 'v' || *p->at != '-') && read_named_set(p, c, set))
            return;
        low = read_escaped(p, c);
    }
    int32_t high = low &= ~QUOTED;
    if (peek(p) == '-' && !is_one_of(p->at[1], "[]")) {
        p->at++;
        high = take(p);
        high = high == '\\' ? read_escaped(p, take_raw(p)) : high & ~QUOTED;
    }
    if (high < low)
        invalid(p, "a range of characters is out of order");
    else if (low >= 0)
        sp_char_set_add(set, low, high, p->flags);
}

static bool descend(pattern_parser *p)
{
    if (++p->depth > DEPTH_MAX)
        unsupported(p, "nesting this deep is not supported");
    return p->depth <= DEPTH_MAX;
}

static bool read_class(pattern_parser *p, sp_char_set *set);

/* Reads members up to the class's end or an &&. Java's versions disagree about an operand after &&
 * that is empty, has an & of its own, or has plain members after a class. */
static void read_operand(pattern_parser *p, sp_char_set *set, bool is_first)
{
    bool is_empty = true, has_class = false, is_unclear = false;
    for (int32_t c; (c = peek(p)) != END && (c != ']' || (is_first && is_empty));
         is_empty = false) {
        if (c == '&' && p->at[1] == '&')
            break;
        is_unclear |=
            c == '&' ? !is_first || (p->flags & SP_COMMENTS) : !is_first && has_class && c != '[';
        if (accept(p, '[')) {
            sp_char_set inner = new_set(p);
            bool negated = read_class(p, &inner);
            sp_char_set_unite(set, negated, &inner);
            has_class = true;
        } else {
            read_member(p, set);
        }
    }
    if (peek(p) == END)
        invalid(p, "a ] is missing");
    else if (is_empty || is_unclear)
        unsupported(p, "this use of & in a class is not supported; write [a-z&&[^x]], or \\&");
}

/* Reads what follows a [, and gives whether it is negated. */
static bool read_class(pattern_parser *p, sp_char_set *set)
{
    bool negated = *p->at == '^';
    p->at += negated;
    if (descend(p))
        read_operand(p, set, true);
    while (take(p) == '&') {
        p->at++;
        sp_char_set other = new_set(p);
        read_operand(p, &other, false);
        sp_char_set_intersect(set, &other);
    }
    p->depth--;
    return negated;
}

static void emit_named_set(pattern_parser *p, const char *name, bool negated)
{
    sp_char_set set = new_set(p);
    sp_char_set_add_named(&set, name, false, p->flags);
    sp_char_set_write(&p->out->text, negated, &set);
}

static void emit_line_ends(pattern_parser *p, bool negated)
{
    if (p->flags & SP_UNIX_LINES)
        emit(p, negated ? "[^\\n]" : "\\n");
    else
        emit_named_set(p, "\\n", negated);
}

/* Writes ^ or $. Neither matches between a CR and an LF, and no line starts at the text's end. */
static pattern_part emit_anchor(pattern_parser *p, bool is_start, bool multiline)
{
    bool is_unix = p->flags & SP_UNIX_LINES;
    if (is_start && !multiline) {
        emit(p, "\\A");
        return assertion;
    }
    emit(p, is_start ? "(?!\\z)(?<!" : multiline ? "(?!" : "(?=\\z|");
    emit_line_ends(p, multiline);
    emit(p, multiline ? ")" : is_unix ? "\\z)" : "\\z|\\r\\n\\z)");
    if (!is_unix)
        emit(p, "(?!(?<=\\r)\\n)");
    return assertion;
}

static pattern_part emit_boundary(pattern_parser *p, bool wanted)
{
    if (p->for_ascii) {
        emit(p, wanted ? "\\b" : "\\B");
    } else if (p->flags & SP_UNICODE_CLASSES) {
        const char *before[] = {"(?(?<=", wanted ? ")(?!" : ")(?=", wanted ? ")|(?=" : ")|(?!"};
        for (size_t i = 0; i < SP_LENGTH(before); i++) {
            emit(p, "%s", before[i]);
            emit_named_set(p, "\\w", false);
        }
        emit(p, "))");
    } else {
        emit_callout(p, wanted ? SP_CALLOUT_BOUNDARY : SP_CALLOUT_NO_BOUNDARY);
    }
    return assertion;
}

static pattern_part emit_character(pattern_parser *p, int32_t c)
{
    pattern_part part = one_of_set;
    bool has_cases = (p->flags & SP_IGNORE_CASE) && (is_letter(c) || c >= 0x80);
    part.character = has_cases ? 0 : c + 1;
    if (!has_cases && digit_of(c, 36) >= 0) {
        emit(p, "%c", c);
    } else {
        sp_char_set set = new_set(p);
        sp_char_set_add(&set, c, c, p->flags);
        sp_char_set_write(&p->out->text, false, &set);
    }
    return part;
}

/* Copies a group's name and the > after it. */
static void read_name(pattern_parser *p)
{
    bool is_name = is_letter(peek(p));
    while (digit_of(peek(p), 36) >= 0)
        emit(p, "%c", take(p));
    if (!is_name || !accept(p, '>'))
        invalid(p, "a group's name must be a letter, then letters or digits, between < and >");
    emit(p, ">");
}

/* A number takes in further digits only while a group of that number has been opened. */
static pattern_part read_back_reference(pattern_parser *p, int32_t c)
{
    emit(p, p->flags & SP_IGNORE_CASE ? "(?i:" : "(?:");
    if (c == 'k') {
        if (!accept(p, '<'))
            invalid(p, "\\k needs a group's name, as in \\k<name>");
        emit(p, "\\k<");
        read_name(p);
    } else {
        int group = c - '0';
        while (digit_of(peek(p), 10) >= 0 && 10 * group + (*p->at - '0') <= (int)p->groups)
            group = 10 * group + (take(p) - '0');
        emit(p, "\\g{%d}", group);
    }
    emit(p, ")");
    return (pattern_part){.longest = UNBOUNDED};
}

static pattern_part read_escape(pattern_parser *p)
{
    int32_t c = take_raw(p);
    sp_char_set set = new_set(p);
    if (read_named_set(p, c, &set)) {
        sp_char_set_write(&p->out->text, false, &set);
        return one_of_set;
    }
    if (is_one_of(c, "123456789k"))
        return read_back_reference(p, c);
    if (c == 'X' || (c == 'b' && peek(p) == '{' && p->at[1] == 'g'))
        unsupported(p, "\\X and \\b{g} are not supported; write \\P{M}\\p{M}* for a letter");
    if (c == 'b' || c == 'B')
        return emit_boundary(p, c == 'b');
    if (c == 'A' || c == 'Z')
        return emit_anchor(p, c == 'A', false);
    if (c == 'R') {
        /* Under a quantifier, Java does not go back to split a CR from its LF. */
        emit(p, is_one_of(peek(p), "?*+{") ? "(?>\\r\\n|" : "(?:\\r\\n|");
        emit_named_set(p, "\\v", false);
        emit(p, ")");
        return (pattern_part){.shortest = 1, .longest = 2};
    }
    if (c == 'z')
        emit(p, "\\z");
    else if (c == 'G')
        emit_callout(p, SP_CALLOUT_LAST_MATCH);
    else
        return emit_character(p, read_escaped(p, c));
    return assertion;
}

/* PCRE2 looks behind by a fixed length only. So for each length, from the shortest as in Java, this
 * steps back and matches the body forwards, and a callout checks where it ended. */
static void emit_look_behind(pattern_parser *p, size_t start, pattern_part body, bool negated)
{
    if (body.has_loop)
        invalid(p, "a look-behind repeats a group whose length may vary");
    if (body.shortest == body.longest) {
        enclose(p, start, negated ? "(?<!" : "(?<=");
        return;
    }
    size_t len = p->out->text.bytes - start;
    if (body.longest - body.shortest > BEHIND_LENGTHS_MAX || body.longest == UNBOUNDED ||
        p->look_behinds == SP_LOOK_BEHINDS_MAX ||
        len * (body.longest - body.shortest) > TEXT_BYTES_MAX) {
        unsupported(p, "a look-behind that may be this long is not supported; bound it, as in "
                       "(?<=a{1,20})");
        return;
    }
    sp_buffer copy = {0};
    if (!sp_buffer_printf(p->env, &copy, "%.*s", (int)len, (char *)p->out->text.data + start))
        return;
    p->out->text.bytes = start;
    emit_callout(p, p->look_behinds);
    /* In a (?| group, each alternative numbers its groups alike. */
    emit(p, negated ? "(?!(?|" : "(?=(?|");
    for (size_t length = body.shortest; length <= body.longest; length++)
        emit(p, "(?<=(?=%s(?C%u))(?s:.{%zu}))%s", (char *)copy.data,
             SP_CALLOUT_BEHIND_END + p->look_behinds, length, length < body.longest ? "|" : "))");
    p->look_behinds++;
    sp_buffer_free(p->env, &copy);
}

static void read_flags(pattern_parser *p)
{
    for (bool sets = true;; p->at++) {
        if (sets && accept(p, '-'))
            sets = false;
        if (peek(p) == 'c')
            unsupported(p, "the flag c is not supported");
        if (!is_one_of(peek(p), SP_FLAG_LETTERS))
            return;
        static const char letters[] = SP_FLAG_LETTERS;
        int flag = 1 << (strchr(letters, *p->at) - letters);
        flag |= flag == SP_UNICODE_CLASSES ? SP_UNICODE_CASE : 0;
        p->flags = sets ? p->flags | flag : p->flags & ~flag;
    }
}

static pattern_part read_alternatives(pattern_parser *p);

/* Reads what follows a (. Gives false for flags alone, which last until the outer group ends. */
static bool read_group(pattern_parser *p, pattern_part *part)
{
    int outer_flags = p->flags;
    size_t start = p->out->text.bytes;
    bool captures = !accept(p, '?'), is_behind = !captures && accept(p, '<');
    int32_t kind = !captures && is_one_of(peek(p), is_behind ? "=!" : "=!>") ? take(p) : ':';
    if (captures || (is_behind && kind == ':')) {
        p->groups++;
        emit(p, captures ? "(" : "(?<");
        if (!captures)
            read_name(p);
    } else {
        if (kind == ':') {
            read_flags(p);
            if (accept(p, ')'))
                return false;
            if (!accept(p, ':'))
                invalid(p, "(? is followed by no known flag or kind of group");
        }
        emit(p, "(?%c", is_behind ? ':' : kind);
    }
    *part = descend(p) ? read_alternatives(p) : assertion;
    p->depth--;
    if (!accept(p, ')'))
        invalid(p, "a ) is missing");
    emit(p, ")");
    p->flags = outer_flags;
    if (is_behind && kind != ':' && sp_ok(p->env))
        emit_look_behind(p, start, *part, kind == '!');
    part->is_atomic = kind == '>';
    if (kind == '=' || kind == '!')
        *part = assertion;
    return true;
}

/* Gives false if it read only flags. */
static bool read_atom(pattern_parser *p, pattern_part *part)
{
    *part = one_of_set;
    /* Java repeats the empty text for a count that follows nothing, as the second in a{2}{3}. */
    int32_t c = peek(p) == '{' ? NO_CHAR : take(p);
    if (c == '(')
        return read_group(p, part);
    if (c == NO_CHAR) {
        *part = (pattern_part){0};
    } else if (c == '[') {
        sp_char_set set = new_set(p);
        bool negated = read_class(p, &set);
        sp_char_set_write(&p->out->text, negated, &set);
    } else if (c == '.' && (p->flags & SP_DOT_ALL)) {
        emit(p, "[\\s\\S]");
    } else if (c == '.') {
        emit_line_ends(p, true);
    } else if (is_one_of(c, "?*+")) {
        invalid(p, "a ?, * or + follows nothing that it could repeat");
    } else {
        *part = c == '\\'              ? read_escape(p)
                : c == '^' || c == '$' ? emit_anchor(p, c == '^', p->flags & SP_MULTILINE)
                                       : emit_character(p, c & ~QUOTED);
    }
    return true;
}

/* Applies any quantifier to the atom that was written at `start`. Gives whether it is a plain +. */
static bool read_quantifier(pattern_parser *p, size_t start, pattern_part *part)
{
    if (!is_one_of(peek(p), "?*+{"))
        return false;
    int32_t c = take(p);
    size_t fewest = c == '+', most = c == '?' ? 1 : UNBOUNDED;
    if (c == '{') {
        if (digit_of(*p->at, 10) < 0)
            invalid(p, "a { starts no count; write \\{ for a brace");
        fewest = most = (size_t)read_number(p, 10, 1, UNBOUNDED, UNBOUNDED);
        if (accept(p, ','))
            most = peek(p) == '}' ? UNBOUNDED : (size_t)read_number(p, 10, 1, UNBOUNDED, UNBOUNDED);
        if (!accept(p, '}') || most < fewest)
            invalid(p, "a count must be {n}, {n,} or {n,m}, with m no less than n");
    }
    bool is_lazy = accept(p, '?'), is_possessive = !is_lazy && accept(p, '+');
    /* Java stops at the first round that matches nothing, and PCRE2 only in a * or +. */
    if (part->shortest == 0 && part->longest > 0 && part->may_stop_early && most > 1 &&
        (fewest > 1 || most < UNBOUNDED))
        unsupported(p, "a count after a group that may prefer to match nothing is not supported");
    /* In Java each round of a possessive quantifier is final. */
    if (part->longest == 0 || (is_possessive && !part->is_set))
        enclose(p, start, is_possessive ? "(?>" : "(?:");
    emit(p, most == UNBOUNDED ? "{%zu,}" : "{%zu,%zu}", fewest, most);
    emit(p, "%s", is_lazy ? "?" : is_possessive ? "+" : "");
    *part = (pattern_part){.shortest = sp_min(part->shortest * fewest, UNBOUNDED),
                           .longest = sp_min(part->longest * most, UNBOUNDED),
                           .may_stop_early = part->may_stop_early || (is_lazy && fewest == 0),
                           .has_choice = part->has_choice || fewest < most,
                           .has_loop =
                               part->has_loop || (part->has_choice && !is_possessive &&
                                                  !part->is_atomic && (fewest > 0 || most != 1))};
    return c == '+' && !is_lazy;
}

/* Keeps the longest run of plain characters at the top level as the required text. */
static void extend_run(pattern_parser *p, pattern_part part)
{
    if (part.character > 0) {
        char bytes[SP_CHAR_BYTES_MAX];
        if (sp_buffer_append(p->env, &p->run, bytes, sp_utf8_put(bytes, part.character - 1)))
            return;
    }
    if (p->run.bytes > p->out->required.bytes) {
        sp_buffer shorter = p->out->required;
        p->out->required = p->run;
        p->run = shorter;
    }
    p->run.bytes = 0;
}

static pattern_part read_sequence(pattern_parser *p)
{
    pattern_part all = {0}, part;
    for (size_t count = 0; peek(p) != END && !is_one_of(*p->at, "|)") && sp_ok(p->env);) {
        size_t start = p->out->text.bytes;
        unsigned groups = p->groups;
        if (!read_atom(p, &part))
            continue;
        if (p->groups > groups && part.longest == 0 && is_one_of(peek(p), "*{"))
            unsupported(p, "repeating a group that can only be empty is not supported");
        bool is_set = part.is_set, repeats = read_quantifier(p, start, &part);
        all.shortest = sp_min(all.shortest + part.shortest, UNBOUNDED);
        all.longest = sp_min(all.longest + part.longest, UNBOUNDED);
        all.may_stop_early |= part.may_stop_early;
        all.has_choice |= part.has_choice;
        all.has_loop |= part.has_loop;
        if (p->out->text.bytes > TEXT_BYTES_MAX)
            unsupported(p, "a pattern this large is not supported");
        if (p->depth > 0)
            continue;
        extend_run(p, part);
        p->out->is_literal = (count == 0 || p->out->is_literal) && part.character > 0;
        p->out->is_class = count++ == 0 && is_set && (part.is_set || repeats);
        p->out->repeats = repeats;
    }
    all.may_stop_early &= all.shortest == 0;
    return all;
}

static pattern_part read_alternatives(pattern_parser *p)
{
    pattern_part all = read_sequence(p);
    while (accept(p, '|')) {
        emit(p, "|");
        pattern_part next = read_sequence(p);
        all.may_stop_early |= all.shortest == 0 || next.may_stop_early;
        all.has_choice = true;
        all.has_loop |= next.has_loop;
        all.shortest = sp_min(all.shortest, next.shortest);
        all.longest = sp_max(all.longest, next.longest);
        if (p->depth == 0) {
            p->out->is_literal = p->out->is_class = false;
            p->out->required.bytes = p->run.bytes = 0;
        }
    }
    return all;
}

/* Decodes the source, and takes out \Q and \E. Gives where it put END. */
static int32_t *decode(spill_str source, int32_t *out)
{
    bool quoting = false;
    for (size_t at = 0; at < source.len;) {
        int32_t c = sp_utf8_next(source, &at);
        bool escapes = c == '\\' && at < source.len;
        if (escapes && source.ptr[at] == (quoting ? 'E' : 'Q')) {
            quoting = !quoting;
            at++;
            continue;
        }
        *out++ = quoting ? c | QUOTED : c;
        if (escapes && !quoting)
            *out++ = sp_utf8_next(source, &at);
    }
    *out = END;
    return out;
}

bool sp_translate(sp_env *env, spill_str source, bool for_ascii, sp_translation *out,
                  sp_pattern_problem *problem)
{
    *out = (sp_translation){0};
    *problem = (sp_pattern_problem){0};
    int32_t *characters = sp_alloc(env, (source.len + 1) * sizeof *characters);
    if (characters == NULL)
        return false;
    pattern_parser p = {
        env,        characters,        decode(source, characters), .for_ascii = for_ascii,
        .out = out, .problem = problem};
    emit(&p, "(?:");
    read_alternatives(&p);
    if (peek(&p) != END)
        invalid(&p, "a ) closes no group");
    emit(&p, ")");
    extend_run(&p, assertion);
    sp_buffer_free(env, &p.run);
    sp_free(env, characters);
    return sp_ok(env) && problem->message[0] == '\0';
}

void sp_translation_free(sp_env *env, sp_translation *translation)
{
    sp_buffer_free(env, &translation->text);
    sp_buffer_free(env, &translation->required);
}
