// The native client: a tl_client with a UDP socket of its own, which joins a server and comes back
// when it is cut off. No call blocks. Nothing here passes a struct by value, so that other
// languages can bind it; docs/native.md shows how.
#ifndef TELLUS_NATIVE_H
#define TELLUS_NATIVE_H

#include <tellus/client.h>

TL_BEGIN_API

typedef struct tl_native tl_native;

typedef enum tl_native_state {
    TL_NATIVE_WAITING = 0, // for the moment of the next attempt
    TL_NATIVE_NEEDS_TOKEN, // from tl_native_give_token
    TL_NATIVE_CONNECTING,
    TL_NATIVE_CONNECTED, // and it has the schema; a guest stays so as it changes scene
    TL_NATIVE_ENDED,     // for good: the player was kicked, say, or has logged in elsewhere
} tl_native_state;

// What a listener hears. tl_client_callbacks has the order, and the finer points.
typedef enum tl_notice {
    //                     subject     text         value
    TL_NOTICE_STATE = 0, // the state  the reason
    TL_NOTICE_READY,     //            the game
    TL_NOTICE_ENTER,     // an entity  its kind
    TL_NOTICE_CHANGE,    // an entity  a field      the field's
    TL_NOTICE_LEAVE,     // an entity  its kind
    TL_NOTICE_EVENT,     //            its name     a map of its fields
    TL_NOTICE_ANSWER,    // a command               the result
    TL_NOTICE_REFUSAL,   // a command  the reason
    TL_NOTICE_MATCH,     // an entity  its kind     the predicted one whose place it takes
    TL_NOTICE_SCENE,     //            its name     its type; just before a ready in another scene
    TL_NOTICE_VERDICT,   // 1 if met   the reason if not; of a wish for a scene
} tl_notice;

// Called from tl_native_update, and in a client that predicts also as it sends or holds. `text` and
// `value` are never NULL, and last for the call. It may call anything here but tl_native_update and
// tl_native_destroy.
typedef void tl_native_listener(void *context, tl_notice notice, uint64_t subject, const char *text,
                                const tl_value *value);

typedef struct tl_native_options {
    // To join as a guest: "http://example.com:7777". With none, the game supplies tokens.
    const char *url;
    const char *name;       // a guest's: UTF-8, at most 64 bytes; "guest"
    const char *credential; // a returning guest's, from tl_native_credential; a new guest

    tl_native_listener *listener;
    void *context;
    double delay; // as in tl_client_options

    // A scene to join, as tl_client_wish would; by default, wherever the player was last.
    const char *scene;
    const char *scene_type;
} tl_native_options;

// It fails only on bad options or for want of memory. The first update starts to connect.
tl_native *tl_native_create(const tl_native_options *options, tl_error *error);

// Says goodbye, so that the player leaves the game at once. Unanswered commands may not have run.
void tl_native_destroy(tl_native *native);

// Receives, sends and reconnects. Call it once a frame, and at least ten times a second.
tl_native_state tl_native_update(tl_native *native);

// Why the last connection or attempt ended, for a person; "" before that, while connected, and in
// a change of scene.
const char *tl_native_reason(const tl_native *native);

// The sort of reason for TL_NATIVE_ENDED, and TL_ENDING_NONE in any other state.
tl_ending tl_native_ending(const tl_native *native);

// A guest's secret. Keep it, one for each server, to be the same player next time.
const char *tl_native_credential(const tl_native *native);

// Answers TL_NATIVE_NEEDS_TOKEN with a new token from the game's backend; TL_REFUSED in any other
// state. If there is none to be had, pass NULL: that is a failed attempt, as a malformed token is.
tl_status tl_native_give_token(tl_native *native, const uint8_t *token, size_t size,
                               tl_error *error);

// ---- The replica, by name. What is read lasts until the next update, send or hold.

// For the rest of client.h, such as tl_client_avatar, and for predict.h. It is the same for as long
// as `native` lives. Do not receive, advance, take packets, reconnect or destroy through it.
tl_client *tl_native_client(tl_native *native);

const char *tl_native_kind(const tl_native *native, tl_entity entity); // "" if it is not held

// These three are false, and give none, where there is no such thing. An item is found by its
// index, with a `key` that may be NULL, or by a key that is text or an enum's name.
bool tl_native_get(const tl_native *native, tl_entity entity, const char *field, tl_value *value);
bool tl_value_at(const tl_value *list_or_map, uint32_t index, tl_value *key, tl_value *item);
bool tl_value_named(const tl_value *map, const char *key, tl_value *item);

// The moment to draw, as of the last update, and where an entity is then.
double tl_native_draw_tick(const tl_native *native);
void tl_native_pose(const tl_native *native, tl_entity entity, tl_pose *pose);

// A pair of the step that an entity is at then, such as "action". A vector is a list of three
// numbers. The value lasts only until the next call of this function.
bool tl_native_step(tl_native *native, tl_entity entity, const char *key, tl_value *value);
double tl_native_progress(const tl_native *native, tl_entity entity); // along that step, 0 to 1

// ---- Commands, by name. Put the arguments, and then send; a field left out has its default.
// A boolean is the number 0 or 1, and an enum's member is text. Put a list's items one after
// another under its name, and a map's keys and items by turns.

void tl_native_put_number(tl_native *native, const char *field, double number);
void tl_native_put_text(tl_native *native, const char *field, const char *text);
void tl_native_put_entity(tl_native *native, const char *field, tl_entity entity);

// Gives the command's sequence number, or zero; either way, what was put is used up. It works from
// the first TL_NOTICE_READY on, even while the connection is down.
uint32_t tl_native_send(tl_native *native, const char *command, tl_error *error);

// Holds an input with what was put, as tl_client_hold_input does. NULL lets go.
tl_status tl_native_hold_input(tl_native *native, const char *command, tl_error *error);

// ---- The public scenes of a game. To join one, see tl_client_wish.

typedef struct tl_listing tl_listing;

typedef struct tl_listed_scene {
    uint32_t players;
    uint32_t capacity; // or zero for no limit
    char name[64];
    char type[64];
} tl_listed_scene;

// Asks any of a game's servers for its scenes, of one type unless that is NULL. It needs no client.
tl_listing *tl_listing_start(const char *url, const char *type, tl_error *error);
void tl_listing_destroy(tl_listing *listing);

// Call it once a frame until it is true, which is within 10 seconds.
bool tl_listing_update(tl_listing *listing);

const char *tl_listing_failure(const tl_listing *listing); // "" unless it has failed

// NULL past the last.
const tl_listed_scene *tl_listing_scene(const tl_listing *listing, uint32_t index);

TL_END_API

#endif
