// A world as a scene.
#include "world/scene.h"

#include "base/error.h"
#include "world/world.h"

tl_status tl_scene_check_name(const char *name, tl_error *error) {
    size_t size = name != NULL ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") : 0;
    if (size == 0 || size > TL_MAX_SCENE_NAME || name[size] != '\0') {
        return TL_FAIL(error, TL_INVALID, "a scene's name is 1 to %d of a-z, 0-9, - and _",
                       TL_MAX_SCENE_NAME);
    }
    return TL_OK;
}

tl_scene_info tl_scene_describe(const tl_world *world) {
    return (tl_scene_info){
        .name = TL_MAIN_SCENE,
        .type = TL_MAIN_SCENE,
        .serial = tl_low_bits(world->last_entity, 48),
        .players = (uint32_t)world->members.count,
        .at_rest = world->members.count == 0 && world->outside.errands.count == 0,
    };
}

tl_abode tl_scene_locate(const tl_world *world, uint64_t account, const char **elsewhere) {
    (void)world;
    (void)account;
    (void)elsewhere;
    return TL_LIVES_HERE;
}

tl_status tl_scene_wish(tl_world *world, uint64_t account, const char *player_name,
                        const char *scene, const char *type, tl_error *error) {
    (void)world;
    (void)account;
    (void)player_name;
    (void)type;
    TL_TRY(tl_scene_check_name(scene, error));
    return TL_FAIL(error, TL_NOT_FOUND, "this game has no scene but main");
}
