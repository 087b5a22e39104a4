// Reliable messages: all that the server says beside state.
#include "client/client.h"

#include "base/error.h"
#include "world/result.h"
#include "world/scenery.h"

tl_writer *tl_client_begin_message(tl_client *client, tl_client_message type) {
    tl_writer_clear(&client->message);
    tl_write_count(&client->message, type);
    return &client->message;
}

tl_status tl_client_post(tl_client *client, tl_error *error) {
    if (client->message.failed ||
        !tl_channel_post(&client->channel, tl_writer_bytes(&client->message))) {
        return TL_OUT_OF_MEMORY(error);
    }
    return TL_OK;
}

tl_status tl_client_say(tl_client *client, tl_client_message type, tl_error *error) {
    tl_client_begin_message(client, type);
    return tl_client_post(client, error);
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
    tl_read_scene(reader, client->scene);
    tl_read_text(reader, client->scene_type, TL_MAX_GREETING_TYPE);
    memcpy(client->greeting.scene, client->scene, sizeof client->scene);
    bool wish_settled = false;
    tl_status status = end_message(reader, "welcome", error);
    if (status == TL_OK && client->schema == NULL) {
        client->packet_pace = packet_pace;
        client->byte_pace = byte_pace;
        status = tl_client_renew_wish(client, &wish_settled, error);
    } else if (status == TL_OK) {
        tl_client_drop_schema(client, true);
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
    if (wish_settled) {
        bool met = strcmp(client->wish.scene, client->scene) == 0;
        tl_client_tell_verdict(client, met ? NULL : "the scene sent the player on");
    }
    return TL_OK;
}

static tl_status take_verdict(tl_client *client, tl_reader *reader, tl_error *error) {
    char refusal[sizeof error->message];
    tl_read_text(reader, refusal, sizeof refusal - 1);
    TL_TRY(end_message(reader, "verdict", error));
    tl_client_tell_verdict(client, refusal[0] != '\0' ? refusal : NULL);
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
    bool foretold = status == TL_OK && client->overlay != NULL &&
                    client->overlay->calls->has_foretold(client->overlay, event, row);
    if (status == TL_OK && !foretold && client->options.callbacks.event != NULL) {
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
    client->last_run = TL_MAX(client->last_run, sequence);
    if (callbacks->answer != NULL && !tl_client_sending(client, sequence)->held) {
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

static tl_status take_shared(tl_client *client, tl_reader *reader, tl_error *error) {
    tl_bytes bytes = tl_read_aligned(reader);
    TL_TRY(end_message(reader, "shared bytes", error));
    tl_blob *shared = tl_blob_create(&client->replica.pool, bytes.data, bytes.size);
    if (shared == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_blob_release(&client->replica.pool, client->shared);
    client->shared = shared;
    return TL_OK;
}

static tl_status take_scenery(tl_client *client, tl_reader *reader, tl_error *error) {
    uint32_t size = (uint32_t)tl_read_count(reader, TL_MAX_SCENERY);
    uint32_t offset = (uint32_t)tl_read_count(reader, size);
    tl_bytes piece = tl_read_aligned(reader);
    tl_expect(reader, piece.size <= size - offset);
    TL_TRY(end_message(reader, "scenery", error));
    if (client->take_scenery != NULL) {
        client->take_scenery(client->options.callbacks.context, size, offset, piece);
    }
    return TL_OK;
}

static tl_status take_message(tl_client *client, tl_bytes message, tl_error *error) {
    tl_reader reader = {.bytes = message};
    uint64_t type = tl_read_count(&reader, TL_SAY_FALLBACKS);
    if (!tl_expect(&reader, type == TL_SAY_WELCOME || client->schema != NULL)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed message: unknown, or before the welcome");
    }
    switch (type) {
    case TL_SAY_WELCOME:
        return take_welcome(client, &reader, error);
    case TL_SAY_SHARED:
        return take_shared(client, &reader, error);
    case TL_SAY_SCENERY:
        return take_scenery(client, &reader, error);
    case TL_SAY_DEPARTURE:
        tl_client_read_departure(client, &reader);
        return end_message(&reader, "departure", error);
    case TL_SAY_VERDICT:
        return take_verdict(client, &reader, error);
    case TL_SAY_FALLBACKS:
        TL_TRY(tl_client_read_fallbacks(client, &reader, error));
        return end_message(&reader, "fallbacks", error);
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
    while (!(until_ready && client->schema != NULL) && !client->departed &&
           (found = tl_channel_peek(&client->channel, &message)) == TL_OK) {
        tl_channel_take(&client->channel, message);
        TL_TRY(take_message(client, message, error));
    }
    if (found == TL_RANGE) {
        return TL_FAIL(error, TL_MALFORMED, "malformed message of %zu bytes", message.size);
    }
    return TL_OK;
}
