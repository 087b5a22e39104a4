#include "host/host.h"

#include "base/memory.h"
#include "host/listener.h"
#include "host/loop.h"
#include "host/schedule.h"
#include "host/stats.h"

#include <inttypes.h>

enum {
    PACKET_SIZE = 16 * 1024,
    STATS_SECONDS = 5,
};

struct tl_host {
    tl_host_options options;
    tl_log *log;
    tl_server *server;
    tl_loop loop;
    tl_listener listener;
    tl_schedule schedule;
    uint64_t skips_logged;
    uint64_t seconds;
};

// A socket's tag is its connection.
static void on_opened(void *context, tl_socket *socket) {
    tl_host *host = context;
    tl_connection_options options = {.user = socket, .reliable = true, .packet_size = PACKET_SIZE};
    tl_error error;
    tl_socket_set_tag(socket, tl_server_accept(host->server, &options, &error));
    if (tl_socket_tag(socket) == 0) {
        tl_socket_close(socket, TL_CLOSE_DROPPED, error.message);
    }
}

static void on_received(void *context, tl_socket *socket, tl_bytes packet) {
    tl_host *host = context;
    tl_error error;
    if (tl_server_receive(host->server, tl_socket_tag(socket), packet, &error) != TL_OK) {
        tl_socket_close(socket, TL_CLOSE_DROPPED, error.message);
    }
}

static void on_closed(void *context, tl_socket *socket, tl_ending ending) {
    tl_host *host = context;
    if (!ending.by_peer && ending.code != TL_CLOSE_GOING_AWAY) {
        tl_log_line(host->log, "dropped %s: %s", tl_socket_peer(socket), ending.reason);
    }
    if (tl_socket_tag(socket) != 0) {
        tl_server_disconnect(host->server, tl_socket_tag(socket));
    }
}

static void tick(tl_host *host) {
    tl_error error;
    if (tl_server_tick(host->server, &error) != TL_OK) {
        tl_log_line(host->log, "a tick failed: %s", error.message);
    }
    tl_output output;
    while (tl_server_next_output(host->server, &output)) {
        if (output.dropped != NULL) {
            tl_socket_close(output.user, TL_CLOSE_DROPPED, output.dropped);
        } else {
            tl_socket_send(output.user, output.packet);
        }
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
        tick(host);
    }
    tl_loop_set_alarm(&host->loop, tl_schedule_wait(&host->schedule, uv_hrtime()));
}

static size_t count_players(const tl_host *host) {
    size_t players = 0;
    const tl_socket *socket = NULL;
    while ((socket = tl_sockets_next(host->loop.sockets, socket)) != NULL) {
        players += tl_server_player(host->server, tl_socket_tag(socket)) != 0;
    }
    return players;
}

static void on_second(void *context) {
    tl_host *host = context;
    tl_listener_wake(&host->listener);
    tl_log_replenish(host->log);
    tl_log_replenish(host->options.world_log);
    if (host->schedule.skipped > host->skips_logged) {
        tl_log_line(host->log, "overloaded or paused: skipped %" PRIu64 " ticks",
                    host->schedule.skipped - host->skips_logged);
        host->skips_logged = host->schedule.skipped;
    }
    host->seconds++;
    if (host->options.stats && host->seconds % STATS_SECONDS == 0) {
        tl_stats_log(host->log, host->server, host->options.world, count_players(host));
    }
}

static void on_interrupted(void *context) {
    tl_host *host = context;
    tl_listener_rest(&host->listener);
    tl_loop_finish(&host->loop, TL_CLOSE_GOING_AWAY, "the server is stopping");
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
    tl_sockets_options sockets = {
        .site = &host->options.site,
        .max_message = TL_MAX_CLIENT_PACKET,
        .context = host,
        .opened = on_opened,
        .received = on_received,
        .closed = on_closed,
    };
    TL_TRY(tl_loop_open(&host->loop, &sockets, error));

    host->listener = (tl_listener){
        .sockets = host->loop.sockets,
        .log = host->log,
        .file_limit = file_limit,
    };
    tl_status status =
        tl_listener_start(&host->listener, &host->loop.uv, host->options.listener, error);
    if (status != TL_OK) {
        tl_loop_close(&host->loop, NULL);
    }
    return status;
}

tl_host *tl_host_create(const tl_host_options *options, tl_error *error) {
    tl_host *host = tl_allocate(NULL, 1, sizeof *host);
    if (host == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    host->options = *options;
    host->log = options->site.log;
    host->server = tl_server_create(options->world, NULL, error);
    if (host->server == NULL || open_loop(host, error) != TL_OK) {
        tl_server_destroy(host->server);
        tl_free(NULL, host);
        return NULL;
    }
    return host;
}

void tl_host_destroy(tl_host *host) {
    if (host == NULL) {
        return;
    }
    tl_loop_close(&host->loop, (uv_handle_t *)&host->listener.poll);
    tl_server_destroy(host->server);
    tl_free(NULL, host);
}

void tl_host_run(tl_host *host) {
    int tick_rate = tl_schema_settings(tl_world_schema(host->options.world))->tick_rate;
    host->schedule = tl_schedule_start(tick_rate, uv_hrtime());
    on_alarm(host);
    tl_loop_run(&host->loop);
}
