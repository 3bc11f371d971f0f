#include "base/env.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

static void append(sp_env *env, const char *format, va_list args)
{
    size_t used = strlen(env->error.message);
    vsnprintf(env->error.message + used, sizeof env->error.message - used, format, args);
}

static void start(sp_env *env, spill_status status, const char *format, va_list args)
{
    env->error.status = status;
    env->error.message[0] = '\0';
    append(env, format, args);
}

bool sp_fail(sp_env *env, spill_status status, const char *format, ...)
{
    if (!sp_ok(env))
        return false;
    va_list args;
    va_start(args, format);
    start(env, status, format, args);
    env->error_is_write = false;
    va_end(args);
    return false;
}

bool sp_fail_with(sp_env *env, const spill_error *error)
{
    if (!sp_ok(env))
        return false;
    env->error = *error;
    env->error_is_write = false;
    return false;
}

bool sp_fail_errno(sp_env *env, int cause, const char *format, ...)
{
    if (!sp_ok(env))
        return false;
    spill_status status = cause == EPIPE    ? SPILL_ERR_CLOSED_PIPE
                          : cause == ENOMEM ? SPILL_ERR_MEMORY
                                            : SPILL_ERR_IO;
    va_list args;
    va_start(args, format);
    start(env, status, format, args);
    env->error_is_write = false;
    va_end(args);
    char text[128];
    return sp_error_suffix(env, ": %s", strerror_r(cause, text, sizeof text));
}

bool sp_error_prefix(sp_env *env, const char *format, ...)
{
    spill_error cause = env->error;
    va_list args;
    va_start(args, format);
    start(env, cause.status, format, args);
    va_end(args);
    return sp_error_suffix(env, ": %s", cause.message);
}

bool sp_error_suffix(sp_env *env, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    append(env, format, args);
    va_end(args);
    return false;
}

void sp_error_take(sp_env *env, spill_error *out)
{
    if (out != NULL)
        *out = env->error;
    env->error.status = SPILL_OK;
    env->error.message[0] = '\0';
}

bool sp_keep_going(sp_env *env)
{
    if (env->tick != NULL)
        env->tick(env);
    if (atomic_load_explicit(&env->shared->cancelled, memory_order_relaxed) ||
        atomic_load_explicit(&env->abandoned, memory_order_relaxed))
        return sp_fail(env, SPILL_ERR_CANCELLED, "cancelled");
    return sp_ok(env);
}

bool sp_fault(sp_env *env, sp_call *call)
{
    const sp_tuning *tuning = &env->shared->tuning;
    int cause = tuning->fault == NULL ? 0 : tuning->fault(tuning->fault_arg, call);
    if (cause != 0)
        errno = cause;
    return cause != 0;
}

double sp_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

uint64_t sp_cpu_nanoseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

void sp_serial_begin(sp_env *env)
{
    if (env->serial_depth++ == 0)
        env->serial_start = sp_cpu_nanoseconds();
}

void sp_serial_end(sp_env *env)
{
    if (--env->serial_depth == 0)
        sp_count(env, SP_SERIAL_NANOSECONDS, sp_cpu_nanoseconds() - env->serial_start);
}

sp_size_text sp_format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned unit = sp_log2(bytes | 1) / 10;
    uint64_t one = (uint64_t)1 << (10 * unit);
    sp_size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", bytes % one != 0, (double)bytes / (double)one,
             units[unit]);
    return size;
}
