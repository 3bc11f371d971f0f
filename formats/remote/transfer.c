#include "formats/remote/transfer.h"

#include "base/pool.h"
#include "formats/remote/signature.h"
#include "formats/remote/wire.h"

#include <stdio.h>

enum { POLL_MILLISECONDS = 100, REDIRECTS_MAX = 10, CLEANUP_SECONDS = 5 };

/* If the line is the header of this name, copies its value into text, unless it is too long. */
static bool copy_header(spill_str line, const char *name, char *text, size_t text_bytes)
{
    size_t start = strlen(name);
    if (line.len <= start || line.ptr[start] != ':' || strncasecmp(line.ptr, name, start) != 0)
        return false;
    for (start++; start < line.len && sp_is_among(line.ptr[start], " \t");)
        start++;
    while (line.len > start && sp_is_among(line.ptr[line.len - 1], " \t\r\n"))
        line.len--;
    if (line.len - start < text_bytes)
        *(char *)mempcpy(text, line.ptr + start, line.len - start) = '\0';
    return true;
}

static size_t take_header(char *text, size_t size, size_t len, void *arg)
{
    sp_transfer *it = arg;
    sp_http_response *response = &it->http.response;
    it->was_heard = true;
    /* Each redirect has a head of its own, which an empty line ends. */
    if (len > 5 && memcmp(text, "HTTP/", 5) == 0) {
        it->has_head = false;
        it->encoding[0] = '\0';
        *response = (sp_http_response){0};
    }
    it->has_head |= len <= strlen("\r\n");
    spill_str line = {text, it->has_head ? 0 : len};
#define COPY(name, array) copy_header(line, name, array, sizeof(array))
    COPY("ETag", response->etag);
    COPY("Content-Range", response->range);
    COPY("Date", response->date);
    COPY("Last-Modified", response->modified);
    COPY("Location", response->location);
    COPY("x-amz-bucket-region", response->region);
    COPY("Content-Encoding", it->encoding);
    response->is_chunked |= copy_header(line, "Transfer-Encoding", NULL, 0);
    return size * len;
}

static size_t take_body(char *data, size_t size, size_t bytes, void *arg)
{
    sp_transfer *it = arg;
    it->was_heard = true;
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
    it->was_heard = true;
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
    /* An empty header keeps libcurl from sending its own. A signed upload keeps the Expect, so that
     * a key that has expired is refused before the body is sent. */
    if (http->request.signer != NULL && http->request.signer->key_id != NULL)
        sp_sign_request(env, &it->client->nettle, http);
    else
        SP_HTTP_HEADER(env, http, "%s", "Expect:");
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
    return sp_trusted_roots();
}

/* Before 7.83, libcurl may pass a password on to another port of the same host. */
static bool may_follow_redirects(const sp_transfer *it)
{
    return it->http.request.follows_redirects &&
           (sp_url_parts(it->http.url.data).user.len == 0 ||
            it->client->version_info(CURLVERSION_FIRST)->version_num >=
                CURL_VERSION_BITS(7, 83, 0));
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
    SET(CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTPS | (is_secure ? 0 : CURLPROTO_HTTP)));
    /* HTTP/2 would hold in memory what a paused reader has not taken. */
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CURLOPT_FOLLOWLOCATION, (long)may_follow_redirects(it));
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
    it->silent_seconds = 0;
    it->sent_bytes = it->room_bytes = it->buffered_start = it->buffered_end = 0;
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

void sp_transfer_advance(sp_transfer *it, bool waits)
{
    sp_client *client = it->client;
    double start = sp_seconds();
    if (waits)
        client->multi_poll(it->pool->multi, NULL, 0, POLL_MILLISECONDS, NULL);
    int count;
    if (client->multi_perform(it->pool->multi, &count) != CURLM_OK)
        end(it, CURLE_OUT_OF_MEMORY);
    for (CURLMsg *message; (message = client->multi_info_read(it->pool->multi, &count)) != NULL;) {
        char *owner;
        client->easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        end((sp_transfer *)owner, message->data.result);
    }

    it->silent_seconds = it->was_heard ? 0 : it->silent_seconds + sp_seconds() - start;
    it->was_heard = false;
    uint64_t patience = it->http.is_cleanup ? CLEANUP_SECONDS : client->timeout_seconds;
    if (!it->has_ended && it->silent_seconds > (double)patience) {
        snprintf(it->cause, sizeof it->cause, "the server was silent for %llu s",
                 (unsigned long long)patience);
        client->multi_remove_handle(it->pool->multi, it->easy);
        end(it, CURLE_OPERATION_TIMEDOUT);
    }
}

static bool wait_for_progress(sp_env *env, sp_transfer *it, size_t room_bytes)
{
    sp_pool_expect_delay(env);
    for (bool waits = false;
         !it->has_ended && it->room_bytes == room_bytes && it->buffered_end == 0; waits = true) {
        if (!(it->http.is_cleanup ? sp_ok(env) : sp_keep_going(env)))
            return false;
        sp_transfer_advance(it, waits);
    }
    return sp_ok(env);
}

static curl_off_t number_of(const sp_transfer *it, CURLINFO info)
{
    curl_off_t number = 0;
    it->client->easy_getinfo(it->easy, info, &number);
    return number;
}

/* A body in gzip or zstd is recognised by its first bytes, as a file is. The other encodings have
 * no mark, and would be taken for text, unless the name tells of them too. */
static bool check_encoding(sp_env *env, const sp_transfer *it)
{
    static const char *const unmarked[] = {"deflate", "br", "compress", "x-compress"};
    const char *extension = strrchr(it->http.request.name, '.');
    for (size_t i = 0; i < SP_LENGTH(unmarked); i++) {
        if (strcasecmp(it->encoding, unmarked[i]) == 0 &&
            (extension == NULL || strcasecmp(extension + 1, unmarked[i]) != 0))
            return sp_http_fail(env, &it->http, "the server sends it with Content-Encoding: ") ||
                   sp_error_suffix(env, "%s; pipe it in from curl --compressed", unmarked[i]);
    }
    return true;
}

/* After redirects, the response's location is the URL that gave it. */
static void learn_location(sp_transfer *it)
{
    long redirects = 0;
    const char *url = NULL;
    it->client->easy_getinfo(it->easy, CURLINFO_REDIRECT_COUNT, &redirects);
    it->client->easy_getinfo(it->easy, CURLINFO_EFFECTIVE_URL, &url);
    it->http.response.location[0] = '\0';
    if (redirects > 0 && url != NULL && strlen(url) < sizeof it->http.response.location)
        stpcpy(it->http.response.location, url);
}

/* Whether the headers agree that the body is less than the whole. rclone's S3 server sends a range
 * with the status 200, where HTTP asks for 206. */
static bool is_part(const sp_http_response *response)
{
    sp_http_range range;
    return sp_http_range_parse(response->range, &range) && response->bytes < range.total_bytes &&
           response->bytes == range.last - range.first + 1;
}

/* If there were redirects, the headers are those of the last response. */
bool sp_transfer_learn_head(sp_env *env, sp_transfer *it)
{
    sp_http_response *response = &it->http.response;
    if (response->status != 0 || !it->has_head)
        return true;
    curl_off_t bytes = number_of(it, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    response->bytes = bytes >= 0 ? (uint64_t)bytes : SP_UNKNOWN_BYTES;
    curl_off_t seconds = number_of(it, CURLINFO_RETRY_AFTER);
    response->retry_after_seconds = seconds > 0 ? (uint64_t)seconds : 0;

    const char *scheme = NULL;
    it->client->easy_getinfo(it->easy, CURLINFO_RESPONSE_CODE, &response->status);
    it->client->easy_getinfo(it->easy, CURLINFO_SCHEME, &scheme);
    if (response->status == 200 && is_part(response))
        response->status = 206;
    if (it->http.request.follows_redirects)
        learn_location(it);
    return (response->status / 100 != 2 || check_encoding(env, it)) &&
           (scheme == NULL || strcasecmp(scheme, "https") != 0 ||
            sp_client_allow_tls(env, it->client));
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
    return sp_transfer_learn_head(env, it);
}
