#include "cli/wander_world.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"

static int32_t extent_of(const tl_wander_case *spec) {
    return spec->bystanders > 0 ? TL_MAX(spec->side, 3 * spec->radius) : spec->side;
}

static tl_status make_world(tl_wander_world *self, tl_error *error) {
    const tl_wander_case *spec = self->wander.spec;
    tl_settings settings = {
        .name = "wander",
        .tick_rate = TL_WANDER_TICK_RATE,
        .extent = extent_of(spec) / 100.0,
        .view_radius = spec->radius / 100.0,
        .view_margin = 1,
    };
    const tl_field fields[] = {
        [TL_BENCH_FIELD_HP] = {"hp", .type = {TL_INT, .max = TL_WANDER_HP_VALUES - 1}},
        [TL_BENCH_FIELD_KIND] = {"kind", .type = {TL_INT, .max = TL_WANDER_KIND_VALUES - 1}},
    };
    self->schema = tl_schema_create(&settings, NULL, error);
    if (self->schema == NULL) {
        return error->status;
    }
    tl_shape kind = {"wanderer", fields, TL_COUNT_OF(fields)};
    TL_TRY(tl_schema_add(self->schema, TL_KIND, &kind, error));
    self->world = tl_world_create(self->schema, NULL, error);
    return self->world != NULL ? TL_OK : error->status;
}

// On the wanderers' plane, and two radii or more to the west of them.
static tl_status spawn_bystanders(tl_wander_world *self, uint32_t count, tl_random *random,
                                  tl_error *error) {
    const tl_wander_case *spec = self->wander.spec;
    int32_t extent = extent_of(spec);
    for (uint32_t i = 0; i < count; i++) {
        int32_t x = (int32_t)tl_random_below(random, (uint64_t)(extent - 2 * spec->radius));
        int32_t y = (int32_t)tl_random_below(random, 2 * (uint64_t)extent);
        tl_sighting place = {.x = x - extent, .y = y - extent};
        if (tl_entity_spawn(self->world, 0, 0, tl_sighting_pose(&place), error) == 0) {
            return error->status;
        }
    }
    return TL_OK;
}

static tl_status spawn_entities(tl_wander_world *self, tl_error *error) {
    const tl_wander_case *spec = self->wander.spec;
    tl_random random = {1};
    self->stride = 1 + (spec->mingled ? spec->bystanders / spec->entities : 0);
    for (uint32_t i = 0; i < spec->entities; i++) {
        const tl_sighting *seen = &self->wander.entities[i];
        tl_entity entity = tl_entity_spawn(self->world, 0, 0, tl_sighting_pose(seen), error);
        if (entity == 0) {
            return error->status;
        }
        self->first = i == 0 ? entity : self->first;
        if (entity != tl_wander_entity(self, i)) {
            return TL_FAIL(error, TL_INVALID, "the entities' ids are not in sequence");
        }
        TL_TRY(tl_entity_set(self->world, entity, TL_BENCH_FIELD_HP, tl_number(seen->hp), error));
        TL_TRY(
            tl_entity_set(self->world, entity, TL_BENCH_FIELD_KIND, tl_number(seen->kind), error));
        TL_TRY(spawn_bystanders(self, self->stride - 1, &random, error));
    }
    uint32_t left = spec->bystanders - (self->stride - 1) * spec->entities;
    return spawn_bystanders(self, left, &random, error);
}

tl_status tl_wander_world_start(tl_wander_world *self, const tl_wander_case *spec,
                                tl_error *error) {
    *self = (tl_wander_world){0};
    TL_TRY(tl_wander_start(&self->wander, spec, error));
    TL_TRY(make_world(self, error));
    return spawn_entities(self, error);
}

void tl_wander_world_free(tl_wander_world *self) {
    tl_world_destroy(self->world);
    tl_schema_destroy(self->schema);
    tl_wander_free(&self->wander);
}

tl_status tl_wander_world_write(tl_wander_world *self, tl_error *error) {
    const tl_wander *wander = &self->wander;
    for (uint32_t i = 0; i < wander->spec->movers; i++) {
        TL_TRY(tl_entity_move(self->world, tl_wander_entity(self, i),
                              tl_sighting_pose(&wander->entities[i]), error));
    }
    for (uint32_t i = 0; i < wander->hit_count; i++) {
        uint32_t hit = wander->hits[i];
        tl_value hp = tl_number(wander->entities[hit].hp);
        TL_TRY(
            tl_entity_set(self->world, tl_wander_entity(self, hit), TL_BENCH_FIELD_HP, hp, error));
    }
    return TL_OK;
}
