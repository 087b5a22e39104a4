// Prediction: a client runs the rule of a command at once, on a world made from its replica. When a
// frame arrives it undoes its guesses, takes in the frame, and runs again those commands that the
// server has not. Meanwhile all of client.h tells of the replica with the guesses laid over it.
#ifndef TELLUS_PREDICT_H
#define TELLUS_PREDICT_H

#include <tellus/client.h>
#include <tellus/world.h>

TL_BEGIN_API

// The world that these get has the client's schema, one player, and the entities in view under ids
// of its own. Owner-only fields of others' entities are at their initial values there. It is never
// stepped: only the rules of predicted commands run, each on the tick for which it was sent.
typedef struct tl_predictor {
    void *context;

    // Optional. There is a new world: the schema has arrived, or the server has shared something
    // else. `shared` is empty if it has shared nothing. After a failure nothing is predicted until
    // the next call. Look up the numbers of fields here, for server-only ones are not counted.
    tl_status (*begin)(void *context, tl_world *world, tl_bytes shared, tl_error *error);

    // As in tl_rules, and best the very same function. Where it needs what only the server knows,
    // it asks tl_world_is_predicted and returns NULL: what it has done so far is the guess.
    const char *(*command)(void *context, tl_world *world, tl_player player, int command,
                           const tl_value *args);

    void (*end)(void *context);     // optional: that world is about to be destroyed
    void (*release)(void *context); // optional: the client is done with this predictor
} tl_predictor;

// Predicts from now on with a copy of `predictor`; or with NULL, takes all guesses back and stops.
// Not within a callback. The predictor is released even if this fails.
tl_status tl_client_predict(tl_client *client, const tl_predictor *predictor, tl_error *error);

// Whether predicted commands are being predicted. If `begin` has failed, `why` gets its error.
bool tl_client_is_predicting(const tl_client *client, tl_error *why);

TL_END_API

#endif
