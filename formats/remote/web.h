/* formats/remote/web.h: http and https URLs, as people type them. */
#ifndef SPILL_FORMATS_REMOTE_WEB_H
#define SPILL_FORMATS_REMOTE_WEB_H

#include "formats/remote/wire.h"

/* Appends the URL, with escapes for what may not stand in one. */
void sp_web_address(sp_env *env, sp_buffer *out, const char *url);

#endif
