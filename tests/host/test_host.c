// A whole host on loopback, whose scene the test can hold up in the middle of a tick.
#include "host/key.h"
#include "host/lines.h"
#include "host/port.h"
#include "native/joining.h"
#include "native/system.h"
#include "support/check.h"

#include <tellus/native.h>

#include <stdatomic.h>
#include <unistd.h>

enum {
    MAX_TURNS = 60000, // of a millisecond, before a wait has failed
    COMMANDS = 50,
    FLOOD = 16 * TL_INBOX_ROOM, // more than the inbox and the system's buffers hold
    TEXT = 0x81,
    BINARY = 0x82,
    CLOSE = 0x88,
};

static struct {
    tl_schema *schema;
    tl_world *world;
    tl_log log;
    tl_host_options options;
    tl_address address;
    char url[300];
    tl_host *host;
    uv_thread_t scene;
    tl_status outcome;

    atomic_bool hold;
    atomic_bool held;
    atomic_bool stop;
    atomic_int commands;
    atomic_int misordered;
    atomic_int ticks_sent;
} rig;

#define WAIT_UNTIL(condition)                            \
    for (int turn = 0; !(condition); turn++) {           \
        require(turn < MAX_TURNS, "never: " #condition); \
        usleep(1000);                                    \
    }

static void before_tick(void *context) {
    (void)context;
    while (rig.hold) {
        rig.held = true;
        usleep(1000);
    }
    rig.held = false;
    if (rig.stop) {
        tl_host_stop(rig.host);
    }
}

static void on_tick_sent(void *context, const tl_tick_times *times) {
    (void)context;
    rig.misordered += times->tick != (uint64_t)++rig.ticks_sent;
    rig.misordered += times->due > times->began || times->began > times->built;
    rig.misordered += times->built > times->sent;
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    (void)context;
    (void)world;
    (void)player;
    (void)command;
    rig.misordered += args[0].number != rig.commands++;
    return NULL;
}

static void run_scene(void *context) {
    (void)context;
    rig.outcome = tl_host_run(rig.host, NULL);
}

static void make_world(void) {
    rig.schema = tl_schema_create(&(tl_settings){.name = "test", .tick_rate = 100}, NULL, NULL);
    const tl_field number = {"number", .type = {TL_INT, .max = COMMANDS}};
    assert_ok(tl_schema_add(rig.schema, TL_COMMAND, &(tl_shape){"count", &number, 1}, &error));
    rig.world = tl_world_create(rig.schema, &(tl_world_options){.rules.command = on_command}, NULL);
    assert_non_null(rig.world);
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    make_world();
    rig.log.stream = tmpfile();
    rig.address = (tl_address){.host = "127.0.0.1"};
    rig.options = (tl_host_options){
        .world = rig.world,
        .site.log = &rig.log,
        .world_log = &rig.log,
        .guests = true,
        .server = {4, .packets_per_second = 100000000, .bytes_per_second = 100000000},
        .limits = {100, 100, 100, 100},
        .before_tick = before_tick,
        .tick_sent = on_tick_sent,
    };
    assert_ok(tl_key_generate(&rig.options.key, &error));
    assert_ok(tl_take_port(&rig.options, &rig.address, &error));
    snprintf(rig.url, sizeof rig.url, "http://%s", tl_address_format(&rig.address).text);
    rig.host = tl_host_create(&rig.options, NULL);
    assert_non_null(rig.host);
    return uv_thread_create(&rig.scene, run_scene, NULL);
}

static int tear_down(void **state) {
    (void)state;
    rig.stop = true;
    rig.hold = false;
    assert_int_equal(uv_thread_join(&rig.scene), 0);
    tl_host_destroy(rig.host);
    tl_world_destroy(rig.world);
    tl_schema_destroy(rig.schema);
    close(rig.options.listener);
    close(rig.options.udp);
    fclose(rig.log.stream);
    assert_int_equal(rig.outcome, TL_OK);
    assert_int_equal(rig.misordered, 0);
    return 0;
}

static void hold_the_scene(void) {
    rig.hold = true;
    WAIT_UNTIL(rig.held);
}

static tl_token join(void) {
    tl_url url;
    assert_ok(tl_url_parse(&url, rig.url, &error));
    tl_join_request request = {&url, url.address.host, "0123456789abcdef0123456789abcdef", "Ann"};
    tl_joining *joining = tl_joining_start(&request, 0, NULL);
    tl_join_answer answer;
    WAIT_UNTIL(tl_joining_update(joining, 0, &answer));
    tl_joining_destroy(joining);
    assert_int_equal(answer.failure.status, TL_OK);
    return answer.token;
}

TEST(sockets_are_served_during_a_tick_and_what_came_waits_for_the_next) {
    tl_native *native = tl_native_create(&(tl_native_options){.url = rig.url}, NULL);
    WAIT_UNTIL(tl_native_update(native) == TL_NATIVE_CONNECTED);
    hold_the_scene();
    for (int i = 0; i < COMMANDS; i++) {
        tl_native_put_number(native, "number", i);
        assert_int_not_equal(tl_native_send(native, "count", NULL), 0);
        tl_native_update(native);
    }
    (void)join();
    assert_int_equal(rig.commands, 0);

    rig.hold = false;
    const tl_client *client = tl_native_client(native);
    WAIT_UNTIL(tl_native_update(native) != TL_NATIVE_CONNECTED ||
               tl_client_get_stats(client).commands_answered == COMMANDS);
    assert_int_equal(rig.commands, COMMANDS);
    WAIT_UNTIL(rig.ticks_sent > 0);
    tl_native_destroy(native);
}

// ---- A WebSocket, whose mask is all zero

// Gives up once the system has taken nothing for `patience` milliseconds. Returns what is left.
static tl_bytes pour(const tl_port *port, tl_bytes bytes, int patience) {
    for (int idle = 0; bytes.size > 0 && idle < patience;) {
        int sent = tl_port_send(port, bytes, NULL);
        assert_true(sent >= 0);
        bytes = (tl_bytes){bytes.data + sent, bytes.size - (size_t)sent};
        idle = sent > 0 ? 0 : idle + 1;
        usleep(sent > 0 ? 0 : 1000);
    }
    return bytes;
}

static void send_all(const tl_port *port, const void *bytes, size_t size) {
    assert_int_equal(pour(port, (tl_bytes){bytes, size}, MAX_TURNS).size, 0);
}

static uint8_t next_byte(const tl_port *port) {
    uint8_t byte = 0;
    int size = 0;
    WAIT_UNTIL((size = tl_port_receive(port, &byte, 1)) != 0);
    assert_int_equal(size, 1);
    return byte;
}

static tl_port open_websocket(void) {
    const char request[] = "GET /ws HTTP/1.1\r\nHost: test\r\nConnection: Upgrade\r\n"
                           "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                           "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    const uint8_t head[8] = {BINARY, 0x80 | 126, TL_TOKEN_SIZE >> 8};
    tl_token token = join();
    tl_endpoint server = tl_address_endpoint(&rig.address);
    tl_port port = {0};
    assert_ok(tl_port_open(&port, &server, true, &error));
    send_all(&port, request, strlen(request));
    for (uint32_t last = 0; last != 0x0D0A0D0A;) {
        last = last << 8 | next_byte(&port);
    }
    send_all(&port, head, sizeof head);
    send_all(&port, token.bytes, sizeof token.bytes);
    return port;
}

// A greeting may be repeated without end. Gives as many frames of one as fit.
static tl_bytes write_greetings(uint8_t *room, size_t capacity) {
    tl_client *client = tl_client_create(&(tl_client_options){.reliable = true}, NULL);
    tl_bytes greeting;
    assert_true(tl_client_next_packet(client, 0, &greeting) && greeting.size < 126);
    const uint8_t head[6] = {BINARY, (uint8_t)(0x80 | greeting.size)};
    size_t size = 0;
    for (; size + sizeof head + greeting.size <= capacity; size += sizeof head + greeting.size) {
        memcpy(room + size, head, sizeof head);
        memcpy(room + size + sizeof head, greeting.data, greeting.size);
    }
    tl_client_destroy(client);
    return (tl_bytes){room, size};
}

static int next_number(const tl_port *port) {
    int high = next_byte(port);
    return high << 8 | next_byte(port);
}

static int read_to_close_code(const tl_port *port) {
    for (;;) {
        uint8_t first = next_byte(port);
        int size = next_byte(port);
        if (first == CLOSE) {
            return next_number(port);
        }
        for (size = size == 126 ? next_number(port) : size; size > 0; size--) {
            (void)next_byte(port);
        }
    }
}

TEST(a_flood_over_websocket_is_held_back_by_tcp_until_the_scene_ticks) {
    static uint8_t room[64 * 1024];
    tl_bytes greetings = write_greetings(room, sizeof room);
    hold_the_scene();
    tl_port port = open_websocket();
    tl_bytes rest = {0};
    for (size_t poured = 0; rest.size == 0; poured += greetings.size) {
        require(poured < FLOOD, "the porter took all of %zu bytes", poured);
        rest = pour(&port, greetings, 200);
    }
    (void)join();

    // The answer to text shows that all before it was read, with no byte lost.
    rig.hold = false;
    const uint8_t text[7] = {TEXT, 0x80 | 1};
    send_all(&port, rest.data, rest.size);
    send_all(&port, text, sizeof text);
    assert_int_equal(read_to_close_code(&port), TL_CLOSE_NOT_BINARY);
    tl_port_close(&port);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(sockets_are_served_during_a_tick_and_what_came_waits_for_the_next),
        FIXTURE_TEST(a_flood_over_websocket_is_held_back_by_tcp_until_the_scene_ticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
