#include "cli/replay_dump.h"

#include "cli/replay_facts.h"
#include "cli/replay_json.h"

typedef struct dump {
    FILE *out;
    const tl_world *world;
    size_t written; // in the present list
} dump;

static void write_facts(const dump *self, const tl_fact *facts, int count) {
    for (int i = 0; i < count; i++) {
        tl_json_member(self->out, (size_t)i, facts[i].name);
        tl_fact_write(self->out, self->world, &facts[i]);
    }
}

static void write_subject(void *context, tl_subject subject) {
    dump *self = context;
    tl_facts facts;
    (void)tl_facts_read(self->world, subject, &facts);
    fputs(self->written++ > 0 ? ",\n{" : "\n{", self->out);
    if (subject.tag != TL_SUBJECT_PLANE) {
        fputs("\"id\": ", self->out);
        tl_json_id(self->out, subject.id);
        fputs(", ", self->out);
    }
    write_facts(self, facts.items, facts.first_field);
    if (subject.tag == TL_SUBJECT_ENTITY) {
        fputs(", \"fields\": {", self->out);
        write_facts(self, facts.items + facts.first_field, facts.count - facts.first_field);
        fputs("}", self->out);
    }
    fputs("}", self->out);
}

tl_status tl_dump_world(FILE *out, const tl_world *world, tl_error *error) {
    static const char *const lists[] = {[TL_SUBJECT_ENTITY] = "entities",
                                        [TL_SUBJECT_PLAYER] = "players",
                                        [TL_SUBJECT_TIMER] = "timers",
                                        [TL_SUBJECT_PLANE] = "planes",
                                        [TL_SUBJECT_REQUEST] = "requests"};
    tl_facts facts;
    (void)tl_facts_read(world, (tl_subject){.tag = TL_SUBJECT_WORLD}, &facts);
    fputs("\"game\": ", out);
    tl_json_text(out, world->schema->settings.name);
    fputs(",\n\"world\": {", out);
    write_facts(&(dump){out, world, 0}, facts.items, facts.count);
    fputs("},\n", out);

    tl_status status = TL_OK;
    for (tl_subject_tag tag = 0; status == TL_OK && tag < TL_COUNT_OF(lists); tag++) {
        fprintf(out, "\"%s\": [", lists[tag]);
        status = tl_subjects_visit(world, tag, write_subject, &(dump){out, world, 0}, error);
        fputs("\n],\n", out);
    }
    return status;
}
