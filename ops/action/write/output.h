/* ops/action/write/output.h: where the bytes of a text output go: to one file, to a stream such
 * as a pipe, or to a folder with a part file for each partition.
 *
 * Call order: open; start, or reopen; write repeatedly; finish; close. Close is legal at any point.
 * One thread uses an output at a time. But in place of writing it may just claim a place for its
 * text, and fill that while others use the output: see storage/bulk.h.
 */
#ifndef SPILL_OPS_ACTION_WRITE_OUTPUT_H
#define SPILL_OPS_ACTION_WRITE_OUTPUT_H

#include "engine/graph/step.h"
#include "storage/bulk.h"
#include "storage/publish.h"

/* Starts as all zeroes but for the publication, which it borrows. */
typedef struct sp_text_output {
    sp_publication *publication;
    const sp_step *step;    /* the step whose pieces are written */
    atomic_bool written;    /* whether the output has any bytes yet */
    sp_bulk *bulk;          /* the current file, unless it goes to a stream or a URL */
    uint64_t offered_bytes; /* its size, if it goes to a URL */
    size_t buffer_bytes; /* the memory of all the writes in flight, which a stage must set aside */
    size_t worker_bytes; /* each worker's part of that; if 0, the output takes no claims */
    sp_bulk_writer *writer;
    sp_env env; /* the writer's own, as that passes from thread to thread */

    /* In a folder, the part file that is open. */
    sp_file part;
    size_t partition;
    sp_path part_path;
} sp_text_output;

SP_MUST_USE bool sp_text_output_open(sp_text_output *out, const sp_step *step, bool is_draft);
void sp_text_output_close(sp_env *env, sp_text_output *out);

SP_MUST_USE bool sp_text_output_start(sp_env *env, sp_text_output *out);

/* Continues what an earlier run wrote: keeps the first bytes of the file, or of this partition's
 * part file, and cuts off the rest. */
SP_MUST_USE bool sp_text_output_reopen(sp_env *env, sp_text_output *out, size_t partition,
                                       uint64_t bytes);

/* Appends some of a piece's text. In a folder, pieces must come in order, and even empty text
 * creates the part file of the piece's partition. */
SP_MUST_USE bool sp_text_output_write(sp_env *env, sp_text_output *out, size_t piece,
                                      spill_str text);

/* Like sp_text_output_write, but the caller must fill the claim, and drain its writer before the
 * output is finished. */
SP_MUST_USE bool sp_text_output_claim(sp_env *env, sp_text_output *out, size_t piece,
                                      spill_str text, sp_bulk_claim *claim);

/* Writes what is buffered, so that the current file can be synced. */
SP_MUST_USE bool sp_text_output_flush(sp_env *env, sp_text_output *out);

/* Writes what is buffered, and gives if_empty to each file that has no bytes. In a folder, it also
 * has the workers sync the part files, so only the driver may call it. */
SP_MUST_USE bool sp_text_output_finish(sp_text_output *out, spill_str if_empty);

#endif
