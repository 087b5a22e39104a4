// From the client's callbacks, which go by numbers, to the one listener, which goes by names.
#include "native/native.h"

#include "base/numbers.h"

static void tell(const tl_native *self, tl_notice notice, uint64_t subject, const char *text,
                 tl_value value) {
    if (self->listener != NULL) {
        self->listener(self->context, notice, subject, text, &value);
    }
}

// The listener may change the state again, by giving a token.
void tl_native_tell_state(tl_native *native) {
    while (native->told != native->state) {
        tl_error reason = native->reason;
        native->told = native->state;
        tell(native, TL_NOTICE_STATE, native->state, reason.message, tl_none());
    }
}

static void on_ready(void *context) {
    tl_native *self = context;
    const char *scene = tl_client_scene(self->client);
    if (strcmp(scene, self->scene) != 0) {
        memcpy(self->scene, scene, strlen(scene) + 1);
        tell(self, TL_NOTICE_SCENE, 0, scene, tl_text(tl_client_scene_type(self->client)));
    }
    const char *game = tl_schema_settings(tl_client_schema(self->client))->name;
    tell(self, TL_NOTICE_READY, 0, game, tl_none());
}

static void on_enter(void *context, tl_entity entity) {
    tell(context, TL_NOTICE_ENTER, entity, tl_native_kind(context, entity), tl_none());
}

static void on_change(void *context, tl_entity entity, tl_change change) {
    const tl_native *self = context;
    TL_EACH_BIT (field, change.fields) {
        tell(self, TL_NOTICE_CHANGE, entity, tl_native_shape(self, entity)->fields[field].name,
             tl_client_get(self->client, entity, (int)field));
    }
}

static void on_leave(void *context, tl_entity entity) {
    tell(context, TL_NOTICE_LEAVE, entity, tl_native_kind(context, entity), tl_none());
}

static void on_event(void *context, int event, const tl_value *args) {
    const tl_native *self = context;
    const tl_shape *shape = tl_schema_shape(tl_client_schema(self->client), TL_EVENT, event);
    tl_value pairs[2 * TL_MAX_FIELDS];
    for (int i = 0; i < shape->field_count; i++) {
        pairs[2 * i] = tl_text(shape->fields[i].name);
        pairs[2 * i + 1] = args[i];
    }
    tell(self, TL_NOTICE_EVENT, 0, shape->name, tl_map(pairs, (uint32_t)shape->field_count));
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    if (refusal != NULL) {
        tell(context, TL_NOTICE_REFUSAL, sequence, refusal, tl_none());
    } else {
        tell(context, TL_NOTICE_ANSWER, sequence, "", result);
    }
}

static void on_match(void *context, tl_entity guess, tl_entity entity) {
    tell(context, TL_NOTICE_MATCH, entity, tl_native_kind(context, entity), tl_reference(guess));
}

static void on_verdict(void *context, const char *refusal) {
    tell(context, TL_NOTICE_VERDICT, refusal == NULL, refusal != NULL ? refusal : "", tl_none());
}

tl_client_callbacks tl_native_callbacks(tl_native *native) {
    return (tl_client_callbacks){
        .context = native,
        .ready = on_ready,
        .enter = on_enter,
        .change = on_change,
        .leave = on_leave,
        .event = on_event,
        .answer = on_answer,
        .match = on_match,
        .verdict = on_verdict,
    };
}
