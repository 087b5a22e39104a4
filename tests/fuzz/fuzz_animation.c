// Steps as text and as bytes, and queues as bytes and as diffs. Each record works on one queue.
//
// Whatever is taken survives being written and read again, in every one of those forms.
#include "script.h"

#include "support/heap.h"
#include "world/animation.h"

#include <math.h>
#include <stdlib.h>

enum {
    STEP_TEXT,
    STEP_BYTES,
    QUEUE,
    DIFF,
    NEWS, // a diff as it is in a frame, with no check for a mutation to spoil
    OPS,
};

static void check_step(const tl_step *step) {
    static char text[TL_MAX_STEP_TEXT];
    tl_step again;
    assert_in_range(tl_step_print(step, text, sizeof text), 0, sizeof text - 1);
    assert_ok(tl_step_parse(&again, text, &error));
    require(same_bytes(tl_step_encode(&again), tl_step_encode(step)), "%s is misread", text);
    assert_ok(tl_step_decode(&again, tl_step_encode(step), TL_ALL_PAIRS, &error));
    assert_true(same_bytes(tl_step_encode(&again), tl_step_encode(step)));
}

static void hear_line(void *context, const char *line) {
    (void)context;
    assert_null(strchr(line, '\n'));
}

static tl_bytes diff_of(const tl_animation *before, const tl_animation *after) {
    size_t size = tl_animation_diff_bound(after);
    uint8_t *diff = malloc(size);
    assert_ok(tl_animation_diff(before, after, diff, size, &size, &error));
    return (tl_bytes){diff, size};
}

static void check_is(const tl_animation *made, const tl_animation *expected) {
    assert_true(made != NULL && tl_animation_equal(made, expected));
    tl_animation_release(made);
}

static void check_queue(const tl_animation *before, const tl_animation *queue) {
    assert_in_range(tl_animation_count(queue), 1, tl_animation_limit(queue));
    check_is(tl_animation_deserialise(tl_animation_serialise(queue), NULL, NULL), queue);
    tl_bytes diff = diff_of(before, queue);
    check_is(tl_animation_patch(before, diff, &(tl_patch_sink){hear_line, NULL}, NULL, NULL),
             queue);
    free((void *)diff.data);

    tl_pose pose = tl_animation_place_at(queue, 0.1).pose;
    assert_true(isfinite(pose.x + pose.y + pose.z + pose.facing));
    tl_step step;
    assert_true(tl_animation_step(queue, 0, TL_ALL_PAIRS, &step));
    check_step(&step);
}

// NULL if the record is refused.
static const tl_animation *apply(const tl_animation *queue, script_record next,
                                 const tl_allocator *allocator, tl_error *error) {
    if (next.op == QUEUE) {
        return tl_animation_deserialise(next.bytes, allocator, error);
    }
    if (next.op == DIFF) {
        return tl_animation_patch(queue, next.bytes, NULL, allocator, error);
    }
    if (next.op == NEWS) {
        return tl_animation_read_news(&(tl_reader){.bytes = next.bytes}, queue, allocator, error);
    }
    tl_step step;
    if ((next.op == STEP_TEXT ? tl_step_parse(&step, next.text, error)
                              : tl_step_decode(&step, next.bytes, TL_ALL_PAIRS, error)) != TL_OK) {
        return NULL;
    }
    assert_true(next.op == STEP_TEXT || same_bytes(tl_step_encode(&step), next.bytes));
    check_step(&step);
    return tl_animation_animate(queue, &step, 0.25, allocator, error);
}

// A playhead gets to the newest step in no more cues than there are steps.
static void catch_up(tl_playhead *playhead, const tl_animation *queue) {
    tl_step step;
    for (int cues = 0; tl_playhead_next(playhead, queue, &step) != TL_CUE_NONE; cues++) {
        assert_in_range(cues, 0, tl_animation_count(queue));
    }
}

void fuzz_run(tl_bytes input) {
    test_heap heap = {0};
    tl_allocator allocator = heap_allocator(&heap);
    tl_playhead playhead = {0};
    const tl_animation *queue = tl_animation_blank();
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        tl_error error;
        const tl_animation *after = apply(queue, next, &allocator, &error);
        if (succeeded(after != NULL ? TL_OK : error.status, &error)) {
            check_queue(queue, after);
            catch_up(&playhead, after);
            tl_animation_release(queue);
            queue = after;
        }
    }
    tl_playhead_reset(&playhead);
    tl_animation_release(queue);
    assert_int_equal(heap.blocks, 0);
}

void fuzz_make_seeds(void) {
    static const char *const steps[] = {
        "action:walk xyz=8,-0.125,2.5 facing=auto duration:1.5",
        "action:'chop' open=true hp=1e3 say:\"h\u00e9 \\\"you\\\"\\x0a\"",
        "action:walk xyz=9,0,2.5 plane=cellar bp=tree duration:0.5",
    };
    script seeds[OPS] = {0};
    const tl_animation *queue = tl_animation_blank();
    for (size_t i = 0; i < TL_COUNT_OF(steps); i++) {
        tl_step step;
        assert_ok(tl_step_parse(&step, steps[i], &error));
        const tl_animation *after = tl_animation_animate(queue, &step, 0.25, NULL, NULL);
        assert_non_null(after);
        tl_bytes diff = diff_of(queue, after);
        const tl_bytes forms[OPS] = {{(const uint8_t *)steps[i], strlen(steps[i])},
                                     tl_step_encode(&step),
                                     tl_animation_serialise(after),
                                     diff,
                                     diff};
        for (int op = 0; op < OPS; op++) {
            script_add(&seeds[op], op, forms[op].data, forms[op].size);
        }
        free((void *)diff.data);
        tl_animation_release(queue);
        queue = after;
    }
    tl_animation_release(queue);
    for (int op = 0; op < OPS; op++) {
        fuzz_save_seed(&seeds[op]);
    }
}
