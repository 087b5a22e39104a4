// Sessions: how a connection becomes a player, outlasts its transport, and ends.
//
// A viewer is a session. A client that has lost its transport greets over a new connection, naming
// the session that it had. If that is still here, it takes over the new connection.
#include "sync/server.h"

#include "base/error.h"
#include "base/text.h"

enum {
    GREETING_SECONDS = 10,
    HOLDING_SECONDS = 10,   // for an account to come or go
    FOLLOWING_SECONDS = 10, // for a client to follow its player, whatever the options say
};

_Static_assert((int)TL_MAX_GREETING_NAME == (int)TL_MAX_PLAYER_NAME, "a greeting holds any name");

// ---- Viewers

static tl_viewer *look_up(const tl_server *server, const tl_table *table, uint64_t key) {
    uint32_t index = tl_table_get(table, key);
    return index != TL_ABSENT ? server->viewers.items[index] : NULL;
}

tl_viewer *tl_server_viewer(const tl_server *server, tl_connection connection) {
    tl_viewer *viewer = look_up(server, &server->by_connection, connection);
    tl_prefetch(viewer, offsetof(tl_viewer, options));
    return viewer != NULL && viewer->stage <= TL_STAGE_PLAYING && !viewer->suspended ? viewer
                                                                                     : NULL;
}

tl_viewer *tl_server_viewer_of(const tl_server *server, tl_player player) {
    tl_viewer *viewer = look_up(server, &server->by_player, player);
    return viewer != NULL && viewer->stage == TL_STAGE_PLAYING ? viewer : NULL;
}

static tl_viewer *viewer_of_account(const tl_server *server, uint64_t account) {
    const tl_member *member = tl_world_account(server->world, account);
    return member != NULL ? tl_server_viewer_of(server, member->id) : NULL;
}

tl_player tl_server_player(const tl_server *server, tl_connection connection) {
    const tl_viewer *viewer = tl_server_viewer(server, connection);
    return viewer != NULL ? viewer->player : 0;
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
    if (viewer->ear != TL_ABSENT) {
        tl_grid_remove(&server->listeners, viewer->ear);
    }
    tl_knowledge_free(&viewer->knowledge);
    tl_pool_free(&viewer->pool);
    tl_gaze_free(&viewer->gaze, server->allocator);
    tl_flight_free(&viewer->flight);
    tl_channel_free(&viewer->channel);
    void *blocks[] = {viewer->leavers.items, viewer->urgencies.items, viewer->freight.items,
                      viewer};
    for (size_t i = 0; i < TL_COUNT_OF(blocks); i++) {
        tl_free(server->allocator, blocks[i]);
    }
}

void tl_sessions_free(tl_server *server) {
    while (server->viewers.count > 0) {
        remove_viewer(server, 0);
    }
    tl_table_free(&server->by_connection, server->allocator);
    tl_table_free(&server->by_player, server->allocator);
    tl_free(server->allocator, server->viewers.items);
}

// ---- Connections

static tl_status check_options(const tl_server *server, const tl_connection_options *options,
                               tl_error *error) {
    if (options->packet_size < 64 || options->packet_size > 65536) {
        return TL_FAIL(error, TL_RANGE, "packet_size is 64 to 65536, not %u", options->packet_size);
    }
    if (options->name != NULL) {
        TL_TRY(tl_text_check(options->name, "a player's name", TL_MAX_PLAYER_NAME, error));
    }
    // One who holds a place already needs a second for a moment, to resume.
    uint64_t most = server->options.max_connections;
    if (server->open_connections >=
        (viewer_of_account(server, options->account) ? 2 * most : most)) {
        return TL_FAIL(error, TL_FULL, "the server is full, at %u connections", (unsigned)most);
    }
    return TL_OK;
}

static void start_viewer(const tl_server *server, tl_viewer *viewer,
                         tl_connection_options options) {
    const tl_server_options *limits = &server->options;
    uint64_t tick = server->world->tick;
    viewer->options = options;
    viewer->options.name = NULL;
    viewer->named = options.name != NULL;
    if (viewer->named) {
        memcpy(viewer->greeting.name, options.name, strlen(options.name) + 1);
    }
    viewer->first_tick = tick;
    viewer->pool.allocator = *server->allocator;
    viewer->knowledge.pool = &viewer->pool;
    viewer->ear = TL_ABSENT;
    viewer->avatar_slot = TL_NO_SLOT;
    viewer->plane = TL_ABSENT;
    viewer->budget = tl_budget_start(limits->min_budget, limits->max_budget, tick);
    viewer->flight =
        (tl_flight){server->allocator, options.reliable, .window = viewer->budget.rate};
    viewer->channel = (tl_channel){server->allocator, .sure = options.reliable,
                                   .least_patience = 1.0 / tl_server_tick_rate(server),
                                   .most = limits->max_command};
    viewer->costs[false] = viewer->costs[true] = 2;
    viewer->allowance =
        (tl_allowance){2.0 * limits->packets_per_second, 2.0 * limits->bytes_per_second,
                       2.0 * limits->commands_per_second, tick};
}

static tl_status add_viewer(tl_server *server, tl_connection_options options, tl_error *error) {
    const tl_allocator *allocator = server->allocator;
    tl_connection id = server->last_connection + 1;
    size_t index = server->viewers.count;
    tl_viewer *viewer = tl_allocate(allocator, 1, sizeof *viewer);
    if (viewer == NULL || !TL_RESERVE(allocator, &server->viewers, index + 1) ||
        !TL_RESERVE(allocator, &server->round, index + 1) ||
        !tl_table_set(&server->by_connection, allocator, id, (uint32_t)index)) {
        tl_free(allocator, viewer);
        return TL_OUT_OF_MEMORY(error);
    }
    viewer->id = id;
    start_viewer(server, viewer, options);
    server->viewers.items[server->viewers.count++] = viewer;
    server->round_is_stale = true;
    server->restless = true;
    server->last_connection = id;
    server->open_connections++;
    return TL_OK;
}

tl_connection tl_server_accept(tl_server *server, const tl_connection_options *options,
                               tl_error *error) {
    tl_connection_options given = options != NULL ? *options : (tl_connection_options){0};
    given.packet_size = given.packet_size != 0 ? given.packet_size : 1200;
    bool added =
        check_options(server, &given, error) == TL_OK && add_viewer(server, given, error) == TL_OK;
    return added ? server->last_connection : 0;
}

// Adds a viewer that is suspended, for a player who has none.
static tl_status hold_place(tl_server *server, const tl_member *member, tl_viewer **held,
                            tl_error *error) {
    uint32_t index = (uint32_t)server->viewers.count;
    if (!tl_table_reserve(&server->by_player, server->allocator, (size_t)index + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    TL_TRY(add_viewer(server, (tl_connection_options){.account = member->account}, error));
    (void)tl_table_set(&server->by_player, server->allocator, member->id, index);
    tl_viewer *viewer = server->viewers.items[index];
    viewer->player = member->id;
    viewer->stage = TL_STAGE_PLAYING;
    tl_server_suspend(server, viewer->id);
    *held = viewer;
    return TL_OK;
}

tl_status tl_server_adopt(tl_server *server, tl_error *error) {
    tl_world *world = server->world;
    for (size_t i = world->members.count; i > 0; i--) {
        const tl_member *member = &world->members.items[i - 1];
        if (look_up(server, &server->by_player, member->id) != NULL) {
            continue;
        }
        if (member->account == 0) {
            TL_TRY(tl_player_leave(world, member->id, error));
            continue;
        }
        tl_viewer *viewer = NULL;
        TL_TRY(hold_place(server, member, &viewer, error));
        viewer->adopted = true;
    }
    return TL_OK;
}

// One that is suspended has no connection of which to tell.
static void close_viewer(tl_server *server, tl_viewer *viewer, tl_stage stage) {
    server->open_connections -= viewer->stage <= TL_STAGE_PLAYING;
    server->restless = true;
    viewer->stage = viewer->suspended ? TL_STAGE_ENDED : stage;
}

void tl_server_disconnect(tl_server *server, tl_connection connection) {
    tl_viewer *viewer = look_up(server, &server->by_connection, connection);
    if (viewer != NULL) {
        close_viewer(server, viewer, TL_STAGE_ENDED);
    }
}

void tl_server_suspend(tl_server *server, tl_connection connection) {
    tl_viewer *viewer = look_up(server, &server->by_connection, connection);
    if (viewer == NULL || viewer->stage != TL_STAGE_PLAYING || viewer->options.account == 0) {
        tl_server_disconnect(server, connection);
    } else if (!viewer->suspended) {
        server->restless = true;
        viewer->suspended = true;
        viewer->suspended_at = server->world->tick;
    }
}

void tl_server_judge(tl_server *server, tl_viewer *viewer, tl_status status) {
    if (status != TL_OK) {
        close_viewer(server, viewer, TL_STAGE_DROPPED);
        server->short_of_memory |= status == TL_NO_MEMORY;
    }
}

// ---- Leaving

static void forget_player(tl_server *server, tl_viewer *viewer) {
    tl_table_remove(&server->by_player, viewer->player);
    viewer->player = 0;
}

static void release_player(tl_server *server, tl_viewer *viewer) {
    tl_player player = viewer->player;
    forget_player(server, viewer);
    (void)tl_player_leave(server->world, player, NULL); // it may have left, or never have joined
}

tl_status tl_viewer_replace(tl_viewer *viewer) {
    viewer->ending = TL_ENDING_REPLACED;
    return TL_FAIL(&viewer->reason, TL_REFUSED, "the player has logged in elsewhere");
}

static tl_status sent_away(const tl_server *server, tl_viewer *viewer, const tl_member *member) {
    viewer->ending =
        tl_member_is_banned(server->world, member) ? TL_ENDING_BANNED : TL_ENDING_KICKED;
    return tl_member_refuse(server->world, member, &viewer->reason);
}

void tl_sessions_dismiss(tl_server *server) {
    for (size_t i = 0; i < server->world->dismissed.count; i++) {
        const tl_member *member = &server->world->dismissed.items[i];
        tl_viewer *viewer = tl_server_viewer_of(server, member->id);
        if (viewer != NULL) {
            tl_server_judge(server, viewer, sent_away(server, viewer, member));
        }
    }
}

static bool has_passed(const tl_server *server, uint64_t since, uint32_t seconds) {
    return server->world->tick - since >= (uint64_t)seconds * (uint64_t)tl_server_tick_rate(server);
}

static void run_leaves(tl_server *server) {
    for (uint32_t i = 0; i < server->viewers.count;) {
        tl_viewer *viewer = server->viewers.items[i];
        uint32_t linger = viewer->awaited ? FOLLOWING_SECONDS : server->options.linger;
        if (viewer->suspended && has_passed(server, viewer->suspended_at, linger)) {
            close_viewer(server, viewer, TL_STAGE_ENDED);
        }
        if (viewer->stage > TL_STAGE_PLAYING && viewer->player != 0) {
            release_player(server, viewer);
        }
        if (viewer->stage == TL_STAGE_ENDED) {
            remove_viewer(server, i);
        } else {
            i++;
        }
    }
}

// ---- Between scenes

void tl_sessions_await(tl_server *server, tl_player player) {
    const tl_member *member = tl_world_member(server->world, player);
    tl_viewer *viewer = look_up(server, &server->by_player, player);
    if (viewer != NULL) {
        close_viewer(server, viewer, TL_STAGE_ENDED);
        forget_player(server, viewer);
    }
    if (member == NULL) {
        return; // it was sent away as it arrived
    }
    if (hold_place(server, member, &viewer, NULL) != TL_OK) {
        server->short_of_memory = true;
        server->has_strays = true;
        return;
    }
    viewer->awaited = true;
    tl_server_judge(server, viewer, tl_post_welcome(server, viewer, &viewer->reason));
}

void tl_sessions_see_off(tl_server *server, tl_viewer *viewer) {
    forget_player(server, viewer);
    viewer->departed_at = server->world->tick;
    server->restless = true;
    if (viewer->adopted || viewer->awaited) {
        close_viewer(server, viewer, TL_STAGE_ENDED);
    }
}

// The session that a client hopes to resume, if its player has since gone to another scene.
static tl_viewer *find_departed(const tl_server *server, const tl_viewer *newcomer) {
    const char *elsewhere = NULL;
    if (newcomer->greeting.session == 0 ||
        tl_scene_locate(server->world, newcomer->options.account, &elsewhere) == TL_LIVES_HERE) {
        return NULL;
    }
    for (size_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        if (viewer->departed && viewer->stage == TL_STAGE_PLAYING &&
            viewer->options.account == newcomer->options.account &&
            viewer->admission.session == newcomer->greeting.session) {
            return viewer;
        }
    }
    return NULL;
}

// ---- Resuming

static void swap_connections(tl_server *server, tl_viewer *a, tl_viewer *b) {
    uint32_t index_of_a = tl_table_get(&server->by_connection, a->id);
    uint32_t index_of_b = tl_table_get(&server->by_connection, b->id);
    (void)tl_table_set(&server->by_connection, server->allocator, a->id, index_of_b);
    (void)tl_table_set(&server->by_connection, server->allocator, b->id, index_of_a);
    tl_viewer was = *a;
    a->id = b->id;
    a->options = b->options;
    a->suspended = b->suspended;
    b->id = was.id;
    b->options = was.options;
    b->suspended = was.suspended;
}

// A greeting may come late, over a transport that its client has given up. So the client is free to
// return, whichever connection loses.
static tl_status superseded(tl_viewer *viewer) {
    viewer->superseded = true;
    return TL_FAIL(&viewer->reason, TL_STALE, "the session goes on over another connection");
}

// The newcomer is left with the connection that is not wanted, and is ended.
static bool resume(tl_server *server, tl_viewer *viewer, tl_viewer *newcomer) {
    if (viewer->adopted || viewer->awaited ||
        newcomer->greeting.session != viewer->admission.session ||
        newcomer->options.reliable != viewer->options.reliable) {
        return false;
    }
    if (newcomer->greeting.received < viewer->channel.acknowledged) {
        tl_server_judge(server, newcomer, superseded(newcomer));
        return true;
    }
    if (!tl_channel_resume(&viewer->channel, newcomer->greeting.received)) {
        return false;
    }
    swap_connections(server, viewer, newcomer);
    viewer->greeting.tick = newcomer->greeting.tick;
    viewer->admission = (tl_admission){.session = viewer->admission.session,
                                       .resumed = true,
                                       .received = viewer->channel.received,
                                       .tick = viewer->flight.last.tick,
                                       .sifts = viewer->options.reliable};
    viewer->owes_admission = true;
    viewer->budget = newcomer->budget;
    viewer->flight.window = newcomer->flight.window;
    tl_viewer_stop_coasting(viewer);
    tl_flight_resume(&viewer->flight, tl_viewer_take_fate, viewer);
    if (viewer->options.reliable) {
        tl_knowledge_renew_all(&viewer->knowledge);
        viewer->renewing |= viewer->channel.sent < viewer->welcome_end;
        viewer->avatar_slot = TL_NO_SLOT;
    }
    tl_server_judge(server, newcomer, superseded(newcomer));
    return true;
}

// ---- Joining

// A session's high half counts its player's logins. The low half tells it from those of a world
// that has since been lost, and of another scene.
static tl_admission admit(const tl_server *server, tl_player player, uint64_t hoped_for) {
    const tl_member *member = tl_world_member(server->world, player);
    const tl_ledger *ledger = &member->ledger;
    bool ran_some = hoped_for != 0 && ledger->session == hoped_for;
    uint64_t logins = member->session >> 32;
    uint64_t seed = hoped_for ^ tl_scene_describe(server->world).uid;
    uint64_t session = (logins + 1) << 32 | (uint32_t)tl_hash_word(seed, server->world->tick);
    (void)tl_world_begin_session(server->world, player, session, NULL);
    return (tl_admission){
        .session = session,
        .known = ran_some || (ledger->session >> 32 < hoped_for >> 32 && hoped_for >> 32 <= logins),
        .last_command = ran_some ? ledger->last : 0,
        .refused = ran_some ? ledger->refused : 0,
    };
}

// Whether both greetings are of one client, which had not been admitted between them.
static bool greeted_alike(const tl_viewer *a, const tl_viewer *b) {
    return a->greeting.session != 0 && a->greeting.session == b->greeting.session;
}

// A client that was sent away may have missed its farewell, and so be trying to resume.
static tl_status check_return(const tl_server *server, tl_viewer *viewer,
                              const tl_viewer *incumbent) {
    uint64_t hoped_for = viewer->greeting.session;
    const tl_member *member = tl_world_account(server->world, viewer->options.account);
    if (member != NULL && (tl_member_is_banned(server->world, member) ||
                           (member->kicked && hoped_for != 0 && member->session == hoped_for))) {
        return sent_away(server, viewer, member);
    }
    if (incumbent != NULL && greeted_alike(incumbent, viewer) &&
        incumbent->channel.acknowledged > 0) {
        return superseded(viewer); // it has been admitted since
    }
    if (hoped_for != 0 && incumbent != NULL && !incumbent->suspended &&
        incumbent->admission.session != hoped_for && !greeted_alike(incumbent, viewer)) {
        return tl_viewer_replace(viewer);
    }
    return TL_OK;
}

// An heir whose client has acknowledged nothing may never have reached it.
static bool holds_place_for(const tl_viewer *holder, const tl_viewer *newcomer) {
    return holder->adopted ||
           (holder->heir && holder->channel.acknowledged == 0 && newcomer->greeting.session != 0);
}

static tl_player take_player(tl_server *server, tl_viewer *viewer, tl_error *error) {
    uint64_t account = viewer->options.account;
    const tl_member *member = tl_world_account(server->world, account);
    tl_viewer *holder = member != NULL ? look_up(server, &server->by_player, member->id) : NULL;
    if (holder != NULL && holds_place_for(holder, viewer) &&
        tl_world_member(server->world, member->id) != NULL) {
        holder->player = 0;
        viewer->heir = true;
        return member->id;
    }
    if (holder != NULL) {
        release_player(server, holder);
    }
    return account != 0 ? tl_player_log_in(server->world, account, viewer->greeting.name, error)
                        : tl_player_join(server->world, viewer->greeting.name, error);
}

static void begin_session(const tl_server *server, tl_viewer *viewer) {
    viewer->admission = admit(server, viewer->player, viewer->greeting.session);
    viewer->owes_admission = true;

    // Those who join together should not all need their digests on the same tick.
    viewer->next_digest =
        server->world->tick + 2 + viewer->id % (uint64_t)tl_server_tick_rate(server);
}

// The awaited viewer has sent nothing yet, so it can take on any sort of transport.
static void take_over(tl_server *server, tl_viewer *viewer, tl_viewer *newcomer) {
    swap_connections(server, viewer, newcomer);
    viewer->awaited = false;
    viewer->greeting = newcomer->greeting;
    viewer->flight.reliable = viewer->channel.sure = viewer->options.reliable;
    viewer->budget = newcomer->budget;
    begin_session(server, viewer);
    close_viewer(server, newcomer, TL_STAGE_ENDED);
}

static tl_status join(tl_server *server, uint32_t index, tl_error *error) {
    tl_viewer *viewer = server->viewers.items[index];
    uint64_t account = viewer->options.account;
    tl_viewer *incumbent = viewer_of_account(server, account);
    TL_TRY(check_return(server, viewer, incumbent));
    tl_viewer *former = incumbent != NULL ? incumbent : find_departed(server, viewer);
    if (former != NULL && resume(server, former, viewer)) {
        return TL_OK;
    }
    bool held = false;
    TL_TRY(tl_passages_route(server, viewer, &held));
    if (held) {
        return has_passed(server, viewer->first_tick, HOLDING_SECONDS)
                   ? TL_FAIL(error, TL_STALE, "the player is still on its way between scenes")
                   : TL_OK;
    }
    if (incumbent != NULL && incumbent->awaited) {
        take_over(server, incumbent, viewer);
        return TL_OK;
    }
    if (!tl_table_reserve(&server->by_player, server->allocator, server->viewers.count)) {
        return TL_OUT_OF_MEMORY(error);
    }
    TL_TRY(tl_post_welcome(server, viewer, error));
    if (incumbent != NULL) {
        bool is_same = greeted_alike(incumbent, viewer);
        tl_server_judge(server, incumbent,
                        is_same ? superseded(incumbent) : tl_viewer_replace(incumbent));
    }
    viewer->stage = TL_STAGE_PLAYING;
    viewer->player = take_player(server, viewer, error);
    if (viewer->player == 0) {
        return error->status;
    }
    (void)tl_table_set(&server->by_player, server->allocator, viewer->player, index);
    begin_session(server, viewer);
    return TL_OK;
}

void tl_sessions_unite(tl_server *server) {
    for (uint32_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        const tl_viewer *arrived = viewer->stage == TL_STAGE_GREETED
                                       ? viewer_of_account(server, viewer->options.account)
                                       : NULL;
        if (arrived != NULL && arrived->awaited) {
            tl_server_judge(server, viewer, join(server, i, &viewer->reason));
        }
    }
}

static tl_status keep_up(tl_server *server, tl_viewer *viewer, tl_error *error) {
    if (viewer->departed && !viewer->suspended &&
        (tl_channel_backlog(&viewer->channel) == 0 ||
         has_passed(server, viewer->departed_at, server->options.linger + FOLLOWING_SECONDS))) {
        return tl_passages_redirect(viewer, viewer->destination);
    }
    if (viewer->stage == TL_STAGE_ACCEPTED &&
        has_passed(server, viewer->first_tick, GREETING_SECONDS)) {
        return TL_FAIL(error, TL_STALE, "no greeting within %d seconds", GREETING_SECONDS);
    }
    return viewer->stalled ? tl_inbox_take_messages(server, viewer, error) : TL_OK;
}

void tl_sessions_turn_over(tl_server *server) {
    if (server->has_strays) {
        server->has_strays = tl_server_adopt(server, NULL) != TL_OK;
    }
    if (!server->restless) {
        return;
    }
    run_leaves(server);
    server->restless = false;
    for (uint32_t i = 0; i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        if (viewer->stage == TL_STAGE_GREETED) {
            tl_server_judge(server, viewer, join(server, i, &viewer->reason));
        } else if (viewer->stage <= TL_STAGE_PLAYING) {
            tl_server_judge(server, viewer, keep_up(server, viewer, &viewer->reason));
        }
        server->restless |=
            viewer->stage != TL_STAGE_PLAYING || viewer->suspended || viewer->departed;
    }
}
