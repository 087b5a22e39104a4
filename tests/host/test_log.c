// The operator's log.
#include "host/log.h"
#include "support/check.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_from_outside_cannot_forge_a_line_or_steer_a_terminal),
        cmocka_unit_test(a_torrent_is_rationed_and_what_was_left_out_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
