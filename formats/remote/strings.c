#include "formats/remote/strings.h"

#include <ctype.h>
#include <stdlib.h>

bool sp_str_is(spill_str text, const char *wanted)
{
    return text.ptr != NULL && text.len == strlen(wanted) &&
           memcmp(text.ptr, wanted, text.len) == 0;
}

bool sp_str_number(spill_str text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!isdigit((unsigned char)text.ptr[i]))
            return false;
        *number = 10 * *number + (uint64_t)(text.ptr[i] - '0');
    }
    return text.len > 0 && text.len <= 18;
}

const char *sp_getenv(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}
