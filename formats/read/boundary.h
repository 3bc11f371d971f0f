/* formats/read/boundary.h: finds where the rows of one piece of a table's file start.
 *
 * A boundary is a place where a row may start. A piece from start to end owns the rows whose
 * boundary is after start and no later than end, and a file's first piece also owns the first row.
 *
 * A line end may be within quotes, so a reader cannot simply start at the next line, and it never
 * guesses. It finds its first boundary in one of three ways:
 *
 * 1. Often the text at the start of the piece proves where the boundary is.
 * 2. Otherwise it waits for the reader of the piece before. That one skims its own piece first,
 *    which is to find the rows but not use them, and publishes where they end.
 * 3. If that piece is not being read, it skims that one itself, and if need be those before.
 *
 * Skims seldom wait for one another. If a piece has no quote, either its first line end is a
 * boundary, or one field covers all of it. So it can be skimmed before its start is known.
 *
 * When bad rows are set aside, a skim passes over them just as a read does. A row with a wrong
 * quote ends with the line of that quote, which is also what a proof of a boundary comes to.
 */
#ifndef SPILL_FORMATS_READ_BOUNDARY_H
#define SPILL_FORMATS_READ_BOUNDARY_H

#include "formats/files/text_reader.h"
#include "formats/read/table.h"

/* How much text is looked at for a proof. */
enum { SP_PROOF_BYTES = 4 << 10 };

/* Skims from a line's start, and returns the first boundary after end, or 0 on failure. Unless
 * `from` is known to be a boundary, it also returns 0 at a quote that does not prove it to be. */
typedef uint64_t sp_skim_fn(void *arg, sp_text_reader *reader, uint64_t from, bool is_boundary,
                            uint64_t end);

typedef struct sp_boundary_search {
    sp_env *env;
    const sp_table_files *table;
    size_t piece;
    sp_split split;
    sp_table_file file;
    sp_text_reader *reader; /* which has begun the piece */
    sp_skim_fn *skim;
    void *arg;
} sp_boundary_search;

/* Returns the piece's first boundary, unless env gets an error. It also publishes the next piece's
 * if another reader may be waiting for that. */
uint64_t sp_boundary_find(const sp_boundary_search *it);

/* Call this with the first boundary after a piece, once that has been read. */
void sp_boundary_publish(const sp_table_files *table, size_t piece, uint64_t next);

#endif
