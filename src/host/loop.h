// What every long-running thread needs: an event loop with sockets, a beat, and ways to be woken
// and stopped.
#ifndef TL_HOST_LOOP_H
#define TL_HOST_LOOP_H

#include "host/sockets.h"

// The caller fills in the members above `uv`, zeroes the rest, and keeps it in place. Any callback
// may be NULL.
typedef struct tl_loop {
    void *context;
    void (*alarm)(void *context);  // at the time asked of tl_loop_set_alarm
    void (*second)(void *context); // once a second
    void (*rung)(void *context);   // after tl_loop_ring, perhaps once for several
    void (*before_waiting)(void *context);
    void (*interrupted)(
        void *context);             // by SIGINT or SIGTERM; if this is NULL, they are left alone
    void (*hung_up)(void *context); // on SIGHUP; likewise

    // To wake costs more than to read a packet. So after a few turns within one millisecond it
    // sleeps out the rest, and then takes together whatever has come.
    bool naps;

    uv_loop_t uv;
    tl_sockets *sockets;
    uv_timer_t alarm_timer;
    uv_timer_t second_timer;
    uv_timer_t sweep_timer;
    int sweep_part;
    uv_async_t bell;
    uv_prepare_t turn;
    uv_signal_t signals[3];
    uint64_t millisecond; // of the last turn
    int turns;            // in that
    bool finishing;
    uint64_t finish_by;
} tl_loop;

// With no options it has no sockets. After success, tl_loop_close is owed.
tl_status tl_loop_open(tl_loop *loop, const tl_sockets_options *options, tl_error *error);

// The one call that any thread may make.
void tl_loop_ring(tl_loop *loop);

// Runs until tl_loop_finish has had its effect.
void tl_loop_run(tl_loop *loop);

// Sockets are always served before the alarm rings, even if `nanoseconds` is zero.
void tl_loop_set_alarm(tl_loop *loop, uint64_t nanoseconds);

// Ends the callbacks, says goodbye on every WebSocket, and waits a moment for the answers.
void tl_loop_finish(tl_loop *loop, tl_close_code code, const char *reason);

// Whatever other handles it has must be closed first.
void tl_loop_close(tl_loop *loop);

#endif
