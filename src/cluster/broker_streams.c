// Making the streams. One that is there already is left as it is, so an operator may tune it.
#include "cluster/broker_parts.h"
#include "host/schedule.h"

#include <stdio.h>

#define SHORT_LIFE ((int64_t)(10 * TL_SECOND)) // of a server's key, and of a parcel
#define DUPLICATE_WINDOW ((int64_t)(30 * TL_SECOND))

enum {
    MAKING_TIMEOUT = 5000, // milliseconds, in which its replicas must also choose a leader
};

// A bucket is a stream of this shape. libnats's own functions for buckets can neither tell a
// conflict from a failure, nor give a message an id.
static void shape_as_bucket(jsStreamConfig *config) {
    config->MaxMsgsPerSubject = 1;
    config->Discard = js_DiscardNew;
}

static natsStatus make(tl_broker *self, tl_stream stream, int64_t replicas, jsErrCode *code) {
    const tl_stream_state *state = &self->streams[stream];
    char subjects[TL_MAX_SUBJECT];
    char echoes[TL_MAX_SUBJECT];
    snprintf(subjects, sizeof subjects, "%s>", state->prefix);
    snprintf(echoes, sizeof echoes, "%s>", state->echo);
    jsRePublish echo = {.Source = subjects, .Destination = echoes};
    bool expires = stream == TL_SERVERS || stream == TL_PARCELS;

    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = state->name;
    config.Subjects = (const char *[]){subjects};
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Replicas = replicas;
    config.AllowDirect = true;
    config.AllowRollup = true;
    config.MaxAge = expires ? SHORT_LIFE : 0;
    config.Duplicates = expires ? SHORT_LIFE : DUPLICATE_WINDOW;
    config.RePublish = stream != TL_WORLDS ? &echo : NULL;
    config.Discard = stream == TL_WORLDS ? js_DiscardNew : js_DiscardOld;
    if (stream == TL_SERVERS || stream == TL_DIRECTORY) {
        shape_as_bucket(&config);
    }
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = MAKING_TIMEOUT;
    return js_AddStream(NULL, self->wire.jet, &config, &options, code);
}

static natsStatus find_or_make(tl_broker *self, tl_stream stream, bool may_make, jsErrCode *code) {
    jsStreamInfo *info = NULL;
    natsStatus status =
        js_GetStreamInfo(&info, self->wire.jet, self->streams[stream].name, NULL, code);
    jsStreamInfo_Destroy(info);
    if (*code != JSStreamNotFoundErr || !may_make) {
        return status;
    }
    int64_t replicas = (int64_t)self->options.replicas;
    status = make(self, stream, replicas != 0 ? replicas : 3, code);
    if (*code == JSStreamReplicasNotSupportedErr && replicas == 0) {
        status = make(self, stream, 1, code);
    }
    return status;
}

static tl_status furnish(tl_broker *self, tl_stream stream, bool may_make, tl_error *error) {
    TL_TRY(tl_broker_begin(self, stream, error));
    jsErrCode code = 0;
    natsStatus answer = find_or_make(self, stream, may_make, &code);
    tl_status status = tl_broker_end(self, stream, answer, code, error);
    if (code == JSStreamNotFoundErr) {
        return TL_FAIL(error, TL_NOT_FOUND, "NATS at %s has no cluster named %s", self->hosts,
                       self->options.name);
    }
    if (answer == NATS_NO_RESPONDERS) {
        return TL_FAIL(error, TL_SYSTEM, "NATS at %s has no JetStream running; is it enabled?",
                       self->hosts);
    }
    bool is_mistake = code == JSNotEnabledErr || code == JSNotEnabledForAccountErr ||
                      code == JSStreamReplicasNotSupportedErr;
    if (is_mistake && error != NULL) {
        error->status = TL_REFUSED;
    }
    return is_mistake ? TL_REFUSED : status;
}

tl_status tl_broker_furnish(tl_broker *broker, bool may_make, tl_error *error) {
    for (tl_stream stream = 0; stream < TL_STREAM_COUNT; stream++) {
        TL_TRY(furnish(broker, stream, may_make, error));
    }
    return TL_OK;
}
