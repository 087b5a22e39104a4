// The rules of games/meadow, played with no network.
#include "harness.h"

#include <math.h>

enum {
    TICK_RATE = 20
};

typedef struct meadow {
    transcript log;
    tl_game *game;
    tl_world *world;
    uint32_t sequence;
} meadow;

static void open_meadow(meadow *m, uint64_t seed) {
    m->game = load_file("games/meadow/main.lua", seed, &m->log);
    m->world = tl_game_world(m->game);
    m->sequence = 0;
}

static void close_meadow(meadow *m) {
    assert_logged(&m->log, "");
    tl_game_destroy(m->game);
}

static void send(meadow *m, tl_player player, const char *name, const tl_value *args) {
    int command = tl_schema_find(tl_world_schema(m->world), TL_COMMAND, name);
    assert_ok(tl_player_submit(m->world, player, ++m->sequence, command, args, &error));
}

static void wait_ticks(meadow *m, int ticks) {
    for (int i = 0; i < ticks; i++) {
        assert_ok(tl_world_step(m->world, &error));
    }
}

static tl_value get(const meadow *m, tl_entity entity, const char *field) {
    const tl_shape *shape =
        tl_schema_shape(tl_world_schema(m->world), TL_KIND, tl_entity_kind(m->world, entity));
    return tl_entity_get(m->world, entity, tl_shape_find(shape, field));
}

static tl_entity tree_nearest_to(meadow *m, tl_player player) {
    tl_pose pose = tl_entity_pose(m->world, tl_player_avatar(m->world, player));
    tl_filter trees = {.one_kind = true,
                       .kind = tl_schema_find(tl_world_schema(m->world), TL_KIND, "tree")};
    tl_found found = {0};
    assert_ok(tl_query_nearest(m->world, trees, pose.x, pose.y, INFINITY, 1, &found, &error));
    require(found.count == 1, "there is no tree");
    return found.entities[0];
}

TEST(a_hero_walks_to_its_goal_and_stops_at_the_shore) {
    meadow m;
    open_meadow(&m, 1);
    tl_player player = tl_player_join(m.world, "Ann", NULL);
    tl_entity hero = tl_player_avatar(m.world, player);
    send(&m, player, "walk", (tl_value[]){tl_number(6), tl_number(0)});
    wait_ticks(&m, 3 * TICK_RATE);
    assert_about(tl_entity_pose(m.world, hero).x, 6);
    assert_about(tl_animation_destination(tl_entity_animation(m.world, hero, NULL)).pose.x, 6);

    send(&m, player, "steer", (tl_value[]){tl_number(1), tl_number(0)});
    wait_ticks(&m, 1 + TICK_RATE); // the first carries out the command
    assert_near(tl_entity_pose(m.world, hero).x, 6 + 4.5, 0.11);
    wait_ticks(&m, 10 * TICK_RATE);
    assert_about(tl_entity_pose(m.world, hero).x, 44);
    assert_about(tl_entity_pose(m.world, hero).y, 0);

    assert_ok(tl_player_leave(m.world, player, &error));
    assert_false(tl_entity_exists(m.world, hero));
    close_meadow(&m);
}

TEST(a_tree_gives_its_wood_once_and_regrows) {
    meadow m;
    open_meadow(&m, 1);
    tl_player players[] = {tl_player_join(m.world, "Ann", NULL),
                           tl_player_join(m.world, "Bob", NULL)};
    tl_entity tree = tree_nearest_to(&m, players[0]);
    double wood = 0;
    for (int i = 0; i < 2; i++) {
        send(&m, players[i], "chop", (tl_value[]){tl_reference(tree)});
    }
    wait_ticks(&m, 5 * TICK_RATE);
    for (int i = 0; i < 2; i++) {
        tl_value bag = get(&m, tl_player_avatar(m.world, players[i]), "bag");
        wood += tl_value_find(bag, tl_text("wood")).number;
    }
    assert_about(wood, 3);
    wait_ticks(&m, 10 * TICK_RATE);
    assert_about(get(&m, tree, "chops_left").number, 0);
    wait_ticks(&m, 10 * TICK_RATE);
    assert_about(get(&m, tree, "chops_left").number, 3);
    close_meadow(&m);
}

static void send_anything(meadow *m, tl_player player, tl_random *random) {
    int choice = random_int(random, 0, 3);
    int range = choice == 0 ? 45 : 1;
    tl_value args[2];
    args[0] = tl_number(random_int(random, -range, range));
    args[1] = tl_number(random_int(random, -range, range));
    if (choice == 2) {
        args[0] = tl_reference(tree_nearest_to(m, player));
    } else if (choice == 3) {
        args[0] = tl_text(random_chance(random, 0.5) ? " " : "hello");
    }
    send(m, player, (const char *[]){"walk", "steer", "chop", "say"}[choice], args);
}

static uint64_t hash_after_a_crowd(uint64_t seed) {
    meadow m;
    open_meadow(&m, seed);
    tl_player players[200];
    for (size_t i = 0; i < TL_COUNT_OF(players); i++) {
        players[i] = tl_player_join(m.world, "bot", NULL);
    }
    tl_random random = {7};
    for (int tick = 0; tick < 10 * TICK_RATE; tick++) {
        for (int i = 0; i < 10; i++) {
            send_anything(&m, players[tl_random_below(&random, TL_COUNT_OF(players))], &random);
        }
        wait_ticks(&m, 1);
    }
    uint64_t hash = tl_world_hash(m.world);
    close_meadow(&m);
    return hash;
}

TEST(a_crowd_causes_no_error_and_the_seed_decides_the_world) {
    uint64_t hash = hash_after_a_crowd(1);
    assert_true(hash_after_a_crowd(1) == hash);
    assert_true(hash_after_a_crowd(2) != hash);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hero_walks_to_its_goal_and_stops_at_the_shore),
        cmocka_unit_test(a_tree_gives_its_wood_once_and_regrows),
        cmocka_unit_test(a_crowd_causes_no_error_and_the_seed_decides_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
