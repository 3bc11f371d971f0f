/* formats/remote/url.h: splits a URL into its parts, and percent-encodes text for one.
 *
 * libcurl's URL functions do not serve here. In an s3:// or webhdfs:// URL, characters such as ?, #
 * and % stand for themselves, and S3 signs a path that must stay exactly as it was given.
 */
#ifndef SPILL_FORMATS_REMOTE_URL_H
#define SPILL_FORMATS_REMOTE_URL_H

#include "formats/remote/strings.h"

typedef struct sp_url {
    spill_str scheme; /* with its "://" */
    spill_str user;   /* with its password and its "@" */
    spill_str host;   /* with its port */
    const char *path; /* all the rest */
} sp_url;

/* Splits a URL, which must contain "://". The parts point into text. */
sp_url sp_url_parts(const char *text);

/* Appends text and an uncounted NUL to out, with %XX for every byte but letters, digits, "-._~" and
 * those in kept. A kept % is still encoded unless two hex digits follow. A failure is left in env,
 * so that a caller can build a whole URL and check once. */
void sp_url_encode(sp_env *env, sp_buffer *out, spill_str text, const char *kept);
/* Decodes each %XX in place, and turns each + into a space. */
void sp_url_decode(sp_buffer *text);

#endif
