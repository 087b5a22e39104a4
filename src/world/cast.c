// Steps on entities. From its first walk an entity's steps lead it: its pose follows from its act,
// and is not replicated. The first write to its pose or plane ends that.
#include "world/world.h"

#include "world/animation.h"

enum {
    LOT = 64 // of walkers
};

static tl_actor *actor_of(const tl_cast *cast, tl_entity entity) {
    uint32_t index = tl_table_get(&cast->actor_of, entity);
    return index != TL_ABSENT ? &cast->actors.items[index] : NULL;
}

static size_t weight_of(const tl_act *act) {
    return act != NULL ? tl_animation_serialise(act->queue).size : 0;
}

static void let_go(tl_world *world, tl_act *act) {
    world->cast.weight -= weight_of(act);
    tl_act_release(&world->pool, act);
}

void tl_cast_forget(tl_world *world, tl_entity entity) {
    tl_cast *cast = &world->cast;
    tl_actor *actor = actor_of(cast, entity);
    if (actor == NULL) {
        return;
    }
    let_go(world, actor->act);
    *actor = cast->actors.items[--cast->actors.count];
    uint32_t index = (uint32_t)(actor - cast->actors.items);
    (void)tl_table_set(&cast->actor_of, world->allocator, actor->entity, index);
    tl_table_remove(&cast->actor_of, entity);
}

void tl_cast_destroy(tl_world *world) {
    tl_cast *cast = &world->cast;
    for (size_t i = 0; i < cast->actors.count; i++) {
        tl_act_release(&world->pool, cast->actors.items[i].act);
    }
    tl_free(world->allocator, cast->actors.items);
    tl_free(world->allocator, cast->walkers.items);
    tl_table_free(&cast->actor_of, world->allocator);
}

// ---- Walking

typedef struct walker {
    tl_actor *actor; // either is NULL if the entity has gone
    tl_record *record;
} walker;

// Each of a walker's parts is found through the one before, and none is likely to be in the cache.
// Looking up a lot together, a part at a time, lets the waits for memory overlap.
static void look_up(const tl_world *world, const tl_entity *entities, size_t count, walker *lot) {
    for (size_t i = 0; i < count; i++) {
        tl_table_prefetch(&world->cast.actor_of, entities[i]);
    }
    for (size_t i = 0; i < count; i++) {
        lot[i] = (walker){actor_of(&world->cast, entities[i]), tl_world_record(world, entities[i])};
        tl_prefetch(lot[i].actor, sizeof(tl_actor));
        tl_prefetch(lot[i].record, sizeof(tl_record));
    }
    for (size_t i = 0; i < count; i++) {
        if (lot[i].actor != NULL && lot[i].record != NULL) {
            tl_prefetch(lot[i].actor->act, sizeof(tl_act));
        }
    }
}

// Returns whether it stays among the walkers. An id can be listed twice, as after a spawn that was
// undone, and is kept once.
static bool walk(tl_world *world, walker one, tl_status *status, tl_error *error) {
    tl_actor *actor = one.actor;
    if (actor == NULL || one.record == NULL || !actor->walking ||
        actor->round == world->cast.round) {
        return false;
    }
    actor->round = world->cast.round;
    actor->walking = false;
    if (tl_act_leads(actor->act)) {
        int32_t pose[TL_AXES];
        tl_act_pose(actor->act, world->tick, pose);
        tl_status moved = tl_world_put(world, one.record, one.record->plane, pose, 0, error);
        actor->walking = moved != TL_OK || tl_act_is_under_way(actor->act, world->tick);
        *status = moved != TL_OK ? moved : *status;
    }
    return actor->walking;
}

tl_status tl_cast_advance(tl_world *world, tl_error *error) {
    tl_cast *cast = &world->cast;
    tl_status status = TL_OK;
    size_t kept = 0;
    cast->round++;
    for (size_t first = 0; first < cast->walkers.count; first += LOT) {
        walker lot[LOT];
        size_t count = TL_MIN(cast->walkers.count - first, (size_t)LOT);
        look_up(world, &cast->walkers.items[first], count, lot);
        for (size_t i = 0; i < count; i++) {
            if (walk(world, lot[i], &status, error)) {
                cast->walkers.items[kept++] = cast->walkers.items[first + i];
            }
        }
    }
    cast->walkers.count = kept;
    return status;
}

// ---- Changing an entity's act

typedef struct act_note {
    tl_entity entity;
    tl_act *act;
    uint8_t changes;
} act_note;

static void undo_act(tl_world *world, const void *note) {
    const act_note *was = note;
    tl_actor *actor = actor_of(&world->cast, was->entity);
    let_go(world, actor->act);
    actor->act = was->act;
    tl_world_unmark(world, tl_world_record(world, was->entity), was->changes);
}

static void keep_act(tl_world *world, const void *note) {
    let_go(world, ((const act_note *)note)->act);
}

// An actor with no act, or among the walkers with no walk, is as good as none: so no note is kept.
static tl_actor *enlist(tl_world *world, tl_entity entity, bool walking) {
    tl_cast *cast = &world->cast;
    uint32_t next = (uint32_t)cast->actors.count;
    if (actor_of(cast, entity) == NULL) {
        if (!TL_RESERVE(world->allocator, &cast->actors, (size_t)next + 1) ||
            !tl_table_set(&cast->actor_of, world->allocator, entity, next)) {
            return NULL;
        }
        cast->actors.items[cast->actors.count++] = (tl_actor){.entity = entity};
    }
    tl_actor *actor = actor_of(cast, entity);
    if (walking && !actor->walking && !TL_PUSH(world->allocator, &cast->walkers, entity)) {
        return NULL;
    }
    actor->walking |= walking;
    return actor;
}

// Takes over the reference to the act, even on failure.
static tl_status give_act(tl_world *world, tl_record *record, tl_act *act, tl_error *error) {
    static const tl_undo_action acting = {undo_act, keep_act};
    tl_actor *actor = enlist(world, record->id, tl_act_is_under_way(act, world->tick));
    if (actor == NULL || !tl_undo_reserve(world, sizeof(act_note))) {
        tl_act_release(&world->pool, act);
        return TL_OUT_OF_MEMORY(error);
    }
    act_note note = {record->id, actor->act, record->changes};
    actor->act = act;
    world->cast.weight += weight_of(act);
    tl_world_mark(world, record, TL_CHANGED_ACT);
    tl_undo_push(world, &acting, &note, sizeof note);
    return TL_OK;
}

tl_status tl_cast_impose(tl_world *world, tl_record *record, const tl_animation *queue,
                         uint64_t began, bool leads, tl_error *error) {
    tl_act *act = NULL;
    TL_TRY(tl_act_create(&world->pool, world->schema, queue, began, leads, &act, error));
    return give_act(world, record, act, error);
}

// Gives the entity a queue, whose reference it takes over, and puts it where that says.
static tl_status follow(tl_world *world, tl_record *record, const tl_animation *queue,
                        tl_error *error) {
    const tl_act *old = tl_cast_act(&world->cast, record->id);
    uint64_t began = 0;
    bool goes_on = tl_animation_hash(tl_act_queue(old, &began), 0) == tl_animation_hash(queue, 0);
    began = goes_on && old != NULL ? began : world->tick;
    tl_act *act = NULL;
    TL_TRY(
        tl_act_create(&world->pool, world->schema, queue, began, tl_act_leads(old), &act, error));
    act->leads |= !goes_on && tl_act_is_under_way(act, world->tick);
    TL_TRY(give_act(world, record, act, error));
    if (goes_on && !act->leads) {
        return TL_OK;
    }
    tl_plane plane = 0;
    int32_t pose[TL_AXES];
    tl_act_pose(act, world->tick, pose);
    TL_TRY(tl_world_plane(world, tl_animation_destination(queue).plane, &plane, error));
    return tl_world_put(world, record, plane, pose, act->leads ? 0 : TL_CHANGED_POSE, error);
}

// Likewise, and all or nothing. A NULL queue is a failure that `error` has been told of.
static tl_status take_queue(tl_world *world, tl_record *record, const tl_animation *queue,
                            tl_error *error) {
    if (queue == NULL) {
        return error->status;
    }
    tl_savepoint savepoint = tl_undo_begin(world);
    return tl_undo_end(world, savepoint, follow(world, record, queue, error));
}

// Where an entity is. The newest step's own numbers are kept where they round to the same, so that
// the next step does not seem to change them.
static tl_animation_place place_of(const tl_world *world, const tl_record *record) {
    tl_animation_place place = {tl_schema_pose(world->schema, record->pose),
                                tl_world_plane_name(world, record->plane)};
    const tl_act *act = tl_cast_act(&world->cast, record->id);
    if (act == NULL) {
        return place;
    }
    tl_pose end = tl_animation_destination(act->queue).pose;
    end.facing = act->to[TL_FACING] == record->pose[TL_FACING] ? end.facing : place.pose.facing;
    place.pose.facing = end.facing;
    place.pose = memcmp(act->to, record->pose, TL_FACING * sizeof(int32_t)) == 0 ? end : place.pose;
    return place;
}

static const tl_animation *next_queue(const tl_world *world, const tl_record *record,
                                      const tl_step *update, tl_error *error) {
    return tl_animation_animate_from(tl_entity_animation(world, record->id, NULL), update,
                                     place_of(world, record), world->allocator, error);
}

// To whole ticks, and never to more than a timer of the same seconds waits. The half allows for
// the rounding to thousandths that the duration has already had.
static tl_status round_duration(const tl_schema *schema, tl_step *update, tl_error *error) {
    tl_pair duration = tl_pair_find(tl_step_encode(update), "duration");
    if (duration.type != TL_STEP_NUMBER || duration.numbers[0] <= 0) {
        return TL_OK;
    }
    int64_t rate = schema->settings.tick_rate;
    int64_t ticks = TL_MAX(((2 * duration.numbers[0] - 1) * rate + 1000) / 2000, 1);
    duration.numbers[0] = ticks * 1000 / rate;
    return tl_step_set(update, "duration", tl_pair_value(&duration), error);
}

// Rounds where an update goes as a position is rounded, which also makes it cheaper to send, and
// when it arrives as a timer is.
static tl_status round_course(const tl_schema *schema, tl_step *update, tl_error *error) {
    tl_step_type from = tl_step_get(update, "from").value.type;
    if (from != TL_STEP_NONE && from != TL_STEP_VECTOR) {
        return TL_FAIL(error, TL_INVALID, "from must be a vector: it is where a step starts");
    }
    tl_step_value xyz = tl_step_get(update, "xyz").value;
    if (xyz.type != TL_STEP_VECTOR) {
        return TL_OK;
    }
    int32_t axes[TL_AXES];
    TL_TRY(tl_schema_axes(schema, (tl_pose){xyz.vector[0], xyz.vector[1], xyz.vector[2], 0}, axes,
                          error));
    tl_pose end = tl_schema_pose(schema, axes);
    TL_TRY(tl_step_set(update, "xyz", tl_step_vector(end.x, end.y, end.z), error));
    return round_duration(schema, update, error);
}

tl_status tl_entity_animate(tl_world *world, tl_entity entity, const tl_step *update,
                            tl_error *error) {
    tl_error unheard;
    error = error != NULL ? error : &unheard;
    tl_step rounded = *update;
    TL_TRY(tl_world_check_entity(world, entity, error));
    TL_TRY(round_course(world->schema, &rounded, error));
    tl_record *record = tl_world_record(world, entity);
    return take_queue(world, record, next_queue(world, record, &rounded, error), error);
}

const tl_animation *tl_entity_animation(const tl_world *world, tl_entity entity, uint64_t *began) {
    bool exists = tl_entity_exists(world, entity);
    return tl_act_queue(exists ? tl_cast_act(&world->cast, entity) : NULL, began);
}

tl_status tl_entity_set_animation(tl_world *world, tl_entity entity, const tl_animation *queue,
                                  tl_error *error) {
    tl_error unheard;
    error = error != NULL ? error : &unheard;
    TL_TRY(tl_world_check_entity(world, entity, error));

    // A copy, since the queue's own allocator may not last as long as the world.
    queue = tl_animation_set_limit(queue, tl_animation_limit(queue), world->allocator, error);
    return take_queue(world, tl_world_record(world, entity), queue, error);
}

static tl_status overrule(tl_world *world, tl_record *record, tl_plane plane,
                          const int32_t pose[TL_AXES], tl_error *error) {
    const tl_act *old = tl_cast_act(&world->cast, record->id);
    bool halts = tl_act_is_under_way(old, world->tick);
    if (!halts && plane == record->plane && memcmp(pose, record->pose, sizeof record->pose) == 0) {
        return TL_OK;
    }
    TL_TRY(tl_world_put(world, record, plane, pose, TL_CHANGED_POSE, error));
    const tl_animation *queue =
        halts ? next_queue(world, record, &(tl_step){0}, error) : tl_animation_retain(old->queue);
    if (queue == NULL) {
        return error->status;
    }
    return tl_cast_impose(world, record, queue, halts ? world->tick : old->began, false, error);
}

tl_status tl_cast_overrule(tl_world *world, tl_entity entity, tl_plane plane,
                           const int32_t pose[TL_AXES], tl_error *error) {
    tl_error unheard;
    error = error != NULL ? error : &unheard;
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = overrule(world, tl_world_record(world, entity), plane, pose, error);
    return tl_undo_end(world, savepoint, status);
}
