// What the parts of a bot script's binding share.
#ifndef TL_SCRIPT_BOT_PARTS_H
#define TL_SCRIPT_BOT_PARTS_H

#include "script/bot.h"
#include "script/sandbox.h"

// The sandbox takes it for a game. That game's world stays empty, and only gives math.random its
// numbers; during a turn, its schema is that of the game being played.
struct tl_bot_script {
    tl_game game;
    const tl_bot_turn *turn; // or NULL
    int sends;               // in this turn
};

static inline tl_bot_script *tl_bot_script_of(lua_State *lua) {
    return (tl_bot_script *)tl_script_game(lua);
}

// Nothing but a turn gives the script a bot or an entity, and nothing but a turn calls it again.
static inline const tl_senses *tl_bot_senses(lua_State *lua) {
    return tl_bot_script_of(lua)->turn->senses;
}

static inline bool tl_bot_holds_entities(const tl_type *type) {
    bool has_items = type->tag == TL_LIST || type->tag == TL_MAP;
    return (has_items ? type->item : type)->tag == TL_ENTITY;
}

// ---- bot_entity.c

void tl_bot_open_entities(lua_State *lua);
void tl_bot_push_entity(lua_State *lua, tl_entity entity);               // nil unless it is in view
tl_entity tl_bot_to_entity(lua_State *lua, int index, const char *what); // one that is in view
double tl_bot_distance(tl_pose from, tl_pose to);

// ---- bot_arguments.c

// As tl_script_to_fields, for a bot's entities.
void tl_bot_to_arguments(lua_State *lua, int table, const tl_shape *shape, tl_value *values);

// ---- bot_self.c

void tl_bot_open_self(lua_State *lua);
void tl_bot_push_self(lua_State *lua);

#endif
