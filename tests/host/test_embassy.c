// Nothing of a tick reaches the outside until that tick is kept. No socket is opened here: the
// requests are no HTTP, so the courier hands them straight back.
#include "host/embassy.h"
#include "support/sample.h"
#include "world/world.h"

static tl_status on_call(void *context, tl_world *world, const tl_call *call, tl_error *error) {
    (void)context;
    tl_request_options request = {"heard", "far", call->message, .timeout = 1000};
    return tl_request_start(world, &request, error) != 0
               ? tl_call_answer(world, call->message, error)
               : error->status;
}

static void run_order(tl_embassy *embassy, tl_line_id line, uint64_t position) {
    tl_order order = {.path = "ask", .body = {(const uint8_t *)"[1]", 3}, .line = line};
    tl_embassy_obey(embassy, &order);
    assert_ok(tl_world_step(embassy->world, &error));
    assert_true(tl_embassy_has_news(embassy));
    tl_embassy_hold(embassy, position);
}

// The line of the one answer that has been written since the last look, or zero.
static tl_line_id answered(tl_mailbox *outbox) {
    (void)tl_mailbox_post(outbox);
    (void)tl_mailbox_take(outbox);
    tl_note note;
    if (!tl_mailbox_read(outbox, &note)) {
        return 0;
    }
    assert_non_null(memmem(note.body.data, note.body.size, "{\"result\":[1]}", 14));
    assert_false(tl_mailbox_read(outbox, &(tl_note){0}));
    return note.subject;
}

static void await_return(tl_embassy *embassy, tl_request_id request) {
    const tl_errand *errand = tl_errand_find(embassy->world, request);
    for (int tries = 0; tries < 60000 && !errand->settled; tries++) {
        uv_sleep(1);
        tl_embassy_collect(embassy);
    }
    assert_true(errand->settled && errand->fate == TL_FATE_UNREACHABLE);
}

TEST(requests_and_answers_wait_for_their_own_positions) {
    tl_world *world = sample_world(NULL, &(tl_world_options){.rules.call = on_call});
    tl_mailbox outbox;
    assert_ok(tl_mailbox_start(&outbox, &error));
    tl_log log = {.stream = tmpfile()};
    tl_embassy embassy = {world, &outbox, .log = &log};
    run_order(&embassy, 71, 5);
    run_order(&embassy, 72, 6);
    assert_ok(tl_world_step(world, &error));
    assert_false(tl_embassy_has_news(&embassy));

    tl_embassy_release(&embassy, 4);
    assert_int_equal(answered(&outbox), 0);
    assert_null(embassy.courier);
    for (tl_request_id request = 1; request <= 2; request++) {
        tl_embassy_release(&embassy, 4 + request);
        assert_int_equal(answered(&outbox), 70 + request);
        assert_int_equal(embassy.last_sent, request);
        await_return(&embassy, request);
    }
    tl_embassy_free(&embassy);
    tl_mailbox_free(&outbox);
    assert_int_equal(fclose(log.stream), 0);
    sample_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_and_answers_wait_for_their_own_positions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
