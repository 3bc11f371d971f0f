/* formats/remote/web.h: the service for http and https URLs, which accepts them as people type
 * them. */
#ifndef SPILL_FORMATS_REMOTE_WEB_H
#define SPILL_FORMATS_REMOTE_WEB_H

#include "formats/remote/url.h"

/* Appends the URL to out, and percent-encodes the characters that a URL may not contain. */
void sp_web_address(sp_env *env, sp_buffer *out, const char *url);

#endif
