/* script/library/time/arithmetic.h: the kernels that make, change and measure times.
 *
 * Each serves all the types of time, and learns which it has from its call.
 */
#ifndef SPILL_SCRIPT_LIBRARY_TIME_ARITHMETIC_H
#define SPILL_SCRIPT_LIBRARY_TIME_ARITHMETIC_H

#include "script/library/time/fields.h"

/* A ChronoUnit is stored as one of these. */
typedef enum sp_time_unit {
    SP_NANOS,
    SP_MICROS,
    SP_MILLIS,
    SP_SECONDS,
    SP_MINUTES,
    SP_HOURS,
    SP_HALF_DAYS,
    SP_DAYS,
    SP_WEEKS,
    SP_MONTHS,
    SP_YEARS,
    SP_DECADES,
    SP_CENTURIES,
} sp_time_unit;

/* A kernel's variant is its field or unit, or SP_AS_GIVEN if an argument has that. SP_BACKWARDS
 * makes plus minus. */
enum { SP_AS_GIVEN = 64, SP_BACKWARDS = 128 };

/* The variants of sp_times_in_zone. */
enum { SP_SAME_INSTANT, SP_SAME_LOCAL };

void sp_time_fields(sp_site *site);    /* time [, field] */
void sp_times_with(sp_site *site);     /* time, value [, field] */
void sp_times_plus(sp_site *site);     /* time, amount [, unit] */
void sp_times_until(sp_site *site);    /* time, end, unit */
void sp_times_truncate(sp_site *site); /* time, unit */
void sp_times_compare(sp_site *site);  /* time, time */
void sp_times_convert(sp_site *site);  /* time: gives as much of it as the result's type holds */
void sp_times_in_zone(sp_site *site);  /* time, zone */
void sp_times_combine(sp_site *site);  /* date, time of day */
void sp_dates_of(sp_site *site);       /* year, month, day */
void sp_clocks_of(sp_site *site);      /* hour, minute, second, nano */
void sp_seconds_of(sp_site *site);     /* seconds, nanos: gives an Instant or a Duration */

/* Gives a constant that stands for the call's variant. */
sp_node *sp_variant_constant(sp_compiler *c, sp_node *call);

/* A rewrite: sp_depend_on_zones, if the receiver is a ZonedDateTime. */
sp_node *sp_depend_if_zoned(sp_compiler *c, sp_node *call);

#endif
