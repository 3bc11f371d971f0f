#include "cli/scripts.h"

#include "cli/messages/usage.h"
#include "cli/prompt/prompt.h"
#include "cli/prompt/script_file.h"
#include "cli/spark/submit.h"

static bool check(spill_ctx *ctx, const command *it, sp_script *script)
{
    return it->code == NULL
               ? check_file(ctx, script, it->script_path)
               : sp_script_check(script, "-e", spill_cstr(it->code).as.bytes) == SP_SCRIPT_SOUND;
}

int run_script(spill_ctx *ctx, const command *it)
{
    bool prompts = it->code == NULL && it->script_path == NULL;
    sp_script *script = sp_script_open(ctx, &(sp_script_options){it->args, it->arg_count, stdout,
                                                                 it->output, prompts, it->explain});
    int status = EXIT_USAGE;
    if (script != NULL && prompts)
        status = run_prompt(ctx, script);
    else if (script != NULL && check(ctx, it, script))
        status = it->master != NULL      ? run_on_spark(ctx, it, sp_script_sound(script))
                 : sp_script_run(script) ? 0
                                         : EXIT_JOB_FAILED;
    sp_script_close(script);
    return status;
}
