#include "base/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/env.h"

#define UNLIMITED SIZE_MAX

/* Reads the nth number (from 0) after label, on the first line of the file that starts with label.
 * Returns UNLIMITED if there is no such number. */
static size_t read_number(const char *folder, const char *name, const char *label, unsigned nth)
{
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    if (file == NULL)
        return UNLIMITED;

    size_t number = UNLIMITED;
    while (fgets(line, sizeof line, file) != NULL) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *at = line + strlen(label);
        for (unsigned i = 0; i <= nth; i++) {
            char *start = at;
            long long parsed = strtoll(start, &at, 10);
            number = at == start || parsed < 0 ? UNLIMITED : (size_t)parsed;
        }
        break;
    }
    fclose(file);
    return number;
}

typedef size_t cgroup_limit(const char *folder, bool unified);

/* Whether a list such as "cpu,cpuacct" has this name. */
static bool is_listed(const char *name, const char *list)
{
    size_t len = strlen(name);
    for (const char *at = list; (at = strstr(at, name)) != NULL; at += len) {
        if ((at == list || at[-1] == ',') && (at[len] == '\0' || at[len] == ','))
            return true;
    }
    return false;
}

/* The tightest limit of this process's cgroups and their ancestors, in cgroup v1 or v2
 * ("unified"). */
static size_t tightest(const char *controller, cgroup_limit *limit_of)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file == NULL)
        return UNLIMITED;

    size_t limit = UNLIMITED;
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, file) != NULL) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (rest == NULL || (*controllers != '\0' && !is_listed(controller, controllers)))
            continue;
        rest[strcspn(rest, "\n")] = '\0';

        char folder[PATH_MAX];
        int root = snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", controllers);
        snprintf(folder + root, sizeof folder - (size_t)root, "%s/", rest[1] != '\0' ? rest : "");
        for (char *slash; (slash = strrchr(folder + root, '/')) != NULL;) {
            *slash = '\0';
            limit = sp_min(limit, limit_of(folder, *controllers == '\0'));
        }
    }
    fclose(file);
    return limit;
}

static size_t cgroup_cores(const char *folder, bool unified)
{
    size_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", "", 0);
    if (quota == UNLIMITED)
        return UNLIMITED;
    size_t period = read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", "", unified);
    return period == UNLIMITED || period == 0 ? UNLIMITED : sp_div_up(quota, period);
}

static size_t cgroup_free_bytes(const char *folder, bool unified)
{
    size_t limit = read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", "", 0);
    /* Past memory.high the kernel does not kill a process, but all but stops it. */
    if (unified)
        limit = sp_min(limit, read_number(folder, "memory.high", "", 0));
    /* Version 1 spells "no limit" as a number near 2^63. */
    if (limit > UNLIMITED / 4)
        return UNLIMITED;
    size_t used = read_number(folder, "memory.stat", unified ? "anon " : "total_rss ", 0);
    return used == UNLIMITED ? limit : limit - sp_min(used, limit);
}

unsigned sp_machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)sp_clamp(tightest("cpu", cgroup_cores), 1, (size_t)cores);
}

static size_t read_free_bytes(void)
{
    size_t kib = read_number("/proc", "meminfo", "MemAvailable:", 0);
    size_t bytes = kib != UNLIMITED
                       ? kib * SPILL_KIB
                       : (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return sp_min(bytes, tightest("memory", cgroup_free_bytes));
}

size_t sp_machine_free_bytes(void)
{
    static atomic_size_t bytes;
    static _Atomic double stale_seconds;
    double now = sp_seconds();
    if (now >= stale_seconds) {
        bytes = read_free_bytes();
        stale_seconds = now + 1;
    }
    return bytes;
}

/* What is left of a limit, whose use has this label in /proc/self/status. */
static size_t room_within(int resource, const char *label)
{
    struct rlimit limit;
    if (getrlimit((unsigned)resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UNLIMITED;
    size_t kib = read_number("/proc/self", "status", label, 0);
    return limit.rlim_cur - (kib != UNLIMITED ? sp_min(kib * SPILL_KIB, limit.rlim_cur) : 0);
}

size_t sp_machine_address_bytes(void)
{
    return sp_min(room_within(RLIMIT_AS, "VmSize:"), room_within(RLIMIT_DATA, "VmData:"));
}
