// tl_client_receive: a server says anything, to a game that reads all that it can.
//
// Values are of the declared types, poses are finite, callbacks agree with the replica, answers
// come in order, a failure lasts, and memory that runs out does no harm and is all given back.
#include "session.h"

#include "client/client.h"
#include "predict/tiles.h"

#include <tellus/tiles.h>

#include <math.h>

enum {
    MAX_MEMORY = 1 << 20
};

typedef struct game {
    test_heap heap;
    tl_client *client;
    tl_table held; // by what the callbacks said
    uint32_t sent;
    uint32_t answered;
    double now;
} game;

// A server may name any slot up to TL_MAX_VIEW. To make room for it would take most of the run.
static void *resize_within_bounds(void *context, void *block, size_t size) {
    test_heap *heap = context;
    if (size > 0 && heap->bytes + size > MAX_MEMORY) {
        return NULL;
    }
    return heap_allocator(heap).resize(heap, block, size);
}

static void check_pose(tl_pose pose) {
    require(isfinite(pose.x) && isfinite(pose.y) && isfinite(pose.z) && isfinite(pose.facing),
            "a pose is not finite");
}

static void read_entity(const game *self, tl_entity id) {
    const tl_client *client = self->client;
    const tl_shape *shape =
        tl_schema_shape(tl_client_schema(client), TL_KIND, tl_client_kind(client, id));
    require(shape != NULL, "an entity has no kind");
    for (int i = 0; i < shape->field_count; i++) {
        tl_value value = tl_client_get(client, id, i);
        if (shape->fields[i].visibility == TL_PUBLIC || tl_client_owns(client, id)) {
            check_value(&shape->fields[i].type, value);
        } else {
            assert_int_equal(value.tag, TL_VALUE_NONE);
        }
    }
    check_pose(tl_client_pose(client, id));
    const double moments[] = {tl_client_draw_tick(client, self->now) + 0.5, 0, INFINITY};
    for (size_t i = 0; i < TL_COUNT_OF(moments); i++) {
        check_pose(tl_client_pose_at(client, id, moments[i]));
        const tl_animation *queue = tl_client_animation(client, id, moments[i], NULL);
        check_pose(tl_animation_place_at(queue, 0.1).pose);
    }
}

static void on_enter(void *context, tl_entity id) {
    game *self = context;
    require(tl_table_get(&self->held, id) == TL_ABSENT, "an entity entered twice");
    assert_true(tl_table_set(&self->held, NULL, id, 0));
    read_entity(self, id);
}

static void on_change(void *context, tl_entity id, tl_change change) {
    game *self = context;
    (void)change;
    require(tl_table_get(&self->held, id) != TL_ABSENT, "an entity changed that had not entered");
    read_entity(self, id);
}

static void on_leave(void *context, tl_entity id) {
    game *self = context;
    require(tl_table_get(&self->held, id) != TL_ABSENT, "an entity left that had not entered");
    tl_table_remove(&self->held, id);
    read_entity(self, id);
}

static void on_event(void *context, int event, const tl_value *args) {
    const game *self = context;
    const tl_shape *shape = tl_schema_shape(tl_client_schema(self->client), TL_EVENT, event);
    for (int i = 0; i < shape->field_count; i++) {
        check_value(&shape->fields[i].type, args[i]);
    }
}

static void check_result(tl_value value) {
    assert_true(isfinite(value.number));
    if (value.tag == TL_VALUE_TEXT) {
        check_text(value.text, value.count);
    }
    for (uint32_t i = 0; value.tag >= TL_VALUE_LIST && i < value.count; i++) {
        check_result(tl_value_key(value, i));
        check_result(tl_value_item(value, i));
    }
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    game *self = context;
    assert_int_equal(sequence, ++self->answered);
    assert_in_range(sequence, 1, self->sent);
    check_text(refusal != NULL ? refusal : "", 255);
    check_result(result);
}

// Even after a failure, since a game goes on drawing.
static void read_replica(const game *self) {
    uint32_t count = 0;
    for (tl_entity id = 0; (id = tl_client_next_entity(self->client, id)) != 0; count++) {
        read_entity(self, id);
    }
    assert_int_equal(count, tl_client_entity_count(self->client));
    assert_true(count == self->held.count || !tl_client_is_connected(self->client));
    check_text(tl_client_plane(self->client), TL_MAX_NAME);
}

// A grid that is accepted must be fit to use.
static void read_tiles(const game *self) {
    const tl_schema *schema = tl_client_schema(self->client);
    bool shares = schema != NULL && tl_schema_settings(schema)->shared_tiles;
    tl_world *world = shares ? tl_world_create(schema, NULL, NULL) : NULL;
    tl_error error;
    if (world == NULL ||
        !succeeded(tl_client_copy_tiles(self->client, world, &(uint64_t){0}, &error), &error)) {
        tl_world_destroy(world);
        return;
    }
    for (tl_plane plane = 0; tl_world_plane_name(world, plane) != NULL; plane++) {
        tl_tiles_layout layout = tl_tiles_get_layout(world, plane);
        assert_in_range(layout.columns * layout.rows, 0, TL_MAX_SHARED_TILES);
        tl_slide slide;
        (void)tl_tiles_slide(world, plane, (tl_body){0}, (tl_point){layout.x, layout.y},
                             (tl_point){layout.size, layout.size}, &slide, NULL);
    }
    tl_world_destroy(world);
}

static void receive_packet(const game *self, tl_bytes packet) {
    tl_error error;
    tl_status status = tl_client_receive(self->client, packet, self->now, &error);
    if (!succeeded(status, &error)) {
        assert_int_equal(tl_client_receive(self->client, packet, self->now, NULL), status);
    }
}

static void receive_message(const game *self, tl_bytes message) {
    const tl_client *client = self->client;
    tl_writer packet = {.allocator = &(tl_allocator){0}};
    tl_flight flight = {.last.number = client->receipts.newest.number % INT64_MAX};
    tl_flight_write_header(&flight, &packet, client->receipts.newest.tick + 1);
    write_message(&packet, client->channel.sent, client->channel.received, message);
    receive_packet(self, tl_writer_bytes(&packet));
    tl_writer_free(&packet);
}

static void talk(const game *self) {
    int packets = 0;
    for (tl_bytes packet; tl_client_next_packet(self->client, self->now, &packet); packets++) {
        assert_in_range(packet.size, 1, 1200);
        require(packets < 1000, "the client talks without end");
    }
}

static void send_command(game *self, int command) {
    static const tl_value defaults[TL_MAX_FIELDS];
    tl_error error;
    uint32_t sequence = tl_client_send(self->client, command, defaults, &error);
    if (succeeded(sequence != 0 ? TL_OK : error.status, &error)) {
        assert_int_equal(sequence, ++self->sent);
    }
}

static void play(game *self, script_record next) {
    if (next.op == PACKET) {
        receive_packet(self, next.bytes);
    } else if (next.op == MESSAGE) {
        receive_message(self, next.bytes);
    } else if (next.op == TICK) {
        self->now += (double)(1 + take_number(&next.bytes, 1)) / 5;
    } else if (next.op == RECONNECT) {
        tl_error error;
        bool may_return = tl_client_ending(self->client) == TL_ENDING_NONE;
        assert_int_equal(succeeded(tl_client_reconnect(self->client, &error), &error), may_return);
    } else if (next.op == COMMAND) {
        send_command(self, (int)take_number(&next.bytes, 1));
    } else if (next.op == STARVE) {
        heap_refuse(&self->heap, (size_t)take_number(&next.bytes, 1), 1);
    }
}

void fuzz_run(tl_bytes input) {
    script_record next = {0};
    script_next(&input, SESSION_OPS, &next);
    uint64_t flags = take_number(&next.bytes, 1);
    game self = {0};
    tl_client_options options = {
        .callbacks = {&self, NULL, on_enter, on_change, on_leave, on_event, .answer = on_answer},
        .reliable = flags & RELIABLE,
        .blind = flags & BLIND,
        .allocator = {resize_within_bounds, &self.heap},
    };
    self.client = tl_client_create(&options, NULL);
    assert_non_null(self.client);
    while (script_next(&input, SESSION_OPS, &next)) {
        talk(&self);
        play(&self, next);
    }
    read_replica(&self);
    read_tiles(&self);
    tl_client_destroy(self.client);
    tl_table_free(&self.held, NULL);
    assert_int_equal(self.heap.blocks, 0);
}

void fuzz_make_seeds(void) {
    session_save_seeds(false);
}
