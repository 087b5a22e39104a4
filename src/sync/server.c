// The server's life, and the order of a tick.
#include "sync/server.h"

#include "base/error.h"

enum {
    LEAST_BUDGET = 1024, // bytes a second
};

_Static_assert((int)TL_MAX_VIEW == (int)TL_TOLD_MAX_KEYS, "a view is what told holds");

static uint32_t or_else(uint32_t given, uint32_t usual) {
    return given != 0 ? given : usual;
}

static tl_status take_options(tl_server_options *options, tl_error *error) {
    options->max_connections = or_else(options->max_connections, 16384);
    options->packets_per_second = or_else(options->packets_per_second, 1000);
    options->bytes_per_second = or_else(options->bytes_per_second, 256 * 1024);
    options->commands_per_second = or_else(options->commands_per_second, 1000);
    options->max_command = or_else(options->max_command, TL_MAX_COMMAND);
    options->max_budget = or_else(options->max_budget, TL_MAX(options->min_budget, 2U << 20));
    options->min_budget = or_else(options->min_budget, TL_MIN(options->max_budget, 4096U));
    options->linger = or_else(options->linger, 30);
    if (options->max_command > TL_MAX_COMMAND) {
        return TL_FAIL(error, TL_RANGE, "max_command is at most %d bytes, not %u", TL_MAX_COMMAND,
                       options->max_command);
    }
    if (options->min_budget < LEAST_BUDGET || options->min_budget > options->max_budget) {
        return TL_FAIL(error, TL_RANGE,
                       "a budget is at least %d bytes a second, and its least (%u) is no more "
                       "than its most (%u)",
                       LEAST_BUDGET, options->min_budget, options->max_budget);
    }
    return TL_OK;
}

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
    TL_TRY(take_options(&server->options, error));
    return tl_server_write_welcome(server, &server->welcome, error);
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
    server->options = options != NULL ? *options : (tl_server_options){0};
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

void tl_server_destroy(tl_server *server) {
    if (server == NULL) {
        return;
    }
    tl_sessions_free(server);
    tl_told_destroy(server->told);
    tl_history_free(&server->history);
    tl_codes_free(&server->codes);
    tl_atlas_free(server);
    tl_grid_free(&server->listeners);
    tl_writer_free(&server->welcome);
    tl_writer_free(&server->outbox);
    tl_writer_free(&server->message);
    void *arrays[] = {server->ranking.items, server->chosen.items,  server->round.items,
                      server->parcels.items, server->chunks.items,  server->watch_of.items,
                      server->ruled.items,   server->beacons.items, server->departures.items,
                      server->arrivals.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(server->allocator, arrays[i]);
    }
    server->world->server = NULL;
    tl_free(server->allocator, server);
}

// ---- The tick

// Deep enough for news that waits for the budget or for freight, and for a change that is lost
// twice on the viewer's link. Too shallow costs only bytes.
static int depth_needed(const tl_server *server, const tl_viewer *viewer) {
    const tl_flight *flight = &viewer->flight;
    if (viewer->suspended || !tl_flight_is_open(flight)) {
        return 1;
    }
    uint64_t tick = server->world->tick;
    uint64_t depth = 1 + viewer->ticks_short + (viewer->budget.limited ? 4 : 0);
    if (!flight->reliable) {
        depth +=
            4 * (flight->unanswered.count > 0 ? tick - flight->unanswered.items[0].tick : 0) + 3;
    }
    depth = viewer->freight.count > 0 ? TL_MOTION_MAX_AGE : depth;
    return (int)TL_MIN(depth, (uint64_t)TL_MOTION_MAX_AGE);
}

static tl_status look(tl_server *server, tl_viewer *viewer, tl_error *error) {
    uint64_t tick = server->world->tick;
    tl_flight_settle(&viewer->flight, tick, tl_knowledge_take_fate, viewer->knowledge);
    tl_budget_tick(&viewer->budget, &viewer->flight, tick, tl_server_tick_rate(server));
    server->depth = TL_MAX(server->depth, depth_needed(server, viewer));
    TL_TRY(tl_interest_update(server, viewer, error));
    TL_TRY(tl_atlas_post(server, viewer, error));
    TL_TRY(tl_post_shared(server, viewer, error));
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
    tl_atlas_update(server);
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
    server->short_of_memory = false;
    tl_sessions_turn_over(server);
    tl_round_plan(server);
    server->short_of_memory |= tl_world_advance(server->world, NULL) != TL_OK;
    tl_sessions_dismiss(server);
    if (!replicate(server)) {
        server->short_of_memory = true;
        tl_round_make(server, give_up);
    }
    tl_world_clear_changes(server->world);
    tl_meter_add(&server->meter, tl_history_time(&server->history), (double)server->outbox.bits / 8,
                 (double)server->parcels.count);
    return server->short_of_memory ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

// A client may try again if the fault was the server's, or the link's.
static tl_bytes farewell_of(tl_viewer *viewer) {
    tl_status status = viewer->reason.status;
    bool final = status != TL_NO_MEMORY && status != TL_FULL && status != TL_STALE;
    tl_ending ending =
        final && viewer->ending == TL_ENDING_NONE ? TL_ENDING_FAILED : viewer->ending;
    size_t size = tl_write_farewell(viewer->farewell, viewer->options.packet_size,
                                    viewer->reason.message, ending);
    return (tl_bytes){viewer->farewell, size};
}

bool tl_server_next_output(tl_server *server, tl_output *output) {
    while (server->next_parcel < server->parcels.count) {
        const tl_parcel *parcel = &server->parcels.items[server->next_parcel++];
        const tl_viewer *viewer = parcel->viewer;
        if (viewer->stage == TL_STAGE_PLAYING && !viewer->suspended) {
            tl_bytes packet = {server->outbox.data + parcel->letter.start, parcel->letter.size};
            *output = (tl_output){viewer->id, viewer->options.user, .packet = packet};
            return true;
        }
    }
    for (; server->next_dropped < server->viewers.count; server->next_dropped++) {
        tl_viewer *viewer = server->viewers.items[server->next_dropped];
        if (viewer->stage == TL_STAGE_DROPPED) {
            viewer->stage = TL_STAGE_PARTED;
            *output = (tl_output){viewer->id, viewer->options.user, .packet = farewell_of(viewer)};
            return true;
        }
        if (viewer->stage == TL_STAGE_PARTED) {
            viewer->stage = TL_STAGE_ENDED;
            *output =
                (tl_output){viewer->id, viewer->options.user, .dropped = viewer->reason.message,
                            .superseded = viewer->superseded};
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
