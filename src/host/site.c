#include "host/site.h"

#include "base/numbers.h"
#include "host/address.h"
#include "host/files.h"
#include "host/origin.h"
#include "host/remote.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define WEB_PREFIX "/tellus"
#define REMOTE_PREFIX WEB_PREFIX "/remote/"
#define PLAIN_TEXT "text/plain; charset=utf-8"
#define GZIPPED "Content-Encoding: gzip\r\nVary: Accept-Encoding\r\n"

// It is the server that turns pages away, and no cookie is involved, so any page may read why.
#define ANY_PAGE "Access-Control-Allow-Origin: *\r\n"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static const struct {
    const char *extension;
    const char *type;
} media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".htm", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".mjs", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".txt", PLAIN_TEXT},
    {".json", "application/json"},
    {".map", "application/json"},
    {".webmanifest", "application/manifest+json"},
    {".xml", "application/xml"},
    {".wasm", "application/wasm"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".avif", "image/avif"},
    {".svg", "image/svg+xml"},
    {".ico", "image/x-icon"},
    {".mp3", "audio/mpeg"},
    {".m4a", "audio/mp4"},
    {".ogg", "audio/ogg"},
    {".wav", "audio/wav"},
    {".mp4", "video/mp4"},
    {".webm", "video/webm"},
    {".ttf", "font/ttf"},
    {".otf", "font/otf"},
    {".woff", "font/woff"},
    {".woff2", "font/woff2"},
    {".gltf", "model/gltf+json"},
    {".glb", "model/gltf-binary"},
};

static const char *media_type(const char *path) {
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension != NULL && i < TL_COUNT_OF(media_types); i++) {
        if (strcasecmp(extension, media_types[i].extension) == 0) {
            return media_types[i].type;
        }
    }
    return "application/octet-stream";
}

// Nothing of the client's is ever added, so there is always room.
TL_PRINTF(2) static void add(tl_response *response, const char *format, ...) {
    char *end = response->text + response->text_size;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, sizeof response->text - response->text_size, format, arguments);
    va_end(arguments);
    response->text_size += strlen(end);
}

static tl_response begin(const char *status) {
    tl_response response = {0};
    add(&response,
        "HTTP/1.1 %s\r\n"
        "Connection: close\r\n"
        "Cache-Control: no-cache\r\n"
        "X-Content-Type-Options: nosniff\r\n",
        status);
    return response;
}

static void end_head(tl_response *response, const char *type, uint64_t size) {
    add(response, "Content-Type: %s\r\nContent-Length: %" PRIu64 "\r\n\r\n", type, size);
}

static tl_response say(const tl_request *request, const char *status, const char *headers,
                       const char *body) {
    tl_response response = begin(status);
    add(&response, "%s", headers);
    end_head(&response, PLAIN_TEXT, strlen(body));
    if (request->method != TL_METHOD_HEAD) {
        add(&response, "%s", body);
    }
    return response;
}

// Takes over the file.
static tl_response send_file(const tl_request *request, const char *type, const char *headers,
                             int file, const struct stat *facts) {
    char tag[64];
    snprintf(tag, sizeof tag, "\"%" PRIx64 "-%" PRIx64 "-%" PRIx64 "\"", (uint64_t)facts->st_size,
             (uint64_t)facts->st_mtim.tv_sec, (uint64_t)facts->st_mtim.tv_nsec);
    bool known = strstr(request->known_tag, tag) != NULL;
    tl_response response = begin(known ? "304 Not Modified" : "200 OK");
    add(&response, "ETag: %s\r\n%s", tag, headers);
    end_head(&response, type, (uint64_t)facts->st_size);
    if (known || request->method == TL_METHOD_HEAD || facts->st_size == 0) {
        close(file);
    } else {
        response.download = (tl_download){file, (uint64_t)facts->st_size};
    }
    return response;
}

static tl_response find_file(const tl_site *site, const tl_request *request, const char *folder,
                             const char *path) {
    char name[PATH_MAX];
    bool index = path[strlen(path) - 1] == '/';
    int size = snprintf(name, sizeof name, "%s%s", path, index ? "index.html" : "");
    if (size < 0 || (size_t)size >= sizeof name) {
        return say(request, "414 URI Too Long", "", "The path is too long.\n");
    }
    struct stat facts;
    tl_error error;
    int file = tl_file_open_inside(folder, name, &facts, &error);
    if (file >= 0) {
        return send_file(request, media_type(name), "", file, &facts);
    }
    if (error.status == TL_NOT_FOUND) {
        return say(request, "404 Not Found", "", "There is no such file.\n");
    }
    tl_log_line(site->log, "%s", error.message);
    return say(request, "500 Internal Server Error", "", "The file cannot be read.\n");
}

// The build leaves a gzipped copy beside each large file of the browser client.
static tl_response find_web_file(const tl_site *site, const tl_request *request, const char *path) {
    // So a page downloads one module, whichever it needs. Their tags differ, and it always asks.
    if (strcmp(path, "/tellus.wasm") == 0 && site->shares_scripts) {
        path = "/tellus-lua.wasm";
    }
    char name[PATH_MAX];
    struct stat facts;
    int size = snprintf(name, sizeof name, "%s.gz", path);
    int file = request->takes_gzip && size > 0 && (size_t)size < sizeof name
                   ? tl_file_open_inside(site->web_folder, name, &facts, NULL)
                   : -1;
    if (file < 0) {
        return find_file(site, request, site->web_folder, path);
    }
    return send_file(request, media_type(path), GZIPPED, file, &facts);
}

static bool is_for_host(const tl_request *request, const char *name) {
    size_t size = strcspn(request->host, ":");
    return size == strlen(name) && strncasecmp(request->host, name, size) == 0;
}

static bool allows_host(const tl_site *site, const tl_request *request) {
    return !site->localhost_only || is_for_host(request, "localhost") ||
           is_for_host(request, "127.0.0.1");
}

bool tl_site_allows_origin(const tl_site *site, const tl_request *request) {
    return allows_host(site, request) &&
           tl_origins_allow(site->origins, request->origin, request->host);
}

static void log_refusal(const tl_site *site, const tl_request *request, const char *reason) {
    tl_address from = tl_address_of(&request->from);
    tl_log_line(site->log, "refused %s: %s", tl_address_format(&from).text, reason);
}

static tl_response refuse_origin(const tl_site *site, const tl_request *request) {
    tl_error why;
    tl_error_set(&why, TL_REFUSED, "a page may play only if --origins lists it, unlike %s",
                 request->origin);
    log_refusal(site, request, why.message);
    return say(request, "403 Forbidden", ANY_PAGE, "this server takes no players from that page\n");
}

static tl_response issue_token(const tl_site *site, const tl_request *request) {
    tl_token token;
    tl_error error;
    tl_status status = tl_guests_join(site->guests, request->body, &request->from,
                                      &request->arrived_at, &token, &error);
    if (status == TL_OK) {
        tl_response response = begin("200 OK");
        add(&response, ANY_PAGE);
        end_head(&response, "application/octet-stream", sizeof token.bytes);
        memcpy(response.text + response.text_size, token.bytes, sizeof token.bytes);
        response.text_size += sizeof token.bytes;
        return response;
    }
    log_refusal(site, request, error.message);
    char line[sizeof error.message + 1];
    snprintf(line, sizeof line, "%s\n", error.message);
    if (status == TL_INVALID) {
        return say(request, "400 Bad Request", ANY_PAGE, line);
    }
    char headers[128];
    snprintf(headers, sizeof headers, ANY_PAGE "Retry-After: %" PRIu32 "\r\n",
             tl_guests_seconds_to_wait(site->guests));
    return say(request, status == TL_FULL ? "429 Too Many Requests" : "503 Service Unavailable",
               headers, line);
}

static bool is_join(const tl_request *request) {
    return request->path != NULL && strcmp(request->path, TL_JOIN_PATH) == 0;
}

bool tl_site_needs_body(const tl_request *request) {
    return is_join(request) && request->method == TL_METHOD_POST && request->length > 0 &&
           request->length <= TL_MAX_JOIN;
}

// A client may show these reasons after words of its own, so they are not sentences.
static tl_response join(const tl_site *site, const tl_request *request) {
    if (request->method == TL_METHOD_OPTIONS) {
        return say(request, "200 OK", ANY_PAGE "Access-Control-Allow-Headers: Content-Type\r\n",
                   "");
    }
    if (request->method != TL_METHOD_POST) {
        return say(request, "405 Method Not Allowed", ANY_PAGE "Allow: POST, OPTIONS\r\n",
                   "a join is a POST\n");
    }
    if (!tl_site_allows_origin(site, request)) {
        return refuse_origin(site, request);
    }
    if (site->guests == NULL) {
        return say(request, "403 Forbidden", ANY_PAGE, "this server takes no guests\n");
    }
    if (request->length < 0) {
        return say(request, "411 Length Required", ANY_PAGE, "a join needs a Content-Length\n");
    }
    if (request->length > TL_MAX_JOIN) {
        return say(request, "413 Content Too Large", ANY_PAGE,
                   "a join holds only a credential and a name\n");
    }
    return issue_token(site, request);
}

// Unlike a join's, these answers are for no other site's page to read.
static tl_response control(const tl_site *site, const tl_request *request, const char *order) {
    bool reads = strcmp(order, TL_REMOTE_STATE) == 0;
    if (!tl_site_allows_origin(site, request)) {
        return refuse_origin(site, request);
    }
    if (request->method != (reads ? TL_METHOD_GET : TL_METHOD_POST)) {
        return say(request, "405 Method Not Allowed", reads ? "Allow: GET\r\n" : "Allow: POST\r\n",
                   "the state is a GET, and a control is a POST\n");
    }
    return (tl_response){.order = order};
}

tl_response tl_site_relay(tl_status status, tl_bytes words) {
    if (status == TL_OK) {
        tl_response response = begin("200 OK");
        response.body = words;
        end_head(&response, "application/json", words.size);
        return response;
    }
    char line[sizeof(tl_error)];
    snprintf(line, sizeof line, "%.*s\n", (int)words.size, (const char *)words.data);
    const char *refusal = status == TL_NOT_FOUND                        ? "404 Not Found"
                          : status == TL_NO_MEMORY || status == TL_FULL ? "503 Service Unavailable"
                                                                        : "400 Bad Request";
    return say(&(tl_request){0}, refusal, "", line);
}

tl_response tl_site_answer(const tl_site *site, const tl_request *request) {
    const char *path = request->path;
    if (!allows_host(site, request)) {
        return say(request, "403 Forbidden", "",
                   "without --host, a replay answers only to localhost and 127.0.0.1\n");
    }
    if (is_join(request)) {
        return join(site, request);
    }
    if (site->has_remote && path != NULL &&
        strncmp(path, REMOTE_PREFIX, strlen(REMOTE_PREFIX)) == 0) {
        return control(site, request, path + strlen(REMOTE_PREFIX));
    }
    if (request->method != TL_METHOD_GET && request->method != TL_METHOD_HEAD) {
        return say(request, "405 Method Not Allowed", "Allow: GET, HEAD\r\n",
                   "Only GET and HEAD are served.\n");
    }
    if (path == NULL || path[0] != '/') {
        return say(request, "400 Bad Request", "", "The path is malformed.\n");
    }
    if (strcmp(path, "/healthz") == 0) {
        return say(request, "200 OK", "", "ok\n");
    }
    if (strcmp(path, TL_WEBSOCKET_PATH) == 0) {
        if (!tl_site_allows_origin(site, request)) {
            return refuse_origin(site, request);
        }
        return say(request, "426 Upgrade Required", "Upgrade: websocket\r\n",
                   "This is the game's WebSocket.\n");
    }
    const char *game = site->for_bots.path;
    bool direct = !request->forwarded && strcmp(request->host, "localhost") == 0; // as bots ask
    if (strcmp(path, TL_BOTS_PATH) == 0 && direct && game[0] != '\0' && tl_has_bot_script(game)) {
        return say(request, "200 OK", "", game);
    }
    if (strncmp(path, WEB_PREFIX "/", strlen(WEB_PREFIX "/")) == 0) {
        return find_web_file(site, request, path + strlen(WEB_PREFIX));
    }
    return find_file(site, request, site->public_folder, path);
}

size_t tl_download_read(tl_download *download, uint8_t *buffer, size_t capacity) {
    if (download->unread == 0) {
        return 0;
    }
    size_t wanted = (size_t)TL_MIN((uint64_t)capacity, download->unread);
    ssize_t got = read(download->file, buffer, wanted);
    if (got <= 0 || (uint64_t)got == download->unread) {
        tl_download_end(download);
    } else {
        download->unread -= (uint64_t)got;
    }
    return got > 0 ? (size_t)got : 0;
}

void tl_download_end(tl_download *download) {
    if (download->unread > 0) {
        close(download->file);
        download->unread = 0;
    }
}
