// Each handler's behaviour and rate, against the published figures.
#include "items/works.h"

#include <stdio.h>

enum {
    WARM_UP = 60 * 60,
    MEASURED = 60 * 120,
};

#define assert_rate(actual, expected) assert_near(actual, expected, 0.005 * (expected) + 1e-9)

static int set_up(void **state) {
    *state = works_open();
    return 0;
}

static int tear_down(void **state) {
    works_close(*state);
    return 0;
}

// Of an item being used up, as in a sink, once all is steady.
static double rate_of(test_works *works, tl_item item) {
    works_run(works, WARM_UP);
    uint64_t before = tl_factory_used(works->factory, item);
    works_run(works, MEASURED);
    return (double)(tl_factory_used(works->factory, item) - before) * 60 / MEASURED;
}

// The layout lies across the corner of four districts, so its runs are cut into several lines.
static double rate_in(const char *layout, tl_item item) {
    test_works *works = works_open();
    works_draw(works, -3, -1, layout);
    double rate = rate_of(works, item);
    works_close(works);
    return rate;
}

static const tl_belt_lane *lane_at(const test_works *works, int x, int y, int side) {
    return tl_line_lane(tl_unit_of(works_at(works, x, y))->pieces->line, side);
}

// ---- Belts

TEST(belts_carry_15_30_and_45_a_second) {
    assert_rate(rate_in("+>1>1>1>1>1>->", ORE), 15);
    assert_rate(rate_in("+>2>2>2>2>2>->", ORE), 30);
    assert_rate(rate_in("+>3>3>3>3>3>->", ORE), 45);
    assert_rate(rate_in("+>3>2>3>3>3>->", ORE), 30);
    assert_rate(rate_in("+>3>3>1>2>3>->", ORE), 15);
}

TEST(curves_keep_both_lanes_apart_and_full) {
    test_works *works = *state;
    works_draw(works, -2, -1,
               "+>3>3v..3>3>->\n"
               "....3v..3^\n"
               "....3>3>3^");
    works_set_up(works, -2, -1, (tl_setup){.item = ORE, .right_item = COAL});
    assert_rate(rate_of(works, COAL), 22.5);
    assert_int_equal(lane_at(works, 3, -1, 0)->parcels[0].item, ORE);
    assert_int_equal(lane_at(works, 3, -1, 1)->parcels[0].item, COAL);
}

TEST(a_belt_that_meets_the_side_of_another_fills_its_near_lane) {
    test_works *works = *state;
    works_draw(works, 0, 0,
               "..+v\n"
               "..3v\n"
               "3>3>3>3>->");
    assert_rate(rate_of(works, ORE), 22.5);
    assert_int_equal(lane_at(works, 2, 2, 1)->count, 0);
    assert_rate(rate_in("..+v\n..1v\n..1>1>->\n..1^\n..+^", ORE), 15);
}

TEST(side_loading_yields_to_a_full_belt_wherever_lines_are_cut) {
    for (int x = -4; x <= 0; x++) {
        test_works *works = works_open();
        works_draw(works, x, 0,
                   "......+v\n"
                   "......1v\n"
                   "+>1>1>1>1>1>->");
        works_set_up(works, x + 3, 0, (tl_setup){.item = COAL});
        assert_rate(rate_of(works, COAL), 0);
        works_close(works);
    }
}

TEST(belts_go_neither_head_on_nor_into_machines) {
    assert_rate(rate_in("+>1>1<->", ORE), 0);
    test_works *works = *state;
    works_draw(works, 0, 0, "+>1>E>\n\n\n+>1>c>");
    works_run(works, 600);
    assert_int_equal(held_by(works_at(works, 2, 0), ORE) + held_by(works_at(works, 2, 3), ORE), 0);
}

TEST(tunnels_reach_5_and_9_tiles_under_anything) {
    assert_rate(rate_in("+>1>t>1^c^....T>1>->", ORE), 15);
    assert_rate(rate_in("+>1>t>..........T>1>->", ORE), 0);
    assert_rate(rate_in("+>u>t>....T>........U>->", ORE), 45);
    assert_rate(rate_in("+>u>..................U>->", ORE), 0);
    assert_rate(rate_in("+>t>1>->", ORE), 0);
    assert_rate(rate_in("+>1>T>->", ORE), 0);
}

TEST(only_one_lane_gets_past_the_hood_of_a_tunnel) {
    test_works *works = *state;
    works_draw(works, 0, 0, "+v\n1v\nt>..T>->");
    works_set_up(works, 0, 0, (tl_setup){.item = ORE, .right_item = COAL});
    assert_rate(rate_of(works, COAL), 7.5);
    assert_int_equal(tl_factory_used(works->factory, ORE), 0);
}

TEST(what_comes_from_behind_stays_although_the_belt_before_has_just_gone) {
    const char *layouts[] = {"1>1>1>", "1>1>s>", "3>3>z>"};
    for (int i = 0; i < 3; i++) {
        test_works *works = works_open();
        works_draw(works, 0, 0, layouts[i]);
        works_run(works, 1);
        assert_ok(tl_structure_remove(works_at(works, 1, 0), &(tl_stock){0}, &error));
        tl_offset behind = {2 * TL_TILE + 1, TL_TILE / 4};
        assert_true(tl_factory_place(works->factory, 0, behind, TL_BY_BELT, ORE));
        works_run(works, 1);
        assert_int_equal(works_count(works).counts[ORE], 1);
        works_close(works);
    }
}

// ---- Loops

static int count_passing(test_works *works, int x, int y, int side) {
    int passed = 0;
    for (int tick = 0; tick < 1200; tick++) {
        int32_t before = lane_at(works, x, y, side)->front;
        works_run(works, 1);
        passed += lane_at(works, x, y, side)->front != before;
    }
    return passed;
}

TEST(a_loop_that_arms_have_filled_moves_at_full_speed) {
    for (int corner = -2; corner <= 2; corner += 2) {
        test_works *works = works_open();
        works_draw(works, corner, corner - 2,
                   "..+v+v+v\n"
                   "..fvavqv\n"
                   "1>1>1>1>1v\n"
                   "1^......1v\n"
                   "1^t<..t<1<");
        works_set_up(works, corner + 1, corner + 2, (tl_setup){.exit = true});
        works_run(works, WARM_UP);
        uint32_t in_hand = 3 + 3 * 2;
        assert_int_equal(works_count(works).counts[ORE] - in_hand, 12 * 4);
        assert_int_equal(count_passing(works, corner, corner, 1), 1200);
        works_close(works);
    }
}

TEST(a_jam_that_is_made_into_a_loop_moves) {
    for (int corner = -2; corner <= 2; corner += 4) {
        test_works *works = works_open();
        works_draw(works, corner - 2, corner,
                   "+>1>1>1>1>1v\n"
                   "....1^....1v\n"
                   "....1^1<1<1<");
        works_run(works, WARM_UP);
        assert_int_equal(count_passing(works, corner + 3, corner + 2, 0), 0);
        assert_ok(tl_structure_remove(works_at(works, corner - 1, corner), &(tl_stock){0}, &error));
        works_run(works, 60);
        for (int side = 0; side < TL_LANES; side++) {
            assert_int_equal(count_passing(works, corner + 3, corner + 2, side), 1200);
        }
        works_close(works);
    }
}

TEST(a_loop_that_is_filled_through_a_splitter_moves_at_full_speed) {
    static const char *const layouts[] = {
        "....+>s>..\n..1>1>..1>1v\n..1^......1v\n..1^1<1<1<1<",
        "....+>s>1>1v\n..1>1>....1v\n..1^......1v\n..1^1<1<1<1<",
    };
    for (int i = 0; i < 4; i++) {
        int left = i < 2 ? 2 : -3;
        test_works *works = works_open();
        works_draw(works, left, left, layouts[i % 2]);
        works_run(works, WARM_UP);
        test_works *plain = works_open();
        tl_factory_set_plain(plain->factory, true);
        works_draw(plain, left, left, layouts[i % 2]);
        works_run(plain, WARM_UP);
        assert_int_equal(tl_world_hash(plain->world), tl_world_hash(works->world));
        works_close(plain);
        assert_true(works_count(works).counts[ORE] >= 2 * 4 * 13); // twelve tiles, and the feed
        for (int side = 0; side < TL_LANES; side++) {
            assert_int_equal(count_passing(works, left + 3, left + 3, side), 1200);
        }
        works_close(works);
    }
}

// Hands are not held to a loop's room, and may use any gap.
static void moves_when_stuffed(uint64_t seed) {
    tl_random random = {seed};
    char layout[] = "1>1>1v\n1^1<1<";
    for (char *at = layout; (at = strchr(at, '1')) != NULL; at++) {
        *at = (char)('1' + (seed % 2 == 0 ? random_int(&random, 0, 2) : (int)(seed % 3)));
    }
    test_works *works = works_open();
    int corner = random_int(&random, -2, 0);
    works_draw(works, corner, corner, layout);
    for (int tick = 0; tick < 3000; tick++) {
        works_run(works, 1);
        int tile = random_int(&random, 0, 5);
        tl_structure_insert(works_at(works, corner + tile % 3, corner + tile / 3), ORE, 1);
    }
    works_run(works, 600);
    assert_true(works_count(works).counts[ORE] >= 23); // of 24 that a lane has room for
    assert_true(count_passing(works, corner, corner, 1) >= 600);
    works_close(works);
}

TEST(a_loop_that_hands_have_stuffed_keeps_moving) {
    check_seeds(30, moves_when_stuffed);
}

// ---- Splitters

// Two belts in from the west, and two out to sinks or dead ends.
static void draw_splitter(test_works *works, bool left_in, bool right_in, bool right_out) {
    char layout[64];
    (void)snprintf(layout, sizeof layout, "%s3>z>3>3>->\n%s3>..3>3>%s", left_in ? "+>" : "..",
                   right_in ? "+>" : "..", right_out ? "->" : "..");
    works_draw(works, -2, -1, layout);
    if (right_in) {
        works_set_up(works, -2, 0, (tl_setup){.item = COAL});
    }
}

static int count_on(const test_works *works, int x, int y, tl_item item) {
    return (int)(held_by(works_at(works, x, y), item) + held_by(works_at(works, x + 1, y), item));
}

TEST(a_splitter_halves_one_belt_and_keeps_its_lanes) {
    test_works *works = *state;
    draw_splitter(works, true, false, true);
    works_set_up(works, -2, -1, (tl_setup){.item = ORE, .right_item = GEAR});
    assert_rate(rate_of(works, ORE), 22.5);
    for (int y = -1; y <= 0; y++) {
        assert_int_equal(lane_at(works, 1, y, 1)->parcels[0].item, GEAR);
    }
    uint32_t seen[2] = {0};
    for (int tick = 0; tick < 160; tick++) {
        works_run(works, 1);
        seen[0] += held_by(works_at(works, 1, -1), ORE);
        seen[1] += held_by(works_at(works, 1, 0), ORE);
    }
    assert_int_equal(seen[0], seen[1]);
}

TEST(a_splitter_carries_two_full_belts) {
    draw_splitter(*state, true, true, true);
    assert_rate(rate_of(*state, ORE), 45);
    assert_rate(rate_of(*state, COAL), 45);
}

TEST(a_splitter_merges_by_turns_or_by_priority) {
    draw_splitter(*state, true, true, false);
    assert_rate(rate_of(*state, ORE), 22.5);
    assert_rate(rate_of(*state, COAL), 22.5);
    works_set_up(*state, 0, 0, (tl_setup){.input = TL_RIGHT});
    assert_rate(rate_of(*state, COAL), 45);
}

TEST(a_splitter_favours_an_output_until_it_is_full) {
    test_works *works = *state;
    draw_splitter(works, true, false, true);
    works_set_up(works, 0, 0, (tl_setup){.output = TL_RIGHT});
    assert_rate(rate_of(works, ORE), 45);
    assert_int_equal(count_on(works, 1, -1, ORE), 0);
    assert_ok(tl_structure_remove(works_at(works, 3, 0), &(tl_stock){0}, &error));
    assert_rate(rate_of(works, ORE), 45);
}

TEST(a_filter_sends_its_item_one_way_and_all_else_the_other) {
    test_works *works = *state;
    draw_splitter(works, true, true, true);
    works_set_up(works, 0, 0, (tl_setup){.item = ORE, .output = TL_RIGHT});
    assert_rate(rate_of(works, ORE), 45);
    assert_int_equal(count_on(works, 1, -1, ORE) + count_on(works, 1, 0, COAL), 0);
}

// ---- Arms

TEST(arms_move_an_item_in_each_cycle) {
    assert_rate(rate_in("+>1>b>->", ORE), 60.0 / 100);
    assert_rate(rate_in("+>1>a>->", ORE), 60.0 / 72);
    assert_rate(rate_in("+>1>c^l>c^->", ORE), 60.0 / 50);
    assert_rate(rate_in("+>1>f>c^f>1>->", ORE), 60.0 / 26);
}

TEST(an_arm_drops_on_the_far_lane) {
    test_works *works = *state;
    works_draw(works, 0, 0, "..+v\n..fv\n1>1>1>1>->");
    works_run(works, 200);
    assert_int_equal(lane_at(works, 1, 2, 0)->count, 0);
    assert_true(lane_at(works, 1, 2, 1)->count > 0);
}

// Their cycles share no factor with the belt's, so most gaps are shorter than an item.
TEST(arms_fill_a_belt_completely) {
    assert_rate(rate_in("+v+v+v+v\nfvfvfvav\n1>1>1>1>1>->", ORE), 7.5);
    assert_rate(rate_in("+v+v+v\nfvqvqv\n3>3>3>3>->", ORE), 22.5);
}

// ---- Machines

TEST(drills_mine_a_quarter_and_a_half_a_second) {
    assert_rate(rate_in("..-^\n..1^\nD^", ORE), 0.5);
    test_works *works = *state;
    works_draw(works, 0, 0, "-^\nd^..a<+^");
    works_set_up(works, 3, 1, (tl_setup){.item = COAL});
    assert_rate(rate_of(works, ORE), 0.25);
    assert_near(rate_of(works, COAL), 150e3 / 4e6, 0.005);
}

TEST(furnaces_smelt_at_their_speed_while_they_have_fuel) {
    const char *layouts[] = {"+>a>F^..a>->\n+>a>", "+>a>G^..a>->\n+>a>"};
    for (int i = 0; i < 2; i++) {
        test_works *works = works_open();
        works_draw(works, 0, 0, layouts[i]);
        assert_rate(rate_of(works, PLATE), 0);
        assert_int_equal(works_at(works, 2, 0)->activity, TL_UNFUELLED);
        works_set_up(works, 0, 1, (tl_setup){.item = COAL});
        works_build(works, 'a', 2, 2, TL_NORTH, (tl_setup){0});
        works_build(works, '+', 2, 3, TL_SOUTH, (tl_setup){.item = COAL});
        assert_near(rate_of(works, PLATE), (i + 1) / 3.2, 0.01);
        assert_near(rate_of(works, COAL), 90e3 / 4e6, 0.009);
        works_close(works);
    }
    assert_rate(rate_in("+>a>E^....a>->", PLATE), 2 / 3.2);
}

TEST(assemblers_craft_at_their_speed) {
    const double speeds[] = {0.5, 0.75, 1.25};
    for (int i = 0; i < 3; i++) {
        test_works *works = works_open();
        works_draw(works, 0, 0, "+>q>......q>->\n+>q>");
        works_build(works, (char)('A' + i), 2, 0, TL_NORTH, (tl_setup){.recipe = MAKE_GEAR});
        works_set_up(works, 0, 0, (tl_setup){.item = PLATE});
        works_set_up(works, 0, 1, (tl_setup){.item = COAL});
        assert_rate(rate_of(works, GEAR), speeds[i] / 0.5);

        // This one takes no whole number of steps.
        works_set_up(works, 2, 0, (tl_setup){.recipe = MAKE_WIDGET});
        assert_ok(tl_structure_remove(works_at(works, 1, 0), &(tl_stock){0}, &error));
        works_draw(works, 2, -2, "+v\nqv");
        works_draw(works, 3, 3, "qvq^\n-v+^");
        works_set_up(works, 4, 4, (tl_setup){.item = COAL});
        assert_rate(rate_of(works, SCRAP), speeds[i] / 0.11);
        works_close(works);
    }
}

TEST(rates_are_the_same_at_a_lower_tick_rate) {
    test_catalogue catalogue;
    fill_catalogue(&catalogue);
    test_works *works = works_open_with(&catalogue.whole, 20);
    works_draw(works, 0, 0, "+>3>3>->");
    assert_rate(rate_of(works, ORE) / 3, 45);
    works_close(works);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(belts_carry_15_30_and_45_a_second),
        FIXTURE_TEST(curves_keep_both_lanes_apart_and_full),
        FIXTURE_TEST(a_belt_that_meets_the_side_of_another_fills_its_near_lane),
        cmocka_unit_test(side_loading_yields_to_a_full_belt_wherever_lines_are_cut),
        FIXTURE_TEST(belts_go_neither_head_on_nor_into_machines),
        cmocka_unit_test(tunnels_reach_5_and_9_tiles_under_anything),
        FIXTURE_TEST(only_one_lane_gets_past_the_hood_of_a_tunnel),
        cmocka_unit_test(what_comes_from_behind_stays_although_the_belt_before_has_just_gone),
        cmocka_unit_test(a_loop_that_arms_have_filled_moves_at_full_speed),
        cmocka_unit_test(a_jam_that_is_made_into_a_loop_moves),
        cmocka_unit_test(a_loop_that_is_filled_through_a_splitter_moves_at_full_speed),
        cmocka_unit_test(a_loop_that_hands_have_stuffed_keeps_moving),
        FIXTURE_TEST(a_splitter_halves_one_belt_and_keeps_its_lanes),
        FIXTURE_TEST(a_splitter_carries_two_full_belts),
        FIXTURE_TEST(a_splitter_merges_by_turns_or_by_priority),
        FIXTURE_TEST(a_splitter_favours_an_output_until_it_is_full),
        FIXTURE_TEST(a_filter_sends_its_item_one_way_and_all_else_the_other),
        cmocka_unit_test(arms_move_an_item_in_each_cycle),
        FIXTURE_TEST(an_arm_drops_on_the_far_lane),
        cmocka_unit_test(arms_fill_a_belt_completely),
        FIXTURE_TEST(drills_mine_a_quarter_and_a_half_a_second),
        cmocka_unit_test(furnaces_smelt_at_their_speed_while_they_have_fuel),
        cmocka_unit_test(assemblers_craft_at_their_speed),
        cmocka_unit_test(rates_are_the_same_at_a_lower_tick_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
