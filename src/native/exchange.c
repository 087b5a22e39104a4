// The host is looked up, and its addresses are tried in turn until one takes the request.
#include "native/exchange.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "native/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_REQUEST = 2048,
    READ_SIZE = 8192,
    STATUS_AT = sizeof "HTTP/1.1",

    // In seconds.
    PATIENCE = 10,
    PATIENCE_WITH_ONE_ADDRESS = 2, // if there are more to try
    LONGEST_RETRY_AFTER = 120,
};

struct tl_exchange {
    tl_address address;
    double started;
    tl_lookup *lookup;
    uint32_t tried; // addresses
    tl_port port;
    double dialled;
    char request[MAX_REQUEST];
    size_t request_size;
    size_t sent;
    TL_ARRAY(char) answer; // with a zero after it
    size_t most;
    const char *what;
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

tl_status tl_exchange_body(const char *text, const char *request, const char **body,
                           double *retry_after, tl_error *error) {
    const char *gap = strstr(text, "\r\n\r\n");
    if (gap == NULL || !tl_starts_with(text, "http/1.")) {
        return TL_FAIL(error, TL_MALFORMED, "the server did not answer %s in plain HTTP", request);
    }
    *body = gap + 4;
    long status = strtol(text + STATUS_AT, NULL, 10);
    if (status == 200) {
        return TL_OK;
    }
    bool plain = tl_starts_with(find_header(text, gap, "content-type:"), "text/plain");
    int reason_size = plain ? (int)strcspn(*body, "\r\n") : 0;
    bool final = status >= 400 && status < 500 && status != 408 && status != 429;
    long wait = strtol(find_header(text, gap, "retry-after:"), NULL, 10);
    *retry_after = (double)TL_MAX(0, TL_MIN(wait, LONGEST_RETRY_AFTER));
    return TL_FAIL(error, final ? TL_REFUSED : TL_FULL, "%s was refused with HTTP status %ld%s%.*s",
                   request, status, reason_size > 0 ? ": " : "", reason_size, *body);
}

// ---- The exchange

// Sends what it can of the request. It fails once no address is left to try.
static tl_status ask(tl_exchange *self, const tl_endpoints *places, double now, tl_error *error) {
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
static bool listen_to(tl_exchange *self, tl_error *error) {
    int size = 1;
    while (size > 0 && self->answer.count < self->most) {
        size_t room = TL_MIN(self->most - self->answer.count, (size_t)READ_SIZE);
        if (!TL_RESERVE(NULL, &self->answer, self->answer.count + room + 1)) {
            (void)TL_OUT_OF_MEMORY(error);
            return true;
        }
        size = tl_port_receive(&self->port, self->answer.items + self->answer.count, room);
        self->answer.count += (size_t)TL_MAX(size, 0);
        self->answer.items[self->answer.count] = '\0';
    }
    return size != 0;
}

bool tl_exchange_update(tl_exchange *exchange, double now, tl_exchange_answer *answer) {
    const tl_endpoints *places = tl_lookup_result(exchange->lookup);
    bool late = now - exchange->started > PATIENCE;
    *answer = (tl_exchange_answer){0};
    if (places == NULL ? late : places->count == 0) {
        tl_error_set(&answer->failure, TL_NOT_FOUND, "cannot find the host '%s'",
                     exchange->address.host);
        return true;
    }
    if (places == NULL) {
        return false;
    }
    tl_error why;
    if (exchange->sent < exchange->request_size && ask(exchange, places, now, &why) != TL_OK) {
        answer->failure = why;
        return true;
    }
    if (exchange->sent == exchange->request_size && listen_to(exchange, &answer->failure)) {
        answer->text = exchange->answer.items;
        answer->size = exchange->answer.count;
        answer->from = places->items[exchange->tried - 1];
        return true;
    }
    if (late) {
        tl_error_set(&answer->failure, TL_SYSTEM, "%s sent no %s in %d s",
                     tl_address_format(&exchange->address).text, exchange->what, PATIENCE);
    }
    return late;
}

static tl_status write_request(tl_exchange *self, const tl_exchange_request *request,
                               tl_error *error) {
    const tl_url *url = request->url;
    const char *body = request->body != NULL ? request->body : "";
    int size = snprintf(self->request, sizeof self->request,
                        "%s %.*s%s HTTP/1.0\r\nHost: %s\r\nContent-Length: %zu\r\n\r\n%s",
                        request->body != NULL ? "POST" : "GET",
                        (int)(strlen(url->path) - strlen(TL_WEBSOCKET_PATH)), url->path,
                        request->path, tl_address_format(&url->address).text, strlen(body), body);
    self->request_size = (size_t)size;
    return size < MAX_REQUEST ? TL_OK : TL_FAIL(error, TL_RANGE, "the request is too long");
}

tl_exchange *tl_exchange_start(const tl_exchange_request *request, double now, tl_error *error) {
    tl_exchange *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->address = request->url->address;
    self->started = now;
    self->most = request->most;
    self->what = request->what;
    if (write_request(self, request, error) == TL_OK) {
        self->lookup = tl_lookup_start(request->host, self->address.port, error);
    }
    if (self->lookup == NULL) {
        tl_exchange_destroy(self);
        return NULL;
    }
    return self;
}

void tl_exchange_destroy(tl_exchange *exchange) {
    if (exchange != NULL) {
        tl_lookup_release(exchange->lookup);
        tl_port_close(&exchange->port);
        tl_free(NULL, exchange->answer.items);
        tl_free(NULL, exchange);
    }
}
