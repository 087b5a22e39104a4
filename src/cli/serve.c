// tellus serve: runs a game, and serves its page, its WebSocket and UDP on one port.
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/serve_options.h"
#include "host/key.h"
#include "host/local_registry.h"
#include "host/port.h"
#include "world/world.h"

#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct serving {
    tl_serve_options asked;
    tl_game *running;
    tl_keeper *keeper;       // or NULL
    char key_path[PATH_MAX]; // in the data folder, while that key is still to be made
    char made_up_token[2 * 16 + 1];
    tl_watcher watcher;
    tl_game_folder folder;
    char web_folder[PATH_MAX];
    char url[sizeof(tl_address_text) + 16]; // that it listens at
    tl_log log;
    tl_log script_log; // rationed apart, so that bad clients cannot crowd out a script's errors
} serving;

static bool is_clustered(const serving *self) {
    return self->asked.cluster.nats.urls != NULL;
}

static bool has_file(const char *folder, const char *name) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return access(path, R_OK) == 0;
}

// Neither stops the server, since bots and native clients need no page.
static void warn_of_missing_files(serving *self) {
    static const char *const client_files[] = {"tellus.js", "tellus.wasm", "tellus-lua.wasm",
                                               "pixi.js"};
    for (size_t i = 0; i < TL_COUNT_OF(client_files); i++) {
        if (!has_file(self->web_folder, client_files[i])) {
            tl_log_warning(&self->log,
                           "browsers cannot play: %s/%s is missing; `make build` makes it",
                           self->web_folder, client_files[i]);
            break;
        }
    }
    if (!has_file(self->folder.public_folder, "index.html")) {
        tl_log_warning(&self->log, "the game has no page: %s/index.html is missing",
                       self->folder.public_folder);
    }
}

static void warn_of_variables(serving *self) {
    const tl_texts *ignored = &self->asked.sources.ignored;
    for (size_t i = 0; i < ignored->count; i++) {
        tl_log_warning(&self->log, "the variable %.*s is no setting, and is ignored",
                       (int)strcspn(ignored->items[i], "="), ignored->items[i]);
    }
}

static void tell_of_keeping(serving *self, const tl_world *world) {
    const char *folder = self->asked.saving.folder;
    if (is_clustered(self)) {
        tl_log_line(&self->log, "joined the cluster %s, as %s", self->asked.cluster.nats.name,
                    self->asked.cluster.url);
    } else if (self->keeper == NULL) {
        tl_log_warning(&self->log, "the world will not be kept; --data DIR keeps it");
    } else if (tl_keeper_is_new(self->keeper)) {
        tl_log_line(&self->log, "keeping a new world in %s", folder);
    } else {
        tl_log_line(&self->log, "keeping the world in %s, from tick %" PRIu64, folder,
                    tl_world_tick(world));
    }
}

static const char *scheme_of(const serving *self) {
    return self->asked.host.certificate != NULL ? "https" : "http";
}

// Someone who is looking on gets a token for this run. It goes into no log that is kept.
static tl_status make_up_token(serving *self, tl_doors *doors, tl_error *error) {
    if (doors->operator_token != NULL || !isatty(STDERR_FILENO) || self->asked.json_log) {
        return TL_OK;
    }
    tl_key key;
    TL_TRY(tl_key_generate(&key, error));
    doors->operator_token = sodium_bin2hex(self->made_up_token, sizeof self->made_up_token,
                                           key.bytes, sizeof self->made_up_token / 2);
    return TL_OK;
}

static void tell_of_dashboard(serving *self, const tl_doors *doors) {
    if (doors->operator_token != NULL) {
        tl_log_line(&self->log, "the dashboard is at %s://%s/tellus/dashboard/%s%s",
                    scheme_of(self), tl_address_format(&self->asked.address).text,
                    self->made_up_token[0] != '\0' ? "#token=" : "", self->made_up_token);
    }
}

static tl_status announce(const serving *self, const tl_world *world, tl_error *error) {
    char name[TL_MAX_NAME + 1];
    snprintf(name, sizeof name, "%s", tl_schema_settings(tl_world_schema(world))->name);
    tl_text_make_printable(name);
    printf("Serving %s at %s://%s/\n", name, scheme_of(self),
           tl_address_format(&self->asked.address).text);
    if (fflush(stdout) != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    }
    return TL_OK;
}

// A host that was renamed would no longer be sent where the options say.
static tl_status check_hosts(const serving *self, const tl_game_options *scripts, tl_error *error) {
    const tl_outside_choices *outside = &self->asked.outside;
    if (outside->urls.count + outside->headers.count == 0) {
        return TL_OK;
    }
    tl_game *trial = tl_game_create_blank(scripts, error);
    tl_status status = trial != NULL ? tl_outside_choices_check(outside, trial, error) : TL_INVALID;
    tl_game_destroy(trial);
    return status;
}

static tl_status on_reload(void *context, tl_game **game, tl_error *error) {
    const serving *self = context;
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open(&folder, self->asked.game.path, error));
    tl_game_options scripts = tl_options_for_game(&folder, &self->asked.game, NULL);
    tl_status status = check_hosts(self, &scripts, error);
    status = status == TL_OK ? tl_game_reload(game, &scripts, error) : status;
    tl_game_folder_close(&folder);
    return status;
}

static tl_status open_registry(serving *self, tl_error *error) {
    const tl_serve_options *asked = &self->asked;
    tl_scene_options *scenes = &self->asked.host.scenes;
    scenes->example = self->running;
    scenes->scripts = tl_options_for_game(&self->folder, &asked->game, &self->script_log);
    scenes->keeping = tl_options_for_keeper(&asked->saving, "serve", NULL);
    if (is_clustered(self)) {
        snprintf(self->url, sizeof self->url, "http://%s/",
                 tl_address_format(&asked->address).text);
        return tl_serve_join(&self->asked, self->url, &self->log, error);
    }
    scenes->registry =
        tl_local_registry_open(asked->saving.folder, scenes->keeping.retention.seconds, error);
    return scenes->registry != NULL ? TL_OK : error->status;
}

static bool serve_world(serving *self, tl_world *world, tl_error *error) {
    tl_host_options options = self->asked.host;
    options.world = is_clustered(self) ? NULL : world;
    options.game = is_clustered(self) ? NULL : &self->running;
    options.keeper = self->keeper;
    options.site.public_folder = self->folder.public_folder;
    options.site.web_folder = self->web_folder;
    options.site.log = &self->log;
    if (options.proxies.count == 0) { // or else the whole world is on loopback
        options.site.for_bots = tl_folder_to_tell(&self->asked.address, self->asked.game.path);
    }
    options.world_log = &self->script_log;
    options.reload = on_reload;
    options.context = self;
    options.watcher = self->asked.watch ? &self->watcher : NULL;
    if (make_up_token(self, &options.site.doors, error) != TL_OK) {
        return false;
    }
    tl_host *host = tl_host_create(&options, error);
    if (host == NULL) {
        return false;
    }
    warn_of_variables(self);
    warn_of_missing_files(self);
    tell_of_keeping(self, world);
    tell_of_dashboard(self, &options.site.doors);
    bool served = announce(self, world, error) == TL_OK && tl_host_run(host, error) == TL_OK;
    tl_host_destroy(host);
    return served;
}

// The key comes last, so that a folder which is refused gains no file.
static tl_status open_game(serving *self, tl_error *error) {
    tl_serve_options *asked = &self->asked;
    tl_game_options scripts = tl_options_for_game(&self->folder, &asked->game, &self->script_log);
    if (is_clustered(
            self)) { // which may run main anywhere, so this is only an example of the rules
        self->running = tl_game_create_blank(&scripts, error);
        return self->running != NULL ? TL_OK : TL_INVALID;
    }
    if (asked->saving.folder == NULL) {
        self->running = tl_game_create(&scripts, error);
        return self->running != NULL ? TL_OK : TL_INVALID;
    }
    tl_keeper_options keeping = tl_options_for_keeper(&asked->saving, "serve", &self->log);
    tl_progress recovery = tl_progress_begin(stderr);
    self->log.progress = asked->json_log ? NULL : &recovery;
    self->keeper = tl_keeper_open(&keeping, &scripts, &self->running, error);
    self->log.progress = NULL;
    if (self->keeper == NULL) {
        return error->status;
    }
    if (self->key_path[0] == '\0') {
        return TL_OK;
    }
    if (tl_game_world(self->running)->accounts.count > 0) {
        tl_log_warning(&self->log, "%s is missing: with a new key, no guest will be known again",
                       self->key_path);
    }
    return tl_key_read_or_create(&asked->host.key, self->key_path, error);
}

static bool serve_game(serving *self, tl_error *error) {
    bool served = open_game(self, error) == TL_OK &&
                  tl_outside_choices_check(&self->asked.outside, self->running, error) == TL_OK &&
                  open_registry(self, error) == TL_OK &&
                  serve_world(self, tl_game_world(self->running), error);
    tl_registry *registry = self->asked.host.scenes.registry;
    if (registry != NULL) {
        registry->destroy(registry);
    }
    served &= tl_keeper_close(self->keeper, served ? error : NULL) == TL_OK;
    if (served) {
        tl_game_find_unsaved(self->running);
    }
    tl_game_destroy(self->running);
    tl_log_replenish(&self->log);
    tl_log_replenish(&self->script_log);
    return served;
}

static tl_status check_private(const serving *self, const char *what, const char *secret,
                               tl_error *error) {
    if (secret != NULL && tl_path_is_within(secret, self->folder.public_folder)) {
        return TL_FAIL(error, TL_REFUSED, "the %s %s would be served to anyone; move it out of %s",
                       what, secret, self->folder.public_folder);
    }
    return TL_OK;
}

static tl_status find_keys(serving *self, tl_error *error) {
    tl_serve_options *asked = &self->asked;
    TL_TRY(check_private(self, "data folder", asked->saving.folder, error));
    TL_TRY(check_private(self, "settings", asked->sources.file, error));
    TL_TRY(check_private(self, "key", asked->host.private_key, error));
    TL_TRY(check_private(self, "key", asked->key_path, error));
    TL_TRY(check_private(self, "key", asked->cluster.nats.key, error));
    TL_TRY(check_private(self, "credentials", asked->cluster.nats.credentials, error));
    if (is_clustered(self)) {
        return TL_OK;
    }
    if (asked->key_path != NULL) {
        return tl_key_read_or_create(&asked->host.key, asked->key_path, error);
    }
    if (asked->saving.folder == NULL) {
        return tl_key_generate(&asked->host.key, error);
    }
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/token.key", asked->saving.folder) >= PATH_MAX) {
        return TL_FAIL(error, TL_RANGE, "the data folder's path is too long");
    }
    if (access(path, F_OK) == 0) {
        return tl_key_read(&asked->host.key, path, error);
    }
    memcpy(self->key_path, path, sizeof path);
    return TL_OK;
}

// The port is taken before the script runs, so that a busy one is all that is reported.
static bool serve(serving *self, tl_error *error) {
    tl_serve_options *asked = &self->asked;
    if (asked->watch) {
        self->watcher = tl_watcher_start(asked->game.path);
    }
    if (tl_find_web_folder(self->web_folder, error) != TL_OK ||
        tl_game_folder_open(&self->folder, asked->game.path, error) != TL_OK) {
        return false;
    }
    bool served = false;
    if (tl_take_port(&asked->host, &asked->address, error) == TL_OK) {
        served = find_keys(self, error) == TL_OK && serve_game(self, error);
        close(asked->host.listener);
        close(asked->host.udp);
    }
    tl_game_folder_close(&self->folder);
    return served;
}

int tl_cli_serve(int argc, char **argv) {
    serving self = {0};
    int status = TL_EXIT_OK;
    if (!tl_serve_options_parse(&self.asked, argc, argv, &status)) {
        return status;
    }
    const tl_log trunk = {.stream = stderr, .json = self.asked.json_log};
    self.log = tl_log_branch(&trunk, NULL);
    self.script_log = tl_log_branch(&trunk, "script");
    tl_error error;
    if (serve(&self, &error)) {
        return TL_EXIT_OK;
    }
    if (!trunk.json) {
        return tl_command_failure(&(tl_usage){.command = "serve"}, "%s", error.message);
    }
    tl_log last = tl_log_branch(&trunk, NULL);
    tl_log_error(&last, "%s", error.message);
    return TL_EXIT_FAILURE;
}
