// A client's life and its traffic.
#include "client/client.h"

#include "base/error.h"
#include "base/text.h"

enum {
    PACKET_SIZE = 1200,
    ACK_REPEATS = 2, // a lost ack would have messages sent again, and these cost less
};

static tl_status check_options(const tl_client_options *options, tl_error *error) {
    TL_TRY(tl_text_check(options->name, "a player's name", TL_MAX_GREETING_NAME, error));
    if (!(options->delay >= 0 && options->delay <= 0.5)) {
        return TL_FAIL(error, TL_RANGE, "the delay is from 0 to 0.5 seconds");
    }
    return TL_OK;
}

tl_client *tl_client_create(const tl_client_options *options, tl_error *error) {
    tl_client_options given = options != NULL ? *options : (tl_client_options){0};
    given.name = given.name != NULL ? given.name : "guest";
    if (check_options(&given, error) != TL_OK) {
        return NULL;
    }
    tl_client *client = tl_allocate(&given.allocator, 1, sizeof *client);
    if (client == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    memcpy(client->greeting.name, given.name, strlen(given.name) + 1);
    client->options = given;
    client->options.name = NULL;
    client->replica.pool.allocator = given.allocator;
    client->message.allocator = &client->options.allocator;
    client->tiles.messages.allocator = &client->options.allocator;
    client->packet.allocator = &client->options.allocator;
    tl_client_reset_link(client);
    return client;
}

void tl_client_destroy(tl_client *client) {
    if (client == NULL) {
        return;
    }
    if (client->overlay != NULL) {
        client->overlay->calls->destroy(client->overlay);
    }
    tl_client_let_go(client);
    tl_blob_release(&client->replica.pool, client->shared);
    tl_replica_free(&client->replica);
    tl_schema_destroy(client->schema);
    tl_channel_free(&client->channel);
    tl_writer_free(&client->message);
    tl_writer_free(&client->packet);
    tl_writer_free(&client->tiles.messages);
    tl_free(&client->options.allocator, client->sendings);
    tl_free(&client->options.allocator, client->way.fallbacks);
    tl_free(&client->options.allocator, client);
}

tl_status tl_client_check_health(const tl_client *client, tl_error *error) {
    if (client->failure.status != TL_OK && error != NULL) {
        *error = client->failure;
    }
    return client->failure.status;
}

// ---- Telling the game

void tl_client_empty_slot(tl_client *client, uint32_t slot, uint64_t tick) {
    tl_replica *replica = &client->replica;
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    if (callbacks->leave != NULL && tl_client_holds(client, tl_replica_id(replica, slot))) {
        callbacks->leave(callbacks->context, tl_replica_id(replica, slot));
    }
    if (client->overlay != NULL) {
        client->overlay->calls->touch(client->overlay, slot);
    }
    tl_replica_empty(replica, slot, tick);
}

// Within a session, a slot keeps the tick at which the server last had it emptied.
void tl_client_drop_schema(tl_client *client, bool same_session) {
    tl_replica *replica = &client->replica;
    if (client->overlay != NULL) {
        client->overlay->calls->forget(client->overlay);
    }
    for (uint32_t slot = 0; slot < replica->copies.count; slot++) {
        tl_client_empty_slot(client, slot, same_session ? replica->copies.items[slot].emptied : 0);
    }
    for (size_t page = 0; page < replica->rosters.count; page++) {
        replica->rosters.items[page].count = 0;
    }
    replica->tidings.count = 0;
    client->avatar = 0;
    tl_client_let_go(client);
    tl_blob_release(&replica->pool, client->shared);
    client->shared = NULL;
}

static void tell_leaves(tl_client *client, uint64_t tick) {
    const tl_replica *replica = &client->replica;
    for (size_t i = 0; i < replica->tidings.count; i++) {
        if (replica->tidings.items[i].what == TL_DEPARTED) {
            tl_client_empty_slot(client, replica->tidings.items[i].slot, tick);
        }
    }
}

// Of one sort, so that whatever a change refers to has entered first.
static void tell(const tl_client *client, tl_happening what, size_t first) {
    const tl_replica *replica = &client->replica;
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    for (size_t i = first; i < replica->tidings.count; i++) {
        const tl_tiding *tiding = &replica->tidings.items[i];
        if (tiding->what != what) {
            continue;
        }
        tl_entity entity = tl_replica_id(replica, tiding->slot);
        if (what == TL_ENTERED && callbacks->enter != NULL) {
            callbacks->enter(callbacks->context, entity);
        } else if (what == TL_CHANGED && callbacks->change != NULL) {
            callbacks->change(callbacks->context, entity, tiding->change);
        }
    }
}

void tl_client_tell_news(tl_client *client, size_t first) {
    if (client->overlay != NULL) {
        client->overlay->calls->edit_news(client->overlay, first);
    }
    tell(client, TL_ENTERED, first);
    tell(client, TL_CHANGED, first);
}

// ---- From the server

static tl_status check_digest(tl_client *client, uint64_t expected, tl_error *error) {
    uint64_t digest = 0;
    TL_TRY(tl_replica_digest(&client->replica, &digest, error));
    client->stats.digests_checked++;
    if (digest == expected) {
        return TL_OK;
    }
    client->stats.mismatches++;
    return tl_client_say(client, TL_SAY_MISMATCH, error);
}

static void take_mark(tl_client *client, uint32_t low_bits) {
    uint32_t answered = (uint32_t)client->stats.commands_answered;
    uint64_t beyond = tl_low_bits(client->earlier_commands + low_bits - answered, TL_MARK_BITS);
    if (beyond <= client->last_command - answered) {
        client->last_run = answered + (uint32_t)beyond;
    }
}

// Messages come after what they name has entered, and before it leaves.
static tl_status take_frame(tl_client *client, tl_reader *reader, const tl_header *header,
                            tl_error *error) {
    tl_trailer trailer = {0};
    if (!client->options.blind) {
        TL_TRY(tl_replica_read(&client->replica, reader, header, &trailer, error));
    }
    if (trailer.has_mark) {
        take_mark(client, trailer.ran);
    }
    tl_client_tell_news(client, 0);
    TL_TRY(tl_client_take_messages(client, false, error));
    if (client->departed) {
        // The view stands as it is until the next scene's takes its place.
        client->heard_farewell = true;
        return TL_REFUSED;
    }
    tell_leaves(client, header->tick);

    // A trailer supposes that every packet whose fate the server does not know has arrived.
    if ((trailer.has_digest || trailer.whole) &&
        tl_receipts_are_complete(&client->receipts, header)) {
        client->caught_up = trailer.whole;
        return trailer.has_digest ? check_digest(client, trailer.digest, error) : TL_OK;
    }
    return TL_OK;
}

// The first packet of a session answers its greeting, whose way stands in for a command's.
static void keep_time(tl_client *client, uint64_t tick) {
    bool first = client->clock.rate == 0;
    tl_clock_observe(&client->clock, client->schema->settings.tick_rate, tick, client->now);
    if (first) {
        tl_clock_time_arrival(&client->clock, client->first_greeted_at, tick);
    }
    tl_client_time_commands(client, tick);
}

static tl_status take_ordinary(tl_client *client, tl_reader *reader, tl_error *error) {
    tl_header header = {0};
    bool wanted = tl_receipts_read_header(&client->receipts, reader, &header);
    client->channel.now = client->now;
    if (wanted && !tl_channel_read(&client->channel, reader)) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (!wanted || reader->failed) {
        return TL_OK;
    }
    client->packets_unacknowledged++;
    client->bytes_unacknowledged += reader->bytes.size;
    TL_TRY(tl_client_take_messages(client, true, error));
    if (client->schema != NULL) {
        keep_time(client, header.tick);
    }
    return take_frame(client, reader, &header, error);
}

// Until it is admitted, a client cannot tell what an ordinary packet follows on from.
static tl_status take_packet(tl_client *client, tl_bytes packet, tl_error *error) {
    tl_reader reader = {.bytes = packet};
    tl_packet_type type = tl_read_packet_type(&reader);
    if (type == TL_PACKET_FAREWELL) {
        return tl_client_take_farewell(client, &reader, error);
    }
    if (type == TL_PACKET_ADMISSION && !client->admitted) {
        TL_TRY(tl_client_take_admission(client, &reader, error));
    } else if (type == TL_PACKET_ORDINARY && client->admitted && !reader.failed) {
        TL_TRY(take_ordinary(client, &reader, error));
    }
    bool out_of_turn = client->options.reliable && !client->admitted;
    if (!tl_expect(&reader, type != TL_PACKET_GREETING && !out_of_turn)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed packet of %zu bytes", packet.size);
    }
    return TL_OK;
}

tl_status tl_client_receive(tl_client *client, tl_bytes packet, double now, tl_error *error) {
    TL_TRY(tl_client_check_health(client, error));
    tl_client_advance(client, now);
    client->stats.packets_received++;
    client->stats.bytes_received += packet.size;
    client->caught_up = false;
    if (client->overlay != NULL) {
        client->overlay->calls->begin_packet(client->overlay);
    }
    if (take_packet(client, packet, &client->failure) == TL_REFUSED && client->way.redirected) {
        tl_error_set(&client->failure, TL_REFUSED, "sent to the scene %s", client->greeting.scene);
    }
    if (client->overlay != NULL) {
        client->overlay->calls->end_packet(client->overlay);
    }
    return tl_client_check_health(client, error);
}

// ---- To the server

// Whether something may be sent. Until the welcome gives a rate, acks are all there is.
static bool has_left(tl_pace *pace, double seconds) {
    pace->left = TL_MIN(pace->left + seconds * pace->rate, pace->rate);
    return pace->rate == 0 || pace->left > 0;
}

// Over a reliable transport an ack only keeps the server's window open.
static bool is_ack_due(const tl_client *client) {
    if (!client->options.reliable) {
        return client->packets_unacknowledged > 0;
    }
    return client->packets_unacknowledged >= TL_LAZY_PACKETS ||
           client->bytes_unacknowledged >= TL_LAZY_BYTES;
}

static bool write_ordinary(tl_client *client, double now) {
    tl_channel *channel = &client->channel;
    double seconds = TL_MAX(now - client->paced_at, 0);
    client->paced_at = now;
    uint64_t limit = has_left(&client->byte_pace, seconds) ? tl_client_command_limit(client) : 0;
    if (!has_left(&client->packet_pace, seconds) ||
        !(tl_channel_poll(channel, now, limit) || is_ack_due(client))) {
        return false;
    }
    tl_writer *writer = &client->packet;
    if (tl_write_flag(writer, client->receipts.newest.number != 0)) {
        tl_receipts_write_ack(&client->receipts, writer);
    }
    client->packets_unacknowledged = 0;
    client->bytes_unacknowledged = 0;
    if (channel->owes_ack) {
        client->acks_to_repeat = client->options.reliable ? 0 : ACK_REPEATS;
    } else if (client->acks_to_repeat > 0) {
        client->acks_to_repeat--;
        channel->owes_ack = true;
    }
    (void)tl_channel_write(channel, writer, 8 * (size_t)PACKET_SIZE, limit);
    client->packet_pace.left--;
    client->byte_pace.left -= (double)tl_writer_bytes(writer).size;
    return true;
}

bool tl_client_next_packet(tl_client *client, double now, tl_bytes *packet) {
    tl_client_advance(client, now);
    tl_writer_clear(&client->packet);
    if (client->failure.status != TL_OK ||
        !(client->admitted ? write_ordinary(client, now) : tl_client_write_greeting(client, now))) {
        return false;
    }
    if (client->packet.failed) {
        (void)TL_OUT_OF_MEMORY(&client->failure);
        return false;
    }
    *packet = tl_writer_bytes(&client->packet);
    return true;
}
