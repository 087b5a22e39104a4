// Unpacking a player, from baggage that is trusted in nothing. See scene_baggage.c.
#include "world/scene_parts.h"

#include "base/text.h"
#include "world/data_wire.h"

// An entity whose kind has changed since it was packed.
typedef struct migrant {
    tl_entity entity;
    tl_reader fields;
    uint64_t strays; // a bit for each of those that the kind lacks, and that cannot just be dropped
} migrant;

// The fields of one entity, as they were declared and what they held.
typedef struct packed_fields {
    int count;
    uint64_t initial; // a bit for each that had not been set to anything else
    char names[TL_MAX_FIELDS][TL_MAX_NAME + 1];
    tl_field fields[TL_MAX_FIELDS];
    tl_type keys[TL_MAX_FIELDS], items[TL_MAX_FIELDS];
    tl_value values[TL_MAX_FIELDS];
    tl_value *contents[TL_MAX_FIELDS]; // of lists and maps
} packed_fields;

typedef struct unpacker {
    tl_world *world;
    tl_reader reader;
    tl_player player;
    bool own;
    tl_entity last_entity; // that this scene has given
    tl_timer last_timer;
    tl_ids unwanted; // of kinds that have gone, which stand in for them until the end
    TL_ARRAY(migrant) migrants;
    packed_fields *fields;
    tl_error *error;
} unpacker;

static tl_status damaged(tl_error *error) {
    return TL_FAIL(error, TL_MALFORMED, "the player's baggage is damaged");
}

// ---- Fields

static double read_number(tl_reader *reader) {
    uint64_t bits = tl_read_64(reader);
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return tl_expect(reader, isfinite(number)) ? number : 0;
}

static tl_value read_item(tl_reader *reader, tl_type_tag tag) {
    if (tag == TL_BOOL) {
        return tl_bool(tl_read_flag(reader));
    }
    if (tag == TL_INT) {
        return tl_number((double)tl_unzigzag(tl_read_count(reader, TL_BIT(54))));
    }
    if (tag == TL_FIXED || tag == TL_ANGLE) {
        return tl_number(read_number(reader));
    }
    if (tag == TL_ENTITY) {
        return tl_reference(tl_read_64(reader));
    }
    tl_bytes text = tl_read_aligned(reader);
    bool is_fit = text.size > 0 &&
                  tl_expect(reader, text.size <= TL_MAX_ITEMS &&
                                        tl_text_is_valid((const char *)text.data, text.size));
    return is_fit ? tl_text_sized((const char *)text.data, text.size) : tl_text("");
}

static tl_type read_type(tl_reader *reader, tl_type_tag most) {
    tl_type_tag tag = (tl_type_tag)tl_read_count(reader, most);
    return (tl_type){.tag = tl_expect(reader, tag >= TL_BOOL) ? tag : TL_BOOL};
}

static tl_status read_value(unpacker *self, tl_reader *reader, int field) {
    packed_fields *packed = self->fields;
    tl_type *type = &packed->fields[field].type;
    *type = read_type(reader, TL_MAP);
    if (type->tag < TL_LIST) {
        packed->values[field] = read_item(reader, type->tag);
        return TL_OK;
    }
    bool is_map = type->tag == TL_MAP;
    if (is_map) {
        packed->keys[field] = read_type(reader, TL_STRING);
        type->key = &packed->keys[field];
    }
    packed->items[field] = read_type(reader, TL_ENTITY);
    type->item = &packed->items[field];
    uint32_t count = (uint32_t)tl_read_count(reader, TL_MIN(tl_reader_left(reader), TL_MAX_ITEMS));
    tl_value *next = tl_allocate(self->world->allocator, 2 * (size_t)count + 1, sizeof *next);
    if (next == NULL) {
        return TL_OUT_OF_MEMORY(self->error);
    }
    packed->contents[field] = next;
    packed->values[field] = is_map ? tl_map(next, count) : tl_list(next, count);
    for (uint32_t i = 0; i < count; i++) {
        if (is_map) {
            *next++ = read_item(reader, type->key->tag);
        }
        *next++ = read_item(reader, type->item->tag);
    }
    return TL_OK;
}

static void forget_fields(const unpacker *self) {
    for (int field = 0; field < self->fields->count; field++) {
        tl_free(self->world->allocator, self->fields->contents[field]);
        self->fields->contents[field] = NULL;
    }
}

static tl_status read_fields(unpacker *self, tl_reader *reader) {
    packed_fields *packed = self->fields;
    forget_fields(self);
    packed->count = (int)tl_read_count(reader, TL_MAX_FIELDS);
    packed->initial = 0;
    for (int field = 0; field < packed->count; field++) {
        tl_read_text(reader, packed->names[field], TL_MAX_NAME);
        packed->fields[field].name = packed->names[field];
        packed->initial |= (uint64_t)tl_read_flag(reader) << field;
        TL_TRY(read_value(self, reader, field));
    }
    return reader->failed ? damaged(self->error) : TL_OK;
}

// Needs no note for undoing, since the entity is new. A reference may be to one that stayed behind.
static tl_status fill(unpacker *self, const tl_record *record, int field, tl_value value) {
    tl_world *world = self->world;
    const tl_format *format = tl_world_plan(world, record->kind)->columns[field].format;
    tl_reference_rule rule = {.allow_removed = true};
    tl_cell made;
    TL_TRY(tl_world_check_references(world, format, value, rule, self->error));
    TL_TRY(tl_cell_make(&world->pool, format, value, &made, self->error));
    tl_cell *stored = tl_world_cell(world, record, field);
    tl_cell_release(&world->pool, format, *stored);
    *stored = made;
    return TL_OK;
}

static tl_status misfit(const unpacker *self, const char *kind, int field, tl_status status) {
    tl_error_prefix(self->error, "%s.%s does not fit that scene's scripts", kind,
                    self->fields->names[field]);
    return status;
}

// Unlike a reload, this leaves no value that is out of range to the migration rule, which might be
// an old one that would cut down what newer scripts allow.
static tl_status fill_fields(unpacker *self, const tl_record *record, uint64_t *strays) {
    const packed_fields *packed = self->fields;
    const tl_shape *shape = &tl_world_plan(self->world, record->kind)->shape;
    for (int i = 0; i < packed->count; i++) {
        int field = tl_shape_find(shape, packed->names[i]);
        tl_status status = field >= 0 ? fill(self, record, field, packed->values[i]) : TL_OK;
        bool may_drop = self->own || (packed->initial & TL_BIT(i)) != 0;
        if (status == TL_NO_MEMORY || (status != TL_OK && !may_drop)) {
            return misfit(self, shape->name, i, status);
        }
        *strays |= field < 0 && !may_drop ? TL_BIT(i) : 0;
    }
    return TL_OK;
}

static tl_status migrate(unpacker *self, migrant entity) {
    tl_world *world = self->world;
    const tl_scene_rules *rules = &world->scene->rules;
    const tl_record *record = tl_world_record(world, entity.entity);
    if (record == NULL) {
        return TL_OK;
    }
    TL_TRY(read_fields(self, &entity.fields));
    tl_shape was = {tl_world_plan(world, record->kind)->shape.name, self->fields->fields,
                    self->fields->count};
    if (rules->migrate != NULL) {
        tl_savepoint savepoint = tl_world_begin_rule(world);
        rules->migrate(rules->context, world, entity.entity, &was, self->fields->values,
                       &entity.strays);
        if (!tl_world_end_rule(world, savepoint) && !self->own) {
            return TL_FAIL(self->error, TL_REFUSED, "that scene could not migrate a %s", was.name);
        }
    }
    for (int i = 0; i < was.field_count; i++) {
        if (entity.strays & TL_BIT(i)) {
            return misfit(self, was.name, i,
                          TL_FAIL(self->error, TL_NOT_FOUND, "it has no such field"));
        }
    }
    return TL_OK;
}

// ---- Entities

// One that this scene has yet to give would be given twice.
static bool is_free_id(uint64_t id, uint64_t last) {
    return id != 0 && id != UINT64_MAX && (id <= last || id >> 48 != last >> 48);
}

static tl_status unpack_table(unpacker *self, tl_holder holder) {
    tl_read_padding(&self->reader);
    tl_data table = tl_data_of(self->world, holder, self->error);
    return table != 0 ? tl_load_table(self->world, table, &self->reader, self->error)
                      : TL_NO_MEMORY;
}

static tl_status unpack_timer(unpacker *self, tl_entity entity) {
    tl_world *world = self->world;
    tl_reader *reader = &self->reader;
    const tl_scene_rules *rules = &world->scene->rules;
    char name[TL_MAX_NAME + 1];
    tl_timer id = tl_read_64(reader);
    tl_read_text(reader, name, TL_MAX_NAME);
    tl_timer_options options = {.name = name, .entity = entity};
    options.delay = (uint32_t)tl_read_count(reader, UINT32_MAX);
    options.period = (uint32_t)tl_read_count(reader, UINT32_MAX);
    if (!tl_expect(reader, is_free_id(id, self->last_timer) &&
                               tl_table_get(&world->timers.alarm_of, id) == TL_ABSENT)) {
        return damaged(self->error);
    }
    bool is_lacking = rules->lacks_timer != NULL && rules->lacks_timer(rules->context, name);
    if (is_lacking && !self->own) {
        return TL_FAIL(self->error, TL_NOT_FOUND, "that scene's scripts have no timer \"%s\"",
                       name);
    }
    world->timers.last = id - 1;
    tl_timer started = tl_timer_start(world, &options, self->error);
    world->timers.last = self->last_timer;
    TL_TRY(started != 0 ? unpack_table(self, (tl_holder){TL_HELD_BY_TIMER, id})
                        : self->error->status);
    return is_lacking ? tl_timer_cancel(world, id, self->error) : TL_OK;
}

static tl_status unpack_steps(unpacker *self, tl_entity entity) {
    tl_world *world = self->world;
    uint64_t elapsed = tl_read_count(&self->reader, INT64_MAX);
    const tl_animation *queue =
        tl_animation_deserialise(tl_read_aligned(&self->reader), world->allocator, self->error);
    if (queue == NULL) {
        return self->error->status;
    }
    uint64_t began = world->tick - TL_MIN(elapsed, world->tick);
    return tl_cast_impose(world, tl_world_record(world, entity), queue, began, false, self->error);
}

// Sets `*kind` to -1 if the kind has gone, and then makes an entity of another.
static tl_status add_entity(unpacker *self, tl_entity id, int *kind) {
    tl_world *world = self->world;
    tl_reader *reader = &self->reader;
    const tl_scene_rules *rules = &world->scene->rules;
    char kind_name[TL_MAX_NAME + 1];
    char plane_name[TL_MAX_NAME + 1];
    double axes[TL_AXES];
    tl_read_text(reader, kind_name, TL_MAX_NAME);
    tl_read_text(reader, plane_name, TL_MAX_NAME);
    for (int axis = 0; axis < TL_AXES; axis++) {
        axes[axis] = read_number(reader);
    }
    if (!tl_expect(reader, is_free_id(id, self->last_entity) && !tl_entity_exists(world, id))) {
        return damaged(self->error);
    }
    *kind = tl_schema_find(world->schema, TL_KIND, kind_name);
    bool is_welcome = *kind >= 0 && (rules->is_stationary == NULL ||
                                     !rules->is_stationary(rules->context, *kind));
    if ((!is_welcome && !self->own) || world->stores.count == 0) {
        return TL_FAIL(self->error, TL_NOT_FOUND, "that scene's scripts take no kind \"%s\"",
                       kind_name);
    }
    if (world->record_of.count == TL_MAX_ENTITIES) {
        return TL_FAIL(self->error, TL_FULL, "a world has at most %d entities", TL_MAX_ENTITIES);
    }
    tl_record made = {id, .kind = (uint16_t)TL_MAX(*kind, 0)};
    TL_TRY(tl_world_plane(world, plane_name, &made.plane, self->error));
    TL_TRY(tl_schema_quantise(world->schema, axes[TL_X], axes[TL_Y], axes[TL_Z], axes[TL_FACING],
                              made.pose, self->error));
    TL_TRY(tl_world_add_entity(world, made, self->error));
    world->last_entity = self->last_entity;
    return TL_OK;
}

static tl_status unpack_standing(unpacker *self, tl_entity entity) {
    tl_world *world = self->world;
    tl_reader *reader = &self->reader;
    tl_player owner = tl_read_flag(reader) ? self->player : 0;
    int priority = (int)tl_read_count(reader, (uint64_t)2 * TL_MAX_PRIORITY) - TL_MAX_PRIORITY;
    tl_showing to_all = (tl_showing)tl_read_count(reader, TL_SHOW_ALWAYS);
    tl_showing to_player = (tl_showing)tl_read_count(reader, TL_SHOW_ALWAYS);
    TL_TRY(tl_entity_set_owner(world, entity, owner, self->error));
    TL_TRY(tl_entity_set_priority(world, entity, priority, self->error));
    TL_TRY(tl_entity_show(world, entity, 0, to_all, self->error));
    TL_TRY(tl_entity_show(world, entity, self->player, to_player, self->error));
    return tl_read_flag(reader) ? unpack_steps(self, entity) : TL_OK;
}

static tl_status unpack_entity(unpacker *self) {
    tl_world *world = self->world;
    tl_reader *reader = &self->reader;
    tl_entity entity = tl_read_64(reader);
    int kind = 0;
    TL_TRY(add_entity(self, entity, &kind));
    TL_TRY(unpack_standing(self, entity));
    uint64_t digest = tl_read_64(reader);
    migrant changed = {entity, *reader, 0};
    TL_TRY(read_fields(self, reader));
    bool room = true;
    if (kind < 0) {
        room = TL_PUSH(world->allocator, &self->unwanted, entity);
    } else {
        TL_TRY(fill_fields(self, tl_world_record(world, entity), &changed.strays));
        room = (digest == tl_kind_digest(tl_world_plan(world, kind)) && changed.strays == 0) ||
               TL_PUSH(world->allocator, &self->migrants, changed);
    }
    TL_TRY(room ? unpack_table(self, (tl_holder){TL_HELD_BY_ENTITY, entity})
                : TL_OUT_OF_MEMORY(self->error));
    for (uint64_t left = tl_read_count(reader, TL_MAX_TIMERS); left > 0; left--) {
        TL_TRY(unpack_timer(self, entity));
    }
    return TL_OK;
}

// ---- The player

static tl_status unpack_things(unpacker *self) {
    tl_reader *reader = &self->reader;
    TL_TRY(unpack_table(self, (tl_holder){TL_HELD_BY_PLAYER, self->player}));
    for (uint64_t left = tl_read_count(reader, TL_MAX_ENTITIES); left > 0; left--) {
        TL_TRY(unpack_entity(self));
    }
    TL_TRY(tl_expect_end(reader) ? TL_OK : damaged(self->error));
    for (size_t i = 0; i < self->unwanted.count; i++) {
        TL_TRY(tl_entity_remove(self->world, self->unwanted.items[i], self->error));
    }
    for (size_t i = 0; i < self->migrants.count; i++) {
        TL_TRY(migrate(self, self->migrants.items[i]));
    }
    return TL_OK;
}

// Undoing takes each entity and timer for the latest, so the counters are put back after it.
static tl_status unpack_or_undo(unpacker *self) {
    tl_world *world = self->world;
    self->fields = tl_allocate(world->allocator, 1, sizeof *self->fields);
    if (self->fields == NULL) {
        return TL_OUT_OF_MEMORY(self->error);
    }
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = tl_undo_end(world, savepoint, unpack_things(self));
    if (status != TL_OK) {
        world->last_entity = self->last_entity;
        world->timers.last = self->last_timer;
    }
    forget_fields(self);
    tl_free(world->allocator, self->fields);
    tl_free(world->allocator, self->unwanted.items);
    tl_free(world->allocator, self->migrants.items);
    return status;
}

static tl_member read_player(const tl_world *world, tl_reader *reader) {
    tl_member member = {0};
    tl_read_text(reader, member.name, TL_MAX_PLAYER_NAME);
    (void)tl_world_radius(world, world->schema->settings.view_radius, &member.radius, NULL);
    if (tl_read_flag(reader)) {
        member.radius = (int64_t)tl_read_count(reader, TL_MAX_RADIUS);
    }
    member.kicked = tl_read_flag(reader);
    uint64_t ban = tl_read_64(reader);
    member.banned_until = ban == 0 ? 0 : ban < TL_BIT(62) ? world->tick + ban : UINT64_MAX;
    member.kicked |= ban > 0;
    tl_read_text(reader, member.reason, TL_MAX_REASON);
    member.avatar = tl_read_64(reader);
    return member;
}

tl_status tl_baggage_unpack(tl_world *world, uint64_t account, tl_bytes baggage, bool own,
                            tl_error *error) {
    tl_error unheard;
    unpacker self = {world,
                     {.bytes = baggage},
                     .own = own,
                     .last_entity = world->last_entity,
                     .last_timer = world->timers.last,
                     .error = error != NULL ? error : &unheard};
    tl_member brought = read_player(world, &self.reader);
    TL_TRY(self.reader.failed ? damaged(error)
                              : tl_world_add_member(world, account, brought.name, error));
    tl_member *member = &world->members.items[world->members.count - 1];
    self.player = member->id;
    tl_world_touch(world, TL_SUBJECT_PLAYER, member->id);
    tl_status status = unpack_or_undo(&self);
    if (status != TL_OK) {
        tl_world_remove_member(world, member);
        return status;
    }
    brought.id = member->id;
    brought.account = account;
    brought.session = member->session;
    brought.ledger = member->ledger;
    *member = brought;
    world->has_kicks |= member->kicked;
    return TL_OK;
}
