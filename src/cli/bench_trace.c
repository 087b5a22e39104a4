// Plays a recording into a world, for one viewer who sees everything.
#include "base/error.h"
#include "base/numbers.h"
#include "cli/bench.h"
#include "host/progress.h"

#include <stdlib.h>

// The rows of one tick, which are in order of id.
typedef struct span {
    size_t first;
    size_t end;
} span;

typedef struct run {
    const tl_trace *trace;
    tl_schema *schema;
    tl_world *world;
    tl_entity *entities; // by row
    tl_rig *rig;
    tl_checker checker;
    tl_progress progress;
} run;

static tl_sighting sighting_of(const tl_trace_row *row) {
    return (tl_sighting){.x = row->x, .y = row->y, .z = row->z, .facing = (uint8_t)row->facing};
}

// In whole metres, just beyond the furthest coordinate.
static double extent_of(const tl_trace *trace) {
    int32_t furthest = 0;
    for (size_t i = 0; i < trace->rows.count; i++) {
        const tl_trace_row *row = &trace->rows.items[i];
        furthest = TL_MAX(furthest, abs(row->x));
        furthest = TL_MAX(furthest, abs(row->y));
        furthest = TL_MAX(furthest, abs(row->z));
    }
    int32_t metres = furthest / 100 + 1;
    return metres;
}

static tl_status make_world(run *bench, tl_error *error) {
    double extent = extent_of(bench->trace);
    tl_settings settings = {
        .name = "trace",
        .extent = extent,
        .view_radius = 1.5 * extent, // from the origin, this reaches the corners
        .view_margin = 1,
    };
    bench->schema = tl_schema_create(&settings, NULL, error);
    if (bench->schema == NULL) {
        return error->status;
    }
    TL_TRY(tl_schema_add(bench->schema, TL_KIND, &(tl_shape){.name = "body"}, error));
    bench->world = tl_world_create(bench->schema, NULL, error);
    return bench->world != NULL ? TL_OK : error->status;
}

static tl_status prepare(run *bench, const tl_rig_options *options, tl_error *error) {
    bench->entities = tl_allocate(NULL, bench->trace->rows.count, sizeof *bench->entities);
    if (bench->entities == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    TL_TRY(make_world(bench, error));
    bench->rig = tl_rig_create(bench->world, 1, options, error);
    if (bench->rig == NULL) {
        return error->status;
    }
    TL_TRY(tl_player_look_from(bench->world, tl_rig_player(bench->rig, 0), 0, 0, 0, error));
    return tl_rig_settle(bench->rig, error);
}

static span span_after(const tl_trace *trace, span previous) {
    const tl_trace_row *rows = trace->rows.items;
    span next = {previous.end, previous.end};
    while (next.end < trace->rows.count && rows[next.end].tick == rows[next.first].tick) {
        next.end++;
    }
    return next;
}

// Hands each entity on to the row that has its id now, or removes it.
static tl_status carry_over(run *bench, span before, span now, tl_error *error) {
    const tl_trace_row *rows = bench->trace->rows.items;
    size_t at = now.first;
    for (size_t old = before.first; old < before.end; old++) {
        while (at < now.end && tl_trace_compare_ids(&rows[at], &rows[old]) < 0) {
            at++;
        }
        if (at < now.end && tl_trace_compare_ids(&rows[at], &rows[old]) == 0) {
            bench->entities[at] = bench->entities[old];
        } else {
            TL_TRY(tl_entity_remove(bench->world, bench->entities[old], error));
        }
    }
    return TL_OK;
}

static tl_status write_poses(run *bench, span now, tl_error *error) {
    for (size_t at = now.first; at < now.end; at++) {
        tl_sighting seen = sighting_of(&bench->trace->rows.items[at]);
        tl_pose pose = tl_sighting_pose(&seen);
        if (bench->entities[at] != 0) {
            TL_TRY(tl_entity_move(bench->world, bench->entities[at], pose, error));
            continue;
        }
        bench->entities[at] = tl_entity_spawn(bench->world, 0, 0, pose, error);
        if (bench->entities[at] == 0) {
            return error->status;
        }
    }
    return TL_OK;
}

static tl_status check_replica(run *bench, span now, tl_error *error) {
    for (size_t at = now.first; at < now.end; at++) {
        tl_sighting seen = sighting_of(&bench->trace->rows.items[at]);
        TL_TRY(tl_checker_expect(&bench->checker, &seen, error));
    }
    return tl_checker_compare(&bench->checker, tl_rig_replica(bench->rig, 0), error);
}

static tl_status play(run *bench, uint64_t ticks, tl_bench_result *result, tl_error *error) {
    span now = {0};
    for (; result->ticks < ticks && now.end < bench->trace->rows.count; result->ticks++) {
        tl_progress_show(&bench->progress, "Measuring", now.end, bench->trace->rows.count);
        span before = now;
        now = span_after(bench->trace, before);
        TL_TRY(carry_over(bench, before, now, error));
        TL_TRY(write_poses(bench, now, error));
        tl_tick_cost cost;
        TL_TRY(tl_rig_tick(bench->rig, &cost, error));
        result->bytes += cost.bytes;
        if (tl_rig_is_perfect(bench->rig)) {
            TL_TRY(check_replica(bench, now, error));
        }
    }
    TL_TRY(tl_rig_settle(bench->rig, error));
    TL_TRY(check_replica(bench, now, error));
    tl_client_stats stats = tl_rig_stats(bench->rig);
    result->digests_checked = stats.digests_checked;
    result->mismatches = stats.mismatches + bench->checker.mismatches;
    return TL_OK;
}

tl_status tl_bench_trace(const tl_trace *trace, uint64_t ticks, const tl_rig_options *options,
                         tl_bench_result *result, tl_error *error) {
    run bench = {.trace = trace, .progress = tl_progress_begin(stderr)};
    *result = (tl_bench_result){0};
    tl_status status = prepare(&bench, options, error);
    if (status == TL_OK) {
        status = play(&bench, ticks, result, error);
    }
    tl_progress_wipe(&bench.progress);
    tl_rig_destroy(bench.rig);
    tl_world_destroy(bench.world);
    tl_schema_destroy(bench.schema);
    tl_checker_free(&bench.checker);
    tl_free(NULL, bench.entities);
    return status;
}
