#include "formats/text/notation.h"

#include <string.h>

#include "formats/text/compare.h"
#include "formats/text/utf8.h"

typedef struct number_reader {
    spill_str text;
    size_t at;
    char *room;
    size_t len;
} number_reader;

/* Passes over the next byte if it is in this range, and writes `as` for it, or itself for 0. */
SP_INLINE bool take(number_reader *it, char least, char most, char as)
{
    if (it->at == it->text.len || it->text.ptr[it->at] < least || it->text.ptr[it->at] > most)
        return false;
    if (it->room != NULL)
        it->room[it->len] = (char)(as != 0 ? as : it->text.ptr[it->at]);
    it->at++;
    it->len++;
    return true;
}

SP_INLINE bool take_either(number_reader *it, char one, char other)
{
    return take(it, one, one, 0) || take(it, other, other, 0);
}

SP_INLINE size_t take_digits(number_reader *it)
{
    size_t count = 0;
    while (take(it, '0', '9', 0))
        count++;
    return count;
}

SP_INLINE bool skip_group_mark(number_reader *it, sp_notation notation)
{
    /* The last three are the no-break space, its narrow form, and the curly apostrophe. */
    const char *const marks[] = {
        notation.decimal_comma ? "." : ",", " ", "'", "\u00A0", "\u202F", "\u2019"};
    size_t count = notation.thousands ? SP_LENGTH(marks) : notation.decimal_comma;
    for (size_t i = 0; i < count && it->at < it->text.len; i++) {
        if (it->text.ptr[it->at] == *marks[i] &&
            sp_starts_with(sp_substring(it->text, it->at, it->text.len), sp_str(marks[i]))) {
            it->at += strlen(marks[i]);
            return true;
        }
    }
    return false;
}

size_t sp_notation_read(sp_notation notation, spill_str text, char *room)
{
    number_reader it = {sp_trim(text), .room = room};
    take_either(&it, '+', '-');
    size_t digits = take_digits(&it);
    if (digits >= 1 && digits <= 3 && it.text.ptr[it.at - digits] != '0') {
        /* In India, all groups but the last have two digits. */
        size_t group = 3;
        while ((group == 2 || group == 3) && skip_group_mark(&it, notation))
            group = take_digits(&it);
        if (group != 3)
            return 0;
    }
    char point = notation.decimal_comma ? ',' : '.';
    if (take(&it, point, point, '.'))
        digits += take_digits(&it);
    if (take_either(&it, 'e', 'E')) {
        take_either(&it, '+', '-');
        if (take_digits(&it) == 0)
            return 0;
    }
    return digits > 0 && it.at == it.text.len ? it.len : 0;
}

const char *sp_notation_advice(spill_str text)
{
    if (sp_notation_read((sp_notation){0}, text, NULL) > 0)
        return "";
    bool is_grouped = sp_notation_read((sp_notation){.thousands = true}, text, NULL) > 0;
    if (sp_notation_read((sp_notation){.decimal_comma = true}, text, NULL) > 0)
        return is_grouped ? "; use --thousands if the comma groups thousands, or --decimal-comma "
                            "if it is a decimal comma (in sc.csv, thousands=true or "
                            "decimalComma=true)"
                          : "; for a decimal comma, use --decimal-comma (in sc.csv, "
                            "decimalComma=true)";
    if (is_grouped)
        return "; for groups of thousands, use --thousands (in sc.csv, thousands=true)";
    return sp_notation_read((sp_notation){true, true}, text, NULL) > 0
               ? "; use --decimal-comma and --thousands (in sc.csv, decimalComma=true and "
                 "thousands=true)"
               : "";
}
