// How a venue comes by its world, and gives the world up.
#include "host/venue.h"

#include "base/hash.h"
#include "host/sleeper.h"
#include "script/bundle.h"

enum {
    FEW_TICKS = 64 // enough to time a round trip, since a thousand scenes may each keep so many
};

static const tl_allocator c_library = {0};

static bool is_main(const tl_venue *self) {
    return strcmp(self->card.scene.name, TL_MAIN_SCENE) == 0;
}

// ---- Loading

static void post_at_once(void *context, tl_bytes parcel) {
    tl_venue_tell_realm(context, (tl_note){TL_NOTE_PARCEL, .body = parcel});
}

static tl_status open_game(tl_venue *self, const tl_game_options *scripts, tl_error *error) {
    if (self->lodging.folder[0] != '\0') {
        tl_keeper_options keeping = self->commons->options.scenes.keeping;
        keeping.folder = self->lodging.folder;
        keeping.vault = self->lodging.vault;
        keeping.as_it_was = true;
        keeping.log = self->log;
        self->keeper = tl_keeper_open(&keeping, scripts, &self->own_game, error);
    } else if (self->sleeper.bits > 0) {
        self->own_game = tl_sleeper_wake(tl_writer_bytes(&self->sleeper), scripts, error);
    } else {
        self->own_game = tl_game_create(scripts, error);
    }
    return self->own_game != NULL ? TL_OK : error->status;
}

static tl_status found_game(tl_venue *self, tl_game_options *scripts, tl_error *error) {
    const tl_scene_info *scene = &self->card.scene;
    tl_bytes founding = tl_writer_bytes(&self->founding);
    tl_envelope envelope;
    if (founding.size == 0) { // a server entered it, and ended before it had stored anything
        return TL_FAIL(error, TL_NOT_FOUND, "it was never stored");
    }
    TL_TRY(tl_parcel_read(founding, &envelope, error));
    scripts->seed = tl_hash_word(scripts->seed, scene->uid);
    scripts->scene = (tl_scene_birth){scene->name,   scene->type,   scene->uid,
                                      scene->number, scene->serial, envelope.charter};
    tl_status status = open_game(self, scripts, error);
    if (status != TL_OK) {
        tl_parcel_bounce(founding, error->message, post_at_once, self);
    }
    return status;
}

static tl_status fetch_game(tl_venue *self, tl_error *error) {
    const tl_scene_options *scenes = &self->commons->options.scenes;
    tl_bytes rules = tl_writer_bytes(&self->rules);
    tl_game_options scripts = scenes->scripts;
    scripts.context = self->script_log;
    TL_TRY(tl_bundle_open(&rules, &scripts, error));
    TL_TRY(scenes->registry->fetch(scenes->registry, &self->card, &self->lodging, error));
    if (!self->lodging.is_vacant || self->sleeper.bits > 0 || is_main(self)) {
        return open_game(self, &scripts, error);
    }
    tl_status status = found_game(self, &scripts, error);
    self->parting = status == TL_OK ? self->parting : TL_PARTING_CLOSED;
    return status;
}

static const char *locate(void *context, const char *scene) {
    tl_venue *self = context;
    tl_registry *registry = self->commons->options.scenes.registry;
    tl_scene_card card;
    if (registry == NULL || !registry->find(registry, scene, &card) ||
        !tl_scene_is_elsewhere(&card)) {
        return NULL;
    }
    return memcpy(self->located, card.holder.url, sizeof self->located);
}

// Scenes prefer different servers, so that the clients of one that dies do not all turn to the
// same.
typedef struct choice {
    uint64_t key;
    uint64_t ranks[TL_MAX_FALLBACKS];
    char urls[TL_MAX_FALLBACKS][TL_MAX_SERVER_URL + 1];
} choice;

static void offer_fallback(void *context, const tl_server_card *card) {
    choice *best = context;
    uint64_t rank = tl_hash_bytes(best->key, card->url, strlen(card->url));
    size_t least = 0;
    for (size_t i = 1; i < TL_MAX_FALLBACKS; i++) {
        least = best->ranks[i] < best->ranks[least] ? i : least;
    }
    if (!card->is_this && rank > best->ranks[least]) {
        best->ranks[least] = rank;
        memcpy(best->urls[least], card->url, sizeof card->url);
    }
}

static const char *name_fallbacks(void *context) {
    tl_venue *self = context;
    tl_registry *registry = self->commons->options.scenes.registry;
    choice best = {.key = self->key};
    registry->list_servers(registry, offer_fallback, &best);
    size_t size = 0;
    for (size_t i = 0; i < TL_MAX_FALLBACKS; i++) {
        const char *url = best.urls[(i + self->key % TL_MAX_FALLBACKS) % TL_MAX_FALLBACKS];
        size += (size_t)snprintf(self->fallbacks + size, sizeof self->fallbacks - size, "%s%s",
                                 size > 0 && url[0] != '\0' ? " " : "", url);
    }
    return self->fallbacks;
}

static tl_status furnish(tl_venue *self, tl_error *error) {
    const tl_host_options *options = &self->commons->options;
    tl_server_options serving = options->server;
    serving.workers = is_main(self) ? self->commons->workers : (tl_workers){0};
    serving.locate = locate;
    const tl_registry *registry = options->scenes.registry;
    serving.fallbacks = registry != NULL && registry->list_servers != NULL ? name_fallbacks : NULL;
    serving.context = self;
    self->server = tl_server_create(self->world, &serving, error);
    if (self->server == NULL) {
        return TL_INVALID;
    }
    tl_console_options console = {
        .world = self->world,
        .server = self->server,
        .keeper = self->keeper,
        .reception = &self->reception,
        .embassy = &self->embassy,
        .remembered_ticks = is_main(self) ? TL_PROFILE_TICKS : FEW_TICKS,
        .schedule = &self->schedule,
        .outbox = &self->mail.outbox,
        .log = self->log,
        .reload = options->reload != NULL ? tl_venue_reload : NULL,
        .context = self,
    };
    self->console = tl_console_create(&console, error);
    if (self->console == NULL) {
        return TL_NO_MEMORY;
    }
    self->reception = (tl_reception){
        .server = self->server,
        .outbox = &self->mail.outbox,
        .lingers = options->server.linger > 0,
        .turnstile = tl_turnstile_start(self->world->schema->settings.tick_rate),
        .profile = &self->console->profile,
    };
    self->embassy = (tl_embassy){self->world, &self->mail.outbox, &self->outside_log,
                                 .directions = options->directions};
    return TL_OK;
}

// Those who were playing when the world was last kept have lost their connections, and no more.
static tl_status adopt_players(tl_venue *self, tl_error *error) {
    while (!self->reception.lingers && self->world->members.count > 0) {
        TL_TRY(tl_player_leave(self->world, self->world->members.items[0].id, error));
    }
    return tl_server_adopt(self->server, error);
}

static void empty(tl_writer *writer) {
    tl_writer_free(writer);
    *writer = (tl_writer){.allocator = &c_library};
}

tl_status tl_venue_load(tl_venue *venue, tl_error *error) {
    if (!venue->handed_in) {
        TL_TRY(fetch_game(venue, error));
        venue->game = &venue->own_game;
        venue->world = tl_game_world(venue->own_game);
        TL_TRY(furnish(venue, error));
        TL_TRY(tl_venue_catch_up(venue, tl_writer_bytes(&venue->rules), error));
    }
    if (venue->keeper != NULL || !venue->handed_in) {
        TL_TRY(adopt_players(venue, error));
    }
    if (venue->keeper != NULL) {
        tl_keeper_listen(venue->keeper, tl_venue_ring, venue);
    }
    empty(&venue->rules);
    empty(&venue->founding);
    empty(&venue->sleeper);
    uint64_t now = uv_hrtime();
    venue->schedule = tl_schedule_start(venue->world->schema->settings.tick_rate, now);
    venue->next_second = now + TL_SECOND;
    venue->state = TL_VENUE_RUNNING;
    return TL_OK;
}

// ---- Stopping

static tl_status put_away(tl_venue *self, tl_error *error) {
    tl_keeper *keeper = self->keeper;
    self->keeper = NULL;
    if (keeper != NULL || tl_scene_describe(self->world).closed) {
        return tl_keeper_close(keeper, error);
    }
    tl_writer_clear(&self->sleeper);
    return tl_sleeper_write(&self->sleeper, self->own_game, error);
}

static void give_up_game(tl_venue *self) {
    tl_scene_info scene = tl_scene_describe(self->world);
    tl_error error;
    if (put_away(self, &error) != TL_OK && self->failure.status == TL_OK) {
        self->failure = error;
    }
    if (self->failure.status == TL_OK) {
        self->card.scene = scene;
        self->parting = scene.closed                      ? TL_PARTING_CLOSED
                        : scene.at_rest && !is_main(self) ? TL_PARTING_ASLEEP
                                                          : TL_PARTING_AWAKE;
    }
    tl_game_destroy(self->own_game);
    self->own_game = NULL;
}

static void unfurnish(tl_venue *self) {
    tl_embassy_free(&self->embassy);
    tl_console_destroy(self->console);
    tl_server_destroy(self->server);
    tl_reception_free(&self->reception);
    tl_embargo_free(&self->embargo);
}

void tl_venue_stop(tl_venue *venue) {
    if (venue->state == TL_VENUE_RUNNING && venue->keeper != NULL) {
        tl_keeper_catch_up(venue->keeper);
        tl_venue_send_what_is_kept(venue);
    }
    if (venue->keeper != NULL) {
        tl_keeper_listen(venue->keeper, NULL, NULL);
    }
    venue->state = TL_VENUE_STOPPED;
    unfurnish(venue);
    if (venue->own_game != NULL) {
        give_up_game(venue);
    }
    for (size_t i = 0; i < TL_COUNT_OF(venue->own_logs); i++) {
        tl_log_replenish(&venue->own_logs[i]);
    }
    tl_log_replenish(&venue->outside_log);
}

// ---- The whole

static bool copy_into(tl_writer *copy, tl_bytes bytes) {
    copy->allocator = &c_library;
    tl_write_bits(copy, bytes.data, 8 * bytes.size);
    return !copy->failed;
}

static tl_status take_order(tl_venue *self, const tl_venue_order *order, tl_error *error) {
    const tl_host_options *options = &self->commons->options;
    self->key = order->key;
    self->card = order->card;
    self->handed_in = order->handed_in;
    self->parting = TL_PARTING_AWAKE;
    self->job = (tl_job){tl_venue_turn, .context = self};

    tl_log trunk = {options->site.log->stream, options->site.log->json,
                    .scene = is_main(self) ? NULL : self->card.scene.name};
    self->own_logs[0] = tl_log_branch(&trunk, NULL);
    self->own_logs[1] = tl_log_branch(&trunk, "script");
    self->outside_log = tl_log_branch(&trunk, NULL); // or a host that is down would crowd out all
    self->log = order->handed_in ? options->site.log : &self->own_logs[0];
    self->script_log = order->handed_in ? options->world_log : &self->own_logs[1];
    if (order->handed_in) {
        self->world = options->world;
        self->game = options->game;
        self->keeper = options->keeper;
        return furnish(self, error);
    }
    bool copied = copy_into(&self->rules, order->rules) &&
                  copy_into(&self->founding, order->founding) &&
                  copy_into(&self->sleeper, order->sleeper);
    return copied ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_venue *tl_venue_open(tl_commons *commons, const tl_venue_order *order, tl_error *error) {
    tl_venue *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->commons = commons;
    if (tl_mail_start(&self->mail, tl_venue_ring, self, error) != TL_OK) {
        tl_free(NULL, self);
        return NULL;
    }
    if (tl_mailbox_start(&self->word, error) != TL_OK) {
        tl_mail_free(&self->mail);
        tl_free(NULL, self);
        return NULL;
    }
    if (take_order(self, order, error) != TL_OK) {
        tl_venue_destroy(self);
        return NULL;
    }
    return self;
}

void tl_venue_destroy(tl_venue *venue) {
    if (venue->state != TL_VENUE_STOPPED) {
        unfurnish(venue);
    }
    tl_writer_free(&venue->rules);
    tl_writer_free(&venue->founding);
    tl_writer_free(&venue->sleeper);
    tl_free(NULL, venue->parcels.items);
    tl_mailbox_free(&venue->word);
    tl_mail_free(&venue->mail);
    tl_free(NULL, venue);
}
