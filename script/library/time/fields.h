/* script/library/time/fields.h: the fields of a time, such as its month, and which types have them.
 */
#ifndef SPILL_SCRIPT_LIBRARY_TIME_FIELDS_H
#define SPILL_SCRIPT_LIBRARY_TIME_FIELDS_H

#include "formats/text/utf8.h"
#include "script/library/time/zone.h"

enum { SP_YEAR_MAX = 999999999 };

/* In groups, each of which a type has in full or not at all. */
typedef enum sp_time_field {
    SP_MONTH_OF_YEAR,
    SP_QUARTER,

    SP_YEAR,
    SP_YEAR_OF_ERA,
    SP_MONTH_LENGTH,
    SP_YEAR_LENGTH,

    SP_WEEKDAY,

    SP_DAY_OF_MONTH,
    SP_DAY_OF_YEAR,
    SP_EPOCH_DAY,
    SP_ISO_WEEK,
    SP_ISO_WEEK_YEAR,
    SP_US_WEEK, /* weeks start on Sunday, and the first has the first of January */
    SP_US_WEEK_YEAR,

    SP_HOUR,
    SP_CLOCK_HOUR, /* from 1 to 24 */
    SP_HOUR_OF_HALF,
    SP_CLOCK_HOUR_OF_HALF, /* from 1 to 12 */
    SP_HALF_OF_DAY,
    SP_MINUTE,
    SP_SECOND,
    SP_MINUTE_OF_DAY,
    SP_SECOND_OF_DAY,
    SP_NANO_OF_DAY,

    SP_MILLI,
    SP_NANO,

    SP_EPOCH_SECOND,

    SP_OFFSET,
    SP_ZONE, /* not a number */
    SP_TIME_FIELDS
} sp_time_field;

/* A bit for each field that the type has. */
uint32_t sp_fields_of(sp_logical type);

/* Gives a field of a time, whose date the caller has computed. */
int64_t sp_time_field_of(const sp_time *time, const sp_date *date, sp_time_field field,
                         bool legacy);

/* The name of a field for a message, such as "month". */
const char *sp_time_field_name(sp_time_field field);

bool sp_is_in_range(sp_time_field field, int64_t value);

static inline sp_logical sp_logical_of(const sp_ty *type)
{
    return type->storage->logical;
}

#endif
