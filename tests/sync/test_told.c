#include "base/pool.h"
#include "support/check.h"
#include "support/heap.h"

#include <tellus/told.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Examples. Facts are written "1=a 2=", and a report "1=a 2= -3", where 3 is gone.

static tl_told *create(bool lossy) {
    tl_told *told = tl_told_create(&(tl_told_options){.lossy = lossy}, NULL);
    require(told != NULL, "out of memory");
    return told;
}

static size_t parse(const char *text, tl_fact *facts) {
    size_t count = 0;
    for (char *end = NULL; *text != 0; count++) {
        facts[count].key = strtoull(text, &end, 10);
        facts[count].value = (tl_bytes){(const uint8_t *)end + 1, strcspn(end + 1, " ")};
        text = end + 1 + facts[count].value.size;
    }
    return count;
}

static uint64_t expect(const tl_report *report, const char *expected) {
    char text[200] = " ";
    int length = 0;
    for (size_t i = 0; i < report->news_count; i++) {
        tl_bytes value = report->news[i].value;
        length += sprintf(text + length, " %" PRIu64 "=%.*s", report->news[i].key, (int)value.size,
                          value.size > 0 ? (const char *)value.data : "");
    }
    for (size_t i = 0; i < report->gone_count; i++) {
        length += sprintf(text + length, " -%" PRIu64, report->gone[i]);
    }
    assert_string_equal(text + 1, expected);
    assert_int_equal(report->number == 0, length == 0);
    return report->number;
}

// Each gives the report's number.
static uint64_t diff(tl_told *told, uint64_t viewer, const char *seen, const char *expected) {
    tl_fact facts[8];
    tl_report report;
    assert_ok(tl_told_diff(told, viewer, facts, parse(seen, facts), &report, &error));
    return expect(&report, expected);
}

static uint64_t update(tl_told *told, const char *changed, uint64_t gone, const char *expected) {
    tl_fact facts[8];
    tl_report report;
    assert_ok(
        tl_told_update(told, 1, facts, parse(changed, facts), &gone, gone != 0, &report, &error));
    return expect(&report, expected);
}

TEST(news_comes_in_the_order_given_and_then_what_is_gone_ascending) {
    tl_told *told = create(false);
    assert_int_equal(diff(told, 1, "9=a 4=b 7=c 0=d", "9=a 4=b 7=c 0=d"), 1);
    assert_int_equal(diff(told, 1, "0=d 7=c 4=b 9=a", ""), 0);
    assert_int_equal(diff(told, 1, "8=e 7=cc", "8=e 7=cc -0 -4 -9"), 2);
    diff(told, 1, "18446744073709551615=f 7=c", "18446744073709551615=f 7=c -8");
    diff(told, 1, "", "-7 -18446744073709551615");
    tl_told_destroy(told);
}

TEST(an_empty_value_is_announced_once) {
    tl_told *told = create(false);
    diff(told, 1, "5=", "5=");
    diff(told, 1, "5=", "");
    diff(told, 1, "5=a", "5=a");
    diff(told, 1, "5=", "5=");
    tl_told_destroy(told);
}

TEST(a_key_that_was_gone_is_new_when_it_returns) {
    tl_told *told = create(false);
    diff(told, 1, "5=a", "5=a");
    diff(told, 1, "", "-5");
    diff(told, 1, "", "");
    diff(told, 1, "5=a", "5=a");
    tl_told_destroy(told);
}

TEST(viewers_are_independent_and_can_be_forgotten) {
    tl_told *told = create(false);
    diff(told, 0, "1=a 2=b", "1=a 2=b");
    diff(told, 7, "1=a", "1=a");
    diff(told, 9, "3=c", "3=c");
    assert_int_equal(tl_told_viewer_count(told), 3);
    assert_int_equal(tl_told_key_count(told, 0), 2);

    tl_told_forget(told, 0);
    tl_told_forget(told, 12345);
    assert_int_equal(tl_told_viewer_count(told), 2);
    assert_int_equal(tl_told_key_count(told, 0), 0);
    diff(told, 7, "1=a", "");
    diff(told, 9, "3=c", "");
    diff(told, 0, "1=a", "1=a");

    tl_told_forget_all(told);
    assert_int_equal(tl_told_viewer_count(told), 0);
    diff(told, 7, "1=a", "1=a");
    tl_told_destroy(told);
}

TEST(an_update_leaves_other_keys_alone) {
    tl_told *told = create(false);
    update(told, "1=a 2=b 3=c", 0, "1=a 2=b 3=c");
    update(told, "2=b 3=d", 1, "3=d -1");
    update(told, "", 99, "");
    diff(told, 1, "2=b 3=d", "");
    tl_told_destroy(told);
}

TEST(a_key_given_twice_is_an_error_that_loses_no_news) {
    tl_told *told = create(false);
    tl_fact facts[8];
    tl_report report;
    assert_fails(TL_INVALID, "42",
                 tl_told_diff(told, 1, facts, parse("1=a 42=b 42=b", facts), &report, &error));
    diff(told, 1, "1=a 42=b", "1=a 42=b");
    tl_told_destroy(told);
}

TEST(a_key_cannot_be_both_given_and_gone) {
    tl_told *told = create(false);
    tl_fact fact = {.key = 42};
    tl_report report;
    assert_fails(TL_INVALID, "42",
                 tl_told_update(told, 1, &fact, 1, &fact.key, 1, &report, &error));
    tl_told_destroy(told);
}

TEST(a_viewer_holds_as_many_keys_as_the_limit_and_no_more) {
    tl_told *told = create(false);
    tl_fact *facts = calloc(TL_TOLD_MAX_KEYS + 1, sizeof *facts);
    require(facts != NULL, "out of memory");
    for (uint64_t key = 0; key <= TL_TOLD_MAX_KEYS; key++) {
        facts[key].key = key;
    }
    tl_report report;
    assert_fails(TL_FULL, "1048576",
                 tl_told_diff(told, 1, facts, TL_TOLD_MAX_KEYS + 1, &report, &error));
    assert_ok(tl_told_diff(told, 1, facts, TL_TOLD_MAX_KEYS, &report, &error));
    assert_int_equal(report.news_count, TL_TOLD_MAX_KEYS);
    assert_fails(TL_FULL, "1048576",
                 tl_told_update(told, 1, facts + TL_TOLD_MAX_KEYS, 1, NULL, 0, &report, &error));
    free(facts);
    tl_told_destroy(told);
}

TEST(a_value_may_be_as_large_as_the_limit_and_no_larger) {
    tl_told *told = create(false);
    uint8_t *large = calloc(TL_TOLD_MAX_VALUE + 1, 1);
    tl_fact fact = {1, {large, TL_TOLD_MAX_VALUE + 1}};
    tl_report report;
    assert_fails(TL_RANGE, "1048576", tl_told_diff(told, 1, &fact, 1, &report, &error));
    fact.value.size--;
    assert_ok(tl_told_diff(told, 1, &fact, 1, &report, &error));
    assert_int_equal(report.news[0].value.size, TL_TOLD_MAX_VALUE);
    free(large);
    tl_told_destroy(told);
}

TEST(the_keys_of_a_lost_report_come_again_as_they_now_stand) {
    tl_told *told = create(true);
    tl_told_settle(told, 1, diff(told, 1, "1=a 2=b", "1=a 2=b"), true);
    uint64_t lost = diff(told, 1, "4=d 3=c 2=b", "4=d 3=c -1");
    diff(told, 1, "4=d 3=c 2=b", "");
    tl_told_settle(told, 1, lost, false);
    uint64_t again = update(told, "9=z", 0, "9=z 3=c 4=d -1");
    tl_told_settle(told, 1, again, true);
    tl_told_settle(told, 1, again, false);
    diff(told, 1, "4=d 3=c 9=z 2=b", "");
    tl_told_destroy(told);
}

TEST(settling_a_report_loses_the_unsettled_ones_before_it) {
    tl_told *told = create(true);
    update(told, "1=a", 0, "1=a");
    tl_told_settle(told, 1, update(told, "2=b", 0, "2=b"), true);
    update(told, "", 0, "1=a");
    tl_told_destroy(told);
}

TEST(a_value_that_goes_a_b_a_with_b_in_flight_ends_at_a) {
    tl_told *told = create(true);
    tl_told_settle(told, 1, diff(told, 1, "1=A", "1=A"), true);
    uint64_t b = diff(told, 1, "1=B", "1=B");
    uint64_t a = diff(told, 1, "1=A", "1=A");
    tl_told_settle(told, 1, b, true);
    tl_told_settle(told, 1, a, false);
    tl_told_settle(told, 1, diff(told, 1, "1=A", "1=A"), true);
    diff(told, 1, "1=A", "");
    tl_told_destroy(told);
}

TEST(the_oldest_of_too_many_unsettled_reports_counts_as_lost) {
    tl_told *told = create(true);
    update(told, "1=a", 0, "1=a");
    int repeats = 0;
    for (int i = 1; i <= TL_TOLD_MAX_UNSETTLED + 2; i++) {
        tl_report report;
        tl_fact fact = {2, {(const uint8_t *)&i, sizeof i}};
        assert_ok(tl_told_update(told, 1, &fact, 1, NULL, 0, &report, &error));
        assert_true(report.news_count == 1 || i >= TL_TOLD_MAX_UNSETTLED);
        repeats += report.news_count == 2 && report.news[1].key == 1;
    }
    assert_int_equal(repeats, 1);
    tl_told_destroy(told);
}

// ---- The model: a view is a size for each key, of a value that is so many bytes of `filler`.

enum {
    KEYS = 24,
    UNSEEN = -1,
    UNMENTIONED = -2,
    FLIGHTS = 16,
};

static const uint8_t filler[] = "values differ in their size, both short ones and longer ones";

typedef struct flight {
    uint64_t number;
    int sizes[KEYS];
} flight;

typedef struct model {
    tl_told *told;
    tl_random random;
    int seen[KEYS];
    int held[KEYS]; // by the receiver
    uint64_t newest_held;
    flight flights[FLIGHTS];
    int flight_count;
} model;

static model start_model(uint64_t seed, const tl_told_options *options) {
    model m = {.told = tl_told_create(options, NULL), .random = {seed}};
    memset(m.seen, UNSEEN, sizeof m.seen);
    memset(m.held, UNSEEN, sizeof m.held);
    return m;
}

static void change_view(model *m) {
    static const int sizes[] = {UNSEEN, UNSEEN, 0, 1, 8, 50};
    for (int changes = random_int(&m->random, 0, 4); changes > 0; changes--) {
        int key = random_int(&m->random, 0, KEYS - 1);
        m->seen[key] = sizes[tl_random_below(&m->random, TL_COUNT_OF(sizes))];
    }
}

// Tells told the view, by a diff or an update, and writes down its report.
static tl_status report_view(model *m, flight *sent) {
    tl_fact facts[KEYS];
    uint64_t gone[KEYS];
    size_t count = 0;
    size_t gone_count = 0;
    for (uint64_t key = KEYS; key-- > 0;) {
        sent->sizes[key] = UNMENTIONED;
        if (m->seen[key] == UNSEEN) {
            gone[gone_count++] = key;
        } else {
            facts[count++] = (tl_fact){key, {filler, (size_t)m->seen[key]}};
        }
    }
    tl_report report = {0};
    tl_status status =
        random_chance(&m->random, 0.5)
            ? tl_told_diff(m->told, 1, facts, count, &report, NULL)
            : tl_told_update(m->told, 1, facts, count, gone, gone_count, &report, NULL);
    sent->number = status == TL_OK ? report.number : 0;
    for (size_t i = 0; status == TL_OK && i < report.news_count + report.gone_count; i++) {
        bool is_news = i < report.news_count;
        uint64_t key = is_news ? report.news[i].key : report.gone[i - report.news_count];
        assert_int_equal(sent->sizes[key], UNMENTIONED);
        sent->sizes[key] = is_news ? (int)report.news[i].value.size : UNSEEN;
        assert_int_equal(sent->sizes[key], m->seen[key]);
        assert_true(!is_news ||
                    tl_bytes_equal(report.news[i].value, (tl_bytes){filler, (size_t)m->seen[key]}));
    }
    return status;
}

static void apply(model *m, const flight *arrived) {
    m->newest_held = arrived->number;
    for (int key = 0; key < KEYS; key++) {
        m->held[key] = arrived->sizes[key] != UNMENTIONED ? arrived->sizes[key] : m->held[key];
    }
}

static void reports_are_exact(uint64_t seed) {
    model m = start_model(seed, NULL);
    for (int round = 0; round < 300; round++) {
        flight sent;
        change_view(&m);
        assert_ok(report_view(&m, &sent));
        size_t count = 0;
        for (int key = 0; key < KEYS; key++) {
            assert_int_equal(sent.sizes[key] != UNMENTIONED, m.held[key] != m.seen[key]);
            count += m.seen[key] != UNSEEN;
        }
        assert_int_equal(tl_told_key_count(m.told, 1), count);
        apply(&m, &sent);
    }
    tl_told_destroy(m.told);
}

TEST(a_report_holds_what_differs_and_nothing_else) {
    check_seeds(30, reports_are_exact);
}

// Lands any report in flight. It may be lost or overtaken, and so may word of its fate.
static void land(model *m, double loss) {
    flight *landing = &m->flights[random_int(&m->random, 0, m->flight_count - 1)];
    bool arrived = !random_chance(&m->random, loss) && landing->number > m->newest_held;
    if (arrived) {
        apply(m, landing);
    }
    if (!random_chance(&m->random, loss)) {
        tl_told_settle(m->told, 1, landing->number, arrived);
    }
    *landing = m->flights[--m->flight_count];
}

static void lossy_receiver_converges(uint64_t seed) {
    model m = start_model(seed, &(tl_told_options){.lossy = true});
    uint64_t last = 0;
    for (int round = random_int(&m.random, 1, 300); round > 0 || m.flight_count > 0; round--) {
        if (round > 0) {
            change_view(&m);
            assert_ok(report_view(&m, &m.flights[m.flight_count]));
            last += m.flights[m.flight_count].number != 0;
            m.flight_count += m.flights[m.flight_count].number == last && last != 0;
        }
        while (m.flight_count == FLIGHTS || (m.flight_count > 0 && random_chance(&m.random, 0.5))) {
            land(&m, 0.3);
        }
    }
    // The sender gives up waiting, and one more report arrives.
    tl_told_settle(m.told, 1, last, false);
    flight sent;
    assert_ok(report_view(&m, &sent));
    apply(&m, &sent);
    assert_memory_equal(m.held, m.seen, sizeof m.held);

    tl_told_settle(m.told, 1, sent.number, true);
    assert_ok(report_view(&m, &sent));
    assert_int_equal(sent.number, 0);
    tl_told_destroy(m.told);
}

TEST(under_loss_and_reordering_the_receiver_ends_with_the_view) {
    check_seeds(300, lossy_receiver_converges);
}

TEST(a_steady_diff_allocates_nothing) {
    for (int lossy = 0; lossy < 2; lossy++) {
        test_heap heap = {0};
        model m = start_model(0, &(tl_told_options){lossy, heap_allocator(&heap)});
        size_t warm = 0;
        for (int round = 0; round < 1000; round++) {
            flight sent;
            m.random.state = (uint64_t)round % 50;
            change_view(&m);
            assert_ok(report_view(&m, &sent));
            tl_told_settle(m.told, 1, sent.number, round % 5 != 0);
            warm = round < 500 ? heap.requests : warm;
        }
        assert_int_equal(heap.requests, warm);
        tl_told_destroy(m.told);
        assert_int_equal(heap.blocks, 0);
    }
}

// Gives false if there were not so many requests for memory.
static bool survives_refusal(bool lossy, size_t granted) {
    test_heap heap = {0};
    heap_refuse(&heap, granted, 1);
    model m = start_model(3, &(tl_told_options){lossy, heap_allocator(&heap)});
    for (int round = 0; m.told != NULL && round < 60; round++) {
        flight sent;
        change_view(&m);
        tl_status status = report_view(&m, &sent);
        assert_true(status == TL_OK || status == TL_NO_MEMORY);
        if (status == TL_OK) {
            apply(&m, &sent);
            tl_told_settle(m.told, 1, sent.number, true);
            assert_memory_equal(m.held, m.seen, sizeof m.held);
        }
    }
    tl_told_destroy(m.told);
    assert_int_equal(heap.blocks, 0);
    return heap.refusals > 0;
}

TEST(running_out_of_memory_at_any_point_loses_no_news) {
    for (int lossy = 0; lossy < 2; lossy++) {
        size_t granted = 0;
        while (survives_refusal(lossy, granted)) {
            granted++;
        }
        assert_true(granted > 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(news_comes_in_the_order_given_and_then_what_is_gone_ascending),
        cmocka_unit_test(an_empty_value_is_announced_once),
        cmocka_unit_test(a_key_that_was_gone_is_new_when_it_returns),
        cmocka_unit_test(viewers_are_independent_and_can_be_forgotten),
        cmocka_unit_test(an_update_leaves_other_keys_alone),
        cmocka_unit_test(a_key_given_twice_is_an_error_that_loses_no_news),
        cmocka_unit_test(a_key_cannot_be_both_given_and_gone),
        cmocka_unit_test(a_viewer_holds_as_many_keys_as_the_limit_and_no_more),
        cmocka_unit_test(a_value_may_be_as_large_as_the_limit_and_no_larger),
        cmocka_unit_test(the_keys_of_a_lost_report_come_again_as_they_now_stand),
        cmocka_unit_test(settling_a_report_loses_the_unsettled_ones_before_it),
        cmocka_unit_test(a_value_that_goes_a_b_a_with_b_in_flight_ends_at_a),
        cmocka_unit_test(the_oldest_of_too_many_unsettled_reports_counts_as_lost),
        cmocka_unit_test(a_report_holds_what_differs_and_nothing_else),
        cmocka_unit_test(under_loss_and_reordering_the_receiver_ends_with_the_view),
        cmocka_unit_test(a_steady_diff_allocates_nothing),
        cmocka_unit_test(running_out_of_memory_at_any_point_loses_no_news),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
