// The operator's log.
#include "base/text.h"
#include "host/log.h"
#include "support/check.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static size_t count_lines(const char *text) {
    size_t lines = 0;
    for (; *text != '\0'; text++) {
        lines += *text == '\n';
    }
    return lines;
}

TEST(text_from_outside_cannot_forge_a_line_or_steer_a_terminal) {
    char *text = NULL;
    size_t size = 0;
    tl_log log = {.stream = open_memstream(&text, &size)};
    tl_log_line(&log, "name %s", "a\nb\x1B[2J\xFF%s");
    assert_string_equal(strchr(text, ' '), " name a?b?[2J?%s\n");
    fclose(log.stream);
    free(text);
}

TEST(a_torrent_is_rationed_and_what_was_left_out_is_counted) {
    char *text = NULL;
    size_t size = 0;
    tl_log log = {.stream = open_memstream(&text, &size)};
    for (int i = 0; i < TL_LOG_BURST + 321; i++) {
        tl_log_line(&log, "first");
    }
    assert_int_equal(count_lines(text), TL_LOG_BURST);

    tl_log_replenish(&log);
    assert_non_null(strstr(text, " 321 left out\n"));
    for (int i = 0; i < TL_LOG_BURST; i++) {
        tl_log_line(&log, "second");
    }
    assert_int_equal(count_lines(text), TL_LOG_BURST + 1 + TL_LOG_LINES_PER_SECOND);
    fclose(log.stream);
    free(text);
}

static void assert_member(const json_t *object, const char *key, const char *value) {
    assert_string_equal(json_string_value(json_object_get(object, key)), value);
}

// The pieces are those that could end a string or a line, and some lines are cut within one.
static void any_message_is_one_object(uint64_t seed) {
    static const char *const pieces[] = {"\"",     "\\",     "\n",     "\xFF",       "\xE2\x80",
                                         "\u2028", "\u2029", "\u00E9", "\U0001F333", "\xED\xA0\x80",
                                         "}",      "u",      "\x7F"};
    tl_random random = {seed};
    char message[8192] = "";
    char *end = message;
    const char *only = seed < TL_COUNT_OF(pieces) ? pieces[seed] : NULL;
    for (int i = only != NULL ? 2047 : random_int(&random, 0, 2000); i > 0; i--) {
        end = stpcpy(end,
                     only != NULL ? only : pieces[tl_random_below(&random, TL_COUNT_OF(pieces))]);
    }
    char *text = NULL;
    size_t size = 0;
    tl_log trunk = {.stream = open_memstream(&text, &size), .json = true};
    tl_log log = tl_log_branch(&trunk, "script");
    tl_log_warning(&log, "%s", message);
    assert_int_equal(count_lines(text), 1);
    assert_null(strstr(text, "\u2028"));

    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    assert_int_equal(json_object_size(object), 4);
    assert_member(object, "level", "warning");
    assert_member(object, "source", "script");
    message[2047] = '\0';
    tl_text_make_printable(message);
    assert_member(object, "message", message);
    json_decref(object);
    fclose(log.stream);
    free(text);
}

TEST(text_from_outside_cannot_break_a_line_of_json) {
    check_seeds(200, any_message_is_one_object);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_from_outside_cannot_forge_a_line_or_steer_a_terminal),
        cmocka_unit_test(a_torrent_is_rationed_and_what_was_left_out_is_counted),
        cmocka_unit_test(text_from_outside_cannot_break_a_line_of_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
