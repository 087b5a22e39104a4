// The hash of a world. Saved worlds hold it, so changing what it covers changes their format.
// Entities and players are summed, since the order in which they are stored is no state.
#include "world/world.h"

#include "world/tiles.h"

enum {
    SAMPLE_ENTITIES = 512 // of the newest, and as many again of any age
};

static uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t count) {
    return tl_hash_bytes(hash, words, count * sizeof *words);
}

static uint64_t hash_record(const tl_world *world, const tl_record *record) {
    uint64_t words[] = {record->id, record->kind | (uint32_t)(uint8_t)record->priority << 16,
                        record->owner, record->plane};
    uint64_t hash = hash_words(0, words, TL_COUNT_OF(words));
    hash = tl_hash_bytes(hash, record->pose, sizeof record->pose);
    const tl_act *act = tl_cast_act(&world->cast, record->id);
    hash += act != NULL ? tl_hash_word(tl_act_digest(act), (uint64_t)tl_animation_count(act->queue))
                        : 0;
    const tl_plan *plan = tl_world_plan(world, record->kind);
    for (int field = 0; field < plan->shape.field_count; field++) {
        hash =
            tl_cell_hash(hash, plan->columns[field].format, *tl_world_cell(world, record, field));
    }
    return hash;
}

static uint64_t hash_member(const tl_member *member) {
    uint64_t words[] = {member->id,
                        member->avatar,
                        (uint64_t)member->radius,
                        member->has_lookout,
                        member->lookout.plane,
                        (uint32_t)member->lookout.x,
                        (uint32_t)member->lookout.y};
    uint64_t hash = hash_words(0, words, TL_COUNT_OF(words));
    if (member->account != 0) {
        uint64_t standing[] = {member->account, member->kicked, member->banned_until};
        hash = hash_words(hash, standing, TL_COUNT_OF(standing));
    }
    return tl_hash_bytes(hash, member->name, strlen(member->name));
}

static uint64_t hash_scene(const tl_world *world, bool whole) {
    return world->scene != NULL ? world->scene_hooks->hash(world, whole) : 0;
}

uint64_t tl_world_hash(const tl_world *world) {
    uint64_t entities = 0;
    for (size_t i = 0; i < world->records.count; i++) {
        const tl_record *record = &world->records.items[i];
        entities += record->id != 0 ? hash_record(world, record) : 0;
    }
    uint64_t players = 0;
    for (size_t i = 0; i < world->members.count; i++) {
        players += hash_member(&world->members.items[i]);
    }
    for (size_t i = 0; i < world->accounts.count; i++) {
        const tl_member *member = &world->accounts.items[i];
        players += tl_world_member(world, member->id) == NULL ? ~hash_member(member) : 0;
    }
    uint64_t words[] = {world->tick,        world->random.state,
                        world->last_entity, world->last_player,
                        entities,           players};
    uint64_t hash = tl_data_hash(world) + tl_timers_hash(world) + tl_outside_hash(world);
    hash = hash_words(hash + hash_scene(world, true), words, TL_COUNT_OF(words));
    for (size_t i = 0; i < world->planes.count; i++) {
        const char *name = world->planes.items[i].text;
        hash = tl_hash_bytes(hash, name, strlen(name));
    }
    return tl_systems_hash(&world->systems, tl_tiling_hash(world, hash));
}

uint64_t tl_world_sample(const tl_world *world) {
    uint64_t words[] = {world->tick,        world->random.state,      world->last_entity,
                        world->last_player, world->record_of.count,   world->members.count,
                        world->timers.last, world->timers.heap.count, world->data.weight};
    uint64_t hash =
        hash_words(tl_outside_hash(world) + hash_scene(world, false), words, TL_COUNT_OF(words));
    uint64_t serials = tl_low_bits(world->last_entity, 48);
    tl_random random = {world->tick};
    for (uint64_t i = 0; i < 2 * (uint64_t)SAMPLE_ENTITIES && i < serials; i++) {
        uint64_t back = i < SAMPLE_ENTITIES ? i : tl_random_below(&random, serials);
        const tl_record *record = tl_world_record(world, world->last_entity - back);
        hash += record != NULL ? hash_record(world, record) : 0;
    }
    return tl_systems_sample(&world->systems, hash);
}
