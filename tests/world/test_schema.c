#include "support/heap.h"
#include "support/sample.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const tl_type flag = {.tag = TL_BOOL};
static const tl_type byte = {TL_INT, .max = 255};

static tl_status add_alone(tl_category category, tl_shape shape, tl_error *error) {
    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    tl_status status = tl_schema_add(schema, category, &shape, error);
    assert_int_equal(tl_schema_count(schema, category), status == TL_OK);
    tl_schema_destroy(schema);
    return status;
}

// A declaration may be senseless, out of range or over a limit. What matters is the message.
static void assert_refused(tl_category category, tl_shape shape, const char *words) {
    tl_error error = {0};
    require(add_alone(category, shape, &error) != TL_OK, "%s is accepted", words);
    require(strstr(error.message, words) != NULL, "\"%s\" lacks \"%s\"", error.message, words);
}

TEST(defaults_are_filled_in) {
    tl_schema *schema = sample_schema(NULL);
    const tl_settings *settings = tl_schema_settings(schema);
    assert_string_equal(settings->name, "game");
    assert_int_equal(settings->tick_rate, 20);
    assert_int_equal(settings->facing_bits, 8);
    assert_about(settings->precision, 0.01);
    assert_about(settings->extent, 10000);
    assert_about(settings->view_radius, 100);
    assert_about(settings->view_margin, 1.1);

    tl_field price = {"price", .type = {TL_FIXED, .max = 10}};
    assert_ok(tl_schema_add(schema, TL_KIND, &(tl_shape){"shop", &price, 1}, &error));
    assert_about(tl_schema_shape(schema, TL_KIND, 2)->fields[0].type.step, 0.01);
    assert_int_equal(tl_schema_shape(schema, TL_KIND, THING)->fields[AIM].type.limit, 256);
    tl_schema_destroy(schema);
}

TEST(bad_settings_are_named) {
    static const struct {
        tl_settings settings;
        const char *words;
    } cases[] = {
        {{.name = "a name that goes on and on, until it is longer than sixty-three bytes"}, "name"},
        {{.tick_rate = -1}, "rate"},
        {{.tick_rate = 241}, "rate"},
        {{.precision = -0.01}, "precision"},
        {{.precision = NAN}, "precision"},
        {{.extent = -1}, "extent"},
        {{.extent = INFINITY}, "extent"},
        {{.extent = 1 << 30, .precision = 1}, "extent"},
        {{.facing_bits = 17}, "facing"},
        {{.view_radius = -1}, "radius"},
        {{.view_radius = NAN}, "radius"},
        {{.view_margin = 0.99}, "margin"},
        {{.view_margin = 1.16}, "margin"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        tl_error error = {0};
        require(tl_schema_create(&cases[i].settings, NULL, &error) == NULL, "case %zu passes", i);
        require(strstr(error.message, cases[i].words) != NULL, "case %zu: %s", i, error.message);
    }
}

TEST(shapes_and_fields_are_found_by_name_and_number) {
    tl_schema *schema = sample_schema(NULL);
    assert_int_equal(tl_schema_count(schema, TL_COMMAND), 3);
    assert_int_equal(tl_schema_find(schema, TL_KIND, "rock"), ROCK);
    assert_int_equal(tl_schema_find(schema, TL_EVENT, "chat"), CHAT);
    assert_int_equal(tl_schema_find(schema, TL_EVENT, "rock"), -1);
    assert_int_equal(tl_shape_find(tl_schema_shape(schema, TL_KIND, THING), "gold"), GOLD);
    assert_int_equal(tl_shape_find(tl_schema_shape(schema, TL_KIND, ROCK), "gold"), -1);
    assert_null(tl_schema_shape(schema, TL_KIND, 2));
    assert_null(tl_schema_shape(schema, TL_KIND, -1));
    tl_schema_destroy(schema);
}

TEST(a_declaration_is_copied) {
    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    char name[] = "red";
    const char *names[] = {name};
    tl_type item = {TL_ENUM, .limit = 1, .names = names};
    tl_field field = {name, {TL_LIST, .limit = 2, .item = &item}, .initial = LIST(tl_text(name))};
    assert_ok(tl_schema_add(schema, TL_KIND, &(tl_shape){name, &field, 1}, &error));
    name[0] = 'b';
    names[0] = NULL;
    item = flag;

    const tl_shape *kept = tl_schema_shape(schema, TL_KIND, 0);
    assert_string_equal(kept->name, "red");
    assert_string_equal(kept->fields[0].name, "red");
    assert_string_equal(kept->fields[0].type.item->names[0], "red");
    assert_value(kept->fields[0].initial, LIST(tl_text("red")));
    tl_schema_destroy(schema);
}

TEST(a_bad_field_is_refused_by_name) {
    static const char *const twins[] = {"same", "same"};
    static const char *const missing[] = {"first", NULL};
    const tl_type list = {TL_LIST, .limit = 2, .item = &byte};
    const tl_field fields[] = {
        {"no_type", .type = {0}},
        {"odd_type", .type = {.tag = (tl_type_tag)99}},
        {"backwards", .type = {TL_INT, .min = 2, .max = 1}},
        {"too_wide", .type = {TL_INT, .min = -1, .max = UINT32_MAX}},
        {"endless", .type = {TL_INT, .max = INFINITY}},
        {"not_a_number", .type = {TL_FIXED, .min = NAN, .max = 1}},
        {"too_fine", .type = {TL_FIXED, .max = 1, .step = 1e-10}},
        {"negative_step", .type = {TL_FIXED, .max = 1, .step = -0.1}},
        {"no_members", .type = {.tag = TL_ENUM}},
        {"no_names", .type = {TL_ENUM, .limit = 2}},
        {"twin_members", .type = {TL_ENUM, .limit = 2, .names = twins}},
        {"missing_member", .type = {TL_ENUM, .limit = 2, .names = missing}},
        {"too_long", .type = {TL_STRING, .limit = TL_MAX_ITEMS + 1}},
        {"too_many", .type = {TL_LIST, .limit = TL_MAX_ITEMS + 1, .item = &flag}},
        {"no_item", .type = {TL_LIST, .limit = 2}},
        {"nested", .type = {TL_LIST, .limit = 2, .item = &list}},
        {"no_key", .type = {TL_MAP, .limit = 2, .item = &byte}},
        {"bool_key", .type = {TL_MAP, .limit = 2, .key = &flag, .item = &byte}},
        {"odd_visibility", byte, .visibility = (tl_visibility)3},
        {"starts_high", byte, .initial = tl_number(256)},
        {"starts_as_text", byte, .initial = tl_text("1")},
        {"starts_long", list, .initial = LIST(tl_number(1), tl_number(2), tl_number(3))},
        {"starts_as_entity", {.tag = TL_ENTITY}, .initial = tl_reference(1)},
        {"9lives", .type = byte},
        {"two words", .type = byte},
    };
    for (size_t i = 0; i < TL_COUNT_OF(fields); i++) {
        assert_refused(TL_KIND, (tl_shape){"hero", &fields[i], 1}, fields[i].name);
    }
    tl_field hidden = {"hidden", byte, .visibility = TL_SERVER_ONLY};
    assert_refused(TL_EVENT, (tl_shape){"hit", &hidden, 1}, "hidden");
}

TEST(a_bad_shape_is_refused_by_name) {
    const tl_field twins[] = {{"hp", .type = byte}, {"hp", .type = flag}};
    assert_refused(TL_KIND, (tl_shape){"hero", twins, 2}, "hp");
    assert_refused(TL_KIND, (tl_shape){"hero", twins, -1}, "hero");
    assert_refused(TL_KIND, (tl_shape){"hero", NULL, 1}, "hero");
    assert_refused(TL_KIND, (tl_shape){"hero", &(tl_field){.type = byte}, 1}, "name");
    assert_refused(TL_KIND, (tl_shape){.name = "a-b"}, "a-b");
    assert_refused(TL_KIND, (tl_shape){.name = ""}, "name");
    assert_refused(TL_KIND, (tl_shape){.name = NULL}, "name");
    assert_refused((tl_category)3, (tl_shape){.name = "hero"}, "categor");

    tl_schema *schema = sample_schema(NULL);
    assert_fails(TL_INVALID, "rock",
                 tl_schema_add(schema, TL_KIND, &(tl_shape){.name = "rock"}, &error));
    assert_ok(tl_schema_add(schema, TL_EVENT, &(tl_shape){.name = "rock"}, &error));
    tl_schema_destroy(schema);
}

TEST(limits_are_reached_and_not_passed) {
    char names[TL_MAX_FIELDS + 1][16];
    tl_field fields[TL_MAX_FIELDS + 1];
    for (int i = 0; i <= TL_MAX_FIELDS; i++) {
        sprintf(names[i], "f%d", i);
        fields[i] = (tl_field){names[i], .type = flag};
    }
    assert_ok(add_alone(TL_KIND, (tl_shape){"wide", fields, TL_MAX_FIELDS}, &error));
    assert_refused(TL_KIND, (tl_shape){"wide", fields, TL_MAX_FIELDS + 1}, "64");

    for (int i = 0; i < 9; i++) {
        fields[i].type = (tl_type){TL_STRING, .limit = TL_MAX_ITEMS};
    }
    assert_ok(add_alone(TL_KIND, (tl_shape){"heavy", fields, 7}, &error));
    assert_refused(TL_KIND, (tl_shape){"heavy", fields, 9}, "131072");

    char name[TL_MAX_NAME + 2] = {0};
    memset(name, 'n', TL_MAX_NAME + 1);
    assert_refused(TL_KIND, (tl_shape){.name = name}, "63");
    assert_ok(add_alone(TL_KIND, (tl_shape){.name = name + 1}, &error));

    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    for (int i = 0; i < TL_MAX_SHAPES; i++) {
        sprintf(name, "e%d", i);
        assert_ok(tl_schema_add(schema, TL_EVENT, &(tl_shape){.name = name}, &error));
    }
    assert_fails(TL_FULL, "4096",
                 tl_schema_add(schema, TL_EVENT, &(tl_shape){.name = "more"}, &error));
    tl_schema_destroy(schema);
}

TEST(a_kind_that_is_named_must_be_added_before_there_is_a_world) {
    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    tl_field pet = {"pet", .type = {TL_ENTITY, .kind = "wolf"}};
    assert_ok(tl_schema_add(schema, TL_KIND, &(tl_shape){"hero", &pet, 1}, &error));
    assert_gives_nothing(TL_NOT_FOUND, "wolf", tl_world_create(schema, NULL, &error));

    assert_ok(tl_schema_add(schema, TL_KIND, &(tl_shape){.name = "wolf"}, &error));
    tl_world *world = tl_world_create(schema, NULL, NULL);
    assert_non_null(world);
    sample_world_destroy(world);
}

TEST(running_out_of_memory_adds_nothing_and_leaks_nothing) {
    tl_schema *sample = sample_schema(NULL);
    const tl_shape *thing = tl_schema_shape(sample, TL_KIND, THING);
    test_heap heap = {.refusals = 1};
    tl_allocator allocator = heap_allocator(&heap);
    for (size_t granted = 0; heap.refusals > 0; granted++) {
        heap = (test_heap){.refuse_after = granted, .refuse_count = 1};
        tl_schema *schema = tl_schema_create(NULL, &allocator, NULL);
        if (schema != NULL && tl_schema_add(schema, TL_KIND, thing, NULL) != TL_OK) {
            assert_int_equal(tl_schema_count(schema, TL_KIND), 0);
            assert_ok(tl_schema_add(schema, TL_KIND, thing, &error));
        }
        tl_schema_destroy(schema);
        assert_int_equal(heap.blocks, 0);
    }
    tl_schema_destroy(sample);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_filled_in),
        cmocka_unit_test(bad_settings_are_named),
        cmocka_unit_test(shapes_and_fields_are_found_by_name_and_number),
        cmocka_unit_test(a_declaration_is_copied),
        cmocka_unit_test(a_bad_field_is_refused_by_name),
        cmocka_unit_test(a_bad_shape_is_refused_by_name),
        cmocka_unit_test(limits_are_reached_and_not_passed),
        cmocka_unit_test(a_kind_that_is_named_must_be_added_before_there_is_a_world),
        cmocka_unit_test(running_out_of_memory_adds_nothing_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
