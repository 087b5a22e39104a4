// tellus serve: runs a game, and serves its page and its WebSocket on one port.
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/playing.h"
#include "host/host.h"
#include "host/tcp.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct serving {
    tl_game_choices game;
    tl_address address;
    bool stats;
    bool watch;

    tl_game *running;
    tl_watcher watcher;
    tl_game_folder folder;
    char web_folder[PATH_MAX];
    int listener;
    tl_log log;
    tl_log script_log; // rationed apart, so that bad clients cannot crowd out a script's errors
} serving;

static bool has_file(const char *folder, const char *name) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return access(path, R_OK) == 0;
}

// Neither stops the server, since bots and native clients need no page.
static void warn_of_missing_files(serving *self) {
    static const char *const client_files[] = {"tellus.js", "tellus.wasm", "pixi.js"};
    for (size_t i = 0; i < TL_COUNT_OF(client_files); i++) {
        if (!has_file(self->web_folder, client_files[i])) {
            tl_log_line(&self->log, "browsers cannot play: %s/%s is missing; `make build` makes it",
                        self->web_folder, client_files[i]);
            break;
        }
    }
    if (!has_file(self->folder.public_folder, "index.html")) {
        tl_log_line(&self->log, "the game has no page: %s/index.html is missing",
                    self->folder.public_folder);
    }
}

static tl_status announce(const serving *self, const tl_world *world, tl_error *error) {
    char name[TL_MAX_NAME + 1];
    snprintf(name, sizeof name, "%s", tl_schema_settings(tl_world_schema(world))->name);
    tl_text_make_printable(name);
    printf("Serving %s at http://%s/\n", name, tl_address_format(&self->address).text);
    if (fflush(stdout) != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    }
    return TL_OK;
}

static tl_status read_module(void *folder, const char *path, tl_bytes *source, tl_error *error) {
    return tl_game_folder_read(folder, path, source, error);
}

static tl_status reload_game(serving *self, tl_error *error) {
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open(&folder, self->game.path, error));
    tl_game_options options = {
        .name = folder.script_path,
        .source = {folder.script, folder.script_size},
        .read = read_module,
        .files = &folder,
    };
    tl_status status = tl_game_reload(&self->running, &options, error);
    tl_game_folder_close(&folder);
    return status;
}

static void on_reload(void *context) {
    serving *self = context;
    tl_log log = {.stream = stderr}; // with a full ration, so that nothing crowds out the answer
    tl_error error;
    if (reload_game(self, &error) == TL_OK) {
        tl_log_line(&log, "reloaded %s after tick %" PRIu64, self->folder.script_path,
                    tl_world_tick(tl_game_world(self->running)));
    } else {
        tl_log_line(&log, "not reloaded, the old rules go on: %s", error.message);
    }
}

static bool serve_world(serving *self, tl_world *world, tl_error *error) {
    tl_host_options options = {
        .world = world,
        .listener = self->listener,
        .site = {self->folder.public_folder, self->web_folder, &self->log,
                 tl_folder_to_tell(&self->address, self->game.path)},
        .world_log = &self->script_log,
        .stats = self->stats,
        .reload = on_reload,
        .context = self,
        .watcher = self->watch ? &self->watcher : NULL,
    };
    tl_host *host = tl_host_create(&options, error);
    if (host == NULL) {
        return false;
    }
    warn_of_missing_files(self);
    bool announced = announce(self, world, error) == TL_OK;
    if (announced) {
        tl_host_run(host);
    }
    tl_host_destroy(host);
    return announced;
}

static bool serve_game(serving *self, tl_error *error) {
    self->running = tl_load_game(&self->folder, &self->game, &self->script_log, error);
    bool served = self->running != NULL && serve_world(self, tl_game_world(self->running), error);
    if (served) {
        tl_game_find_unsaved(self->running);
    }
    tl_game_destroy(self->running);
    tl_log_replenish(&self->log);
    tl_log_replenish(&self->script_log);
    return served;
}

// The port is taken before the script runs, so that a busy one is all that is reported.
static bool serve(serving *self, tl_error *error) {
    if (self->watch) {
        self->watcher = tl_watcher_start(self->game.path);
    }
    if (tl_find_web_folder(self->web_folder, error) != TL_OK ||
        tl_game_folder_open(&self->folder, self->game.path, error) != TL_OK) {
        return false;
    }
    bool served = false;
    self->listener = tl_tcp_listen(&self->address, error);
    if (self->listener >= 0) {
        served = serve_game(self, error);
        close(self->listener);
    }
    tl_game_folder_close(&self->folder);
    return served;
}

int tl_cli_serve(int argc, char **argv) {
    serving self = {.game.seed = 1, .log.stream = stderr, .script_log.stream = stderr};
    const char *host = "127.0.0.1";
    uint64_t port = 7777;
    const tl_option options[] = {
        {"GAME", NULL, "A folder with main.lua and public/", .text = &self.game.path},
        {"--host", "H", "The address to listen on (127.0.0.1); 0.0.0.0 or :: for all",
         .text = &host},
        {"--port", "N", "The port (7777); 0 picks a free one", .whole = &port, .max = UINT16_MAX},
        TL_GAME_OPTIONS(self.game),
        {"--watch", NULL, "Reload the rules when a .lua file changes, as SIGHUP does",
         .flag = &self.watch},
        {"--stats", NULL, "Log the players, the traffic and the costliest fields every 5 s",
         .flag = &self.stats},
    };
    const tl_usage usage = {
        .command = "serve",
        .summary = "Runs a game, and serves its page and its WebSocket until it is interrupted.",
        .example = "tellus serve games/meadow --port 8080",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    if (!tl_address_set_host(&self.address, host, strlen(host))) {
        return tl_usage_error(&usage, "--host must be a host name or an address, not '%s'", host);
    }
    self.address.port = (uint16_t)port;

    tl_error error;
    return serve(&self, &error) ? TL_EXIT_OK : tl_command_failure(&usage, "%s", error.message);
}
