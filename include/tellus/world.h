// The world: entities on planes, the players who command them, and the fixed tick.
// It has no clock and does no I/O, so the same calls always give the same world.
#ifndef TELLUS_WORLD_H
#define TELLUS_WORLD_H

#include <tellus/animation.h>
#include <tellus/schema.h>

TL_BEGIN_API

enum {
    TL_MAX_ENTITIES = 1 << 26,
    TL_MAX_PLANES = 65536,
    TL_MAX_PLAYER_NAME = 64, // bytes
    TL_MAX_REASON = 127,     // bytes, for a kick or a ban
    TL_MAX_PRIORITY = 4,
    TL_MAX_WAITING_COMMANDS = 64, // of one player
    TL_MAX_EVENTS = 1 << 20,      // in one tick
    TL_MAX_SHARED = 1000000,      // bytes
    TL_MAX_RESULT_SIZE = 65536,   // bytes, where a value counts as 16 and its text
    TL_MAX_RESULT_DEPTH = 16,     // of lists and maps within each other
};

typedef struct tl_world tl_world;
typedef uint64_t tl_player; // zero is nobody; never given to another
typedef uint32_t tl_plane;  // zero is the plane "main"

typedef struct tl_timer_call tl_timer_call; // see timer.h
typedef struct tl_reply tl_reply;           // see outside.h
typedef struct tl_call tl_call;             // likewise

// A game's rules. Any may be NULL. They may call anything here but step, join, leave and destroy.
// Each call is a transaction: one that refuses its command or calls tl_world_fail leaves no trace.
typedef struct tl_rules {
    void *context;
    void (*join)(void *context, tl_world *world, tl_player player);
    void (*leave)(void *context, tl_world *world, tl_player player);
    void (*tick)(void *context, tl_world *world);

    // `args` has a value for each field of the command, already checked: in range, and every
    // entity alive, of its kind, and the sender's if so declared; none is refused. Returns NULL, or
    // a reason for refusing, which is copied at once.
    const char *(*command)(void *context, tl_world *world, tl_player player, int command,
                           const tl_value *args);

    void (*timer)(void *context, tl_world *world, const tl_timer_call *call);
    void (*reply)(void *context, tl_world *world, const tl_reply *reply);

    // Any status but TL_OK refuses the call, for the reason that is written to `error`.
    tl_status (*call)(void *context, tl_world *world, const tl_call *call, tl_error *error);
} tl_rules;

typedef struct tl_world_options {
    tl_rules rules;
    uint64_t seed;
    uint64_t first_tick;
    uint16_t scene;
    uint32_t commands_per_tick; // 8,192; the rest wait, and players take turns
    uint64_t data_limit; // 1 GiB of plain data, where a value counts as 64 bytes and its text
    tl_allocator allocator;
} tl_world_options;

// The schema must outlive the world. Many worlds, on any threads, may share one.
tl_world *tl_world_create(const tl_schema *schema, const tl_world_options *options,
                          tl_error *error);
void tl_world_destroy(tl_world *world);

// Replaces the rules, and keeps all state: waiting commands and timers go to the new ones.
// TL_REFUSED within a rule, or if timers are running and there would be no timer rule.
tl_status tl_world_set_rules(tl_world *world, const tl_rules *rules, tl_error *error);

typedef struct tl_migration {
    const tl_schema *schema; // with the same settings as before; it must outlive the world
    tl_rules rules;

    // Optional: a rule for each entity whose kind's fields have changed, by ascending id. `values`
    // are what it held, for the fields of `was`. Returns NULL, or a reason to give the migration
    // up.
    const char *(*migrate)(void *context, tl_world *world, tl_entity entity, const tl_shape *was,
                           const tl_value *values);
} tl_migration;

// Moves the world to another schema and rules between two ticks, matching kinds, fields and
// commands by name. New fields get their initial values, and entities of a kind that has gone are
// removed. A value that no longer fits is an error, unless `migrate` writes that field or removes
// the entity. After a failure nothing has changed. After success the old schema may be destroyed,
// and the world's server sends its clients the new one.
tl_status tl_world_migrate(tl_world *world, const tl_migration *migration, tl_error *error);

// Advances the tick count, runs the waiting commands, replies and calls and the timers due, then
// the tick rule and any native systems.
// A world that has a server is stepped by tl_server_tick instead.
tl_status tl_world_step(tl_world *world, tl_error *error);

// Has all that the running rule does, before and after this call, undone when it returns. Its
// command is refused; its player joins or leaves all the same. Outside a rule this does nothing.
void tl_world_fail(tl_world *world);

// Within a command's rule, gives its sender a result: any value, with lists and maps to any shape.
// A map's keys are numbers or text. An entity that the sender cannot see reaches it as none. The
// last call counts, and none does if the command is refused.
tl_status tl_world_reply(tl_world *world, tl_value result, tl_error *error);

// The moment, in ticks, that the sender of the running command was drawing, by its own claim. It is
// the present tick unless the command rewinds, and never later.
double tl_world_seen_tick(const tl_world *world);

// The tick for which the running command was predicted, or its input made. It is the present one
// unless that came late, by at most half a second, and it never falls for any one player.
uint64_t tl_world_sent_tick(const tl_world *world);

// Whether this is a client's world of guesses.
bool tl_world_is_predicted(const tl_world *world);

// Copies up to TL_MAX_SHARED bytes for the predictor of every client, in place of any before: its
// rules, say, or a map. They are no state, and are not saved.
tl_status tl_world_share(tl_world *world, tl_bytes shared, tl_error *error);

const tl_schema *tl_world_schema(const tl_world *world);
uint64_t tl_world_tick(const tl_world *world);
uint32_t tl_world_entity_count(const tl_world *world);

// A hash of all that lasts, from the tick and the entities to timers and the random generator.
uint64_t tl_world_hash(const tl_world *world);

// The world's seeded generator: uniform in 0 to `bound` - 1, or over all 64 bits if `bound` is 0.
uint64_t tl_world_random(tl_world *world, uint64_t bound);

// Finds the plane of this name, making it if it is new.
tl_status tl_world_plane(tl_world *world, const char *name, tl_plane *plane, tl_error *error);
const char *tl_world_plane_name(const tl_world *world, tl_plane plane); // or NULL

// ---- Entities. A getter gives zero, none or -1 for an entity that does not exist.

// Returns the new entity, with its fields at their initial values, or zero.
tl_entity tl_entity_spawn(tl_world *world, int kind, tl_plane plane, tl_pose pose, tl_error *error);
tl_status tl_entity_remove(tl_world *world, tl_entity entity, tl_error *error);
bool tl_entity_exists(const tl_world *world, tl_entity entity);
int tl_entity_kind(const tl_world *world, tl_entity entity);

// Numbers are rounded to their precision as they are stored, ties upwards.
tl_pose tl_entity_pose(const tl_world *world, tl_entity entity);
tl_status tl_entity_move(tl_world *world, tl_entity entity, tl_pose pose, tl_error *error);

tl_plane tl_entity_plane(const tl_world *world, tl_entity entity);
tl_status tl_entity_set_plane(tl_world *world, tl_entity entity, tl_plane plane, tl_error *error);

tl_player tl_entity_owner(const tl_world *world, tl_entity entity);
tl_status tl_entity_set_owner(tl_world *world, tl_entity entity, tl_player owner, tl_error *error);

// When a viewer's link cannot carry all its news, each step of priority makes an entity's go twice
// as often. It is from -TL_MAX_PRIORITY to TL_MAX_PRIORITY, and at first zero.
int tl_entity_priority(const tl_world *world, tl_entity entity);
tl_status tl_entity_set_priority(tl_world *world, tl_entity entity, int priority, tl_error *error);

// Setting none restores the initial value. A reference keeps its id when its target is removed.
tl_value tl_entity_get(const tl_world *world, tl_entity entity, int field);
tl_status tl_entity_set(tl_world *world, tl_entity entity, int field, tl_value value,
                        tl_error *error);

// In a list field, replaces the `remove` items from `index` on with those of the list `insert`,
// which may be none.
tl_status tl_entity_splice(tl_world *world, tl_entity entity, int field, uint32_t index,
                           uint32_t remove, tl_value insert, tl_error *error);

// In a map field, sets a key's item, or removes the key if `item` is none.
tl_status tl_entity_put(tl_world *world, tl_entity entity, int field, tl_value key, tl_value item,
                        tl_error *error);

// ---- Steps. While its newest step is under way, an entity is moved along it before each tick's
// commands, and its viewers are sent nothing more. Moving it or setting its plane ends the step
// there, by adding one that holds only the persistent pairs.

// Merges an update with the newest step, as it stands where the entity now is, and begins the
// result on this tick. A plane that it names is made if it is new. An update with an xyz has that
// rounded as a position is, and its duration to whole ticks.
tl_status tl_entity_animate(tl_world *world, tl_entity entity, const tl_step *update,
                            tl_error *error);

// The queue, which is blank until the first step, and the tick on which its newest step began.
// The queue is borrowed: retain it to keep it past the next change. `began` may be NULL.
const tl_animation *tl_entity_animation(const tl_world *world, tl_entity entity, uint64_t *began);

// Replaces the queue with one made by any of the functions in animation.h. Unless its newest step
// is the one that the entity has already, that step begins on this tick.
tl_status tl_entity_set_animation(tl_world *world, tl_entity entity, const tl_animation *queue,
                                  tl_error *error);

// ---- Queries. Distances are in x and y, and edges are included.

typedef struct tl_filter {
    tl_plane plane;
    bool one_kind; // only entities of `kind`
    int kind;
    tl_entity except;
} tl_filter;

// The world's own memory, valid until the next query.
typedef struct tl_found {
    const tl_entity *entities;
    uint32_t count;
} tl_found;

// These three give ascending ids. tl_query_all looks on every plane.
tl_status tl_query_all(tl_world *world, tl_filter filter, tl_found *found, tl_error *error);
tl_status tl_query_radius(tl_world *world, tl_filter filter, double x, double y, double radius,
                          tl_found *found, tl_error *error);
tl_status tl_query_box(tl_world *world, tl_filter filter, double min_x, double min_y, double max_x,
                       double max_y, tl_found *found, tl_error *error);

// At most `limit` entities within `radius`, which may be infinite: nearest first, then by id.
tl_status tl_query_nearest(tl_world *world, tl_filter filter, double x, double y, double radius,
                           uint32_t limit, tl_found *found, tl_error *error);

// ---- Players. A server joins, leaves and submits for its clients.

// Adds a player and runs the join rule. Returns the player, or zero.
tl_player tl_player_join(tl_world *world, const char *name, tl_error *error);

// Likewise for the holder of an account, which is any number but zero. It is the same player each
// time, with its data, avatar and rules of showing. TL_REFUSED: it is present, or banned.
tl_player tl_player_log_in(tl_world *world, uint64_t account, const char *name, tl_error *error);

// Runs the leave rule, and forgets the player's waiting commands. One with no account is forgotten
// too. Its entities stay.
tl_status tl_player_leave(tl_world *world, tl_player player, tl_error *error);

// Makes a player leave at the end of the tick, and tells its client why and not to come back by
// itself. The reason is UTF-8 of at most TL_MAX_REASON bytes, or NULL.
tl_status tl_player_kick(tl_world *world, tl_player player, const char *reason, tl_error *error);

// Kicks a player if it is present, and refuses its account for some seconds of ticks, which may be
// INFINITY. Zero seconds lifts a ban, and kicks no one.
tl_status tl_player_ban(tl_world *world, tl_player player, double seconds, const char *reason,
                        tl_error *error);

const char *tl_player_name(const tl_world *world, tl_player player); // NULL if not present
uint64_t tl_player_account(const tl_world *world, tl_player player); // zero if it has none

// Queues a command, with a value for each of its fields. `sequence` must exceed the player's last
// (TL_STALE). TL_FULL: too many are waiting, and this one should be submitted again later.
tl_status tl_player_submit(tl_world *world, tl_player player, uint32_t sequence, int command,
                           const tl_value *args, tl_error *error);

// A player sees from its avatar. While it has none, it sees from the last point given to
// tl_player_look_from, and before that sees nothing.
tl_entity tl_player_avatar(const tl_world *world, tl_player player);
tl_status tl_player_set_avatar(tl_world *world, tl_player player, tl_entity avatar,
                               tl_error *error);
tl_status tl_player_look_from(tl_world *world, tl_player player, tl_plane plane, double x, double y,
                              tl_error *error);
double tl_player_view_radius(const tl_world *world, tl_player player);
tl_status tl_player_set_view_radius(tl_world *world, tl_player player, double radius,
                                    tl_error *error);

// ---- Showing: exceptions to seeing by distance. No rule shows an entity on another plane.

typedef enum tl_showing {
    TL_SHOW_UNSET = 0,
    TL_SHOW_NEARBY, // within the view's radius, as with no rule at all
    TL_SHOW_NEVER,
    TL_SHOW_ALWAYS, // at any distance
} tl_showing;

// An entity's rule for one player; or, if `player` is zero, for those with none of their own.
// That one never hides an entity from its owner. A rule ends with its entity or its player.
tl_showing tl_entity_showing(const tl_world *world, tl_entity entity, tl_player player);
tl_status tl_entity_show(tl_world *world, tl_entity entity, tl_player player, tl_showing showing,
                         tl_error *error);

// ---- Events, delivered once and in order to those present when the tick ends.

typedef enum tl_audience_tag {
    TL_TO_ALL = 0,
    TL_TO_PLAYER,
    TL_TO_NEARBY, // players whose view radius reaches the point
} tl_audience_tag;

typedef struct tl_audience {
    tl_audience_tag tag;
    tl_player player;
    tl_plane plane;
    double x, y;
} tl_audience;

// `args` has a value for each field. An entity that a player cannot see reaches it as none, but one
// that it saw until this tick can still be named, so an event can tell of a removal.
tl_status tl_world_emit(tl_world *world, tl_audience audience, int event, const tl_value *args,
                        tl_error *error);

TL_END_API

#endif
