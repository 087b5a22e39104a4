// Requests of the outside, and its calls: each ends once, and a failed rule leaves no trace.
#include "support/heap.h"
#include "support/sample.h"
#include "world/world.h"

#include <stdio.h>
#include <stdlib.h>

static test_heap heap;
static tl_world *world;
static char heard[256]; // in the last step

static tl_bytes bytes_of(const char *text) {
    return (tl_bytes){(const uint8_t *)text, strlen(text)};
}

static tl_request_id ask(const char *name, uint32_t timeout, tl_error *error) {
    tl_datum pairs[] = {tl_datum_text("n"), tl_datum_integer(timeout)};
    tl_request_options options = {name, "far", bytes_of("?"), timeout, tl_datum_pairs(pairs, 1)};
    return tl_request_start(world, &options, error);
}

static void on_reply(void *context, tl_world *own, const tl_reply *reply) {
    (void)context;
    tl_datum number =
        tl_data_get(own, tl_request_data(own, reply->request, NULL), tl_datum_text("n"));
    size_t used = strlen(heard);
    snprintf(heard + used, sizeof heard - used, "%d %s %s(%.*s) %d;", (int)reply->request,
             reply->name, tl_fate_name(reply->fate), (int)reply->message.size,
             (const char *)reply->message.data, (int)number.integer);
    assert_fails(TL_REFUSED, "a rule cannot",
                 tl_request_settle(own, reply->request, TL_FATE_BROKEN, (tl_bytes){0}, &error));
    if (strcmp(reply->name, "plain") != 0) {
        assert_true(ask("plain", 1, NULL) != 0);
    }
    if (strcmp(reply->name, "fail") == 0) {
        tl_world_fail(own);
    }
}

static tl_status on_call(void *context, tl_world *own, const tl_call *call, tl_error *error) {
    (void)context;
    assert_true(ask("plain", 9, NULL) != 0);
    assert_int_equal(tl_call_answer(own, bytes_of("not the last"), NULL), TL_OK);
    assert_int_equal(tl_call_answer(own, call->message, NULL), TL_OK);
    if (strcmp(call->name, "fail") == 0) {
        tl_world_fail(own);
    }
    if (strcmp(call->name, "unknown") == 0) {
        tl_error_set(error, TL_NOT_FOUND, "who?");
        return TL_NOT_FOUND;
    }
    return TL_OK;
}

static int set_up(void **state) {
    (void)state;
    heap = (test_heap){0};
    world = sample_world(NULL, &(tl_world_options){.rules = {.reply = on_reply, .call = on_call},
                                                   .allocator = heap_allocator(&heap)});
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    sample_world_destroy(world);
    return heap.blocks != 0;
}

static const char *step(void) {
    heard[0] = '\0';
    assert_ok(tl_world_step(world, &error));
    return heard;
}

TEST(each_request_ends_once_by_its_reply_or_its_timeout) {
    for (uint32_t timeout = 4; timeout > 1; timeout--) {
        assert_int_equal(ask("plain", timeout, NULL), 5 - timeout);
    }
    assert_string_equal(step(), "");
    assert_ok(tl_request_settle(world, 2, TL_FATE_REPLIED, bytes_of("yes"), &error));
    assert_fails(TL_STALE, "not waiting",
                 tl_request_settle(world, 2, TL_FATE_BROKEN, (tl_bytes){0}, &error));
    assert_string_equal(step(), "2 plain replied(yes) 3;3 plain timeout() 2;");
    assert_fails(TL_STALE, "not waiting",
                 tl_request_settle(world, 3, TL_FATE_REPLIED, bytes_of("late"), &error));

    tl_open_request open;
    assert_true(tl_request_next(world, 0, &open));
    assert_true(open.request == 1 && open.due == 4 && !open.settled);
    assert_false(tl_request_next(world, 1, &open));
    tl_requests_abandon(world, 1, TL_FATE_RESTARTED);
    assert_string_equal(step(), "1 plain restarted() 4;");
    assert_string_equal(step(), "");
    assert_int_equal(world->data.weight, 0);
}

TEST(a_reply_that_fails_is_spent_and_asks_for_nothing) {
    assert_true(ask("fail", 1, NULL) != 0 && ask("again", 1, NULL) != 0);
    assert_string_equal(step(), "1 fail timeout() 1;2 again timeout() 1;");
    assert_string_equal(step(), "3 plain timeout() 1;");
    assert_string_equal(step(), "");
}

static void assert_result(size_t index, uint64_t ticket, tl_status status, const char *message) {
    tl_call_result result;
    assert_true(tl_world_call_result(world, index, &result));
    assert_true(result.ticket == ticket && result.status == status);
    assert_true(tl_bytes_equal(result.message, bytes_of(message)));
}

TEST(calls_run_in_order_and_only_those_that_succeed_leave_a_trace) {
    const char *names[] = {"fail", "echo", "unknown"};
    for (uint64_t i = 0; i < TL_COUNT_OF(names); i++) {
        assert_ok(tl_world_call(world, &(tl_call){names[i], bytes_of("hello")}, 70 + i, &error));
    }
    tl_call_result result;
    assert_false(tl_world_call_result(world, 0, &result));
    step();
    assert_ok(tl_world_call(world, &(tl_call){.name = "echo"}, 73, &error));
    assert_result(0, 70, TL_REFUSED, "refused");
    assert_result(1, 71, TL_OK, "hello");
    assert_result(2, 72, TL_NOT_FOUND, "who?");
    assert_false(tl_world_call_result(world, 3, &result));
    assert_int_equal(world->outside.last, 1);
    step();
    assert_result(0, 73, TL_OK, "");
    step();
    assert_false(tl_world_call_result(world, 0, &result));
    assert_fails(TL_REFUSED, "only the call rule", tl_call_answer(world, bytes_of("x"), &error));
}

TEST(the_hash_covers_every_part_of_a_request) {
    tl_datum pairs[] = {tl_datum_integer(1), tl_datum_integer(1)};
    tl_request_options variants[] = {
        {"a", "b", bytes_of("c"), .timeout = 1},
        {"x", "b", bytes_of("c"), .timeout = 1},
        {"a", "x", bytes_of("c"), .timeout = 1},
        {"a", "b", bytes_of("x"), .timeout = 1},
        {"a", "b", bytes_of("c"), .timeout = 2},
        {"a", "b", bytes_of("c"), 1, tl_datum_pairs(pairs, 1)},
    };
    uint64_t hashes[TL_COUNT_OF(variants)];
    uint64_t before = tl_world_hash(world);
    for (size_t i = 0; i < TL_COUNT_OF(variants); i++) {
        tl_savepoint savepoint = tl_undo_begin(world);
        assert_int_equal(tl_request_start(world, &variants[i], NULL), 1);
        hashes[i] = tl_world_hash(world);
        assert_true(hashes[i] != before && (i == 0 || hashes[i] != hashes[0]));
        tl_undo_roll_back(world, savepoint);
        assert_int_equal(tl_world_hash(world), before);
    }
}

TEST(limits_are_kept_and_named) {
    assert_gives_nothing(TL_RANGE, "at least 1 tick", ask("plain", 0, &error));
    assert_gives_nothing(TL_INVALID, "a name is missing", tl_request_start(world, NULL, &error));
    uint8_t *bulk = calloc(TL_MAX_OUTSIDE_MESSAGE + 1, 1);
    tl_request_options large = {"plain", "far", {bulk, TL_MAX_OUTSIDE_MESSAGE + 1}, .timeout = 1};
    assert_gives_nothing(TL_RANGE, "at most 2097152", tl_request_start(world, &large, &error));
    large.message.size--;
    tl_savepoint savepoint = tl_undo_begin(world);
    while (tl_request_start(world, &large, NULL) != 0) {
    }
    assert_int_equal(world->outside.last, TL_MAX_OUTSIDE_BYTES / TL_MAX_OUTSIDE_MESSAGE);
    tl_undo_roll_back(world, savepoint);
    free(bulk);
    for (int i = 0; i < TL_MAX_OUTSIDE_WAITING; i++) {
        assert_true(ask("plain", 1, NULL) != 0);
        assert_ok(tl_world_call(world, &(tl_call){.name = "echo"}, 0, &error));
    }
    assert_gives_nothing(TL_FULL, "at most 4096 requests", ask("plain", 1, &error));
    assert_fails(TL_FULL, "at most 4096 calls",
                 tl_world_call(world, &(tl_call){.name = "echo"}, 0, &error));
}

TEST(a_request_that_there_is_no_memory_for_changes_nothing) {
    uint64_t before = tl_world_hash(world);
    heap_refuse(&heap, 0, 1000);
    while (ask("plain", 1, NULL) == 0) {
        assert_int_equal(tl_world_hash(world), before);
        heap_refuse(&heap, 1, 1000); // what was granted is kept, so each try gets further
    }
    heap_refuse(&heap, 0, 0);
    assert_true(heap.refusals > 0);
    assert_string_equal(step(), "1 plain timeout() 1;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_request_ends_once_by_its_reply_or_its_timeout),
        FIXTURE_TEST(a_reply_that_fails_is_spent_and_asks_for_nothing),
        FIXTURE_TEST(calls_run_in_order_and_only_those_that_succeed_leave_a_trace),
        FIXTURE_TEST(the_hash_covers_every_part_of_a_request),
        FIXTURE_TEST(limits_are_kept_and_named),
        FIXTURE_TEST(a_request_that_there_is_no_memory_for_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
