#include "predict/tiles.h"

#include "client/client.h"
#include "world/tiles.h"

// A version is the log's edition in its high half, and in its low half the bytes that were applied.

// The world has at most one grid. Gives TL_ABSENT if it has none.
static tl_plane plane_with_grid(const tl_world *world) {
    for (tl_plane plane = 0; world->tiling != NULL && plane < world->tiling->grids.count; plane++) {
        if (tl_tiles_grid_of(world, plane) != NULL) {
            return plane;
        }
    }
    return TL_ABSENT;
}

static tl_status remove_grids(tl_world *world, tl_error *error) {
    for (tl_plane plane; (plane = plane_with_grid(world)) != TL_ABSENT;) {
        TL_TRY(tl_tiles_remove(world, plane, error));
    }
    return TL_OK;
}

static tl_status read_whole(tl_reader *reader, tl_world *world, tl_error *error) {
    char name[TL_MAX_NAME + 1];
    tl_read_text(reader, name, TL_MAX_NAME);
    if (reader->failed || name[0] == '\0') {
        return TL_OK;
    }
    tl_plane plane = 0;
    TL_TRY(tl_world_plane(world, name, &plane, error));
    return tl_tiles_read_grid(reader, world, plane, error);
}

static tl_status apply(tl_world *world, tl_bytes message, tl_error *error) {
    tl_reader reader = {.bytes = message};
    tl_error cause;
    (void)tl_read_count(&reader, TL_SAY_TILES);
    tl_status status = tl_read_flag(&reader)
                           ? read_whole(&reader, world, &cause)
                           : tl_tiles_read_edits(&reader, world, plane_with_grid(world), &cause);
    if (status == TL_NO_MEMORY) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (status != TL_OK || !tl_expect_end(&reader)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed tiles: %s",
                       status != TL_OK ? cause.message : "they are cut short or damaged");
    }
    return TL_OK;
}

static tl_status apply_from(const tl_tile_log *log, size_t start, tl_world *world,
                            tl_error *error) {
    if (start == 0) {
        TL_TRY(remove_grids(world, error));
    }
    tl_reader reader = {.bytes = tl_writer_bytes(&log->messages), .bits = 8 * start};
    while (tl_reader_left(&reader) > 0) {
        TL_TRY(apply(world, tl_read_aligned(&reader), error));
    }
    return TL_OK;
}

tl_status tl_client_copy_tiles(const tl_client *client, tl_world *world, uint64_t *version,
                               tl_error *error) {
    const tl_tile_log *log = &client->tiles;
    uint64_t newest = (uint64_t)log->edition << 32 | tl_writer_bytes(&log->messages).size;
    if (*version == newest || !world->schema->settings.shared_tiles) {
        return TL_OK;
    }
    tl_status status =
        apply_from(log, *version >> 32 == log->edition ? (uint32_t)*version : 0, world, error);
    if (status != TL_OK) {
        (void)remove_grids(world, NULL);
    }
    *version = status == TL_NO_MEMORY ? 0 : newest; // what is malformed is not read again
    return status;
}
