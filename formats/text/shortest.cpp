#include "formats/text/shortest.h"

#include <charconv>
#include <cmath>

int sp_shortest_digits(double number, char digits[SP_NUMBER_BYTES_MAX])
{
    const auto format = std::chars_format::scientific;
    char text[SP_NUMBER_BYTES_MAX];
    char *end = std::to_chars(text, text + sizeof text, std::fabs(number), format).ptr;
    /* Java weighs two digits even where one reads back, so its least double is 4.9E-324 and not
     * 5E-324. Only a subnormal number is coarse enough for that to matter. */
    if (text[1] == 'e' && !std::isnormal(number))
        end = std::to_chars(text, text + sizeof text, std::fabs(number), format, 1).ptr;

    /* The text is now like 1.25e+03, or 1e+03. */
    char *last = digits;
    *last = *text;
    const char *at = text + (text[1] == '.' ? 2 : 1);
    while (*at != 'e')
        *++last = *at++;
    last[last > digits && *last == '0' ? 0 : 1] = '\0';
    int power = 0;
    std::from_chars(at + 2, end, power);
    return at[1] == '-' ? -power : power;
}

char *sp_shortest_plain(char *at, double magnitude)
{
    at = std::to_chars(at, at + SP_NUMBER_BYTES_MAX - 1, magnitude, std::chars_format::fixed).ptr;
    if (magnitude == static_cast<int>(magnitude)) {
        *at++ = '.';
        *at++ = '0';
    }
    return at;
}
