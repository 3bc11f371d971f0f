/* formats/read/table.h: files as batches of Rows, which are views of what was read. */
#ifndef SPILL_FORMATS_READ_TABLE_H
#define SPILL_FORMATS_READ_TABLE_H

#include "formats/files/splits.h"
#include "formats/rows/layout.h"
#include "partition/stream.h"

/* A row that a user should hear of, though it does not fail the job. */
typedef struct sp_oddity {
    atomic_bool found;
    const sp_input *input;
    uint64_t offset;
} sp_oddity;

typedef struct sp_table_files {
    sp_splits splits;
    bool allows_long_rows;
    bool has_several_readers;
    sp_oddity long_row;
    sp_oddity separators_only;

    struct sp_table_file *files;
    const sp_layout **layouts; /* a hash table */
    size_t layout_slots;
    _Atomic uint64_t *starts; /* for each piece: where its first row is, or 0 if that is unknown */
} sp_table_files;

/* Reads the header of each input of the splits. Allocates in arena. */
SP_MUST_USE bool sp_table_files_analyse(sp_env *env, sp_arena *arena, sp_table_files *table,
                                        const spill_table_options *options);

/* NULL if none of its files has that layout. */
const sp_layout *sp_table_files_layout(const sp_table_files *table, int64_t id);

/* That of the first file that is not empty, or else NULL. */
const sp_layout *sp_table_files_first_layout(const sp_table_files *table);

/* Borrows table. */
SP_MUST_USE sp_stream *sp_table_files_stream(sp_env *env, sp_table_files *table);

typedef struct sp_table_file {
    const sp_layout *layout;
    uint64_t rows_start;
} sp_table_file;

#endif
