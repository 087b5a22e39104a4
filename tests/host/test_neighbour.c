// To whom a server tells where its game is.
#include "host/neighbour.h"
#include "support/check.h"

TEST(a_folder_is_told_only_on_loopback) {
    assert_string_equal(tl_folder_to_tell(&(tl_address){.host = "127.0.0.1"}, "/.").path, "/");
    assert_string_equal(tl_folder_to_tell(&(tl_address){.host = "::1"}, "/.").path, "/");
    assert_string_equal(tl_folder_to_tell(&(tl_address){.host = "0.0.0.0"}, "/.").path, "");
    assert_string_equal(tl_folder_to_tell(&(tl_address){.host = "::"}, "/.").path, "");
    assert_string_equal(tl_folder_to_tell(&(tl_address){.host = "192.0.2.127"}, "/.").path, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_folder_is_told_only_on_loopback)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
