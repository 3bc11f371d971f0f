/* formats/parquet/write/file.h: puts row groups together as a Parquet file.
 *
 * The bytes go to a callback in order, so the file need not be open in between, and may be a pipe.
 * The footer describes each column of each row group, and so can outgrow memory. It waits in a
 * store, which any number of files may share.
 *
 * Call order: add row groups; flush each sp_writer that was used; finish; release. Release is legal
 * at any point. One thread uses a file at a time.
 */
#ifndef SPILL_FORMATS_PARQUET_WRITE_FILE_H
#define SPILL_FORMATS_PARQUET_WRITE_FILE_H

#include "formats/parquet/write/row_group.h"
#include "storage/writer.h"

/* The owner sets the first three members, and the rest start as zero. */
typedef struct sp_parquet_output {
    const sp_message *message;
    bool (*write)(sp_env *env, void *arg, spill_str bytes);
    void *arg;

    uint64_t bytes;
    sp_buffer row_groups; /* for each, an sp_sequence that holds its metadata and counts its rows */
} sp_parquet_output;

/* Writes a sealed row group that has rows, and clears it. `footers` is this thread's writer to the
 * store. Sets *metadata, which is valid until the group's encoder is used again. */
SP_MUST_USE bool sp_parquet_output_add(sp_parquet_output *file, sp_row_group_writer *group,
                                       sp_writer *footers, spill_str *metadata);

/* The first half of that, for a caller that writes the pages itself, and then clears the group.
 * They go just after what has been written so far. */
SP_MUST_USE bool sp_parquet_output_place(sp_parquet_output *file, sp_row_group_writer *group,
                                         sp_writer *footers, spill_str *metadata);
/* Passes a sealed row group's pages to `write`, in order. */
SP_MUST_USE bool sp_parquet_write_pages(const sp_row_group_writer *group,
                                        bool (*write)(sp_env *env, void *arg, spill_str bytes),
                                        void *arg);

/* Takes note of a row group that an earlier run wrote, given the metadata that it had. */
SP_MUST_USE bool sp_parquet_output_restore(sp_env *env, sp_parquet_output *file, sp_writer *footers,
                                           spill_str metadata);

/* Writes the footer. */
SP_MUST_USE bool sp_parquet_output_finish(sp_env *env, sp_parquet_output *file, sp_store *footers);

void sp_parquet_output_release(sp_env *env, sp_parquet_output *file);

#endif
