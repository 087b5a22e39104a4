// tellus bots: plays a running game with many real clients, and reports what they saw.
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/conditions.h"
#include "cli/playing.h"
#include "host/neighbour.h"
#include "host/swarm.h"
#include "host/tcp.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tellus/scene.h>

enum {
    MAX_BOTS = 50000,
    MAX_SECONDS = 30 * 24 * 60 * 60,
    MAX_RATE = 100,
};

typedef struct session {
    tl_swarm_options swarm;
    tl_game_choices game; // its path is NULL if no script is known
    tl_conditions conditions;
    bool invent;
    bool json;

    tl_told_folder told;
    tl_progress progress;
    tl_log log;
    tl_troupe troupe;
    tl_swarm_report report;
    uint64_t failures; // of the script
    uint32_t kept;     // variables that it changed
} session;

static void print_json(const session *self) {
    const tl_swarm_report *report = &self->report;
    printf("{\"connected\":%" PRIu32 ",\"dropped\":%" PRIu32 ",\"seconds\":%.2f", report->connected,
           report->dropped, report->seconds);
    printf(",\"resumed\":%" PRIu64 ",\"restarted\":%" PRIu64, report->resumed, report->restarted);
    printf(",\"moves\":%" PRIu64, report->moves);
    printf(",\"commands_sent\":%" PRIu64 ",\"commands_acked\":%" PRIu64
           ",\"commands_refused\":%" PRIu64,
           report->commands_sent, report->commands_acked, report->commands_refused);
    printf(",\"digests_checked\":%" PRIu64 ",\"mismatches\":%" PRIu64, report->digests_checked,
           report->mismatches);
    printf(",\"scripted\":%s,\"script_failures\":%" PRIu64,
           self->troupe.script != NULL ? "true" : "false", self->failures);
    printf(",\"bytes_per_client_s\":%.1f}\n", report->bytes_per_client_s);
}

static void print_table(const session *self) {
    const tl_swarm_report *report = &self->report;
    printf("bots      %" PRIu32 " connected, %" PRIu32 " dropped, in %.1f s of play\n",
           report->connected, report->dropped, report->seconds);
    if (report->resumed + report->restarted > 0) {
        printf("returns   %" PRIu64 " resumed a session, %" PRIu64 " began a new one\n",
               report->resumed, report->restarted);
    }
    if (report->moves > 0) {
        printf("moves     %" PRIu64 " from one scene to another\n", report->moves);
    }
    printf("played    %s\n",
           self->troupe.script != NULL ? "by the game's " TL_BOT_SCRIPT : "with invented commands");
    printf("commands  %" PRIu64 " sent, %" PRIu64 " acknowledged, of which %" PRIu64 " refused\n",
           report->commands_sent, report->commands_acked, report->commands_refused);
    printf("digests   %" PRIu64 " checked, %" PRIu64 " mismatches\n", report->digests_checked,
           report->mismatches);
    printf("received  %.1f bytes a second for each bot\n", report->bytes_per_client_s);
    if (report->busy > 0.9 && report->seconds >= 1) {
        printf("The bots were busy for %.0f%% of the run, so they may have been the limit.\n",
               report->busy * 100);
    }
}

static int judge(const tl_usage *usage, const session *self) {
    const tl_swarm_report *report = &self->report;
    uint32_t count = self->swarm.count;
    fflush(stdout); // the verdict comes after the figures; main looks for a failed write
    if (report->connected < count) {
        return tl_command_failure(usage, "%" PRIu32 " of %" PRIu32 " bots connected: %s",
                                  report->connected, count, report->not_connected_reason);
    }
    if (report->dropped > 0) {
        return tl_command_failure(usage, "%" PRIu32 " of %" PRIu32 " bots were dropped: %s",
                                  report->dropped, count, report->dropped_reason);
    }
    if (report->mismatches > 0) {
        return tl_command_failure(usage, "%" PRIu64 " digests did not match what a bot held",
                                  report->mismatches);
    }
    if (report->commands_acked < report->commands_sent) {
        return tl_command_failure(usage, "the server left %" PRIu64 " commands unanswered",
                                  report->commands_sent - report->commands_acked);
    }
    if (self->failures > 0 || self->kept > 0) {
        return tl_command_failure(usage,
                                  "turns of " TL_BOT_SCRIPT " that failed: %" PRIu64
                                  "; variables that it changed: %" PRIu32,
                                  self->failures, self->kept);
    }
    return TL_EXIT_OK;
}

// A folder that the server tells of need not be here, as when its port is forwarded.
static tl_status find_script(session *self, tl_error *error) {
    if (self->game.path != NULL && !tl_has_bot_script(self->game.path)) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no " TL_BOT_SCRIPT " in %s", self->game.path);
    }
    if (self->game.path == NULL && !self->invent && self->swarm.rate > 0) {
        self->told = tl_ask_for_folder(&self->swarm.address);
        self->game.path = self->told.path[0] != '\0' ? self->told.path : NULL;
    }
    return self->game.path != NULL
               ? tl_load_bot_script(&self->game, &self->log, &self->troupe.script, error)
               : TL_OK;
}

static int play(const tl_usage *usage, session *self) {
    tl_error error;
    self->swarm.address = self->swarm.url.address;
    if (tl_tcp_probe(&self->swarm.address, &error) != TL_OK || find_script(self, &error) != TL_OK ||
        tl_swarm_run(&self->swarm, &self->report, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    if (self->troupe.script != NULL) {
        self->failures = tl_bot_script_failures(self->troupe.script);
        self->kept = tl_bot_script_find_state(self->troupe.script);
    }
    if (self->json) {
        print_json(self);
    } else {
        print_table(self);
    }
    return judge(usage, self);
}

static int choose_link(const tl_usage *usage, session *self, const char *transport,
                       const tl_link_choices *link) {
    self->swarm.udp = strcmp(transport, "udp") == 0;
    if (!self->swarm.udp && strcmp(transport, "ws") != 0) {
        return tl_usage_error(usage, "--transport must be ws or udp, not '%s'", transport);
    }
    bool unreliable =
        link->loss > 0 || link->duplication > 0 || link->reordering > 0 || link->bandwidth > 0;
    if (unreliable && !self->swarm.udp) {
        return tl_usage_error(usage,
                              "a WebSocket takes only --rtt and --jitter; add --transport udp");
    }
    if (unreliable || link->rtt > 0 || link->jitter > 0) {
        self->conditions = tl_link_conditions(link);
        self->swarm.conditions = &self->conditions;
    }
    return TL_EXIT_OK;
}

int tl_cli_bots(int argc, char **argv) {
    session self = {
        .swarm = {.troupe = &self.troupe, .rate = 2, .patience = 10, .progress = &self.progress},
        .progress = tl_progress_begin(stderr),
        .log = {.stream = stderr, .progress = &self.progress, .unrationed = true},
        .troupe.seed = 1,
    };
    const char *url = NULL;
    const char *transport = "ws";
    tl_link_choices link = {0};
    uint64_t count = 0;
    const tl_option options[] = {
        {"URL", NULL, "The server: http://HOST:PORT, ws://HOST:PORT/ws or HOST:PORT", .text = &url},
        {"--count", "N", "How many bots", .required = true, .whole = &count, .min = 1,
         .max = MAX_BOTS},
        {"--seconds", "S", "How long they play once all have joined", .required = true,
         .number = &self.swarm.seconds, .max = MAX_SECONDS},
        {"--rate", "R", "Turns a second for each bot (2); 0 only watches",
         .number = &self.swarm.rate, .max = MAX_RATE},
        {"--transport", "T", "ws or udp (ws)", .text = &transport},
        {"--scene", "NAME", "The scene that they ask to join (main)", .text = &self.swarm.scene},
        {"--scene-type", "T", "Create that scene, of this type, if there is none",
         .text = &self.swarm.scene_type},
        TL_LINK_OPTIONS(link),
        {"--patience", "S", "How long one that is cut off tries to return (10)",
         .number = &self.swarm.patience, .max = MAX_SECONDS},
        {"--game", "DIR", "The folder with bot.lua; a server on loopback tells its own",
         .text = &self.game.path},
        {"--invent", NULL, "Invent commands even if there is a bot.lua", .flag = &self.invent},
        {"--seed", "N", "Seeds their choices (1)", .whole = &self.troupe.seed},
        {"--json", NULL, "Print the figures as one JSON object", .flag = &self.json},
    };
    const tl_usage usage = {
        .command = "bots",
        .summary = "Joins a running game with real clients, which follow its bot.lua\n"
                   "or invent commands, and check their replicas against the server's digests.",
        .example = "tellus new my-game\n"
                   "tellus serve my-game  # in another terminal\n"
                   "tellus bots http://127.0.0.1:7777 --count 50 --seconds 10",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    if (tl_url_parse(&self.swarm.url, url, &error) != TL_OK) {
        return tl_usage_error(&usage, "cannot use the URL '%s': %s", url, error.message);
    }
    if (self.invent && self.game.path != NULL) {
        return tl_usage_error(&usage, "give --game or --invent, not both");
    }
    if (self.swarm.scene != NULL && tl_scene_check_name(self.swarm.scene, &error) != TL_OK) {
        return tl_usage_error(&usage, "cannot use --scene: %s", error.message);
    }
    if (self.swarm.scene == NULL && self.swarm.scene_type != NULL) {
        return tl_usage_error(&usage, "--scene-type needs a --scene to go with it");
    }
    status = choose_link(&usage, &self, transport, &link);
    if (status != TL_EXIT_OK) {
        return status;
    }
    self.swarm.count = (uint32_t)count;
    status = play(&usage, &self);
    tl_troupe_free(&self.troupe);
    return status;
}
