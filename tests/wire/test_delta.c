#include "support/check.h"

#include <tellus/delta.h>

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LANES = 70,
    ROOM = MAX_LANES * 5,
};

// Packs a bit at a time, sharing no code with the codec.
typedef struct packed {
    uint8_t bytes[ROOM];
    size_t bits;
} packed;

static void put(packed *into, uint64_t value, int width) {
    for (int i = 0; i < width; i++, into->bits++) {
        into->bytes[into->bits / 8] |= (uint8_t)((value >> i & 1) << into->bits % 8);
    }
}

static tl_bytes bytes_of(const packed *from) {
    return (tl_bytes){from->bytes, (from->bits + 7) / 8};
}

typedef struct change {
    tl_lane lanes[MAX_LANES];
    uint32_t from[MAX_LANES];
    uint32_t to[MAX_LANES];
    size_t count;
} change;

static tl_layout layout_of(const change *example) {
    return (tl_layout){example->lanes, example->count};
}

static packed pack(const change *example, const uint32_t *values) {
    packed value = {0};
    for (size_t i = 0; i < example->count; i++) {
        put(&value, values[i], example->lanes[i].width);
    }
    return value;
}

static void put_changed_lane(packed *delta, tl_lane lane, int64_t from, int64_t to) {
    if (lane.subtractive && lane.width >= 9) {
        uint64_t zigzag = (uint64_t)(to > from ? 2 * (to - from) : 2 * (from - to) - 1);
        for (unsigned selector = 0; selector < 3; selector++) {
            int width = 4 << selector;
            if (width < lane.width && zigzag < TL_BIT(width)) {
                put(delta, selector, 2);
                put(delta, zigzag, width);
                return;
            }
        }
        put(delta, 3, 2);
    }
    put(delta, (uint64_t)to, lane.width);
}

// The format, written out plainly.
static packed expected_delta(const change *example, uint8_t *lane_bits) {
    packed delta = {0};
    for (size_t i = 0; i < example->count; i++) {
        put(&delta, example->from[i] != example->to[i], 1);
    }
    for (size_t i = 0; i < example->count; i++) {
        size_t start = delta.bits;
        if (example->from[i] != example->to[i]) {
            put_changed_lane(&delta, example->lanes[i], example->from[i], example->to[i]);
        }
        lane_bits[i] = (uint8_t)(1 + delta.bits - start);
    }
    return delta;
}

// Checks the delta bit for bit, and its decoding, in outputs that just fit. Gives its bits.
static size_t round_trip(const change *example) {
    tl_layout layout = layout_of(example);
    packed from = pack(example, example->from);
    packed to = pack(example, example->to);
    uint8_t expected_costs[MAX_LANES];
    packed expected = expected_delta(example, expected_costs);
    assert_int_equal(tl_layout_bits(layout), from.bits);
    assert_true(expected.bits <= tl_delta_bound(layout));

    uint8_t output[ROOM];
    uint8_t costs[MAX_LANES];
    size_t bits = 0;
    size_t size = bytes_of(&expected).size;
    memset(output, 0xFF, sizeof output);
    assert_ok(tl_delta_encode(layout, bytes_of(&from), bytes_of(&to), output, size, &bits, costs,
                              &error));
    assert_int_equal(bits, expected.bits);
    assert_memory_equal(output, expected.bytes, size);
    assert_memory_equal(costs, expected_costs, example->count);
    assert_int_equal(output[size], 0xFF);

    size = bytes_of(&to).size;
    memset(output, 0xFF, sizeof output);
    assert_ok(
        tl_delta_decode(layout, bytes_of(&from), bytes_of(&expected), output, size, &bits, &error));
    assert_int_equal(bits, expected.bits);
    assert_memory_equal(output, to.bytes, size);
    assert_int_equal(output[size], 0xFF);
    return bits;
}

static size_t cost(uint8_t width, bool subtractive, uint32_t from, uint32_t to) {
    return round_trip(&(change){{{width, subtractive}}, {from}, {to}, 1});
}

TEST(the_worked_examples_cost_what_is_documented) {
    for (uint8_t width = 1; width <= 32; width++) {
        assert_int_equal(cost(width, true, 1, 1), 1);
        assert_int_equal(cost(width, false, 1, 1), 1);
    }
    assert_int_equal(cost(1, true, 0, 1), 2);
    assert_int_equal(cost(8, true, 10, 11), 9);
    assert_int_equal(cost(8, true, 255, 0), 9);
    assert_int_equal(cost(16, true, 1000, 1003), 7);
    assert_int_equal(cost(16, true, 1000, 1100), 11);
    assert_int_equal(cost(16, true, 1000, 40000), 19);
    assert_int_equal(cost(16, true, 65535, 0), 19);
    assert_int_equal(cost(32, true, 0, 30000), 19);
}

TEST(each_selector_holds_differences_up_to_its_edge) {
    assert_int_equal(cost(32, true, 40000, 40007), 7);
    assert_int_equal(cost(32, true, 40000, 40008), 11);
    assert_int_equal(cost(32, true, 40000, 40000 - 8), 7);
    assert_int_equal(cost(32, true, 40000, 40000 - 9), 11);
    assert_int_equal(cost(32, true, 40000, 40127), 11);
    assert_int_equal(cost(32, true, 40000, 40128), 19);
    assert_int_equal(cost(32, true, 40000, 40000 - 32768), 19);
    assert_int_equal(cost(32, true, 40000, 40000 + 32768), 35);
    assert_int_equal(cost(32, true, UINT32_MAX, 0), 35);
    assert_int_equal(cost(9, true, 0, 200), 12);
    assert_int_equal(cost(16, false, 1000, 1001), 17);
}

TEST(a_selector_is_used_only_if_narrower_than_its_lane) {
    static const struct {
        tl_lane lane;
        int widths[4];
    } cases[] = {
        {{8, true}, {0, 0, 0, 0}},   {{32, false}, {0, 0, 0, 0}},  {{9, true}, {4, 8, 0, 9}},
        {{16, true}, {4, 8, 0, 16}}, {{17, true}, {4, 8, 16, 17}},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        for (int selector = 0; selector < 4; selector++) {
            assert_int_equal(tl_delta_selector_width(cases[i].lane, selector),
                             cases[i].widths[selector]);
        }
    }
    assert_int_equal(tl_delta_selector_width((tl_lane){32, true}, -1), 0);
    assert_int_equal(tl_delta_selector_width((tl_lane){32, true}, 4), 0);
}

static change random_change(tl_random *random) {
    change example = {.count = (size_t)random_int(random, 1, MAX_LANES)};
    for (size_t i = 0; i < example.count; i++) {
        int width = random_int(random, 1, 32);
        uint64_t mask = TL_BIT(width) - 1;
        uint64_t from = random_chance(random, 0.2) ? mask : tl_random_next(random);
        uint64_t step = tl_random_below(random, TL_BIT(random_int(random, 0, width)));
        example.lanes[i] = (tl_lane){(uint8_t)width, random_chance(random, 0.7)};
        example.from[i] = (uint32_t)(from & mask);
        example.to[i] = (uint32_t)((random_chance(random, 0.5) ? from + step : from - step) & mask);
    }
    return example;
}

static void random_change_round_trips(uint64_t seed) {
    change example = random_change(&(tl_random){seed});
    round_trip(&example);
}

TEST(any_change_of_any_layout_round_trips) {
    check_seeds(3000, random_change_round_trips);
}

static void a_byte_less_fails(uint64_t seed) {
    change example = random_change(&(tl_random){seed});
    tl_layout layout = layout_of(&example);
    uint8_t out[ROOM];
    packed values[] = {pack(&example, example.from), pack(&example, example.to),
                       expected_delta(&example, out)};
    tl_bytes from = bytes_of(&values[0]);
    tl_bytes to = bytes_of(&values[1]);
    tl_bytes delta = bytes_of(&values[2]);
    tl_bytes cut = {from.data, from.size - 1};
    size_t bits = 0;
    assert_fails(TL_MALFORMED, "",
                 tl_delta_encode(layout, cut, to, out, ROOM, &bits, NULL, &error));
    assert_fails(TL_MALFORMED, "",
                 tl_delta_encode(layout, to, cut, out, ROOM, &bits, NULL, &error));
    assert_fails(TL_FULL, "",
                 tl_delta_encode(layout, from, to, out, delta.size - 1, &bits, NULL, &error));
    assert_fails(TL_MALFORMED, "", tl_delta_decode(layout, cut, delta, out, ROOM, &bits, &error));
    assert_fails(TL_FULL, "", tl_delta_decode(layout, from, delta, out, cut.size, &bits, &error));
    for (size_t size = 0; size < delta.size; size++) {
        uint8_t *start = exact_copy(delta.data, size);
        assert_fails(
            TL_MALFORMED, "",
            tl_delta_decode(layout, from, (tl_bytes){start, size}, out, ROOM, &bits, &error));
        free(start);
    }
}

TEST(short_input_and_full_output_are_reported) {
    check_seeds(200, a_byte_less_fails);
}

static tl_status decode_one(tl_lane lane, uint32_t from, uint64_t selector, uint64_t rest,
                            tl_error *error) {
    packed value = {0};
    put(&value, from, 32);
    packed delta = {0};
    put(&delta, 1, 1);
    put(&delta, selector, 2);
    put(&delta, rest, 40);
    uint8_t out[8];
    size_t bits = 0;
    return tl_delta_decode((tl_layout){&lane, 1}, bytes_of(&value), bytes_of(&delta), out,
                           sizeof out, &bits, error);
}

TEST(a_delta_that_no_encoder_writes_is_malformed) {
    tl_lane lane = {16, true};
    assert_ok(decode_one(lane, 65534, 0, tl_zigzag(1), &error));
    assert_fails(TL_MALFORMED, "", decode_one(lane, 65535, 0, tl_zigzag(1), &error));
    assert_fails(TL_MALFORMED, "", decode_one(lane, 0, 1, tl_zigzag(-1), &error));
    assert_fails(TL_MALFORMED, "", decode_one(lane, 0, 2, tl_zigzag(1), &error));
    assert_fails(TL_MALFORMED, "", decode_one((tl_lane){32, true}, UINT32_MAX, 0, 2, &error));
}

TEST(a_lane_is_1_to_32_bits_wide) {
    static const uint8_t zeros[40] = {0};
    static const tl_lane lanes[] = {{0, false}, {33, true}, {255, true}};
    tl_bytes value = {zeros, sizeof zeros};
    for (size_t i = 0; i < TL_COUNT_OF(lanes); i++) {
        tl_layout layout = {&lanes[i], 1};
        uint8_t out[ROOM];
        size_t bits = 0;
        assert_fails(TL_INVALID, "lane",
                     tl_delta_encode(layout, value, value, out, ROOM, &bits, NULL, &error));
        assert_fails(TL_INVALID, "lane",
                     tl_delta_decode(layout, value, value, out, ROOM, &bits, &error));
    }
}

TEST(an_empty_layout_has_an_empty_delta) {
    assert_int_equal(round_trip(&(change){0}), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_examples_cost_what_is_documented),
        cmocka_unit_test(each_selector_holds_differences_up_to_its_edge),
        cmocka_unit_test(a_selector_is_used_only_if_narrower_than_its_lane),
        cmocka_unit_test(any_change_of_any_layout_round_trips),
        cmocka_unit_test(short_input_and_full_output_are_reported),
        cmocka_unit_test(a_delta_that_no_encoder_writes_is_malformed),
        cmocka_unit_test(a_lane_is_1_to_32_bits_wide),
        cmocka_unit_test(an_empty_layout_has_an_empty_delta),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
