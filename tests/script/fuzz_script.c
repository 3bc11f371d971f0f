/* A libFuzzer target for the lexer, the parser, the checker, completion and the VM. A script is run
 * only if it does not use the context, so it cannot reach a file, a process or a server.
 *
 * Configure with clang, -DSPILL_FUZZ=ON and -DSPILL_SANITIZE=address,undefined, and run:
 *
 *     fuzz_script -max_len=400 CORPUS tests/conformance/cases
 */
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "script/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void ignore(void *arg, spill_str name)
{
    (void)arg;
    (void)name;
}

typedef struct watchdog {
    spill_ctx *ctx;
    int done[2]; /* a pipe, which is closed when the script ends */
} watchdog;

static void *cancel_if_slow(void *arg)
{
    enum { RUN_MILLISECONDS = 100 };
    watchdog *it = arg;
    if (poll(&(struct pollfd){it->done[0], POLLIN, 0}, 1, RUN_MILLISECONDS) != 1)
        spill_cancel(it->ctx);
    return NULL;
}

static bool run_briefly(spill_ctx *ctx, sp_script *script)
{
    watchdog it = {.ctx = ctx};
    pthread_t thread;
    if (pipe(it.done) != 0 || pthread_create(&thread, NULL, cancel_if_slow, &it) != 0)
        abort();
    bool ok = sp_script_run(script);
    close(it.done[1]);
    pthread_join(thread, NULL);
    close(it.done[0]);
    return ok;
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
    bool runs = sound && !sp_script_sound(script).uses_context;
    bool ok = runs ? run_briefly(ctx, script) : sound;
    sp_script_close(script);
    spill_status status = spill_close(ctx, NULL);
    assert(ok == (status == SPILL_OK) || (runs && status == SPILL_ERR_CANCELLED));
    return 0;
}
