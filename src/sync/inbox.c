// Packets from clients. Nothing in them is trusted.
#include "sync/server.h"

#include "base/error.h"

_Static_assert((int)TL_COMMAND_WINDOW <= (int)TL_MAX_WAITING_COMMANDS,
               "a client that keeps to its window is never stalled");

static void refill(double *left, uint32_t rate, double seconds) {
    *left = TL_MIN(*left + seconds * rate, 2.0 * rate);
}

static tl_status spend_allowance(const tl_server *server, tl_viewer *viewer, size_t size,
                                 tl_error *error) {
    const tl_server_options *limits = &server->options;
    tl_allowance *left = &viewer->allowance;
    double seconds = (double)(server->world->tick - left->tick) / tl_server_tick_rate(server);
    refill(&left->packets, limits->packets_per_second, seconds);
    refill(&left->bytes, limits->bytes_per_second, seconds);
    refill(&left->commands, limits->commands_per_second, seconds);
    left->packets--;
    left->bytes -= (double)size;
    left->tick = server->world->tick;
    if (left->packets < 0) {
        return TL_FAIL(error, TL_REFUSED, "flooding: over %u packets a second",
                       limits->packets_per_second);
    }
    if (left->bytes < 0) {
        return TL_FAIL(error, TL_REFUSED, "flooding: over %u bytes a second",
                       limits->bytes_per_second);
    }
    return TL_OK;
}

// A client greets until it is admitted, so any but the first may mean that its admission was lost.
static tl_status take_greeting(tl_viewer *viewer, tl_reader *reader, tl_error *error) {
    tl_greeting greeting;
    TL_TRY(tl_read_greeting(reader, &greeting, error));
    if (viewer->stage != TL_STAGE_ACCEPTED) {
        viewer->owes_admission |= !viewer->options.reliable;
        return TL_OK;
    }
    if (viewer->named) {
        memcpy(greeting.name, viewer->greeting.name, sizeof greeting.name);
    }
    viewer->greeting = greeting;
    viewer->stage = TL_STAGE_GREETED;
    return TL_OK;
}

// ---- Messages

// A slot means the entity that had it on the tick that the client had reached. If that one is out
// of view now, or the slot has passed to another, it means none.
typedef struct viewpoint {
    const tl_history *history;
    const tl_viewer *viewer;
    uint64_t tick;
} viewpoint;

static tl_entity read_slot(void *context, tl_reader *reader) {
    const viewpoint *from = context;
    const tl_knowledge *knowledge = &from->viewer->knowledge;
    uint32_t slot = tl_read_slot(reader);
    if (slot / TL_PAGE_SLOTS >= knowledge->pages.count) {
        return 0;
    }
    const tl_page *page = tl_page_of(knowledge, slot);
    uint32_t bit = slot % TL_PAGE_SLOTS;
    bool same = (tl_page_held(page) & TL_BIT(bit)) &&
                from->viewer->first_tick + page->slots->at[bit].born <= from->tick;
    return same ? from->history->shown.items[page->slots->tag[bit]].id : 0;
}

// It is not read, but takes its turn in the queue, so that its refusal comes in order.
static tl_status refuse_unread(tl_world *world, tl_viewer *viewer, uint16_t why, tl_error *error) {
    tl_command unread = {viewer->player, why, viewer->last_command + 1, {0}};
    TL_TRY(tl_world_submit(world, &unread, error));
    viewer->timing.held &= ~TL_BIT(++viewer->last_command % 64);
    return TL_OK;
}

static tl_status submit(const tl_server *server, tl_viewer *viewer, int command, tl_claims claims,
                        tl_reader *reader, tl_error *error) {
    tl_world *world = server->world;
    const tl_plan *plan = tl_schema_plan(world->schema, TL_COMMAND, command);
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    viewpoint from = {&server->history, viewer,
                      part->refers ? tl_read_count(reader, UINT64_MAX) : 0};
    tl_naming naming = {.context = &from, .read = read_slot};
    tl_cell row[TL_MAX_FIELDS];
    tl_status status = tl_row_read(reader, &world->pool, part, &naming, row, error);
    if (status == TL_OK) {
        status = tl_expect_end(reader)
                     ? tl_world_submit_row(world, viewer->player, viewer->last_command + 1, command,
                                           row, claims, error)
                     : TL_FAIL(error, TL_MALFORMED, "it is too long");
        tl_row_release(&world->pool, part, row);
    }
    if (status == TL_MALFORMED) {
        tl_error_prefix(error, "malformed command \"%s\"", plan->shape.name);
    }
    viewer->last_command += status == TL_OK;
    viewer->allowance.commands -= status == TL_OK;
    return status;
}

// TL_FULL leaves the command in the channel.
static tl_status take_command(tl_server *server, tl_viewer *viewer, tl_reader *reader,
                              tl_error *error) {
    tl_world *world = server->world;
    if (viewer->last_command == UINT32_MAX) {
        return TL_FAIL(error, TL_REFUSED, "the connection has used up its command numbers");
    }
    if (viewer->welcomes_unconfirmed > 0) {
        return refuse_unread(world, viewer, TL_OUTDATED_COMMAND, error);
    }
    if (viewer->allowance.commands < 1) {
        return refuse_unread(world, viewer, TL_HASTY_COMMAND, error);
    }
    int command = tl_schema_from_wire(world->schema, TL_COMMAND, tl_read_count(reader, UINT16_MAX));
    const tl_plan *plan = tl_schema_plan(world->schema, TL_COMMAND, command);
    if (plan == NULL || reader->failed) {
        return TL_FAIL(error, TL_MALFORMED, "malformed command: the game has no such command");
    }
    tl_appointment when = tl_timing_read(server, viewer, plan->manner, reader);
    if (when.verdict == TL_RUN_LATER) {
        return TL_FULL;
    }
    TL_TRY(when.verdict == TL_RUN_NOW ? submit(server, viewer, command, when.claims, reader, error)
                                      : refuse_unread(world, viewer, TL_UNTIMELY_INPUT, error));
    tl_timing_note(server, viewer, when);
    return TL_OK;
}

static tl_status take_message(tl_server *server, tl_viewer *viewer, tl_bytes message,
                              tl_error *error) {
    tl_reader reader = {.bytes = message};
    uint64_t type = tl_read_count(&reader, TL_SAY_WISH);
    if (viewer->departed) {
        return TL_OK; // its client will hear that whatever is unanswered did not run
    }
    if (type == TL_SAY_COMMAND && !reader.failed) {
        return take_command(server, viewer, &reader, error);
    }
    if (type == TL_SAY_MISMATCH && tl_expect_end(&reader)) {
        // Once for each digest, or a client could make the server do this without end.
        if (viewer->may_mismatch) {
            tl_viewer_stop_coasting(viewer);
            tl_knowledge_doubt(&viewer->knowledge);
            viewer->leavers.count = 0;
            viewer->mismatches++;
            server->mismatches++;
        }
        viewer->may_mismatch = false;
        return TL_OK;
    }
    if (type == TL_SAY_RENEWED && viewer->welcomes_unconfirmed > 0 && tl_expect_end(&reader)) {
        viewer->welcomes_unconfirmed--;
        return TL_OK;
    }
    if (type == TL_SAY_WISH) {
        tl_wish wish;
        tl_read_wish(&reader, &wish);
        if (tl_expect_end(&reader)) {
            return tl_passages_take_wish(server, viewer, &wish, error);
        }
    }
    return TL_FAIL(error, TL_MALFORMED, "malformed message: unknown, or out of turn");
}

tl_status tl_inbox_take_messages(tl_server *server, tl_viewer *viewer, tl_error *error) {
    tl_bytes message = {0};
    tl_status found = TL_OK;
    while ((found = tl_channel_peek(&viewer->channel, &message)) == TL_OK) {
        tl_status status = take_message(server, viewer, message, error);
        viewer->stalled = status == TL_FULL;
        server->restless |= viewer->stalled;
        if (status != TL_OK) {
            return viewer->stalled ? TL_OK : status;
        }
        tl_channel_take(&viewer->channel, message);
    }
    if (found == TL_RANGE) {
        return TL_FAIL(error, TL_RANGE, "too large: a command of %zu bytes is over the limit of %u",
                       message.size, server->options.max_command);
    }
    return TL_OK;
}

// ---- Packets

static tl_status take_packet(tl_server *server, tl_viewer *viewer, tl_bytes packet,
                             tl_error *error) {
    if (packet.size > TL_MAX_CLIENT_PACKET) {
        return TL_FAIL(error, TL_RANGE, "too large: a packet of %zu bytes is over the limit of %d",
                       packet.size, TL_MAX_CLIENT_PACKET);
    }
    TL_TRY(spend_allowance(server, viewer, packet.size, error));
    tl_reader reader = {.bytes = packet};
    tl_packet_type type = tl_read_packet_type(&reader);
    if (type == TL_PACKET_GREETING) {
        return take_greeting(viewer, &reader, error);
    }
    tl_expect(&reader, type == TL_PACKET_ORDINARY && viewer->stage == TL_STAGE_PLAYING);
    if (tl_read_flag(&reader)) {
        tl_flight_read_ack(&viewer->flight, &reader);
    }
    viewer->channel.now = tl_history_time(&server->history) + 1.0 / tl_server_tick_rate(server);
    if (!tl_channel_read(&viewer->channel, &reader)) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (!tl_expect_end(&reader)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed packet of %zu bytes", packet.size);
    }
    return tl_inbox_take_messages(server, viewer, error);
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
    }
    tl_server_judge(server, viewer, status);
    return status;
}
