// The shadow: a world made from the replica. It is brought up to date only when a rule is about to
// run in it, and then only where the replica has changed.
#include "predict/forecast.h"

#include "base/error.h"
#include "predict/tiles.h"

// A timer may be started, as on the server, but the shadow is never stepped.
static void ignore_timer(void *context, tl_world *world, const tl_timer_call *call) {
    (void)context, (void)world, (void)call;
}

tl_status tl_shadow_create(tl_forecast *self, tl_error *error) {
    const tl_client *client = self->client;
    tl_shadow *shadow = &self->shadow;
    tl_world_options options = {.rules = {self->predictor.context,
                                          .command = self->predictor.command,
                                          .timer = ignore_timer},
                                .allocator = client->options.allocator};
    *shadow = (tl_shadow){tl_world_create(client->schema, &options, error), .all_dirty = true};
    if (shadow->world == NULL) {
        return error->status;
    }
    shadow->world->predicted = true;
    shadow->world->pool.source = tl_forecast_pool(self); // for blobs and acts pass both ways
    shadow->player = tl_player_join(shadow->world, client->greeting.name, error);
    return shadow->player != 0 ? TL_OK : error->status;
}

void tl_shadow_destroy(tl_forecast *self) {
    tl_shadow *shadow = &self->shadow;
    tl_world_destroy(shadow->world);
    tl_free(tl_forecast_allocator(self), shadow->twins.items);
    tl_free(tl_forecast_allocator(self), shadow->dirty.items);
    tl_table_free(&shadow->slot_of, tl_forecast_allocator(self));
    *shadow = (tl_shadow){0};
}

static bool mark(tl_forecast *self, uint32_t slot) {
    tl_shadow *shadow = &self->shadow;
    if (!TL_EXTEND(tl_forecast_allocator(self), &shadow->twins, (size_t)slot + 1)) {
        return false;
    }
    tl_twin *twin = &shadow->twins.items[slot];
    twin->dirty = twin->dirty || TL_PUSH(tl_forecast_allocator(self), &shadow->dirty, slot);
    return twin->dirty;
}

void tl_shadow_touch(tl_forecast *self, uint32_t slot) {
    tl_shadow *shadow = &self->shadow;
    shadow->all_dirty = shadow->world == NULL || shadow->all_dirty || !mark(self, slot);
}

// ---- Names

tl_entity tl_shadow_twin(const tl_forecast *self, tl_entity id) {
    const tl_shadow *shadow = &self->shadow;
    uint32_t slot = tl_replica_slot(id);
    return slot < shadow->twins.count && shadow->twins.items[slot].id == id
               ? shadow->twins.items[slot].twin
               : 0;
}

tl_entity tl_shadow_original(const tl_forecast *self, tl_entity twin) {
    uint32_t slot = tl_table_get(&self->shadow.slot_of, twin);
    return slot != TL_ABSENT ? self->shadow.twins.items[slot].id : 0;
}

bool tl_cell_rename(const tl_forecast *self, const tl_format *format, tl_cell cell,
                    tl_renaming *rename, tl_cell *renamed) {
    if (!format->refers || (format->stride > 0 && cell.blob == NULL)) {
        *renamed = tl_cell_retain(format, cell);
        return true;
    }
    if (format->stride == 0) {
        *renamed = (tl_cell){rename(self, cell.word)};
        return true;
    }
    *renamed = (tl_cell){0};
    tl_blob *blob = tl_blob_create(tl_forecast_pool(self), cell.blob->data, cell.blob->size);
    for (size_t at = tl_item_offset(format); blob != NULL && at < blob->size;
         at += format->stride) {
        uint8_t *item = blob->data + at;
        tl_pack_word(format->item, rename(self, tl_packed_word(format->item, item)), item);
    }
    renamed->blob = blob;
    return blob != NULL;
}

// ---- Catching up

static bool renew_twin(tl_forecast *self, uint32_t slot) {
    tl_shadow *shadow = &self->shadow;
    const tl_replica *replica = &self->client->replica;
    const tl_copy *copy = &replica->copies.items[slot];
    tl_twin *twin = &shadow->twins.items[slot];
    tl_entity id = copy->plan != NULL ? tl_replica_id(replica, slot) : 0;
    if (twin->id != id && twin->id != 0) {
        (void)tl_entity_remove(shadow->world, twin->twin, NULL); // needs no memory, outside a rule
        tl_table_remove(&shadow->slot_of, twin->twin);
        twin->id = 0;
    }
    if (twin->id == id) {
        return true;
    }
    if (!tl_table_reserve(&shadow->slot_of, tl_forecast_allocator(self),
                          shadow->slot_of.count + 1U)) {
        return false;
    }
    tl_record made = {shadow->world->last_entity + 1, .plane = shadow->plane,
                      .kind = (uint16_t)copy->kind};
    if (tl_world_add_entity(shadow->world, made, NULL) != TL_OK) {
        return false;
    }
    *twin = (tl_twin){id, made.id, true};
    return tl_table_set(&shadow->slot_of, tl_forecast_allocator(self), made.id, slot);
}

// Such a reference has come before its target, and is worth another look.
static bool dangles(const tl_forecast *self, const tl_format *format, tl_cell cell) {
    const tl_replica *replica = &self->client->replica;
    uint32_t count = !format->refers      ? 0
                     : format->stride > 0 ? tl_item_count(format, cell.blob)
                                          : 1;
    for (uint32_t i = 0; i < count; i++) {
        size_t at = (size_t)i * format->stride + tl_item_offset(format);
        tl_entity id =
            format->stride > 0 ? tl_packed_word(format->item, cell.blob->data + at) : cell.word;
        if (id != 0 && tl_replica_find(replica, id) == NULL) {
            return true;
        }
    }
    return false;
}

static bool copy_fields(tl_forecast *self, tl_twin *twin, tl_record *record, const tl_copy *copy) {
    tl_world *world = self->shadow.world;
    for (int field = 0; field < copy->plan->shape.field_count; field++) {
        const tl_column *column = &copy->plan->columns[field];
        const tl_cell *known = tl_guess_cell(NULL, copy, field);
        tl_cell cell = known != NULL ? *known : column->initial;
        tl_cell renamed;
        if (!tl_cell_rename(self, column->format, cell, tl_shadow_twin, &renamed)) {
            return false;
        }
        twin->dirty |= dangles(self, column->format, cell);
        tl_cell_release(&world->pool, column->format, *tl_world_cell(world, record, field));
        *tl_world_cell(world, record, field) = renamed;
    }
    return true;
}

static bool copy_place(tl_shadow *shadow, tl_record *record, const tl_copy *copy) {
    tl_world *world = shadow->world;
    const tl_act *act = tl_copy_act(copy);
    int32_t pose[TL_AXES];
    memcpy(pose, tl_copy_end(copy), sizeof pose);
    if (tl_act_leads(act)) {
        tl_act_pose(act, world->tick, pose);
    }
    if (tl_world_put(world, record, shadow->plane, pose, 0, NULL) != TL_OK) {
        return false;
    }
    return act == NULL || tl_cast_impose(world, record, tl_animation_retain(act->queue), act->began,
                                         act->leads, NULL) == TL_OK;
}

static bool copy_twin(tl_forecast *self, uint32_t slot) {
    tl_shadow *shadow = &self->shadow;
    tl_twin *twin = &shadow->twins.items[slot];
    twin->dirty = false;
    if (twin->id == 0) {
        return true;
    }
    const tl_copy *copy = &self->client->replica.copies.items[slot];
    tl_record *record = tl_world_record(shadow->world, twin->twin);
    record->owner = copy->owned ? shadow->player : 0;
    return copy_fields(self, twin, record, copy) && copy_place(shadow, record, copy);
}

static bool find_plane(tl_forecast *self) {
    tl_shadow *shadow = &self->shadow;
    tl_plane plane = 0;
    const char *name = self->client->plane;
    if (name[0] != '\0' && tl_world_plane(shadow->world, name, &plane, NULL) != TL_OK) {
        return false;
    }
    shadow->all_dirty |= plane != shadow->plane;
    shadow->plane = plane;
    return true;
}

static bool copy_dirty(tl_forecast *self) {
    tl_shadow *shadow = &self->shadow;
    bool room = true;
    for (uint32_t slot = 0; room && shadow->all_dirty && slot < self->client->replica.copies.count;
         slot++) {
        room = mark(self, slot);
    }
    for (size_t i = 0; room && i < shadow->dirty.count; i++) {
        room = renew_twin(self, shadow->dirty.items[i]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < shadow->dirty.count; i++) {
        uint32_t slot = shadow->dirty.items[i];
        room = room && copy_twin(self, slot);
        shadow->dirty.items[kept] = slot;
        kept += shadow->twins.items[slot].dirty;
    }
    shadow->dirty.count = kept;
    shadow->all_dirty = !room;
    return room;
}

bool tl_shadow_update(tl_forecast *self) {
    tl_shadow *shadow = &self->shadow;
    tl_world *world = shadow->world;
    world->tick = tl_client_tick(self->client);
    tl_error error;
    tl_status tiled = tl_client_copy_tiles(self->client, world, &shadow->tiles_version, &error);
    if (tiled == TL_MALFORMED) {
        self->client->failure = error; // as if the packet had been read through when it came
    }
    bool room = tiled == TL_OK && find_plane(self) && copy_dirty(self) &&
                tl_cast_advance(world, NULL) == TL_OK;
    tl_world_member(world, shadow->player)->avatar = tl_shadow_twin(self, self->client->avatar);
    tl_world_clear_changes(world);
    return room;
}
