// A client's life and its traffic.
#include "client/client.h"

#include "base/error.h"
#include "base/text.h"
#include "world/result.h"

enum {
    MAX_NAME = 64,
    PACKET_SIZE = 1200,

    // Over a reliable transport an acknowledgement only keeps the server's window open.
    LAZY_PACKETS = TL_WINDOW_PACKETS / 16,
    LAZY_BYTES = TL_WINDOW_BYTES / 8,
};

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

static tl_status greet(tl_client *client, const char *name, tl_error *error) {
    size_t size = strlen(name);
    if (size > MAX_NAME || !tl_text_is_valid(name, size)) {
        return TL_FAIL(error, TL_INVALID, "a player's name is UTF-8 of at most %d bytes", MAX_NAME);
    }
    if (!(client->options.delay >= 0 && client->options.delay <= 0.5)) {
        return TL_FAIL(error, TL_RANGE, "the delay is from 0 to 0.5 seconds");
    }
    tl_writer *message = begin_message(client, TL_SAY_HELLO);
    tl_write_count(message, TL_PROTOCOL_VERSION);
    tl_write_sized(message, (tl_bytes){(const uint8_t *)name, size});
    return post(client, error);
}

tl_client *tl_client_create(const tl_client_options *options, tl_error *error) {
    tl_client_options given = options != NULL ? *options : (tl_client_options){0};
    tl_client *client = tl_allocate(&given.allocator, 1, sizeof *client);
    if (client == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    const tl_allocator *allocator = &client->options.allocator;
    client->options = given;
    client->options.name = NULL;
    client->replica.pool.allocator = given.allocator;
    client->message.allocator = allocator;
    client->packet.allocator = allocator;

    // Even a reliable transport can bring a command that the server has no room for yet.
    client->channel = (tl_channel){.allocator = allocator, .patience = given.reliable ? 2 : 0.2};
    if (greet(client, given.name != NULL ? given.name : "guest", error) != TL_OK) {
        tl_client_destroy(client);
        return NULL;
    }
    return client;
}

void tl_client_destroy(tl_client *client) {
    if (client == NULL) {
        return;
    }
    tl_replica_free(&client->replica);
    tl_schema_destroy(client->schema);
    tl_channel_free(&client->channel);
    tl_writer_free(&client->message);
    tl_writer_free(&client->packet);
    tl_free(&client->options.allocator, client);
}

// ---- Messages from the server

static tl_status end_message(tl_reader *reader, const char *name, tl_error *error) {
    return tl_expect_end(reader) ? TL_OK : TL_FAIL(error, TL_MALFORMED, "malformed %s", name);
}

// `text` has room for `most` bytes and a zero.
static void read_text(tl_reader *reader, char *text, size_t most) {
    size_t size = (size_t)tl_read_count(reader, most);
    tl_read_bytes(reader, text, size);
    text[tl_expect(reader, tl_text_is_valid(text, size)) ? size : 0] = '\0';
}

// Half of what the server allows, since networks bunch packets and its ticks may fall behind.
static tl_pace half_of(uint64_t limit) {
    return (tl_pace){(double)limit / 2, (double)limit / 2};
}

// Everything leaves, to enter again under the next schema. Commands that the callbacks send are
// still of this one, so the server is told last.
static tl_status give_up_schema(tl_client *client, tl_error *error) {
    tl_replica *replica = &client->replica;
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    for (uint32_t slot = 0; slot < replica->copies.count; slot++) {
        if (replica->copies.items[slot].plan != NULL && callbacks->leave != NULL) {
            callbacks->leave(callbacks->context, tl_replica_id(replica, slot));
        }
        tl_replica_empty(replica, slot, 0);
    }
    for (size_t page = 0; page < replica->rosters.count; page++) {
        replica->rosters.items[page].count = 0;
    }
    replica->tidings.count = 0;
    client->avatar = 0;
    begin_message(client, TL_SAY_RENEWED);
    return post(client, error);
}

static tl_status take_welcome(tl_client *client, tl_reader *reader, tl_error *error) {
    bool welcome = tl_read_count(reader, TL_SAY_WELCOME) == TL_SAY_WELCOME;
    uint64_t version = tl_read_count(reader, UINT32_MAX);
    if (!tl_expect(reader, welcome)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed welcome");
    }
    if (version != TL_PROTOCOL_VERSION) {
        return TL_FAIL(error, TL_REFUSED, "the server speaks protocol %u, and this client %d",
                       (unsigned)version, TL_PROTOCOL_VERSION);
    }
    tl_pace packet_pace = half_of(tl_read_count(reader, UINT32_MAX));
    tl_pace byte_pace = half_of(tl_read_count(reader, UINT32_MAX));
    tl_schema *schema = tl_schema_read(reader, &client->options.allocator, error);
    if (schema == NULL) {
        return error->status;
    }
    tl_status status = end_message(reader, "welcome", error);
    if (client->schema == NULL) {
        client->packet_pace = packet_pace;
        client->byte_pace = byte_pace;
    } else if (status == TL_OK) {
        status = give_up_schema(client, error);
    }
    if (status != TL_OK) {
        tl_schema_destroy(schema);
        return status;
    }
    tl_schema_destroy(client->schema);
    client->schema = schema;
    client->replica.schema = schema;
    if (client->options.callbacks.ready != NULL) {
        client->options.callbacks.ready(client->options.callbacks.context);
    }
    return TL_OK;
}

static tl_status take_status(tl_client *client, tl_reader *reader, tl_error *error) {
    tl_moment moment = {&client->replica, tl_read_count(reader, UINT64_MAX)};
    client->avatar = tl_moment_naming(&moment).read(&moment, reader);
    read_text(reader, client->plane, TL_MAX_NAME);
    return end_message(reader, "status", error);
}

static tl_status take_event(tl_client *client, tl_reader *reader, tl_error *error) {
    int event = (int)tl_read_count(reader, TL_MAX_SHAPES);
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

// Those before `last` were carried out, and have no result.
static void tell_answers(tl_client *client, uint64_t last, const char *refusal, tl_value result) {
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    while (client->stats.commands_answered < last) {
        uint32_t sequence = (uint32_t)++client->stats.commands_answered;
        if (callbacks->answer != NULL) {
            callbacks->answer(callbacks->context, sequence, sequence == last ? refusal : NULL,
                              sequence == last ? result : tl_none());
        }
    }
}

static tl_status take_answer(tl_client *client, tl_reader *reader, tl_error *error) {
    char reason[sizeof error->message];
    tl_value result = tl_none();
    tl_blob *block = NULL;
    uint64_t last = tl_read_count(reader, client->last_command);
    bool refused = tl_read_flag(reader);
    if (refused) {
        read_text(reader, reason, sizeof reason - 1);
    } else if (tl_read_flag(reader)) {
        tl_moment moment = {&client->replica, tl_read_count(reader, UINT64_MAX)};
        tl_naming naming = tl_moment_naming(&moment);
        TL_TRY(tl_result_read(reader, &client->replica.pool, &naming, &result, &block, error));
    }
    tl_status status = end_message(reader, "answer", error);
    if (status == TL_OK) {
        tell_answers(client, last, refused ? reason : NULL, result);
    }
    tl_blob_release(&client->replica.pool, block);
    return status;
}

static tl_status take_message(tl_client *client, tl_bytes message, tl_error *error) {
    tl_reader reader = {.bytes = message};
    switch (tl_read_count(&reader, TL_SAY_WELCOME)) {
    case TL_SAY_WELCOME:
        return take_welcome(client, &(tl_reader){.bytes = message}, error);
    case TL_SAY_STATUS:
        return take_status(client, &reader, error);
    case TL_SAY_EVENT:
        return take_event(client, &reader, error);
    default:
        return take_answer(client, &reader, error);
    }
}

// ---- Packets from the server

static void tell_leaves(tl_client *client, uint64_t tick) {
    tl_replica *replica = &client->replica;
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    for (size_t i = 0; i < replica->tidings.count; i++) {
        uint32_t slot = replica->tidings.items[i].slot;
        if (replica->tidings.items[i].what != TL_LEFT) {
            continue;
        }
        if (replica->copies.items[slot].plan != NULL && callbacks->leave != NULL) {
            callbacks->leave(callbacks->context, tl_replica_id(replica, slot));
        }
        tl_replica_empty(replica, slot, tick);
    }
}

// Of one sort, so that whatever a change refers to has entered first.
static void tell(const tl_client *client, tl_happening what) {
    const tl_replica *replica = &client->replica;
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    for (size_t i = 0; i < replica->tidings.count; i++) {
        const tl_tiding *tiding = &replica->tidings.items[i];
        tl_entity entity = tl_replica_id(replica, tiding->slot);
        if (tiding->what == what && what == TL_ENTERED && callbacks->enter != NULL) {
            callbacks->enter(callbacks->context, entity);
        } else if (tiding->what == what && what == TL_CHANGED && callbacks->change != NULL) {
            callbacks->change(callbacks->context, entity, tiding->change);
        }
    }
}

static tl_status check_digest(tl_client *client, uint64_t expected, tl_error *error) {
    uint64_t digest = 0;
    TL_TRY(tl_replica_digest(&client->replica, &digest, error));
    client->stats.digests_checked++;
    if (digest == expected) {
        return TL_OK;
    }
    client->stats.mismatches++;
    begin_message(client, TL_SAY_MISMATCH);
    return post(client, error);
}

// Messages come after what they name has entered, and before it leaves.
static tl_status take_frame(tl_client *client, tl_reader *reader, const tl_header *header,
                            tl_delivery *delivery, tl_error *error) {
    bool has_digest = false;
    uint64_t digest = 0;
    if (!client->options.blind) {
        TL_TRY(tl_replica_read(&client->replica, reader, header, &has_digest, &digest, error));
    }
    tell(client, TL_ENTERED);
    tell(client, TL_CHANGED);
    tl_bytes message = {0};
    while (client->schema != NULL && tl_channel_peek(&client->channel, delivery, &message)) {
        tl_channel_take(&client->channel);
        TL_TRY(take_message(client, message, error));
    }
    tell_leaves(client, header->tick);

    // The digest supposes that every packet whose fate the server does not know has arrived.
    if (has_digest && tl_receipts_are_complete(&client->receipts, header)) {
        return check_digest(client, digest, error);
    }
    return TL_OK;
}

static tl_status take_packet(tl_client *client, tl_bytes packet, double now, tl_error *error) {
    tl_reader reader = {.bytes = packet};
    tl_header header = {0};
    bool wanted = tl_receipts_read_header(&client->receipts, &reader, &header);
    tl_delivery delivery = wanted ? tl_channel_read(&client->channel, &reader) : (tl_delivery){0};
    if (reader.failed) {
        return TL_FAIL(error, TL_MALFORMED, "malformed packet of %zu bytes", packet.size);
    }
    if (!wanted) {
        return TL_OK;
    }
    client->packets_unacknowledged++;
    client->bytes_unacknowledged += packet.size;
    client->channel.owes_ack &= !client->options.reliable;

    tl_bytes message = {0};
    if (client->schema == NULL && tl_channel_peek(&client->channel, &delivery, &message)) {
        tl_channel_take(&client->channel);
        TL_TRY(take_welcome(client, &(tl_reader){.bytes = message}, error));
    }
    if (client->schema != NULL) {
        tl_client_observe_clock(client, header.tick, now);
    }
    return take_frame(client, &reader, &header, &delivery, error);
}

static tl_status check_health(const tl_client *client, tl_error *error) {
    if (client->failure.status != TL_OK && error != NULL) {
        *error = client->failure;
    }
    return client->failure.status;
}

tl_status tl_client_receive(tl_client *client, tl_bytes packet, double now, tl_error *error) {
    TL_TRY(check_health(client, error));
    client->now = now;
    client->stats.packets_received++;
    client->stats.bytes_received += packet.size;
    (void)take_packet(client, packet, now, &client->failure);
    return check_health(client, error);
}

// ---- To the server

// Whether something may be sent. Until the welcome gives a rate, the greeting is all there is.
static bool has_left(tl_pace *pace, double seconds) {
    pace->left = TL_MIN(pace->left + seconds * pace->rate, pace->rate);
    return pace->rate == 0 || pace->left > 0;
}

bool tl_client_next_packet(tl_client *client, double now, tl_bytes *packet) {
    tl_channel *channel = &client->channel;
    uint64_t other_messages = channel->queued - client->last_command;
    uint64_t limit = other_messages + client->stats.commands_answered + TL_COMMAND_WINDOW;
    double seconds = TL_MAX(now - client->paced_at, 0);
    client->paced_at = now;
    client->now = now;
    limit = has_left(&client->byte_pace, seconds) ? limit : 0;
    if (!has_left(&client->packet_pace, seconds)) {
        return false;
    }
    bool ack_due = client->options.reliable ? client->packets_unacknowledged >= LAZY_PACKETS ||
                                                  client->bytes_unacknowledged >= LAZY_BYTES
                                            : client->packets_unacknowledged > 0;
    if (client->failure.status != TL_OK || !(tl_channel_poll(channel, now, limit) || ack_due)) {
        return false;
    }
    tl_writer *writer = &client->packet;
    tl_writer_clear(writer);
    if (tl_write_flag(writer, client->receipts.newest.number != 0)) {
        tl_receipts_write_ack(&client->receipts, writer);
    }
    client->packets_unacknowledged = 0;
    client->bytes_unacknowledged = 0;
    (void)tl_channel_write(channel, writer, 8 * (size_t)PACKET_SIZE, limit);
    if (writer->failed) {
        (void)TL_OUT_OF_MEMORY(&client->failure);
        return false;
    }
    *packet = tl_writer_bytes(writer);
    client->packet_pace.left--;
    client->byte_pace.left -= (double)packet->size;
    return true;
}

static tl_status send_command(tl_client *client, int command, const tl_value *args,
                              tl_error *error) {
    TL_TRY(check_health(client, error));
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
    tl_write_count(message, (uint64_t)command);
    if (part->refers) {
        tl_write_count(message, moment.tick);
    }
    tl_row_write(message, part, row, &naming);
    tl_row_release(&client->replica.pool, part, row);
    return post(client, error);
}

uint32_t tl_client_send(tl_client *client, int command, const tl_value *args, tl_error *error) {
    return send_command(client, command, args, error) == TL_OK ? ++client->last_command : 0;
}
