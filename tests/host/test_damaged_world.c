// A saved world that is cut short or damaged at any byte recovers, or refuses and touches nothing.
//
// Each seed tries every STRIDEth byte, so TELLUS_SEEDS=199 tries them all.
#include "host/recovery.h"
#include "script/bundle.h"
#include "store/snapshot.h"
#include "support/scratch.h"
#include "world/journal.h"

#include <stdlib.h>

enum {
    STRIDE = 199,
    PAGE = 4096,
    TICKS = 12,
    SYNCED = 9, // the last tick that was, when the server was killed
};

static const char source[] =
    "tellus.game { name = 'orchard' }\n"
    "tellus.kind('tree', { apples = tellus.int(0, 1000) })\n"
    "tellus.on('join', function(player) player.avatar = tellus.spawn('tree') end)\n"
    "tellus.command('grow', { by = tellus.int(0, 99) }, function(player, args)\n"
    "  player.avatar.apples = args.by + math.random(900)\n"
    "end)\n";

static const tl_game_options scripts = {
    .name = "main.lua", .source = {(const uint8_t *)source, sizeof source - 1}, .seed = 1};
static const tl_allocator library = {0};

static tl_log log_of_recoveries;
static uint64_t hashes[TICKS + 1];
static char *logged;
static size_t logged_size;

// ---- Saving

static void save_tick(const tl_recovery *run, bool with_snapshot) {
    tl_world *world = tl_game_world(run->game);
    tl_writer bytes = {.allocator = &library};
    tl_world_keep_journal(world, &bytes);
    tl_player player = tl_player_join(world, "ann", NULL);
    assert_ok(tl_player_submit(world, player, 1, 0, (tl_value[]){tl_number(7)}, &error));
    assert_ok(tl_world_step(world, &error));
    tl_world_enter(world, (tl_journal_entry){TL_ENTRY_HASH, .word = tl_world_hash(world)});
    tl_world_keep_journal(world, NULL);

    tl_stretch stretch = {.position = tl_archive_end(run->archive).position + 1,
                          .last_tick = tl_world_tick(world),
                          .entries = tl_writer_bytes(&bytes)};
    assert_ok(tl_archive_append(run->archive, &stretch, 1, &error));
    if (with_snapshot) {
        tl_snapshot_info info = {.position = stretch.position,
                                 .tick = stretch.last_tick,
                                 .script = tl_archive_script_id(tl_game_bundle(run->game))};
        assert_ok(tl_snapshot_write(world, &bytes, &error));
        tl_packed_snapshot *packed = tl_snapshot_pack(info, tl_writer_bytes(&bytes), NULL);
        assert_ok(tl_archive_add_snapshot(run->archive, packed, &(bool){false}, &error));
        tl_packed_snapshot_destroy(packed);
    }
    tl_writer_free(&bytes);
}

static void stop(const tl_recovery *run) {
    assert_ok(tl_archive_close(run->archive, &error));
    tl_game_destroy(run->game);
}

// It is stopped once on the way, so that both the database and its log hold some of it.
static tl_recovery play(void) {
    tl_recovery run;
    assert_ok(tl_recover("world", &scripts, &log_of_recoveries, &run, &error));
    for (int tick = 1; tick <= TICKS; tick++) {
        save_tick(&run, tick == 4 || tick == 8);
        hashes[tick] = tl_world_hash(tl_game_world(run.game));
        if (tick == 6) {
            stop(&run);
            assert_ok(tl_recover("world", &scripts, &log_of_recoveries, &run, &error));
        } else if (tick == SYNCED) {
            assert_ok(tl_archive_sync(run.archive, &error));
        }
    }
    return run;
}

static void play_and_die(void) {
    play();
}

// ---- Damaging

static struct {
    folder_image image;
    int recovered, refused;
} trial;

// What was damaged and not needed must not spoil what is saved afterwards.
static void go_on(tl_recovery *run) {
    save_tick(run, true);
    for (bool done = false; !done;) {
        assert_ok(tl_archive_prune(run->archive, (tl_retention){0, 0}, 0, &done, &error));
    }
    save_tick(run, false);
    uint64_t hash = tl_world_hash(tl_game_world(run->game));
    stop(run);
    assert_ok(tl_recover("world", &scripts, &log_of_recoveries, run, &error));
    assert_int_equal(tl_world_hash(tl_game_world(run->game)), hash);
    stop(run);
}

static void try_to_recover(const file_image *file, const char *harm, size_t at) {
    image_put(&trial.image, "world");
    rewind(log_of_recoveries.stream);
    tl_recovery run;
    tl_error error = {0};
    if (tl_recover("world", &scripts, &log_of_recoveries, &run, &error) != TL_OK) {
        bool is_named = error.status == TL_MALFORMED ? strstr(error.message, "damaged") != NULL
                                                     : strstr(error.message, "newer") != NULL;
        require(is_named && strstr(error.message, "world/world.db") != NULL, "%s %s at %zu: %s",
                file->name, harm, at, error.message);
        assert_untouched(&trial.image, "world");
        trial.refused++;
        return;
    }
    const tl_world *world = tl_game_world(run.game);
    uint64_t tick = tl_world_tick(world);
    uint64_t least = strcmp(file->name, "world.db-wal") == 0 ? SYNCED : TICKS;
    require(!run.is_new && tick >= least && tick <= TICKS && tl_world_hash(world) == hashes[tick],
            "%s %s at %zu: a wrong world at tick %d", file->name, harm, at, (int)tick);
    go_on(&run);
    trial.recovered++;
}

// Headers say the most, so the first seed tries all of theirs.
static bool is_tried(const file_image *file, size_t at, uint64_t seed) {
    bool is_header = at < 128 || (strcmp(file->name, "world.db") == 0 && at % PAGE < 20);
    return at % STRIDE == seed % STRIDE || (seed == 1 && is_header);
}

static void damage(uint64_t seed) {
    tl_random random = {seed};
    for (size_t i = 0; i < trial.image.count; i++) {
        file_image *file = &trial.image.files[i];
        size_t size = file->size;
        // Nothing is read from the index but by a running server's readers.
        size_t end = strcmp(file->name, "world.db-shm") == 0 ? 200 : size;
        for (size_t at = 0; at < end; at++) {
            if (!is_tried(file, at, seed)) {
                continue;
            }
            uint8_t flips = (uint8_t)(random_chance(&random, 0.5) ? 1 << random_int(&random, 0, 7)
                                                                  : random_int(&random, 1, 255));
            file->data[at] ^= flips;
            try_to_recover(file, "flipped", at);
            file->data[at] ^= flips;
            file->size = at;
            try_to_recover(file, "cut", at);
            file->size = size;
        }
    }
}

static void damage_the_folder(void) {
    trial.image = image_take("world");
    trial.recovered = 0;
    trial.refused = 0;
    check_seeds(1, damage);
    print_message("%d recovered, %d refused\n", trial.recovered, trial.refused);
    assert_true(trial.recovered > 100 && trial.refused > 100);
    image_free(&trial.image);
}

TEST(a_world_that_was_closed) {
    tl_recovery run = play();
    stop(&run);
    damage_the_folder();
}

TEST(a_world_whose_server_was_killed) {
    tl_recovery run = play(); // for its hashes
    stop(&run);
    remove_tree("world");
    run_apart(play_and_die);
    damage_the_folder();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_world_that_was_closed),
        SCRATCH_TEST(a_world_whose_server_was_killed),
    };
    log_of_recoveries.stream = open_memstream(&logged, &logged_size);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fclose(log_of_recoveries.stream);
    free(logged);
    return failures;
}
