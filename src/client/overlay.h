// What a predictor lays over a client's replica. The client calls it only through these, so one
// that predicts nothing links none of src/predict, nor a world.
#ifndef TL_CLIENT_OVERLAY_H
#define TL_CLIENT_OVERLAY_H

#include "client/replica.h"

enum {
    TL_TRAIL = 3 // ticks
};

// How an entity differs from the replica's, once the commands that are on their way have run.
typedef struct tl_guess {
    tl_entity id;
    const tl_plan *plan;
    int kind;
    bool spawned; // so the replica has none
    bool owned;   // if so
    bool removed;
    bool gone; // and the game has been told

    uint64_t fields; // that have a cell here
    tl_cell *cells;  // by field
    bool moved;
    int32_t trail[TL_TRAIL][TL_AXES]; // where it is after the last command's tick, and those before
    tl_act *act;                      // or NULL, if its steps are the replica's
} tl_guess;

// A field as the game sees it, or NULL. Either of the two may be NULL.
static inline const tl_cell *tl_guess_cell(const tl_guess *guess, const tl_copy *copy, int field) {
    if (guess != NULL && (guess->fields & TL_BIT(field)) != 0) {
        return &guess->cells[field];
    }
    const tl_cell *row = copy != NULL ? tl_copy_row(copy, copy->plan->columns[field].part) : NULL;
    return row != NULL ? &row[copy->plan->columns[field].place] : NULL;
}

// An entity as it is drawn.
typedef struct tl_sight {
    tl_pose pose;
    const tl_act *act; // or NULL
    double tick;       // that its steps have reached
} tl_sight;

// A command as it is sent.
typedef struct tl_order {
    uint32_t sequence;
    int command;
    const tl_cell *row;
    uint64_t tick;
    bool repeats; // it is a held input that time has brought round, and so nothing sudden
} tl_order;

typedef struct tl_overlay {
    const struct tl_overlay_calls *calls;
} tl_overlay;

typedef struct tl_overlay_calls {
    void (*destroy)(tl_overlay *self);
    void (*forget)(tl_overlay *self); // the schema is about to go
    bool (*is_ready)(const tl_overlay *self);
    void (*predict)(tl_overlay *self, const tl_order *order);

    // Around each packet; and within it, for the tidings from `first` on before they are told, for
    // a slot that is about to be emptied, and for an event, which is not told if this is true.
    void (*begin_packet)(tl_overlay *self);
    void (*end_packet)(tl_overlay *self);
    void (*edit_news)(tl_overlay *self, size_t first);
    void (*touch)(tl_overlay *self, uint32_t slot);
    bool (*has_foretold)(tl_overlay *self, int event, const tl_cell *row);

    // Reading. The first gives NULL, and the last false, where the replica has the whole truth.
    const tl_guess *(*find)(const tl_overlay *self, tl_entity entity);
    tl_entity (*next)(const tl_overlay *self, tl_entity previous); // of those that were spawned
    bool (*look)(const tl_overlay *self, tl_entity entity, double tick, tl_sight *sight);
} tl_overlay_calls;

#endif
