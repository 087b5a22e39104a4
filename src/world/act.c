#include "world/act.h"

#include "base/hash.h"
#include "world/animation.h"

static tl_status plot_course(const tl_schema *schema, tl_act *act, tl_error *error) {
    tl_pair duration = tl_pair_find(tl_animation_entry(act->queue, 0).step, "duration");
    act->ticks = (double)duration.numbers[0] * schema->settings.tick_rate / 1000;
    TL_TRY(tl_schema_axes(schema, tl_animation_destination(act->queue).pose, act->to, error));
    return tl_schema_axes(schema, tl_animation_place_at(act->queue, 0).pose, act->from, error);
}

tl_status tl_act_create(tl_pool *pool, const tl_schema *schema, const tl_animation *queue,
                        uint64_t began, bool leads, tl_act **act, tl_error *error) {
    tl_act made = {.references = 1, .leads = leads, .queue = queue, .began = began};
    tl_status status = plot_course(schema, &made, error);
    *act = status == TL_OK ? tl_pool_take(pool, sizeof made) : NULL;
    if (*act == NULL) {
        tl_animation_release(queue);
        return status == TL_OK ? TL_OUT_OF_MEMORY(error) : status;
    }
    **act = made;
    return TL_OK;
}

tl_act *tl_act_retain(tl_act *act) {
    if (act != NULL) {
        act->references++;
    }
    return act;
}

void tl_act_release(tl_pool *pool, tl_act *act) {
    if (act != NULL && --act->references == 0) {
        tl_animation_release(act->queue);
        tl_pool_give(pool, act, sizeof *act);
    }
}

const tl_animation *tl_act_queue(const tl_act *act, uint64_t *began) {
    if (began != NULL) {
        *began = act != NULL ? act->began : 0;
    }
    return act != NULL ? act->queue : tl_animation_blank();
}

// ---- The course

static double elapsed_by(const tl_act *act, uint64_t tick) {
    return tick > act->began ? (double)(tick - act->began) : 0;
}

bool tl_act_is_under_way(const tl_act *act, uint64_t tick) {
    return act != NULL && elapsed_by(act, tick) < act->ticks &&
           memcmp(act->from, act->to, sizeof act->to) != 0;
}

void tl_act_pose(const tl_act *act, uint64_t tick, int32_t pose[TL_AXES]) {
    memcpy(pose, act->to, sizeof act->to);
    double elapsed = elapsed_by(act, tick);
    for (int axis = TL_X; axis <= TL_Z && elapsed < act->ticks; axis++) {
        int64_t gone = 0;
        double way = (double)act->to[axis] - act->from[axis];
        (void)tl_quantise((tl_scale){.step = act->ticks}, way * elapsed, &gone);
        pose[axis] = (int32_t)(act->from[axis] + gone);
    }
}

// ---- The wire

static uint64_t hash_steps(const tl_act *act) {
    uint64_t began = 0;
    const tl_animation *queue = tl_act_queue(act, &began);
    uint64_t hash = tl_hash_word(tl_animation_hash(queue, 0), began);
    return tl_hash_word(hash, (uint64_t)tl_animation_limit(queue));
}

bool tl_act_same_steps(const tl_act *a, const tl_act *b) {
    return a == b || hash_steps(a) == hash_steps(b);
}

uint64_t tl_act_digest(const tl_act *act) {
    return act != NULL ? tl_hash_word(hash_steps(act), act->leads) : 0;
}

// A viewer who has not followed the queue is told no history, but for a step from whose end the
// entity is still on its way.
static int steps_to_tell(const tl_act *act, uint64_t tick) {
    tl_pair from = tl_pair_find(tl_animation_entry(act->queue, 0).step, "from");
    return 1 + (tl_act_is_under_way(act, tick) && from.type != TL_STEP_VECTOR);
}

static void write_act(tl_writer *writer, const tl_animation *known, bool same, const tl_act *act,
                      uint64_t tick) {
    tl_write_flag(writer, act->leads);
    if (tl_write_flag(writer, !same)) {
        tl_write_count(writer, tick - act->began);
        tl_animation_write_news(writer, known, act->queue, steps_to_tell(act, tick));
    }
}

void tl_act_write_whole(tl_writer *writer, const tl_act *act, uint64_t tick) {
    write_act(writer, NULL, false, act, tick);
}

void tl_act_write(tl_writer *writer, const tl_act *before, const tl_act *act, uint64_t tick) {
    bool same = before != NULL && memcmp(before->from, act->from, sizeof act->from) == 0 &&
                tl_act_same_steps(before, act);
    write_act(writer, tl_act_queue(before, NULL), same, act, tick);
}

tl_status tl_act_read(tl_reader *reader, tl_pool *pool, const tl_schema *schema,
                      const tl_act *before, uint64_t tick, tl_act **act, tl_error *error) {
    uint64_t began = 0;
    const tl_animation *queue = tl_act_queue(before, &began);
    bool leads = tl_read_flag(reader);
    if (tl_read_flag(reader)) {
        began = tick - tl_read_count(reader, tick);
        queue = tl_animation_read_news(reader, queue, &pool->allocator, error);
    } else {
        tl_animation_retain(queue);
    }
    if (queue == NULL) {
        return reader->failed ? TL_MALFORMED : TL_NO_MEMORY;
    }
    tl_status status = tl_act_create(pool, schema, queue, began, leads, act, error);
    return status == TL_RANGE ? TL_FAIL(error, TL_MALFORMED, "a step leaves the world") : status;
}
