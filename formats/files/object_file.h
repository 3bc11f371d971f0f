/* formats/files/object_file.h: a file of typed records, in the engine's own blocks.
 *
 * It is a store of one segment, and then a footer:
 *
 *     a sequence for each piece | the contents | footer
 *
 * The contents are a sequence too: a chunk with the type's text, and then a chunk for each piece,
 * with its sp_sequence. The footer is a raw block with a mark and the contents' sp_sequence.
 */
#ifndef SPILL_FORMATS_FILES_OBJECT_FILE_H
#define SPILL_FORMATS_FILES_OBJECT_FILE_H

#include "formats/files/input.h"
#include "partition/rows.h"

typedef struct sp_object_writer sp_object_writer;

/* Call order: open; add batches and end pieces; finish, which syncs; free. The file is new. */
SP_MUST_USE sp_object_writer *sp_object_writer_open(sp_env *env, const char *path,
                                                    const sp_type *type);
SP_MUST_USE bool sp_object_writer_add(sp_object_writer *writer, const sp_batch *batch);
SP_MUST_USE bool sp_object_writer_end_piece(sp_object_writer *writer);
SP_MUST_USE bool sp_object_writer_finish(sp_object_writer *writer);
/* Accepts NULL. */
void sp_object_writer_free(sp_object_writer *writer);

/* Refuses any other kind of file or type of record. Appends at least one sp_sequence to pieces,
 * and gives their store, with one holder. */
SP_MUST_USE sp_store *sp_object_file_open(sp_env *env, const sp_input *input, const sp_type *type,
                                          sp_buffer *pieces);

#endif
