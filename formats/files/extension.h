/* formats/files/extension.h: what a file's name says of its format. */
#ifndef SPILL_FORMATS_FILES_EXTENSION_H
#define SPILL_FORMATS_FILES_EXTENSION_H

#include "base/env.h"

/* Goes by the extension, after removing one such as .gz. Returns SPILL_FORMAT_LINES if it is not
 * known. */
spill_format sp_format_by_name(const char *path);

typedef enum sp_archive_kind { SP_NO_ARCHIVE, SP_ZIP, SP_TAR } sp_archive_kind;

sp_archive_kind sp_archive_by_name(const char *path);

/* Fails if the name promises a format or a compression that spill cannot write. */
SP_MUST_USE bool sp_output_name_check(sp_env *env, const char *path);

#endif
