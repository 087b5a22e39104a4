#include "host/jitter.h"

#include <tellus/server.h>

enum {
    WOBBLES = 1 + TL_MAX_FIELDS, // for each kind
    STAY_SECONDS = 4,            // of an entity in the sample
    MEMORY_SECONDS = 5,
};

// One number of one entity.
typedef struct course {
    int64_t value;
    uint64_t changed; // a tick
    int direction;    // of that change
} course;

typedef struct tl_followed {
    tl_entity entity; // or zero
    course axes[TL_AXES];
    course fields[TL_MAX_FIELDS];
} followed;

void tl_jitter_free(tl_jitter *jitter) {
    tl_free(NULL, jitter->wobbles.items);
    tl_free(NULL, jitter->sample);
    *jitter = (tl_jitter){0};
}

static bool start(tl_jitter *self, const tl_world *world) {
    tl_jitter_free(self);
    self->sample = tl_allocate(NULL, TL_JITTER_SAMPLE, sizeof *self->sample);
    if (self->sample == NULL || !TL_EXTEND(NULL, &self->wobbles, world->stores.count * WOBBLES)) {
        return false;
    }
    self->schema = world->schema;
    return true;
}

// A turn is a reversal only if it comes within a quarter of a second.
static void follow_course(const tl_world *world, tl_entity entity, course *one, int64_t value,
                          tl_wobble *wobble) {
    int direction = TL_COMPARE(value, one->value);
    if (direction == 0) {
        return;
    }
    uint64_t soon = (uint64_t)TL_MAX(world->schema->settings.tick_rate / 4, 1);
    if (one->direction != 0) {
        wobble->changes++;
    }
    if (direction == -one->direction && world->tick - one->changed <= soon) {
        wobble->reversals++;
        wobble->example = entity;
    }
    *one = (course){value, world->tick, direction};
}

// Strings, lists and maps have no direction.
static int64_t number_in(const tl_world *world, const tl_record *record, int field) {
    const tl_format *format = tl_world_plan(world, record->kind)->columns[field].format;
    return format->stride == 0 ? (int64_t)tl_world_cell(world, record, field)->word : 0;
}

static void follow(tl_jitter *self, const tl_world *world, followed *one) {
    const tl_record *record = one->entity != 0 ? tl_world_record(world, one->entity) : NULL;
    if (record == NULL) {
        one->entity = 0;
        return;
    }
    tl_wobble *wobbles = &self->wobbles.items[(size_t)record->kind * WOBBLES];
    for (int axis = 0; axis < TL_AXES; axis++) {
        follow_course(world, one->entity, &one->axes[axis], record->pose[axis], &wobbles[0]);
    }
    for (int field = 0; field < tl_world_plan(world, record->kind)->shape.field_count; field++) {
        follow_course(world, one->entity, &one->fields[field], number_in(world, record, field),
                      &wobbles[1 + field]);
    }
}

static void draw(tl_jitter *self, const tl_world *world) {
    uint32_t index = world->changed.items[tl_random_below(&self->random, world->changed.count)];
    const tl_record *record = &world->records.items[index];
    for (int i = 0; i < TL_JITTER_SAMPLE; i++) {
        if (self->sample[i].entity == record->id && record->id != 0) {
            return;
        }
    }
    followed *one = &self->sample[self->next++ % TL_JITTER_SAMPLE];
    *one = (followed){.entity = record->id};
    for (int axis = 0; axis < TL_AXES; axis++) {
        one->axes[axis].value = record->pose[axis];
    }
    int fields = record->id != 0 ? tl_world_plan(world, record->kind)->shape.field_count : 0;
    for (int field = 0; field < fields; field++) {
        one->fields[field].value = number_in(world, record, field);
    }
}

void tl_jitter_look(tl_jitter *jitter, const tl_world *world) {
    if (jitter->schema != world->schema && !start(jitter, world)) {
        return;
    }
    int rate = world->schema->settings.tick_rate;
    for (size_t i = 0; world->tick % (uint64_t)rate == 0 && i < jitter->wobbles.count; i++) {
        jitter->wobbles.items[i].changes *= 1 - 1.0 / MEMORY_SECONDS;
        jitter->wobbles.items[i].reversals *= 1 - 1.0 / MEMORY_SECONDS;
    }
    for (int i = 0; i < TL_JITTER_SAMPLE; i++) {
        follow(jitter, world, &jitter->sample[i]);
    }
    int draws = TL_MAX(TL_JITTER_SAMPLE / (STAY_SECONDS * rate), 1);
    for (int i = 0; i < draws && world->changed.count > 0; i++) {
        draw(jitter, world);
    }
}

tl_wobble tl_jitter_of(const tl_jitter *jitter, const tl_world *world, int kind, int field) {
    return jitter->schema == world->schema
               ? jitter->wobbles.items[(size_t)kind * WOBBLES + (size_t)(field - TL_FIELD_POSE)]
               : (tl_wobble){0};
}
