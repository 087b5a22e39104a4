#include "host/lines.h"

#include "base/error.h"

enum {
    TRANSPORT_HEAD = 128 // bytes at the start of a socket or a peer, which are what sending reads
};

void tl_lines_free(tl_lines *lines) {
    tl_free(NULL, lines->slots.items);
    tl_free(NULL, lines->vacant.items);
}

void tl_lines_prefetch(const tl_lines *lines, const tl_note *notes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const tl_host_line *line = tl_lines_find(lines, notes[i].subject);
        if (line != NULL) {
            tl_prefetch(line->socket, TRANSPORT_HEAD);
            tl_prefetch(line->peer, TRANSPORT_HEAD);
        }
    }
}

// ---- Inboxes

bool tl_lines_write(tl_lines *lines, tl_mail *mail, tl_note note) {
    if (!mail->is_written) {
        mail->is_written = true;
        mail->next_written = lines->written;
        lines->written = mail;
    }
    return tl_mailbox_write(&mail->inbox, note);
}

// What is left for want of memory goes with the next note.
void tl_lines_post(tl_lines *lines) {
    for (tl_mail *mail; (mail = lines->written) != NULL;) {
        lines->written = mail->next_written;
        mail->is_written = false;
        if (tl_mailbox_post(&mail->inbox) && (mail->urgent || mail == lines->realm)) {
            mail->urgent = false;
            mail->ring(mail->context);
        }
    }
}

static tl_status write_urgently(tl_lines *self, tl_mail *mail, tl_note note, tl_error *error) {
    if (!tl_lines_write(self, mail, note)) {
        return TL_OUT_OF_MEMORY(error);
    }
    mail->spent += TL_NOTE_COST + note.head.size + note.body.size;
    mail->urgent = true;
    return TL_OK;
}

// The realm has no ticks to count by.
static tl_status write_to_realm(tl_lines *self, tl_note note, tl_error *error) {
    if (tl_mailbox_backlog(&self->realm->inbox) > TL_INBOX_ROOM) {
        return TL_FAIL(error, TL_FULL, "too much waits to be sent to its scene");
    }
    return tl_lines_write(self, self->realm, note) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static tl_status bind_player(tl_lines *self, tl_host_line *line, tl_mail *mail,
                             const tl_identity *identity, tl_error *error) {
    if (mail->arrivals == TL_MAX_ARRIVALS) {
        return TL_FAIL(error, TL_FULL, "%d players have arrived since the last tick",
                       TL_MAX_ARRIVALS);
    }
    tl_note note = {TL_NOTE_ARRIVED, line->reliable, line->id, .body = TL_BYTES_OF(*identity)};
    TL_TRY(write_urgently(self, mail, note, error));
    mail->arrivals++;
    mail->lines++;
    line->mail = mail;
    line->state = TL_LINE_OPEN;
    return TL_OK;
}

static tl_status bind_order(tl_lines *self, tl_host_line *line, tl_mail *mail, tl_note order,
                            tl_error *error) {
    if (mail->spent > TL_INBOX_ROOM) {
        return TL_FAIL(error, TL_FULL, "too much waits for the next tick");
    }
    order.subject = line->id;
    TL_TRY(write_urgently(self, mail, order, error));
    mail->lines++;
    line->mail = mail;
    return TL_OK;
}

tl_status tl_lines_ask(tl_lines *lines, tl_host_line *line, tl_bytes greeting, tl_error *error) {
    line->state = TL_LINE_WAITING;
    return write_to_realm(lines, (tl_note){TL_NOTE_GREETED, 0, line->id, .body = greeting}, error);
}

tl_status tl_lines_bind(tl_lines *lines, tl_host_line *line, tl_mail *mail, tl_bytes first,
                        tl_error *error) {
    if (line->state == TL_LINE_ORDERING) {
        return bind_order(lines, line, mail, (tl_note){TL_NOTE_ORDER, .body = first}, error);
    }
    TL_TRY(bind_player(lines, line, mail, line->identity, error));
    tl_free(NULL, line->identity);
    line->identity = NULL;
    return write_urgently(lines, mail, (tl_note){TL_NOTE_PACKET, 0, line->id, .body = first},
                          error);
}

bool tl_lines_charge(tl_host_line *from, size_t size) {
    tl_mail *mail = from->mail;
    if (mail == NULL) {
        return from->state == TL_LINE_SILENT && from->spent++ == 0; // only its greeting
    }
    if (from->round != mail->round) {
        from->round = mail->round;
        from->spent = 0;
    }
    bool greedy = mail->spent > TL_INBOX_ROOM && from->spent > TL_INBOX_ROOM / mail->lines;
    if (greedy && from->socket == NULL) {
        return false;
    }
    from->spent += TL_NOTE_COST + size;
    mail->spent += TL_NOTE_COST + size;
    if (greedy && !from->unread) {
        from->unread = true;
        mail->owing = true;
        tl_socket_set_reading(from->socket, false);
    }
    return true;
}

// ---- Beginning and ending

// Gives the slot that is next to be taken, with a new number in it. It is still listed as vacant.
static tl_host_line *draft(tl_lines *self, tl_host_line line, tl_error *error) {
    size_t count = self->slots.count;
    if (self->vacant.count == 0) {
        if (!TL_RESERVE(NULL, &self->vacant, count + 1) ||
            !TL_EXTEND(NULL, &self->slots, count + 1)) {
            (void)TL_OUT_OF_MEMORY(error);
            return NULL;
        }
        self->vacant.items[self->vacant.count++] = (uint32_t)count;
    }
    uint32_t slot = self->vacant.items[self->vacant.count - 1];
    self->serial = self->serial < UINT32_MAX ? self->serial + 1 : 1;
    line.id = (uint64_t)self->serial << 32 | slot;
    self->slots.items[slot] = line;
    return &self->slots.items[slot];
}

static tl_host_line *keep_draft(tl_lines *self, tl_host_line *line, tl_status status) {
    if (status != TL_OK) {
        *line = (tl_host_line){0};
        return NULL;
    }
    self->vacant.count--;
    self->players += line->state != TL_LINE_ORDERING;
    return line;
}

tl_host_line *tl_lines_arrive(tl_lines *lines, tl_host_line line, const tl_identity *identity,
                              tl_error *error) {
    line.state = TL_LINE_SILENT;
    tl_host_line *added = draft(lines, line, error);
    if (added == NULL) {
        return NULL;
    }
    if (lines->home != NULL) {
        return keep_draft(lines, added, bind_player(lines, added, lines->home, identity, error));
    }
    added->identity = tl_allocate(NULL, 1, sizeof *identity);
    if (added->identity == NULL) {
        return keep_draft(lines, added, TL_OUT_OF_MEMORY(error));
    }
    *added->identity = *identity;
    return keep_draft(lines, added, TL_OK);
}

tl_host_line *tl_lines_order(tl_lines *lines, tl_socket *socket, const tl_order *order,
                             tl_error *error) {
    tl_host_line *added =
        draft(lines, (tl_host_line){.socket = socket, .state = TL_LINE_ORDERING}, error);
    if (added == NULL) {
        return NULL;
    }
    tl_note note = tl_order_note(order);
    note.subject = added->id;
    return keep_draft(lines, added, write_to_realm(lines, note, error));
}

static void vacate(tl_lines *self, tl_host_line *line) {
    line->state = TL_LINE_VACANT;
    self->vacant.items[self->vacant.count++] = tl_line_slot(line->id);
}

void tl_lines_unbind(tl_lines *lines, tl_host_line *line) {
    line->mail->lines--;
    line->mail = NULL;
    if (line->state == TL_LINE_ENDED) {
        vacate(lines, line);
    } else if (line->state != TL_LINE_ORDERING) {
        line->state = TL_LINE_REFUSED;
    }
}

// The slot is not used again before the scene has been told.
static void tell_of_end(tl_lines *self, tl_host_line *ended) {
    tl_note note = {TL_NOTE_ENDED, ended->lost, .subject = ended->id};
    if (tl_lines_write(self, ended->mail, note)) {
        tl_lines_unbind(self, ended);
    } else {
        ended->mail->owing = true;
    }
}

void tl_lines_end(tl_lines *lines, tl_host_line *ended, bool lost) {
    bool is_player = ended->state != TL_LINE_ORDERING;
    tl_netsim_destroy(ended->up);
    tl_netsim_destroy(ended->down);
    tl_free(NULL, ended->identity);
    lines->players -= is_player;
    *ended = (tl_host_line){ended->id, ended->mail, .state = TL_LINE_ENDED, .lost = lost};
    if (ended->mail == NULL) {
        vacate(lines, ended);
    } else if (is_player) {
        tell_of_end(lines, ended);
    } else {
        tl_lines_unbind(lines, ended);
    }
}

void tl_lines_begin_round(tl_lines *lines, tl_mail *mail) {
    size_t count = mail->owing ? lines->slots.count : 0;
    mail->round++;
    mail->spent = 0;
    mail->arrivals = 0;
    mail->owing = false;
    for (size_t i = 0; i < count; i++) {
        tl_host_line *line = &lines->slots.items[i];
        if (line->mail == mail && line->state == TL_LINE_ENDED) {
            tell_of_end(lines, line);
        } else if (line->mail == mail && line->unread) {
            line->unread = false;
            tl_socket_set_reading(line->socket, true);
        }
    }
}
