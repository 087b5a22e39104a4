// Stacks, and the count of all that is made and used.
#include "items/factory.h"

tl_stack *tl_stacks_room(tl_stack *stacks, int count, tl_item item, int limit) {
    tl_stack *empty = NULL;
    for (tl_stack *stack = stacks; stack < stacks + count; stack++) {
        if (stack->item == item && stack->count < limit) {
            return stack;
        }
        empty = empty == NULL && stack->count == 0 ? stack : empty;
    }
    return empty;
}

tl_item tl_stacks_offer(const tl_stack *stacks, int count, const tl_item_set *wanted) {
    for (int i = count - 1; i >= 0; i--) {
        if (stacks[i].count > 0 && tl_item_set_has(wanted, stacks[i].item)) {
            return stacks[i].item;
        }
    }
    return 0;
}

tl_item tl_offer_by_hand(tl_structure *self, tl_contact contact, const tl_item_set *wanted) {
    return contact.by == TL_BY_HAND ? tl_stacks_offer(self->stacks, self->type->stacks, wanted) : 0;
}

tl_stack *tl_structure_room(const tl_structure *self, tl_item item) {
    int limit = tl_item_type_of(self->factory, item)->stack;
    return tl_stacks_room(self->stacks, self->type->stacks, item, limit);
}

bool tl_structure_store(tl_structure *self, tl_item item) {
    tl_stack *stack = tl_structure_room(self, item);
    return stack != NULL && tl_stack_push(stack, item);
}

bool tl_structure_release(tl_structure *self, tl_item item) {
    for (int i = self->type->stacks - 1; i >= 0; i--) {
        if (self->stacks[i].item == item) {
            return tl_stack_pop(&self->stacks[i]) != 0;
        }
    }
    return false;
}

typedef struct count_note {
    uint64_t *counter;
    uint64_t was;
} count_note;

static void uncount(const void *note) {
    const count_note *count = note;
    *count->counter = count->was;
}

static bool add_to(tl_factory *factory, uint64_t *counter, int count) {
    static const tl_remedy remedy = {uncount, NULL};
    if (!tl_factory_note(factory, &remedy, &(count_note){counter, *counter}, sizeof(count_note))) {
        return false;
    }
    *counter += (uint64_t)count;
    return true;
}

void tl_structure_produce(tl_structure *self, tl_stack *stack, tl_item item, int count) {
    if (count > 0 && add_to(self->factory, &self->factory->made[item], count)) {
        *stack = (tl_stack){item, (uint16_t)(stack->count + count)};
        tl_structure_announce(self, TL_HAS_MORE);
    }
}

void tl_structure_consume(tl_structure *self, tl_stack *stack, int count) {
    if (count > 0 && add_to(self->factory, &self->factory->used[stack->item], count)) {
        stack->count = (uint16_t)(stack->count - count);
        stack->item = stack->count > 0 ? stack->item : 0;
        tl_structure_announce(self, TL_HAS_ROOM);
    }
}
