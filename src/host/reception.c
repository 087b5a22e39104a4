#include "host/reception.h"

#include "base/error.h"
#include "host/schedule.h"
#include "link/netcode_claim.h"
#include "link/netcode_packet.h"

enum {
    WEBSOCKET_PACKET_SIZE = 16 * 1024
};

typedef struct tl_caller {
    tl_line_id line;
    tl_connection connection;
    bool greeted;
    bool queueing;  // at the turnstile
    bool abandoned; // for want of memory, and the porter is yet to be told
    tl_gauge gauge;
} caller;

void tl_reception_free(tl_reception *reception) {
    tl_turnstile_free(&reception->turnstile);
    tl_free(NULL, reception->callers.items);
    tl_table_free(&reception->by_line, NULL);
    tl_table_free(&reception->by_connection, NULL);
}

static void tell(tl_reception *self, caller *to, tl_note note) {
    note.subject = to->line;
    if (!to->abandoned && !tl_mailbox_write(self->outbox, note)) {
        to->abandoned = true;
        self->owing = true;
    }
}

// There is room.
static void seat(tl_reception *self, uint32_t index, caller seated) {
    self->callers.items[index] = seated;
    (void)tl_table_set(&self->by_line, NULL, seated.line, index);
    (void)tl_table_set(&self->by_connection, NULL, seated.connection, index);
}

static tl_status admit(tl_reception *self, const tl_note *arrival, tl_error *error) {
    size_t index = self->callers.count;
    if (!TL_RESERVE(NULL, &self->callers, index + 1) ||
        !tl_table_reserve(&self->by_line, NULL, index + 1) ||
        !tl_table_reserve(&self->by_connection, NULL, index + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_identity identity;
    memcpy(&identity, arrival->body.data, sizeof identity);
    tl_connection_options options = {
        .reliable = arrival->detail != 0,
        .packet_size = arrival->detail != 0 ? WEBSOCKET_PACKET_SIZE : TL_NETCODE_MAX_PAYLOAD,
        .account = identity.account,
        .name = identity.name,
    };
    tl_connection connection = tl_server_accept(self->server, &options, error);
    if (connection == 0) {
        return error->status;
    }
    self->callers.count++;
    seat(self, (uint32_t)index, (caller){arrival->subject, .connection = connection});
    tell(self, &self->callers.items[index], (tl_note){.type = TL_NOTE_ADMITTED});
    return TL_OK;
}

// A client that misses its refusal for want of memory gives up by itself.
static void take_arrival(tl_reception *self, const tl_note *arrival) {
    tl_error error;
    tl_status status = admit(self, arrival, &error);
    self->traffic.accepted += status == TL_OK;
    self->traffic.refused += status != TL_OK;
    if (status != TL_OK) {
        tl_note refusal = {TL_NOTE_REFUSED, (uint16_t)status, arrival->subject,
                           .body = tl_note_body_of(error.message)};
        (void)tl_mailbox_write(self->outbox, refusal);
    }
}

static void take_end(tl_reception *self, caller *gone, bool lost) {
    if (lost && self->lingers) {
        tl_server_suspend(self->server, gone->connection);
    } else {
        tl_server_disconnect(self->server, gone->connection);
    }
    caller ended = *gone;
    seat(self, (uint32_t)(gone - self->callers.items), self->callers.items[--self->callers.count]);
    tl_table_remove(&self->by_line, ended.line);
    tl_table_remove(&self->by_connection, ended.connection);
}

static caller *find(const tl_reception *self, tl_line_id line) {
    uint32_t index = tl_table_get(&self->by_line, line);
    return index != TL_ABSENT ? &self->callers.items[index] : NULL;
}

// Until it has been answered, a client only repeats its greeting. The server drops the sender of a
// bad packet by itself, with the next tick.
static void take_packet(tl_reception *self, caller *from, tl_bytes packet) {
    if (!from->greeted) {
        from->greeted = true;
        from->queueing = tl_turnstile_holds(&self->turnstile, from->line, packet);
    }
    if (!from->queueing) {
        (void)tl_server_receive(self->server, from->connection, packet, NULL);
    }
}

static bool let_through(void *context, tl_line_id line, tl_bytes greeting) {
    caller *from = find(context, line);
    if (from != NULL) {
        from->queueing = false;
        take_packet(context, from, greeting);
    }
    return from != NULL;
}

// A round trip runs from the end of the tick that built a packet to when the porter had its ack.
static void gauge_packet(tl_reception *self, caller *from, const tl_note *note, uint64_t now) {
    tl_gauge *gauge = &from->gauge;
    self->traffic.packets_received++;
    self->traffic.bytes_received += note->body.size;
    gauge->received += (uint32_t)note->body.size;
    tl_fates fates;
    if (!tl_gauge_wants_sample(gauge, now / TL_MILLISECOND) ||
        !tl_survey_acknowledged(self->server, from->connection, &fates)) {
        return;
    }
    const tl_tick_cost *built = tl_profile_tick(self->profile, fates.tick);
    if (built != NULL) {
        int16_t trip = (int16_t)(note->detail - (uint16_t)(built->ended / TL_MILLISECOND));
        self->traffic.packets_lost +=
            tl_gauge_sample(gauge, now / TL_MILLISECOND, (uint32_t)TL_MAX(trip, 0), fates);
    }
}

void tl_reception_take(tl_reception *reception, const tl_note *note, uint64_t now) {
    caller *from = find(reception, note->subject);
    if (note->type == TL_NOTE_ARRIVED) {
        take_arrival(reception, note);
    } else if (from != NULL && note->type == TL_NOTE_ENDED) {
        take_end(reception, from, note->detail != 0);
    } else if (from != NULL) {
        take_packet(reception, from, note->body);
        gauge_packet(reception, from, note, now);
    }
}

void tl_reception_send(tl_reception *reception, const tl_output *output) {
    uint32_t index = tl_table_get(&reception->by_connection, output->connection);
    if (index == TL_ABSENT) {
        return;
    }
    caller *to = &reception->callers.items[index];
    tl_note note = {TL_NOTE_PACKET, .body = output->packet};
    if (output->dropped != NULL) {
        note = (tl_note){TL_NOTE_DROPPED, output->superseded,
                         .body = tl_note_body_of(output->dropped)};
        reception->traffic.dropped += !output->superseded;
    } else {
        reception->traffic.packets_sent++;
        reception->traffic.bytes_sent += output->packet.size;
        to->gauge.sent += (uint32_t)output->packet.size;
    }
    tell(reception, to, note);
}

// Of the drops that there was no memory to tell of.
static void tell_of_abandoned(tl_reception *reception) {
    size_t count = reception->owing ? reception->callers.count : 0;
    reception->owing = false;
    for (size_t i = 0; i < count; i++) {
        caller *one = &reception->callers.items[i];
        if (one->abandoned) {
            one->abandoned = false;
            tl_server_disconnect(reception->server, one->connection);
            tell(reception, one,
                 (tl_note){TL_NOTE_DROPPED, .body = tl_note_body_of("out of memory")});
        }
    }
}

void tl_reception_end_tick(tl_reception *reception, double load) {
    tell_of_abandoned(reception);
    tl_turnstile_turn(&reception->turnstile, load, let_through, reception);
}

void tl_reception_end_second(tl_reception *reception) {
    for (size_t i = 0; i < reception->callers.count; i++) {
        tl_gauge_end_second(&reception->callers.items[i].gauge);
    }
}

const tl_gauge *tl_reception_gauge(const tl_reception *reception, tl_connection connection) {
    uint32_t index = tl_table_get(&reception->by_connection, connection);
    return index != TL_ABSENT ? &reception->callers.items[index].gauge : NULL;
}

size_t tl_reception_count_players(const tl_reception *reception) {
    size_t players = 0;
    for (size_t i = 0; i < reception->callers.count; i++) {
        players += tl_server_player(reception->server, reception->callers.items[i].connection) != 0;
    }
    return players;
}
