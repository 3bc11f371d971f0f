/* ops/action/write/format.h: how the records of a text output are printed. */
#ifndef SPILL_OPS_ACTION_WRITE_FORMAT_H
#define SPILL_OPS_ACTION_WRITE_FORMAT_H

#include "base/buffer.h"
#include "formats/print/print.h"

typedef struct sp_line_format {
    sp_style style;
    char separator;
    bool in_array;
    bool needs_utf8;
    sp_buffer header; /* the first line with its line end, or empty */
} sp_line_format;

/* Fills in a format that has no header yet, from the options, or from the path's extension
 * if they name no format. The caller frees out->header, even after a failure. */
SP_MUST_USE bool sp_line_format_choose(sp_env *env, sp_line_format *out, const sp_type *type,
                                       const char *path, const spill_write_options *options);

#endif
