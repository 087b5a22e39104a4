// tellus run: plays a game at full speed, with no sockets, and prints the world's hash.
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/playing.h"

#include <inttypes.h>

static void print_json(const tl_outcome *outcome) {
    printf("{\"tick\": %" PRIu64 ", \"hash\": \"%016" PRIx64 "\", \"entities\": %" PRIu32
           ", \"commands\": %" PRIu64 ", \"failures\": %" PRIu64 ", \"unsaved\": %" PRIu32,
           outcome->tick, outcome->hash, outcome->entities, outcome->commands, outcome->failures,
           outcome->unsaved);
    if (outcome->scenes > 1) {
        printf(", \"scenes\": %" PRIu32, outcome->scenes);
    }
    printf("}\n");
}

static void print_text(const tl_outcome *outcome) {
    printf("tick      %" PRIu64 "\nhash      %016" PRIx64 "\nentities  %" PRIu32
           "\ncommands  %" PRIu64 "\nfailures  %" PRIu64 "\nunsaved   %" PRIu32 "\n",
           outcome->tick, outcome->hash, outcome->entities, outcome->commands, outcome->failures,
           outcome->unsaved);
    if (outcome->scenes > 1) {
        printf("scenes    %" PRIu32 "\n", outcome->scenes);
    }
}

int tl_cli_run(int argc, char **argv) {
    tl_game_choices choices = {.seed = 1};
    tl_play play = {.saving = TL_SAVING_DEFAULTS};
    bool invent = false;
    bool json = false;
    const tl_option options[] = {
        {"GAME", NULL, "A folder with main.lua", .text = &choices.path},
        {"--ticks", "N", "How many ticks to run", .required = true, .whole = &play.ticks,
         .max = UINT32_MAX},
        {"--bots", "N", "Players that follow bot.lua, or else invent commands (0)",
         .whole = &play.bots, .max = 100000},
        {"--invent", NULL, "Invent commands even if there is a bot.lua", .flag = &invent},
        {"--roam", NULL, "Let bots move between scenes; not with --data", .flag = &play.bots_roam},
        TL_GAME_OPTIONS(choices),
        TL_SAVING_OPTIONS(play.saving),
        {"--json", NULL, "Print one JSON object", .flag = &json},
    };
    const tl_usage usage = {
        .command = "run",
        .summary = "Plays a game at full speed, with no sockets, and prints the world's hash.",
        .example = "tellus new my-game\n"
                   "tellus run my-game --ticks 2000 --bots 20",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    if (play.bots_roam && play.saving.folder != NULL) {
        return tl_command_failure(&usage, "--data keeps only one scene, so bots cannot --roam");
    }
    play.inventors = invent ? UINT32_MAX : 0;
    tl_outcome outcome;
    tl_error error;
    if (tl_play_game(&choices, play, &outcome, &error) != TL_OK) {
        return tl_command_failure(&usage, "%s", error.message);
    }
    if (json) {
        print_json(&outcome);
    } else {
        print_text(&outcome);
    }
    return TL_EXIT_OK;
}
