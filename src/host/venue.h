// A venue: one scene while it is loaded, with its server, its keeper and its clock. It lives in
// turns on the rota, and shares nothing with other threads but its mail and what is named here.
//
//   venue.c        its turns: mail, ticks, and output that waits for the disk
//   venue_life.c   loading and stopping
//   venue_rules.c  new scripts
#ifndef TL_HOST_VENUE_H
#define TL_HOST_VENUE_H

#include "host/console.h"
#include "host/embargo.h"
#include "host/embassy.h"
#include "host/porter.h"
#include "host/rota.h"

// What all of a host's venues share.
typedef struct tl_commons {
    tl_host_options options;
    tl_porter *porter;
    tl_rota *rota;
    tl_workers workers; // for main
    bool one_core;
    atomic_bool stopping; // so that no scene ticks again

    // Word to the realm.
    uv_mutex_t lock; // for writing
    tl_mailbox word;
    void (*ring)(void *context);
    void *context;
} tl_commons;

// What a scene has done. Times are in nanoseconds.
typedef struct tl_scene_work {
    uint64_t ticks, time, skipped;
    uint64_t failures; // of handlers
    uint64_t bytes_sent;
} tl_scene_work;

// Sent each second, and at once when it matters.
typedef struct tl_venue_status {
    tl_scene_info scene;
    uint64_t tick;
    uint32_t entities;
    uint32_t connections;
    tl_scene_work work; // since it was loaded
    bool late;          // its disk
    bool failed;        // so that it can only be stopped
} tl_venue_status;

// It is copied.
typedef struct tl_venue_order {
    uint64_t key; // the realm's name for it
    tl_scene_card card;
    bool handed_in;    // it is the world of the host's options; and else
    tl_bytes rules;    // a bundle
    tl_bytes founding; // the parcel that may make it, if it has never been
    tl_bytes sleeper;  // as it was left, where nothing is kept on disk
} tl_venue_order;

typedef enum tl_venue_state {
    TL_VENUE_LOADING,
    TL_VENUE_RUNNING,
    TL_VENUE_FAILED,
    TL_VENUE_STOPPED,
} tl_venue_state;

typedef struct tl_venue {
    // For the realm, at any time.
    tl_mail mail;
    tl_mailbox word; // from the realm
    tl_job job;
    atomic_bool dismissed; // it should stop
    atomic_bool stopped;

    // For the realm, once it has stopped.
    tl_scene_card card;
    tl_lodging lodging;
    tl_parting parting;
    tl_error failure; // if its status is not TL_OK
    tl_writer sleeper;

    // Its own.
    tl_commons *commons;
    uint64_t key;
    bool handed_in;
    tl_venue_state state;
    tl_writer rules, founding; // until it is loaded
    tl_log own_logs[2];
    tl_log *log, *script_log;
    tl_log outside_log;
    tl_game *own_game;
    tl_game **game; // where that is; or NULL for a world without one
    tl_world *world;
    tl_keeper *keeper; // or NULL
    tl_server *server;
    tl_reception reception;
    tl_console *console;
    tl_embassy embassy;
    char located[TL_MAX_SERVER_URL + 1];
    char fallbacks[TL_MAX_FALLBACKS * (TL_MAX_SERVER_URL + 1)];

    tl_schedule schedule;
    uint64_t sending_time; // that the porter took over the last tick that it sent
    uint64_t unsent_since; // when the porter was given the last tick, until it has sent it; or zero
    uint64_t next_second;
    uint64_t seconds;
    uint64_t skips_logged;
    tl_scene_info told; // to the realm

    tl_embargo embargo;
    TL_ARRAY(struct tl_held_parcel) parcels;
    uint64_t position; // in the journal, of the last tick
    uint64_t kept;
    uint64_t awaited, awaited_since; // some position that was not kept when it was last looked at
} tl_venue;

// It is loaded in its first turn, unless its world is handed in. Its mail may be written at once.
tl_venue *tl_venue_open(tl_commons *commons, const tl_venue_order *order, tl_error *error);

// For one that has stopped and been forgotten by the porter, or that has yet to be added to the
// rota.
void tl_venue_destroy(tl_venue *venue);

// From any thread.
void tl_venue_ring(void *venue);

// ---- Between its files

uint64_t tl_venue_turn(void *venue);
void tl_venue_fail(tl_venue *venue, const tl_error *cause);
void tl_venue_tell_realm(tl_venue *venue, tl_note note);
void tl_venue_send_what_is_kept(tl_venue *venue);

tl_status tl_venue_load(tl_venue *venue, tl_error *error);
tl_status tl_venue_reload(void *venue, tl_error *error); // and has every other scene follow
void tl_venue_follow_rules(tl_venue *venue, tl_bytes bundle);
tl_status tl_venue_catch_up(tl_venue *venue, tl_bytes bundle, tl_error *error); // once loaded
void tl_venue_stop(tl_venue *venue);

#endif
