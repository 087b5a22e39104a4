#include "client/replica.h"

const tl_received *tl_timeline_at(const tl_timeline *timeline, uint64_t tick) {
    for (uint32_t i = timeline->count; i > 0; i--) {
        if (timeline->versions[i - 1].tick <= tick) {
            return &timeline->versions[i - 1];
        }
    }
    return NULL;
}

static void forget_oldest(tl_timeline *timeline, tl_pool *pool, const tl_part *part,
                          uint32_t count) {
    for (uint32_t i = 0; part != NULL && i < count; i++) {
        tl_row_destroy(pool, part, timeline->versions[i].row);
        tl_act_release(pool, timeline->versions[i].act);
    }
    if (count > 0) {
        timeline->count -= count;
        memmove(timeline->versions, timeline->versions + count,
                timeline->count * sizeof(tl_received));
    }
}

static bool grow(tl_timeline *timeline, tl_pool *pool) {
    // As many as fit in the pool's next size of block, which is a power of two.
    size_t least = (timeline->capacity + 1) * sizeof(tl_received);
    uint32_t capacity = (uint32_t)(TL_BIT(tl_bit_width(least - 1)) / sizeof(tl_received));
    tl_received *versions = tl_pool_take(pool, capacity * sizeof *versions);
    if (versions == NULL) {
        return false;
    }
    if (timeline->count > 0) {
        memcpy(versions, timeline->versions, timeline->count * sizeof *versions);
    }
    tl_pool_give(pool, timeline->versions, timeline->capacity * sizeof *versions);
    timeline->versions = versions;
    timeline->capacity = capacity;
    return true;
}

bool tl_timeline_add(tl_timeline *timeline, tl_pool *pool, const tl_part *part, tl_received version,
                     uint64_t horizon) {
    // Forgetting waits until the timeline is full, so that it is done in bulk.
    if (timeline->count == timeline->capacity) {
        const tl_received *needed = tl_timeline_at(timeline, horizon);
        uint32_t useless = needed != NULL ? (uint32_t)(needed - timeline->versions) : 0;
        forget_oldest(timeline, pool, part, useless);
        if (useless <= timeline->capacity / 4 && !grow(timeline, pool)) {
            return false;
        }
    }
    timeline->versions[timeline->count++] = version;
    return true;
}

void tl_timeline_free(tl_timeline *timeline, tl_pool *pool, const tl_part *part) {
    forget_oldest(timeline, pool, part, timeline->count);
    tl_pool_give(pool, timeline->versions, timeline->capacity * sizeof(tl_received));
    *timeline = (tl_timeline){0};
}
