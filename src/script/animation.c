// Animation queues as Lua values, the playhead, and an entity's own queue.
//
// A queue is a userdata, made by an allocator that pushes one. So it counts against the script's
// memory, and the collector frees it. The world gets a copy, since it may outlive the script.
#include "script/sandbox.h"

#include "world/world.h"

#include <math.h>
#include <string.h>

#define CLASS "animation"
#define PLAYHEAD_CLASS "playhead"

enum {
    STEPS_PER_CALL = 20
};

// This may raise, which is safe, as the caller then holds no memory but the collector's.
static void *push_block(void *lua, void *block, size_t size) {
    return block == NULL ? tl_script_scratch(lua, size, 1) : NULL;
}

#define ON_STACK(lua) (&(tl_allocator){push_block, lua})

static void charge_for(lua_State *lua, const tl_animation *queue) {
    tl_script_charge(lua, STEPS_PER_CALL + tl_animation_serialise(queue).size / TL_BYTES_PER_STEP);
}

static void push_copy(lua_State *lua, const tl_animation *queue) {
    charge_for(lua, queue);
    (void)tl_animation_set_limit(queue, tl_animation_limit(queue), ON_STACK(lua), NULL);
    luaL_setmetatable(lua, CLASS);
}

// Returns what a function made ON_STACK, which may instead have been a queue that was there before.
static int give(lua_State *lua, const tl_animation *made, const tl_error *error) {
    if (made == NULL) {
        tl_script_raise(lua, "%s", error->message);
    }
    if (lua_touserdata(lua, -1) == made) {
        luaL_setmetatable(lua, CLASS);
    } else {
        push_copy(lua, made);
    }
    return 1;
}

static const tl_animation *to_queue(lua_State *lua, int index, const char *what) {
    const tl_animation *queue = luaL_testudata(lua, index, CLASS);
    if (queue == NULL) {
        tl_script_raise_type(lua, index, what, "an animation queue");
    }
    charge_for(lua, queue);
    return queue;
}

static const tl_animation *to_self(lua_State *lua) {
    return to_queue(lua, 1, "the self of a queue's method");
}

// ---- Making one queue from another

static int added(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    tl_step step;
    tl_error error;
    tl_script_to_step(lua, 2, &step);
    return give(lua, tl_animation_add(queue, &step, ON_STACK(lua), &error), &error);
}

static int replaced(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    tl_step step;
    tl_error error;
    tl_script_to_step(lua, 2, &step);
    return give(lua, tl_animation_replace(queue, &step, ON_STACK(lua), &error), &error);
}

static int cleared(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    tl_step step;
    tl_error error;
    bool given = !lua_isnoneornil(lua, 2);
    if (given) {
        tl_script_to_step(lua, 2, &step);
    }
    return give(lua, tl_animation_clear(queue, given ? &step : NULL, ON_STACK(lua), &error),
                &error);
}

static int limited(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    int limit = tl_script_count(lua, 2, "the limit");
    tl_error error;
    return give(lua, tl_animation_set_limit(queue, limit, ON_STACK(lua), &error), &error);
}

// Left out, the newest step is over.
static double to_elapsed(lua_State *lua, int index) {
    return lua_isnoneornil(lua, index) ? INFINITY : tl_script_number(lua, index, "the seconds");
}

static int animated(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    double elapsed = to_elapsed(lua, 3);
    tl_step update;
    tl_error error;
    lua_settop(lua, 2);
    tl_script_to_update(lua, 2, tl_animation_place_at(queue, elapsed).pose.z, &update);
    return give(lua, tl_animation_animate(queue, &update, elapsed, ON_STACK(lua), &error), &error);
}

// ---- Reading

// One that no queue has is -1.
static int to_age(lua_State *lua, int index) {
    double age = lua_isnoneornil(lua, index) ? 0 : tl_script_number(lua, index, "the age");
    if (age != floor(age)) {
        tl_script_raise(lua, "the age must be a whole number (got %g)", age);
    }
    return age >= 0 && age < TL_MAX_STEPS ? (int)age : -1;
}

static int push_step_of(lua_State *lua, const tl_animation *queue, int age, tl_step_pairs which) {
    tl_step step;
    if (tl_animation_step(queue, age, which, &step)) {
        tl_script_push_step(lua, &step);
    } else {
        lua_pushnil(lua);
    }
    return 1;
}

static int step_at(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    int age = to_age(lua, 2);
    return push_step_of(lua, queue, age, tl_script_to_pairs(lua, 3));
}

static int hash_at(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    int age = to_age(lua, 2);
    if (age >= 0 && age < tl_animation_count(queue)) {
        lua_pushinteger(lua, (lua_Integer)tl_animation_hash(queue, age));
    } else {
        lua_pushnil(lua);
    }
    return 1;
}

static int place_at(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    tl_animation_place place = tl_animation_place_at(queue, to_elapsed(lua, 2));
    lua_createtable(lua, 0, 4);
    tl_script_set_number(lua, "x", place.pose.x);
    tl_script_set_number(lua, "y", place.pose.y);
    tl_script_set_number(lua, "z", place.pose.z);
    lua_pushstring(lua, place.plane);
    lua_setfield(lua, -2, "plane");
    return 1;
}

static int equal_fast(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    lua_pushboolean(lua, tl_animation_equal_fast(queue, to_queue(lua, 2, "the other")));
    return 1;
}

// ---- Bytes

static int serialise(lua_State *lua) {
    tl_bytes bytes = tl_animation_serialise(to_self(lua));
    lua_pushlstring(lua, (const char *)bytes.data, bytes.size);
    return 1;
}

static int make_queue(lua_State *lua) {
    if (lua_isnone(lua, 1)) {
        push_copy(lua, tl_animation_blank());
        return 1;
    }
    tl_bytes bytes = tl_script_bytes(lua, 1, "a queue's bytes");
    tl_error error;
    return give(lua, tl_animation_deserialise(bytes, ON_STACK(lua), &error), &error);
}

static int diff(lua_State *lua) {
    const tl_animation *before = to_self(lua);
    const tl_animation *after = to_queue(lua, 2, "the later queue");
    size_t capacity = tl_animation_diff_bound(after);
    tl_script_charge(lua, capacity);
    uint8_t *bytes = tl_script_scratch(lua, capacity, 1);
    size_t size = 0;
    tl_error error;
    tl_script_try(lua, tl_animation_diff(before, after, bytes, capacity, &size, &error), &error);
    lua_pushlstring(lua, (const char *)bytes, size);
    return 1;
}

static void tell_sink(void *lua, const char *line) {
    tl_script_charge(lua, strlen(line));
    lua_pushvalue(lua, 3);
    lua_pushstring(lua, line);
    lua_call(lua, 1, 0);
}

static int patched(lua_State *lua) {
    const tl_animation *before = to_self(lua);
    tl_bytes bytes = tl_script_bytes(lua, 2, "the diff");
    lua_settop(lua, 3);
    if (!lua_isnil(lua, 3) && !lua_isfunction(lua, 3)) {
        tl_script_raise_type(lua, 3, "the sink", "a function");
    }
    tl_patch_sink sink = {tell_sink, lua};
    tl_error error;
    const tl_animation *made =
        tl_animation_patch(before, bytes, lua_isnil(lua, 3) ? NULL : &sink, ON_STACK(lua), &error);
    // A few bytes of diff can stand for many steps, all made before the check at its end.
    tl_script_charge(lua, made != NULL ? tl_animation_serialise(made).size
                                       : (uint64_t)TL_MAX_STEPS * TL_MAX_STEP_SIZE);
    return give(lua, made, &error);
}

// ---- Metamethods

static int find_member(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"added", added},
        {"replaced", replaced},
        {"cleared", cleared},
        {"limited", limited},
        {"animated", animated},
        {"step", step_at},
        {"hash", hash_at},
        {"place", place_at},
        {"equal_fast", equal_fast},
        {"serialise", serialise},
        {"diff", diff},
        {"patched", patched},
        {NULL, NULL},
    };
    const tl_animation *queue = lua_touserdata(lua, 1);
    const char *name = tl_script_name(lua, 2, "a member's name");
    if (strcmp(name, "limit") == 0) {
        lua_pushinteger(lua, tl_animation_limit(queue));
    } else if (strcmp(name, "count") == 0) {
        lua_pushinteger(lua, tl_animation_count(queue));
    } else if (!tl_script_push_method(lua, methods, name)) {
        tl_script_raise(lua,
                        "a queue has no '%s'. It never changes: added, replaced, cleared, "
                        "limited, animated and patched each give another",
                        name);
    }
    return 1;
}

static int refuse_change(lua_State *lua) {
    tl_script_raise(lua, "a queue never changes: make another, as in "
                         "entity.animation = entity.animation:limited(3)");
}

static int equal(lua_State *lua) {
    bool queues = luaL_testudata(lua, 1, CLASS) != NULL && luaL_testudata(lua, 2, CLASS) != NULL;
    lua_pushboolean(lua, queues && tl_animation_equal(to_self(lua), lua_touserdata(lua, 2)));
    return 1;
}

static int describe(lua_State *lua) {
    const tl_animation *queue = to_self(lua);
    size_t size = tl_animation_print(queue, NULL, 0);
    tl_script_charge(lua, size);
    char *text = tl_script_scratch(lua, size + 1, 1);
    (void)tl_animation_print(queue, text, size + 1);
    lua_pushlstring(lua, text, size - 1); // without the last newline
    return 1;
}

// ---- The playhead is a plain table, so that one which a handler moves is reported as unsaved.

// The table is what keeps its queue alive. References are counted only to be given back.
static tl_playhead to_playhead(lua_State *lua) {
    if (!lua_istable(lua, 1)) {
        tl_script_raise_type(lua, 1, "the self of playhead:next(queue)", "a playhead");
    }
    int queue = tl_script_option(lua, 1, "queue");
    int reached = tl_script_option(lua, 1, "reached");
    if (queue == 0 || reached == 0) {
        return (tl_playhead){0};
    }
    return (tl_playhead){(uint64_t)lua_tointeger(lua, reached),
                         tl_animation_retain(to_queue(lua, queue, "a playhead's queue"))};
}

static int next_cue(lua_State *lua) {
    static const char *const cues[] = {
        [TL_CUE_PLAY] = "play", [TL_CUE_REWIND] = "rewind", [TL_CUE_SNAP] = "snap"};
    const tl_animation *queue = to_queue(lua, 2, "what is played");
    tl_playhead playhead = to_playhead(lua);
    tl_step step;
    tl_cue cue = tl_playhead_next(&playhead, queue, &step);
    tl_playhead moved = playhead;
    tl_playhead_reset(&playhead);
    lua_pushstring(lua, cues[cue]);
    if (cue == TL_CUE_NONE) {
        return 1;
    }
    if (cue != TL_CUE_PLAY) { // which looked for each step of one queue in the other
        tl_script_charge(lua, (uint64_t)TL_MAX_STEPS * (uint64_t)tl_animation_count(queue));
    }
    if (moved.queue == queue) {
        lua_pushvalue(lua, 2);
        lua_setfield(lua, 1, "queue");
    }
    lua_pushinteger(lua, (lua_Integer)moved.reached);
    lua_setfield(lua, 1, "reached");
    tl_script_push_step(lua, &step);
    return 2;
}

static int make_playhead(lua_State *lua) {
    lua_newtable(lua);
    luaL_setmetatable(lua, PLAYHEAD_CLASS);
    return 1;
}

static int find_playhead_member(lua_State *lua) {
    static const luaL_Reg methods[] = {{"next", next_cue}, {NULL, NULL}};
    return tl_script_push_method(lua, methods, tl_script_name(lua, 2, "a member's name"));
}

// ---- On entities

void tl_script_push_animation(lua_State *lua, tl_entity entity) {
    push_copy(lua, tl_entity_animation(tl_script_world(lua), entity, NULL));
}

void tl_script_push_newest_step(lua_State *lua, tl_entity entity) {
    push_step_of(lua, tl_entity_animation(tl_script_world(lua), entity, NULL), 0, TL_ALL_PAIRS);
}

void tl_script_push_progress(lua_State *lua, tl_entity entity) {
    const tl_world *world = tl_script_world(lua);
    uint64_t began = 0;
    tl_step step;
    (void)tl_animation_step(tl_entity_animation(world, entity, &began), 0, TL_ALL_PAIRS, &step);
    double ticks = (double)(tl_world_tick(world) - began);
    double seconds = ticks / tl_schema_settings(world->schema)->tick_rate;
    lua_pushnumber(lua, tl_step_progress(&step, seconds));
}

// Takes the reference to a queue that was just made, or else passes on why it was not.
static tl_status hand_over(tl_world *world, tl_entity entity, const tl_animation *made,
                           tl_error *error) {
    tl_status status =
        made != NULL ? tl_entity_set_animation(world, entity, made, error) : error->status;
    tl_animation_release(made);
    return status;
}

// Leaves one step, which has the entity stand where it is, with its persistent pairs.
static tl_status clear_history(tl_world *world, tl_entity entity, tl_error *error) {
    tl_step step = {0};
    TL_TRY(tl_entity_animate(world, entity, &step, error));
    const tl_animation *queue = tl_entity_animation(world, entity, NULL);
    (void)tl_animation_step(queue, 0, TL_PERSISTENT_PAIRS, &step);
    return hand_over(world, entity, tl_animation_clear(queue, &step, world->allocator, error),
                     error);
}

void tl_script_assign_animation(lua_State *lua, tl_entity entity, int index) {
    tl_world *world = tl_script_world(lua);
    tl_error error;
    if (lua_isnil(lua, index)) {
        charge_for(lua, tl_entity_animation(world, entity, NULL));
        tl_savepoint savepoint = tl_undo_begin(world);
        tl_script_try(lua, tl_undo_end(world, savepoint, clear_history(world, entity, &error)),
                      &error);
        return;
    }
    tl_bytes bytes = tl_animation_serialise(to_queue(lua, index, "animation"));
    tl_script_charge(lua, bytes.size / 4); // for checking each pair
    const tl_animation *copy = tl_animation_deserialise(bytes, world->allocator, &error);
    tl_script_try(lua, hand_over(world, entity, copy, &error), &error);
}

static void refuse_if_near(lua_State *lua, const char *key, const char *absent) {
    const char *const names[] = {absent, NULL};
    const char *guess = tl_script_suggest(lua, key, (tl_script_names){.list = names});
    if (guess[0] != '\0') {
        tl_script_raise(lua, "this step has '%s' and no %s%s", key, absent, guess);
    }
}

// A step may have any keys, but with these slips an entity would stand still or leap, unexplained.
static void check_spelling(lua_State *lua, const tl_step *update) {
    bool goes = tl_step_get(update, "xyz").value.type != TL_STEP_NONE;
    bool timed = tl_step_get(update, "duration").value.type != TL_STEP_NONE;
    tl_step_pair pair;
    for (size_t cursor = 0; !(goes && timed) && tl_step_next(update, &cursor, &pair);) {
        bool is_axis = strlen(pair.key) == 1 && strchr("xyz", pair.key[0]) != NULL;
        if (goes && pair.value.type == TL_STEP_NUMBER) {
            refuse_if_near(lua, pair.key, "duration");
        } else if (!goes && pair.value.type == TL_STEP_VECTOR) {
            refuse_if_near(lua, pair.key, "xyz");
        } else if (!goes && is_axis) {
            tl_script_raise(lua, "'%s' in a step moves nothing: write xyz = { x, y }", pair.key);
        }
    }
}

int tl_script_entity_animate(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_entity entity = tl_script_to_entity(lua, 1, "the self of entity:animate(update)");
    tl_script_guard_entity(lua, entity, -1);
    tl_step update;
    tl_script_to_update(lua, 2, tl_entity_pose(world, entity).z, &update);
    check_spelling(lua, &update);
    charge_for(lua, tl_entity_animation(world, entity, NULL));
    tl_error error;
    tl_script_try(lua, tl_entity_animate(world, entity, &update, &error), &error);
    return 0;
}

void tl_script_open_animations(lua_State *lua) {
    static const luaL_Reg queue[] = {
        {"__index", find_member},
        {"__newindex", refuse_change},
        {"__eq", equal},
        {"__tostring", describe},
        {NULL, NULL},
    };
    static const luaL_Reg playhead[] = {{"__index", find_playhead_member}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"animation", make_queue}, {"playhead", make_playhead}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, queue);
    tl_script_add_class(lua, PLAYHEAD_CLASS, playhead);
    luaL_setfuncs(lua, functions, 0);
}
