// The system "rewind" as a stream of numbers. docs/format.md has the layout.
#include "rewind/rewind.h"

#include "base/error.h"

enum {
    SAMPLED_TRAILS = 64,
    FOOTPRINTS_PER_ENTITY = 4, // weigh about as much
};

static void save_pose(tl_saver *saver, const int32_t *pose, const int32_t *before) {
    for (int axis = 0; axis < TL_AXES; axis++) {
        tl_save_signed(saver, (int64_t)pose[axis] - before[axis]);
    }
}

static void load_pose(tl_loader *loader, int32_t *pose, const int32_t *before) {
    for (int axis = 0; axis < TL_AXES; axis++) {
        int64_t from = before[axis];
        int64_t way = tl_load_signed(loader, -TL_MAX_COORDINATE - from, TL_MAX_COORDINATE - from);
        pose[axis] = (int32_t)(from + way);
    }
}

static const int32_t origin[TL_AXES] = {0};

static void save_trail(const tl_trail *trail, uint64_t oldest, tl_saver *saver) {
    tl_save_number(saver, trail->born);
    tl_save_number(saver, trail->plane);
    save_pose(saver, trail->start, origin);
    tl_save_number(saver, trail->prints.count);
    tl_footprint before = {.tick = oldest};
    memcpy(before.pose, trail->start, sizeof before.pose);
    for (size_t i = 0; i < trail->prints.count; i++) {
        const tl_footprint *print = &trail->prints.items[i];
        tl_save_number(saver, print->tick - before.tick);
        tl_save_number(saver, print->gait);
        save_pose(saver, print->pose, before.pose);
        before = *print;
    }
}

static tl_status load_trail(tl_rewind *rewind, tl_trail *trail, tl_loader *loader,
                            tl_error *error) {
    const tl_world *world = rewind->world;
    trail->born = tl_load_number(loader, world->tick);
    trail->plane = (tl_plane)tl_load_number(loader, world->planes.count - 1);
    load_pose(loader, trail->start, origin);
    tl_footprint before = {.tick = TL_MIN(rewind->memory.oldest, world->tick)};
    memcpy(before.pose, trail->start, sizeof before.pose);
    uint64_t longest =
        (uint64_t)TL_MAX_REWIND_SECONDS * (uint64_t)world->schema->settings.tick_rate;
    for (uint64_t left = tl_load_number(loader, longest); left > 0; left--) {
        tl_footprint print = {.tick = before.tick};
        print.tick += tl_load_number(loader, world->tick - before.tick);
        print.gait = (tl_gait)tl_load_number(loader, TL_GAIT_HOP);
        load_pose(loader, print.pose, before.pose);
        if (!tl_load_expect(loader, print.tick > before.tick)) {
            break;
        }
        if (!TL_PUSH(&rewind->allocator, &trail->prints, print)) {
            return TL_OUT_OF_MEMORY(error);
        }
        before = print;
    }
    return TL_OK;
}

void tl_rewind_save(const void *context, tl_saver *saver) {
    const tl_rewind *rewind = context;
    const tl_memory *memory = &rewind->memory;
    tl_save_number(saver, memory->oldest);
    tl_entity previous = 0;
    for (size_t i = 0; i < memory->trails.count; i++) {
        const tl_trail *trail = &memory->trails.items[i];
        if (tl_entity_exists(rewind->world, trail->entity)) {
            tl_save_number(saver, trail->entity - previous);
            save_trail(trail, memory->oldest, saver);
            previous = trail->entity;
        }
    }
    tl_save_number(saver, 0);
}

tl_status tl_rewind_load(void *context, tl_loader *loader, tl_error *error) {
    tl_rewind *rewind = context;
    tl_memory *memory = &rewind->memory;
    memory->oldest = tl_load_number(loader, rewind->world->tick + 1);
    tl_entity entity = 0;
    for (uint64_t gap; (gap = tl_load_number(loader, UINT64_MAX - entity)) > 0;) {
        entity += gap;
        if (!tl_load_expect(loader,
                            tl_rewind_keeps(rewind, tl_entity_kind(rewind->world, entity)))) {
            break;
        }
        tl_trail *trail = tl_trail_add(memory, &rewind->allocator, entity);
        if (trail == NULL) {
            return TL_OUT_OF_MEMORY(error);
        }
        TL_TRY(load_trail(rewind, trail, loader, error));
        trail->fresh = trail->prints.count > 0;
        if (trail->fresh && !TL_PUSH(&rewind->allocator, &memory->fresh, entity)) {
            return TL_OUT_OF_MEMORY(error);
        }
        int64_t length = tl_trail_length(trail);
        rewind->drift = TL_MAX(rewind->drift, length);
        rewind->footprints += trail->prints.count;
    }
    return TL_OK;
}

// The entities themselves are counted already.
uint64_t tl_rewind_weigh(const void *context) {
    return ((const tl_rewind *)context)->footprints / FOOTPRINTS_PER_ENTITY;
}

uint64_t tl_rewind_sample(const void *context) {
    const tl_rewind *rewind = context;
    uint64_t hash = rewind->memory.oldest;
    int sampled = 0;
    for (size_t i = rewind->memory.trails.count; i > 0 && sampled < SAMPLED_TRAILS; i--) {
        const tl_trail *trail = &rewind->memory.trails.items[i - 1];
        if (tl_entity_exists(rewind->world, trail->entity)) {
            hash = tl_hash_word(tl_hash_word(hash, trail->entity), trail->prints.count);
            hash = tl_hash_bytes(hash, trail->start, sizeof trail->start);
            sampled++;
        }
    }
    return hash;
}
