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
    if (gaze->strays == 0 && tl_circles_enclose(&circles, gaze->bounds)) {
        for (size_t i = 0; i < count; i++) {
            uint64_t all = chunks[watches[i].chunk].occupied;
            within[i] = (tl_within){all, all};
        }
    } else {
        tl_circle_test *test = server->circle_test;
        for (size_t i = 0; i < count; i++) {
            within[i] =
                watches[i].stray ? (tl_within){0} : test(&chunks[watches[i].chunk], &circles);
        }
    }
    return !server->has_showings || !viewer->has_eye || follow_showings(clerk, viewer);
}

// Lists the watches in which anything has happened, with no branch that could be mispredicted.
static bool list_stirs(tl_turn *turn) {
    const tl_server *server = turn->clerk->server;
    const tl_gaze *gaze = &turn->viewer->gaze;
    if (!TL_RESERVE(server->allocator, &turn->stirs, gaze->watches.count)) {
        return false;
    }
    const tl_watch *watches = gaze->watches.items;
    const tl_chunk *chunks = server->world->grid.chunks.items;
    const tl_chunk_news *all_news = server->history.chunk_news.items;
    const tl_within *within = turn->clerk->within.items;
    tl_stir *stirs = turn->stirs.items;
    size_t count = 0;
    for (uint32_t i = 0, end = (uint32_t)gaze->watches.count; i < end; i++) {
        const tl_chunk_news *news = &all_news[watches[i].chunk];
        uint64_t seen = watches[i].seen;
        uint64_t seats = (within[i].inner & ~seen) | (seen & ~within[i].outer) |
                         (within[i].outer & chunks[watches[i].chunk].arrived) |
                         (seen & (news->changed | news->rewired));
        stirs[count].seats = seats;
        stirs[count].watch = i;
        count += seats != 0;
    }
    turn->stirs.count = count;
    for (size_t i = 0; i < count; i++) {
        const tl_watch *watch = &watches[stirs[i].watch];
        size_t bit = (size_t)__builtin_ctzll(stirs[i].seats);
        stirs[i].within = within[stirs[i].watch];
        if (watch->seen != 0) {
            tl_prefetch_line(&gaze->slots.items[tl_watch_place(watch, bit)]);
        }
        tl_prefetch_line(&chunks[watch->chunk].entity[bit]);
    }
    return true;
}

// The hints spare a search, and so let the round fetch what it would have found.
static bool find_eye(const tl_world *world, tl_viewer *viewer) {
    const tl_member *members = world->members.items;
    const tl_record *records = world->records.items;
    if (viewer->member >= world->members.count || members[viewer->member].id != viewer->player) {
        const tl_member *found = tl_world_member(world, viewer->player);
        if (found == NULL) {
            return false;
        }
        viewer->member = (uint32_t)(found - members);
    }
    const tl_member *member = &members[viewer->member];
    viewer->radius = member->radius;
    viewer->avatar = member->avatar;
    if (viewer->avatar != 0 && viewer->avatar_record < world->records.count &&
        records[viewer->avatar_record].id == viewer->avatar) {
        viewer->has_eye = true;
        viewer->eye = tl_record_spot(&records[viewer->avatar_record]);
    } else {
        viewer->has_eye = tl_member_eye(world, member, &viewer->eye);
        viewer->avatar_record = tl_directory_get(&world->record_of, viewer->avatar);
    }
    return true;
}

tl_status tl_interest_survey(tl_turn *turn, tl_error *error) {
    const tl_world *world = turn->clerk->server->world;
    tl_viewer *viewer = turn->viewer;
    if (viewer->departed) {
        viewer->has_eye = false;
        viewer->avatar = 0;
    } else if (!find_eye(world, viewer)) {
        return TL_FAIL(error, TL_NOT_FOUND, "the player was made to leave");
    }
    uint32_t stamp = tl_viewer_stamp(viewer, world->tick);
    if (tl_is_coasting(&viewer->coast)) {
        viewer->coast.owed = stamp;
    } else {
        tl_knowledge_begin_tick(&viewer->knowledge, stamp);
    }
    return survey(turn->clerk, viewer) && list_stirs(turn) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// An entity that is no longer seen in its seat may turn up in another, so it is only listed.
static bool compare(tl_turn *turn, const tl_stir *stir) {
    const tl_server *server = turn->clerk->server;
    tl_viewer *viewer = turn->viewer;
    tl_watch *watch = &viewer->gaze.watches.items[stir->watch];
    const tl_chunk *chunk = &server->world->grid.chunks.items[watch->chunk];
    const tl_chunk_news *news = &server->history.chunk_news.items[watch->chunk];
    uint64_t staying = watch->seen & stir->within.outer & ~chunk->arrived;
    uint64_t coming = (stir->within.inner | (stir->within.outer & chunk->arrived)) & ~staying;
    bool room = true;
    TL_EACH_BIT (bit, stir->seats) {
        if (watch->seen & TL_BIT(bit)) {
            tl_departure departure = {.slot = tl_gaze_slot(&viewer->gaze, watch, bit)};
            if (news->vacated & TL_BIT(bit)) {
                uint32_t seat = watch->chunk * TL_SEATS + (uint32_t)bit;
                departure.id = tl_history_vacater(&server->history, seat);
            } else {
                tl_prefetch_line(tl_tag_of(&viewer->knowledge, departure.slot));
            }
            if (staying & TL_BIT(bit)) {
                tl_viewer_take_news(viewer, departure.slot, news, bit);
                tl_prefetch_line(&server->history.bulletins.items[chunk->entity[bit]]);
                continue;
            }
            room &= TL_PUSH(server->allocator, &turn->departures, departure);
        }
        if (coming & TL_BIT(bit)) {
            tl_arrival arrival = {.record = chunk->entity[bit],
                                  .watch = stir->watch,
                                  .bit = (uint8_t)bit,
                                  .inner = (stir->within.inner >> bit & 1) != 0};
            tl_prefetch(&server->history.shown.items[arrival.record], sizeof(tl_shown));
            tl_prefetch_line(&server->history.mover_of.items[arrival.record]);
            room &= TL_PUSH(server->allocator, &turn->arrivals, arrival);
        }
    }
    tl_gaze_narrow(&viewer->gaze, watch, staying);
    return room;
}

tl_status tl_interest_compare(tl_turn *turn, tl_error *error) {
    turn->arrivals.count = 0;
    turn->departures.count = 0;
    for (size_t i = 0; i < turn->stirs.count; i++) {
        if (!compare(turn, &turn->stirs.items[i])) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}
