/* ops/arrow/encoder.h: converts records to Arrow schemas and arrays.
 *
 * The consumer owns what is made here. It is outside the budget, refers to nothing in the context,
 * and each child can be released on its own. After a failure, `out` is marked as released.
 */
#ifndef SPILL_OPS_ARROW_ENCODER_H
#define SPILL_OPS_ARROW_ENCODER_H

#include "partition/type.h"

typedef struct sp_arrow_encoder {
    sp_env *env;
    const sp_type *type;
    bool binary;
    uint64_t rows; /* the number encoded so far */
    size_t bytes;  /* of the last array */
} sp_arrow_encoder;

bool sp_arrow_encode_schema(sp_arrow_encoder *encoder, struct ArrowSchema *out);

/* Encodes about 1 MiB of the cursor's rows as one array. If there are none, `out` is marked as
 * released. Returns false once the cursor has ended, and on failure. */
SP_MUST_USE bool sp_arrow_encode(sp_arrow_encoder *encoder, spill_cursor *cursor,
                                 struct ArrowArray *out);

#endif
