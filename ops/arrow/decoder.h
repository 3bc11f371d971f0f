/* ops/arrow/decoder.h: copies the rows of imported Arrow arrays into records. */
#ifndef SPILL_OPS_ARROW_DECODER_H
#define SPILL_OPS_ARROW_DECODER_H

#include "ops/arrow/column.h"
#include "partition/builder.h"

typedef struct sp_arrow_decoder {
    sp_env *env;
    sp_store *lists; /* where lists that outgrow memory are stored */
    uint64_t bytes;  /* roughly the size decoded so far; it depends on the data alone */
} sp_arrow_decoder;

/* Fails unless the array has the buffers and children that its column calls for. */
SP_MUST_USE bool sp_arrow_check(sp_env *env, const sp_arrow_column *column,
                                const struct ArrowArray *array);

/* Adds one row of a checked array to out, which is of the type that the column was bound to. */
SP_MUST_USE bool sp_arrow_decode(sp_arrow_decoder *decoder, const sp_arrow_column *column,
                                 const struct ArrowArray *array, size_t row, sp_builder *out);

#endif
