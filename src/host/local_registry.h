// The registry of one machine. With a folder, it has the layout of docs/format.md:
//
//   scenes/registry.db    a card for each scene but main, which the registry leaves to the caller
//   scenes/NAME/          its world
//   closed/TIME-NAME/     the worlds of the last scenes to close, for replays
#ifndef TL_HOST_LOCAL_REGISTRY_H
#define TL_HOST_LOCAL_REGISTRY_H

#include "host/registry.h"

enum {
    TL_MAX_CLOSED_WORLDS = 1000
};

// The folder is one whose main world the caller has claimed, or NULL to keep nothing. It gains no
// file until there is a scene. Closed worlds are kept for so many seconds.
tl_registry *tl_local_registry_open(const char *folder, uint64_t keep_seconds, tl_error *error);

// For moving a world elsewhere and back. A new scene's serials start after the spent one.
uint64_t tl_local_registry_spent_serial(const tl_registry *registry);
tl_status tl_local_registry_spend(tl_registry *registry, uint64_t serial, tl_error *error);

// Enters a scene whose world the caller then puts in the folder that `fetch` names.
tl_status tl_local_registry_enter(tl_registry *registry, const tl_scene_card *card,
                                  tl_error *error);

#endif
