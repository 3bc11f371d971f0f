/* formats/files/extension.h: what a file's name says of its format. */
#ifndef SPILL_FORMATS_FILES_EXTENSION_H
#define SPILL_FORMATS_FILES_EXTENSION_H

#include "base/env.h"

/* Goes by the extension, after removing one such as .gz. Returns SPILL_FORMAT_LINES if it is not
 * known. */
spill_format sp_format_by_name(const char *path);

#endif
