#include "world/schema.h"

#include "base/error.h"
#include "base/text.h"

static const char *const category_names[TL_CATEGORIES] = {"kind", "command", "event"};

// Zeroed memory that lasts as long as the schema.
static void *keep(tl_schema *schema, size_t count, size_t size) {
    const tl_allocator *allocator = &schema->pool.allocator;
    void *block = tl_allocate(allocator, count, size);
    if (block != NULL && !TL_PUSH(allocator, &schema->blocks, block)) {
        tl_free(allocator, block);
        return NULL;
    }
    return block;
}

static tl_status keep_text(tl_schema *schema, const char *text, const char **kept,
                           tl_error *error) {
    size_t size = strlen(text) + 1;
    char *copy = keep(schema, size, 1);
    if (copy == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    *kept = memcpy(copy, text, size);
    return TL_OK;
}

static void free_blocks_after(tl_schema *schema, size_t count) {
    while (schema->blocks.count > count) {
        tl_free(&schema->pool.allocator, schema->blocks.items[--schema->blocks.count]);
    }
}

tl_status tl_check_name(const char *name, tl_error *error) {
    if (name == NULL || name[0] == '\0') {
        return TL_FAIL(error, TL_INVALID, "a name is missing");
    }
    size_t size = strlen(name);
    if (size > TL_MAX_NAME || !tl_text_is_valid(name, size)) {
        return TL_FAIL(error, TL_INVALID, "the name \"%.64s\" is not UTF-8 of at most %d bytes",
                       name, TL_MAX_NAME);
    }
    return TL_OK;
}

static tl_status keep_identifier(tl_schema *schema, const char *name, const char **kept,
                                 tl_error *error) {
    TL_TRY(tl_check_name(name, error));
    for (const char *at = name; *at != '\0'; at++) {
        bool letter = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z') || *at == '_';
        if (!letter && !(at > name && *at >= '0' && *at <= '9')) {
            return TL_FAIL(error, TL_INVALID,
                           "a name is letters, digits and underscores, and starts with no digit");
        }
    }
    return keep_text(schema, name, kept, error);
}

// ---- Settings

static tl_status check_setting(const char *name, double value, double least, double most,
                               tl_error *error) {
    if (!(value >= least && value <= most)) {
        return TL_FAIL(error, TL_RANGE, "%s is %.14g, and must be from %.14g to %.14g", name, value,
                       least, most);
    }
    return TL_OK;
}

static tl_settings with_defaults(tl_settings given) {
    return (tl_settings){
        .name = given.name != NULL ? given.name : "game",
        .tick_rate = given.tick_rate != 0 ? given.tick_rate : 20,
        .precision = given.precision != 0 ? given.precision : 0.01,
        .extent = given.extent != 0 ? given.extent : 10000,
        .facing_bits = given.facing_bits != 0 ? given.facing_bits : 8,
        .view_radius = given.view_radius != 0 ? given.view_radius : 100,
        .view_margin = given.view_margin != 0 ? given.view_margin : 1.1,
        .cell_size = given.cell_size,
        .shared_tiles = given.shared_tiles,
    };
}

static tl_status apply_settings(tl_schema *schema, tl_settings settings, tl_error *error) {
    TL_TRY(tl_check_name(settings.name, error));
    TL_TRY(check_setting("tick_rate", settings.tick_rate, 1, 240, error));
    TL_TRY(check_setting("precision", settings.precision, 1e-9, 1e9, error));
    schema->scale = tl_scale_of(settings.precision);
    double widest = tl_dequantise(schema->scale, TL_MAX_COORDINATE);
    TL_TRY(check_setting("extent", settings.extent, settings.precision, widest, error));
    TL_TRY(check_setting("facing_bits", settings.facing_bits, 1, 16, error));
    TL_TRY(check_setting("view_radius", settings.view_radius, 0, 1e30, error));
    TL_TRY(check_setting("view_margin", settings.view_margin, 1, 1.15, error));
    settings.cell_size = settings.cell_size != 0 ? settings.cell_size : settings.view_radius;
    TL_TRY(check_setting("cell_size", settings.cell_size, 0, 1e30, error));

    int64_t extent = 0;
    (void)tl_quantise(schema->scale, settings.extent, &extent);
    schema->extent = (int32_t)extent;
    uint8_t bits = (uint8_t)(tl_bit_width((uint64_t)extent) + 1);
    schema->axes = (tl_motion_layout){{bits, bits, bits, (uint8_t)settings.facing_bits}};
    schema->pose_scale = tl_pose_scale_of(schema);
    schema->settings = settings;
    return keep_text(schema, settings.name, &schema->settings.name, error);
}

tl_schema *tl_schema_create(const tl_settings *settings, const tl_allocator *allocator,
                            tl_error *error) {
    tl_schema *schema = tl_allocate(allocator, 1, sizeof *schema);
    if (schema == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    schema->pool.allocator = allocator != NULL ? *allocator : (tl_allocator){0};
    tl_settings given = settings != NULL ? *settings : (tl_settings){0};
    if (apply_settings(schema, with_defaults(given), error) != TL_OK) {
        tl_schema_destroy(schema);
        return NULL;
    }
    return schema;
}

// ---- Types

static tl_status format_number(tl_format *format, tl_error *error) {
    tl_type *type = &format->type;
    if (type->tag == TL_INT || type->step == 0) {
        type->step = type->tag == TL_INT ? 1 : 0.01;
    }
    TL_TRY(check_setting("its step", type->step, 1e-12, 1e12, error));
    format->scale = tl_scale_of(type->step);
    int64_t highest = 0;
    if (!tl_quantise(format->scale, type->min, &format->lowest) ||
        !tl_quantise(format->scale, type->max, &highest) || type->min > type->max ||
        highest - format->lowest > UINT32_MAX) {
        return TL_FAIL(error, TL_RANGE, "%.14g to %.14g is not a range of 1 to 2^32 values",
                       type->min, type->max);
    }
    format->top = (uint32_t)(highest - format->lowest);
    return TL_OK;
}

static tl_status format_enum(tl_schema *schema, tl_format *format, const char *const *given,
                             tl_error *error) {
    uint32_t count = given != NULL ? format->type.limit : 0;
    TL_TRY(check_setting("its number of names", count, 1, TL_MAX_ENUM, error));
    const char **names = keep(schema, count, sizeof *names);
    if (names == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    format->type.names = names;
    format->top = count - 1;
    format->names = &schema->names;
    format->names_seed = TL_CATEGORIES + schema->enum_count++;
    for (uint32_t i = 0; i < count; i++) {
        TL_TRY(tl_check_name(given[i], error));
        TL_TRY(keep_text(schema, given[i], &names[i], error));
        uint64_t key = tl_name_key(format->names_seed, names[i], strlen(names[i]));
        if (tl_table_get(&schema->names, key) != TL_ABSENT) {
            return TL_FAIL(error, TL_INVALID, "it has the name \"%s\" twice", names[i]);
        }
        if (!tl_table_set(&schema->names, &schema->pool.allocator, key, i)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

// For any type but a list or map.
static tl_status format_plain(tl_schema *schema, const tl_type *type, tl_format *format,
                              tl_error *error) {
    *format = (tl_format){.type = {.tag = type->tag}, .scale = {1, 1}, .packed_size = 4};
    switch (type->tag) {
    case TL_BOOL:
        format->top = 1;
        break;
    case TL_INT:
    case TL_FIXED:
        format->type = (tl_type){type->tag, .min = type->min, .max = type->max, .step = type->step};
        TL_TRY(format_number(format, error));
        break;
    case TL_ANGLE:
        format->type.limit = type->limit != 0 ? type->limit : 256;
        format->top = format->type.limit - 1;
        break;
    case TL_ENUM:
        format->type.limit = type->limit;
        TL_TRY(format_enum(schema, format, type->names, error));
        break;
    case TL_STRING:
        format->type.limit = type->limit;
        format->stride = 1;
        format->packed_size = type->limit + 1;
        return check_setting("its limit", type->limit, 1, TL_MAX_ITEMS, error);
    case TL_ENTITY:
        format->type.owned = type->owned;
        format->packed_size = sizeof(tl_entity);
        format->refers = true;
        return type->kind != NULL ? keep_identifier(schema, type->kind, &format->type.kind, error)
                                  : TL_OK;
    case TL_LIST:
    case TL_MAP:
        return TL_FAIL(error, TL_INVALID, "a list or map cannot hold a list or map");
    default:
        return TL_FAIL(error, TL_INVALID, "it has no type");
    }
    format->bits = TL_MAX(tl_bit_width(format->top), 1);
    return TL_OK;
}

static tl_status format_field(tl_schema *schema, const tl_type *type, const tl_format **made,
                              tl_error *error) {
    bool container = type->tag == TL_LIST || type->tag == TL_MAP;
    tl_format *format = keep(schema, container ? 3 : 1, sizeof *format);
    if (format == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    *made = format;
    if (!container) {
        return format_plain(schema, type, format, error);
    }
    TL_TRY(check_setting("its limit", type->limit, 1, TL_MAX_ITEMS, error));
    TL_TRY(
        format_plain(schema, type->item != NULL ? type->item : &(tl_type){0}, &format[1], error));
    format->type = (tl_type){.tag = type->tag, .limit = type->limit, .item = &format[1].type};
    format->item = &format[1];
    format->refers = format->item->refers;
    if (type->tag == TL_MAP) {
        tl_type_tag key = type->key != NULL ? type->key->tag : TL_MAP;
        if (key != TL_INT && key != TL_ENUM && key != TL_STRING) {
            return TL_FAIL(error, TL_INVALID, "a map's keys are integers, enums or strings");
        }
        TL_TRY(format_plain(schema, type->key, &format[2], error));
        format->key = &format[2];
        format->type.key = &format[2].type;
    }
    format->stride = tl_item_offset(format) + format->item->packed_size;
    return TL_OK;
}

// ---- Shapes

static tl_part_name part_of(tl_category category, tl_visibility visibility, bool refers) {
    if (category != TL_KIND) {
        return TL_PART_MESSAGE;
    }
    if (visibility == TL_SERVER_ONLY) {
        return TL_PART_UNSENT;
    }
    if (visibility == TL_OWNER_ONLY) {
        return refers ? TL_PART_PRIVATE_REFERENCES : TL_PART_PRIVATE;
    }
    return refers ? TL_PART_PUBLIC_REFERENCES : TL_PART_PUBLIC;
}

// Adds a field to the plan. `room` is what is left of the shape's size.
static tl_status plan_field(tl_schema *schema, tl_category category, tl_plan *plan, tl_field *field,
                            const tl_field *given, uint64_t *room, tl_error *error) {
    tl_column *column = &plan->columns[plan->shape.field_count];
    TL_TRY(keep_identifier(schema, given->name, &field->name, error));
    if (tl_shape_find(&plan->shape, field->name) >= 0) {
        return TL_FAIL(error, TL_INVALID, "it is declared twice");
    }
    if ((size_t)given->visibility > (category == TL_KIND ? TL_SERVER_ONLY : TL_PUBLIC)) {
        return TL_FAIL(error, TL_INVALID, "a %s's field cannot have that visibility",
                       category_names[category]);
    }
    TL_TRY(format_field(schema, &given->type, &column->format, error));
    const tl_format *format = column->format;
    uint64_t size =
        format->stride > 0 ? (uint64_t)format->stride * format->type.limit : format->packed_size;
    if (size > *room) {
        return TL_FAIL(error, TL_FULL, "with it the fields could take over %d bytes; lower a limit",
                       TL_MAX_SHAPE_SIZE);
    }
    *room -= size;
    if (format->refers && (given->initial.tag == TL_VALUE_ENTITY || given->initial.count > 0)) {
        return TL_FAIL(error, TL_INVALID, "entities cannot be part of an initial value");
    }
    TL_TRY(tl_cell_make(&schema->pool, format, given->initial, &column->initial, error));
    column->part = (uint8_t)part_of(category, given->visibility, format->refers);
    field->type = format->type;
    field->visibility = given->visibility;
    field->initial = tl_cell_value(format, column->initial);
    plan->shape.field_count++;
    return TL_OK;
}

static tl_status plan_part(tl_schema *schema, tl_plan *plan, int name, tl_error *error) {
    size_t most = (size_t)plan->shape.field_count;
    tl_part *part = &plan->parts[name];
    tl_lane *lanes = keep(schema, most, sizeof *lanes);
    part->formats = keep(schema, most, sizeof(const tl_format *));
    part->fields = keep(schema, most, sizeof *part->fields);
    if (lanes == NULL || part->formats == NULL || part->fields == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    part->lanes.lanes = lanes;
    for (int field = 0; field < plan->shape.field_count; field++) {
        tl_column *column = &plan->columns[field];
        const tl_format *format = column->format;
        if (column->part != name) {
            continue;
        }
        column->place = (uint8_t)part->count++;
        part->formats[column->place] = format;
        part->fields[column->place] = (uint8_t)field;
        part->refers |= format->refers;
        if (format->bits > 0) {
            bool subtractive = format->type.tag != TL_ENUM;
            lanes[part->lanes.count++] = (tl_lane){(uint8_t)format->bits, subtractive};
        }
    }
    return TL_OK;
}

static tl_status plan_shape(tl_schema *schema, tl_category category, const tl_shape *shape,
                            tl_plan *plan, tl_error *error) {
    TL_TRY(keep_identifier(schema, shape->name, &plan->shape.name, error));
    if (tl_schema_find(schema, category, shape->name) >= 0) {
        return TL_FAIL(error, TL_INVALID, "it is declared twice");
    }
    if (shape->field_count < 0 || (shape->field_count > 0 && shape->fields == NULL)) {
        return TL_FAIL(error, TL_INVALID, "its fields are missing");
    }
    if (shape->field_count > TL_MAX_FIELDS) {
        return TL_FAIL(error, TL_FULL, "it has over %d fields", TL_MAX_FIELDS);
    }
    tl_field *fields = keep(schema, (size_t)shape->field_count, sizeof *fields);
    plan->columns = keep(schema, (size_t)shape->field_count, sizeof *plan->columns);
    if (fields == NULL || plan->columns == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    plan->shape.fields = fields;
    uint64_t room = TL_MAX_SHAPE_SIZE;
    for (int i = 0; i < shape->field_count; i++) {
        const tl_field *given = &shape->fields[i];
        tl_status status = plan_field(schema, category, plan, &fields[i], given, &room, error);
        if (status != TL_OK) {
            tl_error_prefix(error, "field \"%.64s\"", given->name != NULL ? given->name : "");
            return status;
        }
    }
    for (int name = 0; name < TL_PARTS; name++) {
        TL_TRY(plan_part(schema, plan, name, error));
    }
    return TL_OK;
}

static tl_status enter_plan(tl_schema *schema, tl_category category, tl_plan *plan,
                            tl_error *error) {
    const tl_allocator *allocator = &schema->pool.allocator;
    size_t number = schema->plans[category].count;
    uint64_t key = tl_name_key(category, plan->shape.name, strlen(plan->shape.name));
    if (!TL_RESERVE(allocator, &schema->plans[category], number + 1) ||
        !tl_table_set(&schema->names, allocator, key, (uint32_t)number)) {
        return TL_OUT_OF_MEMORY(error);
    }
    schema->plans[category].items[schema->plans[category].count++] = plan;
    return TL_OK;
}

static void release_initials(tl_schema *schema, const tl_plan *plan) {
    for (int i = 0; i < plan->shape.field_count; i++) {
        tl_cell_release(&schema->pool, plan->columns[i].format, plan->columns[i].initial);
    }
}

tl_status tl_schema_add(tl_schema *schema, tl_category category, const tl_shape *shape,
                        tl_error *error) {
    if ((size_t)category >= TL_CATEGORIES) {
        return TL_FAIL(error, TL_INVALID, "there is no category %d", (int)category);
    }
    if (schema->plans[category].count == TL_MAX_SHAPES) {
        return TL_FAIL(error, TL_FULL, "a schema has at most %d %ss", TL_MAX_SHAPES,
                       category_names[category]);
    }
    if (tl_schema_from_wire(schema, category, schema->plans[category].count) >= 0) {
        return TL_FAIL(error, TL_INVALID,
                       "another %s has fixed the number %zu, which is this one's: fix a higher one",
                       category_names[category], schema->plans[category].count);
    }
    size_t blocks = schema->blocks.count;
    tl_plan *plan = keep(schema, 1, sizeof *plan);
    if (plan == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_status status = plan_shape(schema, category, shape, plan, error);
    if (status == TL_OK) {
        status = enter_plan(schema, category, plan, error);
    }
    if (status != TL_OK) {
        tl_error_prefix(error, "%s \"%.64s\"", category_names[category],
                        shape->name != NULL ? shape->name : "");
        release_initials(schema, plan);
        free_blocks_after(schema, blocks);
    }
    return status;
}

void tl_schema_destroy(tl_schema *schema) {
    if (schema == NULL) {
        return;
    }
    const tl_allocator *allocator = &schema->pool.allocator;
    for (int category = 0; category < TL_CATEGORIES; category++) {
        for (size_t i = 0; i < schema->plans[category].count; i++) {
            release_initials(schema, schema->plans[category].items[i]);
        }
        tl_free(allocator, schema->plans[category].items);
    }
    free_blocks_after(schema, 0);
    tl_free(allocator, schema->blocks.items);
    tl_table_free(&schema->names, allocator);
    tl_table_free(&schema->numbers, allocator);
    tl_pool_free(&schema->pool);
    tl_free(allocator, schema);
}

// ---- Reading

const tl_settings *tl_schema_settings(const tl_schema *schema) {
    return &schema->settings;
}

int tl_schema_count(const tl_schema *schema, tl_category category) {
    return (size_t)category < TL_CATEGORIES ? (int)schema->plans[category].count : 0;
}

const tl_shape *tl_schema_shape(const tl_schema *schema, tl_category category, int number) {
    const tl_plan *plan = tl_schema_plan(schema, category, number);
    return plan != NULL ? &plan->shape : NULL;
}

tl_status tl_schema_require(const tl_schema *schema, tl_category category, int number,
                            const tl_plan **plan, tl_error *error) {
    *plan = tl_schema_plan(schema, category, number);
    if (*plan == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no %s %d", category_names[category], number);
    }
    return TL_OK;
}

int tl_schema_find(const tl_schema *schema, tl_category category, const char *name) {
    int number = (int)tl_table_get(&schema->names, tl_name_key(category, name, strlen(name)));
    const tl_shape *shape = tl_schema_shape(schema, category, number);
    return shape != NULL && strcmp(shape->name, name) == 0 ? number : -1;
}

int tl_shape_find(const tl_shape *shape, const char *field_name) {
    for (int i = 0; i < shape->field_count; i++) {
        if (strcmp(shape->fields[i].name, field_name) == 0) {
            return i;
        }
    }
    return -1;
}
