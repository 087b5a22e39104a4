#include "host/transfer.h"

#include "base/error.h"
#include "script/http_message.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const tl_allocator c_library = {0};

// Each option that is set here guards something, so one that libcurl refuses ends the request.
#define SET(transfer, option, value) \
    TL_TRY(check(curl_easy_setopt((transfer)->easy, option, value), #option, error))

static tl_status check(CURLcode code, const char *option, tl_error *error) {
    return code == CURLE_OK ? TL_OK
                            : TL_FAIL(error, TL_SYSTEM, "libcurl refuses %s: %s", option,
                                      curl_easy_strerror(code));
}

static void append(tl_writer *writer, const char *text, size_t size) {
    tl_write_bits(writer, (const uint8_t *)text, 8 * size);
}

// ---- The reply

static size_t on_header(char *line, size_t unit, size_t size, void *context) {
    tl_transfer *self = context;
    self->head_seen += unit * size;
    if (self->head_seen > TL_MAX_HTTP_HEADERS) {
        self->excess = "the reply's headers are over 64 KiB";
        return 0;
    }
    size_t kept = size;
    while (kept > 0 && (uint8_t)line[kept - 1] <= ' ') {
        kept--;
    }
    if (kept >= 5 && memcmp(line, "HTTP/", 5) == 0 && self->body.bits == 0) {
        tl_writer_clear(&self->head);    // what came before was an interim reply
        append(&self->head, "000\n", 4); // the place of the status
    } else if (kept > 0 && (uint8_t)line[0] > ' ' && memchr(line, ':', kept) != NULL) {
        append(&self->head, line, kept);
        append(&self->head, "\n", 1);
    }
    return self->head.failed ? 0 : size;
}

static size_t on_body(char *bytes, size_t unit, size_t size, void *context) {
    tl_transfer *self = context;
    if (unit * size > TL_MAX_HTTP_BODY - self->body.bits / 8) {
        self->excess = "the reply's body is over 1 MiB";
        return 0;
    }
    append(&self->body, bytes, size);
    return self->body.failed ? 0 : size;
}

_Static_assert(TL_MAX_HTTP_HEADERS == 64 << 10 && TL_MAX_HTTP_BODY == 1 << 20, "as those say");

static bool finish_head(tl_transfer *self) {
    long status = 0;
    (void)curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &status);
    append(&self->head, "\n", 1);
    if (status < 100 || status > 999 || self->head.failed || self->head.data[0] != '0') {
        return false;
    }
    char digits[8];
    snprintf(digits, sizeof digits, "%ld", status);
    memcpy(self->head.data, digits, 3);
    return true;
}

static tl_fate fate_of(const tl_transfer *self, CURLcode code) {
    long sent = 0;
    (void)curl_easy_getinfo(self->easy, CURLINFO_REQUEST_SIZE, &sent);
    switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
        return TL_FATE_TIMEOUT;
    case CURLE_URL_MALFORMAT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_PEER_FAILED_VERIFICATION:
        return sent == 0 ? TL_FATE_UNREACHABLE : TL_FATE_BROKEN;
    default:
        return self->excess != NULL ? TL_FATE_TOO_LARGE : TL_FATE_BROKEN;
    }
}

tl_fate tl_transfer_conclude(tl_transfer *transfer, CURLcode code, tl_bytes *head, tl_bytes *body) {
    if (code == CURLE_OK && finish_head(transfer)) {
        *head = tl_writer_bytes(&transfer->head);
        *body = tl_writer_bytes(&transfer->body);
        return TL_FATE_REPLIED;
    }
    const char *words = transfer->excess != NULL       ? transfer->excess
                        : code == CURLE_OK             ? "the reply has no status"
                        : transfer->trouble[0] != '\0' ? transfer->trouble
                                                       : curl_easy_strerror(code);
    *head = (tl_bytes){0};
    *body = (tl_bytes){(const uint8_t *)words, strlen(words)};
    return fate_of(transfer, code);
}

// ---- The request

// It goes where its URL says and nowhere else: by no proxy, whatever the environment holds, and
// after no redirect.
static tl_status confine(tl_transfer *self, tl_error *error) {
    SET(self, CURLOPT_PROTOCOLS_STR, "http,https");
    SET(self, CURLOPT_PROXY, "");
    SET(self, CURLOPT_FOLLOWLOCATION, 0L);
    SET(self, CURLOPT_PATH_AS_IS, 1L);
    SET(self, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(self, CURLOPT_NOSIGNAL, 1L);
    SET(self, CURLOPT_QUICK_EXIT, 1L); // or a timeout would wait for a slow resolver, as would all
    return TL_OK;
}

// libcurl keeps a file of certificates for the next connection only if it has no folder of them
// too.
static tl_status verify(tl_transfer *self, const char *authorities, tl_error *error) {
    SET(self, CURLOPT_SSL_VERIFYPEER, 1L);
    SET(self, CURLOPT_SSL_VERIFYHOST, 2L);
    if (authorities != NULL) {
        SET(self, CURLOPT_CAINFO, authorities);
    }
    if (authorities != NULL || curl_version_info(CURLVERSION_NOW)->cainfo != NULL) {
        (void)curl_easy_setopt(self->easy, CURLOPT_CAPATH, NULL); // some builds have none
    }
    return TL_OK;
}

static tl_status listen_for_reply(tl_transfer *self, long milliseconds, tl_error *error) {
    self->head.allocator = &c_library;
    self->body.allocator = &c_library;
    SET(self, CURLOPT_TIMEOUT_MS, milliseconds);
    SET(self, CURLOPT_ERRORBUFFER, self->trouble);
    SET(self, CURLOPT_HEADERFUNCTION, on_header);
    SET(self, CURLOPT_HEADERDATA, self);
    SET(self, CURLOPT_WRITEFUNCTION, on_body);
    SET(self, CURLOPT_WRITEDATA, self);
    return TL_OK;
}

static tl_status set_url(tl_transfer *self, const char *detour, tl_bytes text, tl_error *error) {
    tl_http_url url;
    TL_TRY(tl_http_parse_url(text, &url, error));
    const char *base = detour != NULL ? detour : url.origin;
    int base_size = (int)strlen(base);
    base_size -= base[base_size - 1] == '/';

    // To a host whose URL has a path, "/" alone stands for that very URL.
    bool bare = url.rest.size == 1 || (url.rest.size > 1 && url.rest.data[1] == '?');
    int skipped = bare && detour != NULL && detour[base_size] != '/' && url.rest.data[0] == '/';
    char whole[2 * TL_MAX_HTTP_URL + 1];
    snprintf(whole, sizeof whole, "%.*s%.*s", base_size, base, (int)url.rest.size - skipped,
             (const char *)url.rest.data + skipped);
    SET(self, CURLOPT_URL, whole);
    return TL_OK;
}

// If a connection that was kept open turns out to be dead, libcurl sends the request again. So one
// that may change something gets a connection of its own.
static tl_status set_method(tl_transfer *self, const char *method, tl_bytes body, tl_error *error) {
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0) {
        SET(self, CURLOPT_NOBODY, (long)(method[0] == 'H'));
        return TL_OK;
    }
    SET(self, CURLOPT_FRESH_CONNECT, 1L);
    SET(self, CURLOPT_FORBID_REUSE, 1L);
    SET(self, CURLOPT_CUSTOMREQUEST, method);
    SET(self, CURLOPT_POSTFIELDSIZE, (long)body.size);
    SET(self, CURLOPT_COPYPOSTFIELDS, (const char *)body.data);
    return TL_OK;
}

static tl_status add_line(tl_transfer *self, const char *line, tl_error *error) {
    struct curl_slist *longer = curl_slist_append(self->sent_headers, line);
    if (longer == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->sent_headers = longer;
    return TL_OK;
}

// To libcurl a semicolon means an empty value, and a colon alone means no such header.
static tl_status add_header(tl_transfer *self, tl_bytes name, tl_bytes value, tl_error *error) {
    TL_TRY(tl_http_check_header(name, value, error));
    char *line = NULL;
    if (asprintf(&line, "%.*s%s%.*s", (int)name.size, (const char *)name.data,
                 value.size > 0 ? ": " : ";", (int)value.size, (const char *)value.data) < 0) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_status status = add_line(self, line, error);
    free(line);
    return status;
}

static bool is_overruled(tl_host_settings headers, const char *host, tl_bytes name) {
    size_t position = 0;
    for (const char *line; (line = tl_directions_next(headers, host, &position)) != NULL;) {
        if (strcspn(line, ":") == name.size &&
            strncasecmp(line, (const char *)name.data, name.size) == 0) {
            return true;
        }
    }
    return false;
}

static tl_status set_headers(tl_transfer *self, tl_host_settings given, const char *host,
                             tl_bytes headers, tl_error *error) {
    for (tl_bytes name, value; tl_http_next_header(&headers, &name, &value);) {
        TL_TRY(is_overruled(given, host, name) ? TL_OK : add_header(self, name, value, error));
    }
    size_t position = 0;
    for (const char *line; (line = tl_directions_next(given, host, &position)) != NULL;) {
        TL_TRY(add_line(self, line, error));
    }
    TL_TRY(add_line(self, "Content-Type:", error)); // neither is libcurl's to make up
    TL_TRY(add_line(self, "Expect:", error));
    SET(self, CURLOPT_HTTPHEADER, self->sent_headers);
    SET(self, CURLOPT_USERAGENT, "Tellus/" TL_VERSION);
    return TL_OK;
}

// Leaves the URL in `first`.
static bool take_method(tl_bytes *first, char method[8]) {
    size_t size = 0;
    for (; size < first->size && size < 7 && first->data[size] >= 'A' && first->data[size] <= 'Z';
         size++) {
        method[size] = (char)first->data[size];
    }
    method[size] = '\0';
    if (size == 0 || size == first->size || first->data[size] != ' ') {
        return false;
    }
    *first = (tl_bytes){first->data + size + 1, first->size - size - 1};
    return true;
}

tl_status tl_transfer_prepare(tl_transfer *transfer, const tl_directions *directions,
                              const char *host, tl_bytes message, long milliseconds,
                              tl_error *error) {
    tl_http_message parts;
    char method[8];
    if (!tl_http_split(message, &parts) || !take_method(&parts.first, method)) {
        return TL_FAIL(error, TL_MALFORMED, "the message is no HTTP request");
    }
    transfer->easy = curl_easy_init();
    if (transfer->easy == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    const char *detour = tl_directions_next(directions->urls, host, &(size_t){0});
    TL_TRY(confine(transfer, error));
    TL_TRY(verify(transfer, directions->authorities, error));
    TL_TRY(listen_for_reply(transfer, milliseconds, error));
    TL_TRY(set_url(transfer, detour, parts.first, error));
    TL_TRY(set_method(transfer, method, parts.body, error));
    return set_headers(transfer, directions->headers, host, parts.headers, error);
}

void tl_transfer_free(tl_transfer *transfer) {
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->sent_headers);
    tl_writer_free(&transfer->head);
    tl_writer_free(&transfer->body);
}
