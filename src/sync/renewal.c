// The schema on its way to clients: in the welcome, and again when the world has migrated.
#include "sync/server.h"

#include "base/error.h"

enum {
    MAX_SCHEMA = TL_MAX_SERVER_MESSAGE - 256 // bytes, which leaves room for the rest of a welcome
};

tl_status tl_server_check_schema(const tl_schema *schema, tl_error *error) {
    tl_writer written = {.allocator = &(tl_allocator){0}};
    tl_schema_write(&written, schema);
    size_t size = tl_writer_bytes(&written).size;
    bool failed = written.failed;
    tl_writer_free(&written);
    if (failed) {
        return TL_OUT_OF_MEMORY(error);
    }
    return size <= MAX_SCHEMA
               ? TL_OK
               : TL_FAIL(error, TL_FULL, "the schema takes %zu bytes to send, and may take %d",
                         size, MAX_SCHEMA);
}

tl_status tl_server_write_welcome(const tl_server *server, tl_writer *welcome, tl_error *error) {
    TL_TRY(tl_server_check_schema(server->world->schema, error));
    tl_write_count(welcome, TL_SAY_WELCOME);
    tl_write_count(welcome, server->options.packets_per_second);
    tl_write_count(welcome, server->options.bytes_per_second);
    tl_write_count(welcome, server->options.max_command);
    tl_schema_write(welcome, server->world->schema);
    tl_scene_info scene = tl_scene_describe(server->world);
    tl_write_text(welcome, scene.name);
    tl_write_text(welcome, scene.type);
    return welcome->failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

// The client empties its replica when it takes the welcome, so the viewer starts from nothing too.
static tl_status renew_viewer(tl_server *server, tl_viewer *viewer, tl_error *error) {
    tl_knowledge_free(&viewer->knowledge);
    tl_gaze_free(&viewer->gaze, server->allocator);
    viewer->coast = (tl_coast){0};
    viewer->leavers.count = 0;
    viewer->urgencies.count = 0;
    viewer->freight.count = 0;
    viewer->shipped = 0;
    viewer->sharings = 0;
    viewer->avatar_slot = TL_NO_SLOT;
    viewer->charted = (tl_charted){0};
    viewer->delivery = (tl_delivery){0};
    TL_TRY(tl_post_welcome(server, viewer, error));
    viewer->renewing = true;
    viewer->welcomes_unconfirmed++;
    return TL_OK;
}

tl_status tl_server_renew(tl_server *server, tl_error *error) {
    tl_writer welcome = {.allocator = server->allocator};
    tl_history history = {0};
    tl_status status = tl_history_start(&history, server->world)
                           ? tl_server_write_welcome(server, &welcome, error)
                           : TL_OUT_OF_MEMORY(error);
    tl_writer_free(status == TL_OK ? &server->welcome : &welcome);
    tl_history_free(status == TL_OK ? &server->history : &history);
    TL_TRY(status);
    server->welcome = welcome;
    server->history = history;
    tl_atlas_free(server);
    for (size_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        if (viewer->stage == TL_STAGE_PLAYING) {
            tl_server_judge(server, viewer, renew_viewer(server, viewer, &viewer->reason));
        }
    }
    return TL_OK;
}
