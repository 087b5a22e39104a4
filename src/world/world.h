// A world from the inside, for the files of this layer and for replication, which reads it.
#ifndef TL_WORLD_WORLD_H
#define TL_WORLD_WORLD_H

#include "base/directory.h"
#include "base/random.h"
#include "world/cast.h"
#include "world/circle.h"
#include "world/data.h"
#include "world/journal.h"
#include "world/observer.h"
#include "world/outside.h"
#include "world/row.h"
#include "world/scene.h"
#include "world/scenery.h"
#include "world/system.h"
#include "world/timer.h"
#include "world/undo.h"
#include "world/witness.h"

#include <tellus/queue.h>
#include <tellus/world.h>

// What has happened to a record since changes were last cleared. Bit n below these: part n changed.
enum {
    TL_CHANGED_POSE = 1 << TL_PARTS,
    TL_CHANGED_OWNER = TL_CHANGED_POSE << 1,
    TL_CHANGED_SEAT = TL_CHANGED_POSE << 2,
    TL_CHANGED_ENTITY = TL_CHANGED_POSE << 3, // one was spawned in it, or removed from it
    TL_CHANGED_ACT = 1 << TL_PART_PUBLIC,     // which travels with the public fields
};

// The numbers of commands that wait only to be refused in their turn.
enum {
    TL_UNTIMELY_INPUT = UINT16_MAX - 2, // its tick has had one, or is too far from the present
    TL_HASTY_COMMAND,                   // it was sent too soon after others
    TL_OUTDATED_COMMAND,                // it was made for an earlier schema
};

// An owner that only a mirror gives, for what all its viewers own at once.
#define TL_EVERYONE UINT64_MAX

static inline bool tl_owner_is(tl_player owner, tl_player player) {
    return owner == player || owner == TL_EVERYONE;
}

// An entity keeps its record, and so its index, for life. Then the record is reused.
typedef struct tl_record {
    tl_entity id; // zero while the record is spare
    tl_player owner;
    int32_t pose[TL_AXES];
    tl_plane plane;
    uint32_t seat;
    uint32_t row; // in its kind's store; or the next spare record
    uint16_t kind;
    uint8_t changes;
    int8_t priority;
} tl_record;

// The fields of one kind, column by column.
typedef struct tl_store {
    const tl_plan *plan;
    tl_cell *cells;    // field * capacity + row
    uint32_t *records; // of each row
    uint32_t count;
    uint32_t capacity;
    tl_cell initial[]; // the world's own copies, since worlds on many threads share a schema
} tl_store;

typedef TL_ARRAY(tl_store *) tl_stores;

// A place from which something is seen or heard.
typedef struct tl_spot {
    tl_plane plane;
    int32_t x, y;
} tl_spot;

static inline tl_spot tl_record_spot(const tl_record *record) {
    return (tl_spot){record->plane, record->pose[TL_X], record->pose[TL_Y]};
}

// How far the commands of one session have been carried out, for a client that lost its answers.
typedef struct tl_ledger {
    uint64_t session;
    uint64_t refused; // bit n: the command n before the last
    uint32_t last;
} tl_ledger;

typedef struct tl_member {
    tl_player id;
    tl_entity avatar;
    int64_t radius;
    bool has_lookout;
    tl_spot lookout;
    char name[TL_MAX_PLAYER_NAME + 1];

    uint64_t account;
    bool kicked; // since it last joined
    uint64_t banned_until;
    char reason[TL_MAX_REASON + 1]; // for either

    // A server's. No rule can read them, so they are no part of the hash.
    uint64_t session; // the latest
    tl_ledger ledger; // of the latest in which a command ran
} tl_member;

typedef struct tl_plane_name {
    char text[TL_MAX_NAME + 1];
} tl_plane_name;

// Bytes in the world's `mail`.
typedef struct tl_letter {
    size_t start;
    size_t size;
} tl_letter;

typedef struct tl_emitted {
    tl_audience_tag audience;
    tl_player player;
    tl_spot spot;
    int event;
    tl_letter args; // a row, with entities named by id
} tl_emitted;

typedef struct tl_answer {
    tl_player player;
    uint32_t sequence;
    bool refused;
    tl_letter said; // the reason; or else a result with entities named by id, or nothing
} tl_answer;

// What a command's sender says of time. It follows the row in a payload:
//
//   flag [count seen]  flag [count sent]       or as much of that as has a flag set
typedef struct tl_claims {
    uint64_t seen; // or TL_SEEN_NOW
    uint64_t sent; // the tick that a late command was for, or zero
} tl_claims;

#define TL_NO_CLAIMS ((tl_claims){.seen = TL_SEEN_NOW})

typedef struct tl_match {
    uint64_t distance; // squared
    tl_entity entity;
} tl_match;

struct tl_world {
    const tl_schema *schema;
    tl_rules rules;
    tl_pool pool;
    const tl_allocator *allocator;
    uint64_t tick;
    tl_random random;
    tl_undo_log undo;
    bool in_rule;
    bool rule_failed;
    tl_letter *reply; // of the command whose rule is running, or NULL
    tl_claims claims; // of that command
    bool predicted;
    tl_blob *shared;
    uint32_t sharings; // times that it has changed
    tl_scenery scenery;

    tl_writer *journal; // or NULL
    uint64_t rules_run; // since its last entry
    tl_table stopped;   // in a replay, those of the rules that must fail

    // A server clears the changes, when it has passed them on. Renewing it is the last step of a
    // migration that may fail.
    struct tl_server *server;
    tl_status (*renew_server)(struct tl_server *server, tl_error *error);

    // The entity that a migration has in hand, and a bit for each of its fields written since.
    tl_entity migrant;
    uint64_t fields_written;

    tl_entity last_entity;
    TL_ARRAY(tl_record) records;
    uint32_t spare_record;
    tl_directory record_of; // by id
    tl_stores stores;
    tl_grid grid;
    TL_ARRAY(tl_plane_name) planes;
    tl_table plane_of;        // by tl_name_key
    struct tl_tiling *tiling; // the tile grids; NULL until there is one

    tl_player last_player;
    TL_ARRAY(tl_member) members;
    tl_table member_of;           // by id
    TL_ARRAY(tl_member) accounts; // by ascending id, each as it last left
    tl_table account_of;
    bool has_kicks; // or had, before a rule was undone
    tl_queue *queue;
    uint32_t commands_per_tick;

    tl_data_heap data;
    tl_timers timers;
    tl_outside outside;
    tl_cast cast;
    tl_systems systems;
    tl_scene *scene;                   // NULL until it is needed
    const tl_scene_hooks *scene_hooks; // likewise
    bool is_over; // the scene is closing and all have gone, so timers and ticks run no rules

    // Since changes were last cleared.
    tl_indices changed; // records; there is always room for all of them
    TL_ARRAY(tl_emitted) events;
    TL_ARRAY(tl_answer) answers;
    TL_ARRAY(tl_member) dismissed; // players who were kicked, as they left
    TL_ARRAY(tl_passage) passages;
    tl_writer mail;

    tl_witness witness;   // optional
    tl_observer observer; // likewise

    // Scratch.
    tl_circle_test *circle_test;
    tl_indices chunks;
    TL_ARRAY(tl_match) matches;
    TL_ARRAY(tl_entity) found;
    tl_writer payload;
};

static inline tl_record *tl_world_record(const tl_world *world, tl_entity entity) {
    uint32_t index = tl_directory_get(&world->record_of, entity);
    return index != TL_ABSENT ? &world->records.items[index] : NULL;
}

static inline tl_cell *tl_world_cell(const tl_world *world, const tl_record *record, int field) {
    const tl_store *store = world->stores.items[record->kind];
    return &store->cells[(size_t)field * store->capacity + record->row];
}

static inline const tl_plan *tl_world_plan(const tl_world *world, int kind) {
    return world->stores.items[kind]->plan;
}

static inline tl_bytes tl_world_letter(const tl_world *world, tl_letter letter) {
    return (tl_bytes){letter.size > 0 ? world->mail.data + letter.start : NULL, letter.size};
}

static inline void tl_world_mark(tl_world *world, tl_record *record, int changes) {
    if (record->changes == 0 && changes != 0) {
        world->changed.items[world->changed.count++] = (uint32_t)(record - world->records.items);
    }
    record->changes |= (uint8_t)changes;
}

static inline void tl_world_touch(const tl_world *world, tl_subject_tag tag, uint64_t id) {
    if (world->witness.touch != NULL) {
        world->witness.touch(world->witness.context, (tl_subject){tag, id});
    }
}

// A record that was first marked by the change being undone is the last in the list.
static inline void tl_world_unmark(tl_world *world, tl_record *record, uint8_t before) {
    if (before == 0 && record->changes != 0) {
        world->changed.count--;
    }
    record->changes = before;
}

// Adds an entity with its initial fields, and takes its id for the latest. All else must be valid.
tl_status tl_world_add_entity(tl_world *world, tl_record made, tl_error *error);

// Gives an entity a plane and a pose, whatever its steps say, and marks it if either is new.
tl_status tl_world_put(tl_world *world, tl_record *record, tl_plane plane,
                       const int32_t pose[TL_AXES], int changes, tl_error *error);

// Gathers one part of an entity's fields into a row that borrows their blobs.
void tl_world_gather(const tl_world *world, const tl_record *record, const tl_part *part,
                     tl_cell *row);

// Forgets the changes, events and answers so far.
void tl_world_clear_changes(tl_world *world);

// These go round every call of a rule. The second is false if the rule failed, and was undone.
tl_savepoint tl_world_begin_rule(tl_world *world);
bool tl_world_end_rule(tl_world *world, tl_savepoint savepoint);

// tl_world_step, for the world's server.
tl_status tl_world_advance(tl_world *world, tl_error *error);

// Every kind that a type names must be declared.
tl_status tl_world_check_schema(const tl_schema *schema, tl_error *error);

uint32_t tl_world_find_plane(const tl_world *world, const char *name); // or TL_ABSENT

tl_status tl_world_check_entity(const tl_world *world, tl_entity entity, tl_error *error);
tl_status tl_world_check_plane(const tl_world *world, tl_plane plane, tl_error *error);

// For points that need not lie within the world's extent.
tl_status tl_world_spot(const tl_world *world, tl_plane plane, double x, double y, tl_spot *spot,
                        tl_error *error);
tl_status tl_world_radius(const tl_world *world, double radius, int64_t *steps, tl_error *error);

// What a check of the entities in a value lets pass. Their kind is always checked.
typedef struct tl_reference_rule {
    bool allow_removed;
    tl_player sender; // of a command, in which none is no entity; must own those declared `owned`
} tl_reference_rule;

tl_status tl_world_check_references(const tl_world *world, const tl_format *format, tl_value value,
                                    tl_reference_rule rule, tl_error *error);

bool tl_stores_create(tl_world *world);
void tl_stores_destroy(tl_world *world, const tl_stores *stores);
bool tl_store_make_room(tl_world *world, tl_store *store); // for one more row

// Cells, one for each field, pass in and out with their references. NULL is the initial ones.
void tl_store_add_row(tl_world *world, tl_record *record, const tl_cell *cells);
void tl_store_take_row(tl_world *world, const tl_record *record, tl_cell *cells);
void tl_store_release_row(tl_world *world, int kind, const tl_cell *cells);

tl_member *tl_world_member(const tl_world *world, tl_player player);
tl_status tl_world_require_member(const tl_world *world, tl_player player, tl_member **member,
                                  tl_error *error);

// An account's player, present or not; or NULL if it has never logged in.
tl_member *tl_world_account(const tl_world *world, uint64_t account);

static inline bool tl_member_is_banned(const tl_world *world, const tl_member *member) {
    return member->banned_until > world->tick;
}

// Fails with what a player is told who has been kicked or banned.
tl_status tl_member_refuse(const tl_world *world, const tl_member *member, tl_error *error);

// Make a player present, as the last member, or no longer so, with no rule and no journal.
tl_status tl_world_add_member(tl_world *world, uint64_t account, const char *name, tl_error *error);
void tl_world_remove_member(tl_world *world, tl_member *member);

// The rule may be NULL.
void tl_world_run_player_rule(tl_world *world, void (*rule)(void *, tl_world *, tl_player),
                              tl_player player);

// Makes those who have been kicked leave.
void tl_world_dismiss(tl_world *world);

// Where a player sees from, or false if it sees nothing.
bool tl_member_eye(const tl_world *world, const tl_member *member, tl_spot *eye);

// Forgets a player's waiting commands, since its client numbers them afresh.
tl_status tl_world_begin_session(tl_world *world, tl_player player, uint64_t session,
                                 tl_error *error);

// Of the last command that a player has submitted, or 0.
uint32_t tl_world_last_sequence(const tl_world *world, tl_player player);

// The number under which a command's bytes can run in a schema, or TL_OUTDATED_COMMAND.
uint16_t tl_schema_follow_command(const tl_schema *schema, const tl_plan *command);

// As tl_player_submit, for arguments that are bytes already, or else a row or values with claims.
tl_status tl_world_submit(tl_world *world, const tl_command *command, tl_error *error);
tl_status tl_world_submit_row(tl_world *world, tl_player player, uint32_t sequence, int command,
                              const tl_cell *row, tl_claims claims, tl_error *error);
tl_status tl_world_submit_values(tl_world *world, tl_player player, uint32_t sequence, int command,
                                 const tl_value *args, tl_claims claims, tl_error *error);

void tl_claims_write(tl_writer *payload, tl_claims claims);

// Runs a command as its turn in the queue would, but leaves no answer.
tl_status tl_world_run_command(tl_world *world, const tl_command *command, tl_error *refusal);
tl_status tl_world_run_commands(tl_world *world, tl_error *error);

#endif
