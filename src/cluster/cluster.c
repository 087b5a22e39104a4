// Joining a cluster, showing it that this server is alive, and leaving.
#include "base/numbers.h"
#include "cluster/charter.h"
#include "cluster/cluster_parts.h"
#include "host/schedule.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>

#define BEAT (TL_BEAT_MILLISECONDS * TL_MILLISECOND)
#define REMINDER (5 * TL_SECOND)
#define HOUR (3600 * TL_SECOND)

// ---- The pulse

// `told_at` is when the log last heard of trouble, or zero if it has heard that there is none.
static void tell_of_trouble(tl_cluster *self, tl_log *log, uint64_t *told_at) {
    tl_error why;
    tl_status status = self->registry.check(&self->registry, &why);
    uint64_t now = uv_hrtime();
    if (status != TL_OK && (*told_at == 0 || now - *told_at >= REMINDER)) {
        tl_log_error(log, "%s; nothing is confirmed until it is stored", why.message);
        *told_at = now;
    } else if (status == TL_OK && *told_at != 0) {
        tl_log_line(log, "NATS is working again");
        *told_at = 0;
    }
    tl_log_replenish(log);
}

// False when it is time to end.
static bool await_beat(tl_cluster *self, uint64_t due, tl_standing *standing) {
    uv_mutex_lock(&self->lock);
    for (uint64_t now; !self->stopping && !self->pulse_is_due && (now = uv_hrtime()) < due;) {
        (void)uv_cond_timedwait(&self->for_pulse, &self->lock, due - now);
    }
    self->pulse_is_due = false;
    *standing = self->retiring ? TL_RETIRING : TL_SERVING;
    bool goes_on = !self->stopping;
    uv_mutex_unlock(&self->lock);
    return goes_on;
}

static void run_pulse(void *argument) {
    tl_cluster *self = argument;
    tl_log log = tl_log_branch(self->options.log, "cluster");
    uint64_t told_at = 0;
    tl_standing standing = TL_SERVING;
    uint64_t announced = uv_hrtime();
    for (uint64_t due = 0; await_beat(self, due, &standing);) {
        due = uv_hrtime() + BEAT;
        tl_broker_mend(self->broker);
        (void)tl_roster_beat(&self->roster, standing, NULL); // the check tells of it
        if (due - announced > HOUR &&
            tl_own_origins_announce(self->broker, self->options.url, NULL) == TL_OK) {
            announced = due;
        }
        tell_of_trouble(self, &log, &told_at);
    }
}

// ---- Joining

static tl_status take_charter(tl_cluster *self, tl_key *key, tl_error *error) {
    tl_charter charter;
    uint64_t revision = 0;
    tl_status status = tl_charter_get(self->broker, &charter, &revision, error);
    if (status == TL_NOT_FOUND) {
        charter = (tl_charter){TL_CLUSTER_FORMAT, .key = *key};
        status = tl_charter_swap(self->broker, &charter, &revision, error);
    }
    TL_TRY(status == TL_STALE ? tl_charter_get(self->broker, &charter, &revision, error) : status);
    if (charter.importer != 0) {
        return TL_FAIL(error, TL_REFUSED, "an import into the cluster %s has not finished",
                       self->options.nats.name);
    }
    *key = charter.key;
    self->gazetteer = (tl_gazetteer){self->broker, tl_cluster_wake_clerk, self,
                                     .spent_serial = charter.spent_serial};
    return TL_OK;
}

static tl_status listen_to_all(tl_cluster *self, tl_error *error) {
    uint64_t id = 0;
    while (id == 0) {
        randombytes_buf(&id, sizeof id);
    }
    uint64_t lease = (uint64_t)ceil(self->options.lease_seconds * 1000 / TL_BEAT_MILLISECONDS);
    self->roster = (tl_roster){self->broker, id, self->options.url, .lease = lease,
                               .most_scenes = self->options.most_scenes};
    self->parcels =
        (tl_feed){self->broker, TL_PARCELS, "", tl_cluster_hear_parcel, .context = self};
    snprintf(self->parcels.pattern, sizeof self->parcels.pattern, "%s", tl_id_format(id).text);
    TL_TRY(tl_roster_start(&self->roster, error));
    TL_TRY(tl_gazetteer_start(&self->gazetteer, error));
    TL_TRY(tl_feed_listen(&self->gazetteer.feed, error));
    return tl_feed_listen(&self->parcels, error);
}

static void hang_up(tl_cluster *self) {
    tl_broker_close(self->broker);
    tl_roster_free(&self->roster);
    tl_gazetteer_free(&self->gazetteer);
    self->broker = NULL;
    self->roster = (tl_roster){0};
    self->gazetteer = (tl_gazetteer){0};
}

// An export that begins later hears the beat, and one that began earlier sees the claims.
static tl_status try_to_join(tl_cluster *self, tl_key *key, tl_error *error) {
    TL_TRY(tl_broker_open(&self->broker, &self->options.nats, error));
    TL_TRY(tl_broker_furnish(self->broker, true, error));
    TL_TRY(take_charter(self, key, error));
    TL_TRY(listen_to_all(self, error));
    TL_TRY(tl_own_origins_announce(self->broker, self->options.url, error));
    TL_TRY(tl_roster_load(&self->roster, error));
    TL_TRY(tl_feed_catch_up(&self->gazetteer.feed, error));
    return tl_roster_beat(&self->roster, TL_SERVING, error);
}

static tl_status join(tl_cluster *self, tl_key *key, tl_error *error) {
    tl_log log = tl_log_branch(self->options.log, "cluster");
    tl_error told = {0};
    tl_status status = TL_OK;
    while ((status = try_to_join(self, key, error)) == TL_SYSTEM) {
        hang_up(self);
        if (strcmp(error->message, told.message) != 0) {
            tl_log_warning(&log, "waiting to join the cluster: %s", error->message);
            told = *error;
        }
        tl_log_replenish(&log);
        uv_sleep(TL_BEAT_MILLISECONDS);
    }
    return status;
}

static tl_status start_thread(tl_cluster *self, uv_thread_t *thread, uv_thread_cb run,
                              tl_error *error) {
    int status = uv_thread_create(thread, run, self);
    self->threads += status == 0;
    return status == 0
               ? TL_OK
               : TL_FAIL(error, TL_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
}

static void destroy(tl_registry *registry) {
    tl_cluster *self = (tl_cluster *)registry;
    uv_mutex_lock(&self->lock);
    self->stopping = true;
    uv_cond_signal(&self->for_pulse);
    uv_cond_signal(&self->for_clerk);
    uv_mutex_unlock(&self->lock);
    if (self->threads > 1) {
        uv_thread_join(&self->clerk);
    }
    if (self->threads > 0) {
        uv_thread_join(&self->pulse);
        (void)tl_roster_beat(&self->roster, TL_GONE, NULL); // or else the lease runs out
    }
    hang_up(self);
    tl_workroom_close(&self->workroom);
    for (tl_registry_news news; registry->next_news(registry, &news);) {
    }
    tl_free(NULL, self->tenures.items);
    tl_table_free(&self->tenure_of, NULL);
    uv_cond_destroy(&self->for_clerk);
    uv_cond_destroy(&self->for_pulse);
    uv_mutex_destroy(&self->lock);
    tl_free(NULL, self);
}

tl_registry *tl_cluster_join(const tl_cluster_options *options, tl_key *key, tl_error *error) {
    tl_cluster *self = tl_allocate(NULL, 1, sizeof *self);
    // On Linux these hold nothing that would need to be given back.
    if (self == NULL || sodium_init() < 0 || uv_mutex_init(&self->lock) != 0 ||
        uv_cond_init(&self->for_pulse) != 0 || uv_cond_init(&self->for_clerk) != 0) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->registry = tl_cluster_functions();
    self->registry.destroy = destroy;
    self->options = *options;
    if (tl_workroom_open(&self->workroom, options->folder, error) != TL_OK ||
        join(self, key, error) != TL_OK ||
        start_thread(self, &self->pulse, run_pulse, error) != TL_OK ||
        start_thread(self, &self->clerk, tl_cluster_run_clerk, error) != TL_OK) {
        destroy(&self->registry);
        return NULL;
    }
    return &self->registry;
}

bool tl_cluster_has_origin(void *registry, const char *origin) {
    return tl_own_origins_have(&((tl_cluster *)registry)->gazetteer.origins, origin);
}
