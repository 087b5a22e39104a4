#include "host/porter.h"

#include "host/connections.h"
#include "host/listener.h"
#include "host/loop.h"

#include <sodium.h>
#include <time.h>

enum {
    HANDFUL = 32 // of notes, whose lines are prefetched together
};

struct tl_porter {
    tl_mail *realm;
    uv_thread_t thread;

    uv_mutex_t lock; // over the queue of mails whose outboxes have been posted
    tl_mail *first_posted, *last_posted;
    size_t posted_count;

    tl_log log;
    tl_site site;
    tl_gate gate;
    tl_guests guests;
    tl_connections connections;
    tl_loop loop;
    tl_listener listener;
    char unready[sizeof(tl_error)];
};

// ---- On its own thread

// A scene that is behind ticks as soon as it has this answer, so the acknowledgements go first.
static void end_tick(tl_porter *self, tl_mail *mail, const tl_note *note) {
    tl_tick_times times;
    memcpy(&times, note->body.data, sizeof times);
    self->site.shares_scripts = note->detail != 0;
    tl_udp_flush(&self->connections.udp);
    times.sent = uv_hrtime();
    tl_lines_begin_round(&self->connections.lines, mail);
    tl_udp_read(&self->connections.udp);
    (void)tl_lines_write(&self->connections.lines, mail,
                         (tl_note){TL_NOTE_SENT, .body = TL_BYTES_OF(times)});
}

static void obey(tl_porter *self, tl_mail *mail, const tl_note *note, const tl_note *before) {
    if (note->type == TL_NOTE_TICKED) {
        end_tick(self, mail, note);
    } else if (note->type == TL_NOTE_SHARING) {
        self->site.shares_scripts = note->detail != 0;
    } else {
        tl_connections_obey(&self->connections, note, before);
    }
}

static void read_venue_mail(tl_porter *self, tl_mail *mail) {
    (void)tl_mailbox_take(&mail->outbox);
    tl_note before = {0};
    for (size_t count = HANDFUL; count == HANDFUL;) {
        tl_note notes[HANDFUL];
        count = 0;
        while (count < HANDFUL && tl_mailbox_read(&mail->outbox, &notes[count])) {
            count++;
        }
        tl_lines_prefetch(&self->connections.lines, notes, count);
        for (size_t i = 0; i < count; i++) {
            obey(self, mail, &notes[i], &before);
            before = notes[i];
        }
    }
}

// Only as many as were waiting at first, so that busy scenes cannot keep it from the sockets.
static void read_posted_mail(tl_porter *self) {
    uv_mutex_lock(&self->lock);
    for (size_t count = self->posted_count; count > 0; count--) {
        tl_mail *mail = self->first_posted;
        self->first_posted = mail->next_posted;
        self->posted_count--;
        mail->is_posted = false;
        uv_mutex_unlock(&self->lock);
        read_venue_mail(self, mail);
        uv_mutex_lock(&self->lock);
    }
    uv_mutex_unlock(&self->lock);
}

// Its venue has rung for the last time.
static void forget(tl_porter *self, tl_note note) {
    tl_lines *lines = &self->connections.lines;
    tl_mail *mail = tl_note_take_mail(&note);
    read_posted_mail(self);
    lines->home = lines->home == mail ? NULL : lines->home;
    tl_connections_evict(&self->connections, mail, note.detail != 0);
    tl_lines_post(lines);
    atomic_store(&mail->forgotten, true);
    self->realm->ring(self->realm->context);
}

static void obey_realm(tl_porter *self, tl_note note) {
    if (note.type == TL_NOTE_HOME) {
        self->connections.lines.home = tl_note_take_mail(&note);
    } else if (note.type == TL_NOTE_FORGET) {
        forget(self, note);
    } else if (note.type == TL_NOTE_UNREADY) {
        snprintf(self->unready, sizeof self->unready, "%s\n", tl_note_text(&note));
        self->site.unready = tl_note_text(&note)[0] != '\0' ? self->unready : NULL;
    } else {
        obey(self, self->realm, &note, &note);
    }
}

// Returns whether more may come.
static bool read_realm_mail(tl_porter *self) {
    bool open = tl_mailbox_take(&self->realm->outbox);
    for (tl_note note; tl_mailbox_read(&self->realm->outbox, &note);) {
        obey_realm(self, note);
    }
    return open;
}

static void on_rung(void *context) {
    tl_porter *self = context;
    uv_update_time(&self->loop.uv);
    read_posted_mail(self);
    if (!read_realm_mail(self)) {
        tl_listener_rest(&self->listener);
        tl_connections_stop(&self->connections);
        tl_loop_finish(&self->loop, TL_CLOSE_GOING_AWAY, "the server is stopping");
    }
}

static void on_before_waiting(void *context) {
    tl_porter *self = context;
    tl_udp_flush(&self->connections.udp);
    tl_lines_post(&self->connections.lines);
}

static void on_second(void *context) {
    tl_porter *self = context;
    tl_connections_sweep(&self->connections);
    tl_listener_wake(&self->listener);
    tl_gate_set_time(&self->gate, (uint64_t)time(NULL));
    tl_guests_sweep(&self->guests);
    tl_log_replenish(&self->log);
}

static void run(void *context) {
    tl_porter *self = context;
    (void)read_realm_mail(self); // before any client, for it says whether there is a home
    tl_loop_run(&self->loop);
}

// ---- On others

static tl_status open_gate(tl_porter *self, const tl_host_options *options, tl_error *error) {
    TL_TRY(tl_netcode_start(error));
    self->gate = (tl_gate){
        .key = options->key,
        .addresses = options->addresses,
        .takes_any_address = options->is_one_of_many,
        .max_tokens = TL_DEFAULT_MAX_TOKENS,
    };
    randombytes_buf(&self->gate.issuer, sizeof self->gate.issuer);
    self->gate.issuer |= 1; // zero marks a backend's tokens
    tl_gate_set_time(&self->gate, (uint64_t)time(NULL));
    self->guests = (tl_guests){
        .gate = &self->gate,
        .max_joins = options->limits.joins,
        .max_joins_per_address = options->limits.joins_per_address,
    };
    self->site.guests = options->guests ? &self->guests : NULL;
    return TL_OK;
}

static tl_status open_loop(tl_porter *self, const tl_host_options *options, tl_error *error) {
    self->listener = (tl_listener){.log = &self->log, .file_limit = tl_raise_file_limit()};
    self->loop = (tl_loop){
        .context = self,
        .second = on_second,
        .rung = on_rung,
        .before_waiting = on_before_waiting,
        .naps = true,
    };
    self->connections = (tl_connections){
        .gate = &self->gate,
        .log = &self->log,
        .max_connections = options->server.max_connections,
        .max_half_open = options->limits.half_open,
        .conditions = options->conditions,
        .lines.realm = self->realm,
    };
    tl_sockets_options sockets = {
        .site = &self->site,
        .max_message = TL_MAX_CLIENT_PACKET,
        .max_half_open = options->limits.half_open,
        .max_half_open_per_address = options->limits.half_open_per_address,
        .input_rate = 4 * (uint64_t)options->server.bytes_per_second, // above its greatest burst
        .proxies = options->proxies,
        .certificate = options->certificate,
        .private_key = options->private_key,
    };
    tl_connections_listen(&self->connections, &sockets);
    TL_TRY(tl_loop_open(&self->loop, &sockets, error));
    self->listener.sockets = self->loop.sockets;
    return TL_OK;
}

static tl_status watch(tl_porter *self, const tl_host_options *options, tl_error *error) {
    uv_loop_t *loop = &self->loop.uv;
    TL_TRY(tl_connections_start(&self->connections, loop, options->udp, error));
    return tl_listener_start(&self->listener, loop, options->listener, error);
}

tl_porter *tl_porter_create(const tl_host_options *options, tl_mail *realm, tl_error *error) {
    tl_porter *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL || uv_mutex_init(&self->lock) != 0) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->realm = realm;
    self->log = tl_log_branch(options->site.log, "connection");
    self->site = options->site;
    self->site.log = &self->log;
    self->site.unready = "the world has yet to tick\n";
    for (uint32_t i = 0; i < options->proxies.count; i++) {
        self->site.doors.is_behind_proxy |= tl_endpoint_is_loopback(&options->proxies.items[i]);
    }
    self->site.doors.has_remote = options->remote != NULL;
    if (open_gate(self, options, error) != TL_OK || open_loop(self, options, error) != TL_OK) {
        uv_mutex_destroy(&self->lock);
        tl_free(NULL, self);
        return NULL;
    }
    if (watch(self, options, error) != TL_OK) {
        tl_porter_destroy(self);
        return NULL;
    }
    return self;
}

void tl_porter_destroy(tl_porter *porter) {
    if (porter == NULL) {
        return;
    }
    tl_connections_stop(&porter->connections);
    tl_listener_close(&porter->listener);
    tl_loop_close(&porter->loop);
    tl_connections_free(&porter->connections);
    tl_guests_free(&porter->guests);
    tl_gate_free(&porter->gate);
    tl_log_replenish(&porter->log);
    uv_mutex_destroy(&porter->lock);
    tl_free(NULL, porter);
}

tl_status tl_porter_start(tl_porter *porter, tl_error *error) {
    int status = uv_thread_create(&porter->thread, run, porter);
    if (status != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot start a thread for the sockets: %s",
                       uv_strerror(status));
    }
    return TL_OK;
}

void tl_porter_stop(tl_porter *porter) {
    tl_mailbox_close(&porter->realm->outbox);
    tl_loop_ring(&porter->loop);
    (void)uv_thread_join(&porter->thread);
}

void tl_porter_ring(tl_porter *porter, tl_mail *mail) {
    if (!tl_mailbox_post(&mail->outbox)) {
        return;
    }
    uv_mutex_lock(&porter->lock);
    if (!mail->is_posted && mail != porter->realm) {
        mail->is_posted = true;
        *(porter->posted_count++ == 0 ? &porter->first_posted : &porter->last_posted->next_posted) =
            mail;
        porter->last_posted = mail;
    }
    uv_mutex_unlock(&porter->lock);
    tl_loop_ring(&porter->loop);
}
