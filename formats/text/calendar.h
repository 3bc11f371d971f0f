/* formats/text/calendar.h: the calendar, and the text that Java gives for its dates and times.
 *
 * Days count from 1970-01-01. Months and days of the month count from 1, and so do the days of the
 * week, from Monday. The calendar is the Gregorian, except in Java's older classes, which are
 * called legacy here: they use the Julian calendar before 1582-10-15.
 */
#ifndef SPILL_FORMATS_TEXT_CALENDAR_H
#define SPILL_FORMATS_TEXT_CALENDAR_H

#include "partition/batch.h"

enum { SP_DAY_SECONDS = 86400, SP_ZONE_BYTES_MAX = 48, SP_TIME_BYTES_MAX = 128 };
#define SP_SECOND_NANOS INT64_C(1000000000)
#define SP_DAY_NANOS (SP_DAY_SECONDS * SP_SECOND_NANOS)

extern const char sp_month_names[12][10], sp_day_names[7][10];

/* The divisor of these two is positive. */
SP_INLINE int64_t sp_floor_div(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

SP_INLINE int64_t sp_floor_mod(int64_t number, int64_t divisor)
{
    return number % divisor + (number % divisor < 0 ? divisor : 0);
}

typedef struct sp_date {
    int64_t year, month, day;
} sp_date;

sp_date sp_date_of(int64_t day);
sp_date sp_legacy_date_of(int64_t day);

/* The inverses. A month or a day that is out of its range carries over. */
int64_t sp_day_of(sp_date date);
int64_t sp_legacy_day_of(sp_date date);

static inline bool sp_is_leap(int64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int64_t sp_month_length(int64_t year, int64_t month)
{
    return month == 2 ? 28 + sp_is_leap(year) : 30 + ((month + month / 8) & 1);
}

static inline int64_t sp_day_of_week(int64_t day)
{
    return sp_floor_mod(day + 3, 7) + 1;
}

/* What a wall clock shows, and how far that is ahead of UTC. A type leaves what it lacks zero. */
typedef struct sp_time {
    int64_t day;
    int64_t nano; /* of the day */
    int64_t offset_seconds;
    spill_str zone; /* a ZonedDateTime's id, or a Date's abbreviation */
} sp_time;

SP_INLINE sp_time sp_time_at(int64_t epoch_second, int64_t nano, int64_t offset_seconds)
{
    int64_t local = epoch_second + offset_seconds;
    return (sp_time){sp_floor_div(local, SP_DAY_SECONDS),
                     sp_floor_mod(local, SP_DAY_SECONDS) * SP_SECOND_NANOS + nano,
                     offset_seconds,
                     {sp_empty, 0}};
}

SP_INLINE int64_t sp_epoch_second(sp_time time)
{
    return time.day * SP_DAY_SECONDS + time.nano / SP_SECOND_NANOS - time.offset_seconds;
}

/* Whether the id of a zone is only an offset, such as Z or +01:00. */
static inline bool sp_is_offset_id(spill_str id)
{
    return id.len < 2 || *id.ptr == '+' || *id.ptr == '-';
}

static inline bool sp_is_legacy(sp_logical type)
{
    return type >= SP_UTIL_DATE && type <= SP_TIMESTAMP;
}

/* These read and write a row of any type from SP_LOCAL_DATE to SP_TIMESTAMP. */
SP_INLINE sp_time sp_time_get(sp_logical type, const sp_column *columns, size_t row)
{
    int64_t first = columns->longs[row];
    if (type < SP_LOCAL_DATE_TIME) {
        int64_t day = type == SP_LOCAL_DATE    ? first
                      : type == SP_LOCAL_TIME  ? 0
                      : type == SP_DAY_OF_WEEK ? first - 4
                      : type == SP_MONTH       ? sp_day_of((sp_date){1970, first, 1})
                                               : sp_day_of((sp_date){0, first + 1, 1});
        return (sp_time){day, type == SP_LOCAL_TIME ? first : 0, 0, {sp_empty, 0}};
    }
    sp_time time =
        sp_time_at(first, columns[1].longs[row], type > SP_INSTANT ? columns[2].longs[row] : 0);
    if (type == SP_ZONED_DATE_TIME || type == SP_UTIL_DATE)
        time.zone = columns[3].strings[row];
    return time;
}

SP_INLINE void sp_time_set(sp_logical type, const sp_column *columns, size_t row, sp_time time)
{
    if (type == SP_YEAR_MONTH) {
        sp_date date = sp_date_of(time.day);
        columns->longs[row] = date.year * 12 + date.month - 1;
    } else if (type < SP_LOCAL_DATE_TIME) {
        columns->longs[row] = type == SP_LOCAL_DATE   ? time.day
                              : type == SP_LOCAL_TIME ? time.nano
                              : type == SP_MONTH      ? sp_date_of(time.day).month
                                                      : sp_day_of_week(time.day);
    } else {
        time.offset_seconds = type == SP_LOCAL_DATE_TIME ? 0 : time.offset_seconds;
        columns[0].longs[row] = sp_epoch_second(time);
        columns[1].longs[row] = time.nano % SP_SECOND_NANOS;
        if (type > SP_INSTANT)
            columns[2].longs[row] = time.offset_seconds;
        if (type == SP_ZONED_DATE_TIME || type == SP_UTIL_DATE)
            columns[3].strings[row] = time.zone;
    }
}

/* Each of these writes at `at`, and gives the end. */

/* A number, with zeroes before it up to the width. */
char *sp_put_digits(char *at, uint64_t number, size_t width);
/* An offset such as Z, +01:00 or -00:44:30. */
char *sp_put_offset(char *at, int64_t seconds);
/* What toString gives for a time of any logical type, in at most SP_TIME_BYTES_MAX. */
char *sp_put_time(char *at, sp_logical type, const sp_column *columns, size_t row);

#endif
