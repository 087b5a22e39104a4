#include "support/meddling.h"

#include "world/journal.h"
#include "world/world.h"

#include <tellus/tellus.h>

#include <math.h>

static tl_entity any_entity(tl_world *world) {
    tl_entity entity = 1 + tl_world_random(world, world->last_entity + 1);
    return tl_entity_exists(world, entity) ? entity : 0;
}

static double any_number(tl_world *world) {
    return (double)tl_world_random(world, 8000) / 100 - 40;
}

static void scribble(tl_world *world, tl_data table) {
    tl_datum inner[] = {tl_datum_bool(true),   tl_datum_entity(any_entity(world)),
                        tl_datum_float(-0.5),  tl_datum_text_sized("a\0\xff", 3),
                        tl_datum_text("none"), tl_datum_pairs(NULL, 0)};
    tl_datum values[] = {tl_datum_none(), tl_datum_integer(INT64_MIN), tl_datum_float(INFINITY),
                         tl_datum_pairs(inner, 3)};
    tl_datum key = tl_datum_integer((int64_t)tl_world_random(world, 4));
    (void)tl_data_set(world, table, key, values[tl_world_random(world, 4)], NULL);
}

static void walk(tl_world *world, tl_entity entity) {
    tl_step step = {0};
    double x = any_number(world);
    assert_ok(tl_step_set(&step, "xyz", tl_step_vector(x, 3, 0), &error));
    assert_ok(tl_step_set(&step, "duration", tl_step_number(1.5), &error));
    (void)tl_entity_animate(world, entity, &step, NULL);
}

static void meddle(tl_world *world, tl_player player) {
    tl_entity entity = any_entity(world);
    tl_random random = {tl_world_random(world, 0)};
    tl_pose pose = {.x = any_number(world)};
    pose.facing = any_number(world);
    uint32_t small = (uint32_t)tl_world_random(world, 9);
    switch (tl_world_random(world, 16)) {
    case 0:
    case 1:
        (void)tl_entity_spawn(world, small % 2, small % 3 == 0, pose, NULL);
        break;
    case 2:
        (void)tl_entity_remove(world, small < 4 ? entity : 0, NULL);
        break;
    case 3:
        (void)tl_entity_set_owner(world, entity, player, NULL);
        (void)tl_entity_set_priority(world, entity, (int)small - 4, NULL);
        break;
    case 4:
        walk(world, entity);
        break;
    case 5:
        (void)tl_entity_show(world, entity, small < 4 ? 0 : player, (tl_showing)(small % 4), NULL);
        break;
    case 6:
        scribble(world, small < 3   ? tl_world_data(world, NULL)
                        : small < 6 ? tl_entity_data(world, entity, NULL)
                                    : tl_player_data(world, player, NULL));
        break;
    case 7: {
        tl_timer_options timer = {"bell", .entity = entity, .delay = 1 + 4 * small,
                                  .period = small / 8 * 30};
        scribble(world, tl_timer_data(world, tl_timer_start(world, &timer, NULL), NULL));
        break;
    }
    case 8:
        (void)tl_tiles_set(world, 1, (int)small, 1, (uint8_t)small, NULL);
        break;
    case 9:
        (void)tl_player_set_avatar(world, player, entity, NULL);
        (void)tl_player_look_from(world, player, small % 2, pose.x, -pose.x, NULL);
        break;
    case 10:
        (void)tl_player_ban(world, small == 0 ? player : 0, 0.5, "é", NULL);
        break;
    case 11:
    case 12: {
        tl_request_options request = {
            "bell", "far", {(const uint8_t *)"a\0\xff", small % 4}, .timeout = 1 + 2 * small};
        scribble(world, tl_request_data(world, tl_request_start(world, &request, NULL), NULL));
        break;
    }
    default:
        if (entity != 0 && tl_entity_kind(world, entity) == THING) {
            int field = random_int(&random, 0, FIELD_COUNT - 1);
            (void)scramble_field(world, entity, field, any_entity(world), &random, NULL);
        }
    }
}

// Its context says whether a limit is in its way, which only the journal can tell a replay.
static void on_tick(void *context, tl_world *world) {
    meddle(world, 0);
    if (context != NULL ? random_chance(context, 0.1) : tl_world_was_stopped(world)) {
        tl_world_note_stopped(world);
        tl_world_fail(world);
    }
}

static void on_player(void *context, tl_world *world, tl_player player) {
    (void)context;
    meddle(world, player);
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    (void)context;
    (void)command;
    meddle(world, player);
    return args[0].number == 3 ? "not three" : NULL;
}

static void on_timer(void *context, tl_world *world, const tl_timer_call *call) {
    (void)context;
    meddle(world, call->timer % 3);
}

// What came from outside decides what happens next.
static void take_in(tl_world *world, uint64_t word, tl_bytes message) {
    world->random.state ^= tl_hash_bytes(word, message.data, message.size);
    meddle(world, 0);
}

static void on_reply(void *context, tl_world *world, const tl_reply *reply) {
    (void)context;
    take_in(world, reply->fate, reply->message);
}

static tl_status on_call(void *context, tl_world *world, const tl_call *call, tl_error *error) {
    (void)context;
    take_in(world, (uint8_t)call->name[0], call->message);
    return call->message.size == 3 ? TL_REFUSED : tl_call_answer(world, call->message, error);
}

// So few commands run in a tick that some are always waiting.
tl_world *meddling_blank(uint64_t seed, tl_random *limits) {
    tl_rules rules = {limits,     on_player, on_player, on_tick,
                      on_command, on_timer,  on_reply,  on_call};
    return sample_world(NULL, &(tl_world_options){rules, .seed = seed, .commands_per_tick = 4});
}

tl_world *meddling_begin(uint64_t seed, tl_random *limits) {
    tl_world *world = meddling_blank(seed, limits);
    tl_tiles_options options = {.x = -2.5, .y = 7, .size = 0.5};
    assert_ok(tl_tiles_create_from_text(world, plane_named(world, "cellar"),
                                        "#........#\n#...##...#", &options, &error));
    return world;
}

void meddling_tick(tl_world *world, tl_random *random) {
    uint64_t account = tl_random_below(random, 12);
    if (random_chance(random, 0.2)) {
        (void)(account > 0 ? tl_player_log_in(world, ~account, "zoë", NULL)
                           : tl_player_join(world, NULL, NULL));
    }
    for (int i = 0; i < 12; i++) {
        tl_player player = 1 + tl_random_below(random, world->last_player + 1);
        int action = random_int(random, 0, 99);
        if (action == 0) {
            (void)tl_player_leave(world, player, NULL);
        } else if (action == 1) {
            (void)tl_world_begin_session(world, player, tl_random_next(random), NULL);
        } else {
            (void)tl_player_submit(world, player, tl_world_last_sequence(world, player) + 1, COUNT,
                                   VALUES(tl_number(action % 5)), NULL);
        }
    }
    assert_ok(tl_world_step(world, &error));

    // After the step, so that a snapshot finds them waiting.
    uint64_t word = tl_random_next(random);
    tl_bytes message = {(const uint8_t *)&word, word % sizeof word};
    tl_request_id request = world->outside.last - tl_random_below(random, 4);
    (void)tl_request_settle(world, request, (tl_fate)random_int(random, 0, TL_FATE_OFFLINE),
                            message, NULL);
    if (random_chance(random, 0.4)) {
        assert_ok(tl_world_call(world, &(tl_call){word % 2 ? "é" : "knock", message}, 0, &error));
    }
}
