// Scenes in Lua: their types, messages between them, and the moves of players.
#ifndef TL_SCRIPT_SCENE_H
#define TL_SCRIPT_SCENE_H

#include "script/script.h"

// ---- scene.c

// Adds its part to the table `tellus`, which is on top of the stack.
void tl_script_open_scenes(lua_State *lua);

// Pushes the handler of a message, or raises.
void tl_script_push_message_handler(lua_State *lua, const char *name);

bool tl_script_is_stationary(const tl_game *game, int kind);

// ---- scene_rules.c

// Gives the game's world its handlers. For a world that has had some, this cannot fail.
tl_status tl_script_attach_scene(tl_game *game, tl_error *error);

// Makes the game's new world a scene other than main, and runs the start handler of its type.
tl_status tl_script_start_scene(tl_game *game, const tl_scene_birth *birth, tl_error *error);

// For tl_script_protect, which runs the handler of tellus.migrate.
typedef struct tl_script_migrant {
    tl_entity entity;
    const tl_shape *was;
    const tl_value *values;
    uint64_t strays; // as in tl_scene_rules. Those that the handler reads are cleared
} tl_script_migrant;

int tl_script_call_migration(lua_State *lua);

#endif
