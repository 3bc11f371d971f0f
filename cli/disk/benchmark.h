/* cli/disk/benchmark.h: what the measurements share.
 *
 * All run on one thread. Each figure gets a share of the time that is left, so that one that
 * overruns or ends early is made up for by the rest.
 */
#ifndef SPILL_CLI_DISK_BENCHMARK_H
#define SPILL_CLI_DISK_BENCHMARK_H

#include "cli/disk/findings.h"
#include "storage/scratch.h"

typedef struct benchmark {
    sp_env *env;
    sp_scratch *scratch; /* direct, and holds nothing in memory */
    disk_findings *found;
    const char *named_folder; /* for files that need names: see cli/disk/folder.h */

    double end_seconds;
    double shares_left;
    bool shows_progress;
} benchmark;

/* Starts the clock for the tests of found->plan. */
benchmark start_benchmark(sp_env *env, sp_scratch *scratch, disk_findings *found,
                          bool shows_progress);

/* Shows that one of test's figures is next, and gives the seconds that it may take. */
double start_figure(benchmark *it, disk_test test);
void show_progress(const benchmark *it, const char *doing);

/* Times reads, and asks the kernel whether they came from a device. */
typedef struct stopwatch {
    double start_seconds;
    uint64_t fetched_bytes;
} stopwatch;

stopwatch start_watch(void);
rate stop_watch(stopwatch watch, uint64_t bytes, uint64_t bytes_to_fetch);

/* SplitMix64's finaliser. */
static inline uint64_t scramble(uint64_t number)
{
    uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

#endif
