#include "host/doors.h"

#include "base/error.h"
#include "base/numbers.h"
#include "host/address.h"
#include "host/remote.h"

#include <sodium.h>
#include <string.h>
#include <strings.h>

#define BEARER "Bearer "
#define CHALLENGE "WWW-Authenticate: Bearer\r\n"

static const char *const paths[] = {
    [TL_DOOR_REMOTE] = "/tellus/remote/",   [TL_DOOR_OPERATOR] = "/tellus/operator/",
    [TL_DOOR_BACKEND] = "/tellus/backend/", [TL_DOOR_METRICS] = "/metrics",
    [TL_DOOR_SCENES] = "/tellus/scenes",
};

tl_status tl_doors_check_token(const char *token, tl_error *error) {
    size_t size = strlen(token);
    if (size < TL_MIN_BEARER || size > TL_MAX_BEARER) {
        return TL_FAIL(error, TL_RANGE,
                       "a token has %d to %d characters; `openssl rand -hex 32` makes one",
                       TL_MIN_BEARER, TL_MAX_BEARER);
    }
    for (size_t i = 0; i < size; i++) {
        if (token[i] <= ' ' || token[i] > '~') {
            return TL_FAIL(error, TL_INVALID, "a token is printable ASCII, with no spaces");
        }
    }
    return TL_OK;
}

tl_door tl_doors_find(const tl_doors *doors, const char *path) {
    for (tl_door door = TL_DOOR_REMOTE; path != NULL && door < TL_COUNT_OF(paths); door++) {
        size_t size = strlen(paths[door]);
        if (strncmp(path, paths[door], size) == 0 &&
            (path[size - 1] == '/' || path[size] == '\0')) {
            return door != TL_DOOR_REMOTE || doors->has_remote ? door : TL_DOOR_NONE;
        }
    }
    return TL_DOOR_NONE;
}

// How long this takes tells nothing of the token, not even its length.
static bool bears(const tl_request *request, const char *token) {
    if (token == NULL || strncasecmp(request->authorization, BEARER, strlen(BEARER)) != 0) {
        return false;
    }
    const char *shown = request->authorization + strlen(BEARER);
    shown += strspn(shown, " ");
    uint8_t hashes[2][crypto_generichash_BYTES];
    crypto_generichash(hashes[0], sizeof hashes[0], (const uint8_t *)shown, strlen(shown), NULL, 0);
    crypto_generichash(hashes[1], sizeof hashes[1], (const uint8_t *)token, strlen(token), NULL, 0);
    return sodium_memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0;
}

static tl_denial check_bearer(const tl_request *request, const char *token, const char *if_none) {
    if (token == NULL) {
        return (tl_denial){403, "", if_none};
    }
    return bears(request, token) ? (tl_denial){0}
                                 : (tl_denial){401, CHALLENGE, "the token is missing or wrong\n"};
}

// A proxy on this machine is known by the options, by its headers, or by the name that it passes
// on.
static bool is_local(const tl_doors *doors, const tl_request *request) {
    static const char *const names[] = {"localhost", "127.0.0.1", "[::1]"};
    bool named_so = false;
    for (size_t i = 0; i < TL_COUNT_OF(names); i++) {
        size_t size = strlen(names[i]);
        named_so |= strncasecmp(request->host, names[i], size) == 0 &&
                    (request->host[size] == '\0' || request->host[size] == ':');
    }
    return named_so && tl_endpoint_is_loopback(&request->from) && !request->forwarded &&
           !doors->is_behind_proxy;
}

static tl_denial check_caller(const tl_doors *doors, tl_door door, const tl_request *request) {
    if (door == TL_DOOR_OPERATOR) {
        return check_bearer(request, doors->operator_token,
                            "the dashboard is off; --operator-token turns it on\n");
    }
    if (door == TL_DOOR_BACKEND) {
        return check_bearer(request, doors->backend_token,
                            "this server takes no commands from a backend; see --backend-token\n");
    }
    if (door == TL_DOOR_METRICS && !is_local(doors, request) &&
        !bears(request, doors->operator_token)) {
        return check_bearer(request, doors->metrics_token,
                            "beyond loopback or behind a proxy, metrics need --metrics-token\n");
    }
    return (tl_denial){0};
}

static tl_denial check_form(tl_door door, const char *path, const tl_request *request) {
    bool reads = door == TL_DOOR_METRICS || door == TL_DOOR_SCENES ||
                 (door == TL_DOOR_REMOTE && strcmp(path, TL_REMOTE_STATE) == 0) ||
                 (door == TL_DOOR_OPERATOR && request->method != TL_METHOD_POST);
    if (request->method != (reads ? TL_METHOD_GET : TL_METHOD_POST)) {
        const char *reason = door == TL_DOOR_REMOTE
                                 ? "the state is a GET, and a control is a POST\n"
                             : reads ? "this is asked for with a GET\n"
                                     : "this is done with a POST\n";
        return (tl_denial){405, reads ? "Allow: GET\r\n" : "Allow: POST\r\n", reason};
    }
    if (strlen(path) > TL_MAX_ORDER_PATH || request->query.too_long) {
        return (tl_denial){414, "", "the path or the query is too long\n"};
    }
    if (request->chunked) {
        return (tl_denial){411, "", "a body needs a Content-Length\n"};
    }
    _Static_assert(TL_MAX_ORDER_BODY == 256 * 1024, "as this says");
    return request->length > TL_MAX_ORDER_BODY ? (tl_denial){413, "", "a body is at most 256 KiB\n"}
                                               : (tl_denial){0};
}

tl_order tl_doors_admit(const tl_doors *doors, const tl_request *request, tl_denial *denial) {
    tl_door door = tl_doors_find(doors, request->path);
    if (door == TL_DOOR_NONE) {
        return (tl_order){0};
    }
    const char *path = request->path + strlen(paths[door]);
    tl_denial found = check_caller(doors, door, request);
    if (found.status == 0) {
        found = check_form(door, path, request);
    }
    if (denial != NULL) {
        *denial = found;
    }
    if (found.status != 0) {
        return (tl_order){0};
    }
    tl_order order = {door, request->method, .query = request->query, .from = request->from,
                      .body = request->body};
    memcpy(order.path, path, strlen(path));
    return order;
}
