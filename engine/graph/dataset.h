/* engine/graph/dataset.h: a node of the lineage graph. engine/graph/step.h says how one is
 * computed. */
#ifndef SPILL_ENGINE_GRAPH_DATASET_H
#define SPILL_ENGINE_GRAPH_DATASET_H

#include "checkpoint/fingerprint.h"
#include "engine/graph/context.h"
#include "engine/graph/generation.h"
#include "engine/graph/operator.h"
#include "partition/stored.h"
#include "shuffle/hash/runs.h"

enum { SP_LINEAGE_MAX = 16384, SP_PARTITIONS_MAX = INT32_MAX, SP_PARTITIONS_DEFAULT = 2 };

/* Learnt by the first action, from the inputs and the lineage alone, and fixed from then on. */
typedef struct sp_facts {
    size_t partitions;
    uint64_t bytes; /* a guess */
    sp_fingerprint fingerprint;
    uint64_t plan; /* a hash of the operations' names alone */
} sp_facts;

/* What a dataset is. This never changes, except that a checkpoint may lose its inputs. */
typedef struct sp_definition {
    const struct sp_operator *op; /* NULL in the inert dataset */
    const char *name;
    const sp_type *type;
    spill_ds *inputs[2];
    const void *args;         /* the operator's, in the dataset's arena */
    size_t partitions;        /* as asked for, or 0 */
    const struct sp_udf *udf; /* the one that it runs, if any */
} sp_definition;

/* Why a sweep must keep a dataset: see engine/run/lifetime.h. */
typedef enum sp_use { SP_UNUSED, SP_FOR_RECOVERY, SP_WANTED, SP_BEING_READ } sp_use;

/* What the program, or a consumer, has asked to keep of a dataset. Each operator that is set adds a
 * step on top of the dataset's own. */
typedef struct sp_marks {
    const struct sp_operator *cache;
    char persist_level[23]; /* a script's name for how; the engine knows one way only */
    const struct sp_operator *checkpoint;
    const char *checkpoint_label; /* NULL unless marked */
    const char *checkpoint_dir;   /* NULL if it is local */
    /* A consumer goes by positions, which another computation would not repeat. */
    const struct sp_operator *pin;
} sp_marks;

/* What the context keeps of a dataset for later actions. */
typedef struct sp_kept {
    sp_runs *runs[2];
    sp_stored *result;
    sp_stored *cache;
    sp_stored *pinned;
    struct sp_journal *order; /* where it is pinned, if that is durable; its store is held */
    uint64_t order_id;
    sp_stored *checkpointed;       /* once set, nothing looks at the inputs again */
    struct sp_journal *checkpoint; /* valid with that, if it is durable */
    sp_stored *salvaged;           /* what that was, while it is being mended */
    bool was_checkpointed;         /* so the accumulators have its part already */
    bool reused;                   /* an earlier run had stored all of it */
} sp_kept;

/* Valid only during the walk or plan that is being made. */
typedef struct sp_planning {
    size_t visit;
    sp_use use;
    unsigned needs;
    bool lists_escape;
    const char *fed_dir;      /* of an unfinished checkpoint that it feeds */
    const char *progress_dir; /* the context's resume folder, or else that */
    struct sp_step *step;
} sp_planning;

struct spill_ds {
    sp_definition def;
    spill_ctx *ctx;
    spill_ds *older;
    size_t id; /* greater than its inputs' */
    size_t depth;
    struct sp_generation *generation; /* NULL until the first sweep after it was made */
    bool ordered;
    bool severed; /* it has lost its inputs */

    bool analysed;
    sp_facts facts;
    void *analysis; /* the operator's */

    sp_marks marks;
    sp_kept kept;
    sp_planning planning;
};

/* False if the context has failed or ds is inert, which is then the error. */
bool sp_dataset_usable(spill_ds *ds);

/* Likewise, and both must be of one context. */
bool sp_datasets_usable(spill_ds *first, spill_ds *second);

/* Likewise, and its records must be pairs, for the operation of this name. */
bool sp_dataset_has_pairs(spill_ds *ds, const char *name);

/* Copies args_bytes of the arguments. Gives the inert dataset if the context has failed. */
spill_ds *sp_dataset_make(spill_ctx *ctx, sp_definition definition, size_t args_bytes);

/* In the context's arena. NULL if either is, or on failure. */
const sp_type *sp_pair_type(spill_ctx *ctx, const sp_type *first, const sp_type *second);

/* Records a mistake in a call, and gives the inert dataset. */
SP_PRINTF(2) spill_ds *sp_dataset_refuse(spill_ctx *ctx, const char *format, ...);

/* From its inputs': the steps since the last complete checkpoints. */
void sp_dataset_find_depth(spill_ds *ds);

/* Where to put what must last as long as ds. */
sp_arena *sp_dataset_arena(spill_ds *ds);

/* Lists ds and its ancestors, oldest first, as far back as complete checkpoints. */
SP_MUST_USE bool sp_dataset_lineage(spill_ds *ds, sp_buffer *datasets);

void sp_dataset_drop_runs(spill_ds *ds);
void sp_dataset_drop_order(spill_ds *ds);
void sp_dataset_drop_cache(spill_ds *ds);
/* Those three and all its other rows, after which it can only be freed. */
void sp_dataset_drop_stores(spill_ds *ds);

#endif
