// The public decoders of deltas and of motion, under any layout.
//
// What they decode, encoded and decoded again, is the same, and they read no more than is there.
#include "script.h"

#include <tellus/delta.h>
#include <tellus/motion.h>

#include <string.h>

enum {
    LANES = 6,
    VALUE_SIZE = 4 * LANES,
    MAX_DELTA = 2 * VALUE_SIZE,
};

// Each is decoded against what the last of its sort gave.
enum {
    DELTA,  // for each lane a width, with the top bit set if it is subtractive 1,  the delta
    MOTION, // the age, or 0 for a whole one 1,  the code; the script's first also has 4 widths
    OPS,
};

static void decode_delta(uint8_t value[VALUE_SIZE], tl_bytes bytes) {
    tl_lane lanes[LANES];
    for (size_t i = 0; i < LANES; i++) {
        uint64_t lane = take_number(&bytes, 1);
        lanes[i] = (tl_lane){(uint8_t)(lane & 0x3F), lane >= 0x80};
    }
    tl_layout layout = {lanes, LANES};
    tl_bytes old = {value, VALUE_SIZE};
    uint8_t decoded[VALUE_SIZE] = {0};
    size_t bits = 0;
    tl_error failure;
    if (!succeeded(tl_delta_decode(layout, old, bytes, decoded, VALUE_SIZE, &bits, &failure),
                   &failure)) {
        return;
    }
    assert_in_range(bits, LANES, TL_MIN(8 * bytes.size, tl_delta_bound(layout)));
    uint8_t delta[MAX_DELTA];
    uint8_t again[VALUE_SIZE] = {0};
    size_t shortest = 0;
    assert_ok(tl_delta_encode(layout, old, (tl_bytes){decoded, VALUE_SIZE}, delta, sizeof delta,
                              &shortest, NULL, &error));
    assert_ok(tl_delta_decode(layout, old, (tl_bytes){delta, (shortest + 7) / 8}, again, VALUE_SIZE,
                              &bits, &error));
    assert_int_equal(bits, shortest);
    assert_memory_equal(again, decoded, VALUE_SIZE);
    memcpy(value, decoded, VALUE_SIZE);
}

static void decode_motion(tl_motion_layout layout, tl_motion *motion, tl_bytes bytes) {
    int age = (int)take_number(&bytes, 1);
    const tl_motion *base = age != 0 ? motion : NULL;
    tl_motion decoded;
    size_t bits = 0;
    tl_error failure;
    if (!succeeded(tl_motion_decode(layout, base, age, bytes, &decoded, &bits, &failure),
                   &failure)) {
        return;
    }
    assert_in_range(bits, 0, 8 * bytes.size);
    uint8_t code[TL_MOTION_MAX_BYTES];
    tl_motion again;
    assert_ok(tl_motion_encode(layout, NULL, 0, &decoded, code, sizeof code, &bits, &error));
    assert_ok(
        tl_motion_decode(layout, NULL, 0, (tl_bytes){code, (bits + 7) / 8}, &again, &bits, &error));
    assert_memory_equal(&again, &decoded, sizeof again);
    *motion = decoded;
}

void fuzz_run(tl_bytes input) {
    uint8_t value[VALUE_SIZE] = {0};
    tl_motion motion = {0};
    tl_motion_layout layout = {0};
    bool laid_out = false;
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        if (next.op == DELTA) {
            decode_delta(value, next.bytes);
            continue;
        }
        for (size_t axis = 0; !laid_out && axis < TL_AXES; axis++) {
            layout.bits[axis] = (uint8_t)take_number(&next.bytes, 1);
        }
        laid_out = true;
        decode_motion(layout, &motion, next.bytes);
    }
}

static void save_deltas(void) {
    const tl_lane lanes[LANES] = {{1, false}, {8, true},  {9, true},
                                  {20, true}, {32, true}, {32, false}};
    tl_random random = {1};
    uint8_t old[VALUE_SIZE] = {0};
    script seed = {0};
    for (int i = 0; i < 6; i++) {
        uint8_t bytes[LANES + MAX_DELTA];
        for (size_t lane = 0; lane < LANES; lane++) {
            bytes[lane] = (uint8_t)(lanes[lane].width | lanes[lane].subtractive << 7);
        }
        uint8_t value[VALUE_SIZE];
        memcpy(value, old, sizeof value);
        random_fill(&random, value + 2 * (size_t)i, 2);
        size_t bits = 0;
        assert_ok(tl_delta_encode((tl_layout){lanes, LANES}, (tl_bytes){old, sizeof old},
                                  (tl_bytes){value, sizeof value}, bytes + LANES, MAX_DELTA, &bits,
                                  NULL, &error));
        script_add(&seed, DELTA, bytes, LANES + (bits + 7) / 8);
        memcpy(old, value, sizeof old);
    }
    fuzz_save_seed(&seed);
}

static void save_motions(void) {
    const tl_motion_layout layout = {{21, 21, 32, 8}};
    tl_tracker tracker = tl_tracker_start(layout, (int32_t[TL_AXES]){0});
    script seed = {0};
    script_add(&seed, MOTION, layout.bits, sizeof layout.bits);
    for (int32_t tick = 0; tick < 8; tick++) {
        tl_motion base = tracker.motion;
        tl_tracker_step(&tracker, layout, (int32_t[]){30 * tick, -tick * tick, 0, 7 * tick});
        uint8_t bytes[1 + TL_MOTION_MAX_BYTES] = {tick % 4 != 0};
        size_t bits = 0;
        assert_ok(tl_motion_encode(layout, bytes[0] ? &base : NULL, 1, &tracker.motion, bytes + 1,
                                   TL_MOTION_MAX_BYTES, &bits, &error));
        script_add(&seed, MOTION, bytes, 1 + (bits + 7) / 8);
    }
    fuzz_save_seed(&seed);
}

void fuzz_make_seeds(void) {
    save_deltas();
    save_motions();
}
