// tellus check: loads a game and gives it a short trial, to find mistakes before players do.
#include "base/memory.h"
#include "base/numbers.h"
#include "cli/check_prediction.h"
#include "cli/commands.h"
#include "host/json.h"

#include <inttypes.h>

// Invented commands reach mistakes that a bot script, which plays as intended, does not.
static const tl_play trial = {
    .ticks = 200, .bots = 4, .inventors = 2, .bots_leave = true, .bots_roam = true};

// Returns how many there are.
static size_t print_client_failures(const tl_findings *findings) {
    size_t count = 0;
    for (const tl_finding *each = findings->items; each < findings->items + findings->count;
         each++) {
        if (each->failed && each->command[0] != '\0') {
            fprintf(stderr, "'%s' fails on a client: %s\n", each->command, each->where);
        } else if (each->failed) {
            fprintf(stderr, "the shared files fail on a client: %s\n", each->where);
        }
        count += each->failed;
    }
    return count;
}

static void print_stops(const tl_findings *findings) {
    size_t count = 0;
    for (const tl_finding *each = findings->items; each < findings->items + findings->count;
         each++) {
        if (!each->failed) {
            printf("'%s' stops predicting at %s\n", each->command, each->where);
            count++;
        }
    }
    printf("Clients predicted %" PRIu64 " commands%s.\n", findings->predictions,
           count == 0 ? ", and none stopped" : "");
}

static void print_json(const tl_outcome *outcome, const tl_findings *findings,
                       size_t client_failures) {
    printf("{\"failures\": %" PRIu64 ", \"unsaved\": %" PRIu32, outcome->failures,
           outcome->unsaved);
    if (outcome->predicts) {
        printf(", \"predictions\": %" PRIu64 ", \"client_failures\": %zu, \"stops\": [",
               findings->predictions, client_failures);
        size_t count = 0;
        for (const tl_finding *each = findings->items; each < findings->items + findings->count;
             each++) {
            if (!each->failed) {
                tl_json_item(stdout, count++);
                printf("{\"command\": ");
                tl_json_text(stdout, each->command);
                printf(", \"where\": ");
                tl_json_text(stdout, each->where);
                printf("}");
            }
        }
        printf("]");
    }
    printf("}\n");
}

static int check(const tl_usage *usage, const tl_game_choices *choices, bool json,
                 tl_findings *findings) {
    tl_outcome outcome;
    tl_error error;
    if (tl_play_game(choices, trial, &outcome, &error) != TL_OK ||
        (outcome.predicts && tl_check_prediction(choices, trial, findings, &error) != TL_OK)) {
        return tl_command_failure(usage, "%s", error.message);
    }
    size_t client_failures = print_client_failures(findings);
    if (json) {
        print_json(&outcome, findings, client_failures);
    } else if (outcome.predicts) {
        print_stops(findings);
    }
    if (outcome.failures > 0 || outcome.unsaved > 0) {
        return tl_command_failure(
            usage, "handlers that failed: %" PRIu64 "; variables that would not be saved: %" PRIu32,
            outcome.failures, outcome.unsaved);
    }
    if (client_failures > 0) {
        return tl_command_failure(usage, "failures on a client: %zu", client_failures);
    }
    if (!json) {
        printf("No problems in %" PRIu64 " ticks with %" PRIu64 " bots.\n", trial.ticks,
               trial.bots);
    }
    return TL_EXIT_OK;
}

int tl_cli_check(int argc, char **argv) {
    tl_game_choices choices = {.seed = 1};
    bool json = false;
    const tl_option options[] = {
        {"GAME", NULL, "A folder with main.lua", .text = &choices.path},
        TL_GAME_OPTIONS(choices),
        {"--json", NULL, "Print one JSON object", .flag = &json},
    };
    const tl_usage usage = {
        .command = "check",
        .summary = "Loads a game, has a few bots play it briefly, and reports what went wrong.",
        .example = "tellus new my-game\n"
                   "tellus check my-game",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_findings *findings = tl_allocate(NULL, 1, sizeof *findings);
    if (findings == NULL) {
        return tl_command_failure(&usage, "out of memory");
    }
    status = check(&usage, &choices, json, findings);
    tl_free(NULL, findings);
    return status;
}
