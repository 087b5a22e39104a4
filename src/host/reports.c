// What the dashboard shows of ticks, players and bandwidth. Times are in milliseconds.
#include "host/console.h"

#include "base/sort.h"
#include "host/json.h"

#include <inttypes.h>

enum {
    LISTED_PLAYERS = 200,
    WATCH_SECONDS = 5, // after the last request for bandwidth
};

static double milliseconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)TL_MILLISECOND;
}

static const char *word_for(bool truth) {
    return truth ? "true" : "false";
}

// ---- The state

static void write_tick(FILE *out, const tl_tick_cost *cost) {
    fprintf(out, "{\"tick\": %" PRIu64 ", \"stages\": [", cost->tick);
    for (size_t phase = 0; phase < TL_PHASES; phase++) {
        tl_json_item(out, phase);
        fprintf(out, "%.4f", milliseconds(cost->phases[phase]));
    }
    fprintf(out, "], \"sending\": %.4f, \"lua\": %.4f, \"dearest\": [", milliseconds(cost->sending),
            milliseconds(cost->handlers));
    for (size_t i = 0; i < TL_PROFILE_DEAREST && cost->dearest[i].time != 0; i++) {
        tl_json_item(out, i);
        fprintf(out, "[%" PRIu32 ", %.4f]", cost->dearest[i].handler,
                milliseconds(cost->dearest[i].time));
    }
    fputs("]}", out);
}

static void write_ticks(FILE *out, const tl_console *console, uint64_t since) {
    fputs(", \"stages\": [", out);
    for (tl_phase phase = 0; phase < TL_PHASES; phase++) {
        tl_json_item(out, phase);
        tl_json_text(out, tl_phase_name(phase));
    }
    fputs("], \"ticks\": [", out);
    uint64_t last = console->profile.last_sent;
    size_t written = 0;
    for (uint64_t tick = TL_MAX(since, last - TL_MIN(last, TL_PROFILE_TICKS)); tick < last;
         tick++) {
        const tl_tick_cost *cost = tl_profile_tick(&console->profile, tick + 1);
        if (cost != NULL) {
            tl_json_item(out, written++);
            write_tick(out, cost);
        }
    }
    fputs("]", out);
}

static void write_handlers(FILE *out, const tl_profile *profile) {
    fputs(", \"handlers\": [", out);
    size_t written = 0;
    for (uint32_t i = 0; i < profile->handlers.count; i++) {
        const tl_handler_cost *handler = &profile->handlers.items[i];
        if (handler->calls == 0) {
            continue;
        }
        tl_json_item(out, written++);
        fprintf(out, "{\"id\": %" PRIu32 ", \"type\": \"%s\", \"name\": ", i, handler->type);
        tl_json_text(out, handler->name);
        fprintf(out,
                ", \"calls\": %" PRIu64 ", \"failures\": %" PRIu64
                ", \"time\": %.4f, \"longest\": %.4f}",
                handler->calls, handler->failures, milliseconds(handler->time),
                milliseconds(handler->longest));
    }
    fputs("]", out);
}

static void write_failures(FILE *out, const tl_profile *profile) {
    fputs(", \"errors\": [", out);
    for (uint32_t i = 0; i < profile->failures.count; i++) {
        const tl_failure *failure = &profile->failures.items[i];
        tl_json_item(out, i);
        fprintf(out,
                "{\"handler\": %" PRIu32 ", \"count\": %" PRIu64 ", \"first_tick\": %" PRIu64
                ", \"last_tick\": %" PRIu64 ", \"message\": ",
                failure->handler, failure->count, failure->first_tick, failure->last_tick);
        tl_json_text(out, failure->message);
        fputs("}", out);
    }
    fputs("]", out);
}

static void write_actions(FILE *out, const tl_console *console) {
    fputs(", \"actions\": [", out);
    for (uint64_t back = 0; back < TL_MIN(console->action_count, TL_LISTED_ACTIONS); back++) {
        const tl_listed_action *action =
            &console->actions.items[(console->action_count - 1 - back) % TL_LISTED_ACTIONS];
        tl_json_item(out, back);
        fprintf(out, "{\"tick\": %" PRIu64 ", \"words\": ", action->tick);
        tl_json_text(out, action->words);
        fputs("}", out);
    }
    fputs("]", out);
}

tl_status tl_report_state(tl_console *console, const tl_order *order, FILE *out, tl_error *error) {
    const tl_console_options *scene = &console->options;
    const tl_world *world = scene->world;
    uint64_t since = 0;
    TL_TRY(tl_order_whole(order, "since", false, &since, error));
    (void)tl_profile_remember(&console->profile, TL_PROFILE_TICKS); // or else fewer
    fputs("{\"game\": ", out);
    tl_json_text(out, world->schema->settings.name);
    fprintf(out,
            ", \"version\": \"" TL_VERSION "\", \"run\": \"%" PRIu64 "\", \"tick\": %" PRIu64
            ", \"tick_rate\": %d, \"skipped\": %" PRIu64
            ", \"players\": %zu, \"entities\": %" PRIu32 ", \"sending\": %.0f, \"kept\": %s",
            scene->schedule->start, world->tick, world->schema->settings.tick_rate,
            scene->schedule->skipped, world->members.count, tl_world_entity_count(world),
            tl_server_rate(scene->server).bytes, word_for(scene->keeper != NULL));
    write_ticks(out, console, since);
    write_handlers(out, &console->profile);
    write_failures(out, &console->profile);
    write_actions(out, console);
    fputs("}\n", out);
    return TL_OK;
}

// ---- Players

typedef enum sorting {
    BY_ID,
    BY_ROUND_TRIP,
    BY_LOSS,
    BY_BYTES,
} sorting;

typedef struct listed_player {
    double rank; // the highest come first
    const tl_member *member;
} listed_player;

static int compare_players(const void *a, const void *b) {
    const listed_player *first = a;
    const listed_player *second = b;
    int order = TL_COMPARE(second->rank, first->rank);
    return order != 0 ? order : TL_COMPARE(first->member->id, second->member->id);
}

static tl_status read_sorting(const tl_order *order, sorting *by, tl_error *error) {
    static const char *const words[] = {
        [BY_ID] = "id", [BY_ROUND_TRIP] = "round_trip", [BY_LOSS] = "loss", [BY_BYTES] = "sending"};
    const char *asked = tl_order_text(order, "sort");
    for (*by = BY_ID; *by < TL_COUNT_OF(words); ++*by) {
        if (asked == NULL || strcmp(asked, words[*by]) == 0) {
            return TL_OK;
        }
    }
    return TL_FAIL(error, TL_INVALID, "players are sorted by id, round_trip, loss or sending");
}

// NULL while the player has no connection.
static const tl_gauge *survey(const tl_console *console, tl_player player,
                              tl_session_survey *found) {
    *found = (tl_session_survey){0};
    (void)tl_survey_player(console->options.server, player, found);
    return tl_reception_gauge(console->options.reception, found->connection);
}

static double rank_of(const tl_console *console, tl_player player, sorting by) {
    tl_session_survey found;
    const tl_gauge *gauge = by != BY_ID ? survey(console, player, &found) : NULL;
    return gauge == NULL         ? -2
           : by == BY_ROUND_TRIP ? tl_gauge_round_trip(gauge)
           : by == BY_LOSS       ? tl_gauge_loss(gauge)
                                 : (double)gauge->sending;
}

static bool is_sought(const tl_member *member, const char *sought) {
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, member->id);
    return sought == NULL || strcasestr(member->name, sought) != NULL || strcmp(id, sought) == 0;
}

static void write_if_known(FILE *out, const char *key, double number) {
    if (number >= 0) {
        fprintf(out, ", \"%s\": %.4f", key, number);
    } else {
        fprintf(out, ", \"%s\": null", key);
    }
}

static void write_player(FILE *out, const tl_console *console, const tl_member *member) {
    tl_session_survey found;
    const tl_gauge *gauge = survey(console, member->id, &found);
    fputs("{\"id\": ", out);
    tl_json_id(out, member->id);
    fputs(", \"name\": ", out);
    tl_json_text(out, member->name);
    fprintf(out,
            ", \"link\": \"%s\", \"in_view\": %" PRIu32 ", \"mismatches\": %" PRIu32
            ", \"budget\": %.0f, \"short\": %s",
            gauge == NULL    ? "lingering"
            : found.reliable ? "WebSocket"
                             : "UDP",
            found.in_view, found.mismatches, found.budget, word_for(found.short_of_budget));
    write_if_known(out, "round_trip", gauge != NULL ? tl_gauge_round_trip(gauge) : -1);
    write_if_known(out, "loss", gauge != NULL && !found.reliable ? tl_gauge_loss(gauge) : -1);
    write_if_known(out, "sending", gauge != NULL ? (double)gauge->sending : -1);
    write_if_known(out, "receiving", gauge != NULL ? (double)gauge->receiving : -1);
    fputs("}", out);
}

tl_status tl_report_players(tl_console *console, const tl_order *order, FILE *out,
                            tl_error *error) {
    const tl_world *world = console->options.world;
    const char *sought = tl_order_text(order, "find");
    sorting by = BY_ID;
    TL_TRY(read_sorting(order, &by, error));
    listed_player *list = tl_allocate(NULL, world->members.count + 1, sizeof *list);
    if (list == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < world->members.count; i++) {
        const tl_member *member = &world->members.items[i];
        if (is_sought(member, sought)) {
            list[count++] = (listed_player){rank_of(console, member->id, by), member};
        }
    }
    tl_sort(list, count, sizeof *list, compare_players);
    fprintf(out, "{\"found\": %zu, \"players\": [", count);
    for (size_t i = 0; i < TL_MIN(count, LISTED_PLAYERS); i++) {
        tl_json_item(out, i);
        write_player(out, console, list[i].member);
    }
    fputs("]}\n", out);
    tl_free(NULL, list);
    return TL_OK;
}

// ---- Bandwidth

static void write_fields(FILE *out, const tl_console *console, int kind) {
    const tl_world *world = console->options.world;
    const tl_shape *shape = &tl_world_plan(world, kind)->shape;
    size_t written = 0;
    for (int field = TL_FIELD_POSE; field < shape->field_count; field++) {
        tl_rate rate = tl_server_field_rate(console->options.server, kind, field);
        tl_wobble wobble = tl_jitter_of(&console->jitter, world, kind, field);
        if (rate.messages == 0) {
            continue;
        }
        tl_json_item(out, written++);
        fputs("{\"name\": ", out);
        tl_json_text(out, field == TL_FIELD_POSE ? "(pose)" : shape->fields[field].name);
        fprintf(out, ", \"bytes\": %.2f, \"changes\": %.2f", rate.bytes, rate.messages);
        if (tl_wobble_is_jitter(wobble)) {
            fprintf(out, ", \"jitter\": {\"share\": %.2f, \"example\": ",
                    wobble.reversals / wobble.changes);
            tl_json_id(out, wobble.example);
            fputs("}", out);
        }
        fputs("}", out);
    }
}

static void write_events(FILE *out, const tl_console *console) {
    const tl_schema *schema = console->options.world->schema;
    size_t written = 0;
    for (int event = 0; event < tl_schema_count(schema, TL_EVENT); event++) {
        tl_rate rate = tl_server_event_rate(console->options.server, event);
        if (rate.messages > 0) {
            tl_json_item(out, written++);
            fputs("{\"name\": ", out);
            tl_json_text(out, tl_schema_shape(schema, TL_EVENT, event)->name);
            fprintf(out, ", \"bytes\": %.2f, \"changes\": %.2f}", rate.bytes, rate.messages);
        }
    }
}

tl_status tl_report_bandwidth(tl_console *console, const tl_order *order, FILE *out,
                              tl_error *error) {
    (void)order;
    (void)error;
    const tl_world *world = console->options.world;
    console->watched_until = uv_hrtime() + WATCH_SECONDS * TL_SECOND;
    fputs("{\"kinds\": [", out);
    for (size_t kind = 0; kind < world->stores.count; kind++) {
        const tl_store *store = world->stores.items[kind];
        tl_json_item(out, kind);
        fputs("{\"name\": ", out);
        tl_json_text(out, store->plan->shape.name);
        fprintf(out, ", \"entities\": %" PRIu32 ", \"fields\": [", store->count);
        write_fields(out, console, (int)kind);
        fputs("]}", out);
    }
    fputs("], \"events\": [", out);
    write_events(out, console);
    fputs("]}\n", out);
    return TL_OK;
}
