#include "cli/check_prediction.h"

#include "base/error.h"
#include "base/sort.h"
#include "base/text.h"
#include "host/troupe.h"

#include <tellus/server.h>
#include <tellus/shared.h>

#include <string.h>

enum {
    TICKS_PER_TURN = 2, // of each bot: far quicker than play, to reach more in a short trial
};

typedef struct player {
    tl_client *client;
    tl_connection connection;
    tl_findings *findings;
    tl_random random;
} player;

typedef struct trial {
    tl_play play;
    tl_game *game;
    tl_server *server;
    tl_troupe troupe;
    tl_progress progress;
    player players[];
} trial;

// ---- Findings

static int compare_findings(const void *first, const void *second) {
    const tl_finding *a = first;
    const tl_finding *b = second;
    int order = strcmp(a->command, b->command);
    return order != 0 ? order : strcmp(a->where, b->where);
}

static void note(tl_findings *findings, const char *command, bool failed, const char *where) {
    tl_finding finding = {.failed = failed};
    (void)snprintf(finding.command, sizeof finding.command, "%s", command);
    (void)snprintf(finding.where, sizeof finding.where, "%s", where);
    tl_text_make_printable(finding.where);
    for (size_t i = 0; i < findings->count; i++) {
        if (compare_findings(&findings->items[i], &finding) == 0) {
            return;
        }
    }
    if (findings->count < TL_MAX_FINDINGS) {
        findings->items[findings->count++] = finding;
    } else if (failed) { // which must not go unreported
        findings->items[TL_MAX_FINDINGS - 1] = finding;
    }
}

static void on_cut_short(void *context, int command, bool failed, const char *where) {
    const player *self = context;
    const tl_shape *shape = tl_schema_shape(tl_client_schema(self->client), TL_COMMAND, command);
    note(self->findings, shape->name, failed, where);
}

static void sum_up(const player *self) {
    tl_error why = {0};
    if (!tl_client_is_predicting(self->client, &why) && why.status == TL_INVALID) {
        note(self->findings, "", true, why.message);
    }
    self->findings->predictions += tl_client_get_stats(self->client).predictions;
}

// ---- Play, over a link with no delay

static tl_status connect_player(trial *self, player *bot, tl_error *error) {
    bot->client = tl_client_create(&(tl_client_options){.name = "bot", .reliable = true}, error);
    if (bot->client == NULL) {
        return error->status;
    }
    tl_lua_options lua = {.context = bot, .cut_short = on_cut_short};
    TL_TRY(tl_client_predict_lua(bot->client, &lua, error));
    tl_connection_options link = {.user = bot, .reliable = true};
    bot->connection = tl_server_accept(self->server, &link, error);
    return bot->connection != 0 ? TL_OK : error->status;
}

// One that the game has sent away just falls silent.
static void play_tick(trial *self, uint32_t number, uint64_t tick, double now) {
    player *bot = &self->players[number];
    tl_error error;
    tl_client_advance(bot->client, now);
    if (tl_client_is_connected(bot->client) && (tick + number) % TICKS_PER_TURN == 0) {
        tl_remote_player remote = {bot->client, .room = TL_MAX_SENDS_PER_TURN};
        (void)tl_troupe_play_remote(&self->troupe, number, &remote, &bot->random, now, &error);
    }
    for (tl_bytes packet; tl_client_next_packet(bot->client, now, &packet);) {
        (void)tl_server_receive(self->server, bot->connection, packet, &error);
    }
}

static tl_status play_ticks(trial *self, tl_error *error) {
    int rate = tl_schema_settings(tl_world_schema(tl_game_world(self->game)))->tick_rate;
    for (uint64_t tick = 0; tick < self->play.ticks; tick++) {
        double now = (double)tick / rate;
        tl_progress_show(&self->progress, "Predicting", tick, self->play.ticks);
        for (uint32_t i = 0; i < self->play.bots; i++) {
            play_tick(self, i, tick, now);
        }
        TL_TRY(tl_server_tick(self->server, error));
        for (tl_output output; tl_server_next_output(self->server, &output);) {
            if (output.packet.size > 0) {
                (void)tl_client_receive(((player *)output.user)->client, output.packet, now, NULL);
            }
        }
    }
    return TL_OK;
}

static tl_status run(trial *self, const tl_game_choices *choices, tl_findings *findings,
                     tl_error *error) {
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open(&folder, choices->path, error));
    self->game = tl_load_game(&folder, choices, NULL, error);
    tl_game_folder_close(&folder);
    self->server =
        self->game != NULL ? tl_server_create(tl_game_world(self->game), NULL, error) : NULL;
    if (self->server == NULL) {
        return error->status;
    }
    TL_TRY(tl_load_bot_script(choices, NULL, &self->troupe.script, error));
    for (uint32_t i = 0; i < self->play.bots; i++) {
        self->players[i] =
            (player){.findings = findings, .random = {tl_hash_word(choices->seed, i)}};
        TL_TRY(connect_player(self, &self->players[i], error));
    }
    TL_TRY(play_ticks(self, error));
    for (uint32_t i = 0; i < self->play.bots; i++) {
        sum_up(&self->players[i]);
    }
    tl_sort(findings->items, findings->count, sizeof *findings->items, compare_findings);
    return TL_OK;
}

tl_status tl_check_prediction(const tl_game_choices *choices, tl_play play, tl_findings *findings,
                              tl_error *error) {
    trial *self = tl_allocate(NULL, 1, sizeof *self + play.bots * sizeof *self->players);
    if (self == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->play = play;
    self->troupe.seed = choices->seed;
    self->troupe.inventors = play.inventors;
    self->progress = tl_progress_begin(stderr);
    tl_status status = run(self, choices, findings, error);
    tl_progress_wipe(&self->progress);
    for (uint32_t i = 0; i < play.bots; i++) {
        tl_client_destroy(self->players[i].client);
    }
    tl_troupe_free(&self->troupe);
    tl_server_destroy(self->server);
    tl_game_destroy(self->game);
    tl_free(NULL, self);
    return status;
}
