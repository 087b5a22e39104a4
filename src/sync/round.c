// The round of the players that each tick makes. A tick's time goes mostly in waiting for memory.
// So neighbours, who read the same entities, are visited in turn; and a few viewers are under way
// at once, each a step behind the last, so that what one step asks for has come by the next.
#include "sync/server.h"

#include "base/sort.h"
#include "sync/share.h"

enum {
    SORT_TICKS = 32, // viewers do not get far in this long
    GRAIN = 16,      // viewers; fewer are not worth another worker's waking
    FETCHES = 2,     // beats from the first asking for a viewer to its first step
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

// Those who connected one after another are likely to lie so in memory.
static int compare_visits(const void *a, const void *b) {
    const tl_visit *first = a;
    const tl_visit *second = b;
    return first->place != second->place ? TL_COMPARE(first->place, second->place)
                                         : TL_COMPARE(first->id, second->id);
}

void tl_round_plan(tl_server *server) {
    if (!server->round_is_stale && server->world->tick % SORT_TICKS != 0) {
        return;
    }
    for (size_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        server->round.items[i] = (tl_visit){place_of(server, viewer), viewer->id, viewer};
    }
    server->round.count = server->viewers.count;
    tl_sort(server->round.items, server->round.count, sizeof(tl_visit), compare_visits);
    server->round_is_stale = false;
}

typedef struct errand {
    const tl_server *server;
    tl_round_step *const *steps;
    size_t count;
} errand;

static void take_step(tl_round_step *step, tl_turn *turn) {
    tl_viewer *viewer = turn->viewer;
    if (viewer->stage == TL_STAGE_PLAYING && !viewer->faulted &&
        step(turn, &viewer->reason) != TL_OK) {
        viewer->faulted = true;
        turn->clerk->faults = true;
    }
}

static void visit_some(void *job, int worker, size_t first, size_t end) {
    const errand *given = job;
    const tl_visit *visits = given->server->round.items + first;
    tl_clerk *clerk = &given->server->clerks[worker];
    size_t count = end - first;
    for (size_t beat = 0; beat < count + FETCHES + given->count - 1; beat++) {
        if (beat < count) {
            tl_prefetch(visits[beat].viewer, offsetof(tl_viewer, shipped));
        }
        if (beat - 1 < count) {
            tl_fetch_state(given->server->world, visits[beat - 1].viewer);
        }
        for (size_t step = 0; step < given->count; step++) {
            size_t at = beat - FETCHES - step; // which wraps, before the first has got this far
            if (at < count) {
                tl_turn *turn = &clerk->turns[at % TL_TURNS];
                turn->viewer = visits[at].viewer;
                take_step(given->steps[step], turn);
            }
        }
    }
}

void tl_round_make(tl_server *server, tl_round_step *const *steps, size_t count) {
    const tl_workers *workers = &server->options.workers;
    tl_share_out(workers, server->round.count, GRAIN, visit_some, &(errand){server, steps, count});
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
