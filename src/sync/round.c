// The round of the players that each tick makes. A tick's time goes mostly in waiting for memory,
// so neighbours, who read the same entities, are visited in turn, and each viewer's own state is
// fetched while those before it are served.
#include "sync/server.h"

#include "base/sort.h"

enum {
    SORT_TICKS = 32 // viewers do not get far in this long
};

// Puts a zero bit after each of the low 24.
static uint64_t spread(uint32_t bits) {
    uint64_t result = 0;
    for (int i = 0; i < 24; i++) {
        result |= (uint64_t)(bits >> i & 1) << 2 * i;
    }
    return result;
}

// The place of a viewer's cell along a Z curve.
static uint64_t place_of(const tl_server *server, const tl_viewer *viewer) {
    int shift = server->world->grid.shift;
    return (uint64_t)viewer->eye.plane << 48 | spread((uint32_t)(viewer->eye.y >> shift)) << 1 |
           spread((uint32_t)(viewer->eye.x >> shift));
}

void tl_round_plan(tl_server *server) {
    if (!server->round_is_stale && server->world->tick % SORT_TICKS != 0) {
        return;
    }
    for (size_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        server->round.items[i] = (tl_visit){place_of(server, viewer), viewer};
    }
    server->round.count = server->viewers.count;
    tl_sort(server->round.items, server->round.count, sizeof(tl_visit), tl_compare_keys);
    server->round_is_stale = false;
}

// Each step follows pointers that the step before it has fetched.
static void fetch_ahead(const tl_server *server, const tl_visit *visit, size_t left) {
    const tl_world *world = server->world;
    if (left > 4) {
        tl_prefetch(visit[4].viewer, offsetof(tl_viewer, channel.out));
    }
    if (left > 3) {
        const tl_viewer *viewer = visit[3].viewer;
        tl_prefetch(viewer->knowledge, sizeof *viewer->knowledge);
        tl_prefetch(viewer->flight.unanswered.items, sizeof(tl_sent));
        tl_prefetch(tl_world_member(world, viewer->player), offsetof(tl_member, name));
    }
    if (left > 2) {
        const tl_viewer *viewer = visit[2].viewer;
        const tl_knowledge *knowledge = viewer->knowledge;
        tl_prefetch(tl_world_record(world, viewer->avatar), sizeof(tl_record));
        tl_prefetch(knowledge->pages.items, knowledge->pages.count * sizeof(tl_page));
        tl_prefetch(knowledge->in_flight.items, knowledge->in_flight.count * sizeof(tl_mention));
        tl_prefetch(viewer->watches.items, viewer->watches.count * sizeof(tl_watch));
    }
    if (left > 1) {
        tl_knowledge_prefetch(visit[1].viewer->knowledge);
    }
}

void tl_round_make(tl_server *server, tl_viewer_step *step) {
    for (size_t i = 0; i < server->round.count; i++) {
        fetch_ahead(server, &server->round.items[i], server->round.count - i);
        tl_viewer *viewer = server->round.items[i].viewer;
        if (viewer->stage == TL_STAGE_PLAYING) {
            tl_server_judge(server, viewer, step(server, viewer, &viewer->reason));
        }
    }
}
