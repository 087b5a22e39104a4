// The one way in which an item passes from one structure to another, whatever their kinds.
#include "items/factory.h"

#include <string.h>

// Who is asked, where, and through which port if by a structure.
typedef struct meeting {
    tl_unit *other; // or NULL
    tl_contact contact;
    tl_portal *port;
} meeting;

// ---- Ports

static void link_port(tl_unit *unit, int number) {
    tl_portal *port = &unit->ports[number];
    tl_offset point = tl_structure_point(&unit->self, unit->self.type->ports[number]);
    tl_unit *other =
        tl_map_near(unit, tl_divide_down(point.x, TL_TILE), tl_divide_down(point.y, TL_TILE));
    port->other = other != unit ? other : NULL;
    if (other != NULL) {
        tl_offset at = tl_structure_relate(&other->self, point);
        port->at_x = (int16_t)at.x;
        port->at_y = (int16_t)at.y;
    }
}

void tl_unit_link_ports(tl_unit *unit) {
    for (int i = 0; i < unit->self.type->port_count; i++) {
        link_port(unit, i);
    }
}

static inline meeting meet_at_port(tl_structure *self, int number) {
    if (number < 0 || number >= self->type->port_count) {
        return (meeting){0};
    }
    if (self->factory->plain || self->factory->unlinked) {
        link_port(tl_unit_of(self), number);
    }
    tl_portal *port = &tl_unit_of(self)->ports[number];
    return (meeting){port->other, {{port->at_x, port->at_y}, self->type->handler->agent}, port};
}

static meeting meet_at_point(tl_factory *factory, tl_plane plane, tl_offset at, tl_agent by) {
    tl_structure *other =
        tl_factory_at(factory, plane, tl_divide_down(at.x, TL_TILE), tl_divide_down(at.y, TL_TILE));
    return other != NULL ? (meeting){tl_unit_of(other), {tl_structure_relate(other, at), by}, NULL}
                         : (meeting){0};
}

// ---- The exchange

// A track has its lines' bells instead of its own, and rings them itself.
static void await(meeting with, tl_bell *bell) {
    if (with.other->self.type->handler->track == NULL) {
        tl_bell_await(with.other->self.factory, bell, with.port);
    }
}

static void tell(meeting with, int tidings) {
    tl_structure *other = &with.other->self;
    bool busy = other->activity == TL_WORKING && other->factory->now < other->due;
    if (other->type->handler->track == NULL) {
        tl_structure_announce(other, tidings | TL_LOOKS_NEW | (busy ? 0 : TL_HAS_WORK));
    }
}

// `self` owns the stack, or is NULL.
static bool try_placing(meeting with, tl_structure *self, tl_stack *from) {
    tl_structure *other = &with.other->self;
    const tl_handler *handler = other->type->handler;
    if (handler->accepts == NULL || from->count == 0) {
        return false;
    }
    if (!handler->accepts(other, with.contact, from->item)) {
        await(with, &with.other->room);
        return false;
    }
    if (!tl_structure_touch(other) || (self != NULL && !tl_structure_touch(self))) {
        return false;
    }
    tl_item item = tl_stack_pop(from);
    if (!(handler->accept != NULL ? handler->accept(other, with.contact, item)
                                  : tl_structure_store(other, item))) {
        tl_stack_push(from, item);
        tl_factory_expect(other->factory, other->factory->now + 1);
        return false;
    }
    tell(with, handler->uses_up ? 0 : TL_HAS_MORE);
    return true;
}

static bool try_taking(meeting with, tl_structure *self, const tl_item_set *wanted,
                       tl_stack *into) {
    tl_structure *other = &with.other->self;
    const tl_handler *handler = other->type->handler;
    if (handler->offer == NULL) {
        return false;
    }
    tl_item item = handler->offer(other, with.contact, wanted);
    if (item == 0) {
        await(with, &with.other->more);
        return false;
    }
    if (!tl_structure_touch(other) || (self != NULL && !tl_structure_touch(self)) ||
        !tl_stack_push(into, item)) {
        return false;
    }
    if (!(handler->give != NULL ? handler->give(other, with.contact, item)
                                : tl_structure_release(other, item))) {
        tl_stack_pop(into);
        tl_factory_expect(other->factory, other->factory->now + 1);
        return false;
    }
    tell(with, TL_HAS_ROOM);
    return true;
}

// One meeting cannot begin within another, which could take the item that is changing hands.
static bool begin(meeting with) {
    tl_factory *factory = with.other != NULL ? with.other->self.factory : NULL;
    if (factory == NULL || factory->meeting) {
        return false;
    }
    factory->meeting = true;
    factory->asking = with.port;
    return true;
}

static bool end(meeting with, bool changed) {
    with.other->self.factory->meeting = false;
    return changed;
}

static bool place(meeting with, tl_structure *self, tl_stack *from) {
    return begin(with) && end(with, try_placing(with, self, from));
}

static bool take(meeting with, tl_structure *self, const tl_item_set *wanted, tl_stack *into) {
    return begin(with) && end(with, try_taking(with, self, wanted, into));
}

// ---- By a structure

bool tl_structure_place(tl_structure *self, int port, tl_stack *from) {
    bool placed = place(meet_at_port(self, port), self, from);
    if (placed && self->type->handler->track == NULL) {
        tl_structure_announce(self, TL_HAS_ROOM | TL_LOOKS_NEW);
    }
    return placed;
}

bool tl_structure_take(tl_structure *self, int port, const tl_item_set *wanted, tl_stack *into) {
    bool taken = take(meet_at_port(self, port), self, wanted, into);
    if (taken) {
        tl_structure_announce(self, TL_HAS_MORE | TL_LOOKS_NEW);
    }
    return taken;
}

tl_item_set tl_every_item(void) {
    tl_item_set all;
    memset(&all, 0xFF, sizeof all);
    all.words[0] &= ~UINT64_C(1);
    return all;
}

tl_item_set tl_structure_ask(tl_structure *self, int port) {
    meeting with = meet_at_port(self, port);
    tl_item_set wanted = {0};
    const tl_handler *handler = with.other != NULL ? with.other->self.type->handler : NULL;
    if (handler == NULL || handler->accepts == NULL) {
        return wanted;
    }
    if (handler->wants == NULL) {
        return tl_every_item();
    }
    if (begin(with)) {
        handler->wants(&with.other->self, with.contact, &wanted);
        await(with, &with.other->room);
        end(with, false);
    }
    return wanted;
}

// ---- From outside

static bool is_item(const tl_factory *factory, tl_item item) {
    return factory->world != NULL && item != 0 && item <= factory->catalogue.item_count;
}

bool tl_factory_place(tl_factory *factory, tl_plane plane, tl_offset at, tl_agent by,
                      tl_item item) {
    return is_item(factory, item) &&
           place(meet_at_point(factory, plane, at, by), NULL, &(tl_stack){item, 1});
}

tl_item tl_factory_take(tl_factory *factory, tl_plane plane, tl_offset at, tl_agent by,
                        const tl_item_set *wanted) {
    tl_stack hand = {0};
    take(meet_at_point(factory, plane, at, by), NULL, wanted, &hand);
    return hand.item;
}

uint32_t tl_structure_insert(tl_structure *structure, tl_item item, uint32_t count) {
    meeting with = {tl_unit_of(structure), .contact.by = TL_BY_HAND};
    uint32_t inserted = 0;
    while (inserted < count && is_item(structure->factory, item) &&
           place(with, NULL, &(tl_stack){item, 1})) {
        inserted++;
    }
    return inserted;
}

uint32_t tl_structure_extract(tl_structure *structure, tl_item item, uint32_t count) {
    if (!is_item(structure->factory, item)) {
        return 0;
    }
    meeting with = {tl_unit_of(structure), .contact.by = TL_BY_HAND};
    tl_item_set wanted = {0};
    tl_item_set_add(&wanted, item);
    uint32_t extracted = 0;
    while (extracted < count && take(with, NULL, &wanted, &(tl_stack){0})) {
        extracted++;
    }
    return extracted;
}
