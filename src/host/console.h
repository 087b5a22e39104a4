// The operator's side of a scene: it watches the ticks, answers the dashboard and /metrics, and
// carries out what an operator asks. All of it is for the scene's turns. docs/dashboard.md lists
// the routes.
//
//   console.c      the routes, and what watching takes
//   actions.c      kick, reload and save
//   reports.c      ticks, players and bandwidth
//   report_map.c   entities, on a map and one by one
//   metrics.c      Prometheus's format
#ifndef TL_HOST_CONSOLE_H
#define TL_HOST_CONSOLE_H

#include "host/embassy.h"
#include "host/jitter.h"
#include "host/keeper.h"
#include "host/order.h"
#include "host/profile.h"
#include "host/reception.h"
#include "host/schedule.h"

#include <stdio.h>

enum {
    TL_MAX_REPORT = 4 * 1024 * 1024, // bytes
    TL_MAX_WAITING_ACTIONS = 64,
    TL_LISTED_ACTIONS = 50,
};

// All that is named here must outlive the console.
typedef struct tl_console_options {
    tl_world *world;
    tl_server *server;
    tl_keeper *keeper; // or NULL
    tl_reception *reception;
    const tl_embassy *embassy;
    size_t remembered_ticks; // until the dashboard looks
    const tl_schedule *schedule;
    tl_mailbox *outbox; // for the caller to post
    tl_log *log;

    tl_status (*reload)(void *context, tl_error *error); // or NULL
    void *context;
} tl_console_options;

// One that is done, and whose answer waits for the disk.
typedef struct tl_waiting_action {
    tl_line_id line;
    uint64_t tick;     // after which it was done
    uint64_t position; // in the journal; zero until the next tick has ended
    bool saves;        // so it waits for a snapshot too
    uint64_t missed;   // snapshots, before it
} tl_waiting_action;

typedef struct tl_listed_action {
    uint64_t tick;
    char words[512];
} tl_listed_action;

typedef struct tl_console {
    tl_console_options options;
    tl_profile profile;
    tl_jitter jitter;
    uint64_t watched_until; // on the clock; jitter is looked for only while someone asks
    double unsaved_seconds; // for the caller to keep up
    uint64_t reloads[2];    // that failed, and that succeeded

    tl_line_id tapper; // who waits for a frame, or zero
    uint64_t tapped_until;

    tl_waiting_action waiting[TL_MAX_WAITING_ACTIONS];
    size_t waiting_count;
    TL_ARRAY(tl_listed_action) actions; // a ring
    uint64_t action_count;

    char *report; // TL_MAX_REPORT bytes, from the first time that one is asked for
} tl_console;

// It observes the world until it is destroyed.
tl_console *tl_console_create(const tl_console_options *options, tl_error *error);
void tl_console_destroy(tl_console *console);

// Takes an order at the operator's door, or for metrics.
void tl_console_obey(tl_console *console, const tl_order *order);

// Call after each tick's output, with its position in the journal if there is one.
void tl_console_end_tick(tl_console *console, uint64_t position);

// Reloads the rules, and counts how that went.
tl_status tl_console_reload(tl_console *console, tl_error *error);
void tl_console_count_reload(tl_console *console, tl_status outcome); // of one from elsewhere

// ---- Between its files

// A report writes its answer, unless it fails. The stream is checked afterwards.
typedef tl_status tl_report(tl_console *console, const tl_order *order, FILE *out, tl_error *error);
tl_report tl_report_state;
tl_report tl_report_players;
tl_report tl_report_bandwidth;
tl_report tl_report_map;
tl_report tl_report_subject;
tl_report tl_report_metrics;

// An action sees to its own answer, unless it fails.
typedef tl_status tl_action(tl_console *console, const tl_order *order, tl_error *error);
tl_action tl_action_kick;
tl_action tl_action_reload;
tl_action tl_action_save;
void tl_actions_end_tick(tl_console *console, uint64_t position);

#endif
