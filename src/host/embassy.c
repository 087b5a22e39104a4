#include "host/embassy.h"

#include "script/http_message.h"
#include "world/world.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

// The requests to one host.
struct tl_host_route {
    char host[TL_MAX_NAME + 1];
    tl_request_id last_sent;
    uint32_t in_flight;
};

// What waits for a position: an answer to a backend; or with no line, the requests up to one.
struct tl_dispatch {
    uint64_t position;
    tl_request_id request;
    tl_line_id line;
    int status;
    char *json;
};

// ---- A backend's commands

// Gives JSON to be freed, or NULL if memory runs out.
static char *describe(const tl_call_result *result, int *status) {
    static const struct {
        tl_status cause;
        int status;
        const char *word;
    } refusals[] = {
        {TL_MALFORMED, 400, "malformed"}, {TL_NOT_FOUND, 404, "unknown"},
        {TL_REFUSED, 409, "refused"},     {TL_FULL, 503, "busy"},
        {TL_INVALID, 500, "failed"}, // and whatever else
    };
    const char *text = (const char *)result->message.data;
    int size = (int)result->message.size;
    char *json = NULL;
    if (result->status == TL_OK) {
        *status = 200;
        return asprintf(&json, "{\"result\":%.*s}", size > 0 ? size : 4,
                        size > 0 ? text : "null") >= 0
                   ? json
                   : NULL;
    }
    size_t row = 0;
    while (row + 1 < TL_COUNT_OF(refusals) && refusals[row].cause != result->status) {
        row++;
    }
    *status = refusals[row].status;
    json_t *refusal = json_pack("{ss ss#}", "error", refusals[row].word, "reason", text, size);
    json = json_dumps(refusal, JSON_COMPACT);
    json_decref(refusal);
    return json;
}

// With no JSON there is no answer, and the backend's request times out.
static void answer(tl_embassy *self, tl_line_id line, int status, char *json) {
    if (json != NULL) {
        tl_bytes body = {(const uint8_t *)json, strlen(json)};
        tl_order_answer(self->outbox, line, status, TL_JSON, body);
    }
    free(json);
}

void tl_embassy_obey(tl_embassy *embassy, const tl_order *order) {
    tl_error error;
    tl_call call = {order->path, order->body};
    if (tl_world_call(embassy->world, &call, order->line, &error) == TL_OK) {
        return;
    }
    tl_call_result result = {.status = error.status == TL_INVALID ? TL_NOT_FOUND : TL_FULL,
                             .message = {(const uint8_t *)error.message, strlen(error.message)}};
    int status = 0;
    char *json = describe(&result, &status);
    answer(embassy, order->line, status, json);
}

// ---- Requests

static struct tl_host_route *route_to(tl_embassy *self, const char *host) {
    for (size_t i = 0; i < self->routes.count; i++) {
        if (strcmp(self->routes.items[i].host, host) == 0) {
            return &self->routes.items[i];
        }
    }
    if (self->routes.count > UINT16_MAX ||
        !TL_EXTEND(NULL, &self->routes, self->routes.count + 1)) {
        return NULL;
    }
    struct tl_host_route *route = &self->routes.items[self->routes.count - 1];
    memcpy(route->host, host, strlen(host) + 1);
    return route;
}

// The URL is left out, since players' words may be in it.
static void settle(tl_embassy *self, const char *host, const tl_delivery *delivery) {
    tl_bytes message = delivery->message;
    const tl_errand *errand = tl_errand_find(self->world, delivery->request);
    self->fates[delivery->fate]++;
    if (delivery->fate != TL_FATE_REPLIED) {
        tl_log_warning(self->log, "request %" PRIu64 " to %s failed, %s: %.*s", delivery->request,
                       host, tl_fate_name(delivery->fate), (int)message.size,
                       (const char *)message.data);
    } else if (errand != NULL && strcmp(errand->name, TL_NO_HANDLER) == 0) {
        if (message.data[0] != '2') {
            tl_log_warning(self->log, "request %" PRIu64 " to %s got the status %.3s",
                           delivery->request, host, (const char *)message.data);
        }
        message = (tl_bytes){0}; // which nothing will read, so the journal can do without
    }
    // This fails for one that has timed out, or else it will.
    (void)tl_request_settle(self->world, delivery->request, delivery->fate, message, NULL);
}

static tl_status hand_over(tl_embassy *self, const tl_open_request *open,
                           struct tl_host_route *route, tl_error *error) {
    if (self->courier == NULL) {
        self->courier = tl_courier_start(&self->directions, error);
    }
    if (self->courier == NULL) {
        return TL_SYSTEM;
    }
    uint64_t rate = (uint64_t)self->world->schema->settings.tick_rate;
    uint64_t milliseconds = (open->due - self->world->tick) * 1000 / rate;
    TL_TRY(tl_courier_send(self->courier, open, (uint16_t)(route - self->routes.items),
                           (uint32_t)TL_MIN(milliseconds, (uint64_t)INT32_MAX), error));
    route->in_flight++;
    return TL_OK;
}

// False if it has to wait.
static bool send_request(tl_embassy *self, const tl_open_request *open) {
    struct tl_host_route *route = route_to(self, open->to);
    if (open->settled || (route != NULL && open->request <= route->last_sent)) {
        return true;
    }
    bool waits = route == NULL || route->in_flight == TL_MAX_IN_FLIGHT;
    if (waits && open->due == self->world->tick + 1) {
        static const char words[] = "it was never sent, as earlier requests took too long";
        tl_bytes why = {(const uint8_t *)words, sizeof words - 1};
        settle(self, open->to, &(tl_delivery){open->request, 0, TL_FATE_TIMEOUT, why});
        return true;
    }
    if (waits) {
        return false;
    }
    route->last_sent = open->request;
    tl_error error;
    if (hand_over(self, open, route, &error) != TL_OK) {
        tl_bytes words = {(const uint8_t *)error.message, strlen(error.message)};
        settle(self, open->to, &(tl_delivery){open->request, 0, TL_FATE_UNREACHABLE, words});
    }
    return true;
}

static void send_requests(tl_embassy *self) {
    bool unbroken = true;
    tl_open_request open = {.request = self->last_sent};
    while (tl_request_next(self->world, open.request, &open) && open.request <= self->last_kept) {
        unbroken &= send_request(self, &open);
        self->last_sent = unbroken ? open.request : self->last_sent;
    }
    if (self->courier != NULL) {
        tl_courier_flush(self->courier);
    }
}

void tl_embassy_collect(tl_embassy *embassy) {
    if (embassy->courier == NULL) {
        return;
    }
    tl_courier_collect(embassy->courier);
    for (tl_delivery delivery; tl_courier_next(embassy->courier, &delivery);) {
        struct tl_host_route *route = &embassy->routes.items[delivery.route];
        route->in_flight--;
        settle(embassy, route->host, &delivery);
    }
}

// ---- Waiting for the disk

bool tl_embassy_has_news(const tl_embassy *embassy) {
    const tl_outside *outside = &embassy->world->outside;
    return outside->last > embassy->last_held || outside->answered > 0;
}

// Requests that there is no memory to hold go with the next tick's.
void tl_embassy_hold(tl_embassy *embassy, uint64_t position) {
    struct tl_dispatch requests = {position, .request = embassy->world->outside.last};
    if (requests.request > embassy->last_held && TL_PUSH(NULL, &embassy->held, requests)) {
        embassy->last_held = requests.request;
    }
    tl_call_result result;
    for (size_t i = 0; tl_world_call_result(embassy->world, i, &result); i++) {
        if (result.ticket != 0 && TL_RESERVE(NULL, &embassy->held, embassy->held.count + 1)) {
            struct tl_dispatch *held = &embassy->held.items[embassy->held.count++];
            *held = (struct tl_dispatch){position, .line = result.ticket};
            held->json = describe(&result, &held->status);
        }
    }
}

void tl_embassy_release(tl_embassy *embassy, uint64_t kept) {
    size_t waiting = 0;
    for (size_t i = 0; i < embassy->held.count; i++) {
        struct tl_dispatch held = embassy->held.items[i];
        if (held.position > kept) {
            embassy->held.items[waiting++] = held;
        } else if (held.line != 0) {
            answer(embassy, held.line, held.status, held.json);
        } else {
            embassy->last_kept = held.request;
        }
    }
    embassy->held.count = waiting;
    send_requests(embassy);
}

void tl_embassy_free(tl_embassy *embassy) {
    tl_embassy_collect(embassy);
    tl_courier_stop(embassy->courier);
    for (size_t i = 0; i < embassy->held.count; i++) {
        free(embassy->held.items[i].json);
    }
    tl_free(NULL, embassy->held.items);
    tl_free(NULL, embassy->routes.items);
}
