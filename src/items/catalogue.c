// Checking what a game declares, and keeping a copy of it.
#include "items/factory.h"

#include <string.h>

enum {
    DEFAULT_STACK = 100,
    MAX_SECONDS = 86400,
};

#define MAX_ENERGY INT64_C(1000000000000) // joules or watts

typedef char name_text[TL_MAX_NAME + 1];

tl_item tl_catalogue_item(const tl_catalogue *catalogue, const char *name) {
    for (int i = 0; i < catalogue->item_count; i++) {
        if (strcmp(catalogue->items[i].name, name) == 0) {
            return (tl_item)(i + 1);
        }
    }
    return 0;
}

tl_recipe tl_catalogue_recipe(const tl_catalogue *catalogue, const char *name) {
    for (int i = 0; i < catalogue->recipe_count; i++) {
        if (strcmp(catalogue->recipes[i].name, name) == 0) {
            return (tl_recipe)(i + 1);
        }
    }
    return 0;
}

const tl_structure_type *tl_catalogue_type(const tl_catalogue *catalogue, const char *name) {
    for (int i = 0; i < catalogue->type_count; i++) {
        if (strcmp(catalogue->types[i].name, name) == 0) {
            return &catalogue->types[i];
        }
    }
    return NULL;
}

// ---- Each entry. It is checked against those before it, and then counted.

typedef struct copying {
    tl_catalogue *catalogue;
    name_text *next_name;
    tl_error *error;
} copying;

static tl_status keep_name(copying *copy, const char **name) {
    if (*name == NULL || (*name)[0] == '\0' || strlen(*name) > TL_MAX_NAME ||
        strcmp(*name, "none") == 0) {
        return TL_ITEMS_FAIL(copy->error, TL_INVALID,
                             "a name has 1 to %d bytes, and is not \"none\"", TL_MAX_NAME);
    }
    *name = memcpy(*copy->next_name++, *name, strlen(*name) + 1);
    return TL_OK;
}

static tl_status check_item(copying *copy, tl_item_type *item) {
    item->stack = item->stack != 0 ? item->stack : DEFAULT_STACK;
    if (keep_name(copy, &item->name) != TL_OK) {
        return TL_INVALID;
    }
    if (tl_catalogue_item(copy->catalogue, item->name) != 0) {
        return TL_ITEMS_FAIL(copy->error, TL_INVALID, "it is declared twice");
    }
    if (item->stack < 1 || item->stack > TL_MAX_STACK) {
        return TL_ITEMS_FAIL(copy->error, TL_RANGE, "stack is from 1 to %d, not %d", TL_MAX_STACK,
                             item->stack);
    }
    if (item->fuel < 0 || item->fuel > MAX_ENERGY) {
        return TL_ITEMS_FAIL(copy->error, TL_RANGE, "fuel is from 0 to 1e12 joules");
    }
    for (int i = 0; item->tile != 0 && i < copy->catalogue->item_count; i++) {
        if (copy->catalogue->items[i].tile == item->tile) {
            return TL_ITEMS_FAIL(copy->error, TL_INVALID, "\"%s\" has the same tile",
                                 copy->catalogue->items[i].name);
        }
    }
    return TL_OK;
}

static tl_status check_stacks(copying *copy, tl_stack *stacks, int most, const char *what) {
    int count = 0;
    for (; count < most && stacks[count].item != 0; count++) {
        tl_stack stack = stacks[count];
        bool repeated = false;
        for (int i = 0; i < count; i++) {
            repeated |= stacks[i].item == stack.item;
        }
        if (stack.item > copy->catalogue->item_count || repeated) {
            return TL_ITEMS_FAIL(copy->error, TL_INVALID,
                                 "among its %s, item %d is unknown or repeated", what, stack.item);
        }
        if (stack.count < 1 || stack.count > TL_MAX_STACK) {
            return TL_ITEMS_FAIL(copy->error, TL_RANGE, "each of its %s numbers 1 to %d, not %d",
                                 what, TL_MAX_STACK, stack.count);
        }
    }
    memset(stacks + count, 0, (size_t)(most - count) * sizeof *stacks);
    return count > 0 ? TL_OK : TL_ITEMS_FAIL(copy->error, TL_INVALID, "it has no %s", what);
}

static tl_status check_recipe(copying *copy, tl_recipe_type *recipe) {
    recipe->category = recipe->category != NULL ? recipe->category : "crafting";
    if (keep_name(copy, &recipe->name) != TL_OK || keep_name(copy, &recipe->category) != TL_OK) {
        return TL_INVALID;
    }
    if (tl_catalogue_recipe(copy->catalogue, recipe->name) != 0) {
        return TL_ITEMS_FAIL(copy->error, TL_INVALID, "it is declared twice");
    }
    if (!(recipe->seconds > 0 && recipe->seconds <= MAX_SECONDS)) {
        return TL_ITEMS_FAIL(copy->error, TL_RANGE, "seconds is above 0 and at most %d, not %g",
                             MAX_SECONDS, recipe->seconds);
    }
    tl_status status = check_stacks(copy, recipe->ingredients, TL_MAX_INGREDIENTS, "ingredients");
    return status == TL_OK ? check_stacks(copy, recipe->products, TL_MAX_PRODUCTS, "products")
                           : status;
}

static tl_status check_figures(const tl_structure_type *type, tl_error *error) {
    if (type->width < 0 || type->width > TL_MAX_FOOTPRINT || type->height < 0 ||
        type->height > TL_MAX_FOOTPRINT) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "width and height are from 1 to %d",
                             TL_MAX_FOOTPRINT);
    }
    if (type->stacks < 0 || type->stacks > TL_MAX_STACKS) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "stacks is at most %d", TL_MAX_STACKS);
    }
    if (type->reach < 0 || type->reach > TL_MAX_REACH) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "reach is at most %d", TL_MAX_REACH);
    }
    if (type->power < 0 || type->power > MAX_ENERGY) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "power is from 0 to 1e12 watts");
    }
    bool fits = type->port_count >= 0 && type->port_count <= TL_MAX_PORTS;
    const int32_t far = TL_MAX_REACH * TL_TILE + TL_HALF_TILE;
    for (int i = 0; fits && i < type->port_count; i++) {
        tl_offset port = type->ports[i];
        fits = port.x >= -far && port.x <= far && port.y >= -far && port.y <= far;
    }
    return fits ? TL_OK
                : TL_ITEMS_FAIL(error, TL_RANGE, "it has at most %d ports, within %d tiles",
                                TL_MAX_PORTS, TL_MAX_REACH);
}

static tl_status check_type(copying *copy, tl_structure_type *type) {
    if (type->handler == NULL || type->handler->name == NULL) {
        return TL_ITEMS_FAIL(copy->error, TL_INVALID, "it has no handler");
    }
    tl_status status = check_figures(type, copy->error);
    if (status == TL_OK && type->handler->prepare != NULL) {
        status = type->handler->prepare(type, copy->catalogue, copy->error);
    }
    if (status != TL_OK) {
        return status;
    }
    type->width = type->width != 0 ? type->width : 1;
    type->height = type->height != 0 ? type->height : 1;
    if (keep_name(copy, &type->name) != TL_OK ||
        (type->category != NULL && keep_name(copy, &type->category) != TL_OK)) {
        return TL_INVALID;
    }
    if (tl_catalogue_type(copy->catalogue, type->name) != NULL) {
        return TL_ITEMS_FAIL(copy->error, TL_INVALID, "it is declared twice");
    }
    return check_figures(type, copy->error);
}

// ---- The whole

static tl_status blame(tl_error *error, tl_status status, const char *sort, const char *name) {
    if (status != TL_OK && error != NULL) {
        tl_error_set(error, status, "the %s \"%.64s\": %s", sort, name != NULL ? name : "",
                     error->message);
    }
    return status;
}

static tl_status copy_entries(tl_factory *factory, const tl_catalogue *given, tl_error *error) {
    tl_structure_type *types = factory->storage;
    tl_recipe_type *recipes = (tl_recipe_type *)(types + given->type_count);
    tl_item_type *items = (tl_item_type *)(recipes + given->recipe_count);
    tl_catalogue *own = &factory->catalogue;
    *own = (tl_catalogue){.items = items, .recipes = recipes, .types = types};
    copying copy = {own, (name_text *)(items + given->item_count), error};

    tl_status status = TL_OK;
    for (int i = 0; status == TL_OK && i < given->item_count; own->item_count = ++i) {
        items[i] = given->items[i];
        status = blame(error, check_item(&copy, &items[i]), "item", given->items[i].name);
    }
    for (int i = 0; status == TL_OK && i < given->recipe_count; own->recipe_count = ++i) {
        recipes[i] = given->recipes[i];
        status = blame(error, check_recipe(&copy, &recipes[i]), "recipe", given->recipes[i].name);
    }
    for (int i = 0; status == TL_OK && i < given->type_count; own->type_count = ++i) {
        types[i] = given->types[i];
        status = blame(error, check_type(&copy, &types[i]), "structure", given->types[i].name);
    }
    return status;
}

static int greater(int a, int b) {
    return a > b ? a : b;
}

// From its tile of least x and y. A belt bends for a neighbour, which its other neighbours notice.
static int influence_of(const tl_structure_type *type) {
    int positions = type->reach * TL_TILE;
    for (int i = 0; i < type->port_count; i++) {
        tl_offset port = type->ports[i];
        positions = greater(positions, greater(greater(port.x, -port.x), greater(port.y, -port.y)));
    }
    return positions / TL_TILE + greater(type->width, type->height) + 2;
}

static void derive_facts(tl_factory *factory) {
    const tl_catalogue *catalogue = &factory->catalogue;
    for (int item = 1; item <= catalogue->item_count; item++) {
        if (catalogue->items[item - 1].fuel > 0) {
            tl_item_set_add(&factory->fuels, (tl_item)item);
        }
    }
    for (int i = 0; i < catalogue->type_count; i++) {
        const tl_structure_type *type = &catalogue->types[i];
        factory->influence = greater(factory->influence, influence_of(type));
        for (int j = 0; type->category != NULL && j < catalogue->recipe_count; j++) {
            const tl_recipe_type *recipe = &catalogue->recipes[j];
            if (recipe->ingredients[1].item == 0 && strcmp(recipe->category, type->category) == 0) {
                tl_item_set_add(&factory->facts[i].inputs, recipe->ingredients[0].item);
            }
        }
    }
}

tl_status tl_factory_copy_catalogue(tl_factory *factory, const tl_catalogue *given,
                                    tl_error *error) {
    if (given->item_count < 1 || given->item_count > TL_MAX_ITEM_TYPES || given->recipe_count < 0 ||
        given->recipe_count > TL_MAX_RECIPES || given->type_count < 1 ||
        given->type_count > TL_MAX_STRUCTURE_TYPES) {
        return TL_ITEMS_FAIL(error, TL_RANGE,
                             "a catalogue has 1 to %d items, up to %d recipes and 1 to %d "
                             "structures",
                             TL_MAX_ITEM_TYPES, TL_MAX_RECIPES, TL_MAX_STRUCTURE_TYPES);
    }
    const size_t name = sizeof(name_text);
    factory->storage = tl_factory_allocate(
        factory, (size_t)given->type_count * (sizeof(tl_structure_type) + 2 * name) +
                     (size_t)given->recipe_count * (sizeof(tl_recipe_type) + 2 * name) +
                     (size_t)given->item_count * (sizeof(tl_item_type) + name));
    factory->facts =
        tl_factory_allocate(factory, (size_t)given->type_count * sizeof(tl_type_facts));
    if (factory->storage == NULL || factory->facts == NULL) {
        return TL_ITEMS_NO_MEMORY(error);
    }
    tl_status status = copy_entries(factory, given, error);
    if (status == TL_OK) {
        derive_facts(factory);
    }
    return status;
}
