#include "engine/graph/generation.h"

sp_generation *sp_generation_hold(sp_generation *generation)
{
    if (generation != NULL)
        generation->holders++;
    return generation;
}

void sp_generation_release(sp_env *env, sp_generation *generation)
{
    if (generation != NULL && --generation->holders == 0) {
        sp_arena_free(env, &generation->arena);
        sp_free(env, generation);
    }
}
