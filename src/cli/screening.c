#include "cli/screening.h"

#include "base/memory.h"
#include "base/text.h"
#include "host/folder.h"
#include "host/key.h"
#include "host/port.h"
#include "script/bundle.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_PORT = 7778, // beside that of a server which may be running
    MAX_SPECTATORS = 256,
    MAX_JOINS = 6000, // a minute
    MAX_HALF_OPEN = 1024,
    LINGER_SECONDS = 30,
};

typedef struct screening {
    tl_address address;
    tl_host_options host;
    tl_remote remote;
    char public_folder[PATH_MAX];
    char web_folder[PATH_MAX];
    tl_log log;
    tl_status trouble_logged;
} screening;

// ---- The page

static tl_status use_page_of(screening *self, const char *game, size_t size, tl_error *error) {
    char index[PATH_MAX];
    if (size > PATH_MAX - sizeof "/public/index.html") {
        return TL_FAIL(error, TL_RANGE, "the path of the game's folder is too long");
    }
    snprintf(self->public_folder, PATH_MAX, "%.*s/public", (int)size, game);
    snprintf(index, PATH_MAX, "%.*s/public/index.html", (int)size, game);
    if (access(index, R_OK) != 0) {
        return TL_FAIL(error, TL_NOT_FOUND,
                       "name the game's folder with --page: cannot read %s: %s", index,
                       strerror(errno));
    }
    return TL_OK;
}

// The folder of main.lua, as the newest snapshot's scripts have it.
static tl_status use_recorded_page(screening *self, tl_archive *archive, tl_error *error) {
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(archive, &count);
    tl_writer script = {.allocator = &(tl_allocator){0}};
    tl_game_options game = {0};
    tl_status status = tl_archive_read_script(archive, snapshots[count - 1].script, &script, error);
    tl_bytes bundle = tl_writer_bytes(&script);
    if (status == TL_OK) {
        status = tl_bundle_open(&bundle, &game, error);
    }
    if (status == TL_OK) {
        const char *slash = strrchr(game.name, '/');
        status = slash != NULL ? use_page_of(self, game.name, (size_t)(slash - game.name), error)
                               : use_page_of(self, ".", 1, error);
    }
    tl_writer_free(&script);
    return status;
}

static tl_status find_controls(screening *self, tl_error *error) {
    char index[PATH_MAX + 32];
    TL_TRY(tl_find_web_folder(self->web_folder, error));
    snprintf(index, sizeof index, "%s/replay/index.html", self->web_folder);
    if (access(index, R_OK) != 0) {
        tl_log_line(&self->log, "browsers cannot watch: %s is missing; `make build` makes it",
                    index);
    }
    return TL_OK;
}

// ---- Serving

static tl_status on_hang_up(void *context, tl_game **game, tl_error *error) {
    (void)context;
    (void)game;
    return TL_FAIL(error, TL_REFUSED, "a replay has nothing to reload");
}

static void before_tick(void *context) {
    screening *self = context;
    tl_theatre_advance(self->remote.theatre);
    const tl_error *trouble = &tl_theatre_get_state(self->remote.theatre)->trouble;
    if (trouble->status != TL_OK && self->trouble_logged == TL_OK) {
        tl_log_line(&self->log, "the replay has stopped: %s", trouble->message);
    }
    self->trouble_logged = trouble->status;
}

static tl_status announce(const screening *self, tl_error *error) {
    char folder[PATH_MAX];
    memcpy(folder, self->public_folder, sizeof folder);
    tl_text_make_printable(folder);
    printf("Replaying to the page in %s, at http://%s/tellus/replay/\n", folder,
           tl_address_format(&self->address).text);
    if (fflush(stdout) != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    }
    return TL_OK;
}

static tl_status admit_spectators(screening *self, tl_error *error) {
    tl_host_options *options = &self->host;
    options->world = tl_theatre_world(self->remote.theatre);
    options->site.public_folder = self->public_folder;
    options->site.web_folder = self->web_folder;
    options->site.log = &self->log;
    options->remote = &self->remote;
    options->world_log = &self->log;
    options->guests = true;
    options->server.max_connections = MAX_SPECTATORS;
    options->server.linger = LINGER_SECONDS;
    options->limits = (tl_host_limits){MAX_JOINS, MAX_JOINS, MAX_HALF_OPEN, MAX_HALF_OPEN};
    options->reload = on_hang_up;
    options->before_tick = before_tick;
    options->context = self;
    TL_TRY(tl_key_generate(&options->key, error));

    tl_host *host = tl_host_create(options, error);
    if (host == NULL) {
        return error->status;
    }
    tl_status status = announce(self, error);
    if (status == TL_OK) {
        status = tl_host_run(host, error);
    }
    tl_host_destroy(host);
    return status;
}

tl_status tl_screen(tl_archive *archive, uint64_t tick, const tl_screening_choices *choices,
                    tl_error *error) {
    screening self = {.log.stream = stderr, .host.site.localhost_only = choices->host == NULL};
    const char *host = choices->host != NULL ? choices->host : "127.0.0.1";
    if (!tl_address_set_host(&self.address, host, strlen(host))) {
        return TL_FAIL(error, TL_INVALID, "--host must be a host name or an address, not '%s'",
                       host);
    }
    self.address.port = choices->port != TL_NO_PORT ? (uint16_t)choices->port : DEFAULT_PORT;
    TL_TRY(choices->page != NULL ? use_page_of(&self, choices->page, strlen(choices->page), error)
                                 : use_recorded_page(&self, archive, error));
    TL_TRY(find_controls(&self, error));
    TL_TRY(tl_take_port(&self.host, &self.address, error));

    self.remote.theatre = tl_theatre_open(archive, tick, error);
    tl_status status = self.remote.theatre != NULL ? admit_spectators(&self, error) : error->status;
    tl_theatre_close(self.remote.theatre);
    close(self.host.listener);
    close(self.host.udp);
    tl_log_replenish(&self.log);
    return status;
}
