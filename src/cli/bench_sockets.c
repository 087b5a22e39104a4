// The host of `tellus serve` with the wander world, on one core, and real clients on another.
//
//   residents join -> warm-up -> steady ticks -> newcomers join -> calm -> end
//                                |------------------ counted -----------------|
#include "base/numbers.h"
#include "cli/bench.h"
#include "cli/bench_floor.h"
#include "cli/bench_partner.h"
#include "cli/serve_options.h"
#include "cli/wander_world.h"
#include "host/clock.h"
#include "host/key.h"
#include "host/port.h"
#include "host/schedule.h"
#include "host/tcp.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WARM_UP_TICKS = 10,
    MAX_RECOVERY_TICKS = 100, // in which to catch up with the clock, once the residents have joined
    CALM_TICKS = 10,
    MAX_FLOOR_TICKS = 100,
    SPARE_FILES = 128,
};

// What is noted of each counted tick, in seconds.
typedef enum measure {
    WHOLE,  // the CPU time of the process, from the start of this tick to that of the next
    WORLD,  // of that, in stepping the workload and writing its fields
    FRAMES, // and in tl_server_tick
    LATE,   // by the clock, from when it was due until it began
    SENT,   // and until the system had its last packet
    MEASURES,
} measure;

typedef struct sample {
    double of[MEASURES];
} sample;

typedef struct run {
    const tl_sockets_trial *trial;
    tl_players_plan plan;
    tl_partner *partner;
    tl_players_board *board;
    tl_wander_world scene;
    tl_host *host;
    bool behind; // the last tick began after the next was due
    int recovery_ticks;
    double tick_began; // in CPU time
    TL_ARRAY(sample) samples;
    tl_error failure;
    tl_progress progress;
} run;

// ---- The scene

static void on_join(void *context, tl_world *world, tl_player player) {
    run *self = context;
    unsigned long number = strtoul(tl_player_name(world, player), NULL, 10);
    tl_entity avatar = tl_wander_entity(&self->scene, number % self->scene.wander.spec->movers);
    (void)tl_player_set_avatar(world, player, avatar, &self->failure);
}

static void note(run *self, uint64_t tick, measure what, double seconds) {
    uint64_t first = self->board->first_tick;
    if (first == 0 || tick < first) {
        return;
    }
    if (TL_EXTEND(NULL, &self->samples, tick - first + 1)) {
        self->samples.items[tick - first].of[what] = seconds;
    } else {
        (void)TL_OUT_OF_MEMORY(&self->failure);
    }
}

static void keep_programme(run *self, uint64_t tick) {
    const tl_players_plan *plan = &self->plan;
    tl_players_board *board = self->board;
    if (board->first_tick == 0 && board->playing == plan->residents &&
        (!self->behind || self->recovery_ticks++ == MAX_RECOVERY_TICKS)) {
        board->surge_tick = tick + WARM_UP_TICKS + self->trial->ticks;
        board->first_tick = tick + WARM_UP_TICKS;
    }
    if (board->end_tick == 0 && board->playing == plan->residents + plan->newcomers &&
        board->first_tick != 0) {
        board->end_tick = plan->newcomers > 0 ? tick + CALM_TICKS : board->surge_tick;
    }
}

static void show_progress(run *self, uint64_t tick) {
    const tl_players_board *board = self->board;
    uint64_t first = board->first_tick;
    if (first == 0 || tick < first) {
        tl_progress_show(&self->progress, "Letting clients in", board->playing,
                         self->plan.residents);
    } else {
        tl_progress_show(&self->progress, "Measuring", tick - first, self->trial->ticks);
    }
}

static void before_tick(void *context) {
    run *self = context;
    uint64_t tick = tl_world_tick(self->scene.world) + 1;
    double began = tl_process_cpu_seconds();
    note(self, tick - 1, WHOLE, began - self->tick_began);
    self->tick_began = began;

    began = tl_cpu_seconds();
    tl_wander_step(&self->scene.wander);
    (void)tl_wander_world_write(&self->scene, &self->failure);
    note(self, tick, WORLD, tl_cpu_seconds() - began);

    keep_programme(self, tick);
    show_progress(self, tick);
    if (self->failure.status != TL_OK || self->board->over || tl_partner_has_ended(self->partner)) {
        tl_host_stop(self->host);
    }
}

static void on_tick_sent(void *context, const tl_tick_times *times) {
    run *self = context;
    self->behind = times->began - times->due > TL_SECOND / TL_WANDER_TICK_RATE;
    note(self, times->tick, FRAMES, times->server_seconds);
    note(self, times->tick, LATE, (double)(times->began - times->due) * 1e-9);
    note(self, times->tick, SENT, (double)(times->sent - times->due) * 1e-9);
}

static tl_status serve(run *self, tl_host_options options, tl_error *error) {
    TL_TRY(tl_wander_world_start(&self->scene, self->trial->spec, error));
    TL_TRY(tl_world_set_rules(self->scene.world, &(tl_rules){self, .join = on_join}, error));
    TL_TRY(tl_key_generate(&options.key, error));
    self->progress = tl_progress_begin(stderr);
    tl_log log = {.stream = stderr, .progress = &self->progress};
    options.world = self->scene.world;
    options.site.public_folder = "/dev/null"; // which holds no file
    options.site.web_folder = "/dev/null";
    options.site.log = &log;
    options.world_log = &log;
    options.context = self;
    options.before_tick = before_tick;
    options.tick_sent = on_tick_sent;
    self->host = tl_host_create(&options, error);
    tl_status status = self->host != NULL ? tl_host_run(self->host, error) : TL_SYSTEM;
    tl_host_destroy(self->host);
    tl_progress_wipe(&self->progress);
    TL_TRY(status);
    if (self->failure.status != TL_OK) {
        return TL_FAIL(error, self->failure.status, "%s", self->failure.message);
    }
    return self->board->over || tl_partner_has_ended(self->partner)
               ? tl_partner_wait(self->partner, error)
               : TL_FAIL(error, TL_REFUSED, "interrupted");
}

// ---- The figures

// Of some ticks. `room` is for as many numbers.
tl_spread tl_spread_of(double *values, size_t count) {
    if (count == 0) {
        return (tl_spread){0};
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    double median = tl_median(values, count);
    return (tl_spread){sum / (double)count, median, values[(99 * count - 1) / 100],
                       values[count - 1]};
}

static tl_spread spread_of(const sample *samples, size_t count, measure what, double *room) {
    for (size_t i = 0; i < count; i++) {
        room[i] = samples[i].of[what];
    }
    return tl_spread_of(room, count);
}

static tl_status sum_up(run *self, tl_sockets_costs *costs, tl_error *error) {
    size_t steady = self->trial->ticks;
    size_t counted = self->board->end_tick - self->board->first_tick;
    double *room = tl_allocate(NULL, counted, sizeof *room);
    if (room == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    // The clients have seen the end, so there is a sample for every tick before it.
    const sample *samples = self->samples.items;
    *costs = (tl_sockets_costs){
        .whole = spread_of(samples, steady, WHOLE, room),
        .world = spread_of(samples, steady, WORLD, room),
        .frames = spread_of(samples, steady, FRAMES, room),
        .sent = spread_of(samples, steady, SENT, room),
        .surge_whole = spread_of(samples + steady, counted - steady, WHOLE, room),
        .surge_late = spread_of(samples + steady, counted - steady, LATE, room),
        .surge_sent = spread_of(samples + steady, counted - steady, SENT, room),
        .missed_frames = counted * self->plan.residents - self->board->report.frames,
        .clients = self->board->report,
    };
    tl_free(NULL, room);
    return TL_OK;
}

static size_t mean_size(tl_flow flow) {
    return flow.packets > 0 ? (size_t)lround((double)flow.bytes / (double)flow.packets) : 1;
}

static tl_status find_floor(const tl_sockets_trial *trial, tl_sockets_costs *costs,
                            tl_error *error) {
    const tl_traffic *traffic = &costs->clients.traffic;
    tl_floor_load load = {
        .udp = trial->udp,
        .peers = trial->clients,
        .tick_rate = TL_WANDER_TICK_RATE,
        .packets = (uint32_t)lround((double)traffic->down.packets / (double)trial->ticks),
        .packet_size = mean_size(traffic->down),
        .answers = (double)traffic->up.packets / (double)TL_MAX(traffic->down.packets, 1U),
        .answer_size = mean_size(traffic->up),
    };
    return tl_bench_floor(&load, TL_MIN(trial->ticks, (uint64_t)MAX_FLOOR_TICKS),
                          &costs->floor_seconds, error);
}

// ---- The whole

static tl_status play(run *self, const tl_host_options *options, tl_sockets_costs *costs,
                      tl_error *error) {
    self->partner = tl_partner_start(tl_players_play, &self->plan, sizeof *self->board, error);
    if (self->partner == NULL) {
        return TL_SYSTEM;
    }
    self->board = tl_partner_board(self->partner);
    tl_status status = serve(self, *options, error);
    if (status == TL_OK) {
        status = sum_up(self, costs, error);
    }
    tl_partner_destroy(self->partner);
    tl_wander_world_free(&self->scene);
    tl_free(NULL, self->samples.items);
    return status;
}

tl_status tl_bench_sockets(const tl_sockets_trial *trial, tl_sockets_costs *costs,
                           tl_error *error) {
    // A client that has just had its token may hold two sockets for a moment.
    uint32_t files = trial->clients + 2 * trial->surge + 2 * SPARE_FILES;
    if (files > tl_raise_file_limit()) {
        return TL_FAIL(error, TL_FULL, "so many clients need a limit of %" PRIu32 " open files",
                       files);
    }

    // What is measured is the cost of telling everything, so no budget may hold any of it back.
    char *arguments[] = {"wander", "--port=0", "--min-send-rate=1000000000"};
    tl_serve_options asked;
    int exit_status = 0;
    if (!tl_serve_flags_parse(&asked, TL_COUNT_OF(arguments), arguments, &exit_status)) {
        return TL_FAIL(error, TL_INVALID, "tellus serve did not take the benchmark's options");
    }
    TL_TRY(tl_take_port(&asked.host, &asked.address, error));
    run self = {trial,
                .plan = {trial->spec, asked.address, trial->udp, trial->clients, trial->surge}};
    tl_status status = play(&self, &asked.host, costs, error);
    close(asked.host.listener);
    close(asked.host.udp);
    return status == TL_OK ? find_floor(trial, costs, error) : status;
}
