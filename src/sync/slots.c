// Slots for the entities that enter a view, and the letting go of those that leave it. A slot's tag
// is its entity's record.
#include "sync/server.h"

#include "base/error.h"
#include "base/sort.h"

// A page's cast is the sum of these over its held slots. Pages with one cast are taken to hold the
// same entities in the same places; the odds against an accident are 2^64 to 1.
static uint64_t part_in_cast(uint32_t slot, uint32_t record) {
    return tl_hash_word(slot % TL_PAGE_SLOTS, (uint64_t)record << 32);
}

uint32_t tl_viewer_slot_of(const tl_server *server, const tl_viewer *viewer, tl_entity entity) {
    const tl_record *record = tl_world_record(server->world, entity);
    return record != NULL ? tl_gaze_slot_of_seat(&viewer->gaze, record->seat) : TL_NO_SLOT;
}

// ---- Leavers: those whose slots are gone and not yet free, by id

const tl_leaver *tl_viewer_leaver(const tl_viewer *viewer, tl_entity entity) {
    size_t low = 0;
    for (size_t high = viewer->leavers.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (viewer->leavers.items[middle].id < entity) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool found = low < viewer->leavers.count && viewer->leavers.items[low].id == entity;
    return found ? &viewer->leavers.items[low] : NULL;
}

static bool is_gone(const tl_viewer *viewer, uint32_t slot) {
    return slot != TL_NO_SLOT && (tl_page_of(&viewer->knowledge, slot)->gone & tl_slot_bit(slot));
}

static void prune_leavers(tl_viewer *viewer) {
    size_t kept = 0;
    for (size_t i = 0; i < viewer->leavers.count; i++) {
        viewer->leavers.items[kept] = viewer->leavers.items[i];
        kept += is_gone(viewer, viewer->leavers.items[i].slot);
    }
    viewer->leavers.count = kept;
}

// Merges in this tick's departures, which are in order too. False when memory runs out.
static bool add_leavers(const tl_turn *turn) {
    tl_viewer *viewer = turn->viewer;
    const tl_departure *departures = turn->departures.items;
    uint32_t stamp = tl_viewer_stamp(viewer, turn->clerk->server->history.tick);
    size_t old = viewer->leavers.count;
    size_t added = turn->departures.count;
    if (!TL_RESERVE(turn->clerk->server->allocator, &viewer->leavers, old + added)) {
        return false;
    }
    tl_leaver *leavers = viewer->leavers.items;
    for (size_t at = viewer->leavers.count += added; added > 0;) {
        if (old > 0 && leavers[old - 1].id > departures[added - 1].id) {
            leavers[--at] = leavers[--old];
        } else {
            added--;
            leavers[--at] = (tl_leaver){departures[added].id, departures[added].slot, stamp};
        }
    }
    return true;
}

// ---- Entering and leaving

static void set_owned(const tl_server *server, tl_viewer *viewer, uint32_t slot) {
    tl_page *page = tl_page_of(&viewer->knowledge, slot);
    const tl_shown *shown = &server->history.shown.items[*tl_tag_of(&viewer->knowledge, slot)];
    const tl_part *parts = tl_world_plan(server->world, shown->kind)->parts;
    uint64_t bit = tl_slot_bit(slot);
    page->owned = tl_owner_is(server->history.extras.items[shown->extras].owner, viewer->player)
                      ? page->owned | bit
                      : page->owned & ~bit;
    if (parts[TL_PART_PUBLIC_REFERENCES].refers || parts[TL_PART_PRIVATE_REFERENCES].refers) {
        page->refers |= bit;
        page->recheck |= bit;
        viewer->rewired = true;
    }
}

static tl_status enter(const tl_server *server, tl_viewer *viewer, const tl_arrival *arrival,
                       uint32_t *slot, tl_error *error) {
    tl_viewer_stop_coasting(viewer);
    const tl_leaver *leaver = tl_viewer_leaver(viewer, arrival->id);
    if (leaver != NULL) {
        *slot = leaver->slot;
        tl_knowledge_readmit(&viewer->knowledge, *slot);
    } else {
        uint32_t stamp = tl_viewer_stamp(viewer, server->history.tick);
        TL_TRY(tl_knowledge_admit(&viewer->knowledge, stamp, slot, error));
    }
    tl_page *page = tl_page_of(&viewer->knowledge, *slot);
    *tl_tag_of(&viewer->knowledge, *slot) = arrival->record;
    page->cast += part_in_cast(*slot, arrival->record);
    page->moving |=
        tl_history_is_moving(&server->history, arrival->record) ? tl_slot_bit(*slot) : 0;
    set_owned(server, viewer, *slot);
    return TL_OK;
}

// Leaves in the list only those whose slots are gone, rather than free at once.
static void leave(tl_turn *turn) {
    tl_viewer *viewer = turn->viewer;
    size_t kept = 0;
    for (size_t i = 0; i < turn->departures.count; i++) {
        tl_departure departure = turn->departures.items[i];
        if (departure.slot != TL_NO_SLOT) {
            tl_viewer_stop_coasting(viewer);
            tl_page *page = tl_page_of(&viewer->knowledge, departure.slot);
            page->cast -=
                part_in_cast(departure.slot, *tl_tag_of(&viewer->knowledge, departure.slot));
            tl_knowledge_drop(&viewer->knowledge, departure.slot);
            tl_references_notice(turn->clerk->server, viewer, departure.id);
        }
        turn->departures.items[kept] = departure;
        kept += is_gone(viewer, departure.slot);
    }
    turn->departures.count = kept;
}

// By id, because seats depend on entities that the viewer cannot see, and slots must not.
static void sort_by_id(tl_turn *turn) {
    const tl_viewer *viewer = turn->viewer;
    const tl_history *history = &turn->clerk->server->history;
    for (size_t i = 0; i < turn->departures.count; i++) {
        tl_departure *departure = &turn->departures.items[i];
        if (departure->id == 0) {
            departure->id =
                tl_history_former(history, *tl_tag_of(&viewer->knowledge, departure->slot));
        }
    }
    for (size_t i = 0; i < turn->arrivals.count; i++) {
        turn->arrivals.items[i].id = history->shown.items[turn->arrivals.items[i].record].id;
    }
    tl_sort_keyed(turn->departures.items, turn->departures.count, sizeof(tl_departure));
    tl_sort_keyed(turn->arrivals.items, turn->arrivals.count, sizeof(tl_arrival));
}

// One that has also departed has only changed seats, and keeps its slot. Afterwards `inner` is left
// set on just those that have entered.
static tl_status arrive(tl_turn *turn, tl_error *error) {
    tl_viewer *viewer = turn->viewer;
    const tl_server *server = turn->clerk->server;
    size_t next = 0;
    for (size_t i = 0; i < turn->arrivals.count; i++) {
        tl_arrival *arrival = &turn->arrivals.items[i];
        while (next < turn->departures.count && turn->departures.items[next].id < arrival->id) {
            next++;
        }
        tl_watch *watch = &viewer->gaze.watches.items[arrival->watch];
        uint32_t slot = TL_NO_SLOT;
        if (next < turn->departures.count && turn->departures.items[next].id == arrival->id) {
            slot = turn->departures.items[next].slot;
            turn->departures.items[next].slot = TL_NO_SLOT;
            arrival->inner = false;
            tl_viewer_take_news(viewer, slot, &server->history.chunk_news.items[watch->chunk],
                                arrival->bit);
        } else if (arrival->inner) {
            TL_TRY(enter(server, viewer, arrival, &slot, error));
        }
        if (slot != TL_NO_SLOT &&
            !tl_gaze_see(&viewer->gaze, server->allocator, watch, arrival->bit, slot)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

// ---- Notices

// Links them into lists, each with one more than the index of the next.
void tl_slots_sort_notices(tl_server *server) {
    server->common_notices = 0;
    for (size_t i = 0; i < server->history.notices.count; i++) {
        tl_notice *notice = &server->history.notices.items[i];
        tl_viewer *viewer = tl_server_viewer_of(server, notice->player);
        if (viewer != NULL || notice->player == TL_EVERYONE) {
            uint32_t *list = viewer != NULL ? &viewer->notices : &server->common_notices;
            notice->next = *list;
            *list = (uint32_t)i + 1;
        }
    }
}

static void take_notices(const tl_server *server, tl_viewer *viewer, uint32_t list) {
    for (const tl_notice *notice = NULL; list != 0; list = notice->next) {
        notice = &server->history.notices.items[list - 1];
        uint32_t seat = server->world->records.items[notice->record].seat;
        uint32_t slot = tl_gaze_slot_of_seat(&viewer->gaze, seat);
        if (slot == TL_NO_SLOT) {
            continue;
        }
        tl_viewer_stop_coasting(viewer);
        tl_knowledge_touch(&viewer->knowledge, slot);
        if (notice->ownership) {
            tl_knowledge_renew(tl_page_of(&viewer->knowledge, slot), tl_slot_bit(slot));
            set_owned(server, viewer, slot);
        }
    }
}

tl_status tl_slots_settle(tl_turn *turn, tl_error *error) {
    tl_viewer *viewer = turn->viewer;
    const tl_server *server = turn->clerk->server;
    prune_leavers(viewer);
    sort_by_id(turn);
    TL_TRY(arrive(turn, error));
    leave(turn);
    if (!add_leavers(turn)) {
        return TL_OUT_OF_MEMORY(error);
    }
    for (size_t i = 0; i < turn->arrivals.count; i++) {
        if (turn->arrivals.items[i].inner) {
            tl_references_notice(server, viewer, turn->arrivals.items[i].id);
        }
    }
    take_notices(server, viewer, viewer->notices);
    take_notices(server, viewer, server->common_notices);
    viewer->notices = 0;
    tl_gaze_shed_strays(&viewer->gaze);
    return TL_OK;
}
