// Comparing is cheap and tracing is not, and what to trace is known only once it differs. So the
// causes come from a second pass, which traces nothing but the tick in question.
#include "cli/replay_compare.h"

#include "cli/replay_page.h"
#include "cli/replay_pair.h"
#include "cli/replay_tracer.h"
#include "host/folder.h"
#include "host/json.h"
#include "script/bundle.h"

#include <inttypes.h>

typedef struct side {
    const char *name;
    tl_world *world;
    tl_tracer *tracer;
    tl_page changes; // in the tick that differs
} side;

typedef struct comparison {
    tl_pass *pass;
    side sides[2];
    tl_pair *pair;
    uint64_t steps; // of the pass, up to the difference
    tl_difference difference;
    tl_page place;
} comparison;

// ---- Running

static void on_entry(void *context, const tl_journal_entry *entry) {
    const comparison *self = context;
    if (self->pair != NULL && entry->type == TL_ENTRY_SCRIPT) {
        tl_pair_doubt_all(self->pair);
    }
    for (int i = 0; i < 2 && self->sides[i].tracer != NULL; i++) {
        // The recorded scripts are replaced in their own world alone.
        if (i == 0 || entry->type != TL_ENTRY_SCRIPT) {
            tl_tracer_enter(self->sides[i].tracer, entry);
        }
    }
}

// What the other scripts say in the tick that differs is often the reason.
static void on_other_line(void *context, const char *line) {
    const comparison *self = context;
    if (self->pass->options.log || self->sides[1].tracer != NULL) {
        tl_pass_log(self->pass, self->sides[1].world, "other: ", line);
    }
}

static tl_status open_pass(comparison *self, const tl_pass_options *options, tl_error *error) {
    self->sides[1].world = NULL;
    TL_TRY(tl_pass_open(self->pass, options, error));
    self->sides[0].world = self->pass->world;
    self->sides[1].world = tl_game_world(tl_playback_other(self->pass->playback));
    return TL_OK;
}

static tl_status find_difference(comparison *self, tl_error *error) {
    self->pair = tl_pair_create(self->sides[0].world, self->sides[1].world, error);
    if (self->pair == NULL) {
        return TL_NO_MEMORY;
    }
    tl_status status = tl_pair_compare(self->pair, &self->difference, error);
    while (status == TL_OK && self->difference.subjects == 0 && tl_pass_step(self->pass)) {
        self->steps++;
        status = tl_pair_compare(self->pair, &self->difference, error);
    }
    tl_pair_destroy(self->pair);
    self->pair = NULL;
    return status;
}

static tl_status trace_step(comparison *self, tl_error *error) {
    for (int i = 0; i < 2; i++) {
        side *one = &self->sides[i];
        tl_tracer_options options = {.where = &self->difference.where,
                                     .out = one->changes.stream,
                                     .json = self->pass->options.json};
        one->tracer = tl_tracer_create(one->world, options, error);
        if (one->tracer == NULL) {
            return TL_NO_MEMORY;
        }
    }
    (void)tl_pass_step(self->pass);
    for (int i = 0; i < 2; i++) {
        if (tl_tracer_finish(self->sides[i].tracer, error) == TL_NO_MEMORY) {
            return TL_NO_MEMORY;
        }
    }
    return TL_OK;
}

static tl_status find_causes(comparison *self, tl_error *error) {
    tl_pass_options options = self->pass->options;
    options.log = false;
    tl_pass_close(self->pass);
    TL_TRY(open_pass(self, &options, error));
    for (uint64_t step = 1; step < self->steps; step++) {
        (void)tl_pass_step(self->pass);
    }
    tl_status status = trace_step(self, error);
    for (int i = 0; i < 2; i++) {
        tl_tracer_destroy(self->sides[i].tracer);
        self->sides[i].tracer = NULL;
    }
    return status;
}

// ---- Telling

// Of the entity that differs, in whichever world has it; or NULL.
static const char *kind_of(const comparison *self) {
    tl_subject subject = self->difference.where.subject;
    for (int i = 0; i < 2 && subject.tag == TL_SUBJECT_ENTITY; i++) {
        const tl_world *world = self->sides[i].world;
        int kind = tl_entity_kind(world, subject.id);
        if (kind >= 0) {
            return tl_world_plan(world, kind)->shape.name;
        }
    }
    return NULL;
}

static void print_value(const comparison *self, const side *one, const char *absent) {
    const tl_where *where = &self->difference.where;
    tl_facts facts;
    tl_fact fact;
    if (tl_facts_read(one->world, tl_where_subject(where, one->world), &facts) &&
        tl_where_find(where, one->world, &facts, &fact)) {
        tl_fact_write(stdout, one->world, &fact);
    } else {
        fputs(absent, stdout);
    }
}

static void print_json(const comparison *self) {
    const tl_where *where = &self->difference.where;
    const char *kind = kind_of(self);
    printf("{\"difference\": {\"tick\": %" PRIu64 ", \"where\": ", self->pass->world->tick);
    tl_json_text(stdout, self->place.text);
    printf(", \"entity\": ");
    tl_json_id(stdout, kind != NULL ? where->subject.id : 0);
    printf(", \"kind\": ");
    tl_json_value(stdout, kind != NULL ? tl_text(kind) : tl_none());
    printf(", \"field\": ");
    tl_json_value(stdout, where->name[0] != '\0' ? tl_text(where->name) : tl_none());
    printf(", \"count\": %" PRIu64, self->difference.subjects);
    for (const side *one = self->sides; one < self->sides + 2; one++) {
        printf(",\n\"%s\": {\"value\": ", one->name);
        print_value(self, one, "null");
        printf(", \"changes\": [%s]}", one->changes.text);
    }
    printf("},\n");
}

static void print_text(const comparison *self) {
    const char *kind = kind_of(self);
    printf("At tick %" PRIu64 ", %s", self->pass->world->tick, self->place.text);
    if (kind != NULL) {
        printf(" (%s)", kind);
    }
    printf(" differs.\n");
    for (const side *one = self->sides; one < self->sides + 2; one++) {
        printf("  %-10s", one->name);
        print_value(self, one, "does not exist");
        printf("\n");
        for (const char *line = one->changes.text; *line != '\0'; line = strchr(line, '\n') + 1) {
            printf("    %.*s\n", (int)strcspn(line, "\n"), line);
        }
        if (self->steps > 0 && one->changes.text[0] == '\0') {
            printf("    unchanged in this tick\n");
        }
    }
    if (self->steps == 0) {
        printf("No tick has run: the cause is the other scripts' start handler or migration.\n");
    }
    if (self->difference.subjects > 1) {
        printf("In all, %" PRIu64 " things differ.\n", self->difference.subjects);
    }
    printf("\n");
}

static tl_status compare(comparison *self, const tl_pass_options *options, tl_error *error) {
    TL_TRY(open_pass(self, options, error));
    TL_TRY(find_difference(self, error));
    if (self->difference.subjects == 0) {
        bool whole = self->pass->failure.status == TL_OK;
        fputs(options->json ? "{\"difference\": null, "
              : whole       ? "Nothing differs.\n\n"
                            : "",
              stdout);
        return tl_pass_conclude(self->pass, error);
    }
    TL_TRY(self->steps > 0 ? find_causes(self, error) : TL_OK);
    tl_where_write(self->place.stream, &self->difference.where);
    if (!tl_page_finish(&self->place) || !tl_page_finish(&self->sides[0].changes) ||
        !tl_page_finish(&self->sides[1].changes)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_progress_wipe(options->progress);
    (options->json ? print_json : print_text)(self);
    uint64_t tick = tl_world_tick(self->pass->world);
    TL_TRY(tl_pass_conclude(self->pass, error));
    return TL_FAIL(error, TL_REFUSED, "the scripts first differ at tick %" PRIu64 ", in %s", tick,
                   self->place.text);
}

// ---- The whole

static tl_status read_module(void *folder, const char *path, tl_bytes *source, tl_error *error) {
    return tl_game_folder_read(folder, path, source, error);
}

// A handler that ran out of steps in the record should do so again.
static tl_status copy_limits(const tl_pass_options *options, tl_game_options *other,
                             tl_error *error) {
    tl_writer script = {.allocator = &(tl_allocator){0}};
    tl_game_options recorded = {0};
    tl_status status =
        tl_archive_read_script(options->archive, tl_pass_start(options).script, &script, error);
    if (status == TL_OK) {
        tl_bytes bundle = tl_writer_bytes(&script);
        status = tl_bundle_open(&bundle, &recorded, error);
    }
    other->budget = recorded.budget;
    other->megabytes = recorded.megabytes;
    tl_writer_free(&script);
    return status;
}

tl_status tl_replay_compare(tl_pass *pass, tl_pass_options options, const char *game,
                            tl_error *error) {
    tl_game_folder folder;
    TL_TRY(tl_game_folder_open(&folder, game, error));
    comparison self = {.pass = pass, .sides = {{.name = "recorded"}, {.name = "other"}}};
    tl_game_options other = {.name = folder.script_path,
                             .source = {folder.script, folder.script_size},
                             .log = on_other_line,
                             .context = &self,
                             .read = read_module,
                             .files = &folder};
    options.other = &other;
    options.entry = on_entry;
    options.context = &self;

    tl_status status = copy_limits(&options, &other, error);
    if (status == TL_OK) {
        bool opened = tl_page_open(&self.place) && tl_page_open(&self.sides[0].changes) &&
                      tl_page_open(&self.sides[1].changes);
        status = opened ? compare(&self, &options, error) : TL_OUT_OF_MEMORY(error);
    }
    tl_page_close(&self.place);
    tl_page_close(&self.sides[0].changes);
    tl_page_close(&self.sides[1].changes);
    tl_game_folder_close(&folder);
    return status;
}
