#include "cli/serve_options.h"

#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/conditions.h"
#include "host/origin.h"
#include "link/netcode_issue.h"

#include <string.h>

// The options that need more than storing.
typedef struct choices {
    const char *host;
    uint64_t port;
    uint64_t threads;
    const char *addresses;
    const char *proxies;
    bool no_guests;
    const char *log_format;
    tl_link_choices link;

    uint64_t connections;
    uint64_t scenes;
    uint64_t joins;
    uint64_t joins_per_address;
    uint64_t half_open;
    uint64_t half_open_per_address;
    uint64_t command;
    uint64_t command_rate;
    uint64_t packet_rate;
    uint64_t byte_rate;
    uint64_t min_budget;
    uint64_t max_budget;
    uint64_t linger;
} choices;

static const choices defaults = {
    .host = "127.0.0.1",
    .port = 7777,
    .threads = 1,
    .log_format = "text",
    .connections = 16384,
    .scenes = 4096,
    .joins = 100000,
    .joins_per_address = 20000,
    .half_open = 16384,
    .half_open_per_address = 4096,
    .linger = 30,
};

static void take_limits(tl_host_options *host, const choices *chosen) {
    host->server = (tl_server_options){
        .max_connections = (uint32_t)chosen->connections,
        .packets_per_second = (uint32_t)chosen->packet_rate,
        .bytes_per_second = (uint32_t)chosen->byte_rate,
        .commands_per_second = (uint32_t)chosen->command_rate,
        .max_command = (uint32_t)chosen->command,
        .min_budget = (uint32_t)chosen->min_budget,
        .max_budget = (uint32_t)chosen->max_budget,
        .linger = (uint32_t)chosen->linger,
    };
    host->scenes.most_loaded = (uint32_t)chosen->scenes;
    host->limits = (tl_host_limits){
        .joins = (uint32_t)chosen->joins,
        .joins_per_address = (uint32_t)chosen->joins_per_address,
        .half_open = (uint32_t)chosen->half_open,
        .half_open_per_address = (uint32_t)chosen->half_open_per_address,
    };
}

static tl_status check_tokens(const tl_doors *doors, tl_error *error) {
    static const char *const flags[] = {"--operator-token", "--metrics-token", "--backend-token"};
    const char *tokens[] = {doors->operator_token, doors->metrics_token, doors->backend_token};
    for (size_t i = 0; i < TL_COUNT_OF(tokens); i++) {
        if (tokens[i] != NULL && tl_doors_check_token(tokens[i], error) != TL_OK) {
            tl_error_prefix(error, "%s", flags[i]);
            return error->status;
        }
        for (size_t other = 0; tokens[i] != NULL && other < i; other++) {
            if (tokens[other] != NULL && strcmp(tokens[i], tokens[other]) == 0) {
                return TL_FAIL(error, TL_INVALID, "%s and %s must differ", flags[other], flags[i]);
            }
        }
    }
    return TL_OK;
}

static int take_choices(tl_serve_options *asked, const choices *chosen, const tl_usage *usage) {
    tl_host_options *host = &asked->host;
    tl_error error;
    if (!tl_address_set_host(&asked->address, chosen->host, strlen(chosen->host))) {
        return tl_usage_error(usage, "--host must be a host name or an address, not '%s'",
                              chosen->host);
    }
    if (chosen->addresses != NULL &&
        tl_endpoints_parse(&host->addresses, chosen->addresses, 0, &error) != TL_OK) {
        return tl_usage_error(usage, "--address: %s", error.message);
    }
    if (chosen->proxies != NULL &&
        tl_endpoints_parse(&host->proxies, chosen->proxies, 0, &error) != TL_OK) {
        return tl_usage_error(usage, "--proxy: %s", error.message);
    }
    if (host->site.origins != NULL && tl_origins_check(host->site.origins, &error) != TL_OK) {
        return tl_usage_error(usage, "--origins: %s", error.message);
    }
    if (check_tokens(&host->site.doors, &error) != TL_OK) {
        return tl_usage_error(usage, "%s", error.message);
    }
    if ((host->certificate == NULL) != (host->private_key == NULL)) {
        return tl_usage_error(usage, "--cert and --key go together; tokens have --token-key");
    }
    if (chosen->no_guests && asked->key_path == NULL && asked->saving.folder == NULL &&
        asked->cluster.nats.urls == NULL) {
        return tl_usage_error(usage, "with --no-guests and no --token-key, nobody could play");
    }
    int status = tl_cluster_choices_check(asked, usage);
    if (status != TL_EXIT_OK) {
        return status;
    }
    if (asked->saving.sync && asked->saving.folder == NULL) {
        return tl_usage_error(usage, "--sync needs --data, or there is nothing to sync");
    }
    if (chosen->max_budget != 0 && chosen->min_budget > chosen->max_budget) {
        return tl_usage_error(usage, "--min-send-rate is above --max-send-rate");
    }
    asked->json_log = strcmp(chosen->log_format, "json") == 0;
    if (!asked->json_log && strcmp(chosen->log_format, "text") != 0) {
        return tl_usage_error(usage, "--log-format must be text or json, not '%s'",
                              chosen->log_format);
    }
    for (uint32_t i = 0; i < host->proxies.count; i++) {
        host->proxies.items[i].port = 0; // a proxy connects from any
    }
    asked->address.port = (uint16_t)chosen->port;
    host->threads = (int)chosen->threads;
    host->guests = !chosen->no_guests;
    host->conditions = tl_link_conditions(&chosen->link);
    take_limits(host, chosen);
    return tl_outside_choices_take(&asked->outside, usage, host);
}

#define LIMIT(member) .whole = &chosen.member, .min = 1, .max = 100000000

static bool parse(tl_serve_options *asked, tl_option_sources *sources, int argc, char **argv,
                  int *status) {
    *asked = (tl_serve_options){.game.seed = 1,
                                .saving = TL_SAVING_DEFAULTS,
                                .cluster = TL_CLUSTER_DEFAULTS,
                                .host.scenes.unload_seconds = 30};
    tl_host_options *host = &asked->host;
    choices chosen = defaults;
    const tl_option options[] = {
        {"GAME", NULL, "A folder with main.lua and public/", .text = &asked->game.path},
        TL_CONFIG_OPTION(asked->sources),
        {"--host", "H", "The address to listen on (127.0.0.1); 0.0.0.0 or :: for all",
         .text = &chosen.host},
        {"--port", "N", "The port, for TCP and UDP (7777); 0 picks a free one",
         .whole = &chosen.port, .max = UINT16_MAX},
        TL_GAME_OPTIONS(asked->game),
        {"--threads", "N", "Threads that build frames (1); one more serves the sockets",
         .whole = &chosen.threads, .min = 1, .max = TL_MAX_WORKERS},
        {"--watch", NULL, "Reload the rules when a script or map changes, as SIGHUP does",
         .flag = &asked->watch},
        {"--stats", NULL, "Log the players, the traffic and the costliest fields every 5 s",
         .flag = &host->stats},
        {"--log-format", "F", "text, or json for one object a line (text)",
         .text = &chosen.log_format},

        TL_SAVING_OPTIONS(asked->saving),
        {"--sync", NULL, "Send nothing until it would survive a power cut",
         .flag = &asked->saving.sync},

        {"--token-key", "FILE", "The key for tokens, made if it is missing (DIR/token.key)",
         .text = &asked->key_path},
        {"--no-guests", NULL, "Take only the tokens of a backend", .flag = &chosen.no_guests},
        {"--address", "LIST", "Where players reach it, if behind NAT or a proxy: 192.0.2.1:7777",
         .text = &chosen.addresses},
        {"--origins", "LIST", "Other sites whose pages may play: https://example.com, or *",
         .text = &host->site.origins},
        {"--cert", "FILE", "Speak TLS, with this chain of certificates",
         .text = &host->certificate},
        {"--key", "FILE", "The certificate's private key", .text = &host->private_key},
        {"--proxy", "LIST", "Believe X-Forwarded-For from these addresses",
         .text = &chosen.proxies},
        {"--operator-token", "T", "Open the dashboard to whoever has this token",
         .text = &host->site.doors.operator_token, .secret = true},
        {"--metrics-token", "T", "Give /metrics to other machines that bear this token",
         .text = &host->site.doors.metrics_token, .secret = true},
        {"--backend-token", "T", "Take commands from a backend that bears this token",
         .text = &host->site.doors.backend_token, .secret = true},
        TL_OUTSIDE_OPTIONS(asked->outside),
        TL_CLUSTER_OPTIONS(asked->cluster),

        {"--max-connections", "N", "Players at once (16384)", .whole = &chosen.connections,
         .min = 1, .max = 1000000},
        {"--max-scenes", "N", "Scenes that are loaded at once (4096)", .whole = &chosen.scenes,
         .min = 1, .max = 65536},
        {"--max-joins", "N", "Guests' tokens a minute (100000)", LIMIT(joins)},
        {"--max-joins-each", "N", "Likewise, for one address (20000)", LIMIT(joins_per_address)},
        {"--max-half-open", "N", "Requests and handshakes at once (16384)", LIMIT(half_open)},
        {"--max-half-open-each", "N", "Likewise, for one address (4096)",
         LIMIT(half_open_per_address)},
        {"--max-command", "BYTES", "The largest command from a player (163840)",
         .whole = &chosen.command, .min = 64, .max = TL_MAX_COMMAND},
        {"--max-command-rate", "N", "Commands a second from a player (1000)", LIMIT(command_rate)},
        {"--max-packet-rate", "N", "Packets a second from a player (1000)", LIMIT(packet_rate)},
        {"--max-byte-rate", "N", "Bytes a second from a player (262144)", LIMIT(byte_rate)},
        {"--min-send-rate", "N", "Bytes a second that a player can always be sent (4096)",
         .whole = &chosen.min_budget, .min = 1024, .max = 1e9},
        {"--max-send-rate", "N", "The most, however good the link (2097152)",
         .whole = &chosen.max_budget, .min = 1024, .max = 1e9},
        {"--linger", "S", "Seconds in which a player who is cut off can resume (30)",
         .whole = &chosen.linger, .max = 86400},
        {"--unload-after", "S", "Seconds after which an empty scene is saved and unloaded (30)",
         .number = &host->scenes.unload_seconds, .max = 1e7},
        TL_LINK_OPTIONS(chosen.link),
    };
    const tl_usage usage = {
        .command = "serve",
        .summary = "Runs a game, and serves its page, WebSocket and UDP until it is interrupted.",
        .example = "tellus new my-game\n"
                   "tellus serve my-game --port 8080 --data my-world",
        .options = options,
        .option_count = TL_COUNT_OF(options),
        .sources = sources,
    };
    if (!tl_options_parse(&usage, argc, argv, status)) {
        return false;
    }
    *status = take_choices(asked, &chosen, &usage);
    return *status == TL_EXIT_OK;
}

bool tl_serve_options_parse(tl_serve_options *asked, int argc, char **argv, int *status) {
    return parse(asked, &asked->sources, argc, argv, status);
}

bool tl_serve_flags_parse(tl_serve_options *asked, int argc, char **argv, int *status) {
    return parse(asked, NULL, argc, argv, status);
}
