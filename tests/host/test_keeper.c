// The keeper with its threads, which ThreadSanitizer also runs.
#include "host/embargo.h"
#include "host/keeper.h"
#include "host/playback.h"
#include "store/snapshot.h"
#include "support/scratch.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#define FOLDER "world"

typedef struct kept {
    tl_log log;
    char logged[4096];
    char script[1024];
    tl_keeper_options options;
    tl_keeper *keeper;
    tl_game *game;
    tl_world *world;
} kept;

static void prepare(kept *self, int tick_rate, int entities, const char *each_tick) {
    *self = (kept){.log.stream = fmemopen(self->logged, sizeof self->logged - 1, "w")};
    snprintf(self->script, sizeof self->script,
             "tellus.game { tick_rate = %d } tellus.kind('stone', {}) local count = 0\n"
             "tellus.on('start', function() for i = 1, %d do tellus.spawn('stone') end end)\n"
             "tellus.on('tick', function() %s end)",
             tick_rate, entities, each_tick);
    self->options = (tl_keeper_options){
        .folder = FOLDER,
        .purpose = "test",
        .log = &self->log,
        .snapshot_seconds = 1e6,
        .retention = {UINT64_MAX, UINT64_MAX},
    };
}

static void open_kept(kept *self) {
    tl_game_options scripts = {.source = {(const uint8_t *)self->script, strlen(self->script)}};
    tl_error error;
    self->keeper = tl_keeper_open(&self->options, &scripts, &self->game, &error);
    require(self->keeper != NULL, "%s", error.message);
    self->world = tl_game_world(self->game);
}

static tl_status close_kept(kept *self, tl_error *error) {
    tl_status status = tl_keeper_close(self->keeper, error);
    tl_game_destroy(self->game);
    assert_int_equal(fclose(self->log.stream), 0);
    return status;
}

static uint64_t tick(kept *self, bool shown) {
    assert_int_equal(tl_world_step(self->world, NULL), TL_OK);
    return tl_keeper_end_tick(self->keeper, shown);
}

// Ticks go on all the while. Gives the hash of the world as it was when the snapshot was begun.
static uint64_t take_snapshot(kept *self) {
    tl_keeper_ask_for_snapshot(self->keeper);
    tick(self, true);
    uint64_t hash = tl_world_hash(self->world);
    while (tl_keeper_is_taking_snapshot(self->keeper)) {
        tick(self, true);
        tl_keeper_catch_up(self->keeper);
        uv_sleep(5);
    }
    return hash;
}

// Of what a reader finds, at the newest snapshot or else at the journal's end.
static uint64_t hash_on_disk(bool to_the_end) {
    tl_error error;
    tl_archive *archive = tl_archive_open(FOLDER, &error);
    require(archive != NULL, "%s", error.message);
    tl_playback_options options = {.archive = archive, .from = UINT64_MAX};
    tl_playback *playback = tl_playback_open(&options, &error);
    require(playback != NULL, "%s", error.message);
    assert_int_equal(tl_playback_run(playback, to_the_end ? UINT64_MAX : 0, NULL, &error), TL_OK);
    uint64_t hash = tl_world_hash(tl_game_world(tl_playback_game(playback)));
    tl_playback_close(playback);
    assert_int_equal(tl_archive_close(archive, NULL), TL_OK);
    return hash;
}

static sqlite3 *open_database(void) {
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(FOLDER "/world.db", &database), SQLITE_OK);
    sqlite3_busy_timeout(database, 60000);
    return database;
}

static void execute(sqlite3 *database, const char *sql) {
    require(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
            sqlite3_errmsg(database));
}

static const char spawn_at_random[] = "tellus.spawn('stone', { x = math.random(99) })";

static void count_news(void *count) {
    atomic_fetch_add((atomic_int *)count, 1);
}

static void snapshots_are_of_the_world_as_it_was(void **state) {
    (void)state;
    for (int large = 0; large < 2; large++) {
        kept self;
        prepare(&self, 20, large ? 30000 : 10, spawn_at_random);
        open_kept(&self);
        assert_int_equal(tl_world_is_small(self.world), !large);
        atomic_int news = 0;
        tl_keeper_listen(self.keeper, count_news, &news);
        for (int round = 0; round < 2; round++) {
            assert_int_not_equal(tl_player_join(self.world, "ann", NULL), 0);
            uint64_t hash = take_snapshot(&self);
            assert_int_equal(hash_on_disk(false), hash);
            assert_int_equal(hash_on_disk(true), tl_world_hash(self.world));
        }
        assert_true(atomic_load(&news) >= 2);

        tl_keeper_ask_for_snapshot(self.keeper); // and stop in the midst of it
        tick(&self, false);
        tick(&self, false);
        uint64_t last = tl_world_hash(self.world);
        assert_int_equal(close_kept(&self, NULL), TL_OK);
        assert_int_equal(hash_on_disk(false), last);
        assert_string_equal(self.logged, "");
        remove_tree(FOLDER);
    }
}

// Its counter would start again in a replay from the second snapshot, and no sample covers data.
static void a_script_with_unsaved_variables_gets_direct_snapshots(void **state) {
    (void)state;
    kept self;
    prepare(&self, 20, 30000, "count = count + 1; tellus.data.count = count");
    open_kept(&self);
    take_snapshot(&self);
    uint64_t hash = take_snapshot(&self);
    assert_int_equal(hash_on_disk(false), hash);
    assert_int_equal(close_kept(&self, NULL), TL_OK);
    assert_non_null(strstr(self.logged, "directly, because a script keeps state in its variables"));
}

// One random number is drawn behind the journal's back.
static void a_replay_that_differs_gives_way_to_a_direct_snapshot(void **state) {
    (void)state;
    kept self;
    prepare(&self, 20, 30000, "tellus.spawn('stone', { x = tellus.tick() % 9999 })");
    open_kept(&self);
    take_snapshot(&self);
    assert_string_equal(self.logged, "");
    (void)tl_world_random(self.world, 0);
    take_snapshot(&self);
    assert_non_null(strstr(self.logged, "its replay differs by tick"));
    assert_non_null(strstr(self.logged, "pausing to take one directly"));

    tl_archive *archive = tl_archive_open(FOLDER, NULL);
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(archive, &count);
    uint64_t newest = snapshots[count - 1].tick;
    assert_int_equal(tl_archive_close(archive, NULL), TL_OK);
    uint64_t on_disk = hash_on_disk(false);
    tl_game_options scripts = {.source = {(const uint8_t *)self.script, strlen(self.script)}};
    tl_game *twin = tl_game_create(&scripts, NULL);
    (void)tl_world_random(tl_game_world(twin), 0);
    while (tl_world_tick(tl_game_world(twin)) < newest) {
        assert_int_equal(tl_world_step(tl_game_world(twin), NULL), TL_OK);
    }
    assert_true(newest > 2);
    assert_int_equal(on_disk, tl_world_hash(tl_game_world(twin)));
    tl_game_destroy(twin);
    assert_int_equal(close_kept(&self, NULL), TL_OK);
}

static void a_damaged_snapshot_is_passed_over_and_replaced(void **state) {
    (void)state;
    kept self;
    prepare(&self, 20, 10, spawn_at_random);
    open_kept(&self);
    tick(&self, false);
    uint64_t hash = tl_world_hash(self.world);
    assert_int_equal(close_kept(&self, NULL), TL_OK);
    sqlite3 *database = open_database();
    execute(database, "UPDATE chunks SET bytes = x'00' WHERE id = (SELECT max(id) FROM chunks)");
    sqlite3_close(database);

    prepare(&self, 20, 10, spawn_at_random);
    open_kept(&self);
    assert_non_null(strstr(self.logged, "passed over 1 damaged snapshot"));
    assert_int_equal(tl_world_hash(self.world), hash);
    assert_true(tl_keeper_is_taking_snapshot(self.keeper));
    assert_int_equal(close_kept(&self, NULL), TL_OK);
}

static void an_idle_world_is_written_once_a_minute(void **state) {
    (void)state;
    kept self;
    prepare(&self, 20, 10, "tellus.data.dice = math.random(6)");
    open_kept(&self);
    uint64_t settled = 0;
    for (int i = 0; i < 20; i++) {
        settled = tick(&self, false);
    }
    uint64_t position = 0;
    for (int i = 0; i < 10 * 60 * 20; i++) {
        position = tick(&self, false);
    }
    assert_int_equal(position, settled + 10);
    tl_keeper_catch_up(self.keeper);
    tl_archive *archive = tl_archive_open(FOLDER, NULL);
    tl_stretch stretch;
    assert_int_equal(tl_archive_read_stretch(archive, position, &stretch, NULL), TL_OK);
    assert_int_equal(stretch.entries.size, 60 * 20 / 8);
    assert_int_equal(tl_archive_close(archive, NULL), TL_OK);
    assert_int_equal(close_kept(&self, NULL), TL_OK);
}

// Another writer's lock stands in for a disk that hangs.
static void ticks_do_not_wait_for_the_disk_but_give_up_on_it(void **state) {
    (void)state;
    kept self;
    prepare(&self, 2, 10, spawn_at_random);
    open_kept(&self);
    uint64_t before = tick(&self, true);
    tl_keeper_catch_up(self.keeper);
    sqlite3 *database = open_database();
    execute(database, "BEGIN IMMEDIATE");
    uint64_t position = 0;
    tl_error error;
    for (int i = 0; i < 2 * TL_MAX_UNSAVED_SECONDS; i++) {
        assert_true(tick(&self, true) > before);
        assert_int_equal(tl_keeper_check(self.keeper, &position, &error), TL_OK);
        assert_int_equal(position, before);
    }
    tick(&self, true);
    assert_int_equal(tl_keeper_check(self.keeper, &position, &error), TL_FULL);
    assert_non_null(strstr(error.message, "has fallen 30 s or 512 MB behind"));
    execute(database, "ROLLBACK");
    sqlite3_close(database);
    assert_int_equal(close_kept(&self, &error), TL_FULL);
}

// A connection that sends nonsense gets a farewell, and is then dropped.
static void output_is_released_in_order_and_no_sooner_than_it_is_kept(void **state) {
    (void)state;
    tl_game *game = tl_game_create(&(tl_game_options){0}, NULL);
    tl_server *server = tl_server_create(tl_game_world(game), NULL, NULL);
    tl_embargo embargo = {0};
    tl_connection connections[40];
    tl_output output;
    for (uint64_t position = 1; position <= 40; position++) {
        tl_connection connection = connections[position - 1] = tl_server_accept(server, NULL, NULL);
        tl_bytes nonsense = {(const uint8_t *)"\xff\xff\xff", 3};
        assert_int_not_equal(tl_server_receive(server, connection, nonsense, NULL), TL_OK);
        assert_int_equal(tl_server_tick(server, NULL), TL_OK);
        assert_true(tl_embargo_take(&embargo, server));
        assert_true(tl_embargo_is_unsealed(&embargo));
        tl_embargo_seal(&embargo, position);
        if (position > 3) {
            assert_true(tl_embargo_release(&embargo, position - 3, &output));
            assert_true(output.connection == connections[position - 4] && output.packet.size > 0);
            assert_true(tl_embargo_release(&embargo, position - 3, &output));
            assert_true(output.connection == connections[position - 4] && output.dropped != NULL);
            assert_true(strlen(output.dropped) > 10);
        }
        assert_false(tl_embargo_release(&embargo, TL_MAX(position, 3U) - 3, &output));
    }
    assert_in_range(embargo.held.count, 6, 16);
    while (tl_embargo_release(&embargo, 40, &output)) {
    }
    assert_int_equal(tl_embargo_size(&embargo), 0);
    tl_embargo_free(&embargo);
    tl_server_destroy(server);
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(snapshots_are_of_the_world_as_it_was),
        SCRATCH_TEST(a_script_with_unsaved_variables_gets_direct_snapshots),
        SCRATCH_TEST(a_replay_that_differs_gives_way_to_a_direct_snapshot),
        SCRATCH_TEST(a_damaged_snapshot_is_passed_over_and_replaced),
        SCRATCH_TEST(an_idle_world_is_written_once_a_minute),
        SCRATCH_TEST(ticks_do_not_wait_for_the_disk_but_give_up_on_it),
        cmocka_unit_test(output_is_released_in_order_and_no_sooner_than_it_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
