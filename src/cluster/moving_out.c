#include "base/numbers.h"
#include "cluster/charter.h"
#include "cluster/gazetteer.h"
#include "cluster/ledger.h"
#include "cluster/moving.h"
#include "cluster/roster.h"
#include "host/key.h"
#include "host/local_registry.h"
#include "host/scrap.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct exporting {
    tl_moving *moving;
    tl_patience patience;
    tl_gazetteer gazetteer; // which nothing else feeds, so its deeds stay in place
    tl_charter charter;
    char target[PATH_MAX - 32];
    char draft[PATH_MAX]; // "" unless it is there
    tl_registry *local;
} exporting;

// Of the stream's last message, or zero.
static tl_status find_last(exporting *self, tl_stream stream, uint64_t *sequence, tl_error *error) {
    tl_stored last = {0};
    tl_status status = TL_OK;
    TL_PATIENTLY(&self->patience, status,
                 tl_broker_get_last(self->patience.broker, stream, ">", &last, error));
    *sequence = last.sequence;
    tl_stored_free(&last);
    return status == TL_NOT_FOUND ? TL_OK : status;
}

static tl_status check_no_news(exporting *self, tl_stream stream, uint64_t before,
                               tl_error *error) {
    uint64_t now = 0;
    TL_TRY(find_last(self, stream, &now, error));
    bool has_expired = stream == TL_SERVERS && now == 0;
    if (now != before && !has_expired) {
        return TL_FAIL(error, TL_REFUSED,
                       "the cluster %s is running: stop all its servers first, or its scenes would "
                       "be copied at different moments",
                       self->moving->nats.name);
    }
    return TL_OK;
}

static tl_status check_stopped(exporting *self, tl_error *error) {
    uint64_t beat = 0;
    TL_TRY(find_last(self, TL_SERVERS, &beat, error));
    uv_sleep(beat != 0 ? 2 * TL_BEAT_MILLISECONDS : 0);
    return check_no_news(self, TL_SERVERS, beat, error);
}

static tl_status no_world(const exporting *self, tl_error *error) {
    return TL_FAIL(error, TL_NOT_FOUND, "the cluster %s holds no world", self->moving->nats.name);
}

static tl_status open_cluster(exporting *self, tl_error *error) {
    TL_TRY(tl_broker_open(&self->patience.broker, &self->moving->nats, error));
    tl_broker *broker = self->patience.broker;
    self->gazetteer.broker = broker;
    TL_TRY(tl_gazetteer_start(&self->gazetteer, error));
    tl_status status = TL_OK;
    TL_PATIENTLY(&self->patience, status, tl_broker_furnish(broker, false, error));
    TL_TRY(status);
    uint64_t revision = 0;
    TL_PATIENTLY(&self->patience, status, tl_charter_get(broker, &self->charter, &revision, error));
    return status == TL_NOT_FOUND || (status == TL_OK && self->charter.importer != 0)
               ? no_world(self, error)
               : status;
}

// A leader that has just been chosen may not yet have all that the last one had.
static tl_status read_directory(exporting *self, uint64_t last, tl_error *error) {
    tl_feed *feed = &self->gazetteer.feed;
    TL_TRY(tl_feed_catch_up(feed, error));
    if (atomic_load(&feed->cursor) < last) {
        return TL_FAIL(error, TL_SYSTEM, "the directory's leader does not catch up");
    }
    return self->gazetteer.failure.status == TL_OK
               ? TL_OK
               : TL_FAIL(error, TL_MALFORMED, "%s", self->gazetteer.failure.message);
}

// ---- The folder

static tl_status cannot(const char *verb, const char *path, tl_error *error) {
    return TL_FAIL(error, TL_REFUSED, "cannot %s %s: %s", verb, path, strerror(errno));
}

static tl_status begin_draft(exporting *self, tl_error *error) {
    const char *folder = self->moving->folder;
    TL_TRY(tl_archive_check_vacant(folder, error));
    TL_TRY(tl_archive_check_bare(folder, error));
    size_t size = (size_t)snprintf(self->target, sizeof self->target, "%s", folder);
    if (size >= sizeof self->target) {
        return TL_FAIL(error, TL_RANGE, "the folder's path is too long");
    }
    while (size > 1 && self->target[size - 1] == '/') {
        self->target[--size] = '\0';
    }
    snprintf(self->draft, sizeof self->draft, "%s.partial-XXXXXX", self->target);
    if (mkdtemp(self->draft) == NULL) {
        self->draft[0] = '\0';
        return cannot("make a folder beside", self->target, error);
    }
    return TL_OK;
}

static tl_status publish_draft(exporting *self, tl_error *error) {
    if (rename(self->draft, self->target) != 0) {
        return cannot("make", self->target, error);
    }
    int parent = open(dirname(self->draft), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    self->draft[0] = '\0';
    tl_status status =
        parent < 0 || fsync(parent) == 0 ? TL_OK : cannot("sync", self->target, error);
    if (parent >= 0) {
        close(parent);
    }
    return status;
}

// ---- The scenes

static tl_status export_main(exporting *self, tl_error *error) {
    tl_ledger_end end;
    TL_TRY(tl_ledger_find_end(&self->patience, 0, &end, error));
    if (end.shelf.count == 0) {
        return no_world(self, error);
    }
    TL_TRY(tl_ledger_copy_out(&self->patience, &end, 0, self->draft, error));
    tl_archive *archive = tl_archive_open(self->draft, error);
    if (archive == NULL) {
        return error->status;
    }
    self->moving->tick = tl_archive_end(archive).last_tick;
    self->moving->scenes++;
    (void)tl_archive_close(archive, NULL); // it was only read
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/token.key", self->draft);
    return tl_key_write(&self->charter.key, path, error);
}

// One that is closed, or was never stored, leaves only its serial.
static tl_status export_scene(exporting *self, const tl_deed *deed, tl_error *error) {
    tl_ledger_end end = {0};
    TL_TRY(deed->scene.closed ? TL_OK
                              : tl_ledger_find_end(&self->patience, deed->scene.uid, &end, error));
    if (end.shelf.count == 0) {
        self->charter.spent_serial = TL_MAX(self->charter.spent_serial, deed->scene.serial);
        return TL_OK;
    }
    tl_scene_card card = {deed->scene, .awake = deed->awake};
    tl_lodging lodging;
    TL_TRY(tl_local_registry_enter(self->local, &card, error));
    TL_TRY(self->local->fetch(self->local, &card, &lodging, error));
    self->moving->scenes++;
    return tl_ledger_copy_out(&self->patience, &end, 0, lodging.folder, error);
}

static tl_status export_scenes(exporting *self, tl_error *error) {
    self->local = tl_local_registry_open(self->draft, 0, error);
    if (self->local == NULL) {
        return error->status;
    }
    size_t count = self->gazetteer.deeds.count;
    for (size_t i = 0; i < count; i++) {
        const tl_deed *deed = &self->gazetteer.deeds.items[i];
        tl_progress_show(self->moving->progress, "Exporting", i + 1, count);
        if (deed->scene.uid != 0 && export_scene(self, deed, error) != TL_OK) {
            tl_error_prefix(error, "the scene %s", deed->scene.name);
            return error->status;
        }
    }
    uint64_t spent = self->charter.spent_serial;
    for (size_t number = 1; number < self->gazetteer.numbers.count; number++) {
        spent = TL_MAX(spent, tl_gazetteer_number(&self->gazetteer, (uint16_t)number).serial);
    }
    return spent > 0 ? tl_local_registry_spend(self->local, spent, error) : TL_OK;
}

// A server that is only paused does not beat, so the proof is that nothing was written meanwhile.
static tl_status export(exporting *self, tl_error *error) {
    TL_TRY(begin_draft(self, error));
    TL_TRY(open_cluster(self, error));
    TL_TRY(check_stopped(self, error));
    uint64_t directory = 0;
    uint64_t worlds = 0;
    TL_TRY(find_last(self, TL_DIRECTORY, &directory, error));
    TL_TRY(find_last(self, TL_WORLDS, &worlds, error));
    tl_status status = TL_OK;
    TL_PATIENTLY(&self->patience, status, read_directory(self, directory, error));
    TL_TRY(status);
    TL_TRY(export_main(self, error));
    TL_TRY(export_scenes(self, error));
    TL_TRY(check_no_news(self, TL_DIRECTORY, directory, error));
    return check_no_news(self, TL_WORLDS, worlds, error);
}

tl_status tl_cluster_export(tl_moving *moving, tl_error *error) {
    exporting self = {moving, .patience.limit = TL_MOVING_PATIENCE};
    tl_status status = export(&self, error);
    tl_broker_close(self.patience.broker);
    tl_gazetteer_free(&self.gazetteer);
    if (self.local != NULL) {
        self.local->destroy(self.local);
    }
    status = status == TL_OK ? publish_draft(&self, error) : status;
    if (self.draft[0] != '\0') {
        tl_scrap_folder(self.draft);
    }
    return status;
}
