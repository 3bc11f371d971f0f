/* formats/remote/object.h: what a URL names, and the services that hold such things.
 *
 * In an http or https URL, %XX is an escape. In the others every character stands for itself.
 */
#ifndef SPILL_FORMATS_REMOTE_OBJECT_H
#define SPILL_FORMATS_REMOTE_OBJECT_H

#include "base/hash.h"
#include "formats/remote/http.h"
#include "storage/store.h"

enum { SP_OBJECT_HEAD_BYTES = 64 };

typedef enum sp_object_kind { SP_OBJECT_ABSENT, SP_OBJECT_FOLDER, SP_OBJECT_FILE } sp_object_kind;

typedef struct sp_object {
    const struct sp_service *service;
    const char *url;
    const char *name; /* the URL without what may be secret */
    sp_object_kind kind;
    uint64_t bytes;
    const char *version; /* differs whenever the content does; NULL if nothing is known to */
    bool has_ranges;     /* otherwise it reads as empty until it is copied */
    bool has_head;
    char head[SP_OBJECT_HEAD_BYTES];
    sp_file_part copy; /* if it has a file */
} sp_object;

typedef struct sp_listing {
    const char *folder; /* its URL, with a slash at the end */
    const char *start;  /* only names that start so are wanted */
    sp_arena *arena;
    /* May be given names that were not wanted. The entry and its URL last for the call only. */
    bool (*visit)(sp_env *env, void *arg, const sp_object *entry);
    void *arg;
} sp_listing;

/* Each method but aim performs its requests. Those after aim may be NULL. */
typedef struct sp_service {
    /* Given the URL and name, learns the rest. Allocates in arena. */
    bool (*find)(sp_env *env, sp_http *http, sp_arena *arena, sp_object *object);
    /* Prepares a request for a range, or for all if end is 0. */
    void (*aim)(sp_env *env, sp_http *http, const sp_object *object, uint64_t start, uint64_t end);
    bool has_etags; /* otherwise an answer does not say its range or version */

    bool (*list)(sp_env *env, sp_http *http, const sp_listing *listing);
    /* Messages use name. A service without rename puts a file whole or not at all. */
    bool (*put)(sp_env *env, sp_http *http, const char *url, const char *name, const sp_file *file,
                uint64_t bytes);
    bool (*rename)(sp_env *env, sp_http *http, const char *from, const char *to, bool replaces);
    bool (*remove)(sp_env *env, sp_http *http, const char *url);
} sp_service;

extern const sp_service sp_s3_service;
extern const sp_service sp_web_service;
extern const sp_service sp_webhdfs_service;

bool sp_is_url(const char *path);
/* Whether it is a URL that may be a glob or a list. */
bool sp_url_has_folders(const char *path);

/* An object of which nothing is known yet. Refuses a URL that cannot be used. */
SP_MUST_USE sp_object *sp_object_at(sp_env *env, sp_arena *arena, const char *url);
/* Asks its service. That it is absent is no error. */
SP_MUST_USE sp_object *sp_object_find(sp_env *env, sp_arena *arena, const char *url);
SP_MUST_USE sp_object *sp_object_keep(sp_env *env, sp_arena *arena, const sp_object *object);

/* Adds its identity. Gives NULL, or else why a later run cannot rely on that. */
const char *sp_object_identify(const sp_object *object, sp_digest *digest);

/* A folder that is absent is empty. */
SP_MUST_USE bool sp_objects_list(sp_env *env, const sp_listing *listing);

/* For services with ETags: a find that aims at the head, which is allowed wherever reading is, and
 * the headers for an aim. */
SP_MUST_USE bool sp_object_probe(sp_env *env, sp_http *http, sp_arena *arena, sp_object *object);
void sp_object_ask_range(sp_env *env, sp_http *http, const sp_object *object, uint64_t start,
                         uint64_t end);

/* Whether a response is a range, with its start and the length of the whole. */
bool sp_response_range(const sp_http_response *response, uint64_t *start, uint64_t *total_bytes);

#endif
