#include "session.h"

#include "base/text.h"
#include "client/client.h"
#include "link/greeting.h"
#include "world/world.h"

#include <tellus/tiles.h>

#include <math.h>
#include <stdlib.h>

enum {
    POPULATION = 6,
    REACH = 40,
    ACCOUNT = 7,
};

session session_open(tl_bytes first, void (*tamper)(test_peer *, tl_netsim *, tl_bytes)) {
    session self = {.flags = (unsigned)take_number(&first, 1)};

    // At this rate a digest comes soon.
    rig_options options = {.seed = take_number(&first, 1), .settings.tick_rate = 5};
    options.settings.shared_tiles = self.flags & WITH_TILES;
    if (self.flags & TIGHT_LIMITS) {
        options.server = (tl_server_options){.packets_per_second = 8,
                                             .bytes_per_second = 150,
                                             .commands_per_second = 2,
                                             .max_command = 100,
                                             .max_budget = 2000,
                                             .linger = 1};
    }
    self.rig = rig_create(&options);
    if ((self.flags & WITH_BYSTANDER) && !(self.flags & TIGHT_LIMITS)) {
        rig_connect(self.rig, NULL);
        rig_run(self.rig, 1);
    }
    self.peer = rig_connect(self.rig, &(peer_options){
                                          .reliable = self.flags & RELIABLE,
                                          .packet_size = self.flags & SMALL_PACKETS ? 64 : 0,
                                          .account = ACCOUNT,
                                      });
    self.peer->tamper = tamper;
    return self;
}

static void change_tiles(tl_world *world) {
    static const char rows[] = "########\n#......#\n#...~..#\n########";
    if (tl_world_tick(world) % 4 == 0) {
        (void)tl_tiles_create_from_text(world, 0, rows, NULL, NULL);
    }
    (void)tl_tiles_set(world, 0, (int)(tl_world_tick(world) % 8), 1, '+', NULL);
}

void session_tick(const session *self) {
    if (self->flags & WITH_TILES) {
        change_tiles(self->rig->world);
    }
    rig_churn(self->rig, POPULATION, REACH);
    rig_run(self->rig, 1);
}

// The rig expects a bystander's commands to run, which a migration would refuse.
void session_migrate(const session *self) {
    test_rig *rig = self->rig;
    if (rig->peers.count > 1) {
        return;
    }
    tl_schema *old = (tl_schema *)tl_world_schema(rig->world);
    tl_schema *next = sample_schema(rig->settings);
    assert_ok(tl_world_migrate(rig->world, &(tl_migration){next, rig->world->rules, NULL}, &error));
    rig->settings = tl_schema_settings(next);
    tl_schema_destroy(old);
}

void write_message(tl_writer *packet, uint64_t heard, uint64_t position, tl_bytes message) {
    tl_channel channel = {.sure = true,
                          .acknowledged = position,
                          .sent = position,
                          .posted = position,
                          .owes_ack = true,
                          .out.base = position,
                          .received = heard};
    assert_true(message.size == 0 || tl_channel_post(&channel, message));
    tl_channel_write(&channel, packet, SIZE_MAX / 2, UINT64_MAX);
    assert_false(packet->failed);
    tl_channel_free(&channel);
}

// ---- Recording

// Reads one direction as its receiver would, to find the messages in it.
static struct {
    bool for_server;
    bool lossy;
    tl_random random;
    script packets;
    script messages;
    tl_receipts receipts;
    tl_channel channel;
} tap;

static void note(int op, const void *bytes, size_t size) {
    script_add(&tap.packets, op, bytes, size);
    script_add(&tap.messages, op, bytes, size);
}

static void note_packet(tl_bytes packet) {
    tl_reader reader = {.bytes = packet};
    if (tl_read_packet_type(&reader) != TL_PACKET_ORDINARY) {
        note(PACKET, packet.data, packet.size);
        return;
    }
    script_add(&tap.packets, PACKET, packet.data, packet.size);
    if (!tap.for_server) {
        tl_receipts_read_header(&tap.receipts, &reader, &(tl_header){0});
    } else if (tl_read_flag(&reader)) {
        tl_flight_read_ack(&(tl_flight){.last.number = UINT32_MAX}, &reader);
    }
    assert_true(tl_channel_read(&tap.channel, &reader));
    for (tl_bytes message; tl_channel_peek(&tap.channel, &message) == TL_OK;) {
        tl_channel_take(&tap.channel, message);
        script_add(&tap.messages, MESSAGE, message.data, message.size);
    }
}

static void eavesdrop(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    if (tap.lossy && random_chance(&tap.random, 0.2)) {
        return;
    }
    if ((link == peer->up) == tap.for_server) {
        note_packet(packet);
    }
    assert_ok(tl_netsim_send(link, packet, peer->rig->now, &error));
}

static void send_a_command(const session *self) {
    tl_client *client = self->peer->client;
    tl_value thing = tl_none();
    tl_value rock = tl_none();
    for (tl_entity id = 0; (id = tl_client_next_entity(client, id)) != 0;) {
        rock = tl_client_kind(client, id) == ROCK ? tl_reference(id) : rock;
        thing = tl_client_kind(client, id) == THING ? tl_reference(id) : thing;
    }
    const tl_value *args[] = {
        [COUNT] = VALUES(tl_number(7)),
        [USE] = VALUES(thing, rock),
        [SAY] = VALUES(tl_text("h\u00e9llo"), LIST(thing, rock)),
    };
    int command = random_int(&tap.random, COUNT, SAY);
    if (tl_client_send(client, command, args[command], NULL) != 0 && !tap.for_server) {
        note(COMMAND, &(uint8_t){COUNT}, 1);
    }
}

static const char *answer_richly(void *context, tl_world *world, tl_player player, int command,
                                 const tl_value *args) {
    (void)context;
    (void)player;
    if (command == SAY) {
        assert_ok(tl_world_emit(world, (tl_audience){.tag = TL_TO_ALL}, CHAT, args, &error));
        assert_ok(tl_world_reply(world,
                                 MAP(tl_text("to"), args[1], tl_number(2),
                                     LIST(args[0], tl_number(-0.5), tl_bool(true), tl_none())),
                                 &error));
    }
    return command == COUNT ? "not now" : NULL;
}

// Half way, something happens to the session. Most of them are short, so that they run fast.
static void record_session(uint8_t flags, uint8_t seed) {
    const uint8_t first[] = {flags, seed};
    tap.lossy = (flags & LOSSY) && !(flags & RELIABLE);
    tap.receipts = (tl_receipts){0};
    tap.channel = (tl_channel){.most = TL_MAX_SERVER_MESSAGE};
    note(PACKET, first, sizeof first);
    session self = session_open((tl_bytes){first, sizeof first}, eavesdrop);
    if (self.rig->peers.count == 1) {
        self.rig->world->rules.command = answer_richly;
    }
    int ticks = seed % 4 == 0 || (flags & SMALL_PACKETS) ? 16 : 8;
    for (int tick = 0; tick < ticks; tick++) {
        if (tick == ticks / 2 && seed % 3 == 0) {
            peer_cut(self.peer, true);
            peer_reconnect(self.peer);
            note(RECONNECT, NULL, 0);
        } else if (tick == ticks / 2 && seed % 3 == 1) {
            session_migrate(&self);
            note(MIGRATE, NULL, 0);
        } else if (tick == ticks / 2 + 2 && seed % 3 == 2) {
            assert_ok(tl_client_say(self.peer->client, TL_SAY_MISMATCH, &error));
        }
        send_a_command(&self);
        session_tick(&self);
        note(TICK, NULL, 0);
    }
    rig_destroy(self.rig);
    tl_channel_free(&tap.channel);
    fuzz_save_seed(&tap.packets);
    fuzz_save_seed(&tap.messages);
}

void session_save_seeds(bool for_server) {
    static const uint8_t flags[] = {
        0,
        RELIABLE,
        SMALL_PACKETS,
        LOSSY,
        LOSSY | SMALL_PACKETS,
        RELIABLE | WITH_BYSTANDER,
        WITH_BYSTANDER,
        RELIABLE | TIGHT_LIMITS,
        RELIABLE | WITH_TILES,
    };
    tap.for_server = for_server;
    for (size_t seed = 0; seed < 3 * TL_COUNT_OF(flags); seed++) {
        record_session(flags[seed / 3], (uint8_t)seed);
    }
}

// ---- Values

void check_text(const char *text, size_t most) {
    require(strlen(text) <= most && tl_text_is_valid(text, strlen(text)), "text is unfit");
}

static void check_items(const tl_type *type, tl_value value) {
    assert_int_equal(value.tag, type->tag == TL_LIST ? TL_VALUE_LIST : TL_VALUE_MAP);
    assert_in_range(value.count, 0, type->limit);
    for (uint32_t i = 0; i < value.count; i++) {
        check_value(type->item, tl_value_item(value, i));
        if (type->tag == TL_MAP) {
            check_value(type->key, tl_value_key(value, i));
            assert_value(tl_value_find(value, tl_value_key(value, i)), tl_value_item(value, i));
        }
    }
}

void check_value(const tl_type *type, tl_value value) {
    double slack = type->tag == TL_FIXED ? type->step : 0.5; // a range's ends are rounded too
    switch (type->tag) {
    case TL_BOOL:
        assert_true(value.tag == TL_VALUE_BOOL && (value.number == 0 || value.number == 1));
        break;
    case TL_INT:
    case TL_FIXED:
        require(value.tag == TL_VALUE_NUMBER && isfinite(value.number) &&
                    value.number >= type->min - slack && value.number <= type->max + slack,
                "%.17g is not from %.17g to %.17g", value.number, type->min, type->max);
        break;
    case TL_ANGLE:
        assert_true(value.tag == TL_VALUE_NUMBER && value.number >= 0 && value.number < 360);
        break;
    case TL_ENUM:
        assert_true(value.tag == TL_VALUE_TEXT && value.number < type->limit);
        assert_string_equal(value.text, type->names[(size_t)value.number]);
        break;
    case TL_STRING:
        assert_true(value.tag == TL_VALUE_TEXT && strlen(value.text) == value.count);
        check_text(value.text, type->limit);
        break;
    case TL_ENTITY:
        assert_int_equal(value.tag, value.entity != 0 ? TL_VALUE_ENTITY : TL_VALUE_NONE);
        break;
    default:
        check_items(type, value);
    }
}
