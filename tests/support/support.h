/* What the test programs share. A function here that meets a problem fails the running test. */
#ifndef SPILL_TESTS_SUPPORT_H
#define SPILL_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "engine/graph/context.h"

/* An entry in a cmocka list of tests. The test runs in a new, empty working directory, which is
 * removed afterwards. */
#define TEST(function) cmocka_unit_test_setup_teardown(function, enter_folder, leave_folder)

int enter_folder(void **state);
int leave_folder(void **state);

/* Opens a context whose scratch space is in the working directory, and which aborts if it is closed
 * with memory still allocated. Unless the options say otherwise, it has 16 MiB and three threads.
 */
spill_ctx *open_with(spill_options options, sp_tuning tuning);
spill_ctx *open_plain(void);

/* A fault hook for sp_tuning. `countdown` points to an atomic_int, which every allocation and I/O
 * call decrements. The call that brings it to 0 fails. */
int fail_nth_call(void *countdown, sp_call *call);

/* A fault hook that answers each sync as a file system without syncs does. Real syncs would take
 * most of the time of a test that repeats a small job. */
int skip_syncs(void *unused, sp_call *call);

/* Closes the context, which must have no error. */
void close_ok(spill_ctx *ctx);

/* The context must have an error with this status, and a message that contains `message_part`.
 * The error is then cleared. */
void assert_failed(spill_ctx *ctx, spill_status status, const char *message_part);

void assert_contains(const char *text, const char *part);

/* Writes the dataset to the file "written", whose text must then be `expected`. The second function
 * sorts the lines first, for results whose order is not defined. */
void assert_writes(spill_ds *ds, const char *expected);
void assert_writes_sorted(spill_ds *ds, const char *expected);

uint64_t count_of(spill_ds *ds);

void write_bytes(const char *path, const void *data, size_t bytes);
void write_text(const char *path, const char *text);
/* Returns the file's content, followed by a NUL. The caller frees it. */
char *read_text(const char *path);
void assert_file_holds(const char *path, const char *expected);

/* Counts the entries in a folder, apart from "." and "..". A missing folder has 0. */
size_t count_entries(const char *folder);
/* Counts the open file descriptors of this process, so that a test can detect a leak. */
size_t open_descriptors(void);

/* Removes a file, or a folder with all that it holds. The path need not exist. */
void remove_tree(const char *path);

/* Returns a pseudo-random number below `bound`, which is at most 2^32, and advances the seed. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

#endif
