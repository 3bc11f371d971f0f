/* script/library/time/time.c: the methods of java.time's dates, times and zones.
 *
 * The macros stand for Java's interfaces: each gives the rows that several classes share.
 */
#include "script/library/method/method.h"
#include "script/library/time/arithmetic.h"

static void zone_ids(sp_site *site)
{
    spill_str *ids = sp_result(site)->strings;
    for (size_t i = 0; i < site->rows; i++)
        ids[i] = sp_zone_id(sp_variant(site) ? sp_zone_of_offset(site, site->args[0]->longs[i])
                                             : sp_zone_named(site, site->args[0]->strings[i]));
}

#define DATE "LocalDate"
#define TIME "LocalTime"
#define LOCAL "LocalDateTime"
#define OFFSET "OffsetDateTime"
#define ZONED "ZonedDateTime"
#define INSTANT "Instant"
#define MONTH "YearMonth"

/* clang-format off */
#define GET(T, name, type, field) {T, name, ": " type, .kernel = sp_time_fields, .variant = (field)}
#define CHANGE(T, name, parameters, code, how)                                                     \
    {T, name, parameters ": " T, .kernel = (code), .rewrite = sp_depend_if_zoned, .variant = (how)}
#define WITH(T, name, field) CHANGE(T, "with" name, "(value: Int)", sp_times_with, field)
#define STEP(T, name, unit)                                                                        \
    CHANGE(T, "plus" name, "(amount: Long)", sp_times_plus, unit),                                 \
    CHANGE(T, "minus" name, "(amount: Long)", sp_times_plus, (unit) | SP_BACKWARDS)
#define TO(T, name, type) {T, name, ": " type, .kernel = sp_times_convert}
#define IN_ZONE(T, name, type, how)                                                                \
    {T, name, "(zone: ZoneId): " type, .kernel = sp_times_in_zone, .rewrite = sp_depend_on_zones,  \
     .variant = (how)}
#define CONSTANT(name, type, value)                                                                \
    {NULL, name, ": " type, .rewrite = sp_variant_constant, .variant = (value)}

/* `key` is what isBefore compares. */
#define TEMPORAL(T, key)                                                                           \
    {T, "get", "(field: ChronoField): Int", .kernel = sp_time_fields, .variant = SP_AS_GIVEN},     \
    {T, "getLong", "(field: ChronoField): Long", .kernel = sp_time_fields, .variant = SP_AS_GIVEN},\
    CHANGE(T, "plus", "(amount: Long, unit: ChronoUnit)", sp_times_plus, SP_AS_GIVEN),             \
    CHANGE(T, "minus", "(amount: Long, unit: ChronoUnit)", sp_times_plus,                          \
           SP_AS_GIVEN | SP_BACKWARDS),                                                            \
    {T, "until", "(end: " T ", unit: ChronoUnit): Long", .kernel = sp_times_until,                 \
     .rewrite = sp_depend_if_zoned},                                                               \
    {T, "compareTo", "(that: " T "): Int", .kernel = sp_times_compare},                            \
    {T, "isBefore", "(that: " T "): Boolean", .body = "this" key " < that" key},                   \
    {T, "isAfter", "(that: " T "): Boolean", .body = "this" key " > that" key},                    \
    {T, "isEqual", "(that: " T "): Boolean", .body = "this" key " == that" key}

#define HAS_MONTH(T)                                                                               \
    GET(T, "getYear", "Int", SP_YEAR),                                                             \
    GET(T, "getMonthValue", "Int", SP_MONTH_OF_YEAR),                                              \
    GET(T, "getMonth", "Month", SP_MONTH_OF_YEAR),                                                 \
    WITH(T, "Year", SP_YEAR),                                                                      \
    WITH(T, "Month", SP_MONTH_OF_YEAR),                                                            \
    STEP(T, "Years", SP_YEARS),                                                                    \
    STEP(T, "Months", SP_MONTHS)

#define HAS_LENGTHS(T)                                                                             \
    GET(T, "lengthOfMonth", "Int", SP_MONTH_LENGTH),                                               \
    GET(T, "lengthOfYear", "Int", SP_YEAR_LENGTH),                                                 \
    {T, "isLeapYear", ": Boolean", .body = "this.lengthOfYear == 366"}

#define HAS_DATE(T)                                                                                \
    HAS_MONTH(T),                                                                                  \
    GET(T, "getDayOfMonth", "Int", SP_DAY_OF_MONTH),                                               \
    GET(T, "getDayOfYear", "Int", SP_DAY_OF_YEAR),                                                 \
    GET(T, "getDayOfWeek", "DayOfWeek", SP_WEEKDAY),                                               \
    WITH(T, "DayOfMonth", SP_DAY_OF_MONTH),                                                        \
    WITH(T, "DayOfYear", SP_DAY_OF_YEAR),                                                          \
    STEP(T, "Weeks", SP_WEEKS),                                                                    \
    STEP(T, "Days", SP_DAYS),                                                                      \
    {T, "plus", "(period: Period): " T,                                                            \
     .body = "this.plusMonths(period.toTotalMonths).plusDays(period.getDays)"},                    \
    {T, "minus", "(period: Period): " T, .body = "this.plus(period.negated)"},                     \
    CHANGE(T, "$with", "(value: Long, field: ChronoField)", sp_times_with, SP_AS_GIVEN),           \
    {T, "with", "(field: ChronoField, value: Long): " T, .body = "this.$with(value, field)"},      \
    {T, "with", "(day: DayOfWeek): " T, .body = "this.$with(day.getValue, ChronoField.DAY_OF_WEEK)"},\
    {T, "with", "(adjuster: TemporalAdjuster): " T,                                                \
     .body = "this.plusDays(adjuster.$daysFrom(LocalDate.from(this)))"}

#define HAS_NANOS(T)                                                                               \
    GET(T, "getNano", "Int", SP_NANO),                                                             \
    STEP(T, "Seconds", SP_SECONDS),                                                                \
    STEP(T, "Nanos", SP_NANOS),                                                                    \
    CHANGE(T, "truncatedTo", "(unit: ChronoUnit)", sp_times_truncate, 0),                          \
    {T, "plus", "(duration: Duration): " T,                                                        \
     .body = "this.plusSeconds(duration.getSeconds).plusNanos(duration.getNano)"},                 \
    {T, "minus", "(duration: Duration): " T, .body = "this.plus(duration.negated)"}

#define HAS_CLOCK(T)                                                                               \
    HAS_NANOS(T),                                                                                  \
    GET(T, "getHour", "Int", SP_HOUR),                                                             \
    GET(T, "getMinute", "Int", SP_MINUTE),                                                         \
    GET(T, "getSecond", "Int", SP_SECOND),                                                         \
    WITH(T, "Hour", SP_HOUR),                                                                      \
    WITH(T, "Minute", SP_MINUTE),                                                                  \
    WITH(T, "Second", SP_SECOND),                                                                  \
    WITH(T, "Nano", SP_NANO),                                                                      \
    STEP(T, "Hours", SP_HOURS),                                                                    \
    STEP(T, "Minutes", SP_MINUTES)

#define HAS_BOTH(T)                                                                                \
    HAS_DATE(T),                                                                                   \
    HAS_CLOCK(T),                                                                                  \
    TO(T, "toLocalDate", DATE),                                                                    \
    TO(T, "toLocalTime", TIME)

#define HAS_OFFSET(T)                                                                              \
    TEMPORAL(T, ".toInstant"),                                                                     \
    HAS_BOTH(T),                                                                                   \
    TO(T, "toLocalDateTime", LOCAL),                                                               \
    TO(T, "toInstant", INSTANT),                                                                   \
    GET(T, "toEpochSecond", "Long", SP_EPOCH_SECOND),                                              \
    {T, "getOffset", ": ZoneId", .body = "ZoneOffset.ofTotalSeconds(this.$content._3)"}

#define MADE(T)                                                                                    \
    {NULL, T ".now", "(zone: ZoneId = ZoneId.systemDefault): " T,                                  \
     .body = "Instant.now.atZone(zone).$convert[" T "]"},                                          \
    {NULL, T ".ofInstant", "(instant: Instant, zone: ZoneId): " T,                                 \
     .body = "instant.atZone(zone).$convert[" T "]"},                                              \
    FROM(T)
#define FROM(T)                                                                                    \
    {NULL, T ".from", "(parsed: TemporalAccessor): " T,                                            \
     .body = "parsed.$content._1.$parse[" T "](parsed.$content._2)"},                              \
    {NULL, T ".from", "(time: A): " T, .body = "time.$convert[" T "]"}

#define CLOCK "hour: Int, minute: Int, second: Int = 0, nano: Int = 0"
#define WHOLE_CLOCK "year: Int, month: Int, day: Int, hour: Int, minute: Int, second: Int, nano: Int"
#define ADJUSTER(name, parameters, body_text)                                                      \
    {NULL, "TemporalAdjusters." name, parameters ": TemporalAdjuster", .body = (body_text)}
#define UNIT(name, value) CONSTANT("ChronoUnit." name, "ChronoUnit", value)
#define FIELD(name, value) CONSTANT(name, "ChronoField", value)
/* clang-format on */

/* Only the fields that a time has can be kept. */
static sp_node *check_conversion(sp_compiler *c, sp_node *call)
{
    const sp_ty *from = call->kids[0]->type;
    sp_logical type = sp_logical_of(from);
    if (type < SP_LOCAL_DATE || type > SP_ZONED_DATE_TIME ||
        (sp_fields_of(sp_logical_of(call->type)) & ~sp_fields_of(type)) != 0)
        sp_reject(c, "%.200s cannot be made from %.200s", call->type->text, from->text);
    return call;
}

static const sp_method methods[] = {
    MADE(DATE),
    {NULL, "LocalDate.of", "(year: Int, month: Int, day: Int): " DATE, .kernel = sp_dates_of},
    {NULL, "LocalDate.of", "(year: Int, month: Month, day: Int): " DATE, .kernel = sp_dates_of},
    {NULL, "LocalDate.ofEpochDay", "(day: Long): " DATE, .body = "LocalDate.EPOCH.plusDays(day)"},
    {NULL, "LocalDate.ofYearDay", "(year: Int, day: Int): " DATE,
     .body = "LocalDate.of(year, 1, 1).withDayOfYear(day)"},
    CONSTANT("LocalDate.EPOCH", DATE, 0),
    {NULL, "LocalDate.MIN", ": " DATE, .body = "-365243219162L"},
    {NULL, "LocalDate.MAX", ": " DATE, .body = "365241780471L"},
    TEMPORAL(DATE, ""),
    HAS_DATE(DATE),
    HAS_LENGTHS(DATE),
    {DATE, "toEpochDay", ": Long", .body = "this"},
    {DATE, "atTime", "(time: LocalTime): " LOCAL, .kernel = sp_times_combine},
    {DATE, "atTime", "(" CLOCK "): " LOCAL,
     .body = "this.atTime(LocalTime.of(hour, minute, second, nano))"},
    {DATE, "atStartOfDay", "(zone: ZoneId): " ZONED, .body = "this.atStartOfDay.atZone(zone)"},
    {DATE, "atStartOfDay", "(): " LOCAL, .kernel = sp_times_convert},
    {DATE, "until", "(end: LocalDate): Period",
     .body =
         "val months = this.until(end, ChronoUnit.MONTHS)\n"
         "val lag = end.getDayOfMonth - this.getDayOfMonth\n"
         "val days = if (end < this && lag > 0) lag - end.lengthOfMonth\n"
         "  else if (end > this && lag < 0) end.toEpochDay - this.plusMonths(months).toEpochDay\n"
         "  else lag\n"
         "(months / 12, months % 12, days)"},

    MADE(TIME),
    {NULL, "LocalTime.of", "(" CLOCK "): " TIME, .kernel = sp_clocks_of},
    {NULL, "LocalTime.ofSecondOfDay", "(second: Long): " TIME,
     .body = "LocalTime.of(second / 3600, second / 60 % 60, second % 60)"},
    CONSTANT("LocalTime.MIDNIGHT LocalTime.MIN", TIME, 0),
    {NULL, "LocalTime.NOON", ": " TIME, .body = "LocalTime.of(12, 0)"},
    {NULL, "LocalTime.MAX", ": " TIME, .body = "86399999999999L"},
    TEMPORAL(TIME, ""),
    HAS_CLOCK(TIME),
    GET(TIME, "toSecondOfDay", "Int", SP_SECOND_OF_DAY),
    {TIME, "toNanoOfDay", ": Long", .body = "this"},
    {TIME, "atDate", "(date: LocalDate): " LOCAL, .body = "date.atTime(this)"},

    MADE(LOCAL),
    {NULL, "LocalDateTime.of", "(date: LocalDate, time: LocalTime): " LOCAL,
     .kernel = sp_times_combine},
    {NULL, "LocalDateTime.of", "(year: Int, month: A, day: Int, " CLOCK "): " LOCAL,
     .body = "LocalDate.of(year, month, day).atTime(hour, minute, second, nano)"},
    {NULL, "LocalDateTime.ofEpochSecond", "(second: Long, nano: Int, offset: ZoneId): " LOCAL,
     .body = "LocalDateTime.ofInstant(Instant.ofEpochSecond(second), offset).withNano(nano)"},
    {NULL, "LocalDateTime.MIN", ": " LOCAL, .body = "LocalDate.MIN.atStartOfDay"},
    {NULL, "LocalDateTime.MAX", ": " LOCAL, .body = "LocalDate.MAX.atTime(LocalTime.MAX)"},
    TEMPORAL(LOCAL, ""),
    HAS_BOTH(LOCAL),
    IN_ZONE(LOCAL, "atZone", ZONED, SP_SAME_LOCAL),
    IN_ZONE(LOCAL, "atOffset", OFFSET, SP_SAME_LOCAL),
    IN_ZONE(LOCAL, "toInstant", INSTANT, SP_SAME_LOCAL),
    {LOCAL, "toEpochSecond", "(offset: ZoneId): Long",
     .body = "this.toInstant(offset).getEpochSecond"},

    FROM(INSTANT),
    {NULL, "Instant.now", ": " INSTANT, .body = "Instant.ofEpochSecond(0, $wallClock)"},
    {NULL, "Instant.ofEpochSecond", "(second: Long, nanos: Long = 0): " INSTANT,
     .kernel = sp_seconds_of},
    {NULL, "Instant.ofEpochMilli", "(millis: Long): " INSTANT,
     .body = "Instant.ofEpochSecond(millis / 1000, millis % 1000 * 1000000)"},
    {NULL, "Instant.EPOCH", ": " INSTANT, .body = "(0L, 0L)"},
    TEMPORAL(INSTANT, ""),
    HAS_NANOS(INSTANT),
    STEP(INSTANT, "Millis", SP_MILLIS),
    {INSTANT, "getEpochSecond", ": Long", .body = "this.$content._1"},
    {INSTANT, "toEpochMilli", ": Long",
     .body = "this.$content._1 * 1000 + this.$content._2 / 1000000"},
    IN_ZONE(INSTANT, "atZone", ZONED, SP_SAME_INSTANT),
    IN_ZONE(INSTANT, "atOffset", OFFSET, SP_SAME_INSTANT),

    MADE(ZONED),
    {NULL, "ZonedDateTime.of", "(time: LocalDateTime, zone: ZoneId): " ZONED,
     .body = "time.atZone(zone)"},
    {NULL, "ZonedDateTime.of", "(date: LocalDate, time: LocalTime, zone: ZoneId): " ZONED,
     .body = "date.atTime(time).atZone(zone)"},
    {NULL, "ZonedDateTime.of", "(" WHOLE_CLOCK ", zone: ZoneId): " ZONED,
     .body = "LocalDateTime.of(year, month, day, hour, minute, second, nano).atZone(zone)"},
    HAS_OFFSET(ZONED),
    {ZONED, "getZone", ": ZoneId", .body = "this.$content._4"},
    IN_ZONE(ZONED, "withZoneSameInstant", ZONED, SP_SAME_INSTANT),
    IN_ZONE(ZONED, "withZoneSameLocal", ZONED, SP_SAME_LOCAL),
    TO(ZONED, "toOffsetDateTime", OFFSET),

    MADE(OFFSET),
    {NULL, "OffsetDateTime.of", "(time: LocalDateTime, offset: ZoneId): " OFFSET,
     .body = "time.atOffset(offset)"},
    {NULL, "OffsetDateTime.of", "(" WHOLE_CLOCK ", offset: ZoneId): " OFFSET,
     .body = "LocalDateTime.of(year, month, day, hour, minute, second, nano).atOffset(offset)"},
    HAS_OFFSET(OFFSET),
    IN_ZONE(OFFSET, "withOffsetSameInstant", OFFSET, SP_SAME_INSTANT),
    IN_ZONE(OFFSET, "withOffsetSameLocal", OFFSET, SP_SAME_LOCAL),
    IN_ZONE(OFFSET, "atZoneSameInstant", ZONED, SP_SAME_INSTANT),
    {OFFSET, "toZonedDateTime", ": " ZONED, .body = "this.atZoneSameInstant(this.getOffset)"},

    MADE(MONTH),
    {NULL, "YearMonth.of", "(year: Int, month: A): " MONTH,
     .body = "YearMonth.from(LocalDate.of(year, month, 1))"},
    TEMPORAL(MONTH, ""),
    HAS_MONTH(MONTH),
    HAS_LENGTHS(MONTH),
    {MONTH, "atDay", "(day: Int): " DATE, .body = "LocalDate.of(this.getYear, this.getMonth, day)"},
    {MONTH, "atEndOfMonth", ": " DATE, .body = "this.atDay(this.lengthOfMonth)"},

    FROM("DayOfWeek"),
    {NULL, "DayOfWeek.of", "(day: Int): DayOfWeek",
     .body = "LocalDate.EPOCH.$with(day, ChronoField.DAY_OF_WEEK).getDayOfWeek"},
    {NULL, "DayOfWeek.values", ": Array[DayOfWeek]", .body = "(1 to 7).toArray"},
    CONSTANT("DayOfWeek.MONDAY", "DayOfWeek", 1),
    CONSTANT("DayOfWeek.TUESDAY", "DayOfWeek", 2),
    CONSTANT("DayOfWeek.WEDNESDAY", "DayOfWeek", 3),
    CONSTANT("DayOfWeek.THURSDAY", "DayOfWeek", 4),
    CONSTANT("DayOfWeek.FRIDAY", "DayOfWeek", 5),
    CONSTANT("DayOfWeek.SATURDAY", "DayOfWeek", 6),
    CONSTANT("DayOfWeek.SUNDAY", "DayOfWeek", 7),
    FROM("Month"),
    {NULL, "Month.of", "(month: Int): Month", .body = "LocalDate.of(1970, month, 1).getMonth"},
    {NULL, "Month.values", ": Array[Month]", .body = "(1 to 12).toArray"},
    CONSTANT("Month.JANUARY", "Month", 1),
    CONSTANT("Month.FEBRUARY", "Month", 2),
    CONSTANT("Month.MARCH", "Month", 3),
    CONSTANT("Month.APRIL", "Month", 4),
    CONSTANT("Month.MAY", "Month", 5),
    CONSTANT("Month.JUNE", "Month", 6),
    CONSTANT("Month.JULY", "Month", 7),
    CONSTANT("Month.AUGUST", "Month", 8),
    CONSTANT("Month.SEPTEMBER", "Month", 9),
    CONSTANT("Month.OCTOBER", "Month", 10),
    CONSTANT("Month.NOVEMBER", "Month", 11),
    CONSTANT("Month.DECEMBER", "Month", 12),
/* clang-format off */
#define CYCLE(T, count)                                                                            \
    {T, "getValue", ": Int", .body = "this"},                                                      \
    {T, "ordinal", ": Int", .body = "this.getValue - 1"},                                          \
    {T, "name", ": String", .body = "this.toString"},                                              \
    {T, "compareTo", "(that: " T "): Int", .kernel = sp_times_compare},                            \
    {T, "plus", "(amount: Long): " T, .body = "math.floorMod(this.ordinal + amount, " count ") + 1"},\
    {T, "minus", "(amount: Long): " T, .body = "this.plus(-amount)"},                              \
    {T, "getDisplayName", "(style: TextStyle, locale: Locale): String",                            \
     .body = "val name = this.toString.toLowerCase.capitalize\n"                                   \
             "if (style == TextStyle.FULL) name else name.take(3)"}
    /* clang-format on */
    CYCLE("DayOfWeek", "7"),
    CYCLE("Month", "12"),
    {NULL, "TextStyle.FULL", ": TextStyle", .body = "\"FULL\""},
    {NULL, "TextStyle.SHORT", ": TextStyle", .body = "\"SHORT\""},

    {NULL, "ZoneId.of ZoneOffset.of", "(id: String): ZoneId", .kernel = zone_ids},
    {NULL, "ZoneId.systemDefault", ": ZoneId", .rewrite = sp_default_zone},
    {NULL, "ZoneOffset.UTC", ": ZoneId", .body = "\"Z\""},
    {NULL, "ZoneOffset.ofTotalSeconds", "(seconds: Int): ZoneId", .kernel = zone_ids,
     .variant = true},
    {NULL, "ZoneOffset.ofHours", "(hours: Int): ZoneId",
     .body = "ZoneOffset.ofTotalSeconds(hours * 3600)"},
    {NULL, "ZoneOffset.ofHoursMinutes", "(hours: Int, minutes: Int): ZoneId",
     .body = "require(minutes.abs < 60 && hours * minutes >= 0, \"the minutes of an offset are "
             "below 60, and have the sign of its hours\")\n"
             "ZoneOffset.ofTotalSeconds(hours * 3600 + minutes * 60)"},
    {"ZoneId", "getId", ": String", .body = "this"},
    {"ZoneId", "getTotalSeconds", ": Int", .body = "Instant.EPOCH.atOffset(this).$content._3"},

    UNIT("NANOS", SP_NANOS),
    UNIT("MICROS", SP_MICROS),
    UNIT("MILLIS", SP_MILLIS),
    UNIT("SECONDS", SP_SECONDS),
    UNIT("MINUTES", SP_MINUTES),
    UNIT("HOURS", SP_HOURS),
    UNIT("HALF_DAYS", SP_HALF_DAYS),
    UNIT("DAYS", SP_DAYS),
    UNIT("WEEKS", SP_WEEKS),
    UNIT("MONTHS", SP_MONTHS),
    UNIT("YEARS", SP_YEARS),
    UNIT("DECADES", SP_DECADES),
    UNIT("CENTURIES", SP_CENTURIES),
    {"ChronoUnit", "between", "(start: A, end: A): Long", .body = "start.until(end, this)"},
    {"ChronoUnit", "toString", ": String",
     .body = "\"Nanos Micros Millis Seconds Minutes Hours HalfDays Days Weeks Months Years "
             "Decades Centuries\".split(\" \")(this.$content)"},
    FIELD("ChronoField.YEAR", SP_YEAR),
    FIELD("ChronoField.YEAR_OF_ERA", SP_YEAR_OF_ERA),
    FIELD("ChronoField.MONTH_OF_YEAR", SP_MONTH_OF_YEAR),
    FIELD("ChronoField.DAY_OF_MONTH", SP_DAY_OF_MONTH),
    FIELD("ChronoField.DAY_OF_YEAR", SP_DAY_OF_YEAR),
    FIELD("ChronoField.DAY_OF_WEEK", SP_WEEKDAY),
    FIELD("ChronoField.HOUR_OF_DAY", SP_HOUR),
    FIELD("ChronoField.MINUTE_OF_HOUR", SP_MINUTE),
    FIELD("ChronoField.MINUTE_OF_DAY", SP_MINUTE_OF_DAY),
    FIELD("ChronoField.SECOND_OF_MINUTE", SP_SECOND),
    FIELD("ChronoField.SECOND_OF_DAY", SP_SECOND_OF_DAY),
    FIELD("ChronoField.MILLI_OF_SECOND", SP_MILLI),
    FIELD("IsoFields.QUARTER_OF_YEAR", SP_QUARTER),
    FIELD("IsoFields.WEEK_OF_WEEK_BASED_YEAR WeekFields.ISO.weekOfWeekBasedYear", SP_ISO_WEEK),
    FIELD("IsoFields.WEEK_BASED_YEAR WeekFields.ISO.weekBasedYear", SP_ISO_WEEK_YEAR),
    {"ChronoField", "$shown", ": String", .body = "\"<field>\""},
    {"ChronoField", "toString", "", .refusal = " on a field"},

    /* An adjuster goes to the start of a period, some periods and days on, and then ahead to a day
     * of the week if that is not 0. */
    ADJUSTER("firstDayOfMonth", "", "(1, 0, 0, 0)"),
    ADJUSTER("lastDayOfMonth", "", "(1, 1, -1, 0)"),
    ADJUSTER("firstDayOfNextMonth", "", "(1, 1, 0, 0)"),
    ADJUSTER("firstDayOfYear", "", "(12, 0, 0, 0)"),
    ADJUSTER("lastDayOfYear", "", "(12, 1, -1, 0)"),
    ADJUSTER("firstInMonth", "(day: DayOfWeek)", "(1, 0, 0, day)"),
    ADJUSTER("lastInMonth", "(day: DayOfWeek)", "(1, 1, -7, day)"),
    ADJUSTER("next", "(day: DayOfWeek)", "(0, 0, 1, day)"),
    ADJUSTER("nextOrSame", "(day: DayOfWeek)", "(0, 0, 0, day)"),
    ADJUSTER("previous", "(day: DayOfWeek)", "(0, 0, -7, day)"),
    ADJUSTER("previousOrSame", "(day: DayOfWeek)", "(0, 0, -6, day)"),
    {"TemporalAdjuster", "$shown", ": String", .body = "\"<adjuster>\""},
    {"TemporalAdjuster", "toString", "", .refusal = " on an adjuster"},
    {"TemporalAdjuster", "$daysFrom", "(date: LocalDate): Long",
     .body = "val (months, periods, days, weekday) = this.$content\n"
             "val start = if (months == 0) date else if (months == 1) date.withDayOfMonth(1)\n"
             "  else date.withDayOfYear(1)\n"
             "val near = start.plusMonths(months * periods).plusDays(days)\n"
             "val ahead = if (weekday == 0) 0 else (weekday + 7 - near.getDayOfWeek.getValue) % 7\n"
             "near.toEpochDay + ahead - date.toEpochDay"},

    /* Java's own, which decide the order of a mutable HashMap. Those of zones and enums are not. */
    {DATE, "## hashCode", ": Int",
     .body = "val year = this.getYear\n"
             "(year & -2048 ^ (year << 11) + (this.getMonthValue << 6) + this.getDayOfMonth) << 32 "
             ">> 32"},
    {TIME, "## hashCode", ": Int", .body = "this.toNanoOfDay.hashCode"},
    {LOCAL, "## hashCode", ": Int", .body = "this.toLocalDate.## ^ this.toLocalTime.##"},
    {MONTH, "## hashCode", ": Int", .body = "this.getYear ^ this.getMonthValue << 27"},
    {INSTANT, "## hashCode", ": Int",
     .body = "(this.getEpochSecond.hashCode + 51 * this.getNano) << 32 >> 32"},
    {ZONED, "##", ": Int", .body = "this.toInstant.##"},
    {OFFSET, "##", ": Int", .body = "this.toInstant.##"},
    {"DayOfWeek", "##", ": Int", .body = "this.ordinal"},
    {"Month", "##", ": Int", .body = "this.ordinal"},
    {"ZoneId", "##", ": Int", .body = "this.getId.hashCode"},

    {"A", "$convert", "[B]: B", .kernel = sp_times_convert, .rewrite = check_conversion},
};

SP_TABLE(sp_time_table, "Dates and times", methods);
