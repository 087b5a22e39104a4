// The native client over real sockets on loopback, against the real server.
#include "native/native.h"
#include "native/system.h"
#include "support/check.h"

#include <tellus/shared.h>

#include <arpa/inet.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEY "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"

typedef struct player {
    tl_native *native;
    tl_native_state state;
    bool has_backend;
    int tokens;
    int waits;
    int readies;
    int added;
    int answered;
    int refused;
    int events;
    double total;               // as last told
    tl_entity guessed, matched; // the last stamp
    int scenes;                 // that it has been told of
    int verdicts[2];            // refused, and met
    int stamps;                 // that have entered
} player;

// Passes datagrams between the latest client and the server, unless it is dark.
typedef struct relay {
    int front;
    int back;
    struct sockaddr_in client;
    char address[32];
    bool dark;
    bool one_way; // only the client is heard
} relay;

static struct {
    char key_file[32];
    pid_t server;
    char url[128];
    char port[8];
    relay relay;
    player players[2];
} rig;

static player *const ann = &rig.players[0];
static player *const bob = &rig.players[1];

// ---- The server and the relay

static void start_server(const char *host, const char *option) {
    const char *program = getenv("TELLUS") != NULL ? getenv("TELLUS") : "build/tellus";
    const char *args[] = {program,  "serve",       "tests/native/ledger", "--host", host, "--port",
                          rig.port, "--token-key", rig.key_file,          option,   NULL};
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    assert_int_equal(posix_spawn(&rig.server, program, &actions, NULL, (char **)args, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char line[256] = "";
    require(read(ends[0], line, sizeof line - 1) > 0, "the server did not start");
    close(ends[0]);
    const char *url = strstr(line, "http://");
    require(url != NULL, "the server said: %s", line);
    snprintf(rig.url, sizeof rig.url, "%.*s", (int)strcspn(url, "\n"), url);
    snprintf(rig.port, sizeof rig.port, "%hu", (uint16_t)strtol(strrchr(url, ':') + 1, NULL, 10));
}

static void stop_server(int signal) {
    if (rig.server != 0) {
        kill(rig.server, signal);
        waitpid(rig.server, NULL, 0);
        rig.server = 0;
    }
}

static void start_server_behind_relay(void) {
    relay *self = &rig.relay;
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof at;
    self->front = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    self->back = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(self->front, (struct sockaddr *)&at, size), 0);
    assert_int_equal(getsockname(self->front, (struct sockaddr *)&at, &size), 0);
    snprintf(self->address, sizeof self->address, "127.0.0.1:%d", ntohs(at.sin_port));
    char option[64];
    snprintf(option, sizeof option, "--address=%s", self->address);
    start_server("127.0.0.1", option);
    at.sin_port = htons((uint16_t)strtol(rig.port, NULL, 10));
    assert_int_equal(connect(self->back, (struct sockaddr *)&at, size), 0);
}

static void pump_relay(relay *self) {
    char bytes[2048];
    struct sockaddr *client = (struct sockaddr *)&self->client;
    socklen_t room = sizeof self->client;
    for (ssize_t size; (size = recvfrom(self->front, bytes, sizeof bytes, 0, client, &room)) > 0;) {
        if (!self->dark) {
            (void)send(self->back, bytes, (size_t)size, 0);
        }
    }
    for (ssize_t size; (size = recv(self->back, bytes, sizeof bytes, 0)) > 0;) {
        if (!self->dark && !self->one_way) {
            (void)sendto(self->front, bytes, (size_t)size, 0, client, sizeof self->client);
        }
    }
}

// ---- Players

static void give_token(player *self) {
    tl_key key;
    tl_token token;
    tl_token_options options = {.account = 42,
                                .name = "Ann",
                                .addresses = rig.relay.address,
                                .now = (uint64_t)time(NULL),
                                .timeout = 2};
    assert_ok(tl_key_parse(&key, (tl_bytes){(const uint8_t *)KEY, strlen(KEY)}, &error));
    assert_ok(tl_token_issue(&key, &options, &token, &error));
    assert_ok(tl_native_give_token(self->native, token.bytes, sizeof token.bytes, &error));
    self->tokens++;
}

static void check_parcel(player *self, const tl_value *parcel) {
    tl_value value;
    tl_value key;
    assert_true(tl_value_named(parcel, "flag", &value));
    assert_true(tl_value_equal(value, tl_bool(true)));
    assert_true(tl_value_named(parcel, "color", &value));
    assert_string_equal(value.text, "green");
    assert_true(tl_value_named(parcel, "who", &value));
    assert_int_equal(value.entity, tl_client_avatar(tl_native_client(self->native)));
    assert_true(tl_value_named(parcel, "words", &value));
    assert_true(tl_value_equal(value, tl_list((tl_value[]){tl_text("a"), tl_text("é")}, 2)));
    assert_false(tl_value_at(&value, 2, NULL, &value));
    assert_true(tl_value_named(parcel, "stock", &value));
    assert_false(tl_value_named(&value, "wood", &key));
    assert_true(tl_value_at(&value, 0, &key, &value));
    assert_string_equal(key.text, "apple");
    assert_about(value.number, 7);
    self->events++;
}

static void on_notice(void *context, tl_notice notice, uint64_t subject, const char *text,
                      const tl_value *value) {
    player *self = context;
    if (notice == TL_NOTICE_STATE && subject == TL_NATIVE_NEEDS_TOKEN && self->has_backend) {
        give_token(self);
    } else if (notice == TL_NOTICE_CHANGE && strcmp(text, "total") == 0) {
        self->total = value->number;
    } else if (notice == TL_NOTICE_ENTER && strcmp(text, "stamp") == 0) {
        self->guessed = subject;
        self->stamps++;
        assert_int_not_equal(tl_native_send(self->native, "hop", NULL), 0);
    } else if (notice == TL_NOTICE_MATCH) {
        assert_string_equal(text, "stamp");
        assert_int_equal(value->entity, self->guessed);
        self->matched = subject;
    } else if (notice == TL_NOTICE_EVENT) {
        assert_string_equal(text, "parcel");
        check_parcel(self, value);
    } else if (notice == TL_NOTICE_ANSWER && value->tag == TL_VALUE_NUMBER) {
        assert_about(value->number, ++self->answered);
    }
    self->waits += notice == TL_NOTICE_STATE && subject == TL_NATIVE_WAITING;
    self->scenes += notice == TL_NOTICE_SCENE;
    self->verdicts[subject == 1] += notice == TL_NOTICE_VERDICT;
    self->readies += notice == TL_NOTICE_READY;
    self->refused += notice == TL_NOTICE_REFUSAL;
}

static void create(player *self, const char *url, const char *credential) {
    tl_native_options options = {url, "Ann", credential, on_notice, .context = self};
    *self = (player){.native = tl_native_create(&options, NULL), .has_backend = url == NULL};
    assert_non_null(self->native);
}

static void frame(void) {
    for (player *each = ann; each <= bob; each++) {
        if (each->native != NULL) {
            each->state = tl_native_update(each->native);
        }
    }
    if (rig.relay.front != 0) {
        pump_relay(&rig.relay);
    }
    usleep(2000);
}

#define run_until(truth)                                                       \
    for (double limit = tl_system_now() + 40; frame(), !(truth);)              \
    require(tl_system_now() < limit, "never true: %s; last heard: %s", #truth, \
            tl_native_reason(ann->native))

static tl_entity avatar(player *self) {
    return tl_client_avatar(tl_native_client(self->native));
}

static tl_client_stats stats(player *self) {
    return tl_client_get_stats(tl_native_client(self->native));
}

static uint32_t seen(player *self) {
    return tl_client_entity_count(tl_native_client(self->native));
}

static void join(player *self, const char *url, const char *credential) {
    create(self, url, credential);
    run_until(self->state == TL_NATIVE_CONNECTED && avatar(self) != 0);
}

static void add(player *self, int count) {
    for (int i = 0; i < count; i++) {
        tl_native_put_number(self->native, "number", ++self->added);
        assert_int_not_equal(tl_native_send(self->native, "add", NULL), 0);
    }
}

static void assert_ends(player *self, tl_ending ending, const char *reason) {
    run_until(self->state == TL_NATIVE_ENDED);
    assert_int_equal(tl_native_ending(self->native), ending);
    const char *given = tl_native_reason(self->native);
    require(strstr(given, reason) != NULL, "the reason was: %s", given);
    assert_gives_nothing(TL_REFUSED, reason, tl_native_send(self->native, "hop", &error));
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    snprintf(rig.port, sizeof rig.port, "0");
    snprintf(rig.key_file, sizeof rig.key_file, "/tmp/tellus-key-XXXXXX");
    int file = mkstemp(rig.key_file);
    return write(file, KEY, strlen(KEY)) > 0 ? close(file) : -1;
}

static int tear_down(void **state) {
    (void)state;
    tl_native_destroy(ann->native);
    tl_native_destroy(bob->native);
    stop_server(SIGKILL);
    if (rig.relay.front != 0) {
        close(rig.relay.front);
        close(rig.relay.back);
    }
    return unlink(rig.key_file);
}

// ---- Tests

TEST(commands_run_once_across_a_blackout) {
    start_server_behind_relay();
    join(ann, NULL, NULL);
    tl_entity before = avatar(ann);
    add(ann, 5);
    run_until(ann->answered == 5);

    rig.relay.one_way = true;
    add(ann, 5); // these reach the server, and their answers are lost
    frame();
    rig.relay.dark = true;
    add(ann, 5);
    run_until(ann->state == TL_NATIVE_WAITING);
    assert_string_equal(tl_native_reason(ann->native), "the server fell silent");
    add(ann, 100);
    run_until(ann->waits == 2);
    assert_int_equal(ann->answered, 5);

    rig.relay.dark = rig.relay.one_way = false;
    run_until(ann->state == TL_NATIVE_CONNECTED);
    add(ann, 5);
    run_until(ann->answered == 120 && ann->total == 120);
    assert_int_equal(ann->refused, 0);
    assert_int_equal(avatar(ann), before);
    assert_int_equal(ann->readies, 1);
    assert_int_equal(ann->tokens, ann->waits + 1);
    assert_int_equal(stats(ann).sessions, 1);
    assert_true(stats(ann).resumptions >= 1);
}

static double x_of(player *self) {
    return tl_client_pose(tl_native_client(self->native), avatar(self)).x;
}

// The relay is dark, so whatever is seen to happen was predicted.
TEST(inputs_and_spawns_are_predicted_and_then_confirmed) {
    start_server_behind_relay();
    join(ann, NULL, NULL);
    tl_client *client = tl_native_client(ann->native);
    assert_ok(tl_client_predict_lua(client, NULL, &error));
    run_until(tl_client_is_predicting(client, NULL));
    assert_fails(TL_NOT_FOUND, "no command 'race'",
                 tl_native_hold_input(ann->native, "race", &error));

    rig.relay.dark = true;
    tl_native_put_number(ann->native, "dx", 1);
    assert_ok(tl_native_hold_input(ann->native, "pace", &error));
    run_until(x_of(ann) >= 0.75);
    assert_ok(tl_native_hold_input(ann->native, NULL, &error));
    tl_native_put_number(ann->native, "y", 7);
    assert_int_not_equal(tl_native_send(ann->native, "stamp", NULL), 0);
    assert_int_equal(ann->stamps, 1); // and the listener sent a command with none of its arguments
    assert_about(tl_client_pose(client, ann->guessed).y, 7);

    rig.relay.dark = false;
    run_until(ann->matched != 0);
    assert_int_equal(ann->stamps, 1);
    assert_about(tl_client_pose(client, ann->matched).y, 7);
    assert_false(tl_client_holds(client, ann->guessed));
}

TEST(a_long_pause_is_noticed_at_once) {
    start_server_behind_relay();
    join(ann, NULL, NULL);
    sleep(3);
    add(ann, 1);
    assert_int_equal(tl_native_update(ann->native), TL_NATIVE_WAITING);
    run_until(ann->answered == 1);
    assert_int_equal(stats(ann).sessions, 1);
}

TEST(a_guest_falls_back_on_the_address_that_it_joined_at) {
    start_server_behind_relay();
    rig.relay.dark = true;
    join(ann, rig.url, NULL);
    assert_int_not_equal(rig.relay.client.sin_port, 0);
    assert_int_equal(ann->waits, 0);
}

TEST(a_guest_outlasts_a_restart_of_the_server) {
    start_server("127.0.0.1", NULL);
    join(ann, rig.url, NULL);
    stop_server(SIGTERM);
    run_until(strstr(tl_native_reason(ann->native), "cannot connect to 127.0.0.1") != NULL);
    add(ann, 1);
    start_server("127.0.0.1", NULL);
    run_until(ann->readies == 2 && avatar(ann) != 0);
    assert_int_equal(ann->refused, 1); // and it is not run in a world that it was not meant for
    ann->added = 0;
    add(ann, 1);
    run_until(ann->answered == 1);
    assert_int_equal(stats(ann).sessions, 2);
}

TEST(a_kick_and_a_ban_are_final) {
    start_server("127.0.0.1", NULL);
    join(ann, rig.url, NULL);
    assert_int_equal(tl_native_send(ann->native, "swear", NULL), 1);
    assert_ends(ann, TL_ENDING_KICKED, "mind your language");
    assert_int_equal(ann->waits, 0);

    join(bob, rig.url, tl_native_credential(ann->native));
    assert_int_equal(tl_native_send(bob->native, "cheat", NULL), 1);
    assert_ends(bob, TL_ENDING_BANNED, "no cheating");
    tl_native_destroy(ann->native);
    create(ann, rig.url, tl_native_credential(bob->native));
    assert_ends(ann, TL_ENDING_BANNED, "no cheating");
}

TEST(a_credential_is_one_player) {
    start_server("127.0.0.1", NULL);
    join(ann, rig.url, NULL);
    join(bob, rig.url, tl_native_credential(ann->native));
    assert_ends(ann, TL_ENDING_REPLACED, "logged in elsewhere");
    assert_int_equal(seen(bob), 1);
}

TEST(a_goodbye_leaves_the_game_at_once) {
    start_server("127.0.0.1", "--linger=600");
    char by_name[64];
    snprintf(by_name, sizeof by_name, "localhost:%s", rig.port);
    join(ann, rig.url, NULL);
    join(bob, by_name, NULL);
    run_until(seen(ann) == 2);
    tl_native_destroy(bob->native);
    bob->native = NULL;
    run_until(seen(ann) == 1);
}

TEST(it_speaks_ipv6) {
    tl_port trial = {0};
    if (tl_port_open(&trial, &(tl_endpoint){.host[15] = 1, .port = 9}, false, NULL) != TL_OK) {
        skip();
    }
    tl_port_close(&trial);
    start_server("::1", NULL);
    join(ann, rig.url, NULL);
    add(ann, 3);
    run_until(ann->answered == 3);
}

TEST(a_server_without_guests_is_not_asked_again) {
    start_server("127.0.0.1", "--no-guests");
    create(ann, rig.url, NULL);
    assert_ends(ann, TL_ENDING_FAILED, "status 403");
}

static void (*send_plainly)(tl_carrier *carrier, tl_bytes packet, double now);

static void send_as_the_next_version(tl_carrier *carrier, tl_bytes packet, double now) {
    uint8_t *greeting = exact_copy(packet.data, packet.size);
    greeting[2]++;
    send_plainly(carrier, (tl_bytes){greeting, packet.size}, now);
    free(greeting);
}

TEST(a_server_of_another_version_is_not_tried_again) {
    start_server("127.0.0.1", NULL);
    create(ann, rig.url, NULL);
    send_plainly = ann->native->carrier->send;
    ann->native->carrier->send = send_as_the_next_version;
    assert_ends(ann, TL_ENDING_FAILED, "the client speaks protocol 2, and this server 1");
    assert_int_equal(ann->waits, 0);
}

static bool is_in(player *self, const char *scene) {
    return strcmp(tl_client_scene(tl_native_client(self->native)), scene) == 0 && avatar(self) != 0;
}

TEST(a_guest_lists_scenes_and_stays_connected_as_it_joins_one) {
    start_server("127.0.0.1", NULL);
    tl_native_options options = {rig.url, .listener = on_notice, .context = bob, .scene = "annex",
                                 .scene_type = "office"};
    bob->native = tl_native_create(&options, NULL);
    join(ann, rig.url, NULL);
    run_until(is_in(bob, "annex"));
    assert_int_equal(bob->scenes, 1);

    bool listed = false;
    for (int tries = 0; !listed && tries < 100; tries++) {
        tl_listing *listing = tl_listing_start(rig.url, "office", NULL);
        run_until(tl_listing_update(listing));
        assert_string_equal(tl_listing_failure(listing), "");
        const tl_listed_scene *scene = tl_listing_scene(listing, 0);
        listed = scene != NULL && strcmp(scene->name, "annex") == 0 && scene->players == 1 &&
                 scene->capacity == 2 && tl_listing_scene(listing, 1) == NULL;
        tl_listing_destroy(listing);
    }
    assert_true(listed);

    assert_ok(tl_client_wish(tl_native_client(ann->native), "attic", NULL, &error));
    run_until(ann->verdicts[0] == 1);
    assert_ok(tl_client_wish(tl_native_client(ann->native), "annex", NULL, &error));
    run_until(ann->state != TL_NATIVE_CONNECTED || (is_in(ann, "annex") && seen(ann) == 2));
    assert_int_equal(ann->state, TL_NATIVE_CONNECTED);
    assert_int_equal(ann->verdicts[1], 1);
    assert_int_equal(ann->scenes, 2);
}

static bool (*receive_plainly)(tl_carrier *carrier, double now, tl_bytes *packet);

static bool receive_a_redirect(tl_carrier *carrier, double now, tl_bytes *packet) {
    (void)now;
    static uint8_t farewell[TL_MAX_FAREWELL];
    char url[64];
    snprintf(url, sizeof url, "https://127.0.0.1:%s/", rig.port);
    *packet = (tl_bytes){farewell, tl_write_redirect(farewell, "main", url)};
    carrier->receive = receive_plainly;
    return true;
}

// Its tokens name only the relay.
TEST(a_token_goes_to_the_server_that_its_client_was_sent_to) {
    start_server_behind_relay();
    join(ann, NULL, NULL);
    rig.relay.dark = true;
    receive_plainly = ann->native->carrier->receive;
    ann->native->carrier->receive = receive_a_redirect;
    run_until(ann->tokens == 2 && ann->state == TL_NATIVE_CONNECTED);
    assert_ok(tl_client_wish(tl_native_client(ann->native), "annex", "office", &error));
    run_until(is_in(ann, "annex"));
    assert_int_equal(ann->tokens, 3);
    assert_int_equal(ann->waits, 0);
}

TEST(values_go_by_name) {
    start_server("127.0.0.1", NULL);
    join(ann, rig.url, NULL);
    tl_native *native = ann->native;
    tl_native_put_text(native, "words", "a");
    tl_native_put_number(native, "flag", 1);
    tl_native_put_text(native, "color", "green");
    tl_native_put_entity(native, "who", avatar(ann));
    tl_native_put_text(native, "stock", "apple");
    tl_native_put_number(native, "stock", 7);
    tl_native_put_text(native, "words", "é");
    assert_int_equal(tl_native_send(native, "echo", NULL), 1);
    assert_int_equal(tl_native_send(native, "hop", NULL), 2);
    tl_value value;
    run_until(ann->events == 1 && tl_native_step(native, avatar(ann), "action", &value));
    assert_string_equal(value.text, "hop");
    run_until(tl_native_progress(native, avatar(ann)) == 1);
    tl_pose pose;
    tl_native_pose(native, avatar(ann), &pose);
    assert_about(pose.y, 4);
    assert_true(tl_native_step(native, avatar(ann), "xyz", &value));
    assert_about(tl_value_item(value, 0).number, 3);
    assert_string_equal(tl_native_kind(native, avatar(ann)), "clerk");
    assert_true(tl_native_get(native, avatar(ann), "name", &value));
    assert_string_equal(value.text, "Ann");
    assert_false(tl_native_get(native, avatar(ann), "nothing", &value));
    assert_false(tl_native_get(native, 0, "name", &value));
    assert_false(tl_native_step(native, 0, "xyz", &value));

    assert_gives_nothing(TL_NOT_FOUND, "no command 'fly'", tl_native_send(native, "fly", &error));
    tl_native_put_number(native, "height", 1);
    assert_gives_nothing(TL_NOT_FOUND, "no field 'height'", tl_native_send(native, "hop", &error));
    tl_native_put_text(native, "stock", "apple");
    assert_gives_nothing(TL_INVALID, "has no item", tl_native_send(native, "echo", &error));
    tl_native_put_text(native, "color", NULL);
    assert_gives_nothing(TL_INVALID, "NULL", tl_native_send(native, "echo", &error));
    tl_native_put_number(native, "number", 1);
    tl_native_put_number(native, "number", 2);
    assert_gives_nothing(TL_INVALID, "more than once", tl_native_send(native, "add", &error));
    assert_int_equal(tl_native_send(native, "hop", NULL), 3);
}

TEST(bad_options_and_tokens_are_named) {
    tl_native_options secure = {.url = "https://localhost"};
    assert_gives_nothing(TL_INVALID, "TLS", tl_native_create(&secure, &error));
    tl_native_options weak = {.url = "localhost:1", .credential = "short"};
    assert_gives_nothing(TL_INVALID, "credential", tl_native_create(&weak, &error));

    create(ann, NULL, NULL);
    ann->has_backend = false;
    static const uint8_t zeros[TL_TOKEN_SIZE];
    assert_gives_nothing(TL_REFUSED, "not ready", tl_native_send(ann->native, "hop", &error));
    assert_fails(TL_REFUSED, "needed", tl_native_give_token(ann->native, zeros, 1, &error));
    run_until(ann->state == TL_NATIVE_NEEDS_TOKEN);
    assert_fails(TL_MALFORMED, "2048", tl_native_give_token(ann->native, zeros, 1, &error));
    run_until(ann->state == TL_NATIVE_NEEDS_TOKEN);
    assert_fails(TL_MALFORMED, "", tl_native_give_token(ann->native, zeros, sizeof zeros, &error));
    run_until(ann->state == TL_NATIVE_NEEDS_TOKEN);
    assert_fails(TL_NOT_FOUND, "no token", tl_native_give_token(ann->native, NULL, 0, &error));
    run_until(ann->waits == 3);
}

TEST(an_answer_to_a_join_says_whether_to_try_again) {
    static const struct {
        const char *text;
        tl_status status;
        double wait;
    } cases[] = {
        {"", TL_MALFORMED, 0},
        {"HTTP/1.\r\n\r\n", TL_FULL, 0},
        {"HTTP/1.1 200 OK\r\n\r\n<p>Log in to the Wi-Fi</p>", TL_MALFORMED, 0},
        {"HTTP/1.1 403 Forbidden\r\n\r\n", TL_REFUSED, 0},
        {"HTTP/1.1 429 Slow down\r\nRETRY-AFTER: 17\r\n\r\n", TL_FULL, 17},
        {"HTTP/1.1 503 Busy\r\nRetry-After: 99999999999999999999\r\n\r\n", TL_FULL, 120},
        {"HTTP/1.1 502 Bad Gateway\r\n\r\n\r\nRetry-After: 9", TL_FULL, 0},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        tl_join_answer answer;
        tl_join_read_answer(cases[i].text, strlen(cases[i].text), &answer);
        assert_int_equal(answer.failure.status, cases[i].status);
        assert_about(answer.retry_after, cases[i].wait);
    }
}

TEST(the_back_off_doubles_up_to_a_limit) {
    assert_about(tl_native_back_off(1, 0), 0.125);
    assert_about(tl_native_back_off(1, 1), 0.25);
    assert_about(tl_native_back_off(3, 1), 1);
    assert_about(tl_native_back_off(INT16_MAX, 0), 4);
    assert_about(tl_native_back_off(INT16_MAX, 1), 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(commands_run_once_across_a_blackout),
        FIXTURE_TEST(inputs_and_spawns_are_predicted_and_then_confirmed),
        FIXTURE_TEST(a_long_pause_is_noticed_at_once),
        FIXTURE_TEST(a_guest_falls_back_on_the_address_that_it_joined_at),
        FIXTURE_TEST(a_guest_outlasts_a_restart_of_the_server),
        FIXTURE_TEST(a_kick_and_a_ban_are_final),
        FIXTURE_TEST(a_credential_is_one_player),
        FIXTURE_TEST(a_goodbye_leaves_the_game_at_once),
        FIXTURE_TEST(it_speaks_ipv6),
        FIXTURE_TEST(a_server_without_guests_is_not_asked_again),
        FIXTURE_TEST(a_server_of_another_version_is_not_tried_again),
        FIXTURE_TEST(a_guest_lists_scenes_and_stays_connected_as_it_joins_one),
        FIXTURE_TEST(a_token_goes_to_the_server_that_its_client_was_sent_to),
        FIXTURE_TEST(values_go_by_name),
        FIXTURE_TEST(bad_options_and_tokens_are_named),
        cmocka_unit_test(an_answer_to_a_join_says_whether_to_try_again),
        cmocka_unit_test(the_back_off_doubles_up_to_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
