/* formats/remote/transfer.h: one attempt at a request, through libcurl. For http.c alone. */
#ifndef SPILL_FORMATS_REMOTE_TRANSFER_H
#define SPILL_FORMATS_REMOTE_TRANSFER_H

#include "formats/remote/client.h"
#include "formats/remote/http.h"

typedef struct sp_transfer {
    sp_http http;
    sp_shared *shared;
    sp_client *client;
    sp_link *link;

    CURL *easy; /* NULL until it is started */
    struct curl_slist *header_list;
    sp_env *sender;
    uint64_t sent_bytes;
    uint64_t events; /* tells a slow server from a silent one */
    bool has_head;
    bool has_ended;
    bool is_paused;
    CURLcode result;
    char cause[CURL_ERROR_SIZE];

    /* The body goes to the reader's room, and what comes beyond that is held. */
    char *room;
    size_t room_bytes;
    size_t held_start;
    size_t held_end;
    size_t buffer_bytes;
    char held[];
} sp_transfer;

/* Stops any attempt before. */
SP_MUST_USE bool sp_transfer_start(sp_env *env, sp_transfer *it);
void sp_transfer_stop(sp_transfer *it);

/* Waits for some of the body or for the end, which may be a failure. bytes may be 0. */
SP_MUST_USE bool sp_transfer_read(sp_env *env, sp_transfer *it, char *data, size_t bytes,
                                  size_t *got);

#endif
