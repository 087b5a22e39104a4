#include "host/senses.h"

#include "base/error.h"

#include <math.h>
#include <stdio.h>

static const tl_client *client_of(const void *context) {
    return ((const tl_remote_player *)context)->client;
}

static tl_status look(void *context, int kind, tl_found *found, tl_error *error) {
    const tl_remote_player *self = context;
    tl_sightings *seen = self->sightings;
    seen->count = 0;
    for (tl_entity entity = 0; (entity = tl_client_next_entity(self->client, entity)) != 0;) {
        bool wanted = kind < 0 || tl_client_kind(self->client, entity) == kind;
        if (wanted && !TL_PUSH(NULL, seen, entity)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    *found = (tl_found){seen->items, (uint32_t)seen->count};
    return TL_OK;
}

static int kind_of(void *context, tl_entity entity) {
    return tl_client_kind(client_of(context), entity);
}

static bool owns(void *context, tl_entity entity) {
    return tl_client_owns(client_of(context), entity);
}

static tl_pose pose_of(void *context, tl_entity entity) {
    return tl_client_pose(client_of(context), entity);
}

static tl_value get(void *context, tl_entity entity, int field) {
    return tl_client_get(client_of(context), entity, field);
}

static const tl_animation *animation_of(void *context, tl_entity entity, uint64_t *began) {
    return tl_client_animation(client_of(context), entity, INFINITY, began);
}

static tl_status send_command(void *context, int command, const tl_value *args, tl_error *error) {
    tl_remote_player *self = context;
    if (self->sent >= self->room) {
        return TL_FAIL(error, TL_FULL, "too many commands are unanswered");
    }
    if (tl_client_send(self->client, command, args, error) == 0) {
        return error->status;
    }
    self->sent++;
    return TL_OK;
}

static tl_status hold_input(void *context, int command, const tl_value *args, tl_error *error) {
    return tl_client_hold_input(((tl_remote_player *)context)->client, command, args, error);
}

static tl_status wish(void *context, const char *scene, const char *type, tl_error *error) {
    return tl_client_wish(((tl_remote_player *)context)->client, scene, type, error);
}

tl_senses tl_senses_of_client(tl_remote_player *player, double now) {
    const tl_client *client = player->client;
    tl_senses senses = {
        .schema = tl_client_schema(client),
        // A still world sends few packets, and time passes all the same.
        .tick = fmax((double)tl_client_tick(client), tl_client_draw_tick(client, now)),
        .plane = tl_client_plane(client),
        .avatar = tl_client_avatar(client),
        .context = player,
        .look = look,
        .kind = kind_of,
        .owns = owns,
        .pose = pose_of,
        .get = get,
        .animation = animation_of,
        .send = send_command,
        .hold = hold_input,
        .wish = wish,
    };
    snprintf(senses.scene, sizeof senses.scene, "%s", tl_client_scene(client));
    snprintf(senses.scene_type, sizeof senses.scene_type, "%s", tl_client_scene_type(client));
    return senses;
}
