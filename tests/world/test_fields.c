// What a field of each type stores, and what it refuses.
#include "support/sample.h"

#include <math.h>
#include <string.h>

static tl_world *world;
static tl_entity thing;

static int set_up(void **state __attribute__((unused))) {
    world = sample_world(NULL, NULL);
    thing = spawn_at(world, THING, 0, 0);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    sample_world_destroy(world);
    return 0;
}

static tl_value get(int field) {
    return tl_entity_get(world, thing, field);
}

static tl_value stored(int field, tl_value value) {
    set_field(world, thing, field, value);
    return get(field);
}

static double stored_number(int field, double number) {
    return stored(field, tl_number(number)).number;
}

// The refusal must name the field, and leave the world as it was.
#define assert_refused_call(status, field, call)                                         \
    do {                                                                                 \
        uint64_t before = tl_world_hash(world);                                          \
        const tl_shape *shape = tl_schema_shape(tl_world_schema(world), TL_KIND, THING); \
        assert_fails(status, shape->fields[field].name, call);                           \
        assert_int_equal(tl_world_hash(world), before);                                  \
    } while (0)

#define assert_refused(status, field, value) \
    assert_refused_call(status, field, tl_entity_set(world, thing, field, value, &error))

static tl_status splice(int field, uint32_t index, uint32_t remove, tl_value insert,
                        tl_error *error) {
    return tl_entity_splice(world, thing, field, index, remove, insert, error);
}

static tl_status put(int field, tl_value key, tl_value item, tl_error *error) {
    return tl_entity_put(world, thing, field, key, item, error);
}

TEST(fields_start_at_their_initial_values_and_none_restores_them) {
    tl_entity fresh = spawn_at(world, THING, 0, 0);
    assert_value(get(HP), tl_number(100));
    assert_value(get(WEIGHT), tl_number(0));
    assert_value(get(FLAG), tl_bool(false));
    assert_value(get(MOOD), tl_text("calm"));
    assert_value(get(LABEL), tl_text(""));
    assert_value(get(TARGET), tl_none());
    assert_value(get(SCORES), tl_list(NULL, 0));
    assert_value(get(STOCK), tl_map(NULL, 0));

    tl_random random = {1};
    for (int field = 0; field < FIELD_COUNT; field++) {
        while (tl_value_equal(get(field), tl_entity_get(world, fresh, field))) {
            assert_ok(
                scramble_field(world, thing, field, spawn_at(world, ROCK, 0, 0), &random, &error));
        }
        assert_value(stored(field, tl_none()), tl_entity_get(world, fresh, field));
    }
}

TEST(a_range_without_zero_starts_at_the_end_nearest_it) {
    const tl_field fields[] = {
        {"above", .type = {TL_INT, .min = 5, .max = 9}},
        {"below", .type = {TL_FIXED, .min = -9, .max = -2.5}},
        {"only", .type = {TL_INT, .min = 7, .max = 7}},
    };
    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    assert_ok(tl_schema_add(schema, TL_KIND, &(tl_shape){"dial", fields, 3}, &error));
    tl_world *dials = tl_world_create(schema, NULL, NULL);
    tl_entity dial = spawn_at(dials, 0, 0, 0);
    assert_about(tl_entity_get(dials, dial, 0).number, 5);
    assert_about(tl_entity_get(dials, dial, 1).number, -2.5);
    assert_about(tl_entity_get(dials, dial, 2).number, 7);
    sample_world_destroy(dials);
}

TEST(scenario_24_zero_bounds_and_ties_survive_quantising) {
    static const struct {
        int field;
        double given, kept;
    } cases[] = {
        {HP, 0, 0},
        {HP, -100, -100},
        {HP, 1023, 1023},
        {SERIAL, UINT32_MAX, UINT32_MAX},
        {WEIGHT, 0, 0},
        {WEIGHT, -0.0, 0},
        {WEIGHT, -50, -50},
        {WEIGHT, 50, 50},
        {WEIGHT, 0.125, 0.25},
        {WEIGHT, -0.125, 0},
        {WEIGHT, -0.375, -0.25},
        {WEIGHT, 0.124, 0},
        {AIM, 0, 0},
        {AIM, 359.9, 0},
        {AIM, 360, 0},
        {AIM, -90, 270},
        {AIM, 810, 90},
        {AIM, 359, 358.59375},
        {AIM, 0.703125, 1.40625},
        {AIM, -1e-300, 0},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        double kept = stored_number(cases[i].field, cases[i].given);
        require(kept == cases[i].kept && !signbit(kept) == !signbit(cases[i].kept), "%g became %g",
                cases[i].given, kept);
    }
    assert_in_range(stored_number(AIM, 1e300), 0, 359);
}

TEST(scenario_24_nan_infinity_and_what_is_out_of_range_are_errors) {
    static const double numbers[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < TL_COUNT_OF(numbers); i++) {
        assert_refused(TL_RANGE, HP, tl_number(numbers[i]));
        assert_refused(TL_RANGE, WEIGHT, tl_number(numbers[i]));
        assert_refused(TL_RANGE, AIM, tl_number(numbers[i]));
        assert_refused(TL_RANGE, SCORES, LIST(tl_number(numbers[i])));
        assert_fails(TL_RANGE, "",
                     tl_entity_move(world, thing, (tl_pose){.z = numbers[i]}, &error));
        assert_fails(TL_RANGE, "facing",
                     tl_entity_move(world, thing, (tl_pose){.facing = numbers[i]}, &error));
    }
    assert_refused(TL_RANGE, HP, tl_number(1024));
    assert_refused(TL_RANGE, HP, tl_number(-101));
    assert_refused(TL_RANGE, SERIAL, tl_number(0x1p32));
    assert_refused(TL_RANGE, WEIGHT, tl_number(50.25));
    assert_refused(TL_RANGE, WEIGHT, tl_number(-1e300));
}

TEST(scenario_24_a_pose_survives_quantising) {
    assert_ok(tl_entity_move(world, thing, (tl_pose){10000, -10000, 0, 359.9}, &error));
    tl_pose pose = tl_entity_pose(world, thing);
    assert_true(pose.x == 10000 && pose.y == -10000 && pose.z == 0 && pose.facing == 0);
    assert_fails(TL_RANGE, "", tl_entity_move(world, thing, (tl_pose){.x = 10000.01}, &error));

    assert_ok(tl_entity_move(world, thing, (tl_pose){0.125, -0.125, 1.004, -90}, &error));
    pose = tl_entity_pose(world, thing);
    assert_true(pose.x == 0.13 && pose.y == -0.12 && pose.z == 1 && pose.facing == 270);

    // What a game writes in whole centimetres, it reads back exactly.
    for (int centimetres = -1000000; centimetres <= 1000000; centimetres += 997) {
        move_to(world, thing, centimetres / 100.0, 0);
        assert_true(tl_entity_pose(world, thing).x == centimetres / 100.0);
    }
}

TEST(a_value_of_the_wrong_type_is_refused) {
    assert_refused(TL_INVALID, HP, tl_text("7"));
    assert_refused(TL_INVALID, HP, tl_bool(true));
    assert_refused(TL_INVALID, FLAG, tl_number(1));
    assert_refused(TL_INVALID, LABEL, tl_number(1));
    assert_refused(TL_INVALID, TARGET, tl_number(1));
    assert_refused(TL_INVALID, SCORES, tl_number(1));
    assert_refused(TL_INVALID, SCORES, LIST(tl_number(1), tl_text("2")));
    assert_refused(TL_INVALID, STOCK, LIST(tl_number(1)));
    assert_refused(TL_INVALID, STOCK, MAP(tl_none(), tl_number(1)));
    assert_refused_call(TL_INVALID, STOCK, put(STOCK, tl_none(), tl_number(1), &error));
    assert_refused_call(TL_INVALID, STOCK, splice(STOCK, 0, 0, tl_none(), &error));
    assert_refused_call(TL_INVALID, SCORES, put(SCORES, tl_number(0), tl_number(1), &error));
}

TEST(an_enum_is_set_by_name_and_read_with_its_index) {
    tl_value mood = stored(MOOD, tl_text("asleep"));
    assert_string_equal(mood.text, "asleep");
    assert_about(mood.number, 2);
    assert_refused(TL_RANGE, MOOD, tl_text("happy"));
    assert_refused(TL_RANGE, MOOD, tl_text("cal"));
}

TEST(a_string_is_utf8_and_limited_in_bytes) {
    static const char full[] = "€€€€€€€€€€€€€!?";
    assert_string_equal(stored(LABEL, tl_text_sized(full, 40)).text, "€€€€€€€€€€€€€!");
    assert_refused(TL_RANGE, LABEL, tl_text(full));
    assert_refused(TL_INVALID, LABEL, tl_text_sized(full, 2));
    assert_refused(TL_INVALID, LABEL, tl_text_sized("a\0b", 3));
    assert_string_equal(stored(LABEL, tl_text(get(LABEL).text + 36)).text, "€!");
}

TEST(a_reference_is_of_its_kind_and_outlasts_its_target) {
    tl_entity rock = spawn_at(world, ROCK, 0, 0);
    assert_int_equal(stored(PET, tl_reference(rock)).entity, rock);
    assert_refused(TL_INVALID, PET, tl_reference(thing));
    assert_ok(tl_entity_remove(world, rock, &error));
    assert_int_equal(get(PET).entity, rock);
    assert_refused(TL_NOT_FOUND, FRIENDS, LIST(tl_reference(rock)));

    tl_value friends = LIST(tl_reference(thing), tl_none(), tl_reference(thing));
    assert_value(stored(FRIENDS, friends), friends);
}

TEST(a_list_is_spliced_within_its_ends_and_its_limit) {
    tl_value a = tl_text("a");
    tl_value b = tl_text("");
    tl_value c = tl_text("eight ch");
    set_field(world, thing, NOTES, LIST(a, b));
    assert_ok(splice(NOTES, 2, 0, LIST(c), &error));
    assert_ok(splice(NOTES, 0, 1, LIST(c, a), &error));
    assert_value(get(NOTES), LIST(c, a, b, c));
    assert_string_equal(tl_value_item(get(NOTES), 0).text, "eight ch");
    assert_value(tl_value_item(get(NOTES), 4), tl_none());

    assert_refused_call(TL_RANGE, NOTES, splice(NOTES, 0, 0, LIST(a), &error));
    assert_refused_call(TL_RANGE, NOTES, splice(NOTES, 5, 0, tl_none(), &error));
    assert_refused_call(TL_RANGE, NOTES, splice(NOTES, 3, 2, tl_none(), &error));
    assert_refused_call(TL_RANGE, NOTES, splice(NOTES, 1, UINT32_MAX, tl_none(), &error));
    assert_refused_call(TL_RANGE, NOTES, splice(NOTES, 0, 1, LIST(tl_text("nine char")), &error));

    assert_ok(splice(NOTES, 1, 2, tl_none(), &error));
    assert_ok(splice(NOTES, 1, 0, get(NOTES), &error));
    assert_value(get(NOTES), LIST(c, c, c, c));
}

TEST(a_map_is_kept_in_order_of_key) {
    tl_value one = tl_number(1);
    tl_value two = tl_number(2);
    set_field(world, thing, STOCK,
              MAP(tl_text("wood"), one, tl_text("ore"), one, tl_text("or"), two));
    assert_ok(put(STOCK, tl_text("axe"), two, &error));
    assert_refused_call(TL_RANGE, STOCK, put(STOCK, tl_text("more"), one, &error));
    assert_ok(put(STOCK, tl_text("wood"), two, &error));
    assert_ok(put(STOCK, tl_text("ore"), tl_none(), &error));
    assert_ok(put(STOCK, tl_text("absent"), tl_none(), &error));
    assert_value(get(STOCK), MAP(tl_text("axe"), two, tl_text("or"), two, tl_text("wood"), two));
    assert_value(tl_value_find(get(STOCK), tl_text("or")), two);
    assert_value(tl_value_find(get(STOCK), tl_text("ore")), tl_none());
    assert_value(tl_value_find(get(STOCK), one), tl_none());
    assert_refused(TL_INVALID, STOCK, MAP(tl_text("ore"), one, tl_text("ore"), two));

    tl_value calm = tl_text("calm");
    tl_value bag = stored(BAG, MAP(tl_number(3), calm, tl_number(-20), calm, tl_number(0), calm));
    assert_value(bag, MAP(tl_number(-20), calm, tl_number(0), calm, tl_number(3), calm));
    assert_refused_call(TL_RANGE, BAG, put(BAG, tl_number(21), calm, &error));
}

TEST(values_compare_deeply) {
    tl_value one = tl_number(1);
    const tl_value distinct[] = {
        tl_none(),
        tl_bool(false),
        tl_bool(true),
        tl_number(0),
        one,
        tl_text(""),
        tl_text("a"),
        tl_text("b"),
        tl_reference(1),
        tl_reference(2),
        tl_list(NULL, 0),
        tl_map(NULL, 0),
        LIST(one),
        LIST(one, one),
        LIST(one, tl_none()),
        MAP(one, one),
        MAP(tl_number(2), one),
        MAP(one, tl_number(2)),
    };
    for (size_t i = 0; i < TL_COUNT_OF(distinct); i++) {
        for (size_t j = 0; j < TL_COUNT_OF(distinct); j++) {
            assert_int_equal(tl_value_equal(distinct[i], distinct[j]), i == j);
        }
    }
    assert_value(tl_reference(0), tl_none());
    assert_value(tl_value_item(one, 0), tl_none());
    assert_value(tl_value_key(LIST(one), 0), tl_none());
    assert_value(tl_value_find(MAP(tl_number(2), tl_bool(true), one, one), one), one);
}

enum {
    MODEL_LIMIT = 2000
};

static void edits_follow_model(uint64_t seed) {
    tl_random random = {seed};
    static tl_value list[MODEL_LIMIT];
    tl_value bag[11] = {0};
    int count = 0;
    set_field(world, thing, SCORES, tl_none());
    set_field(world, thing, BAG, tl_none());
    for (int round = 0; round < 200; round++) {
        int index = random_int(&random, 0, count);
        int remove = random_int(&random, 0, TL_MIN(count - index, 3));
        int insert = random_int(&random, 0, 4);
        memmove(list + index + insert, list + index + remove,
                (size_t)(count - index - remove) * sizeof *list);
        for (int i = 0; i < insert; i++) {
            list[index + i] = tl_number(random_int(&random, 0, 999));
        }
        count += insert - remove;
        assert_ok(splice(SCORES, (uint32_t)index, (uint32_t)remove,
                         tl_list(list + index, (uint32_t)insert), &error));
        assert_value(get(SCORES), tl_list(list, (uint32_t)count));

        int key = random_int(&random, -5, 5);
        bag[key + 5] =
            random_chance(&random, 0.4) ? tl_none() : tl_text(round % 2 ? "calm" : "angry");
        assert_ok(put(BAG, tl_number(key), bag[key + 5], &error));
        for (key = -5; key <= 5; key++) {
            assert_value(tl_value_find(get(BAG), tl_number(key)), bag[key + 5]);
        }
    }
}

TEST(lists_and_maps_agree_with_plain_arrays) {
    check_seeds(10, edits_follow_model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(fields_start_at_their_initial_values_and_none_restores_them),
        FIXTURE_TEST(a_range_without_zero_starts_at_the_end_nearest_it),
        FIXTURE_TEST(scenario_24_zero_bounds_and_ties_survive_quantising),
        FIXTURE_TEST(scenario_24_nan_infinity_and_what_is_out_of_range_are_errors),
        FIXTURE_TEST(scenario_24_a_pose_survives_quantising),
        FIXTURE_TEST(a_value_of_the_wrong_type_is_refused),
        FIXTURE_TEST(an_enum_is_set_by_name_and_read_with_its_index),
        FIXTURE_TEST(a_string_is_utf8_and_limited_in_bytes),
        FIXTURE_TEST(a_reference_is_of_its_kind_and_outlasts_its_target),
        FIXTURE_TEST(a_list_is_spliced_within_its_ends_and_its_limit),
        FIXTURE_TEST(a_map_is_kept_in_order_of_key),
        FIXTURE_TEST(values_compare_deeply),
        FIXTURE_TEST(lists_and_maps_agree_with_plain_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
