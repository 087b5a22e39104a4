// One connection to the real sockets and site: requests, headers, paths, joins and WebSocket
// frames, in any pieces. libwebsockets parses beneath it, but is not instrumented.
//
// No file but a public one is served, no message is over its limit, the log stays printable, each
// WebSocket is closed once, and when the peer has gone no connection, file or memory is left.
#include "script.h"

#include "base/text.h"
#include "host/order.h"
#include "host/sockets.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECRET "what no request may see"

#define OPERATOR "the-token-of-the-operator"

enum {
    MAX_MESSAGE = 3000,
    MAX_TURNS = 1000, // of the loop, until a connection must be gone
};

enum {
    BYTES,
    FRAME, // its first byte,  its payload
    SWEEP, // seconds 1
    OPS,
};

static struct {
    char folder[32];
    char public_folder[48];
    uv_loop_t loop;
    tl_sockets *sockets;
    tl_gate gate;
    tl_guests guests;
    tl_log log;
    tl_site site;
    int peer;
    TL_ARRAY(uint8_t) said;
    int open;      // WebSockets
    bool upgraded; // and so it echoes, whatever it is told
    bool trusted;
} rig;

// ---- The server

static void on_opened(void *context, tl_socket *socket) {
    (void)context;
    (void)socket;
    assert_int_equal(++rig.open, 1);
    rig.upgraded = true;
}

// The first message stands for a token, and is taken if it begins as one does.
static void on_received(void *context, tl_socket *socket, tl_bytes message) {
    (void)context;
    assert_int_equal(rig.open, 1);
    assert_in_range(message.size, 0, rig.trusted ? MAX_MESSAGE : TL_TOKEN_SIZE);
    if (rig.trusted || (message.size > 0 && message.data[0] == 'N')) {
        rig.trusted = true;
        tl_socket_trust(socket);
        tl_socket_send(socket, message);
    } else {
        tl_socket_close(socket, TL_CLOSE_DROPPED, "that is no token");
    }
}

static void on_closed(void *context, tl_socket *socket, tl_closing closing) {
    (void)context;
    assert_int_equal(--rig.open, 0);
    tl_log_line(&rig.log, "%s left: %s", tl_socket_peer(socket), closing.reason);
}

static void on_ordered(void *context, tl_socket *socket, const tl_order *order) {
    (void)context;
    require(memmem(rig.said.items, rig.said.count, OPERATOR, strlen(OPERATOR)) != NULL,
            "an order came with no token");
    assert_int_not_equal(order->door, TL_DOOR_BACKEND);
    assert_in_range(order->body.size, 0, TL_MAX_ORDER_BODY);
    uint64_t id = 0;
    tl_error error;
    tl_response response = tl_order_whole(order, "id", true, &id, &error) == TL_OK
                               ? tl_response_say(&(tl_request){0}, 200, "", "done")
                               : tl_order_refusal(&error);
    tl_socket_answer(socket, (tl_bytes){(const uint8_t *)response.text, response.text_size});
}

static ssize_t check_log(void *cookie, const char *line, size_t size) {
    (void)cookie;
    char *printable = strndup(line, size - 1);
    assert_non_null(printable);
    tl_text_make_printable(printable);
    assert_true(strlen(printable) == size - 1 && memcmp(line, printable, size - 1) == 0);
    free(printable);
    return (ssize_t)size;
}

static void write_file(int folder, const char *name, const char *text) {
    int file = openat(folder, name, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *walk) {
    (void)facts;
    (void)type;
    (void)walk;
    return remove(path);
}

static void remove_files(void) {
    nftw(rig.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_files(void) {
    strcpy(rig.folder, "/tmp/tellus-fuzz-XXXXXX");
    assert_true(mkdtemp(rig.folder) != NULL && atexit(remove_files) == 0);
    snprintf(rig.public_folder, sizeof rig.public_folder, "%s/public", rig.folder);
    int folder = open(rig.folder, O_RDONLY);
    assert_true(mkdirat(folder, "public", 0700) == 0 && mkdirat(folder, "public/a", 0700) == 0);
    write_file(folder, "key", SECRET);
    write_file(folder, "public2", SECRET);
    write_file(folder, "public/.env", SECRET);
    write_file(folder, "public/index.html", "<p>");
    write_file(folder, "public/a/b.js", "b");
    assert_true(symlinkat("..", folder, "public/up") == 0 &&
                symlinkat("../.env", folder, "public/a/env") == 0);
    close(folder);
}

static void start_server(void) {
    assert_true(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    make_files();
    rig.gate = (tl_gate){.issuer = 1, .now = 1000};
    rig.guests = (tl_guests){.gate = &rig.gate, .max_joins = 1, .max_joins_per_address = 1};
    rig.log = (tl_log){fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_log}),
                       .unrationed = true};
    rig.site = (tl_site){rig.public_folder,
                         rig.public_folder,
                         .log = &rig.log,
                         .guests = &rig.guests,
                         .origins = "https://example.com,http://localhost:5173",
                         .doors.operator_token = OPERATOR};
    tl_sockets_options options = {
        &rig.site,
        MAX_MESSAGE,
        NULL,
        on_opened,
        on_received,
        on_closed,
        on_ordered,
        .max_half_open = 1,
        .proxies = {{tl_endpoint_from_ipv4((uint8_t[]){192, 0, 2, 1}, 0)}, 1}};
    assert_int_equal(uv_loop_init(&rig.loop), 0);
    rig.sockets = tl_sockets_create(&rig.loop, &options, NULL);
    assert_non_null(rig.sockets);
    uv_run(&rig.loop, UV_RUN_NOWAIT);
}

// ---- The peer

static void run_and_listen(void) {
    static char heard[1 << 16];
    for (int quiet = 0; quiet < 2; quiet++) {
        uv_run(&rig.loop, UV_RUN_NOWAIT);
        ssize_t size = read(rig.peer, heard, sizeof heard);
        if (size > 0) {
            require(rig.upgraded || memmem(heard, (size_t)size, SECRET, strlen(SECRET)) == NULL,
                    "a private file was served");
            quiet = 0;
        }
    }
}

// The server may have hung up, or stopped reading.
static void say(tl_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        assert_true(TL_PUSH(NULL, &rig.said, bytes.data[i]));
    }
    (void)send(rig.peer, bytes.data, bytes.size, MSG_NOSIGNAL);
}

// The mask is all zero.
static void say_frame(tl_bytes bytes) {
    uint8_t first = (uint8_t)take_number(&bytes, 1);
    bool brief = bytes.size < 126;
    uint8_t head[8] = {first, (uint8_t)(0x80 | (brief ? bytes.size : 126)),
                       (uint8_t)(brief ? 0 : bytes.size >> 8), (uint8_t)(brief ? 0 : bytes.size)};
    say((tl_bytes){head, brief ? 6 : 8});
    say(bytes);
}

// The lowest descriptors that are free, as a sum that any leak would raise.
static int probe_descriptors(void) {
    int probes[4];
    int sum = 0;
    for (size_t i = 0; i < TL_COUNT_OF(probes); i++) {
        sum += probes[i] = dup(STDERR_FILENO);
    }
    for (size_t i = 0; i < TL_COUNT_OF(probes); i++) {
        close(probes[i]);
    }
    return sum;
}

void fuzz_run(tl_bytes input) {
    if (rig.sockets == NULL) {
        start_server();
    }
    int descriptors = probe_descriptors();
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    assert_ok(tl_sockets_adopt(rig.sockets, ends[0], &(tl_address){"192.0.2.1", 1}, &error));
    rig.peer = ends[1];
    rig.upgraded = false;
    rig.trusted = false;
    rig.said.count = 0;
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        if (next.op == BYTES) {
            say(next.bytes);
        } else if (next.op == FRAME) {
            say_frame(next.bytes);
        } else {
            for (uint64_t seconds = take_number(&next.bytes, 1); seconds > 0; seconds--) {
                tl_sockets_sweep(rig.sockets);
            }
        }
        run_and_listen();
    }
    close(rig.peer);
    for (int turn = 0; tl_sockets_count(rig.sockets) > 0 || probe_descriptors() != descriptors;
         turn++) {
        require(turn < MAX_TURNS, "a connection or a file outlasts the peer");
        uv_run(&rig.loop, UV_RUN_NOWAIT);
    }
    assert_int_equal(rig.open, 0);
    tl_guests_free(&rig.guests);
}

#define HEADERS " HTTP/1.1\r\nHost: test\r\n"
#define BEARING "Authorization: Bearer " OPERATOR "\r\n"
#define CREDENTIAL "0123456789abcdef0123456789abcdef"

static void add_upgrade(script *seed) {
    script_add_text(seed, BYTES,
                    "GET /ws" HEADERS "Connection: Upgrade\r\nUpgrade: websocket\r\n"
                    "Origin: http://test\r\nSec-WebSocket-Version: 13\r\n"
                    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
}

void fuzz_make_seeds(void) {
    static const char *const requests[][2] = {
        {"GET /" HEADERS, "If-None-Match: \"3-1-1\"\r\n\r\n"},
        {"HEAD /a/b.js?c=d" HEADERS "\r\n", ""},
        {"GET /tellus/a/%2e%2e/../key" HEADERS "\r\n", ""},
        {"GET /up/key" HEADERS "\r\n", "GET /.env" HEADERS "\r\n"},
        {"GET /a/env" HEADERS "\r\n", ""},
        {"GET /healthz" HEADERS, "X-Forwarded-For: 198.51.100.7, 2001:db8::1\r\n\r\n"},
        {"GET /ws" HEADERS "Origin: https://example.org\r\n\r\n", ""},
        {"GET /tellus/operator/entity?a=%26&&id=12" HEADERS, BEARING "\r\n"},
        {"POST /tellus/operator/kick" HEADERS BEARING "Content-Length: 5\r\n\r\nab", "cdef"},
        {"POST /tellus/backend/pay" HEADERS BEARING "Content-Length: 2\r\n\r\n", "{}"},
        {"GET /metrics" HEADERS "Authorization: Bearer the-token\r\n\r\n", ""},
        {"GET /tellus/dashboard/" HEADERS "\r\n", ""},
        {"OPTIONS /join" HEADERS "Origin: https://example.com\r\n\r\n", ""},
        {"POST /join" HEADERS "Content-Length: 36\r\n\r\n", CREDENTIAL "\nAda"},
        {"POST /join HTTP/1.0\r\nContent-Length: 32\r\nOrigin: http://localhost:5173\r\n\r\n0123",
         CREDENTIAL},
        {"POST /join" HEADERS "Content-Length: 1025\r\n\r\n", CREDENTIAL},
        {"POST /join" HEADERS "Transfer-Encoding: chunked\r\n\r\n", "1\r\na\r\n0\r\n\r\n"},
    };
    script seed = {0};
    for (size_t i = 0; i < TL_COUNT_OF(requests); i++) {
        script_add_text(&seed, BYTES, requests[i][0]);
        script_add_text(&seed, BYTES, requests[i][1]);
        fuzz_save_seed(&seed);
    }
    static const char *const frames[] = {"\x82NETCODE", "\x02one",  "\x89ping",
                                         "\x80two",     "\x8Apong", "\x88\x03\xE8gone"};
    add_upgrade(&seed);
    for (size_t i = 0; i < TL_COUNT_OF(frames); i++) {
        script_add_text(&seed, FRAME, frames[i]);
        script_add(&seed, SWEEP, &(uint8_t){21}, 1);
    }
    fuzz_save_seed(&seed);
    add_upgrade(&seed);
    script_add(&seed, FRAME, (uint8_t[1 + TL_TOKEN_SIZE]){0x82, 'N'}, 1 + TL_TOKEN_SIZE);
    script_add(&seed, BYTES, (uint8_t[16]){0x82, 0xFF, [9] = 2, 1, 2, 3, 4, 5, 6}, 16);
    fuzz_save_seed(&seed);
}
