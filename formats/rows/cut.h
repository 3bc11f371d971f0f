/* formats/rows/cut.h: what the formats of rows share: cutting some text into rows, and their parts.
 *
 * A cut starts at a boundary, which is where a row may start, and keeps nothing from the cut
 * before. A row that is not complete is left for the next one.
 */
#ifndef SPILL_FORMATS_ROWS_CUT_H
#define SPILL_FORMATS_ROWS_CUT_H

#include "partition/batch.h"

/* How a row's text divides into fields. */
typedef struct sp_dialect {
    spill_format format; /* CSV, LINES, or either of the JSON ones */
    char separator;      /* in LINES, 0 is white space */
    spill_quotes quotes;
    bool spaced;  /* a space follows each separator, and is not part of the field */
    size_t width; /* of the header, or 0 */
} sp_dialect;

/* Offsets in a row, once origin is taken from them: csv.h and json.h say of what. */
typedef struct sp_parts {
    const uint32_t *marks;
    uint32_t origin;
    uint32_t count : 31;
    uint32_t escaped : 1;
} sp_parts;

/* Starts as all zeroes. */
typedef struct sp_cutting {
    /* Set by the caller. */
    char *text; /* padded */
    size_t bytes;
    bool at_end;       /* no text follows */
    size_t last_start; /* the rows that start after this are not wanted */

    /* With nothing used and no fault, more text is needed. */
    size_t used;
    const char *fault; /* what is wrong with a row that comes after those */
    size_t fault_at;
    size_t count;
    spill_str rows[SP_BATCH_ROWS];
    sp_parts parts[SP_BATCH_ROWS];

    size_t finger; /* the row that was last looked for */
    union {
        uint32_t ends[SP_BATCH_ROWS];   /* while it cuts */
        uint32_t starts[SP_BATCH_ROWS]; /* for JSON: the boundary before each row */
    };
    sp_buffer marks;
    struct sp_tokenizer *tokenizer;
} sp_cutting;

static inline void sp_cut_aim(sp_cutting *cut, const char *text, size_t bytes, bool at_end)
{
    cut->text = (char *)text;
    cut->bytes = bytes;
    cut->at_end = at_end;
    cut->last_start = SIZE_MAX;
    cut->used = cut->count = cut->finger = 0;
    cut->fault = NULL;
}

static inline void sp_cut_fault(sp_cutting *cut, size_t at, const char *fault)
{
    cut->fault = fault;
    cut->fault_at = at;
}

/* At LF, CRLF or CR. It finds no parts. */
void sp_cut_at_line_ends(sp_cutting *cut);

/* Frees what it holds. It can still be used. */
void sp_cut_release(sp_env *env, sp_cutting *cut);

#endif
