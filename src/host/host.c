#include "host/host.h"

#include "base/memory.h"
#include "host/connections.h"
#include "host/listener.h"
#include "host/loop.h"
#include "host/schedule.h"
#include "host/stats.h"
#include "world/world.h"

#include <inttypes.h>
#include <sodium.h>
#include <time.h>

enum {
    STATS_SECONDS = 5
};

struct tl_host {
    tl_host_options options;
    tl_log *log;
    tl_server *server;
    tl_gate gate;
    tl_guests guests;
    tl_connections connections;
    tl_loop loop;
    tl_listener listener;
    tl_schedule schedule;
    uint64_t skips_logged;
    uint64_t seconds;

    tl_embargo embargo;
    uv_async_t news;  // from the keeper; its data is NULL unless it is open
    tl_error failure; // that ended the run, if its status is not TL_OK
};

static void stop(tl_host *host) {
    tl_listener_rest(&host->listener);
    tl_connections_stop(&host->connections);
    tl_loop_finish(&host->loop, TL_CLOSE_GOING_AWAY, "the server is stopping");
}

// ---- Output that waits for the disk

static void send_what_is_kept(tl_host *host) {
    uint64_t kept = 0;
    if (host->loop.finishing) {
        return;
    }
    if (tl_keeper_check(host->options.keeper, &kept, &host->failure) == TL_OK) {
        tl_connections_release(&host->connections, &host->embargo, kept);
    } else {
        stop(host);
    }
}

static tl_status hold_output(tl_host *host, tl_error *error) {
    tl_embargo *embargo = &host->embargo;
    bool taken = tl_embargo_take(embargo, host->server);
    bool shown = tl_embargo_is_unsealed(embargo);
    tl_embargo_seal(embargo, tl_keeper_end_tick(host->options.keeper, shown));
    if (tl_embargo_size(embargo) >> 20 >= TL_MAX_UNSAVED_MEGABYTES) {
        return TL_FAIL(error, TL_FULL, "cannot keep the world: %d MB of output waits for the disk",
                       TL_MAX_UNSAVED_MEGABYTES);
    }
    return taken ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static void on_news(uv_async_t *news) {
    send_what_is_kept(news->data);
}

static void pass_news_on(void *news) {
    (void)uv_async_send(news);
}

static tl_status listen_to_keeper(tl_host *host, tl_error *error) {
    int status = uv_async_init(&host->loop.uv, &host->news, on_news);
    if (status != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot wait for the disk: %s", uv_strerror(status));
    }
    host->news.data = host;
    tl_keeper_listen(host->options.keeper, pass_news_on, &host->news);
    return TL_OK;
}

// Those who were playing when the world was last kept have lost their connections, and no more.
static tl_status adopt_players(tl_host *host, tl_error *error) {
    tl_world *world = host->options.world;
    while (!host->connections.lingers && world->members.count > 0) {
        TL_TRY(tl_player_leave(world, world->members.items[0].id, error));
    }
    return tl_server_adopt(host->server, error);
}

// ---- The loop

static void tick(tl_host *host) {
    tl_error error;
    if (tl_server_tick(host->server, &error) != TL_OK) {
        tl_log_line(host->log, "a tick failed: %s", error.message);
    }
    if (host->options.keeper == NULL) {
        tl_connections_send(&host->connections);
    } else if (hold_output(host, &host->failure) == TL_OK) {
        send_what_is_kept(host);
    } else {
        stop(host);
    }
}

// One tick at a time, so that acknowledgements and commands are read while catching up.
static void on_alarm(void *context) {
    tl_host *host = context;
    tl_watcher *watcher = host->options.watcher;
    if (watcher != NULL && tl_watcher_poll(watcher, uv_hrtime())) {
        host->options.reload(host->options.context);
    }
    if (tl_schedule_take(&host->schedule, uv_hrtime())) {
        if (host->options.before_tick != NULL) {
            host->options.before_tick(host->options.context);
        }
        tick(host);
    }
    tl_loop_set_alarm(&host->loop, tl_schedule_wait(&host->schedule, uv_hrtime()));
}

static void on_second(void *context) {
    tl_host *host = context;
    tl_listener_wake(&host->listener);
    tl_gate_set_time(&host->gate, (uint64_t)time(NULL));
    tl_guests_sweep(&host->guests);
    tl_log_replenish(host->log);
    tl_log_replenish(host->options.world_log);
    if (host->schedule.skipped > host->skips_logged) {
        tl_log_line(host->log, "overloaded or paused: skipped %" PRIu64 " ticks",
                    host->schedule.skipped - host->skips_logged);
        host->skips_logged = host->schedule.skipped;
    }
    host->seconds++;
    if (host->options.stats && host->seconds % STATS_SECONDS == 0) {
        tl_stats_log(host->log, host->server, host->options.world,
                     tl_connections_count_players(&host->connections));
    }
}

static void on_interrupted(void *context) {
    tl_host *host = context;
    if (host->options.keeper != NULL) {
        tl_keeper_catch_up(host->options.keeper);
        send_what_is_kept(host);
    }
    stop(host);
}

static void on_hung_up(void *context) {
    tl_host *host = context;
    host->options.reload(host->options.context);
}

static tl_status open_loop(tl_host *host, tl_error *error) {
    uint32_t file_limit = tl_raise_file_limit();
    host->loop = (tl_loop){
        .context = host,
        .alarm = on_alarm,
        .second = on_second,
        .interrupted = on_interrupted,
        .hung_up = on_hung_up,
    };
    const tl_host_options *options = &host->options;
    tl_sockets_options sockets = {
        .site = &options->site,
        .max_message = TL_MAX_CLIENT_PACKET,
        .max_half_open = options->limits.half_open,
        .max_half_open_per_address = options->limits.half_open_per_address,
        .input_rate = 4 * (uint64_t)options->server.bytes_per_second, // above its greatest burst
        .proxies = options->proxies,
        .certificate = options->certificate,
        .private_key = options->private_key,
    };
    tl_connections_listen(&host->connections, &sockets);
    TL_TRY(tl_loop_open(&host->loop, &sockets, error));

    host->listener = (tl_listener){
        .sockets = host->loop.sockets,
        .log = host->log,
        .file_limit = file_limit,
    };
    uv_loop_t *loop = &host->loop.uv;
    if (tl_connections_start(&host->connections, loop, options->udp, error) != TL_OK ||
        tl_listener_start(&host->listener, loop, options->listener, error) != TL_OK) {
        tl_connections_stop(&host->connections);
        tl_loop_close(&host->loop, NULL);
        return TL_SYSTEM;
    }
    return TL_OK;
}

static tl_status open_gate(tl_host *host, tl_error *error) {
    tl_host_options *options = &host->options;
    TL_TRY(tl_netcode_start(error));
    host->gate = (tl_gate){
        .key = options->key,
        .addresses = options->addresses,
        .max_tokens = TL_DEFAULT_MAX_TOKENS,
    };
    randombytes_buf(&host->gate.issuer, sizeof host->gate.issuer);
    host->gate.issuer |= 1; // zero marks a backend's tokens
    tl_gate_set_time(&host->gate, (uint64_t)time(NULL));
    host->guests = (tl_guests){
        .gate = &host->gate,
        .max_joins = options->limits.joins,
        .max_joins_per_address = options->limits.joins_per_address,
    };
    options->site.guests = options->guests ? &host->guests : NULL;
    return TL_OK;
}

static void free_host(tl_host *host) {
    tl_connections_free(&host->connections);
    tl_embargo_free(&host->embargo);
    tl_guests_free(&host->guests);
    tl_gate_free(&host->gate);
    tl_server_destroy(host->server);
    tl_free(NULL, host);
}

tl_host *tl_host_create(const tl_host_options *options, tl_error *error) {
    tl_host *host = tl_allocate(NULL, 1, sizeof *host);
    if (host == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    host->options = *options;
    host->log = options->site.log;
    host->server = tl_server_create(options->world, &options->server, error);
    host->connections = (tl_connections){
        .server = host->server,
        .gate = &host->gate,
        .log = host->log,
        .max_connections = options->server.max_connections,
        .max_half_open = options->limits.half_open,
        .lingers = options->server.linger > 0,
        .conditions = options->conditions,
    };
    if (host->server == NULL || open_gate(host, error) != TL_OK ||
        open_loop(host, error) != TL_OK) {
        free_host(host);
        return NULL;
    }
    return host;
}

void tl_host_destroy(tl_host *host) {
    if (host == NULL) {
        return;
    }
    if (host->news.data != NULL) {
        tl_keeper_listen(host->options.keeper, NULL, NULL);
        uv_close((uv_handle_t *)&host->news, NULL);
    }
    tl_connections_stop(&host->connections);
    tl_loop_close(&host->loop, (uv_handle_t *)&host->listener.poll);
    free_host(host);
}

tl_status tl_host_run(tl_host *host, tl_error *error) {
    if (host->options.keeper != NULL) {
        TL_TRY(listen_to_keeper(host, error));
        TL_TRY(adopt_players(host, error));
    }
    int tick_rate = tl_schema_settings(tl_world_schema(host->options.world))->tick_rate;
    host->schedule = tl_schedule_start(tick_rate, uv_hrtime());
    on_alarm(host);
    tl_loop_run(&host->loop);
    const tl_error *failure = &host->failure;
    return failure->status == TL_OK ? TL_OK
                                    : TL_FAIL(error, failure->status, "%s", failure->message);
}
