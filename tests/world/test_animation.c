#include "support/heap.h"
#include "world/golden_history.h"
#include "world/steps.h"

#include <tellus/animation.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define BLANK tl_animation_blank()

typedef const tl_animation *queue;

// Releases a queue, and puts in its place one that was made from it.
static void become(queue *old, queue made) {
    assert_non_null(made);
    tl_animation_release(*old);
    *old = made;
}

static tl_step filled(const char *text) {
    tl_step step = parsed(text);
    assert_ok(tl_step_fill_defaults(&step, NULL, &error));
    return step;
}

static void animate_at(queue *target, const char *text, double elapsed) {
    tl_step update = parsed(text);
    become(target, tl_animation_animate(*target, &update, elapsed, NULL, NULL));
}

static void animate(queue *target, const char *text) {
    animate_at(target, text, INFINITY);
}

static void replace(queue *target, const char *text) {
    tl_step step = filled(text);
    become(target, tl_animation_replace(*target, &step, NULL, NULL));
}

static void set_limit(queue *target, int limit) {
    become(target, tl_animation_set_limit(*target, limit, NULL, NULL));
}

// A blank queue, to which a step n:LETTER has been added for each letter.
static queue spelt(int limit, const char *letters) {
    queue made = BLANK;
    set_limit(&made, limit);
    for (; *letters != '\0'; letters++) {
        animate(&made, (char[]){'n', ':', *letters, '\0'});
    }
    return made;
}

static void assert_newest(queue target, tl_step_pairs which, const char *expected) {
    tl_step step;
    assert_true(tl_animation_step(target, 0, which, &step));
    assert_step(&step, expected);
}

// Returns the size of a diff, having seen that it does its job. Free it.
static size_t checked_diff(queue before, queue after, uint8_t **diff) {
    size_t bound = tl_animation_diff_bound(after);
    size_t size = 0;
    uint8_t *roomy = malloc(bound);
    assert_ok(tl_animation_diff(before, after, roomy, bound, &size, &error));
    *diff = exact_copy(roomy, size);
    free(roomy);
    queue patched = tl_animation_patch(before, (tl_bytes){*diff, size}, NULL, NULL, NULL);
    assert_non_null(patched);
    assert_true(tl_animation_equal(patched, after));
    assert_int_equal(size == 0, tl_animation_equal(before, after));
    tl_animation_release(patched);
    return size;
}

static size_t diff_size(queue before, queue after) {
    uint8_t *diff = NULL;
    size_t size = checked_diff(before, after, &diff);
    free(diff);
    return size;
}

static void change_at_random(tl_random *random, queue *target) {
    tl_step step = random_step(random);
    int choice = random_int(random, 0, 19);
    if (choice == 0) {
        bool given = random_chance(random, 0.5);
        become(target, tl_animation_clear(*target, given ? &step : NULL, NULL, NULL));
    } else if (choice < 3) {
        set_limit(target, random_int(random, 1, 12));
    } else if (choice < 7) {
        become(target, tl_animation_replace(*target, &step, NULL, NULL));
    } else {
        become(target, tl_animation_add(*target, &step, NULL, NULL));
    }
}

// ---- The queue

TEST(the_blank_queue_is_shared_and_holds_the_default_step) {
    tl_step step = filled("");
    queue made = tl_animation_clear(BLANK, &step, NULL, NULL);
    char text[128];
    tl_animation_print(made, text, sizeof text);
    assert_string_equal(text, "limit 10, count 1\n"
                              "817eaa222568adcf bp=\"\" facing=0 plane=main xyz=0,0,0\n");
    assert_true(tl_animation_equal(made, BLANK));
    assert_ptr_equal(tl_animation_clear(made, NULL, NULL, NULL), BLANK);
    assert_ptr_equal(tl_animation_deserialise(tl_animation_serialise(made), NULL, NULL), BLANK);
    tl_animation_release(made);
}

TEST(the_oldest_are_dropped_and_hashes_cover_all_history) {
    queue full = spelt(10, "abcd");
    queue cut = spelt(2, "abcd");
    queue other = spelt(2, "xbcd");
    assert_int_equal(tl_animation_count(full), 5);
    assert_int_equal(tl_animation_count(cut), 2);
    assert_int_equal(tl_animation_hash(cut, 1), tl_animation_hash(full, 1));
    assert_int_equal(tl_animation_hash(cut, 2), 0);
    assert_false(tl_animation_step(cut, 2, TL_ALL_PAIRS, &(tl_step){0}));
    assert_false(tl_animation_step(cut, -1, TL_ALL_PAIRS, &(tl_step){0}));
    assert_false(tl_animation_equal_fast(cut, other));
    assert_false(tl_animation_equal_fast(cut, full));
    set_limit(&full, 2);
    assert_true(tl_animation_equal_fast(cut, full));
    assert_true(tl_animation_equal(cut, full));

    become(&full, tl_animation_clear(full, NULL, NULL, NULL));
    assert_int_equal(tl_animation_limit(full), 2);
    assert_int_equal(tl_animation_count(full), 1);
    assert_int_equal(tl_animation_hash(full, 0), tl_animation_hash(BLANK, 0));
    tl_animation_release(full);
    tl_animation_release(cut);
    tl_animation_release(other);
}

TEST(replacing_is_as_if_the_other_step_had_been_added) {
    for (int limit = 1; limit <= 5; limit++) {
        queue replaced = spelt(limit, "abx");
        queue added = spelt(limit, "abc");
        replace(&replaced, "n:c");
        assert_true(tl_animation_equal(replaced, added));
        tl_animation_release(replaced);
        tl_animation_release(added);
    }
}

TEST(unfit_steps_and_limits_are_refused) {
    tl_step step = parsed("action:chop");
    assert_gives_nothing(TL_INVALID, "has no bp", tl_animation_add(BLANK, &step, NULL, &error));
    step = filled("mood:auto");
    assert_gives_nothing(TL_INVALID, "mood is still auto",
                         tl_animation_replace(BLANK, &step, NULL, &error));
    step = filled("duration:long");
    assert_gives_nothing(TL_INVALID, "duration must be a number",
                         tl_animation_clear(BLANK, &step, NULL, &error));
    step = parsed("duration:-1");
    assert_gives_nothing(TL_RANGE, "0 or more",
                         tl_animation_animate(BLANK, &step, 0, NULL, &error));
    assert_gives_nothing(TL_RANGE, "not 0", tl_animation_set_limit(BLANK, 0, NULL, &error));
    assert_gives_nothing(TL_RANGE, "not 256", tl_animation_set_limit(BLANK, 256, NULL, &error));
}

TEST(a_queue_is_one_block_that_lasts_while_it_is_held) {
    test_heap heap = {0};
    tl_allocator allocator = heap_allocator(&heap);
    tl_step step = filled("n:a");
    queue made = tl_animation_add(BLANK, &step, &allocator, NULL);
    tl_playhead playhead = {0};
    tl_playhead_next(&playhead, made, &step);
    uint8_t *diff = NULL;
    size_t size = checked_diff(BLANK, made, &diff);
    assert_int_equal(heap.requests, 1);

    heap_refuse(&heap, 0, 3);
    assert_gives_nothing(TL_NO_MEMORY, "", tl_animation_add(made, &step, &allocator, &error));
    assert_gives_nothing(TL_NO_MEMORY, "", tl_animation_set_limit(made, 1, &allocator, &error));
    assert_gives_nothing(
        TL_NO_MEMORY, "",
        tl_animation_patch(BLANK, (tl_bytes){diff, size}, NULL, &allocator, &error));
    free(diff);
    tl_animation_release(made);
    assert_int_equal(heap.blocks, 1);
    tl_playhead_reset(&playhead);
    assert_int_equal(heap.blocks, 0);
}

TEST(an_entity_is_on_its_way_until_the_step_is_over) {
    for (int limit = 1; limit <= 2; limit++) {
        queue hero = spelt(limit, "");
        animate(&hero, "xyz=2,0,0");
        animate(&hero, "action:walk xyz=12,0,0 facing=auto duration:10");
        assert_about(tl_animation_destination(hero).pose.x, 12);
        assert_about(tl_animation_place_at(hero, 0).pose.x, 2);
        assert_about(tl_animation_place_at(hero, 2.5).pose.x, 4.5);
        assert_about(tl_animation_place_at(hero, 11).pose.x, 12);

        animate_at(&hero, "action:walk xyz=6,8,0 facing=auto duration:8", 4);
        assert_newest(hero, TL_TRANSIENT_PAIRS, "action:walk duration:8 from:6,0,0");
        assert_about(tl_animation_place_at(hero, 2).pose.x, 6);
        assert_about(tl_animation_place_at(hero, 2).pose.y, 2);
        animate_at(&hero, "action:chop", 3);
        assert_newest(hero, TL_PERSISTENT_PAIRS, "bp=\"\" facing=90 plane=main xyz=6,3,0");

        animate(&hero, "plane=cellar xyz=50,0,0 duration:1");
        assert_string_equal(tl_animation_place_at(hero, 0.5).plane, "cellar");
        assert_about(tl_animation_place_at(hero, 0.5).pose.x, 50);
        tl_animation_release(hero);
    }
}

TEST(a_history_has_its_golden_hash) {
    assert_int_equal(golden_history_hash(), GOLDEN_HISTORY_HASH);
}

// ---- Diff and patch

static void walks_are_small(uint64_t seed) {
    static const char *const before[] = {"action:chop duration:1", "open=true", "action:walk"};
    tl_random random = {seed};
    queue hero = spelt(10, "");
    animate(&hero, "bp=hero plane=meadow xyz=-4321.09,987.65,2");
    for (int i = 0; i < 12; i++) {
        if (random_chance(&random, 0.7)) {
            animate(&hero, RANDOM_ITEM(&random, before));
        }
        tl_pose pose = tl_animation_destination(hero).pose;
        double x = pose.x + random_real(&random, -50, 50);
        double y = pose.y + random_real(&random, -50, 50);
        char text[96];
        snprintf(text, sizeof text, "action:walk xyz=%.2f,%.2f,2 facing=auto duration:%.3f", x, y,
                 random_real(&random, 9, 11));
        queue old = tl_animation_retain(hero);
        animate(&hero, text);
        assert_in_range(diff_size(old, hero), 1, 18);
        tl_animation_release(old);
    }
    tl_animation_release(hero);
}

TEST(a_ten_second_walk_takes_at_most_18_bytes) {
    check_seeds(100, walks_are_small);
}

static void note_line(void *context, const char *line) {
    const char *name = strstr(line, "n:");
    char *log = context;
    snprintf(log + strlen(log), 32, "%.*s %s, ", (int)strcspn(line, " "), line,
             name != NULL ? (char[]){name[2], '\0'} : strrchr(line, ' ') + 1);
}

TEST(a_patch_reports_what_it_changed) {
    queue before = spelt(4, "abcx");
    queue after = spelt(3, "abcde");
    uint8_t *diff = NULL;
    size_t size = checked_diff(before, after, &diff);
    char log[256] = "";
    tl_patch_sink sink = {note_line, log};
    assert_gives_nothing(TL_MALFORMED, "another queue",
                         tl_animation_patch(after, (tl_bytes){diff, size}, &sink, NULL, &error));
    tl_animation_release(tl_animation_patch(before, (tl_bytes){diff, size}, &sink, NULL, NULL));
    assert_string_equal(log, "limit 3, undo x, drop b, drop a, add d, add e, ");
    assert_fails(TL_FULL, "not fit",
                 tl_animation_diff(before, after, diff, size - 1, &size, &error));
    assert_ok(tl_animation_diff(before, after, diff, size, &size, &error));
    free(diff);
    tl_animation_release(before);
    tl_animation_release(after);
}

TEST(the_largest_queue_round_trips) {
    queue large = spelt(TL_MAX_STEPS, "");
    for (int i = 0; i < 260; i++) {
        char text[TL_MAX_STEP_SIZE] = {0};
        int used = snprintf(text, sizeof text, "%d", i);
        memset(text + used, '.', (size_t)(949 - used));
        tl_step step = filled("");
        snprintf(text + 960, 16, "k%04d", i);
        assert_ok(tl_step_set(&step, text + 960, tl_step_string(text), &error));
        become(&large, tl_animation_add(large, &step, NULL, NULL));
    }
    assert_int_equal(tl_animation_serialise(large).size, 2 + 255 * (10 + TL_MAX_STEP_SIZE));
    assert_true(diff_size(BLANK, large) > 0);
    assert_true(diff_size(large, BLANK) > 0);
    tl_animation_release(large);
}

// Whatever is accepted must be a queue that would pass the checks itself.
static void assert_sound_or_refused(queue made, const tl_error *error) {
    if (made == NULL) {
        assert_int_equal(error->status, TL_MALFORMED);
        return;
    }
    queue again = tl_animation_deserialise(tl_animation_serialise(made), NULL, NULL);
    assert_non_null(again);
    assert_true(tl_animation_equal(again, made));
    diff_size(BLANK, made);
    tl_animation_release(again);
    tl_animation_release(made);
}

static void try_mutants(tl_random *random, queue before, tl_bytes bytes) {
    for (int i = 0; i < 6; i++) {
        uint8_t *changed = exact_copy(bytes.data, bytes.size);
        size_t size = mutate(random, changed, bytes.size);
        uint8_t *copy = exact_copy(changed, size);
        tl_bytes mutant = {copy, size};
        tl_error error = {0};
        queue made = before != NULL ? tl_animation_patch(before, mutant, NULL, NULL, &error)
                                    : tl_animation_deserialise(mutant, NULL, &error);
        assert_sound_or_refused(made, &error);
        free(copy);
        free(changed);
    }
}

static void diffs_round_trip(uint64_t seed) {
    tl_random random = {seed};
    queue queues[10] = {BLANK};
    for (int i = 1; i < 10; i++) {
        queues[i] = tl_animation_retain(queues[random_int(&random, TL_MAX(i - 2, 0), i - 1)]);
        for (int changes = random_int(&random, 0, 4); changes > 0; changes--) {
            change_at_random(&random, &queues[i]);
        }
        queue other = queues[random_int(&random, 0, i - 1)];
        diff_size(queues[i], other);
        uint8_t *diff = NULL;
        size_t size = checked_diff(other, queues[i], &diff);
        try_mutants(&random, other, (tl_bytes){diff, size});
        try_mutants(&random, NULL, tl_animation_serialise(queues[i]));
        free(diff);
    }
    for (int i = 0; i < 10; i++) {
        tl_animation_release(queues[i]);
    }
}

TEST(any_queue_patches_to_any_other_and_mutants_do_no_harm) {
    check_seeds(200, diffs_round_trip);
}

TEST(a_broken_chain_does_not_deserialise) {
    queue made = spelt(10, "ab");
    tl_bytes bytes = tl_animation_serialise(made);
    uint8_t copy[512] = {0};
    memcpy(copy, bytes.data, bytes.size);
    assert_gives_nothing(TL_MALFORMED, "bytes follow",
                         tl_animation_deserialise((tl_bytes){copy, bytes.size + 1}, NULL, &error));
    copy[2 + 10 + 6 + 9] ^= 1; // the newest step's facing
    assert_gives_nothing(TL_MALFORMED, "step 0 of the queue has a wrong hash",
                         tl_animation_deserialise((tl_bytes){copy, bytes.size}, NULL, &error));
    tl_animation_release(made);
}

// ---- The playhead

// In `expected`, each step's letter follows + for play, < for a rewind, or ! for a snap.
static void assert_cues(tl_playhead *playhead, int limit, const char *letters,
                        const char *expected) {
    queue shown = spelt(limit, letters);
    char cues[32] = "";
    tl_step step;
    for (size_t used = 0; used < sizeof cues - 2; used += 2) {
        tl_cue cue = tl_playhead_next(playhead, shown, &step);
        if (cue == TL_CUE_NONE) {
            break;
        }
        cues[used] = " +<!"[cue];
        cues[used + 1] = tl_step_get(&step, "n").value.text[0];
    }
    assert_string_equal(cues, expected);
    assert_int_equal(playhead->reached, tl_animation_hash(shown, 0));
    tl_animation_release(shown);
}

TEST(the_playhead_plays_rewinds_and_snaps) {
    tl_playhead playhead = {0};
    assert_cues(&playhead, 4, "ab", "!b");
    assert_cues(&playhead, 4, "abcd", "+c+d");
    assert_cues(&playhead, 4, "abcd", ""); // the server agrees with a prediction
    assert_cues(&playhead, 4, "abxy", "<b+x+y");
    assert_cues(&playhead, 4, "abx", "<x");
    assert_cues(&playhead, 1, "abxe", "+e");
    assert_cues(&playhead, 2, "abxefgh", "!h"); // f was never seen
    assert_cues(&playhead, 4, "zbxefgh", "!h");
    tl_playhead_reset(&playhead);
}

// The model is the whole of the true history, and the whole of what the renderer has shown.
static void each_step_is_played_once(uint64_t seed) {
    tl_random random = {seed};
    queue source = spelt(random_int(&random, 8, 20), "");
    tl_playhead playhead = {0};
    tl_step step;
    assert_int_equal(tl_playhead_next(&playhead, source, &step), TL_CUE_SNAP);
    int truth[128] = {0};
    int shown[128] = {0};
    int newest = 0;
    int reached = 0;
    bool played[128] = {false};
    for (int serial = 1; serial < 100; serial++) {
        char text[16];
        snprintf(text, sizeof text, "n:%d", serial);
        bool replacing = newest > 0 && random_chance(&random, 0.3);
        (replacing ? replace : animate)(&source, text);
        newest += !replacing;
        truth[newest] = serial;
        while (serial == 99 || newest - reached > 4 || random_chance(&random, 0.5)) {
            tl_cue cue = tl_playhead_next(&playhead, source, &step);
            if (cue == TL_CUE_NONE) {
                assert_int_equal(reached, newest);
                assert_memory_equal(shown, truth, (size_t)(newest + 1) * sizeof *truth);
                break;
            }
            int number = (int)tl_step_get(&step, "n").value.number;
            if (cue == TL_CUE_PLAY) {
                assert_false(played[number]);
                played[number] = true;
                shown[++reached] = number;
            } else {
                assert_int_equal(cue, TL_CUE_REWIND);
                assert_int_equal(shown[--reached], number);
            }
            assert_int_equal(truth[reached], number);
        }
    }
    tl_playhead_reset(&playhead);
    tl_animation_release(source);
}

TEST(a_lagging_playhead_yields_each_step_once) {
    check_seeds(100, each_step_is_played_once);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_blank_queue_is_shared_and_holds_the_default_step),
        cmocka_unit_test(the_oldest_are_dropped_and_hashes_cover_all_history),
        cmocka_unit_test(replacing_is_as_if_the_other_step_had_been_added),
        cmocka_unit_test(unfit_steps_and_limits_are_refused),
        cmocka_unit_test(a_queue_is_one_block_that_lasts_while_it_is_held),
        cmocka_unit_test(an_entity_is_on_its_way_until_the_step_is_over),
        cmocka_unit_test(a_history_has_its_golden_hash),
        cmocka_unit_test(a_ten_second_walk_takes_at_most_18_bytes),
        cmocka_unit_test(a_patch_reports_what_it_changed),
        cmocka_unit_test(the_largest_queue_round_trips),
        cmocka_unit_test(any_queue_patches_to_any_other_and_mutants_do_no_harm),
        cmocka_unit_test(a_broken_chain_does_not_deserialise),
        cmocka_unit_test(the_playhead_plays_rewinds_and_snaps),
        cmocka_unit_test(a_lagging_playhead_yields_each_step_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
