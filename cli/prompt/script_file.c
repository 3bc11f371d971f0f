#include "cli/prompt/script_file.h"

#include <errno.h>

#include "engine/graph/context.h"

/* Reading stops just past SP_SCRIPT_BYTES_MAX, which is enough for the checker to refuse the
 * script. */
static bool read_text(sp_env *env, const char *path, sp_buffer *text)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (file == NULL)
        return sp_fail_errno(env, errno, "cannot read %s", path);
    char part[4096];
    for (size_t bytes = 1; bytes > 0 && text->bytes <= SP_SCRIPT_BYTES_MAX;) {
        bytes = fread(part, 1, sizeof part, file);
        if (ferror(file))
            sp_fail_errno(env, errno, "cannot read %s", path);
        if (!sp_ok(env) || !sp_buffer_append(env, text, part, bytes))
            break;
    }
    if (file != stdin)
        fclose(file);
    return sp_ok(env);
}

bool check_file(spill_ctx *ctx, sp_script *script, const char *path)
{
    sp_buffer text = {0};
    bool sound =
        read_text(&ctx->env, path, &text) &&
        sp_script_check(script, path, (spill_str){text.data, text.bytes}) == SP_SCRIPT_SOUND;
    sp_buffer_free(&ctx->env, &text);
    return sound;
}
