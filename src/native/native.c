// A native client's life. Each attempt gets a token, opens the carrier and greets the server:
//
//   waiting -> needs a token, or joins -> connecting -> connected
//      ^------------- any failure that is not final --------'
//
// One that is sent to another scene makes its next attempt at once, and with no word of it.
#include "native/native.h"

#include "base/error.h"
#include "base/numbers.h"
#include "native/datagrams.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

// In seconds.
#define FIRST_WAIT 0.25
#define LONGEST_WAIT 8.0
#define STEADY 5.0    // a connection that lasts this long starts the back-off over
#define PATIENCE 10.0 // for the server to admit it

enum {
    MIN_CREDENTIAL = 32,
    HURRIED_FAILURES = 2, // as many as lengthen the wait, while there are other servers to try
    DRAWS = 1 << 20,
};

// ---- Ends

// Half of it is by chance, so that those who were cut off together do not return together.
double tl_native_back_off(int failures, double draw) {
    return fmin(ldexp(FIRST_WAIT, failures - 1), LONGEST_WAIT) * (1 + draw) / 2;
}

static void hang_up(tl_native *self, bool goodbye) {
    tl_joining_destroy(self->joining);
    self->joining = NULL;
    if (self->lookup != NULL) {
        tl_lookup_release(self->lookup);
        self->lookup = NULL;
    }
    if (self->carrying) {
        self->carrying = false;
        self->carrier->close(self->carrier, goodbye);
    }
}

static void end(tl_native *self, const tl_error *reason) {
    self->reason = *reason;
    self->state = TL_NATIVE_ENDED;
    hang_up(self, true);
}

// The client is made ready for its next transport at once, so that it takes commands meanwhile.
static void retry(tl_native *self, const tl_error *reason, double least_wait) {
    tl_error verdict;
    if (tl_client_reconnect(self->client, &verdict) != TL_OK) {
        end(self, &verdict);
        return;
    }
    tl_route route = tl_client_route(self->client);
    if (route.is_move) {
        hang_up(self, true);
        self->sent_on = true;
        return;
    }
    bool steady = self->state == TL_NATIVE_CONNECTED && self->now - self->since >= STEADY;
    self->failures = steady ? 1 : TL_MIN(self->failures + 1, INT16_MAX);
    double draw = (double)randombytes_uniform(DRAWS) / DRAWS;
    int failures = route.patience > 0 ? TL_MIN(self->failures, HURRIED_FAILURES) : self->failures;
    self->next_attempt = self->now + least_wait + tl_native_back_off(failures, draw);
    self->misses += self->carrying && !self->carrier->ready;
    self->reason = *reason;
    self->state = TL_NATIVE_WAITING;
    hang_up(self, false);
}

static void fail(tl_native *self, const tl_error *reason, double least_wait) {
    if (reason->status == TL_REFUSED) {
        end(self, reason);
    } else {
        retry(self, reason, least_wait);
    }
}

// ---- Attempts

static tl_status open_carrier(tl_native *self, const tl_token *token, const tl_endpoint *endpoint,
                              tl_error *error) {
    tl_carrier *carrier = self->carrier;
    tl_route route = tl_client_route(self->client);
    tl_destination to = {0};
    if (endpoint != NULL) {
        to = (tl_destination){&self->target, endpoint, route.url[0] != '\0' || route.patience > 0};
    }
    carrier->ready = false;
    carrier->ending = (tl_error){0};
    TL_TRY(carrier->open(carrier, token, &to, self->now, error));
    self->carrying = true;
    self->since = self->heard = self->now;
    return TL_OK;
}

static tl_status aim(tl_native *self, const char *url, tl_error *error) {
    tl_status status = self->guest ? tl_url_parse(&self->target, url, error)
                                   : tl_url_parse_for_datagrams(&self->target, url, error);
    if (status != TL_OK) {
        tl_error_prefix(error, "cannot follow to '%.100s'", url);
    }
    return status;
}

static tl_status start_joining(tl_native *self, tl_error *error) {
    const char *url = tl_client_route(self->client).url;
    self->target = self->url;
    TL_TRY(url[0] != '\0' ? aim(self, url, error) : TL_OK);
    const tl_address *address = url[0] != '\0' ? &self->target.address : &self->address;
    tl_join_request request = {&self->target, address->host, self->credential, self->name};
    self->heard = self->now;
    self->joining = tl_joining_start(&request, self->now, error);
    return self->joining != NULL ? TL_OK : error->status;
}

static void begin_attempt(tl_native *self) {
    self->sent_on = false;
    if (!self->guest) {
        self->state = TL_NATIVE_NEEDS_TOKEN;
        return;
    }
    self->state = self->state == TL_NATIVE_CONNECTED ? self->state : TL_NATIVE_CONNECTING;
    tl_error error;
    if (start_joining(self, &error) != TL_OK) {
        retry(self, &error, 0);
    }
}

// A token is good at any server of a cluster, whichever it names. After a handshake that
// failed, the next of the host's addresses is tried.
static void look_up(tl_native *self) {
    const tl_endpoints *places = tl_lookup_result(self->lookup);
    if (places == NULL && self->now - self->heard <= PATIENCE) {
        return;
    }
    tl_error error;
    if (places == NULL || places->count == 0) {
        tl_error_set(&error, TL_NOT_FOUND, "cannot find the host '%s'", self->target.address.host);
        retry(self, &error, 0);
        return;
    }
    tl_endpoint endpoint = places->items[self->misses % places->count];
    hang_up(self, false);
    if (open_carrier(self, &self->token, &endpoint, &error) != TL_OK) {
        retry(self, &error, 0);
    }
}

static void join(tl_native *self) {
    tl_join_answer answer;
    if (!tl_joining_update(self->joining, self->now, &answer)) {
        return;
    }
    hang_up(self, false);
    if (answer.failure.status != TL_OK ||
        open_carrier(self, &answer.token, &answer.from, &answer.failure) != TL_OK) {
        fail(self, &answer.failure, answer.retry_after);
    }
}

static tl_status use_token(tl_native *self, const uint8_t *bytes, size_t size, tl_error *error) {
    if (bytes == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "the game could get no token");
    }
    if (size != sizeof self->token.bytes) {
        return TL_FAIL(error, TL_MALFORMED, "a token has %d bytes, not %zu", TL_TOKEN_SIZE, size);
    }
    memcpy(self->token.bytes, bytes, size);
    self->state = TL_NATIVE_CONNECTING;
    const char *url = tl_client_route(self->client).url;
    if (url[0] == '\0') {
        return open_carrier(self, &self->token, NULL, error);
    }
    TL_TRY(aim(self, url, error));
    self->heard = self->now;
    self->lookup = tl_lookup_start(self->target.address.host, self->target.address.port, error);
    return self->lookup != NULL ? TL_OK : error->status;
}

tl_status tl_native_give_token(tl_native *native, const uint8_t *token, size_t size,
                               tl_error *error) {
    if (native->state != TL_NATIVE_NEEDS_TOKEN) {
        return TL_FAIL(error, TL_REFUSED, "no token is needed now");
    }
    native->now = tl_system_now();
    tl_error why;
    if (use_token(native, token, size, &why) == TL_OK) {
        return TL_OK;
    }
    retry(native, &why, 0);
    return TL_FAIL(error, why.status, "%s", why.message);
}

// ---- A connection

static void flush(tl_native *self) {
    tl_bytes packet;
    while (self->carrier->ready && tl_client_next_packet(self->client, self->now, &packet)) {
        self->carrier->send(self->carrier, packet, self->now);
    }
}

// The listener hears that it is connected before the packet after the one that made it so.
static tl_status take_packets(tl_native *self, tl_error *error) {
    for (tl_bytes packet; self->carrier->receive(self->carrier, self->now, &packet);) {
        self->heard = self->now;
        TL_TRY(tl_client_receive(self->client, packet, self->now, error));
        if (self->state == TL_NATIVE_CONNECTING && tl_client_is_connected(self->client) &&
            tl_client_schema(self->client) != NULL) {
            self->state = TL_NATIVE_CONNECTED;
            self->reason = (tl_error){0};
            tl_native_tell_state(self);
        }
    }
    return TL_OK;
}

static void converse(tl_native *self) {
    tl_error error;
    if (!self->carrier->ready) {
        self->since = self->now;
    }
    if (take_packets(self, &error) != TL_OK) {
        retry(self, &error, 0);
    } else if (self->carrier->ending.status != TL_OK) {
        fail(self, &self->carrier->ending, 0);
    } else if (!tl_client_is_connected(self->client) && self->now - self->since > PATIENCE) {
        tl_error_set(&error, TL_SYSTEM, "the server did not answer the greeting");
        retry(self, &error, 0);
    } else {
        flush(self);
    }
}

// A process that is paused keeps its sockets open.
static void mind_patience(tl_native *self) {
    double patience = tl_client_route(self->client).patience;
    if ((self->carrying || self->joining != NULL) && patience > 0 &&
        self->now - self->heard > patience) {
        tl_error error;
        tl_error_set(&error, TL_SYSTEM, "the server does not answer");
        retry(self, &error, 0);
    }
}

static void attempt(tl_native *self) {
    if (self->sent_on || (self->state == TL_NATIVE_WAITING && self->now >= self->next_attempt)) {
        begin_attempt(self);
        tl_native_tell_state(self);
    }
    if (self->joining != NULL) {
        join(self);
    }
    if (self->lookup != NULL) {
        look_up(self);
    }
}

tl_native_state tl_native_update(tl_native *native) {
    native->now = tl_system_now();
    tl_native_tell_state(native);
    tl_client_advance(native->client, native->now);
    attempt(native);
    if (native->carrying) {
        converse(native);
    }
    if (native->sent_on) {
        attempt(native);
    }
    mind_patience(native);
    tl_native_tell_state(native);
    return native->state;
}

// ---- The whole

static tl_status set_credential(tl_native *self, const char *credential, tl_error *error) {
    if (credential == NULL || credential[0] == '\0') {
        uint8_t secret[MIN_CREDENTIAL / 2];
        randombytes_buf(secret, sizeof secret);
        sodium_bin2hex(self->credential, sizeof self->credential, secret, sizeof secret);
        return TL_OK;
    }
    size_t size = 0;
    while (credential[size] > ' ' && credential[size] <= '~') {
        size++;
    }
    if (credential[size] != '\0' || size < MIN_CREDENTIAL || size >= sizeof self->credential) {
        return TL_FAIL(error, TL_INVALID,
                       "a credential is %d to %d characters of ASCII, with no space",
                       MIN_CREDENTIAL, TL_MAX_NATIVE_CREDENTIAL);
    }
    memcpy(self->credential, credential, size + 1);
    return TL_OK;
}

static tl_status set_up(tl_native *self, const tl_native_route *route,
                        const tl_native_options *options, tl_error *error) {
    TL_TRY(tl_netcode_start(error));
    self->listener = options->listener;
    self->context = options->context;
    self->guest = route->url != NULL;
    if (self->guest) {
        self->url = *route->url;
        self->address = *route->address;
        TL_TRY(set_credential(self, options->credential, error));
    }
    tl_client_options client = {
        .name = options->name,
        .callbacks = tl_native_callbacks(self),
        .reliable = self->carrier->reliable,
        .delay = options->delay,
    };
    snprintf(self->name, sizeof self->name, "%s", options->name != NULL ? options->name : "");
    self->client = tl_client_create(&client, error);
    if (self->client == NULL) {
        return TL_INVALID;
    }
    if (options->scene == NULL && options->scene_type != NULL) {
        return TL_FAIL(error, TL_INVALID, "a scene_type needs a scene to go with it");
    }
    return options->scene != NULL
               ? tl_client_wish(self->client, options->scene, options->scene_type, error)
               : TL_OK;
}

tl_native *tl_native_create_over(const tl_native_route *route, const tl_native_options *options,
                                 tl_error *error) {
    tl_native *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        tl_free(NULL, route->carrier);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->carrier = route->carrier;
    if (set_up(self, route, options, error) != TL_OK) {
        tl_native_destroy(self);
        return NULL;
    }
    return self;
}

tl_native *tl_native_create(const tl_native_options *options, tl_error *error) {
    tl_native_options given = options != NULL ? *options : (tl_native_options){0};
    tl_url url;
    if (given.url != NULL && tl_url_parse(&url, given.url, error) != TL_OK) {
        tl_error_prefix(error, "cannot use the URL '%.100s'", given.url);
        return NULL;
    }
    tl_native_route route = {tl_datagrams_create(NULL, 0, error), given.url != NULL ? &url : NULL,
                             &url.address};
    return route.carrier != NULL ? tl_native_create_over(&route, &given, error) : NULL;
}

void tl_native_destroy(tl_native *native) {
    if (native == NULL) {
        return;
    }
    if (native->carrying) {
        native->now = tl_system_now();
        flush(native);
    }
    hang_up(native, true);
    tl_client_destroy(native->client);
    tl_draft_free(&native->draft);
    tl_free(NULL, native->carrier);
    tl_free(NULL, native);
}

const char *tl_native_reason(const tl_native *native) {
    return native->reason.message;
}

tl_ending tl_native_ending(const tl_native *native) {
    if (native->state != TL_NATIVE_ENDED) {
        return TL_ENDING_NONE;
    }
    tl_ending ending = tl_client_ending(native->client);
    return ending != TL_ENDING_NONE ? ending : TL_ENDING_FAILED; // a join was refused, say
}

const char *tl_native_credential(const tl_native *native) {
    return native->credential;
}

tl_client *tl_native_client(tl_native *native) {
    return native->client;
}
