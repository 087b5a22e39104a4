// What the files of a scene share.
//
// A rule can only add to a scene: a letter, a move, or the decision to close. All else happens
// between rules, where it is final at once, so there whatever can fail comes first.
#ifndef TL_WORLD_SCENE_PARTS_H
#define TL_WORLD_SCENE_PARTS_H

#include "world/scene_letter.h"
#include "world/world.h"

// Each scene that an account makes costs it some seconds, and it can owe for only so many.
enum {
    TL_MAKING_SECONDS = 6,
    TL_MOST_MAKINGS = 10,
};

typedef struct tl_posted {
    uint64_t number;
    tl_blob *bytes;
} tl_posted;

// The letters that wait for one addressee.
typedef struct tl_outbox {
    tl_scene_name to;
    TL_ARRAY(tl_posted) letters; // oldest first
    uint64_t line;               // as the addressee has named it, or zero
    uint64_t hang_up_at;         // a tick, if it is empty then
    bool must_hang_up;

    // No state.
    uint64_t sent; // the number of the last letter that has gone
    uint64_t repeat_at;
    uint32_t repeats; // since the last receipt
    bool overflows;   // the last parcel was full
} tl_outbox;

// What a scene remembers of one that writes to it.
typedef struct tl_line {
    uint64_t writer;
    uint64_t id;
    uint64_t had;
    uint64_t heard; // the tick on which it last had a letter
    bool is_held;   // it has had one that needs a line, so only the writer can end it
} tl_line;

// A letter for the next tick: another scene's, or one of its own that has come back.
typedef struct tl_incoming {
    tl_blob *bytes;
    tl_scene_name scene;
    bool bounced;
    char reason[TL_MAX_REASON + 1];
} tl_incoming;

// These numbers are in files.
typedef enum tl_move_stage {
    TL_MOVE_ASKED,
    TL_MOVE_SENT,
    TL_MOVE_RETURNED, // and not yet unpacked
} tl_move_stage;

typedef enum tl_move_cause {
    TL_MOVE_ORDERED,
    TL_MOVE_WISHED,
    TL_MOVE_EVICTED,
} tl_move_cause;

// A move from this scene.
typedef struct tl_move {
    uint64_t account;
    uint64_t id;
    uint64_t ticket;
    uint64_t due; // the tick on which to give up asking, or to try unpacking again
    tl_move_stage stage;
    tl_move_cause cause;
    tl_passing passing;
    bool chooses;
    tl_blob *bytes; // the ids that it chooses; and once it is sent, the baggage
    tl_scene_name to;
    char name[TL_MAX_PLAYER_NAME + 1]; // with which it was wished
    char reason[TL_MAX_REASON + 1];    // for which it was returned
} tl_move;

typedef struct tl_seat {
    uint64_t account;
    uint64_t ticket;
} tl_seat;

// How far main has got with a client that it sends to an address in vain.
typedef enum tl_doubt {
    TL_DOUBT_NONE,
    TL_DOUBT_CAME_BACK,
    TL_DOUBT_HELD,
    TL_DOUBT_PROBED,
} tl_doubt;

// An account that has none lives in main.
typedef struct tl_address {
    uint64_t account;
    uint64_t moves;
    tl_scene_name scene;
    uint64_t rested_at; // the tick by which it has paid for the scenes that it has made

    // No state.
    tl_doubt doubt;
    uint64_t doubted_at;
} tl_address;

typedef struct tl_owned_link {
    tl_player owner; // in whose list the record is, or zero
    uint32_t previous, next;
} tl_owned_link;

// The records of each owner, and some that were its. It is no state, and is made when first needed.
typedef struct tl_holdings {
    bool is_kept;
    TL_ARRAY(tl_owned_link) links; // by record
    tl_table first_of;
} tl_holdings;

typedef TL_ARRAY(tl_entity) tl_ids;

struct tl_scene {
    tl_scene_rules rules;
    tl_scene_name name;
    tl_scene_type type; // of which only the name is state
    uint64_t uid;
    uint64_t counter; // of letters and ids
    uint64_t idle;    // ticks, if it is to close after some
    uint64_t evict_at;
    bool closing;
    bool closed;
    bool by_client;    // a wish made it
    bool left_by_wish; // the last to depart did so at its own wish

    TL_ARRAY(tl_outbox) outboxes; // by name
    TL_ARRAY(tl_line) lines;      // by writer
    TL_ARRAY(tl_incoming) inbox;
    TL_ARRAY(tl_move) moves; // by account
    TL_ARRAY(tl_seat) seats; // likewise
    TL_ARRAY(tl_address) addresses;

    // These follow from the rest, or are no state.
    tl_table address_of;
    size_t residents; // addresses that are this scene
    size_t letters, letter_bytes, inbox_bytes;
    TL_ARRAY(tl_parcel) receipts; // to be collected
    tl_holdings holdings;
};

// ---- scene.c

tl_status tl_scene_provide(tl_world *world, tl_error *error); // makes world->scene, if need be
void tl_scene_settle_type(tl_scene *scene);                   // from its name and the rules

static inline bool tl_scene_is_main(const tl_scene *scene) {
    return strcmp(scene->name.text, TL_MAIN_SCENE) == 0;
}

static inline uint64_t tl_scene_ticks(const tl_world *world, int seconds) {
    return (uint64_t)seconds * (uint64_t)world->schema->settings.tick_rate;
}

static inline void tl_scene_cross(const tl_world *world, tl_crossing crossing) {
    if (world->witness.cross != NULL) {
        world->witness.cross(world->witness.context, crossing);
    }
}

tl_status tl_scene_check_public(const tl_scene *scene, const char *type, tl_error *error);

// A number that no scene gives again.
uint64_t tl_scene_new_id(tl_scene *scene);

// Of the first item whose key, with which it begins, is not less.
size_t tl_keyed_position(const void *items, size_t count, size_t size, uint64_t key);

#define TL_KEYED_POSITION(array, key) \
    tl_keyed_position((array)->items, (array)->count, sizeof *(array)->items, key)

// For the first there must be room.
#define TL_INSERT_AT(array, at, item)                             \
    (memmove((array)->items + (at) + 1, (array)->items + (at),    \
             ((array)->count++ - (at)) * sizeof *(array)->items), \
     (array)->items[at] = (item))
#define TL_REMOVE_AT(array, at)                               \
    memmove((array)->items + (at), (array)->items + (at) + 1, \
            (--(array)->count - (at)) * sizeof *(array)->items)

// ---- scene_address.c

const tl_address *tl_address_find(const tl_scene *scene, uint64_t account); // or NULL
const char *tl_address_scene(const tl_scene *scene, uint64_t account);
bool tl_address_is_here(const tl_scene *scene, uint64_t account);

// After the first, the second cannot fail.
tl_status tl_address_reserve(tl_world *world, tl_error *error);
void tl_address_set(tl_world *world, tl_address address);

uint32_t tl_scene_players(const tl_world *world); // with the seats that are kept for others
bool tl_scene_is_full(const tl_world *world);
tl_status tl_scene_admit(const tl_world *world, uint64_t account, tl_error *error);

// ---- scene_probe.c

// Acts on a probe, or on word that it has found nothing.
tl_status tl_probe_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                        tl_error *error);

// ---- scene_post.c

// It can be undone.
tl_status tl_scene_post(tl_world *world, const char *to, const tl_missive *letter, tl_error *error);

// For what a rule or a client asks, which unlike an answer may be refused.
tl_status tl_scene_check_backlog(const tl_scene *scene, tl_error *error);

// Hangs up, and forgets, the lines that have been quiet.
tl_status tl_scene_tend_lines(tl_world *world, tl_error *error);
bool tl_scene_holds_lines(const tl_scene *scene);

// ---- scene_message.c

// Fills in the name and bytes of a letter that makes a scene. The bytes are the writer's.
tl_status tl_scene_charter(tl_world *world, const char *type, tl_datum data, bool by_client,
                           tl_writer *writer, tl_missive *letter, tl_error *error);

tl_status tl_scene_pass_ban_on(tl_world *world, uint64_t account, double seconds,
                               const char *reason, tl_error *error);

// Acts on any letter that is no part of a move.
tl_status tl_message_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                          tl_error *error);

// ---- scene_move.c

tl_move *tl_move_find(const tl_scene *scene, uint64_t account); // or NULL
void tl_move_end(tl_world *world, uint64_t account);

// Acts on a letter to the source of a move, or on one from it that has come back.
tl_status tl_move_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                       tl_error *error);

// Gives up on what has waited too long, and sends those who cannot stay to main.
tl_status tl_moves_tend(tl_world *world, tl_error *error);

// ---- scene_arrival.c

// Likewise for the destination.
tl_status tl_arrival_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                          tl_error *error);

// After the first, the second cannot fail.
tl_status tl_passage_reserve(tl_world *world, tl_error *error);
void tl_passage_note(tl_world *world, tl_passage_tag what, uint64_t account, const char *scene,
                     const char *reason);

// Notes that a player who has been unpacked is here, and runs the rules that say so.
void tl_arrival_announce(tl_world *world, uint64_t account, tl_passing passing, const char *from);

// ---- scene_baggage.c

// Within a transaction, packs the player of a move, and gives the entities that go, by id.
tl_status tl_baggage_pack(tl_world *world, const tl_move *move, tl_writer *baggage, tl_ids *packed,
                          tl_error *error);

// ---- scene_unpack.c

// Between rules, makes an account's player present with all that it brings, or changes nothing.
// What the rules no longer have a place for is dropped if the baggage is the scene's `own`, as it
// would have been had it stayed; otherwise it is a failure.
tl_status tl_baggage_unpack(tl_world *world, uint64_t account, tl_bytes baggage, bool own,
                            tl_error *error);

// Of all about a kind's fields that decides what they can hold.
uint64_t tl_kind_digest(const tl_plan *plan);

// ---- scene_holdings.c

void tl_holdings_note(tl_world *world, uint32_t record);
tl_status tl_holdings_list(tl_world *world, tl_player owner, tl_ids *ids, tl_error *error); // adds

// ---- scene_state.c

uint64_t tl_scene_hash(const tl_world *world, bool whole);
void tl_scene_destroy(tl_world *world);

#endif
