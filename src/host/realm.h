// The realm: all the scenes that one server runs. It loads each when it is wanted, unloads it when
// it has been at rest, and directs to it whatever is bound there. All of it is for the thread that
// runs the host, which no scene can hold up.
//
//   realm.c           scenes coming and going
//   realm_routes.c    connections, orders and parcels
//   realm_reports.c   lists and metrics of scenes and servers
#ifndef TL_HOST_REALM_H
#define TL_HOST_REALM_H

#include "host/standstill.h"
#include "host/venue.h"

enum {
    TL_STALL_SECONDS = 4, // without word from a venue, after which it counts as stuck
    TL_MAX_COUNTED_TYPES = 256,
};

// A scene that is loaded here, or of which something must be remembered.
typedef struct tl_place {
    uint64_t key;
    tl_scene_card card;
    tl_venue *venue; // or NULL
    bool leaving;    // the venue has been dismissed
    bool forgetting; // and the porter told that it has stopped

    tl_venue_status status;
    double tick_time;  // the mean of late, in nanoseconds
    uint64_t heard_at; // from the venue
    uint64_t busy_at;  // when it was last wanted, or not at rest
    uint64_t open_at;  // when it was last heard from before it said that it has closed

    bool owed;         // it is to be loaded again
    uint32_t failures; // on end
    uint64_t retry_at;
    tl_writer sleeper;
} tl_place;

typedef struct tl_type_work {
    char type[TL_MAX_NAME + 1];
    tl_scene_work work; // of all such scenes that have run here
    uint64_t loads, failures;
} tl_type_work;

typedef struct tl_realm {
    tl_commons *commons;
    tl_registry *registry; // or NULL
    tl_mail mail;
    tl_log log;
    char game[TL_MAX_NAME + 1];
    double start_time; // since 1970

    tl_writer rules; // the newest bundle
    bool has_scenes; // so that each connection must say where it is bound

    TL_ARRAY(tl_place *) places;
    tl_table place_of; // by key
    uint64_t key_seed;
    uint32_t loaded, most_loaded;
    TL_ARRAY(tl_place *) leaving; // there is room for all
    TL_ARRAY(tl_type_work) types;

    tl_standstill standstill;
    uint64_t held_since; // when it began to find one, or when it last said so; or zero

    bool stopping;
    tl_error failure; // that ends the run, if its status is not TL_OK
    tl_error unready; // as the porter was last told
} tl_realm;

// The caller zeroes it, starts its mail, and keeps it in place. tl_realm_free is owed in any case.
tl_status tl_realm_prepare(tl_realm *realm, tl_commons *commons, tl_error *error);
void tl_realm_free(tl_realm *realm);

// Sets the scenes going. It must then be stopped, and attended until none is loaded.
void tl_realm_start(tl_realm *realm);
void tl_realm_stop(tl_realm *realm);

// Call whenever it is rung, and the second once a second.
void tl_realm_attend(tl_realm *realm);
void tl_realm_end_second(tl_realm *realm);

void tl_realm_reload(tl_realm *realm);

// ---- Between its files

tl_place *tl_realm_find(const tl_realm *realm, const char *name);

static inline bool tl_place_is_open(const tl_place *place) {
    return place != NULL && place->venue != NULL && !place->leaving;
}

// Finds a scene here, or loads it. It fails as a registry's claim does, with the card. `founding`
// is the parcel that may make it, or nothing.
tl_status tl_realm_reach(tl_realm *realm, tl_scene_claim claim, tl_bytes founding, tl_place **place,
                         tl_scene_card *card, tl_error *error);

void tl_place_tell(tl_place *place, tl_note note);

void tl_realm_route_greeting(tl_realm *realm, const tl_note *note);
void tl_realm_route_order(tl_realm *realm, const tl_note *note);
void tl_realm_route_parcel(tl_realm *realm, tl_bytes parcel, bool was_forwarded);

void tl_realm_write_public_scenes(tl_realm *realm, const tl_order *order, FILE *out);
void tl_realm_write_scenes(tl_realm *realm, const tl_order *order, FILE *out);
void tl_realm_write_metrics(tl_realm *realm, const tl_order *order, FILE *out);

#endif
