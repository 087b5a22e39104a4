// Clients that follow their players between scenes, each with a server of its own, over simulated
// links. The test is the host: it carries parcels, and routes each connection by its greeting.
#include "harness.h"

#include "link/greeting.h"
#include "support/rig.h"

enum {
    RATE = 20,
    FRAMES = 4, // of a client, in a tick
    MAX_VENUES = 4,
    MAX_GUESTS = 4,
    MAX_COMMANDS = 4096,
};

typedef struct venue {
    tl_game *game;
    tl_server *server;
    char name[TL_MAX_SCENE_NAME + 1];
    transcript log;
    bool stuck;
} venue;

typedef struct guest {
    tl_client *client;
    uint64_t account;
    bool reliable;
    tl_conditions link;
    tl_netsim *up, *down;
    venue *venue; // NULL until it has greeted
    tl_connection connection;
    double closes_at; // when it will find that the server has hung up, or zero
    bool away;        // it does not connect

    bool is_go[MAX_COMMANDS];
    uint32_t sent, answered, goes_answered, not_run, unknown;
    double count; // the last result
    int moves;    // that were followed at once
    int losses;
    int verdicts;
    char verdict[256];
    char notes[256];
    int departures, arrivals;
} guest;

static struct inn {
    source_file source;
    tl_random random;
    double now;
    venue venues[MAX_VENUES];
    size_t venue_count;
    guest guests[MAX_GUESTS];
    size_t guest_count;
    tl_netsim *post;
} inn;

// ---- The host

static const char *locate(void *context, const char *scene) {
    (void)context;
    return strcmp(scene, "far") == 0 ? "http://far.example/" : NULL;
}

static venue *open_venue(tl_scene_birth birth, tl_error *error) {
    assert_true(inn.venue_count < MAX_VENUES);
    venue *self = &inn.venues[inn.venue_count];
    tl_game_options options = {
        .name = "inn/main.lua",
        .source = {(const uint8_t *)inn.source.text, strlen(inn.source.text)},
        .log = record_line,
        .context = &self->log,
        .scene = birth};
    self->game = tl_game_create(&options, error);
    if (self->game == NULL) {
        return NULL;
    }
    tl_world *world = tl_game_world(self->game);
    self->server = tl_server_create(world, &(tl_server_options){.locate = locate}, NULL);
    assert_non_null(self->server);
    snprintf(self->name, sizeof self->name, "%s", tl_scene_describe(world).name);
    inn.venue_count++;
    return self;
}

static venue *find_venue(const char *name) {
    for (size_t i = 0; i < inn.venue_count; i++) {
        if (strcmp(inn.venues[i].name, name) == 0) {
            return &inn.venues[i];
        }
    }
    return NULL;
}

static void post_parcel(void *context, tl_bytes parcel) {
    (void)context;
    assert_ok(tl_netsim_send(inn.post, parcel, inn.now, &error));
}

static void deliver_parcels(void) {
    for (tl_bytes parcel; tl_netsim_receive(inn.post, inn.now, &parcel);) {
        tl_envelope envelope;
        assert_ok(tl_parcel_read(parcel, &envelope, &error));
        venue *to = find_venue(envelope.to);
        tl_error why = {.message = "there is no such scene"};
        if (to == NULL && envelope.type[0] != '\0') {
            uint16_t number = (uint16_t)inn.venue_count;
            to = open_venue(
                (tl_scene_birth){envelope.to, envelope.type, number, number, 0, envelope.charter},
                &why);
        }
        if (to != NULL) {
            assert_ok(tl_scene_deliver(tl_game_world(to->game), parcel, &error));
        } else if (!envelope.is_receipt) {
            tl_parcel_bounce(parcel, why.message, post_parcel, NULL);
        }
    }
}

static void feed_server(guest *self) {
    for (tl_bytes packet; self->closes_at == 0 && tl_netsim_receive(self->up, inn.now, &packet);) {
        char scene[TL_MAX_SCENE_NAME + 1];
        if (self->venue == NULL) {
            assert_true(tl_greeting_scene(packet, scene));
            self->venue = find_venue(scene);
            assert_non_null(self->venue);
            tl_connection_options options = {self, self->reliable, .account = self->account};
            self->connection = tl_server_accept(self->venue->server, &options, NULL);
        }
        assert_ok(tl_server_receive(self->venue->server, self->connection, packet, &error));
    }
}

static void tick_venue(venue *self) {
    assert_ok(tl_server_tick(self->server, &error));
    for (tl_output output; tl_server_next_output(self->server, &output);) {
        guest *to = output.user;
        if (to->venue != self || to->connection != output.connection) {
            continue;
        }
        if (output.dropped != NULL) {
            to->closes_at = inn.now + 0.5;
        } else {
            assert_ok(tl_netsim_send(to->down, output.packet, inn.now, &error));
        }
    }
    tl_scene_collect(tl_game_world(self->game), post_parcel, NULL);
    assert_logged(&self->log, "");
}

// ---- Guests

static void on_event(void *context, int event, const tl_value *args) {
    guest *self = context;
    const tl_shape *shape = tl_schema_shape(tl_client_schema(self->client), TL_EVENT, event);
    const char *text = args[tl_shape_find(shape, "text")].text;
    size_t used = strlen(self->notes);
    snprintf(self->notes + used, sizeof self->notes - used, "%s; ", text);
    assert_string_equal(strchr(text, ' ') + 1, tl_client_scene(self->client));
    tl_entity about = args[tl_shape_find(shape, "about")].entity;
    assert_true(self->link.delay > 0 || self->losses > 0 ||
                about == tl_client_avatar(self->client));
    self->departures += text[0] == 'd';
    self->arrivals += text[0] == 'a';
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    guest *self = context;
    assert_int_equal(sequence, ++self->answered);
    if (refusal != NULL) {
        self->not_run += strstr(refusal, "did not run") != NULL;
        self->unknown += strstr(refusal, "may have run") != NULL;
    } else if (self->is_go[sequence]) {
        self->goes_answered += result.tag == TL_VALUE_TEXT;
    } else if (result.tag == TL_VALUE_NUMBER) {
        require(result.number > self->count && result.number <= self->count + 1 + self->unknown,
                "count %g came after %g", result.number, self->count);
        self->count = result.number;
    } else {
        self->count++;
    }
}

static void on_verdict(void *context, const char *refusal) {
    guest *self = context;
    self->verdicts++;
    snprintf(self->verdict, sizeof self->verdict, "%s", refusal != NULL ? refusal : "met");
}

static void lay_links(guest *self) {
    tl_netsim **links[] = {&self->up, &self->down};
    for (size_t i = 0; i < TL_COUNT_OF(links); i++) {
        tl_netsim_destroy(*links[i]);
        *links[i] = tl_netsim_create(tl_random_next(&inn.random), NULL, NULL);
        assert_ok(tl_netsim_set(*links[i], &self->link, &error));
    }
    self->venue = NULL;
    self->closes_at = 0;
}

static guest *add_guest(uint64_t account, bool reliable, tl_conditions link) {
    guest *self = &inn.guests[inn.guest_count++];
    *self = (guest){.account = account, .reliable = reliable, .link = link};
    tl_client_options options = {
        .reliable = reliable,
        .callbacks = {self, .event = on_event, .answer = on_answer, .verdict = on_verdict}};
    self->client = tl_client_create(&options, NULL);
    lay_links(self);
    return self;
}

static void reconnect(guest *self) {
    if (tl_client_reconnect(self->client, NULL) != TL_OK) {
        self->away = true;
        return;
    }
    bool is_move = tl_client_route(self->client).is_move;
    self->moves += is_move;
    self->losses += !is_move;
    if (self->venue != NULL) {
        (is_move ? tl_server_disconnect : tl_server_suspend)(self->venue->server, self->connection);
    }
    lay_links(self);
}

static void run_guest(guest *self) {
    bool ended = self->closes_at != 0 && inn.now >= self->closes_at;
    tl_bytes packet;
    while (!ended && tl_netsim_receive(self->down, inn.now, &packet)) {
        tl_error why;
        ended = tl_client_receive(self->client, packet, inn.now, &why) != TL_OK;
        require(!ended || why.status == TL_REFUSED, "%s", why.message);
    }
    if (ended) {
        reconnect(self);
    }
    while (!self->away && tl_client_next_packet(self->client, inn.now, &packet)) {
        assert_ok(tl_netsim_send(self->up, packet, inn.now, &error));
    }
    feed_server(self);
}

static void run(int ticks) {
    for (int frame = 1; frame <= ticks * FRAMES; frame++) {
        for (size_t i = 0; i < inn.guest_count; i++) {
            if (!inn.guests[i].away) {
                run_guest(&inn.guests[i]);
            }
        }
        inn.now += 1.0 / (RATE * FRAMES);
        deliver_parcels();
        for (size_t i = 0; frame % FRAMES == 0 && i < inn.venue_count; i++) {
            if (!inn.venues[i].stuck) {
                tick_venue(&inn.venues[i]);
            }
        }
    }
}

static bool is_in(const guest *self, const char *scene) {
    return tl_client_is_connected(self->client) && tl_client_schema(self->client) != NULL &&
           strcmp(tl_client_scene(self->client), scene) == 0 && tl_client_avatar(self->client) != 0;
}

#define run_until(truth)                           \
    for (int ticks = 0; !(truth); run(1), ticks++) \
    require(ticks < 60 * RATE, "never true: %s", #truth)

static guest *enter(uint64_t account) {
    guest *self = add_guest(account, true, (tl_conditions){0});
    run_until(is_in(self, "main"));
    return self;
}

// With a scene it is `go`, and otherwise `count`.
static void send(guest *self, const char *scene) {
    const tl_schema *schema = tl_client_schema(self->client);
    int command = tl_schema_find(schema, TL_COMMAND, scene != NULL ? "go" : "count");
    tl_value args[] = {scene != NULL ? tl_text(scene) : tl_none()};
    assert_int_equal(tl_client_send(self->client, command, args, NULL), ++self->sent);
    assert_true(self->sent < MAX_COMMANDS);
    self->is_go[self->sent] = scene != NULL;
}

static void wish(guest *self, const char *scene, const char *type) {
    int verdicts = self->verdicts;
    assert_ok(tl_client_wish(self->client, scene, type, &error));
    run_until(self->verdicts > verdicts || self->away);
}

static double count_of(const guest *self) {
    return tl_client_get(self->client, tl_client_avatar(self->client), 0).number;
}

static uint32_t players_in(const char *scene) {
    return tl_scene_describe(tl_game_world(find_venue(scene)->game)).players;
}

static int set_up(void **state __attribute__((unused))) {
    memset(&inn, 0, sizeof inn);
    read_source("tests/cli/inn/main.lua", &inn.source);
    inn.post = tl_netsim_create(1, NULL, NULL);
    assert_ok(open_venue((tl_scene_birth){0}, &error) != NULL ? TL_OK : error.status);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    for (guest *each = inn.guests; each < inn.guests + inn.guest_count; each++) {
        assert_int_equal(tl_client_get_stats(each->client).mismatches, 0);
        tl_client_destroy(each->client);
        tl_netsim_destroy(each->up);
        tl_netsim_destroy(each->down);
    }
    for (size_t i = 0; i < inn.venue_count; i++) {
        tl_server_destroy(inn.venues[i].server);
        tl_game_destroy(inn.venues[i].game);
    }
    tl_netsim_destroy(inn.post);
    return 0;
}

// ---- Moves

TEST(a_client_follows_within_five_ticks_and_hears_both_scenes) {
    guest *ann = enter(1);
    send(ann, NULL);
    send(ann, "far");
    run(5);
    run_guest(ann);
    assert_true(is_in(ann, "far"));
    assert_string_equal(tl_client_scene_type(ann->client), "attic");
    assert_string_equal(tl_client_route(ann->client).url, "http://far.example/");
    assert_string_equal(ann->notes, "depart main; arrive far; ");
    assert_int_equal(ann->goes_answered, 1);
    assert_about(count_of(ann), 1);
    assert_int_equal(tl_client_entity_count(ann->client), 2);
    assert_int_equal(ann->moves, 1);
    assert_int_equal(ann->losses, 0);
}

TEST(the_old_view_stands_until_the_next_scene_answers) {
    guest *ann = enter(1);
    send(ann, "far");
    run_until(ann->moves == 1);
    find_venue("far")->stuck = true;
    send(ann, NULL);
    run(5);
    assert_int_equal(tl_client_entity_count(ann->client), 2);
    assert_int_not_equal(tl_client_avatar(ann->client), 0);
    find_venue("far")->stuck = false;
    run_until(is_in(ann, "far"));
    assert_int_equal(ann->not_run, 1);
    assert_about(count_of(ann), 0);
}

TEST(one_who_missed_its_departure_resumes_to_hear_it) {
    guest *ann = enter(1);
    send(ann, "far");
    run_guest(ann);
    reconnect(ann);
    ann->away = true;
    run(RATE);
    assert_int_equal(players_in("far"), 1);
    ann->away = false;
    run_until(is_in(ann, "far"));
    assert_int_equal(ann->goes_answered, 1);
    assert_string_equal(ann->notes, "depart main; arrive far; ");
}

TEST(one_who_arrives_waits_ten_seconds_and_is_then_found_through_main) {
    guest *ann = enter(1);
    send(ann, NULL);
    send(ann, "far");
    run_guest(ann);
    ann->away = true;
    run(10 * RATE);
    assert_int_equal(players_in("far"), 1);
    run(RATE);
    assert_int_equal(players_in("far"), 0);

    guest *again = add_guest(1, false, (tl_conditions){0});
    run_until(is_in(again, "far"));
    assert_about(count_of(again), 1);
    assert_int_equal(again->losses, 0);
}

static void wander(guest *self, bool cuts) {
    static const char *const scenes[] = {"main", "near", "far"};
    if (tl_client_schema(self->client) == NULL || self->sent - self->answered > 40) {
        return;
    }
    send(self, NULL);
    const char *scene = scenes[tl_random_below(&inn.random, TL_COUNT_OF(scenes))];
    if (tl_random_below(&inn.random, 15) == 0 &&
        strcmp(scene, tl_client_scene(self->client)) != 0) {
        send(self, scene);
    }
    if (cuts && tl_random_below(&inn.random, 40) == 0) {
        reconnect(self);
    }
}

// Each count that is said to have run has, and no other.
static void wander_with_seed(uint64_t seed, bool cuts) {
    inn.random.state = seed;
    tl_conditions link = link_of_seed(seed);
    add_guest(1, false, link);
    add_guest(2, false, link);
    add_guest(3, true, (tl_conditions){.delay = link.delay, .jitter = link.jitter});
    assert_ok(tl_netsim_set(inn.post, &(tl_conditions){.loss = 0.1, .reordering = 0.2}, &error));
    guest *end = inn.guests + inn.guest_count;
    for (int tick = 0; tick < 40 * RATE; tick++) {
        for (guest *each = inn.guests; each < end; each++) {
            wander(each, cuts);
        }
        run(1);
    }
    run(20 * RATE);
    for (guest *each = inn.guests; each < end; each++) {
        assert_true(is_in(each, tl_client_scene(each->client)));
        assert_int_equal(each->answered, each->sent);
        assert_about(count_of(each), each->count);
        assert_true(each->moves >= 3 && each->not_run > 0);
        assert_true(each->goes_answered >= (uint32_t)each->departures);
        assert_int_equal(each->unknown, 0);
        if (!cuts) {
            assert_int_equal(each->departures, each->moves);
            assert_int_equal(each->arrivals, each->moves);
            assert_int_equal(each->losses, 0);
        }
    }
    assert_int_equal(players_in("main") + players_in("near") + players_in("far"), 3);
}

TEST(every_command_is_settled_truthfully_over_bad_links) {
    for (uint64_t seed = 1; seed <= 10; seed++) {
        set_up(NULL);
        wander_with_seed(seed, seed > 5);
        tear_down(NULL);
    }
}

// ---- Wishes

TEST(a_wish_at_connecting_joins_only_that_scene) {
    guest *ann = add_guest(1, false, link_of_seed(4));
    wish(ann, "duel", "room");
    assert_string_equal(ann->verdict, "met");
    run_until(is_in(ann, "duel"));
    assert_int_equal(tl_client_get_stats(ann->client).sessions, 1);
    assert_int_equal(players_in("main"), 0);
}

static void assert_denied(guest *self, const char *words) {
    assert_int_equal(tl_client_ending(self->client), TL_ENDING_DENIED);
    assert_fails(TL_REFUSED, words, tl_client_reconnect(self->client, &error));
}

TEST(a_wish_at_connecting_for_a_full_or_missing_scene_is_final) {
    wish(enter(1), "duel", "room");
    wish(enter(2), "duel", NULL);
    guest *cy = add_guest(3, true, (tl_conditions){0});
    wish(cy, "duel", "room");
    assert_denied(cy, "full");
    guest *di = add_guest(4, true, (tl_conditions){0});
    wish(di, "nowhere", NULL);
    assert_denied(di, "no such scene");
    assert_int_equal(players_in("main"), 0);
    assert_int_equal(players_in("duel"), 2);
}

TEST(a_later_wish_that_is_refused_leaves_the_session_as_it_was) {
    wish(enter(1), "duel", "room");
    wish(enter(2), "duel", NULL);
    guest *cy = enter(3);
    static const char *const refused[][3] = {
        {"duel", NULL, "full"}, {"nowhere", NULL, "no such scene"}, {"loft", "attic", "public"}};
    for (size_t i = 0; i < TL_COUNT_OF(refused); i++) {
        wish(cy, refused[i][0], refused[i][1]);
        require(strstr(cy->verdict, refused[i][2]) != NULL, "it was told: %s", cy->verdict);
    }
    wish(cy, "main", NULL);
    assert_string_equal(cy->verdict, "met");
    assert_int_equal(cy->verdicts, 4);
    assert_int_equal(cy->moves + cy->losses, 0);
    assert_int_equal(tl_client_get_stats(cy->client).sessions, 1);
}

TEST(a_wish_outlasts_its_session) {
    guest *ann = enter(1);
    send(ann, NULL);
    run(2);
    tl_server_disconnect(ann->venue->server, ann->connection);
    assert_ok(tl_client_wish(ann->client, "duel", "room", &error));
    reconnect(ann);
    run_until(is_in(ann, "duel"));
    assert_string_equal(ann->verdict, "met");
    assert_about(count_of(ann), 1);
    wish(ann, "main", NULL);
    assert_int_equal(ann->verdicts, 2);
    assert_string_equal(tl_client_scene(ann->client), "main");
}

TEST(a_second_login_with_a_wish_replaces_the_first) {
    guest *first = enter(1);
    guest *second = add_guest(1, true, (tl_conditions){0});
    wish(second, "duel", "room");
    run(RATE);
    assert_true(is_in(second, "duel"));
    assert_int_equal(tl_client_ending(first->client), TL_ENDING_REPLACED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_client_follows_within_five_ticks_and_hears_both_scenes),
        FIXTURE_TEST(the_old_view_stands_until_the_next_scene_answers),
        FIXTURE_TEST(one_who_missed_its_departure_resumes_to_hear_it),
        FIXTURE_TEST(one_who_arrives_waits_ten_seconds_and_is_then_found_through_main),
        cmocka_unit_test(every_command_is_settled_truthfully_over_bad_links),
        FIXTURE_TEST(a_wish_at_connecting_joins_only_that_scene),
        FIXTURE_TEST(a_wish_at_connecting_for_a_full_or_missing_scene_is_final),
        FIXTURE_TEST(a_later_wish_that_is_refused_leaves_the_session_as_it_was),
        FIXTURE_TEST(a_wish_outlasts_its_session),
        FIXTURE_TEST(a_second_login_with_a_wish_replaces_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
