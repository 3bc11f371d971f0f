/* formats/remote/request.h: an HTTP request and its response, as plain data.
 *
 * formats/remote/transfer.h makes one attempt at a request, and formats/remote/http.h retries it.
 */
#ifndef SPILL_FORMATS_REMOTE_REQUEST_H
#define SPILL_FORMATS_REMOTE_REQUEST_H

#include "base/buffer.h"
#include "storage/io.h"

#define SP_UNKNOWN_BYTES UINT64_MAX

typedef struct sp_http sp_http;

/* What to send, and how to treat failures. Everything that it points to is borrowed. */
typedef struct sp_http_request {
    const char *method;
    const char *purpose; /* a verb for messages, as in "cannot read NAME" */
    const char *name;
    spill_str text; /* the body, unless it is part of a file */
    const sp_file *file;
    uint64_t file_offset;
    uint64_t file_bytes;

    /* The AWS settings to sign with, or NULL. libcurl 7.88 signs a URL as it stands, so the URL
     * must be canonical: encoded by sp_url_encode, with its parameters sorted and an = in each. */
    const struct sp_aws *signer;
    bool follows_redirects; /* credentials go to no other host, and https stays https */
    bool caller_retries;    /* a transient failure is returned, and not retried here */
    /* The caller retries several requests as one, so a success does not reset `failures`. */
    bool is_in_series;
    bool ignores_whole; /* sp_http_fetch does not read the body if the status is 200 */
    /* sp_http_fetch stops once it has more than this. If it is 0, a large body is an error. */
    size_t body_bytes_max;

    /* Optional, for a fetched response: whether its failure is worth a retry, and what it means. */
    bool (*is_transient)(const sp_http *http);
    void (*explain)(sp_env *env, const sp_http *http); /* adds to the error */
} sp_http_request;

/* The status and headers of a response. A header that is missing or too long is left empty. */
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
    sp_buffer headers; /* the request's header lines, each ended by a NUL */
    sp_http_response response;
    sp_buffer body; /* the response's, once it has been fetched */

    bool is_cleanup;   /* it undoes other work, so it ignores cancellation and gives up soon */
    unsigned failures; /* consecutive failures; a caller that retries by itself resets this */
};

/* Adds a header line to the request, from a printf format and at least one argument. */
#define SP_HTTP_HEADER(env, http, format, ...)                                                     \
    sp_buffer_printf(env, &(http)->headers, format "%c", __VA_ARGS__, '\0')

/* Sets the error "cannot PURPOSE NAME: CAUSE", and returns false. */
static inline bool sp_http_fail(sp_env *env, const sp_http *http, const char *cause)
{
    return sp_fail(env, SPILL_ERR_IO, "cannot %s %s: %s", http->request.purpose, http->request.name,
                   cause);
}

#endif
