// Plays the wander workload into a world, and times the server.
#include "base/error.h"
#include "base/numbers.h"
#include "cli/bench.h"
#include "host/clock.h"

enum {
    WARM_UP_TICKS = 10
};

typedef struct run {
    tl_wander wander;
    tl_schema *schema;
    tl_world *world;
    tl_entity *entities; // by the workload's index
    tl_rig *rig;
    tl_checker checker;
    double *tick_seconds;
} run;

static tl_status make_world(run *bench, tl_error *error) {
    const tl_wander_case *spec = bench->wander.spec;
    tl_settings settings = {
        .name = "wander",
        .tick_rate = TL_WANDER_TICK_RATE,
        .extent = spec->side / 100.0,
        .view_radius = spec->radius / 100.0,
        .view_margin = 1,
    };
    const tl_field fields[] = {
        [TL_BENCH_FIELD_HP] = {"hp", .type = {TL_INT, .max = TL_WANDER_HP_VALUES - 1}},
        [TL_BENCH_FIELD_KIND] = {"kind", .type = {TL_INT, .max = TL_WANDER_KIND_VALUES - 1}},
    };
    bench->schema = tl_schema_create(&settings, NULL, error);
    if (bench->schema == NULL) {
        return error->status;
    }
    tl_shape kind = {"wanderer", fields, TL_COUNT_OF(fields)};
    TL_TRY(tl_schema_add(bench->schema, TL_KIND, &kind, error));
    bench->world = tl_world_create(bench->schema, NULL, error);
    return bench->world != NULL ? TL_OK : error->status;
}

static tl_status spawn_entities(run *bench, tl_error *error) {
    for (uint32_t i = 0; i < bench->wander.spec->entities; i++) {
        const tl_sighting *seen = &bench->wander.entities[i];
        tl_entity entity = tl_entity_spawn(bench->world, 0, 0, tl_sighting_pose(seen), error);
        if (entity == 0) {
            return error->status;
        }
        bench->entities[i] = entity;
        TL_TRY(tl_entity_set(bench->world, entity, TL_BENCH_FIELD_HP, tl_number(seen->hp), error));
        TL_TRY(
            tl_entity_set(bench->world, entity, TL_BENCH_FIELD_KIND, tl_number(seen->kind), error));
    }
    return TL_OK;
}

static tl_status connect_viewers(run *bench, const tl_rig_options *options, tl_error *error) {
    uint32_t viewers = bench->wander.spec->viewers;
    bench->rig = tl_rig_create(bench->world, viewers, options, error);
    if (bench->rig == NULL) {
        return error->status;
    }
    for (uint32_t i = 0; i < viewers; i++) {
        tl_player player = tl_rig_player(bench->rig, i);
        TL_TRY(tl_player_set_avatar(bench->world, player, bench->entities[i], error));
    }
    return tl_rig_settle(bench->rig, error);
}

static tl_status write_changes(run *bench, tl_error *error) {
    const tl_wander *wander = &bench->wander;
    for (uint32_t i = 0; i < wander->spec->movers; i++) {
        tl_pose pose = tl_sighting_pose(&wander->entities[i]);
        TL_TRY(tl_entity_move(bench->world, bench->entities[i], pose, error));
    }
    for (uint32_t i = 0; i < wander->hit_count; i++) {
        uint32_t hit = wander->hits[i];
        tl_value hp = tl_number(wander->entities[hit].hp);
        TL_TRY(tl_entity_set(bench->world, bench->entities[hit], TL_BENCH_FIELD_HP, hp, error));
    }
    return TL_OK;
}

// The expected view comes from the workload by brute force, and owes nothing to the server.
static tl_status check_replicas(run *bench, tl_error *error) {
    const tl_wander *wander = &bench->wander;
    for (uint32_t viewer = 0; viewer < wander->spec->viewers; viewer++) {
        const tl_client *replica = tl_rig_replica(bench->rig, viewer);
        if (replica == NULL) {
            continue;
        }
        for (uint32_t i = 0; i < wander->spec->entities; i++) {
            if (tl_wander_sees(wander, viewer, i)) {
                TL_TRY(tl_checker_expect(&bench->checker, &wander->entities[i], error));
            }
        }
        TL_TRY(tl_checker_compare(&bench->checker, replica, error));
    }
    return TL_OK;
}

static tl_status play_tick(run *bench, tl_tick_cost *cost, tl_error *error) {
    tl_wander_step(&bench->wander);
    double began = tl_cpu_seconds();
    TL_TRY(write_changes(bench, error));
    double writing = tl_cpu_seconds() - began;
    TL_TRY(tl_rig_tick(bench->rig, cost, error));
    cost->seconds += writing;
    return tl_rig_is_perfect(bench->rig) ? check_replicas(bench, error) : TL_OK;
}

static tl_status play(run *bench, tl_bench_result *result, tl_error *error) {
    tl_tick_cost cost;
    for (int i = 0; i < WARM_UP_TICKS; i++) {
        TL_TRY(play_tick(bench, &cost, error));
    }
    result->checksum = tl_wander_checksum(&bench->wander);
    for (uint64_t i = 0; i < result->ticks; i++) {
        TL_TRY(play_tick(bench, &cost, error));
        bench->tick_seconds[i] = cost.seconds;
        result->bytes += cost.bytes;
        result->updates += tl_wander_count_updates(&bench->wander);
    }
    result->tick_seconds = tl_median(bench->tick_seconds, result->ticks);

    TL_TRY(tl_rig_settle(bench->rig, error));
    TL_TRY(check_replicas(bench, error));
    tl_client_stats stats = tl_rig_stats(bench->rig);
    result->digests_checked = stats.digests_checked;
    result->mismatches = stats.mismatches + bench->checker.mismatches;
    return TL_OK;
}

static tl_status prepare(run *bench, const tl_wander_case *spec, uint64_t ticks, tl_error *error) {
    TL_TRY(tl_wander_start(&bench->wander, spec, error));
    bench->entities = tl_allocate(NULL, spec->entities, sizeof *bench->entities);
    bench->tick_seconds = tl_allocate(NULL, ticks, sizeof *bench->tick_seconds);
    if (bench->entities == NULL || bench->tick_seconds == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    TL_TRY(make_world(bench, error));
    return spawn_entities(bench, error);
}

tl_status tl_bench_wander(const tl_wander_case *spec, uint64_t ticks, const tl_rig_options *options,
                          tl_bench_result *result, tl_error *error) {
    run bench = {0};
    *result = (tl_bench_result){.ticks = ticks};
    tl_status status = prepare(&bench, spec, ticks, error);
    if (status == TL_OK) {
        status = connect_viewers(&bench, options, error);
    }
    if (status == TL_OK) {
        status = play(&bench, result, error);
    }
    tl_rig_destroy(bench.rig);
    tl_world_destroy(bench.world);
    tl_schema_destroy(bench.schema);
    tl_checker_free(&bench.checker);
    tl_wander_free(&bench.wander);
    tl_free(NULL, bench.entities);
    tl_free(NULL, bench.tick_seconds);
    return status;
}
