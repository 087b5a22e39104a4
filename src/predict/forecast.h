// Prediction from the inside.
//
//   forecast.c   its life, and when the commands that are on their way are run again
//   shadow.c     the world in which they run: the replica, as of the last frame that was whole
//   guesses.c    running them, noting what they changed, and undoing it
//   telling.c    what the game hears: how one set of guesses differs from the last
//   matching.c   the server's spawns and events that had been guessed
//   presence.c   drawing what is predicted in the present, and gliding when it was wrong
#ifndef TL_PREDICT_FORECAST_H
#define TL_PREDICT_FORECAST_H

#include "client/client.h"
#include "world/world.h"

#include <tellus/predict.h>

enum {
    TL_MAX_PREDICTED = 128,                       // commands at once; more are only sent
    TL_GUESS_SLOT = TL_MAX_PAGES * TL_PAGE_SLOTS, // the first that a spawn's id may have
    TL_MAX_GUESSED_SPAWNS = TL_GUESS_SLOT - 1,    // of one command
};

// A command whose effects are not yet in the shadow.
typedef struct tl_pending {
    uint32_t sequence;
    int command;
    tl_cell *row;
    uint64_t tick;
    bool has_run;
    bool has_emitted;
    tl_entity last_spawn; // in the shadow, by the end of its latest run
} tl_pending;

// The shadow's entity for a slot of the replica.
typedef struct tl_twin {
    tl_entity id;   // in the replica, or zero
    tl_entity twin; // in the shadow
    bool dirty;
} tl_twin;

typedef struct tl_shadow {
    tl_world *world; // or NULL
    tl_player player;
    tl_plane plane;
    TL_ARRAY(tl_twin) twins; // by slot
    tl_table slot_of;        // by the shadow's id
    tl_indices dirty;        // slots
    bool all_dirty;
    uint64_t tiles_version;
    tl_entity last_twin; // any later entity is a guess
} tl_shadow;

typedef struct tl_guesses {
    TL_ARRAY(tl_guess) list;
    tl_table index; // by id
    uint64_t tick;  // of the last command
} tl_guesses;

// An event that was told ahead of the server's word.
typedef struct tl_echo {
    uint32_t sequence;
    int event;
    tl_cell *row;
    bool told;
} tl_echo;

typedef struct tl_pairing {
    tl_entity guess;
    tl_entity entity;
} tl_pairing;

// An entity that is drawn in the present, or is gliding back from it.
typedef struct tl_presence {
    tl_entity id;
    bool ahead;
    double until;  // the moment drawn at which the delayed replica has caught up with it
    double lag;    // ticks by which its steps trail the present
    tl_act *act;   // as last shown
    tl_pose was;   // before the change that is in hand
    tl_pose error; // from where it should be drawn to where it is
    double error_tick;
} tl_presence;

typedef struct tl_forecast {
    tl_overlay overlay; // first
    tl_client *client;
    tl_predictor predictor;
    tl_shadow shadow;
    tl_blob *shared;  // with which the predictor last began
    bool has_begun;   // or tried to, with this schema
    tl_error failure; // of that

    TL_ARRAY(tl_pending) pending;
    double rebased_at;
    double guessed_at; // when a packet last found any pending
    bool busy;     // with a packet or with callbacks, so a command that is sent must wait to be run
    double offset; // of the heard clock, before this packet
    bool has_matched, was_wrong; // in this packet

    tl_guesses guesses;
    tl_guesses former; // while the game is told how they differ
    TL_ARRAY(tl_echo) echoes;
    TL_ARRAY(tl_pairing) pairings;
    tl_table pairing_of; // by guess
    TL_ARRAY(tl_presence) presences;
    tl_table presence_of;
} tl_forecast;

static inline tl_pool *tl_forecast_pool(const tl_forecast *self) {
    return &self->client->replica.pool;
}

static inline const tl_allocator *tl_forecast_allocator(const tl_forecast *self) {
    return &self->client->options.allocator;
}

static inline const tl_part *tl_message_part(const tl_forecast *self, tl_category category,
                                             int number) {
    return &tl_schema_plan(self->client->schema, category, number)->parts[TL_PART_MESSAGE];
}

// A spawn's id is its command's sequence and its place among that one's, so every run gives the
// same.
static inline tl_entity tl_guess_id(uint32_t sequence, uint32_t ordinal) {
    return (tl_entity)sequence << TL_SLOT_BITS | (TL_GUESS_SLOT + 1 + ordinal);
}

static inline uint32_t tl_guess_sequence(tl_entity id) {
    return (uint32_t)(id >> TL_SLOT_BITS);
}

// ---- shadow.c. Whatever here returns a bool gives false when memory runs out.

tl_status tl_shadow_create(tl_forecast *self, tl_error *error);
void tl_shadow_destroy(tl_forecast *self);
void tl_shadow_touch(tl_forecast *self, uint32_t slot);
bool tl_shadow_update(tl_forecast *self);

// Each gives zero if there is none.
tl_entity tl_shadow_twin(const tl_forecast *self, tl_entity id);
tl_entity tl_shadow_original(const tl_forecast *self, tl_entity twin);

// Makes a cell like another, but with other ids for its entities.
typedef tl_entity tl_renaming(const tl_forecast *self, tl_entity entity);
bool tl_cell_rename(const tl_forecast *self, const tl_format *format, tl_cell cell,
                    tl_renaming *rename, tl_cell *renamed);

// ---- guesses.c

// Fills in `guesses`, which must be empty, from the first `count` pending commands.
bool tl_guesses_make(tl_forecast *self, size_t count);
void tl_guesses_clear(const tl_forecast *self, tl_guesses *guesses);
tl_guess *tl_guesses_find(const tl_guesses *guesses, tl_entity entity); // or NULL

// An entity with a guess, which may be NULL, laid over its copy, which may be too.
const tl_act *tl_guess_act(const tl_guess *guess, const tl_copy *copy);
const int32_t *tl_guess_end(const tl_guess *guess, const tl_copy *copy); // as tl_copy_end
tl_pose tl_guess_start(const tl_schema *schema, const tl_guess *guess, const tl_copy *copy);

// ---- telling.c

// How the second view of an entity differs from the first, which has the same copy or none.
tl_change tl_guess_compare(const tl_guess *was, const tl_copy *old_copy, const tl_guess *is,
                           const tl_copy *copy);

// Whether that change shows `was` to have been wrong about what it had a say in.
bool tl_guess_is_refuted(const tl_forecast *self, const tl_guess *was, const tl_guess *is,
                         const tl_copy *copy, tl_change change);

// Tells how `guesses` differ from `former`. Returns whether any of those was wrong.
bool tl_forecast_tell(tl_forecast *self);

// ---- matching.c

void tl_forecast_edit_news(tl_forecast *self, size_t first);
bool tl_forecast_has_foretold(tl_forecast *self, int event, const tl_cell *row);
tl_entity tl_forecast_matched(const tl_forecast *self, tl_entity entity); // or the same
bool tl_forecast_agrees(const tl_forecast *self, const tl_format *format, tl_cell guessed,
                        tl_cell truth);
void tl_forecast_expire(tl_forecast *self, uint32_t sequence); // echoes and pairings, up to it

// ---- presence.c

// These go round whatever may change where something is drawn. Unless it `glides`, any jump stands.
void tl_presences_note(tl_forecast *self);
void tl_presences_follow(tl_forecast *self, bool glides);

void tl_presences_shift(tl_forecast *self, double ticks); // as the moment drawn has just been
void tl_presences_rename(tl_forecast *self, const tl_guess *guess, tl_entity entity);
void tl_presences_clear(tl_forecast *self);
bool tl_forecast_look(const tl_forecast *self, tl_entity entity, double tick, tl_sight *sight);

#endif
