// tellus types: prints what a game declares as TypeScript, for the web client's generics.
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/playing.h"
#include "cli/types_writer.h"

// The start handler declares nothing, so it need not run.
static tl_status print_types(const tl_game_choices *choices, tl_error *error) {
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open(&folder, choices->path, error));
    tl_log log = {.stream = stderr, .unrationed = true};
    tl_game_options options = tl_options_for_game(&folder, choices, &log);
    tl_game *game = tl_game_create_blank(&options, error);
    tl_game_folder_close(&folder);
    if (game == NULL) {
        return TL_INVALID;
    }
    tl_status status = tl_write_types(stdout, tl_world_schema(tl_game_world(game)), error);
    tl_game_destroy(game);
    return status;
}

int tl_cli_types(int argc, char **argv) {
    tl_game_choices choices = {.seed = 1};
    const tl_option options[] = {
        {"GAME", NULL, "A folder with main.lua", .text = &choices.path},
        TL_GAME_OPTIONS(choices),
    };
    const tl_usage usage = {
        .command = "types",
        .summary = "Prints TypeScript types for a game's kinds, commands and events.",
        .example = "tellus new my-game\n"
                   "tellus types my-game > my-game/schema.ts",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    return print_types(&choices, &error) == TL_OK ? TL_EXIT_OK
                                                  : tl_command_failure(&usage, "%s", error.message);
}
