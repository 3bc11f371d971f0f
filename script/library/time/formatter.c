#include "script/library/time/formatter.h"

#include <ctype.h>
#include <stdlib.h>

enum { CACHED_FORMATTERS = 8, DIGITS_MAX = 19, PROBLEM_BYTES = 120 };

typedef struct formatter_cache {
    size_t next;
    sp_formatter each[CACHED_FORMATTERS];
} formatter_cache;

typedef struct pattern_problem {
    char text[PROBLEM_BYTES];
    bool is_limit; /* Java would take the pattern */
} pattern_problem;

static sp_time_field field_of_letter(char letter, bool legacy)
{
    static const char letters[] = "uyYMLQqwdDEaHkKhmsSnN";
    static const sp_time_field fields[] = {
        SP_YEAR,          SP_YEAR_OF_ERA, SP_US_WEEK_YEAR, SP_MONTH_OF_YEAR,
        SP_MONTH_OF_YEAR, SP_QUARTER,     SP_QUARTER,      SP_US_WEEK,
        SP_DAY_OF_MONTH,  SP_DAY_OF_YEAR, SP_WEEKDAY,      SP_HALF_OF_DAY,
        SP_HOUR,          SP_CLOCK_HOUR,  SP_HOUR_OF_HALF, SP_CLOCK_HOUR_OF_HALF,
        SP_MINUTE,        SP_SECOND,      SP_NANO,         SP_NANO,
        SP_NANO_OF_DAY};
    const char *found = strchr(letters, letter);
    return legacy && letter == 'u'   ? SP_WEEKDAY
           : legacy && letter == 'S' ? SP_MILLI
           : found != NULL           ? fields[found - letters]
           : letter == 'f'           ? SP_NANO
           : strchr("Vz", letter)    ? SP_ZONE
                                     : SP_OFFSET;
}

/* How often a letter may be repeated here, which is 0 if it is not supported. */
static size_t count_max(char letter, int64_t style)
{
    if (style & SP_LEGACY)
        return strchr("XzZ", letter) ? 3 + (letter == 'Z') * 16
                                     : DIGITS_MAX * (strchr("yYMLwdDEuaHkKhmsS", letter) != NULL);
    return strchr("uyYnN", letter)         ? DIGITS_MAX
           : letter == 'S'                 ? 9
           : strchr("XxZ", letter)         ? 5
           : strchr("MLE", letter)         ? 4
           : strchr("Dz", letter)          ? 3
           : strchr("QqwdHkKhmsV", letter) ? 2
                                           : letter == 'a' || (letter == 'f' && style & SP_ISO);
}

static sp_time_step step_of(char letter, uint8_t count, bool legacy)
{
    sp_time_step it = {
        SP_STEP_NUMBER, field_of_letter(letter, legacy), letter, count, count, count, 0};
    bool is_year = it.field == SP_YEAR || it.field == SP_YEAR_OF_ERA || letter == 'Y';
    if (it.field >= SP_OFFSET)
        it.kind = letter == 'V'   ? SP_STEP_ZONE_ID
                  : letter == 'z' ? SP_STEP_ZONE_NAME
                                  : SP_STEP_OFFSET;
    else if (letter == 'E' || letter == 'a' || (it.field == SP_MONTH_OF_YEAR && count > 2))
        it.kind = SP_STEP_NAME;
    else if (letter == 'f')
        it = (sp_time_step){SP_STEP_FRACTION, SP_NANO, letter, 1, 0, 9, 0};
    else if (letter == 'S' && !legacy)
        it.kind = SP_STEP_FRACTION;
    else if (is_year && count == 2)
        it.kind = SP_STEP_TWO_DIGITS;
    else if (is_year || count == 1 || letter == 'n' || letter == 'N')
        it.most = DIGITS_MAX;
    else if (letter == 'D')
        it.most = 3;
    return it;
}

/* In yyyyMMdd, the year has to leave four digits. */
static void reserve_digits(sp_formatter *it)
{
    sp_time_step *variable = NULL;
    bool ends_section[SP_PATTERN_BYTES_MAX + 1] = {0};
    for (size_t i = 0; i < it->count; i++) {
        sp_time_step *step = &it->steps[i];
        bool is_number = step->kind >= SP_STEP_NUMBER && step->kind <= SP_STEP_FRACTION;
        variable = ends_section[i] ? NULL : variable;
        if (step->kind == SP_STEP_OPTIONAL)
            ends_section[i + 1 + step->count] = true;
        /* BASIC_ISO_DATE has a year of exactly four digits. */
        if (is_number && variable != NULL && it->style & SP_ISO)
            variable->most = variable->least;
        else if (!is_number || step->least != step->most)
            variable = is_number ? step : NULL;
        else if (variable != NULL)
            variable->reserved += step->most;
    }
}

static bool complain(pattern_problem *problem, bool is_limit, const char *format, spill_str part)
{
    problem->is_limit = is_limit;
    snprintf(problem->text, sizeof problem->text, format, (int)sp_min(part.len, 20), part.ptr);
    return false;
}

static bool add_letters(sp_formatter *it, spill_str run, pattern_problem *problem)
{
    char letter = *run.ptr;
    bool legacy = it->style & SP_LEGACY;
    if (run.len <= count_max(letter, it->style) && (letter != 'V' || run.len == 2) &&
        (letter != 'Z' || run.len != 4 || legacy)) {
        it->steps[it->count++] = step_of(letter, (uint8_t)run.len, legacy);
        return true;
    }
    bool is_known =
        strchr(legacy ? "GWFzyYMLwdDEuaHkKhmsSZ" : "GgMLQqEecFWBAvzOZp", letter) != NULL;
    return complain(problem, is_known,
                    is_known ? "%.*s is not supported in a date's pattern"
                             : "%.*s means nothing in a date's pattern; put text in single quotes",
                    run);
}

static bool compile(sp_formatter *it, spill_str pattern, int64_t style, pattern_problem *problem)
{
    *it = (sp_formatter){.style = style, .len = SIZE_MAX};
    if (pattern.len > SP_PATTERN_BYTES_MAX)
        return complain(problem, true, "the date's pattern %.*s... is longer than 127 bytes",
                        pattern);
    size_t open[SP_PATTERN_BYTES_MAX], depth = 0;
    bool is_quoted = false;
    for (size_t at = 0, end; at < pattern.len; at = end) {
        char mark = pattern.ptr[at];
        end = at + 1;
        bool is_doubled = end < pattern.len && pattern.ptr[end] == mark;
        if (mark == '\'' && !is_doubled) {
            is_quoted = !is_quoted;
        } else if (!is_quoted && isalpha((unsigned char)mark)) {
            while (end < pattern.len && pattern.ptr[end] == mark)
                end++;
            if (!add_letters(it, sp_substring(pattern, at, end), problem))
                return false;
        } else if (is_quoted || style & SP_LEGACY || memchr("[]{}#", mark, 5) == NULL) {
            it->steps[it->count++] = (sp_time_step){SP_STEP_LITERAL, .letter = mark};
            end += mark == '\'';
        } else if (mark == '[') {
            open[depth++] = it->count;
            it->steps[it->count++] = (sp_time_step){.kind = SP_STEP_OPTIONAL};
        } else if (mark == ']' && depth > 0) {
            depth--;
            it->steps[open[depth]].count = (uint8_t)(it->count - open[depth] - 1);
        } else {
            return complain(problem, false, "put %.*s in single quotes in a date's pattern",
                            sp_substring(pattern, at, end));
        }
    }
    if (is_quoted)
        return complain(problem, false, "the date's pattern %.*s lacks a closing quote", pattern);
    while (depth-- > 0)
        it->steps[open[depth]].count = (uint8_t)(it->count - open[depth] - 1);
    reserve_digits(it);
    memcpy(it->pattern, pattern.ptr, it->len = pattern.len);
    return true;
}

static void forget_formatters(sp_machine *m, void *cache)
{
    (void)m;
    ((formatter_cache *)cache)->next = 0;
}

static const sp_formatter *compiled(const sp_site *site, spill_str pattern, int64_t style)
{
    formatter_cache *cache = sp_thread_cache(site->m, sizeof *cache, forget_formatters);
    for (const sp_formatter *it = cache->each; it < cache->each + CACHED_FORMATTERS; it++) {
        if (it->len == pattern.len && it->style == style &&
            memcmp(it->pattern, pattern.ptr, pattern.len) == 0)
            return it;
    }
    pattern_problem problem;
    sp_formatter *it = &cache->each[cache->next++ % CACHED_FORMATTERS];
    if (compile(it, pattern, style, &problem))
        return it;
    site->m->hit_limit |= problem.is_limit;
    sp_raise(site, "%s", problem.text);
}

const sp_formatter *sp_formatter_at(const sp_site *site, const sp_column *columns, size_t row)
{
    return compiled(site, columns[0].strings[row], columns[2].longs[row]);
}

sp_node *sp_check_time_pattern(sp_compiler *c, sp_node *call)
{
    sp_node *pattern = call->kids[0];
    pattern_problem problem;
    if (pattern->kind != SP_NODE_CONSTANT)
        return call;
    if (!compile(&(sp_formatter){0}, pattern->constant.as.bytes, call->kids[1]->constant.as.i64,
                 &problem))
        sp_reject(c, "%s", problem.text);
    return pattern;
}

void sp_require_time_pattern(sp_site *site)
{
    for (size_t i = 0; i < site->rows; i++)
        compiled(site, site->args[0]->strings[i], site->args[1]->longs[i]);
    site->result = site->args[0];
}

spill_str sp_time_name(sp_time_field field, int64_t value, bool is_full)
{
    if (field == SP_HALF_OF_DAY)
        return (spill_str){value == 0 ? "AM" : "PM", 2};
    const char *name = field == SP_WEEKDAY ? sp_day_names[value - 1] : sp_month_names[value - 1];
    return (spill_str){name, is_full ? strlen(name) : 3};
}

/* A time that is being written. */
typedef struct time_writer {
    const sp_site *site;
    bool legacy;
    uint32_t fields;
    sp_time time;
    sp_date date;
    bool skips_offset_ids; /* the ISO formatters add a zone only if it is more than an offset */
} time_writer;

static char *put_offset(char *at, sp_time_step step, int64_t offset, bool legacy)
{
    bool is_rfc = step.letter == 'Z' && (legacy || step.count < 4);
    size_t form = is_rfc ? 2 : step.count;
    if (offset == 0 && step.letter != 'x' && !is_rfc)
        return stpcpy(at, "Z");
    uint64_t size = (uint64_t)labs(offset), parts[] = {size / 3600, size / 60 % 60, size % 60};
    size_t count = form > 3 && parts[2] != 0 ? 3 : form == 1 && (legacy || parts[1] == 0) ? 1 : 2;
    *at++ = offset < 0 ? '-' : '+';
    for (size_t i = 0; i < count; i++)
        at = sp_put_digits(stpcpy(at, i > 0 && form % 2 == 1 && form > 1 ? ":" : ""), parts[i], 2);
    return at;
}

static char *put_zone_name(char *at, const time_writer *it)
{
    spill_str id = it->time.zone;
    spill_str name = sp_zone_at_instant(sp_zone_named(it->site, id), it->time, true).zone;
    if (name.len == 0 && memchr(id.ptr, ':', id.len) == NULL)
        sp_raise_limit(it->site,
                       "the pattern letter z is not supported for %s at this time; use XXX",
                       sp_quote(it->site->m, id));
    return name.len > 0 ? mempcpy(at, name.ptr, name.len) : mempcpy(at, id.ptr, id.len);
}

static char *put_fraction(char *at, sp_time_step step, int64_t nano)
{
    if (step.letter == 'S')
        return sp_put_digits(at, (uint64_t)nano, 9) - 9 + step.count;
    char *end = sp_put_digits(stpcpy(at, "."), (uint64_t)nano, 9);
    while (end[-1] == '0')
        end--;
    return nano != 0 ? end : at;
}

static char *put_step(char *at, const time_writer *it, sp_time_step step)
{
    int64_t value = sp_time_field_of(&it->time, &it->date, step.field, it->legacy);
    switch (step.kind) {
    case SP_STEP_NAME: {
        spill_str name = sp_time_name(step.field, value, step.count > 3);
        return mempcpy(at, name.ptr, name.len);
    }
    case SP_STEP_OFFSET:
        return put_offset(at, step, value, it->legacy);
    case SP_STEP_ZONE_ID:
        return mempcpy(at, it->time.zone.ptr, it->time.zone.len);
    case SP_STEP_ZONE_NAME:
        return put_zone_name(at, it);
    case SP_STEP_FRACTION:
        return put_fraction(at, step, value);
    case SP_STEP_TWO_DIGITS:
        return sp_put_digits(at, (uint64_t)labs(value) % 100, 2);
    default:
        break;
    }
    if (step.most == 4 && !it->legacy && step.field == SP_YEAR && (value < 0 || value > 9999))
        sp_raise_time(it->site, "BASIC_ISO_DATE has only the years from 0 to 9999");
    bool is_signed = !it->legacy && step.count >= 4 && step.field < SP_HOUR;
    char *digits = at + (value < 0),
         *end = sp_put_digits(digits, (uint64_t)labs(value), step.count);
    if (value < 0)
        *at = '-';
    else if (is_signed && end - digits > step.count)
        end = sp_put_digits(stpcpy(at, "+"), (uint64_t)value, step.count);
    return end;
}

/* Gives NULL if the time lacks a field of an optional section. */
static char *put_steps(char *at, const time_writer *it, const sp_time_step *step, size_t count,
                       bool is_optional)
{
    for (const sp_time_step *end = step + count; step < end; step++) {
        if (step->kind == SP_STEP_LITERAL) {
            *at++ = step->letter;
        } else if (step->kind == SP_STEP_OPTIONAL) {
            char *after = put_steps(at, it, step + 1, step->count, true);
            at = after != NULL ? after : at;
            step += step->count;
        } else if (it->fields >> step->field & 1 &&
                   !(step->kind == SP_STEP_ZONE_ID && it->skips_offset_ids)) {
            at = put_step(at, it, *step);
        } else if (is_optional) {
            return NULL;
        } else {
            sp_raise_time(
                it->site, "the pattern letter %c needs the %s, which %s lacks%s", step->letter,
                sp_time_field_name(step->field), sp_arg_type(it->site, 1)->text,
                it->fields >> SP_EPOCH_SECOND & 1 ? "; give the formatter a zone with withZone"
                                                  : "");
        }
    }
    return at;
}

static char *put_instant(char *at, const time_writer *it)
{
    if (!(it->fields >> SP_EPOCH_SECOND & 1))
        sp_raise_time(it->site, "%s is no instant; give it a zone with atZone",
                      sp_arg_type(it->site, 1)->text);
    int64_t cells[] = {sp_epoch_second(it->time), it->time.nano % SP_SECOND_NANOS};
    return sp_put_time(at, SP_INSTANT, (sp_column[]){{.longs = cells}, {.longs = cells + 1}}, 0);
}

/* A formatter's zone moves an instant to that zone, and only labels any other time. */
static void apply_zone(time_writer *it, sp_zone *zone)
{
    if (it->fields >> SP_EPOCH_SECOND & 1) {
        it->time = sp_zone_at_instant(zone, it->time, it->legacy);
        it->fields = sp_fields_of(SP_ZONED_DATE_TIME);
    }
    it->time.zone = sp_zone_id(zone);
    it->fields |= UINT32_C(1) << SP_ZONE;
}

void sp_format_times(sp_site *site)
{
    const sp_column *formatters = site->args[0];
    sp_logical type = sp_logical_of(sp_arg_type(site, 1));
    spill_str *texts = sp_result(site)->strings;
    for (size_t i = 0; i < site->rows; i++) {
        const sp_formatter *formatter = sp_formatter_at(site, formatters, i);
        time_writer it = {site, formatter->style & SP_LEGACY, sp_fields_of(type),
                          .time = sp_time_get(type, site->args[1], i)};
        if (formatters[1].strings[i].len > 0)
            apply_zone(&it, sp_zone_named(site, formatters[1].strings[i]));
        it.date = (it.legacy ? sp_legacy_date_of : sp_date_of)(it.time.day);
        it.skips_offset_ids = formatter->style & SP_ISO && sp_is_offset_id(it.time.zone);
        char text[SP_PATTERN_BYTES_MAX * SP_ZONE_BYTES_MAX];
        char *end = formatter->style & SP_ISO_INSTANT
                        ? put_instant(text, &it)
                        : put_steps(text, &it, formatter->steps, formatter->count, false);
        size_t len = (size_t)(end - text);
        texts[i] = (spill_str){memcpy(sp_temporary(site->m, len), text, len), len};
    }
}
