#include "sync/scenery.h"

#include "base/error.h"
#include "sync/server.h"

enum {
    PIECE = 2048,    // bytes
    TICKS_AHEAD = 2, // of the budget, that may wait to be sent
};

static uint32_t find_backdrop(const tl_world *world, tl_plane plane) {
    const char *name = tl_world_plane_name(world, plane);
    for (uint32_t i = 0; i < world->scenery.backdrops.count; i++) {
        if (strcmp(world->scenery.backdrops.items[i].plane, name) == 0) {
            return i + 1;
        }
    }
    return 0;
}

static tl_status post_piece(tl_clerk *clerk, tl_viewer *viewer, tl_bytes whole, tl_error *error) {
    uint32_t offset = viewer->delivery.posted;
    tl_bytes piece = {whole.data + offset, TL_MIN(whole.size - offset, (size_t)PIECE)};
    viewer->delivery.posted += (uint32_t)piece.size;
    tl_writer *message = &clerk->message;
    tl_writer_clear(message);
    tl_write_count(message, TL_SAY_SCENERY);
    tl_write_count(message, whole.size);
    tl_write_count(message, offset);
    tl_write_aligned(message, piece);
    return tl_post_written(clerk->server, viewer, message, error);
}

tl_status tl_post_scenery(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    const tl_world *world = clerk->server->world;
    tl_delivery *delivery = &viewer->delivery;
    if (world->scenery.edition == 0 || !viewer->has_eye) {
        return TL_OK;
    }
    if (delivery->edition != world->scenery.edition || delivery->plane != viewer->eye.plane) {
        delivery->edition = world->scenery.edition;
        delivery->plane = viewer->eye.plane;
        delivery->backdrop = find_backdrop(world, viewer->eye.plane);
    }
    tl_backdrop none = {0};
    const tl_backdrop *backdrop =
        delivery->backdrop > 0 ? &world->scenery.backdrops.items[delivery->backdrop - 1] : &none;
    tl_bytes whole = tl_blob_bytes(backdrop->bytes);
    const tl_channel *channel = &viewer->channel;
    while ((delivery->hash != backdrop->hash || delivery->posted < whole.size) &&
           (double)(channel->posted - channel->sent) <
               TICKS_AHEAD * viewer->budget.rate / tl_server_tick_rate(clerk->server)) {
        delivery->posted = delivery->hash == backdrop->hash ? delivery->posted : 0;
        delivery->hash = backdrop->hash;
        TL_TRY(post_piece(clerk, viewer, whole, error));
    }
    return TL_OK;
}
