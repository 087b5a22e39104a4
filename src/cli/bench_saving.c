// What keeping a world costs: the tick's pauses, a restart, and a replay.
#include "cli/bench.h"

#include "cli/playing.h"
#include "host/clock.h"
#include "host/playback.h"
#include "host/schedule.h"
#include "host/scrap.h"

#include <errno.h>
#include <stdlib.h>
#include <tellus/server.h>
#include <time.h>
#include <uv.h>

enum {
    TICK_RATE = 20,
    MEADOW_BOTS = 100,
};

// One entity in five is always walking, and turns every 2 to 8 seconds. Their first walks are
// shorter, so that the turns come evenly from the start.
#define HERD                                                                              \
    "tellus.game { name = 'herd', tick_rate = %d, view_radius = 50 }\n"                   \
    "tellus.kind('beast', { hp = tellus.int(0, 1000), breed = tellus.int(0, 15) })\n"     \
    "local function near(at) return at + math.random(-1000, 1000) / 100 end\n"            \
    "local function walk(beast, seconds)\n"                                               \
    "  beast:animate { xyz = { near(beast.x), near(beast.y) }, duration = seconds }\n"    \
    "  beast:after(seconds, 'turn')\n"                                                    \
    "end\n"                                                                               \
    "tellus.timer('turn', function(beast) walk(beast, math.random(40, 160) / 20) end)\n"  \
    "tellus.on('start', function()\n"                                                     \
    "  for i = 1, %u do\n"                                                                \
    "    local x, y = math.random() * 3000, math.random() * 3000\n"                       \
    "    local hp, breed = math.random(1000), math.random(15)\n"                          \
    "    local beast = tellus.spawn('beast', { x = x, y = y, hp = hp, breed = breed })\n" \
    "    if i %% 5 == 0 then walk(beast, math.random(100) / 20) end\n"                    \
    "  end\n"                                                                             \
    "end)\n"

static tl_timing now(void) {
    return (tl_timing){(double)uv_hrtime() * 1e-9, tl_cpu_seconds()};
}

static tl_timing since(tl_timing start) {
    tl_timing end = now();
    return (tl_timing){end.clock - start.clock, end.processor - start.processor};
}

static tl_timing longer(tl_timing a, tl_timing b) {
    return (tl_timing){TL_MAX(a.clock, b.clock), TL_MAX(a.processor, b.processor)};
}

// ---- A folder to work in

typedef struct scratch {
    char root[PATH_MAX];
    char world[PATH_MAX + 8];
    char copy[PATH_MAX + 8];
} scratch;

static tl_status make_scratch(scratch *folders, tl_error *error) {
    const char *parent = getenv("TMPDIR");
    snprintf(folders->root, sizeof folders->root, "%s/tellus-XXXXXX",
             parent != NULL ? parent : "/tmp");
    if (mkdtemp(folders->root) == NULL) {
        return TL_FAIL(error, TL_SYSTEM, "cannot make %s: %s", folders->root, strerror(errno));
    }
    snprintf(folders->world, sizeof folders->world, "%s/world", folders->root);
    snprintf(folders->copy, sizeof folders->copy, "%s/copy", folders->root);
    return TL_OK;
}

// ---- A kept world and its server

typedef struct served {
    tl_progress progress;
    tl_log log;
    tl_keeper_options keeping;
    tl_game_options scripts;
    tl_game *game;
    tl_keeper *keeper;
    tl_server *server;
} served;

static tl_status open_world(served *self, const char *folder, tl_error *error) {
    self->keeping.folder = folder;
    self->keeper = tl_keeper_open(&self->keeping, &self->scripts, &self->game, error);
    if (self->keeper != NULL) {
        self->server = tl_server_create(tl_game_world(self->game), NULL, error);
    }
    return self->server != NULL ? TL_OK : error->status;
}

// Passes on the status of what was done with it.
static tl_status close_world(served *self, tl_status status, tl_error *error) {
    tl_server_destroy(self->server);
    tl_status closed = tl_keeper_close(self->keeper, status == TL_OK ? error : NULL);
    tl_game_destroy(self->game);
    self->server = NULL;
    self->keeper = NULL;
    self->game = NULL;
    return status == TL_OK ? closed : status;
}

// Every tick is committed, as it is when anyone is watching.
static tl_status tick(served *self, tl_timing *pause, tl_error *error) {
    TL_TRY(tl_server_tick(self->server, error));
    tl_timing start = now();
    uint64_t kept = 0;
    (void)tl_keeper_end_tick(self->keeper, true);
    TL_TRY(tl_keeper_check(self->keeper, &kept, error));
    *pause = since(start);
    return TL_OK;
}

// The copy holds what a kill would leave.
static tl_status copy_world(served *self, const scratch *folders, tl_error *error) {
    tl_keeper_catch_up(self->keeper);
    tl_archive *archive = tl_archive_open(folders->world, error);
    if (archive == NULL) {
        return error->status;
    }
    tl_status status = tl_archive_copy(archive, folders->copy, NULL, error);
    (void)tl_archive_close(archive, NULL);
    return status;
}

typedef struct phase {
    tl_schedule schedule;
    tl_timing pause;   // the longest
    tl_timing longest; // tick
    tl_timing total;
} phase;

static tl_timing mean_tick(const phase *ticks) {
    double count = (double)TL_MAX(ticks->schedule.taken, 1U);
    return (tl_timing){ticks->total.clock / count, ticks->total.processor / count};
}

static tl_status tick_on_time(served *self, phase *ticks, tl_error *error) {
    while (!tl_schedule_take(&ticks->schedule, uv_hrtime())) {
        uv_sleep(1);
    }
    tl_timing start = now();
    tl_timing pause;
    TL_TRY(tick(self, &pause, error));
    tl_timing took = since(start);
    ticks->total.clock += took.clock;
    ticks->total.processor += took.processor;
    ticks->longest = longer(ticks->longest, took);
    ticks->pause = longer(ticks->pause, pause);
    return TL_OK;
}

static tl_status play(served *self, const scratch *folders, uint64_t ticks, tl_saving_costs *costs,
                      tl_error *error) {
    tl_timing pause;
    TL_TRY(tick(self, &pause, error)); // in which the server first meets every entity
    phase before = {.schedule = tl_schedule_start(TICK_RATE, uv_hrtime())};
    while (before.schedule.taken + 1 < ticks) {
        tl_progress_show(&self->progress, "Measuring", before.schedule.taken, ticks);
        TL_TRY(tick_on_time(self, &before, error));
    }
    TL_TRY(copy_world(self, folders, error));

    tl_timing start = now();
    phase during = {.schedule = tl_schedule_start(TICK_RATE, uv_hrtime())};
    tl_keeper_ask_for_snapshot(self->keeper);
    do {
        tl_progress_show(&self->progress, "Taking a snapshot", 0, 0);
        TL_TRY(tick_on_time(self, &during, error));
    } while (tl_keeper_is_taking_snapshot(self->keeper));
    *costs = (tl_saving_costs){
        .pause = during.pause,
        .mean_tick = {mean_tick(&before), mean_tick(&during)},
        .longest_tick = {before.longest, during.longest},
        .snapshot_seconds = since(start).clock,
    };
    return TL_OK;
}

static tl_status restart(served *self, const char *folder, tl_timing *took, tl_error *error) {
    tl_timing start = now();
    tl_timing pause;
    tl_status status = open_world(self, folder, error);
    status = status == TL_OK ? tick(self, &pause, error) : status;
    if (status == TL_OK) {
        tl_keeper_catch_up(self->keeper);
    }
    *took = since(start);
    return close_world(self, status, error);
}

static tl_status weigh_snapshot(const char *folder, uint64_t *bytes, tl_error *error) {
    tl_archive *archive = tl_archive_open(folder, error);
    if (archive == NULL) {
        return error->status;
    }
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(archive, &count);
    *bytes = snapshots[count - 1].stored_size;
    return tl_archive_close(archive, error);
}

static tl_status measure_saving(served *self, const scratch *folders, uint64_t ticks,
                                tl_saving_costs *costs, tl_error *error) {
    tl_status status = open_world(self, folders->world, error);
    status = status == TL_OK ? play(self, folders, ticks, costs, error) : status;
    tl_timing start = now();
    TL_TRY(close_world(self, status, error));
    costs->stop = since(start);
    TL_TRY(weigh_snapshot(folders->world, &costs->snapshot_bytes, error));
    TL_TRY(restart(self, folders->world, &costs->restart, error));
    return restart(self, folders->copy, &costs->recovery, error);
}

tl_status tl_bench_saving(uint32_t entities, uint64_t ticks, tl_saving_costs *costs,
                          tl_error *error) {
    char script[sizeof HERD + 32];
    int size = snprintf(script, sizeof script, HERD, TICK_RATE, entities);
    served self = {
        .progress = tl_progress_begin(stderr),
        .log = {.stream = stderr, .progress = &self.progress},
        .scripts = {.source = {(const uint8_t *)script, (size_t)size}, .budget = UINT32_MAX},
    };
    self.keeping =
        tl_options_for_keeper(&(tl_saving_choices)TL_SAVING_DEFAULTS, "bench", &self.log);
    self.keeping.snapshot_seconds = 1e9; // it asks for the one that it times
    scratch folders;
    TL_TRY(make_scratch(&folders, error));
    tl_status status = measure_saving(&self, &folders, ticks, costs, error);
    tl_progress_wipe(&self.progress);
    tl_scrap_folder(folders.root);
    return status;
}

// ---- A replay

static tl_status replay(tl_archive *archive, tl_replay_costs *costs, tl_error *error) {
    tl_progress progress = tl_progress_begin(stderr);
    tl_playback_options options = {.archive = archive, .progress = &progress, .task = "Replaying"};
    tl_playback *playback = tl_playback_open(&options, error);
    if (playback == NULL) {
        return error->status;
    }
    tl_status status = tl_playback_run(playback, UINT64_MAX, NULL, error);
    tl_progress_wipe(&progress);
    tl_playback_stats stats = tl_playback_get_stats(playback);
    const tl_world *world = tl_game_world(tl_playback_game(playback));
    costs->played_seconds = (double)(tl_world_tick(world) - stats.start.tick) /
                            tl_schema_settings(tl_world_schema(world))->tick_rate;
    costs->verified = stats.verified;
    tl_playback_close(playback);
    if (status == TL_OK && stats.mismatches > 0) {
        return TL_FAIL(error, TL_STALE, "the replay differs from what was played");
    }
    return status;
}

static tl_status measure_replay(const char *game, const char *folder, uint64_t ticks,
                                tl_replay_costs *costs, tl_error *error) {
    tl_play session = {.ticks = ticks, .bots = MEADOW_BOTS, .saving = TL_SAVING_DEFAULTS};
    session.saving.folder = folder;
    tl_outcome outcome;
    TL_TRY(tl_play_game(&(tl_game_choices){.path = game, .seed = 1}, session, &outcome, error));
    costs->commands = outcome.commands;

    tl_timing start = now();
    tl_archive *archive = tl_archive_open(folder, error);
    if (archive == NULL) {
        return error->status;
    }
    tl_status status = replay(archive, costs, error);
    costs->replay = since(start);
    (void)tl_archive_close(archive, NULL);
    return status;
}

tl_status tl_bench_replay(const char *game, uint64_t ticks, tl_replay_costs *costs,
                          tl_error *error) {
    scratch folders;
    TL_TRY(make_scratch(&folders, error));
    tl_status status = measure_replay(game, folders.world, ticks, costs, error);
    tl_scrap_folder(folders.root);
    return status;
}
