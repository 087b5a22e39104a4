// A tap accounts for every bit of what was really sent, as the client takes it, and changes none.
#include "client/client.h"
#include "host/crew.h"
#include "host/tap.h"
#include "support/rig.h"
#include "sync/capture.h"
#include "world/scenery.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#define ELLIPSIS "\xE2\x80\xA6"

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static size_t number_of(const json_t *object, const char *key) {
    assert_true(json_is_integer(json_object_get(object, key)));
    return (size_t)json_integer_value(json_object_get(object, key));
}

static bool is(const json_t *span, const char *label) {
    return strcmp(text_of(span, "label"), label) == 0;
}

// ---- Auditing a frame

typedef struct audit {
    test_peer *peer;
    json_t *seen; // labels, and what else has been met, as keys
    uint64_t tick;
    bool arrived; // the client has taken in this frame, and no later one
    tl_bytes packet;
    size_t spans;
    tl_entity id; // the client's, for the slot in hand
} audit;

static void see(const audit *a, const char *what) {
    assert_int_equal(json_object_set_new(a->seen, what, json_true()), 0);
}

static tl_reader reader_at(const audit *a, const json_t *span) {
    return (tl_reader){a->packet, .bits = number_of(span, "start")};
}

static uint64_t bits_of(const audit *a, const json_t *span, size_t count) {
    tl_reader reader = reader_at(a, span);
    assert_int_equal(number_of(span, "bits"), count);
    return tl_read(&reader, (int)count);
}

// Wherever the bits speak for themselves, they must lie just where the span says.
static void audit_bits(const audit *a, const json_t *span) {
    static const char *const moods[] = {"\"calm\"", "\"angry\"", "\"asleep\"", ""};
    const char *label = text_of(span, "label");
    const char *value = text_of(span, "value");
    tl_reader reader = reader_at(a, span);
    if (is(span, "thing.flag")) {
        assert_string_equal(value, bits_of(a, span, 1) != 0 ? "true" : "false");
    } else if (is(span, "thing.mood")) {
        assert_string_equal(value, moods[bits_of(a, span, 2)]);
    } else if (is(span, "thing.aim")) {
        assert_about(strtod(value, NULL), (double)bits_of(a, span, 8) * 360 / 256);
    } else if (is(span, "digest of the whole view")) {
        assert_int_equal(strtoull(value, NULL, 16), bits_of(a, span, 32));
    } else if (strstr(label, " unchanged") != NULL || strncmp(label, "no ", 3) == 0) {
        assert_int_equal(bits_of(a, span, 1), 0);
    } else if (is(span, "padding")) {
        assert_in_range(number_of(span, "bits"), 1, 7);
        assert_int_equal(bits_of(a, span, number_of(span, "bits")), 0);
    } else if (strstr(label, " leaves") != NULL || strstr(label, " is skipped") != NULL) {
        assert_int_equal(tl_read_op(&reader), strstr(label, " leaves") ? TL_OP_LEAVE : TL_OP_SKIP);
        assert_int_equal(number_of(span, "bits"), 3);
    } else if (strstr(label, "baseline of ") != NULL) {
        assert_true(tl_read_flag(&reader));
        assert_int_equal(strtoull(value + strlen("tick "), NULL, 10),
                         a->tick - (uint64_t)tl_read_age(&reader));
        assert_int_equal(reader.bits, number_of(span, "start") + number_of(span, "bits"));
    }
}

// False if it names an entity that the client has yet to be sent.
static bool print_value(FILE *out, const test_peer *peer, tl_value value) { // NOLINT(*recursion)
    bool known = true;
    if (value.tag == TL_VALUE_LIST || value.tag == TL_VALUE_MAP) {
        (void)fputs(value.tag == TL_VALUE_MAP ? "{" : "[", out);
        for (uint32_t i = 0; i < value.count; i++) {
            (void)fputs(i > 0 ? ", " : "", out);
            if (value.tag == TL_VALUE_MAP) {
                known &= print_value(out, peer, tl_value_key(value, i));
                (void)fputs(": ", out);
            }
            known &= print_value(out, peer, tl_value_item(value, i));
        }
        (void)fputs(value.tag == TL_VALUE_MAP ? "}" : "]", out);
    } else if (value.tag == TL_VALUE_ENTITY) {
        known = tl_client_holds(peer->client, value.entity);
        (void)fprintf(out, "entity %llu",
                      (unsigned long long)(known ? peer_original(peer, value.entity) : 0));
    } else if (value.tag == TL_VALUE_TEXT) {
        (void)fprintf(out, "\"%s\"", value.text);
    } else if (value.tag == TL_VALUE_NUMBER) {
        (void)fprintf(out, "%.14g", value.number);
    } else {
        (void)fputs(value.tag == TL_VALUE_NONE ? "none"
                    : value.number != 0        ? "true"
                                               : "false",
                    out);
    }
    return known;
}

static void audit_field(const audit *a, const json_t *span, tl_entity id) {
    const char *name = strchr(text_of(span, "label"), '.') + 1;
    const tl_schema *schema = tl_client_schema(a->peer->client);
    const tl_shape *shape = tl_schema_shape(schema, TL_KIND, tl_client_kind(a->peer->client, id));
    int field = 0;
    while (strcmp(shape->fields[field].name, name) != 0) {
        assert_true(++field < shape->field_count);
    }
    char *held = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&held, &size);
    bool known = print_value(out, a->peer, tl_client_get(a->peer->client, id, field));
    assert_int_equal(fclose(out), 0);
    const char *told = text_of(span, "value");
    size_t compared = size > 255 ? strlen(told) - strlen(ELLIPSIS) : size + 1;
    require(!known || strncmp(told, held, compared) == 0, "%s is %s, not %s", name, held, told);
    see(a, size > 255 ? "a long value compared" : "a value compared");
    free(held);
}

static tl_entity id_in_slot(const test_peer *peer, uint64_t slot) {
    tl_entity id = tl_client_next_entity(peer->client, 0);
    while (id != 0 && tl_replica_slot(id) != slot) {
        id = tl_client_next_entity(peer->client, id);
    }
    return id;
}

static void audit_replica(audit *a, const json_t *span, tl_entity entity) {
    const char *label = text_of(span, "label");
    const char *value = text_of(span, "value");
    if (json_object_get(span, "entity") != NULL) {
        a->id = id_in_slot(a->peer, strtoull(strrchr(value, ' '), NULL, 10));
    }
    tl_entity id = a->id;
    assert_true(id != 0 ? peer_original(a->peer, id) == entity
                        : strstr(label, " leaves") != NULL || strstr(label, " is skipped") != NULL);
    if (strstr(label, " leaves") != NULL) {
        assert_int_equal(id, 0);
    } else if (strchr(label, '.') != NULL) {
        audit_field(a, span, id);
    } else if (strncmp(value, "x ", 2) == 0) {
        tl_pose pose = tl_client_pose_at(a->peer->client, id, INFINITY);
        char held[200];
        int size = snprintf(held, sizeof held, "x %.14g, y %.14g, z %.14g, facing %.14g", pose.x,
                            pose.y, pose.z, pose.facing);
        require(strcspn(value, ";") == (size_t)size && strncmp(value, held, (size_t)size) == 0,
                "it is at %s, not %s", held, value);
        see(a, "a pose compared");
    } else if (strstr(label, "owned by this player") != NULL) {
        assert_int_equal(tl_client_owns(a->peer->client, id), is(span, "owned by this player"));
    }
}

// Messages may be cut anywhere between packets, and so are only tiled.
// NOLINTNEXTLINE(misc-no-recursion)
static void audit_spans(audit *a, const json_t *spans, size_t start, size_t end, bool in_message,
                        tl_entity entity) {
    for (size_t i = 0; i < json_array_size(spans); i++) {
        const json_t *span = json_array_get(spans, i);
        const json_t *within = json_object_get(span, "spans");
        const char *label = text_of(span, "label");
        size_t bits = number_of(span, "bits");
        tl_entity own = strtoull(text_of(span, "entity"), NULL, 10);
        tl_entity about = own != 0 ? own : entity;
        assert_int_equal(number_of(span, "start"), start);
        assert_true(bits > 0 && label[0] != '\0');
        require(!is(span, "unexplained"), "%zu bits after \"%s\" are unexplained", bits,
                text_of(json_array_get(spans, i - 1), "label"));
        assert_true((within == NULL) == (text_of(span, "category")[0] != '\0'));
        see(a, label);
        a->spans++;
        if (strstr(text_of(span, "value"), "sent again") != NULL) {
            see(a, "a message sent again");
        }
        if (in_message && entity != 0 && is(span, "thing.scores")) {
            see(a, "a field of freight");
        }
        if (!in_message) {
            audit_bits(a, span);
        }
        if (!in_message && a->arrived && about != 0) {
            audit_replica(a, span, about);
        }
        if (within != NULL) {
            bool message = in_message || (about == 0 && !is(span, "entities"));
            audit_spans(a, within, start, start + bits, message, about);
        }
        start += bits;
    }
    assert_int_equal(start, end);
}

// Returns the transcript with the packet added.
static uint64_t audit_packet(audit *a, const json_t *packet, uint64_t transcript) {
    const char *hex = text_of(packet, "hex");
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = malloc(size);
    assert_int_equal(sodium_hex2bin(bytes, size, hex, strlen(hex), NULL, NULL, NULL), 0);
    a->packet = (tl_bytes){bytes, size};
    audit_spans(a, json_object_get(packet, "spans"), 0, 8 * size, false, 0);
    transcript = tl_hash_bytes(transcript, bytes, size);
    free(bytes);
    return transcript;
}

// Runs a step while a tap is on the peer, and returns the frame, if one was sent.
static json_t *step_tapped(test_peer *peer, json_t *seen) {
    test_rig *rig = peer->rig;
    uint64_t transcript = peer->transcript;
    size_t sent = peer->packets;
    uint64_t received = tl_client_get_stats(peer->client).packets_received;
    rig_run(rig, 1);
    json_t *frame = tl_tap_take(rig->server);
    assert_null(tl_tap_take(rig->server));
    sent = peer->packets - sent;
    assert_true((frame != NULL) == (sent > 0));
    if (frame == NULL) {
        return NULL;
    }
    received = tl_client_get_stats(peer->client).packets_received - received;
    audit a = {peer, seen, .tick = tl_world_tick(rig->world)};
    a.arrived = peer->options.link.delay == 0 && !peer->options.blind && received == sent &&
                peer->client->receipts.newest.tick == a.tick;
    assert_int_equal(strtoull(text_of(frame, "tick"), NULL, 10), a.tick);
    assert_int_equal(strtoull(text_of(frame, "player"), NULL, 10), peer->player);
    const json_t *packets = json_object_get(frame, "packets");
    for (size_t i = 0; i < json_array_size(packets); i++) {
        assert_true(a.spans < TL_CAPTURE_SPANS);
        transcript = audit_packet(&a, json_array_get(packets, i), transcript);
    }
    size_t left_out = number_of(frame, "packets_left_out");
    assert_int_equal(json_array_size(packets) + left_out, sent);
    assert_true(left_out > 0 || transcript == peer->transcript);
    return frame;
}

// A step, with a tap on the peer if it can have one and anything is to be `seen`.
static void step(test_peer *peer, json_t *seen) {
    if (seen == NULL || peer->cut ||
        tl_tap_request(peer->rig->server, peer->player, NULL) != TL_OK) {
        tl_tap_cancel(peer->rig->server);
        rig_run(peer->rig, 1);
    } else {
        json_decref(step_tapped(peer, seen));
    }
}

static void require_seen(json_t *seen, const char *const *wanted, size_t count) {
    for (size_t i = 0; i < count; i++) {
        require(json_object_get(seen, wanted[i]) != NULL, "no frame had \"%s\"", wanted[i]);
    }
    json_decref(seen);
}

#define REQUIRE_SEEN(seen, ...)                            \
    require_seen(seen, (const char *const[]){__VA_ARGS__}, \
                 sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

static uint64_t finish(test_rig *rig) {
    uint64_t hash = 0;
    for (size_t i = 0; i < rig->peers.count; i++) {
        assert_true(peer_is_connected(rig->peers.items[i]));
        hash = tl_hash_word(hash, rig->peers.items[i]->transcript);
    }
    rig_destroy(rig);
    return hash;
}

// ---- A busy world

static void enlarge(test_rig *rig, tl_entity thing, uint32_t count) {
    static tl_value scores[2000];
    for (uint32_t i = 0; i < count; i++) {
        scores[i] = tl_number(random_int(&rig->random, 0, 999));
    }
    set_field(rig->world, thing, SCORES, tl_list(scores, count));
}

static void shout(test_rig *rig, size_t size) {
    char text[4000];
    for (size_t i = 0; i < size; i++) {
        text[i] = "\xE2\x82\xAC"[i % 3];
    }
    assert_ok(tl_world_emit(rig->world, (tl_audience){.tag = TL_TO_ALL}, CHAT,
                            VALUES(tl_text_sized(text, size - size % 3)), &error));
}

static uint64_t run_busy_world(uint64_t seed, json_t *seen) {
    const peer_options links[] = {
        {.reliable = true, .account = 1},
        {.account = 2, .link.loss = 0.2},
        {.packet_size = 200},
        {.link = link_of_seed(seed)},
    };
    tl_server_options tight = {.min_budget = 3000, .max_budget = 9000};
    test_rig *rig =
        rig_create(&(rig_options){seed, .server = seed % 2 == 0 ? tight : (tl_server_options){0}});
    for (size_t i = 0; i < TL_COUNT_OF(links); i++) {
        rig_connect(rig, &links[i]);
    }
    for (size_t tick = 0; tick < 200; tick++) {
        rig_churn(rig, 120, 50);
        tl_entity entity = rig->entities.items[tl_random_below(&rig->random, rig->entities.count)];
        if (tl_entity_kind(rig->world, entity) == THING && random_chance(&rig->random, 0.4)) {
            enlarge(rig, entity, (uint32_t)random_int(&rig->random, 100, 1500));
        }
        if (random_chance(&rig->random, 0.05)) {
            shout(rig, (size_t)random_int(&rig->random, 1, 2000));
        }
        test_peer *peer = rig->peers.items[tick / 3 % TL_COUNT_OF(links)];
        if (tick == 96 || tick == 111) { // each then resumes under the tap
            peer_cut(peer, false);
            peer_reconnect(peer);
        }
        step(peer, seen);
    }
    return finish(rig);
}

static json_t *seen_in_busy_worlds;

static void tap_busy_world(uint64_t seed) {
    assert_int_equal(run_busy_world(seed, seen_in_busy_worlds), run_busy_world(seed, NULL));
}

TEST(every_bit_of_a_busy_world_is_accounted_for_and_none_is_changed) {
    seen_in_busy_worlds = json_object();
    check_seeds(2, tap_busy_world);
    REQUIRE_SEEN(seen_in_busy_worlds, "header", "admission to the session", "acknowledgement",
                 "a message sent again", "welcome", "event hit", "hit.victim", "chat.text",
                 "result", "reason", "avatar", "an entity too large for a packet",
                 "a field of freight", "thing as of an earlier tick", "thing enters",
                 "thing in full", "thing changes", "rock moves on", "rock is skipped",
                 "rock leaves", "entity leaves", "animation", "baseline of motion",
                 "baseline of owner's fields", "references changed", "thing.friends", "thing.pet",
                 "thing.bag", "digest of the whole view", "padding", "a value compared",
                 "a long value compared", "a pose compared");
}

// ---- A crowd

enum {
    DANCERS = 150,
    CROWD = 40, // enough to be shared out
};

static void dance(test_rig *rig) {
    uint64_t tick = tl_world_tick(rig->world);
    for (size_t serial = 1; serial <= DANCERS; serial++) {
        double angle = (double)(tick + serial) / 9;
        move_to(rig->world, rig->entities.items[serial], 9 * cos(angle), 9 * sin(angle));
    }
    if (tick % 7 == 0) {
        set_field(rig->world, rig->entities.items[1 + tick], HP, tl_number((double)tick));
    }
}

static uint64_t run_crowd(int threads, bool reliable, json_t *seen) {
    tl_crew *crew = tl_crew_create(threads, NULL);
    assert_non_null(crew);
    test_rig *rig = rig_create(&(rig_options){.server.workers = tl_crew_workers(crew)});
    for (int i = 0; i < CROWD; i++) {
        rig_connect(rig, &(peer_options){.reliable = reliable, .blind = i % 13 != 0});
    }
    for (int i = 0; i < DANCERS; i++) {
        rig_spawn(rig, ROCK, 0, 0);
    }
    rig->on_tick = dance;
    for (size_t tick = 0; tick < 60; tick++) {
        test_peer *peer = rig->peers.items[tick * 13 % 52];
        const tl_viewer *viewer = tl_server_viewer(rig->server, peer->connection);
        if (seen != NULL && (viewer->echoed || tl_is_coasting(&viewer->coast))) {
            see(&(audit){.seen = seen}, tl_is_coasting(&viewer->coast) ? "a coast" : "an echo");
        }
        step(peer, seen);
    }
    uint64_t hash = finish(rig);
    tl_crew_destroy(crew);
    return hash;
}

TEST(one_in_a_crowd_is_tapped_on_any_thread) {
    for (int reliable = 0; reliable < 2; reliable++) {
        json_t *seen = json_object();
        uint64_t untapped = run_crowd(1, reliable, NULL);
        assert_int_equal(run_crowd(1, reliable, seen), untapped);
        assert_int_equal(run_crowd(3, reliable, seen), untapped);
        REQUIRE_SEEN(seen, "a coast", "an echo", "rock moves on", "rock.hp", "a pose compared");
    }
}

// ---- Particular frames

// The first span with a label, or NULL.
static const json_t *find(const json_t *parent, const char *label) { // NOLINT(misc-no-recursion)
    const json_t *spans = json_object_get(parent, "packets");
    spans = spans != NULL ? spans : json_object_get(parent, "spans");
    const json_t *found = is(parent, label) ? parent : NULL;
    for (size_t i = 0; found == NULL && i < json_array_size(spans); i++) {
        found = find(json_array_get(spans, i), label);
    }
    return found;
}

static json_t *tap_next(test_peer *peer) {
    json_t *seen = json_object();
    assert_ok(tl_tap_request(peer->rig->server, peer->player, &error));
    json_t *frame = step_tapped(peer, seen);
    json_decref(seen);
    assert_non_null(frame);
    return frame;
}

static test_peer *settled_peer(const peer_options *options) {
    test_peer *peer = rig_connect(rig_create(NULL), options);
    rig_settle(peer->rig);
    return peer;
}

TEST(messages_are_named_with_what_they_say) {
    test_peer *peer = settled_peer(NULL);
    tl_entity rock = rig_spawn(peer->rig, ROCK, 1, 2);
    rig_hit(peer->rig, (tl_audience){.tag = TL_TO_ALL}, rock);
    shout(peer->rig, 3000);
    for (int i = 0; i < 5; i++) {
        peer_count(peer);
    }
    json_t *frame = tap_next(peer);
    assert_int_equal(strtoull(text_of(find(frame, "hit.victim"), "value") + 7, NULL, 10), rock);
    assert_string_equal(text_of(find(frame, "hit.number"), "value"), "1");
    assert_string_equal(text_of(find(find(frame, "answer to command 1"), "result"), "value"), "1");
    assert_string_equal(text_of(find(find(frame, "answer to command 5"), "reason"), "value"),
                        "not fives");
    assert_string_equal(text_of(find(frame, "rock enters"), "value"), "no baseline; slot 0");
    const char *cut = text_of(find(frame, "chat.text"), "value");
    assert_int_equal(strlen(cut), 1 + 83 * 3 + strlen(ELLIPSIS));
    assert_string_equal(cut + strlen(cut) - 6, "\xE2\x82\xAC" ELLIPSIS);
    json_decref(frame);
    rig_destroy(peer->rig);
}

TEST(a_message_is_named_long_after_its_start_was_acknowledged) {
    test_rig *rig = rig_create(&(rig_options){.server = {.min_budget = 4000, .max_budget = 4000}});
    test_peer *peer = rig_connect(rig, &(peer_options){.packet_size = 200});
    rig_settle(rig);
    shout(rig, 3999);
    for (int tick = 0; tick < 8; tick++) {
        rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, 0);
        rig_run(rig, 1);
    }
    const tl_channel *channel = &tl_server_viewer(rig->server, peer->connection)->channel;
    assert_in_range(tl_channel_backlog(channel), 500, 2500);
    json_t *frame = tap_next(peer);
    assert_non_null(find(find(frame, "event chat"), "chat.text"));
    assert_null(find(frame, "size, and which message"));
    json_decref(frame);
    rig_destroy(rig);
}

TEST(an_event_from_before_a_reload_is_not_read_by_the_new_schema) {
    test_peer *peer = settled_peer(&(peer_options){.blind = true});
    test_rig *rig = peer->rig;
    peer_set_link(peer, (tl_conditions){.loss = 1}, (tl_conditions){0});
    shout(rig, 30);
    rig_run(rig, 1);
    tl_schema *old = (tl_schema *)tl_world_schema(rig->world);
    tl_schema *next = sample_schema(rig->settings);
    assert_ok(tl_schema_add(next, TL_EVENT, &(tl_shape){.name = "bell"}, &error));
    assert_ok(tl_world_migrate(rig->world, &(tl_migration){.schema = next}, &error));
    rig->settings = tl_schema_settings(next);
    tl_schema_destroy(old);
    json_t *seen = json_object();
    for (int tick = 0; tick < 20; tick++) {
        step(peer, seen);
    }
    assert_null(json_object_get(seen, "event chat"));
    REQUIRE_SEEN(seen, "a message from before the reload", "welcome");
    rig_destroy(rig);
}

TEST(the_pieces_of_a_map_are_named) {
    static const uint8_t packed[3000] = {0};
    test_peer *peer = settled_peer(NULL);
    assert_ok(tl_scenery_add(peer->rig->world, "main", (tl_bytes){packed, sizeof packed}, &error));
    json_t *frame = tap_next(peer);
    assert_non_null(find(find(frame, "map"), "a piece of it"));
    json_decref(frame);
    rig_destroy(peer->rig);
}

TEST(the_mark_says_which_command_has_run) {
    test_peer *peer = settled_peer(NULL);
    tl_server_viewer(peer->rig->server, peer->connection)->timing.marked_until = UINT64_MAX;
    peer_count(peer);
    peer_count(peer);
    json_t *frame = tap_next(peer);
    const json_t *mark = find(frame, "mark for prediction");
    assert_string_equal(text_of(mark, "value"), "command 2 has run; nothing is held back");
    assert_int_equal(number_of(mark, "bits"), 1 + TL_MARK_BITS + 1);
    json_decref(frame);
    rig_destroy(peer->rig);
}

TEST(a_huge_frame_is_cut_short_between_packets) {
    for (int kind = THING; kind <= ROCK; kind++) { // the first by its bytes, the second its spans
        test_peer *peer = settled_peer(&(peer_options){.reliable = true, .blind = true});
        for (int i = 0; i < (kind == THING ? 60 : 8000); i++) {
            tl_entity entity = rig_spawn(peer->rig, kind, 0, 0);
            if (kind == THING) {
                enlarge(peer->rig, entity, 2000);
            }
        }
        json_t *frame = tap_next(peer);
        size_t size = 0;
        for (size_t i = 0; i < json_array_size(json_object_get(frame, "packets")); i++) {
            assert_true(size < TL_CAPTURE_BYTES);
            size +=
                strlen(text_of(json_array_get(json_object_get(frame, "packets"), i), "hex")) / 2;
        }
        assert_true((size >= TL_CAPTURE_BYTES) == (kind == THING));
        assert_true(number_of(frame, "packets_left_out") > 0);
        json_decref(frame);
        rig_destroy(peer->rig);
    }
}

TEST(a_request_waits_for_a_frame_and_can_be_replaced_or_cancelled) {
    test_rig *rig = rig_create(NULL);
    test_peer *ann = rig_connect(rig, &(peer_options){.reliable = true, .account = 1});
    test_peer *bo = rig_connect(rig, &(peer_options){.reliable = true, .account = 2});
    rig_settle(rig);
    for (size_t packets = bo->packets; bo->packets == packets;) { // to just after a digest
        rig_run(rig, 1);
    }
    assert_null(tl_tap_take(rig->server));
    assert_ok(tl_tap_request(rig->server, ann->player, &error));
    assert_ok(tl_tap_request(rig->server, bo->player, &error));
    assert_fails(TL_NOT_FOUND, "player 99 has no connection",
                 tl_tap_request(rig->server, 99, &error));
    rig_run(rig, 2);
    assert_null(tl_tap_take(rig->server));

    tl_entity rock = rig_spawn(rig, ROCK, 0, 0);
    rig_run(rig, 1);
    uint64_t tick = tl_world_tick(rig->world);
    assert_ok(tl_entity_remove(rig->world, rock, &error));
    rig_run(rig, 1);
    json_t *frame = tl_tap_take(rig->server);
    assert_int_equal(strtoull(text_of(frame, "player"), NULL, 10), bo->player);
    assert_int_equal(strtoull(text_of(frame, "tick"), NULL, 10), tick);
    assert_int_equal(strtoull(text_of(find(frame, "rock enters"), "entity"), NULL, 10), rock);
    json_decref(frame);

    assert_ok(tl_tap_request(rig->server, ann->player, &error));
    tl_tap_cancel(rig->server);
    rig_run(rig, 30);
    assert_null(tl_tap_take(rig->server));

    assert_ok(tl_tap_request(rig->server, ann->player, &error)); // which the server must free
    peer_cut(ann, true);
    assert_fails(TL_NOT_FOUND, "no connection", tl_tap_request(rig->server, ann->player, &error));
    rig_run(rig, 30);
    assert_null(tl_tap_take(rig->server));
    rig_destroy(rig);
}

// Whichever allocation fails, any frame that is given out is whole.
TEST(a_tap_that_runs_out_of_memory_waits_for_a_later_frame) {
    int retries = 0;
    for (size_t granted = 0, refusals = 1; refusals > 0; granted++) {
        test_peer *peer = settled_peer(NULL);
        test_rig *rig = peer->rig;
        json_t *seen = json_object();
        enlarge(rig, rig_spawn(rig, THING, 0, 0), 2000);
        rig_run(rig, 1);
        rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, rig_spawn(rig, THING, 1, 1));
        assert_ok(tl_tap_request(rig->server, peer->player, &error));
        heap_refuse(&rig->heap, granted, 1);
        rig_run(rig, 1);
        heap_refuse(&rig->heap, 0, 0);
        refusals = rig->heap.refusals;
        json_t *frame = tl_tap_take(rig->server);
        audit a = {peer, seen, .tick = tl_world_tick(rig->world)};
        for (size_t i = 0; i < json_array_size(json_object_get(frame, "packets")); i++) {
            (void)audit_packet(&a, json_array_get(json_object_get(frame, "packets"), i), 0);
        }
        if (frame == NULL && peer_is_connected(peer)) {
            rig_spawn(rig, ROCK, 2, 2);
            frame = step_tapped(peer, seen);
            retries += frame != NULL;
        }
        json_decref(frame);
        json_decref(seen);
        rig_destroy(rig);
    }
    assert_true(retries > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bit_of_a_busy_world_is_accounted_for_and_none_is_changed),
        cmocka_unit_test(one_in_a_crowd_is_tapped_on_any_thread),
        cmocka_unit_test(messages_are_named_with_what_they_say),
        cmocka_unit_test(a_message_is_named_long_after_its_start_was_acknowledged),
        cmocka_unit_test(an_event_from_before_a_reload_is_not_read_by_the_new_schema),
        cmocka_unit_test(the_pieces_of_a_map_are_named),
        cmocka_unit_test(the_mark_says_which_command_has_run),
        cmocka_unit_test(a_huge_frame_is_cut_short_between_packets),
        cmocka_unit_test(a_request_waits_for_a_frame_and_can_be_replaced_or_cancelled),
        cmocka_unit_test(a_tap_that_runs_out_of_memory_waits_for_a_later_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
