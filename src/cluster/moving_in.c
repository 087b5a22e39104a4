#include "base/numbers.h"
#include "cluster/bookkeeper.h"
#include "cluster/charter.h"
#include "cluster/gazetteer.h"
#include "cluster/moving.h"
#include "cluster/patience.h"
#include "host/key.h"
#include "host/local_registry.h"

#include <sodium.h>
#include <unistd.h>

typedef struct importing {
    tl_moving *moving;
    tl_archive *main; // claimed, which keeps a server off the whole folder
    tl_registry *local;
    TL_ARRAY(tl_scene_card) cards;
    bool lacks_cards;

    tl_patience patience;
    tl_gazetteer gazetteer;
    tl_charter charter;
    uint64_t revision; // of the charter
} importing;

static void collect(void *context, const tl_scene_card *card) {
    importing *self = context;
    self->lacks_cards |= !TL_PUSH(NULL, &self->cards, *card);
}

static tl_status find_key(importing *self, const char *path, tl_error *error) {
    char own[PATH_MAX + 16];
    snprintf(own, sizeof own, "%s/token.key", self->moving->folder);
    if (path == NULL && access(own, F_OK) != 0) {
        return tl_key_generate(&self->charter.key, error);
    }
    return tl_key_read(&self->charter.key, path != NULL ? path : own, error);
}

static tl_status open_folder(importing *self, const char *key_path, tl_error *error) {
    self->main = tl_archive_claim(self->moving->folder, error);
    self->local =
        self->main != NULL ? tl_local_registry_open(self->moving->folder, 0, error) : NULL;
    if (self->local == NULL) {
        return error->status;
    }
    self->local->list(self->local, collect, self);
    if (self->lacks_cards || sodium_init() < 0) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->charter = (tl_charter){TL_CLUSTER_FORMAT,
                                 .spent_serial = tl_local_registry_spent_serial(self->local)};
    while (self->charter.importer == 0) {
        randombytes_buf(&self->charter.importer, sizeof self->charter.importer);
    }
    return find_key(self, key_path, error);
}

static tl_status swap_charter(importing *self, tl_error *error) {
    tl_status status = TL_OK;
    TL_PATIENTLY(&self->patience, status,
                 tl_charter_swap(self->patience.broker, &self->charter, &self->revision, error));
    return status == TL_STALE
               ? TL_FAIL(error, TL_REFUSED, "another import or a server has taken the cluster %s",
                         self->moving->nats.name)
               : status;
}

static tl_status clear_next(importing *self, tl_stream stream, uint64_t *after, tl_error *error) {
    tl_broker *broker = self->patience.broker;
    tl_stored next;
    TL_TRY(tl_broker_get_next(broker, stream, ">", *after, &next, error));
    tl_status status = stream == TL_WORLDS ? tl_broker_delete_key(broker, stream, next.key, error)
                       : next.sequence != self->revision
                           ? tl_broker_delete(broker, stream, next.sequence, error)
                           : TL_OK;
    *after = status == TL_OK ? next.sequence : *after;
    tl_stored_free(&next);
    return status;
}

// Of all but the charter.
static tl_status clear(importing *self, tl_stream stream, tl_error *error) {
    tl_status status = TL_OK;
    for (uint64_t after = 0; status == TL_OK;) {
        TL_PATIENTLY(&self->patience, status, clear_next(self, stream, &after, error));
    }
    return status == TL_NOT_FOUND ? TL_OK : status;
}

static tl_status take_cluster(importing *self, tl_error *error) {
    TL_TRY(tl_broker_open(&self->patience.broker, &self->moving->nats, error));
    tl_broker *broker = self->patience.broker;
    self->gazetteer.broker = broker;
    TL_TRY(tl_gazetteer_start(&self->gazetteer, error));
    tl_status status = TL_OK;
    TL_PATIENTLY(&self->patience, status, tl_broker_furnish(broker, true, error));
    TL_TRY(status);
    tl_charter found;
    TL_PATIENTLY(&self->patience, status, tl_charter_get(broker, &found, &self->revision, error));
    if (status == TL_OK && found.importer == 0) {
        return TL_FAIL(error, TL_REFUSED,
                       "the cluster %s already holds a world; --cluster-name makes another",
                       self->moving->nats.name);
    }
    TL_TRY(status == TL_NOT_FOUND ? TL_OK : status);
    TL_TRY(swap_charter(self, error));
    TL_TRY(status == TL_OK ? clear(self, TL_WORLDS, error) : TL_OK);
    return status == TL_OK ? clear(self, TL_DIRECTORY, error) : TL_OK;
}

static tl_status copy_world(importing *self, tl_archive *archive, uint64_t uid, tl_error *error) {
    tl_bookkeeper *bookkeeper = tl_bookkeeper_create(self->patience.broker, uid, 1);
    tl_status status =
        bookkeeper != NULL ? tl_bookkeeper_fence(bookkeeper, error) : TL_OUT_OF_MEMORY(error);
    if (status == TL_OK) {
        tl_vault *vault = tl_bookkeeper_vault(bookkeeper);
        tl_bookkeeper_limit(bookkeeper, TL_MOVING_PATIENCE);
        status = vault->begin(vault, archive, error);
    }
    tl_bookkeeper_destroy(bookkeeper);
    return status;
}

static tl_status enter(importing *self, tl_archive *archive, tl_deed deed, tl_error *error) {
    TL_TRY(copy_world(self, archive, deed.scene.uid, error));
    tl_status status = TL_OK;
    tl_number_deed number = {deed.scene.uid, .serial = deed.scene.serial};
    if (deed.scene.number != 0) {
        TL_PATIENTLY(
            &self->patience, status,
            tl_gazetteer_write_number(&self->gazetteer, deed.scene.number, &number, error));
    }
    TL_TRY(status);
    deed.fence = 1;
    TL_PATIENTLY(&self->patience, status, tl_gazetteer_write(&self->gazetteer, &deed, error));
    self->moving->scenes++;
    return status;
}

// One that was entered, and never stored, is left behind.
static tl_status import_scene(importing *self, const tl_scene_card *card, tl_error *error) {
    tl_lodging lodging;
    TL_TRY(self->local->fetch(self->local, card, &lodging, error));
    if (lodging.is_vacant) {
        self->charter.spent_serial = TL_MAX(self->charter.spent_serial, card->scene.serial);
        return TL_OK;
    }
    tl_archive *archive = tl_archive_claim(lodging.folder, error);
    tl_status status =
        archive != NULL ? enter(self, archive, (tl_deed){card->scene, .awake = card->awake}, error)
                        : error->status;
    (void)tl_archive_close(archive, NULL); // it was only read
    return status;
}

static tl_status import(importing *self, const char *key_path, tl_error *error) {
    TL_TRY(open_folder(self, key_path, error));
    TL_TRY(take_cluster(self, error));
    TL_TRY(enter(self, self->main,
                 (tl_deed){{.name = TL_MAIN_SCENE, .type = TL_MAIN_SCENE}, .awake = true}, error));
    for (size_t i = 0; i < self->cards.count; i++) {
        tl_progress_show(self->moving->progress, "Importing", i + 1, self->cards.count + 1);
        TL_TRY(import_scene(self, &self->cards.items[i], error));
    }
    self->moving->tick = tl_archive_end(self->main).last_tick;
    self->charter.importer = 0;
    return swap_charter(self, error);
}

tl_status tl_cluster_import(tl_moving *moving, const char *key_path, tl_error *error) {
    importing self = {moving, .patience.limit = TL_MOVING_PATIENCE};
    tl_status status = import(&self, key_path, error);
    tl_broker_close(self.patience.broker);
    tl_gazetteer_free(&self.gazetteer);
    tl_free(NULL, self.cards.items);
    if (self.local != NULL) {
        self.local->destroy(self.local);
    }
    (void)tl_archive_close(self.main, NULL); // it was only read
    return status;
}
