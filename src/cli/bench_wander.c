// Plays the wander workload into a world, and times the server.
#include "base/error.h"
#include "cli/bench.h"
#include "cli/wander_world.h"
#include "host/progress.h"

enum {
    WARM_UP_TICKS = 10,
    ARRIVALS_PER_TICK = 250, // of viewers at their avatars, each of whom is sent a whole view
};

typedef struct run {
    tl_wander_world scene;
    tl_rig *rig;
    tl_checker checker;
    double *tick_seconds;
    tl_progress progress;
} run;

// Gives each viewer its avatar, and a view of this many centimetres.
static tl_status open_eyes(run *bench, int32_t radius, tl_error *error) {
    const tl_wander_case *spec = bench->scene.wander.spec;
    tl_world *world = bench->scene.world;
    for (uint32_t i = 0; i < spec->viewers; i++) {
        tl_player player = tl_rig_player(bench->rig, i);
        tl_entity avatar = tl_wander_entity(&bench->scene, i);
        TL_TRY(tl_player_set_avatar(world, player, avatar, error));
        TL_TRY(tl_player_set_view_radius(world, player, radius / 100.0, error));
        TL_TRY(spec->owned ? tl_entity_set_owner(world, avatar, player, error) : TL_OK);
        if ((i + 1) % ARRIVALS_PER_TICK == 0) {
            tl_progress_show(&bench->progress, "Letting viewers in", i, spec->viewers);
            tl_tick_cost cost;
            TL_TRY(tl_rig_tick(bench->rig, &cost, error));
        }
    }
    return tl_rig_settle(bench->rig, error);
}

static tl_status connect_viewers(run *bench, const tl_rig_options *options, tl_error *error) {
    const tl_wander_case *spec = bench->scene.wander.spec;
    bench->rig = tl_rig_create(bench->scene.world, spec->viewers, options, error);
    if (bench->rig == NULL) {
        return error->status;
    }
    TL_TRY(spec->unalike ? open_eyes(bench, spec->radius / 10, error) : TL_OK);
    return open_eyes(bench, spec->radius, error);
}

// The expected view comes from the workload by brute force, and owes nothing to the server.
static tl_status check_replicas(run *bench, tl_error *error) {
    const tl_wander *wander = &bench->scene.wander;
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
    tl_wander_step(&bench->scene.wander);
    double began = tl_rig_seconds(bench->rig);
    TL_TRY(tl_wander_world_write(&bench->scene, error));
    double writing = tl_rig_seconds(bench->rig) - began;
    TL_TRY(tl_rig_tick(bench->rig, cost, error));
    cost->seconds += writing;
    return tl_rig_is_perfect(bench->rig) ? check_replicas(bench, error) : TL_OK;
}

static tl_status play(run *bench, tl_bench_result *result, tl_error *error) {
    tl_tick_cost cost;
    for (int i = 0; i < WARM_UP_TICKS; i++) {
        tl_progress_show(&bench->progress, "Warming up", (uint64_t)i, WARM_UP_TICKS);
        TL_TRY(play_tick(bench, &cost, error));
    }
    result->checksum = tl_wander_checksum(&bench->scene.wander);
    for (uint64_t i = 0; i < result->ticks; i++) {
        tl_progress_show(&bench->progress, "Measuring", i, result->ticks);
        TL_TRY(play_tick(bench, &cost, error));
        bench->tick_seconds[i] = cost.seconds;
        result->bytes += cost.bytes;
        result->updates += tl_wander_count_updates(&bench->scene.wander);
    }
    result->tick_seconds = tl_median(bench->tick_seconds, result->ticks);

    TL_TRY(tl_rig_settle(bench->rig, error));
    TL_TRY(check_replicas(bench, error));
    tl_client_stats stats = tl_rig_stats(bench->rig);
    result->transcript = tl_rig_transcript(bench->rig);
    result->digests_checked = stats.digests_checked;
    result->mismatches = stats.mismatches + bench->checker.mismatches;
    return TL_OK;
}

static tl_status prepare(run *bench, const tl_wander_case *spec, uint64_t ticks, tl_error *error) {
    TL_TRY(tl_wander_world_start(&bench->scene, spec, error));
    bench->tick_seconds = tl_allocate(NULL, ticks, sizeof *bench->tick_seconds);
    return bench->tick_seconds != NULL ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_status tl_bench_wander(const tl_wander_case *spec, uint64_t ticks, const tl_rig_options *options,
                          tl_bench_result *result, tl_error *error) {
    run bench = {.progress = tl_progress_begin(stderr)};
    *result = (tl_bench_result){.ticks = ticks};
    tl_status status = prepare(&bench, spec, ticks, error);
    if (status == TL_OK) {
        status = connect_viewers(&bench, options, error);
    }
    if (status == TL_OK) {
        status = play(&bench, result, error);
    }
    tl_progress_wipe(&bench.progress);
    tl_rig_destroy(bench.rig);
    tl_wander_world_free(&bench.scene);
    tl_checker_free(&bench.checker);
    tl_free(NULL, bench.tick_seconds);
    return status;
}
