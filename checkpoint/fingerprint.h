/* checkpoint/fingerprint.h: what a dataset is, for a later run to recognise. When in doubt, it
 * is unknown: a stale answer is the worst fault that the engine can have.
 */
#ifndef SPILL_CHECKPOINT_FINGERPRINT_H
#define SPILL_CHECKPOINT_FINGERPRINT_H

#include "base/hash.h"

/* How far two computations of one dataset agree. */
typedef enum sp_agreement {
    SP_SAME_ROWS,
    SP_SAME_PIECES, /* a row stays in its piece, but the last bits of a sum in it may differ */
    SP_SAME_WHOLE,  /* each is right, but pieces of the two must not be mixed */
} sp_agreement;

typedef struct sp_fingerprint {
    sp_digest digest;
    const char *unknown; /* NULL, or why the digest must not be relied on */
    sp_agreement agreement;
    bool accumulates; /* computing it may add to an accumulator */
    bool prints;      /* or print */
} sp_fingerprint;

/* Of the engine's own source code. */
const char *sp_engine_id(void);

/* Starts with the engine's own source code and the settings that shape pieces. */
sp_fingerprint sp_fingerprint_start(const sp_env *env);

void sp_fingerprint_add(sp_fingerprint *fingerprint, const sp_fingerprint *part);

/* The first reason stays. why may be NULL. */
void sp_fingerprint_set_unknown(sp_fingerprint *fingerprint, const char *why);

/* Adds a function's place in its ELF object and the build ID of every loaded object, so that any
 * change to it, to what it calls or to a constant shows, whatever the load addresses. */
void sp_fingerprint_add_code(sp_fingerprint *fingerprint, void (*code)(void));

#endif
