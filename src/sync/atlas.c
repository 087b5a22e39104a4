#include "sync/atlas.h"

#include "base/error.h"
#include "base/sort.h"
#include "sync/server.h"
#include "world/tiles.h"

// A client keeps edits as they came, so it is sent the whole grid again when they have taken this
// many bytes, or as many as that does.
enum {
    LEAST_ROOM = 64 * 1024
};

void tl_atlas_free(tl_server *server) {
    tl_atlas *atlas = &server->atlas;
    for (size_t plane = 0; plane < atlas->count; plane++) {
        tl_writer_free(&atlas->items[plane].whole);
        tl_writer_free(&atlas->items[plane].edits);
    }
    tl_free(server->allocator, atlas->items);
    *atlas = (tl_atlas){0};
}

static tl_writer *begin(const tl_server *server, tl_writer *message, bool whole) {
    message->allocator = server->allocator;
    tl_writer_clear(message);
    tl_write_count(message, TL_SAY_TILES);
    tl_write_flag(message, whole);
    return message;
}

static size_t drop_repeats(uint64_t *changes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || changes[kept - 1] != changes[i]) {
            changes[kept++] = changes[i];
        }
    }
    return kept;
}

// A plane that has no chart has had no viewer who holds its grid.
static void revise(tl_server *server, tl_plane plane, const uint64_t *changes, size_t count) {
    if (plane >= server->atlas.count) {
        return;
    }
    tl_chart *chart = &server->atlas.items[plane];
    chart->changed = server->world->tick;
    tl_writer_clear(&chart->whole);
    tl_writer_clear(&chart->edits);
    if ((uint32_t)changes[count - 1] != TL_WHOLE_GRID) {
        tl_tiles_write_edits(begin(server, &chart->edits, false),
                             tl_tiles_grid_of(server->world, plane), changes, count);
    }
}

static void take_changes(tl_server *server) {
    tl_tiling *tiling = server->world->tiling;
    if (tiling == NULL || tiling->changes.count == 0) {
        return;
    }
    uint64_t *changes = tiling->changes.items;
    tl_sort(changes, tiling->changes.count, sizeof *changes, tl_compare_keys);
    size_t count = drop_repeats(changes, tiling->changes.count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && changes[end] >> 32 == changes[first] >> 32) {
            end++;
        }
        revise(server, (tl_plane)(changes[first] >> 32), changes + first, end - first);
    }
}

static bool has_grid(const tl_world *world, bool has_eye, tl_spot eye) {
    return has_eye && tl_tiles_grid_of(world, eye.plane) != NULL;
}

static bool needs_whole(const tl_server *server, const tl_viewer *viewer, tl_plane plane) {
    if (viewer->charted.plane != plane + 1) {
        return true;
    }
    const tl_chart *chart = &server->atlas.items[plane];
    size_t size = tl_writer_bytes(&chart->edits).size;
    return chart->changed == server->world->tick && (size == 0 || size > viewer->charted.room);
}

// If memory runs out, those who need the chart find that it is missing or has failed.
static void write_whole(tl_server *server, tl_plane plane) {
    if (!TL_EXTEND(server->allocator, &server->atlas, (size_t)plane + 1)) {
        return;
    }
    tl_writer *whole = &server->atlas.items[plane].whole;
    if (whole->bits == 0 || whole->failed) {
        tl_write_text(begin(server, whole, true), tl_world_plane_name(server->world, plane));
        tl_tiles_write_grid(whole, tl_tiles_grid_of(server->world, plane));
    }
}

void tl_atlas_update(tl_server *server) {
    const tl_world *world = server->world;
    take_changes(server);
    for (size_t i = 0; world->schema->settings.shared_tiles && i < server->viewers.count; i++) {
        const tl_viewer *viewer = server->viewers.items[i];
        const tl_member *member = tl_world_member(world, viewer->player);
        tl_spot eye = {0};
        bool has_eye = member != NULL && tl_member_eye(world, member, &eye);
        if (has_grid(world, has_eye, eye) && needs_whole(server, viewer, eye.plane)) {
            write_whole(server, eye.plane);
        }
    }
}

static tl_status post_none(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    viewer->charted = (tl_charted){0};
    tl_write_text(begin(clerk->server, &clerk->message, true), "");
    return tl_post_written(clerk->server, viewer, &clerk->message, error);
}

tl_status tl_atlas_post(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    const tl_server *server = clerk->server;
    const tl_world *world = server->world;
    if (!world->schema->settings.shared_tiles) {
        return TL_OK;
    }
    tl_plane plane = viewer->eye.plane;
    if (!has_grid(world, viewer->has_eye, viewer->eye)) {
        return viewer->charted.plane != 0 ? post_none(clerk, viewer, error) : TL_OK;
    }
    if (plane >= server->atlas.count) {
        return TL_OUT_OF_MEMORY(error);
    }
    const tl_chart *chart = &server->atlas.items[plane];
    if (needs_whole(server, viewer, plane)) {
        viewer->charted =
            (tl_charted){plane + 1, TL_MAX(chart->whole.bits / 8, (size_t)LEAST_ROOM)};
        return chart->whole.bits > 0 ? tl_post_written(server, viewer, &chart->whole, error)
                                     : TL_OUT_OF_MEMORY(error);
    }
    if (chart->changed != world->tick) {
        return TL_OK;
    }
    viewer->charted.room -= tl_writer_bytes(&chart->edits).size;
    return tl_post_written(server, viewer, &chart->edits, error);
}
