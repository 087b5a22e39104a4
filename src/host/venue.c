#include "host/venue.h"

#include "host/clock.h"
#include "host/stats.h"

#include <inttypes.h>

enum {
    STATS_SECONDS = 5,
    SWEEP_SECONDS = 10,            // between collections of an empty scene's garbage
    LATE_DISK_SECONDS = 3,         // beyond which the server is not ready
    MAX_UNSENT = 64 * 1024 * 1024, // bytes in the outbox, beyond which the next tick waits
};

struct tl_held_parcel {
    uint64_t position;
    uint8_t *bytes;
    size_t size;
};

static uint64_t period_of(const tl_venue *self) {
    return TL_SECOND / self->schedule.rate;
}

static const tl_host_options *options_of(const tl_venue *self) {
    return &self->commons->options;
}

// ---- Word to the realm. What there is no memory for is said again later.

void tl_venue_tell_realm(tl_venue *venue, tl_note note) {
    tl_commons *commons = venue->commons;
    note.subject = venue->key;
    uv_mutex_lock(&commons->lock);
    (void)tl_mailbox_write(&commons->word, note);
    (void)tl_mailbox_post(&commons->word);
    uv_mutex_unlock(&commons->lock);
    commons->ring(commons->context);
}

static tl_scene_work work_of(const tl_venue *self) {
    const tl_profile *profile = &self->console->profile;
    tl_scene_work work = {
        .ticks = profile->tick_count,
        .skipped = self->schedule.skipped,
        .failures = profile->failure_total,
        .bytes_sent = self->reception.traffic.bytes_sent,
    };
    for (int phase = 0; phase < TL_PHASES; phase++) {
        work.time += profile->phase_times[phase];
    }
    return work;
}

static void tell_status(tl_venue *self) {
    tl_venue_status status = {.failed = self->state == TL_VENUE_FAILED};
    if (!status.failed) {
        self->told = tl_scene_describe(self->world);
        status = (tl_venue_status){
            .scene = self->told,
            .tick = tl_world_tick(self->world),
            .entities = tl_world_entity_count(self->world),
            .connections = (uint32_t)self->reception.callers.count,
            .work = work_of(self),
            .late = self->console->unsaved_seconds > LATE_DISK_SECONDS,
        };
    }
    tl_venue_tell_realm(self, (tl_note){TL_NOTE_STATUS, .body = TL_BYTES_OF(status)});
}

// The first failure stands.
void tl_venue_fail(tl_venue *venue, const tl_error *cause) {
    if (venue->state < TL_VENUE_FAILED) {
        venue->state = TL_VENUE_FAILED;
        venue->failure = *cause;
        tell_status(venue);
    }
}

// ---- The mail

static void work_remote(tl_venue *self, const tl_order *order) {
    tl_remote *remote = options_of(self)->remote;
    tl_error error;
    if (tl_remote_obey(remote, order->path, &error) == TL_OK) {
        tl_order_answer(&self->mail.outbox, order->line, 200, TL_JSON, tl_remote_describe(remote));
    } else {
        tl_order_refuse(&self->mail.outbox, order->line, &error);
    }
}

static void obey(tl_venue *self, const tl_note *note) {
    tl_order order = tl_order_read(note);
    if (order.door == TL_DOOR_REMOTE) {
        work_remote(self, &order);
    } else if (order.door == TL_DOOR_BACKEND) {
        tl_embassy_obey(&self->embassy, &order);
    } else {
        tl_console_obey(self->console, &order);
    }
}

static void note_sent(tl_venue *self, const tl_note *note) {
    tl_tick_times times;
    memcpy(&times, note->body.data, sizeof times);
    if (times.tick == tl_world_tick(self->world)) {
        self->unsent_since = 0;
    }
    self->sending_time = times.sent - times.built;
    tl_profile_sent(&self->console->profile, times.tick, self->sending_time);
    if (self->handed_in && options_of(self)->tick_sent != NULL) {
        options_of(self)->tick_sent(options_of(self)->context, &times);
    }
}

static void take_word(tl_venue *self, const tl_note *note) {
    tl_error error;
    if (note->type == TL_NOTE_RELOAD) {
        (void)tl_console_reload(self->console, &error);
    } else if (note->type == TL_NOTE_RULES) {
        tl_venue_follow_rules(self, note->body);
    } else if (tl_scene_deliver(self->world, note->body, &error) == TL_MALFORMED) {
        tl_log_warning(self->log, "a parcel was not taken: %s", error.message);
    }
}

// Commands come first, so that those which came under the old rules are taken under them.
static void read_mail(tl_venue *self, uint64_t now) {
    tl_profile_phase(&self->console->profile, TL_PHASE_INPUT, now);
    (void)tl_mailbox_take(&self->word);
    (void)tl_mailbox_take(&self->mail.inbox);
    for (tl_note note; tl_mailbox_read(&self->mail.inbox, &note);) {
        if (note.type == TL_NOTE_ORDER) {
            obey(self, &note);
        } else if (note.type == TL_NOTE_SENT) {
            note_sent(self, &note);
        } else {
            tl_reception_take(&self->reception, &note, now);
        }
    }
    for (tl_note note; tl_mailbox_read(&self->word, &note);) {
        take_word(self, &note);
    }
    tl_profile_pause(&self->console->profile, uv_hrtime());
}

// ---- Output that waits for the disk

// One that there is no memory for is as good as lost, and so will come again.
static void hold_parcel(void *context, tl_bytes parcel) {
    tl_venue *self = context;
    struct tl_held_parcel held = {UINT64_MAX, tl_reallocate(NULL, NULL, parcel.size), parcel.size};
    if (held.bytes != NULL && TL_PUSH(NULL, &self->parcels, held)) {
        memcpy(held.bytes, parcel.data, parcel.size);
    } else {
        tl_free(NULL, held.bytes);
    }
}

// With UINT64_MAX, those that are left are thrown away.
static void release_parcels(tl_venue *self, uint64_t kept) {
    size_t left = 0;
    for (size_t i = 0; i < self->parcels.count; i++) {
        struct tl_held_parcel held = self->parcels.items[i];
        if (held.position > kept) {
            self->parcels.items[left++] = held;
            continue;
        }
        if (kept != UINT64_MAX) {
            tl_venue_tell_realm(self, (tl_note){TL_NOTE_PARCEL, .body = {held.bytes, held.size}});
        }
        tl_free(NULL, held.bytes);
    }
    self->parcels.count = left;
}

void tl_venue_send_what_is_kept(tl_venue *venue) {
    tl_error error;
    if (venue->keeper != NULL && tl_keeper_check(venue->keeper, &venue->kept, &error) != TL_OK) {
        tl_venue_fail(venue, &error);
        return;
    }
    release_parcels(venue, venue->kept);
    for (tl_output output; tl_embargo_release(&venue->embargo, venue->kept, &output);) {
        tl_reception_send(&venue->reception, &output);
    }
    tl_embassy_release(&venue->embassy, venue->kept);
}

static tl_status hold_packets(tl_venue *self, bool has_parcels, tl_error *error) {
    tl_embargo *embargo = &self->embargo;
    bool taken = tl_embargo_take(embargo, self->server);
    bool shown = tl_embargo_is_unsealed(embargo) || tl_embassy_has_news(&self->embassy);
    if (has_parcels) {
        tl_keeper_sync_next(self->keeper);
    }
    self->position = tl_keeper_end_tick(self->keeper, shown || has_parcels);
    tl_embargo_seal(embargo, self->position);
    if (tl_embargo_size(embargo) >> 20 >= TL_MAX_UNSAVED_MEGABYTES) {
        return TL_FAIL(error, TL_FULL, "cannot keep the world: %d MB of output waits for the disk",
                       TL_MAX_UNSAVED_MEGABYTES);
    }
    return taken ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static tl_status send_output(tl_venue *self, tl_error *error) {
    size_t first = self->parcels.count;
    tl_scene_collect(self->world, hold_parcel, self);
    if (self->keeper != NULL) {
        TL_TRY(hold_packets(self, self->parcels.count > first, error));
    }
    for (tl_output output; self->keeper == NULL && tl_server_next_output(self->server, &output);) {
        tl_reception_send(&self->reception, &output);
    }
    for (size_t i = first; i < self->parcels.count; i++) {
        self->parcels.items[i].position = self->position;
    }
    tl_embassy_hold(&self->embassy, self->position);
    tl_venue_send_what_is_kept(self);
    return TL_OK;
}

static void time_the_disk(tl_venue *self, uint64_t now) {
    if (self->kept >= self->awaited) {
        self->awaited = self->position;
        self->awaited_since = now;
    }
    self->console->unsaved_seconds = (double)(now - self->awaited_since) / (double)TL_SECOND;
}

// ---- The clock

static void run_server(tl_venue *self, tl_tick_times *times) {
    tl_profile_phase(&self->console->profile, TL_PHASE_INPUT, uv_hrtime());
    tl_embassy_collect(&self->embassy);
    tl_error error;
    double before = tl_cpu_seconds();
    if (tl_server_tick(self->server, &error) != TL_OK) {
        tl_log_error(self->log, "a tick failed: %s", error.message);
    }
    times->server_seconds = tl_cpu_seconds() - before;
    times->tick = tl_world_tick(self->world);
    if (self->keeper != NULL) {
        tl_keeper_count_work(self->keeper, times->server_seconds);
    }
}

static void tick(tl_venue *self, uint64_t began) {
    tl_profile *profile = &self->console->profile;
    tl_tick_times times = {.due = tl_schedule_last_due(&self->schedule), .began = began};
    if (self->handed_in && options_of(self)->before_tick != NULL) {
        options_of(self)->before_tick(options_of(self)->context);
    }
    if (atomic_load(&self->commons->stopping)) {
        return;
    }
    run_server(self, &times);
    tl_profile_phase(profile, TL_PHASE_OUTPUT, uv_hrtime());
    tl_error error;
    if (send_output(self, &error) != TL_OK) {
        tl_venue_fail(self, &error);
    }
    tl_console_end_tick(self->console, self->position);
    uint64_t expected = uv_hrtime() - times.due + self->sending_time;
    tl_reception_end_tick(&self->reception, (double)expected / (double)period_of(self));
    times.built = uv_hrtime();
    tl_profile_end_tick(profile, times.tick, times.built);
    time_the_disk(self, times.built);
    bool shares = tl_blob_bytes(self->world->shared).size > 0;
    tl_note ticked = {TL_NOTE_TICKED, shares, .body = TL_BYTES_OF(times)};
    (void)tl_mailbox_write(&self->mail.outbox, ticked); // or else the next will do
    self->unsent_since = times.built;

    tl_scene_info scene = tl_scene_describe(self->world);
    if (profile->tick_count == 1 || scene.closed != self->told.closed ||
        (scene.players != self->told.players && scene.is_public)) {
        tell_status(self);
    }
}

static void end_second(tl_venue *self) {
    tl_reception_end_second(&self->reception);
    tl_log_replenish(self->log);
    tl_log_replenish(self->script_log);
    tl_log_replenish(&self->outside_log);
    if (self->schedule.skipped > self->skips_logged) {
        tl_log_warning(self->log, "overloaded or paused: skipped %" PRIu64 " ticks",
                       self->schedule.skipped - self->skips_logged);
        self->skips_logged = self->schedule.skipped;
    }
    if (self->own_game != NULL && self->world->members.count == 0 &&
        self->seconds % SWEEP_SECONDS == 0) {
        tl_game_collect_garbage(self->own_game);
    }
    self->seconds++;
    if (options_of(self)->stats && self->seconds % STATS_SECONDS == 0) {
        tl_stats_log(self->log, self->server, self->world,
                     tl_reception_count_players(&self->reception));
    }
    tell_status(self);
}

// On one core, a tick that overlaps the sending of the last gains nothing. It delays those packets
// and misses their acknowledgements, which makes frames dearer, so that it would never catch up.
static bool waits_for_porter(tl_venue *self, uint64_t now) {
    bool sending = self->unsent_since != 0 && now - self->unsent_since < period_of(self);
    return (self->commons->one_core && sending) ||
           tl_mailbox_backlog(&self->mail.outbox) > MAX_UNSENT;
}

// One tick at a time, so that acknowledgements and commands are read while catching up. Answers
// leave at once, and wait for no tick.
static uint64_t run(tl_venue *self) {
    uint64_t began = uv_hrtime();
    tl_venue_send_what_is_kept(self);
    if (self->state != TL_VENUE_RUNNING) {
        return began;
    }
    read_mail(self, began);
    tl_porter_ring(self->commons->porter, &self->mail);
    bool waits = waits_for_porter(self, began);
    if (!waits && tl_schedule_take(&self->schedule, began)) {
        tick(self, began);
        tl_porter_ring(self->commons->porter, &self->mail);
    }
    uint64_t now = uv_hrtime();
    if (now >= self->next_second) {
        self->next_second = TL_MAX(self->next_second + TL_SECOND, now + TL_SECOND / 2);
        end_second(self);
    }
    return now + TL_MAX(tl_schedule_wait(&self->schedule, now), waits ? TL_MILLISECOND : 0);
}

uint64_t tl_venue_turn(void *venue) {
    tl_venue *self = venue;
    tl_error error;
    if (self->state != TL_VENUE_STOPPED && atomic_load(&self->dismissed)) {
        tl_venue_stop(self);
        release_parcels(self, UINT64_MAX);
        tl_porter_ring(self->commons->porter, &self->mail);
        atomic_store(&self->stopped, true);
        self->commons->ring(self->commons->context);
    }
    if (self->state == TL_VENUE_LOADING && tl_venue_load(self, &error) != TL_OK) {
        tl_venue_fail(self, &error);
    } else if (self->state == TL_VENUE_FAILED) {
        tell_status(self);
    }
    return self->state == TL_VENUE_RUNNING  ? run(self)
           : self->state == TL_VENUE_FAILED ? uv_hrtime() + TL_SECOND
                                            : TL_NEVER;
}

void tl_venue_ring(void *venue) {
    tl_venue *self = venue;
    tl_rota_ring(self->commons->rota, &self->job);
}
