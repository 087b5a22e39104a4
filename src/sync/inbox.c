// Packets from clients. Nothing in them is trusted.
#include "sync/server.h"

#include "base/error.h"
#include "base/text.h"

_Static_assert((int)TL_COMMAND_WINDOW <= (int)TL_MAX_WAITING_COMMANDS,
               "a client that keeps to its window is never stalled");

static tl_status spend_allowance(const tl_server *server, tl_viewer *viewer, size_t size,
                                 tl_error *error) {
    tl_allowance *left = &viewer->allowance;
    double packets = server->options.packets_per_second;
    double bytes = server->options.bytes_per_second;
    double seconds =
        (double)(server->world->tick - left->tick) / server->world->schema->settings.tick_rate;
    left->packets = TL_MIN(left->packets + seconds * packets, 2 * packets) - 1;
    left->bytes = TL_MIN(left->bytes + seconds * bytes, 2 * bytes) - (double)size;
    left->tick = server->world->tick;
    if (left->packets < 0) {
        return TL_FAIL(error, TL_REFUSED, "flooding: over %.0f packets a second", packets);
    }
    if (left->bytes < 0) {
        return TL_FAIL(error, TL_REFUSED, "flooding: over %.0f bytes a second", bytes);
    }
    return TL_OK;
}

static tl_status take_hello(tl_viewer *viewer, tl_reader *reader, tl_error *error) {
    uint64_t version = tl_read_count(reader, UINT32_MAX);
    if (!reader->failed && version != TL_PROTOCOL_VERSION) {
        return TL_FAIL(error, TL_REFUSED, "the client speaks protocol %u, and this server %d",
                       (unsigned)version, TL_PROTOCOL_VERSION);
    }
    size_t size = (size_t)tl_read_count(reader, TL_MAX_PLAYER_NAME);
    tl_read_bytes(reader, viewer->name, size);
    if (!tl_expect_end(reader) || !tl_text_is_valid(viewer->name, size)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed greeting");
    }
    viewer->stage = TL_STAGE_GREETED;
    return TL_OK;
}

// A slot means the entity that had it on the tick that the client had reached. If that one is out
// of view now, or the slot has passed to another, it means none.
typedef struct viewpoint {
    const tl_viewer *viewer;
    uint64_t tick;
} viewpoint;

static tl_entity read_slot(void *context, tl_reader *reader) {
    const viewpoint *from = context;
    const tl_knowledge *knowledge = from->viewer->knowledge;
    uint32_t slot = tl_read_slot(reader);
    if (slot / TL_PAGE_SLOTS >= knowledge->pages.count) {
        return 0;
    }
    const tl_page *page = tl_page_of(knowledge, slot);
    uint32_t bit = slot % TL_PAGE_SLOTS;
    bool same = (tl_page_held(page) & TL_BIT(bit)) &&
                from->viewer->first_tick + page->slots->at[bit].born <= from->tick;
    return same ? page->slots->at[bit].key : 0;
}

// It is not read, but takes its turn in the queue, so that its refusal comes in order.
static tl_status take_outdated_command(tl_world *world, tl_viewer *viewer, tl_error *error) {
    tl_command outdated = {viewer->player, TL_OUTDATED_COMMAND, viewer->last_command + 1, {0}};
    TL_TRY(tl_queue_submit(world->queue, &outdated, error));
    viewer->last_command++;
    return TL_OK;
}

// TL_FULL leaves the command to be sent again.
static tl_status take_command(tl_server *server, tl_viewer *viewer, tl_reader *reader,
                              tl_error *error) {
    tl_world *world = server->world;
    if (viewer->last_command == UINT32_MAX) {
        return TL_FAIL(error, TL_REFUSED, "the connection has used up its command numbers");
    }
    if (viewer->welcomes_unconfirmed > 0) {
        return take_outdated_command(world, viewer, error);
    }
    int command = (int)tl_read_count(reader, TL_MAX_SHAPES);
    const tl_plan *plan = tl_schema_plan(world->schema, TL_COMMAND, command);
    if (plan == NULL || reader->failed) {
        return TL_FAIL(error, TL_MALFORMED, "malformed command: the game has no such command");
    }
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    viewpoint from = {viewer, part->refers ? tl_read_count(reader, UINT64_MAX) : 0};
    tl_naming naming = {.context = &from, .read = read_slot};
    tl_cell row[TL_MAX_FIELDS];
    tl_status status = tl_row_read(reader, &world->pool, part, &naming, row, error);
    if (status == TL_OK) {
        status = tl_expect_end(reader)
                     ? tl_world_submit_row(world, viewer->player, viewer->last_command + 1, command,
                                           row, error)
                     : TL_FAIL(error, TL_MALFORMED, "it is too long");
        tl_row_release(&world->pool, part, row);
    }
    if (status == TL_MALFORMED) {
        tl_error_prefix(error, "malformed command \"%s\"", plan->shape.name);
    }
    viewer->last_command += status == TL_OK;
    return status;
}

static tl_status take_message(tl_server *server, tl_viewer *viewer, tl_bytes message,
                              tl_error *error) {
    tl_reader reader = {.bytes = message};
    uint64_t type = tl_read_count(&reader, TL_SAY_RENEWED);
    if (type == TL_SAY_HELLO && viewer->stage == TL_STAGE_ACCEPTED) {
        return take_hello(viewer, &reader, error);
    }
    if (type == TL_SAY_COMMAND && viewer->stage == TL_STAGE_PLAYING && !reader.failed) {
        return take_command(server, viewer, &reader, error);
    }
    if (type == TL_SAY_MISMATCH && viewer->stage == TL_STAGE_PLAYING && tl_expect_end(&reader)) {
        // Once for each digest, or a client could make the server do this without end.
        if (viewer->may_mismatch) {
            tl_knowledge_doubt(viewer->knowledge);
        }
        viewer->may_mismatch = false;
        return TL_OK;
    }
    if (type == TL_SAY_RENEWED && viewer->welcomes_unconfirmed > 0 && tl_expect_end(&reader)) {
        viewer->welcomes_unconfirmed--;
        return TL_OK;
    }
    return TL_FAIL(error, TL_MALFORMED, "malformed message: unknown, or out of turn");
}

static tl_status take_packet(tl_server *server, tl_viewer *viewer, tl_bytes packet,
                             tl_error *error) {
    if (packet.size > TL_MAX_CLIENT_PACKET) {
        return TL_FAIL(error, TL_RANGE, "too large: a packet of %zu bytes is over the limit of %d",
                       packet.size, TL_MAX_CLIENT_PACKET);
    }
    TL_TRY(spend_allowance(server, viewer, packet.size, error));
    tl_reader reader = {.bytes = packet};
    bool has_ack = tl_read_flag(&reader);
    if (has_ack) {
        tl_flight_read_ack(&viewer->flight, &reader);
    }
    tl_delivery delivery = tl_channel_read(&viewer->channel, &reader);
    if (!tl_expect_end(&reader) || (!has_ack && !delivery.more)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed packet of %zu bytes", packet.size);
    }
    for (tl_bytes message; tl_channel_peek(&viewer->channel, &delivery, &message);) {
        tl_status status = take_message(server, viewer, message, error);
        if (status != TL_OK) {
            return status == TL_FULL ? TL_OK : status;
        }
        tl_channel_take(&viewer->channel);
    }
    return TL_OK;
}

tl_status tl_server_receive(tl_server *server, tl_connection connection, tl_bytes packet,
                            tl_error *error) {
    tl_viewer *viewer = tl_server_viewer(server, connection);
    if (viewer == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "the connection has ended");
    }
    tl_status status = take_packet(server, viewer, packet, &viewer->reason);
    if (status != TL_OK) {
        tl_error_set(error, status, "%s", viewer->reason.message);
        tl_server_disconnect(server, connection);
    }
    return status;
}
