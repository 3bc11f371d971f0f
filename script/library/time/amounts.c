/* script/library/time/amounts.c: Duration, Period and TimeUnit, which are amounts of time. */
#include "script/library/method/method.h"
#include "script/library/time/arithmetic.h"

/* clang-format off */
#define STEP(name)                                                                                 \
    {"Duration", "plus" name, "(amount: Long): Duration",                                          \
     .body = "this.plus(Duration.of" name "(amount))"},                                            \
    {"Duration", "minus" name, "(amount: Long): Duration",                                         \
     .body = "this.minus(Duration.of" name "(amount))"}
#define WHOLE(name, seconds, per_next)                                                             \
    {NULL, "Duration.of" name, "(amount: Long): Duration", .body = "(amount * " seconds ", 0L)"},  \
    {"Duration", "to" name, ": Long", .body = "this.getSeconds / " seconds},                       \
    {"Duration", "to" name "Part", ": Int", .body = "this.to" name per_next},                      \
    STEP(name)
#define TIME_UNIT(name, method, nanos)                                                             \
    {NULL, "TimeUnit." name, ": TimeUnit", .body = "(\"" name "\", " nanos "L)"},                  \
    {"TimeUnit", method, "(amount: Long): Long", .body = "TimeUnit." name ".convert(amount, this)"}
/* clang-format on */

static const sp_method methods[] = {
    {NULL, "Duration.ZERO", ": Duration", .body = "(0L, 0L)"},
    {NULL, "Duration.between", "(start: A, end: A): Duration",
     .body =
         "val seconds = start.until(end, ChronoUnit.SECONDS)\n"
         "Duration.ofSeconds(seconds, start.plusSeconds(seconds).until(end, ChronoUnit.NANOS))"},
    WHOLE("Days", "86400", ""),
    WHOLE("Hours", "3600", " % 24"),
    WHOLE("Minutes", "60", " % 60"),
    WHOLE("Seconds", "1", " % 60"),
    {NULL, "Duration.ofSeconds", "(seconds: Long, nanos: Long): Duration", .kernel = sp_seconds_of},
    {NULL, "Duration.ofMillis", "(millis: Long): Duration",
     .body = "Duration.ofSeconds(millis / 1000, millis % 1000 * 1000000)"},
    {NULL, "Duration.ofNanos", "(nanos: Long): Duration", .body = "Duration.ofSeconds(0, nanos)"},
    {NULL, "Duration.of", "(amount: Long, unit: ChronoUnit): Duration",
     .body = "Instant.EPOCH.plus(amount, unit)"},
    STEP("Millis"),
    STEP("Nanos"),
    {"Duration", "getSeconds", ": Long", .body = "this.$content._1"},
    {"Duration", "getNano toNanosPart", ": Int", .body = "this.$content._2"},
    {"Duration", "toMillis", ": Long",
     .body = "this.getSeconds * 1000 + (this.getNano + (if (this.isNegative) 999999 else 0)) / "
             "1000000"},
    {"Duration", "toMillisPart", ": Int", .body = "this.getNano / 1000000"},
    {"Duration", "toNanos", ": Long", .body = "this.getSeconds * 1000000000 + this.getNano"},
    {"Duration", "plus", "(that: Duration): Duration",
     .body = "Duration.ofSeconds(this.getSeconds + that.getSeconds, this.getNano + that.getNano)"},
    {"Duration", "minus", "(that: Duration): Duration", .body = "this.plus(that.negated)"},
    {"Duration", "negated", ": Duration", .body = "this.multipliedBy(-1)"},
    {"Duration", "multipliedBy", "(factor: Long): Duration",
     .body = "Duration.ofSeconds(this.getSeconds * factor + this.getNano * (factor / 1000000000),\n"
             "  this.getNano * (factor % 1000000000))"},
    {"Duration", "dividedBy", "(divisor: Long): Duration",
     .body = "val nanos = (BigInt(this.getSeconds) * 1000000000 + this.getNano) / divisor\n"
             "Duration.ofSeconds((nanos / 1000000000).toLong, (nanos % 1000000000).toLong)"},
    {"Duration", "abs", ": Duration", .body = "if (this.isNegative) this.negated else this"},
    {"Duration", "isNegative", ": Boolean", .body = "this.getSeconds < 0"},
    {"Duration", "## hashCode", ": Int", .body = "this.$as[Instant].##"},
    {"Duration", "isZero", ": Boolean", .body = "this == Duration.ZERO"},
    {"Duration", "compareTo", "(that: Duration): Int", .kernel = sp_times_compare},

    {NULL, "Period.between", "(start: LocalDate, end: LocalDate): Period",
     .body = "start.until(end)"},
    {NULL, "Period.of", "(years: Int, months: Int, days: Int): Period",
     .body = "(years, months, days)"},
    {NULL, "Period.ofYears", "(years: Int): Period", .body = "(years, 0, 0)"},
    {NULL, "Period.ofMonths", "(months: Int): Period", .body = "(0, months, 0)"},
    {NULL, "Period.ofWeeks", "(weeks: Int): Period", .body = "(0, 0, weeks * 7)"},
    {NULL, "Period.ofDays", "(days: Int): Period", .body = "(0, 0, days)"},
    {"Period", "getYears", ": Int", .body = "this.$content._1"},
    {"Period", "getMonths", ": Int", .body = "this.$content._2"},
    {"Period", "getDays", ": Int", .body = "this.$content._3"},
    {"Period", "toTotalMonths", ": Long", .body = "this.getYears * 12 + this.getMonths"},
    {"Period", "##", ": Int", .body = "this.$content.##"},
    {"Period", "negated", ": Period", .body = "(-this.getYears, -this.getMonths, -this.getDays)"},

    TIME_UNIT("NANOSECONDS", "toNanos", "1"),
    TIME_UNIT("MICROSECONDS", "toMicros", "1000"),
    TIME_UNIT("MILLISECONDS", "toMillis", "1000000"),
    TIME_UNIT("SECONDS", "toSeconds", "1000000000"),
    TIME_UNIT("MINUTES", "toMinutes", "60000000000"),
    TIME_UNIT("HOURS", "toHours", "3600000000000"),
    TIME_UNIT("DAYS", "toDays", "86400000000000"),
    {"TimeUnit", "convert", "(amount: Long, unit: TimeUnit): Long",
     .body = "val (from, to) = (unit.$content._2, this.$content._2)\n"
             "if (from <= to) amount / (to / from) else amount * (from / to)"},
    {"TimeUnit", "toString", ": String", .body = "this.$content._1"},
};

SP_TABLE(sp_amount_table, "Dates and times", methods);
