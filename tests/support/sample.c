#include "sample.h"

#include <math.h>

static const char *const moods[] = {"calm", "angry", "asleep"};
static const tl_type mood = {TL_ENUM, .limit = 3, .names = moods};
static const tl_type amount = {TL_INT, .max = 999};
static const tl_type slot = {TL_INT, .min = -20, .max = 20};
static const tl_type word = {TL_STRING, .limit = 8};
static const tl_type anyone = {.tag = TL_ENTITY};

static const tl_field thing_fields[FIELD_COUNT] = {
    {"serial", .type = {TL_INT, .max = UINT32_MAX}},
    {"hp", {TL_INT, .min = -100, .max = 1023}, .initial = {TL_VALUE_NUMBER, .number = 100}},
    {"flag", .type = {.tag = TL_BOOL}},
    {"weight", .type = {TL_FIXED, .min = -50, .max = 50, .step = 0.25}},
    {"aim", .type = {.tag = TL_ANGLE}},
    {"mood", .type = {TL_ENUM, .limit = 3, .names = moods}},
    {"label", .type = {TL_STRING, .limit = 40}},
    {"target", .type = {.tag = TL_ENTITY}},
    {"scores", .type = {TL_LIST, .limit = 2000, .item = &amount}},
    {"friends", .type = {TL_LIST, .limit = 6, .item = &anyone}},
    {"notes", .type = {TL_LIST, .limit = 4, .item = &word}},
    {"stock", .type = {TL_MAP, .limit = 4, .key = &word, .item = &amount}},
    {"rivals", .type = {TL_MAP, .limit = 3, .key = &mood, .item = &anyone}},
    {"secret", {TL_INT, .max = 1e6}, .visibility = TL_SERVER_ONLY},
    {"gold", {TL_INT, .max = 1e6}, .visibility = TL_OWNER_ONLY},
    {"bag", {TL_MAP, .limit = 12, .key = &slot, .item = &mood}, .visibility = TL_OWNER_ONLY},
    {"diary", {TL_STRING, .limit = 40}, .visibility = TL_OWNER_ONLY},
    {"pet", {TL_ENTITY, .kind = "rock"}, .visibility = TL_OWNER_ONLY},
};

static const tl_field use_fields[] = {
    {"tool", .type = {TL_ENTITY, .kind = "thing", .owned = true}},
    {"on", .type = {TL_ENTITY, .kind = "rock"}},
};

static const tl_field say_fields[] = {
    {"text", .type = {TL_STRING, .limit = 4000}},
    {"to", .type = {TL_LIST, .limit = 3, .item = &anyone}},
};

static const tl_field hit_fields[] = {
    {"number", .type = {TL_INT, .max = 1e9}},
    {"victim", .type = {.tag = TL_ENTITY}},
    {"serial", .type = {TL_INT, .max = UINT32_MAX}},
};

tl_schema *sample_schema(const tl_settings *settings) {
    static const struct {
        tl_category category;
        tl_shape shape;
    } shapes[] = {
        {TL_KIND, {"thing", thing_fields, FIELD_COUNT}},
        {TL_KIND, {"rock", thing_fields, 2}},
        {TL_COMMAND, {"count", hit_fields, 1}},
        {TL_COMMAND, {"use", use_fields, 2}},
        {TL_COMMAND, {"say", say_fields, 2}},
        {TL_EVENT, {"hit", hit_fields, 3}},
        {TL_EVENT, {"chat", say_fields, 1}},
    };
    tl_schema *schema = tl_schema_create(settings, NULL, NULL);
    require(schema != NULL, "the settings are refused");
    for (size_t i = 0; i < TL_COUNT_OF(shapes); i++) {
        assert_ok(tl_schema_add(schema, shapes[i].category, &shapes[i].shape, &error));
    }
    return schema;
}

tl_world *sample_world(const tl_settings *settings, const tl_world_options *options) {
    tl_error error;
    tl_world *world = tl_world_create(sample_schema(settings), options, &error);
    require(world != NULL, "%s", error.message);
    return world;
}

void sample_world_destroy(tl_world *world) {
    tl_schema *schema = (tl_schema *)tl_world_schema(world);
    tl_world_destroy(world);
    tl_schema_destroy(schema);
}

tl_entity spawn_at(tl_world *world, int kind, double x, double y) {
    tl_error error;
    tl_entity entity = tl_entity_spawn(world, kind, 0, (tl_pose){.x = x, .y = y}, &error);
    require(entity != 0, "%s", error.message);
    return entity;
}

void move_to(tl_world *world, tl_entity entity, double x, double y) {
    assert_ok(tl_entity_move(world, entity, (tl_pose){.x = x, .y = y}, &error));
}

void set_field(tl_world *world, tl_entity entity, int field, tl_value value) {
    assert_ok(tl_entity_set(world, entity, field, value, &error));
}

tl_plane plane_named(tl_world *world, const char *name) {
    tl_plane plane = 0;
    assert_ok(tl_world_plane(world, name, &plane, &error));
    return plane;
}

static tl_value random_scalar(const tl_type *type, tl_entity other, tl_random *random) {
    static const char letters[] = "the quick brown fox jumps over the lazy dog, twice over";
    switch (type->tag) {
    case TL_BOOL:
        return tl_bool(random_chance(random, 0.5));
    case TL_INT:
        return tl_number(round(random_real(random, type->min, type->max)));
    case TL_FIXED:
        return tl_number(random_real(random, type->min, type->max));
    case TL_ANGLE:
        return tl_number(random_real(random, -720, 720));
    case TL_ENUM:
        return tl_text(type->names[tl_random_below(random, type->limit)]);
    case TL_STRING: {
        const char *start = letters + random_int(random, 0, 1);
        return random_chance(random, 0.2)
                   ? tl_text("é€")
                   : tl_text_sized(start, tl_random_below(random, TL_MIN(type->limit, 40) + 1));
    }
    default:
        return tl_reference(random_chance(random, 0.8) ? other : 0);
    }
}

static tl_status edit_list(tl_world *world, tl_entity entity, int field, tl_entity other,
                           tl_random *random, tl_error *error) {
    const tl_type *type = &thing_fields[field].type;
    int count = (int)tl_entity_get(world, entity, field).count;
    int index = random_int(random, 0, count);
    int remove = random_int(random, 0, TL_MIN(count - index, 2));
    tl_value items[4];
    int insert = random_int(random, 0, TL_MIN((int)type->limit - count + remove, 4));
    for (int i = 0; i < insert; i++) {
        items[i] = random_scalar(type->item, other, random);
    }
    return tl_entity_splice(world, entity, field, (uint32_t)index, (uint32_t)remove,
                            tl_list(items, (uint32_t)insert), error);
}

static tl_status edit_map(tl_world *world, tl_entity entity, int field, tl_entity other,
                          tl_random *random, tl_error *error) {
    const tl_type *type = &thing_fields[field].type;
    tl_value map = tl_entity_get(world, entity, field);
    if (map.count == type->limit || (map.count > 0 && random_chance(random, 0.3))) {
        tl_value key = tl_value_key(map, (uint32_t)tl_random_below(random, map.count));
        return tl_entity_put(world, entity, field, key, tl_none(), error);
    }
    tl_value key = random_scalar(type->key, 0, random);
    return tl_entity_put(world, entity, field, key, random_scalar(type->item, other, random),
                         error);
}

tl_status scramble_field(tl_world *world, tl_entity entity, int field, tl_entity other,
                         tl_random *random, tl_error *error) {
    const tl_type *type = &thing_fields[field].type;
    if (random_chance(random, 0.05) || (field == PET && tl_entity_kind(world, other) != ROCK)) {
        return tl_entity_set(world, entity, field, tl_none(), error);
    }
    if (type->tag == TL_LIST) {
        return edit_list(world, entity, field, other, random, error);
    }
    if (type->tag == TL_MAP) {
        return edit_map(world, entity, field, other, random, error);
    }
    return tl_entity_set(world, entity, field, random_scalar(type, other, random), error);
}
