#include "strait.h"

#include <tellus/timer.h>

static void on_timer(void *context, tl_world *world, const tl_timer_call *call) {
    (void)context;
    (void)world;
    (void)call;
}

// Keeps the data of the last.
static void on_message(void *context, tl_world *world, const tl_message *message) {
    (void)context;
    tl_data given = tl_message_data(world, message, NULL);
    tl_data own = tl_world_data(world, NULL);
    if (given == 0 || own == 0 ||
        tl_data_set(world, own, tl_datum_text("heard"), tl_datum_table(given), NULL) != TL_OK) {
        tl_world_fail(world);
    }
}

tl_world *strait_blank(const tl_allocator *allocator) {
    static const tl_scene_type isle = {STRAIT_ISLE, .capacity = 4, .is_public = true};
    tl_world_options options = {.rules.timer = on_timer};
    options.allocator = allocator != NULL ? *allocator : options.allocator;
    tl_world *world = sample_world(NULL, &options);
    tl_scene_rules rules = {
        .types = &isle, .type_count = 1, .message = on_message, .bounce = on_message};
    assert_ok(tl_scene_set_rules(world, &rules, &error));
    return world;
}

tl_world *strait_isle(const tl_allocator *allocator) {
    tl_world *world = strait_blank(allocator);
    tl_scene_birth birth = {STRAIT_ISLE, STRAIT_ISLE, .uid = 7, .number = UINT16_MAX};
    assert_ok(tl_scene_begin(world, &birth, &(tl_message){0}, &error));
    return world;
}

tl_player strait_outfit(tl_world *world, uint64_t account, tl_random *random) {
    tl_player player = tl_player_log_in(world, account, "Ann", NULL);
    tl_entity hero = spawn_at(world, THING, 1, 2);
    tl_entity rock = spawn_at(world, ROCK, 3, 4);
    assert_ok(tl_player_set_avatar(world, player, hero, &error));
    assert_ok(tl_entity_set_owner(world, hero, player, &error));
    assert_ok(tl_entity_set_owner(world, rock, player, &error));
    for (int field = 0; field < FIELD_COUNT; field++) {
        assert_ok(scramble_field(world, hero, field, rock, random, &error));
    }
    tl_datum pair[] = {tl_datum_text("rock"), tl_datum_entity(rock)};
    tl_datum table = tl_datum_pairs(pair, 1);
    assert_ok(tl_data_assign(world, tl_player_data(world, player, NULL), table, &error));
    assert_ok(tl_data_assign(world, tl_entity_data(world, hero, NULL), table, &error));
    tl_timer_options timer = {"beat", .delay = 5, .period = 5, .entity = rock, .data = table};
    assert_int_not_equal(tl_timer_start(world, &timer, NULL), 0);
    assert_ok(tl_entity_show(world, rock, 0, TL_SHOW_NEVER, &error));
    assert_ok(tl_entity_show(world, hero, player, TL_SHOW_ALWAYS, &error));
    assert_ok(tl_entity_set_priority(world, rock, -2, &error));
    tl_step step = {0};
    assert_ok(tl_step_set(&step, "xyz", tl_step_vector(90, 0, 0), &error));
    assert_ok(tl_step_set(&step, "duration", tl_step_number(30), &error));
    assert_ok(tl_entity_animate(world, hero, &step, &error));
    return player;
}
