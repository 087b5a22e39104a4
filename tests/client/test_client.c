// What a client learns, how it reads its replica, and its commands.
#include "support/rig.h"

#include <string.h>

static test_rig *rig;
static test_peer *ann;

static int set_up(void **state __attribute__((unused))) {
    tl_settings settings = {"sample", 30, 0.125, 4000, 10, 60, 1.05, 0, true};
    rig = rig_create(&(rig_options){.settings = settings});
    ann = rig_connect(rig, NULL);
    rig_hold(rig, 1);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    rig_destroy(rig);
    return 0;
}

static void assert_same_type(const tl_type *learned, const tl_type *declared) {
    assert_int_equal(learned == NULL, declared == NULL);
    if (learned == NULL || declared == NULL) {
        return;
    }
    assert_int_equal(learned->tag, declared->tag);
    assert_int_equal(learned->limit, declared->limit);
    assert_int_equal(learned->owned, declared->owned);
    assert_true(learned->min == declared->min && learned->max == declared->max);
    assert_true(learned->step == declared->step);
    assert_string_equal(learned->kind ? learned->kind : "", declared->kind ? declared->kind : "");
    for (uint32_t i = 0; declared->tag == TL_ENUM && i < declared->limit; i++) {
        assert_string_equal(learned->names[i], declared->names[i]);
    }
    assert_same_type(learned->key, declared->key);
    assert_same_type(learned->item, declared->item);
}

static void assert_same_shape(const tl_shape *learned, const tl_shape *declared) {
    assert_string_equal(learned->name, declared->name);
    int count = 0;
    for (int i = 0; i < declared->field_count; i++) {
        const tl_field *field = &declared->fields[i];
        if (field->visibility != TL_SERVER_ONLY) {
            assert_string_equal(learned->fields[count].name, field->name);
            assert_int_equal(learned->fields[count].visibility, field->visibility);
            assert_same_type(&learned->fields[count++].type, &field->type);
        }
    }
    assert_int_equal(learned->field_count, count);
}

TEST(the_schema_is_learned_but_for_its_server_only_fields) {
    const tl_schema *learned = tl_client_schema(ann->client);
    const tl_schema *declared = tl_world_schema(rig->world);
    const tl_settings *settings = tl_schema_settings(learned);
    assert_string_equal(settings->name, "sample");
    assert_true(settings->tick_rate == 30 && settings->facing_bits == 10);
    assert_true(settings->precision == 0.125 && settings->extent == 4000);
    assert_true(settings->view_radius == 60 && settings->view_margin == 1.05);
    for (tl_category category = TL_KIND; category <= TL_EVENT; category++) {
        assert_int_equal(tl_schema_count(learned, category), tl_schema_count(declared, category));
        for (int i = 0; i < tl_schema_count(declared, category); i++) {
            assert_same_shape(tl_schema_shape(learned, category, i),
                              tl_schema_shape(declared, category, i));
        }
    }
    assert_int_equal(tl_shape_find(tl_schema_shape(learned, TL_KIND, THING), "secret"), -1);
}

TEST(a_client_that_is_not_ready_holds_nothing_and_cannot_command) {
    tl_client *client = tl_client_create(NULL, NULL);
    assert_null(tl_client_schema(client));
    assert_string_equal(tl_client_plane(client), "");
    assert_int_equal(tl_client_next_entity(client, 0) + tl_client_avatar(client), 0);
    assert_int_equal(tl_client_kind(client, 1), -1);
    assert_about(tl_client_pose_at(client, 1, tl_client_draw_tick(client, 5)).x, 0);
    assert_gives_nothing(TL_REFUSED, "",
                         tl_client_send(client, COUNT, VALUES(tl_number(1)), &error));
    tl_client_destroy(client);
}

TEST(bad_options_are_named) {
    char name[TL_MAX_PLAYER_NAME + 2] = {0};
    memset(name, 'n', TL_MAX_PLAYER_NAME + 1);
    assert_gives_nothing(TL_INVALID, "name",
                         tl_client_create(&(tl_client_options){.name = name}, &error));
    assert_gives_nothing(TL_INVALID, "name",
                         tl_client_create(&(tl_client_options){.name = "\xC3"}, &error));
    assert_gives_nothing(TL_RANGE, "delay",
                         tl_client_create(&(tl_client_options){.delay = 0.51}, &error));
    assert_gives_nothing(TL_RANGE, "delay",
                         tl_client_create(&(tl_client_options){.delay = -1}, &error));
}

TEST(an_entity_that_returns_has_a_new_id_and_the_old_one_reads_as_nothing) {
    tl_entity deer = rig_spawn(rig, ROCK, 5, 5);
    rig_run(rig, 1);
    tl_entity old = peer_find(ann, deer);
    assert_value(tl_client_get(ann->client, old, HP), tl_number(100));
    assert_value(tl_client_get(ann->client, old, FLAG), tl_none());
    assert_value(tl_client_get(ann->client, old, -1), tl_none());
    move_to(rig->world, deer, 500, 5);
    rig_run(rig, 100);
    move_to(rig->world, deer, 5, 5);
    rig_run(rig, 1);

    assert_true(tl_client_holds(ann->client, peer_find(ann, deer)));
    assert_false(tl_client_holds(ann->client, old));
    assert_int_equal(tl_client_kind(ann->client, old), -1);
    assert_value(tl_client_get(ann->client, old, HP), tl_none());
    assert_about(tl_client_pose(ann->client, old).x, 0);
    assert_false(tl_client_holds(ann->client, UINT64_MAX));
}

// Gives the refusal, which is empty if there was none.
static const char *use(test_peer *peer, tl_entity tool_id, tl_entity on_id) {
    uint32_t sequence = peer_send(peer, USE, VALUES(tl_reference(tool_id), tl_reference(on_id)));
    rig_run(rig, 1);
    assert_int_equal(peer->commands_answered, sequence);
    return peer->refusal;
}

TEST(a_client_commands_only_what_it_owns_and_is_told_why_not) {
    test_peer *bo = rig_connect(rig, NULL);
    tl_entity axe = rig_spawn(rig, THING, 0, 0);
    tl_entity rock = rig_spawn(rig, ROCK, 1, 0);
    assert_ok(tl_entity_set_owner(rig->world, axe, ann->player, &error));
    rig_hold(rig, 1);
    tl_entity her_axe = peer_find(ann, axe);
    assert_non_null(strstr(use(bo, peer_find(bo, axe), peer_find(bo, rock)), "own"));
    assert_non_null(strstr(use(ann, her_axe, her_axe), "rock"));
    assert_int_equal(ann->commands_run + bo->commands_run, 0);

    assert_string_equal(use(ann, her_axe, peer_find(ann, rock)), "");
    assert_false(tl_entity_exists(rig->world, rock));
    assert_int_equal(tl_client_get_stats(ann->client).commands_answered, 2);
}

// The command's first packet is lost. Before it is sent again, another rock takes the slot.
TEST(a_late_command_never_falls_on_the_entity_that_took_its_targets_place) {
    tl_entity axe = rig_spawn(rig, THING, 0, 0);
    assert_ok(tl_entity_set_owner(rig->world, axe, ann->player, &error));
    for (int vacant = 0; vacant < 4; vacant++) {
        tl_entity rock = rig_spawn(rig, ROCK, 1, 0);
        rig_hold(rig, 5);
        peer_set_link(ann, (tl_conditions){0}, (tl_conditions){.loss = 1});
        peer_send(ann, USE,
                  VALUES(tl_reference(peer_find(ann, axe)), tl_reference(peer_find(ann, rock))));
        rig_run(rig, 1);
        peer_set_link(ann, (tl_conditions){0}, (tl_conditions){0});

        assert_ok(tl_entity_remove(rig->world, rock, &error));
        rig_run(rig, vacant);
        rock = rig_spawn(rig, ROCK, 1, 0);
        rig_settle(rig);
        assert_non_null(strstr(ann->refusal, "gone"));
        assert_ok(tl_entity_remove(rig->world, rock, &error));
        rig_hold(rig, 5);
    }
    assert_int_equal(ann->commands_run, 0);
}

TEST(a_bad_command_is_refused_before_it_is_sent) {
    tl_client *client = ann->client;
    const tl_value *one = VALUES(tl_number(1));
    assert_gives_nothing(TL_NOT_FOUND, "command", tl_client_send(client, 3, one, &error));
    assert_gives_nothing(TL_RANGE, "number",
                         tl_client_send(client, COUNT, VALUES(tl_number(-1)), &error));
    assert_gives_nothing(TL_INVALID, "text",
                         tl_client_send(client, SAY, VALUES(tl_number(1), tl_none()), &error));
    for (int i = 0; i < TL_MAX_UNANSWERED_COMMANDS; i++) {
        peer_count(ann);
    }
    assert_gives_nothing(TL_FULL, "1024", tl_client_send(client, COUNT, one, &error));
    rig_settle(rig);
    peer_count(ann);
}

TEST(a_command_larger_than_a_packet_arrives_whole) {
    char speech[4001] = {0};
    for (size_t i = 0; i < 4000; i++) {
        speech[i] = (char)random_int(&rig->random, ' ', '~');
    }
    tl_value text = tl_text(speech);
    peer_set_link(ann, (tl_conditions){.loss = 0.4}, (tl_conditions){.loss = 0.4});
    peer_send(ann, SAY, VALUES(text, tl_none()));
    rig_settle(rig);
    uint64_t said = tl_hash_word(0, hash_value(text, false));
    assert_int_equal(ann->chat_hash, said);
}

TEST(the_statistics_count_what_was_received) {
    rig_spawn(rig, THING, 0, 0);
    rig_settle(rig);
    tl_client_stats stats = tl_client_get_stats(ann->client);
    assert_int_equal(stats.packets_received, ann->packets);
    assert_int_equal(stats.bytes_received, ann->bytes);
}

TEST(a_blind_client_keeps_its_frames_flowing_and_holds_nothing) {
    test_peer *blind = rig_connect(rig, &(peer_options){.blind = true});
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    rig_run(rig, 5);
    size_t packets = blind->packets;
    for (int tick = 0; tick < 600; tick++) {
        move_to(rig->world, deer, tick % 49 + 1, 0);
        rig_run(rig, 1);
    }
    assert_true(peer_is_connected(blind));
    assert_int_equal(blind->packets - packets, 600);
    assert_int_equal(blind->enters + tl_client_entity_count(blind->client), 0);
    assert_int_equal(tl_client_get_stats(blind->client).mismatches, 0);
}

TEST(after_a_failure_every_packet_gives_the_same_error) {
    tl_error first = {0};
    assert_int_equal(tl_client_receive(ann->client, (tl_bytes){0}, rig->now, &first), TL_MALFORMED);
    rig_spawn(rig, ROCK, 0, 0);
    rig_run(rig, 1);
    assert_int_equal(ann->failed.status, TL_MALFORMED);
    assert_string_equal(ann->failed.message, first.message);
    assert_int_equal(ann->enters, 0);
}

static void greet_when_ready(void *context) {
    tl_client **client = context;
    assert_int_equal(tl_client_send(*client, COUNT, VALUES(tl_number(1)), NULL), 1);
}

TEST(a_callback_may_send_a_command) {
    tl_client *client = NULL;
    client = tl_client_create(
        &(tl_client_options){.callbacks = {&client, .ready = greet_when_ready}}, NULL);
    tl_connection connection = tl_server_accept(rig->server, NULL, NULL);
    peer_disconnect(ann);
    for (int tick = 0; tick < 5; tick++) {
        for (tl_bytes packet; tl_client_next_packet(client, tick, &packet);) {
            assert_ok(tl_server_receive(rig->server, connection, packet, &error));
        }
        assert_ok(tl_server_tick(rig->server, &error));
        for (tl_output output; tl_server_next_output(rig->server, &output);) {
            assert_ok(tl_client_receive(client, output.packet, tick, &error));
        }
    }
    assert_string_equal(tl_player_name(rig->world, tl_server_player(rig->server, connection)),
                        "guest");
    assert_int_equal(tl_client_get_stats(client).commands_answered, 1);
    tl_client_destroy(client);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_schema_is_learned_but_for_its_server_only_fields),
        FIXTURE_TEST(a_client_that_is_not_ready_holds_nothing_and_cannot_command),
        FIXTURE_TEST(bad_options_are_named),
        FIXTURE_TEST(an_entity_that_returns_has_a_new_id_and_the_old_one_reads_as_nothing),
        FIXTURE_TEST(a_client_commands_only_what_it_owns_and_is_told_why_not),
        FIXTURE_TEST(a_late_command_never_falls_on_the_entity_that_took_its_targets_place),
        FIXTURE_TEST(a_bad_command_is_refused_before_it_is_sent),
        FIXTURE_TEST(a_command_larger_than_a_packet_arrives_whole),
        FIXTURE_TEST(the_statistics_count_what_was_received),
        FIXTURE_TEST(a_blind_client_keeps_its_frames_flowing_and_holds_nothing),
        FIXTURE_TEST(after_a_failure_every_packet_gives_the_same_error),
        FIXTURE_TEST(a_callback_may_send_a_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
