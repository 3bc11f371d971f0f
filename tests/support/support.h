/* What the test programs share. Each test runs in an empty folder of its own. */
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

#define TEST(function) cmocka_unit_test_setup_teardown(function, enter_folder, leave_folder)

int enter_folder(void **state);
int leave_folder(void **state);

/* A context that spills here. Its budget is 16 MiB, and it has three threads, unless set. */
spill_ctx *open_with(spill_options options, sp_tuning tuning);
spill_ctx *open_plain(void);

void close_ok(spill_ctx *ctx);

/* The context must have failed in this way. The error is then cleared. */
void assert_failed(spill_ctx *ctx, spill_status status, const char *message_part);

void assert_contains(const char *text, const char *part);

/* What spill_write gives, as it is or with its lines sorted. */
void assert_writes(spill_ds *ds, const char *expected);
void assert_writes_sorted(spill_ds *ds, const char *expected);

uint64_t count_of(spill_ds *ds);

void write_bytes(const char *path, const void *data, size_t bytes);
void write_text(const char *path, const char *text);
/* The caller frees it. It ends with a NUL. */
char *read_text(const char *path);
void assert_file_holds(const char *path, const char *expected);

/* Entries in a folder; 0 if it does not exist. */
size_t count_entries(const char *folder);
size_t open_descriptors(void);

void remove_tree(const char *path);

uint64_t random_below(uint64_t *seed, uint64_t bound);

#endif
