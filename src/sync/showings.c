// Rules of showing, sorted once a tick into a form that costs a viewer nothing where there are
// none.
#include "sync/server.h"

#include "world/showing.h"

static bool add_ruled(tl_server *server, tl_entity entity) {
    const tl_world *world = server->world;
    uint32_t seat = tl_world_record(world, entity)->seat;
    tl_ruled_seats *ruled = &server->ruled.items[seat / TL_SEATS];
    if (ruled->tick != world->tick) {
        *ruled = (tl_ruled_seats){.tick = world->tick};
    }
    ruled->seats |= TL_BIT(seat % TL_SEATS);
    return tl_entity_showing(world, entity, 0) != TL_SHOW_ALWAYS ||
           TL_PUSH(server->allocator, &server->beacons, entity);
}

bool tl_showings_gather(tl_server *server) {
    const tl_world *world = server->world;
    uint32_t cursor = 0;
    tl_entity entity = tl_showing_next_ruled(world, &cursor);
    server->beacons.count = 0;
    server->has_showings = entity != 0;
    bool room =
        entity == 0 || TL_EXTEND(server->allocator, &server->ruled, world->grid.chunks.count);
    for (; room && entity != 0; entity = tl_showing_next_ruled(world, &cursor)) {
        room = add_ruled(server, entity);
    }
    return room;
}

uint64_t tl_showings_by_distance(const tl_server *server, const tl_viewer *viewer, uint32_t chunk,
                                 uint64_t seats) {
    const tl_world *world = server->world;
    const tl_ruled_seats *ruled = &server->ruled.items[chunk];
    TL_EACH_BIT (bit, ruled->tick == world->tick ? seats & ruled->seats : 0) {
        tl_entity entity = world->records.items[world->grid.chunks.items[chunk].entity[bit]].id;
        if (tl_showing_of(world, entity, viewer->player) != TL_SHOW_NEARBY) {
            seats &= ~TL_BIT(bit);
        }
    }
    return seats;
}
