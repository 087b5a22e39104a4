#include "cli/replay_origins.h"

#include "base/sort.h"
#include "world/world.h"

#include <stdlib.h>

static void forget_ended(tl_origins *self, const tl_world *world) {
    size_t kept = 0;
    for (size_t i = 0; i < self->known.count; i++) {
        tl_origin origin = self->known.items[i];
        if (tl_timer_due(world, origin.timer) != 0) {
            self->known.items[kept++] = origin;
        } else {
            free(origin.text);
        }
    }
    self->known.count = kept;
}

bool tl_origins_assign(tl_origins *origins, const tl_world *world, const char *text) {
    while (text != NULL && origins->last < world->timers.last) {
        tl_origin origin = {++origins->last, strdup(text)};
        if (origin.text == NULL || !TL_PUSH(NULL, &origins->known, origin)) {
            free(origin.text);
            return false;
        }
    }
    origins->last = world->timers.last;
    if (origins->known.count > 2 * world->timers.heap.count) {
        forget_ended(origins, world);
    }
    return true;
}

const char *tl_origins_find(const tl_origins *origins, tl_timer timer) {
    const tl_origin *found = origins->known.count == 0
                                 ? NULL
                                 : bsearch(&timer, origins->known.items, origins->known.count,
                                           sizeof *found, tl_compare_keys);
    return found != NULL ? found->text : NULL;
}

void tl_origins_free(tl_origins *origins) {
    for (size_t i = 0; i < origins->known.count; i++) {
        free(origins->known.items[i].text);
    }
    tl_free(NULL, origins->known.items);
}
