// Reliable messages to clients: their status, events, and the answers to their commands.
#include "sync/server.h"

#include "base/error.h"
#include "world/result.h"

// Bytes of messages that a client may leave untaken: while it is silent, and at all.
enum {
    MAX_SILENT_BACKLOG = 2 << 20,
    MAX_BACKLOG = 32 << 20,
    SILENT_SECONDS = 2,
};

tl_writer *tl_post_begin(tl_clerk *clerk, tl_server_message type) {
    tl_writer_clear(&clerk->message);
    tl_write_count(&clerk->message, type);
    return &clerk->message;
}

// Over a reliable transport an ack is not due until there is enough to acknowledge.
static bool is_silent(const tl_server *server, const tl_viewer *viewer) {
    const tl_flight *flight = &viewer->flight;
    uint64_t patience = (uint64_t)tl_server_tick_rate(server) * SILENT_SECONDS;
    size_t bytes = 0;
    for (size_t i = 0; i < flight->unanswered.count; i++) {
        const tl_sent *sent = &flight->unanswered.items[i];
        bytes += sent->size;
        if (!flight->reliable || i + 1 >= TL_LAZY_PACKETS || bytes >= TL_LAZY_BYTES) {
            return viewer->suspended || server->world->tick - sent->tick > patience;
        }
    }
    return viewer->suspended;
}

tl_status tl_post_written(const tl_server *server, tl_viewer *viewer, const tl_writer *message,
                          tl_error *error) {
    if (viewer->adopted) {
        return TL_OK;
    }
    tl_bytes bytes = tl_writer_bytes(message);
    size_t backlog = tl_channel_backlog(&viewer->channel) + bytes.size;
    size_t most = backlog > MAX_SILENT_BACKLOG && is_silent(server, viewer) ? MAX_SILENT_BACKLOG
                                                                            : MAX_BACKLOG;
    if (backlog > most) {
        return TL_FAIL(error, TL_FULL, "too far behind: over %zu bytes of messages are waiting",
                       most);
    }
    if (message->failed || !tl_channel_post_keeping(&viewer->channel, bytes, &viewer->mail)) {
        return TL_OUT_OF_MEMORY(error);
    }
    return TL_OK;
}

static tl_status post(const tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    return tl_post_written(clerk->server, viewer, &clerk->message, error);
}

tl_status tl_post_welcome(tl_server *server, tl_viewer *viewer, tl_error *error) {
    TL_TRY(tl_post_written(server, viewer, &server->welcome, error));
    viewer->welcome_end = viewer->channel.posted;
    return TL_OK;
}

tl_status tl_post_shared(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    const tl_server *server = clerk->server;
    if (viewer->sharings == server->world->sharings) {
        return TL_OK;
    }
    viewer->sharings = server->world->sharings;
    tl_write_aligned(tl_post_begin(clerk, TL_SAY_SHARED), tl_blob_bytes(server->world->shared));
    return post(clerk, viewer, error);
}

// A slot cannot pass to another entity within a tick, so one that is still held needs no search.
static uint32_t find_avatar(const tl_server *server, const tl_viewer *viewer) {
    uint32_t slot = viewer->avatar_slot;
    bool same = slot != TL_NO_SLOT && viewer->avatar == viewer->last_avatar &&
                (tl_is_coasting(&viewer->coast) ||
                 (tl_page_held(tl_page_of(&viewer->knowledge, slot)) & tl_slot_bit(slot)) != 0);
    return same ? slot : tl_viewer_slot_of(server, viewer, viewer->avatar);
}

tl_status tl_post_status(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    const tl_server *server = clerk->server;
    uint32_t slot = find_avatar(server, viewer);
    viewer->last_avatar = viewer->avatar;
    uint32_t plane = viewer->has_eye ? viewer->eye.plane : TL_ABSENT;
    if (slot == viewer->avatar_slot && plane == viewer->plane) {
        return TL_OK;
    }
    viewer->avatar_slot = slot;
    viewer->plane = plane;
    const char *name = viewer->has_eye ? tl_world_plane_name(server->world, plane) : "";
    tl_writer *message = tl_post_begin(clerk, TL_SAY_STATUS);
    tl_write_count(message, server->history.tick);
    tl_namer namer = {server, viewer, .with_parting = false};
    tl_slot_naming(&namer).write(&namer, message, viewer->avatar);
    tl_write_text(message, name);
    return post(clerk, viewer, error);
}

// ---- Events

// An event on its way to its audience. Unless it has references, it is written only once.
typedef struct dispatch {
    tl_server *server;
    int event;
    const tl_part *part;
    tl_cell row[TL_MAX_FIELDS];
    bool written;
    size_t size; // as last written; or zero
} dispatch;

static void deliver(dispatch *d, tl_viewer *viewer) {
    if (viewer == NULL || viewer->stage != TL_STAGE_PLAYING || viewer->player == 0) {
        return;
    }
    if (!d->written) {
        tl_namer namer = {d->server, viewer, .with_parting = true};
        tl_naming naming = tl_slot_naming(&namer);
        tl_writer *message = tl_post_begin(d->server->clerks, TL_SAY_EVENT);
        tl_write_count(message,
                       tl_schema_wire_number(d->server->world->schema, TL_EVENT, d->event));
        if (d->part->refers) {
            tl_write_count(message, d->server->history.tick);
        }
        tl_row_write(message, d->part, d->row, &naming);
        d->written = !d->part->refers;
        d->size = tl_writer_bytes(message).size;
    }
    tl_server_judge(d->server, viewer, post(d->server->clerks, viewer, &viewer->reason));
}

// Brings the grid of listeners up to date, and gives the widest radius among them, or -1 when
// memory runs out.
static int64_t seat_listeners(tl_server *server) {
    tl_grid *grid = &server->listeners;
    int64_t widest = 0;
    for (uint32_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        tl_spot eye = viewer->eye;
        uint32_t seat = viewer->ear;
        if (viewer->has_eye) {
            seat = seat == TL_ABSENT ? tl_grid_insert(grid, i, eye.plane, eye.x, eye.y)
                                     : tl_grid_move(grid, seat, eye.plane, eye.x, eye.y);
            if (seat == TL_ABSENT) {
                return -1;
            }
            viewer->ear = seat;
            widest = TL_MAX(widest, viewer->radius);
        }
        if (seat != TL_ABSENT) {
            grid->chunks.items[seat / TL_SEATS].entity[seat % TL_SEATS] = i;
        }
    }
    return widest;
}

static bool deliver_nearby(dispatch *d, tl_spot spot, int64_t widest) {
    tl_server *server = d->server;
    tl_circles circles = {spot.x, spot.y, .inner = widest, .outer = widest};
    tl_block block = tl_circles_block(&circles, &server->listeners, spot.plane);
    tl_indices *chunks = &server->clerks->chunks;
    if (!tl_grid_gather(&server->listeners, block, chunks)) {
        return false;
    }
    for (size_t i = 0; i < chunks->count; i++) {
        const tl_chunk *chunk = &server->listeners.chunks.items[chunks->items[i]];
        TL_EACH_BIT (bit, server->circle_test(chunk, &circles).inner) {
            tl_viewer *viewer = server->viewers.items[chunk->entity[bit]];
            int64_t squared = tl_seat_distance_squared(&circles, chunk, bit);
            if (viewer->has_eye && squared <= viewer->radius * viewer->radius) {
                deliver(d, viewer);
            }
        }
    }
    return true;
}

// `widest` is -1 until the listeners have been seated on this tick.
static tl_status post_event(tl_server *server, const tl_emitted *emitted, int64_t *widest,
                            tl_error *error) {
    tl_world *world = server->world;
    const tl_plan *plan = tl_schema_plan(world->schema, TL_EVENT, emitted->event);
    dispatch d = {.server = server, .event = emitted->event, .part = &plan->parts[TL_PART_MESSAGE]};
    tl_reader args = {.bytes = tl_world_letter(world, emitted->args)};
    TL_TRY(tl_row_read(&args, &world->pool, d.part, NULL, d.row, error));
    bool room = true;
    if (emitted->audience == TL_TO_PLAYER) {
        deliver(&d, tl_server_viewer_of(server, emitted->player));
    } else if (emitted->audience == TL_TO_NEARBY) {
        *widest = *widest < 0 ? seat_listeners(server) : *widest;
        room = *widest >= 0 && deliver_nearby(&d, emitted->spot, *widest);
    } else {
        for (size_t i = 0; i < server->viewers.count; i++) {
            deliver(&d, server->viewers.items[i]);
        }
    }
    tl_row_release(&world->pool, d.part, d.row);
    if (d.size > 0) {
        tl_history *history = &server->history;
        tl_meter_add(&history->meters.items[history->first_event_meter + (size_t)d.event],
                     tl_history_time(history), (double)d.size, 1);
    }
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// ---- Answers

static tl_status write_result(tl_server *server, tl_viewer *viewer, tl_bytes said,
                              tl_error *error) {
    tl_value result;
    tl_blob *block = NULL;
    TL_TRY(tl_result_read(&(tl_reader){.bytes = said}, &server->world->pool, NULL, &result, &block,
                          error));
    tl_namer namer = {server, viewer, .with_parting = true};
    tl_naming naming = tl_slot_naming(&namer);
    tl_write_count(&server->clerks->message, server->history.tick);
    tl_result_write(&server->clerks->message, result, &naming);
    tl_blob_release(&server->world->pool, block);
    return TL_OK;
}

static tl_status post_answer(tl_server *server, tl_viewer *viewer, const tl_answer *answer,
                             tl_error *error) {
    tl_bytes said = tl_world_letter(server->world, answer->said);
    tl_writer *message = tl_post_begin(server->clerks, TL_SAY_ANSWER);
    tl_write_count(message, answer->sequence);
    if (tl_write_flag(message, answer->refused)) {
        tl_write_sized(message, said);
    } else if (tl_write_flag(message, said.size > 0)) {
        TL_TRY(write_result(server, viewer, said, error));
    }
    return post(server->clerks, viewer, error);
}

static bool has_result(const tl_answer *answer) {
    return !answer->refused && answer->said.size > 0;
}

tl_status tl_post_mail(tl_server *server, tl_error *error) {
    const tl_world *world = server->world;
    int64_t widest = -1;
    for (size_t i = 0; i < world->events.count; i++) {
        TL_TRY(post_event(server, &world->events.items[i], &widest, error));
    }
    for (size_t i = 0; i < world->answers.count; i++) {
        const tl_answer *answer = &world->answers.items[i];
        tl_viewer *viewer = tl_server_viewer_of(server, answer->player);
        if (viewer == NULL || tl_timing_skips_answer(viewer, answer->sequence)) {
            continue;
        }
        bool implied = !answer->refused && !has_result(answer) && i + 1 < world->answers.count &&
                       answer[1].player == answer->player &&
                       !tl_timing_skips_answer(viewer, answer[1].sequence);
        if (!implied) {
            tl_server_judge(server, viewer, post_answer(server, viewer, answer, &viewer->reason));
        }
    }
    return TL_OK;
}
