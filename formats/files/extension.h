/* formats/files/extension.h: what a file's name says of its format. */
#ifndef SPILL_FORMATS_FILES_EXTENSION_H
#define SPILL_FORMATS_FILES_EXTENSION_H

#include "base/env.h"

/* By the extension before that of any compression. LINES if it says nothing. */
spill_format sp_format_by_name(const char *path);

#endif
