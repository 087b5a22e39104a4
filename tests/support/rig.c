#include "rig.h"

#include "base/error.h"
#include "link/greeting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- The rules.

static test_peer *peer_of(const test_rig *rig, tl_player player) {
    const char *name = tl_player_name(rig->world, player);
    for (size_t i = 0; i < rig->peers.count; i++) {
        if (strcmp(rig->peers.items[i]->name, name) == 0) {
            return rig->peers.items[i];
        }
    }
    return NULL;
}

// A greeting that was tampered with may bear no peer's name, or another's.
static void on_join(void *context, tl_world *world, tl_player player) {
    test_peer *peer = peer_of(context, player);
    if (peer != NULL && peer->player == 0) {
        peer->player = player;
    }
    if (peer != NULL && peer->player == player && peer->joins++ > 0) {
        peer->hits_heard = peer->hits_due.count;
        return;
    }
    if (peer == NULL || !peer->options.eyeless) {
        assert_ok(tl_player_look_from(world, player, 0, 0, 0, &error));
    }
}

static void on_tick(void *context, tl_world *world) {
    test_rig *rig = context;
    assert_ptr_equal(world, rig->world);
    if (rig->on_tick != NULL) {
        rig->on_tick(rig);
    }
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    test_peer *peer = peer_of(context, player);
    if (peer == NULL || peer->player != player || peer->tamper != NULL) {
        return NULL;
    }
    peer->commands_run++;
    if (command == SAY) {
        tl_audience all = {.tag = TL_TO_ALL};
        assert_ok_or_starved(peer->rig, tl_world_emit(world, all, CHAT, args, &error));
    } else if (command == USE) {
        assert_ok(tl_entity_remove(world, args[1].entity, &error));
    } else {
        require(args[0].number > peer->last_count, "count %g ran out of turn", args[0].number);
        peer->last_count = (uint32_t)args[0].number;
        peer->counts_run++;
        if (peer->last_count % 5 <= 1) {
            assert_ok_or_starved(peer->rig, tl_world_reply(world, args[0], &error));
        }
        return peer->last_count % 5 == 0 ? "not fives" : NULL;
    }
    return NULL;
}

// ---- Setting up.

test_rig *rig_create(const rig_options *options) {
    rig_options chosen = options != NULL ? *options : (rig_options){0};
    chosen.settings.view_radius += chosen.settings.view_radius == 0 ? 50 : 0;
    chosen.settings.view_margin += chosen.settings.view_margin == 0 ? 1 : 0;
    if (chosen.server.min_budget == 0 && chosen.server.max_budget == 0) {
        chosen.server.min_budget = UINT32_MAX;
    }
    test_rig *rig = calloc(1, sizeof *rig);
    require(rig != NULL && TL_PUSH(NULL, &rig->entities, 0), "out of memory");
    rig->random.state = chosen.seed;
    rig->now = chosen.start_time;
    rig->world = sample_world(&chosen.settings,
                              &(tl_world_options){
                                  .rules = {rig, on_join, NULL, on_tick, .command = on_command},
                                  .first_tick = chosen.first_tick,
                                  .allocator = heap_allocator(&rig->heap),
                              });
    rig->settings = tl_schema_settings(tl_world_schema(rig->world));
    plane_named(rig->world, "cellar");
    rig->server = tl_server_create(rig->world, &chosen.server, NULL);
    assert_non_null(rig->server);
    return rig;
}

static void peer_destroy(test_peer *peer) {
    tl_client_destroy(peer->client);
    assert_int_equal(peer->heap.blocks, 0);
    tl_netsim_destroy(peer->up);
    tl_netsim_destroy(peer->down);
    tl_table_free(&peer->entitled, NULL);
    tl_table_free(&peer->mirror_index, NULL);
    free(peer->mirror.items);
    free(peer->hits_due.items);
    free(peer);
}

void rig_destroy(test_rig *rig) {
    for (size_t i = 0; i < rig->peers.count; i++) {
        peer_destroy(rig->peers.items[i]);
    }
    tl_server_destroy(rig->server);
    sample_world_destroy(rig->world);
    assert_int_equal(rig->heap.blocks, 0);
    free(rig->peers.items);
    free(rig->entities.items);
    free(rig->hits.items);
    free(rig);
}

static void open_transport(test_peer *peer) {
    tl_connection_options options = {.user = peer,
                                     .reliable = peer->options.reliable,
                                     .packet_size = peer->options.packet_size,
                                     .whole_view = peer->options.whole_view,
                                     .account = peer->options.account};
    peer->connection = tl_server_accept(peer->rig->server, &options, &peer->dropped);
}

static void lay_links(test_peer *peer) {
    tl_netsim_destroy(peer->up);
    tl_netsim_destroy(peer->down);
    peer->up = tl_netsim_create(tl_random_next(&peer->rig->random), NULL, NULL);
    peer->down = tl_netsim_create(tl_random_next(&peer->rig->random), NULL, NULL);
    peer_set_link(peer, peer->options.link, peer->options.link);
}

test_peer *rig_connect(test_rig *rig, const peer_options *options) {
    test_peer *peer = calloc(1, sizeof *peer);
    require(peer != NULL && TL_PUSH(NULL, &rig->peers, peer), "out of memory");
    peer->rig = rig;
    peer->options = options != NULL ? *options : (peer_options){0};
    peer->eye.radius = rig->settings->view_radius;
    (void)snprintf(peer->name, sizeof peer->name, "peer%zu", rig->peers.count);
    lay_links(peer);

    tl_client_options client = {.name = peer->name,
                                .callbacks = mirror_callbacks(peer),
                                .reliable = peer->options.reliable,
                                .delay = peer->options.delay,
                                .blind = peer->options.blind,
                                .allocator = heap_allocator(&peer->heap)};
    peer->client = tl_client_create(&client, NULL);
    assert_non_null(peer->client);
    open_transport(peer);
    return peer;
}

// ---- Stepping.

bool peer_is_connected(const test_peer *peer) {
    return peer->dropped.status == TL_OK && peer->failed.status == TL_OK;
}

static bool is_checked(const test_peer *peer) {
    return peer->tamper == NULL && !peer->options.blind && peer_is_connected(peer);
}

static void transmit(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    if (peer->tamper != NULL) {
        peer->tamper(peer, link, packet);
    } else {
        assert_ok(tl_netsim_send(link, packet, peer->rig->now, &error));
    }
}

static void run_client(test_peer *peer) {
    double now = peer->rig->now;
    size_t received = 0;
    tl_bytes packet;
    while (peer->failed.status == TL_OK && tl_netsim_receive(peer->down, now, &packet)) {
        uint8_t *copy = exact_copy(packet.data, packet.size);
        tl_client_receive(peer->client, (tl_bytes){copy, packet.size}, now, &peer->failed);
        free(copy);
        received++;
    }
    if (received > 0 && is_checked(peer)) {
        mirror_check(peer);
    }
    while (tl_client_next_packet(peer->client, now, &packet)) {
        transmit(peer, peer->up, packet);
    }
}

static void run_clients(test_rig *rig) {
    for (size_t i = 0; i < rig->peers.count; i++) {
        test_peer *peer = rig->peers.items[i];
        if (!peer->paused && !peer->cut && peer_is_connected(peer)) {
            run_client(peer);
        }
    }
}

static void feed_server(test_peer *peer) {
    tl_bytes packet;
    while (peer->dropped.status == TL_OK && tl_netsim_receive(peer->up, peer->rig->now, &packet)) {
        uint8_t *copy = exact_copy(packet.data, packet.size);
        tl_server_receive(peer->rig->server, peer->connection, (tl_bytes){copy, packet.size},
                          &peer->dropped);
        free(copy);
    }
}

static void note_hits_due(test_peer *peer) {
    for (size_t i = 0; i < peer->rig->hits.count; i++) {
        pending_hit hit = peer->rig->hits.items[i];
        tl_audience to = hit.audience;
        if (to.tag == TL_TO_ALL || (to.tag == TL_TO_PLAYER && to.player == peer->player) ||
            (to.tag == TL_TO_NEARBY && oracle_reaches(peer, to.plane, to.x, to.y, 1))) {
            require(TL_PUSH(NULL, &peer->hits_due, hit.number), "out of memory");
        }
    }
}

// A farewell skips the link, so that tests see what the client makes of it.
static void take_output(tl_output output) {
    test_peer *peer = output.user;
    if (peer->cut || output.connection != peer->connection) {
        return;
    }
    if (output.dropped != NULL) {
        assert_int_not_equal(peer->farewell.status, TL_OK);
        if (peer->dropped.status == TL_OK) {
            tl_error_set(&peer->dropped, TL_REFUSED, "%s", output.dropped);
        }
        return;
    }
    size_t most = peer->options.packet_size != 0 ? peer->options.packet_size : 1200;
    assert_in_range(output.packet.size, 1, peer->options.reliable ? TL_MAX_SERVER_PACKET : most);
    if (tl_read_packet_type(&(tl_reader){.bytes = output.packet}) == TL_PACKET_FAREWELL) {
        tl_client_receive(peer->client, output.packet, peer->rig->now, &peer->farewell);
        return;
    }
    assert_int_equal(peer->dropped.status, TL_OK);
    peer->packets++;
    peer->bytes += output.packet.size;
    peer->largest_packet = TL_MAX(peer->largest_packet, output.packet.size);
    peer->transcript = tl_hash_bytes(peer->transcript, output.packet.data, output.packet.size);
    transmit(peer, peer->down, output.packet);
}

static void run_server(test_rig *rig) {
    for (size_t i = 0; i < rig->peers.count; i++) {
        feed_server(rig->peers.items[i]);
    }
    uint64_t tick = tl_world_tick(rig->world);
    assert_ok_or_starved(rig, tl_server_tick(rig->server, &error));
    bool ticked = tl_world_tick(rig->world) != tick;
    for (size_t i = 0; ticked && i < rig->peers.count; i++) {
        test_peer *peer = rig->peers.items[i];
        if (tl_player_name(rig->world, peer->player) != NULL && is_checked(peer)) {
            oracle_record(peer);
            note_hits_due(peer);
        }
    }
    rig->hits.count = ticked ? 0 : rig->hits.count;
    for (tl_output output; tl_server_next_output(rig->server, &output);) {
        take_output(output);
    }
}

void rig_run(test_rig *rig, int steps) {
    for (int step = 0; step < steps; step++) {
        run_clients(rig);
        rig->now += 1.0 / rig->settings->tick_rate;
        run_server(rig);
        run_clients(rig);
    }
}

// What is still wrong or outstanding, or NULL.
static const char *unsettled(const test_peer *peer) {
    require(peer->failed.status == TL_OK || peer->tamper != NULL || peer->heap.refusals > 0,
            "%s failed: %s", peer->name, peer->failed.message);
    if (!is_checked(peer) || peer->paused || peer->cut) {
        return NULL;
    }
    if (!tl_client_is_connected(peer->client) || tl_client_schema(peer->client) == NULL) {
        return "it is not ready";
    }
    if (peer->commands_answered != peer->commands_sent ||
        peer->counts_run + peer->counts_given_up != peer->counts_sent) {
        return "a command has not been run and answered";
    }
    return peer->hits_heard != peer->hits_due.count ? "a hit is unheard" : oracle_difference(peer);
}

void rig_hold(test_rig *rig, int steps) {
    int patience = 120 * rig->settings->tick_rate;
    for (int held = 0, waited = 0; held < steps; held++, waited++) {
        rig_run(rig, 1);
        for (size_t i = 0; i < rig->peers.count; i++) {
            const char *wrong = unsettled(rig->peers.items[i]);
            require(wrong == NULL || waited < patience, "%s: %s", rig->peers.items[i]->name, wrong);
            held = wrong != NULL ? -1 : held;
        }
    }
}

void rig_settle(test_rig *rig) {
    rig_hold(rig, 30);
    for (size_t i = 0; i < rig->peers.count; i++) {
        const test_peer *peer = rig->peers.items[i];
        require(!is_checked(peer) || tl_client_get_stats(peer->client).mismatches == 0,
                "%s counted a mismatch", peer->name);
    }
}

// ---- Acting.

tl_entity rig_spawn(test_rig *rig, int kind, double x, double y) {
    tl_error failure;
    tl_entity entity = tl_entity_spawn(rig->world, kind, 0, (tl_pose){.x = x, .y = y}, &failure);
    require(entity != 0 || rig->heap.refusals > 0, "%s", failure.message);
    if (entity != 0) {
        set_field(rig->world, entity, SERIAL, tl_number((double)rig->entities.count));
        require(TL_PUSH(NULL, &rig->entities, entity), "out of memory");
    }
    return entity;
}

void rig_hit(test_rig *rig, tl_audience audience, tl_entity victim) {
    pending_hit hit = {++rig->hit_count, audience};
    tl_value args[] = {tl_number(hit.number), tl_reference(victim),
                       tl_entity_get(rig->world, victim, SERIAL)};
    tl_error failure;
    if (tl_world_emit(rig->world, audience, HIT, args, &failure) == TL_OK) {
        require(TL_PUSH(NULL, &rig->hits, hit), "out of memory");
    } else {
        require(rig->heap.refusals > 0, "%s", failure.message);
    }
}

tl_conditions link_of_seed(uint64_t seed) {
    return (tl_conditions){.delay = 0.025 * (double)(1 + seed % 3),
                           .jitter = 0.02,
                           .loss = 0.1 * (double)((seed + 3) % 5),
                           .duplication = 0.05,
                           .reordering = 0.05};
}

void peer_set_link(test_peer *peer, tl_conditions down, tl_conditions up) {
    assert_ok(tl_netsim_set(peer->down, &down, &error));
    assert_ok(tl_netsim_set(peer->up, &up, &error));
}

void peer_look(test_peer *peer, test_eye eye) {
    tl_world *world = peer->rig->world;
    assert_ok(tl_player_look_from(world, peer->player, eye.plane, eye.x, eye.y, &error));
    assert_ok(tl_player_set_view_radius(world, peer->player, eye.radius, &error));
    peer->eye = eye;
    peer->options.eyeless = false;
}

void peer_disconnect(test_peer *peer) {
    tl_server_disconnect(peer->rig->server, peer->connection);
    tl_error_set(&peer->dropped, TL_REFUSED, "the test ended it");
}

void peer_cut(test_peer *peer, bool server_knows) {
    if (server_knows) {
        tl_server_suspend(peer->rig->server, peer->connection);
    }
    peer->cut = true;
    lay_links(peer);
}

void peer_reconnect(test_peer *peer) {
    assert_ok(tl_client_reconnect(peer->client, &error));
    peer->cut = false;
    peer->dropped = (tl_error){0};
    peer->farewell = (tl_error){0};
    lay_links(peer);
    open_transport(peer);
}

uint32_t peer_send(test_peer *peer, int command, const tl_value *args) {
    tl_error failure;
    uint32_t sequence = tl_client_send(peer->client, command, args, &failure);
    if (sequence == 0) {
        require(peer->heap.refusals > 0, "%s", failure.message);
        return 0;
    }
    assert_int_equal(sequence, ++peer->commands_sent);
    return sequence;
}

void peer_count(test_peer *peer) {
    peer->counts_sent += peer_send(peer, COUNT, VALUES(tl_number(peer->commands_sent + 1))) != 0;
}
