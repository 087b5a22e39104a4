// The replica's slots, ids and digest.
#include "client/replica.h"

#include "base/error.h"

bool tl_replica_reach(tl_replica *replica, uint32_t slot) {
    size_t pages = slot / TL_PAGE_SLOTS + 1;
    return TL_EXTEND(&replica->pool.allocator, &replica->rosters, pages) &&
           TL_EXTEND(&replica->pool.allocator, &replica->copies, pages * TL_PAGE_SLOTS);
}

void tl_replica_empty(tl_replica *replica, uint32_t slot, uint64_t tick) {
    tl_copy *copy = &replica->copies.items[slot];
    if (copy->plan != NULL) {
        const tl_part *parts = copy->plan->parts;
        tl_timeline_free(&copy->motion, &replica->pool, NULL);
        for (int i = 0; i < 2; i++) {
            tl_timeline_free(&copy->rows[i], &replica->pool, &parts[TL_PART_PUBLIC + i]);
            tl_row_destroy(&replica->pool, &parts[TL_PART_PUBLIC_REFERENCES + i],
                           copy->references[i]);
        }
        replica->count--;
    }
    *copy = (tl_copy){.generation = copy->generation + 1, .emptied = tick};
}

void tl_replica_free(tl_replica *replica) {
    const tl_allocator *allocator = &replica->pool.allocator;
    for (uint32_t slot = 0; slot < replica->copies.count; slot++) {
        tl_replica_empty(replica, slot, 0);
    }
    for (size_t page = 0; page < replica->rosters.count; page++) {
        tl_free(allocator, replica->rosters.items[page].items);
    }
    tl_free(allocator, replica->copies.items);
    tl_free(allocator, replica->rosters.items);
    tl_free(allocator, replica->tidings.items);
    tl_writer_free(&replica->scratch);
    tl_pool_free(&replica->pool);
}

tl_entity tl_replica_id(const tl_replica *replica, uint32_t slot) {
    _Static_assert(TL_SLOT_BITS + 32 <= 53, "an id is exact as a double");
    return (tl_entity)replica->copies.items[slot].generation << TL_SLOT_BITS | (slot + 1);
}

uint32_t tl_replica_slot(tl_entity entity) {
    return (uint32_t)tl_low_bits(entity, TL_SLOT_BITS) - 1; // TL_NO_SLOT for none
}

const tl_copy *tl_replica_find(const tl_replica *replica, tl_entity entity) {
    uint32_t slot = tl_replica_slot(entity);
    if (slot >= replica->copies.count || tl_replica_id(replica, slot) != entity) {
        return NULL;
    }
    const tl_copy *copy = &replica->copies.items[slot];
    return copy->plan != NULL ? copy : NULL;
}

const tl_cell *tl_copy_row(const tl_copy *copy, int part) {
    if (part >= TL_PART_PUBLIC_REFERENCES) {
        return copy->references[part - TL_PART_PUBLIC_REFERENCES];
    }
    const tl_received *newest = tl_timeline_newest(&copy->rows[part]);
    return newest != NULL ? newest->row : NULL;
}

tl_act *tl_copy_act(const tl_copy *copy) {
    const tl_received *newest = tl_timeline_newest(&copy->rows[TL_PART_PUBLIC]);
    return newest != NULL ? newest->act : NULL;
}

const int32_t *tl_copy_end(const tl_copy *copy) {
    const tl_act *act = tl_copy_act(copy);
    return tl_act_leads(act) ? act->to : copy->motion.versions[copy->motion.count - 1].motion.value;
}

// ---- Naming

static tl_entity read_id(void *context, tl_reader *reader) {
    tl_moment *moment = context;
    tl_replica *replica = moment->replica;
    uint32_t slot = tl_read_slot(reader);
    if (slot == TL_NO_SLOT) {
        return 0;
    }
    if (slot >= replica->copies.count) {
        return slot + 1; // the id that the first to hold it will have
    }
    return replica->copies.items[slot].emptied >= moment->tick ? 0 : tl_replica_id(replica, slot);
}

static void write_held(void *context, tl_writer *writer, tl_entity entity) {
    const tl_moment *moment = context;
    bool held = tl_replica_find(moment->replica, entity) != NULL;
    tl_write_slot(writer, held ? tl_replica_slot(entity) : TL_NO_SLOT);
}

tl_naming tl_moment_naming(tl_moment *moment) {
    return (tl_naming){moment, write_held, read_id};
}

// ---- The digest

static void write_as_received(void *context, tl_writer *writer, tl_entity entity) {
    (void)context;
    tl_write_slot(writer, tl_replica_slot(entity));
}

static uint64_t digest_slot(tl_replica *replica, uint32_t slot) {
    const tl_copy *copy = &replica->copies.items[slot];
    const tl_part *parts = copy->plan->parts;
    tl_naming naming = {.write = write_as_received};
    replica->scratch.bits = 0;
    for (int i = 0; i < 2; i++) {
        if (copy->references[i] != NULL) {
            tl_row_write(&replica->scratch, &parts[TL_PART_PUBLIC_REFERENCES + i],
                         copy->references[i], &naming);
        }
    }
    uint64_t public_hash = tl_row_hash(&parts[TL_PART_PUBLIC], tl_copy_row(copy, TL_PART_PUBLIC)) +
                           tl_act_digest(tl_copy_act(copy));
    uint64_t private_hash =
        copy->owned ? tl_row_hash(&parts[TL_PART_PRIVATE], tl_copy_row(copy, TL_PART_PRIVATE)) : 0;
    const int32_t *pose = copy->motion.versions[copy->motion.count - 1].motion.value;
    return tl_digest_slot(
        slot, tl_digest_public(copy->kind, pose, public_hash),
        tl_digest_personal(copy->owned, private_hash, tl_writer_bytes(&replica->scratch)));
}

tl_status tl_replica_digest(tl_replica *replica, uint64_t *digest, tl_error *error) {
    replica->scratch.allocator = &replica->pool.allocator;
    uint64_t sum = 0;
    for (uint32_t slot = 0; slot < replica->copies.count; slot++) {
        sum += replica->copies.items[slot].plan != NULL ? digest_slot(replica, slot) : 0;
    }
    *digest = tl_low_bits(sum, TL_DIGEST_BITS);
    return replica->scratch.failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}
