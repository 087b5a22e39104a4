// Players: who is present, and where each sees from.
#include "world/world.h"

#include "base/error.h"
#include "base/text.h"
#include "world/showing.h"

tl_member *tl_world_member(const tl_world *world, tl_player player) {
    uint32_t index = tl_table_get(&world->member_of, player);
    return index != TL_ABSENT ? &world->members.items[index] : NULL;
}

tl_status tl_world_require_member(const tl_world *world, tl_player player, tl_member **member,
                                  tl_error *error) {
    *member = tl_world_member(world, player);
    if (*member == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "player %llu is not present",
                       (unsigned long long)player);
    }
    return TL_OK;
}

static void run_rule(tl_world *world, void (*rule)(void *, tl_world *, tl_player),
                     tl_player player) {
    if (rule != NULL) {
        tl_savepoint savepoint = tl_world_begin_rule(world);
        rule(world->rules.context, world, player);
        tl_world_end_rule(world, savepoint);
    }
}

static tl_status add_member(tl_world *world, const char *name, tl_error *error) {
    if (world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot make a player join");
    }
    size_t size = strlen(name);
    if (size > TL_MAX_PLAYER_NAME || !tl_text_is_valid(name, size)) {
        return TL_FAIL(error, TL_INVALID, "a player's name is UTF-8 of at most %d bytes",
                       TL_MAX_PLAYER_NAME);
    }
    tl_member member = {.id = world->last_player + 1};
    memcpy(member.name, name, size + 1);
    TL_TRY(tl_world_radius(world, world->schema->settings.view_radius, &member.radius, error));
    size_t index = world->members.count;
    if (!TL_RESERVE(world->allocator, &world->members, index + 1) ||
        !tl_table_set(&world->member_of, world->allocator, member.id, (uint32_t)index)) {
        return TL_OUT_OF_MEMORY(error);
    }
    world->members.items[world->members.count++] = member;
    world->last_player = member.id;
    return TL_OK;
}

tl_player tl_player_join(tl_world *world, const char *name, tl_error *error) {
    if (add_member(world, name != NULL ? name : "guest", error) != TL_OK) {
        return 0;
    }
    run_rule(world, world->rules.join, world->last_player);
    return world->last_player;
}

tl_status tl_player_leave(tl_world *world, tl_player player, tl_error *error) {
    if (world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot make a player leave");
    }
    tl_member *member = NULL;
    TL_TRY(tl_world_require_member(world, player, &member, error));
    run_rule(world, world->rules.leave, player);
    tl_queue_forget(world->queue, player);
    tl_data_forget(world, (tl_holder){TL_HELD_BY_PLAYER, player});
    tl_showing_forget(world, (tl_holder){TL_HELD_BY_PLAYER, player});
    *member = world->members.items[--world->members.count];
    uint32_t index = (uint32_t)(member - world->members.items);
    (void)tl_table_set(&world->member_of, world->allocator, member->id, index);
    tl_table_remove(&world->member_of, player);
    return TL_OK;
}

const char *tl_player_name(const tl_world *world, tl_player player) {
    const tl_member *member = tl_world_member(world, player);
    return member != NULL ? member->name : NULL;
}

tl_entity tl_player_avatar(const tl_world *world, tl_player player) {
    const tl_member *member = tl_world_member(world, player);
    return member != NULL && tl_entity_exists(world, member->avatar) ? member->avatar : 0;
}

static void restore_member(tl_world *world, const void *note) {
    const tl_member *before = note;
    *tl_world_member(world, before->id) = *before;
}

// Finds a member that is about to be changed.
static tl_status open_member(tl_world *world, tl_player player, tl_member **member,
                             tl_error *error) {
    static const tl_undo_action changing = {restore_member, NULL};
    TL_TRY(tl_world_require_member(world, player, member, error));
    if (!tl_undo_reserve(world, sizeof **member)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_undo_push(world, &changing, *member, sizeof **member);
    return TL_OK;
}

tl_status tl_player_set_avatar(tl_world *world, tl_player player, tl_entity avatar,
                               tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(open_member(world, player, &member, error));
    if (avatar != 0 && !tl_entity_exists(world, avatar)) {
        return TL_FAIL(error, TL_NOT_FOUND, "the avatar does not exist, or was removed");
    }
    member->avatar = avatar;
    return TL_OK;
}

tl_status tl_player_look_from(tl_world *world, tl_player player, tl_plane plane, double x, double y,
                              tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(open_member(world, player, &member, error));
    TL_TRY(tl_world_spot(world, plane, x, y, &member->lookout, error));
    member->has_lookout = true;
    return TL_OK;
}

double tl_player_view_radius(const tl_world *world, tl_player player) {
    const tl_member *member = tl_world_member(world, player);
    return member != NULL ? tl_dequantise(world->schema->scale, member->radius) : 0;
}

tl_status tl_player_set_view_radius(tl_world *world, tl_player player, double radius,
                                    tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(open_member(world, player, &member, error));
    return tl_world_radius(world, radius, &member->radius, error);
}

bool tl_member_eye(const tl_world *world, const tl_member *member, tl_spot *eye) {
    const tl_record *avatar = tl_world_record(world, member->avatar);
    *eye = avatar != NULL ? (tl_spot){avatar->plane, avatar->pose[TL_X], avatar->pose[TL_Y]}
                          : member->lookout;
    return avatar != NULL || member->has_lookout;
}
