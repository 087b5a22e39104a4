#include "native/joining.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_BODY = 1024,
    MAX_ANSWER = 8192,
};

void tl_join_read_answer(const char *text, size_t size, tl_join_answer *answer) {
    *answer = (tl_join_answer){0};
    const char *body = NULL;
    if (tl_exchange_body(text, "the join", &body, &answer->retry_after, &answer->failure) !=
        TL_OK) {
        return;
    }
    if (size - (size_t)(body - text) != sizeof answer->token.bytes) {
        tl_error_set(&answer->failure, TL_MALFORMED, "the answer to the join is no token");
    } else {
        memcpy(answer->token.bytes, body, sizeof answer->token.bytes);
    }
}

bool tl_joining_update(tl_joining *joining, double now, tl_join_answer *answer) {
    tl_exchange_answer got;
    if (!tl_exchange_update(joining, now, &got)) {
        return false;
    }
    *answer = (tl_join_answer){.failure = got.failure};
    if (got.failure.status == TL_OK) {
        tl_join_read_answer(got.text, got.size, answer);
        answer->from = got.from;
    }
    return true;
}

tl_joining *tl_joining_start(const tl_join_request *request, double now, tl_error *error) {
    char body[MAX_BODY];
    if (snprintf(body, sizeof body, "%s\n%s", request->credential, request->name) >= MAX_BODY) {
        tl_error_set(error, TL_RANGE, "the join is too long");
        return NULL;
    }
    tl_exchange_request post = {request->url, request->host, TL_JOIN_PATH,
                                body,         "token",       MAX_ANSWER};
    return tl_exchange_start(&post, now, error);
}

void tl_joining_destroy(tl_joining *joining) {
    tl_exchange_destroy(joining);
}
