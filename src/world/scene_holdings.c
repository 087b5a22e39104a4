// Finding what a player owns without going through the whole world, but for the first time. A
// record stays in its last owner's list until it gets another, so only the giving of one has to be
// noted.
#include "world/scene_parts.h"

static void unlink_record(tl_world *world, uint32_t record) {
    tl_holdings *holdings = &world->scene->holdings;
    tl_owned_link *links = holdings->links.items;
    tl_owned_link link = links[record];
    if (link.next != TL_ABSENT) {
        links[link.next].previous = link.previous;
    }
    if (link.previous != TL_ABSENT) {
        links[link.previous].next = link.next;
    } else if (link.next != TL_ABSENT) {
        (void)tl_table_set(&holdings->first_of, world->allocator, link.owner, link.next);
    } else {
        tl_table_remove(&holdings->first_of, link.owner);
    }
    links[record].owner = 0;
}

// With no memory for it, the lists are made afresh when they are next needed.
void tl_holdings_note(tl_world *world, uint32_t record) {
    tl_holdings *holdings = &world->scene->holdings;
    holdings->is_kept =
        holdings->is_kept && TL_EXTEND(world->allocator, &holdings->links, (size_t)record + 1);
    tl_player owner = world->records.items[record].owner;
    if (!holdings->is_kept || holdings->links.items[record].owner == owner) {
        return;
    }
    tl_owned_link *links = holdings->links.items;
    if (links[record].owner != 0) {
        unlink_record(world, record);
    }
    links[record] = (tl_owned_link){owner, TL_ABSENT, tl_table_get(&holdings->first_of, owner)};
    if (links[record].next != TL_ABSENT) {
        links[links[record].next].previous = record;
    }
    holdings->is_kept = tl_table_set(&holdings->first_of, world->allocator, owner, record);
}

static void make_lists(tl_world *world) {
    tl_holdings *holdings = &world->scene->holdings;
    holdings->is_kept = true;
    holdings->links.count = 0;
    tl_table_clear(&holdings->first_of);
    for (uint32_t record = 0; record < world->records.count; record++) {
        if (world->records.items[record].owner != 0) {
            tl_holdings_note(world, record);
        }
    }
}

tl_status tl_holdings_list(tl_world *world, tl_player owner, tl_ids *ids, tl_error *error) {
    const tl_holdings *holdings = &world->scene->holdings;
    if (!holdings->is_kept) {
        make_lists(world);
    }
    bool room = holdings->is_kept;
    for (uint32_t at = tl_table_get(&holdings->first_of, owner); room && at != TL_ABSENT;
         at = holdings->links.items[at].next) {
        const tl_record *record = &world->records.items[at];
        room = record->owner != owner || TL_PUSH(world->allocator, ids, record->id);
    }
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}
