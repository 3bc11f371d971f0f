#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/disk/command.h"
#include "cli/report.h"
#include "cli/scripts.h"

/* The code and libraries that have not been touched yet, the main stack, and malloc's own. */
enum { UNTOUCHED_BYTES = 2 << 20 };

/* What the process holds besides the engine's own memory. */
static size_t baseline_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file != NULL) {
        if (fgets(line, sizeof line, file) == NULL)
            line[0] = '\0';
        fclose(file);
    }
    size_t resident_pages = strtoul(line + strcspn(line, " "), NULL, 10);
    return resident_pages * (size_t)sysconf(_SC_PAGESIZE) + UNTOUCHED_BYTES;
}

/* Otherwise a result could take descriptor 2, and get the messages. Using them still fails. */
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
    occupy_closed_descriptors();
    /* A closed pipe, or a file past `ulimit -f`, is then an error like a full disk. Unlike SIG_IGN,
     * a handler does not pass to the programs that a script pipes through. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = ignore}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = ignore}, NULL);
    if (argc > 1 && strcmp(argv[1], "bench") == 0)
        return run_bench(argc - 1, argv + 1, baseline_bytes());

    command it = parse_command(argc, argv);
    report progress = report_start(&it);
    it.engine.on_stage = report_stage;
    it.engine.on_stage_arg = &progress;
    it.engine.reserved_bytes = baseline_bytes();

    spill_ctx *ctx = spill_open(&it.engine);
    int exit_status = it.verb != NULL ? run_verb(ctx, &it) : run_script(ctx, &it);
    spill_error err;
    spill_status status = spill_close(ctx, &err);
    if (fflush(stdout) != 0 && errno != EPIPE && status == SPILL_OK) {
        perror("spill: cannot write to standard output");
        return EXIT_JOB_FAILED;
    }
    if (status == SPILL_ERR_CLOSED_PIPE)
        return EXIT_SUCCESS;
    if (status != SPILL_OK)
        fprintf(stderr, "spill: %s\n", err.message);
    return exit_status;
}
