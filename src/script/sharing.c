// tellus.shared: which files a server sends to its clients, and the parcel that it makes of them.
#include "script/sandbox.h"

#include "script/bundle.h"
#include "script/parcel.h"

#include <tellus/handler.h>

// Pushes the file's path, if the frame is the top level of one.
static bool push_file(lua_State *lua, lua_Debug *frame) {
    tl_script_push_store(lua, TL_STORE_FILES);
    lua_getinfo(lua, "Sf", frame);
    bool found = lua_rawget(lua, -2) != LUA_TNIL;
    lua_remove(lua, -2);
    lua_pop(lua, found ? 0 : 1);
    return found;
}

// `name` is a path, or Lua's name for a file.
static bool is_shared(lua_State *lua, const char *name) {
    tl_script_push_store(lua, TL_STORE_SHARED);
    bool shared = lua_getfield(lua, -1, name) != LUA_TNIL && lua_toboolean(lua, -1);
    lua_pop(lua, 2);
    return shared;
}

static void set_shared(lua_State *lua, const char *name, bool shared) {
    tl_script_push_store(lua, TL_STORE_SHARED);
    lua_pushboolean(lua, shared);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

// A file is sent only on its own word, never on that of a function that it calls.
static int share(lua_State *lua) {
    lua_Debug caller;
    if (lua_gettop(lua) > 0) {
        tl_script_raise(lua, "tellus.shared takes no arguments: it shares the file that calls it");
    }
    if (!lua_getstack(lua, 1, &caller) || !push_file(lua, &caller)) {
        tl_script_raise(lua, "tellus.shared belongs at the top level of a file, not in a function");
    }
    set_shared(lua, lua_tostring(lua, -1), true);
    set_shared(lua, caller.source, true);
    return 0;
}

// A client gets there if the file that is loading is shared, and so is each function in between.
void tl_script_check_shared(lua_State *lua, const char *command) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(lua, level, &frame); level++) {
        bool outermost = push_file(lua, &frame);
        if (frame.source[0] == '@' && !is_shared(lua, frame.source)) {
            tl_script_raise(lua,
                            "the command '%s' is predicted, so clients must run its declaration: "
                            "call tellus.shared() at the top of %s, or move it to a shared file",
                            command, frame.source + 1);
        }
        if (outermost) {
            lua_pop(lua, 1);
            return;
        }
    }
}

// ---- The parcel

static bool predicts(const tl_schema *schema) {
    for (int command = 0; command < tl_schema_count(schema, TL_COMMAND); command++) {
        if (tl_schema_manner(schema, TL_COMMAND, command).predicted) {
            return true;
        }
    }
    return false;
}

static void pack_structures(tl_game *game) {
    const tl_factory *factory = game->items.factory;
    const tl_catalogue *catalogue = factory != NULL ? tl_factory_catalogue(factory) : NULL;
    int count = catalogue != NULL ? catalogue->type_count : 0;
    tl_write_count(&game->shared, (uint64_t)count);
    for (int i = 0; i < count; i++) {
        const tl_structure_type *type = &catalogue->types[i];
        int kind = tl_schema_find(game->schema, TL_KIND, type->handler->name);
        tl_write_count(&game->shared, (uint64_t)kind);
        tl_write_count(&game->shared, (uint64_t)type->width);
        tl_write_count(&game->shared, (uint64_t)type->height);
    }
}

typedef struct packing {
    lua_State *lua;
    int files;
} packing;

static void pack_file(void *context, const char *path, tl_bytes source) {
    packing *self = context;
    tl_writer *parcel = &tl_script_game(self->lua)->shared;
    path = path != NULL ? path : TL_MAIN_FILE;
    if (is_shared(self->lua, path)) {
        set_shared(self->lua, path, false); // a file that failed may have been begun again
        tl_write_flag(parcel, true);
        tl_write_text(parcel, path);
        tl_write_aligned(parcel, source);
        self->files++;
    }
}

void tl_script_pack_shared(lua_State *lua) {
    static const tl_allocator library = {0};
    tl_game *game = tl_script_game(lua);
    if (!predicts(game->schema) || game->bundle.failed) {
        return;
    }
    game->shared.allocator = &library;
    tl_write(&game->shared, TL_PARCEL_VERSION, 8);
    pack_structures(game);
    packing self = {lua, 0};
    tl_bundle_visit(tl_game_bundle(game), pack_file, &self);
    tl_write_flag(&game->shared, false);
    size_t size = tl_game_shared(game).size;
    if (size > TL_MAX_SHARED || self.files > TL_MAX_SHARED_FILES) {
        tl_script_raise(lua, "a game shares at most %d files and %d bytes, not %d and %zu",
                        TL_MAX_SHARED_FILES, TL_MAX_SHARED, self.files, size);
    }
}

tl_bytes tl_game_shared(const tl_game *game) {
    return tl_writer_bytes(&game->shared);
}

void tl_script_open_sharing(lua_State *lua) {
    lua_pushcfunction(lua, share);
    lua_setfield(lua, -2, "shared");
}
