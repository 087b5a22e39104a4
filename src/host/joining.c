#include "host/joining.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_REQUEST = 2048,
    MAX_ANSWER = 8192,
    STATUS_AT = sizeof "HTTP/1.1",
};

struct tl_joining {
    void (*done)(void *context, const tl_token *token, const char *reason);
    void *context;
    uv_tcp_t tcp;
    uv_connect_t connect;
    uv_write_t write;
    char request[MAX_REQUEST];
    char answer[MAX_ANSWER + 1]; // always ends in a zero
    size_t answer_size;
};

static void on_closed(uv_handle_t *handle) {
    tl_free(NULL, handle->data);
}

void tl_joining_cancel(tl_joining *joining) {
    uv_close((uv_handle_t *)&joining->tcp, on_closed);
}

static void finish(tl_joining *self, const tl_token *token, const char *reason) {
    if (!uv_is_closing((uv_handle_t *)&self->tcp)) {
        tl_joining_cancel(self);
        self->done(self->context, token, reason);
    }
}

static tl_status read_answer(const tl_joining *self, tl_token *token, tl_error *error) {
    const char *answer = self->answer;
    const char *gap = strstr(answer, "\r\n\r\n");
    if (gap == NULL || strncmp(answer, "HTTP/1.", STATUS_AT - 2) != 0) {
        return TL_FAIL(error, TL_MALFORMED, "the server did not answer the join");
    }
    const char *body = gap + 4;
    long status = strtol(answer + STATUS_AT, NULL, 10);
    if (status != 200) {
        const char *type = strcasestr(answer, "\r\nContent-Type: text/plain");
        int size = type != NULL && type < gap ? (int)strcspn(body, "\r\n") : 0;
        return TL_FAIL(error, TL_REFUSED, "the join was refused with HTTP status %ld%s%.*s", status,
                       size > 0 ? ": " : "", size, body);
    }
    if (self->answer_size - (size_t)(body - answer) != sizeof token->bytes) {
        return TL_FAIL(error, TL_MALFORMED, "the answer to the join is no token");
    }
    memcpy(token->bytes, body, sizeof token->bytes);
    return TL_OK;
}

static void on_room_wanted(uv_handle_t *handle, size_t suggested, uv_buf_t *room) {
    (void)suggested;
    tl_joining *self = handle->data;
    *room =
        uv_buf_init(self->answer + self->answer_size, (unsigned)(MAX_ANSWER - self->answer_size));
}

// However the answer ends, it is judged by what came of it.
static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room) {
    (void)room;
    tl_joining *self = stream->data;
    if (size >= 0) {
        self->answer_size += (size_t)size;
        return;
    }
    tl_token token;
    tl_error error;
    if (read_answer(self, &token, &error) == TL_OK) {
        finish(self, &token, NULL);
    } else {
        finish(self, NULL, error.message);
    }
}

static void on_connected(uv_connect_t *connect, int status) {
    tl_joining *self = connect->handle->data;
    uv_buf_t request = uv_buf_init(self->request, (unsigned)strlen(self->request));
    if (status == 0) {
        status = uv_write(&self->write, connect->handle, &request, 1, NULL);
    }
    if (status == 0) {
        status = uv_read_start(connect->handle, on_room_wanted, on_read);
    }
    if (status != 0) {
        finish(self, NULL, uv_strerror(status));
    }
}

// To HTTP/1.0, not even a proxy answers in chunks.
static tl_status write_request(tl_joining *self, const tl_joining_options *options,
                               tl_error *error) {
    uint8_t random[16];
    char made_up[2 * sizeof random + 1];
    TL_TRY(tl_netcode_start(error));
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(made_up, sizeof made_up, random, sizeof random);

    const char *credential = options->credential != NULL ? options->credential : made_up;
    const tl_url *url = options->url;
    int size = snprintf(self->request, sizeof self->request,
                        "POST %.*s" TL_JOIN_PATH " HTTP/1.0\r\nHost: %s\r\nContent-Length: %zu\r\n"
                        "\r\n%s\n%s",
                        (int)(strlen(url->path) - strlen(TL_WEBSOCKET_PATH)), url->path,
                        tl_address_format(&url->address).text,
                        strlen(credential) + 1 + strlen(options->name), credential, options->name);
    return size < MAX_REQUEST ? TL_OK : TL_FAIL(error, TL_RANGE, "the join is too long");
}

static int start_connecting(tl_joining *self, const tl_address *address) {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    } target;
    int status = strchr(address->host, ':') != NULL
                     ? uv_ip6_addr(address->host, address->port, &target.ipv6)
                     : uv_ip4_addr(address->host, address->port, &target.ipv4);
    return status != 0 ? status
                       : uv_tcp_connect(&self->connect, &self->tcp, &target.any, on_connected);
}

tl_joining *tl_joining_start(uv_loop_t *loop, const tl_joining_options *options, tl_error *error) {
    tl_joining *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->done = options->done;
    self->context = options->context;
    uv_tcp_init(loop, &self->tcp);
    self->tcp.data = self;
    if (write_request(self, options, error) != TL_OK) {
        tl_joining_cancel(self);
        return NULL;
    }
    int status = start_connecting(self, options->address);
    if (status != 0) {
        tl_error_set(error, TL_SYSTEM, "no connection could be opened: %s", uv_strerror(status));
        tl_joining_cancel(self);
        return NULL;
    }
    return self;
}
