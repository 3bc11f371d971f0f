/* storage/queue.h: reads and writes that overlap with computation.
 *
 * Each thread has its own io_uring. Where the kernel refuses one, as in Docker's default
 * profile, a request is done at once with pread or pwrite.
 */
#ifndef SPILL_STORAGE_QUEUE_H
#define SPILL_STORAGE_QUEUE_H

#include "storage/io.h"

/* The most requests that one thread can have in flight. */
enum { SP_QUEUE_DEPTH_MAX = 32 };

/* It and its data must stay in place from start to wait, both with one env. */
typedef struct sp_request {
    /* A read, a write, or a sync. The last is only a head start on sp_file_sync: it covers no write
     * that is still in flight, and without a ring it does nothing. */
    sp_call_kind kind;
    const sp_file *file;
    char *data;
    size_t bytes;
    uint64_t offset;

    enum { SP_REQUEST_IDLE, SP_REQUEST_IN_FLIGHT, SP_REQUEST_COMPLETED } state;
    int result;
} sp_request;

SP_MUST_USE bool sp_queue_start(sp_env *env, sp_request *requests, size_t count);

/* Whether env's requests overlap. False on error too. */
bool sp_queue_has_ring(sp_env *env);

/* Waits for whichever request lands next, and gives it for sp_queue_wait. NULL if none flies. */
sp_request *sp_queue_next_completed(sp_env *env);

/* Does not wait. */
bool sp_queue_is_in_flight(sp_env *env, const sp_request *request);

/* Returns when the kernel is done with the request, even on failure. An idle one is no error;
 * a read that meets the end of the file is one. */
bool sp_queue_wait(sp_env *env, sp_request *request);

/* Has env's ring hold these files too, once, so that the kernel frees them in the background after
 * the ring is closed. Freeing gigabytes takes seconds, which nobody should wait for. */
void sp_queue_defer_close(sp_env *env, const int *fds, size_t count);

/* As sp_path_remove, but likewise leaves freeing a large file to the kernel. */
SP_MUST_USE bool sp_queue_remove(sp_env *env, const char *path);

/* Closes env's ring, if it has one. */
void sp_queue_close(sp_env *env);

#endif
