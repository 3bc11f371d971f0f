#include "cli/standard_output.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/messages/usage.h"

static bool reader_has_left(void)
{
    struct pollfd pipe = {.fd = STDOUT_FILENO};
    return poll(&pipe, 1, 0) == 1 && (pipe.revents & (POLLERR | POLLHUP)) != 0;
}

static void check_stdout(int status, void *unused)
{
    (void)unused;
    int cause = fflush(stdout) != 0 ? errno : 0;
    if (status != EXIT_SUCCESS || !ferror(stdout) || cause == EPIPE || reader_has_left())
        return;
    fprintf(stderr, "spill: cannot write to standard output%s%s\n", cause != 0 ? ": " : "",
            cause != 0 ? strerror(cause) : "");
    _exit(EXIT_JOB_FAILED);
}

void check_stdout_at_exit(void)
{
    on_exit(check_stdout, NULL);
}

bool is_stdout(const char *path)
{
    struct stat ours;
    struct stat named;
    return strcmp(path, "-") == 0 ||
           (fstat(STDOUT_FILENO, &ours) == 0 && stat(path, &named) == 0 &&
            !S_ISREG(named.st_mode) && ours.st_dev == named.st_dev && ours.st_ino == named.st_ino);
}

static ssize_t write_or_drop(void *drops, const char *text, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(STDOUT_FILENO, text + done, bytes - done);
        if (written < 0)
            return (ssize_t)(errno == EPIPE && *(const bool *)drops ? bytes : done);
        done += (size_t)written;
    }
    return (ssize_t)bytes;
}

bool let_stdout_drop(const bool *drops)
{
    if (isatty(STDOUT_FILENO))
        return true;
    FILE *stream = fopencookie((void *)drops, "w", (cookie_io_functions_t){.write = write_or_drop});
    if (stream != NULL)
        stdout = stream;
    return stream != NULL;
}
