// A replay in a fresh process, and a world that is saved and loaded, have the hash of one that
// never stopped, at every tick.
#include "host/keeper.h"
#include "script/harness.h"
#include "support/scratch.h"
#include "world/world.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICKS = 400,
    RELOAD = 230, // after this tick
    ACCOUNTS = 8,
    BUDGET = 30000,
};

typedef struct session {
    char *folder; // NULL if it is not kept
    source_file source;
    tl_game *game;
    tl_keeper *keeper;
    tl_log log;
    tl_random random;

    bool machine_is_slow;
    double time;
    int errors, spins, delays, kicks, leaves;
    uint64_t hashes[TICKS + 1];
} session;

static void count_failure(void *context, const char *line) {
    session *self = context;
    self->errors += strstr(line, "a mistake") != NULL;
    self->spins += strstr(line, "budget") != NULL;
    self->delays += strstr(line, "too long") != NULL;
}

// No replay can know by itself which handlers this stops.
static double read_clock(void *context) {
    session *self = context;
    return self->time += self->machine_is_slow ? 1000 : 0;
}

static tl_game_options scripts_of(session *self) {
    return (tl_game_options){
        .name = "bazaar/main.lua",
        .source = {(const uint8_t *)self->source.text, strlen(self->source.text)},
        .seed = 7,
        .budget = BUDGET,
        .log = count_failure,
        .clock = read_clock,
        .context = self};
}

static void open_game(session *self, double snapshot_seconds) {
    tl_game_options scripts = scripts_of(self);
    tl_keeper_options options = {.folder = self->folder,
                                 .purpose = "test",
                                 .log = &self->log,
                                 .snapshot_seconds = snapshot_seconds,
                                 .retention = {UINT32_MAX, UINT32_MAX},
                                 .offline = true};
    tl_error error;
    self->game = NULL;
    if (self->folder != NULL) {
        self->keeper = tl_keeper_open(&options, &scripts, &self->game, &error);
    } else {
        self->game = tl_game_create(&scripts, &error);
    }
    require(self->game != NULL, "%s", error.message);
}

static void close_game(session *self) {
    assert_ok(tl_keeper_close(self->keeper, &error));
    tl_game_destroy(self->game);
}

static void revise(session *self) {
    static const char before[] = "\nlocal revised = false";
    char *line = strstr(self->source.text, before);
    assert_non_null(line);
    memmove(line, "\nlocal revised = true ", sizeof before - 1);
    tl_game_options scripts = scripts_of(self);
    assert_ok(tl_game_reload(&self->game, &scripts, &error));
    if (self->keeper != NULL) {
        tl_keeper_note_reload(self->keeper, self->game);
    }
}

static void take_turn(session *self, tl_world *world, uint64_t account) {
    const tl_member *member = tl_world_account(world, account);
    if (member == NULL || tl_world_member(world, member->id) == NULL) {
        if (random_chance(&self->random, 0.1)) {
            (void)tl_player_log_in(world, account, "trader", NULL); // unless it is banned
        }
    } else if (random_chance(&self->random, 0.02)) {
        assert_ok(tl_player_leave(world, member->id, &error));
        self->leaves++;
    } else if (random_chance(&self->random, 0.4)) {
        int last = tl_schema_count(tl_world_schema(world), TL_COMMAND) - 1;
        int command = random_int(&self->random, 0, last);
        tl_value n = tl_number(random_int(&self->random, 0, 9));
        uint32_t sequence = (uint32_t)tl_world_tick(world) + 1;
        assert_ok(tl_player_submit(world, member->id, sequence, command, &n, &error));
    }
}

static void play_tick(session *self) {
    tl_world *world = tl_game_world(self->game);
    for (uint64_t account = 1; account <= ACCOUNTS; account++) {
        take_turn(self, world, account);
    }
    if (tl_world_tick(world) == RELOAD) {
        revise(self); // with commands waiting
    }
    size_t present = world->members.count;
    self->machine_is_slow = random_chance(&self->random, 0.3);
    assert_ok(tl_world_step(world, &error));
    self->machine_is_slow = false;
    self->kicks += world->members.count < present;
    self->hashes[tl_world_tick(world)] = tl_world_hash(world);
    if (self->keeper != NULL) {
        (void)tl_keeper_end_tick(self->keeper, false);
    }
}

// A kept one is saved and loaded again every so many ticks.
static void play(session *self, uint64_t seed, int restart) {
    self->random = (tl_random){seed};
    self->log.stream = stderr;
    read_source(TELLUS_SOURCE_DIR "/tests/cli/bazaar/main.lua", &self->source);
    open_game(self, 1e9);
    for (int tick = 1; tick <= TICKS; tick++) {
        play_tick(self);
        if (self->keeper != NULL && tick % restart == 0) {
            close_game(self);
            open_game(self, 1e9);
        }
    }
    close_game(self);
}

static FILE *run_replay(session *self, uint64_t from) {
    char tick[24];
    snprintf(tick, sizeof tick, "%" PRIu64, from);
    char *words[] = {getenv("TELLUS"), "replay", self->folder, "--hashes", "--from", tick, NULL};
    FILE *output = tmpfile();
    require(words[0] != NULL && output != NULL, "TELLUS must name the program");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t child = 0;
    int status = -1;
    assert_int_equal(posix_spawn(&child, words[0], &actions, NULL, words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    rewind(output);
    return output;
}

static void check_replay(session *kept, uint64_t from, const uint64_t *hashes) {
    FILE *output = run_replay(kept, from);
    char line[128];
    for (uint64_t tick = from + 1; tick <= TICKS; tick++) {
        char expected[128];
        snprintf(expected, sizeof expected, "tick %" PRIu64 ": %016" PRIx64 "\n", tick,
                 hashes[tick]);
        assert_non_null(fgets(line, sizeof line, output));
        assert_string_equal(line, expected);
    }
    line[fread(line, 1, sizeof line - 1, output)] = '\0';
    assert_non_null(strstr(line, "verified  yes"));
    fclose(output);
}

static void every_tick_agrees(uint64_t seed) {
    session plain = {0};
    play(&plain, seed, 0);
    require(plain.errors > 0 && plain.spins > 0 && plain.delays > 0 && plain.kicks > 0 &&
                plain.leaves > 0,
            "the session lacks something: %d errors, %d spins, %d delays, %d kicks, %d leaves",
            plain.errors, plain.spins, plain.delays, plain.kicks, plain.leaves);

    session kept = {.folder = "world"};
    play(&kept, seed, 70 + (int)(seed % 50));
    for (int tick = 1; tick <= TICKS; tick++) {
        require(kept.hashes[tick] == plain.hashes[tick], "saving changed tick %d", tick);
    }

    tl_archive *archive = tl_archive_open(kept.folder, NULL);
    assert_non_null(archive);
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(archive, &count);
    assert_true(count >= 3 && snapshots[0].tick == 0);
    for (size_t i = 0; i < count && snapshots[i].tick < TICKS; i++) {
        check_replay(&kept, snapshots[i].tick, plain.hashes);
    }
    assert_ok(tl_archive_close(archive, &error));
    remove_tree(kept.folder);
}

TEST(a_replay_and_a_reloaded_world_have_the_same_hash_at_every_tick) {
    check_seeds(3, every_tick_agrees);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_replay_and_a_reloaded_world_have_the_same_hash_at_every_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
