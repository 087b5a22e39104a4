// The host's own thread: signals, the watcher, and the realm's turns.
#include "host/host.h"

#include "host/crew.h"
#include "host/loop.h"
#include "host/realm.h"

// Between looks at whether the rota needs more threads, and at the watcher.
#define BUSY_PERIOD (5 * TL_MILLISECOND)
#define QUIET_PERIOD (50 * TL_MILLISECOND)

struct tl_host {
    tl_commons commons;
    tl_crew *crew;
    tl_loop loop;
    bool has_loop;
    tl_realm realm;
    int cores;
};

static void ring(void *context) {
    tl_host *host = context;
    tl_loop_ring(&host->loop);
}

static void end_if_empty(tl_host *host) {
    if (host->realm.stopping && host->realm.loaded == 0) {
        tl_loop_finish(&host->loop, TL_CLOSE_GOING_AWAY, "");
    }
}

static void on_rung(void *context) {
    tl_host *host = context;
    tl_realm_attend(&host->realm);
    end_if_empty(host);
}

static void on_second(void *context) {
    tl_host *host = context;
    tl_realm_end_second(&host->realm);
    end_if_empty(host);
}

static void on_hung_up(void *context) {
    tl_host *host = context;
    tl_realm_reload(&host->realm);
}

static void on_alarm(void *context) {
    tl_host *host = context;
    tl_watcher *watcher = host->commons.options.watcher;
    if (watcher != NULL && tl_watcher_poll(watcher, uv_hrtime())) {
        tl_realm_reload(&host->realm);
    }
    tl_rota_staff(host->commons.rota, host->cores);
    tl_loop_set_alarm(&host->loop, host->realm.loaded > 1 ? BUSY_PERIOD : QUIET_PERIOD);
}

void tl_host_stop(tl_host *host) {
    atomic_store(&host->commons.stopping, true);
    ring(host);
}

static void on_interrupted(void *context) {
    tl_host_stop(context);
}

// ---- The whole

static tl_status start_mail(tl_host *host, tl_error *error) {
    tl_commons *commons = &host->commons;
    if (uv_mutex_init(&commons->lock) != 0) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (tl_mailbox_start(&commons->word, error) == TL_OK) {
        if (tl_mail_start(&host->realm.mail, ring, host, error) == TL_OK) {
            return TL_OK;
        }
        tl_mailbox_free(&commons->word);
    }
    uv_mutex_destroy(&commons->lock);
    return TL_SYSTEM;
}

static tl_status set_up(tl_host *host, tl_error *error) {
    tl_commons *commons = &host->commons;
    tl_host_options *options = &commons->options;
    host->cores = tl_count_cores();
    commons->one_core = host->cores == 1;
    commons->ring = ring;
    commons->context = host;
    if ((host->crew = tl_crew_create(TL_MAX(options->threads, 1), error)) == NULL ||
        (commons->rota = tl_rota_create(error)) == NULL) {
        return TL_SYSTEM;
    }
    commons->workers = tl_crew_workers(host->crew);
    host->loop = (tl_loop){
        .context = host,
        .alarm = on_alarm,
        .second = on_second,
        .rung = on_rung,
        .interrupted = on_interrupted,
        .hung_up = options->reload != NULL ? on_hung_up : NULL,
    };
    TL_TRY(tl_loop_open(&host->loop, NULL, error));
    host->has_loop = true;
    const tl_world *example =
        options->world != NULL ? options->world : tl_game_world(options->scenes.example);
    snprintf(host->realm.game, sizeof host->realm.game, "%s", example->schema->settings.name);
    options->site.shares_scripts = tl_blob_bytes(example->shared).size > 0;
    commons->porter = tl_porter_create(options, &host->realm.mail, error);
    if (commons->porter == NULL) {
        return TL_SYSTEM;
    }
    TL_TRY(tl_realm_prepare(&host->realm, commons, error));
    tl_porter_ring(commons->porter, &host->realm.mail);
    return TL_OK;
}

tl_host *tl_host_create(const tl_host_options *options, tl_error *error) {
    tl_error ignored;
    error = error != NULL ? error : &ignored;
    tl_host *host = tl_allocate(NULL, 1, sizeof *host);
    if (host == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    if (start_mail(host, error) != TL_OK) {
        tl_free(NULL, host);
        return NULL;
    }
    host->commons.options = *options;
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
    tl_rota_destroy(host->commons.rota);
    tl_porter_destroy(host->commons.porter);
    tl_realm_free(&host->realm);
    if (host->has_loop) {
        tl_loop_close(&host->loop);
    }
    tl_mail_free(&host->realm.mail);
    tl_mailbox_free(&host->commons.word);
    uv_mutex_destroy(&host->commons.lock);
    tl_crew_destroy(host->crew);
    tl_free(NULL, host);
}

tl_status tl_host_run(tl_host *host, tl_error *error) {
    tl_error *failure = &host->realm.failure;
    TL_TRY(tl_porter_start(host->commons.porter, error));
    tl_realm_start(&host->realm);
    on_alarm(host);
    tl_loop_run(&host->loop);
    tl_porter_stop(host->commons.porter);
    return failure->status == TL_OK ? TL_OK
                                    : TL_FAIL(error, failure->status, "%s", failure->message);
}
