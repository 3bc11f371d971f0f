/* script/run/driver.h: the state that only the driver has: the values that outlive a statement, and
 * the list of closures that it has handed to the engine.
 */
#ifndef SPILL_SCRIPT_RUN_DRIVER_H
#define SPILL_SCRIPT_RUN_DRIVER_H

#include "checkpoint/fingerprint.h"
#include "script/core/options.h"
#include "script/run/machine.h"

/* A reference-counted copy of one value, outside temporary memory. It never changes while it has
 * more than one holder. */
typedef struct sp_box {
    size_t references;
    sp_builder *row;
    bool digested;
    sp_digest digest;
} sp_box;

typedef struct sp_driver {
    sp_script_options options;

    /* Calls after which the script reads no input: one that writes its result, and one before. */
    const sp_node *last_actions[2];

    bool has_exited;
    int exit_status;
    struct sp_setting *settings; /* see script/library/rdd/setup.c */
    int64_t configurations;      /* how many have been made */

    sp_variable *newest_boxed;
    struct sp_closure *newest_closure;
    /* Loops call this between rounds. Closures run the evaluator, which runs loops, so it is set
     * from above, by script/script.c. */
    void (*sweep_closures)(sp_machine *m);
    size_t visits; /* how many lambdas have been fingerprinted: see sp_node.visit */
} sp_driver;

/* Copies a value of one row into a new box, which has one holder. */
sp_box *sp_box_new(sp_machine *m, const sp_ty *type, sp_column *value);
/* Accepts NULL. */
void sp_box_release(sp_env *env, sp_box *box);
/* A hash of the value, for the fingerprint of a closure that uses it. */
sp_digest sp_box_digest(sp_machine *m, sp_box *box);

/* These read and write a global, which `read` is a VARIABLE of. Workers may only read. */
sp_column *sp_read_boxed(sp_machine *m, const sp_node *read);
void sp_write_boxed(sp_machine *m, sp_variable *variable, sp_column *value);

/* Releases the boxes of all variables. */
void sp_driver_end(sp_driver *driver, sp_env *env);

#endif
