// What is told of scenes and servers: to players, to the dashboard, and to Prometheus.
#include "host/realm.h"

#include "host/clock.h"
#include "host/exposition.h"
#include "host/json.h"

#include <inttypes.h>

enum {
    MAX_PUBLIC_SCENES = 1000, // in one answer
    MAX_LISTED_SCENES = 200,
};

typedef struct listing {
    const tl_realm *realm;
    FILE *out;
    const char *sought; // or NULL
    size_t found;
} listing;

static void list_scenes(listing *self, void (*visit)(void *context, const tl_scene_card *card)) {
    const tl_place *main = tl_realm_find(self->realm, TL_MAIN_SCENE);
    if (tl_place_is_open(main) && main->venue->handed_in) {
        visit(self, &main->card);
    }
    if (self->realm->registry != NULL) {
        self->realm->registry->list(self->realm->registry, visit, self);
    }
}

static void list_servers(listing *self, void (*visit)(void *context, const tl_server_card *card)) {
    tl_registry *registry = self->realm->registry;
    if (registry != NULL && registry->list_servers != NULL) {
        registry->list_servers(registry, visit, self);
    }
}

static void begin_scene(const listing *self, const tl_scene_info *scene) {
    tl_json_item(self->out, self->found - 1);
    fprintf(self->out, "{\"name\": \"%s\", \"type\": ", scene->name);
    tl_json_text(self->out, scene->type);
    fprintf(self->out, ", \"players\": %" PRIu32 ", \"capacity\": %" PRIu32, scene->players,
            scene->capacity);
}

// ---- For players

static void write_public_scene(void *context, const tl_scene_card *card) {
    listing *self = context;
    if (card->scene.is_public && strcmp(card->scene.name, TL_MAIN_SCENE) != 0 &&
        (self->sought == NULL || strcmp(self->sought, card->scene.type) == 0) &&
        ++self->found <= MAX_PUBLIC_SCENES) {
        begin_scene(self, &card->scene);
        fputs("}", self->out);
    }
}

static void write_url(void *context, const tl_server_card *server) {
    listing *self = context;
    tl_json_item(self->out, self->found++);
    tl_json_text(self->out, server->url);
}

void tl_realm_write_public_scenes(tl_realm *realm, const tl_order *order, FILE *out) {
    listing scenes = {realm, out, tl_order_text(order, "type"), 0};
    fputs("{\"scenes\": [", out);
    list_scenes(&scenes, write_public_scene);
    fprintf(out, "], \"found\": %zu, \"servers\": [", scenes.found);
    list_servers(&(listing){realm, .out = out}, write_url);
    fputs("]}\n", out);
}

// ---- For operators

static void write_scene(void *context, const tl_scene_card *card) {
    listing *self = context;
    if ((self->sought != NULL && strstr(card->scene.name, self->sought) == NULL &&
         strcmp(card->scene.type, self->sought) != 0) ||
        ++self->found > MAX_LISTED_SCENES) {
        return;
    }
    const tl_place *place = tl_realm_find(self->realm, card->scene.name);
    begin_scene(self, &card->scene);
    if (tl_place_is_open(place)) {
        bool stuck = uv_hrtime() - place->heard_at > TL_STALL_SECONDS * TL_SECOND;
        fprintf(self->out, ", \"state\": \"%s\", \"entities\": %" PRIu32 ", \"tick_ms\": %.4f}",
                place->status.work.ticks == 0 ? "loading"
                : stuck                       ? "stuck"
                                              : "running",
                place->status.entities, place->tick_time / (double)TL_MILLISECOND);
    } else if (card->awake && !card->holder.is_this && card->holder.url[0] != '\0') {
        fputs(", \"state\": \"elsewhere\", \"url\": ", self->out);
        tl_json_text(self->out, card->holder.url);
        fputs("}", self->out);
    } else {
        fprintf(self->out, ", \"state\": \"%s\"}", card->awake ? "stopped" : "asleep");
    }
}

static void write_server(void *context, const tl_server_card *server) {
    listing *self = context;
    tl_json_item(self->out, self->found++);
    fputs("{\"name\": ", self->out);
    tl_json_text(self->out, server->name);
    fputs(", \"url\": ", self->out);
    tl_json_text(self->out, server->url);
    fprintf(self->out, ", \"scenes\": %" PRIu32 ", \"players\": %" PRIu32 ", \"is_this\": %s}",
            server->scenes, server->players, server->is_this ? "true" : "false");
}

void tl_realm_write_scenes(tl_realm *realm, const tl_order *order, FILE *out) {
    listing scenes = {realm, out, tl_order_text(order, "find"), 0};
    fputs("{\"scenes\": [", out);
    list_scenes(&scenes, write_scene);
    fprintf(out, "], \"found\": %zu, \"loaded\": %" PRIu32 ", \"has_scenes\": %s, \"servers\": [",
            scenes.found, realm->loaded, realm->has_scenes ? "true" : "false");
    list_servers(&(listing){realm, .out = out}, write_server);
    fputs("], \"unready\": ", out);
    tl_json_text(out, realm->unready.message);
    fputs("}\n", out);
}

// ---- For Prometheus. Scenes are counted by type, since their names come and go.

typedef enum figure {
    LOADED,
    PLAYERS,
    ENTITIES,
    STUCK,
    LOADS,
    STOPS,
    TICKS,
    SECONDS,
    SKIPPED,
    FAILURES,
    BYTES,
    FIGURES,
} figure;

static void count_type(const tl_realm *realm, const tl_type_work *type, double figures[FIGURES]) {
    uint64_t now = uv_hrtime();
    for (size_t i = 0; i < realm->places.count; i++) {
        const tl_place *place = realm->places.items[i];
        if (tl_place_is_open(place) && strcmp(place->card.scene.type, type->type) == 0) {
            figures[LOADED]++;
            figures[PLAYERS] += place->status.scene.players;
            figures[ENTITIES] += place->status.entities;
            figures[STUCK] += now - place->heard_at > TL_STALL_SECONDS * TL_SECOND;
        }
    }
    figures[LOADS] = (double)type->loads;
    figures[STOPS] = (double)type->failures;
    figures[TICKS] = (double)type->work.ticks;
    figures[SECONDS] = (double)type->work.time / (double)TL_SECOND;
    figures[SKIPPED] = (double)type->work.skipped;
    figures[FAILURES] = (double)type->work.failures;
    figures[BYTES] = (double)type->work.bytes_sent;
}

static void write_types(FILE *out, const tl_realm *realm) {
    static const char *const families[FIGURES][2] = {
        [LOADED] = {"tellus_scenes_loaded", "Scenes that this server is running."},
        [PLAYERS] = {"tellus_scenes_players", "Players in those, and seats that are reserved."},
        [ENTITIES] = {"tellus_scenes_entities", "Entities in those."},
        [STUCK] = {"tellus_scenes_stuck", "Those that have not ticked for some seconds."},
        [LOADS] = {"tellus_scenes_loads_total", "Scenes that were made or loaded."},
        [STOPS] = {"tellus_scenes_failed_total", "Scenes that could not be loaded or kept."},
        [TICKS] = {"tellus_scenes_ticks_total", "Ticks of scenes."},
        [SECONDS] = {"tellus_scenes_tick_seconds_total", "The time of those."},
        [SKIPPED] = {"tellus_scenes_ticks_skipped_total", "Ticks given up after stalls."},
        [FAILURES] = {"tellus_scenes_script_failures_total", "Calls of handlers that failed."},
        [BYTES] = {"tellus_scenes_sent_bytes_total", "To players, without headers."},
    };
    double figures[TL_MAX_COUNTED_TYPES][FIGURES] = {{0}};
    for (size_t type = 0; type < realm->types.count; type++) {
        count_type(realm, &realm->types.items[type], figures[type]);
    }
    for (figure one = 0; one < FIGURES; one++) {
        tl_metric_introduce(out, families[one][0], families[one][1]);
        for (size_t type = 0; type < realm->types.count; type++) {
            tl_metric_sample(out, families[one][0],
                             TL_LABELS("type", realm->types.items[type].type), figures[type][one]);
        }
    }
}

static void count_scene(void *context, const tl_scene_card *card) {
    (void)card;
    ((listing *)context)->found++;
}

static void count_server(void *context, const tl_server_card *card) {
    (void)card;
    ((listing *)context)->found++;
}

void tl_realm_write_metrics(tl_realm *realm, const tl_order *order, FILE *out) {
    (void)order;
    listing scenes = {.realm = realm};
    listing servers = {.realm = realm};
    list_scenes(&scenes, count_scene);
    list_servers(&servers, count_server);
    tl_metric_introduce(out, "tellus_build_info", "The version of Tellus, and the game's name.");
    tl_metric_sample(out, "tellus_build_info",
                     TL_LABELS("version", TL_VERSION, "game", realm->game), 1);
    tl_metric(out, "tellus_ready", "Whether /readyz says so.", realm->unready.status == TL_OK);
    tl_metric(out, "tellus_servers", "In the cluster, with this one.",
              (double)TL_MAX(servers.found, 1U));
    tl_metric(out, "tellus_scenes", "Of the whole game, loaded or not.", (double)scenes.found);
    tl_metric(out, "tellus_scene_threads", "In the pool that runs scenes.",
              tl_rota_threads(realm->commons->rota));
    write_types(out, realm);
    tl_metric(out, "process_start_time_seconds", "Since 1970.", realm->start_time);
    tl_metric(out, "process_cpu_seconds_total", "Of all threads.", tl_process_cpu_seconds());
    size_t resident = 0;
    if (uv_resident_set_memory(&resident) == 0) {
        tl_metric(out, "process_resident_memory_bytes", "Memory in use.", (double)resident);
    }
}
