// tellus check: loads a game and gives it a short trial, to find mistakes before players do.
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/playing.h"

#include <inttypes.h>

// Invented commands reach mistakes that a bot script, which plays as intended, does not.
static const tl_play trial = {.ticks = 200, .bots = 4, .inventors = 2, .bots_leave = true};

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
        .example = "tellus check games/meadow",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_outcome outcome;
    tl_error error;
    if (tl_play_game(&choices, trial, &outcome, &error) != TL_OK) {
        return tl_command_failure(&usage, "%s", error.message);
    }
    bool sound = outcome.failures == 0 && outcome.unsaved == 0;
    if (json) {
        printf("{\"failures\": %" PRIu64 ", \"unsaved\": %" PRIu32 "}\n", outcome.failures,
               outcome.unsaved);
    } else if (sound) {
        printf("No problems in %" PRIu64 " ticks with %" PRIu64 " bots.\n", trial.ticks,
               trial.bots);
    }
    if (!sound) {
        return tl_command_failure(&usage,
                                  "handlers that failed: %" PRIu64
                                  "; variables that would not be saved: %" PRIu32,
                                  outcome.failures, outcome.unsaved);
    }
    return TL_EXIT_OK;
}
