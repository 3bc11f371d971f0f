/* formats/remote/client.h: what a context holds once it has used a URL: libcurl, and connections.
 *
 * libcurl and its libraries take milliseconds to load and megabytes of memory, so they are loaded
 * only then. They allocate for themselves, and are charged by measured amounts. That is done ahead,
 * for every worker, so that a stage plans with what is left.
 */
#ifndef SPILL_FORMATS_REMOTE_CLIENT_H
#define SPILL_FORMATS_REMOTE_CLIENT_H

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <pthread.h>

#include "formats/remote/aws.h"
#include "storage/io.h"

// clang-format off
#define SP_CURL_FUNCTIONS(X)                                                                       \
    X(global_init) X(getdate) X(slist_append) X(slist_free_all) X(easy_init) X(easy_cleanup)       \
    X(easy_setopt) X(easy_getinfo) X(easy_pause) X(easy_strerror) X(multi_init) X(multi_cleanup)   \
    X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll)      \
    X(multi_info_read) X(easy_header) X(version_info)
// clang-format on

/* Open connections, for the requests of one thread at a time. */
typedef struct sp_link {
    CURLM *multi;
    size_t users;
    bool was_crowded;
    struct sp_link *next;
} sp_link;

typedef struct sp_client {
#define SP_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    SP_CURL_FUNCTIONS(SP_CURL_MEMBER)
    uint64_t attempts;
    uint64_t timeout_seconds;

    /* Changed by the acting thread only. */
    sp_arena arena;
    const sp_aws *aws;
    sp_file copies; /* of objects, one after another */
    uint64_t copies_bytes;
    sp_path drafts; /* a folder to remove at the end if it is empty */

    pthread_mutex_t lock; /* guards the rest */
    sp_link *idle;
    size_t links;
    bool uses_tls;
    size_t charged_bytes;
} sp_client;

/* The context's. The acting thread must be the first to ask. */
SP_MUST_USE sp_client *sp_client_of(sp_env *env);
/* Does nothing if there is none. */

/* Likewise, but NULL if none has been made. */
sp_client *sp_client_if_open(const sp_env *env);

void sp_client_close(sp_env *env);

/* Comes before any use of TLS, which needs more memory. */
SP_MUST_USE bool sp_client_allow_tls(sp_env *env, sp_client *client);

/* Gives shared with one more user, or if that is NULL a link that has no other. */
SP_MUST_USE sp_link *sp_link_take(sp_env *env, sp_client *client, sp_link *shared);
void sp_link_return(sp_env *env, sp_client *client, sp_link *link);

#endif
