// The short way through a section's roster, for a client that is a tick behind the server.
#include "client/replica.h"

// The newest motion, if it is of the tick before and there is room for another.
static tl_received *ready_baseline(const tl_timeline *timeline, uint64_t tick) {
    if (timeline->count == 0 || timeline->count == timeline->capacity) {
        return NULL;
    }
    tl_received *newest = &timeline->versions[timeline->count - 1];
    return newest->tick + 1 == tick ? newest : NULL;
}

static bool has_moved(const tl_motion *before, const tl_motion *after) {
    int32_t differences = 0;
    for (int axis = 0; axis < TL_AXES; axis++) {
        differences |= before->value[axis] ^ after->value[axis];
    }
    return differences != 0;
}

// Finds the baselines of the first of some slots, and dates the versions that are to follow them.
// Each lies far from the last, and in a loop this short the processor fetches many at once.
static uint64_t find_baselines(const tl_copy *copies, uint64_t slots, uint64_t tick,
                               tl_received *bases[TL_PAGE_SLOTS]) {
    uint64_t found = 0;
    TL_EACH_BIT (bit, slots) {
        tl_received *base = ready_baseline(&copies[bit].motion, tick);
        if (base == NULL || !tl_motion_is_moving(&base->motion)) {
            break;
        }
        base[1].tick = tick;
        base[1].motion.mode[0] = 0;
        bases[bit] = base;
        found |= TL_BIT(bit);
    }
    return found;
}

uint64_t tl_replica_read_ordinary(tl_replica *replica, tl_reader *reader, uint64_t tick,
                                  uint32_t page, uint64_t slots) {
    uint32_t first = page * TL_PAGE_SLOTS;
    tl_copy *copies = &replica->copies.items[first];
    tl_received *bases[TL_PAGE_SLOTS];
    tl_motion_layout axes = replica->schema->axes;
    uint64_t done = 0;
    TL_EACH_BIT (bit, find_baselines(copies, slots, tick, bases)) {
        const tl_motion *base = &bases[bit][0].motion;
        tl_motion *now = &bases[bit][1].motion;
        if (!tl_motion_read_ordinary(reader, axes, base, now)) {
            break;
        }
        copies[bit].motion.count++;
        replica->tidings.items[replica->tidings.count] =
            (tl_tiding){TL_CHANGED, first + (uint32_t)bit, {.pose = true}};
        replica->tidings.count += has_moved(base, now);
        done |= TL_BIT(bit);
    }
    return done;
}
