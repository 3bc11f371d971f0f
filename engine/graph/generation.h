/* engine/graph/generation.h: the arena of all the datasets that were made between two sweeps.
 *
 * Operators put their arguments in the context's arena, and several datasets of one call may share
 * them, so they cannot be freed one dataset at a time. Instead each sweep (engine/run/lifetime.h)
 * closes that arena as a generation, which lasts as long as any dataset made in it. A later dataset
 * may share only a type with an earlier one, and the context keeps its own copy of each type.
 */
#ifndef SPILL_ENGINE_GRAPH_GENERATION_H
#define SPILL_ENGINE_GRAPH_GENERATION_H

#include "base/buffer.h"

typedef struct sp_generation {
    size_t references;
    sp_arena arena;
} sp_generation;

/* These count references, and the last release frees the arena. Both accept NULL. */
sp_generation *sp_generation_retain(sp_generation *generation);
void sp_generation_release(sp_env *env, sp_generation *generation);

#endif
