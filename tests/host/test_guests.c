// Who a guest is, and how often guests may join.
#include "host/guests.h"
#include "support/check.h"

#include <string.h>

#define SECRET "0123456789abcdef0123456789abcdef"

static const tl_endpoint home = {{[15] = 1}, 7777};

static tl_status join(tl_guests *guests, const char *request, tl_token *token, tl_error *error) {
    tl_bytes bytes = {(const uint8_t *)request, strlen(request)};
    return tl_guests_join(guests, bytes, &home, &home, token, error);
}

// As a server with this key sees the guest, in a run of its own.
static tl_identity identify(uint8_t key, uint64_t run, const char *request) {
    tl_gate gate = {.key = {{key}}, .issuer = run, .max_tokens = 1, .now = 1000};
    tl_guests guests = {.gate = &gate, .max_joins = 1, .max_joins_per_address = 1};
    tl_token token;
    tl_identity identity;
    assert_ok(tl_netcode_start(&error));
    assert_ok(join(&guests, request, &token, &error));
    assert_ok(
        tl_gate_admit(&gate, (tl_bytes){token.bytes, TL_TOKEN_SIZE}, &home, &identity, &error));
    tl_guests_free(&guests);
    tl_gate_free(&gate);
    return identity;
}

// Worked out apart from this code. If it changes, every guest of every world becomes a stranger.
TEST(a_credential_is_one_account_under_any_name_and_in_any_run) {
    const uint64_t account = UINT64_C(0xCA71A66132036B3B);
    assert_int_equal(identify(1, 1, SECRET "\nAnn").account, account);
    assert_int_equal(identify(1, 2, SECRET "\nBo").account, account);
    assert_int_equal(identify(1, 3, SECRET).account, account);
    assert_int_not_equal(identify(1, 1, SECRET "0\nAnn").account, account);
    assert_int_not_equal(identify(2, 1, SECRET "\nAnn").account, account);
}

TEST(a_guest_has_the_name_that_it_gives) {
    assert_string_equal(identify(1, 1, SECRET "\nZoë Z").name, "Zoë Z");
    assert_string_equal(identify(1, 1, SECRET "\n").name, "guest");
    assert_string_equal(identify(1, 1, SECRET).name, "guest");
}

TEST(the_count_of_joins_starts_afresh_when_it_says_that_it_will) {
    tl_gate gate = {.issuer = 1};
    tl_guests guests = {.gate = &gate, .max_joins = 9, .max_joins_per_address = 1};
    tl_token token;
    assert_ok(tl_netcode_start(&error));
    tl_guests_sweep(&guests);
    assert_fails(TL_INVALID, "credential", join(&guests, "short", &token, &error));
    assert_ok(join(&guests, SECRET, &token, &error));
    assert_int_equal(tl_guests_seconds_to_wait(&guests), 59);
    for (int second = 0; second < 59; second++) {
        assert_fails(TL_FULL, "from one address", join(&guests, SECRET, &token, &error));
        tl_guests_sweep(&guests);
    }
    assert_ok(join(&guests, SECRET, &token, &error));
    tl_guests_free(&guests);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_credential_is_one_account_under_any_name_and_in_any_run),
        cmocka_unit_test(a_guest_has_the_name_that_it_gives),
        cmocka_unit_test(the_count_of_joins_starts_afresh_when_it_says_that_it_will),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
