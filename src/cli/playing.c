#include "cli/playing.h"

#include "base/memory.h"
#include "host/clock.h"
#include "host/neighbour.h"
#include "host/troupe.h"
#include "script/scene_ensemble.h"
#include "world/world.h"

#include <tellus/server.h>

#include <inttypes.h>
#include <stdlib.h>

enum {
    TURNS_PER_SECOND = 2 // of each bot, on average
};

typedef struct bot {
    tl_local_player player; // with no world while it is between scenes
    uint64_t account;       // if it roams
} bot;

typedef struct playing {
    tl_world *world;       // main's, or that of the scene which is saved
    tl_ensemble *ensemble; // or NULL
    uint64_t accounts;     // that bots have had
    tl_keeper *keeper;     // or NULL
    uint64_t commands;
    tl_play play;
    tl_log log;
    tl_progress progress;
    tl_troupe troupe;
    bot bots[];
} playing;

static void log_script_line(void *context, const char *line) {
    tl_log_line(context, "%s", line);
}

static void log_script_trouble(void *context, const char *line, bool failed) {
    if (failed) {
        tl_log_error(context, "%s", line);
    } else {
        tl_log_warning(context, "%s", line);
    }
}

// Not the time of day, so that a busy or suspended machine fails no handler.
static double processor_seconds(void *context) {
    (void)context;
    return tl_cpu_seconds();
}

static tl_status read_module(void *folder, const char *path, tl_bytes *source, tl_error *error) {
    return tl_game_folder_read(folder, path, source, error);
}

tl_game_options tl_options_for_game(tl_game_folder *folder, const tl_game_choices *choices,
                                    tl_log *log) {
    return (tl_game_options){
        .name = folder->script_path,
        .source = {folder->script, folder->script_size},
        .seed = choices->seed,
        .budget = (uint32_t)choices->budget,
        .megabytes = (uint32_t)choices->megabytes,
        .log = log != NULL ? log_script_line : NULL,
        .log_trouble = log != NULL ? log_script_trouble : NULL,
        .context = log,
        .clock = processor_seconds,
        .read = read_module,
        .files = folder,
    };
}

static tl_status check_servable(tl_game *game, tl_error *error) {
    return tl_server_check_schema(tl_world_schema(tl_game_world(game)), error);
}

tl_game *tl_load_game(tl_game_folder *folder, const tl_game_choices *choices, tl_log *log,
                      tl_error *error) {
    tl_game_options options = tl_options_for_game(folder, choices, log);
    tl_game *game = tl_game_create(&options, error);
    if (game != NULL && check_servable(game, error) != TL_OK) {
        tl_game_destroy(game);
        return NULL;
    }
    return game;
}

tl_status tl_load_bot_script(const tl_game_choices *choices, tl_log *log, tl_bot_script **script,
                             tl_error *error) {
    *script = NULL;
    if (!tl_has_bot_script(choices->path)) {
        return TL_OK;
    }
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open_script(&folder, choices->path, TL_BOT_SCRIPT, error));
    tl_game_options options = tl_options_for_game(&folder, choices, log);
    *script = tl_bot_script_create(&options, error);
    tl_game_folder_close(&folder);
    return *script != NULL ? TL_OK : TL_INVALID;
}

// A saved world may have its bots still. They are the players with no account, and a bot's name.
static void take_up_bots(playing *self) {
    for (size_t i = 0; i < self->world->members.count; i++) {
        const tl_member *member = &self->world->members.items[i];
        uint64_t number = member->account == 0 && strncmp(member->name, "bot ", 4) == 0
                              ? strtoull(member->name + 4, NULL, 10)
                              : 0;
        if (number >= 1 && number <= self->play.bots) {
            self->bots[number - 1].player = (tl_local_player){
                .world = self->world,
                .id = member->id,
                .sent = tl_world_last_sequence(self->world, member->id),
            };
        }
    }
}

static bool is_present(const tl_local_player *player) {
    return player->world != NULL && tl_player_name(player->world, player->id) != NULL;
}

// Takes the player over where it has arrived, or else logs a new one in.
static tl_status follow_bot(playing *self, bot *one, const char *name, tl_error *error) {
    tl_game *home = one->account != 0 ? tl_ensemble_locate(self->ensemble, one->account) : NULL;
    if (one->account != 0 && home == NULL) {
        return TL_OK;
    }
    if (home != NULL) {
        tl_world *world = tl_game_world(home);
        tl_player id = tl_world_account(world, one->account)->id;
        one->player = (tl_local_player){world, id, .sent = tl_world_last_sequence(world, id)};
    }
    if (!is_present(&one->player)) {
        one->account = TL_FIRST_GUEST + self->accounts++;
        one->player = (tl_local_player){
            self->world, .id = tl_player_log_in(self->world, one->account, name, error)};
    }
    return one->player.id != 0 ? TL_OK : error->status;
}

// One that was sent away comes back as a new player, just as it would in a later run.
static tl_status join_bots(playing *self, tl_error *error) {
    for (uint64_t i = 0; i < self->play.bots; i++) {
        tl_local_player *player = &self->bots[i].player;
        if (is_present(player)) {
            continue;
        }
        tl_local_player_let_go(player);
        *player = (tl_local_player){0};
        char name[32];
        snprintf(name, sizeof name, "bot %" PRIu64, i + 1);
        if (self->play.bots_roam && self->ensemble != NULL) {
            TL_TRY(follow_bot(self, &self->bots[i], name, error));
            continue;
        }
        *player = (tl_local_player){self->world, .id = tl_player_join(self->world, name, error)};
        if (player->id == 0) {
            return error->status;
        }
    }
    return TL_OK;
}

// A bot remembers nothing, so what it does follows from the seed, the tick and the world alone.
static tl_status move_bots(playing *self, uint64_t tick_rate, tl_error *error) {
    uint64_t moment = tl_hash_word(tl_hash_word(0, self->troupe.seed), tl_world_tick(self->world));
    for (uint32_t i = 0; i < self->play.bots; i++) {
        tl_local_player *player = &self->bots[i].player;
        if (player->world == NULL) {
            continue;
        }
        tl_random random = {tl_hash_word(moment, player->id + self->bots[i].account)};
        uint32_t sent = player->sent;
        if (tl_random_below(&random, tick_rate) < TURNS_PER_SECOND) {
            TL_TRY(tl_troupe_play_local(&self->troupe, i, player, &random, error));
        }
        TL_TRY(tl_local_player_repeat_input(player, error));
        self->commands += player->sent - sent;
    }
    return TL_OK;
}

// Steps through the scenes other than main; `*cursor` starts at 1.
static tl_game *next_other(const playing *self, size_t *cursor) {
    return self->ensemble != NULL ? tl_ensemble_next(self->ensemble, cursor) : NULL;
}

// With no ensemble no letter leaves, and none is bounced: its scene may well exist, when served.
static tl_status step_scenes(playing *self, tl_error *error) {
    if (self->ensemble == NULL) {
        TL_TRY(tl_world_step(self->world, error));
    } else {
        TL_TRY(tl_ensemble_step(self->ensemble, error));
        tl_ensemble_clear_changes(self->ensemble);
    }
    tl_requests_abandon(self->world, UINT64_MAX, TL_FATE_OFFLINE);
    size_t cursor = 1;
    for (tl_game *other; (other = next_other(self, &cursor)) != NULL;) {
        tl_requests_abandon(tl_game_world(other), UINT64_MAX, TL_FATE_OFFLINE);
    }
    return TL_OK;
}

static tl_status keep_tick(playing *self, tl_error *error) {
    if (self->keeper == NULL) {
        return TL_OK;
    }
    uint64_t kept = 0;
    (void)tl_keeper_end_tick(self->keeper, false);
    return tl_keeper_check(self->keeper, &kept, error);
}

static tl_status play_ticks(playing *self, tl_error *error) {
    uint64_t tick_rate = (uint64_t)tl_schema_settings(tl_world_schema(self->world))->tick_rate;
    take_up_bots(self);
    TL_TRY(join_bots(self, error));
    for (uint64_t tick = 1; tick <= self->play.ticks; tick++) {
        TL_TRY(join_bots(self, error));
        TL_TRY(move_bots(self, tick_rate, error));
        TL_TRY(step_scenes(self, error));
        TL_TRY(keep_tick(self, error));
        tl_progress_show(&self->progress, "Running", tick, self->play.ticks);
        if (tick % tick_rate == 0) {
            tl_log_replenish(&self->log);
        }
    }
    for (uint64_t i = 0; self->play.bots_leave && i < self->play.bots; i++) {
        const tl_local_player *player = &self->bots[i].player;
        if (is_present(player)) {
            TL_TRY(tl_player_leave(player->world, player->id, error));
        }
    }
    return TL_OK;
}

static tl_outcome sum_up(const playing *self, tl_game *game) {
    tl_outcome outcome = {
        .tick = tl_world_tick(self->world),
        .hash = tl_world_hash(self->world),
        .entities = tl_world_entity_count(self->world),
        .scenes = 1,
        .commands = self->commands,
        .failures = tl_game_failures(game),
        .unsaved = tl_game_find_unsaved(game),
        .predicts = tl_game_shared(game).size > 0,
    };
    size_t cursor = 1;
    for (tl_game *other; (other = next_other(self, &cursor)) != NULL;) {
        outcome.hash = tl_hash_word(outcome.hash, tl_world_hash(tl_game_world(other)));
        outcome.entities += tl_world_entity_count(tl_game_world(other));
        outcome.scenes++;
        outcome.unsaved += tl_game_find_unsaved(other);
    }
    if (self->ensemble != NULL) {
        outcome.failures += tl_ensemble_get_faults(self->ensemble).failures;
        outcome.unsaved += tl_ensemble_get_faults(self->ensemble).unsaved;
    }
    if (self->troupe.script != NULL) {
        outcome.failures += tl_bot_script_failures(self->troupe.script);
        outcome.unsaved += tl_bot_script_find_state(self->troupe.script);
    }
    return outcome;
}

static tl_status play_loaded(playing *self, tl_game *game, const tl_game_choices *choices,
                             tl_outcome *outcome, tl_error *error) {
    TL_TRY(check_servable(game, error));
    if (self->play.bots > self->play.inventors) {
        TL_TRY(tl_load_bot_script(choices, &self->log, &self->troupe.script, error));
    }
    self->world = tl_game_world(game);
    if (tl_game_has_scenes(game) && self->keeper == NULL) {
        self->ensemble = tl_ensemble_create(game, error);
        TL_TRY(self->ensemble != NULL ? TL_OK : TL_NO_MEMORY);
    }
    tl_status status = play_ticks(self, error);
    for (uint64_t i = 0; i < self->play.bots; i++) {
        tl_local_player_let_go(&self->bots[i].player);
    }
    *outcome = sum_up(self, game);
    tl_ensemble_destroy(self->ensemble);
    if (self->keeper != NULL && tl_scene_count_letters(self->world) > 0) {
        tl_log_warning(&self->log, "%zu letters to other scenes wait until the world is served",
                       tl_scene_count_letters(self->world));
    }
    return status;
}

static tl_game *open_game(playing *self, tl_game_folder *folder, const tl_game_choices *choices,
                          tl_error *error) {
    tl_game_options scripts = tl_options_for_game(folder, choices, &self->log);
    const char *data = self->play.saving.folder;
    if (data == NULL) {
        return tl_game_create(&scripts, error);
    }
    if (tl_path_is_within(data, folder->public_folder)) {
        tl_error_set(error, TL_REFUSED,
                     "the data folder %s would be served to anyone; move it out of %s", data,
                     folder->public_folder);
        return NULL;
    }
    tl_keeper_options keeping = tl_options_for_keeper(&self->play.saving, "run", &self->log);
    keeping.offline = true;
    tl_game *game = NULL;
    self->keeper = tl_keeper_open(&keeping, &scripts, &game, error);
    return game;
}

tl_status tl_play_game(const tl_game_choices *choices, tl_play play, tl_outcome *outcome,
                       tl_error *error) {
    playing *self = tl_allocate(NULL, 1, sizeof *self + play.bots * sizeof *self->bots);
    if (self == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->play = play;
    self->progress = tl_progress_begin(stderr);
    self->log = (tl_log){.stream = stderr, .progress = &self->progress, .unrationed = true};
    self->troupe.seed = choices->seed;
    self->troupe.inventors = play.inventors;

    tl_game_folder folder;
    tl_status status = tl_game_folder_open(&folder, choices->path, error);
    if (status == TL_OK) {
        tl_game *game = open_game(self, &folder, choices, error);
        tl_game_folder_close(&folder);
        status = game != NULL ? play_loaded(self, game, choices, outcome, error) : TL_INVALID;
        tl_status closed = tl_keeper_close(self->keeper, status == TL_OK ? error : NULL);
        status = status == TL_OK ? closed : status;
        tl_game_destroy(game);
    }
    tl_troupe_free(&self->troupe);
    tl_log_replenish(&self->log);
    tl_progress_wipe(&self->progress);
    tl_free(NULL, self);
    return status;
}
