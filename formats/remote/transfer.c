#include "formats/remote/transfer.h"

#include <stdio.h>

enum { POLL_MILLISECONDS = 100, REDIRECTS_MAX = 10, TIDYING_SECONDS = 5 };

static void keep_header(sp_http_response *response, spill_str name, spill_str value)
{
#define FIELD(name, member)                                                                        \
    {                                                                                              \
        name, response->member, sizeof response->member                                            \
    }
    const struct {
        const char *name;
        char *text;
        size_t bytes;
    } fields[] = {FIELD("etag", etag),
                  FIELD("content-range", range),
                  FIELD("date", date),
                  FIELD("location", location),
                  FIELD("last-modified", modified),
                  FIELD("x-amz-bucket-region", region),
                  FIELD("retry-after", retry_after)};
    char lower[32] = {0};
    for (size_t i = 0; i < name.len && name.len < sizeof lower; i++)
        lower[i] = (char)(name.ptr[i] | 0x20);
    for (size_t i = 0; i < SP_LENGTH(fields); i++) {
        if (strcmp(lower, fields[i].name) == 0 && value.len < fields[i].bytes)
            *(char *)mempcpy(fields[i].text, value.ptr, value.len) = '\0';
    }
    if (strcmp(lower, "content-length") == 0 && !sp_str_number(value, &response->bytes))
        response->bytes = SP_UNKNOWN_BYTES;
    response->is_chunked |= strcmp(lower, "transfer-encoding") == 0;
}

static size_t take_header(char *line, size_t size, size_t len, void *arg)
{
    sp_transfer *it = arg;
    it->events++;
    const char *end = line + len;
    while (end > line && (unsigned char)end[-1] <= ' ')
        end--;
    const char *value = memchr(line, ':', (size_t)(end - line));
    /* Each redirect has a head of its own. */
    if (len > 5 && memcmp(line, "HTTP/", 5) == 0) {
        it->http.response = (sp_http_response){.bytes = SP_UNKNOWN_BYTES};
        it->has_head = false;
    } else if (end == line) {
        it->has_head = true;
    } else if (value != NULL) {
        spill_str name = {line, (size_t)(value - line)};
        while (++value < end && (*value == ' ' || *value == '\t')) {
        }
        keep_header(&it->http.response, name, (spill_str){value, (size_t)(end - value)});
    }
    return size * len;
}

static size_t take_body(char *data, size_t size, size_t bytes, void *arg)
{
    sp_transfer *it = arg;
    it->events++;
    size_t direct = sp_min(bytes, it->room_bytes);
    it->is_paused = bytes - direct > it->buffer_bytes - it->held_end;
    if (it->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    if (direct > 0)
        it->room = mempcpy(it->room, data, direct);
    it->room_bytes -= direct;
    memcpy(it->held + it->held_end, data + direct, bytes - direct);
    it->held_end += bytes - direct;
    return size * bytes;
}

static uint64_t request_bytes(const sp_http_request *request)
{
    return request->file != NULL ? request->file_bytes : request->text.len;
}

static size_t give_body(char *room, size_t size, size_t count, void *arg)
{
    sp_transfer *it = arg;
    const sp_http_request *request = &it->http.request;
    it->events++;
    size_t bytes = sp_min(size * count, request_bytes(request) - it->sent_bytes);
    if (request->file == NULL && bytes > 0)
        memcpy(room, request->text.ptr + it->sent_bytes, bytes);
    else if (bytes > 0 && !sp_file_read(it->sender, request->file, room, bytes,
                                        request->file_offset + it->sent_bytes, &bytes))
        return CURL_READFUNC_ABORT;
    it->sent_bytes += bytes;
    return bytes;
}

static bool list_headers(sp_env *env, sp_transfer *it)
{
    sp_http *http = &it->http;
    size_t own_bytes = http->headers.bytes;
    SP_HTTP_HEADER(env, http, "%s", "Expect:");
    if (http->request.signer != NULL)
        sp_aws_sign(env, http->request.signer, http->request.method, http->url.data, time(NULL),
                    &http->headers);
    const char *lines = http->headers.data;
    for (size_t at = 0; sp_ok(env) && at < http->headers.bytes; at += strlen(lines + at) + 1) {
        struct curl_slist *longer = it->client->slist_append(it->header_list, lines + at);
        if (longer == NULL)
            sp_fail(env, SPILL_ERR_MEMORY, "libcurl is out of memory");
        else
            it->header_list = longer;
    }
    http->headers.bytes = own_bytes;
    return sp_ok(env);
}

static const char *trusted_roots(const sp_http_request *request)
{
    if (request->signer != NULL && request->signer->ca_bundle != NULL)
        return request->signer->ca_bundle;
    const char *path = sp_variable("CURL_CA_BUNDLE");
    return path != NULL ? path : sp_variable("SSL_CERT_FILE");
}

static bool set_options(sp_transfer *it, bool is_secure)
{
    const sp_http_request *request = &it->http.request;
    bool has_body = *request->method == 'P';
    /* CURLOPT_PROTOCOLS by its number, since newer headers warn of what older libraries need. */
    const CURLoption protocols = (CURLoption)(CURLOPTTYPE_LONG + 181);
    int faults = 0;
#define SET(option, value) faults += it->client->easy_setopt(it->easy, option, value) != CURLE_OK
    SET(CURLOPT_PRIVATE, it);
    SET(CURLOPT_ERRORBUFFER, it->cause);
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_URL, it->http.url.data);
    SET(CURLOPT_PATH_AS_IS, (long)(request->signer != NULL));
    SET(protocols, (long)(CURLPROTO_HTTPS | (is_secure ? 0 : CURLPROTO_HTTP)));
    /* HTTP/2 would hold in memory what a paused reader has not taken. */
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CURLOPT_FOLLOWLOCATION, (long)request->follows_redirects);
    SET(CURLOPT_MAXREDIRS, (long)REDIRECTS_MAX);
    SET(CURLOPT_USERAGENT, "spill/" SPILL_VERSION);
    SET(CURLOPT_HTTPHEADER, it->header_list);
    SET(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    SET(CURLOPT_BUFFERSIZE, (long)it->buffer_bytes);
    SET(CURLOPT_HEADERFUNCTION, take_header);
    SET(CURLOPT_HEADERDATA, it);
    SET(CURLOPT_WRITEFUNCTION, take_body);
    SET(CURLOPT_WRITEDATA, it);
    SET(CURLOPT_READFUNCTION, give_body);
    SET(CURLOPT_READDATA, it);
    SET(CURLOPT_UPLOAD, (long)has_body);
    SET(CURLOPT_INFILESIZE_LARGE, (curl_off_t)request_bytes(request));
    SET(CURLOPT_CUSTOMREQUEST, request->method);
    /* Otherwise libcurl sends it again by itself, when a used connection closes unanswered. */
    SET(CURLOPT_FRESH_CONNECT, (long)(request->is_single && !has_body));
    if (trusted_roots(request) != NULL)
        SET(CURLOPT_CAINFO, trusted_roots(request));
    return faults == 0;
}

bool sp_transfer_start(sp_env *env, sp_transfer *it)
{
    sp_transfer_stop(it);
    sp_http *http = &it->http;
    if (!sp_ok(env))
        return false;
    bool is_secure = strncmp(http->url.data, "https:", 6) == 0;
    if ((is_secure && !sp_client_allow_tls(env, it->client)) || !list_headers(env, it))
        return false;
    it->sender = env;
    if ((it->easy = it->client->easy_init()) != NULL && set_options(it, is_secure) &&
        it->client->multi_add_handle(it->link->multi, it->easy) == CURLM_OK)
        return true;
    sp_transfer_stop(it);
    return sp_http_fail(env, http, "libcurl refused the request, or is out of memory");
}

void sp_transfer_stop(sp_transfer *it)
{
    if (it->easy != NULL) {
        it->client->multi_remove_handle(it->link->multi, it->easy);
        it->client->easy_cleanup(it->easy);
    }
    it->client->slist_free_all(it->header_list);
    it->easy = NULL;
    it->header_list = NULL;
    it->has_head = it->has_ended = it->is_paused = false;
    it->sent_bytes = it->held_start = it->held_end = 0;
    it->result = CURLE_OK;
    it->cause[0] = '\0';
    it->http.response = (sp_http_response){0};
    it->http.body.bytes = 0;
}

static void end(sp_transfer *it, CURLcode result)
{
    if (it->has_ended)
        return;
    it->has_ended = true;
    it->result = result == CURLE_OK && !it->has_head ? CURLE_PARTIAL_FILE : result;
}

/* Moves every transfer on the link as far as it can go without waiting. */
static void advance(sp_transfer *it)
{
    sp_client *client = it->client;
    int count;
    if (client->multi_perform(it->link->multi, &count) != CURLM_OK)
        end(it, CURLE_OUT_OF_MEMORY);
    for (CURLMsg *news; (news = client->multi_info_read(it->link->multi, &count)) != NULL;) {
        char *owner;
        client->easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &owner);
        end((sp_transfer *)owner, news->data.result);
    }
}

static bool wait_for_news(sp_env *env, sp_transfer *it, size_t room_bytes)
{
    sp_client *client = it->client;
    uint64_t patience = it->http.is_tidying ? TIDYING_SECONDS : client->timeout_seconds;
    double last_seconds = sp_seconds();
    for (bool is_first = true; !it->has_ended && it->room_bytes == room_bytes && it->held_end == 0;
         is_first = false) {
        if (!(it->http.is_tidying ? sp_ok(env) : sp_keep_going(env)))
            return false;
        uint64_t events = it->events;
        if (!is_first)
            client->multi_poll(it->link->multi, NULL, 0, POLL_MILLISECONDS, NULL);
        advance(it);
        if (it->events != events) {
            last_seconds = sp_seconds();
        } else if (!it->has_ended && sp_seconds() - last_seconds > (double)patience) {
            snprintf(it->cause, sizeof it->cause, "the server was silent for %llu s",
                     (unsigned long long)patience);
            client->multi_remove_handle(it->link->multi, it->easy);
            end(it, CURLE_OPERATION_TIMEDOUT);
        }
    }
    return sp_ok(env);
}

/* The status and the scheme are the last redirect's. */
static bool learn_status(sp_env *env, sp_transfer *it)
{
    const char *scheme = NULL;
    it->client->easy_getinfo(it->easy, CURLINFO_RESPONSE_CODE, &it->http.response.status);
    it->client->easy_getinfo(it->easy, CURLINFO_SCHEME, &scheme);
    return scheme == NULL || strcasecmp(scheme, "https") != 0 ||
           sp_client_allow_tls(env, it->client);
}

bool sp_transfer_read(sp_env *env, sp_transfer *it, char *data, size_t bytes, size_t *got)
{
    *got = 0;
    if (it->held_start == it->held_end) {
        it->held_start = it->held_end = 0;
        it->room = data;
        it->room_bytes = bytes;
        if (it->is_paused) {
            it->is_paused = false;
            CURLcode result = it->client->easy_pause(it->easy, CURLPAUSE_CONT);
            if (result != CURLE_OK)
                end(it, result);
        }
        bool ok = wait_for_news(env, it, bytes);
        *got = bytes - it->room_bytes;
        it->room_bytes = 0;
        if (!ok)
            return false;
    } else if (bytes > 0) {
        *got = sp_min(bytes, it->held_end - it->held_start);
        memcpy(data, it->held + it->held_start, *got);
        it->held_start += *got;
    }
    return it->http.response.status != 0 || !it->has_head || learn_status(env, it);
}
