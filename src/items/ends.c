// First every piece is marked with what is done to it, and then each run is walked from its head.
#include "items/ends.h"

#include "items/line.h"

#include <stdlib.h>

enum {
    PARTS = 4,    // marks for each structure: as many as a splitter has pieces
    WAYS_OUT = 2, // the first such piece of a splitter
    ARM_PICKUP = 0,
    ARM_DROP = 1,
};

enum {
    LOADED = 1,   // by a belt from the side, or by a drill
    FILLED = 2,   // by an arm
    EMPTIED = 4,  // by an arm
    LEADS_ON = 8, // it is the last of its run, and something takes its items
};

static bool is_splitter(const tl_unit *unit) {
    return tl_unit_has_role(unit, TL_TRACK_SPLITTER);
}

static uint8_t *marks_of(const tl_ends *ends, const tl_unit *unit, int part) {
    return &ends->marks[(size_t)unit->slot * PARTS + (size_t)part];
}

// ---- Marking

// Items are put on a splitter's ways in, and taken from its ways out.
static void mark_at(tl_ends *ends, const tl_portal *port, uint8_t mark) {
    if (port->other != NULL) {
        int half = (port->at_x >= 0) + (mark == EMPTIED ? WAYS_OUT : 0);
        *marks_of(ends, port->other, is_splitter(port->other) ? half : 0) |= mark;
    }
}

// Since belts are empty, only the way that it stands can make one refuse.
static bool takes_from_belt(const tl_portal *port) {
    const tl_handler *handler = port->other != NULL ? port->other->self.type->handler : NULL;
    tl_contact contact = {{port->at_x, port->at_y}, TL_BY_BELT};
    return handler != NULL && handler->accepts != NULL &&
           handler->accepts(&port->other->self, contact, 1);
}

static void mark_beyond(tl_ends *ends, const tl_unit *unit, int part) {
    if (is_splitter(unit) && part < WAYS_OUT) {
        *marks_of(ends, unit, part) |= LEADS_ON;
        *marks_of(ends, unit, part + WAYS_OUT) |= LOADED;
        return;
    }
    bool goes_under = tl_unit_has_role(unit, TL_TRACK_TUNNEL) && !unit->self.setup.exit;
    if (goes_under || tl_piece_after(&unit->pieces[part]) != NULL) {
        return;
    }
    for (int side = 0; side < TL_LANES; side++) {
        const tl_portal *port = &unit->ports[part % WAYS_OUT * TL_LANES + side];
        if (takes_from_belt(port)) {
            *marks_of(ends, unit, part) |= LEADS_ON;
            mark_at(ends, port, LOADED);
        }
    }
}

static void mark_around(tl_ends *ends, const tl_unit *unit) {
    const tl_structure_type *type = unit->self.type;
    if (type->handler->track != NULL) {
        for (int part = 0; part < tl_piece_count(type); part++) {
            mark_beyond(ends, unit, part);
        }
    } else if (type->handler == tl_handler_named("arm")) {
        mark_at(ends, &unit->ports[ARM_PICKUP], EMPTIED);
        mark_at(ends, &unit->ports[ARM_DROP], FILLED);
    } else {
        for (int port = 0; port < type->port_count; port++) {
            mark_at(ends, &unit->ports[port], LOADED);
        }
    }
}

// ---- Walking

static bool add_end(tl_end_list *list, const tl_piece *piece) {
    const tl_structure *structure = &piece->unit->self;
    if (!tl_factory_reserve(structure->factory, &list->items, &list->capacity, list->count + 1,
                            sizeof *list->items)) {
        return false;
    }
    tl_offset centre = tl_piece_centre(piece);
    list->items[list->count++] = (tl_end){structure, tl_divide_down(centre.x, TL_TILE),
                                          tl_divide_down(centre.y, TL_TILE), piece};
    return true;
}

static bool walk_run(tl_ends *ends, const tl_piece *head) {
    const tl_piece *last = head;
    int marks = *marks_of(ends, head->unit, tl_piece_part(head));
    for (const tl_piece *next; (next = tl_piece_after(last)) != NULL; last = next) {
        marks |= *marks_of(ends, next->unit, tl_piece_part(next));
    }
    return ((marks & (LOADED | FILLED)) != 0 || add_end(&ends->inputs, head)) &&
           ((marks & (LEADS_ON | EMPTIED)) != 0 || add_end(&ends->outputs, last));
}

// No two in a list have the same tile.
static int compare_ends(const void *first, const void *second) {
    const tl_end *a = first;
    const tl_end *b = second;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static void sort_ends(tl_end_list *list) {
    if (list->count > 0) {
        qsort(list->items, list->count, sizeof *list->items, compare_ends);
    }
}

tl_status tl_ends_find(tl_ends *ends, tl_factory *factory, tl_error *error) {
    *ends = (tl_ends){.factory = factory};
    if (factory->unlinked) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "the factory has been edited since its last tick");
    }
    ends->marks = tl_factory_allocate(factory, factory->slot_count * PARTS);
    if (ends->marks == NULL) {
        return TL_ITEMS_NO_MEMORY(error);
    }
    for (tl_structure *at = NULL; (at = tl_factory_next(factory, at)) != NULL;) {
        mark_around(ends, tl_unit_of(at));
    }
    for (tl_structure *at = NULL; (at = tl_factory_next(factory, at)) != NULL;) {
        for (int part = 0; part < tl_piece_count(at->type); part++) {
            const tl_piece *piece = &tl_unit_of(at)->pieces[part];
            if (tl_piece_before(piece) == NULL && !walk_run(ends, piece)) {
                return TL_ITEMS_NO_MEMORY(error);
            }
        }
    }
    sort_ends(&ends->inputs);
    sort_ends(&ends->outputs);
    return TL_OK;
}

void tl_ends_free(tl_ends *ends) {
    if (ends->factory != NULL) {
        tl_factory_free(ends->factory, ends->inputs.items);
        tl_factory_free(ends->factory, ends->outputs.items);
        tl_factory_free(ends->factory, ends->marks);
    }
    *ends = (tl_ends){0};
}

bool tl_ends_arm_fills(const tl_ends *ends, const tl_structure *structure) {
    return (*marks_of(ends, tl_unit_of(structure), 0) & FILLED) != 0;
}

bool tl_ends_arm_empties(const tl_ends *ends, const tl_structure *structure) {
    return (*marks_of(ends, tl_unit_of(structure), 0) & EMPTIED) != 0;
}

// ---- Traffic

bool tl_end_feed(tl_end input, int lane, tl_item item) {
    tl_line *line = input.piece->line;
    return tl_line_admits(line, lane, 0, NULL) && tl_line_put(line, lane, 0, item);
}

tl_item tl_end_drain(tl_end output, int lane) {
    tl_line *line = output.piece->line;
    tl_item item = tl_line_leaving(line, lane);
    if (item != 0) {
        tl_line_report(line, lane, true);
    }
    return item;
}
