/* script/library/time/zone.c: reads the TZif files of RFC 8536. The C library cannot serve, as it
 * has one zone for the whole process.
 *
 * A file lists the instants at which a zone's clocks changed. It ends with a POSIX rule, such as
 * CET-1CEST,M3.5.0,M10.5.0/3, for the years after the last of them.
 */
#include "script/library/time/zone.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "storage/io.h"

enum { BUCKETS = 64, HEADER_BYTES = 44, FILE_BYTES_MAX = 1 << 16, ABBREVIATION_BYTES = 8 };

/* java.util.TimeZone knows no change before 1900. */
#define LEGACY_START INT64_C(-2208988800)

/* One half of a POSIX rule: standard time or summer time, and when in the year it starts. */
typedef struct zone_season {
    char name[ABBREVIATION_BYTES];
    int64_t offset;
    int month, week, weekday; /* week 5 is the last, and weekday 0 is Sunday */
    int64_t second;           /* of that day, by the clocks of the other season */
} zone_season;

/* A time during which the clocks do not change. */
typedef struct zone_span {
    int64_t from, until, offset;
    const char *name;
} zone_span;

struct sp_zone {
    sp_zone *next;
    char typed[SP_ZONE_BYTES_MAX], id[SP_ZONE_BYTES_MAX];
    size_t typed_len, id_len;
    zone_span recent;
    zone_season seasons[2]; /* the month is 0 if there is no summer time */
    size_t changes;
    const unsigned char *instants, *type_numbers, *types, *names;
    unsigned char file[];
};

typedef struct zone_cache {
    sp_zone *last;
    sp_zone *buckets[BUCKETS];
} zone_cache;

static const char *database(void)
{
    const char *folder = getenv("TZDIR");
    return folder != NULL && *folder != '\0' ? folder : "/usr/share/zoneinfo";
}

static int64_t load_32(const unsigned char *at)
{
    return (int32_t)__builtin_bswap32(sp_load32(at));
}

static int64_t instant_of(const sp_zone *zone, size_t change)
{
    return (int64_t)__builtin_bswap64(sp_load64(zone->instants + 8 * change));
}

/* Reads [+-]h[:m[:s]]. */
static int64_t read_clock(char **at)
{
    int64_t sign = **at == '-' ? -1 : 1, seconds = labs(strtol(*at, at, 10) % 168) * 3600;
    for (int64_t unit = 60; unit > 0 && **at == ':'; unit /= 60)
        seconds += strtol(*at + 1, at, 10) % 60 * unit;
    return sign * seconds;
}

/* Leaves out a name such as <-03>, which is no abbreviation. */
static void read_season(char **at, zone_season *season, int64_t offset)
{
    for (size_t len = 0; isalpha((unsigned char)**at) && len + 1 < sizeof season->name; len++)
        season->name[len] = *(*at)++;
    if (**at == '<' && *(*at = strchrnul(*at, '>')) == '>')
        ++*at;
    season->offset = **at == ',' ? offset : -read_clock(at);
}

static bool read_rule(sp_zone *zone, char *at)
{
    read_season(&at, &zone->seasons[0], 0);
    if (*at == '\n')
        return true;
    read_season(&at, &zone->seasons[1], zone->seasons[0].offset + 3600);
    for (size_t i = 2; i-- > 0;) {
        zone_season *it = &zone->seasons[i];
        int *parts[] = {&it->month, &it->week, &it->weekday};
        if (*at++ != ',')
            return false;
        for (size_t part = 0; part < SP_LENGTH(parts); part++) {
            if (*at != "M.."[part])
                return false;
            *parts[part] = (int)(strtoul(at + 1, &at, 10) % 16);
        }
        it->second = *at == '/' ? (at++, read_clock(&at)) : 7200;
    }
    return *at == '\n';
}

/* The length of a header and its data, in which an instant takes `width` bytes. */
static size_t section_bytes(const unsigned char *header, size_t width)
{
    const size_t item_bytes[] = {1, 1, width + 4, width + 1, 6, 1};
    size_t bytes = HEADER_BYTES;
    for (size_t i = 0; i < SP_LENGTH(item_bytes); i++)
        bytes += (uint32_t)load_32(header + 20 + 4 * i) * item_bytes[i];
    return bytes;
}

/* The file is followed by zeroes. Its first section is for readers of 32 bits. */
static bool read_tzif(sp_zone *zone, size_t bytes)
{
    size_t skipped = section_bytes(zone->file, 4);
    if (skipped + HEADER_BYTES > bytes)
        return false;
    unsigned char *header = zone->file + skipped;
    size_t types = (uint32_t)load_32(header + 36), name_bytes = (uint32_t)load_32(header + 40);
    if (skipped + section_bytes(header, 8) + 2 > bytes || types == 0)
        return false;
    zone->changes = (uint32_t)load_32(header + 32);
    zone->instants = header + HEADER_BYTES;
    zone->type_numbers = zone->instants + 8 * zone->changes;
    zone->types = zone->type_numbers + zone->changes;
    zone->names = zone->types + 6 * types;
    bool ok = true;
    for (size_t i = 0; i < zone->changes; i++)
        ok &= zone->type_numbers[i] < types;
    for (size_t i = 0; i < types; i++)
        ok &= zone->types[6 * i + 5] < name_bytes;
    return ok && read_rule(zone, (char *)header + section_bytes(header, 8) + 1);
}

/* Gives NULL if there is no such region, or with an error in env. */
static sp_zone *read_region(sp_env *env, const char *id)
{
    sp_path path;
    struct stat status;
    bool exists = false;
    bool is_name = isupper((unsigned char)*id) && !sp_among(id, "EST HST MST ROC Factory");
    for (const char *at = id; *at != '\0'; at++)
        is_name &= isalnum((unsigned char)*at) || (at[1] != '/' && strchr("/_+-", *at) != NULL);
    if (!is_name || !sp_path_printf(env, &path, "%s/%s", database(), id) ||
        !sp_path_probe(env, path.text, &status, &exists))
        return NULL;
    if (!exists && sp_path_probe(env, database(), &status, &exists) && !exists)
        sp_fail(env, SPILL_ERR_IO, "the zone %s needs the folder %s; install tzdata, or set TZDIR",
                id, database());
    if (!exists || !S_ISREG(status.st_mode))
        return NULL;
    size_t bytes = sp_min((size_t)status.st_size, FILE_BYTES_MAX);
    sp_file file = {0};
    sp_zone *zone = sp_alloc(env, sizeof *zone + bytes + HEADER_BYTES);
    if (zone != NULL && sp_file_open(env, &file, path.text, O_RDONLY, 0) &&
        sp_file_read(env, &file, zone->file, bytes, 0, &bytes) &&
        (memcmp(zone->file, "TZif", 4) != 0 || !read_tzif(zone, bytes)))
        sp_fail(env, SPILL_ERR_DAMAGED, "%s is not a zone that can be read; install tzdata again",
                path.text);
    sp_file_close(&file);
    if (zone != NULL && sp_ok(env)) {
        stpcpy(zone->id, id);
        /* Java has other abbreviations for these. */
        if (sp_among(id, "Africa/Windhoek America/Adak America/Atka US/Aleutian"))
            *zone->seasons[0].name = *zone->seasons[1].name = '\0';
        return zone;
    }
    sp_free(env, zone);
    return NULL;
}

/* Reads +h, +hh, +hhmm, +hh:mm, +hhmmss or +hh:mm:ss. */
static bool read_offset(const char *at, int64_t *seconds)
{
    size_t len = strlen(at), step = len > 3 && at[3] == ':' ? 3 : 2;
    int64_t sign = *at == '-' ? -1 : 1, unit = 3600;
    if (len == 2 && isdigit((unsigned char)at[1])) {
        *seconds = sign * unit * (at[1] - '0');
        return true;
    }
    if (len < 3 || (len - 3) % step != 0)
        return false;
    *seconds = 0;
    for (size_t i = 1; i < len; i += step, unit /= 60) {
        if (unit == 0 || at[i] < '0' || at[i] > '5' || !isdigit((unsigned char)at[i + 1]) ||
            (i > 1 && step == 3 && at[i - 1] != ':'))
            return false;
        *seconds += sign * unit * ((at[i] - '0') * 10 + at[i + 1] - '0');
    }
    return labs(*seconds) <= SP_OFFSET_SECONDS_MAX;
}

static sp_zone *make_zone(sp_env *env, const char *id)
{
    size_t prefix = strncmp(id, "UTC", 3) == 0 || strncmp(id, "GMT", 3) == 0 ? 3
                    : strncmp(id, "UT", 2) == 0                              ? 2
                                                                             : 0;
    bool is_signed = id[prefix] == '+' || id[prefix] == '-';
    bool is_etc = sp_is(id, "Etc/UTC");
    int64_t offset = 0;
    if (!is_signed && !is_etc && !sp_among(id, "Z UT UTC GMT"))
        return read_region(env, id);
    sp_zone *zone =
        !is_signed || read_offset(id + prefix, &offset) ? sp_alloc(env, sizeof *zone) : NULL;
    if (zone == NULL)
        return NULL;
    char *end = mempcpy(zone->id, id, is_etc ? strlen(id) : prefix);
    if (end == zone->id || offset != 0)
        *sp_put_offset(end, offset) = '\0';
    zone->seasons->offset = offset;
    stpcpy(zone->seasons->name, offset != 0 ? "" : is_etc ? "UTC" : zone->id);
    return zone;
}

static void free_zones(sp_machine *m, void *object)
{
    zone_cache *cache = object;
    for (size_t i = 0; i < BUCKETS; i++) {
        for (sp_zone *zone; (zone = cache->buckets[i]) != NULL; sp_free(m->env, zone))
            cache->buckets[i] = zone->next;
    }
}

static bool is_typed_as(const sp_zone *zone, spill_str id)
{
    return zone->typed_len == id.len && memcmp(zone->typed, id.ptr, id.len) == 0;
}

sp_zone *sp_zone_find(sp_machine *m, spill_str id)
{
    zone_cache *cache = sp_thread_cache(m, sizeof *cache, free_zones);
    if (cache->last != NULL && is_typed_as(cache->last, id))
        return cache->last;
    sp_zone **bucket = &cache->buckets[sp_checksum(id.ptr, id.len, 0) % BUCKETS], *zone = *bucket;
    while (zone != NULL && !is_typed_as(zone, id))
        zone = zone->next;
    char typed[SP_ZONE_BYTES_MAX] = "";
    if (zone == NULL && id.len > 0 && id.len < sizeof typed &&
        strlen(memcpy(typed, id.ptr, id.len)) == id.len &&
        (zone = make_zone(m->env, typed)) != NULL) {
        memcpy(zone->typed, typed, sizeof typed);
        zone->typed_len = id.len;
        zone->id_len = strlen(zone->id);
        zone->next = *bucket;
        *bucket = zone;
    }
    sp_must(m, sp_ok(m->env));
    return cache->last = zone;
}

sp_zone *sp_zone_named(const sp_site *site, spill_str id)
{
    sp_zone *zone = sp_zone_find(site->m, id);
    if (zone == NULL)
        sp_raise_time(site, "there is no time zone %s; write one as Europe/Oslo, UTC or +01:00",
                      sp_quote(site->m, id));
    return zone;
}

sp_zone *sp_zone_of_offset(const sp_site *site, int64_t seconds)
{
    char id[SP_PAD * 2];
    if (seconds < -SP_OFFSET_SECONDS_MAX || seconds > SP_OFFSET_SECONDS_MAX)
        sp_raise_time(site, "an offset is at most 18 hours");
    return sp_zone_named(site, (spill_str){id, (size_t)(sp_put_offset(id, seconds) - id)});
}

spill_str sp_zone_id(const sp_zone *zone)
{
    return (spill_str){zone->id, zone->id_len};
}

static int64_t season_start(const sp_zone *zone, size_t season, int64_t year)
{
    const zone_season *it = &zone->seasons[season];
    int64_t earliest = it->week == 5 ? sp_day_of((sp_date){year, it->month + 1, -6})
                                     : sp_day_of((sp_date){year, it->month, 7 * it->week - 6});
    int64_t day = earliest + sp_floor_mod(it->weekday - sp_day_of_week(earliest), 7);
    return day * SP_DAY_SECONDS + it->second - zone->seasons[!season].offset;
}

static zone_span span_by_rule(const sp_zone *zone, int64_t second)
{
    zone_span span = {INT64_MIN, INT64_MAX, zone->seasons->offset, zone->seasons->name};
    int64_t year = sp_date_of(sp_floor_div(second, SP_DAY_SECONDS)).year;
    for (size_t i = 0; zone->seasons->month != 0 && i < 6; i++) {
        int64_t start = season_start(zone, i % 2, year - 1 + (int64_t)i / 2);
        const zone_season *it = &zone->seasons[i % 2];
        if (start <= second && start > span.from)
            span = (zone_span){start, span.until, it->offset, it->name};
        else if (start > second && start < span.until)
            span.until = start;
    }
    return span;
}

static zone_span find_span(const sp_zone *zone, int64_t second)
{
    size_t past = 0;
    for (size_t end = zone->changes; past < end;) {
        size_t middle = (past + end) / 2;
        if (instant_of(zone, middle) <= second)
            past = middle + 1;
        else
            end = middle;
    }
    int64_t from = past > 0 ? instant_of(zone, past - 1) : INT64_MIN;
    if (past == zone->changes) {
        zone_span span = span_by_rule(zone, second);
        span.from = span.from > from ? span.from : from;
        return span;
    }
    const unsigned char *type =
        zone->types + (past > 0 ? 6 * (size_t)zone->type_numbers[past - 1] : 0);
    /* Java names a time by the zone's present names, so an older one is of no use. */
    const char *name = (const char *)zone->names + type[5];
    return (zone_span){from, instant_of(zone, past), load_32(type),
                       sp_is(name, zone->seasons[0].name)   ? zone->seasons[0].name
                       : sp_is(name, zone->seasons[1].name) ? zone->seasons[1].name
                                                            : sp_empty};
}

SP_INLINE zone_span span_at(sp_zone *zone, int64_t second, bool legacy)
{
    if (SP_RARELY(legacy && second < LEGACY_START)) {
        const zone_season *it = zone->seasons;
        it += it->month != 0 && it[1].offset < it->offset;
        return (zone_span){INT64_MIN, LEGACY_START, it->offset, it->name};
    }
    if (second < zone->recent.from || second >= zone->recent.until)
        zone->recent = find_span(zone, second);
    return zone->recent;
}

static sp_time time_at(sp_zone *zone, int64_t second, int64_t nano_of_day, bool legacy)
{
    zone_span span = span_at(zone, second, legacy);
    sp_time time = sp_time_at(second, nano_of_day % SP_SECOND_NANOS, span.offset);
    time.zone = legacy ? (spill_str){span.name, strlen(span.name)} : sp_zone_id(zone);
    return time;
}

sp_time sp_zone_at_instant(sp_zone *zone, sp_time instant, bool legacy)
{
    return time_at(zone, sp_epoch_second(instant), instant.nano, legacy);
}

sp_time sp_zone_at_local(sp_zone *zone, sp_time local, bool legacy, bool keeps_offset)
{
    int64_t second = sp_epoch_second(local) + local.offset_seconds;
    int64_t before = span_at(zone, second - SP_OFFSET_SECONDS_MAX, legacy).offset;
    int64_t after = span_at(zone, second + SP_OFFSET_SECONDS_MAX, legacy).offset;
    bool is_after = before != after && span_at(zone, second - after, legacy).offset == after &&
                    (legacy || (keeps_offset && local.offset_seconds == after) ||
                     span_at(zone, second - before, legacy).offset != before);
    return time_at(zone, second - (is_after ? after : before), local.nano, legacy);
}

/* The first line of a file, or "" if it is missing. */
static const char *first_line(sp_compiler *c, const char *path)
{
    enum { LINE_BYTES = 64 };
    char *line = sp_new(c, LINE_BYTES + 1);
    sp_file file = {0};
    size_t got;
    bool ok = sp_file_open_if_there(c->env, &file, path, O_RDONLY, 0) &&
              (file.name == NULL || sp_file_read(c->env, &file, line, LINE_BYTES, 0, &got));
    sp_file_close(&file);
    if (!ok)
        longjmp(c->escape, 1);
    *strchrnul(line, '\n') = '\0';
    return line;
}

sp_node *sp_default_zone(sp_compiler *c, sp_node *call)
{
    char link[PATH_MAX] = "";
    const char *id = getenv("TZ");
    if (id == NULL || *id == '\0')
        id = readlink("/etc/localtime", link, sizeof link - 1) > 0 ? link
                                                                   : first_line(c, "/etc/timezone");
    const char *folder = strstr(id, "zoneinfo/");
    id = folder != NULL ? strchr(folder, '/') + 1 : id + (*id == ':');
    id = sp_text(c, "%s", *id != '\0' ? id : "UTC");
    /* In TZ, the sign of an offset such as UTC+3 is the opposite of Java's. */
    sp_zone *zone =
        strpbrk(id, "+-") == NULL || strchr(id, '/') != NULL ? make_zone(c->env, id) : NULL;
    sp_free(c->env, zone);
    if (!sp_ok(c->env))
        longjmp(c->escape, 1);
    if (zone == NULL)
        sp_reject(c,
                  "the default time zone %.100s is not supported; set TZ to one such as "
                  "Europe/Oslo or UTC",
                  id);
    return sp_retyped(c, sp_string(c, spill_cstr(id).as.bytes), call->type);
}

sp_node *sp_depend_on_zones(sp_compiler *c, sp_node *call)
{
    const char *version = first_line(c, sp_text(c, "%s/tzdata.zi", database()));
    if (*version == '\0')
        version = first_line(c, sp_text(c, "%s/+VERSION", database()));
    /* An update replaces the files, so the folder's time tells a database that has no version. */
    struct stat status;
    if (*version == '\0' && stat(database(), &status) == 0)
        version = sp_text(c, "%lld", (long long)status.st_mtime);
    call->constant = spill_cstr(version);
    return call;
}
