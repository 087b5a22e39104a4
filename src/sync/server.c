// The server's life, and the order of a tick.
#include "sync/server.h"

#include "base/error.h"
#include "sync/capture.h"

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
    tl_workers *workers = &options->workers;
    if (workers->count < 0 || workers->count > TL_MAX_WORKERS) {
        return TL_FAIL(error, TL_RANGE, "a server has at most %d workers, not %d", TL_MAX_WORKERS,
                       workers->count);
    }
    if (workers->count > 1 && workers->run == NULL) {
        return TL_FAIL(error, TL_INVALID, "%d workers need a function to run them", workers->count);
    }
    workers->count = TL_MAX(workers->count, 1);
    return TL_OK;
}

static bool hire_clerks(tl_server *server) {
    server->clerks =
        tl_allocate(server->allocator, (size_t)server->options.workers.count, sizeof(tl_clerk));
    for (int i = 0; server->clerks != NULL && i < server->options.workers.count; i++) {
        tl_clerk *clerk = &server->clerks[i];
        clerk->server = server;
        for (size_t turn = 0; turn < TL_TURNS; turn++) {
            clerk->turns[turn].clerk = clerk;
        }
        clerk->outbox.allocator = server->allocator;
        clerk->message.allocator = server->allocator;
        clerk->codes.history = &server->history;
        clerk->codes.arena.allocator = server->allocator;
    }
    return server->clerks != NULL;
}

static void free_clerk(tl_clerk *clerk) {
    const tl_allocator *allocator = clerk->server->allocator;
    void *arrays[] = {clerk->parcels.items, clerk->chunks.items, clerk->within.items,
                      clerk->ranking.items, clerk->chosen.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(allocator, arrays[i]);
    }
    for (size_t i = 0; i < TL_TURNS; i++) {
        tl_free(allocator, clerk->turns[i].stirs.items);
        tl_free(allocator, clerk->turns[i].arrivals.items);
        tl_free(allocator, clerk->turns[i].departures.items);
    }
    tl_codes_free(&clerk->codes);
    tl_writer_free(&clerk->outbox);
    tl_writer_free(&clerk->message);
}

static tl_status set_up(tl_server *server, tl_error *error) {
    tl_world *world = server->world;
    bool room = tl_history_start(&server->history, world);
    server->meter = tl_meter_start(TL_METER_SECONDS, tl_history_time(&server->history));
    server->listeners =
        tl_grid_make(server->allocator, TL_MAX_COORDINATE, (int64_t)TL_BIT(world->grid.shift));
    TL_TRY(take_options(&server->options, error));
    if (!room || !hire_clerks(server)) {
        return TL_OUT_OF_MEMORY(error);
    }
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
    server->welcome.allocator = world->allocator;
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
    tl_capture_cancel(server);
    tl_sessions_free(server);
    tl_history_free(&server->history);
    tl_atlas_free(server);
    tl_grid_free(&server->listeners);
    tl_writer_free(&server->welcome);
    for (int i = 0; server->clerks != NULL && i < server->options.workers.count; i++) {
        free_clerk(&server->clerks[i]);
    }
    void *arrays[] = {server->clerks, server->round.items, server->ruled.items,
                      server->beacons.items};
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

static tl_status look(tl_turn *turn, tl_error *error) {
    tl_clerk *clerk = turn->clerk;
    tl_viewer *viewer = turn->viewer;
    const tl_server *server = clerk->server;
    uint64_t tick = server->world->tick;
    if (tick - viewer->first_tick >= UINT32_MAX) {
        return TL_FAIL(error, TL_FULL, "a session lasts at most 2^32 ticks");
    }
    tl_flight_settle(&viewer->flight, tick, tl_viewer_take_fate, viewer);
    tl_budget_tick(&viewer->budget, &viewer->flight, tick, tl_server_tick_rate(server));
    clerk->depth = TL_MAX(clerk->depth, depth_needed(server, viewer));
    return tl_interest_survey(turn, error);
}

static tl_status take_stock(tl_turn *turn, tl_error *error) {
    TL_TRY(tl_slots_settle(turn, error));
    if (turn->viewer->departed) {
        return TL_OK;
    }
    TL_TRY(tl_post_fallbacks(turn->clerk, turn->viewer, error));
    TL_TRY(tl_atlas_post(turn->clerk, turn->viewer, error));
    TL_TRY(tl_post_shared(turn->clerk, turn->viewer, error));
    TL_TRY(tl_post_status(turn->clerk, turn->viewer, error));
    return tl_post_scenery(turn->clerk, turn->viewer, error);
}

static tl_status give_up(tl_turn *turn, tl_error *error) {
    (void)turn;
    return TL_OUT_OF_MEMORY(error);
}

static bool replicate(tl_server *server) {
    const tl_workers *workers = &server->options.workers;
    tl_observe_phase(&server->world->observer, TL_PHASE_HISTORY);
    tl_grid_settle(&server->world->grid);
    tl_atlas_update(server);
    bool room =
        tl_history_advance(&server->history, server->depth, workers) && tl_showings_gather(server);
    for (int i = 0; room && i < workers->count; i++) {
        room = tl_codes_begin_tick(&server->clerks[i].codes);
    }
    if (!room) {
        return false;
    }
    tl_observe_phase(&server->world->observer, TL_PHASE_FRAMES);
    tl_slots_sort_notices(server);

    // Mail may name entities, and so comes after every viewer's interest and status. With none, one
    // pass over memory is enough.
    static tl_round_step *const steps[] = {tl_fetch_chunks, look,       tl_interest_compare,
                                           tl_fetch_slots,  take_stock, tl_fetch_news,
                                           tl_frame_write};
    _Static_assert(TL_COUNT_OF(steps) <= TL_TURNS, "each step has a turn under way");
    const tl_world *world = server->world;
    bool has_mail = world->events.count + world->answers.count + world->passages.count > 0;
    size_t before_mail = has_mail ? TL_COUNT_OF(steps) - 2 : 0;
    if (before_mail > 0) {
        tl_round_make(server, steps, before_mail);
    }
    if (tl_post_mail(server, NULL) != TL_OK) {
        return false;
    }
    tl_passages_post(server);
    tl_round_make(server, steps + before_mail, TL_COUNT_OF(steps) - before_mail);
    return true;
}

static void empty_outboxes(tl_server *server) {
    for (int i = 0; i < server->options.workers.count; i++) {
        tl_writer_clear(&server->clerks[i].outbox);
        server->clerks[i].parcels.count = 0;
        server->clerks[i].depth = 1;
        memset(server->clerks[i].fetched, 0, sizeof server->clerks[i].fetched);
    }
    server->next_clerk = 0;
    server->next_parcel = 0;
    server->next_dropped = 0;
}

static void sum_up(tl_server *server) {
    tl_rate sent = {0};
    uint64_t taken[TL_READY_AGES + 1] = {0};
    server->depth--;
    for (int i = 0; i < server->options.workers.count; i++) {
        tl_clerk *clerk = &server->clerks[i];
        for (size_t age = 0; age < TL_COUNT_OF(taken); age++) {
            taken[age] += clerk->briefs_taken[age];
            clerk->briefs_taken[age] = 0;
        }
        server->depth = TL_MAX(server->depth, clerk->depth);
        sent.bytes += (double)clerk->outbox.bits / 8;
        sent.messages += (double)clerk->parcels.count;
    }
    tl_history_expect(&server->history, taken);
    tl_meter_add(&server->meter, tl_history_time(&server->history), sent.bytes, sent.messages);
}

tl_status tl_server_tick(tl_server *server, tl_error *error) {
    if (server->world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot step its own world");
    }
    tl_observe_phase(&server->world->observer, TL_PHASE_SESSIONS);
    empty_outboxes(server);
    server->short_of_memory = false;
    tl_sessions_turn_over(server);
    tl_round_plan(server);
    server->short_of_memory |= tl_world_advance(server->world, NULL) != TL_OK;
    tl_sessions_dismiss(server);
    tl_passages_note(server);
    tl_fallbacks_update(server);
    if (!replicate(server)) {
        server->short_of_memory = true;
        tl_round_make(server, (tl_round_step *[]){give_up}, 1);
    }
    tl_world_clear_changes(server->world);
    sum_up(server);
    return server->short_of_memory ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

// A client may try again if the fault was the server's, or the link's.
static tl_bytes farewell_of(const tl_server *server, tl_viewer *viewer) {
    if (viewer->ending == TL_ENDING_MOVED) {
        return (tl_bytes){viewer->farewell, tl_passages_write_farewell(server, viewer)};
    }
    tl_status status = viewer->reason.status;
    bool final = status != TL_NO_MEMORY && status != TL_FULL && status != TL_STALE;
    tl_ending ending =
        final && viewer->ending == TL_ENDING_NONE ? TL_ENDING_FAILED : viewer->ending;
    size_t size = tl_write_farewell(viewer->farewell, viewer->options.packet_size,
                                    viewer->reason.message, ending);
    return (tl_bytes){viewer->farewell, size};
}

static bool next_packet(tl_server *server, tl_output *output) {
    for (; server->next_clerk < server->options.workers.count; server->next_clerk++) {
        const tl_clerk *clerk = &server->clerks[server->next_clerk];
        while (server->next_parcel < clerk->parcels.count) {
            const tl_parcel *parcel = &clerk->parcels.items[server->next_parcel++];
            if (!server->restless || tl_server_viewer(server, parcel->connection) != NULL) {
                tl_bytes packet = {clerk->outbox.data + parcel->letter.start, parcel->letter.size};
                *output = (tl_output){parcel->connection, parcel->user, .packet = packet};
                return true;
            }
        }
        server->next_parcel = 0;
    }
    return false;
}

bool tl_server_next_output(tl_server *server, tl_output *output) {
    if (next_packet(server, output)) {
        return true;
    }
    for (; server->restless && server->next_dropped < server->viewers.count;
         server->next_dropped++) {
        tl_viewer *viewer = server->viewers.items[server->next_dropped];
        if (viewer->stage == TL_STAGE_DROPPED) {
            viewer->stage = TL_STAGE_PARTED;
            *output = (tl_output){viewer->id, viewer->options.user,
                                  .packet = farewell_of(server, viewer)};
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

tl_rate tl_server_event_rate(const tl_server *server, int event) {
    const tl_history *history = &server->history;
    if ((size_t)event >= history->meters.count - history->first_event_meter) {
        return (tl_rate){0};
    }
    const tl_meter *meters = &history->meters.items[history->first_event_meter];
    return tl_meter_read(&meters[event], tl_history_time(history));
}
