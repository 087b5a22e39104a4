// tellus bench: what replication costs, on a made-up workload or on a recording; what a whole
// server, many scenes, a factory and a Lua command cost; and what it costs to keep a world.
#include "cli/bench.h"

#include "base/guess.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "host/crew.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    DEFAULT_CASE_TICKS = 100,
    DEFAULT_SOCKETS_TICKS = 200,
    DEFAULT_SCENES = 1000,
    DEFAULT_SCENES_TICKS = 200,
    DEFAULT_REPLAY_TICKS = 12000,
    DEFAULT_FACTORY_TICKS = 1200,
    DEFAULT_FACTORY_STRUCTURES = 100000,
    DEFAULT_SAVING_ENTITIES = 1000000,
    MAX_CLIENTS = 8192, // and as many again in a surge
    MAX_TICKS = 10000000,
};

#define CASES "small, large, huge, crowd, sockets, scenes, factory, commands, saving or replay"

typedef struct request {
    const char *subject;
    uint64_t ticks;    // zero if not given
    uint64_t entities; // likewise
    uint64_t still;
    bool mingled, owned, unalike;
    const char *game;      // or NULL
    const char *transport; // likewise
    uint64_t clients;      // zero if not given
    uint64_t surge;
    uint64_t scenes;  // zero if not given
    uint64_t threads; // likewise
    bool json;
    tl_rig_options rig;
} request;

typedef struct figure {
    const char *key;
    const char *label;
    int decimals;
    double value;
} figure;

static void print_figures(const figure *figures, size_t count, bool json) {
    for (size_t i = 0; i < count; i++) {
        const figure *at = &figures[i];
        if (json) {
            printf("%s\"%s\":%.*f", i == 0 ? "{" : ",", at->key, at->decimals, at->value);
        } else {
            printf("%-26s%.*f\n", at->label, at->decimals, at->value);
        }
    }
    if (json) {
        printf("}\n");
    }
}

static double peak_megabytes(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static int verdict(const tl_usage *usage, uint64_t mismatches) {
    if (mismatches == 0) {
        return TL_EXIT_OK;
    }
    return tl_command_failure(usage, "the replicas were wrong %" PRIu64 " times, which is a bug",
                              mismatches);
}

static int run_case(const tl_usage *usage, const request *asked, const tl_wander_case *spec) {
    uint64_t ticks = asked->ticks != 0 ? asked->ticks : DEFAULT_CASE_TICKS;
    tl_bench_result result;
    tl_error error;
    tl_wander_case widened = *spec;
    widened.viewers = asked->clients != 0 ? (uint32_t)asked->clients : spec->viewers;
    if (widened.viewers > spec->movers) {
        return tl_usage_error(usage, "each client needs a mover, and %s has %" PRIu32, spec->name,
                              spec->movers);
    }
    widened.bystanders = (uint32_t)asked->still;
    widened.mingled = asked->mingled;
    widened.owned = asked->owned;
    widened.unalike = asked->unalike;
    if (tl_bench_wander(&widened, ticks, &asked->rig, &result, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    double bytes = (double)result.bytes;
    double viewer_seconds = widened.viewers * (double)ticks / TL_WANDER_TICK_RATE;
    const figure figures[] = {
        {"ticks", "ticks", 0, (double)ticks},
        {"checksum", "checksum", 0, result.checksum},
        {"tick_ms", "ms a tick (median)", 3, result.tick_seconds * 1000},
        {"bytes_per_viewer_s", "bytes a viewer a second", 0, bytes / viewer_seconds},
        {"bits_per_update", "bits an update", 2, bytes * 8 / (double)result.updates},
        {"bytes_hash", "hash of the bytes", 0, (uint32_t)result.transcript},
        {"digests_checked", "digests checked", 0, (double)result.digests_checked},
        {"mismatches", "mismatches", 0, (double)result.mismatches},
        {"peak_rss_mb", "peak memory (MB)", 1, peak_megabytes()},
    };
    print_figures(figures, TL_COUNT_OF(figures), asked->json);
    return verdict(usage, result.mismatches);
}

enum {
    SURGE_FIGURES = 5 // the last
};

static void print_sockets(const tl_sockets_trial *trial, const tl_sockets_costs *costs, bool json) {
    const tl_players_report *clients = &costs->clients;
    double client_seconds = trial->clients * (double)trial->ticks / TL_WANDER_TICK_RATE;
    double host = costs->whole.mean - costs->world.mean - costs->frames.mean;
    double delay = TL_MAX(costs->surge_late.most, costs->surge_sent.most - costs->sent.median);
    const figure figures[] = {
        {"clients", "clients", 0, trial->clients},
        {"ticks", "ticks", 0, (double)trial->ticks},
        {"tick_p99_ms", "CPU ms a tick (99th)", 2, costs->whole.p99 * 1000},
        {"tick_ms", "CPU ms a tick (mean)", 2, costs->whole.mean * 1000},
        {"world_ms", "  moving the world", 2, costs->world.mean * 1000},
        {"frames_ms", "  building frames", 2, costs->frames.mean * 1000},
        {"host_ms", "  all else", 2, host * 1000},
        {"floor_ms", "  in a bare loop", 2, costs->floor_seconds * 1000},
        {"sent_ms", "ms until sent (median)", 2, costs->sent.median * 1000},
        {"sent_p99_ms", "ms until sent (99th)", 2, costs->sent.p99 * 1000},
        {"bytes_per_viewer_s", "bytes a client a second", 0,
         (double)clients->traffic.down.bytes / client_seconds},
        {"packets_per_viewer_s", "packets to it a second", 1,
         (double)clients->traffic.down.packets / client_seconds},
        {"answers_per_viewer_s", "packets from it a second", 1,
         (double)clients->traffic.up.packets / client_seconds},
        {"missed_frames", "frames missed", 0, (double)costs->missed_frames},
        {"frames_checked", "frames checked", 0, (double)clients->frames_checked},
        {"digests_checked", "digests checked", 0, (double)clients->digests_checked},
        {"mismatches", "mismatches", 0, (double)clients->mismatches},
        {"peak_rss_mb", "peak memory (MB)", 1, peak_megabytes()},
        {"surge", "clients in the surge", 0, trial->surge},
        {"surge_s", "  all playing within (s)", 2, clients->surge_seconds},
        {"surge_tick_ms", "  most CPU ms a tick", 2, costs->surge_whole.most * 1000},
        {"surge_late_ms", "  latest start (ms)", 2, costs->surge_late.most * 1000},
        {"surge_delay_ms", "  worst delay (ms)", 2, delay * 1000},
    };
    print_figures(figures, TL_COUNT_OF(figures) - (trial->surge == 0 ? SURGE_FIGURES : 0), json);
}

static int run_sockets(const tl_usage *usage, const request *asked) {
    const char *transport = asked->transport != NULL ? asked->transport : "udp";
    const tl_wander_case *spec = tl_wander_find_case("large");
    tl_sockets_trial trial = {
        .spec = spec,
        .udp = strcmp(transport, "udp") == 0,
        .clients = asked->clients != 0 ? (uint32_t)asked->clients : spec->viewers,
        .surge = (uint32_t)asked->surge,
        .ticks = asked->ticks != 0 ? asked->ticks : DEFAULT_SOCKETS_TICKS,
    };
    if (!trial.udp && strcmp(transport, "ws") != 0) {
        return tl_usage_error(usage, "--transport is udp or ws, not '%s'", transport);
    }
    tl_sockets_costs costs;
    tl_error error;
    if (tl_bench_sockets(&trial, &costs, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    print_sockets(&trial, &costs, asked->json);
    if (costs.missed_frames > 0) {
        return tl_command_failure(
            usage, "the clients missed %" PRIu64 " frames, so this was less than the whole work",
            costs.missed_frames);
    }
    return verdict(usage, costs.clients.mismatches);
}

static int run_scenes(const tl_usage *usage, const request *asked) {
    tl_scenes_trial trial = {
        .scenes = asked->scenes != 0 ? (uint32_t)asked->scenes : DEFAULT_SCENES,
        .ticks = asked->ticks != 0 ? asked->ticks : DEFAULT_SCENES_TICKS,
        .threads = asked->threads != 0 ? (int)asked->threads : tl_count_cores(),
        .rtt = asked->rig.rtt,
        .loss = asked->rig.loss,
    };
    if (asked->rig.portable || asked->rig.whole_view) {
        return tl_usage_error(usage, "--portable and --whole-view are not for scenes");
    }
    tl_scenes_costs costs;
    tl_error error;
    if (tl_bench_scenes(&trial, &costs, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    double ticks = (double)costs.ticks;
    const figure figures[] = {
        {"scenes", "scenes", 0, trial.scenes},
        {"players", "players", 0, (double)costs.players},
        {"threads", "threads", 0, costs.threads},
        {"ticks", "ticks run", 0, ticks},
        {"skipped", "ticks skipped", 0, (double)costs.skipped},
        {"late_ms", "ms late (median)", 2, costs.lateness.median * 1000},
        {"late_p99_ms", "ms late (99th)", 2, costs.lateness.p99 * 1000},
        {"late_most_ms", "ms late (most)", 2, costs.lateness.most * 1000},
        {"server_us", "CPU us a scene's tick", 1, costs.server_seconds * 1e6 / ticks},
        {"clients_us", "  and for its clients", 1, costs.client_seconds * 1e6 / ticks},
        {"moves_per_tick", "moves told a tick", 1, (double)costs.moves / ticks},
        {"bytes_per_tick", "bytes a tick", 1, (double)costs.bytes / ticks},
        {"digests_checked", "digests checked", 0, (double)costs.digests_checked},
        {"mismatches", "mismatches", 0, (double)costs.mismatches},
        {"peak_rss_mb", "peak memory (MB)", 1, peak_megabytes()},
    };
    print_figures(figures, TL_COUNT_OF(figures), asked->json);
    return verdict(usage, costs.mismatches);
}

static int run_factory(const tl_usage *usage, const request *asked) {
    uint64_t ticks = asked->ticks != 0 ? asked->ticks : DEFAULT_FACTORY_TICKS;
    uint64_t structures = asked->entities != 0 ? asked->entities : DEFAULT_FACTORY_STRUCTURES;
    tl_factory_costs costs;
    tl_error error;
    if (tl_bench_factory((uint32_t)structures, ticks, &asked->rig, &costs, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    double moving = TL_MAX(costs.moving_items, 1);
    const figure figures[] = {
        {"structures", "machines and arms", 0, (double)costs.structures},
        {"working", "  at work", 0, (double)costs.working},
        {"belts", "belts", 0, (double)costs.belts},
        {"items", "items on belts", 0, (double)costs.items},
        {"circuits_per_s", "circuits a second", 1, costs.circuits_per_second},
        {"tick_ms", "ms a tick (mean)", 3, costs.tick_seconds * 1000},
        {"plain_tick_ms", "  in the plain simulation", 3, costs.plain_tick_seconds * 1000},
        {"watched_tick_ms", "  with viewers", 3, costs.watched_tick_seconds * 1000},
        {"longest_tick_ms", "    the longest", 3, costs.longest_tick_seconds * 1000},
        {"bytes_per_viewer_s", "bytes a viewer a second", 0, costs.bytes_per_second},
        {"belt_bytes_per_viewer_s", "  for belts alone", 0, costs.belt_bytes_per_second},
        {"visible_moving_items", "moving items in view", 0, costs.moving_items},
        {"bytes_per_moving_item_s", "bytes a second for each", 2, costs.bytes_per_second / moving},
        {"belt_bytes_per_moving_item_s", "  for belts alone", 2,
         costs.belt_bytes_per_second / moving},
        {"worst_bytes_per_moving_item_s", "  in the dearest view", 2, costs.worst_bytes_per_item},
        {"digests_checked", "digests checked", 0, (double)costs.digests_checked},
        {"mismatches", "mismatches", 0, (double)costs.mismatches},
        {"peak_rss_mb", "peak memory (MB)", 1, peak_megabytes()},
    };
    print_figures(figures, TL_COUNT_OF(figures), asked->json);
    return verdict(usage, costs.mismatches);
}

static int run_commands(const tl_usage *usage, const request *asked) {
    uint64_t ticks = asked->ticks != 0 ? asked->ticks : DEFAULT_CASE_TICKS;
    tl_command_costs costs;
    tl_error error;
    if (tl_bench_commands(ticks, &costs, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    double commands = (double)costs.commands;
    const double instant = 1e-9; // in case the clock is too coarse to have moved
    const figure figures[] = {
        {"commands", "commands", 0, commands},
        {"checksum", "checksum", 0, (double)costs.checksum},
        {"commands_per_s", "commands a second", 0, commands / TL_MAX(costs.seconds, instant)},
        {"plain_per_s", "on plain Lua tables", 0, commands / TL_MAX(costs.plain_seconds, instant)},
    };
    print_figures(figures, TL_COUNT_OF(figures), asked->json);
    return TL_EXIT_OK;
}

// Two figures.
#define TIMING(key, label, scale, timing)                            \
    {key, label, 2, (scale) * (timing).clock}, {                     \
        key "_cpu", "  in CPU time", 2, (scale) * (timing).processor \
    }

static int run_saving(const tl_usage *usage, const request *asked) {
    uint64_t ticks = asked->ticks != 0 ? asked->ticks : DEFAULT_CASE_TICKS;
    uint64_t entities = asked->entities != 0 ? asked->entities : DEFAULT_SAVING_ENTITIES;
    tl_saving_costs costs;
    tl_error error;
    if (tl_bench_saving((uint32_t)entities, ticks, &costs, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    const figure figures[] = {
        {"entities", "entities", 0, (double)entities},
        {"ticks", "ticks between snapshots", 0, (double)ticks},
        TIMING("pause_ms", "longest pause (ms)", 1000, costs.pause),
        TIMING("tick_ms", "mean tick (ms)", 1000, costs.mean_tick[0]),
        TIMING("tick_saving_ms", "during a snapshot", 1000, costs.mean_tick[1]),
        TIMING("longest_ms", "longest tick (ms)", 1000, costs.longest_tick[0]),
        TIMING("longest_saving_ms", "during a snapshot", 1000, costs.longest_tick[1]),
        {"snapshot_s", "a snapshot takes (s)", 2, costs.snapshot_seconds},
        {"snapshot_mb", "and holds (MB)", 2, (double)costs.snapshot_bytes / (1 << 20)},
        TIMING("stop_s", "a clean stop (s)", 1, costs.stop),
        TIMING("restart_s", "a restart after it (s)", 1, costs.restart),
        TIMING("restart_killed_s", "after a kill", 1, costs.recovery),
        {"peak_rss_mb", "peak memory (MB)", 1, peak_megabytes()},
    };
    print_figures(figures, TL_COUNT_OF(figures), asked->json);
    return TL_EXIT_OK;
}

static int run_replay(const tl_usage *usage, const request *asked) {
    uint64_t ticks = asked->ticks != 0 ? asked->ticks : DEFAULT_REPLAY_TICKS;
    const char *game = asked->game != NULL ? asked->game : "games/meadow";
    tl_replay_costs costs;
    tl_error error;
    if (tl_bench_replay(game, ticks, &costs, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    const figure figures[] = {
        {"played_s", "seconds played", 1, costs.played_seconds},
        {"commands", "commands", 0, (double)costs.commands},
        {"verified", "hashes verified", 0, (double)costs.verified},
        TIMING("replay_s", "seconds to replay", 1, costs.replay),
        {"speedup", "times faster", 0, costs.played_seconds / costs.replay.clock},
    };
    print_figures(figures, TL_COUNT_OF(figures), asked->json);
    return TL_EXIT_OK;
}

static int play_trace(const tl_usage *usage, const request *asked, const tl_trace *trace) {
    uint64_t ticks = asked->ticks != 0 ? asked->ticks : UINT64_MAX;
    tl_bench_result result;
    tl_error error;
    if (tl_bench_trace(trace, ticks, &asked->rig, &result, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    if (trace->gaps > 0) {
        fprintf(stderr,
                "tellus bench: the tick numbers jump in %" PRIu64 " place%s; "
                "only ticks that have rows are played\n",
                trace->gaps, trace->gaps == 1 ? "" : "s");
    }
    const figure figures[] = {
        {"ticks", "ticks", 0, (double)result.ticks},
        {"bytes_per_tick", "bytes a tick", 2, (double)result.bytes / (double)result.ticks},
        {"digests_checked", "digests checked", 0, (double)result.digests_checked},
        {"mismatches", "mismatches", 0, (double)result.mismatches},
    };
    print_figures(figures, TL_COUNT_OF(figures), asked->json);
    return verdict(usage, result.mismatches);
}

static int refuse_subject(const tl_usage *usage, const char *subject) {
    static const char *const cases[] = {"small",  "large",   "huge",     "crowd",  "sockets",
                                        "scenes", "factory", "commands", "saving", "replay"};
    tl_word_guess guess = tl_guess_begin(subject);
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        tl_guess_offer(&guess, cases[i]);
    }
    if (guess.best != NULL) {
        return tl_usage_error(usage, "'%s' is neither a file nor a case; did you mean '%s'?",
                              subject, guess.best);
    }
    return tl_usage_error(usage, "'%s' is neither a file nor " CASES, subject);
}

static int run_trace(const tl_usage *usage, const request *asked) {
    const char *path = asked->subject;
    tl_trace trace;
    tl_error error;
    int status = tl_trace_load(&trace, path, &error) == TL_OK
                     ? play_trace(usage, asked, &trace)
                     : tl_command_failure(usage, "%s: %s", path, error.message);
    tl_trace_free(&trace);
    return status;
}

static int run_subject(const tl_usage *usage, const request *asked) {
    bool commands = strcmp(asked->subject, "commands") == 0;
    bool saving = strcmp(asked->subject, "saving") == 0;
    bool replay = strcmp(asked->subject, "replay") == 0;
    bool sockets = strcmp(asked->subject, "sockets") == 0;
    bool factory = strcmp(asked->subject, "factory") == 0;
    bool scenes = strcmp(asked->subject, "scenes") == 0;
    const tl_wander_case *spec = tl_wander_find_case(asked->subject);
    bool known = spec != NULL || scenes || commands || saving || replay || sockets || factory;
    if (!known && strpbrk(asked->subject, "./") == NULL && access(asked->subject, F_OK) != 0) {
        return refuse_subject(usage, asked->subject);
    }
    if ((asked->entities != 0 && !saving && !factory) || (asked->game != NULL && !replay)) {
        return tl_usage_error(usage,
                              "--entities is only for saving and factory, and --game for replay");
    }
    if (!sockets && (asked->transport != NULL || asked->surge != 0)) {
        return tl_usage_error(usage, "--transport and --surge are only for sockets");
    }
    if (!scenes && asked->scenes != 0) {
        return tl_usage_error(usage, "--scenes is only for scenes");
    }
    if (spec != NULL) {
        return run_case(usage, asked, spec);
    }
    if (asked->still != 0 || asked->mingled || asked->owned || asked->unalike) {
        return tl_usage_error(
            usage,
            "--still, --mingled, --owned and --unalike are only for small, large, huge and crowd");
    }
    if (asked->clients != 0 && !sockets) {
        return tl_usage_error(usage, "--clients is only for small, large, huge, crowd and sockets");
    }
    if (factory || scenes) {
        return (factory ? run_factory : run_scenes)(usage, asked);
    }
    if (!commands && !saving && !replay && !sockets) {
        return run_trace(usage, asked);
    }
    const tl_rig_options *rig = &asked->rig;
    if (rig->rtt > 0 || rig->loss > 0 || rig->portable || rig->whole_view || rig->threads > 1) {
        return tl_usage_error(usage, "%s has %s, so it takes no option about them", asked->subject,
                              sockets ? "real links and one core" : "no clients");
    }
    if (sockets) {
        return run_sockets(usage, asked);
    }
    return (commands ? run_commands : saving ? run_saving : run_replay)(usage, asked);
}

int tl_cli_bench(int argc, char **argv) {
    request asked = {.subject = ""};
    double rtt_ms = 0;
    const tl_option options[] = {
        {"CASE", .help = CASES "; or a CSV of tick,id,x,y[,z][,facing]", .text = &asked.subject},
        {"--ticks", "N", "Ticks to count: 100 of a case, or all of a file", .whole = &asked.ticks,
         .min = 1, .max = MAX_TICKS},
        {"--threads", "N", "Threads that build frames (1), or that run scenes (one a core)",
         .whole = &asked.threads, .min = 1, .max = TL_MAX_WORKERS},
        {"--still", "N", "Add this many still entities, out of everyone's view",
         .whole = &asked.still, .max = 1e7},
        {"--mingled", .help = "Spawn those among the others, not after them",
         .flag = &asked.mingled},
        {"--owned", .help = "Have each viewer own its avatar", .flag = &asked.owned},
        {"--unalike", .help = "Have each viewer meet the entities in its own order",
         .flag = &asked.unalike},
        {"--rtt", "MS", "Simulate this round-trip time", .number = &rtt_ms, .max = 2000},
        {"--loss", "F", "Lose this share of packets each way", .number = &asked.rig.loss,
         .max = 0.5},
        {"--portable", .help = "Use no vector instructions", .flag = &asked.rig.portable},
        {"--whole-view", .help = "Send all that is seen on every tick, for comparison",
         .flag = &asked.rig.whole_view},
        {"--entities", "N", "Of saving (1000000), or the machines and arms of factory (100000)",
         .whole = &asked.entities, .min = 1, .max = 1e7},
        {"--transport", "T", "Of sockets: udp (the default) or ws", .text = &asked.transport},
        {"--clients", "N", "Of sockets (1000), or in place of a case's viewers",
         .whole = &asked.clients, .min = 1, .max = MAX_CLIENTS},
        {"--surge", "N", "Of sockets: afterwards, this many more join in a second",
         .whole = &asked.surge, .max = MAX_CLIENTS},
        {"--scenes", "N", "Of scenes: how many, of eight players each (1000)",
         .whole = &asked.scenes, .min = 1, .max = UINT16_MAX},
        {"--game", "DIR", "The game that replay records (games/meadow)", .text = &asked.game},
        {"--json", .help = "Print one JSON object", .flag = &asked.json},
    };
    const tl_usage usage = {
        .command = "bench",
        .summary =
            "Measure what replication costs, or a server, scenes, a factory, Lua commands, or "
            "keeping a world.",
        .example = "tellus bench small --rtt 100 --loss 0.05",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    asked.rig.rtt = rtt_ms / 1000;
    asked.rig.threads = (int)TL_MAX(asked.threads, 1U);
    return run_subject(&usage, &asked);
}
