// Interest: which entities each viewer sees. A viewer keeps a mask of seen seats for each chunk in
// sight, so entering, leaving and changing are found 64 entities at a time.
#include "sync/server.h"

#include "base/error.h"
#include "base/sort.h"
#include "world/showing.h"

static void set_owned(const tl_server *server, tl_viewer *viewer, uint32_t slot, uint32_t record) {
    tl_page *page = tl_page_of(viewer->knowledge, slot);
    const tl_shown *shown = &server->history.shown.items[record];
    const tl_part *parts = tl_world_plan(server->world, shown->kind)->parts;
    uint64_t bit = tl_slot_bit(slot);
    page->owned =
        tl_owner_is(shown->owner, viewer->player) ? page->owned | bit : page->owned & ~bit;
    if (parts[TL_PART_PUBLIC_REFERENCES].refers || parts[TL_PART_PRIVATE_REFERENCES].refers) {
        page->refers |= bit;
        page->recheck |= bit;
        viewer->rewired = true;
    }
}

static void apply_notice(const tl_server *server, tl_viewer *viewer, tl_notice notice) {
    if (viewer == NULL || viewer->stage != TL_STAGE_PLAYING) {
        return;
    }
    tl_entity entity = server->world->records.items[notice.record].id;
    uint32_t slot = tl_knowledge_find(viewer->knowledge, entity);
    if (slot == TL_NO_SLOT) {
        return;
    }
    tl_knowledge_touch(viewer->knowledge, slot);
    if (notice.ownership) {
        tl_knowledge_renew(tl_page_of(viewer->knowledge, slot), tl_slot_bit(slot));
        set_owned(server, viewer, slot, notice.record);
    }
}

void tl_interest_apply_notices(tl_server *server) {
    for (size_t i = 0; i < server->history.notices.count; i++) {
        tl_notice notice = server->history.notices.items[i];
        if (notice.player != TL_EVERYONE) {
            apply_notice(server, tl_server_viewer_of(server, notice.player), notice);
            continue;
        }
        for (size_t j = 0; j < server->viewers.count; j++) {
            apply_notice(server, server->viewers.items[j], notice);
        }
    }
}

// ---- One viewer's tick

static uint32_t *slots_of(const tl_viewer *viewer, const tl_watch *watch) {
    return viewer->seatings.items[watch - viewer->watches.items].slots;
}

static const tl_chunk_news *news_of(const tl_server *server, uint32_t chunk) {
    static const tl_chunk_news none = {0};
    const tl_chunk_news *news = &server->history.chunk_news.items[chunk];
    return news->tick == server->history.tick ? news : &none;
}

// Passes this tick's changes among some seats of a watch on to their slots.
static inline void pass_on_news(const tl_server *server, tl_viewer *viewer, const tl_watch *watch,
                                uint64_t seats) {
    const tl_chunk_news *news = news_of(server, watch->chunk);
    const uint32_t *slots = slots_of(viewer, watch);
    tl_page *pages = viewer->knowledge->pages.items;
    TL_EACH_BIT (bit, seats & news->changed) {
        pages[slots[bit] / TL_PAGE_SLOTS].due |= tl_slot_bit(slots[bit]);
    }
    TL_EACH_BIT (bit, seats & news->rewired) {
        pages[slots[bit] / TL_PAGE_SLOTS].recheck |= tl_slot_bit(slots[bit]);
        viewer->rewired = true;
    }
}

// An entity that is no longer seen in its seat may turn up in another, so it is only marked.
// There is room in the list for every slot.
static void depart(tl_server *server, tl_viewer *viewer, tl_watch *watch) {
    TL_EACH_BIT (bit, watch->seen & ~watch->staying) {
        uint32_t slot = slots_of(viewer, watch)[bit];
        tl_page *page = tl_page_of(viewer->knowledge, slot);
        page->marked |= tl_slot_bit(slot);
        server->departures.items[server->departures.count++] = slot;
        tl_prefetch_line(&page->slots->at[slot % TL_PAGE_SLOTS]);
    }
    watch->seen = watch->staying;
    watch->staying = 0;
}

// Fetches those lines of a seating that hold any of the seats. The first stands in for the others,
// which costs less than a branch that cannot be predicted.
static void fetch_slots(const uint32_t *slots, uint64_t seats) {
    for (int seat = 0; seat < TL_SEATS && seats != 0; seat += 16) {
        tl_prefetch_line(slots + ((uint16_t)(seats >> seat) != 0 ? seat : 0));
    }
}

static bool scan_chunk(tl_server *server, tl_viewer *viewer, uint32_t number,
                       const tl_circles *circles) {
    const tl_world *world = server->world;
    const tl_chunk *chunk = &world->grid.chunks.items[number];
    tl_within within = server->circle_test(chunk, circles);
    if (server->has_showings) {
        within.outer = tl_showings_by_distance(server, viewer, number, within.outer);
        within.inner &= within.outer;
    }
    uint64_t staying = 0;
    uint32_t watched = server->watch_of.items[number];
    if (watched > 0) {
        tl_watch *watch = &viewer->watches.items[watched - 1];
        staying = watch->seen & ~chunk->arrived & within.outer;
        watch->staying = staying;
        fetch_slots(slots_of(viewer, watch),
                    watch->seen & (~staying | news_of(server, number)->changed));
    }
    TL_EACH_BIT (bit, (within.inner | (within.outer & chunk->arrived)) & ~staying) {
        tl_arrival arrival = {.seat = number * TL_SEATS + (uint32_t)bit,
                              .inner = (within.inner >> bit & 1) != 0};
        tl_prefetch_line(&chunk->entity[bit]);
        if (!TL_PUSH(server->allocator, &server->arrivals, arrival)) {
            return false;
        }
    }
    return true;
}

static bool scan_surroundings(tl_server *server, tl_viewer *viewer) {
    double outer = (double)viewer->radius * server->world->schema->settings.view_margin;
    tl_circles circles = {viewer->eye.x, viewer->eye.y, viewer->radius,
                          TL_MIN((int64_t)outer, TL_MAX_RADIUS)};
    bool room = tl_grid_gather(&server->world->grid, viewer->eye.plane, tl_circles_box(&circles),
                               &server->chunks);
    const tl_knowledge *knowledge = viewer->knowledge;
    for (size_t i = 0; room && i < server->chunks.count; i++) {
        if (i + 2 < server->chunks.count) {
            tl_prefetch(&server->world->grid.chunks.items[server->chunks.items[i + 2]],
                        offsetof(tl_chunk, entity));
        }
        // The frame will need these, and the scan leaves memory idle enough to fetch them.
        if (i < knowledge->pages.count && knowledge->pages.items[i].roster != 0) {
            tl_prefetch(knowledge->pages.items[i].slots->tag, TL_PAGE_SLOTS * sizeof(uint32_t));
        }
        room = scan_chunk(server, viewer, server->chunks.items[i], &circles);
    }
    return room;
}

// Does for an entity that is seen at any distance what scan_chunk does for the rest.
static bool scan_beacon(tl_server *server, tl_viewer *viewer, tl_entity entity) {
    const tl_record *record = tl_world_record(server->world, entity);
    if (record->plane != viewer->eye.plane) {
        return true;
    }
    uint64_t bit = TL_BIT(record->seat % TL_SEATS);
    uint32_t watched = server->watch_of.items[record->seat / TL_SEATS];
    if (watched > 0 && (viewer->watches.items[watched - 1].seen & bit) != 0 &&
        !tl_grid_has_arrived(&server->world->grid, record->seat)) {
        viewer->watches.items[watched - 1].staying |= bit;
        return true;
    }
    tl_arrival arrival = {.seat = record->seat, .inner = true};
    return TL_PUSH(server->allocator, &server->arrivals, arrival);
}

static bool scan_beacons(tl_server *server, tl_viewer *viewer) {
    const tl_world *world = server->world;
    tl_player player = viewer->player;
    bool room = true;
    for (size_t i = 0; room && i < server->beacons.count; i++) {
        tl_entity entity = server->beacons.items[i];
        room = tl_entity_showing(world, entity, player) != TL_SHOW_UNSET ||
               scan_beacon(server, viewer, entity);
    }
    for (tl_entity entity = tl_showing_next_for(world, player, 0); room && entity != 0;
         entity = tl_showing_next_for(world, player, entity)) {
        room = tl_entity_showing(world, entity, player) != TL_SHOW_ALWAYS ||
               scan_beacon(server, viewer, entity);
    }
    return room;
}

// Lists departures and arrivals, and passes on the news of those who stay.
static bool scan(tl_server *server, tl_viewer *viewer) {
    const tl_world *world = server->world;
    for (uint32_t i = 0; i < viewer->watches.count; i++) {
        server->watch_of.items[viewer->watches.items[i].chunk] = i + 1;
    }
    bool room = !viewer->has_eye || scan_surroundings(server, viewer);
    if (room && viewer->has_eye && server->has_showings) {
        room = scan_beacons(server, viewer);
    }
    for (size_t i = 0; i < server->arrivals.count; i++) {
        tl_arrival *arrival = &server->arrivals.items[i];
        arrival->record =
            world->grid.chunks.items[arrival->seat / TL_SEATS].entity[arrival->seat % TL_SEATS];
        tl_prefetch_line(&world->records.items[arrival->record]);
        tl_prefetch(&server->history.shown.items[arrival->record], sizeof(tl_shown));
    }
    for (size_t i = 0; i < viewer->watches.count; i++) {
        tl_watch *watch = &viewer->watches.items[i];
        depart(server, viewer, watch);
        pass_on_news(server, viewer, watch, watch->seen);
    }
    return room;
}

// Gives the watch of the seat's chunk, or NULL when memory runs out.
static tl_watch *watch_seat(tl_server *server, tl_viewer *viewer, uint32_t seat, uint32_t slot) {
    uint32_t *watched = &server->watch_of.items[seat / TL_SEATS];
    if (*watched == 0) {
        if (!TL_EXTEND(server->allocator, &viewer->seatings, viewer->watches.count + 1) ||
            !TL_EXTEND(server->allocator, &viewer->watches, viewer->watches.count + 1)) {
            return NULL;
        }
        *watched = (uint32_t)viewer->watches.count;
    }
    tl_watch *watch = &viewer->watches.items[*watched - 1];
    watch->chunk = seat / TL_SEATS;
    watch->seen |= TL_BIT(seat % TL_SEATS);
    slots_of(viewer, watch)[seat % TL_SEATS] = slot;
    return watch;
}

static tl_status arrive(tl_server *server, tl_viewer *viewer, tl_arrival arrival, tl_error *error) {
    tl_knowledge *knowledge = viewer->knowledge;
    uint32_t slot = tl_knowledge_find(knowledge, arrival.id);
    if (slot == TL_NO_SLOT && !arrival.inner) {
        return TL_OK;
    }
    if (slot == TL_NO_SLOT) {
        uint32_t stamp = tl_viewer_stamp(viewer, server->history.tick);
        TL_TRY(tl_knowledge_admit(knowledge, arrival.id, stamp, &slot, error));
        tl_page_of(knowledge, slot)->slots->tag[slot % TL_PAGE_SLOTS] = arrival.record;
        set_owned(server, viewer, slot, arrival.record);
        tl_references_notice(server, viewer, arrival.id);
    }
    tl_page_of(knowledge, slot)->marked &= ~tl_slot_bit(slot);
    tl_watch *watch = watch_seat(server, viewer, arrival.seat, slot);
    if (watch == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    pass_on_news(server, viewer, watch, TL_BIT(arrival.seat % TL_SEATS));
    return TL_OK;
}

static tl_status settle_cast(tl_server *server, tl_viewer *viewer, tl_error *error) {
    for (size_t i = 0; i < server->arrivals.count; i++) {
        tl_arrival *arrival = &server->arrivals.items[i];
        arrival->id = server->world->records.items[arrival->record].id;
        tl_table_prefetch(&viewer->knowledge->slot_of, arrival->id);
    }
    // By id, because seats depend on entities that the viewer cannot see, and slots must not.
    tl_sort(server->arrivals.items, server->arrivals.count, sizeof(tl_arrival), tl_compare_keys);
    for (size_t i = 0; i < server->arrivals.count; i++) {
        TL_TRY(arrive(server, viewer, server->arrivals.items[i], error));
    }
    for (size_t i = 0; i < server->departures.count; i++) {
        uint32_t slot = server->departures.items[i];
        tl_page *page = tl_page_of(viewer->knowledge, slot);
        if (page->marked & tl_slot_bit(slot)) {
            tl_knowledge_drop(viewer->knowledge, slot);
            page->parting |= page->gone & tl_slot_bit(slot);
            tl_references_notice(server, viewer, page->slots->at[slot % TL_PAGE_SLOTS].key);
        }
    }
    return TL_OK;
}

// Leaves the server's index empty for the next viewer, and lets go of watches that see nothing.
static void tidy_watches(tl_server *server, tl_viewer *viewer) {
    for (size_t i = viewer->watches.count; i > 0; i--) {
        tl_watch *watch = &viewer->watches.items[i - 1];
        server->watch_of.items[watch->chunk] = 0;
        if (watch->seen == 0 && i - 1 != --viewer->watches.count) {
            *watch = viewer->watches.items[viewer->watches.count];
            viewer->seatings.items[i - 1] = viewer->seatings.items[viewer->watches.count];
        }
    }
}

tl_status tl_interest_update(tl_server *server, tl_viewer *viewer, tl_error *error) {
    const tl_world *world = server->world;
    const tl_member *member = tl_world_member(world, viewer->player);
    if (member == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "the player was made to leave");
    }
    viewer->has_eye = tl_member_eye(world, member, &viewer->eye);
    viewer->radius = member->radius;
    viewer->avatar = member->avatar;

    for (size_t i = 0; i < viewer->knowledge->pages.count; i++) {
        viewer->knowledge->pages.items[i].parting = 0;
    }
    server->arrivals.count = 0;
    server->departures.count = 0;
    if (!TL_EXTEND(server->allocator, &server->watch_of, world->grid.chunks.count) ||
        !TL_RESERVE(server->allocator, &server->departures, viewer->knowledge->key_count)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_status status =
        scan(server, viewer) ? settle_cast(server, viewer, error) : TL_OUT_OF_MEMORY(error);
    tidy_watches(server, viewer);
    return status;
}
