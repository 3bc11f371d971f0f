#include "formats/remote/transfer.h"

#include <stdio.h>

enum { POLL_MILLISECONDS = 100, REDIRECTS_MAX = 10, CLEANUP_SECONDS = 5 };

static size_t take_header(char *line, size_t size, size_t len, void *arg)
{
    sp_transfer *it = arg;
    it->events++;
    /* Each redirect has a head of its own, which an empty line ends. */
    if (len > 5 && memcmp(line, "HTTP/", 5) == 0)
        it->has_head = false;
    it->has_head |= len <= strlen("\r\n");
    return size * len;
}

static size_t take_body(char *data, size_t size, size_t bytes, void *arg)
{
    sp_transfer *it = arg;
    it->events++;
    size_t direct = sp_min(bytes, it->room_bytes);
    it->is_paused = bytes - direct > it->buffer_bytes - it->buffered_end;
    if (it->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    if (direct > 0)
        it->room = mempcpy(it->room, data, direct);
    it->room_bytes -= direct;
    memcpy(it->buffer + it->buffered_end, data + direct, bytes - direct);
    it->buffered_end += bytes - direct;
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

/* NULL if the request is anonymous. */
static const sp_aws *key_of(const sp_http_request *request)
{
    return request->signer != NULL && request->signer->key_id != NULL ? request->signer : NULL;
}

static bool list_headers(sp_env *env, sp_transfer *it)
{
    sp_http *http = &it->http;
    size_t own_bytes = http->headers.bytes;
    const sp_aws *aws = key_of(&http->request);
    /* An empty header keeps libcurl from sending its own, but libcurl 7.88 would sign it. */
    SP_HTTP_HEADER(env, http, "%s",
                   aws != NULL ? "x-amz-content-sha256: UNSIGNED-PAYLOAD" : "Expect:");
    if (aws != NULL && aws->token != NULL)
        SP_HTTP_HEADER(env, http, "x-amz-security-token: %s", aws->token);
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
    const char *path = sp_getenv("CURL_CA_BUNDLE");
    return path != NULL ? path : sp_getenv("SSL_CERT_FILE");
}

static bool set_options(sp_transfer *it, bool is_secure)
{
    const sp_http_request *request = &it->http.request;
    bool has_body = *request->method == 'P';
    int faults = 0;
#define SET(option, value) faults += it->client->easy_setopt(it->easy, option, value) != CURLE_OK
    SET(CURLOPT_PRIVATE, it);
    SET(CURLOPT_ERRORBUFFER, it->cause);
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_URL, it->http.url.data);
    SET(CURLOPT_PATH_AS_IS, (long)(request->signer != NULL));
    SET(CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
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
    SET(CURLOPT_FRESH_CONNECT, (long)(request->caller_retries && !has_body));
    if (trusted_roots(request) != NULL)
        SET(CURLOPT_CAINFO, trusted_roots(request));
    const sp_aws *aws = key_of(request);
    if (aws != NULL) {
        char scope[128];
        snprintf(scope, sizeof scope, "aws:amz:%.64s:s3", aws->region);
        SET(CURLOPT_AWS_SIGV4, scope);
        SET(CURLOPT_USERNAME, aws->key_id);
        SET(CURLOPT_PASSWORD, aws->secret);
    }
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
        it->client->multi_add_handle(it->pool->multi, it->easy) == CURLM_OK)
        return true;
    sp_transfer_stop(it);
    return sp_http_fail(env, http, "libcurl refused the request, or is out of memory");
}

void sp_transfer_stop(sp_transfer *it)
{
    if (it->easy != NULL) {
        it->client->multi_remove_handle(it->pool->multi, it->easy);
        it->client->easy_cleanup(it->easy);
    }
    it->client->slist_free_all(it->header_list);
    it->easy = NULL;
    it->header_list = NULL;
    it->has_head = it->has_ended = it->is_paused = false;
    it->sent_bytes = it->buffered_start = it->buffered_end = 0;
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

/* Advances every transfer in the pool as far as it can go without waiting. */
static void advance(sp_transfer *it)
{
    sp_client *client = it->client;
    int count;
    if (client->multi_perform(it->pool->multi, &count) != CURLM_OK)
        end(it, CURLE_OUT_OF_MEMORY);
    for (CURLMsg *message; (message = client->multi_info_read(it->pool->multi, &count)) != NULL;) {
        char *owner;
        client->easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        end((sp_transfer *)owner, message->data.result);
    }
}

static bool wait_for_progress(sp_env *env, sp_transfer *it, size_t room_bytes)
{
    sp_client *client = it->client;
    uint64_t patience = it->http.is_cleanup ? CLEANUP_SECONDS : client->timeout_seconds;
    double last_seconds = sp_seconds();
    for (bool is_first = true;
         !it->has_ended && it->room_bytes == room_bytes && it->buffered_end == 0;
         is_first = false) {
        if (!(it->http.is_cleanup ? sp_ok(env) : sp_keep_going(env)))
            return false;
        uint64_t events = it->events;
        if (!is_first)
            client->multi_poll(it->pool->multi, NULL, 0, POLL_MILLISECONDS, NULL);
        advance(it);
        if (it->events != events) {
            last_seconds = sp_seconds();
        } else if (!it->has_ended && sp_seconds() - last_seconds > (double)patience) {
            snprintf(it->cause, sizeof it->cause, "the server was silent for %llu s",
                     (unsigned long long)patience);
            client->multi_remove_handle(it->pool->multi, it->easy);
            end(it, CURLE_OPERATION_TIMEDOUT);
        }
    }
    return sp_ok(env);
}

/* Gives whether the header is there. text is left empty if it is not, or is too long. */
static bool copy_header(const sp_transfer *it, const char *name, char *text, size_t text_bytes)
{
    struct curl_header *header;
    if (it->client->easy_header(it->easy, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return false;
    if (strlen(header->value) < text_bytes)
        stpcpy(text, header->value);
    return true;
}

static curl_off_t number_of(const sp_transfer *it, CURLINFO info)
{
    curl_off_t number = 0;
    it->client->easy_getinfo(it->easy, info, &number);
    return number;
}

/* Fills in the response from its headers: those of the last one, if there were redirects. */
static bool learn_head(sp_env *env, sp_transfer *it)
{
    sp_http_response *response = &it->http.response;
#define COPY(name, member) copy_header(it, name, response->member, sizeof response->member)
    COPY("ETag", etag);
    COPY("Content-Range", range);
    COPY("Date", date);
    COPY("Last-Modified", modified);
    COPY("Location", location);
    COPY("x-amz-bucket-region", region);
    response->is_chunked = copy_header(it, "Transfer-Encoding", NULL, 0);
    curl_off_t bytes = number_of(it, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    response->bytes = bytes >= 0 ? (uint64_t)bytes : SP_UNKNOWN_BYTES;
    curl_off_t seconds = number_of(it, CURLINFO_RETRY_AFTER);
    response->retry_after_seconds = seconds > 0 ? (uint64_t)seconds : 0;

    const char *scheme = NULL;
    it->client->easy_getinfo(it->easy, CURLINFO_RESPONSE_CODE, &response->status);
    it->client->easy_getinfo(it->easy, CURLINFO_SCHEME, &scheme);
    return scheme == NULL || strcasecmp(scheme, "https") != 0 ||
           sp_client_allow_tls(env, it->client);
}

bool sp_transfer_read(sp_env *env, sp_transfer *it, char *data, size_t bytes, size_t *got)
{
    *got = 0;
    if (it->buffered_start == it->buffered_end) {
        it->buffered_start = it->buffered_end = 0;
        it->room = data;
        it->room_bytes = bytes;
        if (it->is_paused) {
            it->is_paused = false;
            CURLcode result = it->client->easy_pause(it->easy, CURLPAUSE_CONT);
            if (result != CURLE_OK)
                end(it, result);
        }
        bool ok = wait_for_progress(env, it, bytes);
        *got = bytes - it->room_bytes;
        it->room_bytes = 0;
        if (!ok)
            return false;
    } else if (bytes > 0) {
        *got = sp_min(bytes, it->buffered_end - it->buffered_start);
        memcpy(data, it->buffer + it->buffered_start, *got);
        it->buffered_start += *got;
    }
    return it->http.response.status != 0 || !it->has_head || learn_head(env, it);
}
