#include "base/grant.h"

void sp_demand_add(sp_demand *demand, sp_grant_request request)
{
    if (request.least_bytes == 0 && request.most_bytes == 0)
        return;
    demand->tenants++;
    demand->least_bytes += request.least_bytes;
    size_t extra =
        sp_min(sp_max(request.most_bytes, request.least_bytes) - request.least_bytes, UINT32_MAX);
    for (size_t i = 0; i < SP_LENGTH(demand->extra_bytes); i++) {
        size_t was = demand->extra_bytes[i];
        demand->extra_bytes[i] = (uint32_t)sp_max(was, extra);
        extra = sp_min(was, extra);
    }
}

void sp_demand_cover(sp_demand *demand, const sp_demand *other)
{
    demand->tenants = sp_max(demand->tenants, other->tenants);
    demand->least_bytes = sp_max(demand->least_bytes, other->least_bytes);
    for (size_t i = 0; i < SP_LENGTH(demand->extra_bytes); i++)
        demand->extra_bytes[i] = (uint32_t)sp_max(demand->extra_bytes[i], other->extra_bytes[i]);
}

size_t sp_demand_bytes(const sp_demand *demand, size_t extra_bytes)
{
    size_t bytes = demand->least_bytes;
    size_t last = SP_LENGTH(demand->extra_bytes) - 1;
    for (size_t i = 0; i < demand->tenants; i++)
        bytes += sp_min(demand->extra_bytes[sp_min(i, last)], extra_bytes);
    return bytes;
}

size_t sp_demand_extra_bytes(const sp_demand *demand, size_t bytes)
{
    size_t low = 0;
    for (size_t high = demand->extra_bytes[0]; low < high;) {
        size_t middle = high - (high - low) / 2;
        if (sp_demand_bytes(demand, middle) <= bytes)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

size_t sp_grant(const sp_env *env, sp_grant_request request)
{
    const sp_shared *shared = env->shared;
    size_t free_bytes = shared->limit_bytes - shared->used_bytes;
    free_bytes -= sp_min(free_bytes, shared->record_bytes_max);
    return sp_clamp(sp_min(request.least_bytes + env->sizes.extra_bytes, free_bytes),
                    request.least_bytes, request.most_bytes);
}
