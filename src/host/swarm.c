#include "host/swarm.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "host/joining.h"
#include "host/loop.h"
#include "host/schedule.h"

#include <inttypes.h>
#include <tellus/server.h>

enum {
    BEAT_MILLISECONDS = 20,
    MAX_JOINING = 128, // at once, to stay within the server's queue of connections
    SPARE_FILES = 16,
    PATIENCE = 10, // seconds to wait for the schema, and at the end for the next answer
};

typedef enum swarm_phase {
    JOINING,
    PLAYING,
    AWAITING_ANSWERS,
} swarm_phase;

typedef struct swarm_bot {
    struct swarm *swarm;
    tl_client *client;
    tl_joining *joining; // until it has a token
    tl_token token;
    tl_socket *socket; // NULL before it is dialled, and once it has ended
    tl_random random;
    bool open;
    bool joined;
    double since; // when it was dialled, and then when it joined
    double next_turn;
    uint32_t unanswered;
} swarm_bot;

typedef struct swarm {
    const tl_swarm_options *options;
    tl_swarm_report *report;
    tl_loop loop;
    uint64_t origin;
    swarm_bot *bots;
    uint32_t dialled;
    uint32_t joining;
    bool hopeless; // one could not join, so no more are dialled
    swarm_phase phase;
    double phase_start;
    double last_answer;
    double seconds_connected; // summed over the bots
} swarm;

static double clock_of(const swarm *self) {
    return (double)(uv_hrtime() - self->origin) / (double)TL_SECOND;
}

static void keep_first(char kept[256], const char *reason) {
    if (kept[0] == '\0') {
        snprintf(kept, 256, "%s", reason[0] != '\0' ? reason : "no reason was given");
    }
}

static void on_ready(void *context) {
    swarm_bot *bot = context;
    swarm *self = bot->swarm;
    if (bot->joined) {
        return; // the game has changed its schema
    }
    bot->joined = true;
    bot->since = clock_of(self);
    self->joining--;
    self->report->connected++;
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    (void)result;
    (void)sequence;
    swarm_bot *bot = context;
    bot->unanswered--;
    bot->swarm->last_answer = clock_of(bot->swarm);
    bot->swarm->report->commands_refused += refusal != NULL;
}

static void flush(swarm_bot *bot, double now) {
    tl_bytes packet;
    while (bot->open && tl_client_next_packet(bot->client, now, &packet)) {
        tl_socket_send(bot->socket, packet);
    }
}

// A socket's tag is its bot's number.
static swarm_bot *bot_of(void *context, const tl_socket *socket) {
    swarm *self = context;
    return &self->bots[tl_socket_tag(socket)];
}

static void on_opened(void *context, tl_socket *socket) {
    swarm_bot *bot = bot_of(context, socket);
    bot->open = true;
    tl_socket_send(socket, (tl_bytes){bot->token.bytes, sizeof bot->token.bytes});
    flush(bot, clock_of(context));
}

static void on_received(void *context, tl_socket *socket, tl_bytes packet) {
    swarm_bot *bot = bot_of(context, socket);
    double now = clock_of(context);
    tl_error error;
    if (tl_client_receive(bot->client, packet, now, &error) != TL_OK) {
        tl_socket_close(socket, TL_CLOSE_DROPPED, error.message);
    }
    flush(bot, now);
}

static void fail_to_join(swarm *self, const char *reason) {
    self->joining--;
    self->hopeless = true;
    keep_first(self->report->not_connected_reason, reason);
}

static void on_closed(void *context, tl_socket *socket, tl_ending ending) {
    swarm *self = context;
    swarm_bot *bot = bot_of(context, socket);
    if (bot->joined) {
        self->seconds_connected += clock_of(self) - bot->since;
    }
    if (bot->joined && !self->loop.finishing) {
        self->report->dropped++;
        keep_first(self->report->dropped_reason, ending.reason);
    } else if (!bot->joined) {
        tl_error why;
        tl_error_set(&why, TL_REFUSED, bot->open ? "%s" : "no WebSocket at that URL (%s)",
                     ending.reason);
        fail_to_join(self, self->loop.finishing ? "interrupted" : why.message);
    }
    bot->socket = NULL;
    bot->open = false;
}

static void on_token(void *context, const tl_token *token, const char *reason) {
    swarm_bot *bot = context;
    swarm *self = bot->swarm;
    bot->joining = NULL;
    if (token == NULL) {
        fail_to_join(self, reason);
        return;
    }
    bot->token = *token;
    const tl_url *url = &self->options->url;
    tl_error error;
    bot->socket = tl_sockets_dial(self->loop.sockets, &self->options->address,
                                  tl_address_format(&url->address).text, url->path, &error);
    if (bot->socket == NULL) {
        fail_to_join(self, error.message);
    } else {
        tl_socket_set_tag(bot->socket, (uint64_t)(bot - self->bots));
    }
}

static void give_up_on_token(swarm_bot *bot, const char *reason) {
    if (bot->joining != NULL) {
        tl_joining_cancel(bot->joining);
        on_token(bot, NULL, reason);
    }
}

static void dial(swarm *self, double now) {
    uint32_t number = self->dialled++;
    swarm_bot *bot = &self->bots[number];
    *bot = (swarm_bot){.swarm = self, .since = now};
    bot->random.state = tl_hash_word(self->options->troupe->seed, number);
    self->joining++;

    char name[16];
    snprintf(name, sizeof name, "bot%" PRIu32, number + 1);
    tl_client_options options = {
        .name = name,
        .callbacks = {.context = bot, .ready = on_ready, .answer = on_answer},
        .reliable = true,
    };
    tl_joining_options joining = {
        .url = &self->options->url,
        .address = &self->options->address,
        .name = name,
        .done = on_token,
        .context = bot,
    };
    tl_error error;
    bot->client = tl_client_create(&options, &error);
    if (bot->client != NULL) {
        bot->joining = tl_joining_start(&self->loop.uv, &joining, &error);
    }
    if (bot->joining == NULL) {
        fail_to_join(self, error.message);
    }
}

// A bot that is not answered slows down, as a person would.
static void take_turn(swarm *self, swarm_bot *bot, double now) {
    if (bot->unanswered >= TL_MAX_WAITING_COMMANDS) {
        return;
    }
    tl_remote_player player = {bot->client, .room = TL_MAX_WAITING_COMMANDS - bot->unanswered};
    tl_error error;
    tl_status status = tl_troupe_play_remote(self->options->troupe, (uint32_t)(bot - self->bots),
                                             &player, &bot->random, now, &error);
    bot->unanswered += player.sent;
    self->report->commands_sent += player.sent;
    if (status != TL_OK) {
        tl_socket_close(bot->socket, TL_CLOSE_DROPPED, error.message);
    }
}

static void move_bot(swarm *self, swarm_bot *bot, double now) {
    if (!bot->joined && now - bot->since > PATIENCE) {
        tl_socket_close(bot->socket, TL_CLOSE_DROPPED, "the server sent no schema in 10 s");
    }
    if (self->phase == PLAYING && self->options->rate > 0) {
        bot->next_turn = TL_MAX(bot->next_turn, now - 1); // no burst after a stall
        while (bot->open && bot->next_turn <= now) {
            bot->next_turn += 1 / self->options->rate;
            take_turn(self, bot, now);
        }
    }
    flush(bot, now);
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

static bool awaits_answers(const swarm *self) {
    for (uint32_t i = 0; i < self->dialled; i++) {
        if (self->bots[i].open && self->bots[i].unanswered > 0) {
            return true;
        }
    }
    return false;
}

static void finish(swarm *self) {
    for (uint32_t i = 0; i < self->dialled; i++) {
        give_up_on_token(&self->bots[i], "interrupted");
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
        if (now - TL_MAX(self->phase_start, self->last_answer) >= PATIENCE ||
            !awaits_answers(self)) {
            finish(self);
        }
        break;
    }
}

static void on_beat(void *context) {
    swarm *self = context;
    double now = clock_of(self);
    for (uint32_t i = 0; i < self->dialled; i++) {
        if (self->bots[i].open) {
            move_bot(self, &self->bots[i], now);
        } else if (now - self->bots[i].since > PATIENCE) {
            give_up_on_token(&self->bots[i], "the server sent no token in 10 s");
        }
    }
    advance(self, now);
    tl_loop_set_alarm(&self->loop, BEAT_MILLISECONDS * TL_MILLISECOND);
}

static void on_interrupted(void *context) {
    swarm *self = context;
    if (self->phase == PLAYING) {
        stop_playing(self, clock_of(self));
    } else {
        finish(self);
    }
}

static void sum_up(swarm *self) {
    tl_swarm_report *report = self->report;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < self->dialled; i++) {
        if (self->bots[i].client != NULL) {
            tl_client_stats stats = tl_client_get_stats(self->bots[i].client);
            bytes += stats.bytes_received;
            report->commands_acked += stats.commands_answered;
            report->digests_checked += stats.digests_checked;
            report->mismatches += stats.mismatches;
            tl_client_destroy(self->bots[i].client);
        }
    }
    if (self->seconds_connected > 0) {
        report->bytes_per_client_s = (double)bytes / self->seconds_connected;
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
    self->origin = uv_hrtime();
    on_beat(self);
    tl_loop_run(&self->loop);
    double idle = (double)uv_metrics_idle_time(&self->loop.uv) / (double)TL_SECOND;
    self->report->busy = 1 - idle / clock_of(self);
    tl_loop_close(&self->loop, NULL);
    sum_up(self);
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
