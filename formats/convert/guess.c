#include "formats/convert/guess.h"

#include <math.h>

#include "formats/text/compare.h"
#include "formats/text/decimal.h"
#include "formats/text/number.h"
#include "formats/text/utf8.h"
#include "formats/typed/scalar.h"

enum {
    BOOLEAN = 1,
    LONG = 2,
    DECIMAL = 4,
    DOUBLE = 8,
    DATE = 16,
    LOCAL_TIMESTAMP = 32,
    TIMESTAMP = 64,
    NUMBERS = LONG | DECIMAL | DOUBLE,
    ALL = 127,
};

enum {
    DECIMAL_DIGITS_MAX = 38,
    /* Numbers with more places than this were most likely printed from doubles. */
    USUAL_PLACES_MAX = 9,
    /* A double holds any integer of the first length, and is printed within the second. */
    DOUBLE_EXACT_DIGITS = 15,
    DOUBLE_PRINTED_DIGITS = 17,
    NUMBER_BYTES_MAX = 128,
};

static const sp_schema boolean = {.kind = SP_DATA_BOOLEAN};
static const sp_schema date = {.kind = SP_DATA_DATE};
static const sp_schema local_timestamp = {.kind = SP_DATA_TIMESTAMP, .scale = 6};
static const sp_schema timestamp = {.kind = SP_DATA_TIMESTAMP, .is_utc = true, .scale = 6};

static bool is_of(const sp_schema *type, spill_str text)
{
    return sp_scalar_parse(type, text, NULL, &(sp_scalar){0});
}

static size_t digits_at(spill_str text, size_t start)
{
    size_t end = start;
    while (end < text.len && (unsigned char)(text.ptr[end] - '0') <= 9)
        end++;
    return end - start;
}

static void note_digits(sp_type_guess *guess, size_t whole_digits, size_t places)
{
    guess->whole_digits = (uint32_t)sp_min(sp_max(guess->whole_digits, whole_digits), INT32_MAX);
    guess->places = (uint32_t)sp_min(sp_max(guess->places, places), INT32_MAX);
}

/* Returns false unless the text is a number. room has NUMBER_BYTES_MAX twice over. */
static bool read_digits(spill_str text, char *room, sp_digits *digits)
{
    const char *end = text.len - 1 < NUMBER_BYTES_MAX ? sp_rank_put(room, text) : NULL;
    if (end != NULL)
        *digits = sp_rank_digits((spill_str){room, (size_t)(end - room)});
    return end != NULL;
}

static bool fits_double(spill_str text)
{
    char room[2 * NUMBER_BYTES_MAX];
    sp_digits it;
    double number;
    return read_digits(text, room, &it) && it.digits.len <= DOUBLE_PRINTED_DIGITS &&
           sp_parse_double(text, &number) && isfinite(number) &&
           (number != 0 || it.digits.len == 0);
}

/* Returns the candidates among the numbers that hold the text. */
static unsigned try_numbers(sp_type_guess *guess, spill_str text)
{
    size_t start = *text.ptr == '-';
    size_t whole = digits_at(text, start);
    size_t end = start + whole;
    size_t places = end < text.len && text.ptr[end] == '.' ? digits_at(text, end + 1) : 0;
    end += places + (places > 0);
    if (whole + places == 0)
        return sp_same_text(text, sp_str("NaN")) ||
                       sp_same_text(sp_substring(text, start, text.len), sp_str("Infinity"))
                   ? DOUBLE
                   : 0;
    if (whole > 1 && text.ptr[start] == '0')
        return 0;
    if (end < text.len)
        return (text.ptr[end] | 0x20) == 'e' && text.ptr[text.len - 1] > ' ' && fits_double(text)
                   ? DOUBLE
                   : 0;
    note_digits(guess, whole, places);
    if (whole + places <= DOUBLE_EXACT_DIGITS)
        return places == 0 ? NUMBERS : DECIMAL | DOUBLE;
    if (places == 0)
        return DECIMAL | (sp_parse_long(text, &(int64_t){0}) ? LONG : 0);
    return DECIMAL | (fits_double(text) ? DOUBLE : 0);
}

static unsigned try_others(spill_str text)
{
    if (sp_trim(text).len < text.len)
        return 0;
    /* Only a year outside 0000 to 9999 is printed with a sign. */
    bool has_year = digits_at(text, 0) == 4 || (*text.ptr == '-' && digits_at(text, 1) >= 4) ||
                    (*text.ptr == '+' && digits_at(text, 1) > 4);
    if (text.len < strlen("2024-01-31") || !has_year)
        return is_of(&boolean, text) ? BOOLEAN : 0;
    /* Dates reach further than timestamps do. */
    if (*text.ptr < '0' && !is_of(&timestamp, text))
        return is_of(&date, text) ? DATE : 0;
    /* A column in which only some times have an offset is neither kind of timestamp. */
    return is_of(&date, text)              ? DATE | LOCAL_TIMESTAMP
           : is_of(&local_timestamp, text) ? LOCAL_TIMESTAMP
           : is_of(&timestamp, text)       ? TIMESTAMP
                                           : 0;
}

/* Whether the text is at most eight digits, the first of which is not 0. */
static bool is_short_whole(spill_str text)
{
    uint64_t bad = text.len > sizeof bad || *text.ptr == '0';
    sp_gather_digits(sp_load64(text.ptr), sp_min(text.len, sizeof bad), &bad);
    return bad == 0;
}

void sp_type_guess_add(sp_type_guess *guess, spill_str text)
{
    if (text.len == 0 || guess->ruled_out == ALL)
        return;
    guess->has_value = true;
    if (is_short_whole(text)) {
        note_digits(guess, text.len, 0);
        guess->ruled_out |= ALL & ~NUMBERS;
        return;
    }
    unsigned holds = (guess->ruled_out & NUMBERS) != NUMBERS ? try_numbers(guess, text) : 0;
    guess->ruled_out |= (uint8_t)(ALL & ~(holds != 0 ? holds : try_others(text)));
}

void sp_type_guess_quoted(sp_type_guess *guess)
{
    guess->ruled_out |= BOOLEAN | NUMBERS;
}

void sp_type_guess_add_decimal(sp_type_guess *guess, spill_str text)
{
    char room[2 * NUMBER_BYTES_MAX];
    sp_digits it;
    if (!read_digits(text, room, &it))
        return;
    /* The digits leave out the zeroes at the end, which still count as places. */
    const char *point = memchr(text.ptr, '.', text.len);
    size_t written = point != NULL ? digits_at(text, (size_t)(point + 1 - text.ptr)) : 0;
    int64_t places = (int64_t)it.digits.len - it.exponent;
    bool is_zero = it.digits.len == 0;
    note_digits(guess, it.exponent > 0 && !is_zero ? (size_t)it.exponent : 0,
                sp_max(written, places > 0 && !is_zero ? (size_t)places : 0));
}

void sp_type_guess_merge(sp_type_guess *guess, const sp_type_guess *other)
{
    guess->has_value |= other->has_value;
    guess->ruled_out |= other->ruled_out;
    note_digits(guess, other->whole_digits, other->places);
}

sp_schema sp_type_guess_decimal(const sp_type_guess *guess)
{
    bool is_long = guess->whole_digits + guess->places <= SP_LONG_DECIMAL_DIGITS_MAX;
    return (sp_schema){.kind = SP_DATA_DECIMAL,
                       .is_nullable = true,
                       .precision = is_long ? SP_LONG_DECIMAL_DIGITS_MAX : DECIMAL_DIGITS_MAX,
                       .scale = (uint32_t)sp_min(guess->places, DECIMAL_DIGITS_MAX)};
}

sp_schema sp_type_guess_result(const sp_type_guess *guess, bool prefers_double)
{
    unsigned left = guess->has_value ? ALL & ~(unsigned)guess->ruled_out : 0;
    if (guess->whole_digits + guess->places > DECIMAL_DIGITS_MAX)
        left &= ~(unsigned)DECIMAL;
    if ((left & DOUBLE) != 0 && (prefers_double || guess->places > USUAL_PLACES_MAX))
        left &= ~(unsigned)DECIMAL;
    sp_schema type = left & BOOLEAN           ? boolean
                     : left & LONG            ? (sp_schema){.kind = SP_DATA_INTEGER, .bytes = 8}
                     : left & DECIMAL         ? sp_type_guess_decimal(guess)
                     : left & DOUBLE          ? (sp_schema){.kind = SP_DATA_FLOAT, .bytes = 8}
                     : left & DATE            ? date
                     : left & LOCAL_TIMESTAMP ? local_timestamp
                     : left & TIMESTAMP       ? timestamp
                                              : (sp_schema){.kind = SP_DATA_STRING};
    type.is_nullable = true;
    return type;
}
