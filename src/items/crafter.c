// Furnaces and assemblers, which differ in that a furnace chooses its recipe by what it is given.
// Ingredients stay in their stacks until a craft ends, so removing the machine loses nothing.
#include "items/work.h"

#include <string.h>

enum {
    PRODUCTS = TL_FUEL_STACK + 1, // the first of their stacks
    INGREDIENTS = PRODUCTS + TL_MAX_PRODUCTS,
};

// In crafts.
enum {
    WANTED_AHEAD = 3, // of each ingredient, from arms
    ROOM_AHEAD = 5,   // at the least, for what arms already hold
    LEFT_WAITING = 4, // of a product, after which an assembler wants no more
};

static bool is_furnace(const tl_structure *self) {
    return self->type->handler == &tl_furnace_handler;
}

static const tl_recipe_type *recipe_of(const tl_structure *self) {
    return self->setup.recipe != 0 ? &self->factory->catalogue.recipes[self->setup.recipe - 1]
                                   : NULL;
}

static const tl_item_set *inputs_of(const tl_structure *self) {
    return &self->factory->facts[tl_type_number(self->factory, self->type)].inputs;
}

// ---- Stacks. An item has at most one among the ingredients, and one among the products.

// The stack that has an item, or else an empty one, or NULL.
static tl_stack *stack_for(const tl_structure *self, int first, tl_item item) {
    int count = first == PRODUCTS ? TL_MAX_PRODUCTS : self->type->stacks - INGREDIENTS;
    return tl_stacks_room(self->stacks + first, count, item, UINT16_MAX + 1);
}

static int count_of(const tl_structure *self, int first, tl_item item) {
    const tl_stack *stack = stack_for(self, first, item);
    return stack != NULL ? stack->count : 0;
}

static int capacity_for(const tl_structure *self, tl_stack part) {
    int stack = tl_item_type_of(self->factory, part.item)->stack;
    return stack > ROOM_AHEAD * part.count ? stack : ROOM_AHEAD * part.count;
}

static bool has_ingredients(const tl_structure *self, const tl_recipe_type *recipe) {
    for (int i = 0; i < TL_MAX_INGREDIENTS && recipe->ingredients[i].item != 0; i++) {
        if (count_of(self, INGREDIENTS, recipe->ingredients[i].item) <
            recipe->ingredients[i].count) {
            return false;
        }
    }
    return true;
}

// What another recipe left must be taken away first.
static bool has_room(const tl_structure *self, const tl_recipe_type *recipe) {
    int held = 0;
    for (int i = 0; i < TL_MAX_PRODUCTS; i++) {
        tl_stack product = recipe->products[i];
        int count = product.item != 0 ? count_of(self, PRODUCTS, product.item) : 0;
        if (product.item != 0 && count + product.count > capacity_for(self, product)) {
            return false;
        }
        held += self->stacks[PRODUCTS + i].count - count;
    }
    return held == 0;
}

// ---- What goes in and out

// How many of an item one craft takes; for a furnace, with any recipe that it could choose.
static int need_of(const tl_structure *self, tl_item item) {
    const tl_recipe_type *recipe = recipe_of(self);
    for (int i = 0; recipe != NULL && i < TL_MAX_INGREDIENTS; i++) {
        if (recipe->ingredients[i].item == item) {
            return recipe->ingredients[i].count;
        }
    }
    return is_furnace(self) && tl_item_set_has(inputs_of(self), item);
}

static tl_stack *room_for(const tl_structure *self, tl_item item) {
    tl_stack part = {item, (uint16_t)need_of(self, item)};
    tl_stack *stack = part.count > 0 ? stack_for(self, INGREDIENTS, item) : NULL;
    return stack != NULL && stack->count < capacity_for(self, part)
               ? stack
               : tl_work_room_for_fuel(self, item);
}

static void wants(tl_structure *self, tl_contact contact, tl_item_set *wanted) {
    (void)contact;
    const tl_recipe_type *recipe = recipe_of(self);
    tl_work_want_fuel(self, wanted);
    if (is_furnace(self) && self->stacks[INGREDIENTS].count == 0) {
        tl_item_set_join(wanted, inputs_of(self));
        return;
    }
    if (recipe == NULL ||
        (!is_furnace(self) && count_of(self, PRODUCTS, recipe->products[0].item) >=
                                  LEFT_WAITING * recipe->products[0].count)) {
        return;
    }
    for (int i = 0; i < TL_MAX_INGREDIENTS && recipe->ingredients[i].item != 0; i++) {
        tl_stack part = recipe->ingredients[i];
        const tl_stack *stack = stack_for(self, INGREDIENTS, part.item);
        if (stack != NULL && stack->count < WANTED_AHEAD * part.count) {
            tl_item_set_add(wanted, part.item);
        }
    }
}

static bool accepts(tl_structure *self, tl_contact contact, tl_item item) {
    return contact.by != TL_BY_BELT && room_for(self, item) != NULL;
}

// Work in hand is given up, since its ingredient has been taken away.
static void choose_recipe(tl_structure *self, tl_item item) {
    const tl_catalogue *catalogue = &self->factory->catalogue;
    if (self->setup.recipe != 0 && recipe_of(self)->ingredients[0].item == item) {
        return;
    }
    for (int i = 0; i < catalogue->recipe_count; i++) {
        const tl_recipe_type *recipe = &catalogue->recipes[i];
        if (recipe->ingredients[0].item == item && recipe->ingredients[1].item == 0 &&
            strcmp(recipe->category, self->type->category) == 0) {
            self->setup.recipe = (tl_recipe)(i + 1);
            self->activity = TL_IDLE;
            tl_structure_announce(self, TL_HAS_ROOM);
            return;
        }
    }
}

static bool accept(tl_structure *self, tl_contact contact, tl_item item) {
    (void)contact;
    tl_stack *stack = room_for(self, item);
    if (is_furnace(self) && stack == &self->stacks[INGREDIENTS]) {
        choose_recipe(self, item);
    }
    return tl_stack_push(stack, item);
}

static tl_item offer(tl_structure *self, tl_contact contact, const tl_item_set *wanted) {
    tl_item product = tl_stacks_offer(self->stacks + PRODUCTS, TL_MAX_PRODUCTS, wanted);
    return product != 0 ? product : tl_offer_by_hand(self, contact, wanted);
}

static bool give(tl_structure *self, tl_contact contact, tl_item item) {
    (void)contact;
    int first = count_of(self, PRODUCTS, item) > 0 ? PRODUCTS : INGREDIENTS;
    tl_stack_pop(count_of(self, first, item) > 0 ? stack_for(self, first, item)
                                                 : &self->stacks[TL_FUEL_STACK]);
    return true;
}

// ---- Crafting

static void finish(tl_structure *self, const tl_recipe_type *recipe) {
    for (int i = 0; i < TL_MAX_INGREDIENTS && recipe->ingredients[i].item != 0; i++) {
        tl_stack part = recipe->ingredients[i];
        tl_structure_consume(self, stack_for(self, INGREDIENTS, part.item), part.count);
    }
    for (int i = 0; i < TL_MAX_PRODUCTS && recipe->products[i].item != 0; i++) {
        tl_stack part = recipe->products[i];
        tl_structure_produce(self, stack_for(self, PRODUCTS, part.item), part.item, part.count);
    }
}

static uint64_t act(tl_structure *self) {
    const tl_recipe_type *recipe = recipe_of(self);
    if (recipe == NULL) {
        return tl_work_stop(self, TL_IDLE);
    }
    if (self->activity == TL_WORKING && self->factory->now < self->due) {
        return self->due;
    }
    if (self->activity == TL_WORKING && has_ingredients(self, recipe) && has_room(self, recipe)) {
        finish(self, recipe);
    }
    if (!has_room(self, recipe)) {
        return tl_work_stop(self, TL_BLOCKED);
    }
    return has_ingredients(self, recipe) ? tl_work_begin(self, recipe->seconds)
                                         : tl_work_stop(self, TL_IDLE);
}

// ---- The two handlers

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    bool furnace = type->handler == &tl_furnace_handler;
    if (type->category == NULL) {
        type->category = furnace ? "smelting" : "crafting";
    }
    type->stacks = INGREDIENTS + (furnace ? 1 : TL_MAX_INGREDIENTS);
    type->port_count = 0;
    tl_status status = tl_type_check_figures(type, TL_SPEED | TL_POWER | TL_CATEGORY, error);
    return status == TL_OK ? tl_work_check_speed(type, error) : status;
}

static tl_status set_up(tl_structure *self, tl_error *error) {
    const tl_recipe_type *recipe = recipe_of(self);
    if (recipe != NULL && (strcmp(recipe->category, self->type->category) != 0 ||
                           (is_furnace(self) && recipe->ingredients[1].item != 0))) {
        return TL_ITEMS_FAIL(error, TL_REFUSED, "%s cannot make %s", self->type->name,
                             recipe->name);
    }
    return TL_OK;
}

static void show(const tl_structure *self, tl_value *values) {
    values[0] = tl_number(self->activity);
    values[1] = tl_number(self->setup.recipe);
}

static const tl_field fields[] = {TL_ACTIVITY_FIELD,
                                  {"recipe", .type = {TL_ENUM, .kind = "recipe"}}};

#define CRAFTER(kind)                                                                             \
    {                                                                                             \
        .name = (kind), .uses_up = true, TL_FIELDS(fields), .prepare = prepare, .set_up = set_up, \
        .wants = wants, .accepts = accepts, .accept = accept, .offer = offer, .give = give,       \
        .act = act, .show = show,                                                                 \
    }

const tl_handler tl_furnace_handler = CRAFTER("furnace");
const tl_handler tl_assembler_handler = CRAFTER("assembler");
