// Timeouts and buffers, against one bare TCP peer on loopback. The tests call the sweep, and so
// own the clock.
#include "host/backlog.h"
#include "host/sockets.h"
#include "support/check.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_MESSAGE = 10000,
    MAX_TURNS = 100000, // of the loop, before a wait has failed
    PEER_BUFFER = 32 * 1024,
    SYSTEM_BUFFERS = 1024 * 1024, // more than both ends hold

    // First bytes of frames.
    BINARY = 0x82,
    BINARY_START = 0x02,
    MIDDLE = 0x00,
    LAST = 0x80,
    CLOSE = 0x88,
    PING = 0x89,
    PONG = 0x8A,
};

static struct {
    uv_loop_t loop;
    tl_sockets *sockets;
    tl_site site;
    tl_log log;
    char *logged;
    size_t logged_size;
    char folder[32];
    char big_file[48];
    int peer;
    bool distrustful;
    bool sips; // it stops reading after each message
    uint32_t sum;
    char order[TL_MAX_ORDER_PATH + 1];

    tl_socket *socket;
    int messages;
    uint8_t message[MAX_MESSAGE];
    size_t message_size;
    int endings;
    tl_close_code code;
    char reason[256];
} rig;

#define RUN_UNTIL(condition)                             \
    for (int turn = 0; !(condition); turn++) {           \
        require(turn < MAX_TURNS, "never: " #condition); \
        usleep(turn < 100 ? 0 : 100);                    \
        uv_run(&rig.loop, UV_RUN_NOWAIT);                \
    }

static void on_opened(void *context, tl_socket *socket) {
    (void)context;
    rig.socket = socket;
    if (!rig.distrustful) {
        tl_socket_trust(socket);
    }
}

static void on_received(void *context, tl_socket *socket, tl_bytes message) {
    (void)context;
    rig.sum = rig.sum * 31 + message.data[0];
    if (rig.sips) {
        tl_socket_set_reading(socket, false);
    }
    rig.messages++;
    rig.message_size = message.size;
    memcpy(rig.message, message.data, message.size);
}

static void on_closed(void *context, tl_socket *socket, tl_closing closing) {
    (void)context;
    (void)socket;
    rig.socket = NULL;
    rig.endings++;
    rig.code = closing.code;
    snprintf(rig.reason, sizeof rig.reason, "%s", closing.reason);
}

static void on_ordered(void *context, tl_socket *socket, const tl_order *order) {
    (void)context;
    rig.socket = socket;
    snprintf(rig.order, sizeof rig.order, "%s", order->path);
}

static void connect_peer(void) {
    tl_address address = {.host = "127.0.0.1"};
    int listener = tl_tcp_listen(&address, NULL);
    struct sockaddr_in target = {.sin_family = AF_INET, .sin_port = htons(address.port)};
    target.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int room = PEER_BUFFER;
    rig.peer = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(setsockopt(rig.peer, SOL_SOCKET, SO_RCVBUF, &room, sizeof room), 0);
    assert_int_equal(connect(rig.peer, (struct sockaddr *)&target, sizeof target), 0);

    int accepted = -1;
    RUN_UNTIL((accepted = tl_tcp_accept(listener, &address)) >= 0);
    assert_ok(tl_sockets_adopt(rig.sockets, accepted, &address, &error));
    close(listener);
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    strcpy(rig.folder, "/tmp/tellus-XXXXXX");
    assert_non_null(mkdtemp(rig.folder));
    snprintf(rig.big_file, sizeof rig.big_file, "%s/big", rig.folder);
    int file = creat(rig.big_file, 0600);
    assert_int_equal(ftruncate(file, 16 * SYSTEM_BUFFERS), 0);
    close(file);

    rig.log.stream = open_memstream(&rig.logged, &rig.logged_size);
    fflush(rig.log.stream);
    rig.site = (tl_site){rig.folder, rig.folder, .log = &rig.log, .doors.has_remote = true};
    assert_int_equal(uv_loop_init(&rig.loop), 0);
    tl_sockets_options options = {
        &rig.site,           MAX_MESSAGE,          NULL, on_opened, on_received,
        .closed = on_closed, .ordered = on_ordered};
    rig.sockets = tl_sockets_create(&rig.loop, &options, NULL);
    assert_non_null(rig.sockets);
    connect_peer();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tl_sockets_destroy(rig.sockets);
    close(rig.peer);
    fclose(rig.log.stream);
    free(rig.logged);
    unlink(rig.big_file);
    rmdir(rig.folder);
    return uv_loop_close(&rig.loop);
}

static void peer_write(const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = 0;
        RUN_UNTIL((sent = send(rig.peer, (const char *)bytes + done, size - done, MSG_DONTWAIT)) >
                  0);
        done += (size_t)sent;
    }
}

static void peer_read(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = 0;
        RUN_UNTIL((got = recv(rig.peer, (char *)bytes + done, size - done, MSG_DONTWAIT)) > 0);
        done += (size_t)got;
    }
}

// Returns once the head of the answer has been read.
static void request(const char *text) {
    peer_write(text, strlen(text));
    char head[1024] = "";
    for (size_t size = 0; strstr(head, "\r\n\r\n") == NULL; size++) {
        peer_read(head + size, 1);
    }
}

static void upgrade(void) {
    request("GET /ws HTTP/1.1\r\nHost: test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
    assert_non_null(rig.socket);
}

// The mask is all zero.
static void send_frame(uint8_t first, const void *payload, size_t size) {
    uint8_t head[8] = {first, (uint8_t)(0x80 | TL_MIN(size, 126U))};
    if (size >= 126) {
        head[2] = (uint8_t)(size >> 8);
        head[3] = (uint8_t)size;
    }
    peer_write(head, size >= 126 ? 8 : 6);
    peer_write(payload, size);
}

static size_t read_frame(uint8_t expected, uint8_t *payload) {
    uint8_t head[2];
    peer_read(head, 2);
    assert_int_equal(head[0], expected);
    size_t size = head[1];
    if (size == 126) {
        peer_read(head, 2);
        size = (size_t)head[0] << 8 | head[1];
    }
    peer_read(payload, size);
    return size;
}

// Returns once all that the peer has sent has been dealt with.
static void settle(void) {
    int messages = rig.messages;
    send_frame(BINARY, "x", 1);
    RUN_UNTIL(rig.messages > messages);
}

static void sweep(int seconds) {
    for (int i = 0; i < seconds; i++) {
        tl_sockets_sweep(rig.sockets);
        uv_run(&rig.loop, UV_RUN_NOWAIT);
    }
}

// The connection lasts for exactly this many more seconds.
static void assert_gone_after(int seconds) {
    sweep(seconds - 1);
    assert_int_equal(tl_sockets_count(rig.sockets), 1);
    sweep(1);
    RUN_UNTIL(tl_sockets_count(rig.sockets) == 0);
}

TEST(a_request_that_trickles_in_is_timed_from_its_start) {
    peer_write("GET / HTTP/1.1\r\n", 16);
    for (int i = 0; i < TL_REQUEST_TIMEOUT - 1; i++) {
        peer_write("A: b\r\n", 6);
        sweep(1);
    }
    assert_gone_after(1);
    assert_non_null(strstr(rig.logged, "the request timed out"));
}

TEST(a_spare_connection_is_closed_without_a_word) {
    assert_gone_after(TL_REQUEST_TIMEOUT);
    assert_string_equal(rig.logged, "");
}

static void stall_a_download(void) {
    request("GET /big HTTP/1.1\r\n\r\n");
    for (int turn = 0; turn < 1000; turn++) {
        uv_run(&rig.loop, UV_RUN_NOWAIT);
    }
}

TEST(a_download_that_is_not_read_is_cut) {
    stall_a_download();
    sweep(TL_SILENCE_TIMEOUT - 1);
    assert_string_equal(rig.logged, "");
    for (int i = 0; i < TL_SILENCE_TIMEOUT && tl_sockets_count(rig.sockets) > 0; i++) {
        sweep(1);
    }
    assert_non_null(strstr(rig.logged, "not reading the response"));
    RUN_UNTIL(tl_sockets_count(rig.sockets) == 0);
}

TEST(a_slow_download_lasts_as_long_as_it_needs) {
    request("GET /big HTTP/1.1\r\n\r\n");
    static uint8_t part[SYSTEM_BUFFERS];
    for (int i = 0; i < 16; i++) {
        sweep(TL_SILENCE_TIMEOUT - 1);
        peer_read(part, sizeof part);
    }
    assert_string_equal(rig.logged, "");
}

TEST(a_peer_that_only_answers_pings_stays_for_ten_minutes) {
    upgrade();
    for (int seconds = 0; seconds < 600; seconds += TL_PING_INTERVAL) {
        sweep(TL_PING_INTERVAL);
        uint8_t payload[125];
        size_t size = read_frame(PING, payload);
        uint8_t frames[2 * 6 + sizeof payload] = {PONG, (uint8_t)(0x80 | size)};
        memcpy(frames + 6, payload, size);

        // The answer to a ping of the peer's own shows that its pong was read.
        frames[6 + size] = PING;
        frames[7 + size] = 0x80;
        peer_write(frames, 2 * 6 + size);
        read_frame(PONG, payload);
    }
    assert_int_equal(rig.endings, 0);
}

TEST(a_body_that_trickles_in_is_timed_from_the_start_of_its_request) {
    const char *head = "POST /join HTTP/1.1\r\nContent-Length: 100\r\n\r\n";
    peer_write(head, strlen(head));
    for (int i = 0; i < TL_REQUEST_TIMEOUT - 1; i++) {
        peer_write("a", 1);
        sweep(1);
    }
    assert_gone_after(1);
    assert_non_null(strstr(rig.logged, "the request timed out"));
}

TEST(a_peer_that_is_not_trusted_cannot_talk_its_way_past_the_timeout) {
    rig.distrustful = true;
    upgrade();
    for (int i = 0; i < TL_REQUEST_TIMEOUT; i++) {
        assert_int_equal(rig.endings, 0);
        send_frame(PONG, "?", 1);
        settle();
        sweep(1);
    }
    assert_string_equal(rig.reason, "no token came in time");
}

TEST(a_close_comes_after_whatever_waits) {
    upgrade();
    static uint8_t message[16384];
    for (int i = 0; i < 100; i++) {
        message[0] = (uint8_t)i;
        tl_socket_send(rig.socket, (tl_bytes){message, sizeof message});
    }
    tl_socket_close(rig.socket, TL_CLOSE_DROPPED, "");
    for (int i = 0; i < 100; i++) {
        assert_int_equal(read_frame(BINARY, message), sizeof message);
        assert_int_equal(message[0], i);
    }
    assert_int_equal(read_frame(CLOSE, message), 2);
}

TEST(a_dead_peer_is_dropped_and_then_cut) {
    upgrade();
    sweep(TL_SILENCE_TIMEOUT - 1);
    assert_int_equal(rig.endings, 0);
    sweep(1);
    assert_non_null(strstr(rig.reason, "no answer to pings"));
    assert_gone_after(TL_CLOSE_TIMEOUT);
    assert_int_equal(rig.endings, 1);
}

TEST(what_waits_for_a_peer_that_never_reads_is_bounded) {
    upgrade();
    static const uint8_t message[1000];
    size_t sent = 0;
    while (rig.socket != NULL) {
        require(sent < TL_MAX_BACKLOG + SYSTEM_BUFFERS, "%zu bytes were taken", sent);
        tl_socket_send(rig.socket, (tl_bytes){message, sizeof message});
        sent += sizeof message;
        uv_run(&rig.loop, UV_RUN_NOWAIT);
    }
    assert_true(sent > TL_MAX_BACKLOG);
    assert_non_null(strstr(rig.reason, "not reading"));
    assert_gone_after(TL_CLOSE_TIMEOUT);
}

TEST(a_peer_that_falls_behind_gets_every_message_in_order) {
    upgrade();
    static uint8_t sent[65535];
    static uint8_t got[sizeof sent];
    tl_random writer = {1};
    tl_random reader = {1};
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 50; i++) {
            size_t size = (size_t)random_int(&writer, 1, sizeof sent);
            random_fill(&writer, sent, size);
            tl_socket_send(rig.socket, (tl_bytes){sent, size});
        }
        for (int i = 0; i < 50; i++) {
            size_t size = (size_t)random_int(&reader, 1, sizeof sent);
            random_fill(&reader, sent, size);
            assert_int_equal(read_frame(BINARY, got), size);
            assert_memory_equal(got, sent, size);
        }
    }
    assert_int_equal(rig.endings, 0);
}

TEST(fragments_are_joined_up_to_the_limit_and_no_further) {
    upgrade();
    uint8_t whole[MAX_MESSAGE];
    random_fill(&(tl_random){1}, whole, sizeof whole);
    send_frame(BINARY_START, whole, 10);
    send_frame(PING, "?", 1);
    send_frame(MIDDLE, whole + 10, sizeof whole - 10);
    send_frame(LAST, "", 0);
    RUN_UNTIL(rig.messages == 1);
    assert_int_equal(rig.message_size, sizeof whole);
    assert_memory_equal(rig.message, whole, sizeof whole);

    send_frame(BINARY_START, whole, sizeof whole);
    send_frame(LAST, "x", 1);
    RUN_UNTIL(rig.endings == 1);
    assert_int_equal(rig.code, TL_CLOSE_TOO_LARGE);
    assert_int_equal(rig.messages, 1);
}

TEST(a_flood_of_frames_that_make_no_message_is_dropped) {
    upgrade();
    static uint8_t pongs[6 * 200000];
    for (size_t at = 0; at < sizeof pongs; at += 6) {
        pongs[at] = PONG;
        pongs[at + 1] = 0x80;
    }
    peer_write(pongs, sizeof pongs / 2);
    settle();
    sweep(1);
    assert_int_equal(rig.endings, 0);

    peer_write(pongs, sizeof pongs);
    settle();
    sweep(1);
    assert_non_null(strstr(rig.reason, "flood"));
}

TEST(a_long_reason_is_cut_between_characters) {
    upgrade();
    char reason[201] = "";
    for (size_t at = 0; at < 200; at += 2) {
        memcpy(reason + at, "é", sizeof "é");
    }
    tl_socket_close(rig.socket, TL_CLOSE_DROPPED, reason);
    uint8_t payload[125];
    assert_int_equal(read_frame(CLOSE, payload), 2 + 122);
    assert_int_equal(payload[0] << 8 | payload[1], TL_CLOSE_DROPPED);
    assert_memory_equal(payload + 2, reason, 122);

    send_frame(CLOSE, payload, 2);
    RUN_UNTIL(tl_sockets_count(rig.sockets) == 0);
    assert_int_equal(rig.endings, 1);
}

TEST(a_peer_that_vanishes_is_reported_once) {
    upgrade();
    tl_tcp_cut(rig.peer);
    RUN_UNTIL(tl_sockets_count(rig.sockets) == 0);
    assert_int_equal(rig.endings, 1);
    assert_int_equal(rig.code, TL_CLOSE_LOST);
}

TEST(a_socket_that_goes_unread_for_a_while_loses_nothing) {
    upgrade();
    rig.sips = true;
    uint32_t sum = 0;
    for (uint8_t i = 0; i < 200; i++) {
        uint8_t message[100] = {i};
        send_frame(BINARY, message, sizeof message);
        sum = sum * 31 + i;
    }
    while (rig.messages < 200) {
        int before = rig.messages;
        tl_socket_set_reading(rig.socket, true);
        RUN_UNTIL(rig.messages > before);
        int taken = rig.messages;
        sweep(1);
        assert_int_equal(rig.messages, taken);
        assert_true(taken - before < 100);
    }
    assert_int_equal(rig.sum, sum);
}

static void order(const char *more) {
    const char *head = "POST /tellus/remote/pause HTTP/1.1\r\nContent-Length: 0\r\n\r\n";
    peer_write(head, strlen(head));
    RUN_UNTIL(rig.socket != NULL);
    assert_string_equal(rig.order, "pause");
    peer_write(more, strlen(more));
}

TEST(an_order_waits_for_its_answer) {
    order("");
    sweep(TL_SILENCE_TIMEOUT - 1);
    tl_response response = tl_response_say(&(tl_request){0}, 200, "", "{}");
    tl_socket_answer(rig.socket, (tl_bytes){(const uint8_t *)response.text, response.text_size});
    request("");
    char body[3] = "";
    peer_read(body, 2);
    assert_string_equal(body, "{}");
    RUN_UNTIL(tl_sockets_count(rig.sockets) == 0);
    assert_int_equal(rig.endings, 0);
}

TEST(an_order_that_is_never_answered_is_cut) {
    order("");
    assert_gone_after(TL_SILENCE_TIMEOUT);
    assert_int_equal(rig.endings, 1);
}

TEST(an_order_whose_sender_talks_on_is_given_up) {
    order("and more");
    sweep(2);
    RUN_UNTIL(tl_sockets_count(rig.sockets) == 0);
    assert_int_equal(rig.endings, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_request_that_trickles_in_is_timed_from_its_start),
        FIXTURE_TEST(a_spare_connection_is_closed_without_a_word),
        FIXTURE_TEST(a_download_that_is_not_read_is_cut),
        FIXTURE_TEST(a_slow_download_lasts_as_long_as_it_needs),
        FIXTURE_TEST(a_peer_that_only_answers_pings_stays_for_ten_minutes),
        FIXTURE_TEST(a_body_that_trickles_in_is_timed_from_the_start_of_its_request),
        FIXTURE_TEST(a_peer_that_is_not_trusted_cannot_talk_its_way_past_the_timeout),
        FIXTURE_TEST(a_close_comes_after_whatever_waits),
        FIXTURE_TEST(a_dead_peer_is_dropped_and_then_cut),
        FIXTURE_TEST(what_waits_for_a_peer_that_never_reads_is_bounded),
        FIXTURE_TEST(a_peer_that_falls_behind_gets_every_message_in_order),
        FIXTURE_TEST(fragments_are_joined_up_to_the_limit_and_no_further),
        FIXTURE_TEST(a_flood_of_frames_that_make_no_message_is_dropped),
        FIXTURE_TEST(a_long_reason_is_cut_between_characters),
        FIXTURE_TEST(a_peer_that_vanishes_is_reported_once),
        FIXTURE_TEST(a_socket_that_goes_unread_for_a_while_loses_nothing),
        FIXTURE_TEST(an_order_waits_for_its_answer),
        FIXTURE_TEST(an_order_that_is_never_answered_is_cut),
        FIXTURE_TEST(an_order_whose_sender_talks_on_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
