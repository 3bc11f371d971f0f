/* A libFuzzer target for the lexer, the parser, the checker and completion. Nothing is run.
 *
 * Configure with clang, -DSPILL_FUZZ=ON and -DSPILL_SANITIZE=address,undefined, and run:
 *
 *     fuzz_script -max_len=400 CORPUS tests/conformance/cases
 */
#include <assert.h>

#include "script/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void ignore(void *arg, spill_str name)
{
    (void)arg;
    (void)name;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    spill_str text = {(const char *)data, bytes};
    spill_ctx *ctx = spill_open(&(spill_options){.memory_bytes = 64 * SPILL_MIB, .threads = 1});
    sp_script *script =
        sp_script_open(ctx, &(sp_script_options){.output = "-", .echoes = bytes % 2 == 0});
    assert(script != NULL);
    /* Completion reads the whole library, which is slow. */
    if (bytes % 64 == 0)
        sp_script_complete(script, text, ignore, NULL);
    bool sound = sp_script_check(script, "fuzz", text) == SP_SCRIPT_SOUND;
    sp_script_close(script);
    assert(sound == (spill_close(ctx, NULL) == SPILL_OK));
    return 0;
}
