// Writing and reading the streams' messages.
#include "base/memory.h"
#include "cluster/broker_parts.h"
#include "host/schedule.h"

#include <inttypes.h>
#include <jansson.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

typedef struct subject {
    char text[TL_MAX_SUBJECT];
} subject;

static subject subject_of(const tl_broker *self, tl_stream stream, const char *key) {
    subject made;
    snprintf(made.text, sizeof made.text, "%s%s", self->streams[stream].prefix, key);
    return made;
}

// ---- Reading

static tl_status take(tl_broker *self, tl_stream stream, natsMsg *found, tl_stored *message) {
    *message = (tl_stored){
        .sequence = natsMsg_GetSequence(found),
        .key = natsMsg_GetSubject(found) + strlen(self->streams[stream].prefix),
        .body = {(const uint8_t *)natsMsg_GetData(found), (size_t)natsMsg_GetDataLength(found)},
        .own = found,
    };
    return TL_OK;
}

void tl_stored_free(tl_stored *message) {
    natsMsg_Destroy(message->own);
    *message = (tl_stored){0};
}

tl_status tl_broker_get_last(tl_broker *broker, tl_stream stream, const char *pattern,
                             tl_stored *message, tl_error *error) {
    TL_TRY(tl_broker_begin(broker, stream, error));
    natsMsg *found = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetLastMsg(&found, broker->wire.jet, broker->streams[stream].name,
                                      subject_of(broker, stream, pattern).text, NULL, &code);
    TL_TRY(tl_broker_end(broker, stream, status, code, error));
    return take(broker, stream, found, message);
}

tl_status tl_broker_get(tl_broker *broker, tl_stream stream, uint64_t sequence, tl_stored *message,
                        tl_error *error) {
    TL_TRY(tl_broker_begin(broker, stream, error));
    natsMsg *found = NULL;
    jsErrCode code = 0;
    natsStatus status =
        js_GetMsg(&found, broker->wire.jet, broker->streams[stream].name, sequence, NULL, &code);
    TL_TRY(tl_broker_end(broker, stream, status, code, error));
    return take(broker, stream, found, message);
}

static natsStatus decode(const char *name, const char *base64, natsMsg **found) {
    size_t room = strlen(base64);
    size_t size = 0;
    uint8_t *body = tl_allocate(NULL, room + 1, 1);
    natsStatus status = body == NULL ? NATS_NO_MEMORY
                        : sodium_base642bin(body, room, base64, room, NULL, &size, NULL,
                                            sodium_base64_VARIANT_ORIGINAL) != 0
                            ? NATS_PROTOCOL_ERROR
                            : natsMsg_Create(found, name, NULL, (const char *)body, (int)size);
    tl_free(NULL, body);
    return status;
}

static natsStatus read_reply(const char *prefix, natsMsg *reply, natsMsg **found,
                             json_int_t *sequence, jsErrCode *code) {
    json_t *root =
        json_loadb(natsMsg_GetData(reply), (size_t)natsMsg_GetDataLength(reply), 0, NULL);
    const char *name = NULL;
    const char *base64 = "";
    int refusal = 0;
    natsStatus status = NATS_PROTOCOL_ERROR;
    if (json_unpack(root, "{s{si}}", "error", "err_code", &refusal) == 0) {
        *code = (jsErrCode)refusal;
        status = *code == JSNoMessageFoundErr ? NATS_NOT_FOUND : NATS_NO_RESPONDERS;
    } else if (json_unpack(root, "{s{ss sI s?s}}", "message", "subject", &name, "seq", sequence,
                           "data", &base64) == 0 &&
               strncmp(name, prefix, strlen(prefix)) == 0) {
        status = decode(name, base64, found);
    }
    json_decref(root);
    return status;
}

// libnats can put this question only to any replica. No subject needs escaping.
tl_status tl_broker_get_next(tl_broker *broker, tl_stream stream, const char *pattern,
                             uint64_t after, tl_stored *message, tl_error *error) {
    const tl_stream_state *state = &broker->streams[stream];
    subject api;
    char question[TL_MAX_SUBJECT + 64];
    snprintf(api.text, sizeof api.text, "$JS.API.STREAM.MSG.GET.%s", state->name);
    snprintf(question, sizeof question, "{\"seq\":%" PRIu64 ",\"next_by_subj\":\"%s\"}", after + 1,
             subject_of(broker, stream, pattern).text);
    TL_TRY(tl_broker_begin(broker, stream, error));
    natsMsg *reply = NULL;
    natsMsg *found = NULL;
    json_int_t sequence = 0;
    jsErrCode code = 0;
    natsStatus status = natsConnection_RequestString(&reply, broker->wire.connection, api.text,
                                                     question, TL_NATS_TIMEOUT);
    if (status == NATS_OK) {
        status = read_reply(state->prefix, reply, &found, &sequence, &code);
    }
    natsMsg_Destroy(reply);
    TL_TRY(tl_broker_end(broker, stream, status, code, error));
    TL_TRY(take(broker, stream, found, message));
    message->sequence = (uint64_t)sequence;
    return TL_OK;
}

// ---- Hearsay. It says nothing of whether a stream has a leader, and so begins and ends no
// trouble.

static natsStatus ask_a_replica(tl_broker *self, tl_stream stream, jsDirectGetMsgOptions *wanted,
                                natsMsg **found) {
    if (tl_broker_begin(self, stream, NULL) != TL_OK) {
        return NATS_CONNECTION_DISCONNECTED;
    }
    natsStatus status =
        js_DirectGetMsg(found, self->wire.jet, self->streams[stream].name, NULL, wanted);
    uv_rwlock_rdunlock(&self->wire_lock);
    return status;
}

// A silent replica would hold up its share of all reads, so after one timeout none is asked for a
// while.
bool tl_broker_glance(tl_broker *broker, tl_stream stream, uint64_t sequence, tl_stored *message) {
    if (uv_hrtime() < atomic_load(&broker->shun_replicas_until)) {
        return false;
    }
    natsMsg *found = NULL;
    natsStatus status =
        ask_a_replica(broker, stream, &(jsDirectGetMsgOptions){.Sequence = sequence}, &found);
    if (status == NATS_TIMEOUT) {
        atomic_store(&broker->shun_replicas_until, uv_hrtime() + 60 * TL_SECOND);
    }
    return status == NATS_OK && take(broker, stream, found, message) == TL_OK;
}

bool tl_broker_may_have_next(tl_broker *broker, tl_stream stream, const char *pattern,
                             uint64_t after) {
    subject filter = subject_of(broker, stream, pattern);
    jsDirectGetMsgOptions wanted = {.Sequence = after + 1, .NextBySubject = filter.text};
    natsMsg *found = NULL;
    natsStatus status = ask_a_replica(broker, stream, &wanted, &found);
    natsMsg_Destroy(found);
    return status == NATS_OK;
}

// ---- Writing

static tl_status publish(tl_broker *self, tl_stream stream, const char *key, tl_bytes body,
                         jsPubOptions *options, uint64_t *sequence, tl_error *error) {
    TL_TRY(tl_broker_begin(self, stream, error));
    jsPubAck *ack = NULL;
    jsErrCode code = 0;
    natsStatus answer = js_Publish(&ack, self->wire.jet, subject_of(self, stream, key).text,
                                   body.data, (int)body.size, options, &code);
    tl_status status = tl_broker_end(self, stream, answer, code, error);
    if (status == TL_OK && ack->Duplicate) {
        status = TL_STALE;
    } else if (status == TL_OK) {
        *sequence = ack->Sequence;
    }
    jsPubAck_Destroy(ack);
    return status;
}

tl_status tl_broker_put(tl_broker *broker, tl_stream stream, const char *key, tl_bytes body,
                        uint64_t *sequence, tl_error *error) {
    return publish(broker, stream, key, body, NULL, sequence, error);
}

// What came first may be an earlier attempt, whose acknowledgement was lost.
static tl_status judge_conflict(tl_broker *self, tl_stream stream, const char *key, tl_bytes body,
                                uint64_t *sequence, tl_error *error) {
    tl_stored last = {0};
    tl_status status = tl_broker_get_last(self, stream, key, &last, error);
    if (status == TL_OK && last.sequence <= *sequence) {
        status = TL_FAIL(error, TL_SYSTEM, "the stream %s has yet to catch up",
                         self->streams[stream].name);
    } else if (status == TL_OK && last.body.size == body.size &&
               memcmp(last.body.data, body.data, body.size) == 0) {
        *sequence = last.sequence;
    } else if (status != TL_SYSTEM) {
        status = TL_FAIL(error, TL_STALE, "another server has written to %s", key);
    }
    tl_stored_free(&last);
    return status;
}

// A replicated stream of NATS 2.9 compares an expected sequence, other than zero, only before it
// proposes the message, so two writers who race can both pass. It looks for repeated ids after it
// has put them in order. So the id is the sequence that is expected, which leaves one winner.
tl_status tl_broker_swap(tl_broker *broker, tl_stream stream, const char *key, tl_bytes body,
                         uint64_t *sequence, tl_error *error) {
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, *sequence);
    jsPubOptions options = {
        .MsgId = *sequence != 0 ? id : NULL,
        .ExpectLastSubjectSeq = *sequence,
        .ExpectNoMessage = *sequence == 0,
    };
    tl_status status = publish(broker, stream, key, body, &options, sequence, error);
    return status == TL_STALE ? judge_conflict(broker, stream, key, body, sequence, error) : status;
}

void tl_broker_post(tl_broker *broker, tl_stream stream, const char *key, tl_bytes body) {
    if (tl_broker_begin(broker, stream, NULL) == TL_OK) {
        (void)natsConnection_Publish(broker->wire.connection, subject_of(broker, stream, key).text,
                                     body.data, (int)body.size);
        uv_rwlock_rdunlock(&broker->wire_lock);
    }
}

// ---- Deleting. Nothing here may purge: when a server of NATS 2.9.10 starts again, it replays the
// purge of one subject as that of the whole stream.

tl_status tl_broker_delete(tl_broker *broker, tl_stream stream, uint64_t sequence,
                           tl_error *error) {
    TL_TRY(tl_broker_begin(broker, stream, error));
    jsErrCode code = 0;
    natsStatus status =
        js_DeleteMsg(broker->wire.jet, broker->streams[stream].name, sequence, NULL, &code);
    bool has_gone = code == JSSequenceNotFoundErr ||
                    (code == JSStreamMsgDeleteFailed &&
                     strstr(tl_nats_explain(status), "no message found") != NULL);
    return tl_broker_end(broker, stream, has_gone ? NATS_OK : status, code, error);
}

// A message that rolls its subject up is left as the only one.
tl_status tl_broker_delete_key(tl_broker *broker, tl_stream stream, const char *key,
                               tl_error *error) {
    TL_TRY(tl_broker_begin(broker, stream, error));
    natsMsg *last = NULL;
    jsPubAck *ack = NULL;
    jsErrCode code = 0;
    natsStatus status = natsMsg_Create(&last, subject_of(broker, stream, key).text, NULL, "-", 1);
    status = status == NATS_OK ? natsMsgHeader_Set(last, JSMsgRollup, JSMsgRollupSubject) : status;
    status = status == NATS_OK ? js_PublishMsg(&ack, broker->wire.jet, last, NULL, &code) : status;
    uint64_t sequence = ack != NULL ? ack->Sequence : 0;
    jsPubAck_Destroy(ack);
    natsMsg_Destroy(last);
    TL_TRY(tl_broker_end(broker, stream, status, code, error));
    return tl_broker_delete(broker, stream, sequence, error);
}
