#include "host/console.h"

#include "host/clock.h"
#include "host/exposition.h"
#include "host/tap.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TAP_SECONDS = 5 // a player who is sent anything at all gets a digest every second
};

// ---- Watching

static void on_phase(void *context, tl_phase phase) {
    tl_console *self = context;
    uint64_t now = uv_hrtime();
    tl_profile_phase(&self->profile, phase, now);
    if (phase == TL_PHASE_HISTORY && now < self->watched_until) {
        tl_jitter_look(&self->jitter, self->options.world);
    } else if (phase == TL_PHASE_HISTORY) {
        tl_jitter_free(&self->jitter);
    }
}

static void on_begin_handler(void *context, tl_label label) {
    tl_console *self = context;
    tl_profile_begin_handler(&self->profile, label, uv_hrtime());
}

static void on_end_handler(void *context) {
    tl_console *self = context;
    tl_profile_end_handler(&self->profile, uv_hrtime());
}

static void on_failure(void *context, uint64_t likeness, const char *message) {
    tl_console *self = context;
    tl_profile_failure(&self->profile, self->options.world->tick, likeness, message);
}

tl_console *tl_console_create(const tl_console_options *options, tl_error *error) {
    tl_console *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL || !tl_profile_remember(&self->profile, options->remembered_ticks)) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->options = *options;
    options->world->observer =
        (tl_observer){self, on_phase, on_begin_handler, on_end_handler, on_failure};
    return self;
}

void tl_console_destroy(tl_console *console) {
    if (console == NULL) {
        return;
    }
    console->options.world->observer = (tl_observer){0};
    tl_profile_free(&console->profile);
    tl_jitter_free(&console->jitter);
    tl_free(NULL, console->actions.items);
    tl_free(NULL, console->report);
    tl_free(NULL, console);
}

// A schema may be given the address of the one that it outlasted, so jitter cannot tell by itself.
void tl_console_count_reload(tl_console *console, tl_status outcome) {
    console->reloads[outcome == TL_OK]++;
    tl_jitter_free(&console->jitter);
}

tl_status tl_console_reload(tl_console *console, tl_error *error) {
    tl_status status = console->options.reload(console->options.context, error);
    tl_console_count_reload(console, status);
    return status;
}

// ---- A captured frame

static void refuse_tapper(tl_console *self, tl_status status, const char *reason) {
    tl_error error;
    tl_error_set(&error, status, "%s", reason);
    tl_order_refuse(self->options.outbox, self->tapper, &error);
    self->tapper = 0;
}

static tl_status tap(tl_console *self, const tl_order *order, tl_error *error) {
    tl_player player = 0;
    TL_TRY(tl_order_whole(order, "player", true, &player, error));
    TL_TRY(tl_tap_request(self->options.server, player, error));
    if (self->tapper != 0) {
        refuse_tapper(self, TL_FULL, "another frame was asked for meanwhile");
    }
    self->tapper = order->line;
    self->tapped_until = uv_hrtime() + TAP_SECONDS * TL_SECOND;
    return TL_OK;
}

static void look_for_frame(tl_console *self) {
    json_t *frame = tl_tap_take(self->options.server);
    char *text = frame != NULL ? json_dumps(frame, JSON_COMPACT) : NULL;
    if (text != NULL) {
        tl_bytes body = {(const uint8_t *)text, strlen(text)};
        tl_order_answer(self->options.outbox, self->tapper, 200, TL_JSON, body);
        self->tapper = 0;
    } else if (uv_hrtime() > self->tapped_until) {
        tl_tap_cancel(self->options.server);
        refuse_tapper(self, TL_NOT_FOUND, "the player is being sent nothing");
    }
    free(text);
    json_decref(frame);
}

void tl_console_end_tick(tl_console *console, uint64_t position) {
    if (console->tapper != 0) {
        look_for_frame(console);
    }
    tl_actions_end_tick(console, position);
}

// ---- Routes

static tl_status send_report(tl_console *self, const tl_order *order, tl_report *report,
                             const char *type, tl_error *error) {
    self->report = self->report != NULL ? self->report : tl_reallocate(NULL, NULL, TL_MAX_REPORT);
    double began = tl_cpu_seconds();
    FILE *out = self->report != NULL ? fmemopen(self->report, TL_MAX_REPORT, "w") : NULL;
    if (out == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_status status = report(self, order, out, error);
    long size = fflush(out) == 0 && !ferror(out) ? ftell(out) : -1;
    (void)fclose(out);
    TL_TRY(status);
    if (size < 0 || size >= TL_MAX_REPORT) {
        return TL_FAIL(error, TL_RANGE, "that is over %d MiB, and too much to show",
                       TL_MAX_REPORT >> 20);
    }
    tl_bytes body = {(const uint8_t *)self->report, (size_t)size};
    char headers[96]; // by which the page paces itself
    snprintf(headers, sizeof headers, TL_PRIVATE "Server-Timing: scene;dur=%.2f\r\n",
             (tl_cpu_seconds() - began) * 1000);
    tl_order_answer_with(self->options.outbox, order->line, 200, headers, type, body);
    return TL_OK;
}

static const struct {
    const char *path;
    tl_method method;
    tl_report *report; // or else
    tl_action *action;
} routes[] = {
    {"state", TL_METHOD_GET, .report = tl_report_state},
    {"players", TL_METHOD_GET, .report = tl_report_players},
    {"bandwidth", TL_METHOD_GET, .report = tl_report_bandwidth},
    {"map", TL_METHOD_GET, .report = tl_report_map},
    {"entity", TL_METHOD_GET, .report = tl_report_subject},
    {"player", TL_METHOD_GET, .report = tl_report_subject},
    {"plane", TL_METHOD_GET, .report = tl_report_subject},
    {"frame", TL_METHOD_GET, .action = tap},
    {"kick", TL_METHOD_POST, .action = tl_action_kick},
    {"reload", TL_METHOD_POST, .action = tl_action_reload},
    {"save", TL_METHOD_POST, .action = tl_action_save},
};

static tl_status route(tl_console *self, const tl_order *order, tl_error *error) {
    if (order->door == TL_DOOR_METRICS) {
        return send_report(self, order, tl_report_metrics, TL_PROMETHEUS_TEXT, error);
    }
    for (size_t i = 0; i < TL_COUNT_OF(routes); i++) {
        if (strcmp(order->path, routes[i].path) != 0) {
            continue;
        }
        if (order->method != routes[i].method) {
            return TL_FAIL(error, TL_INVALID, "%s is a %s", routes[i].path,
                           routes[i].method == TL_METHOD_GET ? "GET" : "POST");
        }
        return routes[i].report != NULL ? send_report(self, order, routes[i].report, TL_JSON, error)
                                        : routes[i].action(self, order, error);
    }
    return TL_FAIL(error, TL_NOT_FOUND, "an operator has no such route");
}

void tl_console_obey(tl_console *console, const tl_order *order) {
    tl_error error;
    if (route(console, order, &error) != TL_OK) {
        tl_order_refuse(console->options.outbox, order->line, &error);
    }
}
