// Reliable messages: commands to the server, and all that it says beside state.
#include "client/client.h"

#include "base/error.h"
#include "world/result.h"

static tl_writer *begin_message(tl_client *client, tl_client_message type) {
    tl_writer_clear(&client->message);
    tl_write_count(&client->message, type);
    return &client->message;
}

static tl_status post(tl_client *client, tl_error *error) {
    if (client->message.failed ||
        !tl_channel_post(&client->channel, tl_writer_bytes(&client->message))) {
        return TL_OUT_OF_MEMORY(error);
    }
    return TL_OK;
}

tl_status tl_client_say(tl_client *client, tl_client_message type, tl_error *error) {
    begin_message(client, type);
    return post(client, error);
}

// ---- From the server

static tl_status end_message(tl_reader *reader, const char *name, tl_error *error) {
    return tl_expect_end(reader) ? TL_OK : TL_FAIL(error, TL_MALFORMED, "malformed %s", name);
}

// Half of what the server allows, since networks bunch packets and its ticks may fall behind.
static tl_pace half_of(uint64_t limit) {
    return (tl_pace){(double)limit / 2, (double)limit / 2};
}

// At a later welcome everything leaves, to enter again under the next schema. Commands that the
// callbacks send are still of this one, so the server is told last.
static tl_status take_welcome(tl_client *client, tl_reader *reader, tl_error *error) {
    tl_pace packet_pace = half_of(tl_read_count(reader, UINT32_MAX));
    tl_pace byte_pace = half_of(tl_read_count(reader, UINT32_MAX));
    client->max_command = (size_t)tl_read_count(reader, UINT32_MAX);
    tl_schema *schema = tl_schema_read(reader, &client->options.allocator, error);
    if (schema == NULL) {
        return error->status;
    }
    tl_status status = end_message(reader, "welcome", error);
    if (client->schema == NULL) {
        client->packet_pace = packet_pace;
        client->byte_pace = byte_pace;
    } else if (status == TL_OK) {
        tl_client_empty_all(client, true);
        status = tl_client_say(client, TL_SAY_RENEWED, error);
    }
    if (status != TL_OK) {
        tl_schema_destroy(schema);
        return status;
    }
    tl_schema_destroy(client->schema);
    client->schema = schema;
    client->replica.schema = schema;
    tl_tile_log_empty(&client->tiles);
    if (client->options.callbacks.ready != NULL) {
        client->options.callbacks.ready(client->options.callbacks.context);
    }
    return TL_OK;
}

static tl_status take_status(tl_client *client, tl_reader *reader, tl_error *error) {
    tl_moment moment = {&client->replica, tl_read_count(reader, UINT64_MAX)};
    client->avatar = tl_moment_naming(&moment).read(&moment, reader);
    tl_read_text(reader, client->plane, TL_MAX_NAME);
    return end_message(reader, "status", error);
}

static tl_status take_event(tl_client *client, tl_reader *reader, tl_error *error) {
    int event = tl_schema_from_wire(client->schema, TL_EVENT, tl_read_count(reader, UINT16_MAX));
    const tl_plan *plan = tl_schema_plan(client->schema, TL_EVENT, event);
    if (plan == NULL) {
        return TL_FAIL(error, TL_MALFORMED, "malformed event: the game has no such event");
    }
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    tl_moment moment = {&client->replica, part->refers ? tl_read_count(reader, UINT64_MAX) : 0};
    tl_naming naming = tl_moment_naming(&moment);
    tl_cell row[TL_MAX_FIELDS];
    TL_TRY(tl_row_read(reader, &client->replica.pool, part, &naming, row, error));
    tl_status status = end_message(reader, "event", error);
    if (status == TL_OK && client->options.callbacks.event != NULL) {
        tl_value args[TL_MAX_FIELDS];
        tl_row_values(part, row, args);
        client->options.callbacks.event(client->options.callbacks.context, event, args);
    }
    tl_row_release(&client->replica.pool, part, row);
    return status;
}

void tl_client_tell_answer(tl_client *client, const char *refusal, tl_value result) {
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    uint32_t sequence = (uint32_t)++client->stats.commands_answered;
    if (callbacks->answer != NULL) {
        callbacks->answer(callbacks->context, sequence, refusal, result);
    }
}

// Those before the one that it names were carried out, and have no result.
static tl_status take_answer(tl_client *client, tl_reader *reader, tl_error *error) {
    char reason[sizeof error->message];
    tl_value result = tl_none();
    tl_blob *block = NULL;
    uint64_t last = client->earlier_commands +
                    tl_read_count(reader, client->last_command - client->earlier_commands);
    bool refused = tl_read_flag(reader);
    if (refused) {
        tl_read_text(reader, reason, sizeof reason - 1);
    } else if (tl_read_flag(reader)) {
        tl_moment moment = {&client->replica, tl_read_count(reader, UINT64_MAX)};
        tl_naming naming = tl_moment_naming(&moment);
        TL_TRY(tl_result_read(reader, &client->replica.pool, &naming, &result, &block, error));
    }
    tl_status status = end_message(reader, "answer", error);
    while (status == TL_OK && client->stats.commands_answered < last) {
        bool named = client->stats.commands_answered + 1 == last;
        tl_client_tell_answer(client, named && refused ? reason : NULL, named ? result : tl_none());
    }
    tl_blob_release(&client->replica.pool, block);
    return status;
}

static tl_status take_freight(tl_client *client, tl_reader *reader, tl_error *error) {
    size_t first = client->replica.tidings.count;
    if (!client->options.blind) {
        TL_TRY(tl_replica_read_freight(&client->replica, reader, error));
    }
    tl_client_tell_news(client, first);
    return TL_OK;
}

static tl_status take_message(tl_client *client, tl_bytes message, tl_error *error) {
    tl_reader reader = {.bytes = message};
    uint64_t type = tl_read_count(&reader, TL_SAY_WELCOME);
    if (!tl_expect(&reader, type == TL_SAY_WELCOME || client->schema != NULL)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed message: unknown, or before the welcome");
    }
    switch (type) {
    case TL_SAY_WELCOME:
        return take_welcome(client, &reader, error);
    case TL_SAY_FREIGHT:
        return take_freight(client, &reader, error);
    case TL_SAY_TILES:
        return client->options.blind ? TL_OK : tl_tile_log_add(&client->tiles, &reader, error);
    case TL_SAY_STATUS:
        return take_status(client, &reader, error);
    case TL_SAY_EVENT:
        return take_event(client, &reader, error);
    default:
        return take_answer(client, &reader, error);
    }
}

tl_status tl_client_take_messages(tl_client *client, bool until_ready, tl_error *error) {
    tl_bytes message = {0};
    tl_status found = TL_OK;
    while (!(until_ready && client->schema != NULL) &&
           (found = tl_channel_peek(&client->channel, &message)) == TL_OK) {
        tl_channel_take(&client->channel, message);
        TL_TRY(take_message(client, message, error));
    }
    if (found == TL_RANGE) {
        return TL_FAIL(error, TL_MALFORMED, "malformed message of %zu bytes", message.size);
    }
    return TL_OK;
}

// ---- Commands

// Commands beyond the window wait in the channel, unsent.
uint64_t tl_client_command_limit(const tl_client *client) {
    uint64_t first_held = client->stats.commands_answered + TL_COMMAND_WINDOW + 1;
    return first_held <= client->last_command
               ? client->command_starts[first_held % TL_MAX_UNANSWERED_COMMANDS]
               : UINT64_MAX;
}

static tl_status post_command(tl_client *client, const tl_plan *plan, tl_error *error) {
    size_t size = tl_writer_bytes(&client->message).size;
    if (size > client->max_command) {
        return TL_FAIL(error, TL_RANGE, "%s takes %zu bytes, over the server's limit of %zu",
                       plan->shape.name, size, client->max_command);
    }
    if (client->command_starts == NULL) {
        client->command_starts =
            tl_allocate(&client->options.allocator, TL_MAX_UNANSWERED_COMMANDS, sizeof(uint64_t));
    }
    if (client->command_starts == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    client->command_starts[(client->last_command + 1) % TL_MAX_UNANSWERED_COMMANDS] =
        client->channel.posted;
    return post(client, error);
}

static tl_status send_command(tl_client *client, int command, const tl_value *args,
                              tl_error *error) {
    TL_TRY(tl_client_check_health(client, error));
    if (client->schema == NULL) {
        return TL_FAIL(error, TL_REFUSED, "the client is not ready: the schema has not arrived");
    }
    if (client->last_command - client->stats.commands_answered == TL_MAX_UNANSWERED_COMMANDS ||
        client->last_command == UINT32_MAX) {
        return TL_FAIL(error, TL_FULL, "%d commands are unanswered", TL_MAX_UNANSWERED_COMMANDS);
    }
    const tl_plan *plan = NULL;
    tl_cell row[TL_MAX_FIELDS];
    TL_TRY(tl_schema_require(client->schema, TL_COMMAND, command, &plan, error));
    TL_TRY(tl_row_make(&client->replica.pool, plan, args, row, error));
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    tl_moment moment = {&client->replica, client->receipts.newest.tick};
    tl_naming naming = tl_moment_naming(&moment);
    tl_writer *message = begin_message(client, TL_SAY_COMMAND);
    tl_write_count(message, tl_schema_wire_number(client->schema, TL_COMMAND, command));
    if (part->refers) {
        tl_write_count(message, moment.tick);
    }
    tl_row_write(message, part, row, &naming);
    tl_row_release(&client->replica.pool, part, row);
    return post_command(client, plan, error);
}

uint32_t tl_client_send(tl_client *client, int command, const tl_value *args, tl_error *error) {
    return send_command(client, command, args, error) == TL_OK ? ++client->last_command : 0;
}
