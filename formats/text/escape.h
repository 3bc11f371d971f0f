/* formats/text/escape.h: quoting and escaping of text for CSV and JSON.
 *
 * Each function that writes takes the place to write at, and returns the end of what it wrote.
 */
#ifndef SPILL_FORMATS_TEXT_ESCAPE_H
#define SPILL_FORMATS_TEXT_ESCAPE_H

#include "base/env.h"

enum { SP_JSON_ESCAPE_BYTES_MAX = 6 };

/* Whether this byte would be misread in a CSV field that is not quoted. */
static inline bool sp_csv_is_special(char byte, char separator)
{
    return byte == separator || byte == '"' || byte == '\n' || byte == '\r';
}

/* Copies text with each quote doubled, which takes at most 2 * text.len bytes. */
char *sp_csv_double_quotes(char *at, spill_str text);

/* Writes value as a CSV field, in quotes if it needs them: at most 2 * value.len + 2 bytes. */
char *sp_csv_put(char *at, spill_str value, char separator);

/* Writes the JSON escape of a quote, a backslash or a control character. With by_letter, LF, CR and
 * tab become \n, \r and \t. Otherwise they are written in hexadecimal, like the other controls. */
char *sp_json_escape(char *at, char byte, bool by_letter);

/* Writes text as a JSON string, with its quotes: at most 6 * text.len + 2 bytes. */
char *sp_json_put(char *at, spill_str text);

#endif
