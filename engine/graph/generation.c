#include "engine/graph/generation.h"

sp_generation *sp_generation_retain(sp_generation *generation)
{
    if (generation != NULL)
        generation->references++;
    return generation;
}

void sp_generation_release(sp_env *env, sp_generation *generation)
{
    if (generation != NULL && --generation->references == 0) {
        sp_arena_free(env, &generation->arena);
        sp_free(env, generation);
    }
}
