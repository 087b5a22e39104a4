// Where accounts live, and who may come in.
#include "world/scene_parts.h"

const tl_address *tl_address_find(const tl_scene *scene, uint64_t account) {
    uint32_t index = tl_table_get(&scene->address_of, account);
    return index != TL_ABSENT ? &scene->addresses.items[index] : NULL;
}

const char *tl_address_scene(const tl_scene *scene, uint64_t account) {
    const tl_address *address = tl_address_find(scene, account);
    return address != NULL ? address->scene.text : TL_MAIN_SCENE;
}

bool tl_address_is_here(const tl_scene *scene, uint64_t account) {
    return strcmp(tl_address_scene(scene, account), scene->name.text) == 0;
}

tl_status tl_address_reserve(tl_world *world, tl_error *error) {
    tl_scene *scene = world->scene;
    size_t wanted = scene->addresses.count + 1;
    bool room = TL_RESERVE(world->allocator, &scene->addresses, wanted) &&
                tl_table_reserve(&scene->address_of, world->allocator, wanted);
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}

void tl_address_set(tl_world *world, tl_address address) {
    tl_scene *scene = world->scene;
    uint32_t index = tl_table_get(&scene->address_of, address.account);
    if (index == TL_ABSENT) {
        index = (uint32_t)scene->addresses.count++;
        (void)tl_table_set(&scene->address_of, world->allocator, address.account, index);
    } else {
        scene->residents -= tl_address_is_here(scene, address.account);
    }
    scene->addresses.items[index] = address;
    scene->residents += tl_address_is_here(scene, address.account);
}

// One who has set out keeps its place until it has landed, for it may be returned.
uint32_t tl_scene_players(const tl_world *world) {
    const tl_scene *scene = world->scene;
    size_t players = world->members.count + scene->seats.count;
    for (size_t i = 0; i < scene->moves.count; i++) {
        const tl_move *move = &scene->moves.items[i];
        players += move->stage != TL_MOVE_ASKED && move->passing == TL_PASSING_PRESENT;
    }
    return (uint32_t)players;
}

bool tl_scene_is_full(const tl_world *world) {
    uint32_t capacity = world->scene->type.capacity;
    return capacity > 0 && tl_scene_players(world) >= capacity;
}

static bool is_expected(const tl_scene *scene, uint64_t account) {
    size_t at = TL_KEYED_POSITION(&scene->seats, account);
    return at < scene->seats.count && scene->seats.items[at].account == account;
}

static bool is_present(const tl_world *world, uint64_t account) {
    const tl_member *member = tl_world_account(world, account);
    return member != NULL && tl_world_member(world, member->id) != NULL;
}

// Those who are absent from a full scene are about to be sent to main.
tl_abode tl_scene_locate(const tl_world *world, uint64_t account, const char **elsewhere) {
    const tl_scene *scene = world->scene;
    if (scene == NULL) {
        return TL_LIVES_HERE;
    }
    const tl_move *move = tl_move_find(scene, account);
    if (move != NULL && move->stage != TL_MOVE_SENT) {
        return TL_ON_ITS_WAY;
    }
    if (tl_address_is_here(scene, account)) {
        return tl_scene_is_full(world) && !is_present(world, account) ? TL_ON_ITS_WAY
                                                                      : TL_LIVES_HERE;
    }
    if (is_expected(scene, account)) {
        return TL_ON_ITS_WAY;
    }
    *elsewhere = tl_address_scene(scene, account);
    return TL_LIVES_ELSEWHERE;
}

tl_status tl_scene_admit(const tl_world *world, uint64_t account, tl_error *error) {
    if (tl_scene_is_full(world)) {
        return TL_FAIL(error, TL_FULL, "the scene is full");
    }
    if (account == 0) {
        return world->scene->closing ? TL_FAIL(error, TL_REFUSED, "the scene is closing") : TL_OK;
    }
    const char *elsewhere = NULL;
    switch (tl_scene_locate(world, account, &elsewhere)) {
    case TL_ON_ITS_WAY:
        return TL_FAIL(error, TL_REFUSED, "the account is on its way between scenes");
    case TL_LIVES_ELSEWHERE:
        return TL_FAIL(error, TL_REFUSED, "the account lives in the scene \"%s\"", elsewhere);
    default:
        return TL_OK;
    }
}
