// Steps, queues and playheads for web/src/workbench.ts. JavaScript keeps each as its bytes, and
// brings it here for the length of one call. Functions of the library whose arguments are all
// numbers and pointers need no glue: web/build.mjs exports them as they are.
#include "glue.h"

#include "base/error.h"

#include <stdlib.h>

// ---- Steps

// The caller frees it.
EXPORT(createStep)
tl_step *tl_web_create_step(const uint8_t *data, size_t size, tl_step_pairs which,
                            tl_error *error) {
    tl_step *step = malloc(sizeof *step);
    if (step == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
    } else if (tl_step_decode(step, (tl_bytes){data, size}, which, error) != TL_OK) {
        free(step);
        return NULL;
    }
    return step;
}

EXPORT(setPair)
tl_status tl_web_set_pair(tl_step *step, const char *key, tl_step_type type, const char *text,
                          double x, double y, double z, tl_error *error) {
    tl_step_value value = {.type = type, .text = text};
    if (type == TL_STEP_BOOL) {
        value = tl_step_bool(x != 0);
    } else if (type == TL_STEP_NUMBER) {
        value = tl_step_number(x);
    } else if (type == TL_STEP_VECTOR) {
        value = tl_step_vector(x, y, z);
    }
    return tl_step_set(step, key, value, error);
}

static void push_step_value(tl_step_value value) {
    if (value.type == TL_STEP_BOOL) {
        tl_js_push_bool(value.truth);
    } else if (value.type == TL_STEP_NUMBER) {
        tl_js_push_number(value.number);
    } else if (value.type == TL_STEP_VECTOR) {
        for (int i = 0; i < 3; i++) {
            tl_js_push_number(value.vector[i]);
        }
        tl_js_push_list(3);
    } else {
        tl_web_push_string(value.type != TL_STEP_AUTO ? value.text : NULL);
    }
}

// As [bytes, [[key, persistent, type, value]...]].
EXPORT(pushStep) void tl_web_push_step(const tl_step *step) {
    tl_bytes encoding = tl_step_encode(step);
    tl_js_push_bytes(encoding.data, encoding.size);
    uint32_t count = 0;
    tl_step_pair pair;
    for (size_t cursor = 0; tl_step_next(step, &cursor, &pair); count++) {
        tl_web_push_string(pair.key);
        tl_js_push_bool(pair.persistent);
        tl_js_push_number(pair.value.type);
        push_step_value(pair.value);
        tl_js_push_list(4);
    }
    tl_js_push_list(count);
    tl_js_push_list(2);
}

// ---- Queues

// The caller releases it.
EXPORT(createQueue)
const tl_animation *tl_web_create_queue(const uint8_t *data, size_t size, tl_error *error) {
    return tl_animation_deserialise((tl_bytes){data, size}, NULL, error);
}

EXPORT(pushQueue) void tl_web_push_queue(const tl_animation *queue) {
    tl_bytes bytes = tl_animation_serialise(queue);
    tl_js_push_bytes(bytes.data, bytes.size);
    tl_js_push_number(tl_animation_limit(queue));
    int count = tl_animation_count(queue);
    for (int age = 0; age < count; age++) {
        tl_js_push_hash(tl_animation_hash(queue, age));
    }
    tl_js_push_list((uint32_t)count);
    tl_js_push_list(3);
}

// As [x, y, z, facing, plane].
EXPORT(pushPlace) void tl_web_push_place(const tl_animation *queue, double elapsed) {
    tl_animation_place place = tl_animation_place_at(queue, elapsed);
    tl_js_push_number(place.pose.x);
    tl_js_push_number(place.pose.y);
    tl_js_push_number(place.pose.z);
    tl_js_push_number(place.pose.facing);
    tl_web_push_string(place.plane);
    tl_js_push_list(5);
}

EXPORT(pushDiff)
tl_status tl_web_push_diff(const tl_animation *before, const tl_animation *after, tl_error *error) {
    size_t capacity = tl_animation_diff_bound(after);
    uint8_t *diff = malloc(capacity);
    if (diff == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    size_t size = 0;
    tl_status status = tl_animation_diff(before, after, diff, capacity, &size, error);
    if (status == TL_OK) {
        tl_js_push_bytes(diff, size);
    }
    free(diff);
    return status;
}

static void push_line(void *count, const char *line) {
    tl_web_push_string(line);
    (*(uint32_t *)count)++;
}

// On success it pushes a list of what changed, which is empty unless `reported`.
EXPORT(patch)
const tl_animation *tl_web_patch(const tl_animation *before, const uint8_t *diff, size_t size,
                                 bool reported, tl_error *error) {
    uint32_t count = 0;
    tl_patch_sink sink = {push_line, &count};
    const tl_animation *after =
        tl_animation_patch(before, (tl_bytes){diff, size}, reported ? &sink : NULL, NULL, error);
    if (after != NULL) {
        tl_js_push_list(count);
    }
    return after;
}

// ---- The playhead

// Moves a playhead that has reached a hash in `played`, which is NULL at first. It pushes
// [cue, the hash now reached, whether that is in `queue` and no longer in `played`].
EXPORT(pushCue)
void tl_web_push_cue(const tl_animation *played, uint64_t reached, const tl_animation *queue,
                     tl_step *step) {
    tl_playhead playhead = {reached, tl_animation_retain(played)};
    tl_js_push_number(tl_playhead_next(&playhead, queue, step));
    tl_js_push_hash(playhead.reached);
    tl_js_push_bool(playhead.queue == queue);
    tl_js_push_list(3);
    tl_playhead_reset(&playhead);
}
