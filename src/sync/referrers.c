#include "sync/referrers.h"

static tl_backlink *link_at(const tl_referrers *referrers, uint32_t name) {
    return &referrers->links.items[name - 1];
}

static void remove_link(tl_referrers *referrers, const tl_allocator *allocator, uint32_t name) {
    tl_backlink *link = link_at(referrers, name);
    if (link->next != 0) {
        link_at(referrers, link->next)->previous = link->previous;
    }
    if (link->previous != 0) {
        link_at(referrers, link->previous)->next = link->next;
    } else if (link->next != 0) {
        (void)tl_table_set(&referrers->first_to, allocator, link->target, link->next);
    } else {
        tl_table_remove(&referrers->first_to, link->target);
    }
    referrers->first_from.items[link->record] = link->sibling;
    link->sibling = referrers->spare;
    referrers->spare = name;
}

static bool add_link(tl_referrers *referrers, const tl_allocator *allocator, uint32_t record,
                     tl_entity target) {
    if (referrers->spare == 0) {
        if (referrers->links.count == TL_ABSENT - 1 ||
            !TL_EXTEND(allocator, &referrers->links, referrers->links.count + 1)) {
            return false;
        }
        referrers->spare = (uint32_t)referrers->links.count;
    }
    uint32_t name = referrers->spare;
    uint32_t first = tl_table_get(&referrers->first_to, target);
    if (!TL_EXTEND(allocator, &referrers->first_from, (size_t)record + 1) ||
        !tl_table_set(&referrers->first_to, allocator, target, name)) {
        return false;
    }
    tl_backlink *link = link_at(referrers, name);
    referrers->spare = link->sibling;
    *link = (tl_backlink){target, record, .sibling = referrers->first_from.items[record]};
    referrers->first_from.items[record] = name;
    if (first != TL_ABSENT) {
        link->next = first;
        link_at(referrers, first)->previous = name;
    }
    return true;
}

static bool add_field(tl_referrers *referrers, const tl_allocator *allocator, uint32_t record,
                      tl_value value) {
    bool room = value.entity == 0 || add_link(referrers, allocator, record, value.entity);
    for (uint32_t i = 0; room && i < value.count; i++) {
        tl_entity target = tl_value_item(value, i).entity;
        room = target == 0 || add_link(referrers, allocator, record, target);
    }
    return room;
}

bool tl_referrers_update(tl_referrers *referrers, const tl_world *world, uint32_t record) {
    while (record < referrers->first_from.count && referrers->first_from.items[record] != 0) {
        remove_link(referrers, world->allocator, referrers->first_from.items[record]);
    }
    const tl_record *holder = &world->records.items[record];
    if (holder->id == 0) {
        return true;
    }
    bool room = true;
    for (int name = TL_PART_PUBLIC_REFERENCES; name <= TL_PART_PRIVATE_REFERENCES; name++) {
        const tl_part *part = &tl_world_plan(world, holder->kind)->parts[name];
        for (int i = 0; room && i < part->count; i++) {
            tl_cell cell = *tl_world_cell(world, holder, part->fields[i]);
            room = add_field(referrers, world->allocator, record,
                             tl_cell_value(part->formats[i], cell));
        }
    }
    return room;
}

void tl_referrers_free(tl_referrers *referrers, const tl_allocator *allocator) {
    tl_free(allocator, referrers->links.items);
    tl_free(allocator, referrers->first_from.items);
    tl_table_free(&referrers->first_to, allocator);
}

const tl_backlink *tl_referrers_next(const tl_referrers *referrers, tl_entity target,
                                     const tl_backlink *previous) {
    uint32_t name = previous != NULL ? previous->next : tl_table_get(&referrers->first_to, target);
    return name != 0 && name != TL_ABSENT ? link_at(referrers, name) : NULL;
}
