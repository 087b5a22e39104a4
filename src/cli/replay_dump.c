#include "cli/replay_dump.h"

#include "host/facts.h"
#include "host/json.h"

typedef struct dump {
    FILE *out;
    const tl_world *world;
    size_t written; // in the present list
} dump;

static void write_subject(void *context, tl_subject subject) {
    dump *self = context;
    fputs(self->written++ > 0 ? ",\n" : "\n", self->out);
    tl_subject_write(self->out, self->world, subject);
}

tl_status tl_dump_world(FILE *out, const tl_world *world, tl_error *error) {
    static const char *const lists[] = {[TL_SUBJECT_ENTITY] = "entities",
                                        [TL_SUBJECT_PLAYER] = "players",
                                        [TL_SUBJECT_TIMER] = "timers",
                                        [TL_SUBJECT_PLANE] = "planes",
                                        [TL_SUBJECT_REQUEST] = "requests"};
    fputs("\"game\": ", out);
    tl_json_text(out, world->schema->settings.name);
    fputs(",\n\"world\": ", out);
    tl_subject_write(out, world, (tl_subject){.tag = TL_SUBJECT_WORLD});
    fputs(",\n", out);

    tl_status status = TL_OK;
    for (tl_subject_tag tag = 0; status == TL_OK && tag < TL_COUNT_OF(lists); tag++) {
        fprintf(out, "\"%s\": [", lists[tag]);
        status = tl_subjects_visit(world, tag, write_subject, &(dump){out, world, 0}, error);
        fputs("\n],\n", out);
    }
    return status;
}
