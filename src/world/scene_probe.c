// Taking back an account whose scene has been lost, as when its folder is deleted by hand.
//
// Main sends a PROBE to the address that it has, with that address's count of moves. It bounces if
// there is no such scene, and a new scene of the same name answers DISOWN.
//
// Neither can mislead main about a scene that closed in good order. That scene told main of each
// account that left it, and had main's receipts, before it could close. So the newer address is
// ahead of the answer in main's inbox, and the count no longer matches.
#include "world/scene_parts.h"

// In seconds from when a client is first held, or for the last from when it came back.
enum {
    PROBE_SECONDS = 2,   // time for a notice from wherever a lost scene last sent the account
    RELEASE_SECONDS = 3, // sooner than a client gives up on a server
    FORGET_SECONDS = 10,
};

// Main's address for an account that has landed elsewhere, or NULL.
static tl_address *settled_address(const tl_scene *scene, uint64_t account) {
    if (scene == NULL || !tl_scene_is_main(scene) || tl_address_is_here(scene, account) ||
        tl_move_find(scene, account) != NULL) {
        return NULL;
    }
    return &scene->addresses.items[tl_table_get(&scene->address_of, account)];
}

tl_status tl_scene_probe(tl_world *world, uint64_t account, tl_error *error) {
    const tl_address *address = settled_address(world->scene, account);
    if (address == NULL) {
        return TL_FAIL(error, TL_REFUSED, "the account has no address to probe");
    }
    TL_TRY(tl_scene_check_backlog(world->scene, error));
    tl_missive probe = {TL_MISSIVE_PROBE, account, .count = address->moves};
    TL_TRY(tl_scene_post(world, address->scene.text, &probe, error));
    tl_world_enter(world, (tl_journal_entry){TL_ENTRY_PROBE, .word = account});
    return TL_OK;
}

bool tl_scene_detain(tl_world *world, uint64_t account) {
    tl_address *address = settled_address(world->scene, account);
    if (address == NULL) {
        return false;
    }
    uint64_t waited = world->tick - address->doubted_at;
    if (address->doubt == TL_DOUBT_NONE || waited > tl_scene_ticks(world, FORGET_SECONDS)) {
        address->doubt = TL_DOUBT_CAME_BACK;
        address->doubted_at = world->tick;
        return false;
    }
    if (address->doubt == TL_DOUBT_CAME_BACK) {
        address->doubt = TL_DOUBT_HELD;
        address->doubted_at = world->tick;
    } else if (address->doubt == TL_DOUBT_HELD && waited >= tl_scene_ticks(world, PROBE_SECONDS)) {
        address->doubt = TL_DOUBT_PROBED;
        (void)tl_scene_probe(world, account, NULL); // if it fails, the client will be back
    } else if (waited >= tl_scene_ticks(world, RELEASE_SECONDS)) {
        address->doubt = TL_DOUBT_NONE;
    }
    return address->doubt != TL_DOUBT_NONE;
}

static void reclaim(tl_world *world, const char *lost, const tl_missive *letter) {
    const tl_scene *scene = world->scene;
    const tl_address *address = settled_address(scene, letter->account);
    if (address == NULL || address->moves != letter->count ||
        strcmp(address->scene.text, lost) != 0) {
        return;
    }
    tl_address_set(world, (tl_address){letter->account, letter->count, .scene = scene->name});
    if (scene->rules.reclaim != NULL) {
        scene->rules.reclaim(scene->rules.context, letter->account, lost);
    }
}

tl_status tl_probe_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                        tl_error *error) {
    bool is_probe = letter->type == TL_MISSIVE_PROBE;
    if (is_probe == incoming->bounced) {
        reclaim(world, incoming->scene.text, letter);
    } else if (is_probe && tl_address_find(world->scene, letter->account) == NULL) {
        tl_missive answer = {TL_MISSIVE_DISOWN, letter->account, .count = letter->count};
        return tl_scene_post(world, incoming->scene.text, &answer, error);
    }
    return TL_OK;
}
