#include "script/library/time/fields.h"

#define FROM(first, last) ((UINT32_C(2) << (last)) - (UINT32_C(1) << (first)))

static const struct {
    char name[20];
    int64_t least, most;
} fields[SP_TIME_FIELDS] = {
    [SP_MONTH_OF_YEAR] = {"month", 1, 12},
    [SP_QUARTER] = {"quarter", 1, 4},
    [SP_YEAR] = {"year", -SP_YEAR_MAX, SP_YEAR_MAX},
    [SP_YEAR_OF_ERA] = {"year", 1, SP_YEAR_MAX},
    [SP_WEEKDAY] = {"day of the week", 1, 7},
    [SP_DAY_OF_MONTH] = {"day of the month", 1, 31},
    [SP_DAY_OF_YEAR] = {"day of the year", 1, 366},
    [SP_EPOCH_DAY] = {"day", -365243219162, 365241780471},
    [SP_ISO_WEEK] = {"week", 1, 53},
    [SP_ISO_WEEK_YEAR] = {"week-based year", -SP_YEAR_MAX, SP_YEAR_MAX},
    [SP_US_WEEK] = {"week", 1, 53},
    [SP_US_WEEK_YEAR] = {"week-based year", -SP_YEAR_MAX, SP_YEAR_MAX},
    [SP_HOUR] = {"hour", 0, 23},
    [SP_CLOCK_HOUR] = {"hour", 1, 24},
    [SP_HOUR_OF_HALF] = {"hour", 0, 11},
    [SP_CLOCK_HOUR_OF_HALF] = {"hour", 1, 12},
    [SP_HALF_OF_DAY] = {"half of the day", 0, 1},
    [SP_MINUTE] = {"minute", 0, 59},
    [SP_SECOND] = {"second", 0, 59},
    [SP_MINUTE_OF_DAY] = {"minute of the day", 0, 1439},
    [SP_SECOND_OF_DAY] = {"second of the day", 0, SP_DAY_SECONDS - 1},
    [SP_NANO_OF_DAY] = {"nano of the day", 0, SP_DAY_NANOS - 1},
    [SP_MILLI] = {"millisecond", 0, 999},
    [SP_NANO] = {"nanosecond", 0, SP_SECOND_NANOS - 1},
    [SP_EPOCH_SECOND] = {"instant", -31557014167219200, 31556889864403199},
    [SP_OFFSET] = {"offset", -SP_OFFSET_SECONDS_MAX, SP_OFFSET_SECONDS_MAX},
    [SP_ZONE] = {"zone", 0, 0},
};

const char *sp_time_field_name(sp_time_field field)
{
    return fields[field].name;
}

bool sp_is_in_range(sp_time_field field, int64_t value)
{
    return value >= fields[field].least && value <= fields[field].most;
}

uint32_t sp_fields_of(sp_logical type)
{
    switch (type) {
    case SP_LOCAL_DATE:
        return FROM(SP_MONTH_OF_YEAR, SP_US_WEEK_YEAR);
    case SP_LOCAL_TIME:
        return FROM(SP_HOUR, SP_NANO);
    case SP_YEAR_MONTH:
        return FROM(SP_MONTH_OF_YEAR, SP_YEAR_LENGTH);
    case SP_DAY_OF_WEEK:
        return FROM(SP_WEEKDAY, SP_WEEKDAY);
    case SP_MONTH:
        return FROM(SP_MONTH_OF_YEAR, SP_QUARTER);
    case SP_LOCAL_DATE_TIME:
        return FROM(SP_MONTH_OF_YEAR, SP_NANO);
    case SP_INSTANT:
        return FROM(SP_MILLI, SP_EPOCH_SECOND);
    case SP_OFFSET_DATE_TIME:
        return FROM(SP_MONTH_OF_YEAR, SP_OFFSET);
    default:
        return FROM(SP_MONTH_OF_YEAR, SP_ZONE);
    }
}

static int64_t day_of_year(int64_t day, int64_t year, bool legacy)
{
    return day + 1 - (legacy ? sp_legacy_day_of : sp_day_of)((sp_date){year, 1, 1});
}

/* A week belongs to the year of one of its days: Thursday by ISO, and Saturday in the US. */
static int64_t week_field(int64_t day, sp_time_field field, bool legacy)
{
    int64_t weekday = sp_day_of_week(day);
    day += field <= SP_ISO_WEEK_YEAR ? 4 - weekday : 6 - weekday % 7;
    int64_t year = (legacy ? sp_legacy_date_of : sp_date_of)(day).year;
    return field == SP_ISO_WEEK || field == SP_US_WEEK ? (day_of_year(day, year, legacy) + 6) / 7
                                                       : year;
}

static int64_t clock_field(const sp_time *time, sp_time_field field)
{
    int64_t second = time->nano / SP_SECOND_NANOS, hour = second / 3600;
    switch (field) {
    case SP_HOUR:
        return hour;
    case SP_CLOCK_HOUR:
        return (hour + 23) % 24 + 1;
    case SP_HOUR_OF_HALF:
        return hour % 12;
    case SP_CLOCK_HOUR_OF_HALF:
        return (hour + 11) % 12 + 1;
    case SP_HALF_OF_DAY:
        return hour / 12;
    case SP_MINUTE:
        return second / 60 % 60;
    case SP_SECOND:
        return second % 60;
    case SP_MINUTE_OF_DAY:
        return second / 60;
    case SP_SECOND_OF_DAY:
        return second;
    case SP_NANO_OF_DAY:
        return time->nano;
    case SP_MILLI:
        return time->nano / 1000000 % 1000;
    case SP_NANO:
        return time->nano % SP_SECOND_NANOS;
    case SP_EPOCH_SECOND:
        return sp_epoch_second(*time);
    default:
        return time->offset_seconds;
    }
}

int64_t sp_time_field_of(const sp_time *time, const sp_date *date, sp_time_field field, bool legacy)
{
    switch (field) {
    case SP_MONTH_OF_YEAR:
        return date->month;
    case SP_QUARTER:
        return (date->month + 2) / 3;
    case SP_YEAR:
        return date->year;
    case SP_YEAR_OF_ERA:
        return date->year > 0 ? date->year : 1 - date->year;
    case SP_MONTH_LENGTH:
        return sp_month_length(date->year, date->month);
    case SP_YEAR_LENGTH:
        return 365 + sp_is_leap(date->year);
    case SP_WEEKDAY:
        return sp_day_of_week(time->day);
    case SP_DAY_OF_MONTH:
        return date->day;
    case SP_DAY_OF_YEAR:
        return day_of_year(time->day, date->year, legacy);
    case SP_EPOCH_DAY:
        return time->day;
    default:
        return field < SP_HOUR ? week_field(time->day, field, legacy) : clock_field(time, field);
    }
}
