// The methods by which a script moves items into and out of a structure.
#include "script/items.h"

#include <math.h>

enum {
    STEPS_PER_ITEM = 10
};

static uint32_t to_amount(lua_State *lua, int index) {
    double number = tl_script_number(lua, index, "the count");
    if (number < 0 || number != floor(number)) {
        tl_script_raise(lua, "the count must be a whole number, 0 or more (got %g)", number);
    }
    return (uint32_t)fmin(number, UINT32_MAX);
}

// ---- By hand

static int move_by_hand(lua_State *lua, const char *what,
                        uint32_t (*move)(tl_structure *, tl_item, uint32_t)) {
    tl_structure *self = tl_script_to_structure(lua, 1, what);
    tl_item item = tl_script_to_item_type(lua, 2);
    uint32_t count = to_amount(lua, 3);

    // One more than the budget pays for, since a sink would never stop.
    int64_t affordable = tl_script_game(lua)->budget.steps_left / STEPS_PER_ITEM + 1;
    tl_savepoint savepoint = tl_script_begin_moving(lua);
    uint32_t moved = move(self, item, count <= affordable ? count : (uint32_t)affordable);
    tl_script_end_moving(lua, savepoint);
    tl_script_charge(lua, (uint64_t)moved * STEPS_PER_ITEM);
    lua_pushinteger(lua, moved);
    return 1;
}

static int insert(lua_State *lua) {
    return move_by_hand(lua, "the self of structure:insert(item, count)", tl_structure_insert);
}

static int extract(lua_State *lua) {
    return move_by_hand(lua, "the self of structure:extract(item, count)", tl_structure_extract);
}

// ---- For a handler in Lua. The engine's own give their stacks a meaning that these would spoil.

static tl_structure *to_own(lua_State *lua, const char *method) {
    tl_structure *self = tl_script_to_structure(lua, 1, "the self of a structure's method");
    if (!tl_script_has_written(tl_script_game(lua), self->type->handler)) {
        tl_script_raise(lua, "structure:%s is for handlers written in Lua, which %s is not", method,
                        self->type->handler->name);
    }
    tl_script_charge(lua, STEPS_PER_ITEM + (uint64_t)self->type->stacks);
    return self;
}

static int to_port(lua_State *lua, const tl_structure *self) {
    int port = tl_script_count(lua, 2, "the port");
    if (port > self->type->port_count) {
        tl_script_raise(lua, "%s has %d ports, so none numbered %d", self->type->name,
                        self->type->port_count, port);
    }
    return port - 1;
}

static tl_stack *stack_with(const tl_structure *self, tl_item item) {
    for (int i = self->type->stacks - 1; i >= 0; i--) {
        if (self->stacks[i].item == item) {
            return &self->stacks[i];
        }
    }
    return NULL;
}

static int least(uint32_t wanted, int possible) {
    return wanted < (uint32_t)possible ? (int)wanted : possible;
}

// Changes one stack, and returns by how many.
static int produce_some(tl_structure *self, tl_item item, uint32_t count) {
    tl_stack *stack = tl_structure_room(self, item);
    int limit = tl_factory_catalogue(self->factory)->items[item - 1].stack;
    int some = stack != NULL ? least(count, limit - stack->count) : 0;
    tl_structure_produce(self, stack, item, some);
    return some;
}

static int consume_some(tl_structure *self, tl_item item, uint32_t count) {
    tl_stack *stack = stack_with(self, item);
    int some = stack != NULL ? least(count, stack->count) : 0;
    tl_structure_consume(self, stack, some);
    return some;
}

static int change_stacks(lua_State *lua, const char *method,
                         int (*change)(tl_structure *, tl_item, uint32_t)) {
    tl_structure *self = to_own(lua, method);
    tl_item item = tl_script_to_item_type(lua, 2);
    uint32_t count = to_amount(lua, 3);
    if (!tl_structure_touch(self)) {
        tl_script_raise(lua, "out of memory");
    }
    uint32_t done = 0;
    for (int i = 0; i < self->type->stacks && done < count; i++) {
        done += (uint32_t)change(self, item, count - done);
    }
    tl_script_weigh_writes(lua);
    lua_pushinteger(lua, done);
    return 1;
}

static int produce(lua_State *lua) {
    return change_stacks(lua, "produce", produce_some);
}

static int consume(lua_State *lua) {
    return change_stacks(lua, "consume", consume_some);
}

static int place(lua_State *lua) {
    tl_structure *self = to_own(lua, "place");
    int port = to_port(lua, self);
    tl_item item = tl_script_to_item_type(lua, 3);
    tl_stack *stack = stack_with(self, item);
    tl_savepoint savepoint = tl_script_begin_moving(lua);
    bool placed = stack != NULL && tl_structure_place(self, port, stack);
    tl_script_end_moving(lua, savepoint);
    lua_pushboolean(lua, placed);
    return 1;
}

static int take(lua_State *lua) {
    tl_structure *self = to_own(lua, "take");
    int port = to_port(lua, self);
    tl_item_set asked = lua_isnoneornil(lua, 3) ? tl_every_item() : tl_script_to_item_set(lua, 3);
    tl_item_set wanted = {0};
    tl_item count = (tl_item)tl_factory_catalogue(self->factory)->item_count;
    tl_script_charge(lua, (uint64_t)(count * self->type->stacks / 8));
    for (tl_item item = 1; item <= count; item++) {
        if (tl_item_set_has(&asked, item) && tl_structure_room(self, item) != NULL) {
            tl_item_set_add(&wanted, item);
        }
    }
    tl_stack hand = {0};
    tl_savepoint savepoint = tl_script_begin_moving(lua);
    bool taken = tl_structure_take(self, port, &wanted, &hand);
    bool dropped = taken && !tl_structure_store(self, hand.item); // the giver's script filled it
    if (dropped) {
        tl_world_fail(tl_script_game(lua)->world);
    }
    tl_script_end_moving(lua, savepoint);
    if (dropped) {
        tl_script_raise(lua, "%s was filled while it took an item", self->type->name);
    }
    tl_script_push_item_type(lua, hand.item);
    return 1;
}

static int ask(lua_State *lua) {
    tl_structure *self = to_own(lua, "ask");
    int port = to_port(lua, self);
    tl_savepoint savepoint = tl_script_begin_moving(lua);
    tl_item_set wanted = tl_structure_ask(self, port);
    tl_script_end_moving(lua, savepoint);
    tl_item count = (tl_item)tl_factory_catalogue(self->factory)->item_count;
    tl_script_charge(lua, (uint64_t)count);
    lua_newtable(lua);
    lua_Integer listed = 0;
    for (tl_item item = 1; item <= count; item++) {
        if (tl_item_set_has(&wanted, item)) {
            tl_script_push_item_type(lua, item);
            lua_rawseti(lua, -2, ++listed);
        }
    }
    return 1;
}

const luaL_Reg tl_script_moving_methods[] = {
    {"insert", insert}, {"extract", extract}, {"produce", produce}, {"consume", consume},
    {"place", place},   {"take", take},       {"ask", ask},         {NULL, NULL},
};
