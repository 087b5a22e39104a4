// The kinds of entity by which clients see a factory.
#include "items/line.h"

#include <string.h>

typedef struct enum_names {
    const char *types[TL_MAX_STRUCTURE_TYPES];
    const char *items[TL_MAX_ITEM_TYPES + 1];
    const char *recipes[TL_MAX_RECIPES + 1];
} enum_names;

static tl_type fill_in(tl_type type, const tl_catalogue *catalogue, const enum_names *names) {
    bool blank = type.tag == TL_ENUM && type.names == NULL && type.kind != NULL;
    if (blank && strcmp(type.kind, "item") == 0) {
        return (tl_type){TL_ENUM, (uint32_t)catalogue->item_count + 1, .names = names->items};
    }
    if (blank && strcmp(type.kind, "recipe") == 0) {
        return (tl_type){TL_ENUM, (uint32_t)catalogue->recipe_count + 1, .names = names->recipes};
    }
    return type;
}

static tl_status declare(const tl_handler *handler, const tl_catalogue *catalogue,
                         const enum_names *names, tl_schema *schema, tl_error *error) {
    if (handler->field_count < 0 || handler->field_count >= TL_MAX_FIELDS) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "the handler \"%s\" has more than %d fields",
                             handler->name, TL_MAX_FIELDS - 1);
    }
    tl_type keys[TL_MAX_FIELDS];
    tl_type items[TL_MAX_FIELDS];
    tl_field fields[TL_MAX_FIELDS] = {
        {"type", .type = {TL_ENUM, (uint32_t)catalogue->type_count, .names = names->types}}};
    for (int i = 1; i <= handler->field_count; i++) {
        fields[i] = handler->fields[i - 1];
        tl_type *type = &fields[i].type;
        *type = fill_in(*type, catalogue, names);
        if (type->key != NULL) {
            keys[i] = fill_in(*type->key, catalogue, names);
            type->key = &keys[i];
        }
        if (type->item != NULL) {
            items[i] = fill_in(*type->item, catalogue, names);
            type->item = &items[i];
        }
    }
    tl_shape shape = {handler->name, fields, handler->field_count + 1};
    return tl_schema_add(schema, TL_KIND, &shape, error);
}

static bool is_first_of_its_handler(const tl_catalogue *catalogue, int type) {
    int first = 0;
    while (catalogue->types[first].handler != catalogue->types[type].handler) {
        first++;
    }
    return first == type;
}

tl_status tl_factory_declare_kinds(const tl_factory *factory, tl_schema *schema, tl_error *error) {
    const tl_catalogue *catalogue = &factory->catalogue;
    enum_names *names = tl_factory_allocate(factory, sizeof *names);
    if (names == NULL) {
        return TL_ITEMS_NO_MEMORY(error);
    }
    names->items[0] = names->recipes[0] = "none";
    for (int i = 0; i < catalogue->item_count; i++) {
        names->items[i + 1] = catalogue->items[i].name;
    }
    for (int i = 0; i < catalogue->recipe_count; i++) {
        names->recipes[i + 1] = catalogue->recipes[i].name;
    }
    for (int i = 0; i < catalogue->type_count; i++) {
        names->types[i] = catalogue->types[i].name;
    }
    tl_status status = tl_line_declare(catalogue, schema, error);
    for (int i = 0; status == TL_OK && i < catalogue->type_count; i++) {
        if (is_first_of_its_handler(catalogue, i)) {
            status = declare(catalogue->types[i].handler, catalogue, names, schema, error);
        }
    }
    tl_factory_free(factory, names);
    return status;
}
