#include "formats/read/open_quote.h"

#include "formats/rows/csv.h"

const char *sp_quote_fault(sp_env *env, const sp_input *input, uint64_t offset,
                           const sp_dialect *dialect)
{
    sp_text_reader reader = {0};
    char part[16 << 10];
    bool after_quote = false;
    bool after_escape = false;
    const char *next = NULL; /* the byte after the first quote that is not doubled */
    size_t bytes = 1;
    for (offset++; next == NULL && bytes > 0; offset += bytes) {
        if (!sp_keep_going(env) ||
            !sp_text_reader_read(env, &reader, input, part, sizeof part, offset, &bytes))
            break;
        if (!after_quote && dialect->escape == 0 && memchr(part, '"', bytes) == NULL)
            continue;
        for (const char *at = part; next == NULL && at < part + bytes; at++) {
            if (after_quote && *at != '"')
                next = at;
            after_quote ^= *at == '"' && !after_escape;
            after_escape = !after_escape && dialect->escape != 0 && *at == dialect->escape;
        }
    }
    sp_text_reader_close(env, &reader);
    if (next == NULL)
        return after_quote ? NULL : sp_csv_never_closed;
    return *next == dialect->separator || *next == '\n' || *next == '\r' ? NULL
                                                                         : sp_csv_text_after_quote;
}
