/* checkpoint/fingerprint.h: a hash of everything that a dataset's rows depend on, by which a later
 * run recognises the dataset.
 *
 * When in doubt, mark a fingerprint as unknown. That only costs recomputing, whereas a stale answer
 * is the worst fault that the engine can have.
 */
#ifndef SPILL_CHECKPOINT_FINGERPRINT_H
#define SPILL_CHECKPOINT_FINGERPRINT_H

#include "base/hash.h"

typedef struct sp_fingerprint {
    sp_digest digest;
    const char *unknown; /* NULL, or why the digest must not be relied on */
    /* Computing it again may give other rows, as when a function draws random numbers. Pieces of
     * two computations must then not be mixed. */
    bool varies;
    bool accumulates; /* computing it may add to an accumulator */
    bool prints;      /* computing it may print */
    bool acts;        /* computing it runs a command, or a callback for its side effects */
} sp_fingerprint;

/* A hash of the engine's own source code, as text. */
const char *sp_engine_id(void);

/* Returns a fingerprint of the engine's source code and of the settings that shape pieces. */
sp_fingerprint sp_fingerprint_start(const sp_env *env);

/* Hashes `part` in. The result also inherits its flags, and its being unknown. */
void sp_fingerprint_add(sp_fingerprint *fingerprint, const sp_fingerprint *part);

/* Marks the fingerprint as unknown, unless `why` is NULL. The first reason stays, and is borrowed.
 */
void sp_fingerprint_set_unknown(sp_fingerprint *fingerprint, const char *why);

/* Adds a function's place in its ELF object and the build ID of every loaded object, so that any
 * change to it, to what it calls or to a constant shows, whatever the load addresses. */
void sp_fingerprint_add_code(sp_fingerprint *fingerprint, void (*code)(void));

#endif
