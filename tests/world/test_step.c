#include "world/steps.h"

#include <math.h>
#include <stdlib.h>

static void assert_reads(const char *text, const char *expected) {
    tl_step step = parsed(text);
    assert_step(&step, expected);
}

static void assert_merges(const char *previous, const char *update, const char *expected) {
    tl_step step = parsed(previous);
    tl_step change = parsed(update);
    assert_ok(tl_step_merge(&step, &step, &change, &error));
    assert_step(&step, expected);
}

static tl_status try_merge(const char *previous, const char *update, tl_error *failure) {
    tl_step step = parsed(previous);
    tl_step original = step;
    tl_step change = parsed(update);
    tl_status status = tl_step_merge(&step, &step, &change, failure);
    assert_true(same_step(&step, &original));
    return status;
}

TEST(notation_gives_types_and_persistence) {
    tl_step step = parsed(" plane=cellar\txyz=8,0,2.5 action:chop open=true hp:-3 tool:'axe'\r\n");
    assert_step(&step, "action:chop hp:-3 open=true plane=cellar tool:'axe' xyz=8,0,2.5");
    assert_int_equal(tl_step_get(&step, "action").value.type, TL_STEP_STRING);
    assert_int_equal(tl_step_get(&step, "tool").value.type, TL_STEP_TOKEN);
    assert_int_equal(tl_step_get(&step, "absent").value.type, TL_STEP_NONE);
    assert_true(tl_step_get(&step, "open").value.truth);
    assert_true(tl_step_get(&step, "open").persistent);
    assert_false(tl_step_get(&step, "hp").persistent);
    assert_about(tl_step_get(&step, "hp").value.number, -3);
    assert_about(tl_step_get(&step, "xyz").value.vector[2], 2.5);

    assert_reads("", "");
    assert_reads("xyz:1,2,3", "xyz=1,2,3");
    assert_reads("a:+1.50 b:.5 c:2e3 d:1E-2 e:-0 f:0e999 g:5.",
                 "a:1.5 b:0.5 c:2000 d:0.01 e:0 f:0 g:5");
    assert_reads("a:1,2 b:1,2,3,4 c:nan d:1e e:- f: g:a:b",
                 "a:1,2 b:1,2,3,4 c:nan d:1e e:- f:\"\" g:a:b");
    assert_reads("a:\"12\" b:\"x \\\"\\x0A\"", "a:\"12\" b:\"x \\\"\\x0a\"");
    assert_reads("a:0.333333333333333333333333333333", "a:0.333");
}

TEST(bad_notation_is_named_and_changes_nothing) {
    tl_step step = parsed("a:1");
    assert_fails(TL_MALFORMED, "\"chop\" has no value", tl_step_parse(&step, "b:1 chop", &error));
    assert_fails(TL_MALFORMED, "b is given twice", tl_step_parse(&step, "b:1 b=2", &error));
    assert_fails(TL_MALFORMED, "b: a quote is never", tl_step_parse(&step, "b:\"x", &error));
    assert_fails(TL_MALFORMED, "must follow", tl_step_parse(&step, "b:\"x\"c:1", &error));
    assert_fails(TL_MALFORMED, "an escape", tl_step_parse(&step, "b:\"\\x00\"", &error));
    assert_fails(TL_MALFORMED, "an escape", tl_step_parse(&step, "b:\"\\", &error));
    assert_fails(TL_INVALID, "key \"9b\"", tl_step_parse(&step, "9b:1", &error));
    assert_fails(TL_INVALID, "key \"\"", tl_step_parse(&step, "=1", &error));
    assert_fails(TL_INVALID, "token \"a b\"", tl_step_parse(&step, "b:'a b'", &error));
    assert_fails(TL_INVALID, "b is not UTF-8", tl_step_parse(&step, "b:\xff", &error));
    assert_fails(TL_RANGE, "b must lie", tl_step_parse(&step, "b:1e400", &error));
    assert_fails(TL_INVALID, "missing", tl_step_parse(&step, NULL, &error));
    assert_step(&step, "a:1");
}

TEST(pairs_are_set_marked_removed_and_visited) {
    tl_step step = {0};
    assert_ok(tl_step_persist(&step, "open", &error));
    assert_ok(tl_step_persist(&step, "plane", &error));
    assert_step(&step, "open=false plane=main");
    assert_ok(tl_step_set(&step, "open", tl_step_bool(true), &error));
    assert_ok(tl_step_set(&step, "a", tl_step_get(&step, "plane").value, &error));
    assert_ok(tl_step_set(&step, "plane", (tl_step_value){0}, &error));
    assert_step(&step, "a:main open=true");

    size_t cursor = 0;
    tl_step_pair pair;
    assert_true(tl_step_next(&step, &cursor, &pair));
    assert_string_equal(pair.value.text, "main");
    assert_true(tl_step_next(&step, &cursor, &pair));
    assert_string_equal(pair.key, "open");
    assert_false(tl_step_next(&step, &cursor, &pair));

    tl_step part;
    assert_ok(tl_step_decode(&part, tl_step_encode(&step), TL_TRANSIENT_PAIRS, &error));
    assert_step(&part, "a:main");
    assert_ok(tl_step_decode(&step, tl_step_encode(&step), TL_PERSISTENT_PAIRS, &error));
    assert_step(&step, "open=true");
}

TEST(numbers_are_quantised_and_bounded) {
    tl_step step = {0};
    assert_ok(tl_step_set(&step, "a", tl_step_vector(0.1 + 0.2, -0.0004, 0.0625), &error));
    assert_ok(tl_step_set(&step, "b", tl_step_number(-1e12), &error));
    assert_fails(TL_RANGE, "a must", tl_step_set(&step, "a", tl_step_number(NAN), &error));
    assert_fails(TL_RANGE, "a must", tl_step_set(&step, "a", tl_step_number(1e12 + 1), &error));
    assert_fails(TL_RANGE, "c must",
                 tl_step_set(&step, "c", tl_step_vector(0, 0, INFINITY), &error));
    tl_step expected = parsed("b:-1e12 a:0.3,0,0.063");
    assert_true(same_step(&step, &expected));
}

TEST(the_fullest_step_fits_and_prints) {
    char text[TL_MAX_STEP_SIZE] = {0};
    memset(text, '\n', TL_MAX_STEP_SIZE - 5);
    tl_step step = {0};
    assert_ok(tl_step_set(&step, "a", tl_step_string(text), &error));
    assert_int_equal(tl_step_encode(&step).size, TL_MAX_STEP_SIZE);
    assert_fails(TL_FULL, "b does not fit", tl_step_set(&step, "b", tl_step_bool(true), &error));
    assert_fails(TL_FULL, "does not fit", tl_step_fill_defaults(&step, NULL, &error));

    char printed[TL_MAX_STEP_TEXT];
    size_t length = tl_step_print(&step, NULL, 0);
    assert_in_range(length, 4000, sizeof printed - 1);
    assert_int_equal(tl_step_print(&step, printed, 4), length);
    assert_string_equal(printed, "a:\"");
    tl_step_print(&step, printed, sizeof printed);
    tl_step again = parsed(printed);
    assert_true(same_step(&again, &step));
    memset(printed + 2, 'x', 2000);
    assert_fails(TL_FULL, "at most 1024", tl_step_parse(&again, printed, &error));
}

TEST(defaults_come_from_the_other_step_where_its_type_is_right) {
    tl_step step = parsed("action:sit facing=90");
    tl_step other = parsed("xyz=1,2,3 facing=5 plane=7 hp=3");
    assert_ok(tl_step_fill_defaults(&step, &other, &error));
    assert_step(&step, "action:sit bp=\"\" facing=90 plane=main xyz=1,2,3");
    assert_fails(TL_INVALID, "plane must be a string, not a number",
                 tl_step_fill_defaults(&other, NULL, &error));
    assert_step(&other, "facing=5 hp=3 plane=7 xyz=1,2,3");
}

TEST(a_merge_carries_persistent_pairs) {
    assert_merges("action:walk hp=3 open=false", "open:true say:hi lit=true",
                  "hp=3 lit=true open=true say:hi");
    assert_merges("action:walk", "action:7", "action:7");
    assert_fails(TL_INVALID, "open must be a boolean, not a string",
                 try_merge("open=false", "a:1 open:ajar", &error));
    assert_fails(TL_INVALID, "xyz cannot be auto", try_merge("xyz=0,0,0", "xyz=auto", &error));
}

TEST(auto_faces_the_way_of_the_move) {
    const char *previous = "facing=12 xyz=1,1,0";
    assert_merges(previous, "facing=auto xyz=5,1,0", "facing=0 xyz=5,1,0");
    assert_merges(previous, "facing=auto xyz=1,2,0", "facing=90 xyz=1,2,0");
    assert_merges(previous, "facing=auto xyz=0,1,0", "facing=180 xyz=0,1,0");
    assert_merges(previous, "facing=auto xyz=4,-3,0", "facing=306.87 xyz=4,-3,0");
    assert_merges(previous, "facing=auto xyz=1000001,0.999,0", "facing=0 xyz=1000001,0.999,0");
    assert_merges(previous, "facing=auto xyz=1,1,9", "facing=12 xyz=1,1,9");
    assert_merges(previous, "facing:auto", previous);
}

TEST(progress_follows_the_duration) {
    tl_step step = parsed("duration:4");
    assert_about(tl_step_progress(&step, -1), 0);
    assert_about(tl_step_progress(&step, 1), 0.25);
    assert_about(tl_step_progress(&step, 9), 1);
    assert_about(tl_step_progress(&step, NAN), 1);
    assert_about(tl_step_progress(&(tl_step){0}, -1), 1);
}

#define assert_undecodable(words, literal)                                                   \
    assert_fails(TL_MALFORMED, words,                                                        \
                 tl_step_decode(&(tl_step){0},                                               \
                                (tl_bytes){(const uint8_t *)(literal), sizeof(literal) - 1}, \
                                TL_ALL_PAIRS, &error))

TEST(only_the_one_encoding_of_a_step_decodes) {
    assert_undecodable("a is out of order", "b\0\0\1\1a\0\0\1\1");
    assert_undecodable("a is out of order", "a\0\0\1\1a\0\0\1\1");
    assert_undecodable("neither true nor false", "a\0\0\1\2");
    assert_undecodable("damaged", "a\0\2\1\1");
    assert_undecodable("cut short", "a\0\0\5text");
    assert_undecodable("unknown type 7", "a\0\0\7");
    assert_undecodable("bp must be persistent", "bp\0\0\5\0");
}

static void assert_round_trips(const tl_step *step) {
    char text[TL_MAX_STEP_TEXT];
    tl_step_print(step, text, sizeof text);
    tl_step again = parsed(text);
    require(same_step(step, &again), "%s", text);
    assert_ok(tl_step_decode(&again, tl_step_encode(step), TL_ALL_PAIRS, &error));
    assert_true(same_step(step, &again));
}

static void mutants_are_refused_or_sound(uint64_t seed) {
    tl_random random = {seed};
    tl_step step = random_step(&random);
    assert_round_trips(&step);
    for (int i = 0; i < 20; i++) {
        uint8_t bytes[TL_MAX_STEP_TEXT];
        tl_bytes encoding = tl_step_encode(&step);
        memcpy(bytes, encoding.data, encoding.size);
        size_t size = mutate(&random, bytes, encoding.size);
        uint8_t *copy = exact_copy(bytes, size);
        tl_step mutant;
        if (tl_step_decode(&mutant, (tl_bytes){copy, size}, TL_ALL_PAIRS, NULL) == TL_OK) {
            assert_round_trips(&mutant);
        }
        free(copy);

        size = mutate(&random, bytes, tl_step_print(&step, (char *)bytes, sizeof bytes));
        bytes[size] = 0;
        copy = exact_copy(bytes, size + 1);
        if (tl_step_parse(&mutant, (const char *)copy, NULL) == TL_OK) {
            assert_round_trips(&mutant);
        }
        free(copy);
    }
}

TEST(steps_round_trip_and_survive_mutation) {
    check_seeds(300, mutants_are_refused_or_sound);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notation_gives_types_and_persistence),
        cmocka_unit_test(bad_notation_is_named_and_changes_nothing),
        cmocka_unit_test(pairs_are_set_marked_removed_and_visited),
        cmocka_unit_test(numbers_are_quantised_and_bounded),
        cmocka_unit_test(the_fullest_step_fits_and_prints),
        cmocka_unit_test(defaults_come_from_the_other_step_where_its_type_is_right),
        cmocka_unit_test(a_merge_carries_persistent_pairs),
        cmocka_unit_test(auto_faces_the_way_of_the_move),
        cmocka_unit_test(progress_follows_the_duration),
        cmocka_unit_test(only_the_one_encoding_of_a_step_decodes),
        cmocka_unit_test(steps_round_trip_and_survive_mutation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
