// The C client for web/src/core.ts. Ids cross as doubles, since they are below 2^53.
#include "glue.h"

#include "client/client.h"

#include <stdlib.h>
#include <string.h>

// Each takes from the stack what its caller below has pushed.
IMPORT(ready) void tl_js_ready(void);
IMPORT(enter) void tl_js_enter(double entity, int slot, int kind, bool owned);
IMPORT(change)
void tl_js_change(double entity, bool pose, bool animation, bool ownership, bool owned);
IMPORT(moves) void tl_js_moves(const int32_t *slots, uint32_t count);
IMPORT(match) void tl_js_match(double guess, double entity, int slot);
IMPORT(leave) void tl_js_leave(double entity, int slot);
IMPORT(event) void tl_js_event(int event);
IMPORT(answer) void tl_js_answer(double sequence);
IMPORT(verdict) void tl_js_verdict(void);
IMPORT(scenery) void tl_js_scenery(uint32_t size, uint32_t offset);
IMPORT(packet) void tl_js_packet(const uint8_t *data, size_t size);

// Pushes the id by which the page knows an entity.
IMPORT(pushEntity) void tl_js_push_entity(double entity);

void tl_web_push_string(const char *text) {
    if (text == NULL) {
        tl_js_push_none();
    } else {
        tl_js_push_text(text, strlen(text));
    }
}

// It goes no deeper than TL_MAX_RESULT_DEPTH.
static void push_value(tl_value value) {
    if (value.tag == TL_VALUE_BOOL) {
        tl_js_push_bool(value.number != 0);
    } else if (value.tag == TL_VALUE_NUMBER) {
        tl_js_push_number(value.number);
    } else if (value.tag == TL_VALUE_TEXT) {
        tl_js_push_text(value.text, value.count);
    } else if (value.tag == TL_VALUE_ENTITY) {
        tl_js_push_entity((double)value.entity);
    } else if (value.tag == TL_VALUE_LIST) {
        for (uint32_t i = 0; i < value.count; i++) {
            push_value(tl_value_item(value, i));
        }
        tl_js_push_list(value.count);
    } else if (value.tag == TL_VALUE_MAP) {
        for (uint32_t i = 0; i < value.count; i++) {
            push_value(tl_value_key(value, i));
            push_value(tl_value_item(value, i));
        }
        tl_js_push_record(value.count);
    } else {
        tl_js_push_none();
    }
}

EXPORT(createError) tl_error *tl_web_create_error(void) {
    return calloc(1, sizeof(tl_error));
}

EXPORT(pushError) void tl_web_push_error(const tl_error *error) {
    tl_web_push_string(error->message);
}

// ---- From the client to JavaScript

// The names of an enum, or of one that is a map's key or a list's or map's item.
static void push_choices(const tl_type *type) {
    if (type->key != NULL && type->key->tag == TL_ENUM) {
        type = type->key;
    } else if (type->item != NULL) {
        type = type->item;
    }
    uint32_t count = type->tag == TL_ENUM ? type->limit : 0;
    for (uint32_t i = 0; i < count; i++) {
        tl_web_push_string(type->names[i]);
    }
    tl_js_push_list(count);
}

// As [name, [[name, tag, tag of its keys, tag of its items, choices]...]].
static void push_shape(const tl_shape *shape) {
    tl_web_push_string(shape->name);
    for (const tl_field *field = shape->fields; field < shape->fields + shape->field_count;
         field++) {
        tl_web_push_string(field->name);
        tl_js_push_number(field->type.tag);
        tl_js_push_number(field->type.key != NULL ? field->type.key->tag : 0);
        tl_js_push_number(field->type.item != NULL ? field->type.item->tag : 0);
        push_choices(&field->type);
        tl_js_push_list(5);
    }
    tl_js_push_list((uint32_t)shape->field_count);
    tl_js_push_list(2);
}

// Pushes whether any command is predicted, and whether any is an input.
static void push_manners(const tl_schema *schema) {
    tl_manner any = {0};
    for (int command = 0; command < tl_schema_count(schema, TL_COMMAND); command++) {
        tl_manner manner = tl_schema_manner(schema, TL_COMMAND, command);
        any.predicted |= manner.predicted;
        any.input |= manner.input;
    }
    tl_js_push_bool(any.predicted);
    tl_js_push_bool(any.input);
}

// Small, so that it can index an array; or -1 for an entity whose spawn is only a guess.
static int slot_of(tl_entity entity) {
    uint32_t slot = tl_replica_slot(entity);
    return slot < TL_MAX_PAGES * TL_PAGE_SLOTS ? (int)slot : -1;
}

// Comes before any other news, so that the page hears all in order. Returns the client.
static const tl_client *tell_moves(tl_web_session *self) {
    if (self->move_count > 0) {
        tl_js_moves(self->moves, self->move_count);
        self->move_count = 0;
    }
    return self->client;
}

// Nearly all changes are moves, and a call into JavaScript costs more than to decode one.
static void note_move(tl_web_session *self, int slot) {
    self->moves[self->move_count++] = slot;
    if (self->move_count == TL_WEB_MOVES || !self->receiving) {
        tell_moves(self);
    }
}

static void on_ready(void *context) {
    const tl_client *client = tell_moves(context);
    const tl_schema *schema = tl_client_schema(client);
    const tl_settings *settings = tl_schema_settings(schema);
    tl_web_push_string(settings->name);
    tl_js_push_number(settings->tick_rate);
    tl_js_push_number(settings->view_radius);
    for (tl_category category = TL_KIND; category <= TL_EVENT; category++) {
        int count = tl_schema_count(schema, category);
        for (int number = 0; number < count; number++) {
            push_shape(tl_schema_shape(schema, category, number));
        }
        tl_js_push_list((uint32_t)count);
    }
    push_manners(schema);
    tl_web_push_string(client->scene);
    tl_web_push_string(client->scene_type);
    tl_js_push_list(10);
    tl_js_ready();
}

// Pushes a record of the fields whose bits are set.
static void push_fields(const tl_client *client, tl_entity entity, uint64_t fields) {
    const tl_shape *shape =
        tl_schema_shape(tl_client_schema(client), TL_KIND, tl_client_kind(client, entity));
    uint32_t count = 0;
    for (int field = 0; field < shape->field_count; field++) {
        if (fields >> field & 1) {
            tl_web_push_string(shape->fields[field].name);
            push_value(tl_client_get(client, entity, field));
            count++;
        }
    }
    tl_js_push_record(count);
}

static void on_enter(void *context, tl_entity entity) {
    const tl_client *client = tell_moves(context);
    push_fields(client, entity, UINT64_MAX);
    tl_js_enter((double)entity, slot_of(entity), tl_client_kind(client, entity),
                tl_client_owns(client, entity));
}

static void on_change(void *context, tl_entity entity, tl_change change) {
    int slot = slot_of(entity);
    if (slot >= 0 && change.fields == 0 && change.pose && !change.animation && !change.ownership) {
        note_move(context, slot);
        return;
    }
    const tl_client *client = tell_moves(context);
    if (change.fields == 0) {
        tl_js_push_none();
    } else {
        push_fields(client, entity, change.fields);
    }
    tl_js_change((double)entity, change.pose, change.animation, change.ownership,
                 tl_client_owns(client, entity));
}

static void on_match(void *context, tl_entity guess, tl_entity entity) {
    tell_moves(context);
    tl_js_match((double)guess, (double)entity, slot_of(entity));
}

static void on_leave(void *context, tl_entity entity) {
    tell_moves(context);
    tl_js_leave((double)entity, slot_of(entity));
}

static void on_event(void *context, int event, const tl_value *args) {
    const tl_schema *schema = tl_client_schema(tell_moves(context));
    const tl_shape *shape = tl_schema_shape(schema, TL_EVENT, event);
    for (int field = 0; field < shape->field_count; field++) {
        tl_web_push_string(shape->fields[field].name);
        push_value(args[field]);
    }
    tl_js_push_record((uint32_t)shape->field_count);
    tl_js_event(event);
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    tell_moves(context);
    tl_web_push_string(refusal);
    push_value(result);
    tl_js_push_list(2);
    tl_js_answer(sequence);
}

static void on_verdict(void *context, const char *refusal) {
    (void)context;
    tl_web_push_string(refusal);
    tl_js_verdict();
}

static void on_scenery(void *context, uint32_t size, uint32_t offset, tl_bytes piece) {
    (void)context;
    tl_js_push_bytes(piece.data, piece.size);
    tl_js_scenery(size, offset);
}

// ---- From JavaScript to the client. A session lasts as long as its instance of the module.

EXPORT(createSession) tl_web_session *tl_web_create_session(void) {
    return calloc(1, sizeof(tl_web_session));
}

EXPORT(open)
bool tl_web_open(tl_web_session *self, const char *name, double delay, bool lossy,
                 tl_error *error) {
    tl_client_options options = {.name = name,
                                 .reliable = !lossy,
                                 .delay = delay,
                                 .callbacks = {.context = self,
                                               .ready = on_ready,
                                               .enter = on_enter,
                                               .change = on_change,
                                               .leave = on_leave,
                                               .event = on_event,
                                               .answer = on_answer,
                                               .match = on_match,
                                               .verdict = on_verdict}};
    self->client = tl_client_create(&options, error);
    if (self->client != NULL) {
        self->client->take_scenery = on_scenery;
    }
    return self->client != NULL;
}

EXPORT(receive)
bool tl_web_receive(tl_web_session *self, const uint8_t *data, size_t size, double now,
                    tl_error *error) {
    self->receiving = true;
    tl_status status = tl_client_receive(self->client, (tl_bytes){data, size}, now, error);
    self->receiving = false;
    tell_moves(self);
    return status == TL_OK;
}

EXPORT(reconnect) bool tl_web_reconnect(tl_web_session *self, tl_error *error) {
    return tl_client_reconnect(self->client, error) == TL_OK;
}

EXPORT(pushRoute) void tl_web_push_route(const tl_web_session *self) {
    tl_route route = tl_client_route(self->client);
    tl_web_push_string(route.url);
    tl_js_push_bool(route.is_move);
    tl_js_push_number(route.patience);
    tl_js_push_list(3);
}

EXPORT(wish)
bool tl_web_wish(tl_web_session *self, const char *scene, const char *type, tl_error *error) {
    return tl_client_wish(self->client, scene, type, error) == TL_OK;
}

EXPORT(ending) tl_ending tl_web_ending(const tl_web_session *self) {
    return tl_client_ending(self->client);
}

EXPORT(isConnected) bool tl_web_is_connected(const tl_web_session *self) {
    return tl_client_is_connected(self->client);
}

EXPORT(hasSchema) bool tl_web_has_schema(const tl_web_session *self) {
    return tl_client_schema(self->client) != NULL;
}

EXPORT(flush) void tl_web_flush(tl_web_session *self, double now) {
    tl_bytes packet;
    while (tl_client_next_packet(self->client, now, &packet)) {
        tl_js_packet(packet.data, packet.size);
    }
}

EXPORT(send)
double tl_web_send(tl_web_session *self, int command, const tl_value *args, tl_error *error) {
    return tl_client_send(self->client, command, args, error);
}

EXPORT(holdInput)
bool tl_web_hold_input(tl_web_session *self, int command, const tl_value *args, tl_error *error) {
    return tl_client_hold_input(self->client, command, args, error) == TL_OK;
}

EXPORT(advance) void tl_web_advance(tl_web_session *self, double now) {
    tl_client_advance(self->client, now);
}

EXPORT(avatar) double tl_web_avatar(const tl_web_session *self) {
    return (double)tl_client_avatar(self->client);
}

EXPORT(tick) double tl_web_tick(const tl_web_session *self) {
    return (double)tl_client_tick(self->client);
}

EXPORT(pushPlane) void tl_web_push_plane(const tl_web_session *self) {
    tl_web_push_string(tl_client_plane(self->client));
}

EXPORT(pushStats) void tl_web_push_stats(const tl_web_session *self) {
    tl_client_stats stats = tl_client_get_stats(self->client);
    tl_js_push_number((double)stats.packets_received);
    tl_js_push_number((double)stats.bytes_received);
    tl_js_push_number((double)stats.commands_answered);
    tl_js_push_number((double)stats.digests_checked);
    tl_js_push_number((double)stats.mismatches);
    tl_js_push_number((double)stats.sessions);
    tl_js_push_number((double)stats.resumptions);
    tl_js_push_number((double)stats.predictions);
    tl_js_push_number((double)stats.corrections);
    tl_js_push_number(stats.delay);
    tl_js_push_number(stats.lead);
    tl_js_push_list(11);
}

static const double *spread_pose(tl_web_session *self, tl_pose pose) {
    self->pose[0] = pose.x;
    self->pose[1] = pose.y;
    self->pose[2] = pose.z;
    self->pose[3] = pose.facing;
    return self->pose;
}

EXPORT(newestPose) const double *tl_web_newest_pose(tl_web_session *self, double entity) {
    return spread_pose(self, tl_client_pose(self->client, (tl_entity)entity));
}

EXPORT(drawTick) double tl_web_draw_tick(const tl_web_session *self, double now) {
    return tl_client_draw_tick(self->client, now);
}

EXPORT(poseAt) const double *tl_web_pose_at(tl_web_session *self, double entity, double tick) {
    return spread_pose(self, tl_client_pose_at(self->client, (tl_entity)entity, tick));
}

// `table` has columns of `room` numbers. The first holds ids, and the next four get their poses.
EXPORT(posesAt)
void tl_web_poses_at(const tl_web_session *self, double *table, size_t room, size_t count,
                     double tick) {
    for (double *row = table; row < table + count; row++) {
        tl_pose pose = tl_client_pose_at(self->client, (tl_entity)row[0], tick);
        row[room] = pose.x;
        row[2 * room] = pose.y;
        row[3 * room] = pose.z;
        row[4 * room] = pose.facing;
    }
}

// Pushes an entity's queue, unless it is the one with this limit, count and newest hash.
EXPORT(pushOtherQueue)
bool tl_web_push_other_queue(const tl_web_session *self, double entity, double tick, int limit,
                             int count, uint64_t hash) {
    const tl_animation *queue = tl_client_animation(self->client, (tl_entity)entity, tick, NULL);
    bool other = tl_animation_limit(queue) != limit || tl_animation_count(queue) != count ||
                 tl_animation_hash(queue, 0) != hash;
    if (other) {
        tl_web_push_queue(queue);
    }
    return other;
}

EXPORT(elapsed) double tl_web_elapsed(const tl_web_session *self, double entity, double tick) {
    return tl_client_elapsed(self->client, (tl_entity)entity, tick);
}

// ---- Arguments of a command, which JavaScript builds in an array that it then frees

EXPORT(createValues) tl_value *tl_web_create_values(uint32_t count) {
    return calloc(count > 0 ? count : 1, sizeof(tl_value));
}

EXPORT(setBool) void tl_web_set_bool(tl_value *values, uint32_t at, bool truth) {
    values[at] = tl_bool(truth);
}

EXPORT(setNumber) void tl_web_set_number(tl_value *values, uint32_t at, double number) {
    values[at] = tl_number(number);
}

EXPORT(setEntity) void tl_web_set_entity(tl_value *values, uint32_t at, double entity) {
    values[at] = tl_reference((tl_entity)entity);
}

EXPORT(setText) void tl_web_set_text(tl_value *values, uint32_t at, const char *text, size_t size) {
    values[at] = tl_text_sized(text, size);
}

EXPORT(setList)
void tl_web_set_list(tl_value *values, uint32_t at, tl_value *items, uint32_t count) {
    values[at] = tl_list(items, count);
}

EXPORT(setMap) void tl_web_set_map(tl_value *values, uint32_t at, tl_value *items, uint32_t pairs) {
    values[at] = tl_map(items, pairs);
}
