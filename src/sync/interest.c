// Interest: which seats a viewer sees now, and so who may have entered, left or changed.
#include "sync/server.h"

#include "base/error.h"
#include "world/showing.h"

// ---- Entities that are seen at any distance

static bool see_beacon(tl_clerk *clerk, tl_viewer *viewer, tl_entity entity) {
    const tl_server *server = clerk->server;
    const tl_record *record = tl_world_record(server->world, entity);
    if (record->plane != viewer->eye.plane) {
        return true;
    }
    uint32_t watch = tl_gaze_watch(&viewer->gaze, server->allocator, record->seat / TL_SEATS);
    if (watch == TL_ABSENT || !TL_EXTEND(server->allocator, &clerk->within, (size_t)watch + 1)) {
        return false;
    }
    clerk->within.items[watch].inner |= TL_BIT(record->seat % TL_SEATS);
    clerk->within.items[watch].outer |= TL_BIT(record->seat % TL_SEATS);
    return true;
}

static bool follow_showings(tl_clerk *clerk, tl_viewer *viewer) {
    const tl_server *server = clerk->server;
    const tl_world *world = server->world;
    tl_player player = viewer->player;
    for (size_t i = 0; i < clerk->within.count; i++) {
        tl_within *within = &clerk->within.items[i];
        uint32_t chunk = viewer->gaze.watches.items[i].chunk;
        within->outer = tl_showings_by_distance(server, viewer, chunk, within->outer);
        within->inner &= within->outer;
    }
    bool room = true;
    for (size_t i = 0; room && i < server->beacons.count; i++) {
        tl_entity entity = server->beacons.items[i];
        room = tl_entity_showing(world, entity, player) != TL_SHOW_UNSET ||
               see_beacon(clerk, viewer, entity);
    }
    for (tl_entity entity = tl_showing_next_for(world, player, 0); room && entity != 0;
         entity = tl_showing_next_for(world, player, entity)) {
        room = tl_entity_showing(world, entity, player) != TL_SHOW_ALWAYS ||
               see_beacon(clerk, viewer, entity);
    }
    return room;
}

// ---- The scan

// Finds, for each watch, the seats that are within the viewer's radius and within its margin.
static bool survey(tl_clerk *clerk, tl_viewer *viewer) {
    const tl_server *server = clerk->server;
    const tl_grid *grid = &server->world->grid;
    tl_gaze *gaze = &viewer->gaze;
    double outer = (double)viewer->radius * server->world->schema->settings.view_margin;
    tl_circles circles = {viewer->eye.x, viewer->eye.y, .inner = viewer->radius,
                          .outer = TL_MIN((int64_t)outer, TL_MAX_RADIUS)};
    tl_block block = tl_circles_block(&circles, grid, viewer->eye.plane);
    if (!tl_gaze_cover(gaze, grid, viewer->has_eye ? block : (tl_block){0}, &clerk->chunks) ||
        !TL_RESERVE(server->allocator, &clerk->within, gaze->watches.count)) {
        return false;
    }
    size_t count = clerk->within.count = gaze->watches.count;
    const tl_watch *watches = gaze->watches.items;
    const tl_chunk *chunks = grid->chunks.items;
    tl_within *within = clerk->within.items;
    tl_circle_test *test = server->circle_test;
    for (size_t i = 0; i < count; i++) {
        within[i] = watches[i].stray ? (tl_within){0} : test(&chunks[watches[i].chunk], &circles);
    }
    return !server->has_showings || !viewer->has_eye || follow_showings(clerk, viewer);
}

// Lists the watches in which anything has happened, with no branch that could be mispredicted.
static bool list_stirred(tl_clerk *clerk, const tl_gaze *gaze) {
    const tl_server *server = clerk->server;
    if (!TL_RESERVE(server->allocator, &clerk->stirred, gaze->watches.count)) {
        return false;
    }
    const tl_watch *watches = gaze->watches.items;
    const tl_chunk *chunks = server->world->grid.chunks.items;
    const tl_chunk_news *all_news = server->history.chunk_news.items;
    const tl_within *within = clerk->within.items;
    uint32_t *stirred = clerk->stirred.items;
    size_t count = 0;
    for (uint32_t i = 0, end = (uint32_t)gaze->watches.count; i < end; i++) {
        const tl_chunk_news *news = &all_news[watches[i].chunk];
        uint64_t seen = watches[i].seen;
        uint64_t stirs = (within[i].inner & ~seen) | (seen & ~within[i].outer) |
                         (within[i].outer & chunks[watches[i].chunk].arrived) |
                         (seen & (news->changed | news->rewired));
        stirred[count] = i;
        count += stirs != 0;
    }
    clerk->stirred.count = count;
    return true;
}

// An entity that is no longer seen in its seat may turn up in another, so it is only listed.
static bool compare(tl_clerk *clerk, tl_viewer *viewer, uint32_t number) {
    const tl_server *server = clerk->server;
    tl_watch *watch = &viewer->gaze.watches.items[number];
    const tl_chunk *chunk = &server->world->grid.chunks.items[watch->chunk];
    const tl_chunk_news *news = &server->history.chunk_news.items[watch->chunk];
    tl_within within = clerk->within.items[number];
    uint32_t first = number * TL_SEATS;
    uint64_t staying = watch->seen & within.outer & ~chunk->arrived;
    bool room = true;
    TL_EACH_BIT (bit, staying & (news->changed | news->rewired)) {
        tl_viewer_take_news(viewer, tl_gaze_slot(&viewer->gaze, first + bit), news, bit);
    }
    TL_EACH_BIT (bit, watch->seen & ~staying) {
        tl_departure departure = {.slot = tl_gaze_slot(&viewer->gaze, first + bit)};
        room &= TL_PUSH(server->allocator, &clerk->departures, departure);
    }
    TL_EACH_BIT (bit, (within.inner | (within.outer & chunk->arrived)) & ~staying) {
        tl_arrival arrival = {.record = chunk->entity[bit],
                              .place = first + (uint32_t)bit,
                              .inner = (within.inner >> bit & 1) != 0};
        tl_prefetch(&server->history.shown.items[arrival.record], sizeof(tl_shown));
        room &= TL_PUSH(server->allocator, &clerk->arrivals, arrival);
    }
    watch->seen = staying;
    return room;
}

tl_status tl_interest_update(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    const tl_world *world = clerk->server->world;
    const tl_member *member = tl_world_member(world, viewer->player);
    if (member == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "the player was made to leave");
    }
    viewer->has_eye = tl_member_eye(world, member, &viewer->eye);
    viewer->radius = member->radius;
    viewer->avatar = member->avatar;

    uint32_t last_stamp = tl_viewer_stamp(viewer, world->tick - 1);
    tl_page *pages = viewer->knowledge.pages.items;
    for (size_t i = 0, count = viewer->knowledge.pages.count; i < count; i++) {
        tl_page_catch_up(&pages[i], last_stamp);
        pages[i].due |= pages[i].moving;
    }
    clerk->arrivals.count = 0;
    clerk->departures.count = 0;
    bool room = survey(clerk, viewer) && list_stirred(clerk, &viewer->gaze);
    for (size_t i = 0; room && i < clerk->stirred.count; i++) {
        room = compare(clerk, viewer, clerk->stirred.items[i]);
    }
    TL_TRY(room ? tl_slots_settle(clerk, viewer, error) : TL_OUT_OF_MEMORY(error));
    tl_gaze_shed_strays(&viewer->gaze);
    return TL_OK;
}
