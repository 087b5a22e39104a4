// Telling whoever has a clock what a tick is doing, so that it can say where the time goes.
#ifndef TL_WORLD_OBSERVER_H
#define TL_WORLD_OBSERVER_H

#include <tellus/base.h>

// In the order of a tick. The first and the last are the host's own.
typedef enum tl_phase {
    TL_PHASE_INPUT,
    TL_PHASE_SESSIONS,
    TL_PHASE_STEPS,
    TL_PHASE_COMMANDS,
    TL_PHASE_TIMERS,
    TL_PHASE_TICK,
    TL_PHASE_SYSTEMS,
    TL_PHASE_HISTORY, // the world's list of changed records is then complete
    TL_PHASE_FRAMES,
    TL_PHASE_OUTPUT,
    TL_PHASES,
} tl_phase;

// A script's handler, as it was declared: "command" and "chop", or "on" and "tick".
typedef struct tl_label {
    const char *type; // a literal
    const char *name;
} tl_label;

// It has all of these or none. They may read the world, and change nothing in it.
typedef struct tl_observer {
    void *context;
    void (*phase)(void *context, tl_phase phase); // begins
    void (*begin_handler)(void *context, tl_label label);
    void (*end_handler)(void *context);

    // Of the handler that last ended. Failures that are alike have the same `likeness`.
    void (*failure)(void *context, uint64_t likeness, const char *message);
} tl_observer;

static inline void tl_observe_phase(const tl_observer *observer, tl_phase phase) {
    if (observer->phase != NULL) {
        observer->phase(observer->context, phase);
    }
}

#endif
