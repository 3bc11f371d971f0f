/* formats/read/table.h: reads CSV, JSON and plain files as batches of Rows, which point into the
 * read buffer.
 *
 * Call order: plan the splits, analyse once, and then open a stream for each worker.
 */
#ifndef SPILL_FORMATS_READ_TABLE_H
#define SPILL_FORMATS_READ_TABLE_H

#include "formats/files/splits.h"
#include "formats/rows/json.h"
#include "formats/rows/layout.h"
#include "partition/stream.h"

/* The first row found of a kind that deserves a warning, but does not fail the job. */
typedef struct sp_row_warning {
    atomic_bool found;
    const sp_input *input;
    uint64_t offset;
    uint64_t line; /* 0 unless the input is a stream, whose text may be gone by the job's end */
} sp_row_warning;

/* What is known of where a piece's rows lie. An offset is 0 while it is unknown. */
typedef struct sp_piece_bounds {
    _Atomic uint64_t start; /* of its first row */
    _Atomic uint64_t next;  /* the next piece's start, provided that any row starts in this one */
    atomic_bool is_skimmed; /* a reader is working on the next piece's start */
} sp_piece_bounds;

typedef struct sp_table_files {
    sp_splits splits;
    bool is_ragged;
    bool has_several_readers;
    sp_row_warning header_again; /* in a file of one column, where it may well be a value */
    sp_row_warning header_only;  /* likewise, as there is no row to compare it with */
    sp_row_warning separators_only;
    sp_row_warning literal_quote; /* which matters only if another quote opens a field */
    atomic_bool has_opening_quote;

    struct sp_table_file *files;
    sp_piece_bounds *bounds; /* for each piece; readers fill them in */
} sp_table_files;

/* Reads the header of each input of the splits. Allocates in arena, and registers the layouts. */
SP_MUST_USE bool sp_table_files_analyse(sp_env *env, sp_arena *arena, sp_table_files *table,
                                        const spill_table_options *options);

/* Returns the layout of the first file, but passes over empty CSV files. NULL if none is left. */
const sp_layout *sp_table_files_first_layout(const sp_table_files *table);

/* Opens a stream of the Rows in the table's pieces. Borrows table. */
SP_MUST_USE sp_stream *sp_table_files_stream(sp_env *env, sp_table_files *table);

typedef struct sp_table_file {
    const sp_layout *layout;
    uint64_t rows_start;
    sp_json_framing framing;
    bool has_comments; /* above the header, which shows that # starts one in this file */
} sp_table_file;

#endif
