#include "cli/spark/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t start_program(sp_env *env, const char *const *argv)
{
    pid_t id = fork();
    if (id == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execv(*argv, (char *const *)argv);
        _exit(127);
    }
    if (id < 0)
        sp_fail_errno(env, errno, "cannot run %s", *argv);
    return id;
}

int await_program(pid_t id)
{
    int status = 0;
    while (waitpid(id, &status, 0) < 0) {
        if (errno != EINTR)
            return 127;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
