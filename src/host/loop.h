// What every long-running command needs: an event loop with sockets, a beat and a way to be
// stopped.
#ifndef TL_HOST_LOOP_H
#define TL_HOST_LOOP_H

#include "host/sockets.h"

// The caller fills in the first five members, zeroes the rest, and keeps it in place.
typedef struct tl_loop {
    void *context;
    void (*alarm)(void *context);       // at the time asked of tl_loop_set_alarm
    void (*second)(void *context);      // once a second; may be NULL
    void (*interrupted)(void *context); // by SIGINT or SIGTERM
    void (*hung_up)(void *context);     // on SIGHUP; if this is NULL, the signal is left alone

    uv_loop_t uv;
    tl_sockets *sockets;
    uv_timer_t alarm_timer;
    uv_timer_t second_timer;
    uv_signal_t signals[3];
    bool finishing;
    uint64_t finish_by;
} tl_loop;

// After success, tl_loop_close is owed.
tl_status tl_loop_open(tl_loop *loop, const tl_sockets_options *options, tl_error *error);

// Runs until tl_loop_finish has had its effect.
void tl_loop_run(tl_loop *loop);

// Sockets are always served before the alarm rings, even if `nanoseconds` is zero.
void tl_loop_set_alarm(tl_loop *loop, uint64_t nanoseconds);

// Ends the callbacks, says goodbye on every WebSocket, and waits a moment for the answers.
void tl_loop_finish(tl_loop *loop, tl_close_code code, const char *reason);

// Closes the loop's own handles and `extra`, which may be NULL.
void tl_loop_close(tl_loop *loop, uv_handle_t *extra);

#endif
