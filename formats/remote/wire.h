/* formats/remote/wire.h: just enough of URLs, XML, JSON and base64 for what the services say.
 *
 * What appends to a buffer leaves a NUL after it. A failure stays in env, to be checked once.
 */
#ifndef SPILL_FORMATS_REMOTE_WIRE_H
#define SPILL_FORMATS_REMOTE_WIRE_H

#include "base/buffer.h"

static inline spill_str sp_str(const char *text)
{
    return (spill_str){text, strlen(text)};
}

static inline spill_str sp_buffer_str(const sp_buffer *buffer)
{
    return (spill_str){buffer->data != NULL ? buffer->data : sp_empty, buffer->bytes};
}

bool sp_str_is(spill_str text, const char *wanted);
bool sp_str_number(spill_str text, uint64_t *number);

/* Or NULL if it is unset or empty. */
const char *sp_getenv(const char *name);

typedef struct sp_url {
    spill_str scheme; /* with its "://" */
    spill_str user;   /* with its password and its "@" */
    spill_str host;   /* with its port */
    const char *path; /* all the rest */
} sp_url;

/* text has a "://". */
sp_url sp_url_parts(const char *text);

/* Appends text, with %XX for all but letters, digits, "-._~" and those kept. A kept % is still
 * encoded unless two hex digits follow. */
void sp_url_encode(sp_env *env, sp_buffer *out, spill_str text, const char *kept);
/* In place, and with a space for each +. */
void sp_url_decode(sp_buffer *text);

typedef struct sp_element {
    spill_str attributes;
    spill_str content; /* ptr is NULL if there is no such element */
} sp_element;

/* Finds the next whole element of that name, at any depth, and moves rest past it. */
bool sp_xml_next(spill_str *rest, const char *name, sp_element *element);
spill_str sp_xml_content(spill_str within, const char *name);
spill_str sp_xml_attribute(sp_element element, const char *name);
/* Replaces what out holds. */
SP_MUST_USE bool sp_xml_unescape(sp_env *env, sp_buffer *out, spill_str content);

/* Takes the next whole value off a run of them, or of keys and values. A string loses its quotes,
 * and an object or array its brackets, which leaves another such run. */
bool sp_json_next(spill_str *rest, spill_str *value);
/* Follows keys, with dots between, into an object's run. ptr is NULL if there is none. */
spill_str sp_json_find(spill_str members, const char *keys);

/* Replaces what out holds. False without an error if text is not base64. */
SP_MUST_USE bool sp_base64_decode(sp_env *env, sp_buffer *out, spill_str text);

#endif
