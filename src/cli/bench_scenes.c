// Many small matches in real time, on the rota that runs a server's scenes. A match's turn is its
// server's tick and then its clients', which are timed apart.
#include "cli/bench.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/random.h"
#include "cli/embedded.h"
#include "host/clock.h"
#include "host/progress.h"
#include "host/rota.h"
#include "host/schedule.h"
#include "script/game.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <tellus/netsim.h>
#include <uv.h>

enum {
    SEATS = 8,
    ENTITIES = SEATS + 1, // and the ball
    TICK_RATE = 20,
    JOINING_TICKS = 20,   // beyond the round trips
    TICKS_PER_STEER = 10, // of each client, on average
    STEER = 0,
    STAFFING_MILLISECONDS = 5, // as in a server
};

typedef struct seat {
    tl_client *client;
    tl_connection connection;
    tl_netsim *up, *down;
    uint64_t moves; // that it has been told of
} seat;

typedef struct tally {
    uint64_t ticks, skipped, moves, bytes;
    double server_seconds, client_seconds;
} tally;

typedef struct league league;

typedef struct match {
    tl_job job;
    league *league;
    tl_game *game;
    tl_server *server;
    tl_schedule schedule;
    tl_random random;
    seat seats[SEATS];
    tally counted;
    double *lateness; // of each counted tick
    tl_error failure;
} match;

struct league {
    const tl_scenes_trial *trial;
    uint64_t joining_ticks; // that are not counted
    match *matches;
    double *lateness;
    atomic_uint finished;
};

// ---- A turn

static tl_status run_server(match *self, double now, tally *done, tl_error *error) {
    for (const seat *from = self->seats; from < self->seats + SEATS; from++) {
        for (tl_bytes packet; tl_netsim_receive(from->up, now, &packet);) {
            TL_TRY(tl_server_receive(self->server, from->connection, packet, error));
        }
    }
    TL_TRY(tl_server_tick(self->server, error));
    for (tl_output output; tl_server_next_output(self->server, &output);) {
        if (output.dropped != NULL) {
            return TL_FAIL(error, TL_REFUSED, "a server dropped a player: %s", output.dropped);
        }
        const seat *to = output.user;
        done->bytes += output.packet.size;
        TL_TRY(tl_netsim_send(to->down, output.packet, now, error));
    }
    return TL_OK;
}

static tl_status run_client(seat *self, tl_random *random, double now, tally *done,
                            tl_error *error) {
    self->moves = 0;
    for (tl_bytes packet; tl_netsim_receive(self->down, now, &packet);) {
        TL_TRY(tl_client_receive(self->client, packet, now, error));
    }
    done->moves += self->moves;
    if (tl_client_avatar(self->client) != 0 && tl_random_below(random, TICKS_PER_STEER) == 0) {
        tl_value facing = tl_number((double)tl_random_below(random, 360));
        if (tl_client_send(self->client, STEER, &facing, error) == 0) {
            return error->status;
        }
    }
    for (tl_bytes packet; tl_client_next_packet(self->client, now, &packet);) {
        TL_TRY(tl_netsim_send(self->up, packet, now, error));
    }
    return TL_OK;
}

// The links' clock is the count of ticks, and the clients act as a tick's packets reach them.
static tl_status play_tick(match *self, tally *done, tl_error *error) {
    double now = (double)self->schedule.taken / TICK_RATE;
    double began = tl_cpu_seconds();
    TL_TRY(run_server(self, now, done, error));
    double served = tl_cpu_seconds();
    for (int i = 0; i < SEATS; i++) {
        double arrival = now + self->league->trial->rtt / 2;
        TL_TRY(run_client(&self->seats[i], &self->random, arrival, done, error));
    }
    done->server_seconds += served - began;
    done->client_seconds += tl_cpu_seconds() - served;
    done->ticks++;
    return TL_OK;
}

static uint64_t take_turn(void *context) {
    match *self = context;
    league *all = self->league;
    uint64_t began = uv_hrtime();
    uint64_t skipped = self->schedule.skipped;
    if (began < self->schedule.start) {
        return self->schedule.start;
    }
    if (tl_schedule_take(&self->schedule, began)) {
        tally joining = {0};
        tally *done = self->schedule.taken > all->joining_ticks ? &self->counted : &joining;
        uint64_t late = began - tl_schedule_last_due(&self->schedule);
        self->lateness[self->counted.ticks] = (double)late / (double)TL_SECOND;
        done->skipped += self->schedule.skipped - skipped;
        if (play_tick(self, done, &self->failure) != TL_OK ||
            self->counted.ticks + self->counted.skipped >= all->trial->ticks) {
            atomic_fetch_add(&all->finished, 1);
            return TL_NEVER;
        }
    }
    return began + tl_schedule_wait(&self->schedule, began);
}

// ---- Setting up

static void on_change(void *context, tl_entity entity, tl_change change) {
    (void)entity;
    ((seat *)context)->moves += change.pose;
}

static tl_status fill_seat(match *self, seat *taken, tl_error *error) {
    const tl_scenes_trial *trial = self->league->trial;
    tl_conditions link = {.delay = trial->rtt / 2, .loss = trial->loss};
    tl_client_options client = {.callbacks = {.context = taken, .change = on_change}};
    tl_connection_options connection = {.user = taken};
    if ((taken->client = tl_client_create(&client, error)) == NULL ||
        (taken->connection = tl_server_accept(self->server, &connection, error)) == 0 ||
        (taken->up = tl_netsim_create(tl_random_next(&self->random), NULL, error)) == NULL ||
        (taken->down = tl_netsim_create(tl_random_next(&self->random), NULL, error)) == NULL) {
        return error->status;
    }
    TL_TRY(tl_netsim_set(taken->up, &link, error));
    return tl_netsim_set(taken->down, &link, error);
}

static tl_status open_match(league *all, uint32_t index, tl_error *error) {
    match *self = &all->matches[index];
    self->job = (tl_job){take_turn, .context = self};
    self->league = all;
    self->random = (tl_random){tl_hash_word(0, index)};
    self->lateness = all->lateness + index * all->trial->ticks;
    char name[TL_MAX_SCENE_NAME + 1];
    snprintf(name, sizeof name, "match-%" PRIu32, index + 1);
    tl_game_options options = {
        .source = tl_match_files[0].content,
        .scene = {name, "match", .uid = index + 1, .number = (uint16_t)(index + 1)},
    };
    if ((self->game = tl_game_create(&options, error)) == NULL ||
        (self->server = tl_server_create(tl_game_world(self->game), NULL, error)) == NULL) {
        return error->status;
    }
    for (int i = 0; i < SEATS; i++) {
        TL_TRY(fill_seat(self, &self->seats[i], error));
    }
    return TL_OK;
}

static void close_match(match *self) {
    for (int i = 0; i < SEATS; i++) {
        tl_client_destroy(self->seats[i].client);
        tl_netsim_destroy(self->seats[i].up);
        tl_netsim_destroy(self->seats[i].down);
    }
    tl_server_destroy(self->server);
    tl_game_destroy(self->game);
}

// ---- The whole

// Their ticks are spread over the period, as those of scenes that were opened at random would be.
static tl_status play_on(league *all, tl_rota *rota, tl_error *error) {
    const tl_scenes_trial *trial = all->trial;
    uint64_t start = uv_hrtime();
    for (uint32_t i = 0; i < trial->scenes; i++) {
        if (!tl_rota_reserve(rota)) {
            return TL_OUT_OF_MEMORY(error);
        }
        uint64_t offset = TL_SECOND / TICK_RATE * i / trial->scenes;
        all->matches[i].schedule = tl_schedule_start(TICK_RATE, start + offset);
        tl_rota_add(rota, &all->matches[i].job);
    }
    tl_progress progress = tl_progress_begin(stderr);
    uint64_t length = (all->joining_ticks + trial->ticks) * (TL_SECOND / TICK_RATE);
    while (atomic_load(&all->finished) < trial->scenes) {
        tl_progress_show(&progress, "Measuring", TL_MIN(uv_hrtime() - start, length), length);
        tl_rota_staff(rota, trial->threads);
        uv_sleep(STAFFING_MILLISECONDS);
    }
    tl_progress_wipe(&progress);
    return TL_OK;
}

static tl_status add_up(const match *self, tl_scenes_costs *costs, tl_error *error) {
    if (self->failure.status != TL_OK) {
        return TL_FAIL(error, self->failure.status, "%s", self->failure.message);
    }
    if (tl_game_failures(self->game) > 0) {
        return TL_FAIL(error, TL_INVALID, "a handler of the match failed, which is a bug");
    }
    costs->ticks += self->counted.ticks;
    costs->skipped += self->counted.skipped;
    costs->moves += self->counted.moves;
    costs->bytes += self->counted.bytes;
    costs->server_seconds += self->counted.server_seconds;
    costs->client_seconds += self->counted.client_seconds;
    for (int i = 0; i < SEATS; i++) {
        const tl_client *client = self->seats[i].client;
        tl_client_stats stats = tl_client_get_stats(client);
        costs->players += tl_client_entity_count(client) == ENTITIES;
        costs->digests_checked += stats.digests_checked;
        costs->mismatches += stats.mismatches;
    }
    return TL_OK;
}

static tl_status play(league *all, tl_scenes_costs *costs, tl_error *error) {
    for (uint32_t i = 0; i < all->trial->scenes; i++) {
        TL_TRY(open_match(all, i, error));
    }
    tl_rota *rota = tl_rota_create(error);
    if (rota == NULL) {
        return error->status;
    }
    tl_status status = play_on(all, rota, error);
    *costs = (tl_scenes_costs){.threads = tl_rota_threads(rota)};
    tl_rota_destroy(rota);
    TL_TRY(status);
    for (const match *each = all->matches; each < all->matches + all->trial->scenes; each++) {
        memmove(all->lateness + costs->ticks, each->lateness, each->counted.ticks * sizeof(double));
        TL_TRY(add_up(each, costs, error));
    }
    costs->lateness = tl_spread_of(all->lateness, costs->ticks);
    return TL_OK;
}

tl_status tl_bench_scenes(const tl_scenes_trial *trial, tl_scenes_costs *costs, tl_error *error) {
    league all = {
        .trial = trial,
        .joining_ticks = JOINING_TICKS + (uint64_t)ceil(3 * trial->rtt * TICK_RATE),
        .matches = tl_allocate(NULL, trial->scenes, sizeof(match)),
        .lateness = tl_allocate(NULL, trial->scenes * trial->ticks, sizeof(double)),
    };
    tl_status status = all.matches != NULL && all.lateness != NULL ? play(&all, costs, error)
                                                                   : TL_OUT_OF_MEMORY(error);
    for (uint32_t i = 0; all.matches != NULL && i < trial->scenes; i++) {
        close_match(&all.matches[i]);
    }
    tl_free(NULL, all.matches);
    tl_free(NULL, all.lateness);
    return status;
}
