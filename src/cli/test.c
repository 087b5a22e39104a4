// tellus test: runs the Lua files in a game's tests folder, each case in a fresh world.
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/playing.h"
#include "script/testing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct suite {
    tl_game_choices choices;
    tl_game_folder folder;
    bool json;
    unsigned passed;
    unsigned failed;
} suite;

// The text is printable, so it has no control characters.
static void print_member(const char *key, const char *text) {
    printf("\"%s\": \"", key);
    for (const char *at = text; *at != '\0'; at++) {
        printf(*at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    }
    printf("\", ");
}

static void report(suite *self, const char *name, const tl_test_result *result) {
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s", name);
    tl_text_make_printable(file);
    bool passed = result->failure[0] == '\0';
    if (self->json) {
        printf("%s{", self->passed + self->failed > 0 ? ", " : "");
        print_member("file", file);
        print_member("name", result->name);
        if (!passed) {
            print_member("failure", result->failure);
        }
        printf("\"ok\": %s}", passed ? "true" : "false");
    } else {
        printf("%-6s%s%s%s\n", passed ? "ok" : "FAIL", file, result->name[0] != '\0' ? ": " : "",
               result->name);
        if (!passed) {
            printf("      %s\n", result->failure);
        }
        fflush(stdout); // to keep its place among what the scripts print
    }
    self->passed += passed;
    self->failed += !passed;
}

// An error is the game's own, which no other case would escape.
static tl_status run_case(suite *self, const char *name, int number, tl_test_result *result,
                          tl_error *error) {
    tl_log log = {.stream = stderr, .unrationed = true};
    tl_game *game = tl_load_game(&self->folder, &self->choices, &log, error);
    if (game == NULL) {
        return TL_INVALID;
    }
    char path[2 * PATH_MAX];
    int folder_size = (int)(strlen(self->folder.script_path) - strlen("main.lua"));
    snprintf(path, sizeof path, "%.*s%s", folder_size, self->folder.script_path, name);
    tl_test_case test = {.file = path, .number = number};
    tl_error unread;
    if (tl_game_folder_read(&self->folder, name, &test.source, &unread) == TL_OK) {
        tl_game_test(game, &test, result);
    } else {
        *result = (tl_test_result){0};
        snprintf(result->failure, sizeof result->failure, "%s", unread.message);
    }
    tl_game_destroy(game);
    tl_log_replenish(&log);
    return TL_OK;
}

static tl_status run_file(suite *self, const char *file, tl_error *error) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "tests/%s", file);
    tl_test_result result = {.count = 1};
    for (int number = 0; number < result.count; number++) {
        TL_TRY(run_case(self, name, number, &result, error));
        report(self, name, &result);
    }
    return TL_OK;
}

static int is_script(const struct dirent *entry) {
    const char *ending = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && ending != NULL && strcmp(ending, ".lua") == 0;
}

static tl_status run_files(suite *self, tl_error *error) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/tests", self->folder.path);
    struct dirent **files = NULL;
    int count = scandir(path, &files, is_script, alphasort);
    if (count < 0 && errno != ENOENT) {
        return TL_FAIL(error, TL_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    }
    tl_status status = TL_OK;
    if (count <= 0) {
        status = TL_FAIL(error, TL_NOT_FOUND, "there are no tests: put .lua files in %s", path);
    }
    for (int i = 0; i < count; i++) {
        if (status == TL_OK) {
            status = run_file(self, files[i]->d_name, error);
        }
        free(files[i]);
    }
    free((void *)files);
    return status;
}

static int run_suite(const tl_usage *usage, suite *self) {
    if (self->json) {
        printf("{\"tests\": [");
    }
    tl_error error;
    tl_status status = run_files(self, &error);
    if (self->json) {
        printf("], \"passed\": %u, \"failed\": %u}\n", self->passed, self->failed);
    }
    if (status != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    if (self->failed > 0) {
        return tl_command_failure(usage, "%u failed, %u passed", self->failed, self->passed);
    }
    if (!self->json) {
        printf("%u passed\n", self->passed);
    }
    return TL_EXIT_OK;
}

int tl_cli_test(int argc, char **argv) {
    suite self = {.choices.seed = 1};
    const tl_option options[] = {
        {"GAME", NULL, "A folder with main.lua and tests/*.lua", .text = &self.choices.path},
        TL_GAME_OPTIONS(self.choices),
        {"--json", NULL, "Print one JSON object", .flag = &self.json},
    };
    const tl_usage usage = {
        .command = "test",
        .summary = "Runs a game's own tests, each in a fresh world.",
        .example = "tellus new my-game\n"
                   "tellus test my-game",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    if (tl_game_folder_open(&self.folder, self.choices.path, &error) != TL_OK) {
        return tl_command_failure(&usage, "%s", error.message);
    }
    status = run_suite(&usage, &self);
    tl_game_folder_close(&self.folder);
    return status;
}
