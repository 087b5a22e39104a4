// Runs a script given as a string, and keeps what it logs.
#ifndef TESTS_SCRIPT_HARNESS_H
#define TESTS_SCRIPT_HARNESS_H

#include "script/game.h"
#include "support/check.h"

#include <stdio.h>
#include <string.h>

typedef struct transcript {
    char text[8192]; // each line ends in a newline
} transcript;

static inline void record_line(void *context, const char *line) {
    transcript *log = context;
    size_t used = strlen(log->text);
    int size = snprintf(log->text + used, sizeof log->text - used, "%s\n", line);
    require(size >= 0 && (size_t)size < sizeof log->text - used, "the log is full: %s", log->text);
}

typedef struct source_file {
    char text[32768];
    const char *beside; // the script whose folder has the modules
} source_file;

static inline const char *read_source(const char *path, source_file *source) {
    FILE *file = fopen(path, "rb");
    require(file != NULL, "cannot open %s", path);
    size_t size = fread(source->text, 1, sizeof source->text - 1, file);
    bool whole = feof(file) != 0;
    require(fclose(file) == 0 && whole, "cannot read all of %s", path);
    source->text[size] = '\0';
    return source->text;
}

static inline tl_status read_module(void *file, const char *name, tl_bytes *source,
                                    tl_error *error) {
    (void)error;
    char path[256];
    const char *beside = ((source_file *)file)->beside;
    int folder = (int)(strrchr(beside, '/') - beside);
    assert_in_range(snprintf(path, sizeof path, "%.*s/%s", folder, beside, name), 1,
                    sizeof path - 1);
    const char *text = read_source(path, file);
    *source = (tl_bytes){(const uint8_t *)text, strlen(text)};
    return TL_OK;
}

static inline tl_game *try_game_beside(const char *path, const char *source, uint64_t seed,
                                       transcript *log, tl_error *error) {
    log->text[0] = '\0';
    source_file module;
    module.beside = path;
    tl_game_options options = {.name = "test/main.lua",
                               .source = {(const uint8_t *)source, strlen(source)},
                               .seed = seed,
                               .log = record_line,
                               .context = log,
                               .read = read_module,
                               .files = &module};
    return tl_game_create(&options, error);
}

// The script may require the files beside this one.
static inline tl_game *try_game(const char *source, uint64_t seed, transcript *log,
                                tl_error *error) {
    return try_game_beside("tests/script/harness.h", source, seed, log, error);
}

static inline tl_game *load_game(const char *source, uint64_t seed, transcript *log) {
    tl_error error;
    tl_game *game = try_game(source, seed, log, &error);
    require(game != NULL, "%s", error.message);
    return game;
}

static inline tl_game *load_file(const char *path, uint64_t seed, transcript *log) {
    source_file source;
    tl_error error;
    tl_game *game = try_game_beside(path, read_source(path, &source), seed, log, &error);
    require(game != NULL, "%s", error.message);
    return game;
}

// Submits a command, and runs the tick that carries it out.
static inline void run_command(tl_world *world, tl_player player, int command,
                               const tl_value *args) {
    uint32_t sequence = (uint32_t)tl_world_tick(world) + 1;
    assert_ok(tl_player_submit(world, player, sequence, command, args, &error));
    assert_ok(tl_world_step(world, &error));
}

// Each command of the file is a case, which must print "passed" and nothing else.
static inline void run_cases(const char *path) {
    transcript log;
    tl_game *game = load_file(path, 1, &log);
    tl_world *world = tl_game_world(game);
    tl_player player = tl_player_join(world, "Ann", NULL);
    int count = tl_schema_count(tl_world_schema(world), TL_COMMAND);
    assert_true(count > 0);
    for (int command = 0; command < count; command++) {
        const char *name = tl_schema_shape(tl_world_schema(world), TL_COMMAND, command)->name;
        run_command(world, player, command, NULL);
        require(strcmp(log.text, "passed\n") == 0, "%s: %s", name, log.text);
        log.text[0] = '\0';
    }
    tl_game_destroy(game);
}

// Checks all that was logged since the last check.
#define assert_logged(log, expected)                \
    do {                                            \
        assert_string_equal((log)->text, expected); \
        (log)->text[0] = '\0';                      \
    } while (0)

#endif
