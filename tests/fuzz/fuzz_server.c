// tl_server_receive: a client says anything, while the world churns and a bystander plays.
//
// A rule sees only arguments of the declared types, the bystander's replica stays right, no packet
// is over its size, and memory stays bounded and is all given back.
#include "session.h"

#include "sync/server.h"

enum {
    MAX_TICKS = 60,
    MAX_TRANSPORTS = 4,

    // For the world, and for each session a channel that holds the largest command and a window.
    MAX_MEMORY = (1 + MAX_TRANSPORTS) << 20,
};

static tl_receipts receipts;
static tl_rules rig_rules;

static void listen_only(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    (void)peer;
    (void)link;
    tl_reader reader = {.bytes = packet};
    if (tl_read_packet_type(&reader) == TL_PACKET_ORDINARY) {
        tl_receipts_read_header(&receipts, &reader, &(tl_header){0});
    }
}

static const char *check_command(void *context, tl_world *world, tl_player player, int command,
                                 const tl_value *args) {
    const tl_shape *shape = tl_schema_shape(tl_world_schema(world), TL_COMMAND, command);
    for (int i = 0; i < shape->field_count; i++) {
        check_value(&shape->fields[i].type, args[i]);
    }
    if (command == USE) {
        assert_true(args[0].entity == 0 || tl_entity_owner(world, args[0].entity) == player);
        assert_true(args[1].entity == 0 || tl_entity_kind(world, args[1].entity) == ROCK);
    }
    check_text(tl_player_name(world, player), TL_MAX_PLAYER_NAME);
    return rig_rules.command(context, world, player, command, args);
}

static void send_packet(const session *self, tl_bytes packet) {
    tl_server *server = self->rig->server;
    tl_error error;
    if (!succeeded(tl_server_receive(server, self->peer->connection, packet, &error), &error)) {
        assert_int_equal(tl_server_player(server, self->peer->connection), 0);
    }
}

// It acknowledges all that has been sent.
static void send_message(const session *self, tl_bytes message) {
    const tl_viewer *viewer = tl_server_viewer(self->rig->server, self->peer->connection);
    if (viewer == NULL) {
        return;
    }
    tl_writer packet = {.allocator = &(tl_allocator){0}};
    if (tl_write_flag(&packet, receipts.newest.number != 0)) {
        tl_receipts_write_ack(&receipts, &packet);
    }
    write_message(&packet, viewer->channel.sent, viewer->channel.received, message);
    send_packet(self, tl_writer_bytes(&packet));
    tl_writer_free(&packet);
}

static void reconnect(const session *self, uint64_t how) {
    tl_server *server = self->rig->server;
    test_peer *peer = self->peer;
    if (how % 3 == 0) {
        tl_server_suspend(server, peer->connection);
    } else if (how % 3 == 1) {
        tl_server_disconnect(server, peer->connection);
    }
    peer->options.reliable ^= (how & 0x80) != 0;
    peer->options.packet_size = how & 0x40 ? 64 : peer->options.packet_size;
    peer->dropped = (tl_error){0};
    tl_connection_options options = {.user = peer,
                                     .reliable = peer->options.reliable,
                                     .packet_size = peer->options.packet_size,
                                     .account = peer->options.account};
    peer->connection = tl_server_accept(server, &options, NULL);
    assert_int_not_equal(peer->connection, 0);

    // The rig draws a seed for each link that it lays, and a recorded session must recur.
    for (int i = 0; i < 4; i++) {
        tl_random_next(&self->rig->random);
    }
}

void fuzz_run(tl_bytes input) {
    script_record next = {0};
    script_next(&input, SESSION_OPS, &next);
    session self = session_open(next.bytes, listen_only);
    self.peer->paused = true;
    receipts = (tl_receipts){0};
    rig_rules = self.rig->world->rules;
    self.rig->world->rules.command = check_command;

    int ticks = 0;
    int transports = 1;
    while (script_next(&input, SESSION_OPS, &next)) {
        if (next.op == PACKET) {
            send_packet(&self, next.bytes);
        } else if (next.op == MESSAGE) {
            send_message(&self, next.bytes);
        } else if (next.op == RECONNECT && transports++ < MAX_TRANSPORTS) {
            reconnect(&self, take_number(&next.bytes, 1));
        } else if (next.op == MIGRATE && ticks++ < MAX_TICKS) {
            session_migrate(&self);
        } else if (next.op == TICK && ticks++ < MAX_TICKS) {
            session_tick(&self);
            for (uint64_t more = take_number(&next.bytes, 1); more > 0 && ticks < MAX_TICKS;
                 more--, ticks++) {
                rig_run(self.rig, 1);
            }
        }
    }
    rig_hold(self.rig, 1);
    const test_peer *first = self.rig->peers.items[0];
    if (first != self.peer) {
        require(peer_is_connected(first), "the bystander was dropped: %s", first->dropped.message);
        assert_int_equal(tl_client_get_stats(first->client).mismatches, 0);
    }
    assert_in_range(self.rig->heap.peak_bytes, 0, MAX_MEMORY);
    rig_destroy(self.rig);
}

void fuzz_make_seeds(void) {
    session_save_seeds(true);
}
