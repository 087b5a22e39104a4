// The server's life, its connections, and the order of a tick.
#include "sync/server.h"

#include "base/error.h"

enum {
    GREETING_SECONDS = 10,
};

#define RESEND_SECONDS 0.25

_Static_assert((int)TL_MAX_VIEW == (int)TL_TOLD_MAX_KEYS, "a view is what told holds");

static tl_status set_up(tl_server *server, tl_error *error) {
    tl_world *world = server->world;
    bool room = tl_history_start(&server->history, world);
    server->meter = tl_meter_start(TL_METER_SECONDS, tl_history_time(&server->history));
    server->listeners =
        tl_grid_make(server->allocator, TL_MAX_COORDINATE, (int64_t)TL_BIT(world->grid.shift));
    server->told = tl_told_create(&(tl_told_options){true, *server->allocator}, NULL);
    if (!room || server->told == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    return tl_server_write_welcome(server, &server->welcome, error);
}

static tl_server_options with_defaults(const tl_server_options *options) {
    tl_server_options given = options != NULL ? *options : (tl_server_options){0};
    given.max_connections = given.max_connections != 0 ? given.max_connections : 16384;
    given.packets_per_second = given.packets_per_second != 0 ? given.packets_per_second : 1000;
    given.bytes_per_second = given.bytes_per_second != 0 ? given.bytes_per_second : 256 * 1024;
    return given;
}

tl_server *tl_server_create(tl_world *world, const tl_server_options *options, tl_error *error) {
    if (world->server != NULL) {
        tl_error_set(error, TL_REFUSED, "the world has a server already");
        return NULL;
    }
    tl_server *server = tl_allocate(world->allocator, 1, sizeof *server);
    if (server == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    world->server = server;
    world->renew_server = tl_server_renew;
    server->world = world;
    server->allocator = world->allocator;
    server->options = with_defaults(options);
    server->circle_test = tl_choose_circle_test(server->options.portable);
    server->depth = 1;
    server->codes.history = &server->history;
    server->codes.arena.allocator = world->allocator;
    server->welcome.allocator = world->allocator;
    server->outbox.allocator = world->allocator;
    server->message.allocator = world->allocator;
    if (set_up(server, error) != TL_OK) {
        tl_server_destroy(server);
        return NULL;
    }
    return server;
}

// The viewer that was last takes its place.
static void remove_viewer(tl_server *server, uint32_t index) {
    tl_viewer *viewer = server->viewers.items[index];
    tl_viewer *last = server->viewers.items[--server->viewers.count];
    server->viewers.items[index] = last;
    server->round_is_stale = true;
    (void)tl_table_set(&server->by_connection, server->allocator, last->id, index);
    if (last->player != 0) {
        (void)tl_table_set(&server->by_player, server->allocator, last->player, index);
    }
    tl_table_remove(&server->by_connection, viewer->id);
    tl_table_remove(&server->by_player, viewer->player);
    if (viewer->ear != TL_ABSENT) {
        tl_grid_remove(&server->listeners, viewer->ear);
    }
    tl_told_forget(server->told, viewer->id);
    tl_flight_free(&viewer->flight);
    tl_channel_free(&viewer->channel);
    tl_free(server->allocator, viewer->watches.items);
    tl_free(server->allocator, viewer->seatings.items);
    tl_free(server->allocator, viewer);
}

void tl_server_destroy(tl_server *server) {
    if (server == NULL) {
        return;
    }
    while (server->viewers.count > 0) {
        remove_viewer(server, 0);
    }
    tl_told_destroy(server->told);
    tl_history_free(&server->history);
    tl_codes_free(&server->codes);
    tl_grid_free(&server->listeners);
    tl_table_free(&server->by_connection, server->allocator);
    tl_table_free(&server->by_player, server->allocator);
    tl_writer_free(&server->welcome);
    tl_writer_free(&server->outbox);
    tl_writer_free(&server->message);
    void *arrays[] = {server->viewers.items, server->round.items,      server->parcels.items,
                      server->chunks.items,  server->watch_of.items,   server->ruled.items,
                      server->beacons.items, server->departures.items, server->arrivals.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(server->allocator, arrays[i]);
    }
    server->world->server = NULL;
    tl_free(server->allocator, server);
}

// ---- Connections

static tl_viewer *look_up(const tl_server *server, const tl_table *table, uint64_t key,
                          tl_stage latest) {
    uint32_t index = tl_table_get(table, key);
    tl_viewer *viewer = index != TL_ABSENT ? server->viewers.items[index] : NULL;
    return viewer != NULL && viewer->stage <= latest ? viewer : NULL;
}

tl_viewer *tl_server_viewer(const tl_server *server, tl_connection connection) {
    return look_up(server, &server->by_connection, connection, TL_STAGE_PLAYING);
}

tl_viewer *tl_server_viewer_of(const tl_server *server, tl_player player) {
    return look_up(server, &server->by_player, player, TL_STAGE_PLAYING);
}

static tl_status add_viewer(tl_server *server, tl_connection_options options, tl_error *error) {
    if (options.packet_size < 64 || options.packet_size > 65536) {
        return TL_FAIL(error, TL_RANGE, "packet_size is 64 to 65536, not %u", options.packet_size);
    }
    if (server->open_connections == server->options.max_connections) {
        return TL_FAIL(error, TL_FULL, "the server is full, at %u connections",
                       server->open_connections);
    }
    const tl_allocator *allocator = server->allocator;
    tl_connection id = server->last_connection + 1;
    size_t index = server->viewers.count;
    tl_viewer *viewer = tl_allocate(allocator, 1, sizeof *viewer);
    tl_knowledge *knowledge = tl_told_knowledge(server->told, id);
    if (viewer == NULL || knowledge == NULL ||
        !TL_RESERVE(allocator, &server->viewers, index + 1) ||
        !TL_RESERVE(allocator, &server->round, index + 1) ||
        !tl_table_set(&server->by_connection, allocator, id, (uint32_t)index)) {
        tl_told_forget(server->told, id);
        tl_free(allocator, viewer);
        return TL_OUT_OF_MEMORY(error);
    }
    *viewer = (tl_viewer){
        .id = id,
        .options = options,
        .first_tick = server->world->tick,
        .knowledge = knowledge,
        .ear = TL_ABSENT,
        .avatar_slot = TL_NO_SLOT,
        .plane = TL_ABSENT,
        .flight = {.allocator = allocator, .reliable = options.reliable},
        .channel = {.allocator = allocator, .patience = options.reliable ? 0 : RESEND_SECONDS},
        .allowance = {2.0 * server->options.packets_per_second,
                      2.0 * server->options.bytes_per_second, server->world->tick},
    };
    server->viewers.items[server->viewers.count++] = viewer;
    server->round_is_stale = true;
    server->last_connection = id;
    server->open_connections++;
    return TL_OK;
}

tl_connection tl_server_accept(tl_server *server, const tl_connection_options *options,
                               tl_error *error) {
    tl_connection_options given = options != NULL ? *options : (tl_connection_options){0};
    given.packet_size = given.packet_size != 0 ? given.packet_size : 1200;
    return add_viewer(server, given, error) == TL_OK ? server->last_connection : 0;
}

static void close_viewer(tl_server *server, tl_viewer *viewer, tl_stage stage) {
    server->open_connections -= viewer->stage <= TL_STAGE_PLAYING;
    viewer->stage = stage;
}

void tl_server_disconnect(tl_server *server, tl_connection connection) {
    tl_viewer *viewer = look_up(server, &server->by_connection, connection, TL_STAGE_DROPPED);
    if (viewer != NULL) {
        close_viewer(server, viewer, TL_STAGE_ENDED);
    }
}

void tl_server_judge(tl_server *server, tl_viewer *viewer, tl_status status) {
    if (status != TL_OK) {
        close_viewer(server, viewer, TL_STAGE_DROPPED);
        server->short_of_memory |= status == TL_NO_MEMORY;
    }
}

tl_player tl_server_player(const tl_server *server, tl_connection connection) {
    const tl_viewer *viewer = tl_server_viewer(server, connection);
    return viewer != NULL ? viewer->player : 0;
}

// ---- The tick

static void run_leaves(tl_server *server) {
    for (uint32_t i = 0; i < server->viewers.count;) {
        const tl_viewer *viewer = server->viewers.items[i];
        if (viewer->stage <= TL_STAGE_PLAYING) {
            i++;
            continue;
        }
        tl_player player = viewer->player;
        remove_viewer(server, i);
        (void)tl_player_leave(server->world, player, NULL); // it may never have joined
    }
}

static tl_status join(tl_server *server, uint32_t index, tl_error *error) {
    tl_viewer *viewer = server->viewers.items[index];
    if (!tl_table_reserve(&server->by_player, server->allocator, server->viewers.count) ||
        !tl_channel_post(&viewer->channel, tl_writer_bytes(&server->welcome))) {
        return TL_OUT_OF_MEMORY(error);
    }
    viewer->stage = TL_STAGE_PLAYING;
    viewer->player = tl_player_join(server->world, viewer->name, error);
    if (viewer->player == 0) {
        return error->status;
    }
    (void)tl_table_set(&server->by_player, server->allocator, viewer->player, index);

    // Those who join together should not all need their digests on the same tick.
    uint64_t rate = (uint64_t)server->world->schema->settings.tick_rate;
    viewer->next_digest = server->world->tick + 2 + viewer->id % rate;
    return TL_OK;
}

static tl_status check_age(const tl_server *server, const tl_viewer *viewer, tl_error *error) {
    uint64_t age = server->world->tick - viewer->first_tick;
    uint64_t rate = (uint64_t)server->world->schema->settings.tick_rate;
    if (viewer->stage == TL_STAGE_ACCEPTED && age >= GREETING_SECONDS * rate) {
        return TL_FAIL(error, TL_REFUSED, "no greeting within %d seconds", GREETING_SECONDS);
    }
    if (age >= UINT32_MAX) {
        return TL_FAIL(error, TL_FULL, "a connection lasts at most 2^32 ticks");
    }
    return TL_OK;
}

static void run_joins(tl_server *server) {
    for (uint32_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        tl_status status = viewer->stage == TL_STAGE_GREETED
                               ? join(server, i, &viewer->reason)
                               : check_age(server, viewer, &viewer->reason);
        tl_server_judge(server, viewer, status);
    }
}

static void settle(void *context, uint64_t number, bool arrived) {
    tl_knowledge_settle(context, number, arrived);
}

// Deep enough for a change that is lost twice on the viewer's link. Too shallow costs only bytes.
static int depth_needed(const tl_server *server, const tl_flight *flight) {
    if (flight->reliable || !tl_flight_is_open(flight)) {
        return 1;
    }
    uint64_t oldest =
        flight->unanswered.count > 0 ? flight->unanswered.items[0].tick : server->world->tick;
    return (int)TL_MIN(4 * (server->world->tick - oldest + 1), (uint64_t)TL_MOTION_MAX_AGE);
}

static tl_status look(tl_server *server, tl_viewer *viewer, tl_error *error) {
    tl_flight_settle(&viewer->flight, settle, viewer->knowledge);
    server->depth = TL_MAX(server->depth, depth_needed(server, &viewer->flight));
    TL_TRY(tl_interest_update(server, viewer, error));
    return tl_post_status(server, viewer, error);
}

static tl_status look_and_tell(tl_server *server, tl_viewer *viewer, tl_error *error) {
    TL_TRY(look(server, viewer, error));
    return tl_frame_write(server, viewer, error);
}

static tl_status give_up(tl_server *server, tl_viewer *viewer, tl_error *error) {
    (void)server;
    (void)viewer;
    return TL_OUT_OF_MEMORY(error);
}

static bool replicate(tl_server *server) {
    if (!tl_history_advance(&server->history, server->depth) || !tl_showings_gather(server)) {
        return false;
    }
    server->depth = TL_MAX(server->depth - 1, 1);
    tl_codes_clear(&server->codes);
    tl_interest_apply_notices(server);

    // Events and results need every viewer's interest first. Else one pass over memory is enough.
    bool looks_first = tl_post_names_entities(server);
    if (looks_first) {
        tl_round_make(server, look);
    }
    if (tl_post_mail(server, NULL) != TL_OK) {
        return false;
    }
    tl_round_make(server, looks_first ? tl_frame_write : look_and_tell);
    return true;
}

tl_status tl_server_tick(tl_server *server, tl_error *error) {
    if (server->world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot step its own world");
    }
    tl_writer_clear(&server->outbox);
    server->parcels.count = 0;
    server->next_parcel = 0;
    server->next_dropped = 0;
    run_leaves(server);
    server->short_of_memory = false;
    run_joins(server);
    tl_round_plan(server);
    server->short_of_memory |= tl_world_advance(server->world, NULL) != TL_OK;
    if (!replicate(server)) {
        server->short_of_memory = true;
        tl_round_make(server, give_up);
    }
    tl_world_clear_changes(server->world);
    tl_meter_add(&server->meter, tl_history_time(&server->history), (double)server->outbox.bits / 8,
                 (double)server->parcels.count);
    return server->short_of_memory ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

bool tl_server_next_output(tl_server *server, tl_output *output) {
    while (server->next_parcel < server->parcels.count) {
        const tl_parcel *parcel = &server->parcels.items[server->next_parcel++];
        const tl_viewer *viewer = parcel->viewer;
        if (viewer->stage == TL_STAGE_PLAYING) {
            tl_bytes packet = {server->outbox.data + parcel->letter.start, parcel->letter.size};
            *output = (tl_output){viewer->id, viewer->options.user, .packet = packet};
            return true;
        }
    }
    while (server->next_dropped < server->viewers.count) {
        tl_viewer *viewer = server->viewers.items[server->next_dropped++];
        if (viewer->stage == TL_STAGE_DROPPED) {
            viewer->stage = TL_STAGE_ENDED;
            *output =
                (tl_output){viewer->id, viewer->options.user, .dropped = viewer->reason.message};
            return true;
        }
    }
    return false;
}

// ---- Rates

tl_rate tl_server_rate(const tl_server *server) {
    return tl_meter_read(&server->meter, tl_history_time(&server->history));
}

tl_rate tl_server_field_rate(const tl_server *server, int kind, int field) {
    const tl_history *history = &server->history;
    if ((size_t)kind >= history->first_meter.count || field < TL_FIELD_POSE ||
        field >= tl_world_plan(server->world, kind)->shape.field_count) {
        return (tl_rate){0};
    }
    const tl_meter *meters = &history->meters.items[history->first_meter.items[kind]];
    return tl_meter_read(&meters[field + 1], tl_history_time(history));
}
