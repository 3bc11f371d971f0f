/* base/env.h: the environment that nearly every function takes: budget, settings and error.
 *
 * Each thread has its own sp_env, and all the threads of a context point to one sp_shared. A
 * function that can fail returns false or NULL and records the cause in its env. Only the first
 * error is kept, so a caller may make several calls and check sp_ok once at the end.
 */
#ifndef SPILL_BASE_ENV_H
#define SPILL_BASE_ENV_H

#include <stdarg.h>
#include <stdatomic.h>

#include "base/attachment.h"
#include "spill.h"

#define SP_MUST_USE __attribute__((warn_unused_result))
#define SP_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define SP_INLINE static inline __attribute__((always_inline))
#define SP_RARELY(condition) __builtin_expect(!!(condition), 0)
#define SP_LENGTH(array) (sizeof(array) / sizeof(__typeof__(*(array))))

static inline size_t sp_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t sp_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t sp_clamp(size_t value, size_t low, size_t high)
{
    return sp_max(low, sp_min(value, high));
}

static inline size_t sp_div_up(size_t value, size_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline size_t sp_round_up(size_t value, size_t unit)
{
    return sp_div_up(value, unit) * unit;
}

/* The base-2 logarithm, rounded down. value must not be zero. */
static inline unsigned sp_log2(size_t value)
{
    return 63U - (unsigned)__builtin_clzl(value);
}

typedef enum sp_call_kind {
    SP_CALL_ALLOC,
    SP_CALL_OPEN,
    SP_CALL_READ,
    SP_CALL_WRITE,
    SP_CALL_SYNC,
    SP_CALL_OTHER,
} sp_call_kind;

/* Describes an allocation or I/O call that is about to be made, so that a test can fail it. */
typedef struct sp_call {
    sp_call_kind kind;
    int fd; /* or -1 */
    size_t bytes;
} sp_call;

/* For tests: ways to fail calls, and to make small data take the paths of large data. */
typedef struct sp_tuning {
    /* Called before each allocation and I/O call. Returns an errno value to fail the call with, or
     * 0 to allow it. It may also lower call->bytes, to cause a short read or write. */
    int (*fault)(void *arg, sp_call *call);
    void *fault_arg;
    /* Each of these three has its normal value when it is 0. Few hash bits force collisions. */
    unsigned hash_bits;
    size_t piece_bytes;
    size_t table_bytes;
    size_t list_bytes; /* unless 0, a list is stored once it is larger than this */
    bool always_spill; /* every block goes to disk */
    bool commit_each_piece;
    bool abort_on_leak;
} sp_tuning;

/* The settings and counters that all the threads of one context share. */
typedef struct sp_shared {
    size_t limit_bytes;
    size_t headroom_bytes; /* the last part of the limit, which is kept for the oldest task */
    size_t record_bytes_max;
    size_t block_bytes; /* the largest payload of a block, and the unit of I/O buffers */
    spill_lz4 lz4;
    bool no_io_uring;
    sp_tuning tuning;
    unsigned workers;
    sp_attachments attachments;
    size_t open_segments_max; /* how many segment files each worker may keep open */
    double start_seconds;
    uint64_t nonce; /* a number that no other context has */

    atomic_size_t stores_made;
    atomic_size_t stores_lost; /* damaged temporary stores that have since been freed */
    atomic_bool cancelled;
    atomic_bool refused; /* an allocation did not fit in the budget */
    atomic_size_t used_bytes;
    atomic_size_t peak_bytes;
    /* How much has been freed to malloc since it last returned memory to Linux. */
    atomic_size_t untrimmed_bytes;
    char *region; /* see base/memory.c */
    atomic_size_t region_left_bytes;
    _Atomic(void *) region_spares[8]; /* large allocations in it that have been freed, or NULLs */
} sp_shared;

/* How much memory a thread may use in the running stage. engine/graph/budget.h sets these. */
typedef struct sp_sizes {
    size_t extra_bytes; /* the most that a tenant gets beyond its least: see sp_grant */
    size_t batch_bytes;
    size_t batch_rows;
    size_t large_bytes; /* only the oldest task may take more than this for a record */
} sp_sizes;

typedef enum sp_counter {
    SP_ROWS_IN,
    SP_ROWS_OUT,
    SP_BYTES_READ,
    SP_BYTES_SPILLED,
    SP_PIECES_DONE,
    SP_CPU_NANOSECONDS,
    SP_SERIAL_NANOSECONDS,
    SP_COUNTERS,
} sp_counter;

typedef struct sp_env {
    sp_shared *shared;
    unsigned index; /* the worker's number; the driver's comes after the last worker's */
    sp_sizes sizes;
    sp_attachments attachments;
    /* If set, whatever is added to an accumulator is also logged here. */
    struct sp_buffer *accumulator_deltas;
    struct sp_reject_copies *reject_copies; /* likewise for the rows that are set aside */
    /* Set when a row is packed with a pointer to a stored list. Such bytes mean nothing to another
     * process, so they must not be kept for a resume. */
    bool packed_pointer;

    bool (*wait_until_oldest)(struct sp_env *env); /* set on workers; see base/pool.h */
    void (*tick)(struct sp_env *env);              /* unless NULL, sp_keep_going calls it */
    bool holds_large_record; /* the running task took memory for a large record */
    atomic_bool abandoned;   /* an earlier task has failed, so this one should stop */
    _Atomic uint64_t counters[SP_COUNTERS];
    unsigned serial_depth; /* how many calls of sp_serial_begin have not been ended */
    uint64_t serial_start; /* the thread's CPU time at the first of them */
    spill_error error;
    bool error_is_write; /* the error is that of a write to a file */
    bool blames_row;     /* the row that is being located is at fault, and may be set aside */
} sp_env;

/* These record an error unless one is there already, and return false. */
SP_PRINTF(3) bool sp_fail(sp_env *env, spill_status status, const char *format, ...);
bool sp_fail_with(sp_env *env, const spill_error *error);
/* Like sp_fail, but takes the status from the errno value cause, and appends its description. */
SP_PRINTF(3) bool sp_fail_errno(sp_env *env, int cause, const char *format, ...);

/* These add text before or after the message of the recorded error, and return false. */
SP_PRINTF(2) bool sp_error_prefix(sp_env *env, const char *format, ...);
SP_PRINTF(2) bool sp_error_suffix(sp_env *env, const char *format, ...);

/* Moves the error to out, or discards it if out is NULL. env can then be used again. */
void sp_error_take(sp_env *env, spill_error *out);

static inline bool sp_ok(const sp_env *env)
{
    return env->error.status == SPILL_OK;
}

/* Long loops call this. It returns false, with an error in env, once this thread has failed, the
 * job is cancelled, or an earlier task has failed. */
SP_MUST_USE bool sp_keep_going(sp_env *env);

/* Asks sp_tuning.fault about a call. Returns true, with errno set, if the call must fail. */
bool sp_fault(sp_env *env, sp_call *call);

static inline void sp_count(sp_env *env, sp_counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&env->counters[counter], amount, memory_order_relaxed);
}

/* Reads the monotonic clock. */
double sp_seconds(void);
/* The CPU time that the calling thread has used. */
uint64_t sp_cpu_nanoseconds(void);

/* These enclose work that only one worker can do at a time, as under a lock that all of them need.
 * More cores would not speed it up, so a stage's report counts it apart. They may be nested. */
void sp_serial_begin(sp_env *env);
void sp_serial_end(sp_env *env);

typedef struct sp_size_text {
    char text[24];
} sp_size_text;

/* Formats a size for a message, as in "12.4 GiB". */
sp_size_text sp_format_size(uint64_t bytes);

#endif
