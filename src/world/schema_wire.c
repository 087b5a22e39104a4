// The schema on the wire. The reader declares what it reads, so that a schema from a server passes
// the same checks as any other.
#include "world/schema.h"

#include "base/error.h"
#include "world/edits.h"

enum {
    TAG_BITS = 4
};

static void write_name(tl_writer *writer, const char *name) {
    tl_write_sized(writer, (tl_bytes){(const uint8_t *)name, name != NULL ? strlen(name) : 0});
}

static void write_double(tl_writer *writer, double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    tl_write_64(writer, bits);
}

static void write_plain_type(tl_writer *writer, const tl_type *type) {
    tl_write(writer, type->tag, TAG_BITS);
    tl_write_count(writer, type->limit);
    if (type->tag == TL_INT || type->tag == TL_FIXED) {
        write_double(writer, type->min);
        write_double(writer, type->max);
        write_double(writer, type->step);
    } else if (type->tag == TL_ENTITY) {
        write_name(writer, type->kind);
        tl_write_flag(writer, type->owned);
    }
    for (uint32_t i = 0; type->tag == TL_ENUM && i < type->limit; i++) {
        write_name(writer, type->names[i]);
    }
}

static void write_shape(tl_writer *writer, const tl_shape *shape) {
    write_name(writer, shape->name);
    for (int i = 0; i < shape->field_count; i++) {
        const tl_field *field = &shape->fields[i];
        if (field->visibility == TL_SERVER_ONLY) {
            continue;
        }
        tl_write_flag(writer, true);
        write_name(writer, field->name);
        tl_write_flag(writer, field->visibility == TL_OWNER_ONLY);
        write_plain_type(writer, &field->type);
        if (field->type.key != NULL) {
            write_plain_type(writer, field->type.key);
        }
        if (field->type.item != NULL) {
            write_plain_type(writer, field->type.item);
        }
    }
    tl_write_flag(writer, false);
}

static void write_manner(tl_writer *writer, tl_manner manner) {
    tl_write_count(writer, manner.number);
    tl_write_flag(writer, manner.predicted);
    tl_write_flag(writer, manner.input);
    tl_write_flag(writer, manner.rewinds);
}

// A client fills in the arguments that its game leaves out, and what a predicted rule does.
static void write_defaults(tl_writer *writer, const tl_plan *plan) {
    for (int i = 0; i < plan->shape.field_count; i++) {
        const tl_column *column = &plan->columns[i];
        if (!column->format->refers && column->part != TL_PART_UNSENT) {
            tl_cell_write(writer, column->format, column->initial, NULL);
        }
    }
}

void tl_schema_write(tl_writer *writer, const tl_schema *schema) {
    const tl_settings *settings = &schema->settings;
    write_name(writer, settings->name);
    tl_write_count(writer, (uint64_t)settings->tick_rate);
    write_double(writer, settings->precision);
    write_double(writer, settings->extent);
    tl_write_count(writer, (uint64_t)settings->facing_bits);
    write_double(writer, settings->view_radius);
    write_double(writer, settings->view_margin);
    tl_write_flag(writer, settings->shared_tiles);
    for (int category = 0; category < TL_CATEGORIES; category++) {
        tl_write_count(writer, schema->plans[category].count);
        for (size_t i = 0; i < schema->plans[category].count; i++) {
            const tl_plan *plan = schema->plans[category].items[i];
            write_shape(writer, &plan->shape);
            if (category != TL_KIND) {
                write_manner(writer, plan->manner);
            }
            write_defaults(writer, plan);
        }
    }
}

// The memory behind one shape while it is being read.
typedef struct draft {
    tl_reader *reader;
    const tl_allocator *allocator;
    TL_ARRAY(void *) blocks;
    bool out_of_memory;
} draft;

// Running out of memory fails the reader, which then gives only zeros.
static void *borrow(draft *d, size_t count, size_t size) {
    void *block = tl_allocate(d->allocator, count, size);
    if (block == NULL || !TL_PUSH(d->allocator, &d->blocks, block)) {
        tl_free(d->allocator, block);
        d->out_of_memory = true;
        tl_expect(d->reader, false);
        return NULL;
    }
    return block;
}

static void return_blocks(draft *d) {
    while (d->blocks.count > 0) {
        tl_free(d->allocator, d->blocks.items[--d->blocks.count]);
    }
}

// Gives NULL for an empty name.
static const char *read_name(draft *d) {
    size_t size = (size_t)tl_read_count(d->reader, TL_MAX_NAME);
    char *name = size > 0 ? borrow(d, size + 1, 1) : NULL;
    if (name != NULL) {
        tl_read_bytes(d->reader, name, size);
    }
    return name;
}

static double read_double(tl_reader *reader) {
    uint64_t bits = tl_read_64(reader);
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static tl_type read_plain_type(draft *d) {
    tl_type type = {.tag = (tl_type_tag)tl_read(d->reader, TAG_BITS)};
    type.limit = (uint32_t)tl_read_count(d->reader, type.tag == TL_ENUM ? TL_MAX_ENUM : UINT32_MAX);
    if (type.tag == TL_INT || type.tag == TL_FIXED) {
        type.min = read_double(d->reader);
        type.max = read_double(d->reader);
        type.step = read_double(d->reader);
    } else if (type.tag == TL_ENTITY) {
        type.kind = read_name(d);
        type.owned = tl_read_flag(d->reader);
    } else if (type.tag == TL_ENUM) {
        const char **names = borrow(d, type.limit, sizeof *names);
        for (uint32_t i = 0; names != NULL && i < type.limit; i++) {
            names[i] = read_name(d);
        }
        type.names = names;
    }
    return type;
}

static const tl_type *read_inner_type(draft *d) {
    tl_type *type = borrow(d, 1, sizeof *type);
    if (type != NULL) {
        *type = read_plain_type(d);
    }
    return type;
}

static tl_status check_draft(const draft *d, tl_error *error) {
    if (d->out_of_memory) {
        return TL_OUT_OF_MEMORY(error);
    }
    return d->reader->failed ? TL_FAIL(error, TL_MALFORMED, "it is cut short or damaged") : TL_OK;
}

static tl_manner read_manner(tl_reader *reader) {
    tl_manner manner = {.number = (uint16_t)tl_read_count(reader, UINT16_MAX)};
    manner.predicted = tl_read_flag(reader);
    manner.input = tl_read_flag(reader);
    manner.rewinds = tl_read_flag(reader);
    return manner;
}

static tl_status read_defaults(draft *d, tl_schema *schema, tl_plan *plan, tl_error *error) {
    for (int i = 0; i < plan->shape.field_count && !d->reader->failed; i++) {
        tl_column *column = &plan->columns[i];
        if (!column->format->refers) {
            tl_cell_release(&schema->pool, column->format, column->initial);
            if (!tl_cell_read(d->reader, &schema->pool, column->format, NULL, &column->initial)) {
                return TL_OUT_OF_MEMORY(error);
            }
            ((tl_field *)plan->shape.fields)[i].initial =
                tl_cell_value(column->format, column->initial);
        }
    }
    return check_draft(d, error);
}

static tl_status read_shape(draft *d, tl_schema *schema, tl_category category, tl_error *error) {
    tl_field *fields = borrow(d, TL_MAX_FIELDS, sizeof *fields);
    tl_shape shape = {.name = read_name(d), .fields = fields};
    while (fields != NULL && tl_read_flag(d->reader) &&
           tl_expect(d->reader, shape.field_count < TL_MAX_FIELDS)) {
        tl_field *field = &fields[shape.field_count++];
        field->name = read_name(d);
        field->visibility = tl_read_flag(d->reader) ? TL_OWNER_ONLY : TL_PUBLIC;
        field->type = read_plain_type(d);
        if (field->type.tag == TL_MAP) {
            field->type.key = read_inner_type(d);
        }
        if (field->type.tag == TL_MAP || field->type.tag == TL_LIST) {
            field->type.item = read_inner_type(d);
        }
    }
    TL_TRY(check_draft(d, error));
    TL_TRY(tl_schema_add(schema, category, &shape, error));
    size_t last = schema->plans[category].count - 1;
    if (category != TL_KIND) {
        TL_TRY(tl_schema_set_manner(schema, category, (int)last, read_manner(d->reader), error));
    }
    return read_defaults(d, schema, schema->plans[category].items[last], error);
}

static tl_status read_schema(draft *d, tl_schema **schema, tl_error *error) {
    tl_settings settings = {.name = read_name(d)};
    settings.tick_rate = (int)tl_read_count(d->reader, INT16_MAX);
    settings.precision = read_double(d->reader);
    settings.extent = read_double(d->reader);
    settings.facing_bits = (int)tl_read_count(d->reader, INT16_MAX);
    settings.view_radius = read_double(d->reader);
    settings.view_margin = read_double(d->reader);
    settings.shared_tiles = tl_read_flag(d->reader);
    TL_TRY(check_draft(d, error));
    *schema = tl_schema_create(&settings, d->allocator, error);
    if (*schema == NULL) {
        return error->status;
    }
    for (int category = 0; category < TL_CATEGORIES; category++) {
        for (uint64_t left = tl_read_count(d->reader, TL_MAX_SHAPES); left > 0; left--) {
            return_blocks(d);
            TL_TRY(read_shape(d, *schema, (tl_category)category, error));
        }
    }
    return check_draft(d, error);
}

tl_schema *tl_schema_read(tl_reader *reader, const tl_allocator *allocator, tl_error *error) {
    draft d = {.reader = reader, .allocator = allocator};
    tl_schema *schema = NULL;
    tl_error cause = {0};
    tl_status status = read_schema(&d, &schema, &cause);
    return_blocks(&d);
    tl_free(allocator, d.blocks.items);
    if (status != TL_OK) {
        tl_schema_destroy(schema);
        tl_error_set(error, status == TL_NO_MEMORY ? status : TL_MALFORMED,
                     "the server's schema: %s", cause.message);
        return NULL;
    }
    return schema;
}
