#include "cli/playing.h"

#include "base/memory.h"
#include "host/neighbour.h"
#include "host/troupe.h"

#include <inttypes.h>
#include <time.h>

enum {
    TURNS_PER_SECOND = 2 // of each bot, on average
};

typedef struct playing {
    tl_world *world;
    tl_play play;
    tl_log log;
    tl_troupe troupe;
    tl_local_player bots[];
} playing;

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

static tl_game_options options_for(tl_game_folder *folder, const tl_game_choices *choices,
                                   tl_log *log) {
    return (tl_game_options){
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
}

tl_game *tl_load_game(tl_game_folder *folder, const tl_game_choices *choices, tl_log *log,
                      tl_error *error) {
    tl_game_options options = options_for(folder, choices, log);
    return tl_game_create(&options, error);
}

tl_status tl_load_bot_script(const tl_game_choices *choices, tl_log *log, tl_bot_script **script,
                             tl_error *error) {
    *script = NULL;
    if (!tl_has_bot_script(choices->path)) {
        return TL_OK;
    }
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open_script(&folder, choices->path, TL_BOT_SCRIPT, error));
    tl_game_options options = options_for(&folder, choices, log);
    *script = tl_bot_script_create(&options, error);
    tl_game_folder_close(&folder);
    return *script != NULL ? TL_OK : TL_INVALID;
}

static tl_status join_bots(playing *self, tl_error *error) {
    for (uint64_t i = 0; i < self->play.bots; i++) {
        char name[32];
        snprintf(name, sizeof name, "bot %" PRIu64, i + 1);
        self->bots[i].world = self->world;
        self->bots[i].id = tl_player_join(self->world, name, error);
        if (self->bots[i].id == 0) {
            return error->status;
        }
    }
    return TL_OK;
}

// A bot remembers nothing, so what it does follows from the seed, the tick and the world alone.
static tl_status move_bots(playing *self, uint64_t tick_rate, tl_error *error) {
    uint64_t moment = tl_hash_word(tl_hash_word(0, self->troupe.seed), tl_world_tick(self->world));
    for (uint32_t i = 0; i < self->play.bots; i++) {
        tl_random random = {tl_hash_word(moment, self->bots[i].id)};
        if (tl_random_below(&random, tick_rate) < TURNS_PER_SECOND) {
            TL_TRY(tl_troupe_play_local(&self->troupe, i, &self->bots[i], &random, error));
        }
    }
    return TL_OK;
}

static tl_status play_ticks(playing *self, tl_error *error) {
    uint64_t tick_rate = (uint64_t)tl_schema_settings(tl_world_schema(self->world))->tick_rate;
    TL_TRY(join_bots(self, error));
    for (uint64_t tick = 1; tick <= self->play.ticks; tick++) {
        TL_TRY(move_bots(self, tick_rate, error));
        TL_TRY(tl_world_step(self->world, error));
        if (tick % tick_rate == 0) {
            tl_log_replenish(&self->log);
        }
    }
    for (uint64_t i = 0; self->play.bots_leave && i < self->play.bots; i++) {
        TL_TRY(tl_player_leave(self->world, self->bots[i].id, error));
    }
    return TL_OK;
}

static tl_outcome sum_up(const playing *self, tl_game *game) {
    tl_outcome outcome = {
        .tick = tl_world_tick(self->world),
        .hash = tl_world_hash(self->world),
        .entities = tl_world_entity_count(self->world),
        .failures = tl_game_failures(game),
        .unsaved = tl_game_find_unsaved(game),
    };
    for (uint64_t i = 0; i < self->play.bots; i++) {
        outcome.commands += self->bots[i].sent;
    }
    if (self->troupe.script != NULL) {
        outcome.failures += tl_bot_script_failures(self->troupe.script);
        outcome.unsaved += tl_bot_script_find_state(self->troupe.script);
    }
    return outcome;
}

static tl_status play_loaded(playing *self, tl_game *game, const tl_game_choices *choices,
                             tl_outcome *outcome, tl_error *error) {
    if (self->play.bots > self->play.inventors) {
        TL_TRY(tl_load_bot_script(choices, &self->log, &self->troupe.script, error));
    }
    self->world = tl_game_world(game);
    tl_status status = play_ticks(self, error);
    *outcome = sum_up(self, game);
    return status;
}

tl_status tl_play_game(const tl_game_choices *choices, tl_play play, tl_outcome *outcome,
                       tl_error *error) {
    playing *self = tl_allocate(NULL, 1, sizeof *self + play.bots * sizeof *self->bots);
    if (self == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->play = play;
    self->log = (tl_log){.stream = stderr, .unrationed = true};
    self->troupe.seed = choices->seed;
    self->troupe.inventors = play.inventors;

    tl_game_folder folder;
    tl_status status = tl_game_folder_open(&folder, choices->path, error);
    if (status == TL_OK) {
        tl_game *game = tl_load_game(&folder, choices, &self->log, error);
        tl_game_folder_close(&folder);
        status = game != NULL ? play_loaded(self, game, choices, outcome, error) : TL_INVALID;
        tl_game_destroy(game);
    }
    tl_troupe_free(&self->troupe);
    tl_log_replenish(&self->log);
    tl_free(NULL, self);
    return status;
}
