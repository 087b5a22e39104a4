// The small parsers, each against a property of its own. A record's op picks one.
#include "script.h"

#include "base/text.h"
#include "host/address.h"
#include "host/closing.h"
#include "host/guests.h"
#include "host/origin.h"
#include "link/netcode_issue.h"
#include "native/joining.h"
#include "native/listing.h"

#include <ctype.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CREDENTIAL "0123456789abcdef0123456789abcdef"
#define GRANTED "HTTP/1.1 200 OK\r\nContent-Length: 2048\r\n\r\n"

static const tl_endpoint home = {{0x20, 0x01, 0x0D, 0xB8}, 7777};

// A URL goes into the lines of a request, so it must hold nothing that could end one.
static void parse_url(script_record input) {
    tl_url url;
    tl_error failure;
    if (!succeeded(tl_url_parse(&url, input.text, &failure), &failure)) {
        return;
    }
    char text[2 * sizeof url];
    snprintf(text, sizeof text, "ws://%s%s", tl_address_format(&url.address).text, url.path);
    for (const char *at = text; *at != '\0'; at++) {
        assert_true(isgraph((unsigned char)*at));
    }
    tl_url again;
    if (strlen(url.path) + sizeof TL_WEBSOCKET_PATH <= sizeof url.path) {
        assert_ok(tl_url_parse(&again, text, &error));
        assert_string_equal(again.address.host, url.address.host);
        assert_int_equal(again.address.port, url.address.port);
        assert_string_equal(again.path, url.path);
    }
}

static void parse_addresses(script_record input) {
    tl_endpoints endpoints;
    tl_error failure;
    if (!succeeded(tl_endpoints_parse(&endpoints, input.text, 80, &failure), &failure)) {
        return;
    }
    assert_in_range(endpoints.count, 1, TL_MAX_TOKEN_ADDRESSES);
    for (uint32_t i = 0; i < endpoints.count; i++) {
        tl_address address = tl_address_of(&endpoints.items[i]);
        tl_endpoints again;
        assert_ok(tl_endpoints_parse(&again, tl_address_format(&address).text, -1, &error));
        assert_true(again.count == 1 && tl_endpoint_equal(again.items, &endpoints.items[i]));
    }
}

// An error must not quote from a key.
static void parse_key(script_record input) {
    tl_key key;
    tl_error failure;
    if (!succeeded(tl_key_parse(&key, input.bytes, &failure), &failure)) {
        assert_string_equal(failure.message, "a key is 64 hexadecimal digits");
        return;
    }
    char text[2 * TL_KEY_SIZE + 1];
    sodium_bin2hex(text, sizeof text, key.bytes, sizeof key.bytes);
    assert_int_equal(strncasecmp(text, input.text, strlen(text)), 0);
}

// As a list, it allows its last member. As a header, it passes only by being one of the known
// three.
static void parse_origin(script_record input) {
    const char *text = input.text;
    tl_error failure;
    if (succeeded(tl_origins_check(text, &failure), &failure)) {
        const char *comma = strrchr(text, ',');
        assert_true(tl_origins_allow(text, comma != NULL ? comma + 1 : text, "test"));
        assert_true(!tl_origins_allow(text, "null", "test") || strcmp(text, "*") == 0);
    }
    if (tl_origins_allow("https://a.example", text, "test") && text[0] != '\0') {
        assert_true(strcasecmp(text, "https://a.example") == 0 ||
                    strcasecmp(text, "http://test") == 0 || strcasecmp(text, "https://test") == 0);
    }
}

static tl_gate gate_of_test(void) {
    return (tl_gate){.key = {{1}}, .issuer = 1, .max_tokens = 4, .now = 1000};
}

// The token that it gets lets in a guest of that name, once.
static void parse_join(script_record input) {
    tl_gate gate = gate_of_test();
    tl_guests guests = {.gate = &gate, .max_joins = 1, .max_joins_per_address = 1};
    tl_token token;
    tl_error failure;
    if (succeeded(tl_guests_join(&guests, input.bytes, &home, &home, &token, &failure), &failure)) {
        tl_bytes bytes = {token.bytes, sizeof token.bytes};
        tl_identity identity;
        const char *line = strchr(input.text, '\n');
        assert_ok(tl_gate_admit(&gate, bytes, &home, &identity, &error));
        assert_true(identity.account >= TL_FIRST_GUEST);
        assert_string_equal(identity.name, line != NULL && line[1] != '\0' ? line + 1 : "guest");
        assert_fails(TL_STALE, "used", tl_gate_admit(&gate, bytes, &home, &identity, &error));
    }
    tl_guests_free(&guests);
    tl_gate_free(&gate);
}

static tl_token token_of_ada(void) {
    tl_gate gate = gate_of_test();
    tl_netcode_claim claim = {{7, "Ada"}, .terms = {10, {{home}, 1}, {{2}}, {{3}}}};
    tl_token token;
    tl_netcode_seal_claim(&gate.key, &claim, 1000, 1030, (uint8_t[TL_NETCODE_NONCE_SIZE]){0},
                          &token);
    return token;
}

// As it comes over a WebSocket. No change to it makes it another's.
static void parse_token(script_record input) {
    tl_gate gate = gate_of_test();
    tl_identity identity;
    tl_error failure;
    if (succeeded(tl_gate_admit(&gate, input.bytes, &home, &identity, &failure), &failure)) {
        assert_true(identity.account == 7 && strcmp(identity.name, "Ada") == 0);
    } else {
        assert_null(gate.stubs.items);
    }
    tl_gate_free(&gate);
}

// A token is the whole of the body, and no server makes a client wait for long.
static void parse_join_answer(script_record input) {
    tl_join_answer answer;
    tl_join_read_answer(input.text, input.bytes.size, &answer);
    assert_true(answer.retry_after >= 0 && answer.retry_after <= 120);
    if (succeeded(answer.failure.status, &answer.failure)) {
        assert_in_range(input.bytes.size, 4 + TL_TOKEN_SIZE, SIZE_MAX);
        const char *body = input.text + input.bytes.size - TL_TOKEN_SIZE;
        assert_ptr_equal(strstr(input.text, "\r\n\r\n"), body - 4);
        assert_memory_equal(answer.token.bytes, body, TL_TOKEN_SIZE);
    }
}

static void parse_close_frame(script_record input) {
    char reason[TL_MAX_CLOSE_PAYLOAD];
    uint8_t room[TL_MAX_CLOSE_PAYLOAD];
    tl_bytes again = tl_closing_write(tl_closing_read(input.bytes, reason), room);
    assert_true(input.bytes.size < 2 || memcmp(again.data, input.bytes.data, again.size) == 0);
}

static void parse_utf8(script_record input) {
    char *text = strdup(input.text);
    assert_non_null(text);
    tl_text_make_printable(text);
    assert_true(tl_text_is_valid(text, strlen(text)) && strpbrk(text, "\r\n\x1B") == NULL);
    if (!tl_text_is_valid((const char *)input.bytes.data, input.bytes.size)) {
        assert_false(same_bytes(input.bytes, (tl_bytes){(uint8_t *)text, strlen(text)}));
    }
    free(text);
}

static void parse_listing(script_record input) {
    tl_listed_scenes scenes = {0};
    tl_error error;
    if (succeeded(tl_listing_read(input.text, &scenes, &error), &error)) {
        for (size_t i = 0; i < scenes.count; i++) {
            assert_in_range(strlen(scenes.items[i].name), 1, sizeof scenes.items[i].name - 1);
        }
    }
    tl_free(NULL, scenes.items);
}

static const struct {
    void (*parse)(script_record input);
    const char *examples[3];
} parsers[] = {
    {parse_token, {NULL}},
    {parse_join_answer,
     {"HTTP/1.1 429 Wait\r\nRetry-After: 7\r\nContent-Type: text/plain\r\n\r\ntoo many\n"}},
    {parse_listing,
     {"HTTP/1.1 200 OK\r\n\r\n{\"scenes\":[{\"name\":\"a\",\"type\":\"\\u001f\",\"players\":1}]}"}},
    {parse_url, {"http://example.com/game/index.html?a#b", "ws://[fe80::1%eth0]:80/ws", "a:7777"}},
    {parse_addresses, {"192.0.2.1:7777,[2001:db8::1]:7777", "::ffff:192.0.2.1,[::1],10.0.0.1"}},
    {parse_key, {CREDENTIAL CREDENTIAL "\r\n"}},
    {parse_origin, {"https://a.example", "http://test,http://localhost:5173", "*"}},
    {parse_join, {CREDENTIAL "\nAda", CREDENTIAL}},
    {parse_close_frame, {"\x03\xE8going \u20AC"}},
    {parse_utf8, {"a\u00e9\u20AC\U0001F600\n"}},
};

void fuzz_run(tl_bytes input) {
    assert_ok(tl_netcode_start(&error));
    for (script_record next = {0}; script_next(&input, TL_COUNT_OF(parsers), &next);) {
        parsers[next.op].parse(next);
    }
}

void fuzz_make_seeds(void) {
    assert_ok(tl_netcode_start(&error));
    script seed = {0};
    tl_token token = token_of_ada();
    script_add(&seed, 0, token.bytes, sizeof token.bytes);
    fuzz_save_seed(&seed);
    char answer[sizeof GRANTED - 1 + TL_TOKEN_SIZE] = GRANTED;
    memcpy(answer + strlen(GRANTED), token.bytes, sizeof token.bytes);
    script_add(&seed, 1, answer, sizeof answer);
    fuzz_save_seed(&seed);
    for (size_t op = 0; op < TL_COUNT_OF(parsers); op++) {
        const char *const *examples = parsers[op].examples;
        for (size_t i = 0; i < TL_COUNT_OF(parsers[op].examples) && examples[i] != NULL; i++) {
            script_add_text(&seed, (int)op, examples[i]);
            fuzz_save_seed(&seed);
        }
    }
}
