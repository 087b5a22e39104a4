// Checks on text, and the errors that are built on them.
#include "base/error.h"
#include "base/text.h"
#include "support/check.h"

#include <string.h>

TEST(the_first_and_last_character_of_each_length_are_valid) {
    static const char *const valid[] = {
        "",
        "\x01\x7F",
        "\xC2\x80\xDF\xBF",
        "\xE0\xA0\x80\xED\x9F\xBF\xEE\x80\x80\xEF\xBF\xBF",
        "\xF0\x90\x80\x80\xF4\x8F\xBF\xBF",
    };
    for (size_t i = 0; i < TL_COUNT_OF(valid); i++) {
        require(tl_text_is_valid(valid[i], strlen(valid[i])), "case %zu is refused", i);
    }
}

TEST(what_is_not_utf8_is_invalid) {
    static const char *const invalid[] = {
        "\x80",                 // a lone continuation
        "\xC3(",                // a missing one
        "\xC0\xAF",             // overlong
        "\xE0\x9F\xBF",         // overlong
        "\xF0\x8F\xBF\xBF",     // overlong
        "\xED\xA0\x80",         // a surrogate
        "\xF4\x90\x80\x80",     // beyond Unicode
        "\xF8\x88\x80\x80\x80", // five bytes
        "\xFF",
    };
    for (size_t i = 0; i < TL_COUNT_OF(invalid); i++) {
        require(!tl_text_is_valid(invalid[i], strlen(invalid[i])), "case %zu is accepted", i);
    }
    assert_false(tl_text_is_valid("a\0b", 3));
    assert_false(tl_text_is_valid("€", 2));
}

TEST(printable_text_has_no_control_characters) {
    char text[] = "é\n\x1B[0m\x7F\xC2\x9B\xFF€";
    tl_text_make_printable(text);
    assert_string_equal(text, "é??[0m????€");
}

TEST(an_error_is_one_line_with_its_context_in_front) {
    tl_error error;
    assert_int_equal(TL_FAIL(&error, TL_RANGE, "%s is %d", "h\np", 7), TL_RANGE);
    tl_error_prefix(&error, "kind %s", "hero");
    assert_int_equal(error.status, TL_RANGE);
    assert_string_equal(error.message, "kind hero: h?p is 7");

    assert_int_equal(TL_OUT_OF_MEMORY(NULL), TL_NO_MEMORY);
    tl_error_prefix(NULL, "nobody asked");
}

TEST(a_message_cut_in_mid_character_is_still_valid) {
    tl_error error;
    tl_error_set(&error, TL_INVALID, "%253s€", "");
    assert_int_equal(strlen(error.message), 255);
    assert_true(tl_text_is_valid(error.message, 255));
}

TEST(every_status_has_a_name_of_its_own) {
    assert_string_equal(tl_status_name(TL_NOT_FOUND), "not found");
    for (tl_status a = TL_OK; a <= TL_SYSTEM; a++) {
        for (tl_status b = a + 1; b <= TL_SYSTEM + 1; b++) {
            assert_string_not_equal(tl_status_name(a), tl_status_name(b));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_and_last_character_of_each_length_are_valid),
        cmocka_unit_test(what_is_not_utf8_is_invalid),
        cmocka_unit_test(printable_text_has_no_control_characters),
        cmocka_unit_test(an_error_is_one_line_with_its_context_in_front),
        cmocka_unit_test(a_message_cut_in_mid_character_is_still_valid),
        cmocka_unit_test(every_status_has_a_name_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
