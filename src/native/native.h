// A native client from the inside.
//
//   native.c     its life: attempts, connections and back-off
//   notices.c    from the client's callbacks to the listener
//   reading.c    the replica, by name
//   command.c    commands, by name
//   listing.c    the list of scenes, which needs no client
#ifndef TL_NATIVE_NATIVE_H
#define TL_NATIVE_NATIVE_H

#include "base/memory.h"
#include "link/greeting.h"
#include "native/carrier.h"
#include "native/joining.h"
#include "native/system.h"

#include <tellus/native.h>

enum {
    TL_MAX_NATIVE_CREDENTIAL = 128
};

// Text is held as offsets into the draft's, which moves as it grows.
typedef struct tl_argument {
    size_t field;
    size_t text;
    tl_value value;
} tl_argument;

// The arguments of the next command.
typedef struct tl_draft {
    TL_ARRAY(tl_argument) arguments;
    TL_ARRAY(char) text;
    TL_ARRAY(tl_value) values; // while it is sent: grouped by field
    tl_error failure;
} tl_draft;

struct tl_native {
    tl_client *client;
    tl_native_listener *listener;
    void *context;

    bool guest;
    tl_url url;         // at which it first came in
    tl_address address; // to connect to for that
    char name[TL_MAX_TOKEN_NAME + 1];
    char credential[TL_MAX_NATIVE_CREDENTIAL + 1];

    tl_native_state state;
    tl_native_state told; // to the listener
    tl_error reason;
    double now;
    double next_attempt;
    int failures;    // in a row
    uint32_t misses; // handshakes that came to nothing
    bool sent_on;    // to another scene, for which it has yet to begin an attempt
    tl_url target;   // of this attempt, if it is a guest or has been sent there
    tl_joining *joining;
    tl_lookup *lookup; // of that, for the game's token
    tl_token token;    // which waits for it
    double heard;      // from the server, or this stage of the attempt began
    tl_carrier *carrier;
    bool carrying; // it is open
    double since;  // it was last not ready

    char scene[TL_MAX_GREETING_SCENE + 1]; // as told to the listener

    tl_draft draft;
    tl_step step; // for tl_native_step
    tl_value vector[3];
};

typedef struct tl_native_route {
    tl_carrier *carrier;       // taken over, even on failure, and in the end given to tl_free
    const tl_url *url;         // NULL if the game supplies tokens
    const tl_address *address; // to connect to: the URL's, as it is or already looked up
} tl_native_route;

// As tl_native_create, with a route in place of the options' URL.
tl_native *tl_native_create_over(const tl_native_route *route, const tl_native_options *options,
                                 tl_error *error);

// Seconds to wait after so many failures in a row, from 1, given a draw from 0 to 1.
double tl_native_back_off(int failures, double draw);

tl_client_callbacks tl_native_callbacks(tl_native *native);
void tl_native_tell_state(tl_native *native); // if it has changed

// The shape of a held entity, or NULL.
const tl_shape *tl_native_shape(const tl_native *native, tl_entity entity);

void tl_draft_free(tl_draft *draft);

#endif
