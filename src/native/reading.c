// The replica, by name and through pointers.
#include "native/native.h"

static bool give(tl_value *out, tl_value value) {
    *out = value;
    return value.tag != TL_VALUE_NONE;
}

const tl_shape *tl_native_shape(const tl_native *native, tl_entity entity) {
    int kind = tl_client_kind(native->client, entity);
    return kind >= 0 ? tl_schema_shape(tl_client_schema(native->client), TL_KIND, kind) : NULL;
}

const char *tl_native_kind(const tl_native *native, tl_entity entity) {
    const tl_shape *shape = tl_native_shape(native, entity);
    return shape != NULL ? shape->name : "";
}

bool tl_native_get(const tl_native *native, tl_entity entity, const char *field, tl_value *value) {
    const tl_shape *shape = tl_native_shape(native, entity);
    int number = shape != NULL && field != NULL ? tl_shape_find(shape, field) : -1;
    return give(value, tl_client_get(native->client, entity, number));
}

// The results may overwrite what they are read from.
bool tl_value_at(const tl_value *list_or_map, uint32_t index, tl_value *key, tl_value *item) {
    tl_value whole = *list_or_map;
    if (key != NULL) {
        *key = tl_value_key(whole, index);
    }
    *item = tl_value_item(whole, index);
    return (whole.tag == TL_VALUE_LIST || whole.tag == TL_VALUE_MAP) && index < whole.count;
}

bool tl_value_named(const tl_value *map, const char *key, tl_value *item) {
    return give(item, tl_value_find(*map, tl_text(key)));
}

// ---- The moment to draw

double tl_native_draw_tick(const tl_native *native) {
    return tl_client_draw_tick(native->client, native->now);
}

void tl_native_pose(const tl_native *native, tl_entity entity, tl_pose *pose) {
    *pose = tl_client_pose_at(native->client, entity, tl_native_draw_tick(native));
}

// Gives the seconds since the step began. An entity that is not held has one with no pairs.
static double read_step(const tl_native *self, tl_entity entity, tl_step *step) {
    if (!tl_client_holds(self->client, entity)) {
        *step = (tl_step){0};
        return 0;
    }
    double tick = tl_native_draw_tick(self);
    const tl_animation *queue = tl_client_animation(self->client, entity, tick, NULL);
    (void)tl_animation_step(queue, 0, TL_ALL_PAIRS, step);
    return tl_client_elapsed(self->client, entity, tick);
}

bool tl_native_step(tl_native *native, tl_entity entity, const char *key, tl_value *value) {
    (void)read_step(native, entity, &native->step);
    tl_step_value found = tl_step_get(&native->step, key != NULL ? key : "").value;
    switch (found.type) {
    case TL_STEP_BOOL:
        return give(value, tl_bool(found.truth));
    case TL_STEP_NUMBER:
        return give(value, tl_number(found.number));
    case TL_STEP_TOKEN:
    case TL_STEP_STRING:
        return give(value, tl_text(found.text));
    case TL_STEP_VECTOR:
        for (int axis = 0; axis < 3; axis++) {
            native->vector[axis] = tl_number(found.vector[axis]);
        }
        return give(value, tl_list(native->vector, 3));
    default:
        return give(value, tl_none());
    }
}

double tl_native_progress(const tl_native *native, tl_entity entity) {
    tl_step step;
    double elapsed = read_step(native, entity, &step);
    return tl_step_progress(&step, elapsed);
}
