// Packing a player. Kinds, fields and planes go by name, and values with their types, since other
// scripts may unpack them. docs/format.md has the layout.
#include "world/scene_parts.h"

#include "base/hash.h"
#include "base/sort.h"
#include "world/data_wire.h"

static uint64_t digest_type(uint64_t hash, const tl_type *type) {
    if (type == NULL) {
        return hash;
    }
    double numbers[] = {type->tag, type->limit, type->min, type->max, type->step};
    hash = tl_hash_bytes(hash, numbers, sizeof numbers);
    for (uint32_t i = 0; type->tag == TL_ENUM && i < type->limit; i++) {
        hash = tl_hash_bytes(hash, type->names[i], strlen(type->names[i]));
    }
    return digest_type(digest_type(hash, type->key), type->item);
}

uint64_t tl_kind_digest(const tl_plan *plan) {
    uint64_t hash = 0;
    for (int i = 0; i < plan->shape.field_count; i++) {
        const tl_field *field = &plan->shape.fields[i];
        hash = digest_type(tl_hash_bytes(hash, field->name, strlen(field->name)), &field->type);
    }
    return hash;
}

static void pack_number(tl_writer *writer, double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    tl_write_64(writer, bits);
}

static void pack_item(tl_writer *writer, tl_type_tag tag, tl_value value) {
    if (tag == TL_BOOL) {
        tl_write_flag(writer, value.number != 0);
    } else if (tag == TL_INT) {
        tl_write_count(writer, tl_zigzag((int64_t)value.number));
    } else if (tag == TL_FIXED || tag == TL_ANGLE) {
        pack_number(writer, value.number);
    } else if (tag == TL_ENTITY) {
        tl_write_64(writer, value.entity);
    } else {
        tl_write_aligned(writer, (tl_bytes){(const uint8_t *)value.text, value.count});
    }
}

static void pack_value(tl_writer *writer, const tl_type *type, tl_value value) {
    tl_write_count(writer, type->tag);
    if (type->tag < TL_LIST) {
        pack_item(writer, type->tag, value);
        return;
    }
    if (type->tag == TL_MAP) {
        tl_write_count(writer, type->key->tag);
    }
    tl_write_count(writer, type->item->tag);
    tl_write_count(writer, value.count);
    for (uint32_t i = 0; i < value.count; i++) {
        if (type->tag == TL_MAP) {
            pack_item(writer, type->key->tag, tl_value_key(value, i));
        }
        pack_item(writer, type->item->tag, tl_value_item(value, i));
    }
}

static void pack_fields(const tl_world *world, const tl_record *record, tl_writer *writer) {
    const tl_plan *plan = tl_world_plan(world, record->kind);
    tl_write_64(writer, tl_kind_digest(plan));
    tl_write_count(writer, (uint64_t)plan->shape.field_count);
    for (int field = 0; field < plan->shape.field_count; field++) {
        const tl_column *column = &plan->columns[field];
        tl_cell cell = *tl_world_cell(world, record, field);
        tl_write_text(writer, plan->shape.fields[field].name);
        tl_write_flag(writer, tl_cell_equal(column->format, cell, column->initial));
        pack_value(writer, &plan->shape.fields[field].type, tl_cell_value(column->format, cell));
    }
}

static void pack_table(const tl_world *world, tl_holder holder, tl_writer *writer) {
    tl_write_padding(writer);
    tl_save_table(world, tl_data_find(world, holder), writer);
}

static void pack_timers(const tl_world *world, tl_entity entity, tl_writer *writer) {
    tl_ids timers = {0};
    for (tl_timer timer = 0; (timer = tl_timers_next_of(world, entity, timer)) != 0;) {
        writer->failed |= !TL_PUSH(world->allocator, &timers, timer);
    }
    tl_sort_keyed(timers.items, timers.count, sizeof *timers.items);
    tl_write_count(writer, timers.count);
    for (size_t i = 0; i < timers.count; i++) {
        tl_timer_options timer = tl_timers_describe(world, timers.items[i]);
        tl_write_64(writer, timers.items[i]);
        tl_write_text(writer, timer.name);
        tl_write_count(writer, TL_MAX(tl_timer_due(world, timers.items[i]) - world->tick, 1U));
        tl_write_count(writer, timer.period);
        pack_table(world, (tl_holder){TL_HELD_BY_TIMER, timers.items[i]}, writer);
    }
    tl_free(world->allocator, timers.items);
}

// A step that is under way ends where the entity is, for its course lies in this scene.
static tl_status pack_entity(tl_world *world, tl_entity entity, tl_player player, tl_writer *writer,
                             tl_error *error) {
    const tl_record *record = tl_world_record(world, entity);
    if (tl_act_leads(tl_cast_act(&world->cast, entity))) {
        TL_TRY(tl_cast_overrule(world, entity, record->plane, record->pose, error));
    }
    tl_pose pose = tl_entity_pose(world, entity);
    double axes[] = {pose.x, pose.y, pose.z, pose.facing};
    tl_write_64(writer, entity);
    tl_write_text(writer, tl_world_plan(world, record->kind)->shape.name);
    tl_write_text(writer, tl_world_plane_name(world, record->plane));
    for (size_t i = 0; i < TL_COUNT_OF(axes); i++) {
        pack_number(writer, axes[i]);
    }
    tl_write_flag(writer, record->owner == player);
    tl_write_count(writer, (uint64_t)((int64_t)record->priority + TL_MAX_PRIORITY));
    tl_write_count(writer, tl_entity_showing(world, entity, 0));
    tl_write_count(writer, tl_entity_showing(world, entity, player));
    const tl_act *act = tl_cast_act(&world->cast, entity);
    if (tl_write_flag(writer, act != NULL)) {
        tl_write_count(writer, world->tick - act->began);
        tl_write_aligned(writer, tl_animation_serialise(act->queue));
    }
    pack_fields(world, record, writer);
    pack_table(world, (tl_holder){TL_HELD_BY_ENTITY, entity}, writer);
    pack_timers(world, entity, writer);
    return TL_OK;
}

static bool may_go(const tl_world *world, tl_entity entity, const tl_member *member) {
    const tl_scene_rules *rules = &world->scene->rules;
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL && (record->owner == 0 || record->owner == member->id) &&
           (rules->is_stationary == NULL || !rules->is_stationary(rules->context, record->kind));
}

static tl_status list_entities(tl_world *world, const tl_move *move, const tl_member *member,
                               tl_ids *ids, tl_error *error) {
    tl_bytes chosen = tl_blob_bytes(move->bytes);
    if (!TL_EXTEND(world->allocator, ids, 1 + chosen.size / sizeof(tl_entity))) {
        return TL_OUT_OF_MEMORY(error);
    }
    ids->items[0] = member->avatar;
    memcpy(ids->items + 1, chosen.data, (ids->count - 1) * sizeof(tl_entity));
    if (!move->chooses && member->id != 0) {
        TL_TRY(tl_holdings_list(world, member->id, ids, error));
    }
    tl_sort_keyed(ids->items, ids->count, sizeof *ids->items);
    size_t kept = 0;
    for (size_t i = 0; i < ids->count; i++) {
        tl_entity entity = ids->items[i];
        if (may_go(world, entity, member) && (kept == 0 || ids->items[kept - 1] != entity)) {
            ids->items[kept++] = entity;
        }
    }
    ids->count = kept;
    return TL_OK;
}

// A radius that is the game's is left for the destination to give, as a reload would.
static void pack_player(const tl_world *world, const tl_move *move, const tl_member *member,
                        tl_writer *writer) {
    int64_t usual = 0;
    (void)tl_world_radius(world, world->schema->settings.view_radius, &usual, NULL);
    bool is_banned = tl_member_is_banned(world, member);
    bool is_kicked = member->kicked && tl_world_member(world, member->id) != NULL;
    tl_write_text(writer, move->cause == TL_MOVE_WISHED ? move->name : member->name);
    if (tl_write_flag(writer, member->id != 0 && member->radius != usual)) {
        tl_write_count(writer, (uint64_t)member->radius);
    }
    tl_write_flag(writer, is_kicked);
    tl_write_64(writer, is_banned ? member->banned_until - world->tick : 0);
    tl_write_text(writer, is_kicked || is_banned ? member->reason : "");
    tl_write_64(writer, member->avatar);
    pack_table(world, (tl_holder){TL_HELD_BY_PLAYER, member->id}, writer);
}

// An account that wishes itself elsewhere before it has ever played has no player yet.
tl_status tl_baggage_pack(tl_world *world, const tl_move *move, tl_writer *baggage, tl_ids *packed,
                          tl_error *error) {
    const tl_member *known = tl_world_account(world, move->account);
    tl_member member = known != NULL ? *known : (tl_member){0};
    TL_TRY(list_entities(world, move, &member, packed, error));
    pack_player(world, move, &member, baggage);
    tl_write_count(baggage, packed->count);
    for (size_t i = 0; i < packed->count && baggage->bits / 8 <= TL_MAX_BAGGAGE; i++) {
        TL_TRY(pack_entity(world, packed->items[i], member.id, baggage, error));
    }
    if (tl_writer_bytes(baggage).size > TL_MAX_BAGGAGE) {
        return TL_FAIL(
            error, TL_FULL,
            "the player's data and %zu entities take more than the %d KiB that can travel",
            packed->count, TL_MAX_BAGGAGE / 1024);
    }
    return baggage->failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}
