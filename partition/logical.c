/* partition/logical.c: the fields of each logical type. */
#include "partition/type.h"

#define FIELD(self, stored, spelt, of, name)                                                       \
    static const sp_type self = {.kind = (stored),                                                 \
                                 .text = (spelt),                                                  \
                                 .width = 1,                                                       \
                                 .fields = (const sp_type *const[]){&(self)},                      \
                                 .label = (name),                                                  \
                                 .logical = (of)}

#define SINGLE(self, of, name) FIELD(self, SP_LONG, "Long", of, name)

#define SEVERAL(self, of, name, spelt, ...)                                                        \
    static const sp_type *const self##_fields[] = {&sp_type_long, __VA_ARGS__};                    \
    static const sp_type self = {SP_TUPLE,                                                         \
                                 spelt,                                                            \
                                 SP_LENGTH(self##_fields),                                         \
                                 self##_fields,                                                    \
                                 SP_LENGTH(self##_fields),                                         \
                                 self##_fields,                                                    \
                                 .label = (name),                                                  \
                                 .logical = (of)}

#define TWO "(Long, Long)", &sp_type_long
#define THREE "(Long, Long, Long)", &sp_type_long, &sp_type_long
#define NAMED "(Long, Long, Long, String)", &sp_type_long, &sp_type_long, &sp_type_string
#define BIG "(Long, Long, String, Long)", &sp_type_long, &sp_type_string, &sp_type_long
#define MADE_OF(...) SEVERAL(__VA_ARGS__)

FIELD(numeral, SP_STRING, "String", SP_NUMERAL, "Numeral");
SINGLE(local_date, SP_LOCAL_DATE, "LocalDate");
SINGLE(local_time, SP_LOCAL_TIME, "LocalTime");
SINGLE(year_month, SP_YEAR_MONTH, "YearMonth");
SINGLE(day_of_week, SP_DAY_OF_WEEK, "DayOfWeek");
SINGLE(month, SP_MONTH, "Month");
MADE_OF(local_date_time, SP_LOCAL_DATE_TIME, "LocalDateTime", TWO);
MADE_OF(instant, SP_INSTANT, "Instant", TWO);
MADE_OF(offset_date_time, SP_OFFSET_DATE_TIME, "OffsetDateTime", THREE);
MADE_OF(zoned_date_time, SP_ZONED_DATE_TIME, "ZonedDateTime", NAMED);
MADE_OF(util_date, SP_UTIL_DATE, "Date", NAMED);
MADE_OF(sql_date, SP_SQL_DATE, "java.sql.Date", THREE);
MADE_OF(timestamp, SP_TIMESTAMP, "Timestamp", THREE);
MADE_OF(duration, SP_DURATION, "Duration", TWO);
MADE_OF(period, SP_PERIOD, "Period", THREE);
MADE_OF(big_int, SP_BIG_INT, "BigInt", BIG);
MADE_OF(big_decimal, SP_BIG_DECIMAL, "BigDecimal", BIG);
MADE_OF(java_decimal, SP_JAVA_DECIMAL, "java.math.BigDecimal", BIG);

const sp_type *sp_logical_type(const char *label)
{
    static const sp_type *const all[] = {
        &local_date,      &local_time,   &year_month,       &day_of_week,     &month,
        &local_date_time, &instant,      &offset_date_time, &zoned_date_time, &util_date,
        &sql_date,        &timestamp,    &duration,         &period,          &big_int,
        &big_decimal,     &java_decimal, &numeral};
    for (size_t i = 0; i < SP_LENGTH(all); i++) {
        if (*label == *all[i]->label && strcmp(label, all[i]->label) == 0)
            return all[i];
    }
    return NULL;
}
