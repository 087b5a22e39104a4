// The motions of a history. Few entities move at a time, so only those have trackers, which lie
// side by side and are stepped by all the workers. A step touches nothing that another's does.
#include "sync/history.h"

#include "sync/share.h"

enum {
    FETCH_AHEAD = 8,
    GRAIN = 1024, // movers, in whole words of `remarkable`
    COST_GAP = 4, // keeps the workers' costs on different lines of the cache
};

tl_motion tl_history_motion(const tl_history *history, uint32_t record) {
    const tl_mover *mover = tl_history_mover(history, record);
    if (mover != NULL) {
        return mover->tracker.motion;
    }
    tl_motion at_rest = {0};
    memcpy(at_rest.value, history->shown.items[record].pose, sizeof at_rest.value);
    return at_rest;
}

tl_mover *tl_movers_add(tl_history *history, uint32_t record) {
    if (history->mover_of.items[record] == 0) {
        const tl_shown *shown = &history->shown.items[record];
        tl_motion_layout axes = history->schema->axes;
        bool has_moved = shown->motion_origin.previous != TL_ABSENT;
        tl_mover mover = {
            .tracker = (has_moved ? tl_tracker_resume : tl_tracker_start)(axes, shown->pose),
            .origin = shown->motion_origin,
            .record = record,
            .seat = TL_ABSENT,
            .plane = shown->plane,
            .public_hash = tl_history_public_hash(history, record),
            .kind = shown->kind,
            .row_age = (uint8_t)TL_MIN(history->tick - shown->public_row.origin.tick, UINT8_MAX),
            .led = tl_act_leads(tl_history_extras(history, record)->act),
        };
        if (!TL_PUSH(history->world->allocator, &history->movers, mover)) {
            return NULL;
        }
        history->mover_of.items[record] = (uint32_t)history->movers.count;
    }
    return tl_history_mover(history, record);
}

void tl_movers_remove(tl_history *history, uint32_t record) {
    tl_mover *mover = tl_history_mover(history, record);
    if (mover != NULL) {
        *mover = history->movers.items[--history->movers.count];
        history->mover_of.items[mover->record] = history->mover_of.items[record];
        history->mover_of.items[record] = 0;
    }
}

// ---- Steps

static tl_bulletin unsteady_bulletin(tl_motion_layout axes, const tl_motion *before,
                                     const tl_motion *now, tl_pose_cost *cost) {
    uint8_t room[TL_MOTION_MAX_BYTES + sizeof(uint64_t)] = {0};
    tl_writer change = {.data = room, .capacity = sizeof room};
    tl_motion_write(&change, axes, before, 1, now);
    cost->bits += change.bits;
    return tl_update_bulletin(TL_TRACK_MOTION, &change);
}

// A moving entity gets a version on every tick, even one on which it stands still, because the age
// of a baseline is also the time over which its velocity acts. Returns whether it is remarkable.
static inline bool step(const tl_history *history, uint32_t number, tl_old_motion *old,
                        tl_pose_cost *costs) {
    static const int32_t nowhere[TL_AXES] = {0};
    tl_motion_layout axes = history->schema->axes;
    tl_mover *mover = &history->movers.items[number];
    const tl_record *record = &history->world->records.items[mover->record];
    const int32_t *pose = mover->led ? nowhere : record->pose;
    const tl_motion *now = &mover->tracker.motion;
    *old = (tl_old_motion){mover->origin, *now};
    mover->was_moving = tl_motion_is_moving(now);
    bool afresh = record->plane != mover->plane;
    if (afresh) {
        // Its velocity would tell of a place that those who now see it could not.
        mover->tracker = tl_tracker_start(axes, pose);
        mover->plane = record->plane;
    }
    tl_brief brief = 0;
    mover->stirring = tl_tracker_advance(&mover->tracker, axes, pose, &brief);
    bool simple = mover->row_age > 0 && !mover->led;
    mover->row_age = (uint8_t)(mover->row_age + (mover->row_age < UINT8_MAX));
    if (!mover->was_moving && memcmp(&old->motion, now, sizeof *now) == 0) {
        return !mover->stirring;
    }
    mover->origin = (tl_origin){history->tick, number};
    history->digests.items[mover->record] =
        tl_digest_public(mover->kind, now->value, mover->public_hash);
    if (brief == 0 || afresh) {
        brief = unsteady_bulletin(axes, &old->motion, now, &costs[mover->kind]);
    } else {
        costs[mover->kind].bits += (uint8_t)brief;
    }
    history->bulletins.items[mover->record] = simple ? brief : 0;
    costs[mover->kind].changes++;
    return !mover->was_moving || !tl_motion_is_moving(now);
}

// ---- Briefs against older baselines. By now `row_age` counts this tick too.

// The version of a tick before one that began `age` - 1 ticks ago; or NULL if it is not so, or has
// not been kept.
static const tl_old_motion *earlier(const tl_history *history, tl_origin origin, int age) {
    bool kept = origin.tick + (uint64_t)age == history->tick + 1 &&
                origin.tick >= history->oldest && origin.previous != TL_ABSENT;
    return kept ? &history->logs[tl_log_place(origin.tick)].motions.items[origin.previous] : NULL;
}

static tl_brief brief_against(const tl_history *history, const tl_mover *mover,
                              const tl_old_motion *old, int age) {
    return old != NULL && mover->row_age > age
               ? tl_motion_brief(history->schema->axes, &old->motion, age, &mover->tracker.motion)
               : 0;
}

tl_brief tl_history_brief(const tl_history *history, uint32_t record, int age) {
    const tl_mover *mover = tl_history_mover(history, record);
    const tl_old_motion *old = earlier(history, mover->origin, 1);
    for (int reached = 1; old != NULL && reached < age; reached++) {
        old = earlier(history, old->origin, reached + 1);
    }
    return brief_against(history, mover, old, age);
}

// The same for each age that is ready. Movers keep their order, so each log is read in turn.
static void ready_briefs(const tl_history *history, const tl_mover *mover) {
    const tl_old_motion *old = earlier(history, mover->origin, 1);
    for (int age = 2; history->ready_ages >> age != 0; age++) {
        old = old != NULL ? earlier(history, old->origin, age) : NULL;
        if (history->ready_ages >> age & 1) {
            history->briefs[age].items[mover->record] = brief_against(history, mover, old, age);
        }
    }
}

void tl_history_expect(tl_history *history, const uint64_t taken[TL_READY_AGES + 1]) {
    history->ready_ages = 0;
    for (int age = 2; age <= TL_READY_AGES; age++) {
        history->ready_ages |= (uint32_t)(taken[age] > history->movers.count / 4) << age;
    }
}

// ---- All of them

static tl_pose_cost *costs_of(const tl_history *history, int worker) {
    return history->pose_costs.items + (size_t)worker * (history->first_meter.count + COST_GAP);
}

static void step_some(void *job, int worker, size_t first, size_t end) {
    const tl_history *history = job;
    tl_old_motion *log = history->logs[tl_log_place(history->tick)].motions.items;
    tl_pose_cost *costs = costs_of(history, worker);
    for (size_t i = first; i < end; i++) {
        if (i + FETCH_AHEAD < end) {
            uint32_t record = history->movers.items[i + FETCH_AHEAD].record;
            tl_prefetch_line(history->world->records.items[record].pose);
            tl_prefetch_line(&history->bulletins.items[record]);
            tl_prefetch_line(&history->digests.items[record]);
        }
        if (step(history, (uint32_t)i, &log[i], costs)) {
            history->remarkable.items[i / 64] |= TL_BIT(i % 64);
        }
        if (history->ready_ages != 0) {
            ready_briefs(history, &history->movers.items[i]);
        }
    }
}

static void remark_on(tl_history *history, const tl_mover *mover) {
    if (mover->origin.tick == history->tick) {
        uint32_t seat = history->world->records.items[mover->record].seat;
        bool toggled = mover->was_moving != tl_motion_is_moving(&mover->tracker.motion);
        tl_chunk_news *news = tl_history_news(history, seat);
        news->changed |= TL_BIT(seat % TL_SEATS);
        news->toggled |= toggled ? TL_BIT(seat % TL_SEATS) : 0;
    }
    if (!mover->stirring) {
        tl_shown *shown = &history->shown.items[mover->record];
        memcpy(shown->pose, mover->tracker.motion.value, sizeof shown->pose);
        shown->motion_origin = mover->origin;
        shown->plane = (uint16_t)mover->plane;
        tl_movers_remove(history, mover->record);
    }
}

static void meter_costs(tl_history *history, int workers) {
    for (size_t kind = 0; kind < history->first_meter.count; kind++) {
        tl_pose_cost sum = {0};
        for (int worker = 0; worker < workers; worker++) {
            tl_pose_cost *cost = &costs_of(history, worker)[kind];
            sum = (tl_pose_cost){sum.bits + cost->bits, sum.changes + cost->changes};
            *cost = (tl_pose_cost){0};
        }
        if (sum.changes > 0) {
            tl_history_meter(history, (int)kind, TL_FIELD_POSE, sum.bits, sum.changes);
        }
    }
}

bool tl_movers_step(tl_history *history, const tl_workers *workers) {
    const tl_allocator *allocator = history->world->allocator;
    size_t count = history->movers.count;
    size_t costs = (size_t)workers->count * (history->first_meter.count + COST_GAP);
    history->remarkable.count = 0;
    if (!TL_RESERVE(allocator, &history->logs[tl_log_place(history->tick)].motions, count) ||
        !TL_EXTEND(allocator, &history->remarkable, (count + 63) / 64) ||
        !TL_EXTEND(allocator, &history->pose_costs, costs)) {
        return false;
    }
    TL_EACH_BIT (age, history->ready_ages) {
        if (!TL_RESERVE_GENTLY(allocator, &history->briefs[age], history->shown.count)) {
            return false;
        }
    }
    tl_share_out(workers, count, GRAIN, step_some, history);
    meter_costs(history, workers->count);

    // Backwards, so that one who takes the place of a mover that has stopped is done with.
    for (size_t word = history->remarkable.count; word-- > 0;) {
        for (uint64_t bits = history->remarkable.items[word]; bits != 0;) {
            int last = tl_bit_width(bits) - 1;
            remark_on(history, &history->movers.items[64 * word + (size_t)last]);
            bits &= ~TL_BIT(last);
        }
    }
    return true;
}
