/* base/grant.h: how a tenant of the budget asks for memory.
 *
 * A tenant is anything that fills a table or a buffer on a worker. engine/graph/budget.h has the
 * method, and an example.
 */
#ifndef SPILL_BASE_GRANT_H
#define SPILL_BASE_GRANT_H

#include "base/env.h"

/* The least that a tenant should ask for if it holds records, since a batch of them must fit. */
enum { SP_GRANT_BYTES_MIN = 128 << 10 };

/* What one tenant asks for, on each worker. All zeroes asks for nothing. */
typedef struct sp_grant_request {
    size_t least_bytes; /* it cannot work with less */
    size_t most_bytes;  /* it has no use for more; 0 means the same as least_bytes */
} sp_grant_request;

/* The requests of all the tenants in a chain of operators. It starts as all zeroes. */
typedef struct sp_demand {
    size_t tenants;
    size_t least_bytes;
    /* What each could use beyond its least, largest first. The last also stands for any others. */
    uint32_t extra_bytes[6];
} sp_demand;

void sp_demand_add(sp_demand *demand, sp_grant_request request);

/* Raises a demand so that it covers another, for two chains that are never open together. */
void sp_demand_cover(sp_demand *demand, const sp_demand *other);

/* The sum of the grants, if no tenant gets more than extra_bytes beyond its least. */
size_t sp_demand_bytes(const sp_demand *demand, size_t extra_bytes);

/* The largest extra_bytes with which the grants fit in so many bytes, or else 0. */
size_t sp_demand_extra_bytes(const sp_demand *demand, size_t bytes);

/* How much a tenant may use in the running stage, which is never below its least. It is less than
 * was planned if others have taken the memory, and the tenant then spills sooner. */
size_t sp_grant(const sp_env *env, sp_grant_request request);

/* The request of a tenant that only reads and writes a sequence or two. */
static inline sp_grant_request sp_buffers_request(const sp_env *env)
{
    return (sp_grant_request){8 * env->shared->block_bytes, 8 * env->shared->block_bytes};
}

#endif
