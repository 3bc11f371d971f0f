/* formats/remote/http.h: one HTTP request after another, retried while their failures may pass.
 *
 * Call order: prepare; fill in the request; maybe send, to get it under way; then fetch, or await
 * and read. A response is pulled, so what is not wanted yet waits in the kernel's buffers while the
 * thread works. Requests that were opened beside one another all move while any is waited for.
 *
 * Messages give the request's name and never its URL, which may hold credentials.
 */
#ifndef SPILL_FORMATS_REMOTE_HTTP_H
#define SPILL_FORMATS_REMOTE_HTTP_H

#include "formats/remote/wire.h"
#include "storage/io.h"

#define SP_UNKNOWN_BYTES UINT64_MAX

typedef struct sp_http sp_http;

/* All that it points to is borrowed. */
typedef struct sp_http_request {
    const char *method;
    const char *purpose; /* "cannot PURPOSE NAME" */
    const char *name;
    spill_str text; /* the body, unless it is part of a file */
    const sp_file *file;
    uint64_t file_offset;
    uint64_t file_bytes;

    /* libcurl 7.88 signs a URL as it stands. So it must be canonical: encoded by sp_url_encode,
     * with its parameters in order and an = in each. */
    const struct sp_aws *signer;
    bool follows_redirects; /* a user and password stay with their host, and TLS stays on */
    bool is_single;         /* a failure that may pass is left to the caller, and not retried */
    bool is_step;           /* the caller retries a series, so a success does not reset failures */
    bool ignores_whole;     /* fetch leaves the body of a 200 */
    size_t body_bytes_max;  /* past this, fetch leaves the rest; 0 makes a large body an error */

    /* Either may be NULL. They look at a fetched response. */
    bool (*may_pass)(const sp_http *http);
    void (*explain)(sp_env *env, const sp_http *http); /* adds to the error */
} sp_http_request;

/* A header that is missing or too long is empty. */
typedef struct sp_http_response {
    long status;
    uint64_t bytes; /* or SP_UNKNOWN_BYTES */
    uint64_t retry_after_seconds;
    bool is_chunked;
    char etag[256];
    char range[80];
    char date[40];
    char modified[40];
    char region[40];
    char location[4096];
} sp_http_response;

struct sp_http {
    sp_http_request request;
    sp_buffer url;
    sp_buffer headers; /* each with its NUL */
    sp_http_response response;
    sp_buffer body; /* once fetched */

    bool is_tidying;   /* it goes on after a cancellation, and gives up soon */
    unsigned failures; /* in a row; whoever retries by hand resets it */
};

/* beside may be NULL. */
SP_MUST_USE sp_http *sp_http_open(sp_env *env, sp_http *beside);
/* Needs no env, and accepts NULL. */
void sp_http_free(sp_http *http);

/* Drops the request before, and empties the URL and the headers. */
void sp_http_prepare(sp_http *http, sp_http_request request);
#define SP_HTTP_HEADER(env, http, format, ...)                                                     \
    sp_buffer_printf(env, &(http)->headers, format "%c", __VA_ARGS__, '\0')

SP_MUST_USE bool sp_http_send(sp_env *env, sp_http *http);

/* These succeed with any status but one that may pass. await leaves the body of a success. */
SP_MUST_USE bool sp_http_fetch(sp_env *env, sp_http *http);
SP_MUST_USE bool sp_http_await(sp_env *env, sp_http *http);

/* Fetches, and fails unless the status is a success. */
SP_MUST_USE bool sp_http_perform(sp_env *env, sp_http *http);

/* Gives what is at hand, which is nothing at the end, or if the body was cut short. */
SP_MUST_USE bool sp_http_read(sp_env *env, sp_http *http, void *data, size_t bytes, size_t *got);
bool sp_http_is_complete(const sp_http *http);

bool sp_http_may_pass(const sp_http *http);

/* Counts the last request as a failure, and waits before the next, unless there were too many. */
SP_MUST_USE bool sp_http_back_off(sp_env *env, sp_http *http);

/* These return false. The first says how the last request failed. */
bool sp_http_refused(sp_env *env, const sp_http *http);
bool sp_http_fail(sp_env *env, const sp_http *http, const char *cause);

/* Adds a server's words to the error, up to the first line's end, unless they hold the secret. */
void sp_http_quote(sp_env *env, spill_str words, const char *secret);

#endif
