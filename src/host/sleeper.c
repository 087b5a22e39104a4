#include "host/sleeper.h"

#include "script/bundle.h"
#include "store/snapshot.h"
#include "world/world.h"

tl_status tl_sleeper_write(tl_writer *sleeper, tl_game *game, tl_error *error) {
    tl_writer snapshot = {.allocator = sleeper->allocator};
    tl_status status = tl_snapshot_write(tl_game_world(game), &snapshot, error);
    tl_write_aligned(sleeper, tl_game_bundle(game));
    tl_write_aligned(sleeper, tl_writer_bytes(&snapshot));
    tl_writer_free(&snapshot);
    return status == TL_OK && sleeper->failed ? TL_OUT_OF_MEMORY(error) : status;
}

tl_game *tl_sleeper_wake(tl_bytes sleeper, const tl_game_options *scripts, tl_error *error) {
    tl_reader reader = {.bytes = sleeper};
    tl_bytes bundle = tl_read_aligned(&reader);
    tl_bytes snapshot = tl_read_aligned(&reader);
    tl_game_options own = tl_bundle_in_place_of(&bundle, scripts);
    tl_game *game = tl_game_create_blank(&own, error);
    if (game == NULL || tl_snapshot_read(tl_game_world(game), snapshot, error) != TL_OK) {
        tl_game_destroy(game);
        return NULL;
    }
    tl_world *world = tl_game_world(game);
    tl_requests_abandon(world, world->outside.last, TL_FATE_RESTARTED);
    return game;
}
