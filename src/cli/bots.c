// tellus bots: plays a running game with many real clients, and reports what they saw.
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "host/swarm.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_BOTS = 50000,
    MAX_SECONDS = 30 * 24 * 60 * 60,
    MAX_RATE = 100,
};

static void print_json(const tl_swarm_report *report) {
    printf("{\"connected\":%" PRIu32 ",\"dropped\":%" PRIu32 ",\"seconds\":%.2f", report->connected,
           report->dropped, report->seconds);
    printf(",\"commands_sent\":%" PRIu64 ",\"commands_acked\":%" PRIu64
           ",\"commands_refused\":%" PRIu64,
           report->commands_sent, report->commands_acked, report->commands_refused);
    printf(",\"digests_checked\":%" PRIu64 ",\"mismatches\":%" PRIu64, report->digests_checked,
           report->mismatches);
    printf(",\"bytes_per_client_s\":%.1f}\n", report->bytes_per_client_s);
}

static void print_table(const tl_swarm_report *report) {
    printf("bots      %" PRIu32 " connected, %" PRIu32 " dropped, in %.1f s of play\n",
           report->connected, report->dropped, report->seconds);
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

static int judge(const tl_usage *usage, const tl_swarm_report *report, uint32_t count) {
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
    return TL_EXIT_OK;
}

static int play(const tl_usage *usage, const tl_swarm_options *swarm, bool json) {
    tl_swarm_report report;
    tl_error error;
    if (tl_swarm_run(swarm, &report, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    if (json) {
        print_json(&report);
    } else {
        print_table(&report);
    }
    return judge(usage, &report, swarm->count);
}

int tl_cli_bots(int argc, char **argv) {
    tl_swarm_options swarm = {.rate = 2, .seed = 1};
    const char *url = NULL;
    uint64_t count = 0;
    bool json = false;
    const tl_option options[] = {
        {"URL", NULL, "The server: http://HOST:PORT, ws://HOST:PORT/ws or HOST:PORT", .text = &url},
        {"--count", "N", "How many bots", .required = true, .whole = &count, .min = 1,
         .max = MAX_BOTS},
        {"--seconds", "S", "How long they play once all have joined", .required = true,
         .number = &swarm.seconds, .max = MAX_SECONDS},
        {"--rate", "R", "Commands a second from each bot (2); 0 only watches",
         .number = &swarm.rate, .max = MAX_RATE},
        {"--seed", "N", "Seeds their choices (1)", .whole = &swarm.seed},
        {"--json", NULL, "Print the figures as one JSON object", .flag = &json},
    };
    const tl_usage usage = {
        .command = "bots",
        .summary = "Joins a running game with real WebSocket clients, which send valid random\n"
                   "commands and check their replicas against the server's digests.",
        .example = "tellus bots http://127.0.0.1:7777 --count 200 --seconds 10",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    if (tl_url_parse(&swarm.url, url, &error) != TL_OK) {
        return tl_usage_error(&usage, "cannot use the URL '%s': %s", url, error.message);
    }
    swarm.count = (uint32_t)count;
    return play(&usage, &swarm, json);
}
