// The world as a whole: its life, its tick and its planes.
#include "world/world.h"

#include "base/error.h"
#include "world/tiles.h"

enum {
    FIRST_UNDO_WORDS = 512 // so that a short rule runs even when memory has run out
};

static tl_status check_kinds_named(const tl_schema *schema, const tl_plan *plan, tl_error *error) {
    for (int i = 0; i < plan->shape.field_count; i++) {
        const tl_field *field = &plan->shape.fields[i];
        const char *kind = field->type.item != NULL ? field->type.item->kind : field->type.kind;
        if (kind != NULL && tl_schema_find(schema, TL_KIND, kind) < 0) {
            return TL_FAIL(error, TL_NOT_FOUND, "%s.%s: there is no kind \"%s\"", plan->shape.name,
                           field->name, kind);
        }
    }
    return TL_OK;
}

tl_status tl_world_check_schema(const tl_schema *schema, tl_error *error) {
    for (int category = 0; category < TL_CATEGORIES; category++) {
        for (size_t i = 0; i < schema->plans[category].count; i++) {
            TL_TRY(check_kinds_named(schema, schema->plans[category].items[i], error));
        }
    }
    return TL_OK;
}

static tl_status set_up(tl_world *world, tl_error *error) {
    const tl_schema *schema = world->schema;
    TL_TRY(tl_world_check_schema(schema, error));
    int64_t radius = 0;
    TL_TRY(tl_world_radius(world, schema->settings.cell_size, &radius, error));
    world->grid = tl_grid_make(world->allocator, schema->extent, radius);

    // A payload is a row, in which no field takes more than twice its stored size.
    tl_queue_options queue = {TL_MAX_WAITING_COMMANDS, 2 * TL_MAX_SHAPE_SIZE, *world->allocator};
    world->queue = tl_queue_create(&queue, NULL);
    if (world->queue == NULL || !tl_stores_create(world) ||
        !TL_RESERVE(world->allocator, &world->undo.words, FIRST_UNDO_WORDS)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_plane main_plane = 0;
    return tl_world_plane(world, "main", &main_plane, error);
}

tl_world *tl_world_create(const tl_schema *schema, const tl_world_options *options,
                          tl_error *error) {
    tl_world_options given = options != NULL ? *options : (tl_world_options){0};
    tl_world *world = tl_allocate(&given.allocator, 1, sizeof *world);
    if (world == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    *world = (tl_world){
        .schema = schema,
        .rules = given.rules,
        .pool = {given.allocator, .carves = true},
        .allocator = &world->pool.allocator,
        .tick = given.first_tick,
        .random = {given.seed},
        .claims = TL_NO_CLAIMS,
        .last_entity = (tl_entity)given.scene << 48,
        .spare_record = TL_ABSENT,
        .commands_per_tick = given.commands_per_tick != 0 ? given.commands_per_tick : 8192,
        .data.limit = given.data_limit != 0 ? given.data_limit : TL_BIT(30),
        .mail.allocator = &world->pool.allocator,
        .payload.allocator = &world->pool.allocator,
        .circle_test = tl_choose_circle_test(false),
    };
    if (set_up(world, error) != TL_OK) {
        tl_world_destroy(world);
        return NULL;
    }
    return world;
}

void tl_world_destroy(tl_world *world) {
    if (world == NULL) {
        return;
    }
    if (world->scene != NULL) {
        world->scene_hooks->destroy(world);
    }
    tl_stores_destroy(world, &world->stores);
    tl_data_destroy(world);
    tl_timers_destroy(world);
    tl_outside_destroy(world);
    tl_cast_destroy(world);
    tl_tiling_destroy(world);
    tl_queue_destroy(world->queue);
    tl_grid_free(&world->grid);
    tl_directory_free(&world->record_of, world->allocator);
    tl_table_free(&world->plane_of, world->allocator);
    tl_table_free(&world->member_of, world->allocator);
    tl_table_free(&world->account_of, world->allocator);
    tl_table_free(&world->stopped, world->allocator);
    tl_writer_free(&world->mail);
    tl_writer_free(&world->payload);
    void *arrays[] = {world->records.items,    world->planes.items,   world->members.items,
                      world->changed.items,    world->events.items,   world->answers.items,
                      world->chunks.items,     world->matches.items,  world->found.items,
                      world->undo.words.items, world->accounts.items, world->dismissed.items,
                      world->passages.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(world->allocator, arrays[i]);
    }
    tl_blob_release(&world->pool, world->shared);
    tl_scenery_clear(world);
    tl_pool_free(&world->pool);
    tl_free(world->allocator, world);
}

tl_status tl_world_set_rules(tl_world *world, const tl_rules *rules, tl_error *error) {
    tl_rules given = rules != NULL ? *rules : (tl_rules){0};
    if (world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot replace the rules of its own world");
    }
    if (given.timer == NULL && world->timers.heap.count > 0) {
        return TL_FAIL(error, TL_REFUSED, "there is no timer rule to run \"%s\"",
                       tl_timers_at(world, 0).name);
    }
    world->rules = given;
    return TL_OK;
}

// ---- The tick

void tl_world_clear_changes(tl_world *world) {
    for (size_t i = 0; i < world->changed.count; i++) {
        tl_record *record = &world->records.items[world->changed.items[i]];
        if (record->id != 0 && (record->changes & (TL_CHANGED_SEAT | TL_CHANGED_ENTITY))) {
            world->grid.chunks.items[record->seat / TL_SEATS].arrived = 0;
        }
        record->changes = 0;
    }
    world->changed.count = 0;
    world->grid.recuts = 0;
    world->events.count = 0;
    world->answers.count = 0;
    world->dismissed.count = 0;
    world->passages.count = 0;
    if (world->tiling != NULL) {
        world->tiling->changes.count = 0;
    }
    tl_writer_clear(&world->mail);
}

tl_savepoint tl_world_begin_rule(tl_world *world) {
    world->in_rule = true;
    world->rules_run++;
    world->rule_failed = false;
    return tl_undo_begin(world);
}

bool tl_world_end_rule(tl_world *world, tl_savepoint savepoint) {
    world->in_rule = false;
    if (world->rule_failed) {
        tl_undo_roll_back(world, savepoint);
    } else {
        tl_undo_commit(world);
    }
    return !world->rule_failed;
}

void tl_world_fail(tl_world *world) {
    world->rule_failed = true;
}

tl_status tl_world_advance(tl_world *world, tl_error *error) {
    if (world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot step its own world");
    }
    tl_world_enter(world, (tl_journal_entry){.type = TL_ENTRY_STEP});
    world->tick++;
    tl_observe_phase(&world->observer, TL_PHASE_STEPS);
    tl_status moved = tl_cast_advance(world, error);
    tl_observe_phase(&world->observer, TL_PHASE_COMMANDS);
    tl_status status = tl_world_run_commands(world, error);
    tl_outside_deliver(world);
    if (world->scene != NULL && status == TL_OK) {
        status = world->scene_hooks->tick(world, error);
    }
    tl_observe_phase(&world->observer, TL_PHASE_TIMERS);
    tl_timers_fire(world);
    tl_observe_phase(&world->observer, TL_PHASE_TICK);
    if (world->rules.tick != NULL && !world->is_over) {
        tl_savepoint savepoint = tl_world_begin_rule(world);
        world->rules.tick(world->rules.context, world);
        tl_world_end_rule(world, savepoint);
    }
    tl_observe_phase(&world->observer, TL_PHASE_SYSTEMS);
    tl_status worked = tl_systems_tick(&world->systems, error);
    tl_observe_phase(&world->observer, TL_PHASE_SESSIONS);
    tl_world_dismiss(world);
    tl_observe_phase(&world->observer, TL_PHASE_SYSTEMS);
    status = worked != TL_OK ? worked : status != TL_OK ? status : moved;
    return tl_systems_review(&world->systems, status, error);
}

tl_status tl_world_step(tl_world *world, tl_error *error) {
    if (world->server != NULL) {
        return TL_FAIL(error, TL_REFUSED, "a world with a server is stepped by tl_server_tick");
    }
    tl_status status = tl_world_advance(world, error);
    if (!world->in_rule) {
        tl_world_clear_changes(world);
    }
    return status;
}

const tl_schema *tl_world_schema(const tl_world *world) {
    return world->schema;
}

uint64_t tl_world_tick(const tl_world *world) {
    return world->tick;
}

uint32_t tl_world_entity_count(const tl_world *world) {
    return world->record_of.count;
}

uint64_t tl_world_random(tl_world *world, uint64_t bound) {
    return bound > 0 ? tl_random_below(&world->random, bound) : tl_random_next(&world->random);
}

// ---- Places

// The note is the plane's key. Being the newest, it lies on no other's way through the table.
static void unmake_plane(tl_world *world, const void *note) {
    tl_table_remove(&world->plane_of, *(const uint64_t *)note);
    world->planes.count--;
}

// Leaves `*key` at the plane's key, or at the one that it would get.
static uint32_t search_planes(const tl_world *world, const char *name, uint64_t *key) {
    *key = tl_name_key(0, name, strlen(name));
    uint32_t known = tl_table_get(&world->plane_of, *key);
    while (known != TL_ABSENT && strcmp(world->planes.items[known].text, name) != 0) {
        known = tl_table_get(&world->plane_of, ++*key);
    }
    return known;
}

uint32_t tl_world_find_plane(const tl_world *world, const char *name) {
    uint64_t key = 0;
    return search_planes(world, name, &key);
}

tl_status tl_world_plane(tl_world *world, const char *name, tl_plane *plane, tl_error *error) {
    static const tl_undo_action making = {unmake_plane, NULL};
    TL_TRY(tl_check_name(name, error));
    uint64_t key = 0;
    uint32_t known = search_planes(world, name, &key);
    if (known == TL_ABSENT) {
        known = (uint32_t)world->planes.count;
        if (known == TL_MAX_PLANES) {
            return TL_FAIL(error, TL_FULL, "a world has at most %d planes", TL_MAX_PLANES);
        }
        if (!tl_undo_reserve(world, sizeof key) ||
            !TL_RESERVE(world->allocator, &world->planes, (size_t)known + 1) ||
            !tl_table_set(&world->plane_of, world->allocator, key, known)) {
            return TL_OUT_OF_MEMORY(error);
        }
        memcpy(world->planes.items[world->planes.count++].text, name, strlen(name) + 1);
        tl_undo_push(world, &making, &key, sizeof key);
    }
    *plane = known;
    return TL_OK;
}

const char *tl_world_plane_name(const tl_world *world, tl_plane plane) {
    return plane < world->planes.count ? world->planes.items[plane].text : NULL;
}

tl_status tl_world_check_plane(const tl_world *world, tl_plane plane, tl_error *error) {
    if (plane >= world->planes.count) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no plane %u", plane);
    }
    return TL_OK;
}

tl_status tl_world_spot(const tl_world *world, tl_plane plane, double x, double y, tl_spot *spot,
                        tl_error *error) {
    TL_TRY(tl_world_check_plane(world, plane, error));
    tl_scale scale = world->schema->scale;
    int64_t steps[2] = {0};
    if (!tl_quantise(scale, x, &steps[0]) || !tl_quantise(scale, y, &steps[1]) ||
        TL_MAX(steps[0], steps[1]) > TL_MAX_COORDINATE ||
        TL_MIN(steps[0], steps[1]) < -TL_MAX_COORDINATE) {
        return TL_FAIL(error, TL_RANGE, "the point %.14g, %.14g is not within %.14g of the origin",
                       x, y, tl_dequantise(scale, TL_MAX_COORDINATE));
    }
    *spot = (tl_spot){plane, (int32_t)steps[0], (int32_t)steps[1]};
    return TL_OK;
}

tl_status tl_world_radius(const tl_world *world, double radius, int64_t *steps, tl_error *error) {
    if (!(radius >= 0)) {
        return TL_FAIL(error, TL_RANGE, "a radius is 0 or more, not %.14g", radius);
    }
    if (!tl_quantise(world->schema->scale, radius, steps) || *steps > TL_MAX_RADIUS) {
        *steps = TL_MAX_RADIUS;
    }
    return TL_OK;
}
