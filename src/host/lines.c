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

static bool has_vacancy(tl_lines *self) {
    size_t count = self->slots.count;
    if (self->vacant.count > 0) {
        return true;
    }
    if (!TL_RESERVE(NULL, &self->vacant, count + 1) || !TL_EXTEND(NULL, &self->slots, count + 1)) {
        return false;
    }
    self->vacant.items[self->vacant.count++] = (uint32_t)count;
    return true;
}

static tl_host_line *add(tl_lines *self, tl_host_line added, tl_note first, tl_error *error) {
    if (!has_vacancy(self)) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    uint32_t slot = self->vacant.items[self->vacant.count - 1];
    self->serial = self->serial < UINT32_MAX ? self->serial + 1 : 1;
    added.id = (uint64_t)self->serial << 32 | slot;
    first.subject = added.id;
    if (!tl_mailbox_write(self->inbox, first)) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->spent += TL_NOTE_COST + first.head.size + first.body.size;
    self->urgent = true;
    self->vacant.count--;
    self->slots.items[slot] = added;
    return &self->slots.items[slot];
}

tl_host_line *tl_lines_arrive(tl_lines *lines, tl_host_line line, const tl_identity *identity,
                              tl_error *error) {
    if (lines->arrivals == TL_MAX_ARRIVALS) {
        tl_error_set(error, TL_FULL, "%d players have arrived since the last tick",
                     TL_MAX_ARRIVALS);
        return NULL;
    }
    lines->arrivals++;
    line.state = TL_LINE_OPEN;
    tl_note note = {TL_NOTE_ARRIVED, line.reliable,
                    .body = {(const uint8_t *)identity, sizeof *identity}};
    return add(lines, line, note, error);
}

tl_host_line *tl_lines_order(tl_lines *lines, tl_socket *socket, const tl_order *order,
                             tl_error *error) {
    if (lines->spent > TL_INBOX_ROOM) {
        tl_error_set(error, TL_FULL, "too much waits for the next tick");
        return NULL;
    }
    tl_host_line line = {.socket = socket, .state = TL_LINE_ORDERING};
    return add(lines, line, tl_order_note(order), error);
}

bool tl_lines_charge(tl_lines *lines, tl_host_line *from, size_t size) {
    if (from->round != lines->round) {
        from->round = lines->round;
        from->spent = 0;
    }
    size_t open = lines->slots.count - lines->vacant.count;
    bool greedy = lines->spent > TL_INBOX_ROOM && from->spent > TL_INBOX_ROOM / open;
    if (greedy && from->socket == NULL) {
        return false;
    }
    from->spent += TL_NOTE_COST + size;
    lines->spent += TL_NOTE_COST + size;
    if (greedy && !from->unread) {
        from->unread = true;
        lines->owing = true;
        tl_socket_set_reading(from->socket, false);
    }
    return true;
}

// The slot is not used again before the scene has been told.
static void tell_of_end(tl_lines *self, tl_host_line *ended) {
    if (ended->state == TL_LINE_ORDERING ||
        tl_mailbox_write(self->inbox,
                         (tl_note){TL_NOTE_ENDED, ended->lost, .subject = ended->id})) {
        ended->state = TL_LINE_VACANT;
        self->vacant.items[self->vacant.count++] = tl_line_slot(ended->id);
    } else {
        ended->state = TL_LINE_ENDED;
        self->owing = true;
    }
}

void tl_lines_end(tl_lines *lines, tl_host_line *ended, bool lost) {
    tl_netsim_destroy(ended->up);
    tl_netsim_destroy(ended->down);
    *ended = (tl_host_line){ended->id, .state = ended->state, .lost = lost};
    tell_of_end(lines, ended);
}

void tl_lines_begin_round(tl_lines *lines) {
    size_t count = lines->owing ? lines->slots.count : 0;
    lines->round++;
    lines->spent = 0;
    lines->arrivals = 0;
    lines->owing = false;
    for (size_t i = 0; i < count; i++) {
        tl_host_line *line = &lines->slots.items[i];
        if (line->state == TL_LINE_ENDED) {
            tell_of_end(lines, line);
        } else if (line->unread) {
            line->unread = false;
            tl_socket_set_reading(line->socket, true);
        }
    }
}
