// Times the megabase beside the plain simulation. Then runs it under a few viewers, and checks that
// each has every item in its view where the server has it.
#include "base/error.h"
#include "base/numbers.h"
#include "cli/bench.h"
#include "cli/megabase.h"
#include "host/clock.h"
#include "items/line.h"

enum {
    VIEWERS = TL_MEGABASE_VIEWPOINTS,
    LINE_FIELDS = 10,
    MOST_RIDERS = 512,
    LOOK_EVERY = 10, // ticks
    ROUNDS = 7,
    PLAIN_SHARE = 25, // it is timed over this many times fewer ticks
    RECENTLY = 10 * TL_FACTORY_RATE,
};

typedef struct run {
    tl_megabase base;
    tl_rig *rig;
    tl_factory_costs *costs;
    uint64_t moving[VIEWERS]; // summed over the looks
    uint64_t looks;
    tl_progress progress;
} run;

// ---- What viewers see

static bool is_as_seen(tl_line *line, int side, const tl_rider *riders, uint32_t count) {
    const tl_belt_lane *lane = tl_line_lane(line, side);
    bool same = count == (uint32_t)lane->count;
    for (tl_cursor at = {0}; same && at.index < lane->count; at = tl_lane_pass(lane, at)) {
        same = riders[at.index].item == lane->parcels[at.index].item &&
               riders[at.index].position == tl_lane_behind(lane, at);
    }
    return same;
}

// Every line here runs east, so its entity stands at the west edge of one of its belts.
static tl_line *line_at(const tl_factory *factory, tl_pose pose) {
    tl_structure *belt = tl_factory_at(factory, 0, (int32_t)pose.x, (int32_t)pose.y);
    return belt != NULL && tl_piece_count(belt->type) > 0 ? tl_unit_of(belt)->pieces->line : NULL;
}

static void look_at_line(run *bench, int viewer, tl_entity entity) {
    const tl_client *client = tl_rig_replica(bench->rig, (uint32_t)viewer);
    tl_line *line = line_at(bench->base.factory, tl_client_pose(client, entity));
    double tick = (double)tl_world_tick(bench->base.world);
    tl_value fields[LINE_FIELDS];
    for (int i = 0; i < LINE_FIELDS; i++) {
        fields[i] = tl_client_get(client, entity, i);
    }
    for (int side = 0; side < TL_LANES; side++) {
        tl_side lane = side == 0 ? TL_LEFT : TL_RIGHT;
        tl_rider now[MOST_RIDERS];
        tl_rider soon[MOST_RIDERS];
        uint32_t count = tl_line_read(fields, lane, TL_FACTORY_RATE, tick, now, MOST_RIDERS);
        tl_line_read(fields, lane, TL_FACTORY_RATE, tick + 0.5, soon, MOST_RIDERS);
        for (uint32_t i = 0; i < count; i++) {
            bench->moving[viewer] += soon[i].position != now[i].position;
        }
        if (tl_rig_is_perfect(bench->rig)) {
            bench->costs->mismatches += line == NULL || !is_as_seen(line, side, now, count);
        }
    }
}

static void look(run *bench) {
    for (int viewer = 0; viewer < VIEWERS; viewer++) {
        const tl_client *client = tl_rig_replica(bench->rig, (uint32_t)viewer);
        int kind = tl_schema_find(tl_client_schema(client), TL_KIND, "line");
        for (tl_entity entity = 0; (entity = tl_client_next_entity(client, entity)) != 0;) {
            if (tl_client_kind(client, entity) == kind) {
                look_at_line(bench, viewer, entity);
            }
        }
    }
    bench->looks++;
}

static uint64_t bytes_to(const run *bench, int viewer) {
    return tl_client_get_stats(tl_rig_replica(bench->rig, (uint32_t)viewer)).bytes_received;
}

// ---- With no server

static tl_status time_ticks(tl_world *world, uint64_t ticks, double *seconds, tl_error *error) {
    double began = tl_cpu_seconds();
    for (uint64_t tick = 0; tick < ticks; tick++) {
        TL_TRY(tl_world_step(world, error));
    }
    *seconds = (tl_cpu_seconds() - began) / (double)ticks;
    return TL_OK;
}

// The two take turns, so that a busy spell of the machine falls on neither alone.
static tl_status measure_simulations(run *bench, uint64_t ticks, tl_error *error) {
    const tl_megabase *base = &bench->base;
    double fast[ROUNDS];
    double plain[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        tl_progress_show(&bench->progress, "Measuring with no server", (uint64_t)round, ROUNDS);
        TL_TRY(time_ticks(base->world, ticks / 2 + 1, &fast[round], error));
        tl_factory_set_plain(base->factory, true);
        TL_TRY(time_ticks(base->world, ticks / 2 / PLAIN_SHARE + 1, &plain[round], error));
        tl_factory_set_plain(base->factory, false);
        TL_TRY(tl_world_step(base->world, error)); // in which all are awake
    }
    bench->costs->tick_seconds = tl_median(fast, ROUNDS);
    bench->costs->plain_tick_seconds = tl_median(plain, ROUNDS);
    return TL_OK;
}

// ---- Under viewers

typedef struct totals {
    double seconds, longest;
    double bytes[VIEWERS]; // a second
    double mean_bytes;
} totals;

static tl_status play(run *bench, const char *task, uint64_t ticks, bool looking, totals *sum,
                      tl_error *error) {
    *sum = (totals){0};
    uint64_t before[VIEWERS];
    for (int viewer = 0; viewer < VIEWERS; viewer++) {
        before[viewer] = bytes_to(bench, viewer);
    }
    for (uint64_t tick = 0; tick < ticks; tick++) {
        tl_progress_show(&bench->progress, task, tick, ticks);
        tl_tick_cost cost;
        TL_TRY(tl_rig_tick(bench->rig, &cost, error));
        sum->seconds += cost.seconds / (double)ticks;
        sum->longest = TL_MAX(sum->longest, cost.seconds);
        if (looking && tick % LOOK_EVERY == 0) {
            look(bench);
        }
    }
    for (int viewer = 0; viewer < VIEWERS; viewer++) {
        uint64_t bytes = bytes_to(bench, viewer) - before[viewer];
        sum->bytes[viewer] = (double)bytes * TL_FACTORY_RATE / (double)ticks;
        sum->mean_bytes += sum->bytes[viewer] / VIEWERS;
    }
    return TL_OK;
}

static void take_stock(const tl_factory *factory, tl_factory_costs *costs) {
    for (tl_structure *at = NULL; (at = tl_factory_next(factory, at)) != NULL;) {
        const tl_handler *handler = at->type->handler;
        if (handler->track != NULL) {
            tl_stock stock = {0};
            tl_structure_count(at, &stock);
            for (int item = 1; item <= factory->catalogue.item_count; item++) {
                costs->items += stock.counts[item];
            }
            costs->belts++;
        } else if (handler != tl_handler_named("source") && handler != tl_handler_named("sink")) {
            costs->structures++;
            costs->working += at->began + RECENTLY > tl_factory_now(factory);
        }
    }
}

static tl_status measure_watched(run *bench, uint64_t ticks, tl_error *error) {
    tl_factory_costs *costs = bench->costs;
    const tl_megabase *base = &bench->base;
    uint64_t circuits = tl_factory_used(base->factory, base->circuit);
    totals sum;
    TL_TRY(play(bench, "Measuring with viewers", ticks, true, &sum, error));
    circuits = tl_factory_used(base->factory, base->circuit) - circuits;
    costs->circuits_per_second = (double)circuits * TL_FACTORY_RATE / (double)ticks;
    costs->watched_tick_seconds = sum.seconds;
    costs->longest_tick_seconds = sum.longest;
    costs->bytes_per_second = sum.mean_bytes;
    for (int viewer = 0; viewer < VIEWERS; viewer++) {
        double moving = (double)bench->moving[viewer] / (double)bench->looks;
        costs->moving_items += moving / VIEWERS;
        costs->worst_bytes_per_item =
            TL_MAX(costs->worst_bytes_per_item, sum.bytes[viewer] / TL_MAX(moving, 1));
    }
    take_stock(base->factory, costs);
    return TL_OK;
}

// What is left once every structure in view is hidden: the lines, and the packets' own bytes.
static tl_status measure_belts(run *bench, uint64_t ticks, tl_error *error) {
    tl_world *world = bench->base.world;
    for (int viewer = 0; viewer < VIEWERS; viewer++) {
        tl_point eye = tl_megabase_viewpoint(&bench->base, viewer);
        tl_found found;
        TL_TRY(
            tl_query_radius(world, (tl_filter){0}, eye.x, eye.y, TL_MEGABASE_VIEW, &found, error));
        for (uint32_t i = 0; i < found.count; i++) {
            const tl_structure *structure = tl_factory_find(bench->base.factory, found.entities[i]);
            if (structure != NULL && structure->type->handler->track == NULL) {
                TL_TRY(tl_entity_show(world, found.entities[i], 0, TL_SHOW_NEVER, error));
            }
        }
    }
    totals sum;
    TL_TRY(tl_rig_settle(bench->rig, error));
    TL_TRY(play(bench, "Measuring belts alone", ticks, false, &sum, error));
    bench->costs->belt_bytes_per_second = sum.mean_bytes;
    return TL_OK;
}

static tl_status measure(run *bench, uint64_t ticks, const tl_rig_options *options,
                         tl_error *error) {
    tl_world *world = bench->base.world;
    TL_TRY(measure_simulations(bench, ticks, error));
    if ((bench->rig = tl_rig_create(world, VIEWERS, options, error)) == NULL) {
        return error->status;
    }
    for (int viewer = 0; viewer < VIEWERS; viewer++) {
        tl_point eye = tl_megabase_viewpoint(&bench->base, viewer);
        TL_TRY(tl_player_look_from(world, tl_rig_player(bench->rig, (uint32_t)viewer), 0, eye.x,
                                   eye.y, error));
    }
    totals arriving;
    TL_TRY(
        play(bench, "Letting viewers in", 2 * (uint64_t)TL_FACTORY_RATE, false, &arriving, error));
    TL_TRY(measure_watched(bench, ticks, error));
    TL_TRY(measure_belts(bench, ticks, error));
    tl_client_stats stats = tl_rig_stats(bench->rig);
    bench->costs->digests_checked = stats.digests_checked;
    bench->costs->mismatches += stats.mismatches;
    return TL_OK;
}

tl_status tl_bench_factory(uint32_t structures, uint64_t ticks, const tl_rig_options *options,
                           tl_factory_costs *costs, tl_error *error) {
    *costs = (tl_factory_costs){0};
    run bench = {.costs = costs, .progress = tl_progress_begin(stderr)};
    tl_status status = tl_megabase_start(&bench.base, structures, &bench.progress, error);
    if (status == TL_OK) {
        status = measure(&bench, ticks, options, error);
    }
    tl_progress_wipe(&bench.progress);
    tl_rig_destroy(bench.rig);
    tl_megabase_free(&bench.base);
    return status;
}
