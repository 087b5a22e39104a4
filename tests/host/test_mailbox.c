// Notes between two threads, and the shares of the inbox that lines get.
#include "host/lines.h"
#include "support/check.h"

enum {
    NOTES = 50000,
    LONGEST = 300,
    PACKET = 1000,
};

static void write_notes(void *context) {
    tl_mailbox *mailbox = context;
    tl_random random = {1};
    for (uint64_t i = 0; i < NOTES; i++) {
        uint8_t body[LONGEST];
        size_t size = i % LONGEST;
        memset(body, (int)(i & 0xFF), size);
        (void)tl_mailbox_write(mailbox,
                               (tl_note){(uint16_t)i, (uint16_t)~i, i, .body = {body, size}});
        if (random_chance(&random, 0.05)) {
            (void)tl_mailbox_post(mailbox);
        }
    }
    tl_mailbox_close(mailbox);
}

TEST(every_note_reaches_the_other_thread_whole_and_in_order) {
    tl_mailbox mailbox;
    uv_thread_t writer;
    assert_ok(tl_mailbox_start(&mailbox, &error));
    assert_int_equal(uv_thread_create(&writer, write_notes, &mailbox), 0);
    uint64_t count = 0;
    uint64_t wrong = 0;
    for (bool open = true; open;) {
        open = tl_mailbox_take(&mailbox);
        for (tl_note note; tl_mailbox_read(&mailbox, &note); count++) {
            wrong += note.subject != count || note.body.size != count % LONGEST;
            wrong += note.type != (uint16_t)count || note.detail != (uint16_t)~count;
            for (size_t i = 0; i < note.body.size; i++) {
                wrong += note.body.data[i] != (uint8_t)count;
            }
        }
    }
    assert_int_equal(uv_thread_join(&writer), 0);
    assert_int_equal(count, NOTES);
    assert_int_equal(wrong, 0);
    assert_int_equal(tl_mailbox_backlog(&mailbox), 0);
    tl_mailbox_free(&mailbox);
}

static struct {
    tl_mail home;
    tl_mail realm;
    tl_lines lines;
} rig;

static int set_up(void **state) {
    (void)state;
    rig.lines = (tl_lines){.realm = &rig.realm, .home = &rig.home};
    assert_ok(tl_mail_start(&rig.home, NULL, NULL, &error));
    assert_ok(tl_mail_start(&rig.realm, NULL, NULL, &error));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tl_lines_free(&rig.lines);
    tl_mail_free(&rig.home);
    tl_mail_free(&rig.realm);
    return 0;
}

static tl_host_line *arrive(tl_error *error) {
    return tl_lines_arrive(&rig.lines, (tl_host_line){0}, &(tl_identity){1, "Ann"}, error);
}

// Returns the bytes that got in.
static size_t flood(tl_line_id from) {
    size_t taken = 0;
    while (tl_lines_charge(tl_lines_find(&rig.lines, from), PACKET)) {
        taken += PACKET + TL_NOTE_COST;
        require(taken < 2 * (size_t)TL_INBOX_ROOM, "there is no end to it");
    }
    return taken;
}

TEST(a_flood_is_bounded_and_leaves_each_other_line_its_share) {
    tl_line_id lines[100];
    for (size_t i = 0; i < TL_COUNT_OF(lines); i++) {
        lines[i] = arrive(NULL)->id;
    }
    const size_t share = TL_INBOX_ROOM / TL_COUNT_OF(lines);
    for (int round = 0; round < 2; round++) {
        tl_lines_begin_round(&rig.lines, &rig.home);
        assert_in_range(flood(lines[0]), TL_INBOX_ROOM, TL_INBOX_ROOM + 2 * PACKET);
        for (size_t i = 1; i < TL_COUNT_OF(lines); i++) {
            assert_in_range(flood(lines[i]), share, share + 2 * PACKET);
        }
        tl_host_line *order = tl_lines_order(&rig.lines, NULL, &(tl_order){0}, NULL);
        assert_fails(TL_FULL, "next tick",
                     tl_lines_bind(&rig.lines, order, &rig.home, (tl_bytes){0}, &error));
    }
}

TEST(arrivals_are_bounded_even_if_each_leaves_at_once) {
    for (int i = 0; i < TL_MAX_ARRIVALS; i++) {
        tl_lines_end(&rig.lines, arrive(NULL), false);
    }
    assert_gives_nothing(TL_FULL, "since the last tick", arrive(&error));
    tl_lines_begin_round(&rig.lines, &rig.home);
    assert_non_null(arrive(NULL));
}

TEST(a_slot_is_used_again_under_another_number_and_after_its_end_is_told) {
    tl_line_id first = arrive(NULL)->id;
    tl_lines_end(&rig.lines, tl_lines_find(&rig.lines, first), true);
    tl_line_id second = arrive(NULL)->id;
    assert_int_equal(tl_line_slot(first), tl_line_slot(second));
    assert_null(tl_lines_find(&rig.lines, first));

    const tl_note expected[] = {
        {TL_NOTE_ARRIVED, .subject = first},
        {TL_NOTE_ENDED, true, .subject = first},
        {TL_NOTE_ARRIVED, .subject = second},
    };
    assert_true(tl_mailbox_post(&rig.home.inbox));
    assert_true(tl_mailbox_take(&rig.home.inbox));
    for (size_t i = 0; i < TL_COUNT_OF(expected); i++) {
        tl_note note;
        assert_true(tl_mailbox_read(&rig.home.inbox, &note));
        assert_int_equal(note.type, expected[i].type);
        assert_int_equal(note.detail, expected[i].detail);
        assert_int_equal(note.subject, expected[i].subject);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_note_reaches_the_other_thread_whole_and_in_order),
        FIXTURE_TEST(a_flood_is_bounded_and_leaves_each_other_line_its_share),
        FIXTURE_TEST(arrivals_are_bounded_even_if_each_leaves_at_once),
        FIXTURE_TEST(a_slot_is_used_again_under_another_number_and_after_its_end_is_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
