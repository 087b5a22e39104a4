// The round of the players that each tick makes. A tick's time goes mostly in waiting for memory,
// so neighbours, who read the same entities, are visited in turn, and each viewer's own state is
// fetched while those before it are served.
#include "sync/server.h"

#include "base/sort.h"
#include "sync/share.h"

enum {
    SORT_TICKS = 32, // viewers do not get far in this long
    GRAIN = 16,      // viewers; fewer are not worth another worker's waking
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
    if (left > 3) {
        tl_prefetch(visit[3].viewer, offsetof(tl_viewer, shipped));
    }
    if (left > 2) {
        const tl_viewer *viewer = visit[2].viewer;
        tl_prefetch(viewer->flight.unanswered.items, sizeof(tl_sent));
        tl_prefetch(tl_world_member(world, viewer->player), offsetof(tl_member, name));
    }
    if (left > 1) {
        const tl_viewer *viewer = visit[1].viewer;
        const tl_knowledge *knowledge = &viewer->knowledge;
        tl_prefetch(tl_world_record(world, viewer->avatar), sizeof(tl_record));
        tl_prefetch(knowledge->pages.items, knowledge->pages.count * sizeof(tl_page));
        tl_prefetch(knowledge->in_flight.items, knowledge->in_flight.count * sizeof(tl_mention));
        tl_prefetch(viewer->gaze.watches.items, viewer->gaze.watches.count * sizeof(tl_watch));
    }
}

typedef struct errand {
    const tl_server *server;
    tl_viewer_step *step;
} errand;

static void visit_some(void *job, int worker, size_t first, size_t end) {
    const errand *given = job;
    const tl_visit *visits = given->server->round.items;
    tl_clerk *clerk = &given->server->clerks[worker];
    for (size_t i = first; i < end; i++) {
        fetch_ahead(given->server, &visits[i], end - i);
        tl_viewer *viewer = visits[i].viewer;
        if (viewer->stage == TL_STAGE_PLAYING &&
            given->step(clerk, viewer, &viewer->reason) != TL_OK) {
            viewer->faulted = true;
            clerk->faults = true;
        }
    }
}

void tl_round_make(tl_server *server, tl_viewer_step *step) {
    const tl_workers *workers = &server->options.workers;
    tl_share_out(workers, server->round.count, GRAIN, visit_some, &(errand){server, step});
    bool faults = false;
    for (int i = 0; i < workers->count; i++) {
        faults |= server->clerks[i].faults;
        server->clerks[i].faults = false;
    }
    for (size_t i = 0; faults && i < server->round.count; i++) {
        tl_viewer *viewer = server->round.items[i].viewer;
        if (viewer->faulted) {
            viewer->faulted = false;
            tl_server_judge(server, viewer, viewer->reason.status);
        }
    }
}
