#include "storage/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pool.h"

enum { PIPE_BYTES = 256 << 10, PATIENCE_MILLISECONDS = 50 };

/* ours is the index of the end that this process keeps, which is made non-blocking. */
static bool open_pipe(sp_env *env, const char *program, int ours, sp_file *here, sp_file *there)
{
    int ends[2];
    if (sp_fault(env, &(sp_call){SP_CALL_OPEN, -1, 0}) || pipe2(ends, O_CLOEXEC) != 0)
        return sp_fail_errno(env, errno, "cannot run %s", program);
    *here = (sp_file){.name = program, .fd = ends[ours]};
    *there = (sp_file){.name = program, .fd = ends[1 - ours]};
    fcntl(here->fd, F_SETFL, O_NONBLOCK);
    fcntl(here->fd, F_SETPIPE_SZ, PIPE_BYTES);
    return true;
}

/* Returns 0 or an errno value. The signals that a worker blocks are unblocked in the child. */
static int spawn(pid_t *id, const char *const *argv, int input, int output)
{
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (cause == 0)
        cause = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (cause == 0)
        cause = posix_spawnp(id, argv[0], &actions, &attributes, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

bool sp_child_start(sp_env *env, sp_child *child, const char *const *argv)
{
    sp_pool_expect_delay(env);
    child->program = argv[0];
    sp_file input = {0};
    sp_file output = {0};
    if (open_pipe(env, argv[0], 1, &child->input, &input) &&
        open_pipe(env, argv[0], 0, &child->output, &output)) {
        pid_t id = 0;
        int cause = spawn(&id, argv, input.fd, output.fd);
        if (cause == 0)
            child->id = id;
        else
            sp_fail_errno(env, cause, "cannot run %s", argv[0]);
    }
    sp_file_close(&input);
    sp_file_close(&output);
    return sp_ok(env);
}

bool sp_child_wait(sp_env *env, const sp_child *child)
{
    struct pollfd pipes[] = {
        {.fd = child->input.name != NULL ? child->input.fd : -1, .events = POLLOUT},
        {.fd = child->output.name != NULL ? child->output.fd : -1, .events = POLLIN}};
    while (sp_keep_going(env) && poll(pipes, 2, PATIENCE_MILLISECONDS) <= 0) {
    }
    return sp_ok(env);
}

bool sp_child_send(sp_env *env, sp_child *child, spill_str *rest)
{
    if (child->input.name == NULL)
        return true;
    sp_call call = {SP_CALL_WRITE, child->input.fd, rest->len};
    ssize_t done = sp_fault(env, &call) ? -1 : write(call.fd, rest->ptr, call.bytes);
    if (done >= 0)
        *rest = (spill_str){rest->ptr + done, rest->len - (size_t)done};
    else if (errno == EPIPE)
        sp_file_close(&child->input);
    else if (errno != EAGAIN && errno != EINTR)
        return sp_fail_errno(env, errno, "cannot write to %s", child->program);
    return true;
}

bool sp_child_receive(sp_env *env, sp_child *child, char *data, size_t bytes, size_t *got)
{
    *got = 0;
    if (child->output.name == NULL)
        return true;
    sp_call call = {SP_CALL_READ, child->output.fd, bytes};
    ssize_t done = sp_fault(env, &call) ? -1 : read(call.fd, data, call.bytes);
    if (done > 0)
        *got = (size_t)done;
    else if (done == 0)
        sp_file_close(&child->output);
    else if (errno != EAGAIN && errno != EINTR)
        return sp_fail_errno(env, errno, "cannot read from %s", child->program);
    return true;
}

bool sp_child_finish(sp_env *env, sp_child *child)
{
    int status = 0;
    pid_t ended;
    for (size_t microseconds = 50; (ended = waitpid(child->id, &status, WNOHANG)) == 0;
         microseconds = sp_min(2 * microseconds, PATIENCE_MILLISECONDS * 1000)) {
        if (!sp_keep_going(env))
            return false;
        usleep((useconds_t)microseconds);
    }
    child->id = 0;
    if (ended < 0)
        return sp_fail_errno(env, errno, "cannot learn how %s ended, as when SIGCHLD is ignored",
                             child->program);
    if (WIFSIGNALED(status))
        return sp_fail(env, SPILL_ERR_IO, "%s was ended by signal %d", child->program,
                       WTERMSIG(status));
    return WEXITSTATUS(status) == 0 || sp_fail(env, SPILL_ERR_IO, "%s exited with status %d",
                                               child->program, WEXITSTATUS(status));
}

void sp_child_release(sp_child *child)
{
    /* Kill the child before closing its input, or it would take partial input for complete. */
    if (child->id != 0 && waitpid(child->id, NULL, WNOHANG) == 0) {
        kill(child->id, SIGKILL);
        while (waitpid(child->id, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    sp_file_close(&child->input);
    sp_file_close(&child->output);
    *child = (sp_child){0};
}
