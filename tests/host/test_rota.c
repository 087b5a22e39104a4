// The pool of threads on which scenes take their turns.
#include "host/rota.h"
#include "host/schedule.h"
#include "support/check.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

enum {
    JOBS = 40,
    MAX_TURNS = 60000, // of a millisecond, before a wait has failed
};

typedef struct task {
    tl_job job;
    uint64_t wait; // between turns, or TL_NEVER
    uint64_t due;
    atomic_bool stuck;
    atomic_bool inside;
    atomic_int asked, seen, turns;
} task;

static struct {
    tl_rota *rota;
    task tasks[JOBS];
    atomic_int faults;
} rig;

#define WAIT_UNTIL(condition, cores)                        \
    for (int turn = 0; !(condition); turn++) {              \
        require(turn < MAX_TURNS, "never: %s", #condition); \
        tl_rota_staff(rig.rota, cores);                     \
        usleep(1000);                                       \
    }

static uint64_t take_turn(void *context) {
    task *self = context;
    rig.faults += atomic_exchange(&self->inside, true);
    rig.faults += self->asked == 0 && uv_hrtime() < self->due;
    self->seen = self->asked;
    while (self->stuck) {
        usleep(1000);
    }
    self->due = self->wait == TL_NEVER ? TL_NEVER : uv_hrtime() + self->wait;
    self->turns++;
    self->inside = false;
    return self->due;
}

static task *add(int index, uint64_t wait, bool stuck) {
    task *added = &rig.tasks[index];
    added->job = (tl_job){take_turn, .context = added};
    added->wait = wait;
    added->stuck = stuck;
    assert_true(tl_rota_reserve(rig.rota));
    tl_rota_add(rig.rota, &added->job);
    return added;
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.rota = tl_rota_create(NULL);
    return rig.rota != NULL ? 0 : -1;
}

static int tear_down(void **state) {
    (void)state;
    for (int i = 0; i < JOBS; i++) {
        rig.tasks[i].stuck = false;
    }
    tl_rota_destroy(rig.rota);
    assert_int_equal(rig.faults, 0);
    return 0;
}

TEST(jobs_that_are_stuck_hold_up_no_other) {
    for (int i = 0; i < 5; i++) {
        add(i, TL_MILLISECOND, true);
    }
    task *other = add(5, TL_MILLISECOND, false);
    WAIT_UNTIL(other->turns > 20, 1);
    assert_in_range(tl_rota_threads(rig.rota), 6, TL_MAX_ROTA_THREADS);
    assert_int_equal(rig.tasks[0].turns, 0);
}

TEST(one_job_takes_one_thread) {
    task *only = add(0, 0, false);
    WAIT_UNTIL(only->turns > 100000, 8);
    assert_int_equal(tl_rota_threads(rig.rota), 1);
}

TEST(no_turn_is_early_or_doubled_and_no_ring_is_lost) {
    for (int i = 0; i < JOBS; i++) {
        add(i, i % 2 == 0 ? TL_NEVER : (uint64_t)i * 50000, i < 3);
    }
    WAIT_UNTIL(tl_rota_threads(rig.rota) > 3, 4);
    for (int i = 0; i < 3; i++) {
        rig.tasks[i].stuck = false;
    }
    tl_random random = {7};
    for (int i = 0; i < 20000; i++) {
        task *rung = &rig.tasks[2 * tl_random_below(&random, JOBS / 2)];
        rung->asked++;
        tl_rota_ring(rig.rota, &rung->job);
    }
    for (int i = 0; i < JOBS; i++) {
        task *one = &rig.tasks[i];
        WAIT_UNTIL(one->seen == one->asked && (i % 2 == 0 || one->turns > 10), 4);
        tl_rota_remove(rig.rota, &one->job);
        assert_false(one->inside);
        one->inside = true; // so that any further turn is a fault
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(jobs_that_are_stuck_hold_up_no_other),
        FIXTURE_TEST(one_job_takes_one_thread),
        FIXTURE_TEST(no_turn_is_early_or_doubled_and_no_ring_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
