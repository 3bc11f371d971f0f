/* ops/action/write/compressor.h: compression of one output by all the workers at once.
 *
 * A compressed file may be a series of members (zstd and lz4 call them frames), each of which is
 * compressed on its own. So each worker compresses its own text. An encoder can need a lot of
 * memory, so a semaphore limits how many run at a time.
 *
 * Call order: init, plan, encode from any thread, destroy. Destroy is legal at any point after
 * init.
 */
#ifndef SPILL_OPS_ACTION_WRITE_COMPRESSOR_H
#define SPILL_OPS_ACTION_WRITE_COMPRESSOR_H

#include <semaphore.h>

#include "engine/graph/context.h"
#include "formats/files/codec.h"

typedef struct sp_compressor {
    const sp_codec *codec; /* NULL if the output is not compressed */
    size_t member_bytes;   /* the most text that a worker puts in one member */
    sem_t encoders;        /* how many more may start */
} sp_compressor;

void sp_compressor_init(sp_compressor *compressor, const sp_codec *codec);
void sp_compressor_destroy(sp_compressor *compressor);

/* Fits the size of a member and the number of encoders to the budget. Returns the memory that the
 * stage must set aside for the encoders. */
size_t sp_compressor_plan(sp_compressor *compressor, spill_ctx *ctx);

/* Compresses text into member, which has room for sp_member_bytes_max(text.len). It may wait for
 * another thread's encoder to finish. Returns the member's size, or 0 on failure. */
SP_MUST_USE size_t sp_compressor_encode(sp_env *env, sp_compressor *compressor, spill_str text,
                                        char *member);

#endif
