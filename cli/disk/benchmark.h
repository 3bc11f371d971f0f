/* cli/disk/benchmark.h: the state, the clock and the progress bar that the disk tests share.
 *
 * All the tests run on one thread. A figure is one measurement, such as random reads at one block
 * size and depth. Each gets a share of the time that is left, so if one overruns or ends early, the
 * rest make up for it.
 */
#ifndef SPILL_CLI_DISK_BENCHMARK_H
#define SPILL_CLI_DISK_BENCHMARK_H

#include "cli/disk/findings.h"
#include "storage/scratch.h"

typedef struct benchmark {
    sp_env *env;
    sp_scratch *scratch; /* uses direct I/O, and keeps no block in memory */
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

/* Measures time, and how many bytes Linux fetched from a device meanwhile. */
typedef struct stopwatch {
    double start_seconds;
    uint64_t fetched_bytes;
} stopwatch;

stopwatch start_watch(void);
/* Returns the rate for bytes. It is marked maybe_cached if under 95% of bytes_to_fetch came from a
 * device. */
rate stop_watch(stopwatch watch, uint64_t bytes, uint64_t bytes_to_fetch);

/* Maps a number to pseudo-random bits, with SplitMix64's finaliser. */
static inline uint64_t scramble(uint64_t number)
{
    uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

#endif
