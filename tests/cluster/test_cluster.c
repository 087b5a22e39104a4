// Registries and vaults against a real NATS server. Given the URL of a cluster, it runs only the
// race, on that. The faults of whole servers are for tests/cluster/*.check.mjs.
#include "cluster/broker_parts.h"
#include "cluster/cluster_parts.h"
#include "cluster/ledger.h"
#include "host/keeper.h"
#include "host/playback.h"
#include "host/schedule.h"
#include "support/nats.h"
#include "support/scratch.h"

#include <signal.h>
#include <string.h>

// Waits for what another thread or server will soon make so.
#define eventually(truth)                                                          \
    for (uint64_t began = uv_hrtime(); !(truth); uv_sleep(5)) {                    \
        require(uv_hrtime() - began < 60 * TL_SECOND, "never came true: " #truth); \
    }

static nats_server nats;
static tl_log quiet;

static int set_up(void **state) {
    int status = scratch_enter(state);
    nats = (nats_server){0};
    nats_start(&nats);
    quiet = (tl_log){.stream = fopen("log", "w")};
    return status;
}

static int tear_down(void **state) {
    nats_kill(&nats);
    return fclose(quiet.stream) + scratch_leave(state);
}

static tl_registry *join_with(const char *name, const char *url, tl_key *key) {
    tl_cluster_options options = {{.urls = nats.url, .name = name},
                                  url,
                                  .lease_seconds = 1,
                                  .most_scenes = 1000,
                                  .log = &quiet};
    tl_error error;
    tl_registry *registry = tl_cluster_join(&options, key, &error);
    require(registry != NULL, "%s", error.message);
    return registry;
}

static tl_registry *join(const char *url) {
    return join_with("test", url, &(tl_key){0});
}

static tl_broker *broker_of(tl_registry *registry) {
    return ((tl_cluster *)registry)->broker;
}

static tl_status try_claim(tl_registry *registry, const char *name, const char *type,
                           tl_scene_card *card) {
    tl_error error;
    return registry->claim(registry, (tl_scene_claim){name, .type = type}, card, &error);
}

static tl_scene_card claim(tl_registry *registry, const char *name, const char *type) {
    tl_scene_card card;
    eventually(try_claim(registry, name, type, &card) == TL_OK);
    return card;
}

static bool has_news(tl_registry *registry, unsigned type, const char *scene) {
    for (tl_registry_news news; registry->next_news(registry, &news);) {
        if (news.type == type && strcmp(news.scene, scene) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_stored(tl_registry *registry, tl_stream stream, const char *pattern) {
    tl_stored last = {0};
    tl_status status = tl_broker_get_last(broker_of(registry), stream, pattern, &last, NULL);
    tl_stored_free(&last);
    assert_true(status == TL_OK || status == TL_NOT_FOUND);
    return status == TL_OK;
}

// ---- A kept world

typedef struct kept {
    tl_registry *registry;
    tl_scene_card card;
    tl_lodging lodging;
    tl_keeper *keeper;
    tl_game *game;
    tl_world *world;
} kept;

// Its random stones make a snapshot of several chunks.
static void open_kept(kept *self, tl_registry *registry, tl_scene_card card, int stones) {
    *self = (kept){registry, .card = card};
    assert_ok(registry->fetch(registry, &card, &self->lodging, &error));
    char script[512];
    snprintf(
        script, sizeof script,
        "tellus.kind('stone', { a = tellus.int(0, 1000000000), b = tellus.int(0, 1000000000) })\n"
        "local function add() tellus.spawn('stone', { a = math.random(1000000000), b = "
        "math.random(1000000000) }) end\n"
        "tellus.on('start', function() for i = 1, %d do add() end end) tellus.on('tick', add)",
        stones);
    tl_game_options scripts = {.source = {(const uint8_t *)script, strlen(script)}};
    tl_keeper_options options = {self->lodging.folder, "test", &quiet, 1e6,
                                 .vault = self->lodging.vault};
    tl_error error;
    self->keeper = tl_keeper_open(&options, &scripts, &self->game, &error);
    require(self->keeper != NULL, "%s", error.message);
    assert_int_equal(tl_keeper_is_new(self->keeper), self->lodging.is_vacant);
    self->world = tl_game_world(self->game);
}

static tl_status close_kept(kept *self, tl_parting parting, tl_error *error) {
    tl_status status = tl_keeper_close(self->keeper, error);
    tl_game_destroy(self->game);
    self->registry->release(self->registry, &self->card, &self->lodging, parting);
    return status;
}

static uint64_t tick(kept *self) {
    assert_int_equal(tl_world_step(self->world, NULL), TL_OK);
    return tl_keeper_end_tick(self->keeper, true);
}

static uint64_t kept_so_far(kept *self) {
    uint64_t position = 0;
    assert_ok(tl_keeper_check(self->keeper, &position, &error));
    return position;
}

static void keep_ticks(kept *self, int count) {
    uint64_t position = 0;
    for (int i = 0; i < count; i++) {
        position = tick(self);
    }
    eventually(kept_so_far(self) == position);
}

// As one that has been told that it holds the scene, whatever the first thinks.
static tl_scene_card usurp(tl_registry *registry, const char *name) {
    tl_cluster *cluster = (tl_cluster *)registry;
    tl_deed deed;
    tl_status status = TL_STALE;
    while (status == TL_STALE) {
        assert_ok(tl_gazetteer_read(&cluster->gazetteer, name, &deed, &error));
        deed.holder = cluster->roster.id;
        status = tl_gazetteer_write(&cluster->gazetteer, &deed, NULL);
    }
    return claim(registry, name, NULL);
}

// ---- The directory

TEST(a_scene_has_one_holder_and_its_fence_rises) {
    tl_registry *a = join("http://a/");
    tl_registry *b = join("http://b/");
    tl_scene_card card;
    assert_int_equal(try_claim(a, "cave", NULL, &card), TL_NOT_FOUND);
    tl_scene_card main = claim(a, TL_MAIN_SCENE, NULL);
    assert_true(main.scene.uid == 0 && main.scene.number == 0 && main.holder.is_this);
    tl_scene_card cave = claim(a, "cave", "dungeon");
    assert_true(cave.scene.uid != 0 && cave.scene.number == 1 && cave.fence == 1);
    assert_int_equal(try_claim(b, "cave", "other", &card), TL_STALE);
    assert_string_equal(card.holder.url, "http://a/");
    assert_string_equal(card.scene.type, "dungeon");

    cave.scene.players = 3;
    a->describe(a, &cave);
    eventually(b->find(b, "cave", &card) && card.scene.players == 3);
    a->release(a, &cave, &(tl_lodging){0}, TL_PARTING_ASLEEP);
    card = claim(b, "cave", NULL);
    assert_true(card.scene.uid == cave.scene.uid && card.fence == 2);

    a->retire(a);
    a->release(a, &main, &(tl_lodging){0}, TL_PARTING_AWAKE);
    a->destroy(a);
    eventually(has_news(b, TL_NEWS_ORPHAN, TL_MAIN_SCENE));
    b->destroy(b);
}

TEST(a_closed_scene_leaves_only_its_serial) {
    tl_registry *a = join("http://a/");
    tl_registry *b = join("http://b/");
    kept cave;
    open_kept(&cave, a, claim(a, "cave", "dungeon"), 1);
    keep_ticks(&cave, 1);
    tl_scene_card card;
    eventually(b->find(b, "cave", &card));
    tl_ledger_key world = tl_ledger_key_of(cave.card.scene.uid, TL_LEDGER_RECORDS);
    assert_true(is_stored(a, TL_WORLDS, world.text));
    cave.card.scene.serial = 77;
    assert_ok(close_kept(&cave, TL_PARTING_CLOSED, &error));
    eventually(!is_stored(a, TL_DIRECTORY, "scene.cave"));
    assert_false(is_stored(a, TL_WORLDS, world.text));
    assert_false(
        is_stored(a, TL_WORLDS, tl_ledger_key_of(cave.card.scene.uid, TL_LEDGER_BALES).text));
    eventually(tl_gazetteer_find_number(&((tl_cluster *)b)->gazetteer, 0) == 1);
    assert_int_equal(try_claim(b, "cave", NULL, &card), TL_NOT_FOUND);

    card = claim(b, "cave", "mine");
    assert_true(card.scene.uid != cave.card.scene.uid && card.scene.number == 1);
    assert_int_equal(card.scene.serial, 77);
    assert_fails(TL_STALE, "taken the scene over", a->fetch(a, &cave.card, &cave.lodging, &error));
    a->destroy(a);
    b->destroy(b);
}

static void count_server(void *count, const tl_server_card *card) {
    (void)card;
    ++*(int *)count;
}

static int count_servers(tl_registry *registry) {
    int count = 0;
    registry->list_servers(registry, count_server, &count);
    return count;
}

TEST(new_scenes_are_spread_and_parcels_follow_them) {
    tl_registry *a = join("http://a/");
    tl_registry *b = join("http://b/");
    eventually(count_servers(a) == 2);
    int given = 0;
    tl_scene_card card;
    tl_server_card other = {0};
    for (int i = 0; i < 40; i++) {
        char name[16];
        snprintf(name, sizeof name, "cave-%d", i);
        if (a->claim(a, (tl_scene_claim){name, "dungeon", .may_delegate = true}, &card, NULL) ==
            TL_STALE) {
            other = card.holder;
            // Whether or not it has heard of the scene yet, only its founding may load it.
            assert_fails(TL_SYSTEM, "is being made",
                         b->claim(b, (tl_scene_claim){.name = name}, &card, &error));
            given += claim(b, name, "dungeon").scene.number != 0;
        }
    }
    assert_in_range(given, 15, 25);

    static uint8_t parcel[TL_MAX_PARCEL];
    random_fill(&(tl_random){1}, parcel, sizeof parcel);
    a->forward(a, &other, (tl_bytes){parcel, sizeof parcel});
    tl_registry_news news;
    eventually(b->next_news(b, &news) && news.type == TL_NEWS_PARCEL);
    assert_int_equal(news.parcel.size, sizeof parcel);
    assert_memory_equal(news.parcel.data, parcel, sizeof parcel);
    a->destroy(a);
    b->destroy(b);
}

TEST(games_that_share_nats_share_nothing_else) {
    tl_key keys[] = {{{1}}, {{2}}, {{3}}};
    tl_registry *all[] = {join_with("one", "http://a/", &keys[0]),
                          join_with("one", "http://b/", &keys[1]),
                          join_with("two", "http://c/", &keys[2])};
    assert_true(keys[0].bytes[0] == 1 && keys[1].bytes[0] == 1 && keys[2].bytes[0] == 3);
    tl_scene_card card = claim(all[0], "cave", "dungeon");
    assert_int_equal(try_claim(all[2], "cave", NULL, &card), TL_NOT_FOUND);
    assert_int_equal(count_servers(all[2]), 1);
    for (size_t i = 0; i < TL_COUNT_OF(keys); i++) {
        all[i]->destroy(all[i]);
    }
}

// ---- The vault

TEST(a_new_holder_has_all_that_was_kept_and_the_old_one_keeps_no_more) {
    tl_registry *a = join("http://a/");
    tl_registry *b = join("http://b/");
    kept old;
    open_kept(&old, a, claim(a, TL_MAIN_SCENE, NULL), 40000);
    keep_ticks(&old, 50);
    tl_keeper_ask_for_snapshot(old.keeper);
    keep_ticks(&old, 50);
    uint64_t confirmed = kept_so_far(&old);

    kept new;
    open_kept(&new, b, usurp(b, TL_MAIN_SCENE), 40000);
    assert_false(new.lodging.is_vacant);
    assert_int_equal(tl_world_hash(new.world), tl_world_hash(old.world));
    tick(&old);
    uint64_t position = 0;
    eventually(tl_keeper_check(old.keeper, &position, NULL) != TL_OK);
    assert_int_equal(position, confirmed);
    eventually(has_news(a, TL_NEWS_LOST, TL_MAIN_SCENE));
    assert_fails(TL_STALE, "taken the scene over", close_kept(&old, TL_PARTING_ASLEEP, &error));
    assert_fails(TL_STALE, "taken the scene over", a->fetch(a, &old.card, &old.lodging, &error));
    a->destroy(a);

    keep_ticks(&new, 5);
    tl_scene_card card;
    assert_true(b->find(b, TL_MAIN_SCENE, &card) && card.holder.is_this);
    assert_ok(close_kept(&new, TL_PARTING_ASLEEP, &error));
    b->destroy(b);
}

static uint64_t replay_all(tl_registry *registry, tl_ledger_end *end) {
    tl_patience patience = {.broker = broker_of(registry)};
    assert_ok(tl_ledger_find_end(&patience, 0, end, &error));
    assert_ok(tl_ledger_copy_out(&patience, end, 0, "copy", &error));
    tl_error error;
    tl_archive *archive = tl_archive_open("copy", &error);
    require(archive != NULL, "%s", error.message);
    tl_playback *playback = tl_playback_open(&(tl_playback_options){.archive = archive}, &error);
    require(playback != NULL, "%s", error.message);
    assert_int_equal(tl_playback_run(playback, UINT64_MAX, NULL, &error), TL_OK);
    assert_int_equal(tl_playback_get_stats(playback).mismatches, 0);
    uint64_t hash = tl_world_hash(tl_game_world(tl_playback_game(playback)));
    tl_playback_close(playback);
    assert_int_equal(tl_archive_close(archive, NULL), TL_OK);
    return hash;
}

static int count_messages(tl_registry *registry, const char *pattern) {
    int count = 0;
    tl_stored next = {0};
    for (uint64_t after = 0;
         tl_broker_get_next(broker_of(registry), TL_WORLDS, pattern, after, &next, NULL) == TL_OK;
         count++) {
        after = next.sequence;
        tl_stored_free(&next);
    }
    return count;
}

TEST(the_past_is_pruned_behind_snapshots) {
    tl_registry *a = join("http://a/");
    kept main;
    open_kept(&main, a, claim(a, TL_MAIN_SCENE, NULL), 1);
    for (int round = 0; round < 8; round++) {
        tl_keeper_ask_for_snapshot(main.keeper);
        for (int i = 0; i < 10; i++) {
            keep_ticks(&main, 1);
        }
    }
    uint64_t hash = tl_world_hash(main.world);
    assert_ok(close_kept(&main, TL_PARTING_ASLEEP, &error));
    tl_ledger_end end;
    assert_int_equal(replay_all(a, &end), hash);
    assert_int_equal(end.shelf.count, 2);
    assert_int_equal(count_messages(a, tl_ledger_key_of(0, TL_LEDGER_BALES).text), 2);
    assert_in_range(count_messages(a, tl_ledger_key_of(0, TL_LEDGER_RECORDS).text), 2, 45);
    a->destroy(a);
}

// Into another game's stream, as they would be on a NATS server that has stored some writes twice.
static void copy_shifted(tl_broker *from, tl_broker *to, int shift) {
    uint64_t sequence = 0;
    for (int i = 0; i < shift; i++) {
        assert_ok(tl_broker_put(to, TL_WORLDS, "litter", (tl_bytes){0}, &sequence, &error));
    }
    tl_stored next;
    for (uint64_t after = 0; tl_broker_get_next(from, TL_WORLDS, ">", after, &next, NULL) == TL_OK;
         tl_stored_free(&next)) {
        after = next.sequence;
        assert_ok(tl_broker_put(to, TL_WORLDS, next.key, next.body, &sequence, &error));
    }
}

TEST(a_renumbered_ledger_is_damaged_and_never_empty) {
    tl_registry *a = join("http://a/");
    kept main;
    open_kept(&main, a, claim(a, TL_MAIN_SCENE, NULL), 1);
    keep_ticks(&main, 3);
    for (int shift = 0; shift < 6; shift++) {
        char name[16];
        snprintf(name, sizeof name, "shift-%d", shift);
        tl_registry *b = join_with(name, "http://b/", &(tl_key){0});
        copy_shifted(broker_of(a), broker_of(b), shift);
        tl_scene_card card = claim(b, TL_MAIN_SCENE, NULL);
        tl_lodging lodging = {0};
        if (shift == 0) {
            assert_ok(b->fetch(b, &card, &lodging, &error));
            assert_false(lodging.is_vacant);
        } else {
            assert_fails(TL_MALFORMED, "damaged or missing", b->fetch(b, &card, &lodging, &error));
        }
        b->release(b, &card, &lodging, TL_PARTING_ASLEEP);
        b->destroy(b);
    }
    assert_ok(close_kept(&main, TL_PARTING_ASLEEP, &error));
    a->destroy(a);
}

TEST(a_bale_is_neither_read_nor_deleted_for_another) {
    tl_registry *a = join("http://a/");
    tl_patience patience = {.broker = broker_of(a), .limit = UINT64_MAX};
    tl_citation bales[2];
    for (uint8_t i = 0; i < 2; i++) {
        assert_ok(tl_bale_put(&patience, "bales", (tl_bytes){&i, 1}, &bales[i], &error));
    }
    tl_citation mistaken = {bales[0].sequence, bales[1].hash};
    tl_bytes bytes;
    assert_fails(TL_MALFORMED, "damaged", tl_bale_get(&patience, mistaken, &bytes, &error));
    assert_fails(TL_MALFORMED, "damaged", tl_bale_delete_some(patience.broker, &mistaken, &error));
    assert_int_equal(count_messages(a, "bales"), 2);
    a->destroy(a);
}

TEST(a_stretch_may_be_larger_than_a_message) {
    tl_registry *a = join("http://a/");
    static uint8_t bytes[3 << 20];
    random_fill(&(tl_random){1}, bytes, sizeof bytes);
    tl_bytes large = {bytes, sizeof bytes};
    tl_error error;
    tl_archive *archive =
        tl_archive_create("world", large, (tl_snapshot_info){.position = 7}, large, &error);
    tl_scene_card card = claim(a, TL_MAIN_SCENE, NULL);
    tl_lodging lodging;
    assert_int_equal(a->fetch(a, &card, &lodging, &error), TL_OK);
    assert_int_equal(lodging.vault->begin(lodging.vault, archive, &error), TL_OK);
    assert_int_equal(
        lodging.vault->append(lodging.vault, &(tl_stretch){8, 9, 10, large}, 1, &error), TL_OK);
    assert_int_equal(tl_archive_close(archive, NULL), TL_OK);
    a->release(a, &card, &lodging, TL_PARTING_AWAKE);

    card = claim(a, TL_MAIN_SCENE, NULL);
    assert_int_equal(a->fetch(a, &card, &lodging, &error), TL_OK);
    archive = tl_archive_open(lodging.folder, &error);
    tl_stretch stretch;
    assert_int_equal(tl_archive_read_stretch(archive, 8, &stretch, &error), TL_OK);
    assert_true(stretch.last_tick == 9 && stretch.time == 10 &&
                stretch.entries.size == sizeof bytes);
    assert_memory_equal(stretch.entries.data, bytes, sizeof bytes);
    assert_int_equal(tl_archive_close(archive, NULL), TL_OK);
    a->release(a, &card, &lodging, TL_PARTING_AWAKE);
    a->destroy(a);
}

// The first attempt is stored when NATS wakes, and its acknowledgement goes to one who has given
// up.
TEST(a_lost_acknowledgement_neither_doubles_a_stretch_nor_ends_a_tenure) {
    tl_registry *a = join("http://a/");
    kept main;
    open_kept(&main, a, claim(a, TL_MAIN_SCENE, NULL), 1);
    keep_ticks(&main, 3);
    const char *journal = "0000000000000000.records";
    int before = count_messages(a, journal);
    assert_int_equal(kill(nats.process, SIGSTOP), 0);
    eventually(tl_broker_check(broker_of(a), TL_SERVERS, NULL) != TL_OK);
    uint64_t position = tick(&main);
    eventually(tl_broker_outage(broker_of(a), TL_WORLDS) > 0);
    assert_int_equal(kept_so_far(&main), position - 1);
    assert_int_equal(kill(nats.process, SIGCONT), 0);
    eventually(kept_so_far(&main) == position);
    assert_int_equal(count_messages(a, journal), before + 1);
    keep_ticks(&main, 3);
    assert_ok(close_kept(&main, TL_PARTING_ASLEEP, &error));
    a->destroy(a);
}

TEST(without_nats_nothing_is_kept_and_a_keeper_can_still_be_closed) {
    tl_registry *a = join("http://a/");
    kept main;
    open_kept(&main, a, claim(a, TL_MAIN_SCENE, NULL), 1);
    keep_ticks(&main, 3);
    nats_kill(&nats);
    uint64_t position = tick(&main);
    eventually(tl_broker_outage(broker_of(a), TL_WORLDS) > 0);
    assert_fails(TL_SYSTEM, "NATS at 127.0.0.1", a->check(a, &error));
    assert_int_equal(kept_so_far(&main), position - 1);
    nats_start(&nats);
    eventually(kept_so_far(&main) == position);

    // A tick that libnats had taken would be sent when it reconnects, and might then be stored.
    uint64_t hash = tl_world_hash(main.world);
    nats_kill(&nats);
    eventually(!atomic_load(&broker_of(a)->connected));
    tick(&main);
    assert_fails(TL_SYSTEM, "is unreachable", close_kept(&main, TL_PARTING_AWAKE, &error));
    nats_start(&nats);
    eventually(has_news(a, TL_NEWS_ORPHAN, TL_MAIN_SCENE));
    open_kept(&main, a, claim(a, TL_MAIN_SCENE, NULL), 1);
    assert_int_equal(tl_world_hash(main.world), hash);
    assert_ok(close_kept(&main, TL_PARTING_ASLEEP, &error));
    a->destroy(a);
}

// ---- The race

enum {
    RACERS = 4,
    LAPS = 100,
};

typedef struct racer {
    tl_broker *broker;
    uv_barrier_t *start;
    uint64_t id, sequence;
    tl_status status;
} racer;

static void race(void *argument) {
    racer *self = argument;
    tl_bytes body = {(const uint8_t *)&self->id, sizeof self->id};
    tl_patience patience = {self->broker, .limit = UINT64_MAX};
    (void)uv_barrier_wait(self->start);
    TL_PATIENTLY(&patience, self->status,
                 tl_broker_swap(self->broker, TL_WORLDS, "prize", body, &self->sequence, NULL));
}

static uint64_t run_lap(racer racers[RACERS], uint64_t sequence) {
    uv_thread_t threads[RACERS];
    for (int i = 0; i < RACERS; i++) {
        racers[i].sequence = sequence;
        assert_int_equal(uv_thread_create(&threads[i], race, &racers[i]), 0);
    }
    int winners = 0;
    for (int i = 0; i < RACERS; i++) {
        uv_thread_join(&threads[i]);
        winners += racers[i].status == TL_OK;
        sequence = TL_MAX(sequence, racers[i].sequence);
    }
    assert_int_equal(winners, 1);
    return sequence;
}

TEST(of_swaps_that_race_one_wins) {
    uv_barrier_t start;
    assert_int_equal(uv_barrier_init(&start, RACERS), 0);
    tl_broker_options options = {.urls = nats.url, .name = "race"};
    racer racers[RACERS];
    for (int i = 0; i < RACERS; i++) {
        racers[i] = (racer){.start = &start, .id = (uint64_t)i};
        assert_ok(tl_broker_open(&racers[i].broker, &options, &error));
    }
    eventually(tl_broker_furnish(racers[0].broker, true, NULL) == TL_OK);
    uint64_t sequence = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        sequence = run_lap(racers, sequence);
    }
    for (int i = 0; i < RACERS; i++) {
        tl_broker_close(racers[i].broker);
    }
    uv_barrier_destroy(&start);
}

int main(int argc, char **argv) {
    if (argc == 2) {
        snprintf(nats.url, sizeof nats.url, "%s", argv[1]);
        const struct CMUnitTest replicated[] = {cmocka_unit_test(of_swaps_that_race_one_wins)};
        return cmocka_run_group_tests(replicated, NULL, NULL);
    }
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(of_swaps_that_race_one_wins),
        FIXTURE_TEST(a_scene_has_one_holder_and_its_fence_rises),
        FIXTURE_TEST(a_closed_scene_leaves_only_its_serial),
        FIXTURE_TEST(new_scenes_are_spread_and_parcels_follow_them),
        FIXTURE_TEST(games_that_share_nats_share_nothing_else),
        FIXTURE_TEST(a_new_holder_has_all_that_was_kept_and_the_old_one_keeps_no_more),
        FIXTURE_TEST(the_past_is_pruned_behind_snapshots),
        FIXTURE_TEST(a_renumbered_ledger_is_damaged_and_never_empty),
        FIXTURE_TEST(a_bale_is_neither_read_nor_deleted_for_another),
        FIXTURE_TEST(a_stretch_may_be_larger_than_a_message),
        FIXTURE_TEST(a_lost_acknowledgement_neither_doubles_a_stretch_nor_ends_a_tenure),
        FIXTURE_TEST(without_nats_nothing_is_kept_and_a_keeper_can_still_be_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
