// A mirror's viewers hold what the player whom they follow holds, at any pace.
#include "support/rig.h"
#include "world/mirror.h"
#include "world/showing.h"
#include "world/world.h"

#include <math.h>
#include <stdio.h>

enum {
    SPECTATORS = 2
};

// Only the client and the counts of a spectator's peer are used.
typedef struct audience {
    test_rig *rig;
    tl_mirror *mirror;
    tl_server *server;
    test_peer spectators[SPECTATORS];
    double now;
} audience;

static void hear(void *context, int event, const tl_value *args) {
    (void)args;
    ((test_peer *)context)->hits_heard += event == HIT;
}

static void take_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    (void)sequence, (void)result;
    test_peer *spectator = context;
    (void)snprintf(spectator->refusal, sizeof spectator->refusal, "%s", refusal ? refusal : "");
}

static void open_doors(audience *self, test_rig *rig) {
    *self = (audience){.rig = rig};
    self->mirror = tl_mirror_create(tl_world_schema(rig->world), 1000, NULL);
    assert_non_null(self->mirror);
    tl_server_options boundless = {.min_budget = UINT32_MAX};
    self->server = tl_server_create(tl_mirror_world(self->mirror), &boundless, NULL);
    for (int i = 0; i < SPECTATORS; i++) {
        test_peer *spectator = &self->spectators[i];
        tl_client_options client = {
            .callbacks = {.context = spectator, .event = hear, .answer = take_answer},
            .reliable = i == 0,
        };
        tl_connection_options connection = {.user = spectator, .reliable = client.reliable};
        spectator->rig = rig;
        spectator->client = tl_client_create(&client, NULL);
        spectator->connection = tl_server_accept(self->server, &connection, NULL);
    }
}

static void close_doors(audience *self) {
    for (int i = 0; i < SPECTATORS; i++) {
        assert_int_equal(tl_client_get_stats(self->spectators[i].client).mismatches, 0);
        tl_client_destroy(self->spectators[i].client);
    }
    tl_server_destroy(self->server);
    tl_mirror_destroy(self->mirror);
    rig_destroy(self->rig);
}

static void show(audience *self, double fraction) {
    self->now += 0.05;
    tl_bytes packet;
    for (test_peer *peer = self->spectators; peer < self->spectators + SPECTATORS; peer++) {
        while (tl_client_next_packet(peer->client, self->now, &packet)) {
            assert_ok(tl_server_receive(self->server, peer->connection, packet, &error));
        }
    }
    assert_ok(tl_mirror_settle(self->mirror, self->rig->world, fraction, &error));
    assert_ok(tl_server_tick(self->server, &error));
    for (tl_output output; tl_server_next_output(self->server, &output);) {
        const test_peer *peer = output.user;
        assert_ok(tl_client_receive(peer->client, output.packet, self->now, &error));
    }
}

// A rig's server clears the tick's changes, so the original is advanced without it.
static void play(audience *self, void (*act)(test_rig *rig)) {
    tl_world_clear_changes(self->rig->world);
    self->rig->hits.count = 0;
    self->rig->on_tick = act;
    assert_ok(tl_world_advance(self->rig->world, &error));
    assert_ok(tl_mirror_take_tick(self->mirror, self->rig->world, &error));
}

static void churn(test_rig *rig) {
    rig_churn(rig, 60, 70);
}

// Each player keeps its place in the world, and its client takes no further part.
static test_rig *rig_with_players(uint64_t seed, int count) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    for (int i = 0; i < count; i++) {
        rig_connect(rig, NULL);
    }
    rig_run(rig, 3);
    return rig;
}

static bool is_seen(const test_peer *player, tl_entity entity) {
    const tl_world *world = player->rig->world;
    tl_pose pose = tl_entity_pose(world, entity);
    tl_plane plane = tl_entity_plane(world, entity);
    tl_showing rule = tl_showing_of(world, entity, player->player);
    return tl_entity_exists(world, entity) && rule != TL_SHOW_NEVER &&
           (rule == TL_SHOW_ALWAYS ? oracle_eye(player).plane == plane
                                   : oracle_reaches(player, plane, pose.x, pose.y, 1));
}

static void compare_entity(const test_peer *spectator, tl_entity id, const test_peer *player) {
    const tl_world *world = player->rig->world;
    tl_entity entity = peer_original(spectator, id);
    bool owned = tl_entity_owner(world, entity) == player->player;
    assert_true(is_seen(player, entity));
    assert_int_equal(tl_client_owns(spectator->client, id), owned);
    assert_int_equal(hash_pose(tl_client_pose(spectator->client, id)),
                     hash_pose(tl_entity_pose(world, entity)));
    assert_int_equal(
        tl_animation_hash(tl_client_animation(spectator->client, id, INFINITY, NULL), 0),
        tl_animation_hash(tl_entity_animation(world, entity, NULL), 0));
    for (int field = 0; field < (tl_entity_kind(world, entity) == ROCK ? 2 : FIELD_COUNT);
         field++) {
        bool hidden = field == SECRET || (field > SECRET && !owned);
        tl_value expected = hidden ? tl_none() : tl_entity_get(world, entity, field);
        tl_value held = peer_read(spectator, id, field);
        if (!hidden && (field == TARGET || field == PET)) {
            assert_int_equal(held.entity, peer_find(spectator, expected.entity));
        } else {
            assert_int_equal(hash_value(held, false), hash_value(expected, false));
        }
    }
}

static void compare(const test_peer *spectator, const test_peer *player) {
    const test_rig *rig = player->rig;
    uint32_t seen = 0;
    for (size_t serial = 1; serial < rig->entities.count; serial++) {
        seen += is_seen(player, rig->entities.items[serial]);
    }
    assert_int_equal(tl_client_entity_count(spectator->client), seen);
    for (tl_entity id = 0; (id = tl_client_next_entity(spectator->client, id)) != 0;) {
        compare_entity(spectator, id, player);
    }
    tl_entity avatar = tl_player_avatar(rig->world, player->player);
    assert_int_equal(tl_client_avatar(spectator->client), peer_find(spectator, avatar));
}

static void follows_at_any_pace(uint64_t seed) {
    audience self;
    open_doors(&self, rig_with_players(seed, 3));
    tl_random random = {seed};
    for (int scene = 0; scene < 12; scene++) {
        const test_peer *player = self.rig->peers.items[scene / 3 % 3];
        tl_mirror_follow(self.mirror, player->player);
        for (int shown = 0; shown < 10; shown++) {
            for (int ticks = random_int(&random, 0, 4); ticks > 0; ticks--) {
                play(&self, churn);
            }
            show(&self, random_chance(&random, 0.5) ? 0.5 : 0);
        }
        for (int shown = 0; shown < 4; shown++) {
            show(&self, 0);
        }
        for (int i = 0; i < SPECTATORS; i++) {
            compare(&self.spectators[i], player);
        }
    }
    close_doors(&self);
}

TEST(spectators_hold_what_their_player_may_see) {
    check_seeds(12, follows_at_any_pace);
}

static void hit_each_way(test_rig *rig) {
    tl_entity victim = rig_spawn(rig, ROCK, 0, 0);
    rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, victim);
    rig_hit(rig, (tl_audience){.tag = TL_TO_PLAYER, .player = 1}, victim);
    rig_hit(rig, (tl_audience){.tag = TL_TO_NEARBY, .x = 10}, victim);
    rig_hit(rig, (tl_audience){.tag = TL_TO_PLAYER, .player = 2}, victim);
    rig_hit(rig, (tl_audience){.tag = TL_TO_NEARBY, .x = 500}, victim);
}

TEST(spectators_hear_their_players_events_once_and_are_refused_commands) {
    audience self;
    open_doors(&self, rig_with_players(1, 2));
    tl_mirror_follow(self.mirror, 1);
    show(&self, 0);
    play(&self, hit_each_way);
    play(&self, hit_each_way);
    show(&self, 0);
    assert_true(tl_client_send(self.spectators[0].client, COUNT, VALUES(tl_number(1)), NULL));
    show(&self, 0);
    show(&self, 0);
    assert_int_equal(self.spectators[0].hits_heard, 6);
    assert_int_equal(self.spectators[1].hits_heard, 6);
    assert_string_equal(self.spectators[0].refusal, "this is a replay, which can only be watched");
    close_doors(&self);
}

static void set_off(test_rig *rig) {
    tl_step step;
    assert_ok(tl_step_parse(&step, "xyz=20,0,0 duration:10", &error));
    assert_ok(tl_entity_animate(rig->world, rig_spawn(rig, ROCK, 0, 0), &step, &error));
}

static void assert_walked(const audience *self, double x, uint64_t ticks) {
    const tl_client *client = self->spectators[0].client;
    tl_entity walker = tl_client_next_entity(client, 0);
    uint64_t began = 0;
    tl_client_animation(client, walker, INFINITY, &began);
    assert_about(tl_client_pose(client, walker).x, x);
    assert_int_equal(tl_client_tick(client) - began, ticks);
}

TEST(a_walk_keeps_the_pace_of_the_original) {
    audience self;
    open_doors(&self, rig_with_players(1, 1));
    play(&self, set_off);
    for (int i = 0; i < 30; i++) {
        play(&self, NULL);
    }
    for (int i = 0; i < 50; i++) {
        show(&self, 0);
    }
    assert_walked(&self, 3, 30);
    show(&self, 0.5);
    assert_walked(&self, 3.05, 30);
    for (int i = 0; i < 70; i++) {
        play(&self, NULL);
    }
    show(&self, 0);
    assert_walked(&self, 10, 100);
    close_doors(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spectators_hold_what_their_player_may_see),
        cmocka_unit_test(spectators_hear_their_players_events_once_and_are_refused_commands),
        cmocka_unit_test(a_walk_keeps_the_pace_of_the_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
