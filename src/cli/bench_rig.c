// The clients act half a round trip after each of the server's ticks, at the moment when that
// tick's packets reach them. So a simulated delay is exact, and not rounded up to whole ticks.
#include "cli/bench_rig.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "host/clock.h"
#include "host/crew.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <tellus/netsim.h>
#include <uv.h>

enum {
    SAMPLED_VIEWERS = 16,
    PROMPT_TICKS = 4,     // that a greeting or a first view may take, beyond the round trips
    RECOVERY_SECONDS = 3, // that a link is given to make up for its losses
};

// An answer that arrives just as a tick begins is too late for that tick.
#define JUST_BEFORE 1e-6

typedef struct viewer {
    tl_client *client;
    tl_connection connection;
    bool sampled;
    tl_netsim *down; // both are NULL on a perfect link
    tl_netsim *up;
} viewer;

typedef struct answer {
    tl_connection connection;
    size_t start; // in `answer_bytes`
    size_t size;
} answer;

// Packets are gathered between the server and the clients, so that each side can be timed whole.
struct tl_rig {
    tl_rig_options options;
    tl_crew *crew;
    tl_server *server;
    viewer *viewers;
    uint32_t viewer_count;
    double tick_seconds;
    uint64_t ticks;
    bool has_lost;
    uint64_t transcript;
    TL_ARRAY(tl_output) outputs;
    TL_ARRAY(answer) answers;
    TL_ARRAY(uint8_t) answer_bytes;
};

bool tl_rig_is_perfect(const tl_rig *rig) {
    return rig->options.rtt == 0 && rig->options.loss == 0;
}

double tl_rig_seconds(const tl_rig *rig) {
    return rig->options.threads > 1 ? (double)uv_hrtime() * 1e-9 : tl_cpu_seconds();
}

uint64_t tl_rig_transcript(const tl_rig *rig) {
    return rig->transcript;
}

static tl_status run_server(tl_rig *rig, tl_error *error) {
    TL_TRY(tl_server_tick(rig->server, error));
    rig->outputs.count = 0;
    tl_output output;
    while (tl_server_next_output(rig->server, &output)) {
        if (output.dropped != NULL) {
            return TL_FAIL(error, TL_REFUSED, "the server dropped a viewer: %s", output.dropped);
        }
        if (!TL_PUSH(NULL, &rig->outputs, output)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

static tl_status send_outputs(tl_rig *rig, double now, uint64_t *bytes, tl_error *error) {
    for (size_t i = 0; i < rig->outputs.count; i++) {
        const viewer *to = rig->outputs.items[i].user;
        tl_bytes packet = rig->outputs.items[i].packet;
        *bytes += packet.size;
        rig->transcript += tl_hash_bytes(to->connection, packet.data, packet.size);
        TL_TRY(to->down != NULL ? tl_netsim_send(to->down, packet, now, error)
                                : tl_client_receive(to->client, packet, now, error));
    }
    return TL_OK;
}

static tl_status keep_answer(tl_rig *rig, const viewer *from, tl_bytes packet, tl_error *error) {
    answer kept = {from->connection, rig->answer_bytes.count, packet.size};
    if (!TL_RESERVE(NULL, &rig->answer_bytes, kept.start + kept.size + 1) ||
        !TL_PUSH(NULL, &rig->answers, kept)) {
        return TL_OUT_OF_MEMORY(error);
    }
    memcpy(rig->answer_bytes.items + kept.start, packet.data, kept.size);
    rig->answer_bytes.count += kept.size;
    return TL_OK;
}

static tl_status run_direct_client(tl_rig *rig, const viewer *from, double now, tl_error *error) {
    tl_bytes packet;
    while (tl_client_next_packet(from->client, now, &packet)) {
        TL_TRY(keep_answer(rig, from, packet, error));
    }
    return TL_OK;
}

static tl_status run_distant_client(tl_rig *rig, const viewer *from, double now, tl_error *error) {
    double arrival = now + rig->options.rtt / 2;
    tl_bytes packet;
    while (tl_netsim_receive(from->down, arrival, &packet)) {
        TL_TRY(tl_client_receive(from->client, packet, arrival, error));
    }
    while (tl_client_next_packet(from->client, arrival, &packet)) {
        TL_TRY(tl_netsim_send(from->up, packet, arrival, error));
    }
    while (tl_netsim_receive(from->up, now + rig->tick_seconds - JUST_BEFORE, &packet)) {
        TL_TRY(keep_answer(rig, from, packet, error));
    }
    return TL_OK;
}

static tl_status run_clients(tl_rig *rig, double now, tl_error *error) {
    rig->answers.count = 0;
    rig->answer_bytes.count = 0;
    for (uint32_t i = 0; i < rig->viewer_count; i++) {
        const viewer *from = &rig->viewers[i];
        TL_TRY(from->up != NULL ? run_distant_client(rig, from, now, error)
                                : run_direct_client(rig, from, now, error));
    }
    return TL_OK;
}

static tl_status take_answers(tl_rig *rig, tl_error *error) {
    for (size_t i = 0; i < rig->answers.count; i++) {
        const answer *kept = &rig->answers.items[i];
        tl_bytes packet = {rig->answer_bytes.items + kept->start, kept->size};
        TL_TRY(tl_server_receive(rig->server, kept->connection, packet, error));
    }
    return TL_OK;
}

static tl_status exchange(tl_rig *rig, tl_tick_cost *cost, tl_error *error) {
    double now = (double)rig->ticks++ * rig->tick_seconds;
    *cost = (tl_tick_cost){0};

    double began = tl_rig_seconds(rig);
    TL_TRY(run_server(rig, error));
    cost->seconds += tl_rig_seconds(rig) - began;

    TL_TRY(send_outputs(rig, now, &cost->bytes, error));
    TL_TRY(run_clients(rig, now, error));

    began = tl_rig_seconds(rig);
    TL_TRY(take_answers(rig, error));
    cost->seconds += tl_rig_seconds(rig) - began;
    return TL_OK;
}

static tl_status set_loss(tl_rig *rig, double loss, tl_error *error) {
    tl_conditions conditions = {.delay = rig->options.rtt / 2, .loss = loss};
    for (uint32_t i = 0; i < rig->viewer_count && !tl_rig_is_perfect(rig); i++) {
        TL_TRY(tl_netsim_set(rig->viewers[i].down, &conditions, error));
        TL_TRY(tl_netsim_set(rig->viewers[i].up, &conditions, error));
    }
    rig->has_lost = loss > 0;
    return TL_OK;
}

tl_status tl_rig_tick(tl_rig *rig, tl_tick_cost *cost, tl_error *error) {
    if (rig->options.loss > 0 && !rig->has_lost) {
        TL_TRY(set_loss(rig, rig->options.loss, error));
    }
    return exchange(rig, cost, error);
}

tl_status tl_rig_settle(tl_rig *rig, tl_error *error) {
    double seconds = 3 * rig->options.rtt + (rig->has_lost ? RECOVERY_SECONDS : 0);
    int ticks = PROMPT_TICKS + (int)ceil(seconds / rig->tick_seconds);
    TL_TRY(set_loss(rig, 0, error));
    for (int i = 0; i < ticks; i++) {
        tl_tick_cost cost;
        TL_TRY(exchange(rig, &cost, error));
    }
    return TL_OK;
}

static bool add_viewer(tl_rig *rig, uint32_t index, tl_error *error) {
    viewer *added = &rig->viewers[index];
    added->sampled = index % ((rig->viewer_count + SAMPLED_VIEWERS - 1) / SAMPLED_VIEWERS) == 0;
    tl_client_options client = {.blind = !added->sampled};
    tl_connection_options connection = {.user = added, .whole_view = rig->options.whole_view};
    added->client = tl_client_create(&client, error);
    added->connection = tl_server_accept(rig->server, &connection, error);
    if (added->client == NULL || added->connection == 0) {
        return false;
    }
    if (tl_rig_is_perfect(rig)) {
        return true;
    }
    added->down = tl_netsim_create((uint64_t)index * 2, NULL, error);
    added->up = tl_netsim_create((uint64_t)index * 2 + 1, NULL, error);
    return added->down != NULL && added->up != NULL;
}

static bool connect_viewers(tl_rig *rig, tl_error *error) {
    for (uint32_t i = 0; i < rig->viewer_count; i++) {
        if (!add_viewer(rig, i, error)) {
            return false;
        }
    }
    if (tl_rig_settle(rig, error) != TL_OK) {
        return false;
    }
    for (uint32_t i = 0; i < rig->viewer_count; i++) {
        if (tl_rig_player(rig, i) == 0) {
            tl_error_set(error, TL_NOT_FOUND, "viewer %" PRIu32 " did not join", i);
            return false;
        }
    }
    return true;
}

tl_rig *tl_rig_create(tl_world *world, uint32_t viewers, const tl_rig_options *options,
                      tl_error *error) {
    tl_rig *rig = tl_allocate(NULL, 1, sizeof *rig);
    viewer *all = tl_allocate(NULL, viewers, sizeof *all);
    if (rig == NULL || all == NULL) {
        tl_free(NULL, rig);
        tl_free(NULL, all);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    rig->options = *options;
    rig->viewers = all;
    rig->viewer_count = viewers;
    rig->tick_seconds = 1.0 / tl_schema_settings(tl_world_schema(world))->tick_rate;
    // What is measured is the cost of telling everything, so no budget may hold any of it back.
    tl_server_options server = {.min_budget = UINT32_MAX, .portable = options->portable};
    rig->crew = tl_crew_create(TL_MAX(options->threads, 1), error);
    if (rig->crew != NULL) {
        server.workers = tl_crew_workers(rig->crew);
        rig->server = tl_server_create(world, &server, error);
    }
    if (rig->server == NULL || !connect_viewers(rig, error)) {
        tl_rig_destroy(rig);
        return NULL;
    }
    return rig;
}

void tl_rig_destroy(tl_rig *rig) {
    if (rig == NULL) {
        return;
    }
    for (uint32_t i = 0; i < rig->viewer_count; i++) {
        tl_client_destroy(rig->viewers[i].client);
        tl_netsim_destroy(rig->viewers[i].down);
        tl_netsim_destroy(rig->viewers[i].up);
    }
    tl_server_destroy(rig->server);
    tl_crew_destroy(rig->crew);
    tl_free(NULL, rig->viewers);
    tl_free(NULL, rig->outputs.items);
    tl_free(NULL, rig->answers.items);
    tl_free(NULL, rig->answer_bytes.items);
    tl_free(NULL, rig);
}

tl_player tl_rig_player(const tl_rig *rig, uint32_t index) {
    return tl_server_player(rig->server, rig->viewers[index].connection);
}

const tl_client *tl_rig_replica(const tl_rig *rig, uint32_t index) {
    return rig->viewers[index].sampled ? rig->viewers[index].client : NULL;
}

tl_client_stats tl_rig_stats(const tl_rig *rig) {
    tl_client_stats sum = {0};
    for (uint32_t i = 0; i < rig->viewer_count; i++) {
        if (rig->viewers[i].sampled) {
            tl_client_stats stats = tl_client_get_stats(rig->viewers[i].client);
            sum.digests_checked += stats.digests_checked;
            sum.mismatches += stats.mismatches;
        }
    }
    return sum;
}

static int compare_doubles(const void *a, const void *b) {
    return TL_COMPARE(*(const double *)a, *(const double *)b);
}

double tl_median(double *values, size_t count) {
    tl_sort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}
