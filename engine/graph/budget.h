/* engine/graph/budget.h: how a context divides its memory. */
#ifndef SPILL_ENGINE_GRAPH_BUDGET_H
#define SPILL_ENGINE_GRAPH_BUDGET_H

#include "engine/graph/context.h"

enum { SP_WORKER_BYTES_MIN = 1 << 20 };

/* Sets the limits and the number of workers, and gives how much may be held in memory. */
size_t sp_divide_budget(spill_ctx *ctx, size_t memory_bytes, const spill_options *options);

/* The memory that the workers of a stage starting now can share. */
size_t sp_work_bytes(const spill_ctx *ctx);

/* What a stage asks of the budget. */
typedef struct sp_demand {
    size_t pieces;
    size_t depth;           /* how many operators each worker chains */
    size_t weight;          /* how many of them need a share for tables or run buffers */
    size_t set_aside_bytes; /* what the sink needs apart from its workers */
} sp_demand;

/* Gives as many workers as the memory feeds, and sets what each of them may use. */
unsigned sp_divide_work(const spill_ctx *ctx, sp_demand demand, sp_sizes *sizes);

/* Divides one worker's memory among a chain of depth operators, weight of which need a share. */
sp_sizes sp_sizes_for(const spill_ctx *ctx, size_t worker_bytes, size_t weight, size_t depth);

#endif
