/* cli/main.c: the process: its signals, its share of the budget, and its exit status. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/machine.h"
#include "cli/checkpoints.h"
#include "cli/disk/command.h"
#include "cli/messages/report.h"
#include "cli/messages/usage.h"
#include "cli/options/options.h"
#include "cli/scripts.h"
#include "cli/standard_output.h"
#include "engine/graph/rejects.h"

/* An allowance for memory that is not resident yet: code and libraries, the main stack, and
 * malloc's overhead. */
enum { UNTOUCHED_BYTES = 2 << 20 };

enum { GRACE_MICROSECONDS = 500000 };

/* What the process holds besides the engine's own memory. */
static size_t baseline_bytes(void)
{
#ifdef SP_SANITIZED
    /* Counting a sanitizer's memory would leave too little of the smallest budget. */
    return 2 * UNTOUCHED_BYTES;
#else
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file != NULL) {
        if (fgets(line, sizeof line, file) == NULL)
            line[0] = '\0';
        fclose(file);
    }
    size_t resident_pages = strtoul(line + strcspn(line, " "), NULL, 10);
    return resident_pages * (size_t)sysconf(_SC_PAGESIZE) + UNTOUCHED_BYTES;
#endif
}

/* Opens /dev/null on each closed standard descriptor. Otherwise an output file could become
 * descriptor 2 and receive the messages. The mode is the wrong one, so using them still fails. */
static void occupy_closed_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            exit(EXIT_JOB_FAILED);
    }
}

static void ignore(int signal)
{
    (void)signal;
}

static _Atomic(spill_ctx *) running;
static volatile sig_atomic_t interruption;

/* Dies of the signal that interrupted the job, so that a shell sees the cause. */
static void die(int alarm)
{
    (void)alarm;
    signal(interruption, SIG_DFL);
    raise(interruption);
}

/* Cancels the job, so that it removes its unfinished output and leaves its scratch files for Linux
 * to free. If it is stuck, as in a write to a full pipe, a timer or a second signal kills it. */
static void interrupt(int number)
{
    spill_ctx *ctx = running;
    bool again = interruption != 0;
    interruption = number;
    if (ctx == NULL || again) {
        die(SIGALRM);
        return;
    }
    spill_cancel(ctx);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = die}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {.tv_usec = GRACE_MICROSECONDS}}, NULL);
}

static void catch_interrupts(spill_ctx *ctx)
{
    running = ctx;
    static const int numbers[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction inherited;
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = interrupt}, NULL);
    }
}

/* Lets the main stack grow by as much as a worker's, beyond the usual 8 MiB. */
static bool extend_stack(void)
{
    const rlim_t wanted_bytes = SP_STACK_BYTES + 8 * SPILL_MIB;
    struct rlimit stack;
    return getrlimit(RLIMIT_STACK, &stack) == 0 &&
           (stack.rlim_cur >= wanted_bytes ||
            setrlimit(RLIMIT_STACK, &(struct rlimit){wanted_bytes, stack.rlim_max}) == 0);
}

static int run_verb(spill_ctx *ctx, const command *it)
{
    run_plan(ctx, it->verb, it->arguments,
             it->explain == SP_EXPLAIN_NOTHING ? NULL
             : it->explain == SP_EXPLAIN_DOT   ? spill_explain_dot
                                               : spill_explain);
    spill_status status = spill_check(ctx, NULL);
    return status == SPILL_OK          ? EXIT_SUCCESS
           : status == SPILL_ERR_USAGE ? EXIT_USAGE
                                       : EXIT_JOB_FAILED;
}

int main(int argc, char **argv)
{
    /* This is malloc's own starting value. Left to raise it, malloc would put LMDB's large, unused
     * lists in the threads' heaps, where they are resident and outside the budget. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    occupy_closed_descriptors();
    check_stdout_at_exit();
    /* A closed pipe, or a file past `ulimit -f`, is then an error like a full disk. Unlike SIG_IGN,
     * a handler does not pass to the programs that a script pipes through. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = ignore}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = ignore}, NULL);
    if (argc > 1 && strcmp(argv[1], "bench") == 0)
        return run_bench(argc - 1, argv + 1, baseline_bytes());
    if (argc > 1 && strcmp(argv[1], "checkpoint") == 0)
        return run_checkpoint(argc - 1, argv + 1, baseline_bytes());

    command it = parse_command(argc, argv);
    report progress = report_start(it.stats, it.output);
    it.engine.on_stage = report_stage;
    it.engine.on_stage_arg = &progress;
    it.engine.on_notice = report_notice;
    it.engine.on_notice_arg = &progress;
    it.engine.reserved_bytes = baseline_bytes();
    if (it.explain != SP_EXPLAIN_NOTHING)
        it.engine.resume_dir = it.engine.incremental_dir = NULL;
    const char *dry_rejects = it.explain != SP_EXPLAIN_NOTHING ? it.engine.rejects_path : NULL;
    if (it.explain != SP_EXPLAIN_NOTHING || it.only_checks)
        it.engine.rejects_path = it.engine.max_rejects = NULL;

    /* malloc reserves 128 MiB of addresses to start a thread's arena, and is very slow if it
     * cannot. */
    if (sp_machine_address_bytes() < SPILL_GIB)
        mallopt(M_ARENA_MAX, 1);
    spill_ctx *ctx = spill_open(&it.engine);
    report_watch(&progress, ctx);
    if (dry_rejects != NULL && ctx != NULL && ctx->usable)
        sp_rejects_open_dry(ctx, dry_rejects);
    bool prompts = it.verb == NULL && !has_script(&it);
    if (!prompts)
        catch_interrupts(ctx);
    if (!prompts && ctx != NULL && ctx->usable)
        ctx->driver_may_work = extend_stack();
    int exit_status = it.verb != NULL ? run_verb(ctx, &it) : run_script(ctx, &it);
    spill_error err;
    running = NULL;
    spill_status status = spill_close(ctx, &err);
    if (interruption != 0)
        die(SIGALRM);
    /* Entries that the prompt has not read yet might have written files. */
    if (status == SPILL_ERR_CLOSED_PIPE && !prompts && is_stdout(it.output))
        return EXIT_SUCCESS;
    if (status == SPILL_OK)
        return exit_status;
    fflush(stdout);
    report_failure("spill: ", err);
    return status == SPILL_ERR_CLOSED_PIPE || exit_status == EXIT_SUCCESS ? EXIT_JOB_FAILED
                                                                          : exit_status;
}
