/* formats/read/preamble.h: what comes before a file's rows, and what it says about them. */
#ifndef SPILL_FORMATS_READ_PREAMBLE_H
#define SPILL_FORMATS_READ_PREAMBLE_H

#include "formats/files/source.h"
#include "formats/rows/cut.h"

/* An offset that is past every piece. */
#define SP_NO_MORE_ROWS UINT64_MAX

/* Reads one file's after another. Starts as all zeroes. */
typedef struct sp_preamble {
    sp_dialect dialect;
    spill_str first; /* the header or, without one, the first row; valid until the next file */
    sp_parts parts;  /* of that */
    uint64_t rows_start;

    sp_buffer text;
    bool at_end;
    sp_source source;
    sp_cutting cut;
} sp_preamble;

SP_MUST_USE bool sp_preamble_read(sp_env *env, sp_preamble *preamble, const sp_input *input,
                                  const spill_table_options *options);
void sp_preamble_release(sp_env *env, sp_preamble *preamble);

#endif
