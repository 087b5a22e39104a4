#include "host/senses.h"

#include "base/error.h"
#include "world/showing.h"
#include "world/world.h"

#include <math.h>

// False if the player sees nothing.
static bool find_eye(const tl_local_player *self, tl_plane *plane, tl_pose *pose) {
    tl_spot eye = {0};
    bool sees = tl_member_eye(self->world, tl_world_member(self->world, self->id), &eye);
    *plane = eye.plane;
    *pose = tl_schema_pose(tl_world_schema(self->world), (int32_t[TL_AXES]){eye.x, eye.y});
    return sees;
}

static int kind_of(void *context, tl_entity entity) {
    const tl_local_player *self = context;
    tl_plane plane = 0;
    tl_pose eye;
    if (!tl_entity_exists(self->world, entity) || !find_eye(self, &plane, &eye) ||
        tl_entity_plane(self->world, entity) != plane) {
        return -1;
    }
    tl_pose pose = tl_entity_pose(self->world, entity);
    double dx = pose.x - eye.x;
    double dy = pose.y - eye.y;
    // So that rounding loses nothing which lies on the very edge.
    double slack = tl_schema_settings(tl_world_schema(self->world))->precision / 1024;
    bool near = sqrt(dx * dx + dy * dy) <= tl_player_view_radius(self->world, self->id) + slack;
    tl_showing showing = tl_showing_of(self->world, entity, self->id);
    bool seen = showing == TL_SHOW_ALWAYS || (showing == TL_SHOW_NEARBY && near);
    return seen ? tl_entity_kind(self->world, entity) : -1;
}

// Adds the entity if it is seen by this very rule, so that none is added twice.
static bool note(tl_local_player *self, tl_entity entity, int kind, tl_showing rule) {
    int seen = kind_of(self, entity);
    bool wanted = seen >= 0 && (kind < 0 || seen == kind) &&
                  tl_showing_of(self->world, entity, self->id) == rule;
    return !wanted || TL_PUSH(NULL, self->sightings, entity);
}

static tl_status look(void *context, int kind, tl_found *found, tl_error *error) {
    tl_local_player *self = context;
    tl_filter filter = {.one_kind = kind >= 0, .kind = kind};
    tl_pose eye;
    *found = (tl_found){0};
    if (!find_eye(self, &filter.plane, &eye)) {
        return TL_OK;
    }
    double radius = tl_player_view_radius(self->world, self->id);
    TL_TRY(tl_query_radius(self->world, filter, eye.x, eye.y, radius, found, error));
    self->sightings->count = 0;
    bool noted = true;
    for (uint32_t i = 0; noted && i < found->count; i++) {
        noted = note(self, found->entities[i], kind, TL_SHOW_NEARBY);
    }
    uint32_t cursor = 0;
    for (tl_entity ruled; noted && (ruled = tl_showing_next_ruled(self->world, &cursor)) != 0;) {
        noted = note(self, ruled, kind, TL_SHOW_ALWAYS);
    }
    *found = (tl_found){self->sightings->items, (uint32_t)self->sightings->count};
    return noted ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static bool owns(void *context, tl_entity entity) {
    const tl_local_player *self = context;
    return tl_entity_owner(self->world, entity) == self->id;
}

static tl_pose pose_of(void *context, tl_entity entity) {
    const tl_local_player *self = context;
    return tl_entity_pose(self->world, entity);
}

static tl_value get(void *context, tl_entity entity, int field) {
    const tl_local_player *self = context;
    const tl_shape *shape =
        tl_schema_shape(tl_world_schema(self->world), TL_KIND, tl_entity_kind(self->world, entity));
    tl_visibility visibility = shape->fields[field].visibility;
    bool told = visibility == TL_PUBLIC || (visibility == TL_OWNER_ONLY && owns(context, entity));
    return told ? tl_entity_get(self->world, entity, field) : tl_none();
}

static const tl_animation *animation_of(void *context, tl_entity entity, uint64_t *began) {
    const tl_local_player *self = context;
    return tl_entity_animation(self->world, entity, began);
}

static tl_status send_command(void *context, int command, const tl_value *args, tl_error *error) {
    tl_local_player *self = context;
    TL_TRY(tl_player_submit(self->world, self->id, self->sent + 1, command, args, error));
    self->sent++;
    return TL_OK;
}

void tl_local_player_let_go(tl_local_player *player) {
    if (player->holds_input) {
        const tl_plan *plan = tl_schema_plan(player->world->schema, TL_COMMAND, player->input);
        tl_row_release(&player->world->pool, &plan->parts[TL_PART_MESSAGE], player->input_row);
        player->holds_input = false;
    }
}

static tl_status hold_input(void *context, int command, const tl_value *args, tl_error *error) {
    tl_local_player *self = context;
    tl_local_player_let_go(self);
    if (command >= 0) {
        const tl_plan *plan = tl_schema_plan(self->world->schema, TL_COMMAND, command);
        TL_TRY(tl_row_make(&self->world->pool, plan, args, self->input_row, error));
        self->input = command;
        self->holds_input = true;
    }
    return TL_OK;
}

tl_status tl_local_player_repeat_input(tl_local_player *player, tl_error *error) {
    if (!player->holds_input) {
        return TL_OK;
    }
    tl_status status = tl_world_submit_row(player->world, player->id, player->sent + 1,
                                           player->input, player->input_row, TL_NO_CLAIMS, error);
    player->sent += status == TL_OK;
    return status == TL_FULL ? TL_OK : status;
}

// As with a client's, to be denied is no failure.
static tl_status wish(void *context, const char *scene, const char *type, tl_error *error) {
    const tl_local_player *self = context;
    tl_world *world = self->world;
    tl_status status = tl_scene_wish(world, tl_player_account(world, self->id),
                                     tl_player_name(world, self->id), scene, type, error);
    return status == TL_NO_MEMORY ? status : TL_OK;
}

tl_senses tl_senses_of_world(tl_local_player *player) {
    tl_world *world = player->world;
    tl_plane plane = 0;
    tl_pose eye;
    bool sees = find_eye(player, &plane, &eye);
    tl_entity avatar = tl_player_avatar(world, player->id);
    tl_senses senses = {
        .schema = tl_world_schema(world),
        .tick = (double)tl_world_tick(world),
        .plane = sees ? tl_world_plane_name(world, plane) : "",
        .avatar = kind_of(player, avatar) >= 0 ? avatar : 0,
        .context = player,
        .look = look,
        .kind = kind_of,
        .owns = owns,
        .pose = pose_of,
        .get = get,
        .animation = animation_of,
        .send = send_command,
        .hold = hold_input,
        .wish = tl_player_account(world, player->id) != 0 ? wish : NULL,
    };
    tl_scene_info scene = tl_scene_describe(world);
    memcpy(senses.scene, scene.name, sizeof senses.scene);
    memcpy(senses.scene_type, scene.type, sizeof senses.scene_type);
    return senses;
}
