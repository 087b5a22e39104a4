#include "world/mirror.h"

#include "world/showing.h"
#include "world/world.h"

// What is shown for one of the original's records.
typedef struct image {
    tl_entity entity;
    bool acting; // it is listed as such
} image;

struct tl_mirror {
    tl_schema *schema;
    tl_world *world;
    tl_player player;
    bool lost;

    TL_ARRAY(image) images;    // by record
    tl_indices acting;         // records whose steps take time, which passes with no mark
    TL_ARRAY(tl_entity) ruled; // those given a rule of showing, which leaves no mark either

    // What every viewer is given.
    tl_entity avatar;
    int64_t radius;
    bool has_eye;
    tl_spot eye;
};

// ---- The mirror's own world

static const char *refuse_command(void *context, tl_world *world, tl_player player, int command,
                                  const tl_value *args) {
    (void)context, (void)world, (void)player, (void)command, (void)args;
    return "this is a replay, which can only be watched";
}

// In the tick rule, so as to include those who have just joined.
static void seat_viewers(void *context, tl_world *world) {
    const tl_mirror *mirror = context;
    for (size_t i = 0; i < world->members.count; i++) {
        tl_member *member = &world->members.items[i];
        member->avatar = mirror->avatar;
        member->radius = mirror->radius;
        member->has_lookout = mirror->has_eye;
        member->lookout = mirror->eye;
    }
}

static tl_rules rules_of(tl_mirror *mirror) {
    return (tl_rules){.context = mirror, .tick = seat_viewers, .command = refuse_command};
}

static tl_schema *copy_schema(const tl_schema *schema, tl_error *error) {
    tl_schema *copy = tl_schema_create(&schema->settings, NULL, error);
    for (int category = 0; copy != NULL && category < TL_CATEGORIES; category++) {
        for (size_t i = 0; i < schema->plans[category].count; i++) {
            const tl_plan *plan = schema->plans[category].items[i];
            tl_manner manner = {.input = plan->manner.input};
            if (tl_schema_add(copy, (tl_category)category, &plan->shape, error) != TL_OK ||
                tl_schema_set_manner(copy, (tl_category)category, (int)i, manner, error) != TL_OK) {
                tl_schema_destroy(copy);
                return NULL;
            }
        }
    }
    return copy;
}

tl_mirror *tl_mirror_create(const tl_schema *schema, uint64_t first_tick, tl_error *error) {
    tl_mirror *mirror = tl_allocate(NULL, 1, sizeof *mirror);
    if (mirror == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    tl_world_options options = {.rules = rules_of(mirror), .first_tick = first_tick};
    mirror->lost = true;
    mirror->schema = copy_schema(schema, error);
    if (mirror->schema != NULL) {
        mirror->world = tl_world_create(mirror->schema, &options, error);
    }
    if (mirror->world == NULL || tl_world_radius(mirror->world, schema->settings.view_radius,
                                                 &mirror->radius, error) != TL_OK) {
        tl_mirror_destroy(mirror);
        return NULL;
    }
    return mirror;
}

void tl_mirror_destroy(tl_mirror *mirror) {
    if (mirror == NULL) {
        return;
    }
    tl_world_destroy(mirror->world);
    tl_schema_destroy(mirror->schema);
    tl_free(NULL, mirror->images.items);
    tl_free(NULL, mirror->acting.items);
    tl_free(NULL, mirror->ruled.items);
    tl_free(NULL, mirror);
}

tl_world *tl_mirror_world(const tl_mirror *mirror) {
    return mirror->world;
}

void tl_mirror_follow(tl_mirror *mirror, tl_player player) {
    mirror->lost |= player != mirror->player;
    mirror->player = player;
}

void tl_mirror_lose_track(tl_mirror *mirror) {
    mirror->lost = true;
}

// ---- One entity

static tl_status copy_fields(tl_world *world, tl_record *copy, const tl_world *original,
                             const tl_record *record, tl_error *error) {
    const tl_plan *plan = tl_world_plan(world, copy->kind);
    for (int field = 0; field < plan->shape.field_count; field++) {
        const tl_column *column = &plan->columns[field];
        tl_cell cell = *tl_world_cell(original, record, field);
        tl_cell *shown = tl_world_cell(world, copy, field);
        if (column->part == TL_PART_UNSENT || tl_cell_equal(column->format, *shown, cell)) {
            continue;
        }
        if (column->format->stride > 0 && cell.blob != NULL) {
            cell.blob = tl_blob_create(&world->pool, cell.blob->data, cell.blob->size);
            if (cell.blob == NULL) {
                return TL_OUT_OF_MEMORY(error);
            }
        }
        tl_cell_release(&world->pool, column->format, *shown);
        *shown = cell;
        tl_world_mark(world, copy, 1 << column->part);
    }
    return TL_OK;
}

static bool takes_time(const tl_act *act, uint64_t tick) {
    return act != NULL && (double)(tick - act->began) < act->ticks;
}

// A viewer's clock runs on, so a step that is held back is dated anew on each tick, and trembles by
// a tick's worth. That would show in a step of a second or less, which is left to finish.
static bool is_in_time(const tl_world *world, const tl_act *shown, uint64_t elapsed) {
    uint64_t shown_elapsed = world->tick + 1 - shown->began;
    if (shown_elapsed < elapsed) {
        return (double)shown_elapsed >= shown->ticks;
    }
    return shown_elapsed == elapsed || (double)elapsed >= shown->ticks ||
           shown->ticks <= world->schema->settings.tick_rate;
}

static tl_status copy_act(tl_world *world, tl_record *copy, const tl_world *original,
                          tl_error *error) {
    const tl_act *act = tl_cast_act(&original->cast, copy->id);
    if (act == NULL) {
        return TL_OK;
    }
    const tl_act *shown = tl_cast_act(&world->cast, copy->id);
    uint64_t elapsed = TL_MIN(original->tick - act->began, world->tick + 1);
    bool same = shown != NULL && tl_animation_equal_fast(shown->queue, act->queue);
    if (same && is_in_time(world, shown, elapsed)) {
        return TL_OK;
    }
    const tl_animation *queue =
        same ? tl_animation_retain(shown->queue)
             : tl_animation_set_limit(act->queue, tl_animation_limit(act->queue), NULL, error);
    if (queue == NULL) {
        return TL_NO_MEMORY;
    }
    return tl_cast_impose(world, copy, queue, world->tick + 1 - elapsed, false, error);
}

static tl_status replace_image(tl_mirror *mirror, image *shown, const tl_record *record,
                               tl_error *error) {
    tl_world *world = mirror->world;
    if (shown->entity != 0) {
        TL_TRY(tl_entity_remove(world, shown->entity, error));
        shown->entity = 0;
    }
    if (record->id == 0) {
        return TL_OK;
    }
    world->last_entity = record->id - 1;
    tl_pose pose = tl_schema_pose(world->schema, record->pose);
    shown->entity = tl_entity_spawn(world, record->kind, record->plane, pose, error);
    return shown->entity != 0 ? TL_OK : TL_NO_MEMORY;
}

static tl_status copy_record(tl_mirror *mirror, const tl_world *original, uint32_t index,
                             tl_error *error) {
    tl_world *world = mirror->world;
    const tl_record *record = &original->records.items[index];
    image *shown = &mirror->images.items[index];
    if (shown->entity != record->id) {
        TL_TRY(replace_image(mirror, shown, record, error));
    }
    if (record->id == 0) {
        return TL_OK;
    }
    if (!shown->acting && takes_time(tl_cast_act(&original->cast, record->id), original->tick)) {
        shown->acting = TL_PUSH(NULL, &mirror->acting, index);
        if (!shown->acting) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    tl_record *copy = tl_world_record(world, record->id);
    tl_player owner = record->owner != 0 && record->owner == mirror->player ? TL_EVERYONE : 0;
    tl_world_mark(world, copy, owner != copy->owner ? TL_CHANGED_OWNER : 0);
    copy->owner = owner;
    copy->priority = record->priority;
    TL_TRY(tl_world_put(world, copy, record->plane, record->pose, TL_CHANGED_POSE, error));
    TL_TRY(copy_fields(world, copy, original, record, error));
    return copy_act(world, copy, original, error);
}

// ---- A tick of the original

// Planes are only ever added, so at any tick of one history they have the same numbers.
static tl_status make_room(tl_mirror *mirror, const tl_world *original, tl_error *error) {
    tl_plane plane = 0;
    for (size_t i = mirror->world->planes.count; i < original->planes.count; i++) {
        TL_TRY(tl_world_plane(mirror->world, original->planes.items[i].text, &plane, error));
    }
    bool room = TL_EXTEND(NULL, &mirror->images, original->records.count);
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// A migration has viewers start from nothing, even if it is to an equal schema.
static tl_status wipe(tl_mirror *mirror, const tl_schema *schema, tl_error *error) {
    tl_world *world = mirror->world;
    for (size_t i = 0; i < mirror->images.count; i++) {
        TL_TRY(replace_image(mirror, &mirror->images.items[i], &(tl_record){0}, error));
    }
    mirror->images.count = 0;
    mirror->acting.count = 0;
    mirror->ruled.count = 0;
    tl_world_clear_changes(world);

    tl_schema *copy = copy_schema(schema, error);
    if (copy == NULL) {
        return TL_NO_MEMORY;
    }
    tl_migration migration = {.schema = copy, .rules = rules_of(mirror)};
    tl_status status = tl_world_migrate(world, &migration, error);
    tl_schema_destroy(status == TL_OK ? mirror->schema : copy);
    mirror->schema = status == TL_OK ? copy : mirror->schema;
    return status;
}

static tl_status copy_all(tl_mirror *mirror, const tl_world *original, tl_error *error) {
    TL_TRY(wipe(mirror, original->schema, error));
    TL_TRY(make_room(mirror, original, error));
    for (uint32_t index = 0; index < original->records.count; index++) {
        TL_TRY(copy_record(mirror, original, index, error));
    }
    return TL_OK;
}

static tl_status copy_changes(tl_mirror *mirror, const tl_world *original, tl_error *error) {
    TL_TRY(make_room(mirror, original, error));
    for (size_t i = 0; i < original->changed.count; i++) {
        TL_TRY(copy_record(mirror, original, original->changed.items[i], error));
    }
    return TL_OK;
}

static tl_status copy_events(tl_mirror *mirror, const tl_world *original, tl_error *error) {
    tl_world *world = mirror->world;
    for (size_t i = 0; i < original->events.count; i++) {
        tl_emitted event = original->events.items[i];
        if (event.audience == TL_TO_PLAYER && event.player != mirror->player) {
            continue;
        }
        tl_bytes args = tl_world_letter(original, event.args);
        event.audience = event.audience == TL_TO_PLAYER ? TL_TO_ALL : event.audience;
        event.args.start = world->mail.bits / 8;
        tl_write_bits(&world->mail, args.data, 8 * args.size);
        if (world->mail.failed || !TL_PUSH(world->allocator, &world->events, event)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

tl_status tl_mirror_take_tick(tl_mirror *mirror, const tl_world *original, tl_error *error) {
    bool afresh = mirror->lost;
    mirror->lost = true;
    TL_TRY(afresh ? copy_all(mirror, original, error) : copy_changes(mirror, original, error));
    TL_TRY(copy_events(mirror, original, error));
    mirror->lost = false;
    return TL_OK;
}

// ---- A tick of the mirror: all that changes without a mark

static tl_status walk_on(tl_world *world, const tl_world *original, const tl_record *record,
                         double fraction, tl_error *error) {
    const tl_act *act = tl_cast_act(&original->cast, record->id);
    int32_t pose[TL_AXES];
    memcpy(pose, record->pose, sizeof pose);
    if (tl_act_leads(act)) {
        int32_t next[TL_AXES];
        tl_act_pose(act, original->tick + 1, next);
        for (int axis = TL_X; axis <= TL_Z; axis++) {
            pose[axis] += (int32_t)(fraction * (next[axis] - pose[axis]));
        }
    }
    tl_record *copy = tl_world_record(world, record->id);
    TL_TRY(tl_world_put(world, copy, record->plane, pose, TL_CHANGED_POSE, error));
    return copy_act(world, copy, original, error);
}

static tl_status copy_progress(tl_mirror *mirror, const tl_world *original, double fraction,
                               tl_error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < mirror->acting.count; i++) {
        uint32_t index = mirror->acting.items[i];
        const tl_record *record = &original->records.items[index];
        if (record->id != 0) {
            TL_TRY(walk_on(mirror->world, original, record, fraction, error));
        }
        bool acting = takes_time(tl_cast_act(&original->cast, record->id), original->tick);
        mirror->images.items[index].acting = acting;
        mirror->acting.items[kept] = index;
        kept += acting;
    }
    mirror->acting.count = kept;
    return TL_OK;
}

// What holds for the player becomes the rule for everyone.
static tl_showing rule_for(const tl_mirror *mirror, const tl_world *original, tl_entity entity) {
    tl_showing showing = tl_showing_of(original, entity, mirror->player);
    return showing != TL_SHOW_NEARBY ? showing : TL_SHOW_UNSET;
}

static tl_status copy_showings(tl_mirror *mirror, const tl_world *original, tl_error *error) {
    tl_world *world = mirror->world;
    size_t kept = 0;
    for (size_t i = 0; i < mirror->ruled.count; i++) {
        tl_entity entity = mirror->ruled.items[i];
        tl_showing rule = rule_for(mirror, original, entity);
        if (tl_entity_exists(world, entity)) {
            TL_TRY(tl_entity_show(world, entity, 0, rule, error));
        }
        mirror->ruled.items[kept] = entity;
        kept += rule != TL_SHOW_UNSET;
    }
    mirror->ruled.count = kept;

    uint32_t cursor = 0;
    for (tl_entity entity; (entity = tl_showing_next_ruled(original, &cursor)) != 0;) {
        tl_showing rule = rule_for(mirror, original, entity);
        if (rule != tl_entity_showing(world, entity, 0)) {
            TL_TRY(tl_entity_show(world, entity, 0, rule, error));
            if (!TL_PUSH(NULL, &mirror->ruled, entity)) {
                return TL_OUT_OF_MEMORY(error);
            }
        }
    }
    return TL_OK;
}

static void copy_eye(tl_mirror *mirror, const tl_world *original) {
    const tl_member *member = tl_world_member(original, mirror->player);
    if (member == NULL) {
        mirror->avatar = 0;
        mirror->has_eye = true;
        return;
    }
    mirror->avatar = member->avatar;
    mirror->radius = member->radius;
    mirror->has_eye = tl_member_eye(original, member, &mirror->eye);
}

tl_status tl_mirror_settle(tl_mirror *mirror, const tl_world *original, double fraction,
                           tl_error *error) {
    bool afresh = mirror->lost;
    mirror->lost = true;
    TL_TRY(afresh ? copy_all(mirror, original, error) : TL_OK);
    TL_TRY(copy_progress(mirror, original, fraction, error));
    TL_TRY(copy_showings(mirror, original, error));
    TL_TRY(tl_scenery_copy(mirror->world, original, error));
    copy_eye(mirror, original);
    mirror->lost = false;
    return TL_OK;
}
