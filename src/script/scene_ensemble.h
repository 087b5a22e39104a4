// All the scenes of a game in lockstep and in memory, for tools that need no host. No parcel is
// lost, and each takes one tick.
#ifndef TL_SCRIPT_SCENE_ENSEMBLE_H
#define TL_SCRIPT_SCENE_ENSEMBLE_H

#include "script/game.h"
#include "world/scene.h"

enum {
    TL_MAX_ENSEMBLE = 1024 // scenes at once
};

typedef struct tl_ensemble tl_ensemble;

// The main game must outlive it, and the others get its scripts, limits and log.
tl_ensemble *tl_ensemble_create(tl_game *main_game, tl_error *error);
void tl_ensemble_destroy(tl_ensemble *ensemble);

// Runs a tick of each scene, and leaves its changes for the caller to read and clear. First the
// scenes that had closed go, and those that parcels ask for are made.
tl_status tl_ensemble_step(tl_ensemble *ensemble, tl_error *error);
void tl_ensemble_clear_changes(tl_ensemble *ensemble);

// Steps through the games, main first; `*cursor` starts at 0. NULL at the end.
tl_game *tl_ensemble_next(const tl_ensemble *ensemble, size_t *cursor);
tl_game *tl_ensemble_find(const tl_ensemble *ensemble, const char *scene); // or NULL

// Where an account lives, or NULL while it is on its way.
tl_game *tl_ensemble_locate(const tl_ensemble *ensemble, uint64_t account);

// Of the scenes other than main, open or not. A start handler that fails counts too.
typedef struct tl_ensemble_faults {
    uint64_t failures;
    const char *first_failure;
    uint32_t unsaved; // only of those that have closed
} tl_ensemble_faults;

tl_ensemble_faults tl_ensemble_get_faults(const tl_ensemble *ensemble);

#endif
