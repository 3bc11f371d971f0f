/* script/run/driver.h: what only the script's own thread has: values that outlive a statement,
 * and the functions that it has handed to the engine. */
#ifndef SPILL_SCRIPT_RUN_DRIVER_H
#define SPILL_SCRIPT_RUN_DRIVER_H

#include "ops/callback/udf.h"
#include "script/run/eval.h"
#include "script/script.h"

/* A copy of one value, which never changes while it has more than one holder. */
typedef struct sp_box {
    size_t holders;
    sp_builder *row;
    bool digested;
    sp_digest digest;
} sp_box;

typedef struct sp_driver {
    sp_script_options options;

    sp_variable *newest_boxed;
    struct sp_closure *newest_closure;
    size_t visits;
} sp_driver;

/* With one holder. */
sp_box *sp_box_new(sp_machine *m, const sp_ty *type, sp_column *value);
/* Accepts NULL. */
void sp_box_release(sp_env *env, sp_box *box);
sp_digest sp_box_digest(sp_machine *m, sp_box *box);

/* For a var or a global. Workers may read the latter. */
sp_column *sp_read_boxed(sp_machine *m, const sp_variable *variable);
void sp_write_boxed(sp_machine *m, sp_variable *variable, sp_column *value);

/* The name of the level at which ds is kept. If it is not kept, that becomes `otherwise`. */
const char *sp_storage_level(spill_ds *ds, const char *otherwise);

typedef enum sp_closure_kind {
    SP_CLOSURE_MAP,
    SP_CLOSURE_KEY, /* gives the function's result, and then its input */
    SP_CLOSURE_FILTER,
    SP_CLOSURE_FLAT_MAP,
} sp_closure_kind;

/* A lambda, with the values that it refers to, as a kernel for the engine. */
typedef struct sp_closure {
    sp_udf udf;
    sp_closure_kind kind;
    const sp_node *lambda;
    const sp_type *output;
    spill_ctx *ctx;
    FILE *printed;
    const sp_frame *captured;
    sp_buffer boxes;
    spill_ds *made; /* the dataset that runs it */
    bool needed;    /* for the next sweep */
    struct sp_closure *older;
} sp_closure;

/* Lasts until a sweep finds that no dataset runs it. name is for explanations. */
sp_closure *sp_close_over(const sp_site *site, const sp_node *lambda, sp_closure_kind kind,
                          const char *name, const sp_type *output);

extern const sp_udf_methods sp_closure_methods;

/* Frees those that are not marked as needed, with the values that they have captured. */
void sp_closures_sweep(sp_driver *driver, sp_env *env);

void sp_driver_end(sp_driver *driver, sp_env *env);

#endif
