/* engine/graph/empty.h: the dataset with no records and no partitions. */
#ifndef SPILL_ENGINE_GRAPH_EMPTY_H
#define SPILL_ENGINE_GRAPH_EMPTY_H

#include "engine/graph/step.h"

/* The planner also uses it in place of the operator of any dataset that has no partitions. */
extern const sp_operator sp_empty_operator;

#endif
