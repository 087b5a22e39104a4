// Each bot is a native client, over the carrier of its transport. All are updated on each beat, as
// a game's client is on each frame, and one on a WebSocket also whenever a message comes.
#include "host/swarm.h"

#include "base/numbers.h"
#include "host/loop.h"
#include "host/schedule.h"
#include "host/websocket.h"
#include "native/datagrams.h"
#include "native/native.h"
#include "native/system.h"

#include <inttypes.h>
#include <string.h>
#include <tellus/server.h>

enum {
    BEAT_MILLISECONDS = 20,
    QUICK_BEAT_MILLISECONDS = 5, // for a simulated link, whose delay the beat adds to
    MAX_JOINING = 128,           // at once, to stay within the server's queue of connections
    SPARE_FILES = 16,

    // In seconds.
    JOIN_PATIENCE = 30,
    ANSWER_PATIENCE = 10,
};

typedef enum swarm_phase {
    JOINING,
    PLAYING,
    AWAITING_ANSWERS,
} swarm_phase;

typedef struct swarm_bot {
    struct swarm *swarm;
    tl_native *native; // NULL once it has retired
    tl_carrier *carrier;
    tl_random random;
    bool joined;
    bool connected;
    double since;  // when it was dialled, and then when it joined
    double cut_at; // when it last lost its connection
    char cut_reason[128];
    double next_turn;
    uint32_t unanswered;
    uint64_t scenes; // that it has entered
} swarm_bot;

typedef struct swarm {
    const tl_swarm_options *options;
    tl_swarm_report *report;
    tl_loop loop;
    swarm_bot *bots;
    uint32_t dialled;
    uint32_t joining;
    bool hopeless; // one could not join, so no more are dialled
    swarm_phase phase;
    double phase_start;
    double last_answer;

    // Summed over the bots that have retired.
    double seconds_connected;
    uint64_t bytes;
} swarm;

// ---- A bot's life

static void keep_first(char kept[256], const char *reason) {
    if (kept[0] == '\0') {
        snprintf(kept, 256, "%s", reason[0] != '\0' ? reason : "no reason was given");
    }
}

static void retire(swarm *self, swarm_bot *bot) {
    if (bot->native == NULL) {
        return;
    }
    tl_swarm_report *report = self->report;
    tl_client_stats stats = tl_client_get_stats(tl_native_client(bot->native));
    report->resumed += stats.resumptions;
    uint64_t scenes = TL_MAX(bot->scenes, UINT64_C(1));
    report->moves += scenes - 1;
    report->restarted += stats.sessions > scenes ? stats.sessions - scenes : 0;
    report->digests_checked += stats.digests_checked;
    report->mismatches += stats.mismatches;
    self->bytes += stats.bytes_received;
    self->seconds_connected += bot->joined ? tl_system_now() - bot->since : 0;
    tl_native_destroy(bot->native);
    bot->native = NULL;
    bot->carrier = NULL;
    bot->connected = false;
}

static void give_up(swarm *self, swarm_bot *bot, const char *reason) {
    if (bot->joined) {
        self->report->dropped++;
        keep_first(self->report->dropped_reason, reason);
    } else {
        self->joining--;
        self->hopeless = true;
        keep_first(self->report->not_connected_reason, reason);
    }
    retire(self, bot);
}

static void give_up_on_return(swarm *self, swarm_bot *bot) {
    const char *latest = tl_native_reason(bot->native);
    bool same = strncmp(latest, bot->cut_reason, sizeof bot->cut_reason - 1) == 0;
    tl_error why;
    tl_error_set(&why, TL_SYSTEM, "%s%s%s", bot->cut_reason, same ? "" : "; and then ",
                 same ? "" : latest);
    give_up(self, bot, why.message);
}

static void take_state(swarm_bot *bot, tl_native_state state, const char *reason) {
    swarm *self = bot->swarm;
    if (bot->connected) {
        bot->cut_at = tl_system_now();
        snprintf(bot->cut_reason, sizeof bot->cut_reason, "%s", reason);
    }
    bot->connected = state == TL_NATIVE_CONNECTED;
    if (bot->connected && !bot->joined) {
        bot->joined = true;
        bot->since = tl_system_now();
        self->joining--;
        self->report->connected++;
    }
}

static void on_notice(void *context, tl_notice notice, uint64_t subject, const char *text,
                      const tl_value *value) {
    (void)value;
    swarm_bot *bot = context;
    if (notice == TL_NOTICE_STATE) {
        take_state(bot, (tl_native_state)subject, text);
    } else if (notice == TL_NOTICE_SCENE) {
        bot->scenes++;
    } else if (notice == TL_NOTICE_ANSWER || notice == TL_NOTICE_REFUSAL) {
        bot->unanswered--;
        bot->swarm->report->commands_acked++;
        bot->swarm->last_answer = tl_system_now();
        bot->swarm->report->commands_refused += notice == TL_NOTICE_REFUSAL;
    }
}

// A first attempt that fails is not repeated: the URL is likelier to be wrong than the link. That
// is not so once a server has sent the bot on to another.
static void update(swarm *self, swarm_bot *bot, double now) {
    tl_native_state state = tl_native_update(bot->native);
    bool may_retry = bot->joined || tl_client_route(tl_native_client(bot->native)).patience > 0;
    if (state == TL_NATIVE_ENDED || (state == TL_NATIVE_WAITING && !may_retry)) {
        give_up(self, bot, tl_native_reason(bot->native));
    } else if (!bot->joined && now - bot->since > JOIN_PATIENCE) {
        give_up(self, bot, "the server sent no schema in 30 s");
    } else if (bot->joined && !bot->connected && now - bot->cut_at >= self->options->patience) {
        give_up_on_return(self, bot);
    }
}

static tl_carrier *create_carrier(swarm *self, uint32_t number, uint64_t seed, tl_error *error) {
    const tl_swarm_options *options = self->options;
    if (options->udp) {
        return tl_datagrams_create(options->conditions, seed, error);
    }
    tl_websocket_options websocket = {
        .sockets = self->loop.sockets,
        .tag = number,
        .conditions = options->conditions != NULL ? *options->conditions : (tl_conditions){0},
        .seed = seed,
    };
    return tl_websocket_create(&websocket, error);
}

static void dial(swarm *self, double now) {
    uint32_t number = self->dialled++;
    swarm_bot *bot = &self->bots[number];
    *bot = (swarm_bot){.swarm = self, .since = now};
    bot->random.state = tl_hash_word(self->options->troupe->seed, number);
    self->joining++;

    char name[16];
    snprintf(name, sizeof name, "bot%" PRIu32, number + 1);
    tl_native_options options = {.name = name,
                                 .listener = on_notice,
                                 .context = bot,
                                 .scene = self->options->scene,
                                 .scene_type = self->options->scene_type};
    tl_native_route route = {.url = &self->options->url, .address = &self->options->address};
    tl_error error;
    route.carrier = create_carrier(self, number, tl_random_next(&bot->random), &error);
    if (route.carrier != NULL) {
        bot->native = tl_native_create_over(&route, &options, &error);
    }
    if (bot->native == NULL) {
        give_up(self, bot, error.message);
    } else {
        bot->carrier = route.carrier;
        update(self, bot, now);
    }
}

// ---- WebSockets. A socket's tag is its bot's number.

static swarm_bot *bot_of(void *context, const tl_socket *socket) {
    swarm *self = context;
    return &self->bots[tl_socket_tag(socket)];
}

static void on_opened(void *context, tl_socket *socket) {
    tl_websocket_opened(bot_of(context, socket)->carrier, socket);
}

static void on_received(void *context, tl_socket *socket, tl_bytes message) {
    swarm_bot *bot = bot_of(context, socket);
    if (bot->native != NULL) {
        tl_websocket_received(bot->carrier, socket, message);
        update(context, bot, tl_system_now());
    }
}

static void on_closed(void *context, tl_socket *socket, tl_closing closing) {
    tl_websocket_closed(bot_of(context, socket)->carrier, socket, closing);
}

// ---- Play

// A bot that is not answered slows down, as a person would. Between scenes it does nothing.
static void take_turn(swarm *self, swarm_bot *bot, double now) {
    tl_client *client = tl_native_client(bot->native);
    if (bot->unanswered >= TL_MAX_WAITING_COMMANDS || !tl_client_is_connected(client) ||
        tl_client_schema(client) == NULL) {
        return;
    }
    tl_remote_player player = {client, .room = TL_MAX_WAITING_COMMANDS - bot->unanswered};
    tl_error error;
    tl_status status = tl_troupe_play_remote(self->options->troupe, (uint32_t)(bot - self->bots),
                                             &player, &bot->random, now, &error);
    bot->unanswered += player.sent;
    self->report->commands_sent += player.sent;
    if (status != TL_OK) {
        give_up(self, bot, error.message);
    }
}

static void take_turns(swarm *self, swarm_bot *bot, double now) {
    bot->next_turn = TL_MAX(bot->next_turn, now - 1); // no burst after a stall
    while (bot->connected && bot->next_turn <= now) {
        bot->next_turn += 1 / self->options->rate;
        take_turn(self, bot, now);
    }
}

// Each bot has its own moment within the period, so that the load is even.
static void start_playing(swarm *self, double now) {
    self->phase = PLAYING;
    self->phase_start = now;
    for (uint32_t i = 0; i < self->dialled && self->options->rate > 0; i++) {
        swarm_bot *bot = &self->bots[i];
        bot->next_turn = now + tl_random_unit(&bot->random) / self->options->rate;
    }
}

static void stop_playing(swarm *self, double now) {
    self->report->seconds = self->phase == PLAYING ? now - self->phase_start : 0;
    self->phase = AWAITING_ANSWERS;
    self->phase_start = now;
}

static bool is_unsettled(const swarm_bot *bot) {
    return bot->native != NULL && (bot->unanswered > 0 || !bot->connected);
}

// One that is cut off either returns or runs out of its own patience.
static bool should_wait(const swarm *self, double now) {
    bool patient = now - TL_MAX(self->phase_start, self->last_answer) < ANSWER_PATIENCE;
    for (uint32_t i = 0; i < self->dialled; i++) {
        if (is_unsettled(&self->bots[i]) && (patient || !self->bots[i].connected)) {
            return true;
        }
    }
    return false;
}

static void finish(swarm *self) {
    for (uint32_t i = 0; i < self->dialled; i++) {
        swarm_bot *bot = &self->bots[i];
        if (bot->native != NULL && !bot->joined) {
            give_up(self, bot, "interrupted");
        } else if (bot->native != NULL && !bot->connected) {
            give_up_on_return(self, bot);
        }
        retire(self, bot);
    }
    tl_loop_finish(&self->loop, TL_CLOSE_NORMAL, "");
}

static void advance(swarm *self, double now) {
    const tl_swarm_options *options = self->options;
    switch (self->phase) {
    case JOINING:
        while (!self->hopeless && self->dialled < options->count && self->joining < MAX_JOINING) {
            dial(self, now);
        }
        if (self->joining == 0) {
            start_playing(self, now);
        }
        break;
    case PLAYING:
        if (now - self->phase_start >= options->seconds ||
            self->report->dropped == self->report->connected) {
            stop_playing(self, now);
        }
        break;
    case AWAITING_ANSWERS:
        if (!should_wait(self, now)) {
            finish(self);
        }
        break;
    }
}

static void show_progress(const swarm *self, double now) {
    const tl_swarm_options *options = self->options;
    if (self->phase == JOINING) {
        tl_progress_show(options->progress, "Joining", self->report->connected, options->count);
    } else if (self->phase == PLAYING) {
        tl_progress_show(options->progress, "Playing", (uint64_t)((now - self->phase_start) * 1000),
                         (uint64_t)(options->seconds * 1000));
    } else {
        tl_progress_show(options->progress, "Waiting for answers", 0, 0);
    }
}

static void on_beat(void *context) {
    swarm *self = context;
    for (uint32_t i = 0; i < self->dialled; i++) {
        swarm_bot *bot = &self->bots[i];
        double now = tl_system_now();
        if (self->phase == PLAYING && self->options->rate > 0) {
            take_turns(self, bot, now);
        }
        if (bot->native != NULL) {
            update(self, bot, now);
        }
    }
    advance(self, tl_system_now());
    show_progress(self, tl_system_now());
    uint64_t beat = self->options->conditions != NULL ? QUICK_BEAT_MILLISECONDS : BEAT_MILLISECONDS;
    tl_loop_set_alarm(&self->loop, beat * TL_MILLISECOND);
}

static void on_interrupted(void *context) {
    swarm *self = context;
    if (self->phase == PLAYING) {
        stop_playing(self, tl_system_now());
    } else {
        finish(self);
    }
}

static tl_status play(swarm *self, tl_error *error) {
    self->loop = (tl_loop){.context = self, .alarm = on_beat, .interrupted = on_interrupted};
    tl_sockets_options sockets = {
        .max_message = TL_MAX_SERVER_PACKET,
        .context = self,
        .opened = on_opened,
        .received = on_received,
        .closed = on_closed,
    };
    TL_TRY(tl_loop_open(&self->loop, &sockets, error));
    uv_loop_configure(&self->loop.uv, UV_METRICS_IDLE_TIME);
    double began = tl_system_now();
    on_beat(self);
    tl_loop_run(&self->loop);
    tl_progress_wipe(self->options->progress);
    double idle = (double)uv_metrics_idle_time(&self->loop.uv) / (double)TL_SECOND;
    self->report->busy = 1 - idle / (tl_system_now() - began);
    tl_loop_close(&self->loop);
    if (self->seconds_connected > 0) {
        self->report->bytes_per_client_s = (double)self->bytes / self->seconds_connected;
    }
    return TL_OK;
}

tl_status tl_swarm_run(const tl_swarm_options *options, tl_swarm_report *report, tl_error *error) {
    *report = (tl_swarm_report){0};
    uint32_t file_limit = tl_raise_file_limit();
    if (options->count + SPARE_FILES > file_limit) {
        return TL_FAIL(error, TL_FULL,
                       "%" PRIu32 " bots need more open files than the limit of %" PRIu32,
                       options->count, file_limit);
    }
    swarm *self = tl_allocate(NULL, 1, sizeof *self);
    swarm_bot *bots = tl_allocate(NULL, options->count, sizeof *bots);
    tl_status status = TL_OK;
    if (self == NULL || bots == NULL) {
        status = TL_OUT_OF_MEMORY(error);
    } else {
        self->options = options;
        self->report = report;
        self->bots = bots;
        status = play(self, error);
    }
    tl_free(NULL, bots);
    tl_free(NULL, self);
    return status;
}
