/* ops/arrow/decoder.h: the rows of a producer's arrays, copied into records. */
#ifndef SPILL_OPS_ARROW_DECODER_H
#define SPILL_OPS_ARROW_DECODER_H

#include "ops/arrow/column.h"
#include "partition/builder.h"

typedef struct sp_arrow_decoder {
    sp_env *env;
    sp_store *lists; /* for those that outgrow memory */
    uint64_t bytes;  /* a measure of all that was decoded, which depends on nothing else */
} sp_arrow_decoder;

/* Whether the array has the buffers and children that its column calls for. */
SP_MUST_USE bool sp_arrow_check(sp_env *env, const sp_arrow_column *column,
                                const struct ArrowArray *array);

/* Adds one row of a checked array to out, which is of the type that the column was bound to. */
SP_MUST_USE bool sp_arrow_decode(sp_arrow_decoder *decoder, const sp_arrow_column *column,
                                 const struct ArrowArray *array, size_t row, sp_builder *out);

#endif
