#include "cli/messages/usage.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "script/core/compiler.h"

enum { MEMORY_BYTES_MIN = 32 << 20 };

void report_failure(const char *prefix, spill_error error)
{
    if (error.status == SPILL_ERR_USAGE)
        sp_hide_secrets(error.message);
    fprintf(stderr, "%s%s\n", prefix, error.message);
}

_Noreturn void refuse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char message[PATH_MAX];
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    sp_hide_secrets(message);
    fprintf(stderr, "spill: %s; see spill --help\n", message);
    exit(EXIT_USAGE);
}

uint64_t parse_count(const char *option, const char *text, uint64_t least, uint64_t most)
{
    char *rest;
    errno = 0;
    uint64_t count = strtoull(text, &rest, 10);
    if (!isdigit((unsigned char)*text) || *rest != '\0')
        refuse("%s takes a whole number, not \"%s\"", option, text);
    if (errno != 0 || count < least || count > most)
        refuse("%s must be from %llu to %llu", option, (unsigned long long)least,
               (unsigned long long)most);
    return count;
}

size_t parse_size(const char *option, const char *text)
{
    static const char units[] = "KMGT";
    char *rest;
    double bytes = strtod(text, &rest);
    const char *unit = *rest != '\0' ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit != NULL) {
        bytes *= (double)(1ULL << 10 * (unit - units + 1));
        rest += tolower((unsigned char)rest[1]) == 'i' ? 2 : 1;
    }
    if (!isdigit((unsigned char)*text) || (*rest != '\0' && strcasecmp(rest, "B") != 0) ||
        bytes > 0x1p60)
        refuse("%s takes a size such as 512M or 2G, not \"%s\"", option, text);
    return (size_t)bytes;
}

size_t parse_memory(const char *text)
{
    size_t bytes = parse_size("--memory", text);
    if (bytes < MEMORY_BYTES_MIN)
        refuse("--memory must be at least 32M, not %s", text);
    return bytes;
}

int parse_choice(const char *option, const char *text, const char *choices)
{
    const char *at = choices;
    for (int index = 0; *at != '\0'; index++) {
        size_t len = strcspn(at, ",");
        if (len == strlen(text) && strncmp(at, text, len) == 0)
            return index;
        at += len + strspn(at + len, ", ");
    }
    refuse("%s does not take \"%s\", only: %s", option, text, choices);
}
