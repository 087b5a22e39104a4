#include "host/site.h"

#include "host/address.h"
#include "host/files.h"
#include "host/origin.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#define WEB_PREFIX "/tellus"
#define DASHBOARD "/dashboard"
#define GZIPPED "Content-Encoding: gzip\r\nVary: Accept-Encoding\r\n"

// It is the server that turns pages away, and no cookie is involved, so any page may read why.
#define ANY_PAGE "Access-Control-Allow-Origin: *\r\n"

// The dashboard shows what players type, so it runs no script but its own, and in no frame.
#define GUARDED                                                                          \
    "Content-Security-Policy: default-src 'self'; base-uri 'none'; form-action 'none'; " \
    "frame-ancestors 'none'\r\n"

static tl_response find_file(const tl_site *site, const tl_request *request, const char *folder,
                             const char *path, const char *headers) {
    char name[PATH_MAX];
    bool index = path[strlen(path) - 1] == '/';
    int size = snprintf(name, sizeof name, "%s%s", path, index ? "index.html" : "");
    if (size < 0 || (size_t)size >= sizeof name) {
        return tl_response_say(request, 414, "", "The path is too long.\n");
    }
    struct stat facts;
    tl_error error;
    int file = tl_file_open_inside(folder, name, &facts, &error);
    if (file >= 0) {
        return tl_response_file(request, name, headers, file, &facts);
    }
    if (error.status == TL_NOT_FOUND) {
        return tl_response_say(request, 404, "", "There is no such file.\n");
    }
    tl_log_error(site->log, "%s", error.message);
    return tl_response_say(request, 500, "", "The file cannot be read.\n");
}

// The build leaves a gzipped copy beside each large file of the browser client.
static tl_response find_web_file(const tl_site *site, const tl_request *request, const char *path) {
    if (strcmp(path, DASHBOARD) == 0) {
        return tl_response_say(request, 308, "Location: dashboard/\r\n", "");
    }
    if (strstr(path, DASHBOARD "/") != NULL) {
        return find_file(site, request, site->web_folder, path, GUARDED);
    }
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
        return find_file(site, request, site->web_folder, path, "");
    }
    return tl_response_file(request, path, GZIPPED, file, &facts);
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
           (tl_origins_allow(site->origins, request->origin, request->host) ||
            (site->is_fellow != NULL && site->is_fellow(site->fellows, request->origin)));
}

static void log_refusal(const tl_site *site, const tl_request *request, const char *reason) {
    tl_address from = tl_address_of(&request->from);
    tl_log_warning(site->log, "refused %s: %s", tl_address_format(&from).text, reason);
}

static tl_response refuse_origin(const tl_site *site, const tl_request *request) {
    tl_error why;
    tl_error_set(&why, TL_REFUSED, "a page may play only if --origins lists it, unlike %s",
                 request->origin);
    log_refusal(site, request, why.message);
    return tl_response_say(request, 403, ANY_PAGE, "this server takes no players from that page\n");
}

static tl_response issue_token(const tl_site *site, const tl_request *request) {
    tl_token token;
    tl_error error;
    tl_status status = tl_guests_join(site->guests, request->body, &request->from,
                                      &request->arrived_at, &token, &error);
    if (status == TL_OK) {
        tl_response response =
            tl_response_head(200, ANY_PAGE, "application/octet-stream", sizeof token.bytes);
        memcpy(response.text + response.text_size, token.bytes, sizeof token.bytes);
        response.text_size += sizeof token.bytes;
        return response;
    }
    log_refusal(site, request, error.message);
    char line[sizeof error.message + 1];
    snprintf(line, sizeof line, "%s\n", error.message);
    if (status == TL_INVALID) {
        return tl_response_say(request, 400, ANY_PAGE, line);
    }
    char headers[128];
    snprintf(headers, sizeof headers, ANY_PAGE "Retry-After: %" PRIu32 "\r\n",
             tl_guests_seconds_to_wait(site->guests));
    return tl_response_say(request, status == TL_FULL ? 429 : 503, headers, line);
}

static bool is_join(const tl_request *request) {
    return request->path != NULL && strcmp(request->path, TL_JOIN_PATH) == 0;
}

bool tl_site_needs_body(const tl_site *site, const tl_request *request) {
    if (request->method != TL_METHOD_POST || request->length <= 0) {
        return false;
    }
    return is_join(request) ? request->length <= TL_MAX_JOIN
                            : tl_doors_admit(&site->doors, request, NULL).door != TL_DOOR_NONE;
}

// A client may show these reasons after words of its own, so they are not sentences.
static tl_response join(const tl_site *site, const tl_request *request) {
    if (request->method == TL_METHOD_OPTIONS) {
        return tl_response_say(request, 200,
                               ANY_PAGE "Access-Control-Allow-Headers: Content-Type\r\n", "");
    }
    if (request->method != TL_METHOD_POST) {
        return tl_response_say(request, 405, ANY_PAGE "Allow: POST, OPTIONS\r\n",
                               "a join is a POST\n");
    }
    if (!tl_site_allows_origin(site, request)) {
        return refuse_origin(site, request);
    }
    if (site->guests == NULL) {
        return tl_response_say(request, 403, ANY_PAGE, "this server takes no guests\n");
    }
    if (request->length < 0) {
        return tl_response_say(request, 411, ANY_PAGE, "a join needs a Content-Length\n");
    }
    if (request->length > TL_MAX_JOIN) {
        return tl_response_say(request, 413, ANY_PAGE,
                               "a join holds only a credential and a name\n");
    }
    return issue_token(site, request);
}

// Unlike a join's, these answers are for no other site's page to read.
static tl_response knock(const tl_site *site, const tl_request *request, tl_order *order) {
    if (tl_doors_find(&site->doors, request->path) == TL_DOOR_REMOTE &&
        !tl_site_allows_origin(site, request)) {
        return refuse_origin(site, request);
    }
    tl_denial denial = {0};
    *order = tl_doors_admit(&site->doors, request, &denial);
    if (order->door != TL_DOOR_NONE) {
        return (tl_response){0};
    }
    if (denial.status == 401 && request->authorization[0] != '\0') {
        log_refusal(site, request, "a wrong token in an HTTP request");
    }
    return tl_response_say(request, denial.status, denial.headers, denial.reason);
}

tl_response tl_site_answer(const tl_site *site, const tl_request *request, tl_order *order) {
    *order = (tl_order){0};
    const char *path = request->path;
    if (!allows_host(site, request)) {
        return tl_response_say(
            request, 403, "", "without --host, a replay answers only to localhost and 127.0.0.1\n");
    }
    if (is_join(request)) {
        return join(site, request);
    }
    if (tl_doors_find(&site->doors, path) != TL_DOOR_NONE) {
        return knock(site, request, order);
    }
    if (request->method != TL_METHOD_GET && request->method != TL_METHOD_HEAD) {
        return tl_response_say(request, 405, "Allow: GET, HEAD\r\n",
                               "Only GET and HEAD are served.\n");
    }
    if (path == NULL || path[0] != '/') {
        return tl_response_say(request, 400, "", "The path is malformed.\n");
    }
    if (strcmp(path, "/healthz") == 0) {
        return tl_response_say(request, 200, "", "ok\n");
    }
    if (strcmp(path, "/readyz") == 0) {
        return site->unready == NULL ? tl_response_say(request, 200, "", "ready\n")
                                     : tl_response_say(request, 503, "", site->unready);
    }
    if (strcmp(path, TL_WEBSOCKET_PATH) == 0) {
        if (!tl_site_allows_origin(site, request)) {
            return refuse_origin(site, request);
        }
        return tl_response_say(request, 426, "Upgrade: websocket\r\n",
                               "This is the game's WebSocket.\n");
    }
    const char *game = site->for_bots.path;
    bool direct = !request->forwarded && strcmp(request->host, "localhost") == 0; // as bots ask
    if (strcmp(path, TL_BOTS_PATH) == 0 && direct && game[0] != '\0' && tl_has_bot_script(game)) {
        return tl_response_say(request, 200, "", game);
    }
    if (strncmp(path, WEB_PREFIX "/", strlen(WEB_PREFIX "/")) == 0) {
        return find_web_file(site, request, path + strlen(WEB_PREFIX));
    }
    return find_file(site, request, site->public_folder, path, "");
}
