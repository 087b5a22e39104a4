#include "host/realm.h"

#include "base/hash.h"
#include "host/tcp.h"
#include "script/bundle.h"

#include <sodium.h>
#include <time.h>

enum {
    FILES_PER_SCENE = 8, // a kept one holds six, and the rest are left for connections
    LONG_STANDSTILL_SECONDS = 5,
    SOUND_TICKS = 100,   // after which earlier failures are forgiven
    PARTING_SECONDS = 3, // for the clients of a scene that has closed to hear its last words
};

static const tl_allocator c_library = {0};

static bool tell_porter(tl_realm *self, tl_note note) {
    return tl_mailbox_write(&self->mail.outbox, note);
}

// What there is no memory for is lost, as a parcel may always be.
void tl_place_tell(tl_place *place, tl_note note) {
    if (tl_mailbox_write(&place->venue->word, note) && tl_mailbox_post(&place->venue->word)) {
        tl_venue_ring(place->venue);
    }
}

// False while a backup has the scenes at a standstill. Otherwise tl_standstill_release is owed.
static bool may_change_scenes(tl_realm *self) {
    tl_error error;
    uint64_t now = uv_hrtime();
    if (tl_standstill_forbid(&self->standstill, &error) == TL_OK) {
        self->held_since = 0;
        return true;
    }
    if (self->held_since == 0) {
        self->held_since = now;
    } else if (now - self->held_since > LONG_STANDSTILL_SECONDS * TL_SECOND) {
        tl_log_warning(&self->log, "nothing can pass between scenes: %s", error.message);
        self->held_since = now;
    }
    return false;
}

// ---- Places

// The seed is secret, so two names share a key only by a chance of one in 2^64.
static uint64_t key_of(const tl_realm *self, const char *name) {
    return tl_hash_bytes(self->key_seed, name, strlen(name));
}

static tl_place *find_by_key(const tl_realm *self, uint64_t key) {
    uint32_t index = tl_table_get(&self->place_of, key);
    return index != TL_ABSENT ? self->places.items[index] : NULL;
}

tl_place *tl_realm_find(const tl_realm *realm, const char *name) {
    return find_by_key(realm, key_of(realm, name));
}

static tl_place *make_place(tl_realm *self, const char *name) {
    tl_place *place = tl_realm_find(self, name);
    if (place != NULL) {
        return place;
    }
    size_t count = self->places.count;
    place = tl_allocate(NULL, 1, sizeof *place);
    if (place == NULL || !TL_RESERVE(NULL, &self->places, count + 1) ||
        !TL_RESERVE(NULL, &self->leaving, count + 1) ||
        !tl_table_set(&self->place_of, NULL, key_of(self, name), (uint32_t)count)) {
        tl_free(NULL, place);
        return NULL;
    }
    place->key = key_of(self, name);
    snprintf(place->card.scene.name, sizeof place->card.scene.name, "%s", name);
    self->places.items[self->places.count++] = place;
    return place;
}

// The last takes its place in the list.
static void drop_if_spent(tl_realm *self, tl_place *place) {
    if (place->venue != NULL || place->owed || place->sleeper.bits > 0) {
        return;
    }
    uint32_t index = tl_table_get(&self->place_of, place->key);
    tl_place *last = self->places.items[--self->places.count];
    self->places.items[index] = last;
    (void)tl_table_set(&self->place_of, NULL, last->key, index);
    tl_table_remove(&self->place_of, place->key);
    tl_writer_free(&place->sleeper);
    tl_free(NULL, place);
}

// NULL without memory, or for a type beyond any that a game would declare.
static tl_type_work *type_of(tl_realm *self, const tl_place *place) {
    size_t index = 0;
    while (index < self->types.count &&
           strcmp(self->types.items[index].type, place->card.scene.type) != 0) {
        index++;
    }
    if (index == TL_MAX_COUNTED_TYPES || !TL_EXTEND(NULL, &self->types, index + 1)) {
        return NULL;
    }
    memcpy(self->types.items[index].type, place->card.scene.type, sizeof place->card.scene.type);
    return &self->types.items[index];
}

// ---- Loading

static tl_status open_venue(tl_realm *self, tl_place *place, tl_venue_order order,
                            tl_error *error) {
    if (!tl_rota_reserve(self->commons->rota)) {
        return TL_OUT_OF_MEMORY(error);
    }
    order.key = place->key;
    order.rules = tl_writer_bytes(&self->rules);
    order.sleeper = tl_writer_bytes(&place->sleeper);
    place->venue = tl_venue_open(self->commons, &order, error);
    if (place->venue == NULL) {
        return error->status;
    }
    uint64_t now = uv_hrtime();
    place->card = order.card;
    place->status = (tl_venue_status){0};
    place->heard_at = now;
    place->busy_at = now;
    return TL_OK;
}

static void start_venue(tl_realm *self, tl_place *place) {
    tl_rota_add(self->commons->rota, &place->venue->job);
    place->owed = false;
    self->loaded++;
}

static tl_status check_loadable(const tl_realm *self, const tl_place *place, tl_error *error) {
    if (self->stopping) {
        return TL_FAIL(error, TL_SYSTEM, "the server is stopping");
    }
    if (place != NULL && (place->leaving || uv_hrtime() < place->retry_at)) {
        return TL_FAIL(error, TL_SYSTEM, "the scene has stopped for now");
    }
    return TL_OK;
}

// Only a claim can tell for certain that there is no such scene, or that it is another server's.
static tl_status decline(tl_realm *self, tl_scene_claim claim, tl_scene_card *card,
                         tl_error *error) {
    tl_registry *registry = self->registry;
    claim.is_full = true;
    tl_status status = registry->claim(registry, claim, card, error);
    if (status == TL_OK) {
        registry->release(registry, card, &(tl_lodging){0}, TL_PARTING_AWAKE);
    } else if (status != TL_NOT_FOUND || claim.type == NULL) {
        return status;
    }
    return TL_FAIL(error, status == TL_OK ? TL_SYSTEM : TL_FULL, "the server is full, at %u scenes",
                   self->most_loaded);
}

tl_status tl_realm_reach(tl_realm *realm, tl_scene_claim claim, tl_bytes founding, tl_place **place,
                         tl_scene_card *card, tl_error *error) {
    *place = tl_realm_find(realm, claim.name);
    if (tl_place_is_open(*place)) {
        (*place)->busy_at = uv_hrtime();
        return TL_OK;
    }
    tl_registry *registry = realm->registry;
    if (registry == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "this server has no other scenes");
    }
    if (registry->find(registry, claim.name, card) && tl_scene_is_elsewhere(card)) {
        return TL_FAIL(error, TL_STALE, "another server has the scene %s", claim.name);
    }
    TL_TRY(check_loadable(realm, *place, error));
    if (realm->loaded >= realm->most_loaded) {
        return decline(realm, claim, card, error);
    }
    TL_TRY(registry->claim(registry, claim, card, error));
    *place = make_place(realm, claim.name);
    tl_venue_order order = {.card = *card, .founding = founding};
    tl_status status =
        *place != NULL ? open_venue(realm, *place, order, error) : TL_OUT_OF_MEMORY(error);
    if (status == TL_OK) {
        start_venue(realm, *place);
        return TL_OK;
    }
    registry->release(registry, card, &(tl_lodging){0}, TL_PARTING_AWAKE);
    if (*place != NULL) {
        (*place)->owed = true;
    }
    return status;
}

// Of a scene that is awake, and that nobody may be running.
static void take_up(tl_realm *self, tl_place *place) {
    tl_scene_claim claim = {place->card.scene.name, .may_delegate = false};
    tl_place *found = NULL;
    tl_scene_card card;
    tl_error error;
    tl_status status = tl_realm_reach(self, claim, (tl_bytes){0}, &found, &card, &error);
    place->owed = status != TL_OK && status != TL_STALE && status != TL_NOT_FOUND;
    drop_if_spent(self, place);
}

// ---- Unloading

static void dismiss(tl_realm *self, tl_place *place) {
    if (tl_place_is_open(place)) {
        place->leaving = true;
        self->leaving.items[self->leaving.count++] = place;
        atomic_store(&place->venue->dismissed, true);
        tl_venue_ring(place->venue);
    }
}

void tl_realm_stop(tl_realm *realm) {
    if (realm->stopping) {
        return;
    }
    realm->stopping = true;
    atomic_store(&realm->commons->stopping, true);
    if (realm->registry != NULL && realm->registry->retire != NULL) {
        realm->registry->retire(realm->registry);
    }
    for (size_t i = 0; i < realm->places.count; i++) {
        dismiss(realm, realm->places.items[i]);
    }
}

static void note_failure(tl_realm *self, tl_place *place, const tl_venue *venue) {
    tl_type_work *type = type_of(self, place);
    if (type != NULL) {
        type->failures++;
    }
    uint64_t seconds = TL_BIT(TL_MIN(place->failures, 5U)) / 2; // none at first, and at most 16
    place->failures++;
    place->retry_at = uv_hrtime() + seconds * TL_SECOND;
    tl_log_error(&self->log, "the scene %s %s: %s", place->card.scene.name,
                 venue->parting == TL_PARTING_CLOSED ? "was not made" : "has stopped",
                 venue->failure.message);
}

static void release(tl_realm *self, tl_place *place, tl_venue *venue) {
    if (venue->failure.status != TL_OK) {
        note_failure(self, place, venue);
    }
    if (venue->parting == TL_PARTING_CLOSED && !may_change_scenes(self)) {
        venue->parting = TL_PARTING_AWAKE; // to be loaded again, and come to the same end
    }
    self->registry->release(self->registry, &venue->card, &venue->lodging, venue->parting);
    tl_standstill_release(&self->standstill);
    place->owed = venue->parting == TL_PARTING_AWAKE;
    if (venue->sleeper.bits > 0 && !venue->sleeper.failed) {
        tl_writer_free(&place->sleeper);
        place->sleeper = venue->sleeper;
        venue->sleeper = (tl_writer){0};
    } else if (venue->parting == TL_PARTING_CLOSED) {
        tl_writer_clear(&place->sleeper);
    }
}

static void remove_venue(tl_realm *self, tl_place *place) {
    tl_venue *venue = place->venue;
    tl_rota_remove(self->commons->rota, &venue->job);
    if (venue->handed_in) {
        self->failure = venue->failure;
    } else {
        release(self, place, venue);
    }
    tl_venue_destroy(venue);
    place->venue = NULL;
    place->leaving = false;
    place->forgetting = false;
    self->loaded--;
    drop_if_spent(self, place);
}

// The porter is told by the same mail as bound lines to the venue, so that none follows.
static void see_off(tl_realm *self) {
    size_t left = 0;
    for (size_t i = 0; i < self->leaving.count; i++) {
        tl_place *place = self->leaving.items[i];
        tl_mail_address address = {&place->venue->mail};
        if (atomic_load(&address.mail->forgotten)) {
            remove_venue(self, place);
            continue;
        }
        if (!place->forgetting && atomic_load(&place->venue->stopped)) {
            tl_note forget = {TL_NOTE_FORGET, self->stopping, .body = TL_BYTES_OF(address)};
            place->forgetting = tell_porter(self, forget);
        }
        self->leaving.items[left++] = place;
    }
    self->leaving.count = left;
}

// ---- Rules

static tl_status keep_rules(tl_realm *self, tl_bytes bundle, tl_error *error) {
    tl_writer rules = {.allocator = &c_library};
    tl_write_bits(&rules, bundle.data, 8 * bundle.size);
    tl_writer_free(rules.failed ? &rules : &self->rules);
    if (rules.failed) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->rules = rules;
    return TL_OK;
}

static void spread_rules(tl_realm *self, const tl_note *note) {
    tl_error error;
    if (keep_rules(self, note->body, &error) != TL_OK) {
        tl_log_error(&self->log, "other scenes keep the old rules: %s", error.message);
        return;
    }
    if (note->detail != 0 && !self->has_scenes) {
        tl_mail_address none = {0};
        self->has_scenes = tell_porter(self, (tl_note){TL_NOTE_HOME, .body = TL_BYTES_OF(none)});
    }
    for (size_t i = 0; i < self->places.count; i++) {
        tl_place *place = self->places.items[i];
        if (tl_place_is_open(place) && place->key != note->subject) {
            tl_place_tell(place, (tl_note){TL_NOTE_RULES, .body = note->body});
        }
    }
}

// With no main scene here to try them on, the new rules are tried on an empty world.
static tl_status reload_alone(tl_realm *self, tl_error *error) {
    const tl_host_options *options = &self->commons->options;
    tl_bytes bundle = tl_writer_bytes(&self->rules);
    tl_game_options scripts = {0};
    TL_TRY(tl_bundle_open(&bundle, &scripts, error));
    tl_game *game = tl_game_create_blank(&scripts, error);
    tl_status status = game != NULL ? options->reload(options->context, &game, error) : TL_INVALID;
    if (status == TL_OK) {
        tl_log_line(&self->log, "reloaded %s", scripts.name);
        spread_rules(self, &(tl_note){TL_NOTE_RULES, .body = tl_game_bundle(game)});
        (void)tell_porter(self,
                          (tl_note){TL_NOTE_SHARING, .detail = tl_game_shared(game).size > 0});
    }
    tl_game_destroy(game);
    return status;
}

void tl_realm_reload(tl_realm *realm) {
    tl_place *main = tl_realm_find(realm, TL_MAIN_SCENE);
    tl_error error;
    if (tl_place_is_open(main)) {
        tl_place_tell(main, (tl_note){.type = TL_NOTE_RELOAD});
    } else if (!realm->stopping && reload_alone(realm, &error) != TL_OK) {
        tl_log_error(&realm->log, "not reloaded, the old rules go on: %s", error.message);
    }
    tl_porter_ring(realm->commons->porter, &realm->mail);
}

// ---- News

static void count_work(tl_realm *self, tl_place *place, const tl_scene_work *work) {
    const tl_scene_work *before = &place->status.work;
    tl_type_work *type = type_of(self, place);
    if (work->ticks > before->ticks) {
        place->tick_time =
            (double)(work->time - before->time) / (double)(work->ticks - before->ticks);
    }
    if (type != NULL) {
        type->loads += before->ticks == 0 && work->ticks > 0;
        type->work.ticks += work->ticks - before->ticks;
        type->work.time += work->time - before->time;
        type->work.skipped += work->skipped - before->skipped;
        type->work.failures += work->failures - before->failures;
        type->work.bytes_sent += work->bytes_sent - before->bytes_sent;
    }
}

static bool is_done(tl_place *place, const tl_venue_status *status) {
    uint64_t now = uv_hrtime();
    place->open_at = status->scene.closed ? place->open_at : now;
    return status->scene.closed &&
           (status->connections == 0 || now - place->open_at > PARTING_SECONDS * TL_SECOND);
}

static void take_status(tl_realm *self, tl_place *place, const tl_venue_status *status) {
    if (status->failed && place->venue->handed_in) {
        tl_realm_stop(self);
    } else if (status->failed || is_done(place, status)) {
        dismiss(self, place);
    }
    if (status->failed) {
        return;
    }
    const tl_scene_info *told = &place->status.scene;
    bool is_news = told->name[0] == '\0' || told->players != status->scene.players ||
                   told->capacity != status->scene.capacity ||
                   told->is_public != status->scene.is_public;
    count_work(self, place, &status->work);
    place->status = *status;
    place->card.scene = status->scene;
    place->heard_at = uv_hrtime();
    place->busy_at =
        status->scene.at_rest && status->connections == 0 ? place->busy_at : place->heard_at;
    place->failures = status->work.ticks > SOUND_TICKS ? 0 : place->failures;
    if (is_news && self->registry != NULL) {
        self->registry->describe(self->registry, &place->card);
    }
}

// One that is dropped will come again.
static void pass_parcel(tl_realm *self, tl_bytes parcel) {
    if (may_change_scenes(self)) {
        tl_realm_route_parcel(self, parcel, false);
        tl_standstill_release(&self->standstill);
    }
}

static void read_word(tl_realm *self) {
    (void)tl_mailbox_take(&self->commons->word);
    for (tl_note note; tl_mailbox_read(&self->commons->word, &note);) {
        tl_place *from = find_by_key(self, note.subject);
        if (note.type == TL_NOTE_PARCEL) {
            pass_parcel(self, note.body);
        } else if (note.type == TL_NOTE_RULES) {
            spread_rules(self, &note);
        } else if (from != NULL && from->venue != NULL) {
            tl_venue_status status;
            memcpy(&status, note.body.data, sizeof status);
            take_status(self, from, &status);
        }
    }
}

static void read_news(tl_realm *self) {
    tl_registry_news news;
    while (self->registry != NULL && self->registry->next_news(self->registry, &news)) {
        tl_place *orphan = news.type == TL_NEWS_ORPHAN ? make_place(self, news.scene) : NULL;
        if (orphan != NULL) {
            take_up(self, orphan);
        } else if (news.type == TL_NEWS_LOST) {
            dismiss(self, tl_realm_find(self, news.scene));
        } else if (news.type == TL_NEWS_PARCEL) {
            tl_realm_route_parcel(self, news.parcel, true);
        }
    }
}

// A scene that is stuck keeps no player from the others, unless it is the one where all come in.
static tl_status check_ready(tl_realm *self, tl_error *error) {
    const tl_place *main = tl_realm_find(self, TL_MAIN_SCENE);
    if (self->stopping) {
        return TL_FAIL(error, TL_REFUSED, "the server is stopping");
    }
    if (self->registry != NULL && self->registry->check != NULL) {
        TL_TRY(self->registry->check(self->registry, error));
    }
    if (main != NULL && main->failures > 0 && main->status.work.ticks == 0) {
        return TL_FAIL(error, TL_REFUSED, "the main scene cannot be loaded; the log says why");
    }
    if (!tl_place_is_open(main)) {
        return TL_OK;
    }
    if (main->status.work.ticks == 0) {
        return TL_FAIL(error, TL_REFUSED, "the world has yet to tick");
    }
    if (uv_hrtime() - main->heard_at > TL_STALL_SECONDS * TL_SECOND) {
        return TL_FAIL(error, TL_REFUSED, "the world has stopped ticking");
    }
    return main->status.late ? TL_FAIL(error, TL_REFUSED, "the disk has fallen behind") : TL_OK;
}

static void tell_of_readiness(tl_realm *self) {
    tl_error why = {0};
    if (check_ready(self, &why) == TL_OK) {
        why = (tl_error){0};
    }
    if (strcmp(why.message, self->unready.message) != 0 &&
        tell_porter(self, (tl_note){TL_NOTE_UNREADY, .body = tl_note_body_of(why.message)})) {
        self->unready = why;
    }
}

void tl_realm_attend(tl_realm *realm) {
    if (atomic_load(&realm->commons->stopping)) {
        tl_realm_stop(realm);
    }
    read_word(realm);
    read_news(realm);
    (void)tl_mailbox_take(&realm->mail.inbox);
    for (tl_note note; tl_mailbox_read(&realm->mail.inbox, &note);) {
        (note.type == TL_NOTE_ORDER ? tl_realm_route_order : tl_realm_route_greeting)(realm, &note);
    }
    see_off(realm);
    tell_of_readiness(realm);
    tl_porter_ring(realm->commons->porter, &realm->mail);
}

void tl_realm_end_second(tl_realm *realm) {
    uint64_t now = uv_hrtime();
    uint64_t rest = (uint64_t)(realm->commons->options.scenes.unload_seconds * (double)TL_SECOND);
    tl_log_replenish(&realm->log);
    for (size_t i = realm->places.count; i-- > 0 && !realm->stopping;) {
        tl_place *place = realm->places.items[i];
        bool is_main = strcmp(place->card.scene.name, TL_MAIN_SCENE) == 0;
        if (place->venue == NULL && place->owed && now >= place->retry_at) {
            take_up(realm, place);
        } else if (!is_main && place->heard_at > place->busy_at + rest) {
            dismiss(realm, place);
        }
    }
    tl_realm_attend(realm);
}

// ---- The whole

static void count_other(void *context, const tl_scene_card *card) {
    *(bool *)context |= strcmp(card->scene.name, TL_MAIN_SCENE) != 0;
}

uint32_t tl_host_most_kept_scenes(uint32_t wanted) {
    return TL_MIN(wanted, tl_raise_file_limit() / FILES_PER_SCENE);
}

static void limit_scenes(tl_realm *self, const tl_host_options *options) {
    uint32_t wanted = options->scenes.most_loaded;
    bool keeps = options->keeper != NULL || options->world == NULL;
    self->most_loaded = keeps ? tl_host_most_kept_scenes(wanted) : wanted;
    if (self->most_loaded < wanted && self->has_scenes) {
        tl_log_line(&self->log, "at most %u scenes can be loaded, as the limit on open files is %u",
                    self->most_loaded, tl_raise_file_limit());
    }
}

tl_status tl_realm_prepare(tl_realm *realm, tl_commons *commons, tl_error *error) {
    const tl_host_options *options = &commons->options;
    realm->commons = commons;
    realm->registry = options->scenes.registry;
    realm->standstill.folder = options->keeper != NULL ? options->scenes.keeping.folder : NULL;
    realm->log = tl_log_branch(options->site.log, NULL);
    realm->start_time = (double)time(NULL);
    tl_error_set(&realm->unready, TL_REFUSED, "the world has yet to tick");
    randombytes_buf(&realm->key_seed, sizeof realm->key_seed);
    if (realm->registry != NULL) {
        TL_TRY(keep_rules(realm, tl_game_bundle(options->scenes.example), error));
        realm->has_scenes = options->world == NULL || tl_game_has_scenes(options->scenes.example);
        realm->registry->list(realm->registry, count_other, &realm->has_scenes);
    }
    limit_scenes(realm, options);
    tl_place *main = make_place(realm, TL_MAIN_SCENE);
    if (main == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (options->world == NULL) {
        return TL_OK;
    }
    tl_venue_order order = {.card = {tl_scene_describe(options->world), .awake = true},
                            .handed_in = true};
    TL_TRY(open_venue(realm, main, order, error));
    tl_mail_address home = {realm->has_scenes ? NULL : &main->venue->mail};
    return tell_porter(realm, (tl_note){TL_NOTE_HOME, .body = TL_BYTES_OF(home)})
               ? TL_OK
               : TL_OUT_OF_MEMORY(error);
}

void tl_realm_start(tl_realm *realm) {
    tl_place *main = tl_realm_find(realm, TL_MAIN_SCENE);
    if (main->venue != NULL) {
        start_venue(realm, main);
    } else {
        take_up(realm, main);
    }
    if (realm->registry != NULL && realm->registry->listen != NULL) {
        realm->registry->listen(realm->registry, realm->commons->ring, realm->commons->context);
    }
    tl_realm_attend(realm);
}

void tl_realm_free(tl_realm *realm) {
    if (realm->registry != NULL && realm->registry->listen != NULL) {
        realm->registry->listen(realm->registry, NULL, NULL);
    }
    for (size_t i = 0; i < realm->places.count; i++) {
        tl_place *place = realm->places.items[i];
        if (place->venue != NULL) {
            tl_venue_destroy(place->venue);
        }
        tl_writer_free(&place->sleeper);
        tl_free(NULL, place);
    }
    tl_log_replenish(&realm->log);
    tl_standstill_close(&realm->standstill);
    tl_table_free(&realm->place_of, NULL);
    tl_writer_free(&realm->rules);
    tl_free(NULL, (void *)realm->places.items);
    tl_free(NULL, (void *)realm->leaving.items);
    tl_free(NULL, realm->types.items);
}
