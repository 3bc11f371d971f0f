/* script/script.h: scripts, in the part of Scala that people type into spark-shell.
 *
 * Text becomes a tree (syntax/), the tree typed nodes (check/), and a machine (run/) runs those on
 * batches, with the methods of library/. Errors are the context's, as with any other call.
 * Close a script before its context, and run no action on its datasets after that.
 */
#ifndef SPILL_SCRIPT_SCRIPT_H
#define SPILL_SCRIPT_SCRIPT_H

#include <stdio.h>

#include "script/core/options.h"
#include "spill.h"

enum { SP_SCRIPT_BYTES_MAX = 4 << 20 };

typedef struct sp_script sp_script;

/* NULL if the context has failed. */
sp_script *sp_script_open(spill_ctx *ctx, const sp_script_options *options);
/* Accepts NULL. */
void sp_script_close(sp_script *script);

/* Whether text is wrong only in that it ends too soon. Leaves no error. */
bool sp_script_is_unfinished(const sp_script *script, spill_str text);

typedef enum sp_verdict { SP_SCRIPT_SOUND, SP_SCRIPT_WRONG } sp_verdict;

/* Reads no data. The text, which is copied, may use what earlier runs have defined. */
sp_verdict sp_script_check(sp_script *script, const char *name, spill_str text);

/* What was last found sound, for running it elsewhere. Lasts as long as the script. */
typedef struct sp_sound_script {
    const char *name;
    spill_str text;
    const char *result_type; /* of the records that it would write; NULL if it writes none */
} sp_sound_script;

sp_sound_script sp_script_sound(const sp_script *script);

/* Runs what was last found sound. After a failure, the statements before it stay defined. */
bool sp_script_run(sp_script *script);

/* Lists the names that could end text, some more than once, and gives the length of the part of
 * one that it has already. Leaves no error, and runs nothing. */
size_t sp_script_complete(sp_script *script, spill_str text,
                          void (*visit)(void *arg, spill_str name), void *arg);

/* Every method of the library, as Markdown. */
void sp_script_print_methods(FILE *to);

#endif
