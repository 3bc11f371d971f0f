/* formats/files/signature.h: the binary formats that spill knows of, but neither reads as text nor
 * writes. */
#ifndef SPILL_FORMATS_FILES_SIGNATURE_H
#define SPILL_FORMATS_FILES_SIGNATURE_H

#include "formats/files/codec.h"

/* Fails if these first bytes are those of such a format. The message calls the file `name`. */
SP_MUST_USE bool sp_refuse_binary_content(sp_env *env, const char *name, const sp_head *head,
                                          size_t bytes);

/* Returns the format that a name without a codec's extension promises, such as "Parquet", or NULL.
 */
const char *sp_binary_format_by_name(spill_str name);

/* Returns the compression that a name promises, whether or not spill can read it, or NULL. */
const char *sp_compression_by_name(const char *path);

#endif
