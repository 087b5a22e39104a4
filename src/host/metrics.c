// /metrics, in Prometheus's text format. Labels hold only names that the game declares.
#include "host/console.h"

#include "host/clock.h"

#include <inttypes.h>

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)TL_SECOND;
}

// A name that ends in _total is a counter's.
static void introduce(FILE *out, const char *name, const char *help) {
    const char *ending = strrchr(name, '_');
    const char *type = strcmp(ending, "_total") == 0 ? "counter" : "gauge";
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_quoted(FILE *out, const char *text) {
    fputc('"', out);
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\' || *text == '\n') {
            fputc('\\', out);
        }
        fputc(*text == '\n' ? 'n' : *text, out);
    }
    fputc('"', out);
}

// Keys and their values in turn, ending in NULL.
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void sample(FILE *out, const char *name, const char *const *labels, double value) {
    fputs(name, out);
    for (size_t i = 0; labels != NULL && labels[i] != NULL; i += 2) {
        fprintf(out, "%c%s=", i == 0 ? '{' : ',', labels[i]);
        write_quoted(out, labels[i + 1]);
    }
    fprintf(out, "%s %.15g\n", labels != NULL ? "}" : "", value);
}

static void single(FILE *out, const char *name, const char *help, double value) {
    introduce(out, name, help);
    sample(out, name, NULL, value);
}

static void write_ticks(FILE *out, const tl_console *console) {
    const tl_profile *profile = &console->profile;
    const tl_world *world = console->options.world;
    single(out, "tellus_world_tick", "The world's tick.", (double)world->tick);
    single(out, "tellus_tick_period_seconds", "The time that a tick may take.",
           1.0 / world->schema->settings.tick_rate);
    single(out, "tellus_ticks_skipped_total", "Ticks given up after stalls.",
           (double)console->options.schedule->skipped);

    const char *name = "tellus_tick_stage_seconds_total";
    uint64_t whole = 0;
    introduce(out, name, "Time of the scene's thread in each stage of its ticks.");
    for (tl_phase phase = 0; phase < TL_PHASES; phase++) {
        whole += profile->phase_times[phase];
        sample(out, name, LABELS("stage", tl_phase_name(phase)),
               seconds(profile->phase_times[phase]));
    }
    single(out, "tellus_sending_seconds_total",
           "Time from the ends of ticks to their last packets.", seconds(profile->sending_time));

    fputs("# HELP tellus_tick_duration_seconds Time of the scene's thread for one tick.\n"
          "# TYPE tellus_tick_duration_seconds histogram\n",
          out);
    name = "tellus_tick_duration_seconds_bucket";
    uint64_t within = 0;
    for (int bucket = 0; bucket < TL_PROFILE_BUCKETS; bucket++) {
        char bound[24];
        snprintf(bound, sizeof bound, "%g", seconds(tl_profile_bound(bucket)));
        within += profile->ticks_within[bucket];
        sample(out, name, LABELS("le", bound), (double)within);
    }
    sample(out, name, LABELS("le", "+Inf"), (double)profile->tick_count);
    sample(out, "tellus_tick_duration_seconds_sum", NULL, seconds(whole));
    sample(out, "tellus_tick_duration_seconds_count", NULL, (double)profile->tick_count);
}

static void write_handlers(FILE *out, const tl_profile *profile) {
    static const char *const families[][2] = {
        {"tellus_handler_calls_total", "Calls of each Lua handler."},
        {"tellus_handler_failures_total", "Calls that failed. A refusal is no failure."},
        {"tellus_handler_seconds_total", "Time in each Lua handler."},
    };
    for (size_t family = 0; family < TL_COUNT_OF(families); family++) {
        introduce(out, families[family][0], families[family][1]);
        for (size_t i = 0; i < TL_PROFILE_HANDLERS; i++) {
            const tl_handler_cost *handler = &profile->handlers[i];
            double values[] = {(double)handler->calls, (double)handler->failures,
                               seconds(handler->time)};
            if (handler->calls > 0) {
                sample(out, families[family][0],
                       LABELS("type", handler->type, "handler", handler->name), values[family]);
            }
        }
    }
}

static void write_kinds(FILE *out, const tl_console *console) {
    const tl_world *world = console->options.world;
    const char *name = "tellus_entities";
    introduce(out, name, "Entities of each kind.");
    for (size_t kind = 0; kind < world->stores.count; kind++) {
        const tl_store *store = world->stores.items[kind];
        sample(out, name, LABELS("kind", store->plan->shape.name), store->count);
    }
    name = "tellus_kind_bytes_per_second";
    introduce(out, name, "What each kind would cost a player who saw every entity.");
    for (int kind = 0; kind < (int)world->stores.count; kind++) {
        const tl_shape *shape = &tl_world_plan(world, kind)->shape;
        double bytes = 0;
        for (int field = TL_FIELD_POSE; field < shape->field_count; field++) {
            bytes += tl_server_field_rate(console->options.server, kind, field).bytes;
        }
        sample(out, name, LABELS("kind", shape->name), bytes);
    }
    single(out, "tellus_timers", "Timers that are running.", (double)world->timers.heap.count);
}

static void write_traffic(FILE *out, const tl_console_options *scene) {
    const tl_traffic *traffic = &scene->reception->traffic;
    single(out, "tellus_players", "Players in the world, with those who linger.",
           (double)scene->world->members.count);
    single(out, "tellus_connections", "Clients that are connected.",
           scene->reception->by_connection.count);
    single(out, "tellus_connections_accepted_total", "Clients that were let in.",
           (double)traffic->accepted);
    single(out, "tellus_connections_refused_total", "Clients with a good token that were not.",
           (double)traffic->refused);
    single(out, "tellus_connections_dropped_total", "Clients that the scene sent away.",
           (double)traffic->dropped);
    single(out, "tellus_sent_bytes_total", "To players, without the transports' headers.",
           (double)traffic->bytes_sent);
    single(out, "tellus_sent_packets_total", "To players.", (double)traffic->packets_sent);
    single(out, "tellus_lost_packets_total", "Of those, over UDP.", (double)traffic->packets_lost);
    single(out, "tellus_received_bytes_total", "From players, without the transports' headers.",
           (double)traffic->bytes_received);
    single(out, "tellus_received_packets_total", "From players.",
           (double)traffic->packets_received);
    single(out, "tellus_mismatches_total", "Replicas that said they differed from a digest.",
           (double)tl_survey_mismatches(scene->server));
}

static void write_keeping(FILE *out, tl_keeper *keeper) {
    tl_keeper_progress progress = tl_keeper_get_progress(keeper);
    single(out, "tellus_unsaved_ticks", "Ticks that wait for the disk.",
           (double)(progress.position - progress.kept));
    single(out, "tellus_snapshots_total", "Snapshots made.", (double)progress.snapshots);
    single(out, "tellus_snapshots_missed_total", "Snapshots that failed.",
           (double)progress.snapshots_missed);
}

tl_status tl_report_metrics(tl_console *console, const tl_order *order, FILE *out,
                            tl_error *error) {
    (void)order;
    (void)error;
    const char *game = console->options.world->schema->settings.name;
    introduce(out, "tellus_build_info", "The version of Tellus, and the game's name.");
    sample(out, "tellus_build_info", LABELS("version", TL_VERSION, "game", game), 1);
    write_ticks(out, console);
    write_handlers(out, &console->profile);
    write_kinds(out, console);
    write_traffic(out, &console->options);
    if (console->options.keeper != NULL) {
        write_keeping(out, console->options.keeper);
    }
    single(out, "tellus_reloads_total", "Reloads of the rules.", (double)console->reloads[true]);
    single(out, "tellus_reloads_failed_total", "Reloads that left the old rules running.",
           (double)console->reloads[false]);
    single(out, "process_start_time_seconds", "Since 1970.", console->start_time);
    single(out, "process_cpu_seconds_total", "Of all threads.", tl_process_cpu_seconds());
    size_t resident = 0;
    if (uv_resident_set_memory(&resident) == 0) {
        single(out, "process_resident_memory_bytes", "Memory in use.", (double)resident);
    }
    return TL_OK;
}
