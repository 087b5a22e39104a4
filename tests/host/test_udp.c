// Batches, and a system that has no room. Loopback always has, so sendmmsg is stood in for.
#include "host/udp.h"
#include "support/check.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
static struct {
    uv_loop_t loop;
    tl_udp udp;
    int descriptor;
    unsigned room; // datagrams that the system will take
    int poison;    // the one that it never will
    int calls;
    int taken;
    int last;
} rig;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sendmmsg(int descriptor, struct mmsghdr *messages, unsigned count, int flags) {
    (void)descriptor;
    (void)flags;
    rig.calls++;
    unsigned sent = 0;
    for (errno = EAGAIN; sent < count && rig.room > 0; sent++, rig.room--) {
        int number = 0;
        memcpy(&number, messages[sent].msg_hdr.msg_iov->iov_base, sizeof number);
        if (number == rig.poison) {
            errno = ENETUNREACH;
            break;
        }
        assert_true(number > rig.last);
        rig.last = number;
        rig.taken++;
    }
    return sent > 0 ? (int)sent : -1;
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.descriptor = tl_udp_bind(&(tl_address){.host = "127.0.0.1"}, NULL);
    assert_int_equal(uv_loop_init(&rig.loop), 0);
    assert_ok(tl_udp_start(&rig.udp, &rig.loop, rig.descriptor, &error));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tl_udp_stop(&rig.udp);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    close(rig.descriptor);
    return uv_loop_close(&rig.loop);
}

static void send_numbers(int first, int last) {
    tl_endpoint here = tl_address_endpoint(&(tl_address){"127.0.0.1", rig.udp.bound.port});
    for (int number = first; number <= last; number++) {
        tl_udp_send(&rig.udp, &(tl_netcode_route){here, here, 0},
                    (tl_bytes){(const uint8_t *)&number, sizeof number});
    }
    uv_run(&rig.loop, UV_RUN_NOWAIT);
}

TEST(datagrams_leave_in_batches_before_the_loop_waits) {
    rig.room = 1000;
    send_numbers(1, 3 * TL_UDP_BATCH + 1);
    assert_int_equal(rig.taken, 3 * TL_UDP_BATCH + 1);
    assert_int_equal(rig.calls, 4);
}

TEST(what_finds_no_room_waits_its_turn_and_one_bad_address_stops_no_other) {
    rig.poison = 500;
    for (int turn = 0; turn < 30; turn++) {
        rig.room = 70;
        send_numbers(100 * turn + 1, turn < 20 ? 100 * turn + 100 : 0);
    }
    assert_int_equal(rig.taken, 1999);
    assert_false(rig.udp.blocked);
}

TEST(what_waits_is_bounded) {
    send_numbers(1, 40000);
    rig.room = 40000;
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    assert_int_equal(rig.taken, 32768);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(datagrams_leave_in_batches_before_the_loop_waits),
        FIXTURE_TEST(what_finds_no_room_waits_its_turn_and_one_bad_address_stops_no_other),
        FIXTURE_TEST(what_waits_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void) {
    return 0;
}
#endif
