/* ops/arrow/encoder.h: records as Arrow's schemas and arrays.
 *
 * What is made here is the consumer's: it is outside the budget, refers to nothing of the
 * context's, and each child can be released on its own. On failure out is left released.
 */
#ifndef SPILL_OPS_ARROW_ENCODER_H
#define SPILL_OPS_ARROW_ENCODER_H

#include "partition/type.h"

typedef struct sp_arrow_encoder {
    sp_env *env;
    const sp_type *type;
    bool binary;
    uint64_t rows; /* so far */
    size_t bytes;  /* of the last array */
} sp_arrow_encoder;

bool sp_arrow_encode_schema(sp_arrow_encoder *encoder, struct ArrowSchema *out);

/* About a mebibyte of the cursor's rows; if there are none, out is left released. False once the
 * cursor has ended, and on failure. */
SP_MUST_USE bool sp_arrow_encode(sp_arrow_encoder *encoder, spill_cursor *cursor,
                                 struct ArrowArray *out);

#endif
