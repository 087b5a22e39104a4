// A rule that fails leaves no trace: its world, and each of that world's clients, goes on exactly
// as a twin's does in which the rule never ran.
#include "support/rig.h"

#include <tellus/timer.h>

#include <stdio.h>

// ---- Random changes of every sort. Many are refused, which must do no harm either.

static tl_entity any_entity(tl_world *world, tl_random *random) {
    tl_found found = {0};
    uint64_t drawn = tl_random_next(random);
    bool any = tl_query_all(world, (tl_filter){0}, &found, NULL) == TL_OK && found.count > 0;
    return any ? found.entities[drawn % found.count] : 0;
}

// Mostly within one cell, so that its chunks fill up, and otherwise alone in one.
static tl_pose any_pose(tl_random *random) {
    int reach = random_chance(random, 0.8) ? 5 : 300;
    tl_pose pose = {0};
    pose.x = random_int(random, 0, reach);
    pose.y = random_int(random, 0, reach);
    return pose;
}

static void change_entity(tl_world *world, tl_random *random, tl_entity entity) {
    char name[16];
    tl_plane plane = 0;
    switch (random_int(random, 0, 7)) {
    case 7: {
        tl_step step;
        tl_pose to = any_pose(random);
        (void)tl_step_parse(&step, random_chance(random, 0.8) ? "duration:0.3" : "plane=attic",
                            NULL);
        (void)tl_step_set(&step, "xyz", tl_step_vector(to.x, to.y, 0), NULL);
        (void)tl_entity_animate(world, entity, &step, NULL);
        break;
    }
    case 0:
        (void)tl_entity_remove(world, entity, NULL);
        break;
    case 1:
        (void)snprintf(name, sizeof name, "plane%d", random_int(random, 0, 60));
        (void)tl_world_plane(world, random_chance(random, 0.7) ? "main" : name, &plane, NULL);
        (void)tl_entity_set_plane(world, entity, plane, NULL);
        break;
    case 2:
        (void)tl_entity_set_owner(world, entity, tl_random_below(random, 3), NULL);
        (void)tl_entity_set_priority(world, entity, random_int(random, -5, 5), NULL);
        break;
    case 3:
        (void)tl_entity_move(world, entity, any_pose(random), NULL);
        break;
    case 4: {
        tl_showing showing = (tl_showing)random_int(random, TL_SHOW_UNSET, TL_SHOW_ALWAYS);
        (void)tl_entity_show(world, entity, tl_random_below(random, 5), showing, NULL);
        break;
    }
    default: {
        int field = random_int(random, HP, FIELD_COUNT - 1);
        tl_entity other = any_entity(world, random);
        if (tl_entity_kind(world, entity) == THING) {
            (void)scramble_field(world, entity, field, other, random, NULL);
        }
    }
    }
}

static void change_data(tl_world *world, tl_random *random, tl_data table) {
    tl_datum key = tl_datum_integer(random_int(random, 1, 4));
    tl_datum present = tl_data_get(world, table, key);
    const tl_datum pairs[] = {key, tl_datum_pairs(NULL, 0), tl_datum_text("a"), tl_datum_text("b")};
    const tl_datum values[] = {tl_datum_none(), key, tl_datum_text("some text"),
                               tl_datum_pairs(pairs, 2), tl_datum_table(table)};
    tl_datum value = values[tl_random_below(random, TL_COUNT_OF(values))];
    if (present.tag == TL_DATUM_TABLE && random_chance(random, 0.5)) {
        change_data(world, random, present.table);
    } else if (random_chance(random, 0.15)) {
        (void)tl_data_assign(world, table, random_chance(random, 0.5) ? present : value, NULL);
    } else {
        (void)tl_data_set(world, table, key, value, NULL);
    }
}

static void change_timers(tl_world *world, tl_random *random, tl_entity entity) {
    const tl_datum pair[] = {tl_datum_integer(1), tl_datum_entity(entity)};
    tl_timer_options options = {.name = "ring", .data = tl_datum_pairs(pair, 1)};
    options.delay = (uint32_t)random_int(random, 1, 8);
    options.period = random_chance(random, 0.2) ? options.delay + 5 : 0;
    options.entity = random_chance(random, 0.8) ? entity : 0;
    tl_timer timer = tl_timer_start(world, &options, NULL);
    (void)tl_timer_cancel(world, timer - tl_random_below(random, 40), NULL);
}

static void change_player(tl_world *world, tl_random *random, tl_entity entity) {
    tl_player player = 1 + tl_random_below(random, 2);
    tl_pose pose = any_pose(random);
    switch (random_int(random, 0, 3)) {
    case 0:
        (void)tl_player_set_avatar(world, player, entity, NULL);
        break;
    case 1:
        (void)tl_player_look_from(world, player, 0, pose.x, pose.y, NULL);
        break;
    case 2:
        (void)tl_player_set_view_radius(world, player, pose.x, NULL);
        break;
    default:
        change_data(world, random, tl_player_data(world, player, NULL));
    }
}

static void change(tl_world *world, tl_random *random) {
    tl_entity entity = any_entity(world, random);
    int action = random_int(random, 0, 15);
    if (action < 2) {
        (void)tl_entity_spawn(world, action == 0 ? THING : ROCK, 0, any_pose(random), NULL);
    } else if (action < 10) {
        change_entity(world, random, entity);
    } else if (action < 12) {
        change_data(world, random,
                    action == 10 ? tl_world_data(world, NULL)
                                 : tl_entity_data(world, entity, NULL));
    } else if (action == 12) {
        change_timers(world, random, entity);
    } else if (action == 13) {
        change_player(world, random, entity);
    } else if (action == 14) {
        tl_world_random(world, 0);
    } else {
        (void)tl_world_emit(world, (tl_audience){0}, CHAT, (tl_value[]){tl_text("boo")}, NULL);
    }
}

// ---- Twins without clients

typedef struct twin {
    tl_world *world;
    test_heap heap;
    uint64_t seed;
    uint64_t calls;
    bool reckless;         // it makes changes before it fails, where the other only fails
    uint64_t failed_on;    // the hash before the last command, if that was refused
    size_t requests_after; // and the heap's count when the rule returned
    size_t undone;
} twin;

static void make_changes(twin *self, bool failing) {
    tl_random random = {tl_hash_word(self->seed, self->calls)};
    if (failing && !self->reckless) {
        return;
    }
    if (failing && random_chance(&random, 0.3)) {
        heap_refuse(&self->heap, tl_random_below(&random, 3), SIZE_MAX);
    }
    for (int count = random_int(&random, 1, failing ? 60 : 10); count > 0; count--) {
        change(self->world, &random);
    }
    heap_refuse(&self->heap, 0, 0);
    self->undone += failing;
}

static bool next_fails(twin *self) {
    return tl_hash_word(self->seed, ~++self->calls) % 2 == 0;
}

static void check_last_refusal(twin *self) {
    if (self->failed_on != 0) {
        assert_int_equal(tl_world_hash(self->world), self->failed_on);
        self->failed_on = 0;
    }
}

static void run_any_rule(twin *self) {
    check_last_refusal(self);
    bool failing = next_fails(self);
    make_changes(self, failing);
    if (failing) {
        tl_world_fail(self->world);
    }
}

static void on_player(void *context, tl_world *world, tl_player player) {
    (void)world;
    (void)player;
    run_any_rule(context);
}

static void on_timer(void *context, tl_world *world, const tl_timer_call *call) {
    assert_true(call->entity == 0 || tl_entity_exists(world, call->entity));
    run_any_rule(context);
}

// Fails last of all, so that the step ends with undoing.
static void on_tick(void *context, tl_world *world) {
    twin *self = context;
    check_last_refusal(self);
    self->calls++;
    self->failed_on = tl_world_hash(world);
    make_changes(self, true);
    self->requests_after = self->heap.requests;
    tl_world_fail(world);
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    (void)player;
    (void)command;
    (void)args;
    twin *self = context;
    check_last_refusal(self);
    bool failing = next_fails(self);
    self->failed_on = failing ? tl_world_hash(world) : 0;
    make_changes(self, failing);
    return failing ? "no" : NULL;
}

static void open_twin(twin *self) {
    tl_rules rules = {self, on_player, on_player, on_tick, on_command, .timer = on_timer};
    self->world = sample_world(
        NULL, &(tl_world_options){.rules = rules, .allocator = heap_allocator(&self->heap)});
    for (int i = 0; i < 64; i++) {
        spawn_at(self->world, i % 4 == 0 ? THING : ROCK, 1, 1);
    }
    assert_int_equal(tl_player_join(self->world, "first", NULL), 1);
    assert_int_equal(tl_player_join(self->world, "second", NULL), 2);
}

// What the spatial index finds, which the hash does not cover.
static uint64_t survey(tl_world *world) {
    uint64_t hash = 0;
    for (tl_plane plane = 0; tl_world_plane_name(world, plane) != NULL; plane++) {
        tl_found found;
        assert_ok(
            tl_query_nearest(world, (tl_filter){.plane = plane}, 0, 0, 999, 999, &found, &error));
        hash = tl_hash_bytes(hash, found.entities, found.count * sizeof(tl_entity));
    }
    return hash;
}

static void step_twin(twin *self, uint32_t tick) {
    for (uint32_t i = 0; i < 3; i++) {
        assert_ok(tl_player_submit(self->world, 1, tick * 3 + i, COUNT, NULL, &error));
    }
    if (tick % 10 == 0) {
        assert_ok(tl_player_leave(self->world, tl_player_join(self->world, NULL, NULL), &error));
    }
    assert_ok(tl_world_step(self->world, &error));
    assert_int_equal(self->heap.requests, self->requests_after);
    check_last_refusal(self);
}

static void twins_agree(uint64_t seed) {
    twin twins[] = {{.seed = seed, .reckless = true}, {.seed = seed}};
    open_twin(&twins[0]);
    open_twin(&twins[1]);
    for (uint32_t tick = 1; tick <= 40; tick++) {
        step_twin(&twins[0], tick);
        step_twin(&twins[1], tick);
        assert_int_equal(tl_world_hash(twins[0].world), tl_world_hash(twins[1].world));
        assert_int_equal(survey(twins[0].world), survey(twins[1].world));
    }
    assert_true(twins[0].undone > 40);
    for (int i = 0; i < 2; i++) {
        sample_world_destroy(twins[i].world);
        assert_int_equal(twins[i].heap.blocks, 0);
    }
}

TEST(a_world_goes_on_as_if_its_failed_rules_never_ran) {
    check_seeds(20, twins_agree);
}

// ---- Twins with clients. Changes that last come first in each tick, then those that are undone.

static void change_and_fail(test_rig *rig) {
    tl_random random = {tl_world_hash(rig->world)};
    for (int count = random_int(&random, 1, 100); count > 0; count--) {
        change(rig->world, &random);
    }
    tl_world_fail(rig->world);
}

static test_rig *play(uint64_t seed, void (*rule)(test_rig *)) {
    test_rig *rig = rig_create(&(rig_options){seed, .settings.view_margin = seed % 2 ? 1 : 1.15});
    rig_connect(rig, NULL);
    rig_connect(rig, &(peer_options){.link = {.delay = 0.1, .loss = 0.2}});
    rig->on_tick = rule;
    for (int tick = 0; tick < 60; tick++) {
        rig_churn(rig, 100, seed % 3 == 0 ? 3 : 60);
        rig_run(rig, 1);
    }
    rig_settle(rig);
    return rig;
}

static void clients_agree(uint64_t seed) {
    test_rig *reckless = play(seed, change_and_fail);
    test_rig *careful = play(seed, NULL);
    assert_int_equal(tl_world_hash(reckless->world), tl_world_hash(careful->world));
    for (size_t i = 0; i < careful->peers.count; i++) {
        assert_true(peer_is_connected(reckless->peers.items[i]));
        assert_int_equal(reckless->peers.items[i]->transcript, careful->peers.items[i]->transcript);
    }
    rig_destroy(reckless);
    rig_destroy(careful);
}

TEST(a_failed_rule_changes_no_byte_that_clients_get) {
    check_seeds(6, clients_agree);
}

// ---- Particulars

static const char *write_and_refuse(void *context, tl_world *world, tl_player player, int command,
                                    const tl_value *args) {
    (void)player;
    (void)command;
    tl_entity thing = *(const tl_entity *)context;
    set_field(world, thing, LABEL, tl_text("a reason that undoing frees"));
    if (args[0].number == 1) {
        return tl_entity_get(world, thing, LABEL).text;
    }
    if (args[0].number == 2) {
        tl_world_fail(world);
    }
    return NULL;
}

TEST(a_command_is_undone_by_a_reason_or_by_failing_and_by_nothing_else) {
    tl_entity thing = 0;
    tl_world *world =
        sample_world(NULL, &(tl_world_options){.rules = {&thing, .command = write_and_refuse}});
    thing = spawn_at(world, THING, 0, 0);
    tl_player player = tl_player_join(world, NULL, NULL);
    for (uint32_t way = 1; way <= 3; way++) {
        tl_world_fail(world); // outside a rule
        assert_ok(tl_player_submit(world, player, way, COUNT, VALUES(tl_number(way)), &error));
        assert_ok(tl_world_step(world, &error));
        assert_int_equal(tl_entity_get(world, thing, LABEL).count > 0, way == 3);
    }
    sample_world_destroy(world);
}

static void fill_and_fail(void *context, tl_world *world) {
    const tl_entity *things = context;
    static tl_value zeros[2000];
    for (uint32_t count = 1; count <= TL_COUNT_OF(zeros); count++) {
        zeros[count - 1] = tl_number(0);
        set_field(world, things[0], SCORES, tl_list(zeros, count));
        set_field(world, things[1], SCORES, tl_list(zeros, count));
    }
    tl_world_fail(world);
}

TEST(a_list_that_a_rule_builds_item_by_item_is_not_kept_at_each_length) {
    test_heap heap = {0};
    tl_entity things[2];
    tl_world_options options = {{things, .tick = fill_and_fail},
                                .allocator = heap_allocator(&heap)};
    tl_world *world = sample_world(NULL, &options);
    for (int i = 0; i < 2; i++) {
        things[i] = spawn_at(world, THING, 0, 0);
        set_field(world, things[i], SCORES, LIST(tl_number(7)));
    }
    assert_ok(tl_world_step(world, &error));
    assert_in_range(heap.peak_bytes, 1, 2 << 20); // every length would take 16 MB
    assert_value(tl_entity_get(world, things[0], SCORES), LIST(tl_number(7)));
    assert_value(tl_entity_get(world, things[1], SCORES), LIST(tl_number(7)));
    sample_world_destroy(world);
    assert_int_equal(heap.blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_goes_on_as_if_its_failed_rules_never_ran),
        cmocka_unit_test(a_failed_rule_changes_no_byte_that_clients_get),
        cmocka_unit_test(a_command_is_undone_by_a_reason_or_by_failing_and_by_nothing_else),
        cmocka_unit_test(a_list_that_a_rule_builds_item_by_item_is_not_kept_at_each_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
