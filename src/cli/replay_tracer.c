#include "cli/replay_tracer.h"

#include "base/guess.h"
#include "cli/replay_cause.h"
#include "cli/replay_origins.h"
#include "cli/replay_page.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BULKY = 256 // bytes of JSON, above which a value is read again only if it was written
};

typedef struct reading {
    bool exists; // the subject
    char *json;  // NULL if it has no such fact
    size_t size;
} reading;

struct tl_tracer {
    tl_world *world;
    tl_tracer_options options;
    tl_rules rules; // the world's own
    tl_cause cause; // of whatever has happened since the last look
    bool touched;   // the subject, since then
    reading last;
    size_t lines;

    tl_origins origins; // as they are to be told
    tl_page scratch;
    bool out_of_memory;

    bool found;       // ever
    tl_error lacking; // why not, if the subject has been seen
};

// ---- Looking

static void explain_lack(tl_tracer *self, tl_subject subject, const tl_facts *facts) {
    const char *name = self->options.where->name;
    tl_word_guess guess = tl_guess_begin(name);
    char names[sizeof self->lacking.message] = "";
    for (int i = facts->count - 1; i >= 0; i--) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used > 0 ? ", " : "",
                 facts->items[i].name);
        tl_guess_offer(&guess, facts->items[i].name);
    }
    const char *what = subject.tag == TL_SUBJECT_ENTITY ? facts->items[0].value.text
                                                        : tl_subject_word(subject.tag);
    if (guess.best != NULL) {
        tl_error_set(&self->lacking, TL_NOT_FOUND, "that %s has no '%s' (did you mean '%s'?)", what,
                     name, guess.best);
    } else {
        tl_error_set(&self->lacking, TL_NOT_FOUND, "that %s has no '%s', only %s", what, name,
                     names);
    }
}

// Its text lasts until the next.
static reading take_reading(tl_tracer *self, tl_subject subject) {
    tl_facts facts;
    tl_fact fact;
    if (!tl_facts_read(self->world, subject, &facts)) {
        return (reading){0};
    }
    if (!tl_where_find(self->options.where, self->world, &facts, &fact)) {
        if (!self->last.exists || self->cause.type == TL_CAUSE_RELOAD) {
            explain_lack(self, subject, &facts);
        }
        return (reading){.exists = true};
    }
    self->found = true;
    tl_fact_write(self->scratch.stream, self->world, &fact);
    self->out_of_memory |= !tl_page_finish(&self->scratch);
    return (reading){true, self->scratch.text, self->scratch.size};
}

static const char *name_change(const tl_tracer *self, reading now) {
    bool entity = self->options.where->subject.tag == TL_SUBJECT_ENTITY;
    if (self->cause.type == TL_CAUSE_START) {
        return "found";
    }
    if (now.exists != self->last.exists) {
        return !now.exists ? "removed" : entity ? "spawned" : "added";
    }
    return now.json == NULL ? "dropped" : self->last.json == NULL ? "added" : "changed";
}

static void tell_json(const tl_tracer *self, reading now) {
    FILE *out = self->options.out;
    fprintf(out, "%s\n{\"tick\": %" PRIu64 ", \"change\": \"%s\"", self->lines > 0 ? "," : "",
            self->world->tick, name_change(self, now));
    if (self->last.json != NULL) {
        fprintf(out, ", \"old\": %s", self->last.json);
    }
    if (now.json != NULL) {
        fprintf(out, ", \"new\": %s", now.json);
    }
    fputs(", \"cause\": ", out);
    tl_cause_write_json(out, &self->cause);
    const char *origin = tl_origins_find(&self->origins, self->cause.timer);
    fprintf(out, "%s}", origin != NULL ? origin : "");
}

static void tell_text(const tl_tracer *self, reading now) {
    FILE *out = self->options.out;
    fprintf(out, "tick %" PRIu64 ": ", self->world->tick);
    if (self->last.json != NULL && now.json != NULL) {
        fprintf(out, "%s -> %s ", self->last.json, now.json);
    } else {
        fprintf(out, "%s with %s ", name_change(self, now),
                now.json != NULL ? now.json : self->last.json);
    }
    tl_cause_write_text(out, &self->cause);
    const char *origin = tl_origins_find(&self->origins, self->cause.timer);
    fprintf(out, "%s\n", origin != NULL ? origin : "");
}

static bool may_have_changed(const tl_tracer *self, tl_subject subject) {
    const tl_record *record =
        subject.tag == TL_SUBJECT_ENTITY ? tl_world_record(self->world, subject.id) : NULL;
    return self->touched || self->last.size <= BULKY || self->cause.type == TL_CAUSE_RELOAD ||
           (record != NULL && record->changes != 0) || !tl_subject_exists(self->world, subject);
}

static void look(tl_tracer *self) {
    tl_subject subject = tl_where_subject(self->options.where, self->world);
    if (!may_have_changed(self, subject)) {
        return;
    }
    self->touched = false;
    reading now = take_reading(self, subject);
    if (self->out_of_memory) {
        return;
    }
    bool both = now.json != NULL && self->last.json != NULL;
    if (both ? strcmp(now.json, self->last.json) != 0 : now.json != self->last.json) {
        if (self->cause.type != TL_CAUSE_START || self->options.tell_start) {
            tl_progress_wipe(self->options.progress);
            (self->options.json ? tell_json : tell_text)(self, now);
            self->lines++;
        }
        free(self->last.json);
        self->last.json = now.json != NULL ? strdup(now.json) : NULL;
        self->last.size = now.size;
        self->out_of_memory = now.json != NULL && self->last.json == NULL;
    }
    self->last.exists = now.exists;
}

static void touch(void *context, tl_subject subject) {
    tl_tracer *self = context;
    tl_subject followed = tl_where_subject(self->options.where, self->world);
    self->touched |= subject.tag == followed.tag && subject.id == followed.id;
}

// ---- Origins

static const char *describe_origin(tl_tracer *self) {
    FILE *out = self->scratch.stream;
    if (self->options.json) {
        fprintf(out, ", \"origin\": {\"tick\": %" PRIu64 ", \"cause\": ", self->world->tick);
        tl_cause_write_json(out, &self->cause);
        fputs("}", out);
    } else {
        fprintf(out, ", set going at tick %" PRIu64 " ", self->world->tick);
        tl_cause_write_text(out, &self->cause);
    }
    self->out_of_memory |= !tl_page_finish(&self->scratch);
    return self->out_of_memory ? NULL : self->scratch.text;
}

// New timers are the doing of a player or of the outside, or else of whatever was behind the timer
// that started them.
static void note_origins(tl_tracer *self) {
    if (self->origins.last != self->world->timers.last) {
        bool outside = self->cause.type == TL_CAUSE_REPLY || self->cause.type == TL_CAUSE_BACKEND ||
                       self->cause.scene[0] != '\0';
        const char *text = self->cause.player != 0 || outside
                               ? describe_origin(self)
                               : tl_origins_find(&self->origins, self->cause.timer);
        self->out_of_memory |= !tl_origins_assign(&self->origins, self->world, text);
    }
}

// ---- Standing in for the rules

static void settle(tl_tracer *self) {
    look(self);
    note_origins(self);
}

static void begin(tl_tracer *self, tl_cause cause) {
    settle(self);
    self->cause = cause;
}

// The player has been added by now, and that belongs to the joining.
static void on_join(void *context, tl_world *world, tl_player player) {
    tl_tracer *self = context;
    self->cause = tl_cause_by_player(TL_CAUSE_JOIN, world, player);
    self->rules.join(self->rules.context, world, player);
}

static void on_leave(void *context, tl_world *world, tl_player player) {
    tl_tracer *self = context;
    begin(self, tl_cause_by_player(TL_CAUSE_LEAVE, world, player));
    self->rules.leave(self->rules.context, world, player);
}

static void on_tick(void *context, tl_world *world) {
    tl_tracer *self = context;
    begin(self, (tl_cause){.type = TL_CAUSE_TICK});
    self->rules.tick(self->rules.context, world);
}

static void on_timer(void *context, tl_world *world, const tl_timer_call *call) {
    tl_tracer *self = context;
    begin(self, tl_cause_by_timer(call));
    self->rules.timer(self->rules.context, world, call);
}

// The arguments last no longer than the call, so this looks at once, unless all is to be undone.
static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    tl_tracer *self = context;
    begin(self, tl_cause_by_command(world, player, command, args));
    const char *refusal = self->rules.command(self->rules.context, world, player, command, args);
    if (refusal == NULL && !world->rule_failed) {
        settle(self);
    }
    self->cause.arguments = NULL;
    return refusal;
}

static void on_reply(void *context, tl_world *world, const tl_reply *reply) {
    tl_tracer *self = context;
    begin(self, tl_cause_by_reply(reply));
    self->rules.reply(self->rules.context, world, reply);
}

// Its body lasts no longer than a command's arguments do.
static tl_status on_call(void *context, tl_world *world, const tl_call *call, tl_error *error) {
    tl_tracer *self = context;
    begin(self, tl_cause_by_backend(call));
    tl_status status = self->rules.call(self->rules.context, world, call, error);
    if (status == TL_OK && !world->rule_failed) {
        settle(self);
    }
    self->cause.body = (tl_bytes){0};
    return status;
}

// What has been unpacked by the time that the player is known belongs to its arrival.
static void on_crossing(void *context, tl_crossing crossing) {
    tl_tracer *self = context;
    if (crossing.tag != TL_CROSSING_ARRIVAL || crossing.player == 0) {
        settle(self);
    }
    self->cause = tl_cause_by_crossing(self->world, crossing);
}

// Each reload puts new rules in the tracer's place.
static void stand_in(tl_tracer *self) {
    tl_rules *rules = &self->world->rules;
    if (rules->context != self) {
        self->rules = *rules;
        *rules = (tl_rules){.context = self,
                            .join = rules->join != NULL ? on_join : NULL,
                            .leave = rules->leave != NULL ? on_leave : NULL,
                            .tick = rules->tick != NULL ? on_tick : NULL,
                            .command = rules->command != NULL ? on_command : NULL,
                            .timer = rules->timer != NULL ? on_timer : NULL,
                            .reply = rules->reply != NULL ? on_reply : NULL,
                            .call = rules->call != NULL ? on_call : NULL};
    }
}

// ---- The whole

tl_tracer *tl_tracer_create(tl_world *world, tl_tracer_options options, tl_error *error) {
    tl_tracer *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL || !tl_page_open(&self->scratch)) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->world = world;
    self->options = options;
    world->witness = (tl_witness){touch, self, on_crossing};
    stand_in(self);
    look(self);
    return self;
}

void tl_tracer_destroy(tl_tracer *tracer) {
    if (tracer == NULL) {
        return;
    }
    if (tracer->world->rules.context == tracer) {
        tracer->world->rules = tracer->rules;
    }
    tracer->world->witness = (tl_witness){0};
    tl_origins_free(&tracer->origins);
    tl_page_close(&tracer->scratch);
    free(tracer->last.json);
    tl_free(NULL, tracer);
}

void tl_tracer_enter(tl_tracer *tracer, const tl_journal_entry *entry) {
    stand_in(tracer);
    if (entry->type == TL_ENTRY_STEP) {
        begin(tracer, (tl_cause){.type = TL_CAUSE_STEP}); // which moves things before any rule runs
    } else if (entry->type == TL_ENTRY_JOIN) {
        begin(tracer, (tl_cause){.type = TL_CAUSE_JOIN});
    } else if (entry->type == TL_ENTRY_KICK) {
        begin(tracer, (tl_cause){.type = TL_CAUSE_OPERATOR});
    } else if (entry->type == TL_ENTRY_SCRIPT) {
        begin(tracer, (tl_cause){.type = TL_CAUSE_RELOAD});
    }
}

tl_status tl_tracer_finish(tl_tracer *tracer, tl_error *error) {
    look(tracer);
    if (tracer->out_of_memory) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (tracer->lacking.status != TL_OK && !tracer->found) {
        return TL_FAIL(error, TL_NOT_FOUND, "%s", tracer->lacking.message);
    }
    if (!tracer->found) {
        return TL_FAIL(error, TL_NOT_FOUND, "there was no such %s in the ticks replayed",
                       tl_subject_word(tracer->options.where->subject.tag));
    }
    return TL_OK;
}
