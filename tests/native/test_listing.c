// What the native client makes of a server's list of scenes.
#include "native/listing.h"
#include "support/check.h"

#include <stdlib.h>
#include <string.h>

#define OK "HTTP/1.1 200 OK\r\n\r\n"

static const char answer[] = OK "{\"scenes\": [{\"name\":\"duel\",\"type\":\"a \\\"b\\\" "
                                "\\u001F\",\"players\":1,\"capacity\":2},\n"
                                " { \"capacity\": 0, \"awake\": true, \"server\": \"x\", \"name\": "
                                "\"inn\", \"players\": 70000 } ]}";

TEST(scenes_are_read_with_their_members_in_any_order) {
    tl_listed_scenes scenes = {0};
    assert_ok(tl_listing_read(OK "{\"scenes\":[]}", &scenes, &error));
    assert_int_equal(scenes.count, 0);
    assert_ok(tl_listing_read(answer, &scenes, &error));
    assert_int_equal(scenes.count, 2);
    assert_string_equal(scenes.items[0].name, "duel");
    assert_string_equal(scenes.items[0].type, "a \"b\" \x1f");
    assert_int_equal(scenes.items[0].players, 1);
    assert_int_equal(scenes.items[0].capacity, 2);
    assert_string_equal(scenes.items[1].name, "inn");
    assert_int_equal(scenes.items[1].players, 70000);
    free(scenes.items);
}

static void assert_unread(tl_status status, const char *words, const char *text) {
    tl_listed_scenes scenes = {0};
    assert_fails(status, words, tl_listing_read(text, &scenes, &error));
    free(scenes.items);
}

TEST(a_list_that_is_cut_short_is_no_list) {
    for (size_t size = 0; answer[size > 0 ? size - 1 : 0] != ']'; size++) {
        char *text = strndup(answer, size);
        assert_unread(TL_MALFORMED, "", text);
        free(text);
    }
}

TEST(failures_are_named) {
    assert_unread(TL_REFUSED, "status 404", "HTTP/1.1 404 Not Found\r\n\r\n");
    assert_unread(TL_MALFORMED, "no list of scenes", OK "<p>Log in to the Wi-Fi</p>");
    assert_unread(TL_MALFORMED, "no list of scenes", OK "{\"scenes\":[{\"name\":\"\\u0000\"}]}");
    assert_unread(TL_MALFORMED, "no list of scenes",
                  OK "{\"scenes\":[{\"name\":\"0123456789012345678901234567890123456789"
                     "012345678901234567890123\"}]}");
    assert_gives_nothing(TL_INVALID, "TLS", tl_listing_start("https://localhost", NULL, &error));
    assert_gives_nothing(TL_INVALID, "type", tl_listing_start("localhost:1", "\xff", &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenes_are_read_with_their_members_in_any_order),
        cmocka_unit_test(a_list_that_is_cut_short_is_no_list),
        cmocka_unit_test(failures_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
