// Rewinding in a Lua game: shots over a bad link, replays of them, and reloads.
#include "harness.h"

#include "store/replay.h"
#include "store/snapshot.h"
#include "world/world.h"

#include <tellus/client.h>
#include <tellus/netsim.h>
#include <tellus/rewind.h>
#include <tellus/server.h>

#define RANGE "tests/rewind/range/main.lua"

enum {
    HARE = 0,
    SHOOT = 0,
    SHOOT_PLAINLY,
    LOOK,
    TICK_RATE = 30,
    WINDOW = 15,      // ticks
    FRAME_RATE = 144, // so that frames fall anywhere within ticks
    FRAMES_PER_SHOT = 11,
};

// The range, its server, and one marksman.
typedef struct range {
    transcript log;
    tl_game *game;
    tl_world *world;
    tl_server *server;
    tl_connection connection;
    tl_client *client;
    tl_netsim *up, *down;
    int frames;
    int sent, answered, hits;
    double most_ticks_ago;
} range;

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    range *self = context;
    require(refusal == NULL, "command %u was refused: %s", sequence, refusal);
    self->answered++;
    self->hits += result.tag == TL_VALUE_BOOL && result.number != 0;
    double ticks_ago = tl_value_find(result, tl_text("ticks_ago")).number;
    self->most_ticks_ago = TL_MAX(self->most_ticks_ago, ticks_ago);
}

static void open_range(range *self, uint64_t seed, tl_conditions link) {
    *self = (range){0};
    self->game = load_file(RANGE, seed, &self->log);
    self->world = tl_game_world(self->game);
    self->server = tl_server_create(self->world, NULL, NULL);
    self->connection = tl_server_accept(self->server, NULL, NULL);
    self->client =
        tl_client_create(&(tl_client_options){.callbacks = {self, .answer = on_answer}}, NULL);
    self->up = tl_netsim_create(2 * seed, NULL, NULL);
    self->down = tl_netsim_create(2 * seed + 1, NULL, NULL);
    assert_ok(tl_netsim_set(self->up, &link, &error));
    assert_ok(tl_netsim_set(self->down, &link, &error));
}

static void close_range(range *self) {
    assert_logged(&self->log, "");
    tl_client_destroy(self->client);
    tl_netsim_destroy(self->up);
    tl_netsim_destroy(self->down);
    tl_server_destroy(self->server);
    tl_game_destroy(self->game);
}

static void serve(range *self, double now) {
    for (tl_bytes packet; tl_netsim_receive(self->up, now, &packet);) {
        assert_ok(tl_server_receive(self->server, self->connection, packet, &error));
    }
    if (now * TICK_RATE < (double)tl_world_tick(self->world)) {
        return;
    }
    assert_ok(tl_server_tick(self->server, &error));
    for (tl_output output; tl_server_next_output(self->server, &output);) {
        require(output.dropped == NULL, "%s", output.dropped);
        assert_ok(tl_netsim_send(self->down, output.packet, now, &error));
    }
}

// Aims at the very middle of the hare as it is drawn.
static void fire(range *self, int command, double now) {
    tl_entity hare = 0;
    do {
        hare = tl_client_next_entity(self->client, hare);
        assert_int_not_equal(hare, 0);
    } while (tl_client_kind(self->client, hare) != HARE);
    tl_pose aim = tl_client_pose_at(self->client, hare, tl_client_draw_tick(self->client, now));
    const tl_value args[] = {tl_number(aim.x), tl_number(aim.y)};
    assert_int_equal(tl_client_send(self->client, command, args, NULL), ++self->sent);
}

// `command` is -1 for none.
static void run_frames(range *self, int frames, int command) {
    for (int i = 0; i < frames; i++) {
        double now = (double)self->frames++ / FRAME_RATE;
        serve(self, now);
        for (tl_bytes packet; tl_netsim_receive(self->down, now, &packet);) {
            assert_ok(tl_client_receive(self->client, packet, now, &error));
        }
        tl_client_advance(self->client, now);
        if (command >= 0 && i % FRAMES_PER_SHOT == 0) {
            fire(self, command, now);
        }
        for (tl_bytes packet; tl_client_next_packet(self->client, now, &packet);) {
            assert_ok(tl_netsim_send(self->up, packet, now, &error));
        }
    }
}

static void fire_volley(range *self, int command, int shots) {
    run_frames(self, 3 * FRAME_RATE, -1);
    run_frames(self, shots * FRAMES_PER_SHOT, command);
    run_frames(self, 3 * FRAME_RATE, -1);
    assert_int_equal(self->answered, self->sent);
}

static const tl_conditions bad_link = {.delay = 0.075, .loss = 0.05}; // each way

static double share_of_hits(int command, tl_conditions link) {
    int hits = 0;
    int shots = 0;
    for (uint64_t seed = 1; seed <= 5; seed++) {
        range self;
        open_range(&self, seed, link);
        fire_volley(&self, command, 2000);
        hits += self.hits;
        shots += self.sent;
        close_range(&self);
    }
    print_message("%d hits of %d shots\n", hits, shots);
    return (double)hits / shots;
}

TEST(at_150_ms_and_5_percent_loss_a_shot_at_what_is_drawn_hits_only_if_it_rewinds) {
    assert_true(share_of_hits(SHOOT, bad_link) >= 0.99);
    assert_true(share_of_hits(SHOOT_PLAINLY, bad_link) < 0.05);
}

TEST(a_sender_whose_link_is_slower_than_the_window_is_clamped_to_it) {
    range self;
    open_range(&self, 1, (tl_conditions){.delay = 0.4});
    fire_volley(&self, LOOK, 20);
    assert_about(self.most_ticks_ago, WINDOW);
    fire_volley(&self, SHOOT, 100);
    assert_in_range(self.hits, 0, 10);
    close_range(&self);
}

TEST(a_claim_to_have_seen_the_future_gets_the_present) {
    transcript log;
    tl_game *game = load_game("tellus.kind('hare', {})\n"
                              "tellus.rewind { kinds = { 'hare' } }\n"
                              "tellus.command('look', {}, function()\n"
                              "  print(tellus.tick() - tellus.seen_tick())\n"
                              "end, { rewind = true })\n",
                              1, &log);
    tl_world *world = tl_game_world(game);
    tl_player ann = tl_player_join(world, "Ann", NULL);
    for (int tick = 0; tick < 30; tick++) {
        assert_ok(tl_world_step(world, &error));
    }
    const double claims[] = {31.5, 1e18, 1e300, 28.5, -1e300};
    for (uint32_t i = 0; i < TL_COUNT_OF(claims); i++) {
        assert_ok(tl_player_submit_seen(world, ann, i + 1, 0, NULL, claims[i], &error));
    }
    assert_ok(tl_world_step(world, &error));
    assert_logged(&log, "0\n0\n0\n2.5\n10\n");
    tl_game_destroy(game);
}

// ---- Replaying

static uint64_t hash_after_replay(tl_bytes snapshot, tl_bytes journal) {
    source_file source;
    const char *text = read_source(RANGE, &source);
    tl_game_options options = {.source = {(const uint8_t *)text, strlen(text)}};
    tl_game *game = tl_game_create_blank(&options, NULL);
    tl_world *world = tl_game_world(game);
    assert_ok(tl_snapshot_read(world, snapshot, &error));
    tl_reader reader = {.bytes = journal};
    for (tl_journal_entry entry; tl_journal_read(&reader, &entry);) {
        assert_ok(tl_replay_apply(world, world->schema, &entry, &error));
        if (entry.type == TL_ENTRY_STEP) {
            tl_world_clear_changes(world);
        }
    }
    uint64_t hash = tl_world_hash(world);
    tl_game_destroy(game);
    return hash;
}

// The hare counts its hits, so the hash tells if any shot went otherwise.
static void replays_exactly(uint64_t seed) {
    range self;
    open_range(&self, seed, bad_link);
    if (seed > 1) { // with shots on their way, that will look back past the snapshot
        run_frames(&self, 3 * FRAME_RATE, -1);
        run_frames(&self, FRAME_RATE + (int)seed, SHOOT);
    }
    tl_writer snapshot = {.allocator = &(tl_allocator){0}};
    tl_writer journal = {.allocator = &(tl_allocator){0}};
    assert_ok(tl_snapshot_write(self.world, &snapshot, &error));
    tl_world_keep_journal(self.world, &journal);
    fire_volley(&self, SHOOT, 100);
    assert_true(self.hits > 90);
    assert_int_equal(hash_after_replay(tl_writer_bytes(&snapshot), tl_writer_bytes(&journal)),
                     tl_world_hash(self.world));
    close_range(&self);
    tl_writer_free(&snapshot);
    tl_writer_free(&journal);
}

TEST(a_session_replays_to_the_same_hash_from_its_start_or_from_within_the_window) {
    check_seeds(6, replays_exactly);
}

// ---- Reloading

#define TRACK(kinds, rewind)                                                             \
    kinds "\n" rewind "\n"                                                               \
          "tellus.on('start', function() tellus.data.hare = tellus.spawn('hare') end)\n" \
          "tellus.on('tick', function() tellus.data.hare.x = tellus.tick() end)\n"       \
          "tellus.command('look', {}, function()\n"                                      \
          "  print(tellus.tick() - tellus.seen(tellus.data.hare).x)\n"                   \
          "end, { rewind = true })\n"

#define HARES "tellus.kind('hare', {})"
#define FOXES_TOO "tellus.kind('fox', {}) tellus.kind('hare', {})"

// Runs two ticks: the one that a new script takes over, and one in which Ann claims tick 0.
static void reload_and_look(tl_game **game, const char *source) {
    tl_game_options options = {.source = {(const uint8_t *)source, strlen(source)}};
    assert_ok(tl_game_reload(game, &options, &error));
    tl_world *world = tl_game_world(*game);
    assert_ok(tl_world_step(world, &error));
    assert_ok(tl_player_submit_seen(world, 1, (uint32_t)world->tick, 0, NULL, 0, &error));
    assert_ok(tl_world_step(world, &error));
}

TEST(a_reload_keeps_the_past_unless_it_lists_other_kinds) {
    transcript log;
    tl_game *game = load_game(TRACK(HARES, "tellus.rewind { kinds = { 'hare' } }"), 1, &log);
    tl_world *world = tl_game_world(game);
    assert_int_equal(tl_player_join(world, "Ann", NULL), 1);
    for (int tick = 0; tick < 30; tick++) {
        assert_ok(tl_world_step(world, &error));
    }
    reload_and_look(&game, TRACK(FOXES_TOO, "tellus.rewind { kinds = { 'hare' } }"));
    reload_and_look(&game, TRACK(FOXES_TOO, "tellus.rewind { kinds = { 'hare' }, seconds = 2 }"));
    reload_and_look(&game, TRACK(FOXES_TOO, "tellus.rewind { kinds = { 'hare' }, seconds = 0.1 }"));
    reload_and_look(&game, TRACK(FOXES_TOO, "tellus.rewind { kinds = { 'hare', 'fox' } }"));
    assert_logged(&log, "10.0\n11.0\n2.0\n1.0\n");
    reload_and_look(&game, TRACK(FOXES_TOO, ""));
    assert_non_null(strstr(log.text, "the past is not kept"));
    assert_int_equal(world->systems.count, 0);
    tl_game_destroy(game);
}

TEST(a_bad_declaration_is_named) {
    static const char *const cases[][2] = {
        {HARES "tellus.rewind {}", "needs a list of kinds"},
        {HARES "tellus.rewind { kinds = {} }", "takes 1 to 32 kinds"},
        {HARES "tellus.rewind { kinds = { 'hore' } }", "did you mean 'hare'"},
        {HARES "tellus.rewind { kinds = { 'hare', 'hare' } }", "listed twice"},
        {HARES "tellus.rewind { kinds = { 'hare' }, seconds = 3 }", "up to 2 seconds"},
        {HARES "tellus.rewind { kinds = { 'hare' }, seconds = 0 }", "above 0"},
        {HARES "for _ = 1, 2 do tellus.rewind { kinds = { 'hare' } } end", "comes once"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        transcript log;
        assert_gives_nothing(TL_INVALID, cases[i][1], try_game(cases[i][0], 1, &log, &error));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            at_150_ms_and_5_percent_loss_a_shot_at_what_is_drawn_hits_only_if_it_rewinds),
        cmocka_unit_test(a_sender_whose_link_is_slower_than_the_window_is_clamped_to_it),
        cmocka_unit_test(a_claim_to_have_seen_the_future_gets_the_present),
        cmocka_unit_test(
            a_session_replays_to_the_same_hash_from_its_start_or_from_within_the_window),
        cmocka_unit_test(a_reload_keeps_the_past_unless_it_lists_other_kinds),
        cmocka_unit_test(a_bad_declaration_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
