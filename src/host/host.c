#include "host/host.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "host/clock.h"
#include "host/console.h"
#include "host/crew.h"
#include "host/embargo.h"
#include "host/embassy.h"
#include "host/order.h"
#include "host/porter.h"
#include "host/reception.h"
#include "host/schedule.h"
#include "host/stats.h"
#include "world/world.h"

#include <inttypes.h>

enum {
    STATS_SECONDS = 5,
    LATE_DISK_SECONDS = 3,         // beyond which the server is not ready
    MAX_UNSENT = 64 * 1024 * 1024, // bytes in the outbox, beyond which the next tick waits
};

struct tl_host {
    tl_host_options options;
    tl_log *log;
    tl_crew *crew;
    tl_server *server;
    tl_reception reception;
    tl_console *console;
    tl_loop loop;
    tl_schedule schedule;
    uint64_t sending_time; // that the porter took over the last tick that it sent
    uint64_t skips_logged;
    uint64_t seconds;

    tl_mail mail;
    tl_porter *porter;
    bool one_core;
    uint64_t unsent_since; // when the porter was given the last tick, until it has sent it; or zero
    bool shares_scripts;   // as the porter was last told

    tl_embargo embargo;
    uint64_t position; // in the journal, of the last tick
    uint64_t kept;
    tl_embassy embassy;
    tl_error failure; // that ended the run, if its status is not TL_OK
};

static void stop(tl_host *host) {
    tl_loop_finish(&host->loop, TL_CLOSE_GOING_AWAY, "");
}

static uint64_t period_of(const tl_host *host) {
    return TL_SECOND / host->schedule.rate;
}

// ---- The mail

static void work_remote(tl_host *host, const tl_order *order) {
    tl_remote *remote = host->options.remote;
    tl_error error;
    if (tl_remote_obey(remote, order->path, &error) == TL_OK) {
        tl_order_answer(&host->mail.outbox, order->line, 200, TL_JSON, tl_remote_describe(remote));
    } else {
        tl_order_refuse(&host->mail.outbox, order->line, &error);
    }
}

static void obey(tl_host *host, const tl_note *note) {
    tl_order order = tl_order_read(note);
    switch (order.door) {
    case TL_DOOR_REMOTE:
        work_remote(host, &order);
        break;
    case TL_DOOR_BACKEND:
        tl_embassy_obey(&host->embassy, &order);
        break;
    default:
        tl_console_obey(host->console, &order);
    }
}

static void note_sent(tl_host *host, const tl_note *note) {
    tl_tick_times times;
    memcpy(&times, note->body.data, sizeof times);
    if (times.tick == tl_world_tick(host->options.world)) {
        host->unsent_since = 0;
    }
    host->sending_time = times.sent - times.built;
    tl_profile_sent(&host->console->profile, times.tick, host->sending_time);
    if (host->options.tick_sent != NULL) {
        host->options.tick_sent(host->options.context, &times);
    }
}

// Answers leave at once, so that they wait for no tick.
static void read_mail(tl_host *host) {
    (void)tl_mailbox_take(&host->mail.inbox);
    uint64_t now = uv_hrtime();
    tl_profile_phase(&host->console->profile, TL_PHASE_INPUT, now);
    for (tl_note note; tl_mailbox_read(&host->mail.inbox, &note);) {
        if (note.type == TL_NOTE_ORDER) {
            obey(host, &note);
        } else if (note.type == TL_NOTE_SENT) {
            note_sent(host, &note);
        } else {
            tl_reception_take(&host->reception, &note, now);
        }
    }
    tl_profile_pause(&host->console->profile, uv_hrtime());
    tl_porter_ring(host->porter);
}

static bool shares_scripts(const tl_host *host) {
    return tl_blob_bytes(host->options.world->shared).size > 0;
}

static void tell_of_sharing(tl_host *host) {
    tl_note note = {TL_NOTE_SHARING, .detail = shares_scripts(host)};
    if (note.detail != host->shares_scripts && tl_mailbox_write(&host->mail.outbox, note)) {
        host->shares_scripts = note.detail;
    }
}

// ---- Output that waits for the disk

static void send_what_is_kept(tl_host *host) {
    if (host->options.keeper == NULL || host->loop.finishing) {
        return;
    }
    if (tl_keeper_check(host->options.keeper, &host->kept, &host->failure) != TL_OK) {
        stop(host);
        return;
    }
    for (tl_output output; tl_embargo_release(&host->embargo, host->kept, &output);) {
        tl_reception_send(&host->reception, &output);
    }
    tl_embassy_release(&host->embassy, host->kept);
}

static tl_status hold_output(tl_host *host, tl_error *error) {
    tl_embargo *embargo = &host->embargo;
    bool taken = tl_embargo_take(embargo, host->server);
    bool shown = tl_embargo_is_unsealed(embargo) || tl_embassy_has_news(&host->embassy);
    host->position = tl_keeper_end_tick(host->options.keeper, shown);
    tl_embargo_seal(embargo, host->position);
    tl_embassy_hold(&host->embassy, host->position);
    if (tl_embargo_size(embargo) >> 20 >= TL_MAX_UNSAVED_MEGABYTES) {
        return TL_FAIL(error, TL_FULL, "cannot keep the world: %d MB of output waits for the disk",
                       TL_MAX_UNSAVED_MEGABYTES);
    }
    return taken ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static void pass_news_on(void *loop) {
    tl_loop_ring(loop);
}

// Those who were playing when the world was last kept have lost their connections, and no more.
static tl_status adopt_players(tl_host *host, tl_error *error) {
    tl_world *world = host->options.world;
    while (!host->reception.lingers && world->members.count > 0) {
        TL_TRY(tl_player_leave(world, world->members.items[0].id, error));
    }
    return tl_server_adopt(host->server, error);
}

// ---- The loop

static void send_output(tl_host *host) {
    if (host->options.keeper == NULL) {
        for (tl_output output; tl_server_next_output(host->server, &output);) {
            tl_reception_send(&host->reception, &output);
        }
        tl_embassy_hold(&host->embassy, 0);
        tl_embassy_release(&host->embassy, 0);
    } else if (hold_output(host, &host->failure) == TL_OK) {
        send_what_is_kept(host);
    } else {
        stop(host);
    }
}

static void tick(tl_host *host, uint64_t began) {
    tl_tick_times times = {.due = tl_schedule_last_due(&host->schedule), .began = began};
    if (host->options.before_tick != NULL) {
        host->options.before_tick(host->options.context);
    }
    if (host->loop.finishing) {
        return;
    }
    tl_profile *profile = &host->console->profile;
    tl_profile_phase(profile, TL_PHASE_INPUT, uv_hrtime());
    tl_embassy_collect(&host->embassy);
    tl_error error;
    double before = tl_cpu_seconds();
    if (tl_server_tick(host->server, &error) != TL_OK) {
        tl_log_error(host->log, "a tick failed: %s", error.message);
    }
    times.server_seconds = tl_cpu_seconds() - before;
    if (host->options.keeper != NULL) {
        tl_keeper_count_work(host->options.keeper, times.server_seconds);
    }
    times.tick = tl_world_tick(host->options.world);
    tl_profile_phase(profile, TL_PHASE_OUTPUT, uv_hrtime());
    tell_of_sharing(host);
    send_output(host);
    tl_console_end_tick(host->console, host->position);
    uint64_t expected = uv_hrtime() - times.due + host->sending_time;
    tl_reception_end_tick(&host->reception, (double)expected / (double)period_of(host));
    times.built = uv_hrtime();
    tl_profile_end_tick(profile, times.tick, times.built);
    bool late = host->position - host->kept > LATE_DISK_SECONDS * host->schedule.rate;
    tl_note ticked = {TL_NOTE_TICKED, late, .body = {(const uint8_t *)&times, sizeof times}};
    (void)tl_mailbox_write(&host->mail.outbox, ticked); // or else the next will do
    host->unsent_since = times.built;
    tl_porter_ring(host->porter);
}

// Commands that came under the old rules are taken under them.
static void reload(void *context) {
    tl_host *host = context;
    read_mail(host);
    tl_error error;
    (void)tl_console_reload(host->console, &error);
    tell_of_sharing(host);
    tl_porter_ring(host->porter);
}

// On one core, a tick that overlaps the sending of the last gains nothing. It delays those packets
// and misses their acknowledgements, which makes frames dearer, so that it would never catch up.
static bool waits_for_porter(tl_host *host) {
    bool sending = host->unsent_since != 0 && uv_hrtime() - host->unsent_since < period_of(host);
    return (host->one_core && sending) || tl_mailbox_backlog(&host->mail.outbox) > MAX_UNSENT;
}

// One tick at a time, so that acknowledgements and commands are read while catching up.
static void on_alarm(void *context) {
    tl_host *host = context;
    tl_watcher *watcher = host->options.watcher;
    if (watcher != NULL && tl_watcher_poll(watcher, uv_hrtime())) {
        reload(host);
    }
    uint64_t began = uv_hrtime();
    read_mail(host);
    if (!waits_for_porter(host) && tl_schedule_take(&host->schedule, began)) {
        tick(host, began);
    }
    tl_loop_set_alarm(&host->loop, tl_schedule_wait(&host->schedule, uv_hrtime()));
}

// By the porter or by the keeper.
static void on_rung(void *context) {
    send_what_is_kept(context);
    read_mail(context);
}

static void on_second(void *context) {
    tl_host *host = context;
    tl_reception_end_second(&host->reception);
    tl_log_replenish(host->log);
    tl_log_replenish(host->options.world_log);
    if (host->schedule.skipped > host->skips_logged) {
        tl_log_warning(host->log, "overloaded or paused: skipped %" PRIu64 " ticks",
                       host->schedule.skipped - host->skips_logged);
        host->skips_logged = host->schedule.skipped;
    }
    host->seconds++;
    if (host->options.stats && host->seconds % STATS_SECONDS == 0) {
        tl_stats_log(host->log, host->server, host->options.world,
                     tl_reception_count_players(&host->reception));
    }
}

void tl_host_stop(tl_host *host) {
    if (host->options.keeper != NULL) {
        tl_keeper_catch_up(host->options.keeper);
        send_what_is_kept(host);
    }
    stop(host);
}

static void on_interrupted(void *context) {
    tl_host_stop(context);
}

// ---- The whole

static bool has_one_core(void) {
#if UV_VERSION_HEX >= 0x012C00
    return uv_available_parallelism() == 1;
#else
    return false;
#endif
}

static int tick_rate_of(const tl_host *host) {
    return tl_schema_settings(tl_world_schema(host->options.world))->tick_rate;
}

static tl_status open_mail(tl_mail *mail, tl_error *error) {
    TL_TRY(tl_mailbox_start(&mail->inbox, error));
    tl_status status = tl_mailbox_start(&mail->outbox, error);
    if (status != TL_OK) {
        tl_mailbox_free(&mail->inbox);
    }
    return status;
}

static tl_status set_up(tl_host *host, tl_error *error) {
    tl_host_options *options = &host->options;
    host->crew = tl_crew_create(TL_MAX(options->threads, 1), error);
    if (host->crew == NULL) {
        return TL_SYSTEM;
    }
    options->server.workers = tl_crew_workers(host->crew);
    host->server = tl_server_create(options->world, &options->server, error);
    if (host->server == NULL) {
        return TL_INVALID;
    }
    tl_console_options console = {
        .world = options->world,
        .server = host->server,
        .keeper = options->keeper,
        .reception = &host->reception,
        .schedule = &host->schedule,
        .outbox = &host->mail.outbox,
        .log = host->log,
        .reload = options->reload,
        .context = options->context,
    };
    host->console = tl_console_create(&console, error);
    if (host->console == NULL) {
        return TL_NO_MEMORY;
    }
    host->reception = (tl_reception){
        .server = host->server,
        .outbox = &host->mail.outbox,
        .lingers = options->server.linger > 0,
        .turnstile = tl_turnstile_start(tick_rate_of(host)),
        .profile = &host->console->profile,
    };
    host->embassy = (tl_embassy){options->world, &host->mail.outbox, host->log,
                                 .directions = options->directions};
    host->loop = (tl_loop){
        .context = host,
        .alarm = on_alarm,
        .second = on_second,
        .rung = on_rung,
        .interrupted = on_interrupted,
        .hung_up = options->reload != NULL ? reload : NULL,
    };
    TL_TRY(tl_loop_open(&host->loop, NULL, error));
    host->mail.scene = &host->loop;
    host->one_core = has_one_core();
    host->shares_scripts = shares_scripts(host);
    options->site.shares_scripts = host->shares_scripts;
    host->porter = tl_porter_create(options, &host->mail, error);
    return host->porter != NULL ? TL_OK : TL_SYSTEM;
}

tl_host *tl_host_create(const tl_host_options *options, tl_error *error) {
    tl_host *host = tl_allocate(NULL, 1, sizeof *host);
    if (host == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    if (open_mail(&host->mail, error) != TL_OK) {
        tl_free(NULL, host);
        return NULL;
    }
    host->options = *options;
    host->log = options->site.log;
    if (set_up(host, error) != TL_OK) {
        tl_host_destroy(host);
        return NULL;
    }
    return host;
}

void tl_host_destroy(tl_host *host) {
    if (host == NULL) {
        return;
    }
    if (host->options.keeper != NULL) {
        tl_keeper_listen(host->options.keeper, NULL, NULL);
    }
    tl_porter_destroy(host->porter);
    if (host->mail.scene != NULL) {
        tl_loop_close(&host->loop);
    }
    tl_mailbox_free(&host->mail.inbox);
    tl_mailbox_free(&host->mail.outbox);
    tl_reception_free(&host->reception);
    tl_embargo_free(&host->embargo);
    tl_embassy_free(&host->embassy);
    tl_console_destroy(host->console);
    tl_server_destroy(host->server);
    tl_crew_destroy(host->crew);
    tl_free(NULL, host);
}

tl_status tl_host_run(tl_host *host, tl_error *error) {
    if (host->options.keeper != NULL) {
        tl_keeper_listen(host->options.keeper, pass_news_on, &host->loop);
        TL_TRY(adopt_players(host, error));
    }
    TL_TRY(tl_porter_start(host->porter, error));
    host->schedule = tl_schedule_start(tick_rate_of(host), uv_hrtime());
    on_alarm(host);
    tl_loop_run(&host->loop);
    tl_porter_stop(host->porter);
    const tl_error *failure = &host->failure;
    return failure->status == TL_OK ? TL_OK
                                    : TL_FAIL(error, failure->status, "%s", failure->message);
}
