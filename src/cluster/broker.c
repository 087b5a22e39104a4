// The broker's connection, and what is known of its trouble.
#include "base/memory.h"
#include "cluster/broker_parts.h"
#include "host/schedule.h"

#include <stdio.h>
#include <string.h>

// A failure that no attempt has followed for this long says nothing of the present.
#define TROUBLE_LASTS (2 * TL_SECOND)

enum {
    LEAST_PAYLOAD = 1 << 20
};

// libnats begins with the place in its own source: "(conn.c:123): ".
const char *tl_nats_explain(natsStatus status) {
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last);
    if (text == NULL || last != status) {
        return natsStatus_GetText(status);
    }
    const char *words = text[0] == '(' ? strstr(text, "): ") : NULL;
    return words != NULL ? words + 3 : text;
}

uint64_t tl_nats_header_number(natsMsg *message, const char *name) {
    const char *text = NULL;
    return natsMsgHeader_Get(message, name, &text) == NATS_OK ? strtoull(text, NULL, 10) : 0;
}

// ---- libnats's threads

static void owe(tl_broker *self, int count) {
    uv_mutex_lock(&self->lock);
    self->owed += count;
    uv_cond_broadcast(&self->quiet);
    uv_mutex_unlock(&self->lock);
}

static void note_refusal(tl_broker *self, const char *text) {
    uv_mutex_lock(&self->lock);
    snprintf(self->refusal, sizeof self->refusal, "%s", text);
    uv_mutex_unlock(&self->lock);
}

static void on_change(natsConnection *connection, void *context) {
    tl_broker *self = context;
    bool connected = natsConnection_Status(connection) == NATS_CONN_STATUS_CONNECTED;
    if (connected) {
        note_refusal(self, "");
    }
    atomic_store(&self->connected, connected);
}

static void on_closed(natsConnection *connection, void *context) {
    tl_broker *self = context;
    (void)connection;
    atomic_store(&self->connected, false);
    owe(self, -1);
}

// libnats's own words would name a subject that is not permitted, but lie in a buffer that other
// threads write.
static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context) {
    (void)connection;
    if (subscription == NULL) {
        note_refusal(context, natsStatus_GetText(status));
    }
}

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                       void *context) {
    const tl_stream_state *stream = context;
    (void)connection;
    (void)subscription;
    tl_stored heard = {
        .sequence = tl_nats_header_number(message, JSSequence),
        .previous = tl_nats_header_number(message, JSLastSequence),
        .key = natsMsg_GetSubject(message) + strlen(stream->echo),
        .body = {(const uint8_t *)natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)},
    };
    if (heard.sequence != 0) {
        stream->hear(stream->context, &heard);
    }
    natsMsg_Destroy(message);
}

static void on_complete(void *context) {
    owe(context, -1);
}

// ---- The wire

static tl_status subscribe(tl_broker *self, tl_wire *wire, tl_stream stream, tl_error *error) {
    tl_stream_state *state = &self->streams[stream];
    char subject[TL_MAX_SUBJECT];
    snprintf(subject, sizeof subject, "%s%s", state->echo, state->pattern);
    natsSubscription **made = &wire->subscriptions[stream];
    natsStatus status =
        natsConnection_Subscribe(made, wire->connection, subject, on_message, state);
    if (status == NATS_OK) {
        status = natsSubscription_SetOnCompleteCB(*made, on_complete, self);
    }
    if (status != NATS_OK) {
        return TL_FAIL(error, TL_SYSTEM, "cannot listen to NATS: %s", tl_nats_explain(status));
    }
    owe(self, 1);
    return TL_OK;
}

// Once this returns, libnats makes no more calls for it.
static void hang_up(tl_broker *self, tl_wire *wire) {
    natsConnection_Close(wire->connection);
    uv_mutex_lock(&self->lock);
    while (self->owed > 0) {
        uv_cond_wait(&self->quiet, &self->lock);
    }
    uv_mutex_unlock(&self->lock);
    for (int i = 0; i < TL_STREAM_COUNT; i++) {
        natsSubscription_Destroy(wire->subscriptions[i]);
    }
    jsCtx_Destroy(wire->jet);
    natsConnection_Destroy(wire->connection);
    *wire = (tl_wire){0};
}

static bool is_refusal(natsStatus status) {
    return status == NATS_CONNECTION_AUTH_FAILED || status == NATS_SSL_ERROR ||
           status == NATS_SECURE_CONNECTION_WANTED || status == NATS_SECURE_CONNECTION_REQUIRED ||
           status == NATS_ERR || status == NATS_INVALID_ARG;
}

static tl_status dial(tl_broker *self, tl_wire *wire, tl_error *error) {
    natsStatus status = natsConnection_Connect(&wire->connection, self->settings);
    if (status == NATS_PROTOCOL_ERROR) {
        return TL_FAIL(
            error, TL_SYSTEM,
            "NATS at %s hung up; if it speaks TLS, it may want a certificate that it trusts",
            self->hosts);
    }
    if (status != NATS_OK) {
        return TL_FAIL(error, is_refusal(status) ? TL_REFUSED : TL_SYSTEM,
                       "cannot connect to NATS at %s: %s", self->hosts, tl_nats_explain(status));
    }
    owe(self, 1);
    if (natsConnection_GetMaxPayload(wire->connection) < LEAST_PAYLOAD) {
        return TL_FAIL(error, TL_REFUSED, "NATS at %s needs a max_payload of 1MB or more",
                       self->hosts);
    }
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = TL_NATS_TIMEOUT;
    if (natsConnection_JetStream(&wire->jet, wire->connection, &options) != NATS_OK) {
        return TL_OUT_OF_MEMORY(error);
    }
    for (tl_stream stream = 0; stream < TL_STREAM_COUNT; stream++) {
        TL_TRY(self->streams[stream].hear != NULL ? subscribe(self, wire, stream, error) : TL_OK);
    }
    return TL_OK;
}

void tl_broker_mend(tl_broker *broker) {
    if (broker->wire.connection != NULL && !natsConnection_IsClosed(broker->wire.connection)) {
        return;
    }
    uv_rwlock_wrlock(&broker->wire_lock);
    tl_wire wire = broker->wire;
    broker->wire = (tl_wire){0};
    uv_rwlock_wrunlock(&broker->wire_lock);
    hang_up(broker, &wire);
    if (dial(broker, &wire, NULL) != TL_OK) {
        hang_up(broker, &wire);
        return;
    }
    uv_rwlock_wrlock(&broker->wire_lock);
    broker->wire = wire;
    uv_rwlock_wrunlock(&broker->wire_lock);
    on_change(wire.connection, broker);
}

tl_status tl_broker_listen(tl_broker *broker, tl_stream stream, const char *pattern,
                           tl_hearer *hear, void *context, tl_error *error) {
    tl_stream_state *state = &broker->streams[stream];
    snprintf(state->pattern, sizeof state->pattern, "%s", pattern);
    state->hear = hear;
    state->context = context;
    return subscribe(broker, &broker->wire, stream, error);
}

// ---- Its life

static void name_streams(tl_broker *self) {
    static const char *const words[TL_STREAM_COUNT] = {"servers", "directory", "worlds", "parcels"};
    const char *name = self->options.name;
    for (tl_stream stream = 0; stream < TL_STREAM_COUNT; stream++) {
        tl_stream_state *state = &self->streams[stream];
        bool is_bucket = stream == TL_SERVERS || stream == TL_DIRECTORY;
        const char *word = words[stream];
        snprintf(state->name, sizeof state->name, "%stellus_%s_%s", is_bucket ? "KV_" : "", name,
                 word);
        snprintf(state->prefix, sizeof state->prefix,
                 is_bucket ? "$KV.tellus_%s_%s." : "tellus.%s.%s.", name, word);
        snprintf(state->echo, sizeof state->echo, "tellus.%s.news.%s.", name, word);
    }
}

static tl_status start(tl_broker *self, tl_error *error) {
    TL_TRY(tl_broker_configure(self, error));
    name_streams(self);
    natsOptions_SetDisconnectedCB(self->settings, on_change, self);
    natsOptions_SetReconnectedCB(self->settings, on_change, self);
    natsOptions_SetClosedCB(self->settings, on_closed, self);
    natsOptions_SetErrorHandler(self->settings, on_error, self);
    atomic_store(&self->connected, true);
    return dial(self, &self->wire, error);
}

tl_status tl_broker_open(tl_broker **broker, const tl_broker_options *options, tl_error *error) {
    tl_broker *self = tl_allocate(NULL, 1, sizeof *self);
    // On Linux these hold nothing that would need to be given back.
    if (self == NULL || uv_mutex_init(&self->lock) != 0 || uv_cond_init(&self->quiet) != 0 ||
        uv_rwlock_init(&self->wire_lock) != 0) {
        tl_free(NULL, self);
        return TL_OUT_OF_MEMORY(error);
    }
    self->options = *options;
    tl_status status = start(self, error);
    if (status != TL_OK) {
        tl_broker_close(self);
        self = NULL;
    }
    *broker = self;
    return status;
}

void tl_broker_close(tl_broker *broker) {
    if (broker == NULL) {
        return;
    }
    hang_up(broker, &broker->wire);
    natsOptions_Destroy(broker->settings);
    uv_rwlock_destroy(&broker->wire_lock);
    uv_cond_destroy(&broker->quiet);
    uv_mutex_destroy(&broker->lock);
    tl_free(NULL, broker);
}

// ---- Trouble

// With the lock held.
static bool is_troubled(const tl_stream_state *stream, uint64_t now) {
    return stream->last_failure != 0 && now - stream->last_failure < TROUBLE_LASTS;
}

static tl_status explain(const tl_broker *self, const char *cause, tl_error *error) {
    return TL_FAIL(error, TL_SYSTEM, "NATS at %s %s%s%s", self->hosts, cause,
                   self->refusal[0] != '\0' ? "; it has said: " : "", self->refusal);
}

static tl_status note_failure(tl_broker *self, tl_stream stream, const char *cause,
                              tl_error *error) {
    tl_stream_state *state = &self->streams[stream];
    uv_mutex_lock(&self->lock);
    uint64_t now = uv_hrtime();
    state->first_failure = is_troubled(state, now) ? state->first_failure : now;
    state->last_failure = now;
    (void)explain(self, cause, &state->failure);
    tl_error_set(error, TL_SYSTEM, "%s", state->failure.message);
    uv_mutex_unlock(&self->lock);
    return TL_SYSTEM;
}

tl_status tl_broker_begin(tl_broker *broker, tl_stream stream, tl_error *error) {
    uv_rwlock_rdlock(&broker->wire_lock);
    if (atomic_load(&broker->connected) && broker->wire.connection != NULL) {
        return TL_OK;
    }
    uv_rwlock_rdunlock(&broker->wire_lock);
    return note_failure(broker, stream, "is unreachable", error);
}

tl_status tl_broker_end(tl_broker *broker, tl_stream stream, natsStatus status, jsErrCode code,
                        tl_error *error) {
    uv_rwlock_rdunlock(&broker->wire_lock);
    tl_stream_state *state = &broker->streams[stream];
    bool is_absent = status == NATS_NOT_FOUND && code != JSStreamNotFoundErr;
    if (status != NATS_OK && !is_absent && code != JSStreamWrongLastSequenceErr) {
        char cause[200];
        if (status == NATS_TIMEOUT || status == NATS_NO_RESPONDERS) {
            snprintf(cause, sizeof cause, "does not answer for the stream %s", state->name);
        } else {
            snprintf(cause, sizeof cause, "cannot use the stream %s: %s", state->name,
                     tl_nats_explain(status));
        }
        return note_failure(broker, stream, cause, error);
    }
    uv_mutex_lock(&broker->lock);
    state->last_failure = 0;
    uv_mutex_unlock(&broker->lock);
    if (is_absent) {
        return TL_FAIL(error, TL_NOT_FOUND, "a message is missing from the stream %s", state->name);
    }
    return status == NATS_OK ? TL_OK : TL_STALE;
}

tl_status tl_broker_check(tl_broker *broker, tl_stream stream, tl_error *error) {
    const tl_stream_state *state = &broker->streams[stream];
    tl_status status = TL_OK;
    uv_mutex_lock(&broker->lock);
    if (!atomic_load(&broker->connected)) {
        status = explain(broker, "is unreachable", error);
    } else if (is_troubled(state, uv_hrtime())) {
        status = TL_FAIL(error, TL_SYSTEM, "%s", state->failure.message);
    }
    uv_mutex_unlock(&broker->lock);
    return status;
}

uint64_t tl_broker_outage(tl_broker *broker, tl_stream stream) {
    const tl_stream_state *state = &broker->streams[stream];
    uv_mutex_lock(&broker->lock);
    uint64_t now = uv_hrtime();
    uint64_t outage = is_troubled(state, now) ? now - state->first_failure : 0;
    uv_mutex_unlock(&broker->lock);
    return outage;
}
