// A test looks at one scene at a time. It has main's Lua state, so looking at another lends that
// state the other's world. The object of each player stays the same, and takes the id that it has
// there.
#ifndef TL_SCRIPT_SCENE_STAGE_H
#define TL_SCRIPT_SCENE_STAGE_H

#include "script/scene_ensemble.h"
#include "script/script.h"

// What a game has of its own scene.
typedef struct tl_stage_set {
    tl_world *world;
    tl_factory *factory;
    struct tl_rewind *rewind;
} tl_stage_set;

typedef struct tl_stage {
    tl_game *main_game;
    tl_stage_set main_set;
    tl_ensemble *ensemble; // which may be used only while main is in view
    tl_game *in_view;
    uint32_t sequence; // which numbers the commands of all players
} tl_stage;

tl_status tl_stage_open(tl_stage *stage, tl_game *main_game, tl_error *error);
void tl_stage_close(tl_stage *stage); // gives the game its own world back

void tl_stage_view(lua_State *lua, tl_stage *stage, tl_game *scene);

// Notes the account of the player on top of the stack, and finds it again.
void tl_stage_note_player(lua_State *lua, uint64_t account);
uint64_t tl_stage_account(lua_State *lua, int index, const char *what);

// Adds its part to a test's table `t`, which is on top of the stack. It is in acting.c.
void tl_script_open_acting(lua_State *lua, tl_stage *stage);

#endif
