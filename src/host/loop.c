#include "host/loop.h"

#include "base/numbers.h"
#include "host/schedule.h"

#include <signal.h>
#include <time.h>

// In milliseconds.
enum {
    SECOND = 1000,
    SWEEP = SECOND / TL_SWEEP_PARTS,
    GOODBYE_WAIT = 500,
    GOODBYE_POLL = 5,
};

enum {
    TURNS_BEFORE_NAP = 3
};

static const int signal_numbers[] = {SIGINT, SIGTERM, SIGHUP};

static void on_alarm(uv_timer_t *timer) {
    tl_loop *loop = timer->data;
    loop->alarm(loop->context);
}

static void on_second(uv_timer_t *timer) {
    tl_loop *loop = timer->data;
    if (loop->second != NULL && !loop->finishing) {
        loop->second(loop->context);
    }
}

static void on_sweep(uv_timer_t *timer) {
    tl_loop *loop = timer->data;
    tl_sockets_sweep_part(loop->sockets, loop->sweep_part);
    loop->sweep_part = (loop->sweep_part + 1) % TL_SWEEP_PARTS;
}

static void on_bell(uv_async_t *bell) {
    tl_loop *loop = bell->data;
    if (loop->rung != NULL && !loop->finishing) {
        loop->rung(loop->context);
    }
}

static void nap_if_restless(tl_loop *loop) {
    uint64_t now = uv_hrtime();
    loop->turns = now / TL_MILLISECOND == loop->millisecond ? loop->turns + 1 : 1;
    loop->millisecond = now / TL_MILLISECOND;
    if (loop->turns >= TURNS_BEFORE_NAP) {
        struct timespec rest = {.tv_nsec = (long)(TL_MILLISECOND - now % TL_MILLISECOND)};
        (void)nanosleep(&rest, NULL);
        uv_update_time(&loop->uv);
    }
}

static void on_turn(uv_prepare_t *turn) {
    tl_loop *loop = turn->data;
    if (loop->before_waiting != NULL && !loop->finishing) {
        loop->before_waiting(loop->context);
    }
    if (loop->naps) {
        nap_if_restless(loop);
    }
}

static void on_signal(uv_signal_t *signal, int number) {
    tl_loop *loop = signal->data;
    if (loop->finishing) {
        return;
    }
    if (number == SIGHUP) {
        loop->hung_up(loop->context);
    } else {
        loop->interrupted(loop->context);
    }
}

static tl_status watch_signals(tl_loop *loop, tl_error *error) {
    for (size_t i = 0; i < TL_COUNT_OF(signal_numbers); i++) {
        if ((signal_numbers[i] == SIGHUP ? loop->hung_up : loop->interrupted) == NULL) {
            continue;
        }
        int status = uv_signal_init(&loop->uv, &loop->signals[i]);
        if (status == 0) {
            loop->signals[i].data = loop;
            status = uv_signal_start(&loop->signals[i], on_signal, signal_numbers[i]);
        }
        if (status != 0) {
            return TL_FAIL(error, TL_SYSTEM, "cannot watch for signals: %s", uv_strerror(status));
        }
    }
    return TL_OK;
}

// The sockets come first: if they fail, they run the loop until nothing in it is active.
static tl_status open_handles(tl_loop *loop, const tl_sockets_options *options, tl_error *error) {
    if (options != NULL && (loop->sockets = tl_sockets_create(&loop->uv, options, error)) == NULL) {
        return TL_SYSTEM;
    }
    int status = uv_async_init(&loop->uv, &loop->bell, on_bell);
    if (status != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot wait for other threads: %s", uv_strerror(status));
    }
    loop->bell.data = loop;
    return watch_signals(loop, error);
}

tl_status tl_loop_open(tl_loop *loop, const tl_sockets_options *options, tl_error *error) {
    int status = uv_loop_init(&loop->uv);
    if (status != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot start an event loop: %s", uv_strerror(status));
    }
    uv_prepare_init(&loop->uv, &loop->turn);
    uv_timer_init(&loop->uv, &loop->alarm_timer);
    uv_timer_init(&loop->uv, &loop->second_timer);
    uv_timer_init(&loop->uv, &loop->sweep_timer);
    loop->sweep_timer.data = loop;
    loop->alarm_timer.data = loop;
    loop->second_timer.data = loop;
    loop->turn.data = loop;
    if (open_handles(loop, options, error) != TL_OK) {
        tl_loop_close(loop);
        return TL_SYSTEM;
    }
    uv_timer_start(&loop->second_timer, on_second, SECOND, SECOND);
    if (loop->sockets != NULL) {
        uv_timer_start(&loop->sweep_timer, on_sweep, SWEEP, SWEEP);
    }
    uv_prepare_start(&loop->turn, on_turn);
    return TL_OK;
}

void tl_loop_ring(tl_loop *loop) {
    (void)uv_async_send(&loop->bell);
}

void tl_loop_run(tl_loop *loop) {
    uv_run(&loop->uv, UV_RUN_DEFAULT);
}

void tl_loop_set_alarm(tl_loop *loop, uint64_t nanoseconds) {
    if (loop->finishing) {
        return;
    }
    // With a wait of zero, libuv would ring again without looking at the sockets.
    uint64_t milliseconds = nanoseconds / TL_MILLISECOND + 1;
    uv_update_time(&loop->uv);
    uv_timer_start(&loop->alarm_timer, on_alarm, milliseconds, 0);
}

static void on_goodbye_poll(uv_timer_t *timer) {
    tl_loop *loop = timer->data;
    if (tl_sockets_count(loop->sockets) == 0 || uv_now(&loop->uv) >= loop->finish_by) {
        uv_stop(&loop->uv);
    }
}

void tl_loop_finish(tl_loop *loop, tl_close_code code, const char *reason) {
    if (loop->finishing) {
        return;
    }
    loop->finishing = true;
    if (loop->sockets == NULL) {
        uv_timer_stop(&loop->alarm_timer);
        uv_stop(&loop->uv);
        return;
    }
    loop->finish_by = uv_now(&loop->uv) + GOODBYE_WAIT;
    for (tl_socket *socket = NULL; (socket = tl_sockets_next(loop->sockets, socket)) != NULL;) {
        tl_socket_close(socket, code, reason);
    }
    uv_timer_start(&loop->alarm_timer, on_goodbye_poll, GOODBYE_POLL, GOODBYE_POLL);
}

void tl_loop_close(tl_loop *loop) {
    loop->finishing = true;
    uv_close((uv_handle_t *)&loop->alarm_timer, NULL);
    uv_close((uv_handle_t *)&loop->second_timer, NULL);
    for (size_t i = 0; i < TL_COUNT_OF(loop->signals); i++) {
        if (loop->signals[i].data != NULL) {
            uv_close((uv_handle_t *)&loop->signals[i], NULL);
            // A second Ctrl-C would now kill a process that is about to exit cleanly.
            signal(signal_numbers[i], SIG_IGN);
        }
    }
    uv_close((uv_handle_t *)&loop->sweep_timer, NULL);
    uv_close((uv_handle_t *)&loop->turn, NULL);
    if (loop->bell.data != NULL) {
        uv_close((uv_handle_t *)&loop->bell, NULL);
    }
    tl_sockets_destroy(loop->sockets);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->uv);
}
