#include "cli/playing.h"

#include "base/memory.h"
#include "host/inventor.h"

#include <inttypes.h>
#include <time.h>

enum {
    COMMANDS_PER_SECOND = 2 // of each bot, on average
};

typedef struct troupe {
    tl_world *world;
    uint64_t seed;
    uint64_t commands;
    tl_invention invention;
    uint64_t count;
    tl_player bots[];
} troupe;

static void log_script_line(void *context, const char *line) {
    tl_log_line(context, "%s", line);
}

// Not the time of day, so that a busy or suspended machine fails no handler.
static double processor_seconds(void *context) {
    (void)context;
    struct timespec used = {0};
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static tl_status read_module(void *folder, const char *path, tl_bytes *source, tl_error *error) {
    return tl_game_folder_read(folder, path, source, error);
}

tl_game *tl_load_game(tl_game_folder *folder, const tl_game_choices *choices, tl_log *log,
                      tl_error *error) {
    tl_game_options options = {
        .name = folder->script_path,
        .source = {folder->script, folder->script_size},
        .seed = choices->seed,
        .budget = (uint32_t)choices->budget,
        .megabytes = (uint32_t)choices->megabytes,
        .log = log_script_line,
        .context = log,
        .clock = processor_seconds,
        .read = read_module,
        .files = folder,
    };
    return tl_game_create(&options, error);
}

static tl_status join_bots(troupe *self, tl_error *error) {
    for (uint64_t i = 0; i < self->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "bot %" PRIu64, i + 1);
        self->bots[i] = tl_player_join(self->world, name, error);
        if (self->bots[i] == 0) {
            return error->status;
        }
    }
    return TL_OK;
}

// A bot remembers nothing, so what it does follows from the seed, the tick and the world alone.
static tl_status move_bot(troupe *self, tl_player bot, tl_error *error) {
    uint64_t tick = tl_world_tick(self->world);
    uint64_t tick_rate = (uint64_t)tl_schema_settings(tl_world_schema(self->world))->tick_rate;
    tl_random random = {tl_hash_word(tl_hash_word(tl_hash_word(0, self->seed), tick), bot)};
    tl_invention *invention = &self->invention;
    if (tl_random_below(&random, tick_rate) >= COMMANDS_PER_SECOND ||
        !tl_invent_command_in_world(self->world, bot, &random, invention)) {
        return TL_OK;
    }
    tl_status status = tl_player_submit(self->world, bot, (uint32_t)tick + 1, invention->command,
                                        invention->args, error);
    self->commands += status == TL_OK;
    return status == TL_FULL ? TL_OK : status;
}

static tl_status play_ticks(troupe *self, tl_play play, tl_log *log, tl_error *error) {
    uint64_t tick_rate = (uint64_t)tl_schema_settings(tl_world_schema(self->world))->tick_rate;
    TL_TRY(join_bots(self, error));
    for (uint64_t tick = 1; tick <= play.ticks; tick++) {
        for (uint64_t i = 0; i < self->count; i++) {
            TL_TRY(move_bot(self, self->bots[i], error));
        }
        TL_TRY(tl_world_step(self->world, error));
        if (tick % tick_rate == 0) {
            tl_log_replenish(log);
        }
    }
    for (uint64_t i = 0; play.bots_leave && i < self->count; i++) {
        TL_TRY(tl_player_leave(self->world, self->bots[i], error));
    }
    return TL_OK;
}

static tl_status play_loaded(tl_game *game, uint64_t seed, tl_play play, tl_log *log,
                             tl_outcome *outcome, tl_error *error) {
    const tl_allocator heap = {0};
    troupe *self = tl_allocate(&heap, 1, sizeof *self + play.bots * sizeof *self->bots);
    if (self == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->world = tl_game_world(game);
    self->seed = seed;
    self->count = play.bots;
    tl_status status = play_ticks(self, play, log, error);
    tl_log_replenish(log);
    *outcome = (tl_outcome){
        .tick = tl_world_tick(self->world),
        .hash = tl_world_hash(self->world),
        .entities = tl_world_entity_count(self->world),
        .commands = self->commands,
        .failures = tl_game_failures(game),
        .unsaved = tl_game_find_unsaved(game),
    };
    tl_free(&heap, self);
    return status;
}

tl_status tl_play_game(const tl_game_choices *choices, tl_play play, tl_outcome *outcome,
                       tl_error *error) {
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open(&folder, choices->path, error));
    tl_log log = {.stream = stderr, .unrationed = true};
    tl_game *game = tl_load_game(&folder, choices, &log, error);
    tl_game_folder_close(&folder);
    tl_status status =
        game != NULL ? play_loaded(game, choices->seed, play, &log, outcome, error) : TL_INVALID;
    tl_game_destroy(game);
    tl_log_replenish(&log);
    return status;
}
