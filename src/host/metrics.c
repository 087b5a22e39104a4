// One scene's metrics. Labels hold only names that the game declares.
#include "host/console.h"

#include "host/exposition.h"

#include <inttypes.h>

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)TL_SECOND;
}

static void write_ticks(FILE *out, const tl_console *console) {
    const tl_profile *profile = &console->profile;
    const tl_world *world = console->options.world;
    tl_metric(out, "tellus_world_tick", "The world's tick.", (double)world->tick);
    tl_metric(out, "tellus_tick_period_seconds", "The time that a tick may take.",
              1.0 / world->schema->settings.tick_rate);
    tl_metric(out, "tellus_ticks_skipped_total", "Ticks given up after stalls.",
              (double)console->options.schedule->skipped);

    const char *name = "tellus_tick_stage_seconds_total";
    uint64_t whole = 0;
    tl_metric_introduce(out, name, "Time of the scene's thread in each stage of its ticks.");
    for (tl_phase phase = 0; phase < TL_PHASES; phase++) {
        whole += profile->phase_times[phase];
        tl_metric_sample(out, name, TL_LABELS("stage", tl_phase_name(phase)),
                         seconds(profile->phase_times[phase]));
    }
    tl_metric(out, "tellus_sending_seconds_total",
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
        tl_metric_sample(out, name, TL_LABELS("le", bound), (double)within);
    }
    tl_metric_sample(out, name, TL_LABELS("le", "+Inf"), (double)profile->tick_count);
    tl_metric_sample(out, "tellus_tick_duration_seconds_sum", NULL, seconds(whole));
    tl_metric_sample(out, "tellus_tick_duration_seconds_count", NULL, (double)profile->tick_count);
}

static void write_handlers(FILE *out, const tl_profile *profile) {
    static const char *const families[][2] = {
        {"tellus_handler_calls_total", "Calls of each Lua handler."},
        {"tellus_handler_failures_total", "Calls that failed. A refusal is no failure."},
        {"tellus_handler_seconds_total", "Time in each Lua handler."},
    };
    for (size_t family = 0; family < TL_COUNT_OF(families); family++) {
        tl_metric_introduce(out, families[family][0], families[family][1]);
        for (size_t i = 0; i < profile->handlers.count; i++) {
            const tl_handler_cost *handler = &profile->handlers.items[i];
            double values[] = {(double)handler->calls, (double)handler->failures,
                               seconds(handler->time)};
            if (handler->calls > 0) {
                tl_metric_sample(out, families[family][0],
                                 TL_LABELS("type", handler->type, "handler", handler->name),
                                 values[family]);
            }
        }
    }
}

static void write_kinds(FILE *out, const tl_console *console) {
    const tl_world *world = console->options.world;
    const char *name = "tellus_entities";
    tl_metric_introduce(out, name, "Entities of each kind.");
    for (size_t kind = 0; kind < world->stores.count; kind++) {
        const tl_store *store = world->stores.items[kind];
        tl_metric_sample(out, name, TL_LABELS("kind", store->plan->shape.name), store->count);
    }
    name = "tellus_kind_bytes_per_second";
    tl_metric_introduce(out, name, "What each kind would cost a player who saw every entity.");
    for (int kind = 0; kind < (int)world->stores.count; kind++) {
        const tl_shape *shape = &tl_world_plan(world, kind)->shape;
        double bytes = 0;
        for (int field = TL_FIELD_POSE; field < shape->field_count; field++) {
            bytes += tl_server_field_rate(console->options.server, kind, field).bytes;
        }
        tl_metric_sample(out, name, TL_LABELS("kind", shape->name), bytes);
    }
    tl_metric(out, "tellus_timers", "Timers that are running.", (double)world->timers.heap.count);
}

static void write_traffic(FILE *out, const tl_console_options *scene) {
    const tl_traffic *traffic = &scene->reception->traffic;
    tl_metric(out, "tellus_players", "Players in the world, with those who linger.",
              (double)scene->world->members.count);
    tl_metric(out, "tellus_connections", "Clients that are connected.",
              scene->reception->by_connection.count);
    tl_metric(out, "tellus_connections_accepted_total", "Clients that were let in.",
              (double)traffic->accepted);
    tl_metric(out, "tellus_connections_refused_total", "Clients with a good token that were not.",
              (double)traffic->refused);
    tl_metric(out, "tellus_connections_dropped_total", "Clients that the scene sent away.",
              (double)traffic->dropped);
    tl_metric(out, "tellus_sent_bytes_total", "To players, without the transports' headers.",
              (double)traffic->bytes_sent);
    tl_metric(out, "tellus_sent_packets_total", "To players.", (double)traffic->packets_sent);
    tl_metric(out, "tellus_lost_packets_total", "Of those, over UDP.",
              (double)traffic->packets_lost);
    tl_metric(out, "tellus_received_bytes_total", "From players, without the transports' headers.",
              (double)traffic->bytes_received);
    tl_metric(out, "tellus_received_packets_total", "From players.",
              (double)traffic->packets_received);
    tl_metric(out, "tellus_mismatches_total", "Replicas that said they differed from a digest.",
              (double)tl_survey_mismatches(scene->server));
}

static void write_requests(FILE *out, const tl_console_options *scene) {
    const char *name = "tellus_requests_total";
    tl_metric_introduce(out, name, "Requests to the outside that have ended.");
    for (tl_fate fate = 0; fate < TL_COUNT_OF(scene->embassy->fates); fate++) {
        tl_metric_sample(out, name, TL_LABELS("outcome", tl_fate_name(fate)),
                         (double)scene->embassy->fates[fate]);
    }
    tl_metric(out, "tellus_requests_open", "Those that have not.",
              (double)scene->world->outside.errands.count);
}

static void write_keeping(FILE *out, const tl_console *console) {
    tl_keeper_progress progress = tl_keeper_get_progress(console->options.keeper);
    tl_metric(out, "tellus_unsaved_seconds", "For which news has waited for the disk.",
              console->unsaved_seconds);
    tl_metric(out, "tellus_snapshots_total", "Snapshots made.", (double)progress.snapshots);
    tl_metric(out, "tellus_snapshots_missed_total", "Snapshots that failed.",
              (double)progress.snapshots_missed);
}

tl_status tl_report_metrics(tl_console *console, const tl_order *order, FILE *out,
                            tl_error *error) {
    (void)error;
    fwrite(order->body.data, 1, order->body.size, out); // the realm's
    write_ticks(out, console);
    write_handlers(out, &console->profile);
    write_kinds(out, console);
    write_requests(out, &console->options);
    write_traffic(out, &console->options);
    if (console->options.keeper != NULL) {
        write_keeping(out, console);
    }
    tl_metric(out, "tellus_reloads_total", "Reloads of the rules.", (double)console->reloads[true]);
    tl_metric(out, "tellus_reloads_failed_total", "Reloads that left the old rules running.",
              (double)console->reloads[false]);
    return TL_OK;
}
