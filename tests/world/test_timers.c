// Timers: when they fire, in what order, and when they end.
#include "support/heap.h"
#include "support/sample.h"

#include <tellus/timer.h>

#include <string.h>

static test_heap heap;
static tl_world *world;
static tl_timer fired[1000]; // in the last step
static size_t fired_count;

static void count_in_data(tl_timer timer) {
    tl_data table = tl_timer_data(world, timer, NULL);
    tl_datum key = tl_datum_text("count");
    tl_datum count = tl_datum_integer(tl_data_get(world, table, key).integer + 1);
    assert_ok(tl_data_set(world, table, key, count, &error));
}

static void on_timer(void *context, tl_world *own, const tl_timer_call *call) {
    (void)context;
    assert_int_equal(tl_timer_due(own, call->timer), tl_world_tick(own));
    assert_true(fired_count < TL_COUNT_OF(fired));
    fired[fired_count++] = call->timer;
    if (strcmp(call->name, "count") == 0) {
        count_in_data(call->timer);
    } else if (strcmp(call->name, "again") == 0) {
        assert_true(tl_timer_start(own, &(tl_timer_options){"again", .delay = 1}, NULL) != 0);
    } else if (strcmp(call->name, "end") == 0 || strcmp(call->name, "fail") == 0) {
        assert_ok(tl_timer_cancel(own, call->timer, &error));
        assert_ok(tl_entity_remove(own, call->entity, &error));
    }
    if (strcmp(call->name, "fail") == 0) {
        tl_world_fail(own);
    }
}

static tl_world *timed_world(void) {
    return sample_world(
        NULL, &(tl_world_options){.rules.timer = on_timer, .allocator = heap_allocator(&heap)});
}

static int set_up(void **state) {
    (void)state;
    heap = (test_heap){0};
    world = timed_world();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    sample_world_destroy(world);
    return heap.blocks != 0;
}

static tl_timer start(const char *name, uint32_t delay, uint32_t period, tl_entity entity) {
    tl_error error;
    tl_timer_options options = {.name = name, .delay = delay, .period = period, .entity = entity};
    tl_timer timer = tl_timer_start(world, &options, &error);
    require(timer != 0, "%s", error.message);
    return timer;
}

static size_t step(void) {
    fired_count = 0;
    assert_ok(tl_world_step(world, &error));
    return fired_count;
}

typedef struct expected {
    tl_timer timer;
    uint64_t due; // zero once it has ended
    uint32_t period;
    tl_entity entity;
} expected;

static void check_step(expected *model, size_t count) {
    size_t matched = 0;
    step();
    for (expected *each = model; each < model + count; each++) {
        each->due = each->entity == 0 || tl_entity_exists(world, each->entity) ? each->due : 0;
        if (each->due == tl_world_tick(world)) {
            assert_int_equal(fired[matched++], each->timer);
            each->due = each->period > 0 ? each->due + each->period : 0;
        }
        assert_int_equal(tl_timer_due(world, each->timer), each->due);
    }
    assert_int_equal(fired_count, matched);
}

static void timers_match_a_list(uint64_t seed) {
    sample_world_destroy(world);
    world = timed_world();
    tl_random random = {seed};
    tl_entity holders[4] = {0};
    expected model[400];
    for (size_t i = 0; i < TL_COUNT_OF(model); i++) {
        uint32_t delay = (uint32_t)random_int(&random, 1, 20);
        uint32_t period = (uint32_t)random_int(&random, 0, 2) * 3;
        tl_entity *holder = &holders[random_int(&random, 0, 3)];
        model[i] = (expected){start("ring", delay, period, *holder), tl_world_tick(world) + delay,
                              period, *holder};
        expected *victim = &model[tl_random_below(&random, i + 1)];
        if (tl_timer_cancel(world, victim->timer, NULL) == TL_OK) {
            victim->due = 0;
        }
        if (holder != holders && random_chance(&random, 0.1)) {
            (void)tl_entity_remove(world, *holder, NULL);
            *holder = spawn_at(world, ROCK, 0, 0);
        }
        if (random_chance(&random, 0.2)) {
            check_step(model, i + 1);
        }
    }
}

TEST(timers_fire_when_due_in_the_order_they_were_started) {
    check_seeds(10, timers_match_a_list);
}

TEST(a_timer_has_a_copy_of_its_data_and_keeps_what_it_writes_there) {
    tl_datum pair[] = {tl_datum_text("count"), tl_datum_integer(10)};
    tl_timer_options options = {"count", .delay = 1, .period = 1, .data = tl_datum_pairs(pair, 1)};
    tl_timer timer = tl_timer_start(world, &options, NULL);
    pair[1].integer = 0;
    step();
    step();
    tl_data table = tl_timer_data(world, timer, NULL);
    assert_int_equal(tl_data_get(world, table, pair[0]).integer, 12);
    assert_ok(tl_timer_cancel(world, timer, &error));
    assert_false(tl_data_exists(world, table));
    assert_fails(TL_NOT_FOUND, "has ended", tl_timer_cancel(world, timer, &error));
    assert_gives_nothing(TL_NOT_FOUND, "has ended", tl_timer_data(world, timer, &error));
}

TEST(a_timer_may_end_itself_and_its_entity_which_stops_those_after_it) {
    tl_entity rock = spawn_at(world, ROCK, 0, 0);
    start("end", 1, 1, rock);
    start("ring", 1, 1, rock);
    assert_int_equal(step(), 1);
    assert_int_equal(step(), 0);
}

TEST(a_firing_that_fails_is_undone_but_spent) {
    tl_entity rock = spawn_at(world, ROCK, 0, 0);
    start("fail", 1, 0, rock);
    tl_timer repeating = start("fail", 1, 1, rock);
    assert_int_equal(step(), 2);
    assert_int_equal(step(), 1);
    assert_int_equal(fired[0], repeating);
    assert_true(tl_entity_exists(world, rock));
}

TEST(steady_timers_allocate_nothing) {
    start("again", 1, 0, 0);
    start("count", 1, 1, 0);
    step();
    step();
    size_t requests = heap.requests;
    for (int i = 0; i < 200; i++) {
        assert_int_equal(step(), 2);
    }
    assert_int_equal(heap.requests, requests);
}

TEST(the_hash_covers_every_part_of_a_timer) {
    const tl_datum pair[] = {tl_datum_integer(1), tl_datum_integer(1)};
    const tl_timer_options options[] = {{"a", .delay = 1},
                                        {"b", .delay = 1},
                                        {"a", .delay = 2},
                                        {"a", .delay = 1, .period = 1},
                                        {"a", .delay = 1, .entity = 1},
                                        {"a", .delay = 1, .data = tl_datum_pairs(pair, 1)},
                                        {"a", .delay = 1}};
    uint64_t first = 0;
    for (size_t i = 0; i < TL_COUNT_OF(options); i++) {
        tl_world *other = timed_world();
        spawn_at(other, ROCK, 0, 0);
        assert_int_equal(tl_timer_start(other, &options[i], NULL), 1);
        first = i == 0 ? tl_world_hash(other) : first;
        assert_int_equal(tl_world_hash(other) == first, i == 0 || i == TL_COUNT_OF(options) - 1);
        sample_world_destroy(other);
    }
}

static void assert_refused(tl_status status, const char *words, tl_timer_options options) {
    uint64_t hash = tl_world_hash(world);
    assert_gives_nothing(status, words, tl_timer_start(world, &options, &error));
    assert_int_equal(tl_world_hash(world), hash);
}

TEST(a_timer_that_cannot_start_says_why_and_changes_nothing) {
    assert_refused(TL_INVALID, "a name is missing", (tl_timer_options){.delay = 1});
    assert_refused(TL_RANGE, "at least 1 tick", (tl_timer_options){.name = "a"});
    assert_refused(TL_NOT_FOUND, "entity 7", (tl_timer_options){"a", .delay = 1, .entity = 7});
    heap_refuse(&heap, 1, 1);
    assert_refused(TL_NO_MEMORY, "out of memory", (tl_timer_options){"a", .delay = 1});
    assert_refused(TL_INVALID, "timer.data: expected a table",
                   (tl_timer_options){"a", .delay = 1, .data = tl_datum_integer(1)});
    sample_world_destroy(world);
    world = sample_world(NULL, NULL);
    assert_refused(TL_NOT_FOUND, "no timer rule", (tl_timer_options){"a", .delay = 1});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(timers_fire_when_due_in_the_order_they_were_started),
        FIXTURE_TEST(a_timer_has_a_copy_of_its_data_and_keeps_what_it_writes_there),
        FIXTURE_TEST(a_timer_may_end_itself_and_its_entity_which_stops_those_after_it),
        FIXTURE_TEST(a_firing_that_fails_is_undone_but_spent),
        FIXTURE_TEST(steady_timers_allocate_nothing),
        FIXTURE_TEST(the_hash_covers_every_part_of_a_timer),
        FIXTURE_TEST(a_timer_that_cannot_start_says_why_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
