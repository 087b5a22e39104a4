#include "host/porter.h"

#include "host/connections.h"
#include "host/listener.h"

#include <sodium.h>
#include <time.h>

enum {
    STALL_SECONDS = 3, // without a tick, after which the server is not ready
    HANDFUL = 32,      // of notes, whose lines are prefetched together
};

struct tl_porter {
    tl_mail *mail;
    uv_thread_t thread;

    tl_log log;
    tl_site site;
    tl_gate gate;
    tl_guests guests;
    tl_connections connections;
    tl_loop loop;
    tl_listener listener;
    int tickless_seconds;
};

// ---- On its own thread

// A scene that is behind ticks as soon as it has this answer, so the acknowledgements go first.
static void end_tick(tl_porter *self, const tl_note *note) {
    tl_tick_times times;
    memcpy(&times, note->body.data, sizeof times);
    self->tickless_seconds = 0;
    self->site.unready = note->detail != 0 ? "the disk has fallen behind\n" : NULL;
    tl_udp_flush(&self->connections.udp);
    times.sent = uv_hrtime();
    tl_lines_begin_round(&self->connections.lines);
    tl_udp_read(&self->connections.udp);
    tl_note answer = {TL_NOTE_SENT, .body = {(const uint8_t *)&times, sizeof times}};
    (void)tl_mailbox_write(&self->mail->inbox, answer);
}

static void obey(tl_porter *self, const tl_note *note, const tl_note *before) {
    if (note->type == TL_NOTE_TICKED) {
        end_tick(self, note);
    } else if (note->type == TL_NOTE_SHARING) {
        self->site.shares_scripts = note->detail != 0;
    } else {
        tl_connections_obey(&self->connections, note, before);
    }
}

static void read_mail(tl_porter *self) {
    tl_note before = {0};
    for (size_t count = HANDFUL; count == HANDFUL;) {
        tl_note notes[HANDFUL];
        count = 0;
        while (count < HANDFUL && tl_mailbox_read(&self->mail->outbox, &notes[count])) {
            count++;
        }
        tl_lines_prefetch(&self->connections.lines, notes, count);
        for (size_t i = 0; i < count; i++) {
            obey(self, &notes[i], &before);
            before = notes[i];
        }
    }
}

static void on_rung(void *context) {
    tl_porter *self = context;
    bool open = tl_mailbox_take(&self->mail->outbox);
    uv_update_time(&self->loop.uv);
    read_mail(self);
    if (!open) {
        self->site.unready = "the server is stopping\n";
        tl_listener_rest(&self->listener);
        tl_connections_stop(&self->connections);
        tl_loop_finish(&self->loop, TL_CLOSE_GOING_AWAY, "the server is stopping");
    }
}

static void on_before_waiting(void *context) {
    tl_porter *self = context;
    tl_lines *lines = &self->connections.lines;
    tl_udp_flush(&self->connections.udp);
    if (tl_mailbox_post(&self->mail->inbox) && lines->urgent) {
        lines->urgent = false;
        tl_loop_ring(self->mail->scene);
    }
}

static void on_second(void *context) {
    tl_porter *self = context;
    if (self->site.unready == NULL && ++self->tickless_seconds > STALL_SECONDS) {
        self->site.unready = "the world has stopped ticking\n";
    }
    tl_listener_wake(&self->listener);
    tl_gate_set_time(&self->gate, (uint64_t)time(NULL));
    tl_guests_sweep(&self->guests);
    tl_log_replenish(&self->log);
}

static void run(void *context) {
    tl_porter *self = context;
    tl_loop_run(&self->loop);
}

// ---- On the scene's

static tl_status open_gate(tl_porter *self, const tl_host_options *options, tl_error *error) {
    TL_TRY(tl_netcode_start(error));
    self->gate = (tl_gate){
        .key = options->key,
        .addresses = options->addresses,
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
        .lines.inbox = &self->mail->inbox,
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

tl_porter *tl_porter_create(const tl_host_options *options, tl_mail *mail, tl_error *error) {
    tl_porter *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->mail = mail;
    self->log = tl_log_branch(options->site.log, "connection");
    self->site = options->site;
    self->site.log = &self->log;
    self->site.unready = "the world has yet to tick\n";
    self->site.doors.has_remote = options->remote != NULL;
    if (open_gate(self, options, error) != TL_OK || open_loop(self, options, error) != TL_OK) {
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
    tl_mailbox_close(&porter->mail->outbox);
    tl_loop_ring(&porter->loop);
    (void)uv_thread_join(&porter->thread);
}

void tl_porter_ring(tl_porter *porter) {
    if (tl_mailbox_post(&porter->mail->outbox)) {
        tl_loop_ring(&porter->loop);
    }
}
