// The routes that only a scene or the realm can answer, and who may use each. A request that is let
// through one becomes an order.
#ifndef TL_HOST_DOORS_H
#define TL_HOST_DOORS_H

#include "host/http.h"

enum {
    TL_MIN_BEARER = 16,
    TL_MAX_ORDER_PATH = 160,        // bytes, beyond the door
    TL_MAX_ORDER_BODY = 256 * 1024, // bytes
};

typedef enum tl_door {
    TL_DOOR_NONE,
    TL_DOOR_REMOTE,   // /tellus/remote/...
    TL_DOOR_OPERATOR, // /tellus/operator/...
    TL_DOOR_BACKEND,  // /tellus/backend/...
    TL_DOOR_METRICS,  // /metrics
    TL_DOOR_SCENES,   // /tellus/scenes, which is open to all
} tl_door;

// Where a token is NULL, none opens that door. The operator's opens the metrics too.
typedef struct tl_doors {
    bool has_remote;      // a replay is being served
    bool is_behind_proxy; // so that loopback may be anyone
    const char *operator_token;
    const char *backend_token;
    const char *metrics_token; // not needed on loopback
} tl_doors;

typedef struct tl_order {
    tl_door door;
    tl_method method;                 // GET or POST
    char path[TL_MAX_ORDER_PATH + 1]; // what follows the door's
    tl_query query;
    tl_endpoint from;
    tl_bytes body;
    uint64_t line; // on the scene's side: whom to answer
} tl_order;

typedef struct tl_denial {
    int status;
    const char *headers;
    const char *reason; // a line
} tl_denial;

// Whether a text can serve as a token. The error does not quote it.
tl_status tl_doors_check_token(const char *token, tl_error *error);

// The path may be NULL.
tl_door tl_doors_find(const tl_doors *doors, const char *path);

// Gives an order that borrows the request's body; or else one with no door, and the denial, if that
// is not NULL.
tl_order tl_doors_admit(const tl_doors *doors, const tl_request *request, tl_denial *denial);

#endif
