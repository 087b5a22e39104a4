// The host is looked up, and its addresses are tried in turn until one takes the request.
#include "native/joining.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "native/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_REQUEST = 2048,
    MAX_ANSWER = 8192,
    STATUS_AT = sizeof "HTTP/1.1",

    // In seconds.
    PATIENCE = 10,
    PATIENCE_WITH_ONE_ADDRESS = 2, // if there are more to try
    LONGEST_RETRY_AFTER = 120,
};

struct tl_joining {
    tl_address address;
    double started;
    tl_lookup *lookup;
    uint32_t tried; // addresses
    tl_port port;
    double dialled;
    char request[MAX_REQUEST];
    size_t request_size;
    size_t sent;
    char answer[MAX_ANSWER + 1]; // always ends in a zero
    size_t answer_size;
};

// ---- The answer

// Gives "" if there is no such header before `end`.
static const char *find_header(const char *text, const char *end, const char *name) {
    for (const char *line = strstr(text, "\r\n"); line < end; line = strstr(line + 2, "\r\n")) {
        if (tl_starts_with(line + 2, name)) {
            const char *value = line + 2 + strlen(name);
            return value + strspn(value, " \t");
        }
    }
    return "";
}

void tl_join_read_answer(const char *text, size_t size, tl_join_answer *answer) {
    *answer = (tl_join_answer){0};
    const char *gap = strstr(text, "\r\n\r\n");
    if (gap == NULL || !tl_starts_with(text, "http/1.")) {
        tl_error_set(&answer->failure, TL_MALFORMED,
                     "the server did not answer the join in plain HTTP");
        return;
    }
    const char *body = gap + 4;
    long status = strtol(text + STATUS_AT, NULL, 10);
    if (status != 200) {
        bool plain = tl_starts_with(find_header(text, gap, "content-type:"), "text/plain");
        int reason_size = plain ? (int)strcspn(body, "\r\n") : 0;
        bool final = status >= 400 && status < 500 && status != 408 && status != 429;
        long wait = strtol(find_header(text, gap, "retry-after:"), NULL, 10);
        answer->retry_after = (double)TL_MAX(0, TL_MIN(wait, LONGEST_RETRY_AFTER));
        tl_error_set(&answer->failure, final ? TL_REFUSED : TL_FULL,
                     "the join was refused with HTTP status %ld%s%.*s", status,
                     reason_size > 0 ? ": " : "", reason_size, body);
    } else if (size - (size_t)(body - text) != sizeof answer->token.bytes) {
        tl_error_set(&answer->failure, TL_MALFORMED, "the answer to the join is no token");
    } else {
        memcpy(answer->token.bytes, body, sizeof answer->token.bytes);
    }
}

// ---- The exchange

// Sends what it can of the request. It fails once no address is left to try.
static tl_status ask(tl_joining *self, const tl_endpoints *places, double now, tl_error *error) {
    for (;;) {
        if (!self->port.open) {
            self->dialled = now;
            self->sent = 0;
            (void)tl_port_open(&self->port, &places->items[self->tried++], true, error);
        }
        bool last = self->tried == places->count;
        tl_bytes rest = {(uint8_t *)self->request + self->sent, self->request_size - self->sent};
        int sent = self->port.open ? tl_port_send(&self->port, rest, error) : -1;
        if (sent > 0 || (sent == 0 && (last || now - self->dialled < PATIENCE_WITH_ONE_ADDRESS))) {
            self->sent += (size_t)sent;
            return TL_OK;
        }
        tl_port_close(&self->port);
        if (last) {
            tl_error_prefix(error, "cannot connect to %s", tl_address_format(&self->address).text);
            return TL_SYSTEM;
        }
    }
}

// True at the end of the answer. However that comes, the answer is judged by what there is of it.
static bool listen_to(tl_joining *self) {
    int size = 1;
    while (size > 0 && self->answer_size < MAX_ANSWER) {
        size = tl_port_receive(&self->port, self->answer + self->answer_size,
                               MAX_ANSWER - self->answer_size);
        self->answer_size += (size_t)TL_MAX(size, 0);
    }
    return size != 0;
}

bool tl_joining_update(tl_joining *joining, double now, tl_join_answer *answer) {
    const tl_endpoints *places = tl_lookup_result(joining->lookup);
    bool late = now - joining->started > PATIENCE;
    answer->retry_after = 0;
    if (places == NULL ? late : places->count == 0) {
        tl_error_set(&answer->failure, TL_NOT_FOUND, "cannot find the host '%s'",
                     joining->address.host);
        return true;
    }
    if (places == NULL) {
        return false;
    }
    if (joining->sent < joining->request_size &&
        ask(joining, places, now, &answer->failure) != TL_OK) {
        return true;
    }
    if (joining->sent == joining->request_size && listen_to(joining)) {
        tl_join_read_answer(joining->answer, joining->answer_size, answer);
        answer->from = places->items[joining->tried - 1];
        return true;
    }
    if (late) {
        tl_error_set(&answer->failure, TL_SYSTEM, "%s sent no token in %d s",
                     tl_address_format(&joining->address).text, PATIENCE);
    }
    return late;
}

// To HTTP/1.0, not even a proxy answers in chunks.
static tl_status write_request(tl_joining *self, const tl_join_request *request, tl_error *error) {
    const tl_url *url = request->url;
    int size = snprintf(self->request, sizeof self->request,
                        "POST %.*s" TL_JOIN_PATH " HTTP/1.0\r\nHost: %s\r\nContent-Length: %zu\r\n"
                        "\r\n%s\n%s",
                        (int)(strlen(url->path) - strlen(TL_WEBSOCKET_PATH)), url->path,
                        tl_address_format(&url->address).text,
                        strlen(request->credential) + 1 + strlen(request->name),
                        request->credential, request->name);
    self->request_size = (size_t)size;
    return size < MAX_REQUEST ? TL_OK : TL_FAIL(error, TL_RANGE, "the join is too long");
}

tl_joining *tl_joining_start(const tl_join_request *request, double now, tl_error *error) {
    tl_joining *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->address = request->url->address;
    self->started = now;
    if (write_request(self, request, error) == TL_OK) {
        self->lookup = tl_lookup_start(request->host, self->address.port, error);
    }
    if (self->lookup == NULL) {
        tl_joining_destroy(self);
        return NULL;
    }
    return self;
}

void tl_joining_destroy(tl_joining *joining) {
    if (joining != NULL) {
        tl_lookup_release(joining->lookup);
        tl_port_close(&joining->port);
        tl_free(NULL, joining);
    }
}
