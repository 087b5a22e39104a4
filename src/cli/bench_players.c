// Each player is a tl_client over the carrier that a bot would have. It never reconnects.
#include "cli/bench_players.h"

#include "base/numbers.h"
#include "base/sort.h"
#include "host/loop.h"
#include "host/schedule.h"
#include "host/websocket.h"
#include "native/datagrams.h"
#include "native/joining.h"
#include "native/system.h"

#include <inttypes.h>
#include <tellus/server.h>

enum {
    SAMPLED_RESIDENTS = 16,
    MAX_JOINING = 128,
    BEAT_MILLISECONDS = 2, // between two rounds of the UDP sockets
    PATIENCE = 30,         // seconds in which nobody hears of a new tick
};

// To dial all newcomers in one go would hold up the residents' acknowledgements, as no crowd would.
#define SURGE_SECONDS 0.9

typedef struct player {
    tl_joining *joining; // until it has a token
    tl_carrier *carrier;
    tl_client *client;
    bool sampled;
    bool carrying;
    bool playing;
    uint64_t tick; // of the newest frame
    uint64_t hash; // of its replica, if it is sampled
} player;

// What a sampled replica held once a frame was over.
typedef struct glimpse {
    uint64_t tick; // first, for tl_compare_keys
    uint64_t hash;
    uint32_t viewer;
} glimpse;

typedef struct players {
    const tl_players_plan *plan;
    tl_players_board *board;
    tl_url url;
    tl_loop loop;
    player *all;
    uint32_t dialled;
    uint32_t finished; // who have seen the end
    uint64_t newest_tick;
    double last_news;
    double surge_began;
    TL_ARRAY(glimpse) glimpses;
    tl_error failure;
} players;

// ---- Counting

static bool has_reached(uint64_t tick, uint64_t mark) {
    return mark != 0 && tick >= mark;
}

static bool is_counted(const players *self, const player *one, uint64_t until) {
    return one - self->all < self->plan->residents &&
           has_reached(one->tick, self->board->first_tick) && !has_reached(one->tick, until);
}

static void count_packet(const players *self, const player *one, tl_flow *flow, tl_bytes packet) {
    if (is_counted(self, one, self->board->surge_tick)) {
        flow->packets++;
        flow->bytes += packet.size;
    }
}

// The frame before this tick's has come as far as it will.
static void count_frame(players *self, player *one, uint64_t tick, double now) {
    tl_players_board *board = self->board;
    uint64_t end = board->end_tick;
    if (is_counted(self, one, end)) {
        board->report.frames++;
        glimpse last = {one->tick, one->hash, (uint32_t)(one - self->all)};
        if (one->sampled && !TL_PUSH(NULL, &self->glimpses, last)) {
            (void)TL_OUT_OF_MEMORY(&self->failure);
        }
    }
    self->finished += has_reached(tick, end) && !has_reached(one->tick, end);
    one->tick = tick;
    if (tick > self->newest_tick) {
        self->newest_tick = tick;
        self->last_news = now;
    }
}

// Over UDP the schema must be acknowledged before any entity is sent.
static void note_start(players *self, player *one, bool had_schema, double now) {
    if (!one->playing && (self->plan->udp ? had_schema : tl_client_schema(one->client) != NULL)) {
        one->playing = true;
        self->board->playing++;
        self->board->report.surge_seconds = self->surge_began > 0 ? now - self->surge_began : 0;
    }
}

// ---- A player

static tl_status converse(players *self, player *one, double now, tl_error *error) {
    tl_traffic *traffic = &self->board->report.traffic;
    tl_carrier *carrier = one->carrier;
    tl_bytes packet;
    while (carrier->receive(carrier, now, &packet)) {
        bool had_schema = tl_client_schema(one->client) != NULL;
        TL_TRY(tl_client_receive(one->client, packet, now, error));
        uint64_t tick = tl_client_tick(one->client);
        if (tick > one->tick) {
            count_frame(self, one, tick, now);
            note_start(self, one, had_schema, now);
        }
        one->hash = one->sampled ? tl_sightings_hash(one->client) : 0;
        count_packet(self, one, &traffic->down, packet);
    }
    if (carrier->ending.status != TL_OK) {
        return TL_FAIL(error, carrier->ending.status, "%s", carrier->ending.message);
    }
    while (carrier->ready && tl_client_next_packet(one->client, now, &packet)) {
        carrier->send(carrier, packet, now);
        count_packet(self, one, &traffic->up, packet);
    }
    return TL_OK;
}

static tl_status join(const tl_url *url, player *one, double now, tl_error *error) {
    tl_join_answer answer;
    if (!tl_joining_update(one->joining, now, &answer)) {
        return TL_OK;
    }
    tl_joining_destroy(one->joining);
    one->joining = NULL;
    if (answer.failure.status != TL_OK) {
        return TL_FAIL(error, answer.failure.status, "%s", answer.failure.message);
    }
    TL_TRY(one->carrier->open(one->carrier, &answer.token,
                              &(tl_destination){url, .endpoint = &answer.from}, now, error));
    one->carrying = true;
    return TL_OK;
}

static void update(players *self, player *one) {
    tl_error *failure = &self->failure;
    double now = tl_system_now();
    if (failure->status != TL_OK) {
        return;
    }
    if ((one->carrying ? converse(self, one, now, failure) : join(&self->url, one, now, failure)) !=
        TL_OK) {
        tl_error_prefix(failure, "client %td", one - self->all);
    }
}

static tl_status dial(players *self, tl_error *error) {
    const tl_players_plan *plan = self->plan;
    uint32_t number = self->dialled++;
    player *one = &self->all[number];
    one->sampled =
        number < plan->residents && number % ((plan->residents - 1) / SAMPLED_RESIDENTS + 1) == 0;

    char name[16];
    char credential[33];
    snprintf(name, sizeof name, "%" PRIu32, number);
    snprintf(credential, sizeof credential, "%032" PRIu32, number);
    tl_join_request request = {&self->url, plan->server.host, credential, name};
    tl_websocket_options websocket = {self->loop.sockets, .tag = number};
    tl_client_options client = {.reliable = !plan->udp, .blind = !one->sampled};
    one->carrier =
        plan->udp ? tl_datagrams_create(NULL, 0, error) : tl_websocket_create(&websocket, error);
    one->client = tl_client_create(&client, error);
    one->joining = tl_joining_start(&request, tl_system_now(), error);
    return one->carrier != NULL && one->client != NULL && one->joining != NULL ? TL_OK
                                                                               : error->status;
}

// ---- WebSockets. A socket's tag is its player's number.

static player *player_of(void *context, const tl_socket *socket) {
    players *self = context;
    return &self->all[tl_socket_tag(socket)];
}

static void on_opened(void *context, tl_socket *socket) {
    tl_websocket_opened(player_of(context, socket)->carrier, socket);
}

static void on_received(void *context, tl_socket *socket, tl_bytes message) {
    tl_websocket_received(player_of(context, socket)->carrier, socket, message);
    update(context, player_of(context, socket));
}

static void on_closed(void *context, tl_socket *socket, tl_closing closing) {
    tl_websocket_closed(player_of(context, socket)->carrier, socket, closing);
}

// ---- All of them

static uint32_t wanted_by_now(players *self) {
    const tl_players_plan *plan = self->plan;
    if (!has_reached(self->newest_tick, self->board->surge_tick)) {
        return TL_MIN(self->board->playing + MAX_JOINING, plan->residents);
    }
    double now = tl_system_now();
    self->surge_began = self->surge_began > 0 ? self->surge_began : now;
    double share = TL_MIN((now - self->surge_began) / SURGE_SECONDS, 1);
    return plan->residents + (uint32_t)(share * plan->newcomers);
}

static void on_beat(void *context) {
    players *self = context;
    tl_error *failure = &self->failure;
    for (uint32_t wanted = wanted_by_now(self);
         self->dialled < wanted && failure->status == TL_OK;) {
        (void)dial(self, failure);
    }
    for (uint32_t i = 0; i < self->dialled && failure->status == TL_OK; i++) {
        player *one = &self->all[i];
        if (self->plan->udp || !one->playing || one->carrier->ending.status != TL_OK) {
            update(self, one);
        }
    }
    if (failure->status == TL_OK && tl_system_now() - self->last_news > PATIENCE) {
        tl_error_set(failure, TL_SYSTEM, "the clients heard of no tick for %d s", PATIENCE);
    }
    if (failure->status != TL_OK ||
        self->finished == self->plan->residents + self->plan->newcomers) {
        uv_stop(&self->loop.uv);
    }
    tl_loop_set_alarm(&self->loop, (BEAT_MILLISECONDS - 1) * TL_MILLISECOND);
}

static tl_status play(players *self, tl_error *error) {
    self->loop = (tl_loop){.context = self, .alarm = on_beat, .naps = true};
    tl_sockets_options sockets = {
        .max_message = TL_MAX_SERVER_PACKET,
        .context = self,
        .opened = on_opened,
        .received = on_received,
        .closed = on_closed,
    };
    TL_TRY(tl_url_parse(&self->url, tl_address_format(&self->plan->server).text, error));
    TL_TRY(tl_loop_open(&self->loop, &sockets, error));
    self->last_news = tl_system_now();
    tl_loop_set_alarm(&self->loop, 0);
    tl_loop_run(&self->loop);
    self->board->over = true;
    tl_loop_close(&self->loop);
    const tl_error *failure = &self->failure;
    return failure->status == TL_OK ? TL_OK
                                    : TL_FAIL(error, failure->status, "%s", failure->message);
}

// Afterwards, so that the clients have their core to themselves. The expected views come from the
// workload by brute force, and owe nothing to the server.
static tl_status check_glimpses(players *self, tl_error *error) {
    tl_players_report *report = &self->board->report;
    tl_sort(self->glimpses.items, self->glimpses.count, sizeof(glimpse), tl_compare_keys);
    tl_wander wander;
    tl_status status = tl_wander_start(&wander, self->plan->spec, error);
    for (uint64_t i = 0, tick = 0; status == TL_OK && i < self->glimpses.count; i++) {
        const glimpse *held = &self->glimpses.items[i];
        for (; tick < held->tick; tick++) {
            tl_wander_step(&wander);
        }
        uint64_t expected = 0;
        for (uint32_t entity = 0; entity < wander.spec->entities; entity++) {
            if (tl_wander_sees(&wander, held->viewer, entity)) {
                expected += tl_sighting_hash(&wander.entities[entity]);
            }
        }
        report->frames_checked++;
        report->mismatches += held->hash != expected;
    }
    tl_wander_free(&wander);
    return status;
}

static void retire(player *one, tl_players_report *report) {
    if (one->client != NULL) {
        tl_client_stats stats = tl_client_get_stats(one->client);
        report->digests_checked += stats.digests_checked;
        report->mismatches += stats.mismatches;
    }
    if (one->carrying) {
        one->carrier->close(one->carrier, false);
    }
    tl_joining_destroy(one->joining);
    tl_client_destroy(one->client);
    tl_free(NULL, one->carrier);
}

tl_status tl_players_play(const void *plan, void *board, tl_error *error) {
    players self = {.plan = plan, .board = board};
    self.all = tl_allocate(NULL, self.plan->residents + self.plan->newcomers, sizeof *self.all);
    if (self.all == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_status status = play(&self, error);
    for (uint32_t i = 0; i < self.dialled; i++) {
        retire(&self.all[i], &self.board->report);
    }
    if (status == TL_OK) {
        status = check_glimpses(&self, error);
    }
    tl_free(NULL, self.glimpses.items);
    tl_free(NULL, self.all);
    return status;
}
