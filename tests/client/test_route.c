// Where a client connects next, when it is redirected and when its server fails.
#include "link/greeting.h"
#include "support/rig.h"

#include <stdio.h>
#include <string.h>

#define B "http://b.example:7777/"
#define C "https://c.example/"
#define D "http://d.example/"

static test_rig *rig;
static test_peer *ann;
static const char *others;

static const char *list_others(void *context) {
    (void)context;
    return others;
}

static int set_up(void **state __attribute__((unused))) {
    others = NULL;
    rig = rig_create(&(rig_options){.server.fallbacks = list_others});
    ann = rig_connect(rig, &(peer_options){.account = 1});
    rig_hold(rig, 1);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    rig_destroy(rig);
    return 0;
}

static void name_others(const char *urls) {
    others = urls;
    rig_run(rig, rig->settings->tick_rate + 1);
}

static tl_route lose(double seconds) {
    rig->now += seconds;
    tl_client_advance(ann->client, rig->now);
    assert_ok(tl_client_reconnect(ann->client, &error));
    return tl_client_route(ann->client);
}

static void hear_redirect(const char *scene, const char *url) {
    uint8_t packet[TL_MAX_FAREWELL];
    tl_bytes bytes = {packet, tl_write_redirect(packet, scene, url)};
    assert_fails(TL_REFUSED, scene, tl_client_receive(ann->client, bytes, rig->now, &error));
    assert_int_equal(tl_client_ending(ann->client), TL_ENDING_NONE);
}

static tl_route redirect(const char *scene, const char *url) {
    hear_redirect(scene, url);
    return lose(0);
}

static void play_at(const char *url) {
    hear_redirect("main", url);
    peer_cut(ann, true);
    peer_reconnect(ann);
}

static void assert_route(tl_route route, const char *url, bool is_move, double patience) {
    assert_string_equal(route.url, url);
    assert_int_equal(route.is_move, is_move);
    assert_about(route.patience, patience);
}

static void assert_greets(const char *expected) {
    tl_bytes packet;
    char scene[TL_MAX_GREETING_SCENE + 1];
    assert_true(tl_client_next_packet(ann->client, rig->now, &packet));
    assert_true(tl_greeting_scene(packet, scene));
    assert_string_equal(scene, expected);
}

TEST(a_client_of_one_server_keeps_its_usual_patience) {
    assert_string_equal(tl_client_scene(ann->client), "main");
    assert_route(tl_client_route(ann->client), "", false, 0);
    assert_route(lose(1), "", false, 0);
    assert_route(redirect("cave", NULL), "", true, 0);
    assert_greets("cave");
}

TEST(the_longest_redirect_is_whole) {
    char scene[TL_MAX_GREETING_SCENE + 1];
    char url[TL_MAX_URL + 2];
    snprintf(scene, sizeof scene, "%0*d", TL_MAX_GREETING_SCENE, 7);
    snprintf(url, sizeof url, "http://%0*d/", TL_MAX_URL - 8, 7);
    assert_int_equal(strlen(url), TL_MAX_URL);
    assert_route(redirect(scene, url), url, true, 4);
    assert_greets(scene);

    uint8_t packet[TL_MAX_FAREWELL];
    snprintf(url, sizeof url, "http://%0*d/", TL_MAX_URL - 7, 7);
    assert_int_equal(tl_write_redirect(packet, "cave", url),
                     tl_write_redirect(packet, "cave", NULL));
}

TEST(a_malformed_redirect_is_final) {
    static const char *const texts[] = {"",
                                        "Cave",
                                        "../cave",
                                        "cave ",
                                        "cave  " B,
                                        " " B,
                                        "cave ftp://b/",
                                        "cave http://",
                                        "cave " B " x",
                                        "cave http://é/",
                                        "0123456789012345678901234567890123456789012345678"};
    for (size_t i = 0; i < TL_COUNT_OF(texts); i++) {
        tl_client *client = tl_client_create(NULL, NULL);
        uint8_t packet[TL_MAX_FAREWELL];
        tl_bytes bytes = {packet,
                          tl_write_farewell(packet, sizeof packet, texts[i], TL_ENDING_MOVED)};
        assert_fails(TL_MALFORMED, "redirect", tl_client_receive(client, bytes, 0, &error));
        assert_int_equal(tl_client_ending(client), TL_ENDING_FAILED);
        tl_client_destroy(client);
    }
}

TEST(a_greeting_that_cannot_be_read_is_for_main) {
    tl_writer writer = {.allocator = &(tl_allocator){0}};
    tl_write_greeting(&writer, &(tl_greeting){.scene = "../cave"});
    char scene[TL_MAX_GREETING_SCENE + 1];
    assert_true(tl_greeting_scene(tl_writer_bytes(&writer), scene));
    assert_string_equal(scene, "main");
    assert_false(tl_greeting_scene((tl_bytes){(const uint8_t *)"\1\2\3", 3}, scene));
    tl_writer_free(&writer);
}

TEST(only_the_first_few_redirects_are_followed_at_once) {
    for (int hop = 1; hop <= 6; hop++) {
        assert_true(redirect(hop % 2 ? "cave" : "main", NULL).is_move);
    }
    assert_false(redirect("cave", NULL).is_move);
    assert_false(redirect("main", NULL).is_move);
}

TEST(one_that_was_sent_to_a_failed_server_asks_where_it_came_in) {
    assert_route(redirect("cave", B), B, true, 4);
    assert_route(lose(4), "", false, 2);
    assert_greets("cave");
    assert_route(redirect("cave", C), C, true, 2);
    assert_route(redirect("den", NULL), C, true, 2);
}

TEST(fallbacks_are_tried_in_turn_and_one_that_answers_is_kept) {
    name_others(B " nonsense " C);
    assert_route(tl_client_route(ann->client), "", false, 3);
    assert_route(lose(3), B, false, 2);
    assert_route(lose(2), C, false, 2);
    assert_route(redirect("main", D), D, true, 2);
    assert_route(lose(2), C, false, 2);
    assert_route(lose(2), "", false, 2);
    assert_route(lose(2), B, false, 2);
    assert_route(lose(8), C, false, 0);

    peer_cut(ann, true);
    peer_reconnect(ann);
    rig_hold(rig, 1);
    assert_about(tl_client_route(ann->client).patience, 3);
}

// No server names itself, and C is all that the client would otherwise know of.
TEST(one_that_was_sent_to_a_failed_server_asks_the_one_that_sent_it) {
    play_at(B);
    name_others(C);
    assert_route(redirect("cave", C), C, true, 4);
    assert_route(lose(4), B, false, 2);
    assert_route(lose(2), "", false, 2);
    assert_route(lose(2), C, false, 2);
    assert_route(lose(2), B, false, 2);
}

TEST(the_one_that_sent_it_finds_room_among_the_fallbacks) {
    play_at(B);
    name_others(C "1 " C "2 " C "3 " C "4");
    redirect("cave", D);
    assert_route(lose(4), B, false, 2);
    assert_route(lose(2), "", false, 2);
    assert_route(lose(2), C "1", false, 2);
}

TEST(fallbacks_follow_the_cluster) {
    name_others(B " " B " " B " " B " " C);
    name_others(D);
    assert_route(lose(3), D, false, 2);
}

TEST(a_bad_wish_is_refused_before_it_is_sent) {
    assert_fails(TL_INVALID, "a scene's name", tl_client_wish(ann->client, "Cave", NULL, &error));
    assert_fails(TL_INVALID, "a scene's name", tl_client_wish(ann->client, "", NULL, &error));
    assert_fails(TL_INVALID, "a scene's name", tl_client_wish(ann->client, NULL, NULL, &error));
    assert_fails(TL_INVALID, "type", tl_client_wish(ann->client, "cave", "\xff", &error));
    assert_ok(tl_client_wish(ann->client, "cave", NULL, &error));
    assert_fails(TL_FULL, "already", tl_client_wish(ann->client, "den", NULL, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_client_of_one_server_keeps_its_usual_patience),
        FIXTURE_TEST(the_longest_redirect_is_whole),
        cmocka_unit_test(a_malformed_redirect_is_final),
        cmocka_unit_test(a_greeting_that_cannot_be_read_is_for_main),
        FIXTURE_TEST(only_the_first_few_redirects_are_followed_at_once),
        FIXTURE_TEST(one_that_was_sent_to_a_failed_server_asks_where_it_came_in),
        FIXTURE_TEST(fallbacks_are_tried_in_turn_and_one_that_answers_is_kept),
        FIXTURE_TEST(one_that_was_sent_to_a_failed_server_asks_the_one_that_sent_it),
        FIXTURE_TEST(the_one_that_sent_it_finds_room_among_the_fallbacks),
        FIXTURE_TEST(fallbacks_follow_the_cluster),
        FIXTURE_TEST(a_bad_wish_is_refused_before_it_is_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
