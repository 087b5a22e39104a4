// Chests, which hold stacks of anything.
#include "items/handlers.h"

enum {
    DEFAULT_STACKS = 16
};

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    type->stacks = type->stacks != 0 ? type->stacks : DEFAULT_STACKS;
    type->port_count = 0;
    return tl_type_check_figures(type, 0, error);
}

static void wants(tl_structure *self, tl_contact contact, tl_item_set *wanted) {
    (void)contact;
    for (int i = self->type->stacks - 1; i >= 0; i--) {
        tl_stack stack = self->stacks[i];
        if (stack.count == 0) {
            *wanted = tl_every_item();
            return;
        }
        if (stack.count < tl_item_type_of(self->factory, stack.item)->stack) {
            tl_item_set_add(wanted, stack.item);
        }
    }
}

static bool accepts(tl_structure *self, tl_contact contact, tl_item item) {
    return contact.by != TL_BY_BELT && tl_structure_room(self, item) != NULL;
}

static tl_item offer(tl_structure *self, tl_contact contact, const tl_item_set *wanted) {
    (void)contact;
    return tl_stacks_offer(self->stacks, self->type->stacks, wanted);
}

static void show(const tl_structure *self, tl_value *values) {
    tl_value *pairs = values + 1;
    uint32_t count = 0;
    for (int i = 0; i < self->type->stacks; i++) {
        tl_stack stack = self->stacks[i];
        size_t pair = 0;
        while (pair < count && pairs[2 * pair].number != stack.item) {
            pair++;
        }
        if (pair < count) {
            pairs[2 * pair + 1].number += stack.count;
        } else if (stack.count > 0) {
            pairs[2 * pair] = tl_number(stack.item);
            pairs[2 * pair + 1] = tl_number(stack.count);
            count++;
        }
    }
    values[0] = tl_map(pairs, count);
}

static const tl_type item_type = TL_ITEM_ENUM;
static const tl_type count_type = {TL_INT, .max = TL_MAX_STACKS * TL_MAX_STACK};
static const tl_field fields[] = {
    {"contents", .type = {TL_MAP, TL_MAX_STACKS, .key = &item_type, .item = &count_type}}};

const tl_handler tl_chest_handler = {
    .name = "chest",
    TL_FIELDS(fields),
    .prepare = prepare,
    .wants = wants,
    .accepts = accepts,
    .offer = offer,
    .show = show,
};
