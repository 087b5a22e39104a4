// Addresses and URLs as people write them.
#include "host/address.h"
#include "support/check.h"

#include <string.h>

TEST(every_spelling_of_a_server_leads_to_its_websocket) {
    static const char *const cases[][3] = {
        {"http://127.0.0.1:7777/", "127.0.0.1:7777", "/ws"},
        {"http://127.0.0.1:7777", "127.0.0.1:7777", "/ws"},
        {"WS://localhost:1/ws", "localhost:1", "/ws"},
        {"ws://localhost:65535/ws/", "localhost:65535", "/ws"},
        {"localhost:7777", "localhost:7777", "/ws"},
        {"localhost:7777/ws", "localhost:7777", "/ws"},
        {"http://localhost", "localhost:80", "/ws"},
        {"http://localhost:7777?name=a/b#c", "localhost:7777", "/ws"},
        {"http://localhost/play/", "localhost:80", "/play/ws"},
        {"http://localhost/play/index.html?x", "localhost:80", "/play/ws"},
        {"http://localhost/news", "localhost:80", "/news/ws"},
        {"[::1]:7777", "[::1]:7777", "/ws"},
        {"http://[::1]/", "[::1]:80", "/ws"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        tl_url url;
        assert_ok(tl_url_parse(&url, cases[i][0], &error));
        assert_string_equal(tl_address_format(&url.address).text, cases[i][1]);
        assert_string_equal(url.path, cases[i][2]);
    }
}

TEST(a_bad_url_is_refused_with_its_fault) {
    static const char *const cases[][2] = {
        {"https://localhost", "TLS"},
        {"wss://localhost/ws", "TLS"},
        {"ftp://localhost", "only http"},
        {"localhost", "no port"},
        {"localhost:", "port"},
        {"localhost:0", "port"},
        {"localhost:65536", "port"},
        {"localhost:-1", "port"},
        {"localhost:80x", "port"},
        {"localhost:18446744073709551696", "port"},
        {"[::1]7777", "port"},
        {":7777", "host"},
        {"", "host"},
        {"/", "host"},
        {"http://", "host"},
        {"[::1", "host"},
        {"[]:1", "host"},
        {"::1:7777", "host"},
        {"a b:1", "host"},
        {"http://me@localhost:1", "host"},
        {"localhost:1/a\r\nb", "path"},
        {"localhost:1/a b", "path"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        tl_url url;
        assert_fails(TL_INVALID, cases[i][1], tl_url_parse(&url, cases[i][0], &error));
    }
}

TEST(the_longest_path_and_host_fit_and_longer_ones_are_refused) {
    tl_url url;
    char text[2048] = "localhost:1/";
    memset(text + strlen(text), 'a', sizeof url.path - sizeof "//ws");
    assert_ok(tl_url_parse(&url, text, &error));
    assert_int_equal(strlen(url.path), sizeof url.path - 1);
    text[strlen(text)] = 'a';
    assert_fails(TL_INVALID, "too long", tl_url_parse(&url, text, &error));

    memset(text, 'a', sizeof text);
    assert_true(tl_address_set_host(&url.address, text, 255));
    assert_false(tl_address_set_host(&url.address, text, 256));
}

TEST(a_host_may_be_ipv6_but_may_not_have_a_port) {
    tl_address address = {.port = 9};
    assert_true(tl_address_set_host(&address, "::", 2));
    assert_string_equal(tl_address_format(&address).text, "[::]:9");
    assert_true(tl_address_set_host(&address, "[fe80::1%lo]", 12));
    assert_string_equal(address.host, "fe80::1%lo");
    assert_false(tl_address_set_host(&address, "127.0.0.1:80", 12));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_server_leads_to_its_websocket),
        cmocka_unit_test(a_bad_url_is_refused_with_its_fault),
        cmocka_unit_test(the_longest_path_and_host_fit_and_longer_ones_are_refused),
        cmocka_unit_test(a_host_may_be_ipv6_but_may_not_have_a_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
